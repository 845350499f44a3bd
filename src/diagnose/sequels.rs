//! Which failures are only more of another? Each was given a cause apart, since its harm came too late or too far off.

use foldhash::HashSet;

use super::case::Case;
use super::cover::{AFTERMATH, kept_failing};
use super::hypothesis::LONGEST_REACH;
use super::occurrence::{Occurrence, identity};
use super::ties::{SLACK, holds_at_end};
use super::verdict::Verdict;
use super::{Confidence, Link, Tie, harm};
use crate::base::stamp::{HOUR, MINUTE, Micros, Span};
use crate::evidence::clue::{Clue, Course, Form};
use crate::evidence::cluster::Trouble;
use crate::model::change::How;
use crate::model::thing::ThingKind;
use crate::system::ThingId;

/// The heaviest so many failures are compared with each other.
pub const COMPARED: usize = 60;
/// A fault's first signs may come so long before the line that names it.
const NAMED_LATE: Micros = 5 * MINUTE;

/// Each group holds the occurrences of one fault. The heaviest come first.
pub fn join(case: &Case, groups: &mut Vec<Vec<Occurrence>>) {
    let is_bare = |group: &[Occurrence]| group.iter().all(|occurrence| case.is_mere_sign(occurrence.cause()));
    let echoes = |own: &Occurrence, other: &Occurrence| case.may_echo(own.cause(), other.cause(), other.seed);
    // An echo of an echo is not passed on to a third failure.
    join_where(case, groups, |own, source, _| is_bare(own) && !is_bare(source), echoes);
    join_where(case, groups, |own, source, is_lighter| is_bare(own) && (is_lighter || !is_bare(source)), echoes);
    join_where(case, groups, |own, _, _| is_bare(own), |own, other| is_more_from_a_victim(case, own, other));
    join_where(
        case,
        groups,
        |_, _, is_lighter| is_lighter,
        |own, other| {
            is_told_again(case, own, other)
                || gives_up_after(case, own, other)
                || gives_up_after(case, other, own)
                || is_output_of_its_attempts(case, own, other)
        },
    );
    join_where(
        case,
        groups,
        |own, source, is_lighter| is_lighter && own.iter().any(|own| is_cut_off_with(case, own, &source[0])),
        |own, other| overlap(case, own, other),
    );
    join_where(
        case,
        groups,
        |_, _, _| true,
        |own, other| {
            follows_from(case, own, other)
                || led_up_to(case, own, other)
                || case.is_a_failed_start_after(other.seed, own.cause())
                || hangs_on_its_host(case, own, other)
                || gave_up_on_its_machine(case, own, other)
                || only_brought_it_out(case, own, other)
                || fails_at_the_same_door(case, own, other)
                || cannot_come_back(case, own, other)
        },
    );
}

/// A blip that has a failure's own cause tells nothing that the failure does not.
pub fn drop_blips_of_failures(case: &Case, groups: &mut Vec<Vec<Occurrence>>) {
    let failures = groups.iter().filter(|group| group[0].verdict(case) == Verdict::Failure);
    let causes: HashSet<usize> = failures.flatten().map(Occurrence::cause).collect();
    for group in groups.iter_mut().filter(|group| group[0].verdict(case) == Verdict::Minor) {
        group.retain(|blip| !causes.contains(&blip.cause()));
    }
    groups.retain(|group| !group.is_empty());
}

/// Makes a failure a part of another if each of its occurrences `fits` one of that other's own.
fn join_where(
    case: &Case,
    groups: &mut Vec<Vec<Occurrence>>,
    may_join: impl Fn(&[Occurrence], &[Occurrence], bool) -> bool,
    fits: impl Fn(&Occurrence, &Occurrence) -> bool,
) {
    let failures: Vec<usize> =
        (0..groups.len()).filter(|&group| groups[group][0].verdict(case) == Verdict::Failure).take(COMPARED).collect();
    for &sequel in failures.iter().rev() {
        let is_source = |&&source: &&usize| {
            let is_of_the_fault =
                |other: &&Occurrence| identity(case, other.cause()) == identity(case, groups[source][0].cause());
            let fits_one =
                |own: &Occurrence| groups[source].iter().filter(is_of_the_fault).any(|other| fits(own, other));
            source != sequel
                && !groups[source].is_empty()
                && may_join(&groups[sequel], &groups[source], source < sequel)
                && groups[sequel].iter().all(fits_one)
        };
        if let Some(&source) = failures.iter().find(is_source) {
            let cause = groups[source][0].cause();
            let joined = std::mem::take(&mut groups[sequel]);
            groups[source][0].links.extend(joined.iter().flat_map(|own| own.as_effects_of(cause, case)));
            groups[source][0].offer(case, &joined[0]);
        }
    }
    groups.retain(|group| !group.is_empty());
}

