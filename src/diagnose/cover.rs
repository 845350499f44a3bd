//! Which harms follow from a cause, directly or through one another?

use std::collections::VecDeque;

use foldhash::HashSet;

use super::case::Case;
use super::hypothesis::{DYING, Hypothesis, LONGEST_REACH};
use super::rhythm;
use super::ties::{SLACK, Tie, holds_at_end};
use crate::base::stamp::{MINUTE, Micros, SECOND};
use crate::evidence::clue::{Clue, Deed, Form};
use crate::model::change::How;
use crate::model::thing::ThingKind;
use crate::system::{Sureness, ThingId};

/// Once a fault is over, only calls that were under way still fail of it.
pub const AFTERMATH: Micros = 25 * SECOND;
/// The usual time-out of a call, twice. What begins within this of a fault needs only a loose tie to it.
const FIRST_WAVE: Micros = 2 * MINUTE;
/// Retries and back-offs delay the signs of a host's fault, or of an alarm that is logged once, by so long.
const LASTING: Micros = 5 * MINUTE;
/// A cause is often logged a little after its first effects.
const LOGGED_LATE: Micros = 5 * SLACK;
/// Effects are sought among so many on each side of the cause, and of each of its first effects.
const AROUND_CAUSE: usize = 4_000;
const AROUND_EFFECT: usize = 40;
const PASSING_ON: usize = 100;

/// An effect, with the clue that it follows from.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub effect: usize,
    pub from: usize,
    pub tie: Option<Tie>,
}

impl Link {
    pub fn is_shown(&self) -> bool {
        self.tie.is_some_and(Tie::is_shown)
    }
}

struct Cover<'a> {
    case: &'a Case<'a>,
    cause: usize,
    /// When the first and the last sign of the fault came so far.
    began: Micros,
    active_until: Micros,
    /// The cause's own, and those that it has taken down.
    things: Vec<ThingId>,
    members: HashSet<usize>,
}

