//! Spreads the work on pieces over all threads, and gathers the results into units.
//!
//! Whoever reads a file also works on its pieces when enough are waiting. So no thread ever blocks, memory stays flat,
//! and a decoder that is the slowest part has a core to itself.

use std::cell::RefCell;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use indicatif::ProgressBar;
use rayon::prelude::*;

use super::buffered::BufferPool;
use super::growth::{self, Checkpoint, Unchanged};
use super::summarise::{self, ParsedBlock, Summarised};
use super::{Settings, Sifting, cut, member};
use crate::base::limits::{KIB, MIB, RECORD_BYTES, STATE_BYTES};
use crate::base::locked;
use crate::bundle::listing::Input;
use crate::bundle::plain::PlainFile;
use crate::bundle::uncached::{self, Uncached};
use crate::bundle::{Damage, Note, paths};
use crate::extract::scan;
use crate::format::{Framing, Kind, Reading};
use crate::model::state::State;
use crate::state;
use crate::store::frames;
use crate::store::manifest::{Growth, Member, Place, Unit};
use crate::store::pack::{Extent, PackWriter};

const ZSTD_LEVEL: i32 = 1;
/// Only state files and endless lines make longer spans, and those are mapped, so that the heap stays small.
const LONGEST_READ_SPAN: usize = 10 * MIB;
/// So many spans are read ahead by all threads together, which bounds their memory on a machine with many.
const MOST_READ_AHEAD: usize = 10;

pub type ReadAhead = std::thread::JoinHandle<io::Result<Uncached>>;

#[derive(Clone, Copy)]
pub struct MemberKey {
    unit: usize,
    member: usize,
}

/// Whole records of one member.
#[derive(Clone, Copy)]
pub struct Piece {
    pub member: MemberKey,
    pub reading: Reading,
    pub offset: u64,
    pub length: usize,
    pub forced: bool,
    /// The first or last of its member, which even a sifted index parses, for what they say about the clock.
    pub is_edge: bool,
    /// It is all of its member, which can then be completed at once.
    pub is_whole: bool,
}

impl Piece {
    fn bytes(self) -> std::ops::Range<u64> {
        self.offset..self.offset + self.length as u64
    }
}

#[derive(Default)]
struct UnitDraft {
    unit: Unit,
    archives: Vec<String>,
    /// The blocks of the members that have several, by member and offset, in the order in which they were finished.
    blocks: Vec<((usize, u64), Box<ParsedBlock>)>,
    /// What an earlier run indexed of the file, until the feeder takes it up.
    unchanged: Option<Box<Unchanged>>,
}

pub struct Pipeline<'a> {
    pub inputs: &'a [&'a Input],
    pub settings: &'a Settings,
    pub progress: &'a ProgressBar,
    pub spares: BufferPool,
    pub is_likely_cached: bool,
    pub outgrows_memory: bool,
    span_buffers: Mutex<Vec<Vec<u8>>>,
    pack: &'a PackWriter,
    sieve: Option<Sifting<'a>>,
    drafts: Vec<Mutex<UnitDraft>>,
    /// The weight of the jobs that wait or run on other threads.
    shared: AtomicUsize,
    failure: OnceLock<io::Error>,
}

