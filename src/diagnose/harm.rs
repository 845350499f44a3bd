//! What did users or dependants lose? An alarming line that harms nothing is no failure.

use super::case::Grounds;
use super::excuses::{is_shrugged_off, phase_of};
use super::lasting::{
    LASTING, LASTING_RECORDS, PLAIN_LASTING, QUIET_LASTING_RECORDS, STORM_RECORDS, is_known_and_goes_on, is_lasting,
    is_lasting_complaint, is_surge, is_usual_miss, keeps_failing_users_work, length, sets_in_by_bursts, still_holds,
};
use crate::base::level::Level;
use crate::base::stamp::{MINUTE, Micros, SECOND};
use crate::evidence::clue::{Clue, Form};
use crate::evidence::cluster::Trouble;
use crate::history::phases::{Phase, Scope};
use crate::model::change::How;
use crate::model::thing::ThingKind;
use crate::system::System;

// Points of harm. Only their sizes beside each other matter.
/// From here on it is a failure, and below it a blip.
pub const FAILURE: f64 = 1.0;
pub(super) const BLIP: f64 = 0.3;
/// Someone's request or work was lost.
const LOST_WORK: f64 = 1.5;
const OUTAGE: f64 = 2.0;
/// The state confirms that it still holds.
const STATED: f64 = 3.0;
/// Users feel each tenfold of failed requests. A tenfold of errors mostly shows how fast something retries.
const PER_TENFOLD_OF_REQUESTS: f64 = 1.5;
const PER_TENFOLD_OF_RECORDS: f64 = 0.4;

/// A unit that fails so often in a row is not just being restarted.
pub(super) const CRASH_LOOP_EXITS: u64 = 3;
/// A burst of load or a cold cache slows requests for less than this.
const SLOW_SPELL: Micros = MINUTE;
/// A cluster that changes its members is unwell for less than this.
const ELECTION: Micros = 30 * SECOND;
/// An error that makes up so much of a log is all that its writer does.
const DOMINANT_SHARE: f64 = 0.2;
/// Kubernetes' clients retry, so a cluster has shrugged off fewer failed calls than this.
pub(super) const RETRIED_REQUESTS: u64 = 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct Harm {
    pub points: f64,
    /// The planned work in which it came and went.
    pub phase: Option<Phase>,
}

impl Harm {
    pub fn counted(self) -> f64 {
        if self.phase.is_some() { 0.0 } else { self.points }
    }
}

fn tenfolds(count: u64) -> f64 {
    (count.max(1) as f64).log10()
}

pub fn of(clue: &Clue, grounds: &Grounds) -> Harm {
    let points = match clue.form {
        Form::Trouble(_) if clue.sense.is_suspicion => BLIP,
        Form::Trouble(Trouble::UnitDown)
            if !grounds.system.has_log(clue.thing) && grounds.system.program(clue.thing).is_none() =>
        {
            FAILURE
        }
        Form::Trouble(_) => STATED + f64::from(grounds.system.is_host(clue.thing)),
        Form::Outage(how) if how.is_failure() => of_outage(clue, grounds),
        Form::Unfinished(_) => LOST_WORK,
        Form::Answer(..500) if !clue.sense.is_clients_fault => {
            LOST_WORK + PER_TENFOLD_OF_RECORDS * tenfolds(clue.course.count)
        }
        Form::Answer(401 | 429) if is_surge(clue) => FAILURE + PER_TENFOLD_OF_RECORDS * tenfolds(clue.course.count),
        Form::Answer(500..) => of_failed_requests(clue, grounds),
        Form::SlowAnswers => of_slowness(clue),
        Form::Message if clue.sense.is_exit => of_outage(clue, grounds),
        Form::Message => of_message(clue, grounds),
        Form::Outage(_) | Form::Change(_) | Form::Answer(_) | Form::Silence => 0.0,
    };
    if held_up_an_application(clue) {
        return Harm { points: points.max(FAILURE), phase: None };
    }
    if is_failed_start(clue, grounds) {
        return Harm { points: points.max(OUTAGE), phase: None };
    }
    let points = if is_shrugged_off(clue, grounds) { points.min(BLIP) } else { points };
    Harm { points, phase: phase_of(clue, grounds) }
}

