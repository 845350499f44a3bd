//! The abnormal episodes of each message, found in the summaries and then read from the blocks where they begin.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::clue::{ClueReader, ShownClue};
use super::episodes::{self, Episode};
use crate::analysis::digest::{Digest, Lane, LaneName, Tally, lane_of};
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::limits::{EPISODES, EPISODES_OF_ONE_MESSAGE, RECORDS_OF_ONE_EPISODE};
use crate::base::stamp::SECOND;
use crate::bundle::layout;
use crate::extract::{meaning, signature};
use crate::model::evidence::{Clue, Form, Role};
use crate::query::{BlockRef, Catalog, Event, Filter, Span};

/// Up to so many blocks with warnings are all read, and not only those in which an episode begins.
const FEW_BLOCKS: usize = 128;
/// A log with fewer records beside a message may hold little else than the failure, so its start says nothing.
const BUSY_RECORDS: u64 = 50;

/// Refusals that are further apart than this on average are no outage.
const SLIP_PAUSE: i64 = 30 * SECOND;

struct WantedEpisode<'d> {
    tally: &'d Tally,
    lane: &'d Lane,
    episode: Episode,
}

/// When each machine's logs, or each bundle's, begin and end.
pub struct WatchedSpans(HashMap<(usize, Option<Arc<str>>), Span>);

impl WatchedSpans {
    pub fn new(catalog: &Catalog, digest: &Digest) -> Self {
        let mut spans: HashMap<_, Span> = HashMap::default();
        for (lane, span) in digest.lanes.iter().filter_map(|lane| Some((lane, main_span(lane)?))) {
            spans.entry(Self::machine(catalog, lane)).and_modify(|known| *known = known.union(span)).or_insert(span);
        }
        Self(spans)
    }

    fn machine(catalog: &Catalog, lane: &Lane) -> (usize, Option<Arc<str>>) {
        (lane.sources.first().map_or(0, |&source| catalog.source(source).bundle), lane.name.host.clone())
    }

    /// The time in which a message of which a lane has `count` would have been seen.
    pub fn of(&self, catalog: &Catalog, lane: &Lane, count: u64) -> Option<Span> {
        let machine = *self.0.get(&Self::machine(catalog, lane))?;
        let files = || lane.sources.iter().map(|&source| catalog.source(source));
        let is_busy = files().map(|file| file.member.records).sum::<u64>() >= BUSY_RECORDS + 2 * count;
        let own = files().filter_map(|file| file.span()).reduce(Span::union).filter(|_| is_busy);
        Some(Span { first: own.map_or(machine.first, |own| own.first.max(machine.first)), ..machine })
    }
}

/// A lone record that is dated far from all others does not make the logs longer.
fn main_span(lane: &Lane) -> Option<Span> {
    let stretches = lane.activity.bursts(30 * crate::base::stamp::DAY);
    stretches
        .iter()
        .filter(|stretch| stretch.count > 1 || stretches.len() == 1)
        .map(|stretch| stretch.span)
        .reduce(Span::union)
}

pub fn clues(reader: &ClueReader, filter: &Filter, digest: &Digest, watch: &WatchedSpans) -> Result<Vec<ShownClue>> {
    let catalog = reader.catalog;
    let mut wanted: Vec<WantedEpisode> = digest
        .tallies
        .par_iter()
        .filter(|tally| !tally.is_overflow)
        .flat_map_iter(|tally| of_tally(catalog, digest, watch, tally))
        .collect();
    wanted.sort_by_key(|wanted| {
        let episode = wanted.episode;
        (
            wanted.tally.level < Level::Error,
            episode.is_stray || episode.is_background,
            std::cmp::Reverse(episode.span.last),
            wanted.tally.id,
        )
    });
    EPISODES.cut(&mut wanted, &catalog.notices);
    let records = read_records(catalog, filter, &wanted)?;
    let clue = |(wanted, mut records): (&WantedEpisode, Vec<Event>)| {
        let mut clue = reader.read(records.first()?)?;
        records[1..].iter().for_each(|record| reader.add_names(&mut clue, record));
        Some((with_episode(clue, wanted.episode), records.swap_remove(0)))
    };
    Ok(wanted.par_iter().zip(records).filter_map(clue).collect())
}

