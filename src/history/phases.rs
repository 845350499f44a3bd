//! The boots, shutdowns, restarts and installs in which passing errors are to be expected.

use foldhash::HashMap;

use super::{Period, SignsOfLife, Sources};
use crate::base::stamp::{MINUTE, Micros, SECOND, Span};
use crate::bundle::layout;
use crate::model::change::{Change, How};
use crate::model::object::ObjectKind;
use crate::model::state::State;
use crate::query::Source;
use crate::system::{System, ThingId};

/// Services find each other within this of a boot, or of the last package of an install.
const SETTLING: Micros = 5 * MINUTE;
/// A charm writes its settings once its relations are made, within this.
const LONGEST_SET_UP: Micros = 30 * MINUTE;
/// systemd gives a unit 90 s to stop.
const STOPPING: Micros = 100 * SECOND;
const STARTING: Micros = 30 * SECOND;
/// The kubelet's first three back-offs are over within this.
pub const FIRST_RESTARTS: Micros = 2 * MINUTE;
/// What a finished job or a moved guest had is cleared away within this.
const CLEARING: Micros = 8 * SECOND;
/// An API server that has just started refuses its controllers and lacks its extensions for so long.
const API_SETTLING: Micros = 90 * SECOND;
/// A new cluster's operators go on rolling out revisions for this long after it calls itself available.
const CLUSTER_SETTLING: Micros = 20 * MINUTE;
/// The same from its first node's creation, where it does not say when it became available.
const CLUSTER_INSTALL: Micros = 15 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    Install,
    /// A new daemon or pod is started before its settings or its server are there, and fails until they are.
    FirstStart,
    Boot,
    Shutdown,
    Restart,
    Teardown,
    Collection,
}

impl Phase {
    pub const ALL: [Self; 7] =
        [Self::Install, Self::FirstStart, Self::Boot, Self::Shutdown, Self::Restart, Self::Teardown, Self::Collection];
}

/// Whom a phase concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// A whole cluster or cloud, by the number that `Systems::sites` gives it.
    Site(usize),
    /// Whoever complains of something there.
    Peers(usize),
    /// A thing, and for a host all that runs on it.
    Thing(ThingId),
}

#[derive(Default)]
pub struct Phases(HashMap<(Scope, Phase), Vec<Span>>);

impl Phases {
    pub fn of(sources: &Sources, periods: &[Period], system: &mut System) -> Self {
        let catalog = sources.catalog;
        let (mut phases, systems, sites) = (Self::default(), sources.systems, sources.systems.sites());
        let mut failures: HashMap<ThingId, Vec<Micros>> = HashMap::default();
        periods
            .iter()
            .filter(|period| period.how.is_failure())
            .for_each(|period| failures.entry(period.thing).or_default().push(period.start));
        let ends_badly = |thing: ThingId, span: Span| {
            let starts = failures.get(&thing).map_or(&[][..], Vec::as_slice);
            starts
                .get(starts.partition_point(|&start| start < span.first))
                .is_some_and(|&start| start <= span.last + STARTING)
        };
        let is_restart = |period: &Period| matches!(period.how, How::Stopped | How::Restarted | How::Reloaded);
        for period in
            periods.iter().filter(|period| !is_restart(period) || !ends_badly(period.thing, period.span(period.start)))
        {
            phases.add_period(period, system, sites[systems.of(period.shown_by.source)]);
        }
        for mark in &sources.digest.marks {
            let (writer, at) = (system.writer(mark.lane), Span::at(mark.time));
            let host = Scope::Thing(system[writer].host.unwrap_or(writer));
            match mark.change {
                Change::Teardown => phases.add(host, Phase::Teardown, at.widened(2 * SECOND, CLEARING)),
                Change::Shutdown => phases.add(host, Phase::Shutdown, at.widened(STOPPING, SETTLING)),
                Change::Start | Change::Ready if mark.subject.is_none() && !ends_badly(writer, at) => {
                    phases.add(Scope::Thing(writer), Phase::Restart, at.widened(CLEARING, CLEARING));
                    if system.program(writer).is_some_and(|program| program.name == "kube-apiserver") {
                        phases.add(host, Phase::Boot, at.widened(0, API_SETTLING));
                    }
                }
                _ => {}
            }
        }
        phases.add_starts_of_containers(sources, system);
        for (number, source) in (0..)
            .zip(&catalog.sources)
            .filter(|(_, source)| source.path.ends_with("sos_logs/sos.log") && layout::is_collectors_log(&source.path))
        {
            let host = Scope::Thing(system.host_or_unnamed(source.host.as_deref(), systems.of(number)));
            source.span().into_iter().for_each(|span| phases.add(host, Phase::Collection, span.widened(0, MINUTE)));
        }
        for (number, state) in systems.states.iter().enumerate() {
            cluster_install(state)
                .into_iter()
                .for_each(|span| phases.add(Scope::Site(sites[number]), Phase::Install, span));
        }
        phases.0.values_mut().for_each(join);
        for (thing, span) in
            periods.iter().filter_map(|period| phases.first_start(period, periods, sources, system)).collect::<Vec<_>>()
        {
            phases.add(Scope::Thing(thing), Phase::FirstStart, span);
        }
        phases
    }

    pub fn add(&mut self, scope: Scope, phase: Phase, span: Span) {
        self.0.entry((scope, phase)).or_default().push(span);
    }

