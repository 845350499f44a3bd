//! A file of a bundle, with its host, service and clock bound.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

pub use crate::base::stamp::Span;
use crate::base::stamp::{LEAP_YEAR, Micros, Stamp, TimeBase};
use crate::base::text;
use crate::bundle::facts::{self, Fact};
use crate::bundle::service;
use crate::clock::Clock;
use crate::format::Head;
use crate::store::manifest::{Block, Member};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ZoneBasis {
    /// Its records carry their offset, or have no time.
    Unneeded,
    Flag,
    Evidence,
    Assumed,
}

/// How a source is one of the system logs of its host, which each stamp their copy of an event by themselves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CopyScope {
    System,
    /// All its lines are the kernel's though they do not say so.
    KernelBuffer,
}

/// The pod, or lone container, that wrote a file or a record.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Pod<'a> {
    pub namespace: Option<Cow<'a, str>>,
    pub name: Option<Cow<'a, str>>,
    pub container: Option<Cow<'a, str>>,
}

impl Pod<'_> {
    /// `NAMESPACE/NAME`, or the name alone where the namespace is unknown.
    pub fn full_name(&self) -> Option<String> {
        Some(crate::bundle::paths::join(self.namespace.as_deref().unwrap_or_default(), self.name.as_deref()?))
    }
}

/// A host's name without its domain. An address, and a name that had to be told from its namesakes, stay whole.
pub fn short_host(host: &str) -> &str {
    let short = host.split('.').next().unwrap_or(host);
    if host.contains('@') || short.parse::<u8>().is_ok() { host } else { short }
}

pub struct Source {
    pub bundle: usize,
    /// The argument that named its bundle.
    pub bundle_label: Arc<str>,
    pub(super) unit: usize,
    pub path: String,
    pub member: Box<Member>,
    pub host: Option<Arc<str>>,
    pub(super) machine_folder: Option<Arc<str>>,
    pub pod: Option<Box<Pod<'static>>>,
    /// Each line's own host counts, because the file gathers those of several machines.
    pub collects_hosts: bool,
    /// Its host's name only tells it from other bundles, and two such names may be one machine.
    pub(super) is_host_made_up: bool,
    /// Where its lines give a host's short name, the full one that the bundle has. `None` for what is no host.
    pub(super) host_names: BTreeMap<Box<[u8]>, Option<String>>,
    pub service: Arc<str>,
    /// The same for all rotations of one log.
    pub family: u64,
    pub mirror: Option<CopyScope>,
    pub clock: Clock,
    /// For those of its hosts that a flag singles out.
    pub(super) host_clocks: BTreeMap<Box<[u8]>, Clock>,
    pub zone_basis: ZoneBasis,
    pub zone_from: Option<Cow<'static, str>>,
    pub year_from: Option<Cow<'static, str>>,
    /// Only the file's modification time speaks for its year.
    pub year_is_guessed: bool,
    pub(super) spans: OnceLock<Vec<Option<Span>>>,
}

impl Source {
    /// Its text, if it is the file that tells this fact.
    pub fn telling(&self, fact: Fact) -> Option<Cow<'_, str>> {
        let excerpt = self.member.excerpt.as_deref()?;
        (facts::of(&self.path)?.0 == fact).then(|| text::decode(excerpt))
    }

    pub fn clock_of(&self, line_host: &[u8]) -> &Clock {
        self.host_clocks.get(line_host).unwrap_or(&self.clock)
    }

    /// The time of a stamp as its block's parse gives it.
    #[inline]
    pub fn time(&self, block: &Block, stamp: Stamp, line: u64, line_host: &[u8]) -> Micros {
        self.clock_of(line_host).utc(in_file(block, stamp), line)
    }

    pub fn host_of<'a>(&'a self, line_host: &'a [u8]) -> Option<Cow<'a, str>> {
        if self.collects_hosts && !line_host.is_empty() {
            self.host_names
                .get(line_host)
                .map_or_else(|| Some(text::decode(line_host)), |known| known.as_deref().map(Cow::from))
        } else {
            self.host.as_deref().map(Cow::from)
        }
    }

    /// The service of a line that names this program, or none.
    pub fn service_of<'a>(&'a self, program: &'a [u8]) -> Cow<'a, str> {
        match text::decode(program) {
            _ if program.is_empty() => Cow::from(&*self.service),
            Cow::Borrowed(program) => service::of_program(program).into(),
            Cow::Owned(program) => service::of_program(&program).to_owned().into(),
        }
    }

    /// From the line's prefix, else from the file.
    pub fn pod_of<'a>(&'a self, head: &Head<'a>) -> Pod<'a> {
        let filled = |name: &'a [u8]| (!name.is_empty()).then(|| text::decode(name));
        if !head.pod.is_empty() || !head.namespace.is_empty() {
            let container = filled(head.program).filter(|_| head.names_container());
            return Pod { namespace: filled(head.namespace), name: filled(head.pod), container };
        }
        let borrowed = |name: &'a Option<Cow<str>>| name.as_deref().map(Cow::from);
        self.pod.as_ref().map_or_else(Pod::default, |pod| Pod {
            namespace: borrowed(&pod.namespace),
            name: borrowed(&pod.name),
            container: borrowed(&pod.container),
        })
    }

    /// The run of a collector that it is from.
    pub fn collection(&self) -> (usize, &str) {
        (self.bundle, crate::bundle::layout::collection_of(&self.path))
    }

    fn clocks(&self) -> impl Iterator<Item = &Clock> {
        [&self.clock].into_iter().chain(self.host_clocks.values())
    }

    /// No record of the block lies outside this.
    pub fn span_of(&self, block: &Block) -> Option<Span> {
        let last_line = block.first_line + u64::from(block.newlines);
        let bound = |clock: &Clock, (first, last): (Stamp, Stamp)| {
            let (first, last) = (in_file(block, first), in_file(block, last));
            Span { first: clock.utc(first, block.first_line), last: clock.utc(last, last_line) }
        };
        self.clocks().flat_map(|clock| block.ranges.iter().map(move |range| bound(clock, range))).reduce(Span::union)
    }

    /// Whether one offset turns all of a block's stamps in a time base into UTC, so that its summary can be trusted.
    pub fn is_steady(&self, block: &Block) -> bool {
        self.clocks().all(|clock| {
            block.ranges.iter().all(|(first, last)| clock.is_steady(in_file(block, first), in_file(block, last)))
        })
    }

    pub fn block_spans(&self) -> &[Option<Span>] {
        self.spans.get_or_init(|| self.member.blocks.iter().map(|block| self.span_of(block)).collect())
    }

    pub fn span(&self) -> Option<Span> {
        self.block_spans().iter().flatten().copied().reduce(Span::union)
    }
}

/// Counts a year-less stamp's New Years from the start of its file.
#[inline]
pub(super) fn in_file(block: &Block, mut stamp: Stamp) -> Stamp {
    if stamp.time_base == TimeBase::Yearless {
        stamp.micros += Micros::from(block.years_before) * LEAP_YEAR;
    }
    stamp
}
