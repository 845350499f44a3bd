//! The history's outages and changes, as clues.

use foldhash::HashMap;

use super::clue::{Clue, Course, Deed, Exhibit, Form, Sense, key};
use super::{Sources, placing, pools, records};
use crate::base::error::Result;
use crate::base::intervals::Intervals;
use crate::base::limits::DIAGNOSED_PERIODS;
use crate::base::stamp::{MINUTE, Micros, SECOND, Span};
use crate::base::text::regex;
use crate::extract::things;
use crate::history::{Period, What};
use crate::model::change::How;
use crate::model::thing::ThingKind;
use crate::system::{Sureness, System, ThingId};

/// An upgrade or a command that harms nothing within this has done no harm.
const JUST_BEFORE: Micros = 10 * MINUTE;

/// A process that meets a fatal error is gone within this.
const DYING: Micros = 5 * SECOND;

/// `onsets` are those of the warnings and errors that are not steady, in order.
pub fn clues(sources: Sources, periods: &[Period], onsets: &[Micros], system: &System) -> Result<Vec<(Clue, Exhibit)>> {
    let Sources { catalog, digest, systems, neighbourhood, .. } = sources;
    let now = digest.span.map_or(0, |span| span.last);
    let is_before_error = |period: &Period| {
        onsets
            .get(onsets.partition_point(|&onset| onset < period.start - MINUTE / 10))
            .is_some_and(|onset| onset - period.start <= JUST_BEFORE)
    };
    let is_upkeep =
        |period: &Period| matches!(period.how, How::Installed | How::Upgraded | How::Configured | How::Booted);
    let mut wanted: Vec<_> =
        periods.iter().enumerate().filter(|(_, period)| period.span(now).overlaps(neighbourhood)).collect();
    wanted.retain(|(_, period)| !is_upkeep(period) || is_before_error(period));
    // What the state says is still wrong is a clue already.
    wanted.retain(|(_, period)| {
        period.what == What::Changed || period.end.is_some() || period.shown_by.time.is_some() || is_vanished(period)
    });
    DIAGNOSED_PERIODS.check(wanted.iter().filter(|(_, period)| period.how.is_failure()).count(), &catalog.notices);
    let urgency = |&(number, period): &(usize, &Period)| {
        (!period.how.is_failure(), is_upkeep(period), std::cmp::Reverse(period.start), number)
    };
    let mut wanted: Vec<_> = wanted.iter().map(urgency).collect();
    if wanted.len() > DIAGNOSED_PERIODS.most() {
        wanted.select_nth_unstable(DIAGNOSED_PERIODS.most());
        wanted.truncate(DIAGNOSED_PERIODS.most());
    }
    wanted.sort_unstable();
    let wanted: Vec<_> = wanted.into_iter().map(|(.., number)| (number, &periods[number])).collect();
    let records = records::at(catalog, wanted.iter().map(|(_, period)| period.shown_by))?;
    let mut first_of_kind: HashMap<_, Micros> = HashMap::default();
    periods.iter().for_each(|period| _ = first_of_kind.entry(kind(period)).or_insert(period.start));
    let clue = |(number, period): (usize, &Period)| {
        let event = records.get(&period.shown_by)?.clone();
        let (span, is_change) = (period.span(now), period.what == What::Changed);
        let mut clue = Clue {
            form: if is_change { Form::Change(period.how) } else { Form::Outage(period.how) },
            thing: period.thing,
            system: systems.of(event.source),
            course: Course {
                span: Some(span),
                noticed_late: noticed_late(period, system),
                moments: [span.first]
                    .into_iter()
                    .chain(period.shown_by.time.filter(|&time| span.contains(time)))
                    .chain([span.last])
                    .collect(),
                count: period.count,
                is_ongoing: !is_change && period.end.is_none(),
                first_ever: first_of_kind.get(&kind(period)).copied().filter(|_| !period.how.is_failure()),
                ..Course::default()
            },
            sense: Sense {
                is_symptom: is_hearsay(period, system),
                deed: deed(period),
                is_past_state: !is_change
                    && period.shown_by.time.is_none()
                    && period.end.is_some()
                    && period.how != How::Crashed,
                ..Sense::default()
            },
            blames: is_hearsay(period, system)
                .then(|| (system[period.thing].family.unwrap_or(period.thing), Sureness::Shown))
                .into_iter()
                .collect(),
            ..Clue::default()
        };
        let told = format!("{} {}", system[period.thing].thing.name, period.detail.as_deref().unwrap_or_default());
        let parts = things::names(&told)
            .filter(|_| is_change)
            .flat_map(|name| name.split('-').filter(|part| things::names(part).count() > 0).chain([name]));
        clue.keys.names = parts.map(key).collect();
        if clue.sense.deed == Some(Deed::Destroys) {
            let done_to = period.detail.as_deref().unwrap_or(&system[period.thing].thing.name);
            clue.keys.topics = things::topics(done_to).map(|topic| key(&topic)).collect();
        }
        placing::add_own_resource(&mut clue, system);
        let exhibit = Exhibit { period: Some(number), ..Exhibit::of(event) };
        pools::as_the_proxy_tells(clue, exhibit, sources.reader(), system)
    };
    Ok(wanted.into_iter().filter_map(clue).collect())
}

