//! Known failures that are logged below warn, of which the index keeps no summary.

use foldhash::HashMap;

use super::clue::{ClueReader, ShownClue};
use super::episodes;
use super::logged::{WatchedSpans, with_episode};
use crate::analysis::digest::{Digest, LaneName, lane_of};
use crate::analysis::histogram::Histogram;
use crate::base::error::Result;
use crate::base::limits::{BELOW_WARN_MEBIBYTES, MIB};
use crate::base::stamp::{Micros, SECOND};
use crate::format::Kind;
use crate::query::{BlockRef, Event, Filter, Query, Source};

/// A record that comes later than this after the last of its kind may begin an episode, and is kept.
const MAY_BEGIN_EPISODE: Micros = 5 * SECOND;
const CELLS: usize = 1024;

pub fn clues(reader: &ClueReader, filter: &Filter, digest: &Digest, watch: &WatchedSpans) -> Result<Vec<ShownClue>> {
    let (catalog, rules) = (reader.catalog, reader.rules);
    let mut tracks: HashMap<(&str, LaneName), (Histogram, Vec<Event>, Micros)> = HashMap::default();
    // A file of one service is searched only for that service's rules.
    let (mixed, single): (Vec<_>, Vec<_>) =
        blocks(reader, filter).into_iter().partition(|at| may_be_any_service(catalog.source(at.source)));
    let services: foldhash::HashSet<&str> = single.iter().map(|at| &*catalog.source(at.source).service).collect();
    let (any_rule, their_rules) = (
        rules.below_warn(|_| true),
        rules.below_warn(|rule| services.iter().any(|service| rule.names_service(service))),
    );
    let query = || Query::new(catalog, filter);
    for event in query().matching(&any_rule).events_in(mixed).chain(query().matching(&their_rules).events_in(single)) {
        let event = event?;
        let (source, format) = (catalog.source(event.source), event.with_record(|record| record.format()));
        let Some((rule, time)) = rules.naming(&event).filter(|rule| rule.is_sought_below_warn()).zip(event.time) else {
            continue;
        };
        let lane = lane_of(source, &event);
        if is_of_unknown_service(source)
            || [&*lane.service, format, lane.pod.as_deref().unwrap_or_default()]
                .iter()
                .any(|name| rule.names_service(name))
        {
            let (times, firsts, last) =
                tracks.entry((&rule.id, lane)).or_insert((Histogram::new(CELLS), Vec::new(), Micros::MIN / 2));
            times.add(time);
            firsts.extend(((time - std::mem::replace(last, time)).abs() > MAY_BEGIN_EPISODE).then_some(event));
        }
    }
    let mut clues = Vec::new();
    for ((_, name), (times, firsts, _)) in tracks {
        let watched =
            digest.lanes.iter().find(|lane| lane.name == name).and_then(|lane| watch.of(catalog, lane, times.count()));
        for episode in watched.map_or(Vec::new(), |watched| episodes::of(&times, watched)) {
            let first =
                firsts.iter().filter(|event| event.time <= Some(episode.span.first)).max_by_key(|event| event.time);
            clues.extend(first.and_then(|event| Some((with_episode(reader.read(event)?, episode), event.clone()))));
        }
    }
    Ok(clues)
}

fn may_be_any_service(source: &Source) -> bool {
    source.member.names_programs || source.member.has_etcd_records || is_of_unknown_service(source)
}

/// A pasted excerpt or a lone klog file does not say which program wrote it.
fn is_of_unknown_service(source: &Source) -> bool {
    source.member.reading.kind == Kind::Ticket
        || source.host.is_none() && source.pod.is_none() && source.member.format == "klog"
}

/// The newest blocks of the services that the rules name, as far as the budget goes.
fn blocks(reader: &ClueReader, filter: &Filter) -> Vec<BlockRef> {
    let catalog = reader.catalog;
    let is_named = |service: &str| reader.rules.all().iter().any(|rule| rule.names_service(service));
    let is_wanted = |source: &Source| may_be_any_service(source) || is_named(&source.service);
    let wanted: Vec<bool> = catalog.sources.iter().map(|source| source.span().is_some() && is_wanted(source)).collect();
    let mut blocks: Vec<BlockRef> =
        catalog.blocks(filter).into_iter().filter(|at| wanted[at.source as usize]).collect();
    blocks.sort_by_key(|&at| std::cmp::Reverse(catalog.block_span(at).map(|span| span.last)));
    let mut bytes = 0;
    blocks.retain(|&at| {
        bytes += catalog.block(at).place.length();
        bytes / MIB <= BELOW_WARN_MEBIBYTES.most()
    });
    BELOW_WARN_MEBIBYTES.check(bytes / MIB, &catalog.notices);
    blocks
}
