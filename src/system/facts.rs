//! Every fact about a system: those of its state files, and the changes that its logs record.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::base::error::Result;
use crate::base::stamp::{MINUTE, Micros, Stamp};
use crate::digest::{Digest, Mark};
use crate::extract::change::{self, Change};
use crate::model::fact::{Fact, Place, Topic};
use crate::model::object::{Object, ObjectKind};
use crate::model::thing::{Thing, ThingKind};
use crate::query::systems::Systems;
use crate::query::{Catalog, Source, ZoneBasis};
use crate::state::kubernetes;

/// The kernel's banner and the journal's first entry of one boot lie this close.
const SAME_BOOT: Micros = 2 * MINUTE;
/// A unit that failed this shortly before the logs end, and is not listed as running, is taken to be down.
const STILL_FAILING: Micros = 10 * MINUTE;

/// A fact with its host and its time in UTC.
#[derive(Clone)]
pub struct KnownFact {
    pub fact: Fact,
    pub host: Option<Arc<str>>,
    pub time: Option<Micros>,
    /// The system of the Kubernetes object that it is about. `None` for a fact of a host.
    pub cluster: Option<usize>,
}

pub fn all(catalog: &Catalog, systems: &Systems, digest: &Digest) -> Result<Vec<KnownFact>> {
    let mut known = Vec::new();
    for (number, system) in systems.states.iter().enumerate() {
        let (of_cluster, of_hosts): (Vec<&Fact>, Vec<&Fact>) = system
            .facts
            .iter()
            .partition(|fact| fact.topic.is_upkeep() || fact.thing == Thing::new(ThingKind::Cluster, "etcd"));
        known.extend(of_hosts.into_iter().filter_map(|fact| of_host(catalog, fact.clone())));
        known.extend(of_cluster.into_iter().map(|fact| of_upkeep(fact.clone(), number, systems.collected[number])));
        known.extend(system.objects.iter().flat_map(|object| of_object(catalog, number, object)));
        known.extend(system.happenings.iter().filter(|event| event.is_warning).map(|event| {
            let fact = Fact::new(system.known(event.about.clone()).thing(), Topic::Event, &event.reason, event.at);
            KnownFact { fact: fact.explained(&event.message), host: None, time: None, cluster: Some(number) }
        }));
    }
    keep_one_of_each(catalog, &mut known);
    add_boots(digest, &mut known);
    add_boots_by_uptime(catalog, &mut known)?;
    add_failed_units(digest, &mut known);
    known.extend(changes(catalog, digest)?);
    Ok(known)
}

fn of_upkeep(mut fact: Fact, system: usize, now: Option<Micros>) -> KnownFact {
    /// Many of a cluster's certificates last only a month, and are renewed well before this.
    const NEAR_ITS_END: Micros = 2 * crate::base::stamp::DAY;
    let mut time = fact.time.map(|stamp| stamp.micros);
    if fact.topic == Topic::Expires {
        fact.is_problem = time.take().zip(now).is_some_and(|(end, now)| end - now < NEAR_ITS_END);
    }
    KnownFact { fact, host: None, time, cluster: Some(system) }
}

fn of_host(catalog: &Catalog, mut fact: Fact) -> Option<KnownFact> {
    let source = catalog.source(fact.at.source);
    let host = fact.host.as_deref().map(Arc::from).or(source.host.clone());
    let neighbours =
        || catalog.sources.iter().filter(|other| other.bundle == source.bundle && other.host == source.host);
    if fact.topic == Topic::ListedLog {
        // `/var` may have been packed or copied under any name.
        let end = fact.value.strip_prefix("/var/").unwrap_or(&fact.value[1..]);
        neighbours().all(|other| !other.path.ends_with(end)).then_some(())?;
        fact.topic = Topic::MissingLog;
    }
    if fact.thing == Thing::this_host() {
        fact.thing.name = host.as_deref().unwrap_or_default().to_owned();
    }
    // Command output has no clock of its own, but shares that of its host's logs.
    let on_host_clock = |other: &&Source| {
        other.zone_basis != ZoneBasis::Unneeded && !other.member.clock.implies_utc && other.pod.is_none()
    };
    let time = fact.time.map(|stamp| neighbours().find(on_host_clock).unwrap_or(source).clock.utc(stamp, 0));
    Some(KnownFact { fact, host, time, cluster: None })
}

fn of_object(catalog: &Catalog, system: usize, object: &Object) -> Vec<KnownFact> {
    let host = if object.is(&ObjectKind::Node) { Some(&object.id.name) } else { object.node.as_ref() };
    let is_collectors = crate::bundle::layout::is_collectors_log(&format!(
        "{}/{}",
        catalog.source(object.at.source).path,
        object.id.name
    ));
    let known = |fact: Fact| KnownFact {
        time: fact.time.map(|stamp| stamp.micros),
        fact: Fact { is_problem: fact.is_problem && !is_collectors, ..fact },
        host: host.map(|host| Arc::from(host.as_str())),
        cluster: Some(system),
    };
    kubernetes::facts::of(object).into_iter().map(known).collect()
}

