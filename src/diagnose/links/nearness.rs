//! Nearness in time, on one machine only. It is a guess, and is said to be one.

use super::{are_strangers, follows, is_current, share_machine};
use crate::base::stamp::{MINUTE, Micros, SECOND};
use crate::model::evidence::{Clue, Form, Role};
use crate::model::thing::ThingKind;

/// What one process says in one breath.
const SAME_BREATH: Micros = 10 * SECOND;
/// Longer than the usual time-out of a call.
const SHORTLY: Micros = 2 * MINUTE;
/// So many records are no passing slip.
const KEPT_COMING: u64 = 4;

/// Any machine logs a plain error or warning now and then. An error that is to explain another program's trouble must
/// have kept coming, or have come right before it.
fn carries_weight(cause: &Clue, delay: Micros) -> bool {
    let has_lasted = cause.count >= KEPT_COMING && cause.span.is_some_and(|span| span.length() >= delay);
    match cause.role {
        Role::Warning => false,
        Role::Error => delay >= -SECOND && (has_lasted || delay <= SAME_BREATH),
        _ => true,
    }
}

/// A fault that kept failing users' requests and then stopped is over. One in the background can leave lasting damage.
fn had_blown_over(cause: &Clue, effect: &Clue) -> bool {
    let kept_failing_requests = cause.count >= KEPT_COMING && !cause.user_requests.is_empty();
    kept_failing_requests && cause.role != Role::Grave && !is_current(cause, effect)
}

pub fn just_before(cause: &Clue, effect: &Clue) -> Option<String> {
    if !share_machine(cause, effect)
        || cause.is_from_state()
        || cause.is_about(ThingKind::Node)
        || matches!(cause.form, Form::Silence | Form::Unfinished)
    {
        return None;
    }
    // A traceback that ends in a failed call has given its own account, whatever was grumbled just before.
    if effect.role == Role::Symptom && effect.has_traceback && cause.role == Role::Error {
        return None;
    }
    let delay = effect.onset()? - cause.onset()?;
    let is_same_program = cause.writer == effect.writer && cause.program == effect.program
        || cause.form == Form::Exit && cause.subject == effect.subject;
    let is_close = match effect.role {
        // One program's log is in order, except that a request may be stamped with its start.
        _ if is_same_program && delay < -SECOND && effect.status.is_none() && effect.form != Form::Exit => false,
        _ if is_same_program && delay <= SAME_BREATH => cause.role != Role::Warning || effect.role == Role::Warning,
        _ if cause.is_stray || !carries_weight(cause, delay) || had_blown_over(cause, effect) => false,
        Role::Grave | Role::Reason => false,
        // One that names what failed it is explained by that or not at all, and so is one with a rule of its own.
        _ if !effect.targets.is_empty() || effect.known.is_some() && effect.role != Role::Symptom => {
            delay <= SAME_BREATH && cause.role <= Role::Error
        }
        Role::Failure | Role::Error => {
            cause.role <= effect.role && delay <= SHORTLY || cause.is_error() && delay <= SAME_BREATH
        }
        Role::Warning => is_same_program && cause.role != Role::Warning && delay <= SHORTLY,
        Role::Symptom => delay <= SHORTLY && (cause.role != Role::Symptom || delay <= SAME_BREATH),
    };
    let reach = if effect.role == Role::Symptom && cause.role == Role::Symptom { SAME_BREATH } else { SHORTLY };
    (is_close && follows(cause, effect, reach) && !are_strangers(cause, effect))
        .then(|| "a guess: it began just after, on the same machine".to_owned())
}
