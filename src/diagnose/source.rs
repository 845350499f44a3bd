//! Does the best hypothesis only pass on what a rival says? Each sign of that takes the rival first, and the best second.

use super::case::Case;
use super::harm::{FAILURE, is_crash_loop};
use super::hypothesis::{DYING, is_right_before};
use super::incident::at_fault;
use super::rhythm::SEVERAL;
use super::ties::{SLACK, Tie};
use crate::base::level::Level;
use crate::base::stamp::MINUTE;
use crate::evidence::clue::{Course, Form};
use crate::model::change::How;
use crate::model::thing::ThingKind;

impl Case<'_> {
    /// A server logged the error with which it answered, and its caller logged the same.
    pub fn is_quoted_by_caller(&self, server: usize, caller: usize) -> bool {
        let (said, told, ties) = (&self.clues[server], &self.clues[caller], self.ties(server, caller));
        let says_the_same = ties.has(Tie::Quote) || said.rule.is_some() && said.rule == told.rule;
        let says_no_less = said.is_error() && (said.sense.gives_reason || !told.sense.gives_reason);
        let is_called = ties.has_any(&[Tie::Request, Tie::Blame, Tie::Need, Tie::Habit]);
        let is_another_program = said.thing != told.thing && !ties.has(Tie::Peer) && !told.sense.is_grave;
        let is_just_before = self.lag(server, caller).is_some_and(|lag| (0..=DYING).contains(&lag));
        says_the_same && says_no_less && is_called && is_another_program && is_just_before
    }

    /// A server said once that it has stopped serving, and its callers have been told the same since.
    pub fn is_the_stoppage_that_it_meets(&self, server: usize, caller: usize) -> bool {
        let (said, told) = (&self.clues[server], &self.clues[caller]);
        let is_blamed = told.blames.iter().any(|&(blamed, _)| self.reach(blamed, said.thing).is_some());
        said.rule == told.rule && said.thing != told.thing && is_blamed && self.holds_up(server, caller)
    }

    /// A server tells its caller less than it logs of why it turned that very request down.
    pub fn is_why_it_was_refused(&self, server: usize, caller: usize) -> bool {
        let (said, ties) = (&self.clues[server], self.ties(server, caller));
        let is_refusal = said.form == Form::Message && said.sense.is_clients_fault && said.sense.gives_reason;
        let is_blamed = self.clues[caller].blames.iter().any(|&(blamed, _)| self.reach(blamed, said.thing).is_some());
        let begins_with_it = said.course.count >= SEVERAL
            && !said.course.is_steady
            && !said.course.is_stray
            && self.lag(server, caller).is_some_and(|lag| (0..=SLACK).contains(&lag));
        is_refusal
            && is_blamed
            && (ties.has(Tie::Request) || begins_with_it && said.rule.is_none())
            && said.thing != self.clues[caller].thing
    }

    /// A server logs its reason, and then the bare refusal or failed login with which it answers that request.
    pub fn is_why_it_refused(&self, reason: usize, refusal: usize) -> bool {
        let (said, told) = (&self.clues[reason], &self.clues[refusal]);
        let is_own_reason = said.thing == told.thing && said.sense.gives_reason && !said.sense.is_clients_fault;
        let ties = self.ties(reason, refusal);
        let is_known_to_its_kind = ties.has(Tie::Rule) && ties.has(Tie::Peer) && said.rule != told.rule;
        let keeps_coming = said.sense.gives_reason && said.course.count >= SEVERAL;
        let is_said_first = said.thing == told.thing && said.sense.gives_reason && !said.sense.fails_login;
        told.sense.fails_login
            && is_said_first
            && (ties.has(Tie::Request) || ties.has(Tie::Together))
            && self.lag(reason, refusal) >= Some(0)
            || told.sense.is_clients_fault
                && (is_own_reason && (ties.has(Tie::Request) || ties.has(Tie::Together))
                    || is_known_to_its_kind && keeps_coming)
    }

    /// A server tells a client only that its login failed, and logs a known reason just then or for as long as that lasts.
    pub fn is_why_its_login_failed(&self, server: usize, client: usize) -> bool {
        let (said, told) = (&self.clues[server], &self.clues[client]);
        let is_known_reason = said.rule.is_some() && said.sense.gives_reason && !said.sense.fails_login;
        let is_a_server = said.thing != told.thing
            && self.system.program(said.thing).is_some_and(|program| !program.serves.is_empty());
        let is_its_first =
            self.is_news(server) && self.lag(server, client).is_some_and(|lag| (0..=SLACK).contains(&lag));
        let ties = self.ties(server, client);
        let keeps_time = ties.has(Tie::Together) || is_its_first && (ties.has(Tie::Rule) || ties.has(Tie::Blame));
        told.sense.fails_login && is_known_reason && is_a_server && keeps_time
    }

    /// A program learns only that it may not. The kernel logs at that moment which policy forbids it.
    pub fn is_why_it_was_denied(&self, denial: usize, denied: usize) -> bool {
        let (said, told) = (&self.clues[denial], &self.clues[denied]);
        let begin_together = said.onset().zip(told.onset()).is_some_and(|(own, other)| (own - other).abs() <= SLACK);
        said.sense.denies && told.sense.was_denied && begin_together && self.ties(denial, denied).has(Tie::Neighbour)
    }

    /// A program complains without a reason for just as long as it gets no answer from a server.
    pub fn is_what_it_lacks_meanwhile(&self, miss: usize, complaint: usize) -> bool {
        let (said, told) = (&self.clues[miss], &self.clues[complaint]);
        let is_bare = self.is_mere_sign(complaint)
            && !told.sense.is_symptom
            && told.blames.is_empty()
            && told.is_error()
            && told.rule.is_none();
        let misses_a_server = said.sense.is_unanswered && said.is_error() && !said.blames.is_empty();
        // A call that follows each complaint is its report.
        let follows_each = said.course.count == told.course.count && self.lag(miss, complaint) < Some(0);
        is_bare
            && misses_a_server
            && !follows_each
            && said.thing == told.thing
            && self.ties(miss, complaint).has(Tie::Together)
    }

    /// What a program says all the time is no sign of anything, where it is also known to be unwell.
    pub fn is_its_own_complaint(&self, complaint: usize, chatter: usize) -> bool {
        let (said, told) = (&self.clues[complaint], &self.clues[chatter]);
        let is_chatter = told.is_routine() && told.course.count >= Course::FEW_RECORDS && !told.sense.tells_of_delay;
        is_chatter && said.thing == told.thing && self.harms[complaint].counted() >= FAILURE
    }

    /// A program learns only that its I/O failed. The kernel has just logged what happened to the device.
    pub fn is_why_its_file_failed(&self, fault: usize, victim: usize) -> bool {
        let (said, told) = (&self.clues[fault], &self.clues[victim]);
        let is_of_a_device = self.system[said.thing].thing.kind == ThingKind::Device && said.sense.is_grave;
        let is_just_before = self.lag(fault, victim).is_some_and(|lag| (-SLACK..=MINUTE).contains(&lag));
        let is_a_programs = told.sense.meets_bad_storage && !self.system.carries_host(told.thing);
        is_a_programs && is_of_a_device && is_just_before && self.ties(fault, victim).has(Tie::Machine)
    }

    /// It misses the very thing that the other took away.
    pub fn is_why_it_is_missing(&self, removal: usize, complaint: usize) -> bool {
        let (said, told) = (&self.clues[removal], &self.clues[complaint]);
        said.sense.removes && !told.sense.removes && said.keys.resources.first() == told.keys.resources.first()
    }

    /// It says only to look in the log that has the other.
    pub fn is_in_the_log_it_names(&self, detail: usize, error: usize) -> bool {
        let (said, told) = (&self.clues[detail], &self.clues[error]);
        let is_named = said.keys.resources.first().is_some_and(|log| told.keys.resources.contains(log));
        said.sense.is_referred_to && !told.sense.is_referred_to && is_named
    }

    /// A program passes on what its command printed, and then fails with nothing but the exit status.
    pub fn is_why_its_command_failed(&self, output: usize, failure: usize) -> bool {
        let (said, told) = (&self.clues[output], &self.clues[failure]);
        let is_bare = told.sense.is_symptom && told.sense.has_traceback && !told.sense.is_unanswered;
        let is_reason = said.sense.gives_reason && !said.sense.is_clients_fault && said.level >= Some(Level::Warn);
        let is_just_before =
            said.onset().zip(told.onset()).is_some_and(|(own, end)| (0..=MINUTE).contains(&(end - own)));
        is_bare && is_reason && is_just_before && said.thing == told.thing && said.course.count >= told.course.count
    }

    /// A program tells of one fault in several lines, of which this one says where it lies, or is known to lead to the other.
    pub fn is_more_exact(&self, rival: usize, best: usize) -> bool {
        let (said, told) = (&self.clues[rival], &self.clues[best]);
        let names_the_part = said.rule == told.rule && said.sense.names_the_part && !told.sense.names_the_part;
        let says_whom_it_missed = said.sense.is_unanswered && told.sense.is_symptom && !told.sense.is_unanswered;
        let leads_to_it = said.rule != told.rule
            && said.thing == told.thing
            && (said.sense.gives_reason || says_whom_it_missed)
            && self.ties(rival, best).has(Tie::Rule);
        let is_same_fault = self.lag(rival, best).is_some_and(|lag| lag.abs() <= DYING);
        (is_same_fault && names_the_part || (is_same_fault || self.holds_up(rival, best)) && leads_to_it)
            && told.is_logged()
    }

    /// Each time that a program says that it failed, it has just said why.
    pub fn is_the_reason_in_its_breath(&self, reason: usize, failure: usize) -> bool {
        let (said, told) = (&self.clues[reason], &self.clues[failure]);
        let says_less = !told.sense.gives_reason
            || told.sense.is_vague && !said.sense.is_vague
            || said.rule.is_some() && told.rule.is_none();
        let is_bare = told.form == Form::Message && says_less && !told.sense.has_traceback;
        let comes_with_each =
            said.course.count == told.course.count && (said.course.count >= SEVERAL || told.sense.is_vague);
        let lag = self.lag(reason, failure).filter(|lag| lag.abs() <= SLACK);
        let is_reason = said.sense.gives_reason && !said.sense.is_clients_fault;
        // An Event keeps whole seconds, and is about the pod where its writer's own line is not.
        let is_in_its_event =
            || told.sense.is_vague && told.sense.is_of_application && !said.sense.is_vague && said.is_error();
        let is_in_its_breath = said.thing == told.thing && lag >= Some(0) || lag.is_some() && is_in_its_event();
        is_bare && is_reason && comes_with_each && is_in_its_breath
    }

    /// Another program complains of something of its own just before each time that this one does, and rests on it in no way.
    pub fn comes_before_it_each_time(&self, earlier: usize, later: usize) -> bool {
        let (said, told) = (&self.clues[earlier], &self.clues[later]);
        let is_its_own = said.form == Form::Message
            && (said.sense.gives_reason || said.is_error())
            && !(said.sense.fails_login || said.sense.is_vague && told.sense.gives_reason && !told.sense.is_vague)
            && !(said.sense.is_symptom || said.sense.is_harmless || said.sense.is_clients_fault || said.is_exit());
        let ties = self.ties(earlier, later);
        let is_beyond_chance = said.course.count > SEVERAL || ties.has(Tie::Name);
        let is_in_step = said.course.count == told.course.count
            && is_beyond_chance
            && ties.has(Tie::Together)
            && self.lag(earlier, later).is_some_and(|lag| (1..=DYING).contains(&lag));
        let back = self.ties(later, earlier);
        let is_apart =
            !back.has_any(&[Tie::Process, Tie::Peer, Tie::Blame, Tie::Need, Tie::Habit, Tie::Quote, Tie::Rule]);
        is_its_own && is_in_step && is_apart && told.form == Form::Message && !told.sense.is_grave && !told.sense.denies
    }

    /// The host that stopped answering had just been shut down.
    pub fn is_why_it_is_off(&self, shutdown: usize, loss: usize) -> bool {
        let (said, told) = (&self.clues[shutdown], &self.clues[loss]);
        let is_just_before = self.lag(shutdown, loss).is_some_and(|lag| (-MINUTE..=2 * MINUTE).contains(&lag));
        let is_of_one_host = said.thing == told.thing && self.system.is_host(said.thing);
        said.form == Form::Outage(How::Stopped)
            && told.form == Form::Outage(How::Unreachable)
            && is_of_one_host
            && is_just_before
    }

    /// A proxy misses a server whose host has just crashed, or whose web server has just met a known limit.
    pub fn is_why_it_stopped_answering(&self, fault: usize, missed: usize) -> bool {
        let (said, told) = (&self.clues[fault], &self.clues[missed]);
        let is_hearsay = told.form == Form::Outage(How::Unreachable) && told.sense.is_symptom;
        let came_within = |time| self.lag(fault, missed).is_some_and(|lag| (0..=time).contains(&lag));
        let has_crashed = said.form == Form::Outage(How::Crashed) && self.reach(told.thing, said.thing).is_some();
        let is_its_web_server = || {
            let (server, system) = (at_fault(told, self.system)[0], self.system);
            let host = system[server].host.or(Some(server)).filter(|_| server != told.thing);
            // Where nothing says which host that is, a web server that was down just then is the one.
            let is_there = host.map_or_else(
                || self.is_down(said.thing, self.moment(missed)),
                |host| system[said.thing].host == Some(host),
            );
            system.program(said.thing).is_some_and(|program| program.proxy) && is_there
        };
        let is_known_fault = said.rule.is_some() && said.sense.gives_reason && said.is_error();
        is_hearsay
            && (has_crashed && came_within(DYING) || is_known_fault && came_within(MINUTE) && is_its_web_server())
    }

    /// A host was lost for good just after a known fault of the whole machine.
    pub fn is_why_it_was_cut_off(&self, fault: usize, loss: usize) -> bool {
        let (said, told) = (&self.clues[fault], &self.clues[loss]);
        let is_lost =
            told.form == Form::Outage(How::Unreachable) && told.course.is_ongoing && self.system.is_host(told.thing);
        let is_just_before = self.lag(fault, loss).is_some_and(|lag| (0..=MINUTE).contains(&lag));
        is_lost && said.thing == told.thing && said.rule.is_some() && said.sense.gives_reason && is_just_before
    }

    /// A peer decided to fence the host, which wrote its last record after that.
    pub fn is_why_it_was_reset(&self, order: usize, crash: usize) -> bool {
        self.clues[crash].form == Form::Outage(How::Crashed)
            && self.clues[order].is_logged()
            && self.clues[order].rule.is_some()
            && self.clues[order].thing == self.clues[crash].thing
            && self.lag(order, crash).is_some_and(|lag| (1..=MINUTE).contains(&lag))
    }

    /// A host that is given up for lost is running, and keeps logging a known reason why it cannot take part.
    pub fn is_why_its_host_stays_away(&self, failure: usize, loss: usize) -> bool {
        let (said, told) = (&self.clues[failure], &self.clues[loss]);
        let is_lost = told.form == Form::Outage(How::Unreachable) && told.course.is_ongoing;
        let is_its_agent = self.system[said.thing].host == Some(told.thing)
            && self.system.program(said.thing).is_some_and(|program| program.name.starts_with("kube"));
        let keeps_failing =
            said.rule.is_some() && said.sense.gives_reason && said.course.is_ongoing && !said.course.is_steady;
        is_lost && is_its_agent && keeps_failing
    }

    /// Nobody ordered the stop: the service manager gave a known reason, and stopped the unit or gave up its start in the same breath.
    pub fn is_why_it_was_stopped(&self, reason: usize, stop: usize) -> bool {
        let (said, outage) = (&self.clues[reason], &self.clues[stop]);
        let is_managers = self.system.program(said.thing).is_some_and(|program| program.name == "systemd")
            && self.system[said.thing].host == self.system[outage.thing].host;
        let is_just_before = self.lag(reason, stop).is_some_and(|lag| (0..=SLACK).contains(&lag));
        let is_known_reason = said.rule.is_some() && (said.sense.gives_reason || said.sense.names_the_part);
        matches!(outage.form, Form::Outage(How::Stopped | How::Unavailable))
            && is_managers
            && is_known_reason
            && is_just_before
            && !self.was_ordered(stop)
    }

    fn was_ordered(&self, stop: usize) -> bool {
        const NEAREST: usize = 20;
        let is_its_order = |other: usize| {
            let is_just_before = self.lag(other, stop).is_some_and(|lag| (-SLACK..=DYING).contains(&lag));
            self.clues[other].form == Form::Change(How::Command)
                && self.ties(other, stop).has(Tie::Process)
                && is_just_before
        };
        self.around(stop, NEAREST).into_iter().any(is_its_order)
    }

    /// It was stopped in order to be started again, and each start has failed since.
    pub fn is_why_it_stays_down(&self, failure: usize, stop: usize) -> bool {
        let (said, outage, ties) = (&self.clues[failure], &self.clues[stop], self.ties(stop, failure));
        let is_last_said = said.course.is_ongoing || said.course.ends_its_log && self.lag(stop, failure) >= Some(0);
        let keeps_failing = said.is_error() && said.sense.gives_reason && is_last_said;
        let is_about_it = ties.has(Tie::Process) || ties.has(Tie::Resource);
        outage.form == Form::Outage(How::Stopped) && outage.course.is_ongoing && keeps_failing && is_about_it
    }

    /// A process exited with no reason but what it had just said: what it lacked, whom it missed, or the same error each time.
    pub fn is_why_it_exited(&self, words: usize, ending: usize) -> bool {
        let (said, exit) = (&self.clues[words], &self.clues[ending]);
        let comes_with_each = is_crash_loop(exit) && said.course.count == exit.course.count && !said.sense.is_symptom;
        let is_telling = said.sense.gives_reason
            || said.sense.is_grave
            || said.sense.is_unanswered && !said.blames.is_empty()
            || comes_with_each;
        let is_its_own = said.thing == exit.thing && said.is_error() && !said.is_exit();
        let is_unexplained = exit.is_exit() && !exit.sense.gives_reason;
        is_unexplained && is_its_own && is_telling && is_right_before(&said.course.moments, exit)
    }
}