    fn add_period(&mut self, period: &Period, system: &System, site: usize) {
        let (span, thing) = (period.span(period.start), Scope::Thing(period.thing));
        let host = Scope::Thing(system[period.thing].host.unwrap_or(period.thing));
        match period.how {
            How::Booted => [host, Scope::Peers(site)]
                .into_iter()
                .for_each(|scope| self.add(scope, Phase::Boot, span.widened(STARTING, SETTLING))),
            How::Rebooted => [host, Scope::Peers(site)]
                .into_iter()
                .for_each(|scope| self.add(scope, Phase::Shutdown, span.widened(STOPPING, 0))),
            How::Installed | How::Upgraded | How::Configured => {
                self.add(host, Phase::Install, span.widened(STARTING, SETTLING))
            }
            How::Deleted | How::Evicted => self.add(thing, Phase::Teardown, span.widened(SECOND, SETTLING)),
            // One that never came back, or only after long, is an outage whoever wanted it.
            How::Stopped | How::Restarted | How::Reloaded
                if span.length() <= STOPPING && (period.end.is_some() || period.how == How::Reloaded) =>
            {
                [thing, Scope::Peers(site)]
                    .into_iter()
                    .for_each(|scope| self.add(scope, Phase::Restart, span.widened(SECOND, STARTING)));
            }
            How::Cordoned if period.end.is_some() => [host, Scope::Site(site)]
                .into_iter()
                .for_each(|scope| self.add(scope, Phase::Install, span.widened(SECOND, STARTING))),
            How::Stopped => self.add(thing, Phase::Restart, Span::at(span.first).widened(SECOND, CLEARING)),
            _ => {}
        }
    }

    fn add_starts_of_containers(&mut self, sources: &Sources, system: &System) {
        for (number, lane) in (0..).zip(&sources.digest.lanes).filter(|(_, lane)| lane.name.pod.is_some()) {
            let writer = system.writer(number);
            let pod = Scope::Thing(writer);
            let logs: Vec<&Source> = lane.sources.iter().map(|&source| sources.catalog.source(source)).collect();
            for span in logs.iter().filter_map(|log| log.span()) {
                self.add(pod, Phase::Restart, Span::at(span.first).widened(0, STARTING));
            }
            let waited = start_of_only_run(&logs).map(|start| Span::at(start).widened(FIRST_RESTARTS, 0));
            let is_new = |waited: &Span| SignsOfLife::of(writer, system, sources).last_before(waited.first).is_none();
            waited.filter(is_new).into_iter().for_each(|span| self.add(pod, Phase::FirstStart, span));
        }
    }

    /// It had never run before, failed during an install that was no upgrade, and then ran.
    fn first_start(
        &self,
        outage: &Period,
        all: &[Period],
        sources: &Sources,
        system: &System,
    ) -> Option<(ThingId, Span)> {
        let span = Span { first: outage.start, last: outage.end.filter(|_| outage.how.is_exit())? };
        let host = Scope::Thing(system[outage.thing].host?);
        (span.length() <= LONGEST_SET_UP && self.holds(host, Phase::Install, span.first)).then_some(())?;
        // A hook is logged when it is over.
        let before = all[..all.partition_point(|period| period.start <= span.first + STARTING)].iter().rev();
        let is_its_package = |period: &&Period| {
            (is_an_install(period) || period.how == How::Upgraded)
                && system[period.thing].host == system[outage.thing].host
        };
        let last_package =
            before.take_while(|period| span.first - period.start <= LONGEST_SET_UP).find(is_its_package)?;
        is_an_install(last_package).then_some(())?;
        let signs = SignsOfLife::of(outage.thing, system, sources);
        let is_new = signs.last_before(span.first - STARTING).is_none() && signs.first_after(span.last).is_some();
        is_new.then(|| (outage.thing, span.widened(STARTING, CLEARING)))
    }

    pub fn holds(&self, scope: Scope, phase: Phase, time: Micros) -> bool {
        self.holds_within(scope, phase, Span::at(time))
    }

    pub fn holds_within(&self, scope: Scope, phase: Phase, time: Span) -> bool {
        let spans = self.0.get(&(scope, phase)).map_or(&[][..], Vec::as_slice);
        spans.get(spans.partition_point(|span| span.last < time.first)).is_some_and(|span| span.overlaps(time))
    }
}

/// A container has run well ever since its first start, by which its pod's init containers had all passed.
fn start_of_only_run(logs: &[&Source]) -> Option<Micros> {
    let [log] = logs else { return None };
    log.span().filter(|span| log.path.ends_with("/0.log") && span.length() > FIRST_RESTARTS).map(|span| span.first)
}

/// A charm's install hook stands for the packages that it brings, where dpkg's log is missing.
fn is_an_install(change: &Period) -> bool {
    change.how == How::Installed || change.how == How::Configured && change.detail.as_deref() == Some("install")
}

fn join(spans: &mut Vec<Span>) {
    spans.sort_by_key(|span| span.first);
    spans.dedup_by(|next, span| {
        let overlaps = next.overlaps(*span);
        if overlaps {
            *span = span.union(*next);
        }
        overlaps
    });
}

fn cluster_install(state: &State) -> Option<Span> {
    let first = state
        .all(ObjectKind::Node)
        .chain(state.all(ObjectKind::ClusterVersion))
        .filter_map(|object| object.created)
        .min()?;
    let conditions = state.all(ObjectKind::ClusterVersion).flat_map(|version| &version.conditions);
    let available = conditions
        .filter(|condition| condition.name == "Available" && !condition.is_bad())
        .find_map(|condition| condition.status.time);
    Some(Span {
        first: first - SETTLING,
        last: available.map_or(first + CLUSTER_INSTALL, |time| time + CLUSTER_SETTLING),
    })
}
