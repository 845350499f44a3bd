//! Has a message set in and kept coming, or is it a blip or the usual noise?

use super::case::Grounds;
use super::rhythm::SEVERAL;
use crate::base::level::Level;
use crate::base::stamp::{DAY, MINUTE, Micros, SECOND};
use crate::evidence::clue::Clue;

/// An error that is still coming after so many records and so long is no blip.
pub const LASTING_RECORDS: u64 = 4;
pub const LASTING: Micros = 15 * SECOND;
/// The same for one that neither gives a reason nor misses anything, and for a complaint below error.
pub const PLAIN_LASTING: Micros = 2 * MINUTE;
pub const QUIET_LASTING_RECORDS: u64 = 10;
/// So many records of one error are a storm, however short.
pub const STORM_RECORDS: u64 = 50;

pub fn length(clue: &Clue) -> Micros {
    clue.course.span.map_or(Micros::MAX, |span| span.length())
}

pub fn is_lasting(clue: &Clue) -> bool {
    let is_telling = clue.sense.is_unanswered || clue.sense.gives_reason;
    let needed = if is_telling { LASTING } else { PLAIN_LASTING };
    let records = LASTING_RECORDS - u64::from(clue.sense.gives_reason);
    clue.course.count >= STORM_RECORDS || clue.course.count >= records && length(clue) >= needed
}

/// Clients err all day, at about one rate. Refusals that set in and keep coming are the system's doing.
pub fn is_surge(clue: &Clue) -> bool {
    /// At its rate so many would have come earlier, which chance does not explain.
    const MISSED_RECORDS: u64 = 5;
    /// What begins in the first moments of a long log only waited for its client to start.
    const QUIET_ONE_PART_IN: Micros = 4;
    let course = &clue.course;
    let is_new =
        !course.is_steady && !course.is_stray && course.first_ever >= clue.onset().map(|onset| onset - LASTING);

    let had_been_quiet = course.quiet_before * QUIET_ONE_PART_IN >= length(clue).min(20 * MINUTE);
    is_new
        && would_have_shown(clue, MISSED_RECORDS)
        && had_been_quiet
        && course.count >= QUIET_LASTING_RECORDS
        && length(clue) >= 2 * LASTING
}

/// At its rate, so many records would have come before it began.
fn would_have_shown(clue: &Clue, records: u64) -> bool {
    clue.course.quiet_before * clue.course.count as Micros >= records as Micros * length(clue).min(DAY)
}

/// A chore that cannot reach the outside world says so now and then, and a few of those may fall close together.
pub fn is_usual_miss(clue: &Clue) -> bool {
    let course = &clue.course;
    let came_before = course.first_ever.zip(clue.onset()).is_some_and(|(first, own)| own - first > PLAIN_LASTING);
    let is_sparse = course.count < QUIET_LASTING_RECORDS && length(clue) > course.count as Micros * MINUTE;
    let is_nobodys_work = clue.keys.user_requests.is_empty() && clue.keys.resources.is_empty();
    clue.sense.is_unanswered && is_nobodys_work && came_before && is_sparse
}

/// Its writer would have said so if the alarm had ended, and has had long to do so.
pub fn still_holds(clue: &Clue, grounds: &Grounds) -> bool {
    const LONG_ENOUGH: Micros = 10 * MINUTE;
    let held_for = clue.onset().zip(grounds.evidence.ends[clue.system]).map(|(onset, end)| end - onset);
    clue.course.never_ended && clue.is_error() && held_for >= Some(LONG_ENOUGH)
}

/// What is tried only now and then fails in bursts, none of which lasts. These never came before, and keep coming.
pub fn sets_in_by_bursts(clue: &Clue, grounds: &Grounds) -> bool {
    const BURSTS: usize = 3;
    let (sense, course) = (clue.sense, &clue.course);
    let longest_pause = course.bursts.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or_default();
    let last = course.bursts.last().zip(grounds.evidence.ends[clue.system]);
    let goes_on = last.is_some_and(|(last, end)| end - last <= 2 * longest_pause);
    let is_loud = clue.is_error() && !grounds.is_strangers(clue)
        || clue.level >= Some(Level::Warn) && course.count >= QUIET_LASTING_RECORDS;
    let is_telling = sense.gives_reason && !grounds.is_strangers(clue) || sense.complains && is_loud && goes_on;
    // Each piece of work was put back once, and passed at its next try.
    let passes_each_time = sense.is_put_back && course.count == 1;
    is_telling && !passes_each_time && course.bursts.len() >= BURSTS && course.quiet_before > 2 * longest_pause
}

/// What a rule knows for a fault is new, and has not stopped.
pub fn is_known_and_goes_on(clue: &Clue) -> bool {
    let is_known_fault = clue.rule.is_some() && clue.sense.gives_reason;
    is_known_fault && clue.course.is_ongoing && clue.course.count >= LASTING_RECORDS && length(clue) >= 2 * LASTING
}

/// A worker that was handed users' requests fails one after another for one reason, at whatever level it says so.
pub fn keeps_failing_users_work(clue: &Clue) -> bool {
    let requests = clue.keys.user_requests.len() as u64;
    let hits_many = requests >= LASTING_RECORDS && clue.course.is_ongoing || requests >= SEVERAL && clue.rule.is_some();
    clue.sense.gives_reason && hits_many && length(clue) >= PLAIN_LASTING
}

/// Controllers say at info that they cannot do their work, over and over.
pub fn is_lasting_complaint(clue: &Clue) -> bool {
    let (sense, course) = (clue.sense, &clue.course);
    let comes_often = course.count >= QUIET_LASTING_RECORDS && length(clue) >= PLAIN_LASTING;
    let complains = sense.complains || sense.is_symptom && clue.level >= Some(Level::Warn);
    complains && (comes_often && (course.is_ongoing || clue.rule.is_some()) || fails_round_after_round(clue))
}

/// A periodic task that was well has been at fault for minutes, and still is, or was so in each of them.
fn fails_round_after_round(clue: &Clue) -> bool {
    const FEWEST_ROUNDS: u64 = 5;
    const LONG: Micros = 10 * MINUTE;
    let (course, length) = (&clue.course, length(clue));
    let is_one_users_retry = clue.keys.user_requests.len() == 1;
    let is_telling =
        clue.level == Some(Level::Warn) || clue.sense.gives_reason && !clue.is_error() && !is_one_users_retry;
    // Half the time is enough where many rounds had gone well before.
    let needed = if would_have_shown(clue, 2 * FEWEST_ROUNDS) { LONG / 2 } else { LONG };
    let is_new = length >= needed && course.quiet_before >= needed;
    // What is tried more seldom is a chore that nobody waits for.
    let keeps_coming =
        course.is_ongoing && course.count >= FEWEST_ROUNDS && length <= course.count as Micros * LONG / 2;
    let came_throughout = length >= LONG && course.count as Micros >= 2 * length / MINUTE;
    is_telling && is_new && (keeps_coming || came_throughout)
}
