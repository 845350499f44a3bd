//! Which rivals of the chosen cause are worth an engineer's time?

use super::case::{Case, Grounds};
use super::confidence::{CLOSE_RACE, Confidence, may_say_why, short_of_shown};
use super::cover::AFTERMATH;
use super::harm::FAILURE;
use super::hypothesis::{Hypothesis, LONGEST_REACH};
use super::incident::at_fault;
use super::rhythm::SEVERAL;
use super::ties::{SLACK, Tie};
use crate::base::level::Level;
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
        let reason =
            |number: usize| self.grounds.evidence.exhibits[number].words.rsplit_once(": ").map(|(_, last)| last);
        let is_said_again =
            self.clues[rival].sense.is_last_word && reason(rival).is_some() && reason(rival) == reason(told);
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

    /// It is there whether anything fails or not.
    fn is_everyday(&self, number: usize) -> bool {
        let clue = &self.clues[number];
        let is_start_up = self.harms[number].phase.is_some() && clue.level < Some(Level::Warn);
        let came_long_before =
            clue.course.first_ever.zip(clue.onset()).is_some_and(|(first, own)| own - first > LONGEST_REACH);
        clue.is_logged()
            && (clue.sense.is_clients_fault
                || clue.sense.is_harmless
                || clue.course.is_stray
                || came_long_before
                || is_start_up)
    }

    /// It began long before the cause that was chosen and gives no reason, went on before and after it, or was a
    /// failure of its own, or of what it called, that had ended.
    fn is_stale(&self, rival: usize, cause: usize) -> bool {
        const LONG_BEFORE: Micros = 2 * MINUTE;
        let clue = &self.clues[rival];
        let began_before = |time: Micros| self.lag(rival, cause).is_some_and(|lag| lag > time);
        let spans =
            clue.course.span.zip(self.clues[cause].course.span).filter(|_| !self.clues[cause].course.is_ongoing);
        let goes_on_after =
            spans.is_some_and(|(own, chosen)| chosen.length() > 0 && own.last > chosen.last + AFTERMATH);
        let had_ended = clue.course.span.is_some_and(|own| own.last + AFTERMATH < self.moment(cause))
            && !self.clues[cause].is_stated();
        let is_background =
            !clue.sense.gives_reason && began_before(LONG_BEFORE) || began_before(AFTERMATH) && goes_on_after;
        let is_over =
            had_ended && (self.harms[rival].points >= FAILURE || !clue.blames.is_empty()) && !clue.sense.is_grave;
        let was_a_grumble = had_ended && !may_say_why(clue) && self.clues[cause].sense.is_grave;
        (clue.is_logged() && (is_background || was_a_grumble) || is_over) && !self.holds_up(rival, cause)
    }

    /// What goes wrong in a server's clients does not take the server down.
    fn is_client_of_outage(&self, rival: usize, cause: usize) -> bool {
        let (client, server) = (&self.clues[rival], &self.clues[cause]);
        let calls_it = self.reach(client.thing, server.thing).is_some_and(|reach| reach.calls > 0);
        matches!(server.form, Form::Outage(_))
            && client.is_logged()
            && calls_it
            && self.reach(server.thing, client.thing).is_none()
    }

    /// The work that failed also logged each step that went well, and its clearing up.
    fn is_a_usual_step(&self, rival: usize, cause: usize) -> bool {
        let (step, failure) = (&self.clues[rival], &self.clues[cause]);
        step.is_routine() && !step.sense.tells_of_delay && failure.is_error() && !step.keys.requests.is_empty()
    }

    /// It was over with the start or stop that it belonged to, and gave no reason or came once from a mere neighbour.
    fn passed_with_planned_work(&self, rival: usize, cause: usize) -> bool {
        let clue = &self.clues[rival];
        let had_ended = clue.course.span.is_some_and(|own| own.last + AFTERMATH < self.moment(cause));
        let is_beside_the_point =
            clue.course.count == 1 && clue.rule.is_none() && !self.ties(rival, cause).is_at_least(Tie::Peer);
        let says_little = !clue.sense.gives_reason || is_beside_the_point;
        clue.is_logged() && says_little && self.harms[rival].phase.is_some() && had_ended
    }

    /// A client's mistake or a deletion that shares nothing with the failure happened to fall beside it.
    fn is_a_passing_remark(&self, rival: usize, cause: usize) -> bool {
        let (clue, ties) = (&self.clues[rival], self.ties(rival, cause));
        let is_a_slip = clue.sense.is_clients_fault && !ties.has(Tie::Together);
        let is_about_it = [Tie::Request, Tie::Quote, Tie::Resource, Tie::Name].into_iter().any(|tie| ties.has(tie));
        (is_a_slip || clue.form == Form::Change(How::Deleted) && !ties.has(Tie::Process)) && !is_about_it
    }

    /// A time-out or a remark that follows a reason, and is tied to it, explains nothing in its place.
    fn is_its_mere_effect(&self, rival: usize, cause: usize) -> bool {
        let (clue, ties) = (&self.clues[rival], self.ties(cause, rival));
        let is_a_remark = clue.form == Form::Message && !clue.is_error() && !may_say_why(clue);
        let is_tied =
            clue.sense.is_symptom && ties.is_at_least(Tie::Habit) || is_a_remark && ties.is_at_least(Tie::Peer);
        self.lag(cause, rival) >= Some(0) && is_tied && self.clues[cause].sense.gives_reason
    }

    /// It is about a pod that is well by now, and has nothing to do with the one that still fails.
    fn is_of_a_pod_that_is_well(&self, rival: usize, cause: usize) -> bool {
        let (thing, Grounds { evidence, troubled, .. }) = (self.clues[rival].thing, &self.grounds);
        let is_well = evidence.listed_pods.contains(&thing) && !troubled.contains(&thing);
        let is_over = !self.clues[rival].course.is_ongoing && troubled.contains(&self.clues[cause].thing);
        is_well && is_over && !self.ties(rival, cause).is_at_least(Tie::Peer)
    }

    /// It was there long before the failure, and gives no reason or has nothing to do with it.
    fn is_standing_noise(&self, rival: usize, cause: usize) -> bool {
        let clue = &self.clues[rival];
        let may_matter =
            clue.sense.gives_reason && (self.ties(rival, cause).is_at_least(Tie::Habit) || clue.rule.is_some());
        clue.course.is_steady && !self.clues[cause].course.is_steady && !may_matter
    }

    /// Command output has no time, and so needs a rule or a name in common to be set beside a failure that has one.
    fn is_an_undated_stranger(&self, rival: usize, cause: usize) -> bool {
        let clue = &self.clues[rival];
        let is_undated = clue.is_logged() && clue.onset().is_none() && !clue.sense.is_last_word && clue.rule.is_none();
        let shares_words = [Tie::Request, Tie::Quote, Tie::Resource, Tie::Name]
            .into_iter()
            .any(|tie| self.ties(rival, cause).has(tie));
        let is_dated = self.clues[cause].onset().is_some() && !self.clues[cause].is_stated();
        is_undated && is_dated && !shares_words
    }

    fn is_worth_reading(&self, rival: &Hypothesis, best: &Hypothesis) -> bool {
        let (other, behind) = (&self.clues[rival.cause], best.score - rival.score);
        let is_hearsay = matches!(other.form, Form::Outage(_)) && other.sense.is_symptom;
        let is_telling = !is_hearsay && !self.is_everyday(rival.cause) && !self.is_stale(rival.cause, best.cause);
        let is_noise = other.sense.is_harmless
            || other.sense.is_clients_fault && self.clues[best.cause].sense.is_unanswered
            || self.is_start_up_chatter(rival.cause)
            || self.is_a_passing_remark(rival.cause, best.cause)
            || self.is_its_mere_effect(rival.cause, best.cause)
            || self.is_a_usual_step(rival.cause, best.cause)
            || self.passed_with_planned_work(rival.cause, best.cause)
            || other.is_routine() && other.course.count >= SEVERAL && self.lag(rival.cause, best.cause) > Some(SLACK)
            || self.is_standing_noise(rival.cause, best.cause)
            || self.is_of_a_pod_that_is_well(rival.cause, best.cause)
            || self.may_be_old(rival.cause, best.cause)
            || self.is_an_undated_stranger(rival.cause, best.cause);
        !is_noise && (behind <= CLOSE_RACE || is_telling && !self.is_client_of_outage(rival.cause, best.cause))
    }
}
