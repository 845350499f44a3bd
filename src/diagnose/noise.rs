//! Which rivals of the chosen cause would waste an engineer's time? Each sign takes the rival first, and the cause second.

use super::case::{Case, Grounds};
use super::confidence::{CLOSE_RACE, may_say_why};
use super::cover::AFTERMATH;
use super::harm::FAILURE;
use super::hypothesis::{Hypothesis, LONGEST_REACH};
use super::rhythm::SEVERAL;
use super::ties::{SLACK, Tie};
use crate::base::level::Level;
use crate::base::stamp::{MINUTE, Micros};
use crate::evidence::clue::Form;
use crate::model::change::How;

impl Case<'_> {
    pub fn is_worth_reading(&self, rival: &Hypothesis, best: &Hypothesis) -> bool {
        let is_close = best.score - rival.score <= CLOSE_RACE;
        let (rival, cause) = (rival.cause, best.cause);
        !self.is_background(rival, cause)
            && !self.only_accompanies(rival, cause)
            && !self.is_of_other_things(rival, cause)
            && (is_close || !self.is_unlikely(rival, cause))
    }

    /// A healthy system logs it too.
    fn is_background(&self, rival: usize, cause: usize) -> bool {
        let clue = &self.clues[rival];
        let was_running = clue.is_routine() && clue.course.count >= SEVERAL && self.lag(rival, cause) > Some(SLACK);
        clue.sense.is_harmless
            || was_running
            || self.is_start_up_chatter(rival)
            || self.passed_with_planned_work(rival, cause)
            || self.is_standing_noise(rival, cause)
    }

    /// It belongs to the same failure, and cannot have brought that about.
    fn only_accompanies(&self, rival: usize, cause: usize) -> bool {
        self.is_its_mere_effect(rival, cause) || self.is_a_usual_step(rival, cause)
    }

    /// It is about another client, another pod or another day.
    fn is_of_other_things(&self, rival: usize, cause: usize) -> bool {
        let was_answered = self.clues[rival].sense.is_clients_fault && self.clues[cause].sense.is_unanswered;
        was_answered
            || self.is_a_passing_remark(rival, cause)
            || self.is_of_a_pod_that_is_well(rival, cause)
            || self.may_be_old(rival, cause)
            || self.is_an_undated_stranger(rival, cause)
    }

    /// It is offered only if it nearly won.
    fn is_unlikely(&self, rival: usize, cause: usize) -> bool {
        let is_hearsay = matches!(self.clues[rival].form, Form::Outage(_)) && self.clues[rival].sense.is_symptom;
        is_hearsay || self.is_everyday(rival) || self.is_stale(rival, cause) || self.is_client_of_outage(rival, cause)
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
    pub fn is_stale(&self, rival: usize, cause: usize) -> bool {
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
        (is_a_slip || clue.form == Form::Change(How::Deleted) && !ties.has(Tie::Process)) && !ties.share_words()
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
        let is_dated = self.clues[cause].onset().is_some() && !self.clues[cause].is_stated();
        is_undated && is_dated && !self.ties(rival, cause).share_words()
    }
}
