//! A 404 or a 413 is a client's affair, unless it is all that a route which used to work now answers.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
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
use crate::digest::{Lane, OddRoute};
use crate::format::Record;
use crate::query::{Filter, Placed, RecordRef};
use crate::store::summary::Oddity;
use crate::system::System;

/// A page that was withdrawn is asked for less often than this, and for less long.
const FEWEST_MISSES: usize = 10;
const SHORTEST_RUN: Micros = 2 * MINUTE;
/// So much time on each side of the onset is read. A move or an upgrade may leave a pause before it.
const COMPARED: Micros = 30 * MINUTE;
/// The route had worked at least so often.
const FEWEST_SUCCESSES: usize = 10;

/// One lane, or one container in all the pods of a workload, since a proxy's new pod may never have served the route.
struct Server<'d> {
    lanes: Vec<&'d Lane>,
    watched: Span,
}

pub fn sightings(sources: Sources, watch: &WatchedSpans, system: &System) -> Result<Vec<Sighting>> {
    let Sources { catalog, digest, neighbourhood, .. } = sources;
    let name = |number: u32| {
        let name = &digest.lanes[number as usize].name;
        let workload = system[system.writer(number)].owner.filter(|_| name.pod.is_some());
        (workload, workload.is_none().then_some(number), &*name.service)
    };
    let mut servers: HashMap<_, Server> = HashMap::default();
    for (number, lane) in (0..).zip(&digest.lanes) {
        let Some(watched) = watch.of(catalog, lane, 0) else { continue };
        let server = servers.entry(name(number)).or_insert(Server { lanes: Vec::new(), watched });
        server.lanes.push(lane);
        server.watched = server.watched.union(watched);
    }
    let lasting = |(route, times): (&OddRoute, &'_ Histogram)| {
        let last = *episodes::of(times, servers.get(&name(route.lane))?.watched).last()?;
        let has_set_in = last.is_ongoing && !last.is_background && last.span.overlaps(neighbourhood);
        let course = || last.course(times, &digest.lanes[route.lane as usize].activity, Some(last.span.first));
        (has_set_in && is_a_run(&last)).then(|| (name(route.lane), course()))
    };
    let misses = digest.odd_routes.iter().filter(|(route, _)| route.oddity == Oddity::Missed);
    let mut runs: Vec<(_, Course)> = misses.filter_map(lasting).collect();
    runs.sort_by_key(|(name, course)| (*name, course.span.map(|span| span.first)));
    runs.dedup_by_key(|(name, _)| *name);
    runs.sort_by_key(|(_, course)| std::cmp::Reverse(course.count));
    SHUT_ROUTES.cut(&mut runs, &catalog.notices);
    runs.into_par_iter()
        .filter_map(|(name, course)| confirm(sources, &servers[&name].lanes, course).transpose())
        .collect()
}

fn is_a_run(episode: &Episode) -> bool {
    episode.count >= FEWEST_MISSES as u64 && episode.span.length() >= SHORTEST_RUN
}

fn confirm(sources: Sources, lanes: &[&Lane], course: Course) -> Result<Option<Sighting>> {
    let (catalog, Some(span)) = (sources.catalog, course.span) else { return Ok(None) };
    let filter = Filter::default().within(Span::at(span.first).widened(COMPARED, COMPARED));
    let mut blocks = catalog.blocks(&filter);
    let files: HashSet<u32> = lanes.iter().flat_map(|lane| &lane.sources).copied().collect();
    blocks.retain(|at| files.contains(&at.source));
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
