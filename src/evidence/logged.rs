//! The episodes of each warning and error, found in the summaries and then read from the blocks where they begin.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use memchr::memmem;
use rayon::prelude::*;

use super::clue::Course;
use super::sighting::{Reader, Sighting};
use super::watch::WatchedSpans;
use super::{Sources, episodes};
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::limits::{EPISODES, EPISODES_OF_ONE_MESSAGE, RECORDS_OF_ONE_EPISODE};
use crate::base::stamp::{SECOND, Span};
use crate::bundle::layout;
use crate::digest::{Lane, Tally, lane_of};
use crate::extract::{change, shape, signature};
use crate::format::Record;
use crate::query::{BlockRef, Catalog, Event, Filter, Placed};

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
    /// Each of its records holds this.
    pub word: Option<Arc<[u8]>>,
    pub level: Level,
    pub lane: &'d Lane,
    pub span: Span,
    pub course: Course,
}

pub fn sightings(sources: Sources, watch: &WatchedSpans) -> Result<Vec<Sighting>> {
    let (reader, Sources { filter, digest, .. }) = (sources.reader(), sources);
    let tallies = digest.tallies.par_iter().filter(|tally| !tally.is_overflow);
    let mut wanted: Vec<Wanted> = tallies.flat_map_iter(|tally| of_tally(sources, watch, tally)).collect();
    wanted.sort_by_key(|Wanted { message, level, span, course, .. }| {
        (*level < Level::Error, course.is_stray || course.is_steady, std::cmp::Reverse(span.last), *message)
    });
    EPISODES.cut(&mut wanted, &reader.catalog.notices);
    read(reader, &filter.at_least(Level::Warn), wanted)
}

pub fn read(reader: Reader, filter: &Filter, wanted: Vec<Wanted>) -> Result<Vec<Sighting>> {
    let records = read_records(reader.catalog, filter, &wanted)?;
    let sight = |(wanted, records): (Wanted, Vec<Event>)| {
        let mut sighting = reader.read(records.first()?, wanted.course)?;
        records[1..].iter().for_each(|record| sighting.add_ids(record));
        Some(sighting)
    };
    Ok(wanted.into_par_iter().zip(records).filter_map(sight).collect())
}

fn of_tally<'d>(
    Sources { catalog, digest, neighbourhood, .. }: Sources<'d>,
    watch: &WatchedSpans,
    tally: &'d Tally,
) -> Vec<Wanted<'d>> {
    let (mut wanted, first_ever) = (Vec::new(), tally.first().and_then(|first| first.time));
    for (&lane, track) in
        tally.tracks.iter().filter(|(_, track)| !layout::is_collectors_log(&catalog.source(track.first.source).path))
    {
        let lane = &digest.lanes[lane as usize];
        let mut found = watch
            .of(catalog, lane, track.times.count())
            .map_or(Vec::new(), |watched| episodes::of(&track.times, watched));
        found.retain(|episode| episode.span.overlaps(neighbourhood));
        found.sort_by_key(|episode| std::cmp::Reverse((episode.count, episode.span.first)));
        let unnoticed = Default::default();
        EPISODES_OF_ONE_MESSAGE
            .cut(&mut found, if tally.level >= Level::Error { &catalog.notices } else { &unnoticed });
        wanted.extend(found.into_iter().map(|episode| Wanted {
            message: Message::Signature(tally.id),
            word: None,
            level: tally.level,
            lane,
            span: episode.span,
            course: episode.course(&track.times, &lane.activity, first_ever),
        }));
    }
    wanted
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

/// One of these stands in each record that is wanted of a block, if such words are known.
fn words_in<'w>(catalog: &Catalog, at: BlockRef, wanted: &[&'w Wanted]) -> Option<Vec<memmem::Finder<'w>>> {
    let span = catalog.block_span(at)?.widened(SECOND, SECOND);
    let here = wanted.iter().filter(|wanted| wanted.span.overlaps(span));
    let words: BTreeSet<&[u8]> = here.map(|wanted| wanted.word.as_deref()).collect::<Option<_>>()?;
    Some(words.into_iter().map(memmem::Finder::new).collect())
}

fn read_records(catalog: &Catalog, filter: &Filter, wanted: &[Wanted]) -> Result<Vec<Vec<Event>>> {
    let mut by_source: HashMap<(u32, Message), Vec<usize>> = HashMap::default();
    for (number, wanted) in wanted.iter().enumerate() {
        wanted
            .lane
            .sources
            .iter()
            .for_each(|&source| by_source.entry((source, wanted.message)).or_default().push(number));
    }
    let mut of_source: HashMap<u32, Vec<&Wanted>> = HashMap::default();
    wanted.iter().for_each(|wanted| {
        wanted.lane.sources.iter().for_each(|&source| of_source.entry(source).or_default().push(wanted))
    });
    // The index keeps a routine message's times to the second.
    let seeks_routines = filter.level < Some(Level::Warn);
    let slack = if seeks_routines { SECOND } else { SECOND / 100 };
    let read_block = |&at: &BlockRef| {
        let (mut found, mut signatures): (HashMap<usize, Vec<Event>>, signature::Signatures) = Default::default();
        let visit = |record: &Record, placed: Placed| {
            let message = match record.level {
                level if level >= Some(Level::Warn) && !seeks_routines => Message::Signature(signatures.of(record)),
                Some(Level::Info) if record.head.http.is_none() => Message::of_routine(record),
                _ => return,
            };
            let Some((time, numbers)) = placed.at.time.zip(by_source.get(&(at.source, message))) else { return };
            let has_room =
                |number: &&usize| found.get(*number).is_none_or(|records| records.len() < RECORDS_OF_ONE_EPISODE);
            let is_in_time = |number: &&usize| wanted[**number].span.widened(slack, slack).contains(time);
            let mut in_time = numbers.iter().filter(is_in_time).filter(has_room).peekable();
            let Some(event) = in_time.peek().map(|_| Event::new(record, placed)) else { return };
            let lane = lane_of(placed.source, &event);
            if let Some(&number) = in_time.find(|&&number| wanted[number].lane.name == lane) {
                found.entry(number).or_default().push(event);
            }
        };
        let visited = match words_in(catalog, at, &of_source[&at.source]) {
            Some(words) => {
                catalog.visit_sieved(at, filter, &|bytes| words.iter().any(|word| word.find(bytes).is_some()), visit)
            }
            None => catalog.visit(at, filter, visit),
        };
        visited.map(|()| found)
    };
    let mut records = vec![Vec::new(); wanted.len()];
    for batch in blocks_with_onsets(catalog, filter, wanted).chunks(FEW_BLOCKS) {
        for (number, found) in batch.par_iter().map(read_block).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            let kept: &mut Vec<Event> = &mut records[number];
            kept.extend(found);
            kept.sort_by_key(Event::order);
            kept.truncate(RECORDS_OF_ONE_EPISODE);
        }
    }
    Ok(records)
}
