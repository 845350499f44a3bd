//! What state files say: command output and resource files, as opposed to logs.

use serde::{Deserialize, Serialize};

use super::fact::{Fact, Place};
use super::object::{KubernetesEvent, Object, ObjectKind, ObjectName};
use super::wire::Wire;

/// The output of `kubectl logs` within a pasted session.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PastedLog {
    /// As the command names it: a pod, or a workload.
    pub of: String,
    pub start: Place,
    pub lines: u64,
}

impl PastedLog {
    pub fn holds(&self, at: Place) -> bool {
        at.source == self.start.source && (self.start.line..self.start.line + self.lines).contains(&at.line)
    }
}

/// All objects of one kind were listed here, so one that is missing was gone by then.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listing {
    pub kind: ObjectKind,
    /// `None` where the list does not say, or its kind has none.
    pub namespace: Option<String>,
    pub start: Place,
    pub lines: u64,
}

impl Listing {
    pub fn holds(&self, at: Place) -> bool {
        at.source == self.start.source && (self.start.line..self.start.line + self.lines).contains(&at.line)
    }
}

/// What a state file says of the writer of some log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Naming {
    Node(String),
    Pod { namespace: Option<String>, name: String, node: Option<String> },
    Container { id: String, namespace: Option<String>, pod: Option<String>, name: String },
}

impl Naming {
    pub fn node(&self) -> Option<&str> {
        match self {
            Self::Node(node) | Self::Pod { node: Some(node), .. } => Some(node),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    pub facts: Vec<Fact>,
    /// Once they are merged: by kind, name and namespace.
    pub objects: Vec<Object>,
    pub listings: Vec<Listing>,
    /// Those that a runtime describes by themselves.
    pub containers: Vec<Naming>,
    pub happenings: Vec<KubernetesEvent>,
    pub pasted_logs: Vec<PastedLog>,
    pub wires: Vec<Wire>,
}

impl State {
    pub fn is_empty(&self) -> bool {
        self.facts.len()
            + self.objects.len()
            + self.listings.len()
            + self.happenings.len()
            + self.pasted_logs.len()
            + self.wires.len()
            == 0
    }

    pub fn namings(&self) -> impl Iterator<Item = Naming> {
        let of_objects = self.objects.iter().filter_map(|Object { id, node, .. }| match id.kind {
            ObjectKind::Node => Some(Naming::Node(id.name.clone())),
            ObjectKind::Pod => {
                Some(Naming::Pod { namespace: id.namespace.clone(), name: id.name.clone(), node: node.clone() })
            }
            _ => None,
        });
        of_objects.chain(self.containers.iter().cloned())
    }

    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let facts = self.facts.iter_mut().map(|fact| &mut fact.at);
        facts
            .chain(self.objects.iter_mut().flat_map(Object::places_mut))
            .chain(self.happenings.iter_mut().map(|happening| &mut happening.at))
            .chain(self.wires.iter_mut().map(|wire| &mut wire.at))
            .chain(self.listings.iter_mut().map(|listing| &mut listing.start))
            .chain(self.pasted_logs.iter_mut().map(|log| &mut log.start))
    }

    pub fn append(&mut self, other: Self) {
        self.facts.extend(other.facts);
        self.objects.extend(other.objects);
        self.listings.extend(other.listings);
        self.containers.extend(other.containers);
        self.happenings.extend(other.happenings);
        self.pasted_logs.extend(other.pasted_logs);
        self.wires.extend(other.wires);
    }

    pub fn object(&self, id: &ObjectName) -> Option<&Object> {
        let start = self.objects.partition_point(|object| (&object.id.kind, &object.id.name) < (&id.kind, &id.name));
        let mut namesakes = self.objects[start..].iter().take_while(|object| object.id.name == id.name);
        namesakes.find(|object| object.id.may_be(id))
    }

    pub fn all(&self, kind: ObjectKind) -> impl Iterator<Item = &Object> {
        let start = self.objects.partition_point(|object| object.id.kind < kind);
        self.objects[start..].iter().take_while(move |object| object.is(&kind))
    }

    /// The Deployment, StatefulSet or the like that a pod or ReplicaSet belongs to; else the object itself.
    pub fn workload_of(&self, id: &ObjectName) -> ObjectName {
        let stated = self.object(id).and_then(|object| object.owner.clone()).filter(|owner| owner.kind.is_workload());
        let named = |kind, name| ObjectName::new(kind, name, id.namespace.as_deref());
        let stem = id.name.rsplit_once('-').map_or(id.name.as_str(), |(stem, _)| stem);
        match (&id.kind, stated) {
            (ObjectKind::Pod, Some(owner)) => self.workload_of(&owner),
            (kind, Some(owner)) if *kind != ObjectKind::Ingress => owner,
            (ObjectKind::ReplicaSet, None) if ends_in_hash(&id.name) => self.known(named(ObjectKind::Deployment, stem)),
            (ObjectKind::Pod, None) if ends_in_hash(stem) => self.workload_of(&named(ObjectKind::ReplicaSet, stem)),
            (ObjectKind::Pod, None) => {
                let owners = [ObjectKind::StatefulSet, ObjectKind::DaemonSet, ObjectKind::Job];
                let owner = owners.into_iter().find_map(|kind| self.object(&named(kind, stem)));
                let is_generated =
                    id.name.len() == stem.len() + GENERATED_SUFFIX && has_no_vowel(&id.name[stem.len() + 1..]);
                let guessed = || if is_generated { named(ObjectKind::DaemonSet, stem) } else { self.known(id.clone()) };
                owner.map_or_else(guessed, |owner| owner.id.clone())
            }
            _ => self.known(id.clone()),
        }
    }

    /// The name with its namespace, if some account gives that.
    pub fn known(&self, id: ObjectName) -> ObjectName {
        self.object(&id).filter(|object| object.id.namespace.is_some()).map_or(id, |object| object.id.clone())
    }
}

/// A hyphen and five characters.
const GENERATED_SUFFIX: usize = 6;

/// A ReplicaSet's name ends in a hash.
fn ends_in_hash(name: &str) -> bool {
    name.rsplit_once('-').is_some_and(|(_, hash)| (6..=10).contains(&hash.len()) && has_no_vowel(hash))
}

/// Kubernetes generates names without vowels, so that they never spell a word.
fn has_no_vowel(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_alphanumeric() && !b"aeiou".contains(&byte))
}