impl Case<'_> {
    /// It shows that something failed, and nothing of why or where.
    pub fn is_mere_sign(&self, number: usize) -> bool {
        let clue = &self.clues[number];
        let is_told_by_others = matches!(clue.form, Form::Outage(_)) && clue.sense.is_symptom;
        let has_no_reason = clue.is_logged() && !clue.sense.gives_reason && !clue.sense.is_exit;
        is_told_by_others || has_no_reason && (clue.sense.is_symptom || !clue.sense.has_traceback)
    }

    /// Of servers that turn slow, devices that break or hosts that crash together, none is the cause of another.
    fn is_a_fellow_victim(&self, effect: usize, cause: usize) -> bool {
        let (clue, first) = (&self.clues[effect], &self.clues[cause]);
        let are_slow = [clue, first].iter().all(|clue| clue.form == Form::SlowAnswers);

        are_slow && self.ties(cause, effect).has(Tie::Peer)
            || self.are_alike_devices(effect, cause)
            || self.first_of_joint_crash(effect).is_some()
    }

    /// Two devices have the same grave fault.
    pub fn are_alike_devices(&self, a: usize, b: usize) -> bool {
        let (a, b) = (&self.clues[a], &self.clues[b]);
        let are_devices = [a, b].iter().all(|clue| self.system[clue.thing].thing.kind == ThingKind::Device);
        a.sense.is_grave && a.rule == b.rule && a.thing != b.thing && are_devices
    }

    /// Devices of one host that break alike one after the other have lost what they share, such as a controller.
    pub fn first_device_to_break_with(&self, fault: usize) -> ThingId {
        let host = |number: usize| self.system[self.clues[number].thing].host;
        let is_joint = |&other: &usize| {
            let is_just_before = self.lag(other, fault).is_some_and(|lag| (0..=MINUTE).contains(&lag));
            self.are_alike_devices(other, fault) && host(other) == host(fault) && is_just_before
        };
        let order = |number: usize| (self.moment(number), self.clues[number].thing);
        let joint = self.around(fault, AROUND_EFFECT).into_iter().filter(is_joint);
        let earlier = joint.min_by_key(|&other| order(other)).filter(|&other| order(other) < order(fault));
        earlier.map_or(self.clues[fault].thing, |earlier| self.first_device_to_break_with(earlier))
    }

    /// A boot mends a crash. What still fails long after the host is back has a fault of its own, though the crash made it.
    fn outlives_the_crash(&self, effect: usize, cause: usize) -> bool {
        let (clue, crash) = (&self.clues[effect], &self.clues[cause]);
        let has_crashed = crash.form == Form::Outage(How::Crashed) && self.system.is_host(crash.thing);
        let since_boot = clue.course.span.zip(crash.course.span).map(|(own, downtime)| own.last - downtime.last);
        has_crashed && !crash.course.is_ongoing && clue.course.is_ongoing && since_boot > Some(LASTING)
    }

    /// Whoever stopped a program did not make it exit at each start since, and that is why it stays away.
    pub fn is_a_failed_start_after(&self, exit: usize, order: usize) -> bool {
        let (clue, stop) = (&self.clues[exit], &self.clues[order]);
        let is_a_stop = stop.form == Form::Outage(How::Stopped) || stop.sense.deed == Some(Deed::Stops);
        let stays_away = |outage: usize| self.clues[outage].thing == clue.thing && self.clues[outage].course.is_ongoing;
        let is_later = || self.lag(order, exit).is_some_and(|lag| (DYING..=LONGEST_REACH).contains(&lag));
        let ran_between = |other: usize| {
            let outage = &self.clues[other];
            let ended = outage.course.span.filter(|_| outage.thing == clue.thing && !outage.course.is_ongoing);
            outage.form == Form::Outage(How::Stopped)
                && ended.is_some_and(|span| (self.moment(order)..self.moment(exit) - FIRST_WAVE).contains(&span.last))
        };
        (is_a_stop && clue.thing == stop.thing && clue.is_exit() && is_later())
            && self.outages_under(exit).any(stays_away)
            && !self.around(order, AROUND_EFFECT).into_iter().any(ran_between)
    }

    /// Whether a sign may be of another failure, which has this cause and this heaviest harm.
    pub fn may_echo(&self, sign: usize, cause: usize, harm: usize) -> bool {
        let (echo, source) = (&self.clues[sign], &self.clues[cause]);
        let Some(own) =
            echo.course.span.filter(|_| self.grounds.share_a_site(echo, source) && !had_blown_over(source, echo))
        else {
            return false;
        };
        let is_beside = |other: usize| {
            let is_tied =
                self.ties(other, sign).is_at_least(Tie::Peer) || self.ties(sign, other).is_at_least(Tie::Peer);
            let Some(span) = self.clues[other].course.span else {
                return echo.course.is_ongoing && is_tied && !self.may_be_old(other, sign);
            };
            let begins_with_it =
                (-FIRST_WAVE / 2..=if is_tied { LASTING } else { FIRST_WAVE / 2 }).contains(&(own.first - span.first));
            begins_with_it && span.widened(0, AFTERMATH).overlaps(own)
                || is_tied && rhythm::lasts_as_long(&self.clues[other], echo)
        };
        let lies_beneath =
            self.reach(source.thing, echo.thing).is_some() && self.reach(echo.thing, source.thing).is_none();
        (is_beside(cause) || is_beside(harm))
            && !is_deletion(source)
            && !self.outlives_the_crash(sign, cause)
            && (!lies_beneath || self.is_mere_sign(cause) || self.ties(cause, sign).has(Tie::Together))
            && self.may_lie_behind_blame(sign, cause)
    }

    /// One that says what failed it is not explained by something that merely came first.
    pub fn may_lie_behind_blame(&self, sign: usize, cause: usize) -> bool {
        let (ties, thing) = (self.ties(cause, sign), self.clues[cause].thing);
        let mut blamed =
            self.clues[sign].blames.iter().filter(|&&(_, sureness)| sureness > Sureness::Assumed).peekable();
        let is_unknown = |blamed: ThingId| !self.system.has_log(blamed) && self.system.program(blamed).is_none();
        let carries_calls =
            self.system.program(thing).is_some_and(|program| program.carries_calls || program.carries_host);
        blamed.peek().is_none()
            || ties.has_any(&[Tie::Fellow, Tie::Together, Tie::Machine, Tie::Site])
            || blamed.any(|&(blamed, _)| {
                self.reach(blamed, thing).is_some() || is_unknown(blamed) && (carries_calls || self.is_mere_sign(cause))
            })
    }

    /// `wave` is what the cause was chosen for, and its first harm follows from it whatever the ties.
    pub fn effects(&self, chosen: &Hypothesis, wave: &[usize], is_open: impl Fn(usize) -> bool) -> Vec<Link> {
        let Some(via) = chosen.via else { return self.spread(chosen.cause, wave, &is_open) };
        let mut links = self.spread(via, wave, &|other| other != chosen.cause && is_open(other));
        let taken: HashSet<usize> = links.iter().map(|link| link.effect).collect();
        links.splice(..0, self.spread(chosen.cause, &[via], &|other| !taken.contains(&other) && is_open(other)));
        links
    }

    fn spread(&self, cause: usize, wave: &[usize], is_open: &dyn Fn(usize) -> bool) -> Vec<Link> {
        let began = self.moment(cause).min(self.moment(wave[0]));
        let mut cover = Cover {
            case: self,
            cause,
            began,
            active_until: Micros::MIN,
            things: Vec::new(),
            members: HashSet::default(),
        };
        let (mut links, mut waiting) = (Vec::new(), VecDeque::from([cause]));
        if wave[0] != cause {
            links.push(Link { effect: wave[0], from: cause, tie: self.ties(cause, wave[0]).strongest() });
            waiting.push_back(wave[0]);
        }
        waiting.iter().for_each(|&member| cover.extend(member));
        for passed in 0..PASSING_ON {
            let Some(from) = waiting.pop_front() else { break };
            let mut near = self.dependants(
                from,
                if passed == 0 && !self.clues[cause].is_stated() || self.system.is_host(self.clues[from].thing) {
                    AROUND_CAUSE
                } else {
                    AROUND_EFFECT
                },
            );
            near.extend(wave);
            near.retain(|&effect| cover.is_in_time(effect) && is_open(effect) && !cover.members.contains(&effect));
            near.sort_by_key(|&effect| self.moment(effect));
            for effect in near {
                if !cover.members.contains(&effect) && cover.follows(from, effect) {
                    cover.extend(effect);
                    links.push(Link { effect, from, tie: self.ties(from, effect).strongest() });
                    waiting.extend((self.harms[effect].counted() >= super::harm::FAILURE).then_some(effect));
                }
            }
        }
        links
    }
}

