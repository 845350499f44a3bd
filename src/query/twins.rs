//! Which files hold some of the very same records? They are one log in two bundles or in a nested archive, rotations
//! that overlap, or two ways of saving one program's output.

use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;
use rayon::prelude::*;

use super::catalog::Catalog;
use super::event::fingerprint;
use super::filter::Filter;
use super::place::{BlockRef, Placed};
use super::source::{Source, Span, short_host};
use crate::base::stamp::SECOND;
use crate::bundle::paths;
use crate::format::Record;

/// A system log with under one part in so many of a program's records has only its start-up output, and not its log.
const LEAST_SHARE: u64 = 100;
/// Files of unknown hosts are one log if they share so many records, or one with a fraction of a second.
const TELLING_RECORDS: usize = 3;
/// Those stand within the length of so many usual records, even after a banner or a long traceback.
const OPENING_RECORDS: usize = 100;

/// For each source that has a twin: the same number as its twins, and the time that it shares with them.
#[derive(Default)]
pub struct Twins(HashMap<u32, (u32, Span)>);

/// What two files must have in common to be twins.
#[derive(PartialEq, Eq, Hash)]
enum Bond<'a> {
    Rotations(u64),
    Pod(&'a str),
    Service {
        host: &'a str,
        name: String,
    },
    JujuAgent(String),
    AuditLog(Option<&'a str>),
    /// Of one namespace, or of any.
    EventList(Option<&'a str>),
    FileName(&'a str),
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    number: u32,
    source: &'a Source,
    span: Span,
    records: u64,
}

impl Twins {
    pub fn find(catalog: &Catalog) -> Self {
        let mut bonded: HashMap<Bond, Vec<Candidate>> = HashMap::default();
        let has_wide_list = catalog
            .sources
            .iter()
            .any(|source| source.member.reading.lists_events() && namespace_folder(source).is_none());
        for (number, source) in (0..).zip(&catalog.sources) {
            let Some(span) = source.span() else { continue };
            for (bond, records) in bonds(source, has_wide_list) {
                bonded.entry(bond).or_default().push(Candidate { number, source, span, records });
            }
        }
        let mut pairs = Vec::new();
        for (bond, candidates) in &mut bonded {
            candidates.sort_by_key(|candidate| (candidate.span.first, candidate.number));
            pairs.extend(overlapping(bond, candidates).map(|pair| (&*bond, pair)));
        }
        let is_sure = |(bond, (a, b)): &(&Bond, (Candidate, Candidate))| {
            !matches!(bond, Bond::FileName(_)) && !are_runs_of_one_container(a.source, b.source)
                || share_records(catalog, a, b)
        };
        let mut twins = Self::default();
        for (_, (earlier, later)) in pairs.into_par_iter().filter(is_sure).collect::<Vec<_>>() {
            twins.join(&earlier, &later);
        }
        let roots: Vec<(u32, u32)> = twins.0.keys().map(|&source| (source, twins.root(source))).collect();
        roots.into_iter().for_each(|(source, root)| twins.set_parent(source, root));
        twins
    }

    fn join(&mut self, earlier: &Candidate, later: &Candidate) {
        let shared = Span { first: later.span.first, last: later.span.last.min(earlier.span.last) };
        for source in [earlier.number, later.number] {
            let (_, known) = self.0.entry(source).or_insert((source, shared));
            *known = known.union(shared);
        }
        let (a, b) = (self.root(earlier.number), self.root(later.number));
        self.set_parent(a.max(b), a.min(b));
    }

    fn root(&self, source: u32) -> u32 {
        std::iter::successors(Some(source), |own| Some(self.0.get(own)?.0).filter(|parent| parent != own))
            .last()
            .unwrap_or(source)
    }

    fn set_parent(&mut self, source: u32, parent: u32) {
        self.0.entry(source).and_modify(|known| known.0 = parent);
    }

    /// The same for all twins, if the source has any within that time.
    pub fn group(&self, source: u32, within: Span) -> Option<u32> {
        self.0.get(&source).filter(|(_, shared)| shared.overlaps(within)).map(|(group, _)| *group)
    }
}

fn known_host(source: &Source) -> Option<&str> {
    source.host.as_deref().filter(|_| !source.is_host_made_up && !source.collects_hosts).map(short_host)
}

fn file_name(source: &Source) -> &str {
    paths::file_name(paths::without_rotation(&source.path))
}

/// A must-gather keeps each namespace's objects in a folder of their own.
fn namespace_folder(source: &Source) -> Option<&str> {
    let mut folders = source.path.rsplit('/').skip(2);
    folders.next().filter(|_| folders.next() == Some("namespaces"))
}

/// Each with the number of records that it is true of. A list of all Events may repeat that of any namespace.
fn bonds(source: &Source, has_wide_list: bool) -> Vec<(Bond<'_>, u64)> {
    let (member, host) = (&source.member, known_host(source));
    let of_file = [
        member.part.is_none().then_some(Bond::Rotations(source.family)),
        source.pod.as_ref().and_then(|pod| pod.name.as_deref()).map(Bond::Pod),
        (member.format == "k8s-audit").then_some(Bond::AuditLog(host)),
        member.reading.lists_events().then(|| Bond::EventList(namespace_folder(source).filter(|_| !has_wide_list))),
        (source.pod.is_none() && !member.reading.lists_events()).then(|| Bond::FileName(file_name(source))),
    ];
    let programs =
        member.programs.iter().map(|(program, records)| (source.service_of(program.as_bytes()).into_owned(), *records));
    let of_writer = |(name, records)| match member.format.as_str() {
        "juju" => Some((Bond::JujuAgent(name), records)),
        _ => Some((Bond::Service { host: host?, name }, records)),
    };
    let writers = programs.chain([(source.service.to_string(), member.records)]).filter_map(of_writer);
    of_file.into_iter().flatten().map(|bond| (bond, member.records)).chain(writers).collect()
}

/// Each candidate with the earlier ones that may be its twins. A few are enough, since twins are joined into groups.
fn overlapping<'c, 'a>(
    bond: &'c Bond,
    sorted: &'c [Candidate<'a>],
) -> impl Iterator<Item = (Candidate<'a>, Candidate<'a>)> + 'c {
    const PARTNERS: usize = 2;
    const OPEN_AT_ONCE: usize = 256;
    let mut open: Vec<Candidate> = Vec::new();
    sorted.iter().flat_map(move |&later| {
        open.retain(|earlier| earlier.span.last >= later.span.first);
        let partners = open.iter().rev().filter(|earlier| may_be_twins(bond, earlier, &later)).take(PARTNERS);
        let pairs: Vec<_> = partners.map(|&earlier| (earlier, later)).collect();
        if open.len() == OPEN_AT_ONCE {
            open.remove(0);
        }
        open.push(later);
        pairs
    })
}

fn may_be_twins(bond: &Bond, earlier: &Candidate, later: &Candidate) -> bool {
    let (a, b) = (earlier.source, later.source);
    // A log can be rotated between two equal lines of one second.
    let only_touch = a.family == b.family && earlier.span.last == later.span.first && later.span.first % SECOND == 0;
    let is_bond_enough = match bond {
        Bond::Service { .. } => earlier.records.min(later.records) * LEAST_SHARE >= earlier.records.max(later.records),
        Bond::AuditLog(_) => a.collection() != b.collection(),
        Bond::FileName(_) => a.family != b.family && known_host(a).and(known_host(b)).is_none(),
        _ => true,
    };
    earlier.number != later.number && !only_touch && is_bond_enough && may_share_writer(a, b)
}

/// A container's previous log is its current one again while it waits to restart, and otherwise that of another run.
fn are_runs_of_one_container(a: &Source, b: &Source) -> bool {
    let names = [a, b].map(|source| paths::file_name(&source.path));
    a.bundle == b.bundle && matches!(names, ["previous.log", "current.log"] | ["current.log", "previous.log"])
}

/// False for the files of two containers or two machines.
pub fn may_share_writer(a: &Source, b: &Source) -> bool {
    fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
        a.zip(b).is_none_or(|(a, b)| a == b)
    }
    let is_jujus_collection = |source: &Source| source.member.format == "juju" && source.member.names_programs;
    let pods_agree = a.pod.as_ref().zip(b.pod.as_ref()).is_none_or(|(a, b)| {
        [(&a.namespace, &b.namespace), (&a.name, &b.name), (&a.container, &b.container)]
            .iter()
            .all(|(a, b)| agree(a.as_ref(), b.as_ref()))
    });
    pods_agree && (agree(known_host(a), known_host(b)) || is_jujus_collection(a) || is_jujus_collection(b))
}

