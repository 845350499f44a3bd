//! What was down or degraded, from when to when, and what was changed by whom? These are facts that a reader can check.

pub mod bars;
pub mod changes;
pub mod etcd;
mod handover;
mod hosts;
mod life;
pub mod milestones;
mod pauses;
pub mod phases;
mod signals;
mod signs;
pub mod silence;
mod stated;
mod vanished;

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use crate::base::stamp::{Micros, SECOND, Span};
use crate::digest::{Digest, Mark};
use crate::extract::change::CORDON;
use crate::model::change::{Change, How};
use crate::model::fact::Place;
use crate::model::thing::{Thing, ThingKind};
use crate::query::systems::Systems;
use crate::query::{Catalog, RecordRef};
use crate::system::facts::KnownFact;
use crate::system::{System, ThingId};
use signs::SignsOfLife;

/// A proxy or a peer misses a thing within this of its stop.
const NOTICED_WITHIN: Micros = 30 * SECOND;
/// Programs that are started together have all begun their logs within this.
const STARTING_TOGETHER: Micros = 60 * SECOND;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum What {
    Down,
    Degraded,
    Changed,
}

#[derive(Clone, Debug)]
pub struct Period {
    pub what: What,
    pub thing: ThingId,
    pub how: How,
    pub by: Option<Arc<str>>,
    /// The command, the hook, or the versions.
    pub detail: Option<Arc<str>>,
    pub start: Micros,
    /// `None` while it lasts, and for a change.
    pub end: Option<Micros>,
    /// How often it went down in a row.
    pub count: u64,
    /// The first record that tells of it says that it was under way.
    pub began_earlier: bool,
    /// Its supervisor stopped restarting it.
    pub was_given_up: bool,
    /// The record that shows it best. One in a state file has no time.
    pub shown_by: RecordRef,
    pub ended_by: Option<RecordRef>,
}

impl Period {
    fn new(what: What, thing: ThingId, how: How, start: Micros, shown_by: RecordRef) -> Self {
        Self {
            what,
            thing,
            how,
            by: None,
            detail: None,
            start,
            end: None,
            count: 1,
            began_earlier: false,
            was_given_up: false,
            shown_by,
            ended_by: None,
        }
    }

    pub fn is_planned_outage(&self) -> bool {
        self.what != What::Changed && !self.how.is_failure()
    }

    /// Up to `now` if it still lasts.
    pub fn span(&self, now: Micros) -> Span {
        let lasting = if self.what == What::Changed { self.start } else { now.max(self.start) };
        Span { first: self.start, last: self.end.unwrap_or(lasting) }
    }

    pub fn evidence(&self) -> impl Iterator<Item = RecordRef> {
        [self.shown_by].into_iter().chain(self.ended_by.filter(|end| *end != self.shown_by))
    }
}

fn in_state(at: Place) -> RecordRef {
    RecordRef { time: None, source: at.source, line: at.line }
}

/// When clients and peers complained of each thing.
pub type Complaints = HashMap<ThingId, Vec<Span>>;

pub struct Sources<'a> {
    pub catalog: &'a Catalog,
    pub digest: &'a Digest,
    pub systems: &'a Systems,
    pub facts: &'a [KnownFact],
    pub complaints: &'a Complaints,
}

/// By their starts.
pub fn periods(sources: &Sources, system: &mut System) -> Vec<Period> {
    let mut periods = hosts::periods(sources, system);
    let mut of_kind: HashMap<u32, Option<Period>> = HashMap::default();
    // Few marks make more than one period, and to grow by doubling would copy hundreds of thousands.
    periods.reserve(sources.digest.marks.len());
    for mark in sources.digest.marks.iter().filter(|mark| is_deed(mark.change)) {
        let alike = of_kind.entry(mark.number).or_insert_with(|| change(mark, system)).clone();
        periods.extend(alike.map(|alike| Period { start: mark.time, shown_by: mark.at(), ..alike }));
    }
    periods.extend(stated::changes(sources, system));
    let mut lives = signals::periods(sources, &periods, system);
    stated::add_outages(sources, system, &mut lives);
    lives.extend(vanished::periods(sources, system, &lives));
    hosts::date_crashes_by_witnesses(system, &mut periods, &lives);
    excuse_what_others_missed(system, &periods, &mut lives);
    excuse_what_was_removed(&periods, &mut lives);
    handover::excuse_old_leaders(sources, system, &periods, &mut lives);
    pauses::excuse_paused_units(system, &periods, &mut lives);
    excuse_what_had_yet_to_start(sources, system, &mut lives);
    periods.extend(lives);
    periods.par_sort_by_key(|period| (period.start, period.shown_by, period.how, period.thing));
    periods.dedup_by(|later, earlier| is_order_passed_on(earlier, later, system));
    name_who_stopped_things(system, &mut periods);
    periods
}

