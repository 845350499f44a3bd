//! Which clues are worth weighing as the cause of a wave at all?

use super::case::Case;
use super::cover::{AFTERMATH, had_blown_over};
use super::harm::FAILURE;
use super::hypothesis::{LONGEST_REACH, ONE_WAVE};
use super::rhythm;
use super::ties::{SLACK, Tie};
use crate::base::level::Level;
use crate::evidence::clue::Form;
use crate::evidence::cluster::Trouble;
use crate::history::phases::Phase;
use crate::model::change::How;
use crate::system::ThingId;

impl Case<'_> {
    /// Whatever it says, it explains nothing that came long before it or after it, or that is no concern of its own.
    pub fn is_within_reach(&self, suspect: usize, wave: &[usize]) -> bool {
        let clue = &self.clues[suspect];
        let was_undone = |harm: usize| {
            clue.course.held.zip(self.clues[harm].onset()).is_some_and(|(held, onset)| onset > held.last + AFTERMATH)
        };
        let leads_to = |&harm: &usize| {
            self.ties(suspect, harm).has(Tie::Rule) && !was_undone(harm) && !self.is_a_passing_pause(suspect, harm)
        };
        if clue.sense.is_prelude && !wave.iter().any(leads_to) {
            return false;
        }
        // One that could not reach its server is not explained by the troubles of another of that server's clients.
        let is_anothers_client = |harm: usize| {
            let calls_it =
                |&(server, _): &(ThingId, _)| self.reach(clue.thing, server).is_some_and(|reach| reach.calls > 0);
            self.clues[harm].sense.is_unanswered
                && !clue.sense.removes
                && self.clues[harm].blames.iter().any(calls_it)
                && !self.ties(suspect, harm).is_at_least(Tie::Together)
                && !self.may_lie_behind_blame(harm, suspect)
        };
        let is_strangers = self.system.program(clue.thing).is_none();
        let is_strangers_slip = is_strangers && clue.is_lone() && !self.system.carries_host(clue.thing);
        let is_calm_pause = clue.course.held.is_some() && !clue.is_error() && !clue.sense.is_grave;
        let reaches = |&harm: &usize| match self.lag(suspect, harm) {
            _ if matches!(self.clues[harm].form, Form::Trouble(Trouble::Frozen) | Form::Change(_)) => suspect == harm,
            // The pod that took its place is up, since it answers.
            _ if clue.form == Form::Outage(How::Stopped) && self.answers_in_its_place(harm, suspect) => false,
            // A pause that its writer takes calmly does not end that writer.
            _ if is_calm_pause && self.clues[harm].is_exit() && self.clues[harm].thing == clue.thing => false,
            Some(_) if self.holds_up(suspect, harm) && self.ties(suspect, harm).is_at_least(Tie::Habit) => true,
            Some(lag) if lag < -ONE_WAVE || lag > LONGEST_REACH + clue.course.span.map_or(0, |span| span.length()) => {
                false
            }
            Some(_) if had_blown_over(clue, &self.clues[harm]) && !clue.sense.is_grave => {
                self.ties(suspect, harm).has_any(&[Tie::Request, Tie::Resource, Tie::Quote, Tie::Together])
            }
            Some(lag)
                if lag < -SLACK
                    && self.clues[harm].form == Form::Message
                    && clue.is_logged()
                    && !clue.sense.is_last_word =>
            {
                self.ties(suspect, harm).has_any(&[Tie::Request, Tie::Resource, Tie::Quote, Tie::Blame, Tie::Need])
            }
            Some(_) if is_strangers_slip && self.ties(suspect, harm).strongest().is_none() => false,
            Some(lag)
                if (-SLACK..=ONE_WAVE * 2).contains(&lag) && self.grounds.share_a_site(clue, &self.clues[harm]) =>
            {
                true
            }
            Some(_) if is_strangers_slip => self.ties(suspect, harm).is_at_least(Tie::Together),
            Some(_) => {
                self.ties(suspect, harm).is_at_least(Tie::Habit) || rhythm::lasts_as_long(clue, &self.clues[harm])
            }
            None => {
                self.fit(suspect, harm) > 0.3
                    && (self.ties(suspect, harm).is_at_least(Tie::Habit)
                        || self.harms[suspect].points >= FAILURE
                            && clue.course.span.is_some()
                            && !self.clues[harm].is_stated())
            }
        };
        // Any program logs something just before any harm.
        let is_routine = (clue.is_routine()
            || clue.sense.removes
            || clue.form == Form::Change(How::Deleted)
            || self.is_an_everyday_warning(suspect, wave[0])
            || self.is_start_up_chatter(suspect)
            || self.is_anothers_denial(suspect, wave[0])
            || self.is_idle_remark(suspect, wave[0]))
            && !clue.sense.is_last_word;
        let singles_it_out = |&harm: &usize| {
            self.ties(suspect, harm).has_any(&[Tie::Itself, Tie::Resource, Tie::Name, Tie::Together])
                || clue.sense.tells_of_delay && self.clues[harm].form == Form::SlowAnswers
        };
        // Optional units fail at every boot, and nothing misses them.
        let is_strangers_exit = is_strangers && clue.is_exit();
        let is_missed = |&harm: &usize| {
            (harm != suspect || harm == wave[0]) && self.ties(suspect, harm).without(Tie::Rule).is_at_least(Tie::Peer)
        };
        // A server that turns one client down has not failed the others.
        let is_mere_refusal = clue.sense.is_clients_fault && self.harms[suspect].points < FAILURE;
        let was_refused = |harm: &usize| singles_it_out(harm) || self.ties(suspect, *harm).is_at_least(Tie::Quote);
        wave.iter().any(reaches)
            && (!is_mere_refusal || wave.iter().any(was_refused) && !self.clues[wave[0]].form.is_wait())
            && !is_anothers_client(wave[0])
            && !self.are_alike_devices(suspect, wave[0])
            && (!is_routine || wave.iter().any(singles_it_out))
            && (!is_strangers_exit || wave.iter().any(is_missed))
    }

    /// A mild complaint, made once or at info, that the system had lived with for a while or that belongs to a shutdown.
    fn is_idle_remark(&self, number: usize, harm: usize) -> bool {
        let clue = &self.clues[number];
        let is_telling = clue.is_error() || clue.rule.is_some() || clue.sense.gives_reason || clue.sense.is_symptom;
        let is_slight = clue.is_lone() || clue.form == Form::Message && clue.level < Some(Level::Warn);
        let is_of_shutdown = self.harms[number].phase == Some(Phase::Shutdown) && clue.level < Some(Level::Warn);
        is_slight && (is_of_shutdown || !is_telling && self.lag(number, harm) > Some(AFTERMATH))
    }

    /// Any host with containers or snaps logs denials, and this harm is a known one of another kind.
    fn is_anothers_denial(&self, number: usize, harm: usize) -> bool {
        let effect = &self.clues[harm];
        let is_of_another_kind = effect.rule.is_some() && !effect.sense.was_denied && !effect.is_exit();
        self.clues[number].sense.denies && is_of_another_kind && !self.ties(number, harm).has(Tie::Rule)
    }

    fn answers_in_its_place(&self, harm: usize, stop: usize) -> bool {
        let (answer, [old, new]) = (&self.clues[harm], [stop, harm].map(|clue| self.clues[clue].thing));
        let is_same_workload = self.system[old].owner.is_some() && self.system[old].owner == self.system[new].owner;
        matches!(answer.form, Form::Answer(..500)) && old != new && is_same_workload
    }

    /// It comes now and then all day, and a busy program always has one just before a harm.
    fn is_an_everyday_warning(&self, number: usize, harm: usize) -> bool {
        let clue = &self.clues[number];
        clue.is_plain_warning() && (clue.course.is_stray || clue.course.is_steady) && !self.clues[harm].course.is_steady
    }

    /// Programs grumble at each start about settings with which they then run well. What stands at the very top of a
    /// log that goes on is such a grumble, however it is worded.
    pub fn is_start_up_chatter(&self, number: usize) -> bool {
        let clue = &self.clues[number];
        let is_telling = clue.is_error() || clue.sense.gives_reason || clue.sense.is_symptom;
        let is_mild = self.harms[number].phase == Some(Phase::Restart) && !is_telling;
        let is_opening = clue.is_lone() && clue.course.opens_its_log;
        clue.form == Form::Message && clue.rule.is_none() && (is_mild || is_opening)
    }
}
