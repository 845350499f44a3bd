//! Which host, service, zone and year has each member of a bundle, by the user's flags and the bundle's evidence?

mod flags;
mod host;
#[cfg(test)]
mod tests;
mod year;
mod zone;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::source::{CopyScope, Pod, Source, ZoneBasis};
use crate::bundle::layout::Layout;
use crate::bundle::workload::Workload;
use crate::bundle::{Link, paths, service};
use crate::clock::Clock;
use crate::format::Kind;
use crate::model::state::Naming;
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
    is_host_made_up: bool,
    collects_hosts: bool,
    /// The names that its lines give in place of a machine's.
    false_hosts: Vec<&'a str>,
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
    let mut bound = host::bind_all(members.iter().map(|(_, member)| &**member), &layout);
    let newest = members
        .iter()
        .filter(|(_, member)| member.reading.kind == Kind::Log)
        .filter_map(|(_, member)| newest_dated(member))
        .max();
    for bound in &mut bound {
        bound.year = year(bound, &layout, newest, flags).unwrap_or_default();
    }
    let mut zones = Zones::new(&layout, &bound);
    let nodes = members.iter().flat_map(|(_, member)| &member.namings).filter_map(Naming::node);
    let full_names: BTreeSet<String> =
        bound.iter().filter_map(|bound| bound.host.as_deref()).chain(nodes).map(str::to_owned).collect();
    let mut placements: Vec<Placement> =
        bound.into_iter().map(|bound| place(bound, &mut zones, flags, &full_names)).collect();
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
    is_host_made_up: bool,
    collects_hosts: bool,
    mirror: Option<CopyScope>,
    clock: Clock,
    host_clocks: BTreeMap<Box<[u8]>, Clock>,
    host_names: BTreeMap<Box<[u8]>, Option<String>>,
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
            is_host_made_up: self.is_host_made_up,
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

fn mirror(member: &Member) -> Option<CopyScope> {
    let is_kernel_buffer = member
        .part
        .as_ref()
        .map_or_else(|| service::is_kernel_buffer(&member.entry.path), |part| part.title.as_deref() == Some("dmesg"));
    let is_system_log = member.has_system_records && member.reading.kind != Kind::Ticket;
    match is_kernel_buffer {
        true => Some(CopyScope::KernelBuffer),
        false => (is_system_log || service::is_klog_level_file(&member.entry.path)).then_some(CopyScope::System),
    }
}

/// The files of a sifted bundle in whose unparsed blocks the year or the repeated hour of a match may be settled.
pub fn need_all_times(sources: &[Source]) -> Vec<usize> {
    let kept = |source: &'_ Source| source.member.blocks.iter().filter(|block| block.is_kept()).count();
    let is_yearless = |source: &Source| source.member.blocks.iter().any(|block| block.ranges.has_yearless());
    let has_yearless_match = |source: &Source| kept(source) > 0 && is_yearless(source);
    let leans_on_others = sources
        .iter()
        .any(|source| has_yearless_match(source) && source.year_from.as_deref().is_some_and(year::is_from_other_files));
    let is_doubtful = |source: &&Source| {
        let is_unsteady = source.member.blocks.iter().any(|block| block.is_kept() && !source.is_steady(block));
        kept(source) < source.member.blocks.len()
            && (has_yearless_match(source) || is_unsteady || leans_on_others && is_yearless(source))
    };
    sources.iter().filter(is_doubtful).map(|source| source.unit).collect::<BTreeSet<_>>().into_iter().collect()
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
    let renamed = line_hosts().filter_map(|(short, full)| Some((short.as_bytes().into(), Some(full?.clone()))));
    let title = member.part.as_ref().and_then(|part| part.title.as_deref()).map(service::of_section);
    let is_flagged = found_basis != ZoneBasis::Unneeded && flagged(&flags.zones, path, bound.host.as_deref()).is_some();
    Placement {
        pod: bound.workload.as_ref().map(pod_of),
        service: service::of_file(title.as_deref().unwrap_or(path), bound.workload.as_ref()).into(),
        mirror: mirror(member),
        clock: clock_for(bound.host.as_deref()),
        host_clocks: singled_out.map(|(short, host)| (short.as_bytes().into(), clock_for(Some(host)))).collect(),
        host_names: renamed.chain(bound.false_hosts.iter().map(|name| (name.as_bytes().into(), None))).collect(),
        zone: if is_flagged { (ZoneBasis::Flag, Some("the --tz flag".into())) } else { (found_basis, found_from) },
        machine_folder: bound.root.map(Into::into),
        is_host_made_up: bound.is_host_made_up,
        collects_hosts: bound.collects_hosts,
        host: bound.host.map(Into::into),
        year: bound.year,
    }
}
