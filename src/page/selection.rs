//! Chooses the records whose full text goes into a page.

use foldhash::HashSet;
use rayon::prelude::*;

use super::{Contents, Pins};
use crate::analysis::endpoints;
use crate::analysis::trace::{self, Outcome};
use crate::error::Result;
use crate::level::Level;
use crate::limits::MIB;
use crate::query::{BlockRef, Event, Filter, Query, RecordRef, Span};
use crate::stamp::SECOND;
use crate::view::View;

/// Logs up to this size go in whole: a browser unpacks them in well under a second.
const WHOLE_BYTES: usize = 16 * MIB;
const PINNED_BYTES: usize = 16 * MIB;
const RECORDS_PER_TRACE: usize = 300;
const EXAMPLES: usize = 500;
/// How many blocks of a large bundle are read for the warnings and errors beyond the examples.
const PROBLEM_BLOCKS: usize = 12;
const PROBLEM_BYTES_OF_SMALL: usize = 6 * MIB;
const PROBLEM_BYTES_OF_LARGE: usize = MIB / 4;
/// The records on each side of an incident's first error.
const CONTEXT_RECORDS: usize = 60;
/// Each trace costs a few reads, which a small bundle can afford more often.
const TRACES_OF_SMALL: usize = 40;
const TRACES_OF_LARGE: usize = 7;
const SMALL_BYTES: usize = 128 * MIB;

pub struct Traced {
    pub subject: String,
    pub outcome: Outcome,
    pub records: Vec<RecordRef>,
}

#[derive(Default)]
pub struct Selection {
    /// The most important first.
    pub events: Vec<Event>,
    pub traces: Vec<Traced>,
    pub is_whole: bool,
    pub warnings: Vec<String>,
    held: HashSet<(i64, u32, u64, u32)>,
    pinned: usize,
}

impl Selection {
    fn add(&mut self, event: Event) {
        if self.held.insert(event.order()) {
            self.events.push(event);
        }
    }

    /// Adds events until `room` bytes are used, and says whether all fitted.
    fn add_up_to(&mut self, mut room: usize, events: impl IntoIterator<Item = Result<Event>>) -> Result<bool> {
        for event in events {
            let event = event?;
            let Some(left) = room.checked_sub(event.text.len().min(super::data::RECORD_CHARACTERS) + 40) else {
                return Ok(false);
            };
            room = left;
            self.add(event);
        }
        Ok(true)
    }

    /// Drops the least important records, keeping somewhat less than `share`. False if there are none to drop.
    pub fn shed(&mut self, share: f64) -> bool {
        let (had, kept) = (self.events.len(), (self.events.len() as f64 * share * 0.85) as usize);
        self.events.truncate(kept);
        self.is_whole = false;
        if kept < std::mem::take(&mut self.pinned) {
            self.warnings.push(
                "not all pinned records fit into the page; `logbraid grep` and `logbraid trace` show them all".into(),
            );
        }
        had > 0
    }
}

pub fn choose(contents: &Contents, pins: &Pins) -> Result<Selection> {
    let (view, filter, findings) = (contents.view, contents.filter, &contents.findings);
    let (catalog, mut chosen) = (view.catalog, Selection::default());
    let mut timed = catalog.blocks(filter);
    timed.retain(|&at| catalog.block_span(at).is_some());
    let bytes: usize = timed.iter().map(|&at| catalog.block(at).place.length()).sum();

    findings
        .incidents
        .listed
        .iter()
        .flat_map(|incident| incident.chain.iter().map(|step| &step.event))
        .for_each(|event| chosen.add(event.clone()));
    add_pins(view, filter, pins, &mut chosen)?;
    findings.signatures.iter().take(EXAMPLES).for_each(|signature| chosen.add(signature.example.clone()));
    findings
        .incidents
        .listed
        .iter()
        .flat_map(|incident| &incident.changes)
        .for_each(|change| chosen.add(change.event.clone()));

    let subjects = failing_requests(contents, if bytes <= SMALL_BYTES { TRACES_OF_SMALL } else { TRACES_OF_LARGE });
    let traces = || {
        subjects.par_iter().map(|subject| traced(view, filter, subject, RECORDS_PER_TRACE)).collect::<Result<Vec<_>>>()
    };
    let surroundings = || {
        findings
            .incidents
            .listed
            .par_iter()
            .take(super::markup::OPEN_INCIDENTS)
            .map(|incident| around(view, filter, incident.cause()))
            .collect::<Result<Vec<_>>>()
    };
    let problems = |level| {
        let (filter, mut found) = (filter.at_least(level), Selection::default());
        let (most_blocks, room) = if bytes <= SMALL_BYTES {
            (usize::MAX, PROBLEM_BYTES_OF_SMALL)
        } else {
            (PROBLEM_BLOCKS, PROBLEM_BYTES_OF_LARGE)
        };
        let blocks = nearest_to_incidents(contents, catalog.blocks(&filter), most_blocks);
        found.add_up_to(room, Query::new(catalog, &filter).events_in(blocks)).map(|_| found.events)
    };
    let problems = || [Level::Error, Level::Warn].into_par_iter().map(problems).collect::<Result<Vec<_>>>();
    let (traces, (surroundings, problems)) = rayon::join(traces, || rayon::join(surroundings, problems));
    for (trace, events) in traces?.into_iter().filter(|(trace, _)| matches!(trace.outcome, Outcome::Request(_))) {
        events.into_iter().for_each(|event| chosen.add(event));
        chosen.traces.push(trace);
    }
    surroundings?.into_iter().chain(problems?).flatten().for_each(|event| chosen.add(event));
    if bytes <= WHOLE_BYTES {
        chosen.is_whole = chosen.add_up_to(2 * WHOLE_BYTES, Query::new(catalog, filter).events_in(timed))?;
    }
    Ok(chosen)
}

