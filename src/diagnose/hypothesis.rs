//! Which suspect explains a wave of harm best?

use rayon::prelude::*;

use super::case::Case;
use super::cover::{AFTERMATH, had_blown_over};
use super::deeper::Step;
use super::features::its_writer_exits;
use super::rhythm;
use super::ties::{SLACK, Tie, Ties};
use super::weights::{FEATURES, STEP_FEATURES, WEIGHTS};
use crate::base::stamp::{MINUTE, Micros, SECOND};
use crate::evidence::clue::{Clue, Form};

/// The suspects of a wave are sought around its heaviest harms, and so many on each side of each.
const SEARCHED_HARMS: usize = 4;
const SUSPECTS_EACH_SIDE: usize = 80;
/// Fewer are weighed in less time than it takes to wake another thread.
const SUSPECTS_OF_A_THREAD: usize = 256;
/// More of one wave's harms say nothing new of its cause.
const WEIGHED_HARMS: usize = 32;
/// So many lesser errors, the nearest in time, are weighed with them.
const STEPPING_STONES: usize = 4;
/// A cause of its own is sought for so many of the best suspects.
const DEEPENED: usize = 2;
/// The victims of one fault notice it within their time-outs.
pub const ONE_WAVE: Micros = 90 * SECOND;
/// A request or a resource ties harms that lie so far apart. It is longer than Nova waits for a port.
pub const LONGEST_REACH: Micros = 30 * MINUTE;
/// A process that meets a fatal error is gone within this.
pub const DYING: Micros = 12 * SECOND;
/// What came so long before the harm, with none then, belongs to healthy times.
const HEALTHY_BEFORE: Micros = 20 * SECOND;

/// How one harm of a wave stands to a suspect.
pub struct Bond {
    pub harm: usize,
    /// Of the wave's points.
    share: f64,
    pub ties: Ties,
    pub fit: f64,
    pub lag: Option<Micros>,
    /// The suspect could as well follow from it.
    pub is_earlier_error: bool,
}

/// One suspect beside one wave.
pub struct Weighing<'a> {
    pub case: &'a Case<'a>,
    pub number: usize,
    pub clue: &'a Clue,
    pub bonds: Vec<Bond>,
    /// The share of the harm that went on long after the suspect was over.
    pub outlasted: f64,
}

