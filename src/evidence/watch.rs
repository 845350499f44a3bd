//! In which time would a message have been seen, had it come?

use std::sync::Arc;

use foldhash::HashMap;

use crate::base::stamp::Micros;
use crate::digest::{Digest, Lane};
use crate::query::{Catalog, Span};

/// A log with fewer records beside a message may hold little else than the failure, so its start says nothing.
const BUSY_RECORDS: u64 = 50;

/// When each machine's logs, or each bundle's, begin and end.
pub struct WatchedSpans(HashMap<(usize, Option<Arc<str>>), Span>);

impl WatchedSpans {
    pub fn new(catalog: &Catalog, digest: &Digest) -> Self {
        let mut spans: HashMap<_, Span> = HashMap::default();
        for (lane, span) in digest.lanes.iter().filter_map(|lane| Some((lane, main_span(lane)?))) {
            spans.entry(Self::machine(catalog, lane)).and_modify(|known| *known = known.union(span)).or_insert(span);
        }
        Self(spans)
    }

    fn machine(catalog: &Catalog, lane: &Lane) -> (usize, Option<Arc<str>>) {
        (lane.sources.first().map_or(0, |&source| catalog.source(source).bundle), lane.name.host.clone())
    }

    /// The time in which a message of which a lane has `count` would have been seen.
    pub fn of(&self, catalog: &Catalog, lane: &Lane, count: u64) -> Option<Span> {
        let machine = *self.0.get(&Self::machine(catalog, lane))?;
        let files = || lane.sources.iter().map(|&source| catalog.source(source));
        let is_busy = files().map(|file| file.member.records).sum::<u64>() >= BUSY_RECORDS + 2 * count;
        let own = files().filter_map(|file| file.span()).reduce(Span::union).filter(|_| is_busy);
        // A proxy that writes to the system's log shows nothing of the requests from before its own start.
        let is_proxy = || catalog.programs.of(&lane.name.service).is_some_and(|program| program.proxy);
        let in_shared_file =
            lane.activity.span().filter(|_| lane.activity.count() >= BUSY_RECORDS + 2 * count && is_proxy());
        let first = own.into_iter().chain(in_shared_file).map(|span| span.first).fold(machine.first, Micros::max);
        Some(Span { first, ..machine })
    }
}

/// A lone record that is dated far from all others does not make the logs longer.
fn main_span(lane: &Lane) -> Option<Span> {
    let stretches = lane.activity.bursts(30 * crate::base::stamp::DAY);
    stretches
        .iter()
        .filter(|stretch| stretch.count > 1 || stretches.len() == 1)
        .map(|stretch| stretch.span)
        .reduce(Span::union)
}
