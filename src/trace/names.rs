//! The other names of a thing, and the logs that are its own.

use std::collections::BTreeSet;

use crate::base::text::regex;
use crate::bundle::{paths, service};
use crate::extract::id::Id;
use crate::model::object::{Object, ObjectKind};
use crate::model::state::State;
use crate::model::thing::ThingKind;
use crate::query::{BlockRef, Catalog, Event, Filter, Globs, Source, glob};

/// Runtimes and the kubelet shorten a container's ID to this, and crictl to one more.
const SHORT_CONTAINER_ID: usize = 12;
/// Linux allows an interface 15 characters, so Neutron keeps so many of a port's ID.
const TAP_DIGITS: usize = 11;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alias {
    pub name: String,
    /// What it is to the thing: `its UID`.
    pub reason: &'static str,
    /// The longer forms that it is also written in.
    pub longer: Vec<String>,
}

/// A name, and every way in which its aliases are written.
pub fn spellings<'a>(name: &str, aliases: impl IntoIterator<Item = &'a Alias>) -> Vec<String> {
    let others = aliases.into_iter().flat_map(|alias| [&alias.name].into_iter().chain(&alias.longer).cloned());
    [name.to_owned()].into_iter().chain(others).collect()
}

#[derive(Clone, Default)]
pub struct Names {
    pub kind: Option<ThingKind>,
    pub aliases: BTreeSet<Alias>,
    /// Files that the thing wrote itself, in which it need not name itself.
    pub own_logs: BTreeSet<u32>,
    /// The same for its lines in a host's shared log.
    pub own_service: Option<String>,
}

impl Names {
    /// From the bundles' state and the names of their files.
    pub fn of(catalog: &Catalog, systems: &[State], asked: &str) -> Self {
        let mut names = Self::default();
        for object in systems.iter().flat_map(|system| &system.objects).filter(|object| answers_to(object, asked)) {
            names.add_object(catalog, object);
        }
        names.add_logs(catalog, ThingKind::Pod, |source| is_log_of_pod(source, asked));
        if let Some(unit) = regex!(r"^([a-z][a-z0-9-]*)/(\d+)$").captures(asked) {
            let tag = format!("unit-{}-{}", &unit[1], &unit[2]);
            names.add_logs(catalog, ThingKind::JujuUnit, |source| *source.service == tag);
            names.add(&tag, "its agent's tag");
        }
        if asked.ends_with(".service") {
            let program = service::of_program(asked).split('@').next().unwrap_or_default();
            (names.kind, names.own_service) = (Some(ThingKind::Unit), Some(program.to_owned()));
        }
        names.add_domain_log(catalog, asked);
        names
    }

    /// The blocks of its own logs, with the filter that picks its lines from them.
    pub fn own_blocks(&self, catalog: &Catalog, filter: &Filter) -> (Filter, Vec<BlockRef>) {
        let service = self.own_service.as_ref().and_then(|service| glob(service).ok());
        if let Some(service) = service.filter(|_| filter.services.0.is_empty()) {
            let filter = Filter { services: Globs(vec![service]), ..filter.clone() };
            let blocks = catalog.blocks(&filter);
            return (filter, blocks);
        }
        let mut blocks = if self.own_logs.is_empty() { Vec::new() } else { catalog.blocks(filter) };
        blocks.retain(|at| self.own_logs.contains(&at.source));
        (filter.clone(), blocks)
    }

    /// Only OpenStack's things have names that the logs alone give.
    pub fn may_learn_more(&self, name: &str) -> bool {
        Id::at_start(name.as_bytes()).is_some() || self.kind == Some(ThingKind::Instance)
    }

    fn add(&mut self, name: &str, reason: &'static str) {
        self.aliases.insert(Alias { name: name.to_owned(), reason, longer: Vec::new() });
    }

    fn add_logs(&mut self, catalog: &Catalog, kind: ThingKind, is_own: impl Fn(&Source) -> bool) {
        for (number, _) in (0..).zip(&catalog.sources).filter(|(_, source)| is_own(source)) {
            self.own_logs.insert(number);
            self.kind = self.kind.or(Some(kind));
        }
    }

