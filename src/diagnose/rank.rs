//! Which incident should be read first?

use super::harm::is_crash_loop;
use super::{Confidence, Incident, Tree, Verdict};
use crate::base::stamp::{MINUTE, Micros, SECOND, Span};
use crate::model::evidence::{Clue, Role};

// Points of harm. Only their sizes beside each other matter.
/// What is still broken is what the ticket is about.
const STILL_BROKEN: f64 = 4.0;
/// The state confirms it. Without a cause that says little, since any failure leaves some pods unready.
const EXPLAINS_STATE: f64 = 4.0;
const SHOWS_IN_STATE: f64 = 1.0;
/// An incident with no cause may be only the echo of one that has.
const HAS_CAUSE: f64 = 3.0;
const GRAVE_CAUSE: f64 = 3.5;
const CAUSE_GIVES_REASON: f64 = 1.0;
const CRASH_LOOP: f64 = 2.0;
/// For each tenfold of failed requests or of things hit, which users feel.
const PER_TENFOLD_OF_VICTIMS: f64 = 1.5;
/// For each tenfold of errors or of minutes, which mostly show how fast something retries.
const PER_TENFOLD_OF_VOLUME: f64 = 0.5;

/// A fault's effects begin within this of its start.
const WAVE: Micros = 10 * MINUTE;
/// Once it is over, only calls that were under way still fail of it.
const AFTER_RECOVERY: Micros = 15 * SECOND;
/// More than any one of the points above can make up.
const FAR_MORE_HARM: f64 = 6.0;

fn tenfolds(amount: u64) -> f64 {
    (1.0 + amount as f64).log10()
}

pub(super) fn harm(incident: &Incident, tree: &Tree) -> f64 {
    let has_cause = incident.confidence != Confidence::Unknown;
    let is_in_state = incident.verdict == Verdict::Failure && tree.any(Clue::is_from_state);
    let signs = [
        (!incident.is_recovered, STILL_BROKEN),
        (is_in_state, if has_cause { EXPLAINS_STATE } else { SHOWS_IN_STATE }),
        (has_cause, HAS_CAUSE),
        (tree.root().role == Role::Grave, GRAVE_CAUSE),
        (tree.root().role == Role::Reason, CAUSE_GIVES_REASON),
        (is_crash_loop(tree), CRASH_LOOP),
    ];
    let minutes = incident.span.map_or(0, |span| span.length() / MINUTE) as u64;
    let errors: u64 = tree.clues.iter().filter(|clue| clue.is_error()).map(|clue| clue.count).sum();
    signs.into_iter().filter(|&(applies, _)| applies).map(|(_, points)| points).sum::<f64>()
        + PER_TENFOLD_OF_VICTIMS * (tenfolds(incident.failed_requests) + tenfolds(incident.affected.len() as u64))
        + PER_TENFOLD_OF_VOLUME * (tenfolds(errors) + tenfolds(minutes))
}

/// Failures that begin while another goes on are often its effects, by a link that the logs do not show. So one with a
/// cause of its own is read before those that follow it so, unless they do far more harm.
pub(super) fn favour_first_of_wave(ranked: &mut [(f64, Incident)]) {
    let harms: Vec<f64> = ranked.iter().map(|(harm, first)| raised_above_followers(*harm, first, ranked)).collect();
    ranked.iter_mut().zip(harms).for_each(|((harm, _), raised)| *harm = raised);
}

fn raised_above_followers(harm: f64, first: &Incident, all: &[(f64, Incident)]) -> f64 {
    let can_lead = first.verdict == Verdict::Failure && first.confidence != Confidence::Unknown;
    let Some(wave) = start_of_followers(first).filter(|_| can_lead) else { return harm };
    all.iter()
        .filter(|(_, later)| {
            later.verdict == Verdict::Failure && later.span.is_some_and(|span| wave.contains(span.first))
        })
        .filter(|(later_harm, _)| *later_harm < harm + FAR_MORE_HARM)
        .map(|(later_harm, _)| later_harm.next_up())
        .fold(harm, f64::max)
}

fn start_of_followers(first: &Incident) -> Option<Span> {
    let span = first.span?;
    let over = if first.is_recovered { span.last + AFTER_RECOVERY } else { Micros::MAX };
    Some(Span { first: span.first + 1, last: over.min(span.first + WAVE) })
}
