//! What was down or degraded, and what was changed, in words and with its records.

use std::collections::{BTreeMap, BTreeSet};

use super::inquiry::Inquiry;
use super::title::name;
use crate::base::error::Result;
use crate::base::stamp::{HOUR, Micros, SECOND};
use crate::base::text::{counted, listed};
use crate::clock::show;
use crate::evidence::records;
use crate::history::bars::{self, Aspect, Row, Shows};
use crate::history::{Period, What};
use crate::knowledge::programs;
use crate::knowledge::rules::Rules;
use crate::model::change::{Change, How};
use crate::model::thing::ThingKind;
use crate::query::{Catalog, Event, Filter};
use crate::state::is_main_program;
use crate::system::{System, ThingId};

/// So many names stand in a sentence, before "and N more".
const NAMED: usize = 3;
/// From so many outages of one kind on, a thing's are told in one line.
const FOLDED_FROM: usize = 3;

/// A host that takes longer to come back had been left off.
const LONGEST_REBOOT: Micros = HOUR;

/// Periods that are told together, by their starts.
pub struct Line<'p> {
    pub periods: Vec<&'p Period>,
    pub says: String,
}

/// The history is worked out from all records, since a start means nothing without the stop before it.
pub fn admits(filter: &Filter, period: &Period, system: &System, now: Micros) -> bool {
    let (entry, thing) = (&system[period.thing], &system[period.thing].thing);
    let namespace =
        thing.name.split_once('/').map(|(namespace, _)| namespace).filter(|_| thing.name != thing.short_name());
    let names =
        [Some(period.thing), entry.owner, entry.family].into_iter().flatten().map(|id| system[id].thing.short_name());
    filter.admits_span(Some(period.span(now)))
        && filter.admits_host(system.host_name(period.thing))
        && filter.admits_pod(namespace, (thing.kind == ThingKind::Pod).then(|| thing.short_name()))
        && names.into_iter().any(|name| filter.admits_program(name) || filter.admits_program(programs::name(name)))
}

/// Whether a thing answers to a name, or is a pod of a workload that does.
fn is_meant(system: &System, id: ThingId, name: &str) -> bool {
    let short = name.rsplit('/').next().unwrap_or(name);
    let names = [short, short.trim_end_matches(".service"), &format!("etcd member {name}")];
    let is_named = |id: ThingId| {
        let thing = &system[id].thing;
        thing.name == name
            || names.iter().any(|alias| system.answering_to(alias).contains(&id))
                && (short == name || thing.name == short)
    };
    is_named(id) || system[id].owner.is_some_and(is_named)
}

pub fn of_thing<'i>(inquiry: &'i Inquiry, name: &str) -> Vec<&'i Period> {
    let things: BTreeSet<ThingId> = inquiry.periods.iter().map(|period| period.thing).collect();
    let meant: Vec<ThingId> = things.into_iter().filter(|&thing| is_meant(&inquiry.system, thing, name)).collect();
    inquiry.periods.iter().filter(|period| meant.contains(&period.thing)).collect()
}

/// Enough of the history to give a thing's periods. Clients' complaints take most of the time to read, and only date
/// outages, so they are read only for a thing that had one.
pub fn inquire_about<'a>(
    catalog: &'a Catalog,
    filter: &'a Filter,
    rules: &'a Rules,
    name: &str,
) -> Result<Inquiry<'a>> {
    let outline = Inquiry::without_complaints(catalog, filter, rules)?;
    let recovered = outline.digest.marks.iter().filter(|mark| mark.change == Change::Recovery);
    let recovered: BTreeSet<ThingId> = recovered.map(|mark| outline.system.writer(mark.lane)).collect();
    let is_dated_by_clients = |period: &&Period| period.what != What::Changed && !outline.system.is_host(period.thing);
    let had_outage = of_thing(&outline, name).iter().any(is_dated_by_clients)
        || recovered.into_iter().any(|thing| is_meant(&outline.system, thing, name));
    // The outline is as large as the whole, so it is dropped first.
    (!had_outage).then_some(outline).map_or_else(|| Inquiry::of_history(catalog, filter, rules), Ok)
}

/// Each period with the records that show it.
pub fn with_evidence<'p>(inquiry: &Inquiry, periods: &[&'p Period]) -> Result<Vec<(&'p Period, Vec<Event>)>> {
    let records = records::at(inquiry.catalog, periods.iter().flat_map(|period| period.evidence()))?;
    Ok(periods
        .iter()
        .map(|&period| (period, period.evidence().filter_map(|at| records.get(&at).cloned()).collect()))
        .collect())
}

/// With repeats folded, the gravest first.
pub fn lines<'p>(periods: &[&'p Period], system: &System, now: Micros) -> Vec<Line<'p>> {
    let (changes, outages): (Vec<&Period>, Vec<&Period>) =
        periods.iter().partition(|period| period.what == What::Changed);
    let mut alike: BTreeMap<(ThingId, How), Vec<&Period>> = BTreeMap::new();
    outages.into_iter().for_each(|period| alike.entry((period.thing, period.how)).or_default().push(period));
    let fold = |all: Vec<&'p Period>| {
        if all.len() >= FOLDED_FROM { vec![all] } else { all.into_iter().map(|one| vec![one]).collect() }
    };
    let runs = alike.into_values().flat_map(fold).chain(bars::runs(changes, system));
    let mut lines: Vec<Line> = runs.map(|periods| Line { says: sentence_for_run(&periods, system), periods }).collect();
    lines.sort_by_cached_key(|line| {
        let (first, lasted) =
            (line.periods[0], line.periods.iter().map(|period| period.span(now).length()).sum::<Micros>());
        let is_landmark = matches!(first.how, How::Booted | How::Rebooted | How::Upgraded | How::Deleted);
        let is_stranger = system[first.thing].thing.kind != ThingKind::Node
            && !system.has_log(first.thing)
            && system.program(first.thing).is_none();
        (
            !first.how.is_failure(),
            is_stranger && first.how.is_exit(),
            !is_landmark,
            std::cmp::Reverse((lasted, first.start)),
        )
    });
    lines
}

