//! Who holds each address, and who listens at each port?

use foldhash::HashMap;

use super::{Key, Relation, Sureness, System, ThingId};
use crate::base::stamp::Micros;
use crate::model::fact::Place;
use crate::model::thing::{Thing, ThingKind};
use crate::model::wire::Endpoint;
use crate::query::short_host;

/// Rival claims to one address are all kept.
struct Claim {
    holder: ThingId,
    /// `None` for one that held when the bundle was collected.
    since: Option<Micros>,
}

struct Listener {
    thing: ThingId,
    bound: Endpoint,
}

#[derive(Default)]
pub struct Network {
    claims: HashMap<String, Vec<Claim>>,
    addresses_of_names: HashMap<String, String>,
    /// By host and port. Sockets in the filesystem have no port.
    listeners: HashMap<(ThingId, Option<u16>), Vec<Listener>>,
}

impl System {
    pub fn claim(&mut self, address: &str, holder: ThingId, since: Option<Micros>) {
        let claims = self.network.claims.entry(Endpoint::new(address, None).host).or_default();
        let is_repeat =
            claims.last().is_some_and(|last| last.holder == holder && last.since.is_some() == since.is_some());
        claims.extend((!is_repeat).then_some(Claim { holder, since }));
    }

    pub fn is_claimed(&self, address: &str) -> bool {
        self.network.claims.contains_key(address)
    }

    pub fn name_address(&mut self, name: &str, address: &str) {
        self.network.addresses_of_names.entry(name.to_owned()).or_insert_with(|| address.to_owned());
        let named_host = self.by_key.get(&Key::Host(short_host(name).to_owned())).copied();
        if let Some(host) = named_host.filter(|_| !self.is_claimed(address)) {
            self.claim(address, host, None);
        }
    }

    /// Whoever listens at an address of its own shows that its host has that address.
    pub fn listens(&mut self, thing: ThingId, bound: &Endpoint) {
        let Some(host) = self[thing].host else { return };
        if bound.is_ip() && !bound.is_local() && !self.is_claimed(&bound.host) {
            self.claim(&bound.host, host, None);
        }
        let listeners = self.network.listeners.entry((host, bound.port)).or_default();
        let is_known = listeners.iter().any(|known| known.thing == thing && known.bound == *bound);
        listeners.extend((!is_known).then(|| Listener { thing, bound: bound.clone() }));
    }

    /// The last to claim it before that time, or else all who ever did.
    fn holders(&self, address: &str, time: Option<Micros>) -> Vec<ThingId> {
        let claims = self.network.claims.get(address).map_or(&[][..], Vec::as_slice);
        let latest =
            claims.iter().filter(|claim| claim.since.is_some() && claim.since <= time).max_by_key(|claim| claim.since);
        latest.map_or_else(|| claims.iter().map(|claim| claim.holder).collect(), |claim| vec![claim.holder])
    }

    /// Whom a call to an endpoint reaches from a host, the likeliest first. It is never empty.
    pub fn resolve(
        &mut self,
        called: &Endpoint,
        from: Option<ThingId>,
        time: Option<Micros>,
    ) -> Vec<(ThingId, Sureness)> {
        let address = self.network.addresses_of_names.get(&called.host).unwrap_or(&called.host).clone();
        let mut holders = if called.is_local() { from.into_iter().collect() } else { self.holders(&address, time) };
        if holders.is_empty() && !called.is_ip() {
            let takes_calls =
                |id: &&ThingId| self.is_host(**id) || self[**id].family.is_none() || self[**id].owner.is_some();
            holders.extend(self.answering_to(short_host(&called.host)).iter().filter(takes_calls));
        }
        holders.dedup();
        let mut reached = Vec::new();
        for &holder in &holders {
            match called.port {
                _ if !self.is_host(holder) => reached.push((holder, Sureness::Shown)),
                None if !called.host.starts_with('/') => reached.push((holder, Sureness::Shown)),
                port => reached.extend(self.listening_on(holder, &Endpoint { host: address.clone(), port })),
            }
        }
        if reached.is_empty() {
            reached.extend(self.usual_listener(called));
            reached.push((self.unknown_listener(called, holders.first().copied()), Sureness::Shown));
        }
        reached
    }

