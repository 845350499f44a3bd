//! Gives each member of a bundle its host, service, zone and year, from the user's flags and the bundle's evidence.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashMapExt};
use globset::GlobMatcher;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::namesakes::DEFAULT_HOSTS;
use super::pods::KnownPods;
use super::source::{Mirror, Pod, Source, ZoneBasis, in_file};
use crate::bundle::facts::Fact;
use crate::bundle::layout::{self, Found, Layout};
use crate::bundle::workload::Workload;
use crate::bundle::{Link, paths, service};
use crate::clock::{Clock, Zone, evidence};
use crate::format::Kind;
use crate::format::day::DayBasis;
use crate::stamp::{self, DAY, Dial, Micros, Stamp};
use crate::store::manifest::Member;
use crate::text;

/// Logs run on while a bundle is collected, and the collector's zone may be another.
const COLLECTION_SLACK: Micros = 2 * DAY;

/// A flag's value, for everything or for the hosts and sources that match a glob.
#[derive(Clone)]
pub struct Override<T> {
    pub glob: Option<GlobMatcher>,
    pub value: T,
}

#[derive(Clone, Default)]
pub struct ClockFlags {
    pub zones: Vec<Override<Zone>>,
    pub years: Vec<Override<i32>>,
    pub skews: Vec<Override<Micros>>,
}

/// A flag with a glob beats one without; among equals the last wins.
fn flagged<'a, T>(flags: &'a [Override<T>], path: &str, host: Option<&str>) -> Option<&'a T> {
    let matches =
        |glob: &GlobMatcher| glob.is_match(path) || host.is_some_and(|host| super::filter::matches_host(glob, host));
    let specific = flags.iter().rfind(|flag| flag.glob.as_ref().is_some_and(matches));
    specific.or_else(|| flags.iter().rfind(|flag| flag.glob.is_none())).map(|flag| &flag.value)
}

impl ClockFlags {
    fn globs(&self) -> impl Iterator<Item = &GlobMatcher> {
        let zones = self.zones.iter().map(|flag| &flag.glob);
        zones.chain(self.years.iter().map(|flag| &flag.glob)).chain(self.skews.iter().map(|flag| &flag.glob)).flatten()
    }

    fn single_out(&self, host: &str) -> bool {
        self.globs().any(|glob| super::filter::matches_host(glob, host))
    }

    /// The globs that no source or host matches, which are probably mistyped.
    pub fn unmatched(&self, sources: &[Source]) -> Vec<String> {
        let matches = |glob: &GlobMatcher, source: &Source| {
            let mut hosts =
                source.host.as_deref().into_iter().chain(source.member.hosts.iter().map(|host| host.name.as_str()));
            glob.is_match(&source.path) || hosts.any(|host| super::filter::matches_host(glob, host))
        };
        self.globs()
            .filter(|glob| !sources.iter().any(|source| matches(glob, source)))
            .map(|glob| glob.glob().to_string())
            .collect()
    }
}