/// Collectors save many outputs twice, or in several units.
fn keep_one_of_each(catalog: &Catalog, known: &mut Vec<KnownFact>) {
    let mut seen = HashSet::default();
    known.retain(|KnownFact { fact, host, time, cluster }| {
        let is_list = fact.topic.is_list() || matches!(fact.topic, Topic::Status | Topic::Used | Topic::InodesUsed);
        let item = is_list.then(|| {
            (
                fact.topic.is_list().then(|| fact.value.clone()),
                fact.detail.clone(),
                time.filter(|_| fact.topic != Topic::Status),
            )
        });
        let bundle = (host.is_none() && cluster.is_none()).then(|| catalog.source(fact.at.source).bundle);
        seen.insert((bundle, *cluster, host.clone(), fact.thing.clone(), fact.topic.clone(), item))
    });
}

fn marked(digest: &Digest, mark: &Mark, thing: Thing, topic: Topic, value: String) -> KnownFact {
    let fact = Fact::new(thing, topic, value, Place { source: mark.at().source, line: mark.at().line })
        .since(Some(Stamp::utc(mark.time)));
    KnownFact { fact, host: digest.lane(mark.lane).host.clone(), time: Some(mark.time), cluster: None }
}

fn add_boots(digest: &Digest, known: &mut Vec<KnownFact>) {
    for mark in digest.marks.iter().filter(|mark| mark.change == Change::Boot) {
        let host = &digest.lane(mark.lane).host;
        let is_same = |other: &KnownFact| {
            other.fact.topic == Topic::Boot
                && other.host == *host
                && other.time.is_some_and(|time| (time - mark.time).abs() < SAME_BOOT)
        };
        if !known.iter().any(is_same) {
            let thing = Thing::new(ThingKind::Host, host.as_deref().unwrap_or_default());
            known.push(marked(digest, mark, thing, Topic::Boot, "the kernel started".to_owned()));
        }
    }
}

/// It is only good to a minute, and a host that was suspended has been up for less than it seems, so any log of a boot comes first.
fn add_boots_by_uptime(catalog: &Catalog, known: &mut Vec<KnownFact>) -> Result<()> {
    let of_topic = |topic: Topic| known.iter().filter(move |known| known.fact.topic == topic);
    let booted: HashSet<_> = of_topic(Topic::Boot).map(|boot| &boot.host).collect();
    let boots = of_topic(Topic::Uptime)
        .filter(|up| !booted.contains(&up.host))
        .map(|up| super::uptime::boot(catalog, &up.fact));
    let boots = boots.collect::<Result<Vec<_>>>()?;
    known.extend(boots.into_iter().flatten().filter_map(|boot| of_host(catalog, boot)));
    Ok(())
}

fn add_failed_units(digest: &Digest, known: &mut Vec<KnownFact>) {
    let mut by_unit: BTreeMap<_, Vec<&Mark>> = BTreeMap::new();
    for mark in digest.marks.iter().filter(|mark| mark.change == Change::UnitFailed) {
        by_unit.entry((&digest.lane(mark.lane).host, &mark.subject)).or_default().push(mark);
    }
    let stated =
        known.iter().filter(|known| known.fact.topic == Topic::State && known.fact.thing.kind == ThingKind::Unit);
    let stated: BTreeSet<_> = stated.map(|known| (known.host.clone(), known.fact.thing.name.clone())).collect();
    for ((host, unit), failures) in by_unit {
        let (Some(unit), Some(last)) = (unit, failures.last()) else { continue };
        let is_recent = digest.span.is_some_and(|logs| logs.last - last.time < STILL_FAILING);
        let mut failed = marked(
            digest,
            failures[0],
            Thing::new(ThingKind::Unit, &**unit),
            Topic::Failed,
            failures.len().to_string(),
        );
        failed.fact.is_problem = is_recent && !stated.contains(&(host.clone(), unit.to_string()));
        known.push(failed);
    }
}

fn changes(catalog: &Catalog, digest: &Digest) -> Result<Vec<KnownFact>> {
    let marks =
        || digest.marks.iter().filter(|mark| matches!(mark.change, Change::Install | Change::Upgrade | Change::Hook));
    let events: HashMap<_, _> = catalog.fetch(marks().map(|mark| mark.at()))?;
    let change = |mark: &Mark| {
        let event = events.get(&mark.at())?;
        let message = event.message();
        if mark.change == Change::Hook {
            // On Kubernetes a unit is a pod, and elsewhere its agent has a log of its own.
            let agent =
                catalog.source(event.source).pod.as_ref().and_then(|pod| pod.name.as_deref()).unwrap_or(&event.service);
            let (application, number) = agent.strip_prefix("unit-").unwrap_or(agent).rsplit_once('-')?;
            let unit = Thing::new(ThingKind::JujuUnit, format!("{application}/{number}"));
            return Some(marked(digest, mark, unit, Topic::Hook, message.split('"').nth(1)?.to_owned()));
        }
        let package = change::package(message.as_bytes())?;
        let (topic, value) = match (mark.change, package.old) {
            (Change::Install, _) => (Topic::Installed, package.new),
            (_, old) => (Topic::Upgraded, format!("{} -> {}", old.as_deref().unwrap_or("?"), package.new)),
        };
        Some(marked(digest, mark, Thing::new(ThingKind::Package, package.name), topic, value))
    };
    Ok(marks().filter_map(change).collect())
}
