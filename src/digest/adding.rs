//! Adds up the blocks' summaries. Only the blocks whose summary cannot be taken at its word are parsed again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::histogram::Histogram;
use super::marks::MarkList;
use super::routines::Routines;
use super::{Digest, FINE_CELLS, Lane, LaneName, OddRoute, Scope, Tally, Track, lane_of};
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::limits::{REPEATED_MARKS, SIGNATURES, SIGNATURES_PER_LANE};
use crate::base::stamp::{Micros, Stamp};
use crate::extract::signature;
use crate::knowledge::programs::PhraseNumber;
use crate::query::{BlockRef, Catalog, Event, Filter, Overlaps, Query, RecordRef, Source, Span};
use crate::store::summary::Summary;

/// The first so many histograms of a kind are fine and the rest coarse, which bounds their memory and loses no count.
const FINE_HISTOGRAMS: usize = 2_000;
const COARSE_CELLS: usize = 32;
/// More slow routes than this have a part that varies, and the later ones count as one route for each lane.
const SLOW_ROUTES: usize = 1_000;
const SLOW_ROUTE_CELLS: usize = 256;
/// So many summaries are loaded at once.
const BLOCKS_PER_BATCH: usize = 128;
const EVENTS_PER_BATCH: usize = 8192;
/// Past the cap on signatures, one that comes this often in a block is a failure under way and no stray wording.
const STORM_RECORDS: usize = 10;

fn histogram(number: usize) -> Histogram {
    Histogram::new(if number < FINE_HISTOGRAMS { FINE_CELLS } else { COARSE_CELLS })
}

pub fn add_up(catalog: &Catalog, filter: &Filter, scope: Scope) -> Result<Digest> {
    let mut blocks: Vec<(Span, BlockRef)> = catalog
        .blocks(&Filter { level: None, ..filter.clone() })
        .into_iter()
        .filter_map(|at| Some((catalog.block_span(at)?, at)))
        .collect();
    blocks.sort_unstable_by_key(|(span, at)| (span.first, *at));
    let (mut adder, overlaps) = (DigestBuilder::new(catalog, filter, scope), Overlaps::new(catalog, filter));
    let mut inexact = Vec::new();
    let load = |&(span, at): &(Span, BlockRef)| {
        let summary = catalog.summary(at)?;
        let is_exact =
            summary_is_exact(catalog, filter, at, span) && !overlaps.may_hold_copies_from(at, &summary.lanes);
        Ok((at, summary, is_exact))
    };
    let mut loaded = Vec::new();
    // Adding must keep the order of time, so each batch is added while the next one is loaded.
    // It is freed only afterwards, or the two threads would wait for each other in the allocator.
    for batch in blocks.chunks(BLOCKS_PER_BATCH).chain([&[][..]]) {
        let add = || {
            for &(at, ref summary, is_exact) in &loaded {
                adder.add_summary(at, summary, is_exact);
                inexact.extend((!is_exact && scope != Scope::Outcomes).then_some(at));
            }
        };
        loaded = rayon::join(add, || batch.par_iter().map(load).collect::<Result<Vec<_>>>()).1?;
    }
    adder.add_records(
        if adder.counts_from_runs() || scope != Scope::Everything {
            inexact.clone()
        } else {
            blocks.iter().map(|(_, at)| *at).collect()
        },
        &inexact,
    )?;
    let span =
        catalog.span(filter).map(|span| filter.within(span).time.unwrap_or(span)).filter(|span| span.length() >= 0);
    Ok(Digest { span, busy: span.map(|span| busy_part(catalog, span, &blocks)), ..adder.finish() })
}

struct DigestBuilder<'a> {
    catalog: &'a Catalog,
    filter: &'a Filter,
    scope: Scope,
    digest: Digest,
    tally_numbers: HashMap<u64, usize>,
    tracks: usize,
    routines: Routines,
    /// Warnings and errors are counted apart, so that no flood of the one takes the other's room.
    signatures: HashMap<bool, usize>,
    late_signatures: HashMap<(u32, bool), usize>,
    marks: MarkList,
}

impl<'a> DigestBuilder<'a> {
    fn new(catalog: &'a Catalog, filter: &'a Filter, scope: Scope) -> Self {
        let (digest, tally_numbers, tracks, signatures, late_signatures) = Default::default();
        Self {
            catalog,
            filter,
            scope,
            digest,
            tally_numbers,
            tracks,
            routines: Routines::default(),
            signatures,
            late_signatures,
            marks: MarkList::new(REPEATED_MARKS.most()),
        }
    }

    /// A summary's runs count records of all levels.
    fn counts_from_runs(&self) -> bool {
        self.filter.level.is_none_or(|level| level == Level::Trace)
    }

