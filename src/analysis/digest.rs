//! Adds up the blocks' summaries: signatures, activity by lane, and marks. Only the blocks whose summary cannot be
//! taken at its word are parsed again.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::histogram::Histogram;
use crate::error::Result;
use crate::extract::change::Change;
use crate::extract::signature;
use crate::level::Level;
use crate::limits::{SIGNATURES, SIGNATURES_PER_SOURCE};
use crate::query::{BlockRef, Catalog, Filter, Overlaps, Query, RecordRef, Span};
use crate::stamp::{Micros, Stamp};
use crate::store::summary::Summary;

/// The first so many lanes and signatures get fine histograms; the rest, coarse ones.
const FINE_HISTOGRAMS: usize = 1_000;
const MOST_LANES: usize = 5_000;
const OTHER_SERVICES: &str = "other services";
const MOST_MARKS: usize = 200_000;

fn histogram(number: usize) -> Histogram {
    Histogram::new(if number < FINE_HISTOGRAMS { 1024 } else { 32 })
}

/// One service on one host.
pub struct Lane {
    pub host: Option<Arc<str>>,
    pub service: Arc<str>,
    pub sources: BTreeSet<u32>,
    /// Records of any level.
    pub all: Histogram,
    pub warnings: Histogram,
    pub errors: Histogram,
}

impl Lane {
    fn new(host: Option<Arc<str>>, service: Arc<str>, number: usize) -> Self {
        let [all, warnings, errors] = [number; 3].map(histogram);
        Self { host, service, sources: BTreeSet::new(), all, warnings, errors }
    }

    /// One lane in place of many.
    pub fn gathering(lanes: &[&Lane]) -> Self {
        let mut sum = Self::new(None, OTHER_SERVICES.into(), 0);
        for lane in lanes {
            sum.sources.extend(&lane.sources);
            sum.all.absorb(&lane.all);
            sum.warnings.absorb(&lane.warnings);
            sum.errors.absorb(&lane.errors);
        }
        sum
    }
}

pub struct Tally {
    pub id: u64,
    pub level: Level,
    pub times: Histogram,
    /// The earliest record.
    pub example: RecordRef,
    pub lanes: BTreeSet<u32>,
    pub sources: BTreeSet<u32>,
    /// It gathers all the signatures of its level that came after the limit was reached.
    pub is_overflow: bool,
}

#[derive(Clone, Copy)]
pub struct Mark {
    pub change: Change,
    pub at: RecordRef,
    pub time: Micros,
    pub lane: u32,
    pub seconds: f32,
}

#[derive(Default)]
pub struct Digest {
    pub lanes: Vec<Lane>,
    pub tallies: Vec<Tally>,
    /// In time order.
    pub marks: Vec<Mark>,
    pub span: Option<Span>,
    /// The same, without a long thin start such as one forgotten log from a year ago gives.
    pub busy: Option<Span>,
    lane_numbers: HashMap<(Option<Arc<str>>, Arc<str>), u32>,
    tally_numbers: HashMap<u64, usize>,
    late_signatures: HashMap<u32, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Warnings and worse, and marks.
    Problems,
    /// Also how busy each lane was.
    Everything,
}

