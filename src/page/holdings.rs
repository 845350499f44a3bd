//! Which records go into a page in full, and where does the page hold every one?

use rayon::prelude::*;
use serde::Serialize;

use super::contents::{self, Contents};
use super::rows::RECORD_CHARACTERS;
use super::traced::Traced;
use super::{lives, requests};
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::limits::{BLOCK_BYTES, MIB, PAGE_SIGNATURES, PINNED_RECORDS};
use crate::base::notice::Notices;
use crate::base::stamp::{Micros, SECOND};
use crate::format::Kind;
use crate::query::pattern::Pattern;
use crate::query::{BlockRef, Catalog, Event, Query, Span};
use crate::report::incident::Incident;
use crate::trace;

/// Logs up to this size go in whole: they pack into a few megabytes, which a browser unpacks in under a second.
const WHOLE_BYTES: usize = 16 * MIB;
/// All records of a level are sought if the blocks that hold any are no more than this.
const LEVEL_SEARCH_BYTES: usize = 128 * MIB;
/// Otherwise only so many blocks are read, the nearest to the incidents.
const NEAREST_BLOCKS: usize = 16;
const LEVEL_TEXT_BYTES: usize = 4 * MIB;
const UNTIMED_BYTES: usize = 4 * MIB;
/// So many of the first incidents come with the records around their cause.
const SURROUNDED_INCIDENTS: usize = 8;
/// The page opens on the first incident, so that one gets the most.
const FIRST_SURROUNDINGS: Budget = Budget { read_bytes: 16 * MIB, records: 12_000 };
const OTHER_SURROUNDINGS: Budget = Budget { read_bytes: 4 * MIB, records: 2_500 };
/// "All services then" reaches this far to each side, and is held for every lane where more does not fit.
const MOMENT: Micros = SECOND;
/// So many lines on each side of each step of a chain show it in its file.
const NEIGHBOURING_LINES: u64 = 12;
/// The subject under which the matches of `--grep` are listed.
const GREP_SUBJECT: &str = "--grep";

#[derive(Clone, Copy)]
struct Budget {
    read_bytes: usize,
    records: usize,
}

/// What the user wants in the page in full.
#[derive(Default)]
pub struct Pins {
    pub traces: Vec<String>,
    pub pattern: Option<Pattern>,
}

/// The page holds every record of this level and worse that these lanes wrote in this time.
#[derive(Serialize)]
pub struct Stretch {
    first: Micros,
    last: Micros,
    level: u8,
    /// `None` for all.
    lanes: Option<Vec<u32>>,
}

/// Records that are held for one reason, and are dropped together if the page grows too large.
#[derive(Default)]
pub struct Part {
    pub events: Vec<Event>,
    pub stretch: Option<Stretch>,
    pub traced: Option<Traced>,
    pub is_pinned: bool,
    /// It holds every record that has no time, so that a search finds what `grep` does.
    pub is_untimed: bool,
}

#[derive(Default)]
pub struct Holdings {
    /// The most important first.
    pub parts: Vec<Part>,
    pub is_served: bool,
    pub warnings: Vec<String>,
    /// What the page says it has left out.
    pub cuts: Notices,
}

impl Part {
    fn of(events: Vec<Event>) -> Self {
        Self { events, ..Self::default() }
    }

    fn complete(events: Vec<Event>, span: Span, level: Level, lanes: Option<Vec<u32>>) -> Self {
        Self {
            stretch: Some(Stretch { first: span.first, last: span.last, level: level as u8, lanes }),
            ..Self::of(events)
        }
    }

    pub fn traced((traced, events): (Traced, Vec<Event>)) -> Self {
        Self { traced: Some(traced), ..Self::of(events) }
    }

    fn bytes(&self) -> usize {
        self.events.iter().map(held_bytes).sum()
    }
}

pub fn held_bytes(event: &Event) -> usize {
    event.text.len().min(RECORD_CHARACTERS)
}

impl Holdings {
    pub fn for_server(contents: &Contents) -> Self {
        Self { parts: vec![quoted(contents)], is_served: true, ..Self::default() }
    }