/// From its cause to the end of its harm. What lasts until the end of the logs has no end.
fn under_way(case: &Case, occurrence: &Occurrence) -> Option<Span> {
    let counts = |&number: &usize| {
        number == occurrence.cause()
            || case.harms[number].counted() >= harm::FAILURE && !case.clues[number].course.is_steady
    };
    let lasted = |number: usize| {
        let clue = &case.clues[number];
        let span = if clue.is_stated() { Some(Span::at(Micros::MAX)) } else { clue.course.span };
        let span = span.map(|span| clue.course.held.map_or(span, |held| held.union(span)));
        span.map(|span| Span { last: if holds_at_end(clue) { Micros::MAX } else { span.last + AFTERMATH }, ..span })
    };
    occurrence.clues().filter(counts).filter_map(lasted).reduce(Span::union)
}

fn overlap(case: &Case, a: &Occurrence, b: &Occurrence) -> bool {
    under_way(case, a).zip(under_way(case, b)).is_some_and(|(a, b)| a.overlaps(b))
}

/// One program gives the same reason in other words, two give the one that a rule knows, or two keep complaining of one rare name.
fn is_told_again(case: &Case, own: &Occurrence, other: &Occurrence) -> bool {
    let (clue, told, ties) =
        (&case.clues[own.cause()], &case.clues[other.cause()], case.ties(other.cause(), own.cause()));
    let is_repeated = ties.has(Tie::Process) && (ties.has(Tie::Quote) || ties.has(Tie::Fellow) && ties.has(Tie::Name));
    let begin_together = case.lag(other.cause(), own.cause()).is_some_and(|lag| lag.abs() <= MINUTE);
    let has_same_rule =
        clue.rule.is_some() && clue.rule == told.rule && clue.sense.gives_reason && !clue.sense.is_grave;
    let begin_soon_after = case.lag(other.cause(), own.cause()).is_some_and(|lag| lag.abs() <= NAMED_LATE);
    let both_go_on = begin_soon_after && [clue, told].iter().all(|clue| clue.course.is_ongoing);
    let is_of_the_same_thing = ties.has(Tie::Name) && clue.rule.is_none() && both_go_on;
    let is_repeated = is_repeated || is_of_the_same_thing;
    let adds_no_reason = other.confidence != Confidence::Unknown || own.confidence == Confidence::Unknown;
    (is_repeated || has_same_rule && (begin_together || clue.thing == told.thing))
        && adds_no_reason
        && overlap(case, own, other)
}

/// Programs of one host lost different servers at one moment, and kept missing them.
fn is_cut_off_with(case: &Case, own: &Occurrence, other: &Occurrence) -> bool {
    let [clue, first] = [own, other].map(|occurrence| &case.clues[occurrence.cause()]);
    let only_miss = [own, other].iter().all(|occurrence| occurrence.confidence == Confidence::Unknown)
        && [clue, first].iter().all(|clue| clue.sense.is_unanswered && !clue.blames.is_empty() && kept_failing(clue));
    let host = |clue: &Clue| case.system[clue.thing].host;
    let begin_together = case.lag(own.cause(), other.cause()).is_some_and(|lag| lag.abs() <= MINUTE);
    only_miss && host(clue).is_some() && host(clue) == host(first) && begin_together
}

/// A command's own output has no time in its caller's log, but comes once for each attempt and names the same server.
fn is_output_of_its_attempts(case: &Case, own: &Occurrence, other: &Occurrence) -> bool {
    let output = &case.clues[own.cause()];
    let is_its_attempt = |attempt: usize| {
        let ties = case.ties(attempt, own.cause());
        case.clues[attempt].course.count == output.course.count && ties.has(Tie::Process) && ties.has(Tie::Fellow)
    };
    output.course.count >= Course::FEW_RECORDS && overlap(case, own, other) && other.clues().any(is_its_attempt)
}

