//! Which systems do the bundles describe, and what is the newest state of each?

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::catalog::Catalog;
use super::filter::Filter;
use super::source::Source;
use crate::base::error::Result;
use crate::base::limits::STATE_BYTES;
use crate::base::stamp::Micros;
use crate::bundle::facts::Fact;
use crate::clock::evidence;
use crate::format::tree;
use crate::model::fact::Topic;
use crate::model::object::{Object, ObjectKind, ObjectName};
use crate::model::state::State;
use crate::model::thing::ThingKind;
use crate::state::kubernetes::manifest;
use crate::state::latest;

pub struct Systems {
    /// One for each cluster, or for each bundle that shows none.
    pub states: Vec<State>,
    /// When each was last collected, as near as is known.
    pub collected: Vec<Option<Micros>>,
    by_source: Vec<u32>,
}

/// What one run of a collector saved of one cluster. Files that were given one by one count as one run.
#[derive(Default)]
struct Snapshot {
    bundle: Option<usize>,
    sources: Vec<u32>,
    state: State,
    taken: Option<Micros>,
}

impl Systems {
    pub fn load(catalog: &Catalog, filter: &Filter) -> Result<Self> {
        let mut snapshots = snapshots(catalog, filter)?;
        drop_outdated_facts(catalog, &mut snapshots);
        let mut systems = Self { states: Vec::new(), collected: Vec::new(), by_source: vec![0; catalog.sources.len()] };
        for (number, mut own) in (0..).zip(by_cluster(snapshots)) {
            // A cluster counts its changes, which is surer than any clock.
            let revision =
                |snapshot: &Snapshot| snapshot.state.objects.iter().filter_map(|object| object.revision).max();
            if own.iter().all(|snapshot| revision(snapshot).is_some()) {
                own.sort_by_cached_key(revision);
            }
            own.iter()
                .flat_map(|snapshot| &snapshot.sources)
                .for_each(|&source| systems.by_source[source as usize] = number);
            systems.collected.push(own.iter().filter_map(|snapshot| snapshot.taken).max());
            systems.states.push(latest::merged(own.into_iter().map(|snapshot| snapshot.state).collect()));
        }
        Ok(systems)
    }

    /// The index leaves out what has no status, such as config maps. Those are read from the files named for their kind.
    pub fn objects_of_kind(&self, catalog: &Catalog, filter: &Filter, kind: &ObjectKind) -> Result<Vec<Object>> {
        let of_kind =
            |state: &State| state.objects.iter().filter(|object| object.id.kind.is_called(kind)).cloned().collect();
        let indexed = self.states.iter().map(of_kind).collect::<Vec<Vec<Object>>>().concat();
        if !indexed.is_empty() || !matches!(kind, ObjectKind::Other(_)) {
            return Ok(indexed);
        }
        let is_named_for_it = |source: &Source| {
            let is_document = [".yaml", ".yml", ".json"].iter().any(|ending| source.path.ends_with(ending));
            is_document && source.path.contains(&kind.name()) && source.member.bytes <= STATE_BYTES as u64
        };
        let read = |(number, source): (u32, &Source)| {
            let text = catalog.text_of(number)?;
            let documents = tree::documents(&text);
            if let Some(fault) = &documents.fault {
                catalog.notices.add(format!("{} is read only up to line {}: {}", source.path, fault.line, fault.cause));
            }
            let objects = documents.trees.iter().flat_map(manifest::bare_objects).collect();
            let mut state = State { objects, ..State::default() };
            state.places_mut().for_each(|place| place.source = number);
            Ok(of_kind(&state))
        };
        let sources: Vec<_> = catalog.selected(filter).filter(|(_, source)| is_named_for_it(source)).collect();
        Ok(sources.into_par_iter().map(read).collect::<Result<Vec<Vec<Object>>>>()?.concat())
    }

    /// For each system, a number that it shares with those that it works with. Hosts that were collected one by one and
    /// given together are one site, with the cluster if there is only one.
    pub fn sites(&self) -> Vec<usize> {
        let is_cluster = |state: &State| state.all(ObjectKind::Node).chain(state.all(ObjectKind::Pod)).next().is_some();
        let has_several = self.states.iter().filter(|state| is_cluster(state)).count() > 1;
        (1..).zip(&self.states).map(|(own, state)| if has_several && is_cluster(state) { own } else { 0 }).collect()
    }

    /// The position in `states` of the system that a source belongs to.
    pub fn of(&self, source: u32) -> usize {
        self.by_source[source as usize] as usize
    }
}

