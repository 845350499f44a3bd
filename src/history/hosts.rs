//! When did each host boot, and had it been shut down before?

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{Period, SignsOfLife, Sources, What, in_state};
use crate::base::stamp::{MINUTE, Micros, SECOND};
use crate::base::text::regex;
use crate::digest::Mark;
use crate::model::change::{Change, How};
use crate::model::fact::{Fact, Topic};
use crate::model::thing::ThingKind;
use crate::system::{System, ThingId};

/// A host whose logs end longer than this before a boot may have been shut down in logs that the bundle lacks.
const LONGEST_CRASH: Micros = 30 * MINUTE;
/// systemd stops units within this of its last word, and firmware logs its first within it of the kernel's.
const LAST_MOMENTS: Micros = 2 * MINUTE;

pub fn periods(sources: &Sources, system: &mut System) -> Vec<Period> {
    let (mut boots, mut periods): (BTreeMap<ThingId, Vec<Period>>, Vec<Period>) = Default::default();
    for (known, time) in sources
        .facts
        .iter()
        .filter(|known| known.fact.topic == Topic::Boot)
        .filter_map(|known| Some((known, known.time?)))
    {
        let host = system.host_or_unnamed(known.host.as_deref(), sources.systems.of(known.fact.at.source));
        let boot = Period::new(What::Changed, host, How::Booted, time, in_state(known.fact.at));
        // Logs that lack a boot lack the shutdown before it too, so they show no crash.
        if known.fact.value == Fact::BY_UPTIME { periods.push(boot) } else { boots.entry(host).or_default().push(boot) }
    }
    let mut endings: BTreeMap<ThingId, Vec<&Mark>> = BTreeMap::new();
    for mark in sources.digest.marks.iter().filter(|mark| matches!(mark.change, Change::Shutdown | Change::Teardown)) {
        system[system.writer(mark.lane)].host.into_iter().for_each(|host| endings.entry(host).or_default().push(mark));
    }
    let resets: Vec<&Mark> = sources.digest.marks.iter().filter(|mark| resets_a_host(mark)).collect();
    let last_boot = |host: &ThingId| boots.get(host).into_iter().flatten().map(|boot| boot.start).max();
    let left_off = |(host, endings): (&ThingId, &Vec<&Mark>)| {
        let is_last = |mark: &&&Mark| mark.change == Change::Shutdown && Some(mark.time) > last_boot(host);
        left_off(*host, endings.iter().find(is_last)?, sources, system)
    };
    periods.extend(endings.iter().filter_map(left_off));
    for (host, mut boots) in boots {
        boots.sort_by_key(|boot| boot.start);
        let own = ["systemd", "kernel"].into_iter().filter_map(|name| system.find_process(name, host));
        let lanes = lanes_in_the_files_of(own, host, sources, system);
        let (signs, mut since) = (SignsOfLife::in_lanes(&lanes, sources), Micros::MIN);
        for boot in boots {
            let own = endings.get(&host).into_iter().flatten().filter(|mark| (since..boot.start).contains(&mark.time));
            let outage = outage_before(&boot, &own.copied().collect::<Vec<_>>(), &signs);
            periods.extend(outage.map(|outage| as_ordered(&outage, &resets, sources, system).unwrap_or(outage)));
            since = boot.start;
            periods.push(boot);
        }
    }
    periods
}

/// A host was shut down and wrote nothing more, while the others' logs went on for longer than a reboot takes.
fn left_off(host: ThingId, shutdown: &Mark, sources: &Sources, system: &System) -> Option<Period> {
    const LONGEST_REBOOT: Micros = 10 * MINUTE;
    (sources.digest.span?.last - shutdown.time > LONGEST_REBOOT).then_some(())?;
    let signs = SignsOfLife::in_lanes(&lanes_on(host, sources, system), sources);
    let stays_silent = signs.first_after(shutdown.time + LAST_MOMENTS).is_none();
    stays_silent.then(|| Period::new(What::Down, host, How::Stopped, shutdown.time, shutdown.at()))
}

fn lanes_on(host: ThingId, sources: &Sources, system: &System) -> Vec<u32> {
    (0..sources.digest.lanes.len() as u32).filter(|&lane| system[system.writer(lane)].host == Some(host)).collect()
}