impl Digest {
    pub fn of(catalog: &Catalog, filter: &Filter, scope: Scope) -> Result<Self> {
        let span =
            catalog.span(filter).map(|span| filter.within(span).time.unwrap_or(span)).filter(|span| span.length() >= 0);
        let mut digest = Self { span, ..Self::default() };
        let mut blocks: Vec<(Span, BlockRef)> =
            catalog.blocks(filter).into_iter().filter_map(|at| Some((catalog.block_span(at)?, at))).collect();
        blocks.sort_unstable_by_key(|(span, at)| (span.first, *at));
        digest.busy = span.map(|span| busy_part(catalog, span, &blocks));
        let overlaps = Overlaps::new(catalog, filter);
        let mut again = Vec::new();
        for batch in blocks.chunks(1024) {
            let load = |&(span, at): &(Span, BlockRef)| {
                Ok((at, catalog.summary(at)?, summary_is_exact(catalog, filter, &overlaps, at, span)))
            };
            for (at, summary, is_exact) in batch.par_iter().map(load).collect::<Result<Vec<_>>>()? {
                digest.add_summary(catalog, filter, at, &summary, is_exact.then_some(scope));
                again.extend((!is_exact).then_some(at));
            }
        }
        digest.add_problems_of(Query::new(catalog, &filter.at_least(Level::Warn)), &again)?;
        if scope == Scope::Everything {
            let counts_levels = filter.level.is_some_and(|level| level > Level::Trace);
            digest.add_activity_of(
                Query::new(catalog, filter),
                if counts_levels { blocks.iter().map(|(_, at)| *at).collect() } else { again },
            )?;
        }
        digest.marks.sort_by_key(|mark| mark.at);
        Ok(digest)
    }

    /// Takes only the marks from a summary that is not `trusted`.
    fn add_summary(
        &mut self,
        catalog: &Catalog,
        filter: &Filter,
        at: BlockRef,
        summary: &Summary,
        trusted: Option<Scope>,
    ) {
        let (source, block) = (catalog.source(at.source), catalog.block(at));
        let place = |lane: u32, stamp: Stamp, line: u32| {
            let line = block.first_line + u64::from(line);
            let time = source.time(block, stamp, line, summary.lanes[lane as usize].host.as_bytes());
            (time, RecordRef { time: Some(time), source: at.source, line })
        };
        let admit = |lane: &crate::store::summary::Lane| {
            let (host, program) = (lane.host.as_bytes(), lane.program.as_bytes());
            let admitted = filter.admits_lane(source, host, program, block.first_line);
            admitted.then(|| {
                self.lane(
                    source.host_of(host).map(Arc::from),
                    source.service_of(program, block.first_line).into(),
                    at.source,
                )
            })
        };
        let lanes: Vec<Option<u32>> = summary.lanes.iter().map(admit).collect();
        for (mark, lane) in summary.marks.iter().filter_map(|mark| Some((mark, lanes[mark.lane as usize]?))) {
            let (time, at) = place(mark.lane, mark.stamp, mark.line);
            if self.marks.len() < MOST_MARKS && filter.admits_time(Some(time)) {
                self.marks.push(Mark { change: mark.change, at, time, lane, seconds: mark.seconds });
            }
        }
        let Some(scope) = trusted else { return };
        for found in summary.signatures.iter().filter(|found| Some(found.level) >= filter.level) {
            if let Some(lane) = lanes[found.lane as usize] {
                let (first, at) = place(found.lane, found.first, found.first_line);
                self.add_problems(found.id, found.level, lane, at, found.offsets().map(|offset| first + offset), scope);
            }
        }
        if scope == Scope::Everything && filter.level.is_none_or(|level| level == Level::Trace) {
            for (number, (stored, lane)) in (0..).zip(summary.lanes.iter().zip(lanes)) {
                for (run, lane) in stored.runs.iter().zip(lane.into_iter().cycle()) {
                    let (first, _) = place(number, Stamp { micros: run.first, dial: run.dial }, 0);
                    self.lanes[lane as usize].all.spread(Span { first, last: first + run.length }, run.records.into());
                }
            }
        }
    }

    fn add_problems_of(&mut self, query: Query, blocks: &[BlockRef]) -> Result<()> {
        let blocks =
            blocks.iter().copied().filter(|&at| query.filter.admits_levels_of(query.catalog.block(at))).collect();
        let mut template = Vec::new();
        for event in query.events_in(blocks) {
            let event = event?;
            let id = event.with_record(|record| signature::of(record, &mut template));
            let lane = self.lane(event.host.clone(), event.service.clone(), event.source);
            self.add_problems(
                id,
                event.level.unwrap_or(Level::Warn),
                lane,
                event.at(),
                event.time.into_iter(),
                Scope::Everything,
            );
        }
        Ok(())
    }

