//! Which host, service, zone and year has each member of a bundle, by the user's flags and the bundle's evidence?

mod flags;
#[cfg(test)]
mod tests;
mod year;
mod zone;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashMapExt};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::namesakes::DEFAULT_HOSTS;
use super::pods::KnownPods;
use super::source::{CopyScope, Pod, Source, ZoneBasis};
use crate::bundle::layout::{self, Layout};
use crate::bundle::workload::Workload;
use crate::bundle::{Link, paths, service};
use crate::clock::Clock;
use crate::format::Kind;
use crate::store::manifest::Member;

use flags::flagged;
pub use flags::{ClockFlags, Override};
use year::{newest_dated, year};
use zone::Zones;

/// What is worked out for one member before it becomes a `Source`.
struct BoundMember<'a> {
    member: &'a Member,
    /// The folder of its machine.
    root: Option<&'a str>,
    host: Option<String>,
    collects_hosts: bool,
    workload: Option<Workload<'a>>,
    year: Year,
}

#[derive(Default)]
struct Year {
    number: i32,
    from: Option<Cow<'static, str>>,
    is_guessed: bool,
}

/// Adds a bundle's members, which come with the number of their unit, to `sources`.
pub fn bind(
    bundle: (usize, Arc<str>),
    members: Vec<(usize, Box<Member>)>,
    links: &[&Link],
    flags: &ClockFlags,
    sources: &mut Vec<Source>,
) {
    let excerpts = members.iter().filter_map(|(_, member)| Some((&member.entry, member.excerpt.as_deref()?)));
    let mut layout = Layout::new(excerpts, links.iter().copied());
    layout.add_machines(members.iter().map(|(_, member)| member.entry.path.as_str()));
    let mut bound = hosts(members.iter().map(|(_, member)| &**member), &layout);
    let newest = members
        .iter()
        .filter(|(_, member)| member.reading.kind == Kind::Log)
        .filter_map(|(_, member)| newest_dated(member))
        .max();
    for bound in &mut bound {
        bound.year = year(bound, &layout, newest, flags).unwrap_or_default();
    }
    let mut zones = Zones::new(&layout, &bound);
    let full_names: BTreeSet<String> = bound.iter().filter_map(|bound| bound.host.clone()).collect();
    let mut placements: Vec<Placement> =
        bound.into_iter().map(|bound| place(bundle.0, bound, &mut zones, flags, &full_names)).collect();
    sources.reserve_exact(placements.len());
    placements.reverse();
    for (unit, member) in members {
        sources.extend(placements.pop().map(|placement| placement.source(bundle.clone(), unit, member)));
        // With many small files, holding both lists whole would be the program's peak of memory.
        if placements.len() * 4 < placements.capacity() * 3 {
            placements.shrink_to_fit();
        }
    }
}

/// All of a `Source` that had to be worked out while its bundle's members were still side by side.
struct Placement {
    pod: Option<Box<Pod<'static>>>,
    service: Arc<str>,
    host: Option<Arc<str>>,
    machine_folder: Option<Arc<str>>,
    collects_hosts: bool,
    mirror: Option<CopyScope>,
    clock: Clock,
    host_clocks: BTreeMap<Box<[u8]>, Clock>,
    host_names: BTreeMap<Box<[u8]>, String>,
    zone: (ZoneBasis, Option<Cow<'static, str>>),
    year: Year,
}

impl Placement {
    fn source(self, (bundle, bundle_label): (usize, Arc<str>), unit: usize, mut member: Box<Member>) -> Source {
        let path = std::mem::take(&mut member.entry.path);
        Source {
            bundle,
            bundle_label,
            unit,
            member,
            pod: self.pod,
            service: self.service,
            family: xxh3_64_with_seed(paths::without_rotation(&path).as_bytes(), bundle as u64),
            path,
            host: self.host,
            machine_folder: self.machine_folder,
            collects_hosts: self.collects_hosts,
            mirror: self.mirror,
            clock: self.clock,
            host_clocks: self.host_clocks,
            host_names: self.host_names,
            zone_basis: self.zone.0,
            zone_from: self.zone.1,
            year_from: self.year.from,
            year_is_guessed: self.year.is_guessed,
            spans: OnceLock::new(),
        }
    }
}

/// Container runtimes keep a second copy of a pod's output, and collectors often make a third.
fn mirror(bound: &BoundMember, bundle: usize) -> Option<CopyScope> {
    let (member, path) = (bound.member, &bound.member.entry.path);
    match &bound.workload {
        // Some collectors save each Event twice, once for each version of the API.
        _ if member.reading.event_indent.is_some() => Some(CopyScope::Container(bundle as u64)),
        _ if service::is_kernel_buffer(path) => Some(CopyScope::KernelBuffer),
        _ if member.has_system_records && member.reading.kind != Kind::Ticket => Some(CopyScope::System),
        Some(Workload { namespace, pod: Some(pod), container, .. }) => {
            let container = member.sections.is_empty().then_some(container);
            Some(CopyScope::Container(xxh3_64_with_seed(
                format!("{namespace:?}{pod}{container:?}").as_bytes(),
                bundle as u64,
            )))
        }
        _ => service::is_klog_level_file(path).then_some(CopyScope::System),
    }
}

fn pod_of(workload: &Workload) -> Box<Pod<'static>> {
    let owned = |name: Option<&str>| name.map(|name| name.to_owned().into());
    Box::new(Pod {
        namespace: owned(workload.namespace),
        name: owned(workload.pod),
        container: owned(workload.container),
    })
}