/// No upkeep of a cluster keeps its user's pod from starting for minutes with a known error, though that is mended now.
fn held_up_an_application(clue: &Clue) -> bool {
    let is_known_fault = clue.form == Form::Message && clue.is_error() && clue.rule.is_some();
    let lasted = clue.course.count >= QUIET_LASTING_RECORDS && length(clue) >= PLAIN_LASTING && !clue.course.is_steady;
    clue.sense.is_of_application && is_known_fault && lasted
}

/// A daemon that was stopped has since said only why it cannot start, though someone tried just once.
fn is_failed_start(clue: &Clue, grounds: &Grounds) -> bool {
    let is_known_fault = clue.form == Form::Message && clue.rule.is_some() && clue.sense.gives_reason;
    let is_after_stop = grounds.stopped.get(&clue.thing).is_some_and(|&stop| clue.onset() > Some(stop));
    is_known_fault && is_after_stop && clue.course.ends_its_log && grounds.system.program(clue.thing).is_some()
}

/// A node that is taken out of service is deleted once. One that keeps registering again is running, and loses its pods each time.
pub fn count_repeated_deletions(clues: &[Clue], system: &System, harms: &mut [Harm]) {
    /// Someone who replaces a node may delete it once too early, and again when it is off.
    const TIMES: usize = 3;
    /// Making a new machine under an old name takes ten minutes or more each time.
    const WITHIN: Micros = 30 * MINUTE;
    let is_of_a_node =
        |&number: &usize| clues[number].form == Form::Change(How::Deleted) && system.is_host(clues[number].thing);
    let mut deletions: Vec<usize> = (0..clues.len()).filter(is_of_a_node).collect();
    deletions.sort_by_key(|&number| (clues[number].thing, clues[number].onset()));
    for run @ &[first, .., last] in deletions.array_windows::<TIMES>() {
        let (first, last) = (&clues[first], &clues[last]);
        let length = first.onset().zip(last.onset()).map(|(first, last)| last - first);
        // A client that tries again is done within a minute.
        if first.thing == last.thing && length.is_some_and(|length| (MINUTE..=WITHIN).contains(&length)) {
            run.iter().for_each(|&number| harms[number] = Harm { points: FAILURE, phase: None });
        }
    }
}

pub fn is_crash_loop(clue: &Clue) -> bool {
    clue.is_exit() && clue.course.count >= CRASH_LOOP_EXITS
}

fn of_outage(clue: &Clue, grounds: &Grounds) -> f64 {
    let system = grounds.system;
    let kind = system[clue.thing].thing.kind;
    let never_started = kind == ThingKind::Unit && clue.form == Form::Outage(How::Unavailable);
    let is_process = matches!(kind, ThingKind::Unit | ThingKind::Service) && clue.is_exit() || never_started;
    let is_stranger = is_process && !system.has_log(clue.thing) && system.program(clue.thing).is_none();
    // If anything needs it, that will complain.
    let fails_once_at_boot = || {
        let boot = system[clue.thing].host.zip(clue.onset());
        let is_at_boot = boot.is_some_and(|(host, time)| grounds.phases.holds(Scope::Thing(host), Phase::Boot, time));
        is_process && system.program(clue.thing).is_none() && is_at_boot
    };
    // A proxy calls a server unhealthy, and not unreachable, only if it is a standby.
    let is_standby = system[clue.thing].thing.kind == ThingKind::Backend;
    let passed_unfelt = || !clue.course.is_ongoing && (length(clue) < ELECTION || is_standby);
    match () {
        // A socket is no process, and its service tells whether anything was lost.
        () if system[clue.thing].thing.name.ends_with(".socket") => BLIP,
        () if is_crash_loop(clue) && !clue.course.is_stray && (!is_stranger || !clue.course.is_steady) => {
            OUTAGE + FAILURE
        }
        () if fails_once_at_boot() => BLIP,
        // Any request that fails meanwhile is a harm of its own.
        () if clue.sense.is_its_turn_out => BLIP,
        () if is_stranger || never_started && !system.has_log(clue.thing) => BLIP,
        // Its clients wait out the moments in which data changes hands.
        () if clue.form == Form::Outage(How::Unavailable) && clue.sense.is_symptom && passed_unfelt() => BLIP,
        // Data that cannot be served is lost to every client, though the bundles may hold none's log.
        () if clue.form == Form::Outage(How::Unavailable) => OUTAGE + tenfolds((length(clue) / MINUTE) as u64),
        () if clue.form == Form::Outage(How::Unhealthy) && passed_unfelt() => BLIP,
        () if clue.form == Form::Outage(How::Unhealthy) => FAILURE,
        () => OUTAGE,
    }
}

