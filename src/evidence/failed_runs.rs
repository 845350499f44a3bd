//! A job starts a new pod for each run, so that no pod's log holds its error twice.

use foldhash::{HashMap, HashSet};

use super::clue::{Clue, Form};
use crate::base::stamp::{MINUTE, Micros};
use crate::model::thing::ThingKind;
use crate::system::{System, ThingId};

/// Fewer runs may have met a bad moment.
const FEWEST_RUNS: usize = 3;
/// A pod that wrote for longer was at its work, and may have been told to stop.
const SHORT_RUN: Micros = 3 * MINUTE;

/// Marks the error with which one short run after another ends as lost work.
pub fn mark(clues: &mut [Clue], system: &System) {
    let ends_a_run = |clue: &Clue| {
        let is_a_pods = clue.form == Form::Message
            && system[clue.thing].thing.kind == ThingKind::Pod
            && system.program(clue.thing).is_none();
        let is_its_end = clue.course.ends_its_log && clue.course.count == 1 && clue.course.log_length <= SHORT_RUN;
        is_a_pods && is_its_end && clue.is_error() && !clue.sense.is_harmless && !clue.sense.is_exit
    };
    let error_in_namespace = |clue: &Clue| (clue.signature, system[clue.thing].thing.name.split('/').next());
    let mut runs: HashMap<_, HashSet<(ThingId, Option<Micros>)>> = HashMap::default();
    for clue in clues.iter().filter(|clue| ends_a_run(clue)) {
        runs.entry(error_in_namespace(clue)).or_default().insert((clue.thing, clue.onset()));
    }
    // The pods of one workload may all meet one bad moment.
    runs.retain(|_, runs| {
        let times = || runs.iter().filter_map(|&(_, time)| time);
        runs.len() >= FEWEST_RUNS && times().max().zip(times().min()).is_some_and(|(last, first)| last - first > MINUTE)
    });
    for clue in clues.iter_mut().filter(|clue| ends_a_run(clue) && runs.contains_key(&error_in_namespace(clue))) {
        clue.sense.loses_work = true;
    }
}
