//! Is it a failure, a blip, or just what a boot or an install looks like?

use super::{Tree, harm};
use crate::base::level::Level;
use crate::base::stamp::{MINUTE, Micros};
use crate::extract::program;
use crate::model::evidence::{Clue, Evidence, Form, Phase, PhaseKind, Role};
use crate::model::thing::ThingKind;

/// So many records of one error are a storm, whatever it says.
const STORM_RECORDS: u64 = 50;
/// An error that is still coming after so many records and so long is no blip.
const PERSISTENT_RECORDS: u64 = 4;
const PERSISTENT: Micros = MINUTE;
/// The same for a plain error that stopped by itself.
const LONG_LASTING: Micros = 3 * MINUTE;
/// Kubernetes' clients retry, so a cluster that is healthy now has shrugged off fewer failed calls than this.
const RETRIED_REQUESTS: u64 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Failure,
    Minor,
    Expected(PhaseKind),
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Failure => "failure",
            Self::Minor => "minor",
            Self::Expected(_) => "expected",
        }
    }

    pub(super) fn rank(self) -> u8 {
        match self {
            Self::Failure => 0,
            Self::Minor => 1,
            Self::Expected(_) => 2,
        }
    }
}

/// `None` for what is no incident at all: noise, lone warnings, and a silence that nobody noticed.
pub(super) fn of(tree: &Tree, evidence: &Evidence) -> Option<Verdict> {
    tree.any(is_notable).then_some(())?;
    if tree.root().form == Form::Suspicion {
        return Some(if tree.effects().is_empty() { Verdict::Minor } else { Verdict::Failure });
    }
    if tree.any(Clue::is_from_state) {
        return Some(Verdict::Failure);
    }
    Some(match evidence.phases.iter().find(|phase| is_expected_in(tree, phase)) {
        Some(phase) => Verdict::Expected(phase.kind),
        None if does_harm(tree) && !is_shrugged_off(tree, evidence) => Verdict::Failure,
        None => Verdict::Minor,
    })
}

fn is_notable(clue: &Clue) -> bool {
    match clue.form {
        Form::Background => clue.role == Role::Grave,
        Form::Episode => clue.is_error() || clue.role <= Role::Failure || clue.status.is_some() || clue.known.is_some(),
        Form::Silence | Form::LastWords => false,
        _ => true,
    }
}

fn is_expected_in(tree: &Tree, phase: &Phase) -> bool {
    let stops_by_itself =
        tree.span().is_some_and(|span| phase.span.contains(span.first) && phase.span.contains(span.last));
    // A new cluster's pods restart until what they need is there.
    let may_crash_loop = phase.kind == PhaseKind::Install && phase.host.is_none();
    phase.covers(tree.root())
        && stops_by_itself
        && !tree.any(|clue| clue.form == Form::Exit && clue.is_ongoing)
        && (may_crash_loop || !harm::is_crash_loop(tree))
        && (phase.kind != PhaseKind::Restart || !is_more_than_a_restart(tree))
}

/// A service also starts anew after it has crashed, and that excuses nothing.
fn is_more_than_a_restart(tree: &Tree) -> bool {
    let root = tree.root();
    let is_crash = root.role == Role::Grave && root.is_error() && !tree.effects().is_empty();
    let is_users_loss = tree.any(|clue| clue.has_traceback && !clue.user_requests.is_empty());
    is_crash || is_users_loss || harm::is_still_broken(tree)
}

fn does_harm(tree: &Tree) -> bool {
    let root = tree.root();
    root.role == Role::Grave
        || root.is_about(ThingKind::Node)
        || is_known_failure(tree)
        || has_spread(tree)
        || harm::failed_requests(tree) > 0 && !(root.is_stray && root.role == Role::Symptom)
        || tree.without_noise().any(|clue| is_alarming(clue, tree) || is_storm(clue) || is_persistent(clue))
}

/// Whoever pastes a line that a rule knows is asking about it, however few its records.
fn is_known_failure(tree: &Tree) -> bool {
    let root = tree.root();
    let has_errors = tree.without_noise().any(Clue::is_error);
    root.known.is_some() && root.role <= Role::Failure && has_errors && !root.is_stray
        || root.is_excerpt && tree.any(|clue| clue.known.is_some())
}

fn has_spread(tree: &Tree) -> bool {
    let root = tree.root();
    root.role <= Role::Reason && tree.without_noise().any(|clue| clue.is_error() && clue.writer != root.writer)
}

fn is_alarming(clue: &Clue, tree: &Tree) -> bool {
    // Command-line tools log one fatal line at any slip, and nothing follows from it.
    let is_lone_line = tree.effects().is_empty() && clue.count <= 1 && clue.writer.pod.is_none();
    matches!(clue.form, Form::Exit | Form::Unfinished)
        || clue.level == Some(Level::Fatal) && !is_lone_line
        || clue.has_traceback && !clue.is_stray
}

fn is_storm(clue: &Clue) -> bool {
    clue.is_error() && clue.span.is_some() && !clue.is_stray && clue.count >= STORM_RECORDS
}

fn is_persistent(clue: &Clue) -> bool {
    let needed = if clue.is_ongoing || clue.role != Role::Error { PERSISTENT } else { LONG_LASTING };
    let has_lasted = clue.span.map_or(clue.role <= Role::Reason, |span| span.length() >= needed);
    clue.is_error() && !clue.is_stray && clue.count >= PERSISTENT_RECORDS && has_lasted
}

/// Controllers meet errors all day and try again. If the pod is well now and nothing ended, the state has the last word.
fn is_shrugged_off(tree: &Tree, evidence: &Evidence) -> bool {
    let root = tree.root();
    let has_ended = tree.any(|clue| clue.form == Form::Exit && clue.is_error() || clue.level == Some(Level::Fatal));
    let goes_on = harm::is_still_broken(tree) && (root.role <= Role::Failure || !root.targets.is_empty());
    is_of_kubernetes(tree)
        && evidence.known_clusters.contains(&root.writer.system)
        && root.role != Role::Grave
        && !root.is_about(ThingKind::Node)
        && !has_ended
        && !goes_on
        && harm::failed_requests(tree) < RETRIED_REQUESTS
}

fn is_of_kubernetes(tree: &Tree) -> bool {
    tree.root().writer.pod.is_some()
        || tree.any(|clue| clue.mentions.iter().any(|thing| thing.kind == ThingKind::Pod))
        || matches!(program::family(&tree.root().program), "kubelet" | "containerd")
}
