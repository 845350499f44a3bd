//! Did something come before the best hypothesis that may lie behind it? Of the errors of one fault, the first is the deepest.

use super::case::Case;
use super::cover::{had_blown_over, kept_failing};
use super::hypothesis::{DYING, ONE_WAVE};
use super::rhythm::SEVERAL;
use super::ties::{SLACK, Tie};
use crate::base::level::Level;
use crate::base::stamp::MINUTE;
use crate::evidence::clue::{Clue, Form};
use crate::system::{Sureness, ThingId};

/// One program fails at two addresses, each of which gives a reason of its own.
fn calls_other_servers(a: &Clue, b: &Clue) -> bool {
    let shares_one = a.blames.iter().any(|own| b.blames.iter().any(|other| own.0 == other.0));
    let has_own_reason = |clue: &Clue| clue.sense.gives_reason && !clue.blames.is_empty();
    a.thing == b.thing && has_own_reason(a) && has_own_reason(b) && !shares_one
}

impl Case<'_> {
    /// It belongs neither to healthy times nor to planned work.
    pub fn is_news(&self, number: usize) -> bool {
        let course = &self.clues[number].course;
        !course.is_steady && !course.is_stray && self.harms[number].phase.is_none()
    }

    /// A time-out is never the whole answer, and this reason keeps time with it.
    pub fn is_a_reason_in_step(&self, reason: usize, sign: usize) -> bool {
        let said = self.clues[reason].sense;
        let keeps_time = self.lag(reason, sign) >= Some(0) && self.ties(reason, sign).has(Tie::Together);
        self.clues[sign].sense.is_symptom && said.gives_reason && !said.is_clients_fault && keeps_time
    }

    /// The same program, or one that it needs, had given another reason minutes before.
    pub fn is_an_earlier_fault(&self, fault: usize, later: usize) -> bool {
        let (said, ties) = (&self.clues[fault], self.ties(fault, later));
        let is_new = self.is_news(fault);
        let is_a_fault = said.form == Form::Message
            && said.sense.gives_reason
            && !said.sense.is_clients_fault
            && (said.is_error() || said.sense.is_grave || self.clues[later].is_exit());
        let came_first = self.lag(fault, later).is_some_and(|lag| (SLACK..=5 * MINUTE).contains(&lag));
        let is_beneath = ties.has_any(&[Tie::Process, Tie::Blame, Tie::Need]);
        is_a_fault
            && is_new
            && came_first
            && is_beneath
            && !calls_other_servers(said, &self.clues[later])
            && !self.is_same_story(fault, later)
            && !had_blown_over(said, &self.clues[later])
    }

    /// Calls piled up in a program once it had begun to fail on its own server, and both go on.
    pub fn is_what_clogs_it(&self, fault: usize, limit: usize) -> bool {
        let (said, told) = (&self.clues[fault], &self.clues[limit]);
        let both_go_on = kept_failing(said) && said.course.is_ongoing && told.course.is_ongoing;
        let fails_on_a_server = said.thing == told.thing && !said.blames.is_empty();
        told.sense.is_congested && fails_on_a_server && both_go_on && self.is_an_earlier_fault(fault, limit)
    }

    /// A caller was cut off each time that what it calls through logged a known failure, which is nearer to the fault.
    pub fn is_a_deeper_sign(&self, lower: usize, upper: usize) -> bool {
        let (said, told, ties) = (&self.clues[lower], &self.clues[upper], self.ties(lower, upper));
        let is_called = self.reach(told.thing, said.thing).is_some_and(|reach| reach.calls > 0)
            && self.reach(said.thing, told.thing).is_none();
        let is_its_own = said.rule.is_some() && said.level >= Some(Level::Warn) && !said.sense.is_clients_fault;
        told.form == Form::Message
            && told.sense.is_symptom
            && is_its_own
            && is_called
            && ties.has(Tie::Together)
            && self.lag(lower, upper) >= Some(0)
    }

    /// A caller waited in vain while a program further down its chain of calls was waiting too, for a server of its own.
    pub fn is_further_down_the_wait(&self, lower: usize, upper: usize) -> bool {
        let (said, told) = (&self.clues[lower], &self.clues[upper]);
        let waits = |clue: &Clue| clue.sense.is_unanswered && clue.sense.is_symptom && !clue.sense.is_refused;
        let is_behind = |&(blamed, _): &(ThingId, _)| {
            self.reach(blamed, said.thing).is_some_and(|reach| reach.sureness > Sureness::Assumed)
        };
        let is_further = |&(blamed, sureness): &(ThingId, _)| {
            sureness == Sureness::Shown && self.reach(blamed, said.thing).is_none()
        };
        waits(said)
            && waits(told)
            && said.thing != told.thing
            && told.blames.iter().any(is_behind)
            && said.blames.iter().any(is_further)
            && said.course.count >= SEVERAL
            && self.is_news(lower)
            && self.lag(lower, upper).is_some_and(|lag| (0..=ONE_WAVE).contains(&lag))
    }

    /// Another program's own error was new shortly before, and is about the very thing that this one fails on.
    pub fn is_its_precursor(&self, earlier: usize, later: usize) -> bool {
        let (said, told, ties) = (&self.clues[earlier], &self.clues[later], self.ties(earlier, later));
        let is_own_error = said.form == Form::Message
            && said.is_error()
            && !said.is_exit()
            && !(said.sense.is_symptom || said.sense.is_harmless || said.sense.is_clients_fault);
        let is_new = self.is_news(earlier);
        let came_first = self.lag(earlier, later).is_some_and(|lag| (DYING..=10 * MINUTE).contains(&lag));
        let says_something_else = said.thing != told.thing
            && !ties.has(Tie::Quote)
            && !ties.has(Tie::Peer)
            && (said.rule.is_none() || said.rule != told.rule);
        told.form == Form::Message && is_own_error && is_new && came_first && says_something_else && ties.has(Tie::Name)
    }
}
