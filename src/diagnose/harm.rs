//! Who was hit, and how badly.

use std::collections::{BTreeMap, BTreeSet};

use super::{Confidence, Incident, Tree, Verdict, links};
use crate::model::evidence::{Clue, Form, Role};
use crate::model::thing::{Thing, ThingKind};
use crate::stamp::{MINUTE, Micros, Span};

/// A unit that fails so often in a row is not just being restarted.
const CRASH_LOOP_EXITS: u64 = 3;

pub(super) fn is_still_broken(tree: &Tree) -> bool {
    let shows_failure = |clue: &&Clue| clue.form != Form::Background || clue.role == Role::Grave;
    tree.clues
        .iter()
        .copied()
        .filter(shows_failure)
        .any(|clue| clue.is_ongoing && (clue.is_error() || clue.role <= Role::Failure || clue.is_from_state()))
}

pub(super) fn is_crash_loop(tree: &Tree) -> bool {
    tree.clues.iter().any(|clue| clue.form == Form::Exit && clue.count >= CRASH_LOOP_EXITS)
}

/// A proxy, a web server and the service each log the same request, so this is the most that one log shows. Work
/// that fails after its request was accepted counts by its ID.
pub(super) fn failed_requests(tree: &Tree) -> u64 {
    let mut by_log: BTreeMap<&str, u64> = BTreeMap::new();
    for clue in tree.clues.iter().filter(|clue| clue.status >= Some(500) && clue.form != Form::Background) {
        *by_log.entry(&clue.writer.service).or_default() += clue.count;
    }
    let with_errors = tree.clues.iter().filter(|clue| {
        clue.is_error()
            && clue.form != Form::Background
            && !clue.is_stray
            && (clue.has_traceback || clue.role != Role::Symptom)
    });
    let by_id = || with_errors.flat_map(|clue| &clue.user_requests).collect::<BTreeSet<_>>().len() as u64;
    by_log.into_values().max().unwrap_or_else(by_id)
}

pub(super) fn affected(tree: &Tree) -> BTreeSet<Thing> {
    use ThingKind::{Cluster, Instance, Pod, Port, Router, Stack, Volume};
    let failing = || tree.clues.iter().filter(|clue| clue.role != Role::Warning);
    let named = failing()
        .flat_map(|clue| &clue.mentions)
        .filter(|thing| matches!(thing.kind, Instance | Volume | Port | Router | Stack | Cluster | Pod));
    // An access log only reports the failure, and is counted as failed requests.
    let is_victim = |clue: &&&Clue| clue.is_error() && clue.subject.is_empty() && clue.status.is_none();
    let writers = failing().filter(is_victim).map(|clue| super::title::writer(clue));
    named.chain(failing().flat_map(|clue| &clue.subject)).cloned().chain(writers).collect()
}

/// The clue that is nearest to what users saw.
pub(super) fn most_visible(tree: &Tree) -> usize {
    let visibility = |(_, clue): &(&usize, &&Clue)| {
        let is_elsewhere = clue.writer != tree.root().writer;
        let order = std::cmp::Reverse(links::precedence(clue));
        (
            clue.status >= Some(500),
            clue.form == Form::Exit || clue.is_from_state(),
            clue.is_error(),
            is_elsewhere,
            clue.count,
            order,
        )
    };
    tree.numbers.iter().zip(&tree.clues).skip(1).max_by_key(visibility).map_or(tree.numbers[0], |(number, _)| *number)
}

/// Failures that begin while another goes on are often its effects, by a link that the logs do not show. So one with a
/// cause of its own is read before those that follow it so, unless they do far more harm.
pub(super) fn favour_first_of_wave(ranked: &mut [(f64, Incident)]) {
    const WAVE: Micros = 10 * MINUTE;
    const FAR_MORE_HARM: f64 = 6.0;
    let failures = || ranked.iter().filter(|(_, incident)| incident.verdict == Verdict::Failure);
    let raised = |(harm, first): &(f64, Incident)| {
        let Some(span) =
            first.span.filter(|_| first.verdict == Verdict::Failure && first.confidence != Confidence::Unknown)
        else {
            return *harm;
        };
        let follows = |later: Span| {
            span.first < later.first
                && later.first <= span.first + WAVE
                && (!first.is_recovered || later.first <= span.last + MINUTE / 4)
        };
        let followers = failures().filter(|(_, later)| later.span.is_some_and(follows)).map(|(harm, _)| *harm);
        followers.filter(|later| *later < harm + FAR_MORE_HARM).map(f64::next_up).fold(*harm, f64::max)
    };
    let harms: Vec<f64> = ranked.iter().map(raised).collect();
    ranked.iter_mut().zip(harms).for_each(|((harm, _), raised)| *harm = raised);
}

/// Being broken at the end counts most. An incident with a cause goes before one that may be only its echo.
pub(super) fn of(incident: &Incident, tree: &Tree) -> f64 {
    let points = |applies: bool, points: f64| if applies { points } else { 0.0 };
    let magnitude = |amount: u64| (1.0 + amount as f64).log10();
    let minutes = incident.span.map_or(0, |span| span.length() / MINUTE) as u64;
    let errors: u64 = tree.clues.iter().filter(|clue| clue.is_error()).map(|clue| clue.count).sum();
    points(!incident.is_recovered, 4.0)
        + points(
            tree.clues.iter().any(|clue| clue.is_from_state() && incident.verdict == Verdict::Failure),
            if incident.confidence == Confidence::Unknown { 1.0 } else { 4.0 },
        )
        + points(incident.confidence != Confidence::Unknown, 3.0)
        + points(tree.root().role == Role::Grave, 3.5)
        + points(tree.root().role == Role::Reason, 1.0)
        + points(is_crash_loop(tree), 2.0)
        + 1.5 * magnitude(incident.failed_requests)
        + 1.5 * magnitude(incident.affected.len() as u64)
        + 0.5 * magnitude(errors)
        + 0.5 * magnitude(minutes)
}