fn deed(period: &Period) -> Option<Deed> {
    let destroys = regex!(
        r"(?-u)(?:^|[ _-])(?:rm|(?:user|group)del|delete|(?:auto)?removed?|purge|reset|wipefs|uninstall|umount|destroy|drop|revoke)(?:$|[ _.])|--replicas[= ]0\b|\x22auth (?:caps|rm|del)\x22"
    );
    let pauses = regex!(
        r"(?-u)\btouch [!-~]*/\.?maintenance(?:[._](?:on|flag|lock|html|enable))?$|maintenance(?::mode --on|:enable|-mode activate)|artisan down"
    );
    let resumes = regex!(
        r"(?-u)\brm [ -~]*/\.?maintenance(?:[._]\w+)?$|maintenance(?::mode --off|:disable|-mode deactivate)|artisan up"
    );
    // A start or a restart only brings out what was wrong before.
    let starts = regex!(r"(?-u)\b(?:(?:re)?start(?:ed)?|reload(?:ed)?)(?:$|[ '])");
    match (period.how, period.detail.as_deref()) {
        (How::Uninstalled, _) => Some(Deed::Destroys),
        (How::Command, Some(command)) if resumes.is_match(command) => Some(Deed::Resumes),
        (How::Command, Some(command)) if destroys.is_match(command) => Some(Deed::Destroys),
        (How::Command, Some(command)) if pauses.is_match(command) => Some(Deed::Pauses),
        (How::Command, Some(command)) if command.split(' ').any(|word| word == "stop") => Some(Deed::Stops),
        (How::Command, Some(command)) if upgrades_everything(command) => Some(Deed::Upgrades),
        (How::Command, Some(command)) if !starts.is_match(command) => Some(Deed::Alters),
        _ => None,
    }
}

/// It names no packages, and is no trial or download.
fn upgrades_everything(command: &str) -> bool {
    let is_a_trial = regex!(r"(?-u) (?:-[sd]|--simulate|--dry-run|--download-?only|--assumeno)\b").is_match(command);
    let without_options = regex!(r"(?-u) (?:-o [!-~]+|-[!-~]+)").replace_all(command, "");
    let upgrades = regex!(
        r"(?-u)\b(?:apt(?:-get)? (?:dist-|full-)?upgrade|(?:dnf|yum|zypper) up(?:date|grade)|do-release-upgrade)$"
    );
    !is_a_trial && upgrades.is_match(&without_options)
}

fn kind(period: &Period) -> (ThingId, How, Option<&str>) {
    (period.thing, period.how, period.detail.as_deref().filter(|_| period.how == How::Command))
}

/// Only the history compares the logs with `ps`.
fn is_vanished(period: &Period) -> bool {
    period.how == How::Exited && period.detail.is_some()
}

/// Whoever reports a thing as lost has waited for it so long first.
fn noticed_late(period: &Period, system: &System) -> Micros {
    const NODE_GRACE: Micros = 50 * SECOND;
    const FAILED_CHECKS: Micros = 6 * SECOND;
    match period.how {
        How::Unreachable if system.is_host(period.thing) => NODE_GRACE,
        How::Unreachable => FAILED_CHECKS,
        _ => 0,
    }
}

/// A backend or a cluster's health only reflects the daemons behind it.
fn is_hearsay(period: &Period, system: &System) -> bool {
    let thing = &system[period.thing].thing;
    matches!(thing.kind, ThingKind::Backend | ThingKind::Cluster)
        || period.how == How::Unavailable && thing.name.contains(' ')
}

/// What a unit prints is logged under the name of its command, such as a shell. An error that comes with each exit is the unit's.
pub fn credit_output_to_units(clues: &mut [Clue], system: &System) {
    /// Fewer exits may meet another program's errors by chance.
    const FEWEST_EXITS: u64 = 3;
    let is_mute_loop =
        |clue: &&Clue| clue.is_exit() && clue.course.count >= FEWEST_EXITS && !system.has_log(clue.thing);
    let mut loops: HashMap<_, Vec<(ThingId, Span)>> = HashMap::default();
    for exit in clues.iter().filter(is_mute_loop) {
        let on_host = loops.entry((system[exit.thing].host, exit.course.count)).or_default();
        on_host.extend(exit.course.span.map(|span| (exit.thing, span)));
    }
    let is_strangers = |clue: &&mut Clue| clue.is_error() && !clue.is_exit() && system.program(clue.thing).is_none();
    for error in clues.iter_mut().filter(is_strangers) {
        let is_just_before = |own: Micros, exit: Micros| (-SECOND..=DYING).contains(&(exit - own));
        let keeps_time = |(_, exits): &&(ThingId, Span)| {
            error
                .course
                .span
                .is_some_and(|own| is_just_before(own.first, exits.first) && is_just_before(own.last, exits.last))
        };
        let mut on_its_host = loops.get(&(system[error.thing].host, error.course.count)).into_iter().flatten();
        error.thing = on_its_host.find(keeps_time).map_or(error.thing, |&(unit, _)| unit);
    }
}