fn of_failed_requests(clue: &Clue, grounds: &Grounds) -> f64 {
    let course = &clue.course;
    let is_retried = grounds.system.program(clue.thing).is_some_and(|program| program.name == "kube-apiserver");
    match () {
        () if course.is_steady && course.share_of_log < DOMINANT_SHARE => BLIP,
        () if course.is_stray || is_retried && course.count < RETRIED_REQUESTS => BLIP,
        () => LOST_WORK + PER_TENFOLD_OF_REQUESTS * tenfolds(course.count),
    }
}

/// A mild slowdown counts only if it is the first and has not passed, since a busy hour comes and goes.
fn of_slowness(clue: &Clue) -> f64 {
    let course = &clue.course;
    let is_first = course.first_ever >= clue.onset().map(|onset| onset - SLOW_SPELL);
    let matters = if clue.sense.is_mild {
        course.is_ongoing && is_first
    } else {
        course.is_ongoing || length(clue) >= SLOW_SPELL
    };
    if matters { FAILURE + PER_TENFOLD_OF_RECORDS * tenfolds(course.count) } else { BLIP }
}

fn of_message(clue: &Clue, grounds: &Grounds) -> f64 {
    let (sense, course) = (clue.sense, &clue.course);
    let fails_request = (clue.is_error() || sense.is_bug) && !clue.keys.user_requests.is_empty();
    let points = match () {
        () if sense.is_harmless || sense.is_prelude => return 0.0,
        () if sense.is_clients_fault && is_surge(clue) && clue.rule.is_some() => FAILURE,
        () if sense.is_clients_fault && is_surge(clue) && shuts_a_member_out(clue, grounds) => FAILURE,
        () if sense.is_clients_fault => return if clue.is_error() && !course.is_steady { BLIP } else { 0.0 },
        () if sense.is_grave && !(clue.is_lone() && grounds.is_strangers(clue)) => FAILURE,
        () if still_holds(clue, grounds) => FAILURE,
        () if sense.loses_work && !course.is_steady => LOST_WORK,
        () if fails_request && sense.has_traceback => {
            LOST_WORK + PER_TENFOLD_OF_REQUESTS * tenfolds(clue.keys.user_requests.len() as u64) / 2.0
        }
        () if sense.is_excerpt && sense.gives_reason && (clue.rule.is_some() || sense.has_traceback) => {
            OUTAGE + FAILURE
        }
        () if sense.is_excerpt && (clue.rule.is_some() || clue.is_error() && sense.has_traceback) => FAILURE,
        () if course.is_steady || course.span.is_none() => return of_standing_message(clue, grounds),
        () if is_mistyped_password(clue, grounds) => return BLIP,
        () if course.is_stray || is_usual_miss(clue) => return if clue.is_error() { BLIP } else { 0.0 },
        () if clue.is_error() && is_lasting(clue) && (sense.is_unanswered || sense.gives_reason) => LOST_WORK,
        () if clue.is_error()
            && (fails_request
                || sense.has_traceback
                || is_lasting(clue)
                || is_surge(clue)
                || is_known_failure(clue, grounds)) =>
        {
            FAILURE
        }
        () if grounds.is_one_program() && is_all_it_says(clue, grounds) => FAILURE,
        () if is_known_and_goes_on(clue) || sets_in_by_bursts(clue, grounds) || keeps_failing_users_work(clue) => {
            return FAILURE;
        }
        () if is_lasting_complaint(clue) || sense.gives_reason && clue.level == Some(Level::Warn) && is_surge(clue) => {
            return FAILURE;
        }
        () => return if clue.is_error() || clue.rule.is_some() { BLIP } else { 0.0 },
    };
    points + PER_TENFOLD_OF_RECORDS * tenfolds(course.count)
}

