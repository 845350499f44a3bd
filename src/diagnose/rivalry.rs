//! A harm scores highly as its own cause, so its rivals are also weighed by how they stand to it.

use super::case::Case;
use super::hypothesis::{Hypothesis, score};
use super::weights::{FEATURES, FORERUNNER_SIGNS, SOURCE_SIGNS, STEP_FEATURES, Sign};

/// A caller may quote its server, and that miss a file.
const STEPS_TO_THE_SOURCE: usize = 2;
/// Where each table's rows begin among the weights.
const SOURCE_ROWS: usize = FEATURES.len() + STEP_FEATURES.len();
const FORERUNNER_ROWS: usize = SOURCE_ROWS + SOURCE_SIGNS.len();

fn insert(ranked: &mut Vec<Hypothesis>, hypothesis: Hypothesis) {
    let position = ranked.iter().position(|other| other.score < hypothesis.score).unwrap_or(ranked.len());
    ranked.insert(position, hypothesis);
}

impl Case<'_> {
    /// `ranked` has the best first, before and after.
    pub fn weigh_against_the_best(&self, ranked: &mut Vec<Hypothesis>) {
        for _ in 0..STEPS_TO_THE_SOURCE {
            let Some(source) = self.source(ranked) else { break };
            insert(ranked, source);
        }
        if let Some(forerunner) = self.forerunner(ranked) {
            insert(ranked, forerunner);
        }
    }

    /// The best rival that the best only passes on. It has that one's merits, and those of the signs.
    fn source(&self, ranked: &[Hypothesis]) -> Option<Hypothesis> {
        let (best, rival) = (ranked.first()?, self.first_with(SOURCE_SIGNS, ranked)?);
        let features = self.with_signs(&best.features, SOURCE_ROWS, SOURCE_SIGNS, rival, best);
        let via = if self.clues[rival.cause].harms_only_through_another() {
            Some(best.cause)
        } else {
            rival.via.or(self.clues[best.cause].is_exit().then_some(best.cause))
        };
        Some(Hypothesis { via, score: score(&features), features, ..*rival })
    }

    fn forerunner(&self, ranked: &[Hypothesis]) -> Option<Hypothesis> {
        let (best, rival) = (ranked.first()?, self.first_with(FORERUNNER_SIGNS, ranked)?);
        let features = self.with_signs(&rival.features, FORERUNNER_ROWS, FORERUNNER_SIGNS, rival, best);
        Some(Hypothesis { score: score(&features), features, ..*rival })
    }

    fn first_with<'r>(&self, signs: &[Sign], ranked: &'r [Hypothesis]) -> Option<&'r Hypothesis> {
        let best = ranked.first()?.cause;
        ranked.iter().find(|rival| rival.cause != best && signs.iter().any(|holds| holds(self, rival.cause, best)))
    }

    fn with_signs(
        &self,
        merits: &[f64],
        row: usize,
        signs: &[Sign],
        rival: &Hypothesis,
        best: &Hypothesis,
    ) -> Vec<f64> {
        let mut features = merits.to_vec();
        for (value, holds) in features[row..].iter_mut().zip(signs) {
            *value += f64::from(holds(self, rival.cause, best.cause));
        }
        features
    }
}