    pub fn for_file(contents: &Contents, pins: &Pins) -> Result<Self> {
        let mut holdings = Self { parts: vec![quoted(contents)], ..Self::default() };
        holdings.add_pins(contents, pins)?;
        let ((neighbours, bulk), lives) = rayon::join(
            || rayon::join(|| neighbours_of_chains(contents), || bulk(contents)),
            || lives::parts(contents, &holdings.cuts),
        );
        let mut bulk = bulk?;
        let traces = requests::parts(contents, bulk.first().map_or(&[], |errors| &errors.events), &holdings.cuts)?;
        // Where it all fits, the rest of the bulk is everything. Else the lives matter more than its warnings.
        let rest = bulk.split_off(bulk.len() - 1);
        let in_order = [neighbours?].into_iter().chain(traces).chain(bulk).chain(lives?);
        holdings.parts.extend(in_order.chain(untimed(contents)?).chain(rest));
        Ok(holdings)
    }

    /// Each once, in time order.
    pub fn events(&self) -> Vec<&Event> {
        let mut events: Vec<&Event> = self.parts.iter().flat_map(|part| &part.events).collect();
        events.sort_by_key(|event| event.order());
        events.dedup_by_key(|event| event.order());
        events
    }

    pub fn is_whole(&self) -> bool {
        let is_everything =
            |stretch: &Stretch| stretch.level == 0 && stretch.lanes.is_none() && stretch.last == Span::ALL_TIME.last;
        self.parts.iter().filter_map(|part| part.stretch.as_ref()).any(is_everything)
    }

    pub fn traces(&self) -> impl Iterator<Item = &Traced> {
        self.parts.iter().filter_map(|part| part.traced.as_ref())
    }

    /// Drops the least important records, keeping somewhat less than `share`. False if there are none to drop.
    pub fn shed(&mut self, share: f64) -> bool {
        /// Pages do not shrink in proportion, and each try costs a whole rendering.
        const MARGIN: f64 = 0.85;
        let had: usize = self.parts.iter().map(Part::bytes).sum();
        let mut room = (had as f64 * share * MARGIN) as usize;
        for part in &mut self.parts {
            let fits = |event: &&Event| room.checked_sub(held_bytes(event)).map(|left| room = left).is_some();
            let kept = part.events.iter().take_while(fits).count();
            if kept < part.events.len() {
                part.events.truncate(kept);
                (part.stretch, part.is_untimed) = (None, false);
                let warning =
                    "not all pinned records fit into the page; `logbraid grep` and `logbraid trace` show them all";
                self.warnings.extend(
                    (part.is_pinned && !self.warnings.iter().any(|said| said == warning)).then(|| warning.to_owned()),
                );
            }
        }
        self.parts.retain(|part| !part.events.is_empty() || part.traced.is_some());
        had > 0
    }

    fn add_pins(&mut self, contents: &Contents, pins: &Pins) -> Result<()> {
        for subject in &pins.traces {
            let outcome = trace::follow(contents.view.catalog, subject)?;
            self.pin(&format!("--trace {subject}"), Traced::of(contents, subject, &outcome, PINNED_RECORDS)?);
        }
        if let Some(pattern) = &pins.pattern {
            let query = Query::new(contents.view.catalog, contents.filter).matching(pattern).with_timeless();
            let mut matches = query.events()?;
            let events: Vec<Event> = matches.by_ref().take(PINNED_RECORDS.most()).collect::<Result<_>>()?;
            let total = events.len() + matches.count();
            self.pin(GREP_SUBJECT, (Traced::default().with_records(GREP_SUBJECT, &events, total), events));
        }
        Ok(())
    }

    fn pin(&mut self, flag: &str, found: (Traced, Vec<Event>)) {
        let cuts = Notices::default();
        PINNED_RECORDS.check(found.0.total, &cuts);
        self.warnings.extend(cuts.all().iter().map(|cut| format!("{flag}: {cut}")));
        self.warnings.extend((found.0.total == 0).then(|| format!("{flag} matches nothing")));
        self.parts.push(Part { is_pinned: true, ..Part::traced(found) });
    }
}

