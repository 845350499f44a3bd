//! A refusal or time-out leads to whatever listens there, and to what happened to it then.

use super::{follows, may_explain, share_machine, shared};
use crate::base::level::Level;
use crate::base::stamp::{MINUTE, Micros, SECOND};
use crate::extract::program;
use crate::model::evidence::{Clue, Form, Role};

/// An alarm or a partition is logged once and lasts, and a client's time-out takes minutes.
const LASTING: Micros = 5 * MINUTE;
/// The clients of one service notice its loss within this of each other.
const TOGETHER: Micros = 20 * SECOND;

pub fn failed_target(cause: &Clue, effect: &Clue) -> Option<String> {
    let has_failed = match cause.form {
        Form::Episode => {
            cause.role <= Role::Failure
                || cause.is_error()
                    && cause.status.is_none_or(|_| effect.status.is_none())
                    && began_together(cause, effect)
        }
        _ => true,
    };
    let is_lasting = cause.role <= Role::Reason || cause.form == Form::Exit || cause.level == Some(Level::Fatal);
    if !has_failed
        || effect.role == Role::Grave && effect.targets.is_empty()
        || !may_explain(cause, effect, if is_lasting { LASTING } else { TOGETHER })
    {
        return None;
    }
    let is_on_target_host = cause.writer.host.as_ref().is_some_and(|host| effect.target_hosts.contains(host));
    let is_elsewhere = !effect.target_hosts.is_empty()
        && cause.writer.host.is_some()
        && !is_on_target_host
        && !share_machine(cause, effect);
    let is_named = |target: &&String| {
        program::family(&cause.program) == *target
            || cause.program == **target
            || cause.subject.iter().any(|thing| thing.short_name() == *target)
    };
    let is_own_writer = cause.writer == effect.writer && !cause.is_from_state();
    if let Some(target) =
        effect.targets.iter().filter(|_| !is_own_writer && (!is_elsewhere || cause.is_from_state())).find(is_named)
    {
        return Some(format!("it depends on {target}"));
    }
    let takes_host_down = cause.role == Role::Grave || cause.form == Form::Exit && !cause.is_from_state();
    let host =
        cause.writer.host.as_ref().filter(|_| is_on_target_host && takes_host_down && effect.role == Role::Symptom)?;
    Some(format!("it could not reach {host}"))
}

/// An error that a service had been logging for long is not why its clients lose it now.
fn began_together(cause: &Clue, effect: &Clue) -> bool {
    cause.onset().zip(effect.onset()).is_none_or(|(cause, effect)| effect - cause <= MINUTE)
}

/// Clients that lose the same service together are one incident, even where that service's log is missing.
pub fn same_target(cause: &Clue, effect: &Clue) -> Option<String> {
    let target =
        shared(&cause.targets, &effect.targets).filter(|_| effect.role >= Role::Error || effect.known.is_some())?;
    let is_complaint = cause.role != Role::Warning && cause.status.is_none() && effect.level != Some(Level::Fatal);
    (is_complaint && effect.role >= cause.role.min(Role::Error) && follows(cause, effect, TOGETHER))
        .then(|| format!("both depend on {target}"))
}
