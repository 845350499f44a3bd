//! The JSON that the page's script reads, embedded or served. assets/types.js describes the same shapes.

use std::io::Write;

use base64::Engine;
use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::Contents;
use super::selection::{Selection, Traced};
use crate::analysis::changes;
use crate::analysis::digest::Lane;
use crate::analysis::histogram::Histogram;
use crate::analysis::trace::Outcome;
use crate::bundle::paths;
use crate::extract::signature;
use crate::level::Level;
use crate::query::{Event, Span, ZoneBasis};
use crate::stamp::{MINUTE, Micros, SECOND};
use crate::text;
use crate::view::{View, shell_quoted};

/// A longer record is shown up to here, with its end.
pub const RECORD_CHARACTERS: usize = 24_000;
const MOST_LANES: usize = 600;

/// All lanes' histograms together.
const MOST_CELLS: usize = 60_000;

/// Time, host, service, level, source, line, text, message and signature. A message that stands in the text as it
/// is, is given as its start and length there, in UTF-16 units.
#[derive(Serialize)]
pub struct RecordRow<'a>(Option<Micros>, Option<&'a str>, &'a str, i8, u32, u64, String, Value, Option<String>);

pub fn record<'a>(view: &View, event: &'a Event) -> RecordRow<'a> {
    let safe = view.text(event);
    let mut shown = text::printable(&safe).into_owned();
    if shown.len() > RECORD_CHARACTERS {
        let (head, tail) = (
            shown.floor_char_boundary(RECORD_CHARACTERS * 3 / 4),
            shown.ceil_char_boundary(shown.len() - RECORD_CHARACTERS / 4),
        );
        shown.replace_range(head..tail, &format!("\n[{} bytes left out]\n", text::grouped((tail - head) as u64)));
    }
    let gist = view.gist(event, 300);
    let found =
        memchr::memmem::find(shown.as_bytes(), gist.trim_end_matches('…').as_bytes()).filter(|_| gist.len() > 8);
    let message = found.map_or_else(
        || json!(text::printable(&gist)),
        |at| json!([shown[..at].encode_utf16().count(), gist.encode_utf16().count()]),
    );
    let id = (event.level >= Some(Level::Warn))
        .then(|| format!("{:016x}", event.with_record(|record| signature::of(record, &mut Vec::new()))));
    RecordRow(
        event.time,
        event.host.as_deref(),
        &event.service,
        event.level.map_or(-1, |level| level as i8),
        event.source,
        event.line,
        shown,
        message,
        id,
    )
}

pub fn trace(view: &View, traced: &Traced) -> Value {
    let (rows, notes) = match &traced.outcome {
        Outcome::Request(trace) => {
            (view.waterfall(trace), trace.notes.iter().map(|note| view.safe(note).into_owned()).collect())
        }
        Outcome::Resource(resource) => (
            view.requests_of(resource),
            vec![format!(
                "This is {}, not a request. These requests touched it, failed ones first.",
                resource.kind.as_deref().unwrap_or("some other ID")
            )],
        ),
        Outcome::Missing => (Vec::new(), vec!["It is not in the logs.".to_owned()]),
    };
    json!({"subject": traced.subject, "rows": rows, "notes": notes, "records": traced.records.iter().map(|at| (at.source, at.line)).collect::<Vec<_>>()})
}

/// Each cell as three numbers: milliseconds since the previous cell's start, its length in milliseconds, and its count.
fn cells(histogram: &Histogram, origin: Micros, most: usize) -> Vec<i64> {
    let mut previous = origin / 1000;
    let encode = |cell: crate::analysis::histogram::Cell| {
        let first = cell.span.first / 1000;
        [first - std::mem::replace(&mut previous, first), cell.span.length() / 1000, cell.count as i64]
    };
    histogram.coarsened(most).cells().flat_map(encode).collect()
}

fn lanes(contents: &Contents, origin: Micros) -> Vec<Value> {
    let mut lanes: Vec<&Lane> =
        contents.findings.digest.lanes.iter().filter(|lane| lane.all.span().is_some()).collect();
    lanes.sort_by_key(|lane| std::cmp::Reverse((lane.errors.count(), lane.warnings.count(), lane.all.count())));
    let wanted: usize = lanes
        .iter()
        .flat_map(|lane| [&lane.all, &lane.warnings, &lane.errors])
        .map(|times| times.cells().count())
        .sum();
    let most = if wanted <= MOST_CELLS { usize::MAX } else { (MOST_CELLS / lanes.len().min(MOST_LANES)).max(64) };

    let mut ends = HashMap::default();
    for (source, span) in contents.view.catalog.sources.iter().filter_map(|source| Some((source, source.span()?))) {
        let end = ends.entry((source.bundle, &source.host)).or_insert(span.last);
        *end = span.last.max(*end);
    }
    let describe = |lane: &Lane| {
        // Rotated files leave no gap between them, so each log is taken from its oldest file to its newest.
        let mut families: HashMap<u64, Span> = HashMap::default();
        for source in lane.sources.iter().map(|&source| contents.view.catalog.source(source)) {
            if let Some(mut span) = source.span() {
                // A log that was still open when it was collected has been quiet since its last record.
                if paths::without_rotation(&source.path) == source.path && !source.path.contains("previous") {
                    span.last = ends.get(&(source.bundle, &source.host)).copied().unwrap_or(span.last);
                }
                families.entry(source.family).and_modify(|known| *known = known.union(span)).or_insert(span);
            }
        }
        let mut covered: Vec<(Micros, Micros)> = families.values().map(|span| (span.first, span.last)).collect();
        covered.sort_unstable();
        covered.truncate(50);
        let [all, warnings, errors] = [&lane.all, &lane.warnings, &lane.errors].map(|times| cells(times, origin, most));
        json!({"host": lane.name.host, "service": lane.name.service, "covered": covered, "all": all, "warnings": warnings, "errors": errors})
    };
    lanes.into_iter().map(describe).collect()
}

