//! Wrong zones and skewed clocks that the logs reveal. They are reported with the flag that corrects them, never applied.

use std::collections::BTreeMap;

use memchr::memmem;

use crate::clock::{Zone, show};
use crate::error::Result;
use crate::extract::id::{self, Id};
use crate::extract::links::Links;
use crate::format::day::DayBasis;
use crate::format::{Kind, Record, timestamp};
use crate::level::Level;
use crate::query::{BlockRef, Catalog, Filter, Placed, Source, ZoneBasis};
use crate::stamp::{HOUR, Micros, SECOND, nearest_quarter_hours};
use crate::text::{self, regex};

/// Evidence is sampled, so that its cost does not grow with the bundle.
const SAMPLED_BLOCKS: usize = 48;
/// HTTP dates are whole seconds, and requests take time.
const TOLERANCE: Micros = 3 * SECOND;

/// How far ahead of some other clock a host's records are.
struct Reading {
    source: u32,
    host: Option<String>,
    time: Micros,
    ahead: Micros,
}

/// Sentences about the clocks, the most serious first.
pub fn about_clocks(catalog: &Catalog, filter: &Filter) -> Result<Vec<String>> {
    let filter = &Filter { time: None, level: None, ..filter.clone() };
    let sample = sample(catalog, filter);
    let mut doubts: BTreeMap<Option<String>, String> = BTreeMap::new();
    let evidence = [
        (wrappers(catalog, filter), 1, "the UTC times that programs wrote inside its syslog lines"),
        (http_dates(catalog, filter, &sample)?, 3, "the Date headers in the HTTP responses that it logged"),
        (shared_ids(catalog, filter, &sample)?, 3, "other hosts' records of the same requests"),
    ];
    for (readings, enough, what) in evidence {
        let mut by_host: BTreeMap<Option<String>, Vec<Reading>> = BTreeMap::new();
        readings.into_iter().for_each(|reading| by_host.entry(reading.host.clone()).or_default().push(reading));
        for (host, mut readings) in by_host.into_iter().filter(|(_, readings)| readings.len() >= enough) {
            readings.sort_by_key(|reading| reading.ahead);
            let middle = &readings[readings.len() / 2];
            let agreeing = readings.iter().filter(|reading| (reading.ahead - middle.ahead).abs() <= TOLERANCE).count();
            if middle.ahead.abs() > TOLERANCE && agreeing * 4 >= readings.len() * 3 {
                doubts.entry(host).or_insert_with(|| correction(catalog.source(middle.source), middle, what));
            }
        }
    }
    Ok(doubts.into_values().chain(etcd_drift(catalog, filter)?).collect())
}

/// What had to be assumed for lack of evidence. This needs no reading.
pub fn assumptions(catalog: &Catalog, filter: &Filter) -> Vec<String> {
    let logs =
        || catalog.selected(filter).map(|(_, source)| source).filter(|source| source.member.reading.kind != Kind::Text);
    let files = |count: usize| text::counted(count as u64, "file");
    let unzoned = logs().filter(|source| source.zone_basis == ZoneBasis::Assumed).count();
    let guessed: Vec<&Source> = logs().filter(|source| source.year_is_guessed).collect();
    let zone = (unzoned > 0)
        .then(|| format!("nothing gives the zone of {}, so UTC is assumed; --tz ZONE sets another", files(unzoned)));
    let year = guessed.first().map(|source| {
        format!(
            "nothing gives the year of {}, so {} is taken from the modification time; --year YEAR sets another",
            files(guessed.len()),
            source.clock.year
        )
    });
    let undated = logs().filter(|source| source.member.clock.day_basis == Some(DayBasis::ModificationTime)).count();
    let day = (undated > 0).then(|| {
    format!("the lines of {} have no date, so the day is taken from the modification time; a date in the file's name or first line sets another", files(undated))
});
    zone.into_iter().chain(year).chain(day).collect()
}

fn correction(source: &Source, reading: &Reading, evidence: &str) -> String {
    let zone_error =
        Some(nearest_quarter_hours(reading.ahead)).filter(|_| source.zone_basis != ZoneBasis::Unneeded).unwrap_or(0);
    let offset = source.clock.zone.offset_at(reading.time) + zone_error;
    let zone_error = if offset.abs() <= 14 * HOUR { zone_error } else { 0 };
    let skew = reading.ahead - zone_error;
    let mut flags = Vec::new();
    if zone_error != 0 {
        flags.push(format!(
            "--tz {}{}",
            reading.host.as_ref().map_or(String::new(), |host| format!("{host}=")),
            Zone::Fixed(offset).flag_value()
        ));
    }
    if skew.abs() > TOLERANCE {
        let seconds = (skew + source.clock.skew) as f64 / 1e6;
        flags.push(format!("--skew {}={seconds:+.0}s", reading.host.as_deref().unwrap_or("'*'")));
    }
    let subject =
        reading.host.as_deref().map_or("the bundle's clock".to_owned(), |host| format!("the clock of {host}"));
    let direction = if reading.ahead > 0 { "ahead of" } else { "behind" };
    format!(
        "{subject} is {} {direction} {evidence}; {} corrects it",
        show::duration(reading.ahead.abs()),
        flags.join(" ")
    )
}

