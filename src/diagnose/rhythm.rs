//! Do two clues keep time with each other? That needs no knowledge of what they say.

use super::cover::{AFTERMATH, kept_failing};
use super::ties::SLACK;
use crate::base::stamp::{Micros, SECOND};
use crate::evidence::clue::{Clue, Form};

/// Fewer records have no beginning and end to compare.
pub const SEVERAL: u64 = 3;
/// A harm notices its cause within a time-out. Linux tries to connect for 127 s.
const NOTICED_WITHIN: Micros = 135 * SECOND;
const AT_ONCE: Micros = 12 * SECOND;

/// The mean pause between its records, within which it cannot be said to have begun or ended.
fn pause(clue: &Clue) -> Micros {
    clue.course.span.map_or(0, |span| span.length() / clue.course.count.max(2) as Micros)
}

fn goes_on(clue: &Clue) -> bool {
    !clue.course.is_steady && (clue.course.count >= SEVERAL || !clue.is_logged())
}

/// The one set in before the other, and went on for as long.
pub fn lasts_as_long(cause: &Clue, effect: &Clue) -> bool {
    let Some((own, other)) = cause.course.span.zip(effect.course.span) else { return false };
    let margin = AT_ONCE + 2 * pause(cause).max(pause(effect));
    let ends_with_it = (own.last - other.last).abs() <= margin
        || cause.course.is_ongoing && other.last <= own.last + margin && effect.course.is_ongoing;
    goes_on(cause)
        && own.length() > SLACK
        && other.first <= own.last + SLACK
        && own.first - cause.course.noticed_late <= other.first + SLACK + pause(cause)
        && ends_with_it
}

/// They also began within moments of each other.
pub fn run_together(cause: &Clue, effect: &Clue) -> bool {
    let lag = effect.onset().zip(cause.onset()).map(|(effect, cause)| effect - cause);
    let began_at_once = lag.is_some_and(|lag| lag <= AT_ONCE + pause(effect).min(NOTICED_WITHIN));
    began_at_once && goes_on(effect) && lasts_as_long(cause, effect)
}

/// From 0 to 1: how surely each burst of the one is followed by a burst of the other, where there are several.
pub fn recurrence(cause: &Clue, effect: &Clue) -> f64 {
    let (own, other) = (&cause.course.bursts, &effect.course.bursts);
    let is_followed = |&&time: &&Micros| other.iter().any(|later| (-SLACK..=NOTICED_WITHIN).contains(&(later - time)));
    let pairs = own.iter().filter(is_followed).count().min(other.len());
    let is_by_timers = cause.course.is_steady || effect.course.is_steady;
    if pairs < 2 || is_by_timers { 0.0 } else { pairs as f64 / own.len().max(other.len()) as f64 }
}

pub fn keep_time(cause: &Clue, effect: &Clue) -> bool {
    /// Three bursts of four are enough, and two of three are not.
    const SURE_RECURRENCE: f64 = 0.7;
    run_together(cause, effect) || recurrence(cause, effect) > SURE_RECURRENCE
}

/// The cause was over, and the effect went on for much longer. In a log with no times, it came far more often.
pub fn outlasts(effect: &Clue, cause: &Clue) -> bool {
    const FAR_MORE: u64 = 20;
    if [effect, cause].iter().all(|clue| clue.is_logged() && clue.course.span.is_none()) {
        return !cause.sense.is_last_word && effect.course.count > FAR_MORE * cause.course.count;
    }
    let has_an_end = !cause.course.is_ongoing && (matches!(cause.form, Form::Outage(_)) || kept_failing(cause));
    let spans = cause.course.span.filter(|own| has_an_end && own.length() > 0).zip(effect.course.span);
    spans.is_some_and(|(own, other)| other.last > own.last + AFTERMATH + own.length() / 2)
}
