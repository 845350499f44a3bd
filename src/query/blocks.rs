//! Finds blocks, and reads them again.

use std::cell::RefCell;
use std::fs::File;
use std::ops::{Deref, Range};
use std::rc::Rc;

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use super::catalog::{Catalog, NumberedBlocks};
use super::event::Event;
use super::filter::Filter;
use super::place::{BlockRef, Placed, RecordRef};
use super::slices::{Narrowing, Selection};
use super::source::{Source, Span};
use crate::base::error::{Cause, Error, Result};
use crate::base::limits::{MIB, RECORD_BYTES};
use crate::base::stamp::Stamp;
use crate::bundle::plain::{PlainFile, Window};
use crate::bundle::uncached::{self, Uncached};
use crate::extract::id::Key;
use crate::extract::name_ends::NameEnd;
use crate::format::{Reading, Record, for_each_record};
use crate::model::object::KubernetesEvent;
use crate::model::state::State;

use crate::base::level::Level;
use crate::store::manifest::{self, Block, Place};
use crate::store::pack::{Extent, Pack};
use crate::store::summary::{self, Problems, Slice, Summary};
use crate::store::{frames, name_filter};

/// Only state files and endless lines make longer blocks.
const LONGEST_COPIED: usize = 2 * MIB;

pub(super) enum Bytes {
    Plain(Window),
    Uncached(Uncached),
    Unpacked(Rc<Vec<u8>>, Range<usize>),
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Plain(window) => window,
            Self::Uncached(bytes) => bytes,
            Self::Unpacked(frame, range) => &frame[range.clone()],
        }
    }
}

impl Catalog {
    pub fn source(&self, number: u32) -> &Source {
        &self.sources[number as usize]
    }

    pub fn block(&self, at: BlockRef) -> &Block {
        &self.source(at.source).member.blocks[at.block as usize]
    }

    pub fn block_span(&self, at: BlockRef) -> Option<Span> {
        let source = self.source(at.source);
        source.spans.get().map_or_else(|| source.span_of(self.block(at)), |spans| spans[at.block as usize])
    }

    /// The blocks that may hold records which `filter` lets through.
    pub fn blocks(&self, filter: &Filter) -> Vec<BlockRef> {
        let mut found = Vec::new();
        for (number, source) in self.selected(filter) {
            let blocks = (0..).zip(source.member.blocks.iter().zip(source.block_spans()));
            let wanted = blocks.filter(|(_, (block, span))| {
                block.is_kept() && filter.admits_levels_of(block) && filter.admits_span(**span)
            });
            found.extend(wanted.map(|(block, _)| BlockRef { source: number, block }));
        }
        found
    }

    /// Those of them that may also hold an ID with one of these keys.
    pub fn blocks_with(&self, keys: &[Key], filter: &Filter) -> Result<Vec<BlockRef>> {
        let numbered = self.numbered.get_or_init(|| self.number_blocks());
        let mut found = Vec::new();
        for (bundle_number, bundle) in self.bundles.iter().enumerate() {
            for pack in &bundle.packs {
                let mut numbers = Vec::new();
                pack.find_ids(keys, &mut numbers).ok_or_else(|| self.damaged(bundle_number))?;
                let blocks = numbered.get(&(bundle_number, pack.info.name));
                found.extend(numbers.into_iter().filter_map(|number| *blocks?.get(number as usize)?));
            }
        }
        // Repair can put an ID together that is not in a ticket's bytes.
        let unfiled = |source: &Source| {
            self.bundles[source.bundle].is_sifted || source.member.reading.kind == crate::format::Kind::Ticket
        };
        for (number, source) in (0..).zip(&self.sources).filter(|(_, source)| unfiled(source)) {
            found.extend((0..source.member.blocks.len() as u32).map(|block| BlockRef { source: number, block }));
        }
        found.sort_unstable();
        found.dedup();
        found.retain(|&at| {
            let (source, block) = (self.source(at.source), self.block(at));
            block.is_kept()
                && filter.admits_source(source)
                && filter.admits_levels_of(block)
                && filter.admits_span(self.block_span(at))
        });
        Ok(found)
    }

