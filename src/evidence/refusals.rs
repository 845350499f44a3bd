//! Clients err beside their other requests. Refusals that take the place of a route's successes are the system's doing.

use rayon::prelude::*;

use super::clue::Form;
use super::sighting::Sighting;
use crate::base::error::Result;
use crate::base::limits::SHUT_ROUTES;
use crate::base::stamp::{MINUTE, Micros, SECOND, Span};
use crate::digest::Digest;
use crate::extract::mask;
use crate::format::Record;
use crate::query::{Catalog, Filter, Placed};

/// Fewer refusals, or a shorter run of them, are one client's slip.
const FEWEST_REFUSALS: u64 = 6;
/// The same for a run that the logs end in.
const FEWEST_LAST_REFUSALS: u64 = 4;
const SHORTEST_RUN: Micros = 20 * SECOND;
/// The time in which so many of them come is compared before and after their onset, within these bounds.
const COMPARED_REFUSALS: Micros = 24;
const SHORTEST_COMPARED: Micros = 2 * MINUTE;
const LONGEST_COMPARED: Micros = 30 * MINUTE;
/// The route had succeeded at least so often, and now does under one part in so many of that rate.
const FEWEST_SUCCESSES: Micros = 4;
const FALL: Micros = 5;

/// Who may ask, and how often. What is missing or in conflict is the client's affair.
fn may_shut_a_route(sighting: &Sighting) -> bool {
    let course = &sighting.clue.course;
    let fewest = if course.is_ongoing { FEWEST_LAST_REFUSALS } else { FEWEST_REFUSALS };
    let lasts = course.count >= fewest && course.span.is_some_and(|span| span.length() >= SHORTEST_RUN);
    matches!(sighting.clue.form, Form::Answer(401 | 403 | 429)) && lasts && !course.is_steady && !course.is_stray
}

/// The method, the path without its names, and in an audit log the user.
pub fn route(record: &Record) -> Option<Vec<u8>> {
    let request = record.head.http?;
    let mut route = [request.method, request.resource, request.user].join(&b' ');
    mask::path(if request.resource.is_empty() { request.path } else { b"" }, &mut route);
    Some(route)
}

pub fn mark_shut_routes(catalog: &Catalog, digest: &Digest, sightings: &mut [Sighting]) -> Result<()> {
    let mut candidates: Vec<&mut Sighting> = sightings.iter_mut().filter(|found| may_shut_a_route(found)).collect();
    candidates.sort_by_key(|found| std::cmp::Reverse(found.clue.course.count));
    SHUT_ROUTES.cut(&mut candidates, &catalog.notices);
    candidates.into_par_iter().try_for_each(|sighting| {
        sighting.clue.sense.is_clients_fault = !has_ended_successes(catalog, digest, sighting)?;
        Ok(())
    })
}

fn has_ended_successes(catalog: &Catalog, digest: &Digest, refusal: &Sighting) -> Result<bool> {
    let (first, lane) = (&refusal.exhibit.event, digest.lane_numbers.get(&refusal.lane));
    let Some((span, &lane)) = refusal.clue.course.span.zip(lane) else { return Ok(false) };
    let pause = span.length() / refusal.clue.course.count as Micros;
    let compared = (COMPARED_REFUSALS * pause).clamp(SHORTEST_COMPARED, LONGEST_COMPARED);
    let (own, lane, after) = (first.with_record(route), &digest.lanes[lane as usize], span.length().min(compared));
    let filter = Filter::default().within(Span::at(span.first).widened(compared, after));
    let mut blocks = catalog.blocks(&filter);
    blocks.retain(|at| lane.sources.contains(&at.source));
    let success = |record: &Record, placed: Placed| {
        placed.at.time.filter(|_| {
            record.head.http.and_then(|request| request.status).is_some_and(|status| status < 400)
                && route(record) == own
        })
    };
    let successes = catalog.scan(&blocks, &filter, |_| true, success)?;
    let (earlier, later): (Vec<Micros>, Vec<Micros>) = successes.into_iter().partition(|&time| time <= span.first);
    let before = earlier.iter().min().map_or(0, |earliest| span.first - earliest);
    let [earlier, later] = [earlier, later].map(|times| times.len() as Micros);
    Ok(earlier >= FEWEST_SUCCESSES && later * FALL * before < earlier * after)
}
