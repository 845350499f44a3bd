//! An exit leads to the process's last words, or to what killed it.

use super::{precedence, share_machine};
use crate::base::level::Level;
use crate::base::stamp::{MINUTE, Micros, SECOND};
use crate::extract::program;
use crate::model::evidence::{Clue, Form, Role};
use crate::model::thing::ThingKind;

/// A process that meets a fatal error is gone within this.
const DYING: Micros = 30 * SECOND;
/// The kubelet waits up to five minutes between a container's runs.
const BACK_OFF: Micros = 6 * MINUTE;
/// syslog keeps whole seconds, and a program's own log may be written late.
const CLOCK_SLACK: Micros = 2 * SECOND;
/// A worker logs its answer this soon after the error that decided it.
const ANSWER_DELAY: Micros = SECOND / 10;

pub fn last_words(cause: &Clue, effect: &Clue) -> Option<String> {
    let is_fatal = effect.level == Some(Level::Fatal) && effect.form != Form::Exit;
    let is_inferred = cause.signature.is_none();
    if cause.form == Form::Exit
        || is_inferred
        || !(effect.form == Form::Exit || is_fatal)
        || !is_same_process(cause, effect)
    {
        return None;
    }
    let is_container =
        effect.writer.pod.is_none() && effect.is_about(ThingKind::Pod) || &*effect.writer.service == "kubelet";
    let is_in_time = match (cause.span, effect.onset()) {
        _ if effect.is_from_state() => cause.is_ongoing || cause.span.is_none(),
        (Some(said), Some(exit)) => {
            said.widened(CLOCK_SLACK, if is_container { BACK_OFF } else { DYING }).contains(exit)
        }
        _ => false,
    };
    // A warning or an everyday error that happens to come last is not why it ended.
    let is_complaint =
        cause.is_error() || cause.role <= Role::Failure || cause.form == Form::LastWords || cause.has_traceback;
    let is_abnormal = is_complaint && cause.role != Role::Warning && (!cause.is_noise() || cause.role <= Role::Failure);
    let is_earlier = !is_fatal || cause.role <= Role::Reason && precedence(cause) < precedence(effect);
    (is_in_time && is_abnormal && is_earlier).then(|| "the same process, which then ended".to_owned())
}

/// Middleware fails a request before it has an ID, and the service then logs its answer.
pub fn error_before_answer(cause: &Clue, effect: &Clue) -> Option<String> {
    (effect.status >= Some(500)).then_some(())?;
    let is_at_once = cause
        .span
        .zip(effect.onset())
        .is_some_and(|(said, answered)| (0..=ANSWER_DELAY).contains(&(answered - said.first)));
    let is_own_error = cause.writer == effect.writer && cause.status.is_none() && cause.is_error() && !cause.is_noise();
    (is_own_error && is_at_once).then(|| "the same service answered so at once".to_owned())
}

fn is_same_process(cause: &Clue, exit: &Clue) -> bool {
    let mut pods = exit.subject.iter().filter(|thing| thing.kind == ThingKind::Pod).peekable();
    let is_killed = || {
        cause.role == Role::Grave
            && cause.writer.pod.is_none()
            && share_machine(cause, exit)
            && program::are_same(&cause.program, &exit.program)
    };
    match (pods.peek().is_some(), &cause.writer.pod) {
        (true, Some(writer)) => {
            cause.subject.is_empty() && pods.any(|pod| writer.rsplit('/').next() == Some(pod.short_name()))
        }
        (true, None) => is_killed(),
        (false, _) => {
            share_machine(cause, exit)
                && cause.writer.pod == exit.writer.pod
                && program::are_same(&cause.program, &exit.program)
        }
    }
}
