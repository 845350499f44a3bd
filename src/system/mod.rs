//! Which things are there, under which names, and what depends on what?
//!
//! Every source is optional, since most bundles are trimmed. Things are interned, so all later joins go by number.

pub mod etcd;
pub mod facts;
mod network;
mod reach;
mod survey;
mod uptime;

use std::sync::Arc;

use foldhash::HashMap;

use crate::base::text::regex;
use crate::knowledge::programs::{self, Program, Programs};
use crate::model::fact::Place;
use crate::model::thing::{Thing, ThingKind};
use crate::query::short_host;
use network::Network;
pub use reach::Reach;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThingId(u32);

/// How sure it is that an edge holds. The least sure comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sureness {
    /// Programs of that kind usually do.
    Assumed,
    /// By a name or a well-known port.
    Inferred,
    /// A record or a setting says so.
    Shown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Owns,
    Calls,
    IsPeerOf,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub relation: Relation,
    pub to: ThingId,
    pub sureness: Sureness,
    pub shown_at: Option<Place>,
}

pub struct Entry {
    pub thing: Thing,
    /// What it runs on. A host runs on itself.
    pub host: Option<ThingId>,
    /// A pod's workload, or a juju unit's application.
    pub owner: Option<ThingId>,
    /// The thing that stands for all instances of its program.
    pub family: Option<ThingId>,
    /// For a family, its position among the known programs.
    program: Option<usize>,
    /// The digest's lanes that it wrote.
    pub lanes: Vec<u32>,
    pub edges: Vec<Edge>,
}

/// What tells a thing from all others.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Host(String),
    /// The files of one system that name no host are taken to be one machine's.
    UnnamedHost(usize),
    Family(String),
    Process(Option<ThingId>, String),
    Other(Option<ThingId>, Thing),
}

pub struct System {
    pub programs: Arc<Programs>,
    entries: Vec<Entry>,
    by_key: HashMap<Key, ThingId>,
    /// The names by which logs speak of things.
    by_alias: HashMap<String, Vec<ThingId>>,
    /// The instances of each family on each host.
    by_family: HashMap<(ThingId, ThingId), Vec<ThingId>>,
    /// The programs behind the services that are named only after a file.
    signers: HashMap<Arc<str>, Box<str>>,
    /// For each of the digest's lanes.
    writers: Vec<ThingId>,
    edges: HashMap<(ThingId, ThingId, Relation), usize>,
    network: Network,
}

impl std::ops::Index<ThingId> for System {
    type Output = Entry;

    fn index(&self, id: ThingId) -> &Entry {
        &self.entries[id.0 as usize]
    }
}

impl System {
    pub fn new(programs: Arc<Programs>) -> Self {
        let (entries, by_key, by_alias, by_family, signers, writers, edges, network) = Default::default();
        Self { programs, entries, by_key, by_alias, by_family, signers, writers, edges, network }
    }

    fn entry(&mut self, id: ThingId) -> &mut Entry {
        &mut self.entries[id.0 as usize]
    }

    /// Also says whether it is new.
    fn intern(&mut self, key: Key, thing: impl FnOnce() -> Thing, host: Option<ThingId>) -> (ThingId, bool) {
        let next = ThingId(self.entries.len() as u32);
        let id = *self.by_key.entry(key).or_insert(next);
        if id == next {
            let (owner, family, program, lanes, edges) = Default::default();
            self.entries.push(Entry { thing: thing(), host, owner, family, program, lanes, edges });
        }
        (id, id == next)
    }

    pub fn add_alias(&mut self, name: &str, id: ThingId) {
        let known = self.by_alias.entry(name.to_owned()).or_default();
        known.extend((known.last() != Some(&id)).then_some(id));
    }

