//! What fails takes down what lies within it or rests on it: a machine its services, a node its pods.

use super::thing::is_same;
use super::{may_explain, share_machine};
use crate::base::stamp::{MINUTE, Micros, SECOND};
use crate::model::evidence::{Clue, Form, Role};
use crate::model::thing::ThingKind;

/// Retries and back-offs delay the signs of a machine's fault by so long.
const AFTERMATH: Micros = 5 * MINUTE;
/// The usual time-out of a call, and half as much again.
const ON_ITS_HEELS: Micros = 90 * SECOND;

pub fn dependency(cause: &Clue, effect: &Clue) -> Option<String> {
    let needed = effect.depends_on.iter().find(|needed| cause.subject.iter().any(|thing| is_same(thing, needed)))?;
    (cause.is_from_state() && cause.writer.system == effect.writer.system).then(|| format!("it needs {needed}"))
}

/// A cluster that has lost a member stalls on all the others, and any of them may say why it was lost.
pub fn same_cluster(cause: &Clue, effect: &Clue) -> Option<String> {
    let is_lost_member = |clue: &Clue| clue.form == Form::Episode && clue.signature.is_none();
    let is_peer = cause.program == effect.program && cause.writer.system == effect.writer.system;
    let is_explained =
        is_lost_member(cause) && effect.role == Role::Symptom || is_lost_member(effect) && cause.role <= Role::Reason;
    let has_exited = is_lost_member(effect)
        && cause.form == Form::Exit
        && is_peer
        && cause.span.zip(effect.span).is_some_and(|(exit, lost)| exit.widened(MINUTE, MINUTE).contains(lost.first));
    (has_exited || is_peer && is_explained && may_explain(cause, effect, MINUTE))
        .then(|| format!("the same {} cluster", cause.program))
}

pub fn same_machine(cause: &Clue, effect: &Clue) -> Option<String> {
    let is_lost_node = effect
        .subject
        .iter()
        .any(|thing| thing.kind == ThingKind::Node && cause.writer.host.as_deref() == Some(&thing.name));
    let runs_node = cause.form == Form::Exit && matches!(&*cause.program, "kubelet" | "containerd" | "crio" | "k3s");
    let is_machines_fault = cause.role == Role::Grave
        && (cause.signature.is_some() || effect.form != Form::Exit)
        && !cause.is_from_state()
        && !cause.is_noise();
    let is_hit = is_lost_node && (runs_node || is_machines_fault)
        || is_machines_fault
            && share_machine(cause, effect)
            && (effect.role > Role::Failure
                || effect.role == Role::Failure && effect.known.is_none()
                || is_right_after(cause, effect))
        || cause.is_about(ThingKind::Filesystem) && share_machine(cause, effect) && effect.role > Role::Grave;
    let host = cause.writer.host.as_deref().unwrap_or("the same machine");
    (is_hit && may_explain(cause, effect, AFTERMATH)).then(|| format!("it runs on {host}"))
}

/// A clue with a reason of its own needs no other, unless it comes on the heels of the fault.
fn is_right_after(cause: &Clue, effect: &Clue) -> bool {
    cause.onset().zip(effect.onset()).is_some_and(|(cause, effect)| effect - cause <= ON_ITS_HEELS)
}
