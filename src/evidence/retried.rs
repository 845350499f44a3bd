//! Which errors did their writer say, in a line of its own, that it would try again?

use foldhash::HashMap;

use super::clue::{Clue, Course};
use crate::base::stamp::{Micros, SECOND};
use crate::system::ThingId;

/// A worker puts a task back within this of its error.
const AT_ONCE: Micros = 2 * SECOND;

/// An error that came more often than it was tried again was given up on.
pub fn mark(clues: &mut [Clue]) {
    let mut retries: HashMap<ThingId, Vec<(Micros, u64)>> = HashMap::default();
    for notice in
        clues.iter().filter(|clue| clue.sense.retries && !clue.is_error() && clue.course.count < Course::FEW_RECORDS)
    {
        retries.entry(notice.thing).or_default().extend(notice.onset().map(|onset| (onset, notice.course.count)));
    }
    for error in clues.iter_mut().filter(|clue| clue.is_error()) {
        let follows_each = |&(onset, count): &(Micros, u64)| {
            count >= error.course.count && error.onset().is_some_and(|own| (0..=AT_ONCE).contains(&(onset - own)))
        };
        error.sense.retries |= retries.get(&error.thing).is_some_and(|all| all.iter().any(follows_each));
    }
}