/// A process that gives up because something did not answer is a victim, and what it missed is the next suspect.
pub fn pass_on_blame_for_exits(clues: &mut [Clue]) {
    let mut errors: HashMap<ThingId, Vec<usize>> = HashMap::default();
    let is_own_error =
        |(_, clue): &(usize, &Clue)| clue.form == Form::Message && clue.is_error() && !clue.sense.is_exit;
    clues
        .iter()
        .enumerate()
        .filter(is_own_error)
        .for_each(|(number, clue)| errors.entry(clue.thing).or_default().push(number));
    for exit in
        (0..clues.len()).filter(|&number| clues[number].is_exit() && !clues[number].is_stated()).collect::<Vec<_>>()
    {
        let Some(dying) = first_attempt(&clues[exit].course).map(|time| Span::at(time).widened(DYING, SECOND)) else {
            continue;
        };
        let own = errors.get(&clues[exit].thing).into_iter().flatten().map(|&number| &clues[number]);
        let last_errors: Vec<&Clue> =
            own.filter(|error| error.course.moments.iter().any(|&time| dying.contains(time))).collect();
        let missed = last_errors.iter().find(|error| error.sense.is_unanswered && !error.blames.is_empty());
        if let Some(blames) = missed
            .filter(|_| !last_errors.iter().any(|error| error.sense.gives_reason || error.sense.is_bug))
            .map(|error| error.blames.clone())
        {
            (clues[exit].sense.is_symptom, clues[exit].blames) = (true, blames);
        }
    }
}

/// An outage that dates from a boot has its first exit as the second of its moments.
fn first_attempt(exit: &Course) -> Option<Micros> {
    match exit.moments[..] {
        [down, attempt, _] if attempt - down > MINUTE => Some(attempt),
        _ => Some(exit.span?.first),
    }
}

/// What a thing said only while it was down says nothing of the time after it came back.
pub fn mark_what_was_mended(clues: &mut [Clue]) {
    let mut outages: HashMap<ThingId, Vec<(Span, ())>> = HashMap::default();
    for outage in
        clues.iter().filter(|clue| matches!(clue.form, Form::Outage(_)) && !clue.course.is_ongoing && !clue.is_exit())
    {
        let span = outage
            .course
            .span
            .filter(|span| span.length() > 0)
            .map(|span| span.widened(outage.course.noticed_late + SECOND, SECOND));
        outages.entry(outage.thing).or_default().extend(span.map(|span| (span, ())));
    }
    let outages: HashMap<_, _> = outages.into_iter().map(|(thing, all)| (thing, Intervals::new(all))).collect();
    for clue in clues.iter_mut().filter(|clue| !clue.is_stated()) {
        let end_of_its_outage = |own: Span| {
            outages.get(&clue.thing)?.holding(own.first).map(|(outage, ())| outage.last).find(|&end| end >= own.last)
        };
        clue.course.mended = clue.course.span.and_then(end_of_its_outage);
    }
}

/// What keeps a thing from starting has held since it first went down, though only its last attempts may be logged.
pub fn date_back_to_first_exit(clues: &mut [Clue]) {
    let mut exits: HashMap<ThingId, Vec<Course>> = HashMap::default();
    clues
        .iter()
        .filter(|clue| clue.is_exit())
        .for_each(|exit| exits.entry(exit.thing).or_default().push(exit.course.clone()));
    for clue in clues.iter_mut().filter(|clue| clue.sense.is_last_word || clue.is_error() && !clue.is_exit()) {
        let Some(span) = &mut clue.course.span else { continue };
        let is_of_it = |exit: &&Course| match exit.moments[..] {
            _ if clue.sense.is_last_word => exit.is_ongoing,
            [down, first_attempt, _] => {
                first_attempt - down > DYING && (0..=DYING).contains(&(first_attempt + SECOND - span.first))
            }
            _ => false,
        };
        let own = exits.get(&clue.thing).into_iter().flatten().filter(is_of_it);
        span.first = own.filter_map(|exit| Some(exit.span?.first)).fold(span.first, Micros::min);
    }
}

/// A container whose last words are that something did not answer is a victim too, whether or not they have a time.
pub fn pass_on_blame_by_last_words(clues: &mut [Clue]) {
    let mut only_missed: HashMap<ThingId, bool> = HashMap::default();
    for word in clues.iter().filter(|clue| clue.sense.is_last_word && clue.sense.complains) {
        *only_missed.entry(word.thing).or_insert(true) &= word.sense.is_unanswered && word.sense.is_symptom;
    }
    let exits = clues.iter_mut().filter(|clue| clue.form == Form::Outage(How::Exited) && clue.course.is_ongoing);
    exits.for_each(|exit| exit.sense.is_symptom |= only_missed.get(&exit.thing) == Some(&true));
}
