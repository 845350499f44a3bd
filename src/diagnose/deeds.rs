//! Did what someone had just done bring the fault about?

use super::case::Case;
use super::confidence::may_say_why;
use super::harm::is_crash_loop;
use super::hypothesis::{Hypothesis, LONGEST_REACH};
use super::ties::Tie;
use crate::base::stamp::{MINUTE, Micros};
use crate::evidence::clue::{Deed, Form, Key, key};
use crate::model::change::How;

const JUST_BEFORE: Micros = 5 * MINUTE;
/// A daemon's exits lie among so many clues on each side of its last words.
const NEAREST: usize = 20;

impl Case<'_> {
    /// What it did, if it was done for the first time minutes before a clue, and to what that rests on.
    fn deed_before(&self, change: usize, effect: usize) -> Option<Deed> {
        let course = &self.clues[change].course;
        let is_near = self.ties(change, effect).has_any(&[Tie::Process, Tie::Blame, Tie::Machine, Tie::Neighbour]);
        // What was taken away is missed only when it is next needed.
        let (deed, error) = (&self.clues[change], &self.clues[effect]);
        let names_what_is_missed =
            error.sense.misses_something && deed.keys.topics.iter().any(|topic| error.keys.topics.contains(topic));
        let reach = if names_what_is_missed { LONGEST_REACH } else { JUST_BEFORE };
        let is_just_before = self.lag(change, effect).is_some_and(|lag| (1..=reach).contains(&lag));
        self.clues[change]
            .sense
            .deed
            .filter(|_| course.first_ever == self.clues[change].onset() && is_just_before && is_near)
    }

    /// It was done to the very program, or to something that the error names.
    fn is_about_the_same(&self, change: usize, effect: usize) -> bool {
        let (deed, error) = (&self.clues[change], &self.clues[effect]);
        // A server knows a client by an account that is named after the client's project.
        let project = self.system[error.thing].thing.name.split('-').next().map(key);
        let is_its_account = |topic: &Key| project == Some(*topic) && self.ties(change, effect).has(Tie::Blame);
        deed.thing == error.thing && !self.system.is_host(deed.thing)
            || deed.keys.topics.iter().any(|topic| error.keys.topics.contains(topic) || is_its_account(topic))
    }

    /// Someone took away or reset what a new error then complains of.
    pub fn is_the_deed_behind_it(&self, change: usize, error: usize) -> bool {
        self.clues[error].form == Form::Message
            && self.is_news(error)
            && self.deed_before(change, error) == Some(Deed::Destroys)
            && self.is_about_the_same(change, error)
    }

    /// A daemon has failed each start since its host's packages were upgraded, and none of its lines says why.
    pub fn is_the_upgrade_behind_it(&self, change: usize, failure: usize) -> bool {
        let (deed, told) = (&self.clues[change], &self.clues[failure]);
        let keeps_exiting = |&exit: &usize| {
            let exit = &self.clues[exit];
            exit.thing == told.thing && is_crash_loop(exit) && exit.course.is_ongoing
        };
        let is_just_before = self.lag(change, failure).is_some_and(|lag| (0..=JUST_BEFORE).contains(&lag));
        let is_a_later_deed = |&other: &usize| {
            let done_to = self.clues[other].thing;
            let may_concern_it = done_to == told.thing || self.system.program(done_to).is_none();
            self.deed_before(other, failure).is_some() && may_concern_it && self.lag(change, other) > Some(0)
        };
        deed.sense.deed == Some(Deed::Upgrades)
            && is_just_before
            && self.is_news(failure)
            && !may_say_why(told)
            && !told.sense.is_unanswered
            && self.ties(change, failure).has(Tie::Neighbour)
            && self.around(failure, NEAREST).iter().any(keeps_exiting)
            && !self.around(failure, NEAREST).iter().any(is_a_later_deed)
    }

    /// Someone altered something there minutes before, which may be why the reason came about.
    pub fn change_just_before(&self, ranked: &[Hypothesis]) -> Option<usize> {
        let mut rivals = ranked[1..].iter().map(|rival| rival.cause);
        rivals.find(|&change| self.deed_before(change, ranked[0].cause).is_some())
    }

    /// Something was taken away there, so the reason may be only the result of that.
    pub fn follows_a_removal(&self, ranked: &[Hypothesis]) -> bool {
        ranked[1..].iter().any(|rival| self.deed_before(rival.cause, ranked[0].cause) == Some(Deed::Destroys))
    }

    /// Where no line says why, the first thing to ask about is what someone did there shortly before, however it scores.
    pub fn likeliest_change(&self, ranked: &[Hypothesis]) -> Option<usize> {
        let sign = ranked[0].cause;
        let is_near = |&change: &usize| {
            let deed = &self.clues[change];
            matches!(deed.form, Form::Change(How::Command | How::Upgraded | How::Uninstalled))
                && deed.course.first_ever.is_none_or(|first| Some(first) == deed.onset())
                && self.lag(change, sign).is_some_and(|lag| (0..=LONGEST_REACH).contains(&lag))
                && (self.ties(change, sign).is_at_least(Tie::Machine)
                    || self.system.is_family(deed.thing) && self.ties(change, sign).has(Tie::Peer))
        };
        ranked[1..].iter().map(|rival| rival.cause).find(is_near)
    }
}
