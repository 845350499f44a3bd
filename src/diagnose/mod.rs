//! What harm was done, and which hypothesis explains it best? A pure function that writes no English.
//!
//! The heaviest harm that is not yet explained gathers its wave. Every suspect that the wave reaches is scored by
//! `features`, and the best covers all that follows from it. That repeats until no harm is left.

mod alternatives;
mod case;
mod chain;
mod confidence;
mod cover;
mod deeds;
mod deeper;
mod excuses;
mod features;
mod forerunners;
mod harm;
mod hypothesis;
mod incident;
mod known_causes;
mod lasting;
mod noise;
mod occurrence;
mod rhythm;
mod rivalry;
mod sequels;
mod source;
mod suspects;
mod ties;
mod verdict;
pub mod weights;

use rayon::prelude::*;

pub use alternatives::Alternative;
use case::Case;
pub use case::Grounds;
pub use confidence::Confidence;
pub use cover::Link;
pub use hypothesis::Hypothesis;
pub use incident::{FailedRequests, Incident, at_fault};
use occurrence::Occurrence;
pub use ties::Tie;
pub use verdict::Verdict;

use crate::base::limits::EXPLAINED_BLIPS;
use crate::evidence::clue::Form;

/// The one to read first comes first. `asked` are clues that count as harm whatever they say.
pub fn diagnose(grounds: Grounds, asked: &[usize]) -> Vec<Incident> {
    let case = Case::new(grounds, asked);
    let mut seeds: Vec<usize> = (0..case.clues.len()).filter(|&number| case.harms[number].points > 0.0).collect();
    seeds.sort_by(|&a, &b| {
        case.harms[b].counted().total_cmp(&case.harms[a].counted()).then(case.moment(a).cmp(&case.moment(b)))
    });
    // A deed that was asked about needs no cause, and explains whatever else tells of it.
    seeds.sort_by_key(|&seed| !(matches!(case.clues[seed].form, Form::Change(_)) && asked.contains(&seed)));
    incident::all(&case, cover_all(&case, &seeds))
}

/// The cause of one clue, whatever else went wrong.
pub fn explain(grounds: Grounds, symptom: usize, beside: &[usize]) -> Incident {
    let wave = [&[symptom], beside].concat();
    let case = Case::new(grounds, &wave);
    let mut wave = [
        wave,
        case.wave(symptom, |other| {
            case.moment(other) <= case.moment(symptom) && case.ties(other, symptom).is_at_least(Tie::Resource)
        }),
    ]
    .concat();
    let mut seen = foldhash::HashSet::default();
    wave.retain(|&harm| seen.insert(harm));
    let ranked = case.hypotheses(&wave);
    let links = case.effects(&ranked[0], &wave, |other| wave.contains(&other));
    incident::of(&case, vec![Occurrence::new(&case, symptom, ranked, links)], Some(symptom))
}

/// Each seed in turn, unless an earlier one's cause has covered it. The next few are explained in parallel on the
/// chance that it has not, and more at a time while that pays.
fn cover_all(case: &Case, seeds: &[usize]) -> Vec<Occurrence> {
    /// More would gain nothing, and each holds all its hypotheses.
    const MOST_AHEAD: usize = 32;
    let (mut occurrences, mut covered) = (Vec::new(), vec![false; case.clues.len()]);
    let (mut waiting, mut ahead, mut blips) = (seeds.iter().copied().peekable(), 1, 0);
    let is_blip = |seed: usize| case.harms[seed].counted() < harm::FAILURE;
    let seeks_cause = |seed: usize, blips: usize| !is_blip(seed) || blips < EXPLAINED_BLIPS;
    while waiting.peek().is_some() {
        let next: Vec<usize> = waiting.by_ref().filter(|&seed| !covered[seed]).take(ahead).collect();
        let early = |&seed: &usize| seeks_cause(seed, blips).then(|| explain_wave(case, seed, &covered));
        let (explained, mut used): (Vec<_>, usize) = (next.par_iter().map(early).collect(), 0);
        for (seed, early) in next.into_iter().zip(explained) {
            if covered[seed] {
                continue;
            }
            let found = match early {
                _ if !seeks_cause(seed, blips) => occurrence(case, &[seed], vec![case.weigh(seed, &[seed])], &covered),
                Some(early) if early.still_holds(&covered) => {
                    used += 1;
                    early.found
                }
                _ => explain_wave(case, seed, &covered).found,
            };
            found.clues().for_each(|number| covered[number] = true);
            blips += usize::from(is_blip(seed));
            occurrences.push(found);
        }
        ahead = if 2 * used > ahead { (2 * ahead).min(MOST_AHEAD) } else { (ahead / 2).max(1) };
    }
    occurrences
}

/// A wave, with its cause and what follows from that.
struct Explained {
    wave: Vec<usize>,
    found: Occurrence,
}

impl Explained {
    /// It rests only on what it took, so it stands while nothing else has taken any of that.
    fn still_holds(&self, covered: &[bool]) -> bool {
        let effects = self.found.links.iter().map(|link| &link.effect);
        self.wave.iter().chain(effects).all(|&number| !covered[number])
    }
}

fn explain_wave(case: &Case, seed: usize, covered: &[bool]) -> Explained {
    let wave = case.wave(seed, |other| !covered[other]);
    let is_deed = matches!(case.clues[seed].form, Form::Change(_));
    let ranked = if is_deed { vec![case.weigh(seed, &wave)] } else { case.hypotheses(&wave) };
    Explained { found: occurrence(case, &wave, ranked, covered), wave }
}

fn occurrence(case: &Case, wave: &[usize], ranked: Vec<Hypothesis>, covered: &[bool]) -> Occurrence {
    let links = case.effects(&ranked[0], wave, |other| !covered[other]);
    Occurrence::new(case, wave[0], ranked, links)
}
