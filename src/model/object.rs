//! A Kubernetes object, the same whether it was read from YAML, JSON, `kubectl describe` or a row of `kubectl get`.

use serde::{Deserialize, Serialize};

pub use super::condition::{Condition, Status};
use super::fact::Place;
use super::thing::{Thing, ThingKind};
use crate::base::stamp::Micros;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ObjectKind {
    Pod,
    Node,
    Deployment,
    ReplicaSet,
    StatefulSet,
    DaemonSet,
    Job,
    /// Also its Endpoints, which have the same name.
    Service,
    Claim,
    PersistentVolume,
    Csr,
    ClusterOperator,
    ClusterVersion,
    Machine,
    Ingress,
    /// In lower case.
    Other(String),
    #[default]
    Unknown,
}

impl ObjectKind {
    /// From any spelling that kubectl prints or takes: `Pod`, `pods`, `deployment.apps`, `pvc`.
    pub fn named(name: &str) -> Self {
        let name = name.split('.').next().unwrap_or(name).to_ascii_lowercase();
        match name.strip_suffix('s').filter(|singular| singular.len() > 2).unwrap_or(&name) {
            "pod" | "po" => Self::Pod,
            "node" | "no" => Self::Node,
            "deployment" | "deploy" => Self::Deployment,
            "replicaset" | "rs" | "replicationcontroller" => Self::ReplicaSet,
            "statefulset" | "sts" => Self::StatefulSet,
            "daemonset" | "ds" => Self::DaemonSet,
            "job" => Self::Job,
            "service" | "svc" | "endpoint" | "ep" => Self::Service,
            "persistentvolumeclaim" | "pvc" => Self::Claim,
            "persistentvolume" | "pv" => Self::PersistentVolume,
            "certificatesigningrequest" | "csr" => Self::Csr,
            "clusteroperator" | "co" => Self::ClusterOperator,
            "clusterversion" => Self::ClusterVersion,
            "machine" => Self::Machine,
            "ingres" | "ingresse" | "ing" => Self::Ingress,
            "mcp" => Self::Other("machineconfigpool".to_owned()),
            "pdb" => Self::Other("poddisruptionbudget".to_owned()),
            "cm" => Self::Other("configmap".to_owned()),
            "sa" => Self::Other("serviceaccount".to_owned()),
            "sc" => Self::Other("storageclass".to_owned()),
            "ns" => Self::Other("namespace".to_owned()),
            "" => Self::Unknown,
            _ => Self::Other(name),
        }
    }

    /// Whether it is the kind that a user typed, who may have given its plural.
    pub fn is_called(&self, typed: &Self) -> bool {
        let (Self::Other(own), Self::Other(typed)) = (self, typed) else { return self == typed };
        let ending = typed.strip_prefix(own.trim_end_matches('y'));
        ending.is_some_and(|ending| matches!(ending, "" | "y" | "s" | "es" | "ies"))
    }

    /// As kubectl takes it.
    pub fn name(&self) -> String {
        match self {
            Self::Other(name) => name.clone(),
            Self::Claim => "persistentvolumeclaim".to_owned(),
            known => format!("{known:?}").to_ascii_lowercase(),
        }
    }

    pub fn is_workload(&self) -> bool {
        matches!(self, Self::Deployment | Self::ReplicaSet | Self::StatefulSet | Self::DaemonSet | Self::Job)
    }

