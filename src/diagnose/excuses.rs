//! Which harms do not count, because they came with planned work or the system got over them?

use foldhash::{HashMap, HashSet};

use super::case::Grounds;
use super::harm::{BLIP, CRASH_LOOP_EXITS, FAILURE, Harm, RETRIED_REQUESTS, is_crash_loop};
use super::lasting::{LASTING_RECORDS, QUIET_LASTING_RECORDS, STORM_RECORDS, length};
use crate::base::level::Level;
use crate::base::stamp::{MINUTE, Micros, Span};
use crate::evidence::clue::{Clue, Form};
use crate::extract::pods;
use crate::history::phases::{FIRST_RESTARTS, Phase, Scope};
use crate::knowledge::chores;
use crate::model::change::How;
use crate::model::thing::ThingKind;
use crate::system::ThingId;

/// Controllers meet errors all day and try again. If the pod is well now and nothing ended, the state has the last word.
pub fn is_shrugged_off(clue: &Clue, grounds: &Grounds) -> bool {
    let (system, evidence) = (grounds.system, grounds.evidence);
    let manages_pods =
        system.program(clue.thing).is_some_and(|program| matches!(&*program.name, "kubelet" | "containerd"));
    let is_of_kubernetes =
        system[clue.thing].thing.kind != ThingKind::Service && !system.carries_host(clue.thing) || manages_pods;
    let is_well_now =
        evidence.known_clusters.contains(&clue.system) && is_of_kubernetes && !grounds.troubled.contains(&clue.thing);
    let goes_on = clue.course.is_ongoing
        && clue.is_error()
        && (clue.sense.gives_reason || clue.sense.is_unanswered && !clue.blames.is_empty());
    match clue.form {
        _ if is_a_chores_miss(clue, grounds) => true,
        Form::Message if clue.sense.is_side_effect => true,
        Form::Message if clue.sense.is_grave || clue.level == Some(Level::Fatal) => false,
        Form::Message if is_vouched_for(clue, grounds) && !clue.sense.is_exit => true,
        Form::Message => {
            is_well_now
                && !goes_on
                && (!clue.sense.is_exit || evidence.listed_pods.contains(&clue.thing) && !clue.is_error())
        }
        Form::SlowAnswers => is_well_now && !clue.course.is_ongoing,
        Form::Answer(_) => is_well_now && clue.course.count < RETRIED_REQUESTS,
        _ => clue.sense.is_past_state,
    }
}

/// A program complained for a short while or a few times, lost nobody's work, and has long been silent on it.
pub fn has_passed_unfelt(clue: &Clue, grounds: &Grounds) -> bool {
    /// Retries, elections and roll-outs are over within this.
    const SHORT_WHILE: Micros = 3 * MINUTE;
    /// Back-offs grow to about this, so a longer silence is an end.
    const LONG_SILENT: Micros = 5 * MINUTE;
    let (sense, course) = (clue.sense, &clue.course);
    let Some((span, end)) = course.span.zip(grounds.evidence.ends[clue.system]) else { return false };
    // Pauses that double leave no gap longer than all that went before.
    let silence = if course.count >= LASTING_RECORDS {
        (2 * span.length()).clamp(SHORT_WHILE / 2, LONG_SILENT)
    } else {
        LONG_SILENT
    };
    let longest_pause = course.bursts.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or_default();
    let last = course.bursts.last().map_or(span.last, |&burst| burst.max(span.last));
    let is_over = !course.is_ongoing && !course.ends_its_log && end - last > silence.max(2 * longest_pause);
    let is_slight =
        course.count < STORM_RECORDS && (span.length() <= SHORT_WHILE || course.count < QUIET_LASTING_RECORDS);
    let is_a_loss = sense.is_exit
        || sense.loses_work
        || sense.has_traceback && !sense.is_put_back
        || clue.level == Some(Level::Fatal)
        || clue.is_error() && (!clue.keys.user_requests.is_empty() || !is_tried_again(clue, grounds));
    let is_an_alarm = sense.is_grave && !(sense.tells_of_delay && clue.is_lone()) || course.held.is_some();
    let misses_a_server = sense.is_unanswered
        && !clue.blames.is_empty()
        && !retries_while_starting(clue, grounds)
        && !chores::gathers_metrics(&grounds.system[clue.thing].thing.name);
    let was_picked = sense.is_excerpt || grounds.is_one_program();
    clue.form == Form::Message && is_over && is_slight && !is_a_loss && !is_an_alarm && !misses_a_server && !was_picked
}

