//! One time that a fault struck: its cause, what followed, and what it has in common with the other times.

use foldhash::HashSet;

use super::alternatives::ALTERNATIVES;
use super::case::Case;
use super::{Alternative, Confidence, Hypothesis, Link, Tie};
use crate::base::stamp::{MINUTE, Micros};
use crate::evidence::clue::{Form, key};
use crate::evidence::cluster::Trouble;
use crate::model::thing::ThingKind;

/// Dependants reconnect and restart within this of a recovery. What goes on longer does not prolong the incident.
pub const LINGERING: Micros = 10 * MINUTE;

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