fn verb(how: How) -> &'static str {
    match how {
        How::Crashed => "crashed",
        How::Killed => "was killed",
        How::Exited => "exited",
        How::Frozen => "froze",
        How::Unreachable => "stopped answering",
        How::Unavailable => "could not serve",
        How::Unhealthy => "became unhealthy",
        How::Unready => "became unready",
        How::Stopped => "was stopped",
        How::Restarted => "was restarted",
        How::Rebooted => "was rebooted",
        How::Defragmented => "was defragmented",
        How::Cordoned => "was cordoned",
        How::Booted => "booted",
        How::Reloaded => "was reloaded",
        How::Installed => "was installed",
        How::Upgraded => "was upgraded",
        How::Uninstalled => "was removed",
        How::Configured => "ran a hook",
        How::Command => "was changed",
        How::Deleted => "was deleted",
        How::Evicted => "was evicted",
    }
}

fn author(period: &Period) -> String {
    period.by.as_ref().filter(|_| period.how != How::Configured).map_or(String::new(), |by| format!(" by {by}"))
}

/// `mysql on db-1 crashed, and was down for 18 s`
pub fn sentence(period: &Period, system: &System) -> String {
    let (own, detail) =
        (name(system, period.thing), period.detail.as_deref().map(|detail| format!(" ({detail})")).unwrap_or_default());
    let state = if period.what == What::Down { "down" } else { "degraded" };
    let (is, was) = if system[period.thing].thing.name.ends_with(" groups") { ("are", "were") } else { ("is", "was") };
    let times = if period.count > 1 { format!(" {}", counted(period.count, "time")) } else { String::new() };
    let at_least = if period.began_earlier { "at least " } else { "" };
    let given_up = if period.was_given_up { " until systemd gave up restarting it" } else { "" };
    let outcome = match period.end.map(|end| end - period.start) {
        _ if period.what == What::Changed => String::new(),
        None => format!(", and {is} still {state}"),
        Some(length) if length < SECOND => String::new(),
        Some(length) if matches!(period.how, How::Defragmented | How::Cordoned) => {
            format!(" for {}", show::duration(length))
        }
        Some(length) => format!(", and {was} {state} for {at_least}{}", show::duration(length)),
    };
    let stayed_off = period.how == How::Rebooted && period.end.is_some_and(|end| end - period.start > LONGEST_REBOOT);
    format!(
        "{own} {}{times}{}{detail}{given_up}{outcome}",
        if stayed_off { "was shut down" } else { verb(period.how) },
        author(period)
    )
}

pub fn sentence_for_run(run: &[&Period], system: &System) -> String {
    let (first, last) = (run[0], run[run.len() - 1]);
    let mut things = BTreeSet::new();
    things.extend(run.iter().map(|period| period.thing));
    let mut things = Vec::from_iter(things);
    things.sort_by_cached_key(|&thing| !is_main_program(&system[thing].thing.name));
    match things[..] {
        _ if run.len() == 1 => sentence(first, system),
        [only] if first.how == How::Configured => {
            format!("{} ran {}", name(system, only), counted(run.len() as u64, "hook"))
        }
        [only] => {
            let times = counted(run.iter().map(|period| period.count).sum(), "time");
            let lasts = if last.end.is_none() && last.what != What::Changed { ", and has not come back" } else { "" };
            format!("{} {} {times}{}{lasts}", name(system, only), verb(first.how), author(first))
        }
        _ => {
            let names = listed(things.iter().map(|&thing| &system[thing].thing.name), NAMED);
            let host =
                system.host_name(first.thing).filter(|_| !system.is_host(first.thing) && first.how != How::Evicted);
            let what = if first.how == How::Configured {
                "ran hooks".to_owned()
            } else {
                verb(first.how).replace("was ", "were ")
            };
            let times = if run.len() > things.len() {
                format!(", {} in all", counted(run.len() as u64, "time"))
            } else {
                String::new()
            };
            format!(
                "{names}{} {what}{}{times}",
                host.map_or(String::new(), |host| format!(" on {host}")),
                author(first)
            )
        }
    }
}

pub fn label(row: &Row) -> String {
    match row.aspect {
        Aspect::Availability => format!("{} {}", row.thing.kind.noun(), row.thing.short_name()),
        Aspect::Boots => "boots".to_owned(),
        Aspect::Maintenance => "changes".to_owned(),
        Aspect::Leader => "etcd leader".to_owned(),
    }
}

pub fn caption(shows: &Shows, system: &System) -> String {
    match shows {
        Shows::Periods(run) => sentence_for_run(run, system),
        Shows::Leader { name, term } => format!("{name} (term {term})"),
    }
}
