//! A rule's `causes`, where the two hosts can be related.

use super::{are_strangers, may_explain, share_machine};
use crate::base::level::Level;
use crate::base::stamp::{MINUTE, Micros, SECOND};
use crate::model::evidence::{Clue, Form, Role};

/// A grave fault is often logged once and lasts.
const LASTING: Micros = 5 * MINUTE;
const PASSING: Micros = 20 * SECOND;

pub fn known_cause(cause: &Clue, effect: &Clue) -> Option<String> {
    let (known_cause, known_effect) = cause.known.as_ref().zip(effect.known.as_ref())?;
    // Any unit can exit and any machine can run out of memory, so a rule alone does not carry that to another host.
    let is_local = cause.form == Form::Exit || matches!(&*cause.writer.service, "kernel" | "systemd");
    let is_related = share_machine(cause, effect) || !is_local && cause.writer.system == effect.writer.system;
    let is_other_program = cause.form == Form::Exit && !effect.targets.is_empty();
    let reach = if cause.role <= Role::Reason && effect.level != Some(Level::Info) { LASTING } else { PASSING };
    (known_effect.causes.contains(&known_cause.rule)
        && is_related
        && !are_strangers(cause, effect)
        && !is_other_program
        && may_explain(cause, effect, reach))
    .then(|| format!("a known effect of {}", known_cause.rule))
}