/// A program kept missing something, and then said that the work which needed it has failed.
fn gives_up_after(case: &Case, ending: &Occurrence, attempts: &Occurrence) -> bool {
    let [last, retried] = [ending, attempts].map(|occurrence| &case.clues[occurrence.cause()]);
    let pause = retried.course.span.zip(last.onset()).map(|(span, onset)| onset - span.last);
    let is_retried = retried.sense.is_unanswered && retried.sense.retries && kept_failing(retried);
    let is_the_end =
        last.sense.loses_work && last.sense.is_symptom && pause.is_some_and(|pause| (0..=MINUTE).contains(&pause));
    is_retried && is_the_end && last.thing == retried.thing
}

/// A program failed time after time with no reason, and ended by saying which other one it had waited for in vain.
fn led_up_to(case: &Case, attempts: &Occurrence, ending: &Occurrence) -> bool {
    let [retried, last] = [attempts, ending].map(|occurrence| &case.clues[occurrence.cause()]);
    let is_its_verdict = last.sense.is_grave && last.is_lone() && last.course.ends_its_log && !last.blames.is_empty();
    let is_an_attempt = kept_failing(retried) && (retried.sense.is_unanswered || retried.course.is_ongoing);
    is_its_verdict && is_an_attempt && attempts.confidence == Confidence::Unknown && last.thing == retried.thing
}

/// It began while a fault with a known reason was under way, and either has no reason of its own or one that follows from that.
fn follows_from(case: &Case, own: &Occurrence, other: &Occurrence) -> bool {
    let (clue, cause, ties) =
        (&case.clues[own.cause()], &case.clues[other.cause()], case.ties(other.cause(), own.cause()));
    let is_held_up = case.holds_up(other.cause(), own.cause());
    let began_within = |early: Micros| match case.lag(other.cause(), own.cause()) {
        Some(lag) => (-early..=LONGEST_REACH).contains(&lag) || is_held_up,
        None => cause.is_stated() && !clue.is_stated() && !clue.course.is_steady,
    };
    let has_known_causes = case.has_known_causes(own.cause());
    let follows = match () {
        () if own.confidence == Confidence::Unknown => {
            let is_its_health =
                case.clues[own.seed].form == Form::Outage(How::Unhealthy) && ties.has_any(&[Tie::Blame, Tie::Process]);
            let is_tied = ties.has_any(&[Tie::Blame, Tie::Need, Tie::Together, Tie::Site, Tie::Rule, Tie::Held]);
            // A kernel may complain at any time, and one who already missed another host did not miss it for that.
            let early = if is_tied || clue.blames.is_empty() { NAMED_LATE } else { SLACK };
            is_its_health || (is_tied || ties.has(Tie::Machine)) && began_within(early)
        }
        () if clue.rule != cause.rule && ties.has(Tie::Rule) => {
            ties.without(Tie::Rule).is_at_least(Tie::Peer) && began_within(SLACK) || is_held_up
        }
        () if has_known_causes && ties.has(Tie::Peer) => {
            clue.thing != cause.thing && holds_at_end(cause) && began_within(SLACK)
        }
        () => ties.has(Tie::Blame) && ties.has_any(&[Tie::Resource, Tie::Request]) && began_within(SLACK),
    };
    let is_its_refusal = clue.sense.is_clients_fault
        && ties.has(Tie::Peer)
        && clue.keys.requests.iter().any(|request| cause.keys.requests.contains(request));
    let waits_for_it = cause.form == Form::Trouble(Trouble::Frozen) && clue.form == Form::SlowAnswers;
    let is_its_charm = runs_it(case, own.cause(), other.cause()) && began_within(SLACK);
    let follows = follows
        || is_its_refusal
        || waits_for_it
        || is_its_charm
        || is_an_effect_again(case, own, other)
        || is_left_unmended(case, own, other)
        || meets_the_same_device(case, own, other);
    let gives_reason = other.confidence != Confidence::Unknown && !matches!(cause.form, Form::Change(_));
    (follows && overlap(case, own, other) || ends_like_its_sibling(case, own, other))
        && gives_reason
        && case.grounds.share_a_site(clue, cause)
}

