//! One time that a fault struck: its cause, what followed, and what it has in common with the other times.

use foldhash::HashSet;

use super::alternatives::ALTERNATIVES;
use super::case::Case;
use super::cover::AFTERMATH;
use super::{Alternative, Confidence, Hypothesis, Link, Tie, excuses, harm};
use crate::base::stamp::{MINUTE, Micros};
use crate::evidence::clue::{Clue, Deed, Form, key};
use crate::evidence::cluster::Trouble;
use crate::history::phases::Phase;
use crate::model::change::How;
use crate::model::thing::ThingKind;

/// Dependants reconnect and restart within this of a recovery. What goes on longer does not prolong the incident.
pub const LINGERING: Micros = 10 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Failure,
    Minor,
    Expected(Phase),
}

pub struct Occurrence {
    pub seed: usize,
    pub ranked: Vec<Hypothesis>,
    pub links: Vec<Link>,
    pub confidence: Confidence,
    pub alternatives: Vec<Alternative>,
}

impl Occurrence {
    pub fn new(case: &Case, seed: usize, mut ranked: Vec<Hypothesis>, links: Vec<Link>) -> Self {
        /// Only the fitting tool needs more than the best, to see every rival that could win.
        const KEPT_HYPOTHESES: usize = if cfg!(feature = "internals") { 150 } else { 1 };
        let is_deed_itself = seed == ranked[0].cause && matches!(case.clues[seed].form, Form::Change(_));
        let confidence = if is_deed_itself { Confidence::Shown } else { case.judge(&ranked) };
        let alternatives = if is_deed_itself { Vec::new() } else { case.alternatives(&ranked, confidence) };
        ranked.truncate(KEPT_HYPOTHESES);
        ranked.shrink_to_fit();
        Self { seed, ranked, links, confidence, alternatives }
    }

    pub fn cause(&self) -> usize {
        self.ranked[0].cause
    }

    /// The failure that came of a cause which nobody feels itself.
    pub fn outcome(&self, case: &Case) -> Option<usize> {
        self.ranked[0]
            .via
            .filter(|&via| case.clues[self.cause()].harms_only_through_another() && !case.clues[via].is_exit())
    }

    pub fn clues(&self) -> impl Iterator<Item = usize> {
        [self.cause()].into_iter().chain(self.links.iter().map(|link| link.effect))
    }

    /// Each link comes after the one that it follows from.
    pub fn tied_clues(&self) -> HashSet<usize> {
        let is_more_than_time =
            |tie: Tie| tie.is_shown() || matches!(tie, Tie::Machine | Tie::Site | Tie::Rule | Tie::Habit);
        let mut tied: HashSet<usize> = [self.cause(), self.seed].into_iter().collect();
        for link in self.links.iter().filter(|link| link.tie.is_some_and(is_more_than_time)) {
            tied.extend(tied.contains(&link.from).then_some(link.effect));
        }
        tied
    }

    pub fn as_effects_of(&self, cause: usize, case: &Case) -> Vec<Link> {
        let own = Link { effect: self.cause(), from: cause, tie: case.ties(cause, self.cause()).strongest() };
        [own].into_iter().chain(self.links.iter().copied()).filter(|link| link.effect != cause).collect()
    }

    /// A failure that was taken for its effect, but gave a reason of its own and came first, may be the fault after all.
    pub fn offer(&mut self, case: &Case, joined: &Self) {
        let (cause, other) = (self.cause(), joined.cause());
        let is_a_rival = joined.confidence != Confidence::Unknown && case.lag(other, cause) > Some(0);
        let mut told = [cause].into_iter().chain(self.alternatives.iter().map(|offered| offered.cause));
        if is_a_rival && !told.any(|told| case.is_same_story(told, other)) {
            self.alternatives.insert(0, Alternative { cause: other, confidence: Confidence::Likely });
            self.alternatives.truncate(ALTERNATIVES);
        }
    }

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
        /// The kubelet's first three back-offs are over within this.
        const FIRST_RESTARTS: Micros = 2 * MINUTE;
        let cause = &case.clues[self.cause()];
        let is_its_exit = |clue: &Clue| clue.is_exit() && clue.thing == cause.thing;
        let missed_a_starting_server =
            cause.sense.is_unanswered && case.harms[self.cause()].phase == Some(Phase::Restart);
        missed_a_starting_server
            && cause.course.quiet_before <= FIRST_RESTARTS
            && self.is_over_within(case, FIRST_RESTARTS, is_its_exit)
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
            None if harm.points >= harm::FAILURE && !self.has_passed_unfelt(case) => Verdict::Failure,
            None => Verdict::Minor,
        }
    }
}

/// Equal for the occurrences of one fault. A fault of a machine is that machine's own.
pub fn identity(case: &Case, cause: usize) -> impl Ord + use<> {
    let (clue, entry) = (&case.clues[cause], &case.system[case.clues[cause].thing]);
    let what = clue
        .rule
        .map(|rule| rule as u64)
        .or(clue.keys.clauses.last().copied().filter(|_| !clue.sense.is_symptom))
        .or(clue.signature);
    let what = what.filter(|_| !clue.is_stated() || entry.owner.is_none());
    let condition = || {
        case.grounds.evidence.exhibits[cause]
            .headline
            .as_deref()
            .filter(|_| entry.thing.kind == ThingKind::Operator)
            .map(key)
    };
    // There are many ways to say that something did not answer.
    let only_misses_another = clue.sense.is_unanswered && clue.sense.is_symptom && !clue.blames.is_empty();
    let what = condition().or(what).filter(|_| !only_misses_another);
    let first_crash = case.first_of_joint_crash(cause);
    let what = first_crash.map(|first| first as u64).or(what).filter(|_| clue.form != Form::SlowAnswers);
    let whose = match clue.form {
        _ if first_crash.is_some() => None,
        Form::Trouble(Trouble::Frozen) | Form::SlowAnswers if entry.family.is_some() => entry.family,
        Form::Message if clue.sense.is_grave && entry.thing.kind == ThingKind::Device => {
            Some(case.first_device_to_break_with(cause))
        }
        Form::Message if clue.sense.is_grave => case.system.carries_host(clue.thing).then_some(clue.thing),
        // Each run of a job has a workload of its own.
        Form::Message if entry.thing.kind == ThingKind::Pod && clue.sense.loses_work && clue.course.ends_its_log => {
            None
        }
        // The pods of a pipeline have no workload, and meet one known fault each under a name of its own.
        Form::Message if entry.thing.kind == ThingKind::Pod && clue.rule.is_some() && clue.course.count == 1 => {
            entry.owner.filter(|&owner| owner != clue.thing)
        }
        Form::Message if !clue.sense.is_exit => clue
            .blames
            .first()
            .map(|&(thing, _)| case.system[thing].family.unwrap_or(thing))
            .or(entry.family)
            .or(entry.owner),
        Form::Trouble(_)
            if matches!(
                entry.thing.kind,
                ThingKind::Csr | ThingKind::Node | ThingKind::Operator | ThingKind::Resource
            ) =>
        {
            None
        }
        Form::Change(_) | Form::Trouble(Trouble::Pending) => None,
        _ => entry.owner.or(Some(clue.thing)),
    };
    (case.grounds.site(clue), clue.form, what, whose, entry.thing.kind)
}