    /// Those of them that may also hold all the ends of one of these names.
    pub fn blocks_naming(&self, names: &[Vec<NameEnd>], filter: &Filter) -> Result<Vec<BlockRef>> {
        self.blocks(filter)
            .into_par_iter()
            .filter_map(|at| self.may_name(at, names).map(|may| may.then_some(at)).transpose())
            .collect()
    }

    pub fn may_name(&self, at: BlockRef, names: &[Vec<NameEnd>]) -> Result<bool> {
        let Some(extent) = self.block(at).names else { return Ok(true) };
        let held = self.read_packed(at, extent).ok_or_else(|| self.damaged(self.source(at.source).bundle))?;
        Ok(names.iter().any(|ends| name_filter::may_hold_all(&held, ends)))
    }

    fn number_blocks(&self) -> NumberedBlocks {
        let mut numbered: HashMap<_, Vec<_>> = HashMap::new();
        for (number, source) in (0..).zip(&self.sources) {
            let unit = &self.bundles[source.bundle].units[source.unit];
            for (block, id_number) in
                (0..).zip(&source.member.blocks).filter_map(|(at, block)| Some((at, block.id_number? as usize)))
            {
                let table = numbered.entry((source.bundle, unit.pack_of(block))).or_default();
                table.resize(table.len().max(id_number + 1), None);
                table[id_number] = Some(BlockRef { source: number, block });
            }
        }
        numbered
    }

    fn damaged(&self, bundle: usize) -> Error {
        match &self.bundles[bundle].folder {
            Some(folder) => Cause::DamagedIndex(folder.clone()).into(),
            None => Error::message(format!("{}: its temporary index cannot be read", self.bundles[bundle].label)),
        }
    }

    fn read_packed(&self, at: BlockRef, extent: Extent) -> Option<Vec<u8>> {
        let source = self.source(at.source);
        let bundle = &self.bundles[source.bundle];
        let name = bundle.units[source.unit].pack_of(at.block);
        bundle.packs.iter().find(|pack: &&Pack| pack.info.name == name)?.read(extent)
    }

    pub fn summary(&self, at: BlockRef) -> Result<Summary> {
        self.in_summary(at, summary::decode)
    }

    pub fn problems(&self, at: BlockRef) -> Result<Problems> {
        self.in_summary(at, summary::decode)
    }

    fn in_summary<T: Default>(&self, at: BlockRef, decode: fn(&[u8]) -> Option<T>) -> Result<T> {
        let source = self.source(at.source);
        let Some(extent) = self.block(at).summary else { return Ok(T::default()) };
        self.read_packed(at, extent).and_then(|bytes| decode(&bytes)).ok_or_else(|| self.damaged(source.bundle))
    }

    /// The Warnings of every list of Kubernetes Events, on the clock of their source.
    pub fn warning_events(&self) -> Result<Vec<KubernetesEvent>> {
        let of_block = |at: BlockRef| {
            let (source, block) = (self.source(at.source), self.block(at));
            let mut all = self.summary(at)?.warnings.unpack().ok_or_else(|| self.damaged(source.bundle))?;
            for KubernetesEvent { at: place, time, .. } in &mut all {
                (place.source, place.line) = (at.source, block.first_line + place.line);
                *time = time.map(|time| source.time(block, Stamp::utc(time), place.line, b""));
            }
            Ok(all)
        };
        let mut blocks = self.blocks(&Filter::default().at_least(Level::Warn));
        blocks.retain(|at| self.source(at.source).member.reading.lists_events());
        Ok(blocks.into_par_iter().map(of_block).collect::<Result<Vec<_>>>()?.concat())
    }