/// The records that the findings quote.
fn quoted(contents: &Contents) -> Part {
    let findings = &contents.findings;
    let steps = findings.all_incidents().flat_map(|incident| &incident.chain).map(|step| &step.event);
    let rivals = findings.all_incidents().flat_map(|incident| &incident.alternatives).map(|rival| &rival.cause);
    let examples = findings.signatures.iter().take(PAGE_SIGNATURES.most()).map(|signature| &signature.example);
    let changes = findings.incidents.listed.iter().flat_map(|incident| &incident.changes).map(|change| &change.event);
    Part::of(steps.chain(rivals).chain(examples).chain(changes).cloned().collect())
}

fn neighbours_of_chains(contents: &Contents) -> Result<Part> {
    let incidents = contents.findings.incidents.listed.iter().take(SURROUNDED_INCIDENTS);
    let steps: Vec<&Event> = incidents.flat_map(|incident| &incident.chain).map(|step| &step.event).collect();
    let neighbours = |step: &&Event| {
        let last_line = step.line + step.text.lines().count() as u64;
        let near = step.line.saturating_sub(NEIGHBOURING_LINES)..last_line + NEIGHBOURING_LINES;
        contents.view.catalog.records_in(step.source, &Vec::from_iter(near))
    };
    let catalog = contents.view.catalog;
    let mut events = steps.par_iter().map(neighbours).collect::<Result<Vec<_>>>()?.concat();
    events.retain(|event| event.time.is_none() || contents.filter.admits_event(catalog.source(event.source), event));
    Ok(Part::of(events))
}

/// A long log's larger blocks count as usual ones, since even one moment of it takes a whole block to read.
pub fn stored_bytes(catalog: &Catalog, blocks: &[BlockRef]) -> usize {
    let counted = |length: usize| if (2 * BLOCK_BYTES..2 * MIB).contains(&length) { BLOCK_BYTES } else { length };
    blocks.iter().map(|&at| counted(catalog.block(at).place.length())).sum()
}

/// Everything if it fits; else the errors, what surrounds the first incidents, and the warnings.
fn bulk(contents: &Contents) -> Result<Vec<Part>> {
    let (catalog, filter) = (contents.view.catalog, contents.filter);
    let mut timed = catalog.blocks(filter);
    timed.retain(|&at| catalog.block_span(at).is_some());
    if stored_bytes(catalog, &timed) <= WHOLE_BYTES {
        let events = Query::new(catalog, filter).events_in(timed).collect::<Result<Vec<_>>>()?;
        let errors = events.iter().filter(|event| event.level >= Some(Level::Error)).cloned().collect();
        return Ok(vec![
            Part::complete(errors, Span::ALL_TIME, Level::Error, None),
            Part::complete(events, Span::ALL_TIME, Level::Trace, None),
        ]);
    }
    let first_incidents = contents.findings.incidents.listed.par_iter().take(SURROUNDED_INCIDENTS);
    let (surroundings, (errors, warnings)) = rayon::join(
        || first_incidents.map(|incident| surroundings(contents, incident)).collect::<Result<Vec<_>>>(),
        || rayon::join(|| of_level(contents, Level::Error), || of_level(contents, Level::Warn)),
    );
    Ok([errors?].into_iter().chain(surroundings?.into_iter().flatten()).chain([warnings?]).collect())
}

fn of_level(contents: &Contents, level: Level) -> Result<Part> {
    let (catalog, filter) = (contents.view.catalog, contents.filter.at_least(level));
    let mut blocks = catalog.blocks(&filter);
    let searches_all = stored_bytes(catalog, &blocks) <= LEVEL_SEARCH_BYTES;
    if !searches_all {
        blocks.sort_by_cached_key(|&at| {
            catalog.block_span(at).map_or(Micros::MAX, |span| distance_to_incidents(contents, span))
        });
        blocks.truncate(NEAREST_BLOCKS);
    }
    let (mut events, mut bytes) = (Vec::new(), 0);
    for event in Query::new(catalog, &filter).events_in(blocks) {
        let event = event?;
        bytes += held_bytes(&event);
        if bytes > LEVEL_TEXT_BYTES {
            return Ok(Part::of(events));
        }
        events.push(event);
    }
    Ok(if searches_all { Part::complete(events, Span::ALL_TIME, level, None) } else { Part::of(events) })
}