/// The member of a cluster that takes an order logs it, and so does the leader.
fn is_order_passed_on(earlier: &Period, later: &Period, system: &System) -> bool {
    let is_same = (earlier.thing, earlier.how, &earlier.detail) == (later.thing, later.how, &later.detail);
    is_same && later.how == How::Command && system.is_family(later.thing) && later.start - earlier.start <= SECOND
}

fn is_deed(change: Change) -> bool {
    matches!(change, Change::Reload | Change::Uninstall | Change::Command | Change::Deletion | Change::Eviction)
}

fn change(mark: &Mark, system: &mut System) -> Option<Period> {
    let writer = system.writer(mark.lane);
    let (host, subject) = (system[writer].host, mark.subject.as_deref());
    let (how, thing) = match mark.change {
        Change::Reload => (How::Reloaded, writer),
        Change::Uninstall => (How::Uninstalled, system.thing(&Thing::new(ThingKind::Package, subject?), host)),
        Change::Command if system[writer].thing.kind == ThingKind::JujuUnit => (How::Command, writer),
        Change::Command if let Some(node) = subject?.strip_prefix(CORDON) => {
            (How::Command, system.thing(&Thing::new(ThingKind::Node, node), None))
        }
        // A cluster logs the orders that it is given.
        Change::Command if system.program(writer).is_some_and(|program| program.clustered) => {
            (How::Command, system[writer].family.unwrap_or(writer))
        }
        Change::Command => (
            How::Command,
            named_in_command(subject?, host?, system).or_else(|| other_host_in(subject?, host, system)).or(host)?,
        ),
        Change::Deletion => (How::Deleted, system.thing(&at_path(subject?)?, None)),
        Change::Eviction => (How::Evicted, system.thing(&at_path(subject?)?, None)),
        _ => return None,
    };
    let by_tool = || subject.filter(|command| command.starts_with("ansible-")).map(|_| "ansible".into());
    let by = mark
        .by
        .clone()
        .or_else(by_tool)
        .or_else(|| (how == How::Deleted).then(|| system[writer].thing.short_name().into()));
    let detail = mark.subject.clone().filter(|_| how == How::Command);
    Some(Period { by, detail, ..Period::new(What::Changed, thing, how, mark.time, mark.at()) })
}

/// The service of a host that a command line works on, as in `systemctl stop web` and `rabbitmqctl stop_app`.
fn named_in_command(command: &str, host: ThingId, system: &System) -> Option<ThingId> {
    let is_tool = |word: &str| word.starts_with("system") || word.starts_with("ansible-");
    let words = command.split([' ', '/']).filter(|word| word.starts_with(char::is_alphabetic) && !is_tool(word));
    let named = |word: &str| system.find_process(word, host).or_else(|| system.instances(word, host).first().copied());
    words.rev().find_map(named)
}

/// As in `kubectl label node wk-1 edge-` and `mysql -h db-1`.
fn other_host_in(command: &str, own: Option<ThingId>, system: &System) -> Option<ThingId> {
    let named = command.split([' ', '=', '@']).flat_map(|word| system.answering_to(word));
    named.copied().find(|&thing| system.is_host(thing) && Some(thing) != own)
}

/// From `KINDS/NAME` or `KINDS/NAMESPACE/NAME`.
fn at_path(path: &str) -> Option<Thing> {
    use crate::model::object::{ObjectKind, ObjectName};
    let (kind, rest) = path.split_once('/')?;
    let (namespace, name) = rest.split_once('/').map_or((None, rest), |(namespace, name)| (Some(namespace), name));
    Some(ObjectName::new(ObjectKind::named(kind), name, namespace).thing())
}

