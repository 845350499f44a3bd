//! A rule traces the best hypothesis to a rival. What else shows that it did so this time?

use super::case::Case;
use super::cover::had_blown_over;
use super::hypothesis::{LONGEST_REACH, ONE_WAVE};
use super::rhythm;
use super::ties::{SLACK, Tie, Ties};
use crate::base::stamp::{MINUTE, Micros};
use crate::evidence::clue::Form;
use crate::history::phases::Phase;

impl Case<'_> {
    /// Their ties, if the one gives a reason that a rule knows to lead to the other.
    fn known_to_lead_to(&self, fault: usize, best: usize) -> Option<Ties> {
        let (said, ties) = (&self.clues[fault], self.ties(fault, best));
        let is_a_reason = said.sense.gives_reason && !said.sense.is_clients_fault && !said.course.is_steady;
        let is_known = said.rule != self.clues[best].rule && ties.has(Tie::Rule);
        (is_a_reason && is_known && !self.is_of_another_part(fault, best)).then_some(ties)
    }

    /// It came once and well before, and names a queue, a pool or an account of which the harm says nothing.
    fn is_of_another_part(&self, suspect: usize, harm: usize) -> bool {
        let (clue, is_about_it) = (&self.clues[suspect], self.ties(suspect, harm).share_words());
        let holds_on = clue.sense.is_grave || clue.course.held.is_some() || self.system.carries_host(clue.thing);
        clue.is_lone()
            && clue.sense.names_the_part
            && !holds_on
            && !is_about_it
            && self.lag(suspect, harm) > Some(ONE_WAVE)
    }

    /// It came first in the very request that failed.
    pub fn is_its_known_cause_in_the_request(&self, fault: usize, best: usize) -> bool {
        let came_first = self.lag(fault, best).is_some_and(|lag| lag >= -SLACK);
        came_first && self.known_to_lead_to(fault, best).is_some_and(|ties| ties.has(Tie::Request))
    }

    /// A rule knows it for an effect, and a daemon that its writer needs had gone down not long before, for good.
    pub fn is_down_behind_it(&self, outage: usize, best: usize) -> bool {
        let (down, told) = (&self.clues[outage], &self.clues[best]);
        let stays_down = matches!(down.form, Form::Outage(_)) && down.course.is_ongoing && !down.sense.is_symptom;
        let came_first = self.lag(outage, best).is_some_and(|lag| (SLACK..=LONGEST_REACH).contains(&lag));
        stays_down
            && came_first
            && self.has_known_causes(best)
            && down.thing != told.thing
            && self.system.program(down.thing).is_some_and(|program| !program.clustered)
            && self.ties(outage, best).is_at_least(Tie::Peer)
    }

    pub fn has_known_causes(&self, number: usize) -> bool {
        self.clues[number].rule.is_some_and(|rule| !self.grounds.evidence.causes_of_rules[rule].is_empty())
    }

    /// The two come and go together, or both keep coming about one pod or instance.
    pub fn is_its_known_cause_in_step(&self, fault: usize, best: usize) -> bool {
        let both_go_on = [fault, best].iter().all(|&number| self.clues[number].course.is_ongoing);
        self.known_to_lead_to(fault, best)
            .is_some_and(|ties| ties.has(Tie::Together) || both_go_on && ties.has(Tie::Resource))
    }

    /// The upkeep that should have prevented it had failed time after time, and was due to fail again.
    pub fn has_built_up_to_it(&self, upkeep: usize, best: usize) -> bool {
        let [said, told] = [upkeep, best].map(|number| &self.clues[number]);
        let Some((span, onset)) = said.course.span.zip(told.onset()).filter(|_| said.sense.builds_up) else {
            return false;
        };
        let (ties, bursts) = (self.ties(upkeep, best), &said.course.bursts);
        let first = bursts.first().map_or(span.first, |&burst| burst.min(span.first));
        let last = bursts.last().map_or(span.last, |&burst| burst.max(span.last));
        let pauses = said.course.count.max(bursts.len() as u64).saturating_sub(1) as Micros;
        let was_still_coming = pauses > 0 && span.first < onset && onset - last <= 2 * (last - first) / pauses;
        let names_the_same = said.keys.names.iter().any(|name| told.keys.names.contains(name));
        let is_in_one_folder = said.keys.top_folder.is_some() && said.keys.top_folder == told.keys.top_folder;
        let is_on_its_host = ties.has(Tie::Neighbour)
            && (is_in_one_folder || self.system.carries_host(told.thing) && !said.sense.names_the_part);
        // A network plugin's rights are the same on every node.
        let spans_the_site = self.system.program(said.thing).is_some_and(|program| program.carries_calls);
        let is_there = is_on_its_host || ties.has(Tie::Process) || names_the_same || spans_the_site;
        said.rule != told.rule && ties.has(Tie::Rule) && was_still_coming && is_there
    }

    /// It is routine, and came just before where it can lead to this.
    pub fn is_its_prelude(&self, prelude: usize, best: usize) -> bool {
        let came_first = self.lag(prelude, best).is_some_and(|lag| (0..=5 * MINUTE).contains(&lag));
        let is_near = |ties: Ties| ties.without(Tie::Rule).strongest().is_some();
        self.clues[prelude].sense.is_prelude
            && came_first
            && !self.is_a_passing_pause(prelude, best)
            && self.known_to_lead_to(prelude, best).is_some_and(is_near)
    }

    /// A pause leaves nothing changed, and so explains a harm only if it keeps coming for as long.
    pub fn is_a_passing_pause(&self, prelude: usize, harm: usize) -> bool {
        let pause = &self.clues[prelude];
        pause.sense.is_prelude && pause.sense.tells_of_delay && !rhythm::lasts_as_long(pause, &self.clues[harm])
    }

    /// It was new on the same host not long before, and may have left something broken.
    pub fn is_its_known_cause_on_its_host(&self, fault: usize, best: usize) -> bool {
        let [said, told] = [fault, best].map(|number| &self.clues[number]);
        let [own, other] = [said, told].map(|clue| self.system[clue.thing].host);
        let came_first = self.lag(fault, best).is_some_and(|lag| (0..=LONGEST_REACH).contains(&lag));
        own.is_some()
            && own == other
            && came_first
            && !said.course.is_stray
            && !had_blown_over(said, told)
            && self.known_to_lead_to(fault, best).is_some()
    }

    /// A rule traces it to a fault of its own machine, which has held since the boot, keeps time with it, or is grave and keeps coming.
    pub fn is_its_known_cause_beneath(&self, fault: usize, best: usize) -> bool {
        let (said, told, ties) = (&self.clues[fault], &self.clues[best], self.ties(fault, best));
        let is_of_the_boot = self.harms[fault].phase == Some(Phase::Boot) && said.sense.gives_reason;
        let comes_with_each = ties.has(Tie::Together) && said.sense.gives_reason;
        let still_holds =
            is_of_the_boot || comes_with_each || said.sense.is_grave && !said.is_lone() && !said.course.is_steady;
        let came_first = self.lag(fault, best).is_some_and(|lag| lag >= -SLACK);
        let is_beneath = ties.has(Tie::Machine) && !self.system.carries_host(told.thing);
        said.rule != told.rule && ties.has(Tie::Rule) && is_beneath && still_holds && came_first
    }

    /// It says only that something failed, and a rule traces that to what the program behind it had said minutes before.
    pub fn is_a_known_cause_of_the_sign(&self, fault: usize, sign: usize) -> bool {
        let (said, told, ties) = (&self.clues[fault], &self.clues[sign], self.ties(fault, sign));
        let is_new = self.is_news(fault);
        let came_first = self.lag(fault, sign).is_some_and(|lag| (0..=5 * MINUTE).contains(&lag));
        let is_behind_it = ties.has(Tie::Rule) && ties.has_any(&[Tie::Process, Tie::Blame, Tie::Need, Tie::Habit]);
        let is_its_reason = (said.sense.gives_reason || said.sense.is_grave)
            && said.rule != told.rule
            && told.sense.is_symptom
            && !had_blown_over(said, told);
        is_its_reason && is_behind_it && is_new && came_first && !self.is_of_another_part(fault, sign)
    }

    /// Calls have gone unanswered ever since something was done that is known to cut them off, however orderly that was.
    pub fn is_what_cut_it_off(&self, fault: usize, sign: usize) -> bool {
        let (said, told) = (&self.clues[fault], &self.clues[sign]);
        let is_just_before = self.lag(fault, sign).is_some_and(|lag| (0..=ONE_WAVE).contains(&lag));
        let stays_unanswered = told.sense.is_unanswered && told.sense.is_symptom && told.course.is_ongoing;
        let is_new = said.course.first_ever == said.onset() && self.system.is_host(said.thing);
        stays_unanswered && is_just_before && is_new && self.known_to_lead_to(fault, sign).is_some()
    }

    /// A program waits for a setting-up to end, which has failed on its host for a known reason.
    pub fn is_why_it_never_settled(&self, failure: usize, waiting: usize) -> bool {
        let (said, told) = (&self.clues[failure], &self.clues[waiting]);
        let is_known_cause = said.rule != told.rule && self.ties(failure, waiting).has(Tie::Rule);
        told.sense.settles && told.course.is_ongoing && said.sense.gives_reason && !said.sense.settles && is_known_cause
    }

    /// The host that its peers gave up on said at that moment what a rule knows to lead to it.
    pub fn is_why_it_was_fenced(&self, fault: usize, order: usize) -> bool {
        let (said, told) = (&self.clues[fault], &self.clues[order]);
        let is_its_own =
            told.is_logged() && self.system[said.thing].host == Some(told.thing) && said.thing != told.thing;
        let is_just_then = self.lag(fault, order).is_some_and(|lag| lag.abs() <= MINUTE);
        is_its_own && is_just_then && said.rule != told.rule && self.ties(fault, order).has(Tie::Rule)
    }
}
