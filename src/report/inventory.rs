//! Which things of each kind are there, and how did each end up?

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::status;
use crate::base::error::{Error, Result};
use crate::base::limits::EXPLAINED_THINGS;
use crate::base::stamp::{Micros, SECOND};
use crate::base::text::regex;
use crate::digest::{Digest, Mark, Scope};
use crate::model::change::{Change, Operation, Outcome};
use crate::model::fact::{Place, Topic};
use crate::model::object::{Object, ObjectKind};
use crate::model::thing::{Thing, ThingKind};
use crate::query::systems::Systems;
use crate::query::{Catalog, Event, Filter};
use crate::state::kubernetes::facts::{self as of_objects, waiting_container};
use crate::system::facts::{self, KnownFact};

/// The kinds that a host's state lists.
const OF_HOSTS: [ThingKind; 8] = {
    use ThingKind::*;
    [Host, Unit, JujuUnit, JujuApplication, JujuMachine, Filesystem, Package, Cluster]
};
/// The kinds that only the logs tell of.
const OF_CLOUDS: [ThingKind; 4] = [ThingKind::Instance, ThingKind::Volume, ThingKind::Stack, ThingKind::Cluster];

pub struct Entry {
    pub thing: Thing,
    pub host: Option<Arc<str>>,
    /// In its own system's words.
    pub state: String,
    pub since: Option<Micros>,
    pub is_problem: bool,
    pub at: Place,
    /// What kubectl's users expect beside those, by the column's name.
    pub columns: Vec<(&'static str, String)>,
    /// The first error that names it.
    pub why: Option<Event>,
}

impl Entry {
    fn new(thing: Thing, host: Option<Arc<str>>, state: String, at: Place) -> Self {
        Self { thing, host, state, at, since: None, is_problem: false, columns: Vec::new(), why: None }
    }
}

fn is_called(kind: ThingKind, typed: &str) -> bool {
    let typed = typed.to_ascii_lowercase().replace('-', " ");
    let singular = typed.strip_suffix('s').unwrap_or(&typed);
    kind.noun() == singular
        || kind.noun().strip_prefix("juju ") == Some(singular)
        || ThingKind::called(singular) == Some(kind)
}

/// The error for a kind that the bundles lack lists those that they have.
pub fn of_kind(catalog: &Catalog, filter: &Filter, typed: &str) -> Result<Vec<Entry>> {
    let (systems, kind) = (Systems::load(catalog, filter)?, ObjectKind::named(typed));
    let objects = || systems.states.iter().flat_map(|state| &state.objects);
    let mut entries: Vec<Entry> = systems.objects_of_kind(catalog, filter, &kind)?.iter().map(of_object).collect();
    if !entries.is_empty() {
        return Ok(entries);
    }
    let digest = Digest::of(catalog, &filter.of_whole_files(), Scope::Outcomes)?;
    let (known, mut lives) = (facts::all(catalog, &systems, &digest)?, lives(catalog, &digest));
    let of_hosts = || {
        known.iter().filter(|known| {
            OF_HOSTS.contains(&known.fact.thing.kind)
                && (known.cluster.is_none() || known.fact.thing.kind == ThingKind::Cluster)
        })
    };
    let mut kinds: Vec<String> = objects().map(|object| object.id.kind.name()).collect();
    kinds.extend(
        of_hosts()
            .map(|known| known.fact.thing.kind)
            .chain(lives.keys().map(|thing| thing.kind))
            .map(|kind| kind.noun().replace(' ', "-")),
    );
    lives.retain(|thing, _| is_called(thing.kind, typed));
    entries.extend(of_lives(catalog, &digest, lives)?);
    entries.extend(of_facts(of_hosts().filter(|known| is_called(known.fact.thing.kind, typed))));
    kinds.sort_unstable();
    kinds.dedup();
    match (entries.is_empty(), kinds.is_empty()) {
        (false, _) => Ok(entries),
        (true, true) => Err(Error::message(format!("there are no {typed} here, and no things of any other kind"))),
        (true, false) => {
            Err(Error::message(format!("there are no {typed} here; the kinds that there are: {}", kinds.join(", "))))
        }
    }
}

fn of_object(object: &Object) -> Entry {
    let facts = of_objects::of(object);
    let problem = facts.iter().find(|fact| fact.is_problem);
    let conditions = || object.conditions.iter();
    let word = |name: &str| {
        conditions().find(|condition| condition.name == name).map(|condition| condition.status.word.clone())
    };
    let phase =
        object.phase.as_ref().map(|phase| if phase.reason.is_empty() { &phase.word } else { &phase.reason }.clone());
    let state = match object.id.kind {
        ObjectKind::Pod if object.is_being_deleted => "Terminating".to_owned(),
        ObjectKind::Pod => {
            waiting_container(object).map(|waiting| waiting.reason.clone()).or(phase).unwrap_or_default()
        }
        ObjectKind::Node => {
            let readiness = if word("Ready").is_some_and(|ready| ready != "True") { "NotReady" } else { "Ready" };
            format!("{readiness}{}", object.cordon.map_or("", |_| ",SchedulingDisabled"))
        }
        _ => {
            let good = conditions().find(|condition| {
                matches!(&*condition.name, "Available" | "Ready" | "Complete" | "Updated")
                    && condition.status.word == "True"
            });
            let wrong = problem.map(status::fact_predicate);
            phase.or(wrong).or(good.map(|condition| condition.name.clone())).unwrap_or_default()
        }
    };
    let running = || object.containers.iter().filter(|container| !container.is_init);
    let containers =
        format!("{}/{}", running().filter(|container| container.is_ready == Some(true)).count(), running().count());
    let is_pod = object.is(&ObjectKind::Pod);
    let of_operator =
        |name| word(name).filter(|_| matches!(object.id.kind, ObjectKind::ClusterOperator | ObjectKind::Other(_)));
    let columns = [
        (
            "ready",
            object
                .replicas
                .as_ref()
                .map(|replicas| format!("{}/{}", replicas.value.ready, replicas.value.wanted))
                .or(is_pod.then_some(containers)),
        ),
        (
            "restarts",
            is_pod.then(|| object.containers.iter().map(|container| container.restarts).sum::<u32>().to_string()),
        ),
        ("version", object.version.as_ref().map(|version| version.value.clone())),
        ("available", of_operator("Available")),
        ("progressing", of_operator("Progressing")),
        ("degraded", of_operator("Degraded")),
        ("ip", object.addresses.first().cloned()),
        (
            "ports",
            Some(object.ports.iter().map(|port| &*port.port).collect::<Vec<_>>().join(","))
                .filter(|ports| !ports.is_empty()),
        ),
    ];
    let host = object.node.as_ref().or(object.is(&ObjectKind::Node).then_some(&object.id.name));
    Entry {
        since: problem.and_then(|fact| fact.time).map(|stamp| stamp.micros).or(object.created),
        is_problem: problem.is_some(),
        columns: columns.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
        ..Entry::new(object.id.thing(), host.map(|host| host.as_str().into()), state, object.at)
    }
}

/// Of each thing's facts, a problem says most, then its state.
fn of_facts<'k>(facts: impl Iterator<Item = &'k KnownFact>) -> Vec<Entry> {
    let telling = [Topic::State, Topic::Status, Topic::Health, Topic::Used, Topic::Version, Topic::Os];
    let rank = |known: &KnownFact| {
        (!known.fact.is_problem, telling.iter().position(|topic| *topic == known.fact.topic).unwrap_or(telling.len()))
    };
    let mut best: BTreeMap<_, &KnownFact> = BTreeMap::new();
    for known in facts {
        best.entry((&known.fact.thing, &known.host))
            .and_modify(|best| *best = std::cmp::min_by_key(*best, known, |known| rank(known)))
            .or_insert(known);
    }
    let entry = |known: &KnownFact| Entry {
        since: known.time,
        is_problem: known.fact.is_problem,
        ..Entry::new(known.fact.thing.clone(), known.host.clone(), status::predicate(known), known.fact.at)
    };
    best.into_values().map(entry).collect()
}

