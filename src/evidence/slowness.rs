//! Requests that succeed can still be a failure: their routes were quick, and now most of them crawl.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;

use super::clue::{Course, Form};
use super::sighting::{Reader, Sighting};
use super::watch::WatchedSpans;
use super::{Sources, episodes};
use crate::base::error::Result;
use crate::base::limits::SLOW_SPELLS;
use crate::base::stamp::{MINUTE, Micros, SECOND, Span};
use crate::clock::show::seconds_as_duration;
use crate::digest::histogram::Histogram;
use crate::digest::{Lane, lane_of};
use crate::extract::signature::Signatures;
use crate::format::Record;
use crate::format::http::SLOW_SECONDS;
use crate::query::{Catalog, Event, Filter, Placed, RecordRef};

/// Fewer slow requests, or a shorter spell of them, are a hiccup.
const FEWEST_SLOWED: usize = 6;
const SHORTEST_SPELL: Micros = 15 * SECOND;
/// So long before and after the onset is compared.
const COMPARED: Micros = 5 * MINUTE;
/// A route's usual time is known from so many requests.
const FEWEST_EARLIER: usize = 3;
/// Load alone makes a request a few times slower. A wait for a lock or a time-out does far more.
const SLOWER: f64 = 6.0;
/// One server in so many behind a balancer may be the slow one.
const ONE_IN: usize = 4;
/// As fine as a signature's times are.
const CELLS: usize = 1024;

/// A time in which one lane logged slow requests on routes that had none.
struct Spell<'d> {
    lane: &'d Lane,
    span: Span,
    course: Course,
}

struct Timed {
    at: RecordRef,
    route: u64,
    seconds: f64,
}

pub fn sightings(sources: Sources, watch: &WatchedSpans) -> Result<Vec<Sighting>> {
    let mut spells = spells(sources, watch);
    spells.sort_by_key(|spell| std::cmp::Reverse((spell.course.count, spell.span.first)));
    SLOW_SPELLS.cut(&mut spells, &sources.catalog.notices);
    let confirmed: Result<Vec<_>> = spells.into_par_iter().map(|spell| confirm(sources.reader(), spell)).collect();
    let mut sightings: Vec<Sighting> = Vec::new();
    // One spell shows in each class of slowness that it reaches.
    for found in confirmed?.into_iter().flatten() {
        let overlaps =
            |known: &Sighting| known.clue.course.span.zip(found.clue.course.span).is_some_and(|(a, b)| a.overlaps(b));
        if !sightings.iter().any(|known| known.lane == found.lane && overlaps(known)) {
            sightings.push(found);
        }
    }
    Ok(sightings)
}

fn spells<'d>(Sources { catalog, digest, neighbourhood, .. }: Sources<'d>, watch: &WatchedSpans) -> Vec<Spell<'d>> {
    let watched = |lane: u32| watch.of(catalog, &digest.lanes[lane as usize], 0);
    let mut unusual: BTreeMap<(u32, u8), Histogram> = BTreeMap::new();
    for (route, times) in &digest.slow_routes {
        let own = watched(route.lane).map_or(Vec::new(), |watched| episodes::of(times, watched));
        let is_unusual = |span: Span| own.iter().any(|episode| !episode.is_background && episode.span.overlaps(span));
        let all = unusual.entry((route.lane, route.class)).or_insert_with(|| Histogram::new(CELLS));
        times.cells().filter(|cell| is_unusual(cell.span)).for_each(|cell| all.add_cell(cell));
    }
    let mut spells = Vec::new();
    for (&(number, _), times) in &unusual {
        let lane = &digest.lanes[number as usize];
        let found = watched(number).map_or(Vec::new(), |watched| episodes::of(times, watched)).into_iter();
        let lasting = found.filter(|episode| {
            !episode.is_background
                && episode.count >= FEWEST_SLOWED as u64
                && episode.span.length() >= SHORTEST_SPELL
                && episode.span.overlaps(neighbourhood)
        });
        spells.extend(lasting.map(|episode| Spell {
            lane,
            span: episode.span,
            course: episode.course(times, &lane.activity, Some(episode.span.first)),
        }));
    }
    spells
}

/// In the order of time.
fn successes_around(catalog: &Catalog, spell: &Spell) -> Result<Vec<Timed>> {
    let filter =
        Filter::default().within(Span::at(spell.span.first).widened(COMPARED, spell.span.length().min(COMPARED)));
    let mut blocks = catalog.blocks(&filter);
    blocks.retain(|at| spell.lane.sources.contains(&at.source));
    let timed = |record: &Record, placed: Placed| {
        let seconds = record.head.http?.seconds_to_succeed()?;
        let is_own =
            record.head.program.is_empty() || lane_of(placed.source, &Event::new(record, placed)) == spell.lane.name;
        is_own.then(|| Timed { at: placed.at, route: Signatures::default().of(record), seconds })
    };
    let mut requests = catalog.scan(&blocks, &filter, |_| true, timed)?;
    requests.sort_by_key(|request| request.at);
    Ok(requests)
}

fn median(mut seconds: Vec<f64>) -> f64 {
    let middle = seconds.len() / 2;
    *seconds.select_nth_unstable_by(middle, f64::total_cmp).1
}

fn usual_seconds_by_route(requests: &[Timed]) -> HashMap<u64, f64> {
    let mut routes: HashMap<u64, Vec<f64>> = HashMap::default();
    requests.iter().for_each(|request| routes.entry(request.route).or_default().push(request.seconds));
    routes.into_iter().filter(|(_, all)| all.len() >= FEWEST_EARLIER).map(|(route, all)| (route, median(all))).collect()
}

fn confirm(reader: Reader, spell: Spell) -> Result<Option<Sighting>> {
    let requests = successes_around(reader.catalog, &spell)?;
    let (earlier, later) =
        requests.split_at(requests.partition_point(|request| request.at.time < Some(spell.span.first)));
    let usual = usual_seconds_by_route(earlier);
    let is_slowed = |request: &&Timed| {
        usual.get(&request.route).is_some_and(|usual| request.seconds >= SLOW_SECONDS[0].max(SLOWER * usual))
    };
    let mut routes: HashMap<u64, (usize, usize)> = HashMap::default();
    for request in later {
        let (slowed, all) = routes.entry(request.route).or_default();
        (*slowed, *all) = (*slowed + usize::from(is_slowed(&request)), *all + 1);
    }
    routes.retain(|_, (slowed, all)| *slowed * ONE_IN >= *all);
    let slowed: Vec<&Timed> =
        later.iter().filter(is_slowed).filter(|request| routes.contains_key(&request.route)).collect();
    let Some(first) = slowed.first().filter(|_| slowed.len() >= FEWEST_SLOWED) else { return Ok(None) };
    let [now, before] = [
        slowed.iter().map(|request| request.seconds).collect(),
        slowed.iter().map(|request| usual[&request.route]).collect(),
    ]
    .map(|seconds| seconds_as_duration(median(seconds)));
    let course =
        Course { span: first.at.time.map(|first| Span { first, ..spell.span }), is_stray: false, ..spell.course };
    let sighting = reader.catalog.fetch([first.at])?.get(&first.at).and_then(|event| reader.read(event, course));
    Ok(sighting.map(|mut sighting| {
        (sighting.clue.form, sighting.clue.sense.is_clients_fault) = (Form::SlowAnswers, false);
        sighting.exhibit.headline = Some(format!("{now}, where they took {before}"));
        sighting
    }))
}