/// Its writer had just logged its start, and this was over soon after. A pod's log may have been cut anywhere.
fn retries_while_starting(clue: &Clue, grounds: &Grounds) -> bool {
    let had_just_started = |span: Span| {
        let before = Span { first: span.last - FIRST_RESTARTS, last: span.first };
        before.length() >= 0 && grounds.phases.holds_within(Scope::Thing(clue.thing), Phase::Restart, before)
    };
    clue.sense.retries
        && grounds.system[clue.thing].thing.kind != ThingKind::Pod
        && clue.course.span.is_some_and(had_just_started)
}

/// A controller takes up its work again after any error, and a gatherer of figures its next round. Another program's error may be a lost order.
pub fn is_tried_again(clue: &Clue, grounds: &Grounds) -> bool {
    let (system, thing) = (grounds.system, &grounds.system[clue.thing].thing);
    let namespace = thing.name.split_once('/').filter(|_| thing.kind == ThingKind::Pod).map(|(namespace, _)| namespace);
    let is_controller = namespace.is_some_and(|namespace| !pods::is_for_applications(namespace))
        || system.program(clue.thing).is_some_and(|program| program.name.starts_with("kube"));
    clue.sense.retries || clue.sense.is_put_back || is_controller || chores::gathers_metrics(&thing.name)
}

/// Nobody loses anything by it, unless that program's log was picked as the one to read.
fn is_a_chores_miss(clue: &Clue, grounds: &Grounds) -> bool {
    let name = &grounds.system[clue.thing].thing.name;
    let misses_its_maker = clue.form == Form::Message && clue.sense.is_unanswered && chores::calls_its_maker(name);
    let fails_as_usual =
        clue.is_exit() && (chores::fails_on_healthy_hosts(name) || clue.is_lone() && chores::calls_its_maker(name));
    let sense = clue.sense;
    let says_more = sense.is_symptom || sense.gives_reason || sense.fails_login || sense.has_traceback || sense.is_exit;
    let says_little = !says_more && clue.level < Some(Level::Fatal);
    let misses_a_figure = clue.form == Form::Message && says_little && chores::gathers_metrics(name);
    (misses_its_maker || fails_as_usual || misses_a_figure) && !grounds.is_one_program()
}

/// Each of OpenShift's own pods has an operator that would say so if its work were not being done.
fn is_vouched_for(clue: &Clue, grounds: &Grounds) -> bool {
    let thing = &grounds.system[clue.thing].thing;
    let is_the_platforms = thing.kind == ThingKind::Pod && thing.name.starts_with("openshift-");
    let began_with_the_cluster = clue
        .course
        .first_ever
        .is_some_and(|first| grounds.phases.holds(Scope::Site(grounds.site(clue)), Phase::Install, first));
    is_the_platforms
        && began_with_the_cluster
        && grounds.evidence.vouched_clusters.contains(&clue.system)
        && !grounds.troubled.contains(&clue.thing)
}

fn misses_another(clue: &Clue) -> bool {
    !clue.blames.is_empty() || clue.sense.steps_down
}

/// The outage that follows is as planned as the work for which a controller stepped down.
pub fn excuse_step_downs(clues: &[Clue], harms: &mut [Harm]) {
    let excused = clues.iter().zip(&*harms).filter(|(clue, harm)| clue.sense.steps_down && harm.phase.is_some());
    let phases: HashMap<_, _> = excused.map(|(clue, harm)| ((clue.thing, clue.onset()), harm.phase)).collect();
    let is_over = |clue: &Clue| clue.form == Form::Outage(How::Exited) && !clue.course.is_ongoing;
    for (clue, harm) in clues.iter().zip(harms).filter(|(clue, _)| is_over(clue)) {
        harm.phase = harm.phase.or_else(|| *phases.get(&(clue.thing, clue.onset()))?);
    }
}

/// Someone may try a wrong password for a while. Where a service's own account is refused, that service fails too.
pub fn excuse_lone_refusals(clues: &[Clue], harms: &mut [Harm]) {
    const PATIENCE: Micros = 5 * MINUTE;
    let is_status = |clue: &&Clue| clue.form == Form::Answer(401) && clue.sense.is_clients_fault;
    let refusers: HashSet<ThingId> = clues.iter().filter(is_status).map(|clue| clue.thing).collect();
    let is_refusal = |clue: &Clue| {
        is_status(&clue) || clue.form == Form::Message && clue.sense.is_clients_fault && refusers.contains(&clue.thing)
    };
    let has_other_failure =
        clues.iter().zip(&*harms).any(|(clue, harm)| !is_refusal(clue) && harm.counted() >= FAILURE);
    let is_excused = |clue: &Clue| !has_other_failure && is_refusal(clue) && length(clue) < PATIENCE;
    clues
        .iter()
        .zip(harms)
        .filter(|(clue, _)| is_excused(clue))
        .for_each(|(_, harm)| harm.points = harm.points.min(BLIP));
}