/// A scanner moves on. What a cluster's daemon turns away again and again is one of the system's own programs.
fn shuts_a_member_out(clue: &Clue, grounds: &Grounds) -> bool {
    let is_clustered =
        grounds.system.program(clue.thing).is_some_and(|program| program.clustered && program.calls.is_empty());
    is_clustered && clue.course.is_ongoing && clue.course.count >= STORM_RECORDS && clue.level >= Some(Level::Warn)
}

/// A person tries a few times and stops. A service whose account is refused goes on, or fails in its own log.
fn is_mistyped_password(clue: &Clue, grounds: &Grounds) -> bool {
    let is_brief = clue.course.count < LASTING_RECORDS && clue.course.bursts.len() <= 1 && !clue.course.is_ongoing;
    let is_servers = grounds.system.program(clue.thing).is_some_and(|program| program.calls.is_empty());
    let goes_on_serving = is_servers && !clue.course.ends_its_log && !grounds.is_one_program();
    clue.sense.refuses_password && clue.is_error() && is_brief && goes_on_serving
}

/// A log that someone picked ends in the failure, or is full of it.
fn is_all_it_says(clue: &Clue, grounds: &Grounds) -> bool {
    let ends_the_log =
        clue.course.span.zip(grounds.evidence.ends[clue.system]).is_some_and(|(span, end)| end - span.last <= LASTING);
    let is_storm = clue.course.share_of_log >= DOMINANT_SHARE / 2.0 && clue.course.count >= QUIET_LASTING_RECORDS;
    clue.is_error() && ends_the_log && clue.sense.complains
        || is_storm && clue.sense.is_symptom && clue.level >= Some(Level::Warn)
}

/// Among many logs, one refused login or one failed pull is someone's slip.
fn is_known_failure(clue: &Clue, grounds: &Grounds) -> bool {
    let comes_again = clue.course.count > 1 || clue.course.bursts.len() > 1;
    clue.rule.is_some() && !clue.sense.is_symptom && (comes_again || grounds.is_one_program())
}

/// What was there from the first line, or has no time, is an outage only if its writer does little else.
fn of_standing_message(clue: &Clue, grounds: &Grounds) -> f64 {
    let (sense, course) = (clue.sense, &clue.course);
    let misses_another = sense.is_unanswered && !clue.blames.is_empty();
    let is_its_work = !clue.blames.is_empty()
        || clue.is_error() && (!clue.keys.resources.is_empty() || sense.ends_a_worker)
        || grounds.system.program(clue.thing).is_some_and(|program| !program.calls.is_empty() && !program.carries_host);
    let is_dominant = course.share_of_log >= DOMINANT_SHARE && course.count >= CRASH_LOOP_EXITS;
    match () {
        () if is_dominant && (clue.is_error() && misses_another || clue.rule.is_some() && grounds.is_one_program()) => {
            LOST_WORK
        }
        () if is_dominant
            && sense.gives_reason
            && is_its_work
            && course.count >= 2 * QUIET_LASTING_RECORDS
            && course.is_ongoing =>
        {
            FAILURE
        }
        () if !clue.is_error() => 0.0,
        () if clue.level == Some(Level::Fatal) && !grounds.is_strangers(clue) || sense.is_last_word => FAILURE,
        () if grounds.is_one_program()
            && (sense.has_traceback
                || sense.gives_reason
                || sense.is_unanswered
                || is_dominant
                || clue.rule.is_some() && fails_work_after_work(clue)) =>
        {
            FAILURE + PER_TENFOLD_OF_RECORDS * tenfolds(course.count)
        }
        () if course.span.is_none() => BLIP,
        () => 0.0,
    }
}

pub fn fails_work_after_work(clue: &Clue) -> bool {
    !clue.keys.resources.is_empty() && clue.course.count >= QUIET_LASTING_RECORDS
}
