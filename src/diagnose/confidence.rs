//! How far can a hypothesis be trusted?

use serde::Serialize;

use super::case::Case;
use super::hypothesis::{Hypothesis, LONGEST_REACH};
use super::rhythm::SEVERAL;
use super::ties::{SLACK, Tie};
use crate::base::level::Level;
use crate::base::stamp::{MINUTE, Micros};
use crate::evidence::clue::{Clue, Form};
use crate::evidence::cluster::Trouble;
use crate::model::change::How;

/// `shown` needs this lead over the best other story. A larger one makes it rarer, and no more often right.
const CLEAR_LEAD: f64 = 0.9;
/// One feature more or less could have put a rival first that is no further behind than this.
pub const CLOSE_RACE: f64 = 2.0;
/// An error that gives a reason scores less than this by its own words. The rest must come from other records.
const BORNE_OUT: f64 = 14.0;
/// Where a rule knows failures that lead to it, one of those may be logged in unknown words, and so more is needed.
const BEYOND_DOUBT: f64 = 17.0;
/// An error that gives a reason, and is the harm or begins with it, scores at least this.
const TELLING: f64 = 11.0;
/// What may lie behind a cause is sought among so many clues on each side of it.
const NEAREST: usize = 80;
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

/// What was not found, who made it wait, or what kept a setting-up from its end?
fn leaves_a_question(clue: &Clue) -> bool {
    let sense = clue.sense;
    sense.is_vague || sense.settles || sense.tells_of_delay && !sense.is_grave && clue.is_logged()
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
            || first.thing == second.thing && self.ties(a, b).has(Tie::Rule)
            || first.thing == second.thing && first.onset() == second.onset() && self.end_alike(a, b);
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

    /// They differ only in what comes before the last colon, as where a library and its program each print one error.
    pub fn end_alike(&self, a: usize, b: usize) -> bool {
        let end = |number: usize| self.grounds.evidence.exhibits[number].words.rsplit_once(": ").map(|(_, end)| end);
        end(a).is_some() && end(a) == end(b)
    }

    /// Whether something of another story that `is_such` was new at its site within a time before it.
    fn follows_news(&self, cause: usize, within: Micros, is_such: impl Fn(&Clue) -> bool) -> bool {
        let is_earlier_news = |other: usize| {
            let clue = &self.clues[other];
            let is_usual =
                clue.course.is_steady || clue.course.is_stray || clue.sense.is_harmless || clue.sense.is_clients_fault;
            // Real logs always hold some, as of settings at each start.
            let is_a_grumble = clue.is_plain_warning()
                && clue.course.count < SEVERAL
                && !self.ties(other, cause).without(Tie::Process).is_at_least(Tie::Name);
            let came_first = self.lag(other, cause).is_some_and(|lag| (1..within).contains(&lag));
            !is_a_grumble && !is_usual && came_first && is_such(clue) && !self.is_same_story(other, cause)
        };
        self.around(cause, NEAREST).into_iter().any(is_earlier_news)
    }

    /// A fault that a rule knows to lead to it has been there all along.
    fn rests_on_a_standing_fault(&self, cause: usize) -> bool {
        let stands_beneath = |other: usize| {
            let fault = &self.clues[other];
            let is_known = self.ties(other, cause).has(Tie::Rule) && fault.rule != self.clues[cause].rule;
            is_known && fault.sense.gives_reason && fault.course.is_steady && fault.course.is_ongoing
        };
        self.around(cause, NEAREST).into_iter().any(stands_beneath)
    }

    /// What came first says more of whether a fault lies deeper than a score does.
    fn is_the_root(&self, best: &Hypothesis, lead: f64) -> bool {
        const SHORTLY_BEFORE: Micros = 10 * MINUTE;
        let clue = &self.clues[best.cause];
        let is_anothers_complaint = |other: &Clue| {
            other.form == Form::Message && other.sense.complains && !other.sense.is_symptom && other.thing != clue.thing
        };
        let complains_first = !self.follows_news(best.cause, SHORTLY_BEFORE, is_anothers_complaint);
        let is_a_fault = |other: &Clue| says_why(other) && (other.is_error() || other.rule.is_some());
        let is_the_first_reason = !self.follows_news(best.cause, LONGEST_REACH, is_a_fault);
        // What a program lacks just after it missed a server is often what it would have got from there.
        let is_its_own_miss =
            |other: &Clue| other.thing == clue.thing && other.sense.is_unanswered && !other.blames.is_empty();
        let is_own_exception = clue.sense.has_traceback && clue.blames.is_empty() && lead >= 2.0 * CLOSE_RACE;
        let is_own_reason = (clue.sense.gives_reason && best.score >= TELLING || is_own_exception)
            && !self.has_known_causes(best.cause);
        let needed = if self.has_known_causes(best.cause) { BEYOND_DOUBT } else { BORNE_OUT };
        let is_borne_out = best.score >= needed || clue.sense.is_last_word;
        is_the_first_reason
            && (is_borne_out || complains_first && (is_own_reason || best.ends_its_writer))
            && !self.rests_on_a_standing_fault(best.cause)
            && !self.follows_news(best.cause, MINUTE, is_its_own_miss)
    }

    pub fn is_rival(&self, rival: &Hypothesis, best: &Hypothesis) -> bool {
        let other = &self.clues[rival.cause];
        let is_mere_result = other.form.is_answer() || other.is_routine() && best.score - rival.score > CLOSE_RACE;
        !is_mere_result && !self.is_same_story(best.cause, rival.cause)
    }

    /// `ranked` has the best first.
    pub fn judge(&self, ranked: &[Hypothesis]) -> Confidence {
        let (best, clue) = (&ranked[0], &self.clues[ranked[0].cause]);
        let runner_up = ranked[1..].iter().find(|rival| self.is_rival(rival, best));
        let lead = runner_up.map_or(f64::INFINITY, |rival| best.score - rival.score);

        let is_shown = says_why(clue)
            && !leaves_a_question(clue)
            && best.shown_share >= SHOWN_SHARE
            && lead >= CLEAR_LEAD
            && (clue.is_stated() || self.is_the_root(best, lead))
            && self.stoppage_elsewhere(best.cause).is_none()
            && !self.follows_a_removal(ranked);
        if is_shown { Confidence::Shown } else { short_of_shown(clue) }
    }
}
