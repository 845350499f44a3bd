//! Builds the system from what the index holds: the lanes, the marks, and the state.

use foldhash::HashMap;

use super::etcd::Members;
use super::facts::KnownFact;
use super::{Relation, Sureness, System, ThingId};
use crate::digest::{Digest, LaneName};
use crate::extract::addresses;
use crate::model::change::Change;
use crate::model::fact::{Place, Topic};
use crate::model::object::{Object, ObjectKind, ObjectName};
use crate::model::state::State;
use crate::model::thing::{Thing, ThingKind};
use crate::model::wire::{Endpoint, Wire, Wiring};
use crate::query::Catalog;
use crate::query::systems::Systems;

impl System {
    /// Things come first, then their addresses, then who listens, and only then can calls be resolved.
    pub fn survey(
        catalog: &Catalog,
        digest: &Digest,
        systems: &Systems,
        facts: &[KnownFact],
        members: &Members,
    ) -> Self {
        let mut system = Self::new(catalog.programs.clone());
        system.add_signers(catalog);
        systems.states.iter().for_each(|state| system.add_objects(state));
        for (number, lane) in (0..).zip(&digest.lanes) {
            let own = lane.sources.first().map_or(0, |&source| systems.of(source));
            let writer = system.writer_of(&lane.name, own, &systems.states[own]);
            system.entry(writer).lanes.push(number);
            system.writers.push(writer);
        }
        for (known, host) in facts
            .iter()
            .filter(|known| known.fact.topic == Topic::Address)
            .filter_map(|known| Some((known, known.host.as_ref()?)))
        {
            let host = system.host(host);
            system.claim(&known.fact.value, host, None);
        }
        let mut host_of =
            |at: Place| system.host_or_unnamed(catalog.source(at.source).host.as_deref(), systems.of(at.source));
        let wires = systems.states.iter().flat_map(|state| &state.wires);
        let wires: Vec<(&Wire, ThingId)> = wires.map(|wire| (wire, host_of(wire.at))).collect();
        system.add_marks(digest);
        wires.iter().for_each(|&(wire, host)| system.add_address(wire, host));
        members.all().for_each(|(id, name)| system.add_member(id, name));
        wires.iter().for_each(|&(wire, host)| system.add_calls(wire, host));
        systems.states.iter().for_each(|state| system.add_calls_of_pods(state));
        system
    }

    /// A log that was saved under any name is still its program's. Files of one name must agree on which.
    fn add_signers(&mut self, catalog: &Catalog) {
        let signed = catalog.sources.iter().filter(|source| self.programs.of(&source.service).is_none());
        let signed: Vec<_> =
            signed.filter_map(|source| Some((source.service.clone(), source.member.signed_by.clone()?))).collect();
        self.signers.extend(signed.iter().cloned());
        for (service, signer) in &signed {
            if self.signers.get(service) != Some(signer) {
                self.signers.remove(service);
            }
        }
    }

    pub fn writer_of(&mut self, lane: &LaneName, system: usize, state: &State) -> ThingId {
        let Some(pod) = &lane.pod else {
            let host = self.host_or_unnamed(lane.host.as_deref(), system);
            let signer = self.signers.get(&lane.service).cloned();
            return self.process(signer.as_deref().unwrap_or(&lane.service), Some(host));
        };
        let (namespace, name) = pod.split_once('/').map_or((None, &**pod), |(namespace, name)| (Some(namespace), name));
        let id = self.pod(&ObjectName::new(ObjectKind::Pod, name, namespace), lane.host.as_deref(), state);
        // Of its containers, the one with a known program says what it is.
        if self.program(id).is_none() && self.programs.of(&lane.service).is_some() {
            self.runs_program(id, &lane.service);
        }
        id
    }

    pub fn pod(&mut self, name: &ObjectName, node: Option<&str>, state: &State) -> ThingId {
        let id = self.object(&state.known(name.clone()).thing());
        if self[id].host.is_none() {
            self.entry(id).host = node.map(|node| self.thing(&Thing::new(ThingKind::Node, node), None));
        }
        if self[id].owner.is_none() {
            let workload = self.object(&state.workload_of(name).thing());
            self.entry(id).owner = Some(workload);
            if workload != id {
                self.add_edge(workload, Relation::Owns, id, Sureness::Shown, None);
            }
        }
        id
    }

    /// Any Kubernetes object.
    pub fn of_object(&mut self, name: &ObjectName, state: &State) -> ThingId {
        match name.kind {
            ObjectKind::Pod => self.pod(name, None, state),
            ObjectKind::Node => self.thing(&name.thing(), None),
            _ => self.object(&state.workload_of(name).thing()),
        }
    }

