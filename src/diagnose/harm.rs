//! Who was hit, and is it over?

use std::collections::{BTreeMap, BTreeSet};

use super::{Tree, links};
use crate::model::evidence::{Clue, Form, Role};
use crate::model::thing::{Thing, ThingKind};

/// A unit that fails so often in a row is not just being restarted.
const CRASH_LOOP_EXITS: u64 = 3;

pub(super) fn is_still_broken(tree: &Tree) -> bool {
    let shows_failure = |clue: &&Clue| !clue.is_noise() || clue.role == Role::Grave;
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
    for clue in tree.clues.iter().filter(|clue| clue.status >= Some(500) && !clue.is_noise()) {
        *by_log.entry(&clue.writer.service).or_default() += clue.count;
    }
    let with_errors = tree.clues.iter().filter(|clue| {
        clue.is_error() && !clue.is_noise() && !clue.is_stray && (clue.has_traceback || clue.role != Role::Symptom)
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
    let writers = failing().filter(is_victim).map(|clue| clue.writer.thing());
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