/// The marks of each instance, volume, stack and cluster, in order.
fn lives<'d>(catalog: &Catalog, digest: &'d Digest) -> BTreeMap<Thing, Vec<&'d Mark>> {
    let mut lives: HashMap<(ThingKind, &str), Vec<&Mark>> = HashMap::default();
    for (mark, subject) in digest.marks.iter().filter_map(|mark| Some((mark, mark.subject.as_deref()?))) {
        let kind = match mark.change {
            Change::Became(_) => {
                mark.phrase.map_or(Some(ThingKind::Instance), |phrase| catalog.programs.phrase(phrase).kind)
            }
            Change::Began(Operation::Stack) | Change::Ended(Operation::Stack) => Some(ThingKind::Stack),
            _ => None,
        };
        if let Some(kind) = kind.filter(|kind| OF_CLOUDS.contains(kind)) {
            lives.entry((kind, subject)).or_default().push(mark);
        }
    }
    lives.into_iter().map(|((kind, name), marks)| (Thing::new(kind, name), marks)).collect()
}

/// The mark that says how it ended up. A build that failed stays so, though what it left is then cleared away.
fn deciding<'d>(kind: ThingKind, marks: &[&'d Mark]) -> &'d Mark {
    let is = |outcomes: &'static [Outcome]| move |mark: &&&Mark| matches!(mark.change, Change::Became(outcome) if outcomes.contains(&outcome));
    let failed = marks.iter().rfind(is(&[Outcome::Active, Outcome::BuildFailed])).filter(is(&[Outcome::BuildFailed]));
    // An instance goes on running when an operation on it fails.
    let settled = marks.iter().rfind(|mark| kind != ThingKind::Instance || !is(&[Outcome::Error])(mark));
    failed.or(settled).unwrap_or(&marks[marks.len() - 1])
}