    fn add_objects(&mut self, state: &State) {
        // Nodes come first, since a pod on the host's network has its node's address.
        let pods_last =
            state.all(ObjectKind::Node).chain(state.all(ObjectKind::Service)).chain(state.all(ObjectKind::Pod));
        for object in pods_last {
            let is_pod = object.is(&ObjectKind::Pod);
            let id = if is_pod {
                self.pod(&object.id, object.node.as_deref(), state)
            } else {
                self.of_object(&object.id, state)
            };
            for address in &object.addresses {
                if !self.is_claimed(address) {
                    self.claim(address, id, None);
                }
            }
        }
        let mut by_label: HashMap<&str, Vec<&Object>> = HashMap::default();
        state
            .all(ObjectKind::Pod)
            .for_each(|pod| pod.labels.iter().for_each(|label| by_label.entry(label).or_default().push(pod)));
        state.all(ObjectKind::Service).for_each(|service| self.add_service(service, &by_label, state));
    }

    fn add_service(&mut self, service: &Object, by_label: &HashMap<&str, Vec<&Object>>, state: &State) {
        let (id, selector) =
            (self.of_object(&service.id, state), service.selector.as_ref().map_or(&[][..], |labels| &labels.value));
        let fewest = selector
            .iter()
            .map(|label| by_label.get(&**label).map_or(&[][..], Vec::as_slice))
            .min_by_key(|pods| pods.len());
        let is_selected = |pod: &&&Object| {
            pod.id.may_share_namespace(&service.id) && selector.iter().all(|label| pod.labels.contains(label))
        };
        for pod in fewest.unwrap_or_default().iter().filter(is_selected) {
            let pod = self.pod(&pod.id, None, state);
            self.add_edge(id, Relation::Owns, pod, Sureness::Shown, Some(service.at));
        }
        let namesake =
            self.answering_to(&service.id.name).iter().find(|&&other| self[other].thing.kind == ThingKind::Workload);
        if let Some(&workload) = namesake {
            self.add_edge(id, Relation::Owns, workload, Sureness::Inferred, None);
        }
    }

    fn add_calls_of_pods(&mut self, state: &State) {
        for pod in state.all(ObjectKind::Pod) {
            let id = self.pod(&pod.id, None, state);
            for variable in pod.containers.iter().flat_map(|container| &container.addresses) {
                addresses::called(&variable.value).for_each(|called| self.add_call(id, &called, variable.at));
            }
        }
    }

    fn add_marks(&mut self, digest: &Digest) {
        for (mark, subject) in digest.marks.iter().filter_map(|mark| Some((mark, mark.subject.as_deref()?))) {
            let writer = self.writer(mark.lane);
            match (mark.change, self[writer].host) {
                (Change::Listens, _)
                    if self[writer].thing.kind != ThingKind::Pod || Endpoint::parse(subject).is_ip() =>
                {
                    self.listens(writer, &Endpoint::parse(subject));
                }
                (Change::Holds, Some(host)) => self.claim(subject, host, Some(mark.time)),
                _ => {}
            }
        }
    }

    /// Settings name a program as a whole, and `ss` names one of its processes.
    fn processes_named(&mut self, program: &str, host: ThingId) -> Vec<ThingId> {
        let instances = self.instances(program, host);
        match self.find_process(program, host) {
            Some(process) => vec![process],
            None if instances.is_empty() => vec![self.process(program, Some(host))],
            None => instances,
        }
    }

    fn add_address(&mut self, wire: &Wire, host: ThingId) {
        match &wire.wiring {
            Wiring::Names { name, address } => self.name_address(name, address),
            Wiring::Runs { program, application } if self.programs.of(application).is_none() => {
                let (process, key) = (self.processes_named(program, host)[0], self.programs.key(application));
                self.by_key.entry(super::Key::Process(Some(host), key)).or_insert(process);
            }
            Wiring::Listens { program, at } => {
                self.processes_named(program, host).into_iter().for_each(|process| self.listens(process, at))
            }
            Wiring::Fronts { pool, at } => {
                let pool = self.backend(pool, Some(host));
                self.listens(pool, at);
            }
            _ => {}
        }
    }

    fn add_calls(&mut self, Wire { wiring, at: shown_at }: &Wire, host: ThingId) {
        match wiring {
            // Each of haproxy's pools leads its own way.
            Wiring::Calls { program, .. } if program == "haproxy" => {}
            Wiring::Calls { program, at } => self
                .processes_named(program, host)
                .into_iter()
                .for_each(|process| self.add_call(process, at, *shown_at)),
            Wiring::Serves { pool, server, at } => {
                let backend = self.backend(&format!("{pool}/{server}"), Some(host));
                self.add_call(backend, at, *shown_at);
            }
            Wiring::Relates { application, other } => self.relate(application, other, *shown_at),
            Wiring::Member { id, name, .. } => self.add_member(id, name),
            _ => {}
        }
    }

    fn add_member(&mut self, id: &str, name: &str) {
        let host = self.host(name);
        let member = self.processes_named("etcd", host)[0];
        self.add_alias(&format!("etcd member {id}"), member);
    }

    fn relate(&mut self, application: &str, other: &str, shown_at: Place) {
        let [application, other] =
            [application, other].map(|name| self.object(&Thing::new(ThingKind::JujuApplication, name)));
        self.add_edge(application, Relation::Calls, other, Sureness::Inferred, Some(shown_at));
    }
}
