//! Known failures that `errors` cannot see: those logged below warn, and those in a ticket's prose and command output.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::errors::Signature;
use super::histogram::Histogram;
use super::rules::{Rule, Rules};
use crate::error::Result;
use crate::extract::signature;
use crate::format::Kind;
use crate::level::Level;
use crate::limits::MIB;
use crate::query::{BlockRef, Catalog, Event, Filter, Query, Span, Wanted};

/// No index serves these rules, so only this much of the newest logs is searched.
const SEARCHED_BYTES: usize = 256 * MIB;

/// A known failure in text that has no time.
pub struct Mention<'r> {
    pub rule: &'r Rule,
    pub count: u64,
    pub example: Event,
}

/// One signature for each rule that matches records below warn in the services that it names, and whether all such
/// records were searched.
pub fn below_warn<'r>(catalog: &Catalog, filter: &Filter, rules: &'r Rules) -> Result<(Vec<Signature<'r>>, bool)> {
    let is_named = |service: &str| rules.all().iter().any(|rule| rule.names_service(service));
    let mut by_service: HashMap<&str, bool> = HashMap::default();
    let mut blocks: Vec<BlockRef> = catalog.blocks(filter);
    blocks.retain(|at| {
        let source = catalog.source(at.source);
        let is_mixed = source.member.names_programs
            || source.member.reading.kind == Kind::Ticket
            || source.host.is_none() && source.member.format == "klog";
        source.member.reading.kind != Kind::Text
            && (is_mixed || *by_service.entry(&source.service).or_insert_with(|| is_named(&source.service)))
    });
    blocks.sort_by_key(|&at| std::cmp::Reverse(catalog.block_span(at).map(|span| span.last)));
    let (all, mut bytes) = (blocks.len(), 0);
    blocks.retain(|&at| {
        bytes += catalog.block(at).place.length();
        bytes <= SEARCHED_BYTES
    });
    let is_complete = blocks.len() == all;
    let mut found: Vec<Signature> = Vec::new();
    for event in Query::new(catalog, filter).matching(rules.below_warn()).events_in(blocks) {
        let event = event?;
        let (Some(rule), Some(time)) = (rules.naming(&event).filter(|rule| rule.is_sought_below_warn()), event.time)
        else {
            continue;
        };
        let number =
            found.iter().position(|known| known.rule.is_some_and(|known| known.id == rule.id)).unwrap_or(found.len());
        if number == found.len() {
            found.push(first_sighting(rule, &event, Span::at(time)));
        }
        let signature = &mut found[number];
        (signature.count, signature.span.last) = (signature.count + 1, time);
        signature.times.add(time);
        signature.hosts.extend(event.host);
        signature.services.insert(event.service);
        signature.sources.insert(event.source);
    }
    Ok((found, is_complete))
}

fn first_sighting<'r>(rule: &'r Rule, event: &Event, span: Span) -> Signature<'r> {
    Signature {
        id: event.with_record(|record| signature::of(record, &mut Vec::new())),
        level: event.level.unwrap_or(Level::Info),
        count: 0,
        span,
        times: Histogram::new(1024),
        hosts: BTreeSet::new(),
        services: BTreeSet::new(),
        sources: BTreeSet::new(),
        example: event.clone(),
        rule: Some(rule),
        has_traceback: false,
        is_request: false,
        is_ongoing: false,
        is_overflow: false,
    }
}

/// What the untimed text of tickets mentions, in the order of the text.
pub fn in_tickets<'r>(catalog: &Catalog, filter: &Filter, rules: &'r Rules) -> Result<Vec<Mention<'r>>> {
    let is_pasted = |source: &crate::query::Source| {
        source.member.reading.kind == Kind::Ticket
            || catalog.sources.len() == 1 && source.member.reading.kind == Kind::Text
    };
    let mut blocks = catalog.blocks(filter);
    blocks.retain(|at| is_pasted(catalog.source(at.source)) && at.block < 16);
    let timeless = Wanted(None, |record: &crate::format::Record| record.stamp.is_none());
    let mut mentions: Vec<Mention> = Vec::new();
    for event in Query::new(catalog, filter).matching(&timeless).with_timeless().events_in(blocks) {
        let example = event?;
        let Some(rule) = rules.naming(&example) else { continue };
        match mentions.iter_mut().find(|known| known.rule.id == rule.id) {
            Some(known) => known.count += 1,
            None => mentions.push(Mention { rule, count: 1, example }),
        }
    }
    Ok(mentions)
}
