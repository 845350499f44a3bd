//! Which episodes has each warning and error? The summaries tell, without any record being read.

use rayon::prelude::*;

use super::openings::{self, Message, Wanted};
use super::sighting::Sighting;
use super::watch::WatchedSpans;
use super::{Sources, episodes};
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::limits::{EPISODES, EPISODES_OF_ONE_MESSAGE};
use crate::bundle::layout;
use crate::digest::Tally;

pub fn sightings(sources: Sources, watch: &WatchedSpans) -> Result<Vec<Sighting>> {
    let (reader, Sources { filter, digest, .. }) = (sources.reader(), sources);
    let tallies = digest.tallies.par_iter().filter(|tally| !tally.is_overflow);
    let mut wanted: Vec<Wanted> = tallies.flat_map_iter(|tally| of_tally(sources, watch, tally)).collect();
    wanted.sort_by_key(|Wanted { message, level, span, course, .. }| {
        (*level < Level::Error, course.is_stray || course.is_steady, std::cmp::Reverse(span.last), *message)
    });
    EPISODES.cut(&mut wanted, &reader.catalog.notices);
    openings::read(reader, &filter.at_least(Level::Warn), wanted)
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
            words: Default::default(),
            level: tally.level,
            lane,
            span: episode.span,
            course: episode.course(&track.times, &lane.activity, first_ever),
        }));
    }
    wanted
}