    fn add_summary(&mut self, at: BlockRef, summary: &Summary, is_exact: bool) {
        let (source, block, filter) = (self.catalog.source(at.source), self.catalog.block(at), self.filter);
        let place = |lane: u32, stamp: Stamp, line: u32| {
            let line = block.first_line + u64::from(line);
            let time = source.time(block, stamp, line, summary.lanes[lane as usize].host.as_bytes());
            (time, RecordRef { time: Some(time), source: at.source, line })
        };
        let admit = |lane: &crate::store::summary::Lane| {
            let (host, program) = (lane.host.as_bytes(), lane.program.as_bytes());
            let name = || LaneName {
                host: source.host_of(host).map(Arc::from),
                service: source.service_of(program).into(),
                pod: source.pod.as_ref().and_then(|pod| pod.full_name()).map(Arc::from),
            };
            filter.admits_lane(source, host, program).then(|| self.lane(name(), at.source))
        };
        let lanes: Vec<Option<u32>> = summary.lanes.iter().map(admit).collect();
        let marks = summary.marks.iter().filter(|mark| self.scope.has_marks_of(mark.change));
        for (mark, lane) in marks.filter_map(|mark| Some((mark, lanes[mark.lane as usize]?))) {
            let (time, at) = place(mark.lane, mark.stamp, mark.line);
            if filter.admits_time(Some(time)) && mark.phrase.is_none_or(|phrase| self.is_said_by(phrase, lane, source))
            {
                self.marks.add(mark, lane, at);
            }
        }
        let counts_problems = is_exact && self.scope != Scope::Outcomes;
        for found in summary.signatures.iter().filter(|found| counts_problems && Some(found.level) >= filter.level) {
            if let Some(lane) = lanes[found.lane as usize] {
                let (first, at) = place(found.lane, found.first, found.first_line);
                let tally = self.tally(found.id, found.level, lane, found.count());
                self.add_problems(tally, lane, at, found.offsets().map(|offset| first + offset));
            }
        }
        let counts_routines =
            self.scope == Scope::Everything && filter.level <= Some(Level::Info) && !filter.reads_content();
        for routine in summary.routines.iter().filter(|_| counts_routines) {
            let (first, at) = place(routine.lane, routine.first, routine.first_line);
            if let Some(lane) = lanes[routine.lane as usize].filter(|_| filter.admits_time(Some(first))) {
                self.routines.add(lane, at, routine);
            }
        }
        for (oddity, found) in summary.odd_routes.iter().filter(|_| counts_routines) {
            let (first, _) = place(found.lane, found.first, found.first_line);
            let times = found.offsets().map(|offset| first + offset).filter(|&time| filter.admits_time(Some(time)));
            if let Some(lane) = lanes[found.lane as usize] {
                self.add_odd_requests(OddRoute { lane, oddity: *oddity, signature: found.id }, times);
            }
        }
        let stored_lanes = (0..).zip(&summary.lanes).zip(lanes).filter(|_| self.scope == Scope::Everything);
        let is_counted = is_exact && self.counts_from_runs();
        for ((number, stored), lane) in stored_lanes {
            let Some(lane) = lane.map(|lane| &mut self.digest.lanes[lane as usize]) else { continue };
            for run in &stored.runs {
                let (first, _) = place(number, Stamp { micros: run.first, time_base: run.time_base }, 0);
                let span = Span { first, last: first + run.length };
                lane.activity.spread(span, run.records.into());
                if is_counted {
                    lane.all.spread(span, run.records.into());
                }
            }
        }
    }

    /// A file may be named anything, so its format speaks for its writer too. A ticket's lines could be anyone's.
    fn is_said_by(&self, phrase: PhraseNumber, lane: u32, source: &Source) -> bool {
        let is_said_by = |name| self.catalog.programs.is_said_by(phrase, name);
        is_said_by(&self.digest.lane(lane).service)
            || is_said_by(&source.member.format)
            || source.member.has_etcd_records && is_said_by("etcd")
            || source.member.reading.kind == crate::format::Kind::Ticket
    }

    /// Counts the records of `blocks`, and the signatures of the `inexact` ones among them.
    fn add_records(&mut self, blocks: Vec<BlockRef>, inexact: &[BlockRef]) -> Result<()> {
        let problems = self.filter.at_least(Level::Warn);
        let with_problems =
            inexact.iter().copied().filter(|&at| problems.admits_levels_of(self.catalog.block(at))).collect();
        let mut events = Query::new(self.catalog, &problems).events_in(with_problems).peekable();
        while events.peek().is_some() {
            let batch: Vec<Event> = events.by_ref().take(EVENTS_PER_BATCH).collect::<Result<_>>()?;
            let id_of =
                |template: &mut Vec<u8>, event: &Event| event.with_record(|record| signature::of(record, template));
            for (event, id) in batch.iter().zip(batch.par_iter().map_init(Vec::new, id_of).collect::<Vec<_>>()) {
                let lane = self.lane(lane_of(self.catalog.source(event.source), event), event.source);
                let tally = self.tally(id, event.level.unwrap_or(Level::Warn), lane, 1);
                self.add_problems(tally, lane, event.at(), event.time.into_iter());
            }
        }
        let counted = if self.scope == Scope::Everything { blocks } else { Vec::new() };
        for event in Query::new(self.catalog, self.filter).events_in(counted) {
            let event = event?;
            let lane = self.lane(lane_of(self.catalog.source(event.source), &event), event.source);
            event.time.into_iter().for_each(|time| self.digest.lanes[lane as usize].all.add(time));
        }
        Ok(())
    }

