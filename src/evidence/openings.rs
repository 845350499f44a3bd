//! Reads the first records of many episodes in one batch, and parses little else.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use memchr::memmem;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::clue::Course;
use super::repeats;
use super::sighting::{Mentions, Reader, Sighting};
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::limits::RECORDS_OF_ONE_EPISODE;
use crate::base::stamp::{Micros, SECOND, Span};
use crate::digest::Lane;
use crate::extract::{change, shape, signature};
use crate::format::Record;
use crate::query::{BlockRef, Catalog, Event, Filter, Placed, RecordRef};
use crate::store::summary::Problems;

/// Up to so many blocks with warnings are all read, and not only those in which an episode begins.
const FEW_BLOCKS: usize = 128;

/// What the index tells a message by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Message {
    Signature(u64),
    Shape(u32),
}

impl Message {
    pub fn of_routine(record: &Record) -> Self {
        Self::Shape(shape::of(change::opening(record)).hash)
    }
}

pub struct Wanted<'d> {
    pub message: Message,
    /// Each of its records holds all of these.
    pub words: Arc<[Box<[u8]>]>,
    pub level: Level,
    pub lane: &'d Lane,
    pub span: Span,
    pub course: Course,
}

/// The first records of an episode. The earliest is kept whole, and of the others only what they name.
struct Opening {
    first: Event,
    mentions: Vec<(RecordRef, Mentions)>,
}

impl Opening {
    fn join(&mut self, other: Self) {
        if other.first.order() < self.first.order() {
            self.first = other.first;
        }
        self.mentions.extend(other.mentions);
        self.mentions.sort_by_key(|(at, _)| *at);
        self.mentions.truncate(RECORDS_OF_ONE_EPISODE);
    }
}

pub fn read(reader: Reader, filter: &Filter, wanted: Vec<Wanted>) -> Result<Vec<Sighting>> {
    let (catalog, mut openings) = (reader.catalog, HashMap::<usize, Opening>::default());
    let search = Search::new(catalog, filter, &wanted);
    for batch in blocks_with_onsets(catalog, filter, &wanted).chunks(FEW_BLOCKS) {
        for (number, found) in
            batch.par_iter().map(|&at| search.in_block(at)).collect::<Result<Vec<_>>>()?.into_iter().flatten()
        {
            match openings.get_mut(&number) {
                Some(known) => known.join(found),
                None => _ = openings.insert(number, found),
            }
        }
    }
    let found: Vec<_> = wanted
        .into_iter()
        .enumerate()
        .filter_map(|(number, wanted)| Some((wanted.course, openings.remove(&number)?)))
        .collect();
    let sight = |(course, Opening { first, mut mentions }): (Course, Opening)| {
        let mut sighting = reader.read(&first, course)?;
        mentions.sort_by_key(|(at, _)| *at);
        mentions.into_iter().for_each(|(_, named)| sighting.add(named));
        Some(sighting)
    };
    Ok(repeats::without_older_copies(found.into_par_iter().filter_map(sight).collect()))
}

fn blocks_with_onsets(catalog: &Catalog, filter: &Filter, wanted: &[Wanted]) -> Vec<BlockRef> {
    let mut onsets: BTreeMap<u32, Vec<i64>> = BTreeMap::new();
    for wanted in wanted {
        wanted.lane.sources.iter().for_each(|&source| onsets.entry(source).or_default().push(wanted.span.first));
    }
    let mut blocks = catalog.blocks(filter);
    blocks.retain(|at| onsets.contains_key(&at.source));
    let holds_onset = |at: &BlockRef| {
        let span = catalog.block_span(*at).map(|span| span.widened(SECOND, SECOND));
        span.is_some_and(|span| onsets[&at.source].iter().any(|&onset| span.contains(onset)))
    };
    if blocks.len() > FEW_BLOCKS || filter.level < Some(Level::Warn) {
        blocks.retain(holds_onset);
    }
    blocks
}

struct Search<'a> {
    catalog: &'a Catalog,
    filter: &'a Filter,
    wanted: &'a [Wanted<'a>],
    /// Positions in `wanted`.
    by_message: HashMap<(u32, Message), Vec<usize>>,
    by_source: HashMap<u32, Vec<&'a Wanted<'a>>>,
}

impl<'a> Search<'a> {
    fn new(catalog: &'a Catalog, filter: &'a Filter, wanted: &'a [Wanted]) -> Self {
        let mut search =
            Self { catalog, filter, wanted, by_message: HashMap::default(), by_source: HashMap::default() };
        for (number, one) in wanted.iter().enumerate() {
            for &source in &one.lane.sources {
                search.by_message.entry((source, one.message)).or_default().push(number);
                search.by_source.entry(source).or_default().push(one);
            }
        }
        search
    }