    fn add_activity_of(&mut self, query: Query, blocks: Vec<BlockRef>) -> Result<()> {
        for event in query.events_in(blocks) {
            let event = event?;
            let lane = self.lane(event.host, event.service, event.source);
            event.time.into_iter().for_each(|time| self.lanes[lane as usize].all.add(time));
        }
        Ok(())
    }

    fn lane(&mut self, host: Option<Arc<str>>, service: Arc<str>, source: u32) -> u32 {
        let mut key = (host, service);
        if self.lanes.len() >= MOST_LANES && !self.lane_numbers.contains_key(&key) {
            key = (None, OTHER_SERVICES.into());
        }
        let number = *self.lane_numbers.entry(key).or_insert_with_key(|(host, service)| {
            self.lanes.push(Lane::new(host.clone(), service.clone(), self.lanes.len()));
            self.lanes.len() as u32 - 1
        });
        self.lanes[number as usize].sources.insert(source);
        number
    }

    /// `at` is the earliest of the records at `times`.
    fn add_problems(
        &mut self,
        mut id: u64,
        level: Level,
        lane: u32,
        at: RecordRef,
        times: impl Iterator<Item = Micros>,
        scope: Scope,
    ) {
        let mut is_overflow = false;
        if self.tallies.len() >= SIGNATURES && !self.tally_numbers.contains_key(&id) {
            // One noisy source must not crowd out the errors of the others.
            let late = self.late_signatures.entry(at.source).or_default();
            *late += 1;
            is_overflow = *late > SIGNATURES_PER_SOURCE || self.tallies.len() >= 2 * SIGNATURES;
            id = if is_overflow { level as u64 } else { id };
        }
        let number = *self.tally_numbers.entry(id).or_insert_with(|| {
            let (times, lanes, sources) =
                (histogram(if is_overflow { 0 } else { self.tallies.len() }), BTreeSet::new(), BTreeSet::new());
            self.tallies.push(Tally { id, level, times, example: at, lanes, sources, is_overflow });
            self.tallies.len() - 1
        });
        let tally = &mut self.tallies[number];
        tally.example = tally.example.min(at);
        tally.lanes.insert(lane);
        tally.sources.insert(at.source);
        let lane = &mut self.lanes[lane as usize];
        let by_lane = if level == Level::Warn { &mut lane.warnings } else { &mut lane.errors };
        for time in times {
            tally.times.add(time);
            if scope == Scope::Everything {
                by_lane.add(time);
            }
        }
    }
}

/// `blocks` are in the order of their first records.
fn busy_part(catalog: &Catalog, whole: Span, blocks: &[(Span, BlockRef)]) -> Span {
    let records = |at: &BlockRef| u64::from(catalog.block(*at).records);
    let (thin, mut passed) = (blocks.iter().map(|(_, at)| records(at)).sum::<u64>() / 20, 0);
    let start = blocks.iter().find(|(_, at)| {
        passed += records(at);
        passed > thin
    });
    let busy =
        Span { first: start.map_or(whole.first, |(span, _)| span.first.clamp(whole.first, whole.last)), ..whole };
    if busy.length() * 4 < whole.length() { busy } else { whole }
}

/// False for a block whose summary would give a wrong count, time or service.
fn summary_is_exact(catalog: &Catalog, filter: &Filter, overlaps: &Overlaps, at: BlockRef, span: Span) -> bool {
    let source = catalog.source(at.source);
    let is_inside = filter.time.is_none_or(|time| time.contains(span.first) && time.contains(span.last));
    is_inside
        && !filter.reads_content()
        && source.member.sections.is_empty()
        && !overlaps.may_hold_copies(at)
        && source.is_steady(catalog.block(at))
}
