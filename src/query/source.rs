//! A file of a bundle, with its host, service and clock bound.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use crate::clock::Clock;
use crate::stamp::{Dial, LEAP_YEAR, Micros, Stamp};
use crate::store::manifest::{Block, Member};
use crate::text;

/// From the first instant to the last, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub first: Micros,
    pub last: Micros,
}

impl Span {
    pub fn at(time: Micros) -> Self {
        Self { first: time, last: time }
    }

    pub fn union(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    pub fn widened(self, before: Micros, after: Micros) -> Self {
        Self { first: self.first.saturating_sub(before), last: self.last.saturating_add(after) }
    }

    pub fn contains(self, time: Micros) -> bool {
        (self.first..=self.last).contains(&time)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    pub fn length(self) -> Micros {
        self.last - self.first
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ZoneBasis {
    /// Its records carry their offset, or have no time.
    Unneeded,
    Flag,
    Evidence,
    Assumed,
}

pub struct Source {
    pub bundle: usize,
    pub(super) unit: usize,
    pub path: String,
    pub member: Member,
    pub host: Option<Arc<str>>,
    /// Each line's own host counts, because the file gathers those of several machines.
    pub collects_hosts: bool,
    /// Where its lines give a host's short name, the full one that the bundle has.
    pub(super) host_names: Vec<(String, String)>,
    pub service: Arc<str>,
    /// The same for all rotations of one log.
    pub family: u64,
    /// Other files of its host may hold the same events.
    pub is_mirrored: bool,
    pub clock: Clock,
    /// For those of its hosts that a flag singles out.
    pub(super) host_clocks: Vec<(String, Clock)>,
    pub zone_basis: ZoneBasis,
    pub zone_from: Option<String>,
    pub year_from: Option<String>,
    /// Only the file's modification time speaks for its year.
    pub year_is_guessed: bool,
    pub(super) spans: OnceLock<Vec<Option<Span>>>,
}

impl Source {
    pub fn clock_of(&self, line_host: &[u8]) -> &Clock {
        self.host_clocks.iter().find(|(host, _)| host.as_bytes() == line_host).map_or(&self.clock, |(_, clock)| clock)
    }

    /// The time of a stamp as its block's parse gives it.
    #[inline]
    pub fn time(&self, block: &Block, stamp: Stamp, line: u64, line_host: &[u8]) -> Micros {
        self.clock_of(line_host).utc(in_file(block, stamp), line)
    }

    pub fn host_of<'a>(&'a self, line_host: &'a [u8]) -> Option<Cow<'a, str>> {
        if self.collects_hosts && !line_host.is_empty() {
            let full_name = self.host_names.iter().find(|(short, _)| short.as_bytes() == line_host);
            Some(full_name.map_or_else(|| text::decode(line_host), |(_, full)| full.into()))
        } else {
            self.host.as_deref().map(Cow::from)
        }
    }

    pub fn service_of<'a>(&'a self, program: &'a [u8]) -> Cow<'a, str> {
        // Snaps log as `kubelet.daemon`, and some programs under their whole path.
        let name = [&b".daemon"[..], b".service"].iter().find_map(|end| program.strip_suffix(*end)).unwrap_or(program);
        match name.rsplit(|&byte| byte == b'/').next().filter(|_| name.starts_with(b"/")).unwrap_or(name) {
            b"" => Cow::from(&*self.service),
            name => text::decode(name),
        }
    }

    fn clocks(&self) -> impl Iterator<Item = &Clock> {
        [&self.clock].into_iter().chain(self.host_clocks.iter().map(|(_, clock)| clock))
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

    /// Whether one offset turns all of a block's stamps on a dial into UTC, so that its summary can be trusted.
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
    if stamp.dial == Dial::Yearless {
        stamp.micros += Micros::from(block.years_before) * LEAP_YEAR;
    }
    stamp
}
