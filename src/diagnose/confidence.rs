//! How far can a hypothesis be trusted?

use serde::Serialize;

use super::case::Case;
use super::hypothesis::{Hypothesis, LONGEST_REACH};
use super::rhythm::{self, SEVERAL};
use super::ties::{SLACK, Tie};
use crate::base::level::Level;
use crate::evidence::clue::{Clue, Form};
use crate::evidence::cluster::Trouble;
use crate::model::change::How;

/// `shown` needs this lead over the best other story. A larger one makes it rarer, and hardly more often right.
pub const CLEAR_LEAD: f64 = 2.0;
/// An error that gives a reason scores less than this by its own words. The rest must come from other records.
const BORNE_OUT: f64 = 14.0;
/// Where a rule knows failures that lead to it, one of those may be logged in unknown words, and so more is needed.
const BEYOND_DOUBT: f64 = 17.0;
/// The bundle must tie so much of the harm to the cause.
const SHOWN_SHARE: f64 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Shown,
    Likely,
    Unknown,
}

fn says_why(clue: &Clue) -> bool {
    let is_own_exception = clue.sense.has_traceback && !clue.sense.is_symptom;
    (clue.sense.gives_reason || is_own_exception) && !clue.sense.is_suspicion
}

/// A probe says how a pod fails, and the reason may lie deeper.
pub fn may_say_why(clue: &Clue) -> bool {
    let is_deed = matches!(
        clue.form,
        Form::Change(_)
            | Form::Outage(How::Stopped | How::Defragmented | How::Rebooted)
            | Form::Trouble(Trouble::Frozen)
    );
    says_why(clue)
        || is_deed
        || clue.sense.is_suspicion && clue.sense.gives_reason
        || (clue.sense.is_last_word || clue.level == Some(Level::Fatal) && !clue.is_exit()) && !clue.sense.is_symptom
}

pub fn short_of_shown(clue: &Clue) -> Confidence {
    if may_say_why(clue) { Confidence::Likely } else { Confidence::Unknown }
}

impl Case<'_> {
    /// Two lines that give one reason, or of which one only tells the other's result, are no rivals.
    pub fn is_same_story(&self, a: usize, b: usize) -> bool {
        let (first, second) = (&self.clues[a], &self.clues[b]);
        let quotes = self.ties(a, b).has(Tie::Quote) || self.ties(b, a).has(Tie::Quote);
        let is_alike = first.signature.is_some() && first.signature == second.signature
            || first.rule.is_some() && first.rule == second.rule
            || first.thing == second.thing && self.ties(a, b).has(Tie::Rule);
        let is_twin = first.is_stated()
            && first.form == second.form
            && self.system[first.thing].owner == self.system[second.thing].owner;
        let is_within = |outage: &Clue, other: &Clue| {
            let spans = outage
                .course
                .span
                .zip(other.course.span)
                .filter(|_| matches!(outage.form, Form::Outage(_)) && !outage.is_exit());
            outage.thing == other.thing
                && spans.is_some_and(|(outage, other)| outage.widened(SLACK, SLACK).contains(other.first))
        };
        a == b || is_within(first, second) || is_within(second, first) || quotes || is_alike || is_twin
    }

    /// Nothing else had begun to complain, which would suggest that the fault lies deeper.
    fn is_the_root(&self, cause: usize) -> bool {
        const NEAREST: usize = 60;
        let clue = &self.clues[cause];
        let is_loose_end = |other: usize| {
            let (loose, sense) = (&self.clues[other], self.clues[other].sense);
            let is_own_complaint = (sense.complains || loose.level >= Some(Level::Warn))
                && !sense.is_symptom
                && !sense.is_harmless
                && !sense.is_clients_fault;
            let keeps_coming = loose.form == Form::Message && !loose.course.is_steady && loose.course.count >= SEVERAL;
            let came_first = self.lag(other, cause).is_some_and(|lag| (1..LONGEST_REACH).contains(&lag));
            let is_known_to_lead_to_it = self.ties(other, cause).has(Tie::Rule) && loose.rule != clue.rule;
            let stands_beneath = is_known_to_lead_to_it && loose.course.is_steady && loose.course.is_ongoing;
            let is_known_fault = loose.rule.is_some()
                && sense.gives_reason
                && !sense.is_prelude
                && loose.course.first_ever == loose.onset();
            let struck_its_host = is_known_fault && came_first && self.ties(other, cause).has(Tie::Machine);
            is_own_complaint
                && (keeps_coming && came_first || stands_beneath || struck_its_host)
                && loose.thing != clue.thing
                && !self.is_same_story(other, cause)
                && !rhythm::outlasts(clue, loose)
        };
        !self.around(cause, NEAREST).into_iter().any(is_loose_end)
    }

    /// A program's own exception that has no close rival, and a container's last words, need no second witness.
    fn is_borne_out(&self, best: &Hypothesis, lead: f64) -> bool {
        let clue = &self.clues[best.cause];
        let has_known_causes = self.has_known_causes(best.cause);
        let is_own_exception = clue.sense.has_traceback && clue.blames.is_empty() && lead >= 2.0 * CLEAR_LEAD;
        let has_witness = best.score >= if has_known_causes { BEYOND_DOUBT } else { BORNE_OUT };
        has_witness || (is_own_exception || clue.sense.is_last_word) && !has_known_causes
    }

    pub fn is_rival(&self, rival: &Hypothesis, best: &Hypothesis) -> bool {
        let other = &self.clues[rival.cause];
        let is_mere_result = other.form.is_answer() || other.is_routine() && best.score - rival.score > CLEAR_LEAD;
        !is_mere_result && !self.is_same_story(best.cause, rival.cause)
    }

    /// `ranked` has the best first.
    pub fn judge(&self, ranked: &[Hypothesis]) -> Confidence {
        let (best, clue) = (&ranked[0], &self.clues[ranked[0].cause]);
        let runner_up = ranked[1..].iter().find(|rival| self.is_rival(rival, best));
        let lead = runner_up.map_or(f64::INFINITY, |rival| best.score - rival.score);
        // Where a setting-up never ends, the cause is whatever failed to complete it.
        let is_shown = says_why(clue)
            && !clue.sense.is_vague
            && !clue.sense.settles
            && best.shown_share >= SHOWN_SHARE
            && lead >= CLEAR_LEAD
            && (clue.is_stated() || self.is_borne_out(best, lead) && self.is_the_root(best.cause))
            && self.stoppage_elsewhere(best.cause).is_none()
            && !self.follows_a_removal(ranked);
        if is_shown { Confidence::Shown } else { short_of_shown(clue) }
    }
}