/// Whether the first records of the later file stand in the earlier one. A file that cannot be read has no twin.
fn share_records(catalog: &Catalog, earlier: &Candidate, later: &Candidate) -> bool {
    let blocks = |source: u32, within: Span| {
        let spans = (0..).zip(catalog.source(source).block_spans());
        let near = spans.filter(move |(_, span)| span.is_some_and(|span| span.overlaps(within)));
        near.map(move |(block, _)| BlockRef { source, block }).take(TELLING_RECORDS)
    };
    let keyed = |record: &Record, placed: Placed| Some((placed.at.time?, fingerprint(record, placed.source)));
    let (mut first, mut words) = (Vec::new(), Vec::new());
    for at in blocks(later.number, Span::at(later.span.first)) {
        let block = catalog.block(at);
        let lines_of_a_record = (block.newlines / block.records.max(1)) as usize + 1;
        let opening = Vec::from_iter((block.first_line..).take(OPENING_RECORDS * lines_of_a_record));
        _ = catalog.visit_lines(at, &Filter::default(), &opening, |record, placed| {
            // The very first line may have been cut by the collector.
            let own =
                keyed(record, placed).filter(|(time, _)| *time <= earlier.span.last && first.len() <= TELLING_RECORDS);
            words.extend(own.map(|_| Finder::new(longest_word(record.lines[0])).into_owned()));
            first.extend(own);
        });
    }
    let Some(span) = first.iter().map(|(time, _)| Span::at(*time)).reduce(Span::union) else { return false };
    let may_hold_one = |bytes: &[u8]| words.iter().any(|word| word.find(bytes).is_some());
    let near = Vec::from_iter(blocks(earlier.number, span));
    let held = HashSet::from_iter(catalog.scan(&near, &Filter::default(), may_hold_one, keyed).unwrap_or_default());
    first.retain(|record| held.contains(record));
    first.len() >= TELLING_RECORDS || first.iter().any(|(time, _)| time % SECOND != 0)
}

/// Letters and digits stay as they are in any wrapper.
fn longest_word(message: &[u8]) -> &[u8] {
    message.split(|byte| !byte.is_ascii_alphanumeric()).max_by_key(|word| word.len()).unwrap_or_default()
}