/// An exit, or an error in a user's request, is no noise however long it has been going on.
pub fn with_episode(clue: Clue, episode: Episode) -> Clue {
    let hurts_users =
        clue.is_error() && clue.has_traceback && !clue.user_requests.is_empty() && !meaning::blames_client(&clue.words);
    // Now and then a client asks for what is not there, or with a stale token.
    let is_clients_slip =
        meaning::blames_client(&clue.words) && episode.span.length() > episode.count as i64 * SLIP_PAUSE;
    let is_noise = episode.is_background
        && !clue.is_excerpt
        && clue.form == Form::Episode
        && !hurts_users
        && clue.level != Some(Level::Fatal);
    Clue {
        form: if is_noise { Form::Background } else { clue.form },
        span: Some(episode.span),
        count: episode.count,
        is_ongoing: episode.is_ongoing,
        is_stray: (episode.is_stray || is_clients_slip) && !hurts_users && clue.role != Role::Grave,
        ..clue
    }
}

fn of_tally<'d>(
    catalog: &Catalog,
    digest: &'d Digest,
    watch: &WatchedSpans,
    tally: &'d Tally,
) -> Vec<WantedEpisode<'d>> {
    let mut wanted = Vec::new();
    for (&lane, track) in
        tally.tracks.iter().filter(|(_, track)| !layout::is_collectors_log(&catalog.source(track.first.source).path))
    {
        let lane = &digest.lanes[lane as usize];
        let mut found = watch
            .of(catalog, lane, track.times.count())
            .map_or(Vec::new(), |watched| episodes::of(&track.times, watched));
        found.sort_by_key(|episode| std::cmp::Reverse((episode.count, episode.span.first)));
        let unnoticed = Default::default();
        EPISODES_OF_ONE_MESSAGE
            .cut(&mut found, if tally.level >= Level::Error { &catalog.notices } else { &unnoticed });
        wanted.extend(found.into_iter().map(|episode| WantedEpisode { tally, lane, episode }));
    }
    wanted
}

fn read_records(catalog: &Catalog, filter: &Filter, wanted: &[WantedEpisode]) -> Result<Vec<Vec<Event>>> {
    let problems = filter.at_least(Level::Warn);
    let mut blocks = catalog.blocks(&problems);
    if blocks.len() > FEW_BLOCKS {
        let mut onsets: BTreeMap<u32, Vec<i64>> = BTreeMap::new();
        for wanted in wanted {
            wanted
                .tally
                .sources
                .intersection(&wanted.lane.sources)
                .for_each(|&source| onsets.entry(source).or_default().push(wanted.episode.span.first));
        }
        let holds_onset = |at: &BlockRef| {
            onsets
                .get(&at.source)
                .zip(catalog.block_span(*at))
                .is_some_and(|(onsets, span)| onsets.iter().any(|&onset| span.contains(onset)))
        };
        blocks.retain(holds_onset);
    }
    let mut by_signature: HashMap<u64, Vec<usize>> = HashMap::default();
    wanted
        .iter()
        .enumerate()
        .for_each(|(number, wanted)| by_signature.entry(wanted.tally.id).or_default().push(number));
    let read_block = |&at: &BlockRef| {
        let (mut found, mut signatures): (HashMap<usize, Vec<Event>>, signature::Signatures) = Default::default();
        let visited = catalog.visit(at, &problems, |record, placed| {
            let Some((time, numbers)) = placed.at.time.zip(by_signature.get(&signatures.of(record))) else {
                return;
            };
            let has_room =
                |number: &&usize| found.get(*number).is_none_or(|records| records.len() < RECORDS_OF_ONE_EPISODE);
            let mut in_time = numbers
                .iter()
                .filter(|&&number| wanted[number].episode.span.widened(SECOND / 100, SECOND / 100).contains(time))
                .filter(has_room)
                .peekable();
            let Some(event) = in_time.peek().map(|_| Event::new(record, placed)) else { return };
            let lane: LaneName = lane_of(placed.source, &event);
            if let Some(&number) = in_time.find(|&&number| wanted[number].lane.name == lane) {
                found.entry(number).or_default().push(event);
            }
        });
        visited.map(|()| found)
    };
    let mut records = vec![Vec::new(); wanted.len()];
    for batch in blocks.chunks(FEW_BLOCKS) {
        for (number, found) in batch.par_iter().map(read_block).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            let kept: &mut Vec<Event> = &mut records[number];
            kept.extend(found);
            kept.sort_by_key(Event::order);
            kept.truncate(RECORDS_OF_ONE_EPISODE);
        }
    }
    Ok(records)
}