impl Weighing<'_> {
    pub fn share(&self, of: impl Fn(&Bond) -> f64) -> f64 {
        self.bonds.iter().map(|bond| bond.share * of(bond)).sum()
    }

    fn tied(&self, tie: Tie) -> impl Iterator<Item = &Bond> {
        self.bonds.iter().filter(move |bond| bond.harm != self.number && bond.ties.has(tie))
    }

    /// How much of what is tied to it a line of its kind can explain. A status or a time-out only shows where to look.
    pub fn potency(&self) -> f64 {
        let sense = self.clue.sense;
        let of_its_kind = match () {
            () if self.clue.form.is_answer() || sense.is_harmless => 0.3,
            () if sense.is_clients_fault && self.case.harms[self.number].points < super::harm::FAILURE => 0.3,
            () if self.clue.form == Form::Message
                && !sense.complains
                && !self.clue.is_error()
                && !sense.is_last_word =>
            {
                0.5
            }
            () if sense.is_symptom && sense.has_traceback && self.is_followed_by_exit() => 1.0,
            () if sense.is_symptom && self.clue.form != Form::Silence => 0.6,
            () => 1.0,
        };
        of_its_kind * (1.0 - self.outlasted / 2.0)
    }

    /// How far its words count. However telling they are, they say little of a harm that they have little to do with.
    pub fn bearing(&self) -> f64 {
        const OF_A_STRANGER: f64 = 0.35;
        let keeps_time = |bond: &Bond| rhythm::lasts_as_long(self.clue, &self.case.clues[bond.harm]);
        let strength = |bond: &Bond| bond.ties.strength().max(if keeps_time(bond) { OF_A_STRANGER } else { 0.0 });
        (OF_A_STRANGER + 1.5 * self.share(|bond| strength(bond) * bond.fit)).min(1.0)
    }

    /// The best value among the other harms.
    pub fn most(&self, of: impl Fn(&Bond, &Clue) -> f64) -> f64 {
        self.bonds
            .iter()
            .filter(|bond| bond.harm != self.number)
            .map(|bond| of(bond, &self.case.clues[bond.harm]))
            .fold(0.0, f64::max)
    }

    pub fn share_tied(&self, tie: Tie) -> f64 {
        self.tied(tie).map(|bond| bond.share * bond.fit.sqrt()).sum::<f64>() * self.potency()
    }

    /// The best fit among the other harms that have this tie.
    pub fn best(&self, tie: Tie) -> f64 {
        self.tied(tie).map(|bond| bond.fit.sqrt()).fold(0.0, f64::max) * self.potency()
    }

    pub fn ends_with(&self, harm: &Clue) -> bool {
        let (own, other) = (&self.clue.course, &harm.course);
        let ends_together = own
            .span
            .zip(other.span)
            .is_some_and(|(own, other)| own.length() > SLACK && (own.last - other.last).abs() <= DYING);
        !own.is_steady && (ends_together || own.is_ongoing && other.is_ongoing)
    }

    pub fn came_earlier(&self) -> bool {
        let first_harm = self.bonds.iter().map(|bond| self.case.moment(bond.harm)).min();
        let (own, first_ever) = (self.clue.onset(), self.clue.course.first_ever);
        // A fault's first time may come long before its harm. A later time is no news.
        let is_first_time = first_ever.zip(own).is_none_or(|(first_ever, own)| own - first_ever <= SLACK);
        let began =
            if is_first_time { own.min(first_harm) } else { first_harm.filter(|&time| time < Micros::MAX).or(own) };
        first_ever.zip(began).is_some_and(|(first_ever, began)| began - first_ever > HEALTHY_BEFORE)
    }

    pub fn is_followed_by_exit(&self) -> bool {
        // What it mutters all day is not why it died.
        let said = if self.clue.is_error() || self.clue.course.bursts.is_empty() {
            &self.clue.course.moments
        } else {
            &self.clue.course.bursts
        };
        let ends_it = |bond: &Bond| {
            let exit = &self.case.clues[bond.harm];
            let is_in_time = self.clue.sense.is_last_word
                || is_right_before(said, exit)
                || exit.is_stated() && self.clue.course.is_ongoing;
            // A probe that kills a container, or only finds it unready, has said why already.
            let is_unexplained = !exit.sense.gives_reason || self.clue.sense.gives_reason;
            exit.thing == self.clue.thing && exit.is_exit() && is_in_time && is_unexplained
        };
        self.bonds.iter().any(ends_it)
    }
}

/// Whether any of the times lies in the last moments before an exit.
pub fn is_right_before(times: &[Micros], exit: &Clue) -> bool {
    exit.course.moments.iter().any(|end| times.iter().any(|time| (-SLACK..=DYING).contains(&(end - time))))
}

#[derive(Clone, Debug)]
pub struct Hypothesis {
    pub cause: usize,
    /// The suspect through which it explains the harm.
    pub via: Option<usize>,
    pub score: f64,
    /// For each row of the table of weights.
    pub features: Vec<f64>,
    /// The share of the wave that the bundle ties to it.
    pub shown_share: f64,
    /// Its writer exits on it.
    pub ends_its_writer: bool,
}

/// One for each weight, with zero for those that come after these.
fn row_of(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut row = vec![0.0; WEIGHTS.len()];
    row.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    row
}

pub fn score(features: &[f64]) -> f64 {
    WEIGHTS.iter().zip(features).map(|(weight, value)| weight.fitted * value).sum()
}