    /// What the state readers found in a source.
    pub fn state(&self, number: u32) -> Result<State> {
        let (source, mut all) = (self.source(number), State::default());
        for (at, block) in (0..).map(|block| BlockRef { source: number, block }).zip(&source.member.blocks) {
            let Some(extent) = block.state else { continue };
            let unpacked = self.read_packed(at, extent).and_then(|frame| frames::decompress(&frame));
            let stored = unpacked.and_then(|bytes| postcard::from_bytes(&bytes).ok());
            let mut state: State = stored.ok_or_else(|| self.damaged(source.bundle))?;
            state
                .places_mut()
                .for_each(|place| (place.source, place.line) = (number, place.line + block.first_line - 1));
            all.append(state);
        }
        Ok(all)
    }

    fn read(&self, at: BlockRef) -> Result<Bytes> {
        self.read_parts(at, None)
    }

    /// Outside of `parts`, the bytes may be zeros.
    fn read_parts(&self, at: BlockRef, parts: Option<Vec<Range<usize>>>) -> Result<Bytes> {
        let source = self.source(at.source);
        match self.block(at).place {
            Place::Dropped => Ok(Bytes::Plain(Window::Read(Vec::new()))),
            Place::Packed { frame, start, length } => {
                let range = start as usize..(start + length) as usize;
                let frame = self.unpack(at, frame).filter(|frame| frame.len() >= range.end);
                frame.map(|frame| Bytes::Unpacked(frame, range)).ok_or_else(|| self.damaged(source.bundle))
            }
            Place::File { offset, length, check } => {
                let path = &self.bundles[source.bundle].files[source.unit].disk;
                let file = File::open(path).and_then(PlainFile::new).map_err(Error::at(path))?;
                let end = offset + u64::from(length);
                // Mapping and unmapping a block costs more than copying it, above all with other threads at work.
                let read = || match (length as usize, parts) {
                    (LONGEST_COPIED.., _) => file.window(offset..end).map(Bytes::Plain),
                    _ if self.passes.are_under_way() => {
                        uncached::read(&file, offset..end, Vec::new()).map(Bytes::Uncached)
                    }
                    (length, Some(parts)) => {
                        let [front, back] = manifest::checked_ends(length);
                        file.read_sparsely(offset..end, [front].into_iter().chain(parts).chain([back]))
                            .map(|bytes| Bytes::Plain(Window::Read(bytes)))
                    }
                    (_, None) => file.read(offset..end).map(|bytes| Bytes::Plain(Window::Read(bytes))),
                };
                let window = (end <= file.size).then(read).transpose().map_err(Error::at(path))?;
                let changed = || {
                    Error::message(format!("{}: it changed while being read; run the command again", path.display()))
                };
                window.filter(|window| manifest::check_of_ends(window) == check).ok_or_else(changed)
            }
        }
    }

    /// Small members share a frame and are read one after the other, so each thread keeps its last.
    fn unpack(&self, at: BlockRef, frame: Extent) -> Option<Rc<Vec<u8>>> {
        type Frame = (Extent, Rc<Vec<u8>>);
        thread_local!(static LAST: RefCell<Option<Frame>> = RefCell::default());
        LAST.with_borrow_mut(|last| {
            if last.as_ref().is_none_or(|(extent, _)| *extent != frame) {
                *last = Some((frame, Rc::new(frames::decompress(&self.read_packed(at, frame)?)?)));
            }
            last.as_ref().map(|(_, bytes)| bytes.clone())
        })
    }