    pub fn answering_to(&self, name: &str) -> &[ThingId] {
        self.by_alias.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn host(&mut self, name: &str) -> ThingId {
        let (id, is_new) =
            self.intern(Key::Host(short_host(name).to_owned()), || Thing::new(ThingKind::Host, name), None);
        if is_new {
            self.entry(id).host = Some(id);
            self.add_alias(short_host(name), id);
        }
        id
    }

    pub fn host_or_unnamed(&mut self, name: Option<&str>, system: usize) -> ThingId {
        let Some(name) = name else {
            let (id, _) = self.intern(Key::UnnamedHost(system), Thing::this_host, None);
            self.entry(id).host = Some(id);
            return id;
        };
        self.host(name)
    }

    /// Stands for all instances of a program, of which the bundles may hold none.
    pub fn family(&mut self, name: &str) -> ThingId {
        let (id, is_new) = self.intern(Key::Family(name.to_owned()), || Thing::new(ThingKind::Service, name), None);
        if is_new {
            self.entry(id).family = Some(id);
            self.entry(id).program = self.programs.position(name);
        }
        id
    }

    /// A program on a host, by any name that a unit, a tag, a file or a command gives it.
    pub fn process(&mut self, name: &str, host: Option<ThingId>) -> ThingId {
        if let Some(unit) = regex!(r"^unit-([a-z0-9-]+)-(\d+)$").captures(name) {
            let id = self.thing(&Thing::new(ThingKind::JujuUnit, format!("{}/{}", &unit[1], &unit[2])), None);
            self.entry(id).host = self[id].host.or(host);
            return id;
        }
        let (key, instance) = (self.programs.key(name), programs::instance(name));
        // A cluster numbers its daemons, and speaks of them without their hosts.
        let is_numbered = instance.is_some() && self.programs.of(name).is_some_and(|program| program.clustered);
        let thing = || match instance {
            _ if name.ends_with(".service") => Thing::new(ThingKind::Unit, name),
            Some(_) => Thing::new(ThingKind::Service, name),
            None => Thing::new(ThingKind::Service, programs::name(name)),
        };
        let (id, is_new) = self.intern(Key::Process(host.filter(|_| !is_numbered), key.clone()), thing, host);
        self.entry(id).host = self[id].host.or(host);
        if is_new {
            self.add_alias(
                key.split_once('-').filter(|_| is_numbered).map_or(programs::name(name), |(_, short)| short),
                id,
            );
            self.runs_program(id, name);
        }
        id
    }

    /// Files a process or pod under its program, with the needs that all programs of that kind have.
    fn runs_program(&mut self, id: ThingId, name: &str) {
        let programs = self.programs.clone();
        let known = programs.of(name);
        let family = self.family(&known.map_or_else(|| programs.key(name), |program| program.name.clone()));
        self.entry(id).family = Some(family);
        self.add_edge(family, Relation::Owns, id, Sureness::Shown, None);
        self[id].host.into_iter().for_each(|host| self.by_family.entry((family, host)).or_default().push(id));
        if known.is_some_and(|program| program.clustered) {
            self.add_edge(id, Relation::IsPeerOf, family, Sureness::Inferred, None);
        }
        for needed in known.iter().flat_map(|program| &program.calls) {
            let needed = self.family(needed);
            self.add_edge(id, Relation::Calls, needed, Sureness::Assumed, None);
        }
    }

    /// Any thing. `near` is the host of whoever speaks of it.
    pub fn thing(&mut self, thing: &Thing, near: Option<ThingId>) -> ThingId {
        use ThingKind::{Backend, Device, Filesystem, Host, Node, Package, Service, Unit};
        match thing.kind {
            Host => self.host(&thing.name),
            Node => {
                let id = self.host(&thing.name);
                self.entry(id).thing.kind = Node;
                id
            }
            Service if thing.name.contains(' ') => self.part_of_cluster(thing),
            Unit if !thing.name.ends_with(".service") => {
                self.intern(Key::Other(near, thing.clone()), || thing.clone(), near).0
            }
            Service | Unit if !thing.name.contains('/') => self.process(&thing.name, near),
            Backend => self.backend(&thing.name, near),
            Device | Filesystem | Package => self.intern(Key::Other(near, thing.clone()), || thing.clone(), near).0,
            _ => self.object(thing),
        }
    }

    /// Such as `ceph placement groups`, which belongs to the program that its first word names.
    fn part_of_cluster(&mut self, thing: &Thing) -> ThingId {
        let (id, is_new) = self.intern(Key::Other(None, thing.clone()), || thing.clone(), None);
        if is_new {
            self.runs_program(id, thing.name.split(' ').next().unwrap_or_default());
        }
        id
    }

    /// A thing that belongs to no one host. One record may give its namespace, and another not.
    pub fn object(&mut self, thing: &Thing) -> ThingId {
        let is_bare = |thing: &Thing| thing.name == thing.short_name();
        let may_be = |known: &Thing| known.kind == thing.kind && (known == thing || is_bare(known) || is_bare(thing));
        let exact = self.by_key.get(&Key::Other(None, thing.clone()));
        if let Some(&id) =
            exact.or_else(|| self.answering_to(thing.short_name()).iter().find(|&&id| may_be(&self[id].thing)))
        {
            return id;
        }
        let (id, _) = self.intern(Key::Other(None, thing.clone()), || thing.clone(), None);
        self.add_alias(thing.short_name(), id);
        if thing.kind == ThingKind::Cluster && self.programs.of(&thing.name).is_some() {
            self.runs_program(id, &thing.name);
        }
        if let Some((application, _)) = thing.name.split_once('/').filter(|_| thing.kind == ThingKind::JujuUnit) {
            let application = self.object(&Thing::new(ThingKind::JujuApplication, application));
            self.entry(id).owner = Some(application);
            self.add_edge(application, Relation::Owns, id, Sureness::Shown, None);
            self.add_edge(id, Relation::IsPeerOf, application, Sureness::Inferred, None);
        }
        id
    }

    /// Of two accounts of one edge, the surer is kept.
    pub fn add_edge(
        &mut self,
        from: ThingId,
        relation: Relation,
        to: ThingId,
        sureness: Sureness,
        shown_at: Option<Place>,
    ) {
        let (edge, edges) = (Edge { relation, to, sureness, shown_at }, &mut self.entries[from.0 as usize].edges);
        let position = *self.edges.entry((from, to, relation)).or_insert(edges.len());
        match edges.get_mut(position) {
            Some(known) if known.sureness < sureness => *known = edge,
            Some(_) => {}
            None => edges.push(edge),
        }
    }

    pub fn writer(&self, lane: u32) -> ThingId {
        self.writers[lane as usize]
    }

    pub fn writers(&self) -> impl Iterator<Item = ThingId> {
        self.writers.iter().copied()
    }

    /// What is known of the program that it runs.
    pub fn program(&self, id: ThingId) -> Option<&Program> {
        Some(&self.programs.all()[self[self[id].family?].program?])
    }

    pub fn is_host(&self, id: ThingId) -> bool {
        self[id].host == Some(id)
    }

    pub fn is_family(&self, id: ThingId) -> bool {
        self[id].family == Some(id)
    }

    pub fn owned_by(&self, id: ThingId) -> impl Iterator<Item = ThingId> {
        self[id].edges.iter().filter(|edge| edge.relation == Relation::Owns).map(|edge| edge.to)
    }

    pub fn host_name(&self, id: ThingId) -> Option<&str> {
        Some(self[self[id].host?].thing.name.as_str()).filter(|name| !name.is_empty())
    }

    /// All else on its host rests on it.
    pub fn carries_host(&self, id: ThingId) -> bool {
        matches!(
            self[id].thing.kind,
            ThingKind::Host | ThingKind::Node | ThingKind::Filesystem | ThingKind::Device | ThingKind::Package
        ) || self.program(id).is_some_and(|program| program.carries_host)
    }

    /// The bundles hold a log of it, or of one of its instances.
    pub fn has_log(&self, id: ThingId) -> bool {
        !self[id].lanes.is_empty() || self.owned_by(id).any(|part| !self[part].lanes.is_empty())
    }

    /// Its own, and those under the tag that all instances of a template unit share.
    pub fn lanes_that_may_be_of(&self, id: ThingId) -> Vec<u32> {
        let name = &self[id].thing.name;
        let shared =
            programs::instance(name).and(self[id].host).and_then(|host| self.find_process(programs::name(name), host));
        [Some(id), shared].into_iter().flatten().flat_map(|thing| self[thing].lanes.iter().copied()).collect()
    }

    /// The instances of a template unit log under one tag. Where a host has only one, that is who wrote.
    pub fn behind_tag(&self, tag: ThingId) -> ThingId {
        let siblings = self[tag].family.zip(self[tag].host).and_then(|key| self.by_family.get(&key));
        let is_instance = |id: &&ThingId| {
            let name = &self[**id].thing.name;
            programs::instance(name).is_some() && programs::name(name) == self[tag].thing.name
        };
        match siblings.into_iter().flatten().filter(is_instance).collect::<Vec<_>>()[..] {
            [&only] => only,
            _ => tag,
        }
    }

    /// A process on a host, if the system has it.
    pub fn find_process(&self, name: &str, host: ThingId) -> Option<ThingId> {
        self.by_key.get(&Key::Process(Some(host), self.programs.key(name))).copied()
    }

    /// The instances of a program on a host, or else the one process of that name.
    pub fn instances(&self, program: &str, host: ThingId) -> Vec<ThingId> {
        let name = self.programs.of(program).map_or_else(|| self.programs.key(program), |known| known.name.clone());
        let family = self.by_key.get(&Key::Family(name));
        family.and_then(|&family| self.by_family.get(&(family, host))).cloned().unwrap_or_default()
    }
}