impl Case<'_> {
    /// The harms that seem to have one cause with the seed, the heaviest first.
    pub fn wave(&self, seed: usize, is_open: impl Fn(usize) -> bool) -> Vec<usize> {
        let least = self.harms[seed].counted().min(super::harm::FAILURE);
        let belongs = |&other: &usize| {
            let tied = |tie| self.ties(other, seed).is_at_least(tie) || self.ties(seed, other).is_at_least(tie);
            let is_close = match self.lag(other, seed) {
                Some(lag) if lag.abs() <= 2 * SLACK => tied(Tie::Peer),
                _ if matches!(self.clues[seed].form, Form::Change(_)) => false,
                Some(lag) if lag.abs() <= ONE_WAVE && self.are_under_way_together(other, seed) => tied(Tie::Together),
                Some(lag) => {
                    (0..=LONGEST_REACH).contains(&lag) && self.ties(other, seed).has_any(&[Tie::Request, Tie::Resource])
                }
                None => tied(Tie::Resource) && self.fit(other, seed).max(self.fit(seed, other)) > 0.5,
            };
            // A lesser error in the same request or about the same thing leads on to the cause.
            let is_stepping_stone = || {
                self.harms[other].phase.is_none()
                    && !self.clues[other].sense.is_clients_fault
                    && self.ties(other, seed).is_at_least(Tie::Resource)
                    && !self.ties(other, seed).has(Tie::Process)
            };
            let is_later_fault = had_blown_over(&self.clues[seed], &self.clues[other]);
            other != seed
                && is_close
                && !is_later_fault
                && (self.harms[other].counted() >= least || is_stepping_stone())
        };
        let mut near = [self.suspects(seed, SUSPECTS_EACH_SIDE), self.dependants(seed, SUSPECTS_EACH_SIDE)].concat();
        near.sort_unstable();
        near.dedup();
        near.retain(|other| self.harms[*other].points > 0.0 && is_open(*other) && belongs(other));
        near.sort_by(|&a, &b| {
            self.harms[b].counted().total_cmp(&self.harms[a].counted()).then(self.moment(a).cmp(&self.moment(b)))
        });
        let mut stones =
            near.split_off(near.iter().position(|&other| self.harms[other].counted() < least).unwrap_or(near.len()));
        stones.sort_by_key(|&other| self.moment(other).abs_diff(self.moment(seed)));
        near.extend(stones.into_iter().take(STEPPING_STONES));
        [seed].into_iter().chain(near).take(WEIGHED_HARMS).collect()
    }

    fn are_under_way_together(&self, a: usize, b: usize) -> bool {
        let spans = self.clues[a].course.span.zip(self.clues[b].course.span);
        spans.is_none_or(|(a, b)| a.widened(AFTERMATH, AFTERMATH).overlaps(b))
    }

    /// The best first.
    pub fn hypotheses(&self, wave: &[usize]) -> Vec<Hypothesis> {
        let earliest = wave.iter().min_by_key(|&&harm| self.moment(harm));
        let searched = wave.iter().take(SEARCHED_HARMS).chain(earliest);
        let mut suspects: Vec<usize> =
            searched.flat_map(|&harm| self.suspects(harm, SUSPECTS_EACH_SIDE)).chain(wave.iter().copied()).collect();
        suspects.sort_unstable();
        suspects.dedup();
        let mut all: Vec<Hypothesis> = suspects
            .into_par_iter()
            .with_min_len(SUSPECTS_OF_A_THREAD)
            .filter(|&suspect| self.is_within_reach(suspect, wave))
            .map(|suspect| self.weigh(suspect, wave))
            .collect();
        self.rank(&mut all);
        let deeper: Vec<Hypothesis> = all.iter().take(DEEPENED).flat_map(|upper| self.beneath(upper)).collect();
        let is_wait = self.clues[wave[0]].form.is_wait();
        all.extend(deeper.into_iter().filter(|lower| !is_wait || !self.clues[lower.cause].sense.is_clients_fault));
        self.rank(&mut all);
        let mut known = all.first().map_or(Vec::new(), |best| self.known_causes_beside(best.cause));
        known.retain(|&cause| all.iter().all(|weighed| weighed.cause != cause));
        all.extend(known.into_iter().map(|cause| self.weigh(cause, wave)));
        self.rank(&mut all[1..]);
        self.weigh_against_the_best(&mut all);
        let mut seen = foldhash::HashSet::default();
        all.retain(|hypothesis| seen.insert((hypothesis.cause, hypothesis.via.is_some())));
        all
    }

    fn rank(&self, all: &mut [Hypothesis]) {
        all.sort_by(|a, b| b.score.total_cmp(&a.score).then(self.moment(a.cause).cmp(&self.moment(b.cause))));
    }

    /// What may have caused a suspect has that one's merits, and those of the step.
    fn beneath(&self, upper: &Hypothesis) -> Vec<Hypothesis> {
        let step_to = |lower: usize| {
            let step = Step::new(self, upper.cause, lower).filter(|_| self.is_within_reach(lower, &[upper.cause]))?;
            let own = upper.features[..FEATURES.len()].iter().copied();
            let features = row_of(own.chain(STEP_FEATURES.iter().map(|feature| feature(&step))));
            let is_shown = self.is_shown_by(lower, self.ties(lower, upper.cause), upper.cause);
            let shown_share = upper.shown_share * f64::from(is_shown);
            Some(Hypothesis {
                cause: lower,
                via: Some(upper.cause),
                score: score(&features),
                shown_share,
                features,
                ends_its_writer: false,
            })
        };
        self.suspects(upper.cause, SUSPECTS_EACH_SIDE).into_iter().filter_map(step_to).collect()
    }

    /// Much can happen while a stoppage holds, so a path to it shows nothing of a harm that began long after.
    fn is_shown_by(&self, suspect: usize, ties: Ties, harm: usize) -> bool {
        const SOON_AFTER: Micros = 10 * MINUTE;
        let is_late = self.holds_up(suspect, harm) && self.lag(suspect, harm) > Some(SOON_AFTER);
        // Anything may happen on a host, so running there shows only what is known to lead to the harm or keeps time with it.
        let is_beneath = ties.has(Tie::Machine) && (ties.has(Tie::Rule) || ties.has(Tie::Together));
        !is_late && (ties.strongest().is_some_and(Tie::is_shown) || is_beneath)
    }

    pub fn weigh(&self, suspect: usize, wave: &[usize]) -> Hypothesis {
        let total: f64 = wave.iter().map(|&harm| self.harms[harm].points).sum();
        let bond = |&harm: &usize| {
            let (ties, lag, other) = (self.ties(suspect, harm), self.lag(suspect, harm), &self.clues[harm]);
            let could_be_its_cause = || {
                other.form == Form::Message
                    && !other.sense.is_symptom
                    && !other.sense.is_exit
                    && self.ties(harm, suspect).is_at_least(Tie::Resource)
            };
            let is_earlier_error = lag.is_some_and(|lag| lag < 0 || lag == 0 && harm < suspect && other.is_logged())
                && could_be_its_cause();
            Bond {
                harm,
                share: self.harms[harm].points / total,
                ties,
                fit: self.fit(suspect, harm),
                lag,
                is_earlier_error,
            }
        };
        let (clue, bonds): (_, Vec<Bond>) = (&self.clues[suspect], wave.iter().map(bond).collect());
        let outlasted =
            bonds.iter().filter(|bond| rhythm::outlasts(&self.clues[bond.harm], clue)).map(|bond| bond.share).sum();
        let weighing = Weighing { case: self, number: suspect, clue, bonds, outlasted };
        let features = row_of(FEATURES.iter().map(|feature| feature(&weighing)));
        Hypothesis {
            cause: suspect,
            via: None,
            ends_its_writer: its_writer_exits(&weighing) > 0.0,
            score: score(&features),
            shown_share: weighing
                .share(|bond| f64::from(bond.fit > 0.3 && self.is_shown_by(suspect, bond.ties, bond.harm))),
            features,
        }
    }
}
