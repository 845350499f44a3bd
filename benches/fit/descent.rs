//! The weights under which the right hypotheses are likeliest, held near those that reasoning gives.

use logbraid::internals::Candidate;

use crate::cases::{Case, DRAWS};

const STEPS: usize = 300;
const STEP_SIZE: f64 = 0.03;
/// Moving a weight by one costs about as much as one doubtful case. The cases are few, and reasoning is worth many.
const PULL_TO_EXPECTED: f64 = 2.0;
/// A lead of so many points makes a hypothesis e times likelier. It is the scale on which `expected` was judged.
const POINTS_PER_E_FOLD: f64 = 1.5;
/// Some causes no feature can see. A case whose right answers have less than this chance pulls little.
const BEYOND_REACH: f64 = 0.05;
/// A set counts for at most so many cases, so that many alike do not outweigh the others.
const CASES_OF_A_SET: f64 = 30.0;

pub fn score(candidate: &Candidate, weights: &[f64]) -> f64 {
    candidate.features.iter().zip(weights).map(|(value, weight)| value * weight).sum()
}

fn odds<'c>(candidates: impl Iterator<Item = &'c Candidate>, weights: &[f64]) -> f64 {
    candidates.map(|candidate| (score(candidate, weights) / POINTS_PER_E_FOLD).exp()).sum()
}

/// The mean of each feature over some candidates, by their softmax.
fn mean<'c>(candidates: impl Iterator<Item = &'c Candidate>, weights: &[f64]) -> Vec<f64> {
    let (mut sums, mut total) = (vec![0.0; weights.len()], 0.0);
    for candidate in candidates {
        let odds = odds([candidate].into_iter(), weights);
        sums.iter_mut().zip(&candidate.features).for_each(|(sum, value)| *sum += odds * value);
        total += odds;
    }
    sums.into_iter().map(|sum| sum / total).collect()
}

pub fn fit(sets: &[&Vec<Case>], expected: &[f64]) -> Vec<f64> {
    let mut weights = expected.to_vec();
    for _ in 0..STEPS {
        let mut slope: Vec<f64> =
            weights.iter().zip(expected).map(|(weight, expected)| PULL_TO_EXPECTED * (expected - weight)).collect();
        for set in sets {
            let share = (CASES_OF_A_SET / set.len() as f64).min(1.0 / DRAWS.len() as f64);
            for case in set.iter().filter(|case| !case.candidates.is_empty()) {
                let right =
                    mean(case.candidates.iter().filter(|(_, is_right)| *is_right).map(|(found, _)| found), &weights);
                let all = mean(case.candidates.iter().map(|(found, _)| found), &weights);
                let chance =
                    odds(case.candidates.iter().filter(|(_, is_right)| *is_right).map(|(found, _)| found), &weights)
                        / odds(case.candidates.iter().map(|(found, _)| found), &weights);
                let share = share * chance / (chance + BEYOND_REACH);
                slope
                    .iter_mut()
                    .zip(right.iter().zip(all))
                    .for_each(|(slope, (right, all))| *slope += share * (right - all));
            }
        }
        weights.iter_mut().zip(slope).for_each(|(weight, slope)| *weight += STEP_SIZE * slope);
    }
    weights
}