/// A backend or a cluster that misses something which was stopped on purpose has not failed.
fn excuse_what_others_missed(system: &System, changes: &[Period], periods: &mut [Period]) {
    let mut planned: HashMap<ThingId, Vec<Span>> = HashMap::default();
    for order in changes.iter().filter(|change| orders_a_restart(change)) {
        planned.entry(order.thing).or_default().push(Span::at(order.start).widened(0, NOTICED_WITHIN));
    }
    for (period, end) in
        periods.iter().filter(|period| period.is_planned_outage()).filter_map(|period| Some((period, period.end?)))
    {
        planned
            .entry(period.thing)
            .or_default()
            .push(Span { first: period.start, last: end }.widened(SECOND, NOTICED_WITHIN));
    }
    let is_hearsay =
        |period: &&mut Period| matches!(period.how, How::Unreachable | How::Unhealthy) && period.end.is_some();
    for period in periods.iter_mut().filter(is_hearsay).filter(|_| !planned.is_empty()) {
        let near = system
            .reached_from(period.thing)
            .into_iter()
            .filter(|(_, reach)| reach.calls <= u8::from(period.how == How::Unhealthy));
        let is_within = |stop: &Span| {
            stop.contains(period.start) && period.end.is_some_and(|end| end <= stop.last + NOTICED_WITHIN)
        };
        let with_its_host = |(thing, _)| [Some(thing), system[thing].host.filter(|_| thing != period.thing)];
        if near.flat_map(with_its_host).filter_map(|thing| planned.get(&thing?)).flatten().any(is_within) {
            period.how = How::Stopped;
        }
    }
}

fn orders_a_restart(change: &Period) -> bool {
    change.how == How::Command
        && change.detail.as_deref().is_some_and(|line| line.split(' ').any(|word| word == "restart"))
}

/// A proxy that starts together with its servers misses them for a moment.
fn excuse_what_had_yet_to_start(sources: &Sources, system: &System, periods: &mut [Period]) {
    let Some(logs) = sources.digest.span else { return };
    let is_early = |period: &&mut Period| period.start - logs.first <= STARTING_TOGETHER;
    let is_brief = |period: &&mut Period| period.end.is_some_and(|end| end - period.start <= NOTICED_WITHIN);
    let is_proxys_first_word = |period: &&mut Period| {
        let own = sources.digest.lanes.iter().filter(|lane| lane.sources.contains(&period.shown_by.source));
        own.filter_map(|lane| lane.activity.span()).all(|span| period.start - span.first <= 2 * SECOND)
    };
    let of_backends = periods.iter_mut().filter(|period| system[period.thing].thing.kind == ThingKind::Backend);
    of_backends
        .filter(is_early)
        .filter(is_brief)
        .filter(is_proxys_first_word)
        .for_each(|period| period.how = How::Restarted);
}

/// A node that someone has taken away stops answering before its object goes.
fn excuse_what_was_removed(changes: &[Period], outages: &mut [Period]) {
    const REMOVAL: Micros = 300 * SECOND;
    let removed: HashMap<ThingId, &Period> =
        changes.iter().filter(|change| change.how == How::Deleted).map(|change| (change.thing, change)).collect();
    for outage in outages.iter_mut().filter(|outage| outage.end.is_none()) {
        if let Some(removal) =
            removed.get(&outage.thing).filter(|removal| (outage.start - removal.start).abs() <= REMOVAL)
        {
            (outage.how, outage.end, outage.by) = (How::Stopped, Some(outage.start), removal.by.clone());
        }
    }
}

/// `periods` are in order.
fn name_who_stopped_things(system: &System, periods: &mut [Period]) {
    let mut commands: HashMap<ThingId, (Micros, Option<Arc<str>>)> = HashMap::default();
    for period in periods {
        if period.how == How::Command {
            commands.insert(period.thing, (period.start, period.by.clone()));
        } else if period.is_planned_outage() || period.how == How::Killed {
            let on = |thing| commands.get(&thing).filter(|(time, _)| period.start - time <= NOTICED_WITHIN);
            let command =
                on(period.thing).or_else(|| on(system[period.thing].host?).filter(|_| period.how != How::Killed));
            period.by = period.by.take().or(command.and_then(|(_, by)| by.clone()));
        }
    }
}