    fn has_namespace(&self) -> bool {
        !matches!(self, Self::Node | Self::PersistentVolume | Self::Csr | Self::ClusterOperator | Self::ClusterVersion)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectName {
    pub kind: ObjectKind,
    pub name: String,
    /// A table of one namespace does not say which.
    pub namespace: Option<String>,
}

impl ObjectName {
    pub fn new(kind: ObjectKind, name: &str, namespace: Option<&str>) -> Self {
        let namespace = namespace.filter(|name| kind.has_namespace() && !name.is_empty()).map(str::to_owned);
        Self { kind, name: name.to_owned(), namespace }
    }

    pub fn may_share_namespace(&self, other: &Self) -> bool {
        self.namespace.is_none() || other.namespace.is_none() || self.namespace == other.namespace
    }

    pub fn may_be(&self, other: &Self) -> bool {
        self.name == other.name && self.kind == other.kind && self.may_share_namespace(other)
    }

    pub fn thing(&self) -> Thing {
        let name = self.namespace.as_ref().map_or(self.name.clone(), |namespace| format!("{namespace}/{}", self.name));
        match &self.kind {
            ObjectKind::Pod => Thing::new(ThingKind::Pod, name),
            ObjectKind::Node => Thing::new(ThingKind::Node, name),
            ObjectKind::Service => Thing::new(ThingKind::Service, name),
            ObjectKind::Claim => Thing::new(ThingKind::Claim, name),
            ObjectKind::Csr => Thing::new(ThingKind::Csr, name),
            ObjectKind::ClusterOperator => Thing::new(ThingKind::Operator, name),
            ObjectKind::ClusterVersion => Thing::new(ThingKind::Cluster, "openshift"),
            ObjectKind::PersistentVolume => Thing::new(ThingKind::Resource, format!("persistentvolume/{name}")),
            ObjectKind::Machine => Thing::new(ThingKind::Resource, format!("machine/{name}")),
            ObjectKind::Ingress => Thing::new(ThingKind::Resource, format!("ingress/{name}")),
            ObjectKind::Other(kind) => Thing::new(ThingKind::Resource, format!("{kind}/{name}")),
            ObjectKind::Unknown => Thing::new(ThingKind::Resource, name),
            _ => Thing::new(ThingKind::Workload, name),
        }
    }
}

/// A value with the line that states it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stated<T = String> {
    pub value: T,
    pub at: Place,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Container {
    /// Empty for the row of a table, which sums up all of a pod's containers.
    pub name: String,
    pub id: Option<String>,
    /// It runs to its end before the others start. A sidecar does not, though it is listed among these.
    pub is_init: bool,
    pub is_ready: Option<bool>,
    pub restarts: u32,
    pub started: Option<Micros>,
    pub waiting: Option<Status>,
    /// Its latest end; `word` is the exit code.
    pub exit: Option<Status>,
    /// Port numbers and names.
    pub ports: Vec<String>,
    /// Each `NAME=VALUE` of its environment that has the shape of an address.
    pub addresses: Vec<Stated>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Replicas {
    pub wanted: u32,
    pub ready: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ServicePort {
    pub port: String,
    pub target: Stated,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Object {
    pub id: ObjectName,
    pub at: Place,
    pub uid: Option<String>,
    /// Its `resourceVersion`, which grows with every change in the cluster.
    pub revision: Option<u64>,
    pub created: Option<Micros>,
    /// How old it was when it was listed.
    pub age: Option<Micros>,
    pub is_being_deleted: bool,
    /// It was stopped or suspended on purpose, so it need not be ready.
    pub is_switched_off: bool,
    /// Each as `KEY=VALUE`.
    pub labels: Vec<String>,
    pub owner: Option<ObjectName>,
    pub node: Option<String>,
    pub addresses: Vec<String>,
    pub version: Option<Stated>,
    pub phase: Option<Status>,
    pub conditions: Vec<Condition>,
    pub containers: Vec<Container>,
    pub claims: Vec<String>,
    pub replicas: Option<Stated<Replicas>>,
    /// The labels of the pods that a service sends to.
    pub selector: Option<Stated<Vec<String>>>,
    pub ports: Vec<ServicePort>,
    /// Its name resolves to the pods themselves, so any port of theirs can be reached through it.
    pub is_headless: bool,
    pub has_endpoints: Option<Stated<bool>>,
    /// An Ingress or a load balancer that nothing has given an address, with the class that it asks for, if any.
    pub awaits_address: Option<Stated>,
    pub cordon: Option<Place>,
}

impl Object {
    pub fn is(&self, kind: &ObjectKind) -> bool {
        self.id.kind == *kind
    }

    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let of_containers = self.containers.iter_mut().flat_map(|container| {
            let statuses = container.waiting.iter_mut().chain(&mut container.exit).map(|status| &mut status.at);
            statuses.chain(container.addresses.iter_mut().map(|address| &mut address.at))
        });
        [
            Some(&mut self.at),
            self.cordon.as_mut(),
            self.version.as_mut().map(|stated| &mut stated.at),
            self.phase.as_mut().map(|status| &mut status.at),
            self.replicas.as_mut().map(|stated| &mut stated.at),
            self.selector.as_mut().map(|stated| &mut stated.at),
            self.has_endpoints.as_mut().map(|stated| &mut stated.at),
            self.awaits_address.as_mut().map(|stated| &mut stated.at),
        ]
        .into_iter()
        .flatten()
        .chain(self.conditions.iter_mut().map(|condition| &mut condition.status.at))
        .chain(self.ports.iter_mut().map(|port| &mut port.target.at))
        .chain(of_containers)
    }

    /// Takes from another account of the same object whatever this one lacks.
    pub fn complete_from(&mut self, other: Self) {
        fn fill<T: Default + IntoIterator + Clone>(own: &mut T, other: T) {
            if own.clone().into_iter().next().is_none() {
                *own = other;
            }
        }
        fill(&mut self.id.namespace, other.id.namespace);
        fill(&mut self.uid, other.uid);
        fill(&mut self.revision, other.revision);
        fill(&mut self.created, other.created);
        fill(&mut self.age, other.age);
        self.is_headless |= other.is_headless;
        self.is_switched_off |= other.is_switched_off;
        fill(&mut self.labels, other.labels);
        fill(&mut self.owner, other.owner);
        fill(&mut self.node, other.node);
        fill(&mut self.addresses, other.addresses);
        fill(&mut self.version, other.version);
        fill(&mut self.phase, other.phase);
        fill(&mut self.conditions, other.conditions);
        fill(&mut self.containers, other.containers);
        fill(&mut self.claims, other.claims);
        fill(&mut self.replicas, other.replicas);
        fill(&mut self.selector, other.selector);
        fill(&mut self.ports, other.ports);
        fill(&mut self.has_endpoints, other.has_endpoints);
        fill(&mut self.cordon, other.cordon);
    }

    /// Takes from an earlier account only what does not change in an object's life.
    pub fn inherit_from(&mut self, earlier: Self) {
        let Self { id, uid, created, labels, owner, node, claims, selector, ports, is_headless, .. } = earlier;
        if uid.is_none() || self.uid.is_none() || uid == self.uid {
            self.complete_from(Self {
                id,
                uid,
                created,
                labels,
                owner,
                node,
                claims,
                selector,
                ports,
                is_headless,
                ..Self::default()
            });
        }
    }

    /// How much this account tells, so that a manifest goes before the row of a table.
    pub fn detail(&self) -> usize {
        let named = self.containers.iter().filter(|container| !container.name.is_empty()).count();
        usize::from(self.uid.is_some())
            + usize::from(self.created.is_some())
            + named
            + self.ports.iter().filter(|port| !port.target.value.is_empty()).count()
    }
}

/// A Kubernetes Event.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KubernetesEvent {
    pub about: ObjectName,
    pub is_warning: bool,
    pub reason: String,
    pub message: String,
    pub count: u64,
    /// Its last occurrence, where the source gives dates.
    pub time: Option<Micros>,
    /// How long before the collection it last came, where the source gives only that.
    pub age: Option<Micros>,
    pub at: Place,
}