/// A server left its callers waiting while its host itself waited for something that a rule knows to stall it.
fn hangs_on_its_host(case: &Case, own: &Occurrence, other: &Occurrence) -> bool {
    let stall = &case.clues[other.cause()];
    let is_a_stall = stall.sense.is_grave && stall.sense.is_unanswered && case.system.carries_host(stall.thing);
    let waits_there = |number: usize| {
        let (harm, ties) = (&case.clues[number], case.ties(other.cause(), number));
        let is_local = harm.blames.iter().all(|&(server, _)| case.system[server].host == case.system[stall.thing].host);
        let is_own_wait = harm.sense.is_unanswered && !harm.sense.is_refused && is_local;
        (harm.form.is_wait() || is_own_wait) && (ties.has(Tie::Machine) || ties.has(Tie::Site))
    };
    let began_within =
        stall.course.span.zip(case.clues[own.cause()].onset()).is_some_and(|(stall, onset)| stall.contains(onset));
    is_a_stall && own.confidence == Confidence::Unknown && began_within && own.clues().any(waits_there)
}

/// Heat waits an hour for the machines of a stack, which are named after it, and one of those had a fault meanwhile.
fn gave_up_on_its_machine(case: &Case, own: &Occurrence, other: &Occurrence) -> bool {
    const LONGEST_WAIT: Micros = 2 * HOUR;
    let host = case.system.host_name(case.clues[other.cause()].thing).unwrap_or_default();
    let stack = ["-master-", "-node-", "-minion-"].into_iter().find_map(|role| Some(host.rsplit_once(role)?.0));
    let is_heats = case.system.program(case.clues[own.cause()].thing).is_some_and(|program| program.name == "heat");
    let words = &case.grounds.evidence.exhibits[own.cause()].words;
    let is_between_names = |character: char| !character.is_alphanumeric() && character != '-';
    is_heats
        && own.confidence == Confidence::Unknown
        && stack.is_some_and(|stack| words.split(is_between_names).any(|name| name == stack))
        && case.lag(other.cause(), own.cause()).is_some_and(|lag| (0..=LONGEST_WAIT).contains(&lag))
}

/// A node was lost for no known reason, and has since kept saying why it cannot join again.
fn cannot_come_back(case: &Case, loss: &Occurrence, attempts: &Occurrence) -> bool {
    loss.confidence == Confidence::Unknown && case.is_why_its_host_stays_away(attempts.cause(), loss.cause())
}

/// Someone restarted a program, which has said at each start since why it cannot run.
fn only_brought_it_out(case: &Case, restart: &Occurrence, failure: &Occurrence) -> bool {
    let [order, reason] = [restart, failure].map(|occurrence| &case.clues[occurrence.cause()]);
    let is_just_before = case.lag(restart.cause(), failure.cause()).is_some_and(|lag| (0..=MINUTE).contains(&lag));
    order.form == Form::Change(How::Command)
        && order.sense.deed.is_none()
        && reason.sense.gives_reason
        && is_just_before
        && case.ties(restart.cause(), failure.cause()).is_at_least(Tie::Peer)
}

/// A proxy waited for a server of which nothing is known, until another fault began to fail its requests outright.
fn fails_at_the_same_door(case: &Case, own: &Occurrence, other: &Occurrence) -> bool {
    let miss = &case.clues[own.cause()];
    let is_unknown = |&(server, _): &(ThingId, _)| case.system[server].thing.kind == ThingKind::Address;
    let is_its_answer =
        |harm: usize| matches!(case.clues[harm].form, Form::Answer(500..)) && case.clues[harm].thing == miss.thing;
    own.confidence == Confidence::Unknown
        && other.confidence != Confidence::Unknown
        && miss.sense.is_unanswered
        && !miss.sense.is_refused
        && !miss.course.is_ongoing
        && miss.blames.iter().all(is_unknown)
        && case.lag(other.cause(), own.cause()).is_some_and(|lag| lag.abs() <= NAMED_LATE)
        && overlap(case, own, other)
        && other.clues().any(is_its_answer)
}