fn of_lives(catalog: &Catalog, digest: &Digest, lives: BTreeMap<Thing, Vec<&Mark>>) -> Result<Vec<Entry>> {
    let first_error = |marks: &[&Mark]| {
        marks
            .iter()
            .find(|mark| matches!(mark.change, Change::Became(Outcome::Error | Outcome::BuildFailed)))
            .map(|mark| mark.at())
    };
    let of_stack =
        |thing: &Thing, marks: &[&Mark]| marks.last().filter(|_| thing.kind == ThingKind::Stack).map(|mark| mark.at());
    let mut errors: Vec<_> = lives.values().filter_map(|marks| first_error(marks)).collect();
    errors.sort_unstable_by(|a, b| b.cmp(a));
    EXPLAINED_THINGS.cut(&mut errors, &catalog.notices);
    let records = catalog.fetch(lives.iter().filter_map(|(thing, marks)| of_stack(thing, marks)).chain(errors))?;
    let entry = |(thing, marks): (Thing, Vec<&Mark>)| {
        let (last, record) = (
            deciding(thing.kind, &marks),
            first_error(&marks).or(of_stack(&thing, &marks)).and_then(|at| records.get(&at)),
        );
        let state = match last.change {
            Change::Became(outcome) => outcome.word().to_owned(),
            _ => record
                .and_then(|record| {
                    Some(regex!(r"Stack (\w+) (\w+)").captures(&record.text)?.extract::<2>().1.join("_"))
                })
                .unwrap_or_default(),
        };
        let is_problem = first_error(&marks).is_some() || state.ends_with("FAILED");
        let host = marks
            .iter()
            .rfind(|mark| mark.change != Change::Became(Outcome::BuildFailed) && last.time - mark.time > -SECOND)
            .unwrap_or(&last);
        let (host, why) = (digest.lane(host.lane).host.clone(), record.filter(|_| is_problem).cloned());
        let at = why.as_ref().map_or(last.at(), Event::at);
        Entry {
            since: Some(last.time),
            is_problem,
            why,
            ..Entry::new(thing, host, state, Place { source: at.source, line: at.line })
        }
    };
    Ok(lives.into_iter().map(entry).collect())
}
