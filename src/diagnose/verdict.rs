//! Is it a failure, a blip, or just what a boot or an install looks like?

use super::{Tree, harm};
use crate::extract::program;
use crate::level::Level;
use crate::model::evidence::{Clue, Evidence, Form, Phase, PhaseKind, Role};
use crate::model::thing::ThingKind;
use crate::stamp::{MINUTE, Micros};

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
    let root = tree.root();
    let is_notable = |clue: &&Clue| match clue.form {
        Form::Background => clue.role == Role::Grave,
        Form::Episode => clue.is_error() || clue.role <= Role::Failure || clue.status.is_some() || clue.known.is_some(),
        Form::Silence | Form::LastWords => false,
        _ => true,
    };
    tree.clues.iter().find(|clue| is_notable(clue))?;
    if root.form == Form::Suspicion {
        return Some(if tree.effects().is_empty() { Verdict::Minor } else { Verdict::Failure });
    }
    if tree.clues.iter().any(|clue| clue.is_from_state()) {
        return Some(Verdict::Failure);
    }
    Some(match evidence.phases.iter().find(|phase| lies_within(tree, phase)) {
        Some(phase) => Verdict::Expected(phase.kind),
        None if does_harm(tree) && !is_shrugged_off(tree, evidence) => Verdict::Failure,
        None => Verdict::Minor,
    })
}

fn lies_within(tree: &Tree, phase: &Phase) -> bool {
    let stops_by_itself =
        tree.span().is_some_and(|span| phase.span.contains(span.first) && phase.span.contains(span.last));
    // A new cluster's pods restart until what they need is there.
    let stayed_down = tree.clues.iter().any(|clue| clue.form == Form::Exit && clue.is_ongoing);
    let is_crash = stayed_down
        || harm::is_crash_loop(tree) && (phase.host.is_some() || phase.kind != PhaseKind::Install)
        || tree.root().role == Role::Grave
            && tree.root().is_error()
            && !tree.effects().is_empty()
            && phase.kind == PhaseKind::Restart;
    let is_users_loss = phase.kind == PhaseKind::Restart
        && tree.clues.iter().any(|clue| clue.has_traceback && !clue.user_requests.is_empty());
    phase.covers(tree.root())
        && stops_by_itself
        && !is_crash
        && !is_users_loss
        && (!harm::is_still_broken(tree) || phase.kind != PhaseKind::Restart)
}

fn does_harm(tree: &Tree) -> bool {
    let (root, new) = (tree.root(), || tree.clues.iter().filter(|clue| clue.form != Form::Background));
    let is_persistent = |clue: &&&Clue| {
        clue.count >= PERSISTENT_RECORDS
            && clue.span.is_none_or(|span| {
                span.length() >= if clue.is_ongoing || clue.role != Role::Error { PERSISTENT } else { LONG_LASTING }
            })
    };
    let is_alarming = |clue: &&Clue| {
        matches!(clue.form, Form::Exit | Form::Unfinished)
            || clue.level == Some(Level::Fatal) && (tree.clues.len() > 1 || clue.count > 1 || clue.writer.pod.is_some())
            || clue.has_traceback && !clue.is_stray
    };
    let errors: u64 = new()
        .filter(|clue| clue.is_error() && clue.span.is_some() && !clue.is_stray)
        .map(|clue| clue.count)
        .max()
        .unwrap_or(0);
    let is_known_failure =
        root.known.is_some() && root.role <= Role::Failure && new().any(|clue| clue.is_error()) && !root.is_stray;
    let has_spread = root.role <= Role::Reason && new().any(|clue| clue.is_error() && clue.writer != root.writer);
    root.role == Role::Grave
        || root.is_excerpt && tree.clues.iter().any(|clue| clue.known.is_some())
        || root.subject.iter().any(|thing| thing.kind == ThingKind::Node)
        || is_known_failure
        || has_spread
        || harm::failed_requests(tree) > 0 && !(root.is_stray && root.role == Role::Symptom)
        || new().any(is_alarming)
        || errors >= STORM_RECORDS
        || new()
            .filter(is_persistent)
            .any(|clue| clue.is_error() && !clue.is_stray && (clue.span.is_some() || clue.role <= Role::Reason))
}

/// Controllers meet errors all day and try again. If the pod is well now and nothing ended, the state has the last word.
fn is_shrugged_off(tree: &Tree, evidence: &Evidence) -> bool {
    let root = tree.root();
    let is_kubernetes = root.writer.pod.is_some()
        || tree.clues.iter().flat_map(|clue| &clue.mentions).any(|thing| thing.kind == ThingKind::Pod)
        || matches!(program::family(&root.program), "kubelet" | "containerd");
    let is_of_cluster = is_kubernetes && evidence.known_clusters.contains(&root.writer.system);
    let has_ended =
        tree.clues.iter().any(|clue| clue.form == Form::Exit && clue.is_error() || clue.level == Some(Level::Fatal));
    let goes_on = harm::is_still_broken(tree) && (root.role <= Role::Failure || !root.targets.is_empty());
    is_of_cluster
        && root.role != Role::Grave
        && root.subject.iter().all(|thing| thing.kind != ThingKind::Node)
        && !has_ended
        && !goes_on
        && harm::failed_requests(tree) < RETRIED_REQUESTS
}