/// Whatever a host wrote to its system's log has the clock of its boots, which its programs' own files may not.
fn lanes_in_the_files_of(
    writers: impl Iterator<Item = ThingId>,
    host: ThingId,
    sources: &Sources,
    system: &System,
) -> Vec<u32> {
    let files_of = |lane: u32| &sources.digest.lanes[lane as usize].sources;
    let files: HashSet<u32> =
        writers.flat_map(|thing| &system[thing].lanes).flat_map(|&lane| files_of(lane)).copied().collect();
    let is_in_them = |&lane: &u32| {
        let writer = &system[system.writer(lane)];
        writer.host == Some(host)
            && !is_an_installer(&writer.thing.name)
            && files_of(lane).iter().all(|file| files.contains(file))
    };
    (0..sources.digest.lanes.len() as u32).filter(is_in_them).collect()
}

/// It writes to a host's disk before that has ever booted.
fn is_an_installer(program: &str) -> bool {
    ["apt", "dpkg", "curtin", "subiquity", "anaconda"].iter().any(|name| program.starts_with(name))
}

fn outage_before(boot: &Period, endings: &[&Mark], signs: &SignsOfLife) -> Option<Period> {
    let until_boot = |how, start, shown_by| Period {
        end: Some(boot.start),
        ended_by: Some(boot.shown_by),
        ..Period::new(What::Down, boot.thing, how, start, shown_by)
    };
    if let Some(shutdown) = endings.iter().find(|mark| mark.change == Change::Shutdown) {
        return Some(until_boot(How::Rebooted, shutdown.time, shutdown.at()));
    }
    let last_alive = signs.last_before(boot.start - MINUTE / 6).filter(|last| boot.start - last < LONGEST_CRASH)?;
    let was_stopping = endings.last().is_some_and(|mark| last_alive - mark.time < LAST_MOMENTS);
    Some(until_boot(if was_stopping { How::Rebooted } else { How::Crashed }, last_alive, boot.shown_by))
}

fn resets_a_host(mark: &Mark) -> bool {
    let cuts_power =
        regex!(r"\b(?:fence|stonith_admin .*(?:-[BF]|--reboot)|power (?:cycle|reset|off)|virsh (?:destroy|reset))\b");
    mark.change == Change::Command && mark.subject.as_deref().is_some_and(|command| cuts_power.is_match(command))
}

/// A host that someone resets logs no shutdown. One that had already fallen silent by then did crash.
fn as_ordered(outage: &Period, resets: &[&Mark], sources: &Sources, system: &System) -> Option<Period> {
    let (name, end) = (&system[outage.thing].thing.name, outage.end.filter(|_| outage.how == How::Crashed)?);
    let names_it = |command: &str| command.split([' ', '.', '=']).any(|word| Some(word) == name.split('.').next());
    let is_its_own = |mark: &&&Mark| {
        (outage.start - MINUTE..end).contains(&mark.time) && mark.subject.as_deref().is_some_and(names_it)
    };
    let order = resets.iter().find(is_its_own)?;
    let last_alive =
        SignsOfLife::in_lanes(&lanes_on(outage.thing, sources, system), sources).last_before(order.time + MINUTE)?;
    let (start, shown_by, by) = (order.time, order.at(), order.by.clone());
    (start - last_alive <= LAST_MOMENTS).then(|| Period { how: How::Rebooted, start, shown_by, by, ..outage.clone() })
}

/// An idle host may have written nothing for minutes. A proxy that checks it knows better when it went.
pub fn date_crashes_by_witnesses(system: &System, hosts: &mut [Period], others: &[Period]) {
    /// A proxy takes a server out after a few failed checks.
    const FAILED_CHECKS: Micros = 6 * SECOND;
    let is_missed =
        |period: &&Period| period.how == How::Unreachable && system[period.thing].thing.kind == ThingKind::Backend;
    let missed: Vec<&Period> = others.iter().filter(is_missed).collect();
    for crash in hosts.iter_mut().filter(|period| period.how == How::Crashed) {
        let downtime = crash.start..crash.end.unwrap_or(Micros::MAX);
        let is_on_it = |backend: ThingId| {
            system[backend].edges.iter().any(|edge| edge.to == crash.thing || system[edge.to].host == Some(crash.thing))
        };
        let witnesses = missed.iter().filter(|period| downtime.contains(&period.start) && is_on_it(period.thing));
        let first = witnesses.map(|period| period.start - FAILED_CHECKS).min();
        crash.start = first.unwrap_or(crash.start).max(crash.start);
    }
}