/// The oldest first.
fn snapshots(catalog: &Catalog, filter: &Filter) -> Result<Vec<Snapshot>> {
    let is_wanted =
        |source: &Source| source.member.has_state() && filter.admits_path(&source.bundle_label, &source.path);
    let wanted: Vec<u32> =
        (0..).zip(&catalog.sources).filter(|(_, source)| is_wanted(source)).map(|(number, _)| number).collect();
    let read = |&source: &u32| Ok((source, latest::by_cluster(catalog.state(source)?)));
    let mut found: HashMap<u32, Vec<State>> =
        wanted.par_iter().map(read).collect::<Result<Vec<_>>>()?.into_iter().collect();
    let (mut by_collection, mut further): (BTreeMap<_, Snapshot>, Vec<Snapshot>) = Default::default();
    for (number, source) in (0..).zip(&catalog.sources) {
        let collection = (!catalog.is_single_file(source)).then(|| source.collection());
        let (bundle, mut clusters) =
            (collection.map(|(bundle, _)| bundle), found.remove(&number).into_iter().flatten());
        let snapshot = by_collection.entry(collection).or_insert_with(|| Snapshot { bundle, ..Snapshot::default() });
        snapshot.sources.push(number);
        snapshot.taken = snapshot.taken.max(source.span().map(|span| span.last)).max(collection_date(source));
        clusters.next().into_iter().for_each(|first| snapshot.state.append(first));
        further.extend(clusters.map(|state| Snapshot { bundle, state, ..Snapshot::default() }));
    }
    let mut all: Vec<Snapshot> = by_collection.into_values().collect();
    all.sort_by_cached_key(|snapshot| {
        snapshot.taken.max(snapshot.state.objects.iter().filter_map(latest_change).max())
    });
    Ok(all.into_iter().chain(further).collect())
}

/// On its machine's wall clock, so at most some hours off.
fn collection_date(source: &Source) -> Option<Micros> {
    evidence::wall_clock(&source.telling(Fact::Date).or_else(|| source.telling(Fact::Collected))?)
}

fn latest_change(object: &Object) -> Option<Micros> {
    let of_containers = object
        .containers
        .iter()
        .map(|container| container.started.max(container.exit.as_ref().and_then(|exit| exit.time)));
    object
        .conditions
        .iter()
        .map(|condition| condition.status.time)
        .chain(of_containers)
        .chain([object.created])
        .max()?
}

/// What a later snapshot of a host reports on, it reports in full: a unit that it does not list as failed is not.
fn drop_outdated_facts(catalog: &Catalog, snapshots: &mut [Snapshot]) {
    let subject = |fact: &crate::model::fact::Fact| {
        let topic = if fact.topic == Topic::Alarm { Topic::Health } else { fact.topic.clone() };
        let cluster = (fact.thing.kind == ThingKind::Cluster).then(|| fact.thing.name.clone());
        Some((catalog.source(fact.at.source).host.clone()?, fact.thing.kind, cluster, topic))
            .filter(|_| !fact.topic.is_history())
    };
    let mut later = HashSet::default();
    for Snapshot { state, .. } in snapshots.iter_mut().rev() {
        state.facts.retain(|fact| subject(fact).is_none_or(|subject| !later.contains(&subject)));
        later.extend(state.facts.iter().filter_map(subject));
    }
}

/// Snapshots are of one cluster if they share a node or a pod, or else a bundle and at most one of them has nodes.
fn by_cluster(snapshots: Vec<Snapshot>) -> Vec<Vec<Snapshot>> {
    let has_nodes = |snapshot: &Snapshot| snapshot.state.objects.iter().any(|object| object.is(&ObjectKind::Node));
    let mut clusters: Vec<Vec<Snapshot>> = Vec::new();
    let mut seen: HashMap<ObjectName, (usize, Option<String>)> = HashMap::default();
    let mut of_bundle: HashMap<Option<usize>, (usize, bool)> = HashMap::default();
    for snapshot in snapshots {
        let telling = || {
            snapshot.state.objects.iter().filter(|object| object.is(&ObjectKind::Node) || object.is(&ObjectKind::Pod))
        };
        let sharing = telling().find_map(|object| {
            let (cluster, uid) = seen.get(&object.id)?;
            (uid.is_none() || object.uid.is_none() || *uid == object.uid).then_some(*cluster)
        });
        let beside = of_bundle.get(&snapshot.bundle).filter(|(_, has_own)| !(*has_own && has_nodes(&snapshot)));
        let cluster = sharing.or(beside.map(|(cluster, _)| *cluster)).unwrap_or(clusters.len());
        seen.extend(telling().map(|object| (object.id.clone(), (cluster, object.uid.clone()))));
        of_bundle.entry(snapshot.bundle).or_insert((cluster, false)).1 |= has_nodes(&snapshot);
        clusters.resize_with(clusters.len().max(cluster + 1), Vec::new);
        clusters[cluster].push(snapshot);
    }
    clusters
}
