//! The HTTP endpoints that fail or are slow, each with a request to trace.

use super::digest::Digest;
use super::errors::Signature;
use crate::error::Result;
use crate::extract::change::Change;
use crate::extract::id;
use crate::extract::links::Links;
use crate::level::Level;
use crate::query::{Catalog, Event, Filter, Query, Wanted};

pub struct Endpoint {
    pub example: Event,
    /// How often it failed so, in the log that saw it most; `None` for one that was only slow.
    pub failures: Option<u64>,
    pub seconds: Option<f64>,
}

/// What to give to `trace` to follow the request that an event belongs to, if it belongs to one.
pub fn handle(catalog: &Catalog, event: &Event) -> Option<String> {
    let (id, is_request) = event.with_record(|record| (Links::of(record).own, record.head.http.is_some()));
    id.map(|id| id.to_string())
        .or_else(|| is_request.then(|| format!("{}:{}", catalog.name(catalog.source(event.source)), event.line)))
}

/// The API server writes a request to its audit log and to its HTTP log, in different words.
fn is_also_audited(catalog: &Catalog, request: &Event) -> Result<bool> {
    let own = request.with_record(|record| Links::of(record).own.filter(|_| record.format() == "klog"));
    let Some(own) = own else { return Ok(false) };
    let is_entry =
        |record: &crate::format::Record| record.format() == "k8s-audit" && Links::of(record).own == Some(own);
    let matcher = Wanted(id::key(own.uuid().as_bytes()).map(|key| vec![key]), is_entry);
    Ok(Query::new(catalog, &Filter::default()).matching(&matcher).events()?.next().is_some())
}

/// Up to `most` failing endpoints, then up to half as many slow ones. One request can stand in several logs; the line
/// with an ID is preferred.
pub fn troubled(catalog: &Catalog, digest: &Digest, signatures: &[Signature], most: usize) -> Result<Vec<Endpoint>> {
    let has_id = |event: &Event| event.with_record(|record| Links::of(record).own.is_some());
    let mut failing: Vec<(String, Endpoint)> = Vec::new();
    for found in signatures.iter().filter(|found| found.is_request && found.level >= Level::Error && !found.is_overflow)
    {
        if is_also_audited(catalog, &found.example)? {
            continue;
        }
        let template = super::errors::template(&found.example);
        match failing.iter_mut().find(|(known, _)| *known == template) {
            None => failing.push((
                template,
                Endpoint { example: found.example.clone(), failures: Some(found.count), seconds: None },
            )),
            Some((_, known)) => {
                known.failures = known.failures.max(Some(found.count));
                if has_id(&found.example) && (!has_id(&known.example) || found.example.detail().format == "oslo") {
                    known.example = found.example.clone();
                }
            }
        }
    }
    failing.sort_by_key(|(_, endpoint)| std::cmp::Reverse(endpoint.failures));
    failing.truncate(most);
    let mut slow: Vec<_> = digest.marks.iter().filter(|mark| mark.change == Change::SlowRequest).collect();
    slow.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    slow.truncate(2 * most);
    let events = catalog.fetch(slow.iter().map(|mark| mark.at))?;
    let room = failing.len() + most / 2;
    for (mark, event) in slow.iter().filter_map(|mark| Some((mark, events.get(&mark.at)?))) {
        let template = super::errors::template(event);
        if failing.len() < room && !failing.iter().any(|(known, _)| *known == template) {
            failing.push((
                template,
                Endpoint { example: event.clone(), failures: None, seconds: Some(mark.seconds.into()) },
            ));
        }
    }
    Ok(failing.into_iter().map(|(_, endpoint)| endpoint).collect())
}
