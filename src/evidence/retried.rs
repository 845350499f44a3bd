//! Which errors did their writer say, in a line of its own, that it would try again?

use foldhash::HashMap;

use super::clue::{Clue, Course, key};
use crate::base::stamp::{Micros, SECOND};
use crate::system::{System, ThingId};

/// A worker puts a task back within this of its error.
const AT_ONCE: Micros = 2 * SECOND;

pub fn mark(clues: &mut [Clue], system: &System) {
    let is_a_notice =
        |clue: &Clue| clue.sense.is_put_back && !clue.is_error() && clue.course.count < Course::FEW_RECORDS;
    let mut notices: HashMap<ThingId, Vec<Clue>> = HashMap::default();
    for notice in clues.iter().filter(|clue| is_a_notice(clue)) {
        notices.entry(notice.thing).or_default().push(notice.clone());
    }
    // A worker does not try again what a bug has failed.
    for error in clues.iter_mut().filter(|clue| clue.is_error() && !clue.sense.is_bug) {
        let mut own = notices.get(&error.thing).into_iter().flatten();
        error.sense.is_put_back |= own.any(|notice| follows_each(notice, error, system));
    }
}

/// An error that came more often than it was tried again was given up on.
fn follows_each(notice: &Clue, error: &Clue, system: &System) -> bool {
    let lag = notice.onset().zip(error.onset()).map(|(notice, error)| notice - error);
    let (own, other) = (&notice.keys.names, &error.keys.names);
    let names_another = !own.is_empty() && !other.is_empty() && !own.iter().any(|name| other.contains(name));
    // A log that is named after the task holds no other.
    let is_of_another_task = names_another && !own.contains(&key(&system[notice.thing].thing.name));
    notice.course.count >= error.course.count
        && lag.is_some_and(|lag| (0..=AT_ONCE).contains(&lag))
        && !is_of_another_task
}
