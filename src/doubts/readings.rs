//! What the logs show of how far one clock is from another.

use std::collections::BTreeMap;

use memchr::memmem;

use super::solve::{Clock, Difference, TOLERANCE};
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::stamp::{HOUR, Micros, SECOND, Stamp, nearest_quarter_hours};
use crate::base::text::{self, regex};
use crate::extract::id::{self, Id, Key};
use crate::extract::links::Links;
use crate::format::{Kind, Record, timestamp};
use crate::query::{BlockRef, Catalog, Filter, Placed, Source};

/// A clock is off everywhere in a log, so a sample shows it, and the cost does not grow with the bundle.
const SAMPLED_BLOCKS: usize = 48;
const SAMPLED_REQUESTS_OF_HOST: usize = 12;
/// A request in more blocks than this is a long one, whose records are far apart on any clock.
const SHORT_REQUEST_BLOCKS: usize = 6;
/// No two zones are further apart.
const WIDEST_ZONE_GAP: Micros = 26 * HOUR;

/// The most reliable first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    InnerTimes,
    SharedRequests,
    HttpDates,
}

impl Basis {
    /// How many readings it takes to rule out a slow request.
    pub fn enough(self) -> usize {
        if self == Self::InnerTimes { 1 } else { 3 }
    }
}

pub struct Reading {
    pub basis: Basis,
    pub difference: Difference,
    /// Where and when the first clock was read.
    pub source: u32,
    pub time: Micros,
}

#[derive(Clone)]
struct Sighting {
    clock: Clock,
    source: u32,
    time: Micros,
}

impl Sighting {
    fn of(record: &Record, placed: Placed) -> Option<Self> {
        let clock = Clock::Host(placed.source.host_of(record.head.host).map(String::from));
        Some(Self { clock, source: placed.at.source, time: placed.at.time? })
    }

    fn against(&self, other: Clock, other_time: Micros, basis: Basis) -> Reading {
        let difference = Difference { clock: self.clock.clone(), ahead: self.time - other_time, other };
        Reading { basis, difference, source: self.source, time: self.time }
    }
}

pub fn all(catalog: &Catalog, filter: &Filter) -> Result<Vec<Reading>> {
    let sample = sample(catalog, filter);
    let (dates, requests) =
        rayon::join(|| http_dates(catalog, filter, &sample), || shared_requests(catalog, filter, &sample));
    Ok([inner_times(catalog, filter), requests?, dates?].into_iter().flatten().collect())
}

fn spread<T: Copy>(items: &[T], about: usize) -> Vec<T> {
    items.iter().copied().step_by(items.len().div_ceil(about).max(1)).collect()
}

/// A few blocks from across each log, the hosts taking turns.
fn sample(catalog: &Catalog, filter: &Filter) -> Vec<BlockRef> {
    let mut by_host: BTreeMap<Option<&str>, Vec<BlockRef>> = BTreeMap::new();
    for at in catalog.blocks(filter).into_iter().filter(|at| catalog.source(at.source).member.reading.kind == Kind::Log)
    {
        by_host.entry(catalog.source(at.source).host.as_deref()).or_default().push(at);
    }
    let share = (SAMPLED_BLOCKS / by_host.len().max(1)).max(2);
    by_host.values().flat_map(|blocks| spread(blocks, share)).collect()
}

/// Both stamps of such a line are from one clock, so they show a wrong zone and never a skew.
fn inner_times(catalog: &Catalog, filter: &Filter) -> Vec<Reading> {
    let read = |(number, source): (u32, &Source)| {
        let (wall, utc) = source.member.clock.wall_beside_utc.filter(|_| !source.collects_hosts)?;
        let time = source.clock.zone.instants(wall.with_year_of(Stamp::utc(utc)).micros).0;
        let zone_error = nearest_quarter_hours(time - utc);
        let is_wrong_zone =
            zone_error != 0 && zone_error.abs() <= WIDEST_ZONE_GAP && (time - utc - zone_error).abs() <= TOLERANCE;
        let own = Sighting { clock: Clock::Host(source.host.as_deref().map(String::from)), source: number, time };
        is_wrong_zone.then(|| own.against(Clock::Utc, utc, Basis::InnerTimes))
    };
    catalog.selected(filter).filter_map(read).collect()
}

fn http_dates(catalog: &Catalog, filter: &Filter, sample: &[BlockRef]) -> Result<Vec<Reading>> {
    const DATE_LENGTH: usize = "Sat, 08 Jun 2024 14:03:27 GMT".len();
    let read = |record: &Record, placed: Placed| {
        let line = text::front(record.lines[0], 1024);
        let header = &line[..memmem::find(line, b" GMT")? + 4];
        let (name, value) = header.split_at_checked(header.len().checked_sub(DATE_LENGTH)?)?;
        (name.ends_with(b"Date: ") || name.ends_with(b" date: ")).then_some(())?;
        // The header drops the fraction of its second.
        Some(Sighting::of(record, placed)?.against(
            Clock::Servers,
            timestamp::leading(value)?.0.micros + SECOND / 2,
            Basis::HttpDates,
        ))
    };
    catalog.scan(sample, filter, |block| text::contains(block, b" GMT"), read)
}