/// Things are deleted all the time, beside any failure, so only what names the thing follows from that.
fn is_deletion(clue: &Clue) -> bool {
    clue.form == Form::Change(How::Deleted)
}

/// It needs no other explanation than its own.
fn stands_alone(clue: &Clue) -> bool {
    clue.sense.gives_reason && !clue.sense.is_clients_fault
        || matches!(clue.form, Form::Outage(_)) && !clue.sense.is_symptom && !clue.is_exit()
}

/// A fault that kept failing requests and then stopped is over, and so is a stoppage that was lifted.
/// One that struck once can leave its thing broken.
pub fn had_blown_over(source: &Clue, effect: &Clue) -> bool {
    let has_stopped = source.course.span.zip(effect.onset()).is_some_and(|(span, onset)| onset > span.last + AFTERMATH);
    let was_lifted = source.course.held.zip(effect.onset()).is_some_and(|(held, onset)| onset > held.last + AFTERMATH);
    was_lifted || kept_failing(source) && has_stopped && !source.held_at_onset_of(effect)
}

pub fn kept_failing(clue: &Clue) -> bool {
    const SEVERAL: u64 = 4;
    clue.course.count >= SEVERAL && clue.course.span.is_some_and(|span| span.length() > AFTERMATH)
}

impl Cover<'_> {
    fn extend(&mut self, member: usize) {
        self.members.insert(member);
        let (clue, cause) = (&self.case.clues[member], &self.case.clues[self.cause]);
        if member == self.cause || !clue.is_logged() && self.things.len() < PASSING_ON {
            self.things.push(clue.thing);
            self.things.extend(clue.blames.iter().map(|&(thing, _)| thing).filter(|_| member == self.cause));
        }
        // The same status can go on for another reason.
        let has_known_end = matches!(cause.form, Form::Outage(_)) || clue.form.is_answer();
        let shows_activity = member == self.cause
            || self.case.harms[member].counted() >= super::harm::FAILURE && !clue.course.is_steady && !has_known_end;
        if let Some(span) = clue.course.span.filter(|_| shows_activity) {
            let lasting = if member == self.cause && clue.sense.is_grave { LASTING } else { AFTERMATH };
            self.active_until = self.active_until.max(span.last + lasting);
        }
    }

    /// It did not begin before the fault, or nothing says when one of them did.
    fn is_in_time(&self, effect: usize) -> bool {
        let earliest = self.began - LOGGED_LATE.max(self.case.clues[self.cause].course.noticed_late);
        self.case.moment(effect) >= earliest || self.began == Micros::MAX || self.case.clues[effect].course.is_steady
    }

    fn follows(&self, from: usize, effect: usize) -> bool {
        let case = self.case;
        let (clue, cause, onset) = (&case.clues[effect], &case.clues[self.cause], case.moment(effect));
        let is_direct = from == self.cause;
        if matches!(clue.form, Form::Change(_)) || case.is_a_fellow_victim(effect, self.cause) {
            return false;
        }
        if case.outlives_the_crash(effect, self.cause) || case.is_a_failed_start_after(effect, self.cause) {
            return false;
        }
        if onset == Micros::MAX || self.began == Micros::MAX || clue.course.is_steady {
            return self.follows_at_the_end(from, effect);
        }
        let source = &case.clues[from];
        let ended = source.course.span.map_or(onset, |span| span.last);

        let is_long_after = onset > self.active_until.max(ended).max(self.began) + LONGEST_REACH;
        if is_long_after && !rhythm::keep_time(source, clue) {
            return false;
        }
        let ties = case.ties(from, effect);
        let is_anyones_slip = clue.sense.is_clients_fault && case.harms[effect].points < super::harm::FAILURE;
        if is_anyones_slip && !ties.is_at_least(Tie::Resource) {
            return false;
        }
        let is_of_its_outage = |outage: usize| self.members.contains(&outage) && case.clues[outage].thing == clue.thing;
        if clue.is_exit() && case.outages_under(effect).any(is_of_its_outage) {
            return true;
        }
        if is_deletion(cause) && !(is_direct && ties.is_at_least(Tie::Name)) {
            return false;
        }
        let is_left_broken = ties.has(Tie::Resource)
            && clue.blames.is_empty()
            && !clue.sense.is_grave
            && !had_blown_over(source, clue)
            && !had_blown_over(cause, clue);
        // One that says what failed it is explained by that or not at all, and a crash by nothing that merely came first.
        let needs_a_path = clue.blames.iter().any(|&(_, sureness)| sureness > Sureness::Assumed) || clue.is_exit();
        match onset - self.began {
            lag if lag < 0
                && lag >= -cause.course.noticed_late
                && is_direct
                && ties.is_at_least(Tie::Habit)
                && clue.sense.is_symptom =>
            {
                true
            }
            lag if lag < -LOGGED_LATE => false,
            _ if had_blown_over(cause, clue)
                && !cause.sense.is_grave
                && !case.ties(self.cause, effect).is_at_least(Tie::Quote) =>
            {
                false
            }
            lag if lag < -SLACK => ties.is_at_least(Tie::Fellow) && !matches!(cause.form, Form::Outage(_)),
            _ if clue.blames.iter().any(|&(thing, _)| self.is_anothers_victim(thing, onset)) => false,
            _ if !ties.is_at_least(Tie::Quote) && self.falls_in_a_later_outage(effect) => false,
            _ if ties.has(Tie::Request) || is_left_broken => onset <= ended + LONGEST_REACH,
            _ if ties.has(Tie::Together) && !stands_alone(clue) => true,
            _ if ties.has(Tie::Quote) && onset <= ended + LASTING => true,
            _ if onset > self.active_until.max(self.began + FIRST_WAVE / 2) => false,
            lag if stands_alone(clue) => {
                lag <= FIRST_WAVE
                    && (self.has_path(from, effect)
                        || is_direct && ties.is_at_least(Tie::Habit) && cause.sense.gives_reason)
            }
            _ if needs_a_path
                && !clue.is_exit()
                && !case.may_lie_behind_blame(effect, from)
                && !case.may_lie_behind_blame(effect, self.cause)
                && !source.sense.is_grave =>
            {
                false
            }
            lag if needs_a_path => {
                ties.is_at_least(Tie::Rule) && !source.sense.is_clients_fault
                    || lag <= FIRST_WAVE && is_direct && ties.has(Tie::Habit)
            }
            lag if lag > AFTERMATH && !clue.blames.is_empty() && !ties.is_at_least(Tie::Habit) => false,
            lag if lag > AFTERMATH && !ties.is_at_least(Tie::Peer) && case.reach(cause.thing, clue.thing).is_some() => {
                false
            }
            lag if lag <= FIRST_WAVE => {
                ties.strongest().is_some()
                    || case.ties(effect, from).is_at_least(Tie::Habit)
                    || case.grounds.share_a_site(clue, cause) && lag <= AFTERMATH
            }
            _ => ties.is_at_least(Tie::Rule) || is_direct && ties.has(Tie::Habit),
        }
    }

    fn has_path(&self, from: usize, effect: usize) -> bool {
        self.case.ties(from, effect).is_at_least(Tie::Fellow)
    }

    /// What it blames was down then, and is no part of this fault.
    fn is_anothers_victim(&self, blamed: ThingId, onset: Micros) -> bool {
        self.case.is_down(blamed, onset)
            && !self.things.iter().any(|&thing| self.case.reach(blamed, thing).is_some_and(|reach| reach.calls <= 1))
    }

    /// This fault had gone quiet, and something else that it rests on had just gone down.
    fn falls_in_a_later_outage(&self, effect: usize) -> bool {
        let course = &self.case.clues[self.cause].course;
        let quiet_from = course.mended.or(course.span.map(|span| span.last + AFTERMATH)).unwrap_or(Micros::MAX);
        let is_later = |outage: usize| {
            outage != effect && self.case.moment(outage) > quiet_from && !self.members.contains(&outage)
        };
        self.case.moment(effect) > quiet_from && self.case.outages_under(effect).any(is_later)
    }

    /// The state, and what has no beginning, goes with whatever lasts until the end of the logs.
    fn follows_at_the_end(&self, from: usize, effect: usize) -> bool {
        let (case, ties) = (self.case, self.case.ties(from, effect));
        let (clue, source) = (&case.clues[effect], &case.clues[from]);

        let is_host_down = ties.has(Tie::Machine)
            && (source.sense.is_grave || case.system.is_host(source.thing) && !source.sense.is_suspicion);
        let is_own_story = ties.has(Tie::Process)
            || ties.has(Tie::Resource)
            || ties.has(Tie::Request)
            || ties.has(Tie::Quote) && !clue.is_stated();
        let is_tied = match () {
            () if is_own_story || ties.has(Tie::Blame) => true,
            () if stands_alone(clue) => false,
            () => is_host_down || ties.has(Tie::Need) && holds_at_end(source) || ties.has(Tie::Fellow),
        };
        is_tied && (case.fit(from, effect) > 0.5 || ties.has(Tie::Process) && source.is_stated())
    }
}
