//! Which two rivals are offered beside the chosen cause?

use super::case::Case;
use super::confidence::{Confidence, may_say_why, short_of_shown};
use super::hypothesis::Hypothesis;
use super::incident::at_fault;
use super::ties::{SLACK, Tie};
use crate::base::stamp::{MINUTE, Micros};
use crate::evidence::clue::Form;
use crate::model::change::How;
use crate::model::thing::ThingKind;
use crate::system::ThingId;

pub const ALTERNATIVES: usize = 2;
/// A rival that is further behind than this is not worth reading.
const HOPELESS: f64 = 7.0;
/// The same for one that came first and gives a reason. A harm scores highly as its own cause, which says little against that.
const HOPELESS_WITH_REASON: f64 = 11.0;

#[derive(Clone, Copy, Debug)]
pub struct Alternative {
    pub cause: usize,
    pub confidence: Confidence,
}

impl Case<'_> {
    /// `ranked` has the best first, which was judged to deserve `confidence`.
    pub fn alternatives(&self, ranked: &[Hypothesis], confidence: Confidence) -> Vec<Alternative> {
        let best = &ranked[0];
        let is_in_the_running = |rival: &&Hypothesis| {
            let may_lie_deeper =
                confidence != Confidence::Shown && self.gives_an_earlier_reason(rival.cause, best.cause);
            best.score - rival.score < if may_lie_deeper { HOPELESS_WITH_REASON } else { HOPELESS }
                && (self.is_rival(rival, best) || self.marks_each_time(rival.cause, best.cause))
                && self.is_worth_reading(rival, best)
        };
        let mut rivals: Vec<usize> = ranked[1..].iter().filter(is_in_the_running).map(|rival| rival.cause).collect();
        rivals.sort_by_key(|&rival| self.is_just_another_sign(rival, best.cause));
        let known = self.known_causes_beside(best.cause).into_iter().filter(|_| confidence != Confidence::Shown);
        rivals.extend(known.filter(|&cause| !self.is_stale(cause, best.cause)));
        let change = self
            .change_just_before(ranked)
            .or(self.likeliest_change(ranked).filter(|_| confidence == Confidence::Unknown));
        let mut told: Vec<usize> =
            [best.cause].into_iter().chain(self.stoppage_elsewhere(best.cause)).chain(change).collect();
        for rival in rivals {
            if told.len() > ALTERNATIVES {
                break;
            }
            if !told.iter().any(|&told| self.is_same_story(told, rival) || self.adds_nothing(rival, told)) {
                told.push(rival);
            }
        }
        told[1..].iter().map(|&cause| Alternative { cause, confidence: short_of_shown(&self.clues[cause]) }).collect()
    }

    fn gives_an_earlier_reason(&self, rival: usize, cause: usize) -> bool {
        const SHORTLY_BEFORE: Micros = 10 * MINUTE;
        let came_first = self.lag(rival, cause).is_some_and(|lag| (0..=SHORTLY_BEFORE).contains(&lag));
        let (clue, thing) = (&self.clues[rival], self.clues[rival].thing);
        let is_a_server = self.system.program(thing).is_some_and(|program| !program.serves.is_empty());
        let may_matter = is_a_server || self.ties(rival, cause).is_at_least(Tie::Together);
        came_first && may_matter && clue.sense.gives_reason && self.harms[rival].phase.is_none()
    }

    /// Another program's routine line is new, and comes whenever a harm does that nothing explains.
    fn marks_each_time(&self, rival: usize, sign: usize) -> bool {
        let (line, harm) = (&self.clues[rival], &self.clues[sign]);
        let is_elsewhere = self.system[line.thing].host != self.system[harm.thing].host;
        line.is_routine() && is_elsewhere && !may_say_why(harm) && self.ties(rival, sign).has(Tie::Together)
    }

    /// It gives no reason, and points at nothing that lies beneath the thing at fault.
    fn is_just_another_sign(&self, rival: usize, cause: usize) -> bool {
        let (clue, [own, told]) = (&self.clues[rival], [rival, cause].map(|clue| self.culprit(clue)));
        let is_deeper = own != told && self.reach(told, own).is_some();
        let came_first = self.lag(rival, cause).is_some_and(|lag| lag > SLACK) && !clue.sense.is_symptom;
        !may_say_why(clue) && !is_deeper && !came_first && !self.marks_each_time(rival, cause)
    }

    fn culprit(&self, number: usize) -> ThingId {
        at_fault(&self.clues[number], self.system)[0]
    }

    /// It points at the same thing as another, and says no more of why.
    fn adds_nothing(&self, rival: usize, told: usize) -> bool {
        let culprit = |number: usize| self.culprit(number);
        let is_only_the_ending = self.clues[rival].is_exit() && !self.clues[rival].sense.gives_reason;
        let is_like_outage =
            matches!(self.clues[rival].form, Form::Outage(_)) && self.clues[rival].form == self.clues[told].form;
        let kind = |number: usize| self.system[culprit(number)].family.zip(self.system[culprit(number)].host);
        let is_sibling = || kind(rival).is_some() && kind(rival) == kind(told);
        let is_done_again = matches!(self.clues[rival].form, Form::Change(How::Reloaded | How::Upgraded))
            && self.clues[rival].form == self.clues[told].form;
        let is_its_result = self.clues[rival].form == Form::Change(How::Booted)
            && self.clues[told].form == Form::Outage(How::Crashed)
            || !may_say_why(&self.clues[rival])
                && self.ties(told, rival).has(Tie::Request)
                && self.lag(told, rival) >= Some(0);
        let record = |number: usize| self.grounds.evidence.exhibits[number].event.order();
        let is_said_again = self.clues[rival].sense.is_last_word && self.end_alike(rival, told);
        record(rival) == record(told)
            || (is_only_the_ending || is_said_again) && self.are_of_one_workload(rival, told)
            || culprit(rival) == culprit(told)
                && (self.clues[rival].sense.is_symptom || is_only_the_ending || is_done_again || is_its_result)
            || is_like_outage && (is_sibling() || self.first_of_joint_crash(rival).is_some())
    }

    fn are_of_one_workload(&self, a: usize, b: usize) -> bool {
        let [a, b] = [a, b].map(|number| &self.system[self.clues[number].thing]);
        a.thing.kind == ThingKind::Pod && a.owner.is_some() && a.owner == b.owner
    }
}