/// It came only during planned work, and that ended well.
pub fn phase_of(clue: &Clue, grounds: &Grounds) -> Option<Phase> {
    let hits_many_users = clue.keys.user_requests.len() as u64 >= LASTING_RECORDS;
    let telling = if clue.sense.gives_reason || hits_many_users { CRASH_LOOP_EXITS } else { QUIET_LASTING_RECORDS };
    let keeps_failing = clue.is_error() && clue.course.count >= telling;
    let is_lasting_outage = clue.course.is_ongoing && (clue.is_exit() || !clue.is_logged() || keeps_failing);
    let is_stuck = clue.sense.is_grave && clue.course.held.is_some() && clue.course.ends_its_log;
    let never_got_going = is_stuck
        || keeps_failing
            && clue.sense.gives_reason
            && clue.course.ends_its_log
            && grounds.system.program(clue.thing).is_some();
    (!clue.is_stated()
        && !clue.sense.loses_work
        && !is_lasting_outage
        && !never_got_going
        && !clue.course.moments.is_empty())
    .then_some(())?;
    let system = grounds.system;
    let is_complaint = !clue.sense.gives_reason && (!clue.is_exit() || misses_another(clue)) && !clue.sense.is_grave;
    // Its own restart does not excuse an exit.
    let near = [clue.thing]
        .into_iter()
        .filter(|_| !clue.is_exit() || !misses_another(clue))
        .chain(clue.blames.iter().map(|&(thing, _)| thing));
    let things = near.flat_map(|thing| [Some(thing), system[thing].host]).flatten().map(Scope::Thing);
    let scopes: Vec<Scope> = things
        .chain([Scope::Site(grounds.site(clue))])
        .chain(is_complaint.then_some(Scope::Peers(grounds.site(clue))))
        .collect();
    let phase_at = |time: Micros| {
        let holds = |phase: &Phase| {
            excuses(*phase, clue, grounds) && scopes.iter().any(|&scope| grounds.phases.holds(scope, *phase, time))
        };
        Phase::ALL.into_iter().find(holds)
    };
    // A time-out is logged long after the call that met the work.
    let phase_of_call = |&time: &Micros| phase_at(time).or_else(|| phase_at(time - clue.course.noticed_late));
    // An outage may begin in one piece of work and end in another, long after the first.
    let middle =
        clue.course.span.filter(|_| matches!(clue.form, Form::Outage(_))).map(|span| span.first.midpoint(span.last));
    clue.course.moments.iter().chain(&middle).map(phase_of_call).min()?
}

/// A restart excuses a grumble, but no lost request and no crash. A new cluster's pods restart until what they need is there.
fn excuses(phase: Phase, clue: &Clue, grounds: &Grounds) -> bool {
    let is_users_loss = clue.sense.has_traceback && !clue.keys.user_requests.is_empty()
        || clue.form.is_answer() && clue.course.count >= LASTING_RECORDS;
    // A member that leaves its cluster says that it has lost it.
    let is_member =
        grounds.system.program(clue.thing).is_some_and(|program| program.clustered) && clue.course.count == 1;
    let gave_up_on_another = clue.sense.is_symptom && misses_another(clue) && !is_crash_loop(clue);
    let is_crash = clue.is_exit() && !gave_up_on_another
        || clue.sense.is_grave && !is_member
        || clue.level == Some(Level::Fatal) && clue.sense.gives_reason;
    let keeps_being_restarted = clue.rule.is_some()
        && clue.sense.gives_reason
        && clue.course.is_ongoing
        && clue.course.count >= CRASH_LOOP_EXITS;
    match phase {
        Phase::Restart | Phase::Teardown => {
            !is_users_loss
                && !is_crash
                && !keeps_being_restarted
                && !matches!(clue.form, Form::Unfinished(_))
                && !clue.sense.is_last_word
        }
        Phase::FirstStart => true,
        Phase::Install if grounds.system[clue.thing].thing.kind == ThingKind::Pod => true,
        _ => !(is_crash_loop(clue) || clue.is_error() && clue.sense.gives_reason && clue.course.count >= STORM_RECORDS),
    }
}