/// Nothing says why a pod kept exiting, as when it is gone by now, and another of its workload exits for a known reason.
fn ends_like_its_sibling(case: &Case, own: &Occurrence, other: &Occurrence) -> bool {
    let [clue, cause] = [own, other].map(|occurrence| &case.clues[occurrence.cause()]);
    let is_sibling = case.system[clue.thing].thing.kind == ThingKind::Pod
        && case.system[clue.thing].owner.is_some()
        && case.system[clue.thing].owner == case.system[cause.thing].owner;
    let is_near = under_way(case, own)
        .zip(under_way(case, other))
        .is_some_and(|(own, other)| own.last.saturating_add(LONGEST_REACH) >= other.first && own.first <= other.last);
    is_sibling && is_near && clue.is_exit() && own.confidence == Confidence::Unknown && cause.sense.is_last_word
}

/// A program that a broken device has hurt meets more bad storage, as when it is started again.
fn meets_the_same_device(case: &Case, own: &Occurrence, other: &Occurrence) -> bool {
    let (clue, cause) = (&case.clues[own.cause()], &case.clues[other.cause()]);
    let is_of_a_device = case.system[cause.thing].thing.kind == ThingKind::Device && cause.sense.is_grave;
    is_of_a_device && clue.sense.meets_bad_storage && other.clues().any(|hurt| case.clues[hurt].thing == clue.thing)
}

/// A pod began to wait first, and goes on because the other keeps what should mend it from working.
fn is_left_unmended(case: &Case, own: &Occurrence, other: &Occurrence) -> bool {
    let clue = &case.clues[own.cause()];
    let keeps_it_so = |link: &Link| {
        let effect = &case.clues[link.effect];
        effect.course.is_ongoing && effect.rule != clue.rule && case.ties(link.effect, own.cause()).has(Tie::Rule)
    };
    let followed_soon = case.lag(own.cause(), other.cause()).is_some_and(|lag| (0..=LONGEST_REACH).contains(&lag));
    let waits = clue.sense.is_of_application && followed_soon || clue.form == Form::Trouble(Trouble::CannotBeScheduled);
    waits && clue.course.is_ongoing && other.links.iter().any(keeps_it_so)
}

/// A charm reports on the program that it is named after.
fn runs_it(case: &Case, unit: usize, program: usize) -> bool {
    let [unit, program] = [unit, program].map(|clue| &case.system[case.clues[clue].thing]);
    let application = unit.thing.name.split_once('/').filter(|_| unit.thing.kind == ThingKind::JujuUnit);
    unit.host == program.host && application.is_some_and(|(application, _)| application == program.thing.name)
}

/// The same writer says again what the other's cause made it say, and that cause is still being logged.
fn is_an_effect_again(case: &Case, own: &Occurrence, other: &Occurrence) -> bool {
    let (clue, cause) = (&case.clues[own.cause()], &case.clues[other.cause()]);
    let goes_on = cause.course.span.zip(clue.onset()).is_some_and(|(span, onset)| span.contains(onset));
    let is_alike = |link: &Link| {
        let effect = &case.clues[link.effect];
        link.is_shown()
            && effect.thing == clue.thing
            && effect.signature.is_some()
            && effect.signature == clue.signature
    };
    goes_on && other.links.iter().any(is_alike)
}

/// A program that another fault was already hurting complains in new words, with no reason and of nobody else.
fn is_more_from_a_victim(case: &Case, own: &Occurrence, other: &Occurrence) -> bool {
    let clue = &case.clues[own.cause()];
    let was_hurting_it = |harm: usize| {
        let hurt = &case.clues[harm];
        let goes_on = hurt.course.span.zip(clue.onset()).is_some_and(|(hurt, onset)| hurt.contains(onset));
        hurt.thing == clue.thing && goes_on && !hurt.course.is_steady && case.harms[harm].counted() >= harm::FAILURE
    };
    let is_a_programs = clue.form == Form::Message && !case.system.carries_host(clue.thing);
    is_a_programs
        && own.confidence == Confidence::Unknown
        && clue.blames.is_empty()
        && other.clues().any(was_hurting_it)
}
