//! A 404 or a 413 is a client's affair, unless it is all that a route which used to work now answers.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Sources;
use super::clue::Course;
use super::episodes::{self, Episode};
use super::refusals::route;
use super::sighting::Sighting;
use super::watch::WatchedSpans;
use crate::base::error::Result;
use crate::base::limits::SHUT_ROUTES;
use crate::base::stamp::{MINUTE, Micros, Span};
use crate::digest::histogram::Histogram;
use crate::digest::{Digest, Lane, OddRoute};
use crate::format::Record;
use crate::query::{Filter, Placed, RecordRef};
use crate::store::summary::Oddity;

/// A page that was withdrawn is asked for less often than this, and for less long.
const FEWEST_MISSES: usize = 10;
const SHORTEST_RUN: Micros = 2 * MINUTE;
/// So much time on each side of the onset is read. A move or an upgrade may leave a pause before it.
const COMPARED: Micros = 30 * MINUTE;
/// The route had worked at least so often.
const FEWEST_SUCCESSES: usize = 10;

pub fn sightings(sources: Sources, watch: &WatchedSpans) -> Result<Vec<Sighting>> {
    let Sources { catalog, digest, neighbourhood, .. } = sources;
    let lasting = |(route, times): (&OddRoute, &'_ Histogram)| {
        let lane = &digest.lanes[route.lane as usize];
        let pods = with_fellow_pods(lane, digest);
        let watched = pods.iter().filter_map(|pod| watch.of(catalog, pod, 0)).reduce(Span::union)?;
        let last = *episodes::of(times, watched).last()?;
        let has_set_in = last.is_ongoing && !last.is_background && last.span.overlaps(neighbourhood);
        (has_set_in && is_a_run(&last)).then(|| (pods, last.course(times, &lane.activity, Some(last.span.first))))
    };
    let misses = digest.odd_routes.iter().filter(|(route, _)| route.oddity == Oddity::Missed);
    let mut runs: Vec<(Vec<&Lane>, Course)> = misses.filter_map(lasting).collect();
    runs.sort_by_key(|(_, course)| std::cmp::Reverse(course.count));
    SHUT_ROUTES.cut(&mut runs, &catalog.notices);
    runs.into_par_iter().filter_map(|(lanes, course)| confirm(sources, &lanes, course).transpose()).collect()
}

/// A proxy's pod may have been replaced by one that has never served the route.
fn with_fellow_pods<'d>(lane: &'d Lane, digest: &'d Digest) -> Vec<&'d Lane> {
    let container = |lane: &'d Lane| Some((lane.name.pod.as_deref()?.split_once('/')?.0, &lane.name.service));
    match container(lane) {
        Some(own) => digest.lanes.iter().filter(|other| container(other) == Some(own)).collect(),
        None => vec![lane],
    }
}

fn is_a_run(episode: &Episode) -> bool {
    episode.count >= FEWEST_MISSES as u64 && episode.span.length() >= SHORTEST_RUN
}

fn confirm(sources: Sources, lanes: &[&Lane], course: Course) -> Result<Option<Sighting>> {
    let (catalog, Some(span)) = (sources.catalog, course.span) else { return Ok(None) };
    let filter = Filter::default().within(Span::at(span.first).widened(COMPARED, COMPARED));
    let mut blocks = catalog.blocks(&filter);
    blocks.retain(|at| lanes.iter().any(|lane| lane.sources.contains(&at.source)));
    let answer = |record: &Record, placed: Placed| {
        let request = record.head.http.filter(|request| request.is_missed() || request.status < Some(400))?;
        Some((route(record)?, placed.at, request.is_missed()))
    };
    let mut routes: BTreeMap<Vec<u8>, Vec<(RecordRef, bool)>> = BTreeMap::new();
    for (route, at, is_missed) in catalog.scan(&blocks, &filter, |_| true, answer)? {
        routes.entry(route).or_default().push((at, is_missed));
    }
    let Some(first) = routes.into_values().filter_map(lost_from).min() else { return Ok(None) };
    let course = Course { span: first.time.map(|first| Span { first, ..span }), ..course };
    let mut sighting = catalog.fetch([first])?.get(&first).and_then(|event| sources.reader().read(event, course));
    sighting.iter_mut().for_each(|sighting| sighting.clue.sense.is_clients_fault = false);
    Ok(sighting)
}

/// The first of the misses that are all that a route has answered since it last worked.
fn lost_from(mut answers: Vec<(RecordRef, bool)>) -> Option<RecordRef> {
    answers.sort_unstable();
    let (earlier, since) = answers.split_at(answers.iter().rposition(|&(_, is_missed)| !is_missed)? + 1);
    let successes = earlier.iter().filter(|(_, is_missed)| !is_missed).count();
    let had_worked = successes >= FEWEST_SUCCESSES && 2 * successes > earlier.len();
    (had_worked && since.len() >= FEWEST_MISSES).then(|| since[0].0)
}