    /// Parses as much of a block as may hold the answer, and visits the records that `filter` lets through.
    pub(super) fn visit_narrowed(
        &self,
        at: BlockRef,
        filter: &Filter,
        narrowing: Narrowing,
        mut visit: impl FnMut(&Record, Placed),
    ) -> Result<()> {
        let (source, block) = (self.source(at.source), self.block(at));
        let wants_only_problems = filter.level >= Some(Level::Warn);
        let can_skip = wants_only_problems || !matches!(narrowing, Narrowing::Nothing);
        let slices: Vec<Slice> = if can_skip { self.in_summary(at, summary::slices)? } else { Vec::new() };
        let selection = Selection { first_line: block.first_line, slices: &slices, wants_only_problems, narrowing };
        let bytes = self.read_parts(at, selection.needed_bytes())?;
        let reading = Reading { is_for_own_fields: filter.is_for_own_fields, ..source.member.reading };
        for part in selection.parts(&bytes, reading) {
            let mut ordinal = part.records_before;
            for_each_record(&bytes[part.bytes], reading, |record| {
                ordinal += 1;
                let (head, line) = (record.head, part.first_line + u64::from(record.line));
                if record.level < filter.level || !filter.admits_lane(source, head.host, head.program) {
                    return;
                }
                let time = record.stamp.map(|stamp| source.time(block, stamp, line, head.host));
                let placed = Placed { source, at: RecordRef { time, source: at.source, line }, ordinal };
                if filter.admits_time(time) && filter.admits_content(record, placed) {
                    visit(record, placed);
                }
            });
        }
        Ok(())
    }

    /// Visits the records of one block that `filter` lets through.
    pub fn visit(&self, at: BlockRef, filter: &Filter, visit: impl FnMut(&Record, Placed)) -> Result<()> {
        self.visit_narrowed(at, filter, Narrowing::Nothing, visit)
    }

    /// The same, where `sieve` is false for bytes that hold no record of interest.
    pub fn visit_sieved(
        &self,
        at: BlockRef,
        filter: &Filter,
        sieve: &dyn Fn(&[u8]) -> bool,
        visit: impl FnMut(&Record, Placed),
    ) -> Result<()> {
        self.visit_narrowed(at, filter, Narrowing::ByBytes(sieve), visit)
    }

    /// The same, where only the records that start on these lines of the file are of interest. They are in order.
    pub fn visit_lines(
        &self,
        at: BlockRef,
        filter: &Filter,
        lines: &[u64],
        visit: impl FnMut(&Record, Placed),
    ) -> Result<()> {
        self.visit_narrowed(at, filter, Narrowing::ToLines(lines), visit)
    }