/// With no incident, the latest is the nearest.
fn distance_to_incidents(contents: &Contents, span: Span) -> Micros {
    let starts = contents.findings.incidents.listed.iter().filter_map(|incident| incident.cause().time);
    starts.map(|start| (span.first - start).max(start - span.last).max(0)).min().unwrap_or(-span.last)
}

/// Its own lanes for as long as it is shown, and all lanes for as long around its cause as the budget allows.
fn surroundings(contents: &Contents, incident: &Incident) -> Result<Vec<Part>> {
    let Some(focus) = contents::focus(incident) else { return Ok(Vec::new()) };
    let cause = incident.cause().time.filter(|&time| focus.contains(time)).unwrap_or(focus.first + focus.length() / 2);
    let budget = if incident.rank == 1 { FIRST_SURROUNDINGS } else { OTHER_SURROUNDINGS };
    let own = stretch_around(contents, cause, focus, Some(&incident.lanes), budget)?;
    let moment = stretch_around(contents, cause, focus, None, OTHER_SURROUNDINGS)?;
    Ok(own.into_iter().chain(moment).collect())
}

/// As much of `wanted` around `centre` as the budget allows, or nothing where even a moment is too much to read.
fn stretch_around(
    contents: &Contents,
    centre: Micros,
    wanted: Span,
    lanes: Option<&[u32]>,
    budget: Budget,
) -> Result<Option<Part>> {
    let (catalog, digest) = (contents.view.catalog, &contents.findings.digest);
    let is_of_lanes = |at: &BlockRef| {
        lanes.is_none_or(|lanes| lanes.iter().any(|&lane| digest.lanes[lane as usize].sources.contains(&at.source)))
    };
    let mut blocks: Vec<BlockRef> =
        catalog.blocks(&contents.filter.within(wanted)).into_iter().filter(is_of_lanes).collect();
    let mut span = wanted;
    while stored_bytes(catalog, &blocks) > budget.read_bytes {
        if span.length() <= 2 * MOMENT {
            return Ok(None);
        }
        span = Span { first: span.first.midpoint(centre), last: span.last.midpoint(centre) };
        blocks.retain(|&at| catalog.block_span(at).is_some_and(|own| own.overlaps(span)));
    }
    let mut events =
        Query::new(catalog, &contents.filter.within(span)).events_in(blocks).collect::<Result<Vec<_>>>()?;
    events.retain(|event| lanes.is_none_or(|lanes| contents.lane_of(event).is_some_and(|lane| lanes.contains(&lane))));
    let span = keep_nearest(&mut events, budget.records, centre, span);
    Ok(Some(Part::complete(events, span, Level::Trace, lanes.map(<[u32]>::to_vec))))
}

/// Returns the part of `span` of which no record was dropped.
fn keep_nearest(events: &mut Vec<Event>, most: usize, centre: Micros, span: Span) -> Span {
    let middle = events.partition_point(|event| event.time < Some(centre));
    let start = middle.saturating_sub(most / 2).min(events.len().saturating_sub(most));
    let time_of = |index: usize| events.get(index)?.time;
    let first = start.checked_sub(1).and_then(time_of).map_or(span.first, |dropped| dropped + 1);
    let last = time_of(start + most).map_or(span.last, |dropped| dropped - 1);
    events.truncate(start + most);
    events.drain(..start);
    Span { first, last }
}

/// The records with no time of logs and tickets. Command output and settings stay out, as they do of the lanes.
fn untimed(contents: &Contents) -> Result<Option<Part>> {
    let (catalog, filter) = (contents.view.catalog, contents.filter);
    let (mut logs, mut others) = (catalog.blocks(filter), 0);
    logs.retain(|&at| catalog.block(at).has_timeless_records);
    logs.retain(|at| {
        let is_log = !matches!(catalog.source(at.source).member.reading.kind, Kind::Text | Kind::Opaque);
        others += usize::from(!is_log);
        is_log
    });
    if stored_bytes(catalog, &logs) > UNTIMED_BYTES {
        return Ok(None);
    }
    let mut events = Query::new(catalog, filter).with_timeless().events_in(logs).collect::<Result<Vec<_>>>()?;
    events.retain(|event| event.time.is_none());
    Ok(Some(Part { is_untimed: others == 0, ..Part::of(events) }))
}
