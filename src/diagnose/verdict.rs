//! Was an occurrence a failure, or did it come with planned work or pass unfelt?

use super::case::Case;
use super::cover::AFTERMATH;
use super::occurrence::{LINGERING, Occurrence};
use super::{Link, Tie, excuses, harm};
use crate::base::stamp::{MINUTE, Micros};
use crate::evidence::clue::{Clue, Deed, Form};
use crate::history::phases::{FIRST_RESTARTS, Phase};
use crate::model::change::How;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Failure,
    Minor,
    Expected(Phase),
}

impl Occurrence {
    fn has_settled(&self, case: &Case) -> bool {
        let cause = &case.clues[self.cause()];
        let is_soon_over = |number: usize| {
            let clue = &case.clues[number];
            let is_users_loss = clue.form.is_answer() || !clue.keys.user_requests.is_empty();
            let in_time = clue
                .course
                .held
                .or(clue.course.span)
                .zip(cause.onset())
                .is_some_and(|(own, began)| own.last - began <= LINGERING);
            in_time && !clue.course.is_ongoing && !is_users_loss
        };
        let matters = |&number: &usize| number == self.cause() || case.harms[number].counted() >= harm::FAILURE;
        (cause.sense.settles || case.clues[self.seed].sense.settles) && self.clues().filter(matters).all(is_soon_over)
    }

    /// Someone's command made programs miss each other for a moment, and no user lost anything.
    fn is_brief_upkeep(&self, case: &Case) -> bool {
        /// systemd gives a unit 90 s to stop, and it needs some more to start.
        const RESTART: Micros = 2 * MINUTE;
        let only_misses_another = |clue: &Clue| {
            let is_users_loss = clue.form.is_answer() || !clue.keys.user_requests.is_empty() || clue.sense.loses_work;
            let steps_down = |other: usize| case.clues[other].sense.steps_down && case.clues[other].thing == clue.thing;
            let is_tried_again = clue.sense.is_unanswered && excuses::is_tried_again(clue, &case.grounds);
            !is_users_loss && (is_tried_again || clue.is_exit() && self.clues().any(steps_down))
        };
        let is_its_order = |other: usize| {
            case.clues[other].form == Form::Change(How::Command)
                && case.lag(other, self.cause()).is_some_and(|lag| lag.abs() <= RESTART / 4)
        };
        let mut offered = [self.cause()].into_iter().chain(self.alternatives.iter().map(|offered| offered.cause));
        offered.any(is_its_order) && self.is_over_within(case, RESTART, only_misses_another)
    }

    /// Someone put up a maintenance page, and all was well again once that was taken down.
    fn is_maintenance(&self, case: &Case) -> bool {
        const LONGEST: Micros = 30 * MINUTE;
        const NEAREST: usize = 80;
        let window = || {
            let resumed = case
                .around(self.cause(), NEAREST)
                .into_iter()
                .filter(|&other| case.clues[other].sense.deed == Some(Deed::Resumes));
            let lags = resumed.filter_map(|other| case.lag(self.cause(), other)).filter(|&lag| lag > 0);
            lags.map(|lag| lag + AFTERMATH).fold(LONGEST, Micros::min)
        };
        let is_turned_away = |clue: &Clue| clue.form == Form::Answer(503) || clue.sense.is_unanswered;
        case.clues[self.cause()].sense.deed == Some(Deed::Pauses) && self.is_over_within(case, window(), is_turned_away)
    }

    /// A program was started before its server, and gave up a few times until that was there.
    fn waited_for_a_start(&self, case: &Case) -> bool {
        let cause = &case.clues[self.cause()];
        let is_its_exit = |clue: &Clue| clue.is_exit() && clue.thing == cause.thing;
        let missed_a_starting_server =
            cause.sense.is_unanswered && case.harms[self.cause()].phase == Some(Phase::Restart);
        missed_a_starting_server
            && cause.course.quiet_before <= FIRST_RESTARTS
            && self.is_over_within(case, FIRST_RESTARTS, is_its_exit)
    }

    /// A job says that it has nothing to do on a standby, and only its exit status is amiss.
    fn exits_by_design(&self, case: &Case) -> bool {
        let cause = &case.clues[self.cause()];
        let is_its_exit = |number: usize| case.clues[number].is_exit() && case.clues[number].thing == cause.thing;
        let mut harms = self.clues().filter(|&number| case.harms[number].counted() >= harm::FAILURE);
        cause.sense.leaves_it_to_the_primary
            && harms.all(|number| !case.asked.contains(&number) && (number == self.cause() || is_its_exit(number)))
    }

    /// Each harm that counts is of some kind, and ended so soon after the cause began.
    fn is_over_within(&self, case: &Case, time: Micros, is_such: impl Fn(&Clue) -> bool) -> bool {
        let began = case.clues[self.cause()].onset();
        let is_soon_over = |number: usize| {
            let clue = &case.clues[number];
            let in_time = clue.course.span.zip(began).is_some_and(|(own, began)| own.last - began <= time);
            in_time && !clue.course.is_ongoing && is_such(clue) && !case.asked.contains(&number)
        };
        self.clues().filter(|&number| case.harms[number].counted() >= harm::FAILURE).all(is_soon_over)
    }

    fn has_passed_unfelt(&self, case: &Case) -> bool {
        let matters = |&number: &usize| case.harms[number].counted() >= harm::FAILURE;
        let has_passed = |number: usize| {
            !case.asked.contains(&number) && excuses::has_passed_unfelt(&case.clues[number], &case.grounds)
        };
        let cause = &case.clues[self.cause()];
        let gives_up = |link: &Link| {
            let effect = &case.clues[link.effect];
            link.tie == Some(Tie::Quote)
                && effect.level > cause.level
                && effect.onset() >= cause.course.span.map(|span| span.last)
        };
        !self.links.iter().any(gives_up)
            && !matches!(cause.form, Form::Outage(how) if how.is_failure())
            && self.clues().filter(matters).all(has_passed)
    }

    pub fn verdict(&self, case: &Case) -> Verdict {
        let harm = case.harms[self.seed];
        match harm.phase {
            Some(phase) => Verdict::Expected(phase),
            None if self.has_settled(case) => Verdict::Expected(Phase::Install),
            None if harm.points >= harm::FAILURE
                && (self.is_brief_upkeep(case) || self.is_maintenance(case) || self.waited_for_a_start(case)) =>
            {
                Verdict::Expected(Phase::Restart)
            }
            None if harm.points >= harm::FAILURE && !self.has_passed_unfelt(case) && !self.exits_by_design(case) => {
                Verdict::Failure
            }
            None => Verdict::Minor,
        }
    }
}