    fn add_object(&mut self, catalog: &Catalog, object: &Object) {
        self.kind = self.kind.max(Some(object.id.thing().kind));
        self.add(&object.id.name, "its name");
        object.uid.iter().for_each(|uid| self.add(uid, "its UID"));
        for id in object.containers.iter().filter_map(|container| container.id.as_deref()) {
            let Some((short, crictls)) = id.get(..SHORT_CONTAINER_ID).zip(id.get(..=SHORT_CONTAINER_ID).or(Some(id)))
            else {
                continue;
            };
            let longer = vec![crictls.to_owned(), id.to_owned()];
            self.aliases.insert(Alias { name: short.to_owned(), reason: "one of its containers", longer });
        }
        if object.is(&ObjectKind::Pod) {
            let name = object.id.thing().name;
            self.add_logs(catalog, ThingKind::Pod, |source| is_log_of_pod(source, &name));
        }
    }

    /// libvirt keeps a log for each guest, under the guest's name there.
    fn add_domain_log(&mut self, catalog: &Catalog, domain: &str) {
        let file = format!("{domain}.log");
        let is_own = |source: &Source| {
            domain.starts_with("instance-") && paths::file_name(paths::without_rotation(&source.path)) == file
        };
        self.add_logs(catalog, ThingKind::Instance, is_own);
    }

    /// Takes the names that a record gives to a thing which is known as one of `known`.
    pub fn learn_from(&mut self, catalog: &Catalog, event: &Event, known: &[String]) {
        let (text, is_known) = (&event.text, |name: &str| known.iter().any(|known| known.eq_ignore_ascii_case(name)));
        let captured = |pattern: &regex::Regex, text| {
            pattern.captures(text).and_then(|found| Some(found.get(1)?.as_str().to_owned()))
        };
        let instance = captured(regex!(r"(?:-uuid |\[instance: |<uuid>|uuid=)([0-9a-f-]{36})"), text);
        let domain = regex!(r"\b(instance-[0-9a-f]{8})\b");
        let domain = captured(domain, text).or_else(|| captured(domain, &catalog.source(event.source).path));
        if let Some((instance, domain)) =
            instance.as_ref().zip(domain).filter(|(instance, domain)| is_known(instance) || is_known(domain))
        {
            self.add(instance, "its UUID");
            self.add(&domain, "its name in libvirt");
            self.add_domain_log(catalog, &domain);
        }
        let port = captured(regex!(r#"(?:network-vif-plugged-|[Pp]ort:? |iface-id="?)([0-9a-f-]{36})"#), text);
        if let Some(port) = port.filter(|port| is_known(port) || instance.as_deref().is_some_and(is_known)) {
            self.add(&format!("tap{}", &port[..TAP_DIGITS]), "its port's device");
            self.add(&port, "its port");
        }
        let stack = regex!(r#"(?:stack |stack_id\\*['"]?[:=] ?u?\\*['"]?|/stacks/(?:[!-.0-~]+/)?)([0-9a-f-]{36})"#);
        if let Some(stack) =
            captured(stack, text).filter(|_| self.kind == Some(ThingKind::Cluster) && text.contains(&known[0]))
        {
            self.add(&stack, "the cluster's Heat stack");
        }
    }
}

fn answers_to(object: &Object, asked: &str) -> bool {
    let is_container = |id: &String| asked.len() >= SHORT_CONTAINER_ID && id.starts_with(asked);
    object.id.name == asked
        || asked.ends_with(&object.id.name) && object.id.thing().name == asked
        || object.uid.as_deref() == Some(asked)
        || object.containers.iter().filter_map(|container| container.id.as_ref()).any(is_container)
}

fn is_log_of_pod(source: &Source, name: &str) -> bool {
    let (namespace, name) = name.split_once('/').map_or((None, name), |(namespace, name)| (Some(namespace), name));
    source.pod.as_ref().is_some_and(|pod| {
        pod.name.as_deref() == Some(name) && namespace.is_none_or(|own| pod.namespace.as_deref() == Some(own))
    })
}