/// Compares the hosts that logged one short request, each with each.
fn shared_requests(catalog: &Catalog, filter: &Filter, sample: &[BlockRef]) -> Result<Vec<Reading>> {
    let mut hosts = catalog.selected(filter).filter_map(|(_, source)| source.host.as_deref());
    if hosts.next().is_none_or(|first| hosts.all(|other| other == first)) {
        return Ok(Vec::new());
    }
    let own = |record: &Record, placed: Placed| {
        Some((Links::of(record).own?, Sighting::of(record, placed).filter(|seen| seen.clock != Clock::Host(None))?))
    };
    let may_have_requests = |block: &[u8]| [&b"req-"[..], b"udit"].iter().any(|mark| text::contains(block, mark));
    let mut by_host: BTreeMap<Clock, Vec<Id>> = BTreeMap::new();
    for (id, seen) in catalog.scan(sample, filter, may_have_requests, own)? {
        by_host.entry(seen.clock).or_default().push(id);
    }
    let ids: foldhash::HashSet<Id> = by_host.values().flat_map(|ids| spread(ids, SAMPLED_REQUESTS_OF_HOST)).collect();
    let mut keys: Vec<Key> = ids.iter().filter_map(|id| id::key(id.uuid().as_bytes())).collect();
    keys.sort_unstable();
    let mut blocks = Vec::new();
    for &key in &keys {
        blocks.extend(
            Some(catalog.blocks_with(&[key], filter)?)
                .filter(|found| found.len() <= SHORT_REQUEST_BLOCKS)
                .unwrap_or_default(),
        );
    }
    blocks.sort_unstable();
    blocks.dedup();
    let mut found = catalog.scan(
        &blocks,
        filter,
        |bytes| id::has_uuid_with_key(bytes, &keys),
        |record, placed| own(record, placed).filter(|(id, _)| ids.contains(id)),
    )?;
    found.sort_by(|(a, first), (b, second)| {
        (a.uuid(), &first.clock, first.time).cmp(&(b.uuid(), &second.clock, second.time))
    });
    Ok(found.chunk_by(|(a, _), (b, _)| a == b).flat_map(nearest_of_each_pair).collect())
}

fn nearest_of_each_pair(request: &[(Id, Sighting)]) -> Vec<Reading> {
    let hosts: Vec<_> = request.chunk_by(|(_, a), (_, b)| a.clock == b.clock).collect();
    let nearest = |own: &[(Id, Sighting)], others: &[(Id, Sighting)]| {
        let beside = |(_, seen): &(Id, Sighting)| {
            let after = others.partition_point(|(_, other)| other.time < seen.time);
            let neighbours = others[after.saturating_sub(1)..others.len().min(after + 1)].iter();
            neighbours
                .map(|(_, other)| seen.against(other.clock.clone(), other.time, Basis::SharedRequests))
                .collect::<Vec<_>>()
        };
        own.iter().flat_map(beside).min_by_key(|reading| reading.difference.ahead.abs())
    };
    let pairs = hosts
        .iter()
        .flat_map(|own| hosts.iter().filter(|other| other[0].1.clock != own[0].1.clock).map(move |other| (own, other)));
    // Work that takes long on one host, as a live migration does, reaches the next host that much later.
    let took = hosts.iter().map(|own| own[own.len() - 1].1.time - own[0].1.time).max().unwrap_or(0);
    let is_telling = |reading: &Reading| !(TOLERANCE..=took).contains(&reading.difference.ahead.abs());
    pairs.filter_map(|(own, other)| nearest(own, other)).filter(is_telling).collect()
}

pub fn etcd_drift(catalog: &Catalog, filter: &Filter) -> Result<Option<String>> {
    let warnings = filter.at_least(Level::Warn);
    let mut blocks = catalog.blocks(&warnings);
    blocks.retain(|at| catalog.source(at.source).member.has_etcd_records);
    let blocks = spread(&blocks, SAMPLED_BLOCKS);
    let drift = |record: &Record, placed: Placed| {
        let said =
            regex!(r#"(?:against peer |remote-peer-id":")([0-9a-f]+).*(?:too high \[|clock-drift":")([0-9.hms]+)"#);
        let text = text::decode(record.text);
        let found = said.captures(&text)?;
        let host = placed.source.host_of(record.head.host).unwrap_or("a member".into());
        let (peer, drift) = (&found[1], &found[2]);
        Some(format!(
            "etcd on {host} finds the clock of member {peer} off by {drift}; if so, --skew HOST=+{drift} or -{drift} corrects that member's host"
        ))
    };
    let mentions_drift =
        |block: &[u8]| text::contains(block, b"clock drift") || text::contains(block, b"clock difference");
    Ok(catalog.scan(&blocks, &warnings, mentions_drift, drift)?.pop())
}