    /// Maps the records of `blocks` on all threads. The results are in the order of the blocks, not of time.
    /// `sieve` is false for bytes in which `map` would find nothing.
    pub fn scan<T: Send>(
        &self,
        blocks: &[BlockRef],
        filter: &Filter,
        sieve: impl Fn(&[u8]) -> bool + Sync,
        map: impl Fn(&Record, Placed) -> Option<T> + Sync,
    ) -> Result<Vec<T>> {
        let _pass = self.begin_pass(blocks);
        let scan_block = |&at: &BlockRef| self.collect(at, filter, Narrowing::ByBytes(&sieve), &map);
        Ok(blocks.par_iter().map(scan_block).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn collect<T>(
        &self,
        at: BlockRef,
        filter: &Filter,
        narrowing: Narrowing,
        map: impl Fn(&Record, Placed) -> Option<T>,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        self.visit_narrowed(at, filter, narrowing, |record, placed| found.extend(map(record, placed))).map(|()| found)
    }

    /// The block in which a line starts.
    pub fn block_of_line(&self, source: u32, line: u64) -> Option<BlockRef> {
        let after = self.source(source).member.blocks.partition_point(|block| block.first_line <= line);
        Some(BlockRef { source, block: after.checked_sub(1)? as u32 })
    }

    /// The records that hold any of these lines, which are in order.
    pub fn records_in(&self, source: u32, lines: &[u64]) -> Result<Vec<Event>> {
        let holds_one = |record: &Record, placed: Placed| {
            let last = placed.at.line + memchr::memchr_iter(b'\n', record.text).count() as u64;
            let next = lines.get(lines.partition_point(|&line| line < placed.at.line));
            next.is_some_and(|&line| line <= last).then(|| Event::new(record, placed))
        };
        let mut blocks: Vec<BlockRef> = lines.iter().filter_map(|&line| self.block_of_line(source, line)).collect();
        blocks.dedup();
        let read = |at: BlockRef| self.collect(at, &Filter::default(), Narrowing::ToLines(lines), holds_one);
        Ok(blocks.into_iter().map(read).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Visits the text of each block of a source that has some of these lines, with the number of its first line.
    pub fn visit_text(
        &self,
        source: u32,
        lines: &std::ops::RangeInclusive<u64>,
        mut visit: impl FnMut(u64, &str) -> Result<()>,
    ) -> Result<()> {
        let has_some = |(_, block): &(u32, &Block)| {
            block.first_line <= *lines.end() && block.first_line + u64::from(block.newlines) >= *lines.start()
        };
        let mut blocks = (0..).zip(&self.source(source).member.blocks).filter(has_some);
        blocks.try_for_each(|(number, block)| {
            visit(block.first_line, &crate::base::text::decode(&self.read(BlockRef { source, block: number })?))
        })
    }

    /// All of a small file, such as one of state or settings.
    pub fn text_of(&self, source: u32) -> Result<String> {
        let mut whole = String::new();
        self.visit_text(source, &(0..=u64::MAX), |_, text| {
            whole.push_str(text);
            Ok(())
        })?;
        Ok(whole)
    }

    /// A line with up to `reach` lines of its block on each side, and where the line lies in that text.
    pub fn lines_around(&self, at: RecordRef, reach: u64) -> Result<Option<(String, Range<usize>)>> {
        let Some(block) = self.block_of_line(at.source, at.line) else { return Ok(None) };
        let (bytes, own) = (self.read(block)?, at.line - self.block(block).first_line);
        let start_of = |line: u64| match line.checked_sub(1) {
            None => 0,
            Some(newlines) => {
                memchr::memchr_iter(b'\n', &bytes).nth(newlines as usize).map_or(bytes.len(), |at| at + 1)
            }
        };
        let [first, start, end, last] = [own.saturating_sub(reach), own, own + 1, own + 1 + reach].map(start_of);
        let [before, line, after] =
            [first..start, start..end, end..last].map(|part| crate::base::text::decode(&bytes[part]));
        Ok(Some(([&*before, &line, &after].concat(), before.len()..before.len() + line.len())))
    }

    /// Reads the records that the index pointed at.
    pub fn fetch(&self, wanted: impl IntoIterator<Item = RecordRef>) -> Result<HashMap<RecordRef, Event>> {
        let wanted: foldhash::HashSet<RecordRef> = wanted.into_iter().collect();
        let mut blocks = Vec::new();
        for at in &wanted {
            // The blocks of a split line all start on that line, and the record may be in the one before them.
            let before = self.block_of_line(at.source, at.line - 1).filter(|&block| {
                let block = self.block(block);
                block.first_line + u64::from(block.newlines) == at.line && block.place.length() >= RECORD_BYTES / 2
            });
            blocks.extend(self.block_of_line(at.source, at.line).into_iter().chain(before));
        }
        blocks.sort_unstable();
        blocks.dedup();
        let mut lines: HashMap<u32, Vec<u64>> = HashMap::new();
        wanted.iter().for_each(|at| lines.entry(at.source).or_default().push(at.line));
        lines.values_mut().for_each(|lines| lines.sort_unstable());
        let read_block = |&at: &BlockRef| {
            self.collect(at, &Filter::default(), Narrowing::ToLines(&lines[&at.source]), |record, placed| {
                wanted.contains(&placed.at).then(|| (placed.at, Event::new(record, placed)))
            })
        };
        let found = blocks.par_iter().map(read_block).collect::<Result<Vec<_>>>()?;
        Ok(found.into_iter().flatten().rev().collect())
    }
}
