//! The messages below warn that are new: those that complain, that a rule knows, or that come just before an error.

use std::sync::Arc;

use rayon::prelude::*;

use super::Sources;
use super::episodes::{self, Episode};
use super::openings::{self, Message, Wanted};
use super::sighting::{Reader, Sighting};
use super::watch::WatchedSpans;
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::limits::{NEW_MESSAGES, ROUTINE_MESSAGES};
use crate::base::stamp::{MINUTE, Micros, SECOND};
use crate::bundle::layout;
use crate::digest::Routine;
use crate::extract::{change, meaning, shape};
use crate::format::{Kind, Record};
use crate::query::Event;

/// A line that says nothing alarming is of interest only so shortly before an error.
const JUST_BEFORE: Micros = 2 * MINUTE;

/// Of a message that keeps coming back, the latest so many times are weighed beside its first.
const LATER_EPISODES: usize = 8;

/// So many of a message's words tell it from the others of its log.
const SOUGHT_WORDS: usize = 4;

struct Candidate<'d> {
    routine: &'d Routine,
    episodes: Vec<Episode>,
    is_before_error: bool,
}

/// `onsets` are those of the warnings and errors that are not steady, in order.
pub fn sightings(sources: Sources, watch: &WatchedSpans, onsets: &[Micros]) -> Result<Vec<Sighting>> {
    let (reader, Sources { catalog, filter, digest, neighbourhood, .. }) = (sources.reader(), sources);
    let candidate = |routine: &'_ Routine| {
        let source = catalog.source(routine.first.source);
        let episodes = episodes::of(
            &routine.times,
            watch.of(catalog, &digest.lanes[routine.lane as usize], routine.times.count())?,
        );
        let (first, is_log) =
            (routine.first.time?, !layout::is_collectors_log(&source.path) && source.member.reading.kind != Kind::Text);
        let next_error = onsets.get(onsets.partition_point(|&onset| onset < first - 2 * SECOND));
        let is_new = !episodes.first()?.is_background || source.member.reading.kind == Kind::Ticket;
        let is_near = episodes.iter().any(|episode| episode.span.overlaps(neighbourhood));
        (is_log && is_new && is_near).then(|| (episodes, next_error.is_some_and(|onset| onset - first <= JUST_BEFORE)))
    };
    let with_episodes = |routine| {
        candidate(routine).map(|(episodes, is_before_error)| Candidate { routine, episodes, is_before_error })
    };
    let mut candidates: Vec<Candidate> = digest.routines.par_iter().filter_map(with_episodes).collect();
    candidates.sort_by_key(|candidate| (!candidate.is_before_error, std::cmp::Reverse(candidate.routine.first)));
    ROUTINE_MESSAGES.cut(&mut candidates, &catalog.notices);
    let records = catalog.fetch(candidates.iter().map(|candidate| candidate.routine.first))?;
    let judge = |candidate: &'_ Candidate| interest(reader, candidate, records.get(&candidate.routine.first)?);
    let mut kept: Vec<(Interest, &Candidate)> =
        candidates.par_iter().filter_map(|candidate| Some((judge(candidate)?, candidate))).collect();
    kept.sort_by_key(|(interest, _)| *interest);
    // Those that only come before an error are a sample at best, since a boot has thousands.
    NEW_MESSAGES.check(kept.partition_point(|(interest, _)| *interest < Interest::BeforeError), &catalog.notices);
    kept.truncate(NEW_MESSAGES.most());
    let course = |candidate: &Candidate, episode: Episode| {
        let Routine { lane, first, times } = candidate.routine;
        episode.course(times, &digest.lanes[*lane as usize].activity, first.time)
    };
    let sight = |(_, candidate): &(Interest, &Candidate)| {
        reader.read(&records[&candidate.routine.first], course(candidate, candidate.episodes[0]))
    };
    let firsts: Vec<Option<Sighting>> = kept.par_iter().map(sight).collect();
    let (mut sightings, mut later) = (Vec::new(), Vec::new());
    for ((interest, candidate), sighting) in kept.iter().zip(firsts) {
        let is_read_on = sighting.as_ref().is_some_and(may_refuse_many_requests);
        sightings.extend(sighting.filter(|_| !is_read_on));
        let first = Some(&records[&candidate.routine.first]).filter(|_| *interest < Interest::BeforeError);
        let known_by = |record: &Record| {
            let words = shape::words(change::opening(record)).into_iter().take(SOUGHT_WORDS).map(Box::from);
            Some((Message::of_routine(record), words.collect::<Arc<[_]>>()))
        };
        let Some((message, words)) = first.and_then(|first| first.with_record(known_by)) else { continue };
        let lane = &digest.lanes[candidate.routine.lane as usize];
        let wanted = |&episode: &Episode| Wanted {
            message,
            words: words.clone(),
            level: Level::Info,
            lane,
            span: episode.span,
            course: course(candidate, episode),
        };
        later.extend(is_read_on.then(|| wanted(&candidate.episodes[0])));
        later.extend(
            candidate.episodes[1..]
                .iter()
                .filter(|episode| episode.span.overlaps(neighbourhood))
                .rev()
                .take(LATER_EPISODES)
                .map(wanted),
        );
    }
    sightings.extend(openings::read(reader, &filter.at_least(Level::Info), later)?);
    Ok(sightings)
}

/// Its first record shows one request, and only the others show whether that was retried or more were turned down.
fn may_refuse_many_requests(first: &Sighting) -> bool {
    let clue = &first.clue;
    let is_refusal = clue.sense.gives_reason
        && !clue.sense.is_clients_fault
        && !clue.sense.is_harmless
        && meaning::tells_of_failure(&first.exhibit.words);
    is_refusal && clue.level == Some(Level::Info) && clue.course.count > 1 && !clue.keys.user_requests.is_empty()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Interest {
    Known,
    Complains,
    BeforeError,
    SkipsWork,
}

fn interest(reader: Reader, candidate: &Candidate, event: &Event) -> Option<Interest> {
    event.with_record(|record| match reader.rule_of(event, record) {
        Some(rule) => (!rule.harmless).then_some(Interest::Known),
        None if meaning::complains(record.message().lines().next()?) => Some(Interest::Complains),
        None if candidate.is_before_error && meaning::puts_back(&record.message()) => Some(Interest::Complains),
        None if candidate.is_before_error && !candidate.episodes[0].is_stray => Some(Interest::BeforeError),
        None => meaning::skips_work(record.message().lines().next()?).then_some(Interest::SkipsWork),
    })
}