/// What is worked out for one member before it becomes a `Source`.
struct Bound<'a> {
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
    let mut zones =
        Zones { layout: &layout, by_modification: offsets_by_modification(&bound), by_files: HashMap::new() };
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
    mirror: Option<Mirror>,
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
fn mirror(bound: &Bound, bundle: usize) -> Option<Mirror> {
    let (member, path) = (bound.member, &bound.member.entry.path);
    match &bound.workload {
        // Some collectors save each Event twice, once for each version of the API.
        _ if member.reading.event_indent.is_some() => Some(Mirror::Container(bundle as u64)),
        _ if service::is_kernel_buffer(path) => Some(Mirror::KernelBuffer),
        _ if member.has_system_records && member.reading.kind != Kind::Ticket => Some(Mirror::System),
        Some(Workload { namespace, pod: Some(pod), container, .. }) => {
            let container = member.sections.is_empty().then_some(container);
            Some(Mirror::Container(xxh3_64_with_seed(
                format!("{namespace:?}{pod}{container:?}").as_bytes(),
                bundle as u64,
            )))
        }
        _ => service::is_klog_level_file(path).then_some(Mirror::System),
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
    bound: Bound<'a>,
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

fn hosts<'a>(members: impl Iterator<Item = &'a Member>, layout: &Layout<'a>) -> Vec<Bound<'a>> {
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
        Bound {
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

fn last_on(member: &Member, wanted: impl Fn(Dial) -> bool) -> Option<Micros> {
    let block = member.blocks.iter().rfind(|block| block.ranges.iter().any(|(_, last)| wanted(last.dial)))?;
    block.ranges.iter().filter(|(_, last)| wanted(last.dial)).map(|(_, last)| in_file(block, last).micros).max()
}

fn newest_dated(member: &Member) -> Option<Micros> {
    last_on(member, |dial| dial != Dial::Yearless)
}

fn year(bound: &Bound, layout: &Layout, newest: Option<Micros>, flags: &ClockFlags) -> Option<Year> {
    let (member, path) = (bound.member, bound.member.entry.path.as_str());
    let found = |number, from: &'static str| Some(Year { number, from: Some(from.into()), is_guessed: false });
    let Some(last) = last_on(member, |dial| dial == Dial::Yearless) else {
        return newest_dated(member).and(match member.clock.day_basis {
            None => found(1970, "its records"),
            Some(DayBasis::Text) => found(1970, "a date in the file's text, which also gives the day"),
            Some(DayBasis::FileName) => found(1970, "the file's name, which also gives the day"),
            Some(DayBasis::ModificationTime) => found(1970, "the file's modification time, which also gives the day"),
        });
    };
    if let Some(&year) = flagged(&flags.years, path, bound.host.as_deref()) {
        return found(year, "the --year flag");
    }
    if let Some((yearless, dated)) = member.clock.year_anchor {
        return found(stamp::nearest_year(yearless, dated), "a full date in the same file");
    }
    let dates = [Fact::Date, Fact::Timedatectl, Fact::Collected].into_iter().filter_map(|fact| layout.fact(path, fact));
    if let Some((date, source)) =
        dates.filter_map(|date| Some((evidence::wall_clock(&text::decode(date.content))?, date.path))).next()
    {
        let from = Some(format!("the collection date in {source}").into());
        return Some(Year {
            number: evidence::latest_year_before(last, date + COLLECTION_SLACK),
            from,
            is_guessed: false,
        });
    }
    let first = member.clock.wall.map(|(first, _)| first).filter(|first| first.dial == Dial::Yearless);
    if let Some(date) = member.clock.mentioned_date {
        return found(
            stamp::nearest_year(first.map_or(last, |first| first.micros), date.micros),
            "a date in the file's text",
        );
    }
    if let Some(newest) = newest {
        return found(evidence::latest_year_before(last, newest + 45 * DAY), "overlap with the bundle's dated logs");
    }
    let modified = member
        .entry
        .modified
        .filter(|&modified| modified > DAY)
        .unwrap_or_else(|| chrono::Utc::now().timestamp_micros());
    let year = found(evidence::latest_year_before(last, modified + COLLECTION_SLACK), "the file's modification time")?;
    Some(Year { is_guessed: true, ..year })
}

/// Files are taken to share a clock if they share a machine's folder, or else a host's name.
type Machine<'a> = (Option<&'a str>, Option<String>);

fn machine<'a>(bound: &Bound<'a>) -> Machine<'a> {
    (bound.root, bound.host.clone().filter(|_| bound.root.is_none()))
}

fn offsets_by_modification<'a>(bound: &[Bound<'a>]) -> HashMap<Machine<'a>, (Micros, usize)> {
    let mut gaps: HashMap<_, Vec<Micros>> = HashMap::new();
    let is_on_host_clock = |bound: &&Bound| {
        let member = bound.member;
        member.reading.kind == Kind::Log
            && !member.clock.implies_utc
            && member.clock.day_basis.is_none()
            && bound.workload.is_none()
    };
    for bound in bound.iter().filter(is_on_host_clock) {
        if let (Some((_, last)), Some(modified)) = (bound.member.clock.wall, bound.member.entry.modified) {
            let Stamp { micros, dial } = last;
            let wall = if dial == Dial::Yearless { stamp::in_year(micros, bound.year.number) } else { micros };
            gaps.entry(machine(bound)).or_default().push(wall.saturating_sub(modified).clamp(-DAY, DAY));
        }
    }
    gaps.into_iter()
        .filter_map(|(machine, gaps)| Some((machine, evidence::offset_by_modification_times(&gaps)?)))
        .collect()
}

struct Zones<'a, 'l> {
    layout: &'l Layout<'a>,
    by_modification: HashMap<Machine<'a>, (Micros, usize)>,
    by_files: HashMap<Option<&'a str>, Option<(Zone, &'a str)>>,
}

impl<'a> Zones<'a, '_> {
    /// The zone without regard to flags, and why.
    fn of(&mut self, bound: &Bound<'a>) -> (Zone, ZoneBasis, Option<Cow<'static, str>>) {
        let member = bound.member;
        let shown = |zone, from: &str| (zone, ZoneBasis::Evidence, Some(from.to_owned().into()));
        if member.clock.wall.is_none() {
            return (Zone::UTC, ZoneBasis::Unneeded, newest_dated(member).map(|_| "its records' own offsets".into()));
        }
        if member.clock.implies_utc || layout::is_written_in_utc(&member.entry.path) {
            return shown(Zone::UTC, "its format, which is always UTC");
        }
        if bound.workload.is_some() {
            return shown(Zone::UTC, "its being a container's output; containers run in UTC unless set otherwise");
        }
        if let Some((zone, path)) =
            self.by_files.entry(bound.root).or_insert_with(|| zone_in_files(self.layout, bound.root))
        {
            return shown(zone.clone(), path);
        }
        match self.by_modification.get(&machine(bound)) {
            Some(&(offset, files)) => shown(
                Zone::Fixed(offset),
                &format!("the modification times of {}", text::counted(files as u64, "file")),
            ),
            None => (Zone::UTC, ZoneBasis::Assumed, Some("assumed: the bundle holds no evidence".into())),
        }
    }
}

fn zone_in_files<'a>(layout: &Layout<'a>, root: Option<&'a str>) -> Option<(Zone, &'a str)> {
    let fact = |fact| layout.machine_fact(root, fact);
    let read = |found: Found<'a>| {
        let zone = if found.content.starts_with(b"TZif") {
            Zone::from_tzif(found.content)
        } else {
            evidence::named_zone(&text::decode(found.content))
        };
        Some((zone?, found.path))
    };
    let link = fact(Fact::Localtime).filter(|found| found.is_link);
    let named = [fact(Fact::Timedatectl), link, fact(Fact::Date), fact(Fact::Localtime), fact(Fact::Timezone)];
    named.into_iter().flatten().find_map(read).or_else(|| {
        let (local, utc) = (fact(Fact::Date)?, fact(Fact::DateUtc).map(|utc| text::decode(utc.content)));
        Some((evidence::zone_of_dates(&text::decode(local.content), utc.as_deref())?, local.path))
    })
}