fn marks(contents: &Contents) -> Vec<Value> {
    let findings = &contents.findings;
    let explained: HashMap<_, _> = findings
        .incidents
        .listed
        .iter()
        .flat_map(|incident| &incident.changes)
        .map(|change| (change.event.at(), change))
        .collect();
    let all: Vec<_> = findings.digest.marks.iter().filter(|mark| changes::is_change(mark)).collect();
    let stride = all.len().div_ceil(crate::limits::PAGE_MARKS.most()).max(1);
    let kept =
        all.into_iter().enumerate().filter(|(index, mark)| index % stride == 0 || explained.contains_key(&mark.at));
    let describe = |(_, mark): (usize, &crate::analysis::digest::Mark)| {
        let (lane, what) = (
            &findings.digest.lanes[mark.lane as usize],
            explained.get(&mark.at).map(|change| contents.view.change(change, &findings.etcd)),
        );
        json!({"time": mark.time, "host": lane.name.host, "service": lane.name.service, "kind": mark.change.label(), "what": what})
    };
    kept.map(describe).collect()
}

/// The zones that the reader can switch to: the one asked for, UTC, and the hosts' own.
fn zones(contents: &Contents, at: Micros) -> Vec<Value> {
    let sources = contents.view.catalog.sources.iter().filter(|source| source.zone_basis != ZoneBasis::Unneeded);
    let mut seen = foldhash::HashSet::default();
    let all =
        [&contents.view.zone, &crate::clock::Zone::UTC].into_iter().chain(sources.map(|source| &source.clock.zone));
    all.filter(|zone| seen.insert(zone.flag_value()))
        .take(12)
        .map(|zone| json!({"name": zone.flag_value(), "minutes": zone.offset_at(at) / MINUTE}))
        .collect()
}

/// Gzipped and in base64, which also keeps any markup in the logs out of the HTML.
pub fn encoded(contents: &Contents, chosen: &Selection, live: bool) -> String {
    #[derive(Serialize)]
    struct Data {
        #[serde(flatten)]
        rest: Value,
        records: Vec<Box<serde_json::value::RawValue>>,
    }
    let (view, findings) = (contents.view, &contents.findings);
    let span = findings.digest.span.unwrap_or(Span { first: 0, last: SECOND });
    let mut events: Vec<&Event> = chosen.events.iter().collect();
    events.sort_by_key(|event| event.order());
    let records =
        || events.par_iter().filter_map(|event| serde_json::value::to_raw_value(&record(view, event)).ok()).collect();
    let incident = |incident: &crate::report::incident::Incident| {
        let (cause, span) = (incident.cause(), incident.diagnosed.span.unwrap_or(Span::at(span.last)));
        let note = view.incident_note(incident);
        json!({"title": incident.diagnosed.title, "first": span.first, "last": span.last, "error": (cause.source, cause.line), "note": note})
    };
    let rest = || {
        json!({
            "live": live,
            "whole": chosen.is_whole,
            "bundles": contents.bundle_names().map(shell_quoted).collect::<Vec<_>>().join(" "),
            "first": span.first,
            "last": span.last,
            "zones": zones(contents, span.last),
            "lanes": lanes(contents, span.first),
            "marks": marks(contents),
            "incidents": findings.incidents.listed.iter().map(incident).collect::<Vec<_>>(),

            "sources": source_names(view, events.iter().copied()),
            "traces": chosen.traces.iter().map(|traced| trace(view, traced)).collect::<Vec<_>>(),
        })
    };
    let (records, rest) = rayon::join(records, rest);
    let mut packed = GzEncoder::new(Vec::new(), Compression::new(if chosen.is_whole { 2 } else { 1 }));
    let _ = packed.write_all(&serde_json::to_vec(&Data { rest, records }).unwrap_or_default());
    base64::engine::general_purpose::STANDARD.encode(packed.finish().unwrap_or_default())
}

pub fn source_names<'a>(
    view: &View,
    events: impl Iterator<Item = &'a Event>,
) -> std::collections::BTreeMap<u32, String> {
    let mut names = std::collections::BTreeMap::new();
    for event in events {
        names.entry(event.source).or_insert_with(|| view.source_name(event.source));
    }
    names
}