fn place<'a>(
    bundle: usize,
    bound: BoundMember<'a>,
    zones: &mut Zones<'a, '_>,
    flags: &ClockFlags,
    full_names: &BTreeSet<String>,
) -> Placement {
    let (member, path) = (bound.member, bound.member.entry.path.as_str());
    let (found_zone, found_basis, found_from) = zones.of(&bound);
    let clock_for = |host: Option<&str>| {
        let zone = flagged(&flags.zones, path, host).unwrap_or(&found_zone).clone();
        let year = flagged(&flags.years, path, host).copied().unwrap_or(bound.year.number);
        Clock::new(zone, year, flagged(&flags.skews, path, host).copied().unwrap_or(0), &member.clock.steps_back)
    };
    let full_name = |short: &str| {
        let with_dot = format!("{short}.");
        full_names.range(with_dot.clone()..).next().filter(|full| full.starts_with(&with_dot))
    };
    let line_hosts =
        || member.hosts.iter().filter(|_| bound.collects_hosts).map(|host| (&*host.name, full_name(&host.name)));
    let singled_out = line_hosts()
        .map(|(short, full)| (short, full.map_or(short, String::as_str)))
        .filter(|(_, host)| flags.single_out(host));
    let is_flagged = found_basis != ZoneBasis::Unneeded && flagged(&flags.zones, path, bound.host.as_deref()).is_some();
    Placement {
        pod: bound.workload.as_ref().map(pod_of),
        service: service::of_file(path, bound.workload.as_ref()).into(),
        mirror: mirror(&bound, bundle),
        clock: clock_for(bound.host.as_deref()),
        host_clocks: singled_out.map(|(short, host)| (short.as_bytes().into(), clock_for(Some(host)))).collect(),
        host_names: line_hosts().filter_map(|(short, full)| Some((short.as_bytes().into(), full?.clone()))).collect(),
        zone: if is_flagged { (ZoneBasis::Flag, Some("the --tz flag".into())) } else { (found_basis, found_from) },
        machine_folder: bound.root.map(Into::into),
        collects_hosts: bound.collects_hosts,
        host: bound.host.map(Into::into),
        year: bound.year,
    }
}

fn hosts<'a>(members: impl Iterator<Item = &'a Member>, layout: &Layout<'a>) -> Vec<BoundMember<'a>> {
    let origins: Vec<_> = members.map(|member| (member, layout.origin(&member.entry.path))).collect();
    // A machine that the bundle does not name goes by the name in its busiest system log.
    let mut by_lines: HashMap<&str, (u64, &str)> = HashMap::new();
    for (member, origin) in origins.iter().filter(|(member, _)| !is_relay(member)) {
        if let (Some(root), Some(host)) = (origin.root, real_hosts(member).next()) {
            let best = by_lines.entry(root).or_default();
            *best = (*best).max((host.records, &host.name));
        }
    }
    let pods = KnownPods::new(origins.iter().map(|(member, _)| *member));
    let placed =
        origins.iter().flat_map(|(member, _)| &member.placements).filter_map(|placement| placement.node.clone());
    let nodes: BTreeSet<String> = origins.iter().filter_map(|(_, origin)| origin.host.clone()).chain(placed).collect();
    let bind = |(member, origin): (&'a Member, layout::Origin<'a>)| {
        let named = origin.host.or_else(|| Some(by_lines.get(origin.root?)?.1.to_owned()));
        let workload = pods.workload_of(member);
        let named = workload.as_ref().and_then(|workload| pods.node_of(workload)).map(str::to_owned).or(named);
        let named = named.or_else(|| layout::node_of_static_pod(workload.as_ref()?.pod?, &nodes));
        let collects_hosts = is_relay(member) || named.is_none() && real_hosts(member).count() > 1;
        let own = real_hosts(member)
            .next()
            .or(member.hosts.first())
            .filter(|_| !collects_hosts)
            .map(|host| host.name.clone());
        BoundMember {
            member,
            root: origin.root,
            host: named.or(own).or(origin.fallback),
            collects_hosts,
            workload,
            year: Year::default(),
        }
    };
    origins.into_iter().map(bind).collect()
}

fn real_hosts(member: &Member) -> impl Iterator<Item = &crate::store::manifest::LineHost> {
    member.hosts.iter().filter(|host| !DEFAULT_HOSTS.contains(&host.name.as_str()))
}

/// Names that take turns are several machines. Names that follow one another are one that was renamed.
fn is_relay(member: &Member) -> bool {
    let short =
        |name: &str| name.split('.').next().filter(|short| short.parse::<u8>().is_err()).unwrap_or(name).to_lowercase();
    let mut hosts = real_hosts(member);
    member.reading.event_indent.is_some()
        || hosts.next().is_some_and(|main| {
            hosts.any(|other| {
                other.first_line < main.last_line
                    && main.first_line < other.last_line
                    && short(&other.name) != short(&main.name)
            })
        })
}