fn add_pins(view: &View, filter: &Filter, pins: &Pins, chosen: &mut Selection) -> Result<()> {
    const PINNED_TRACE_RECORDS: usize = 20_000;
    for subject in &pins.traces {
        let (trace, events) = traced(view, filter, subject, PINNED_TRACE_RECORDS)?;
        match events.len() {
            0 => chosen.warnings.push(format!("--trace {subject} matches nothing; `logbraid trace` says why")),
            PINNED_TRACE_RECORDS => chosen
                .warnings
                .push(format!("the page holds only the first {PINNED_TRACE_RECORDS} records of {subject}")),
            _ => {}
        }
        events.into_iter().for_each(|event| chosen.add(event));
        chosen.traces.push(trace);
    }
    if let Some(pattern) = &pins.pattern {
        let mut matches = Query::new(view.catalog, filter).matching(pattern).with_timeless().events()?.peekable();
        if matches.peek().is_none() {
            chosen.warnings.push("--grep matches nothing".into());
        }
        if !chosen.add_up_to(PINNED_BYTES, matches)? {
            chosen
                .warnings
                .push("only the first matches of --grep fit into the page; `logbraid grep` shows them all".into());
        }
    }
    chosen.pinned = if pins.pattern.is_some() || !pins.traces.is_empty() { chosen.events.len() } else { 0 };
    Ok(())
}

/// A trace with its first `most` records.
pub fn traced(view: &View, filter: &Filter, subject: &str, most: usize) -> Result<(Traced, Vec<Event>)> {
    let (outcome, mut events) = (trace::follow(view.catalog, subject)?, Vec::new());
    outcome.for_each(view.catalog, &Filter { level: None, ..filter.clone() }, |event, _| {
        events.extend((events.len() < most).then_some(event));
        Ok(())
    })?;
    Ok((Traced { subject: subject.to_owned(), outcome, records: events.iter().map(Event::at).collect() }, events))
}

/// What to trace: a request of each incident, then of each failing endpoint, then of each error.
fn failing_requests(contents: &Contents, most: usize) -> Vec<String> {
    let (catalog, findings) = (contents.view.catalog, &contents.findings);
    let of_incidents = findings.incidents.listed.iter().filter_map(|incident| incident.request.clone());
    let errors = findings
        .signatures
        .iter()
        .filter(|found| found.level >= Level::Error && !found.is_harmless())
        .map(|found| &found.example);
    let others = findings.endpoints.iter().map(|endpoint| &endpoint.example).chain(errors).take(4 * most);
    let mut seen = HashSet::default();
    let handles = of_incidents.chain(others.filter_map(|event| endpoints::handle(catalog, event)));
    // A line of a file that two archives name alike cannot be traced by its name.
    let is_unambiguous = |handle: &String| {
        handle.rsplit_once(':').is_none_or(|(path, _)| {
            catalog.sources.iter().filter(|source| path.ends_with(&source.path) && catalog.name(source) == path).count()
                == 1
        })
    };
    handles.filter(|handle| seen.insert(handle.clone()) && is_unambiguous(handle)).take(most).collect()
}

/// The records of the error's own host that lie nearest to it in time.
fn around(view: &View, filter: &Filter, error: &Event) -> Result<Vec<Event>> {
    let (catalog, time) = (view.catalog, error.time.unwrap_or(0));
    let filter = filter.within(Span::at(time).widened(5 * SECOND, 2 * SECOND));
    let mut blocks = catalog.blocks(&filter);
    blocks.sort_by_key(|at| (at.source != error.source, catalog.source(at.source).host != error.host));
    blocks.truncate(4);
    let events: Vec<Event> = Query::new(catalog, &filter).events_in(blocks).collect::<Result<_>>()?;
    let middle = events.partition_point(|event| event.order() < error.order());
    Ok(events.into_iter().take(middle + CONTEXT_RECORDS / 2).skip(middle.saturating_sub(CONTEXT_RECORDS)).collect())
}

fn nearest_to_incidents(contents: &Contents, mut blocks: Vec<BlockRef>, most: usize) -> Vec<BlockRef> {
    let starts: Vec<i64> = contents.findings.timed_incidents().map(|(_, span)| span.first).collect();
    let distance = |span: Span| {
        starts.iter().map(|&start| (span.first - start).max(start - span.last).max(0)).min().unwrap_or(-span.last)
    };
    blocks.sort_by_cached_key(|&at| contents.view.catalog.block_span(at).map_or(i64::MAX, distance));
    blocks.truncate(most);
    blocks
}