/// A few blocks from across each log, the hosts taking turns.
fn sample(catalog: &Catalog, filter: &Filter) -> Vec<BlockRef> {
    let mut by_host: BTreeMap<Option<&str>, Vec<BlockRef>> = BTreeMap::new();
    for at in catalog.blocks(filter).into_iter().filter(|at| catalog.source(at.source).member.reading.kind == Kind::Log)
    {
        by_host.entry(catalog.source(at.source).host.as_deref()).or_default().push(at);
    }
    let share = (SAMPLED_BLOCKS / by_host.len().max(1)).max(2);
    by_host.values().flat_map(|blocks| blocks.iter().copied().step_by(blocks.len().div_ceil(share))).collect()
}

fn reading(record: &Record, placed: Placed, ahead_of: Micros) -> Option<Reading> {
    let (time, host) = (placed.at.time?, placed.source.host_of(record.head.host).map(String::from));
    Some(Reading { source: placed.at.source, host, time, ahead: time - ahead_of })
}

fn wrappers(catalog: &Catalog, filter: &Filter) -> Vec<Reading> {
    let read = |(number, source): (u32, &Source)| {
        let (wall, utc) = source.member.clock.wall_beside_utc.filter(|_| !source.collects_hosts)?;
        let wall = wall.with_year_of(crate::stamp::Stamp::utc(utc)).micros;
        let ahead = source.clock.zone.instants(wall).0 - utc;
        // Both stamps are from one clock, so anything but whole quarter-hours is a delay in logging.
        let is_zone = (ahead - nearest_quarter_hours(ahead)).abs() <= TOLERANCE && ahead.abs() <= 26 * HOUR;
        is_zone.then(|| Reading { source: number, host: source.host.as_deref().map(String::from), time: utc, ahead })
    };
    catalog.selected(filter).filter_map(read).collect()
}

fn http_dates(catalog: &Catalog, filter: &Filter, sample: &[BlockRef]) -> Result<Vec<Reading>> {
    let read = |record: &Record, placed: Placed| {
        let line = text::front(record.lines[0], 1024);
        let header = &line[..memmem::find(line, b" GMT")? + 4];
        let (name, value) = header.split_at_checked(header.len().checked_sub(29)?)?;
        (name.ends_with(b"Date: ") || name.ends_with(b" date: ")).then_some(())?;
        // The header drops the fraction of its second.
        reading(record, placed, timestamp::leading(value)?.0.micros + SECOND / 2)
    };
    catalog.scan(sample, filter, |block| text::contains(block, b" GMT"), read)
}

/// Compares each host with the one that has the best evidence for its zone, over short requests that both logged.
fn shared_ids(catalog: &Catalog, filter: &Filter, sample: &[BlockRef]) -> Result<Vec<Reading>> {
    let mut hosts = catalog.selected(filter).filter_map(|(_, source)| source.host.as_deref());
    if hosts.next().is_none_or(|first| hosts.all(|other| other == first)) {
        return Ok(Vec::new());
    }
    let own = |record: &Record, placed: Placed| {
        Some((Links::of(record).own?, reading(record, placed, 0).filter(|found| found.host.is_some())?))
    };
    let mut sampled: BTreeMap<Option<String>, Vec<Id>> = BTreeMap::new();
    for (id, found) in catalog.scan(sample, filter, |_| true, own)? {
        sampled.entry(found.host).or_default().push(id);
    }
    let ids: foldhash::HashSet<Id> =
        sampled.values().flat_map(|ids| ids.iter().copied().step_by(ids.len().div_ceil(12))).collect();
    let mut blocks = Vec::new();
    for key in ids.iter().filter_map(|id| id::key(id.uuid().as_bytes())) {
        blocks.extend(Some(catalog.blocks_with(&[key], filter)?).filter(|found| found.len() <= 6).unwrap_or_default());
    }
    blocks.sort_unstable();
    blocks.dedup();
    let mut found = catalog.scan(
        &blocks,
        filter,
        |_| true,
        |record, placed| own(record, placed).filter(|(id, _)| ids.contains(id)),
    )?;
    found.sort_by(|(a, first), (b, second)| (a.uuid(), first.time).cmp(&(b.uuid(), second.time)));
    let mut readings = Vec::new();
    for request in found.chunk_by(|(a, _), (b, _)| a == b) {
        let trust = |found: &&Reading| {
            (catalog.source(found.source).zone_basis != ZoneBasis::Assumed, std::cmp::Reverse(found.host.clone()))
        };
        let all = || request.iter().map(|(_, found)| found);
        let Some(reference) = all().max_by_key(trust) else { continue };
        let nearest = |other: &Reading| {
            all()
                .filter(|found| found.host == reference.host)
                .map(|found| other.time - found.time)
                .min_by_key(|gap| gap.abs())
        };
        let mut others: Vec<Reading> = all()
            .filter(|other| other.host != reference.host)
            .filter_map(|other| Some(Reading { host: other.host.clone(), ahead: nearest(other)?, ..*other }))
            .collect();
        others.sort_by_key(|other| (other.host.clone(), other.ahead.abs()));
        others.dedup_by(|a, b| a.host == b.host);
        readings.extend(others);
    }
    Ok(readings)
}

fn etcd_drift(catalog: &Catalog, filter: &Filter) -> Result<Option<String>> {
    let warnings = filter.at_least(Level::Warn);
    let mut blocks = catalog.blocks(&warnings);
    blocks.retain(|at| catalog.source(at.source).member.has_etcd_records);
    blocks = blocks.iter().copied().step_by(blocks.len().div_ceil(SAMPLED_BLOCKS).max(1)).collect();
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
