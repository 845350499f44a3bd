//! What harm was done, and which hypothesis explains it best? A pure function that writes no English.
//!
//! The heaviest harm that is not yet explained gathers its wave. Every suspect that the wave reaches is scored by
//! `features`, and the best covers all that follows from it. That repeats until no harm is left.

mod alternatives;
mod case;
mod chain;
mod confidence;
mod cover;
mod deeper;
mod excuses;
mod features;
mod harm;
mod hypothesis;
mod incident;
mod occurrence;
mod rhythm;
mod sequels;
mod source;
mod suspects;
mod ties;
pub mod weights;

pub use alternatives::Alternative;
use case::Case;
pub use case::Grounds;
pub use confidence::Confidence;
pub use cover::Link;
pub use hypothesis::Hypothesis;
pub use incident::{Incident, at_fault};
use occurrence::Occurrence;
pub use occurrence::Verdict;
pub use ties::Tie;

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
    let (mut occurrences, mut covered, mut blips) = (Vec::new(), vec![false; case.clues.len()], 0);
    for seed in seeds {
        if !covered[seed] {
            let is_blip = case.harms[seed].counted() < harm::FAILURE;
            blips += usize::from(is_blip);
            let found = occurrence(&case, seed, &covered, !is_blip || blips <= EXPLAINED_BLIPS);
            found.clues().for_each(|number| covered[number] = true);
            occurrences.push(found);
        }
    }
    incident::all(&case, occurrences)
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

fn occurrence(case: &Case, seed: usize, covered: &[bool], seeks_cause: bool) -> Occurrence {
    let wave = if seeks_cause { case.wave(seed, |other| !covered[other]) } else { vec![seed] };
    let is_deed = matches!(case.clues[seed].form, Form::Change(_));
    let ranked = if seeks_cause && !is_deed { case.hypotheses(&wave) } else { vec![case.weigh(seed, &wave)] };
    let links = case.effects(&ranked[0], &wave, |other| !covered[other]);
    Occurrence::new(case, seed, ranked, links)
}