    fn listening_on(&self, host: ThingId, called: &Endpoint) -> Vec<(ThingId, Sureness)> {
        let is_open_to_all = |bound: &Endpoint| matches!(&*bound.host, "" | "*" | "0.0.0.0" | "::");
        let takes = |listener: &&Listener| {
            let is_same_side = listener.bound.is_local() == called.is_local()
                && called.port.is_some()
                && (called.is_local() || !called.is_ip());
            listener.bound.host == called.host || is_open_to_all(&listener.bound) || is_same_side
        };
        let listeners = self.network.listeners.get(&(host, called.port)).into_iter().flatten().filter(takes);
        let mut found: Vec<_> = listeners.map(|listener| (listener.thing, Sureness::Shown)).collect();
        found.sort_by_key(|&(thing, _)| self[thing].thing.kind != ThingKind::Backend);
        // An application inside a web server listens by that server's socket.
        let has_pool = found.first().is_some_and(|&(thing, _)| self[thing].thing.kind == ThingKind::Backend);
        let uses_port = |program: &&crate::knowledge::programs::Program| {
            called.port.is_some_and(|port| program.ports.contains(&port) || program.shared_ports.contains(&port))
        };
        let usual = self
            .programs
            .all()
            .iter()
            .filter(uses_port)
            .filter(|_| !has_pool)
            .flat_map(|program| self.instances(&program.name, host));
        let is_behind_proxy = found.iter().all(|&(thing, _)| self.program(thing).is_some_and(|program| program.proxy));
        if is_behind_proxy {
            found.splice(..0, usual.map(|instance| (instance, Sureness::Inferred)));
        }
        found
    }

    /// The last resort.
    fn usual_listener(&mut self, called: &Endpoint) -> Option<(ThingId, Sureness)> {
        let programs = self.programs.clone();
        let program =
            programs.all().iter().find(|program| called.port.is_some_and(|port| program.ports.contains(&port)))?;
        Some((self.family(&program.name), Sureness::Inferred))
    }

    fn unknown_listener(&mut self, called: &Endpoint, host: Option<ThingId>) -> ThingId {
        let thing = Thing::new(ThingKind::Address, called.to_string());
        self.intern(Key::Other(host.filter(|_| called.is_local()), thing.clone()), || thing, host).0
    }

    /// A proxy's pool, or one server of it as `POOL/SERVER`. Their names say what they lead to, until settings do.
    pub fn backend(&mut self, name: &str, proxy_host: Option<ThingId>) -> ThingId {
        let thing = Thing::new(ThingKind::Backend, name);
        let (id, is_new) = self.intern(Key::Other(proxy_host, thing.clone()), || thing, proxy_host);
        let (pool, server) = name.split_once('/').unwrap_or((name, ""));
        if is_new && !server.is_empty() {
            let whole = self.backend(pool, proxy_host);
            self.add_edge(whole, Relation::Owns, id, Sureness::Shown, None);
        }
        if is_new {
            let host = self.by_key.get(&Key::Host(short_host(server).to_owned())).copied();
            for server in self.named_by_backend(pool, host) {
                self.add_edge(id, Relation::Calls, server, Sureness::Inferred, None);
            }
        }
        id
    }

    /// The program that a pool is named after, or else the host that its server is.
    fn named_by_backend(&mut self, pool: &str, host: Option<ThingId>) -> Vec<ThingId> {
        let programs = self.programs.clone();
        let Some(program) = programs.of(pool).or_else(|| programs.called_in(pool).next()) else {
            return host.into_iter().collect();
        };
        let instances = host.map_or(Vec::new(), |host| self.instances(&program.name, host));
        if instances.is_empty() { vec![self.family(&program.name)] } else { instances }
    }

    pub fn add_call(&mut self, caller: ThingId, called: &Endpoint, shown_at: Place) {
        for (server, sureness) in
            self.resolve(called, self[caller].host, None).into_iter().filter(|&(server, _)| server != caller)
        {
            self.add_edge(caller, Relation::Calls, server, sureness, Some(shown_at));
        }
    }
}