impl<'a> Pipeline<'a> {
    pub fn new(
        inputs: &'a [&'a Input],
        pack: &'a PackWriter,
        settings: &'a Settings,
        sieve: Option<Sifting<'a>>,
        progress: &'a ProgressBar,
    ) -> Self {
        let drafts = inputs.iter().map(|_| Mutex::default()).collect();
        let (spares, shared, failure) = Default::default();
        let bytes: u64 = inputs.iter().map(|input| input.identity.size).sum();
        let is_likely_cached = bytes <= settings.cached_bytes;
        let outgrows_memory = bytes > settings.cacheable_bytes;
        Self {
            inputs,
            settings,
            progress,
            spares,
            is_likely_cached,
            outgrows_memory,
            span_buffers: Mutex::new(vec![Vec::new(); MOST_READ_AHEAD]),
            pack,
            sieve,
            drafts,
            shared,
            failure,
        }
    }

    pub fn offer_unchanged(&self, unit: usize, unchanged: Option<Unchanged>) {
        locked(&self.drafts[unit]).unchanged = unchanged.map(Box::new);
    }

    /// The offset from which a plain file has yet to be indexed. What lies before it is taken from the earlier run.
    pub fn resume(&self, key: MemberKey, reading: Reading, start: u64) -> u64 {
        let mut draft = locked(&self.drafts[key.unit]);
        let Some((end, unchanged)) = draft.unchanged.take().and_then(|part| Some((part.end(reading, start)?, part)))
        else {
            return start;
        };
        draft.unit.growth = Some(Box::new(Growth { earlier_packs: unchanged.packs.clone(), ..Growth::default() }));
        draft.blocks.extend(unchanged.into_blocks().map(|(offset, block)| ((key.member, offset), Box::new(block))));
        self.progress.inc(end - start);
        end
    }

    /// Only a failure to write the pack is an error; bad input is noted in its unit.
    pub fn finish(self) -> io::Result<Vec<Unit>> {
        let finish = |(draft, input): (&Mutex<UnitDraft>, &&Input)| {
            let mut draft = std::mem::take(&mut *locked(draft));
            draft.blocks.sort_by_key(|(place, _)| *place);
            self.or_fail(draft.store_checkpoint(self.pack));
            draft.finish(input)
        };
        let units = self.drafts.par_iter().zip(self.inputs).map(finish).collect();
        self.failure.into_inner().map_or(Ok(units), Err)
    }

    /// Runs `job` on another thread if few are waiting, else at once. `bytes` is the memory that it holds.
    pub fn share(&'a self, scope: &rayon::Scope<'a>, bytes: usize, job: impl FnOnce(&rayon::Scope<'a>) + Send + 'a) {
        let room = (8 * (rayon::current_num_threads() - 1)).min(128);
        let weight = if bytes == 0 { 3 } else { 1 + bytes / (2 * MIB) };
        if self.shared.load(Relaxed) >= room {
            return job(scope);
        }
        self.shared.fetch_add(weight, Relaxed);
        scope.spawn(move |scope| {
            job(scope);
            self.shared.fetch_sub(weight, Relaxed);
        });
    }

    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    fn or_fail<T>(&self, outcome: io::Result<T>) -> Option<T> {
        outcome.map_err(|error| self.failure.set(error)).ok()
    }

    pub fn add_member(&self, unit: usize, member: Member) -> MemberKey {
        let mut draft = locked(&self.drafts[unit]);
        draft.unit.members.push(Box::new(member));
        MemberKey { unit, member: draft.unit.members.len() - 1 }
    }

    pub fn set_size(&self, key: MemberKey, bytes: u64) {
        locked(&self.drafts[key.unit]).unit.members[key.member].bytes = bytes;
    }

    pub fn note(&self, unit: usize, note: Note) {
        let draft = || locked(&self.drafts[unit]);
        match note {
            Note::Link(link) => draft().unit.links.push(link),
            Note::Damage(damage) => draft().unit.damage.push(damage),
            Note::Archive(folder) => draft().archives.push(folder),
            Note::Skipped(entry, reason) => {
                self.add_member(unit, Member { bytes: entry.size, entry, skipped: Some(reason), ..Member::default() });
            }
        }
    }

    fn note_damage(&self, key: MemberKey, what: String) {
        let mut draft = locked(&self.drafts[key.unit]);
        let path = draft.unit.members[key.member].entry.path.clone();
        draft.unit.damage.push(Damage { path, what });
    }

    /// The kernel reads nothing ahead where its cache is passed by, so a thread does that while earlier spans are parsed.
    pub fn read_ahead(&self, file: &PlainFile, span: Piece) -> Option<ReadAhead> {
        (self.outgrows_memory && span.length <= LONGEST_READ_SPAN).then_some(())?;
        let (file, buffer) = (file.clone(), locked(&self.span_buffers).pop()?);
        let read = move || uncached::read(&file, span.bytes(), buffer);
        std::thread::Builder::new().spawn(read).ok()
    }

    pub fn take_span(&self, file: &PlainFile, span: Piece, ahead: Option<ReadAhead>) {
        let outcome = if let Some(read) = ahead.and_then(|ahead| ahead.join().ok()) {
            read.map(|bytes| {
                self.take_blocks(&bytes, span, file.size);
                locked(&self.span_buffers).push(bytes.buffer);
            })
        } else if span.length > LONGEST_READ_SPAN {
            let window = file.window(span.bytes());
            window.map(|window| self.take_blocks(&window, span, file.size))
        } else {
            self.read_span(file, span)
        };
        if let Err(error) = outcome {
            self.note_damage(span.member, error.to_string());
        }
    }

    /// A mapping saves the copy, and costs more than that in page tables.
    fn read_span(&self, file: &PlainFile, span: Piece) -> io::Result<()> {
        thread_local! {
            static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
        }
        BUFFER.with_borrow_mut(|buffer| {
            if self.outgrows_memory {
                let bytes = uncached::read(file, span.bytes(), std::mem::take(buffer))?;
                self.take_blocks(&bytes, span, file.size);
                *buffer = bytes.buffer;
                return Ok(());
            }
            buffer.resize(buffer.len().max(span.length), 0);
            let bytes = &mut buffer[..span.length];
            file.read_into(bytes, span.offset).map(|()| self.take_blocks(bytes, span, file.size))
        })
    }

    /// Indexes a stretch of a plain file, which stays where it is.
    pub fn take_blocks(&self, mut bytes: &[u8], span: Piece, file_size: u64) {
        let nominal = cut::block_bytes(span.reading, self.settings.block_bytes, span.offset);
        let mut offset = span.offset;
        while !bytes.is_empty() {
            let cut = cut::first_block(bytes, nominal, span.reading);
            let block;
            (block, bytes) = bytes.split_at(cut.length);
            let is_edge = offset < nominal as u64 || offset + block.len() as u64 == file_size;
            let piece = Piece {
                offset,
                length: cut.length,
                forced: cut.forced || bytes.is_empty() && span.forced,
                is_edge,
                is_whole: span.is_whole && block.len() == span.length,
                ..span
            };
            self.take(block, piece, || Some(Place::in_file(offset, block)));
            offset += block.len() as u64;
        }
        self.progress.inc(span.length as u64);
    }

    /// Indexes pieces that lie side by side in `bytes`, and keeps them as one compressed frame.
    pub fn take_decoded(&self, bytes: &[u8], pieces: &[Piece]) {
        let (mut start, mut stored) = (0, None);
        for &piece in pieces {
            let block = &bytes[start..start + piece.length];
            self.take(block, piece, || {
                let frame = (*stored.get_or_insert_with(|| self.or_fail(self.store(bytes))))?;
                Some(Place::Packed { frame, start: start as u32, length: piece.length as u32 })
            });
            start += piece.length;
        }
    }

    fn store(&self, bytes: &[u8]) -> io::Result<Extent> {
        self.pack.append(&frames::compress(bytes, ZSTD_LEVEL)?)
    }

    fn is_wanted(&self, block: &[u8], piece: Piece) -> bool {
        self.sieve.is_none_or(|sifting| (sifting.wanted)(block) || piece.reading.kind == Kind::Ticket)
    }

    /// `keep` is not called for a block that the sieve rules out.
    fn take(&self, block: &[u8], piece: Piece, keep: impl FnOnce() -> Option<Place>) {
        let sifted_newlines = self.sieve.map_or(0, |_| scan::count_newlines(block));
        let place = self.is_wanted(block, piece).then(keep).flatten();
        let mut parsed = match self.sieve {
            None => self.index(block, piece.reading),
            Some(sifting)
                if place.is_some()
                    || (piece.is_edge || sifting.reads_all_times)
                        && piece.reading.kind == Kind::Log
                        && !piece.reading.lists_events() =>
            {
                summarise::clock_only(block, piece.reading)
            }
            // Its first records are enough to count the New Years before the blocks that matter.
            Some(_) => {
                let start = &block[..cut::first_block(block, KIB / 2, piece.reading).length];
                let mut parsed = summarise::clock_only(start, piece.reading);
                parsed.block.newlines = sifted_newlines;
                parsed
            }
        };
        (parsed.block.place, parsed.ends_in_newline) =
            (place.unwrap_or_default(), block.iter().rfind(|&&byte| byte != 0).map(|&last| last == b'\n'));
        if matches!(place, Some(Place::File { .. })) && self.sieve.is_none() {
            parsed.hash = growth::may_grow(self.inputs[piece.member.unit], piece.reading).then(|| growth::hash(block));
        }
        if piece.forced {
            self.note_damage(
                piece.member,
                format!(
                    "a line or record of over {} MiB was split; all of it can still be searched",
                    RECORD_BYTES / MIB
                ),
            );
        }
        if piece.reading.holds_state || piece.reading.lists_events() {
            parsed.block.state = self.read_state(block, piece);
        }
        let mut draft = locked(&self.drafts[piece.member.unit]);
        if piece.is_whole {
            member::complete(&mut draft.unit.members[piece.member.member], [parsed].into_iter());
        } else {
            draft.blocks.push(((piece.member.member, piece.offset), Box::new(parsed)));
        }
    }

    fn read_state(&self, block: &[u8], piece: Piece) -> Option<Extent> {
        let MemberKey { unit, member } = piece.member;
        if piece.reading.holds_state && piece.offset >= STATE_BYTES as u64 {
            let what = format!("its state is not read past {} MiB; all of it can still be searched", STATE_BYTES / MIB);
            self.note_damage(piece.member, what);
            return None;
        }
        // A search needs no state but what names the writers of its records.
        (self.sieve.is_none() || state::may_name_writers(block)).then_some(())?;
        let (path, mut found) = (locked(&self.drafts[unit]).unit.members[member].entry.path.clone(), State::default());
        let outcome = match piece.reading.framing {
            Framing::Events { indent } => state::read_beside_events(block, indent, &mut found),
            _ => state::read(block, &path, &mut found),
        };
        if let Err(cause) = outcome {
            self.note_damage(
                piece.member,
                format!("part of its state cannot be read ({cause}); it can still be searched"),
            );
        }
        locked(&self.drafts[unit]).unit.members[member].namings.extend(found.namings());
        let encoded = (!found.is_empty()).then(|| postcard::to_stdvec(&found).map_err(io::Error::other))?;
        self.or_fail(encoded.and_then(|bytes| self.store(&bytes)))
    }

    fn index(&self, block: &[u8], reading: Reading) -> ParsedBlock {
        let Summarised { mut parsed, summary, keys, names } = summarise::fully(block, reading, &self.settings.programs);
        parsed.block.names = names.and_then(|filter| self.or_fail(self.pack.append(&filter)));
        if !keys.is_empty() {
            parsed.block.id_number = self.or_fail(self.pack.add_ids(&keys));
        }
        if !summary.lanes.is_empty() {
            parsed.block.summary = self.or_fail(summary.encode().and_then(|bytes| self.pack.append(&bytes)));
        }
        parsed
    }
}