    fn seeks_routines(&self) -> bool {
        self.filter.level < Some(Level::Warn)
    }

    /// The episodes of a message in a source, with the times in which their records may lie.
    fn episodes(&self, source: u32, message: Message) -> impl Iterator<Item = (usize, Span)> {
        // The index keeps a routine message's times to the second, and a warning's to the millisecond.
        let slack: Micros = if self.seeks_routines() { SECOND } else { SECOND / 100 };
        let numbers = self.by_message.get(&(source, message)).into_iter().flatten();
        numbers.map(move |&number| (number, self.wanted[number].span.widened(slack, slack)))
    }

    fn in_block(&self, at: BlockRef) -> Result<HashMap<usize, Opening>> {
        let (mut found, mut signatures): (HashMap<usize, Opening>, signature::Signatures) = Default::default();
        let mut messages = HashSet::default();
        let visit = |record: &Record, placed: Placed| {
            let message = match record.level {
                level if level >= Some(Level::Warn) && !self.seeks_routines() => {
                    Message::Signature(signatures.of(record))
                }
                Some(Level::Info) if record.head.http.is_none() => Message::of_routine(record),
                _ => return,
            };
            let is_its_episode = |&(number, span): &(usize, Span)| {
                let lane = &self.wanted[number].lane.name;
                placed.at.time.is_some_and(|time| span.contains(time))
                    && found.get(&number).is_none_or(|known| known.mentions.len() < RECORDS_OF_ONE_EPISODE)
                    && placed.source.host_of(record.head.host).as_deref() == lane.host.as_deref()
                    && placed.source.service_of(record.head.program) == *lane.service
            };
            let Some((number, _)) = self.episodes(at.source, message).find(is_its_episode) else { return };
            let opening = found
                .entry(number)
                .or_insert_with(|| Opening { first: Event::new(record, placed), mentions: Vec::new() });
            if placed.at < opening.first.at() {
                opening.first = Event::new(record, placed);
            }
            let said = record.lines.iter().fold(number as u64, |seed, line| xxh3_64_with_seed(line, seed));
            let is_new = messages.insert(said) || record.head.json_is_message;
            opening.mentions.push((placed.at, if is_new { Mentions::of(record) } else { Mentions::of_repeat(record) }));
        };
        let (catalog, filter) = (self.catalog, self.filter);
        match (self.lines_in(at)?, self.words_in(at)) {
            (Some(lines), _) => catalog.visit_lines(at, filter, &lines, visit),
            (None, Some(words)) => {
                let holds = |bytes: &[u8]| words.iter().any(|all| all.iter().all(|word| word.find(bytes).is_some()));
                catalog.visit_sieved(at, filter, &holds, visit)
            }
            (None, None) => catalog.visit(at, filter, visit),
        }?;
        Ok(found)
    }

    /// The index has the line of each warning, and its time unless the block's clock was changed. It cannot tell what a filter on content lets through.
    fn lines_in(&self, at: BlockRef) -> Result<Option<Vec<u64>>> {
        let (source, block, mut lines) = (self.catalog.source(at.source), self.catalog.block(at), Vec::new());
        if self.seeks_routines() || self.filter.reads_content() || !source.is_steady(block) {
            return Ok(None);
        }
        let Problems { lanes, signatures, .. } = self.catalog.problems(at)?;
        let in_file = |line: u32| block.first_line + u64::from(line);
        for found in &signatures {
            for (_, span) in self.episodes(at.source, Message::Signature(found.id)) {
                let first = source.time(
                    block,
                    found.first,
                    in_file(found.first_line),
                    lanes[found.lane as usize].host.as_bytes(),
                );
                let in_time = found.offsets().zip(found.lines()).filter(|(offset, _)| span.contains(first + offset));
                lines.extend(in_time.take(RECORDS_OF_ONE_EPISODE).map(|(_, line)| in_file(line)));
            }
        }
        lines.sort_unstable();
        Ok(Some(lines))
    }

    /// Each record that is wanted of a block holds all the words of one of these lists, if such words are known.
    fn words_in(&self, at: BlockRef) -> Option<Vec<Vec<memmem::Finder<'a>>>> {
        let span = self.catalog.block_span(at)?.widened(SECOND, SECOND);
        let here = self.by_source[&at.source].iter().filter(|wanted| wanted.span.overlaps(span));
        let lists: BTreeSet<_> = here.map(|wanted| &*wanted.words).collect();
        let finders =
            |words: &'a [Box<[u8]>]| (!words.is_empty()).then(|| words.iter().map(memmem::Finder::new).collect());
        lists.into_iter().map(finders).collect()
    }
}