    fn lane(&mut self, name: LaneName, source: u32) -> u32 {
        let lanes = &mut self.digest.lanes;
        let number = *self.digest.lane_numbers.entry(name).or_insert_with_key(|name| {
            let [all, warnings, errors, activity] = [lanes.len(); 4].map(histogram);
            lanes.push(Lane { name: name.clone(), sources: BTreeSet::new(), all, warnings, errors, activity });
            lanes.len() as u32 - 1
        });
        lanes[number as usize].sources.insert(source);
        number
    }

    /// Past the cap each lane may still add some, so that one noisy service hides no other's rare error.
    fn has_room(&mut self, level: Level, lane: u32, records: usize) -> bool {
        let is_error = level >= Level::Error;
        let known = self.signatures.entry(is_error).or_default();
        let late = self.late_signatures.entry((lane, is_error)).or_default();
        let is_late = *known >= SIGNATURES.most();
        let has_room =
            !is_late || *known < 2 * SIGNATURES.most() && (*late < SIGNATURES_PER_LANE || records >= STORM_RECORDS);
        (*known, *late) = (*known + usize::from(has_room), *late + usize::from(is_late));
        has_room
    }

    fn tally(&mut self, id: u64, level: Level, lane: u32, records: usize) -> usize {
        let is_overflow = !self.tally_numbers.contains_key(&id) && !self.has_room(level, lane, records);
        let (id, tallies) = (if is_overflow { level as u64 } else { id }, &mut self.digest.tallies);
        *self.tally_numbers.entry(id).or_insert_with(|| {
            tallies.push(Tally { id, level, sources: BTreeSet::new(), tracks: BTreeMap::new(), is_overflow });
            tallies.len() - 1
        })
    }

    /// `at` is the earliest of the records at `times`.
    fn add_problems(&mut self, tally: usize, lane: u32, at: RecordRef, times: impl Iterator<Item = Micros> + Clone) {
        let tally = &mut self.digest.tallies[tally];
        tally.sources.insert(at.source);
        let track = tally.tracks.entry(lane).or_insert_with(|| {
            self.tracks += 1;
            Track { times: histogram(self.tracks), first: at }
        });
        track.first = track.first.min(at);
        let lane = &mut self.digest.lanes[lane as usize];
        let by_lane = if tally.level == Level::Warn { &mut lane.warnings } else { &mut lane.errors };
        track.times.add_sorted(times.clone());
        if self.scope == Scope::Everything {
            by_lane.add_sorted(times);
        }
    }

    fn add_odd_requests(&mut self, route: OddRoute, times: impl Iterator<Item = Micros>) {
        let routes = &mut self.digest.odd_routes;
        let has_room = routes.len() < SLOW_ROUTES || routes.contains_key(&route);
        let route = if has_room { route } else { OddRoute { signature: 0, ..route } };
        routes.entry(route).or_insert_with(|| Histogram::new(SLOW_ROUTE_CELLS)).add_sorted(times);
    }

    fn finish(mut self) -> Digest {
        self.digest.routines = self.routines.finish();
        (self.digest.marks, self.digest.repeated_marks) = self.marks.finish();
        self.digest
    }
}

/// `blocks` are in the order of their first records.
fn busy_part(catalog: &Catalog, whole: Span, blocks: &[(Span, BlockRef)]) -> Span {
    const THIN_SHARE: u64 = 20;
    let records = |at: &BlockRef| u64::from(catalog.block(*at).records);
    let (thin, mut passed) = (blocks.iter().map(|(_, at)| records(at)).sum::<u64>() / THIN_SHARE, 0);
    let start = blocks.iter().find(|(_, at)| {
        passed += records(at);
        passed > thin
    });
    let busy =
        Span { first: start.map_or(whole.first, |(span, _)| span.first.clamp(whole.first, whole.last)), ..whole };
    if busy.length() * 4 < whole.length() { busy } else { whole }
}

/// False for a block whose summary would give a wrong count, time or service.
fn summary_is_exact(catalog: &Catalog, filter: &Filter, at: BlockRef, span: Span) -> bool {
    let source = catalog.source(at.source);
    let is_inside = filter.time.is_none_or(|time| time.contains(span.first) && time.contains(span.last));
    is_inside && !filter.reads_content() && source.is_steady(catalog.block(at))
}