impl UnitDraft {
    fn store_checkpoint(&mut self, pack: &PackWriter) -> io::Result<()> {
        let ([only], [complete @ .., _]) = (&self.unit.members[..], &self.blocks[..]) else { return Ok(()) };
        if !complete.is_empty() && complete.iter().all(|(_, block)| block.hash.is_some()) {
            let blocks = complete.iter().map(|(_, block)| (**block).clone()).collect();
            let encoded =
                postcard::to_stdvec(&Checkpoint { reading: only.reading, blocks }).map_err(io::Error::other)?;
            self.unit.growth.get_or_insert_default().checkpoint = Some(pack.append(&encoded)?);
        }
        Ok(())
    }

    /// The blocks are in order.
    fn finish(self, input: &Input) -> Unit {
        let UnitDraft { mut unit, archives, blocks, .. } = self;
        let mut blocks = blocks.into_iter().peekable();
        while let Some(&((number, _), _)) = blocks.peek() {
            let own = std::iter::from_fn(|| blocks.next_if(|((member, _), _)| *member == number));
            member::complete(&mut unit.members[number], own.map(|(_, parsed)| *parsed));
        }
        let (link_paths, targets): (Vec<_>, Vec<_>) =
            unit.links.iter_mut().map(|link| (&mut link.path, link.resolved.as_mut())).unzip();
        let mut own: Vec<_> = unit.members.iter_mut().map(|member| &mut member.entry.path).chain(link_paths).collect();
        let mut others: Vec<_> =
            targets.into_iter().flatten().chain(unit.damage.iter_mut().map(|damage| &mut damage.path)).collect();
        paths::strip_top_folders(archives, &mut own, &mut others);
        unit.damage.sort();
        unit.damage.dedup();
        unit.members.shrink_to_fit();
        Unit { name: input.name.clone(), identity: input.identity, ..unit }
    }
}
