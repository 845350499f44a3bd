//! How many records are there, by what, and how are a field's values distributed?

mod distribution;
mod groups;

use std::cmp::Reverse;

use rayon::prelude::*;

pub use distribution::Distribution;
use groups::{Groups, Tallies};

use crate::base::error::{Error, Result};
use crate::base::limits::GROUPS_BYTES;
use crate::base::notice::Cap;
use crate::base::stamp::Micros;
use crate::clock::Zone;
use crate::format::Record;
use crate::format::fields::Value;
use crate::query::field::{Field, Subject};
use crate::query::{BlockRef, Catalog, Event, Filter, Overlaps, Placed, Query, RecordRef};

/// Enough to see whether the largest value is alone.
const LARGEST_RECORDS: usize = 5;
/// So many blocks, or merged events, are counted in parallel before their counts are added up.
const BLOCKS_PER_BATCH: usize = 128;
const EVENTS_PER_BATCH: usize = 8192;

pub struct Question<'a> {
    pub catalog: &'a Catalog,
    pub filter: &'a Filter,
    pub by: &'a [Field],
    pub of: Option<&'a Field>,
    /// The length of the intervals, and the zone whose midnight they start from.
    pub every: Option<(Micros, &'a Zone)>,
}

pub struct Group {
    pub time: Option<Micros>,
    /// One for each of the question's fields; null where records lack it.
    pub by: Vec<serde_json::Value>,
    pub count: u64,
    pub values: Option<Box<Distribution>>,
}

pub struct Answer {
    /// By time, and then the largest first.
    pub groups: Vec<Group>,
    /// Also of the groups that are not listed.
    pub records: u64,
    /// The records with the largest values.
    pub largest: Vec<(f64, Event)>,
    /// Records that have the field, but not as a number.
    pub not_numbers: u64,
    pub values_are_seconds: bool,
}

/// What one thread has counted.
#[derive(Default)]
struct Count {
    tallies: Tallies,
    extras: Extras,
    key: Vec<u8>,
}

#[derive(Default)]
struct Extras {
    largest: Vec<(f64, RecordRef)>,
    not_numbers: u64,
    has_durations: bool,
}

impl Extras {
    fn offer(&mut self, value: f64, at: RecordRef) {
        let place = self.largest.partition_point(|known| (known.0, Reverse(known.1)) > (value, Reverse(at)));
        if place < LARGEST_RECORDS {
            self.largest.insert(place, (value, at));
            self.largest.truncate(LARGEST_RECORDS);
        }
    }

    fn absorb(&mut self, other: Self) {
        other.largest.into_iter().for_each(|(value, at)| self.offer(value, at));
        self.not_numbers += other.not_numbers;
        self.has_durations |= other.has_durations;
    }
}

/// A group's key as it is encoded: its interval, and each field's text with whether that is JSON.
type Key<'k> = (Option<Micros>, Vec<Option<(bool, std::borrow::Cow<'k, str>)>>);

impl Question<'_> {
    pub fn answer(&self, listed: Cap) -> Result<Answer> {
        let (catalog, overlaps) = (self.catalog, Overlaps::new(self.catalog, self.filter));
        let timed = catalog.blocks(self.filter).into_iter().filter(|&at| catalog.block_span(at).is_some());
        let (mirrored, plain): (Vec<BlockRef>, Vec<BlockRef>) = timed.partition(|&at| overlaps.may_hold_copies(at));
        let (mut groups, mut extras) = (Groups::new(GROUPS_BYTES), Extras::default());
        let mut absorb = |counts: Vec<Count>| {
            counts.into_iter().try_for_each(|count| {
                extras.absorb(count.extras);
                groups.absorb(count.tallies).map_err(Error::temporary)
            })
        };
        let (_pass, filter) = (catalog.begin_pass(&plain), self.filter.for_fields(self.by.iter().chain(self.of)));
        for batch in plain.chunks(BLOCKS_PER_BATCH) {
            absorb(batch.par_iter().map(|&at| self.count_block(at, &filter)).collect::<Result<_>>()?)?;
        }
        // Only the merge can tell an event from its copies.
        let mut events = Query::new(catalog, self.filter).events_in(mirrored).peekable();
        while events.peek().is_some() {
            let batch: Vec<Event> = events.by_ref().take(EVENTS_PER_BATCH).collect::<Result<_>>()?;
            absorb(batch.par_chunks(EVENTS_PER_BATCH / 16).map(|events| self.count_events(events)).collect())?;
        }
        let (groups, records) = self.largest_groups(groups, listed)?;
        let events = catalog.fetch(extras.largest.iter().map(|(_, at)| *at))?;
        Ok(Answer {
            groups,
            records,
            largest: extras.largest.iter().filter_map(|(value, at)| Some((*value, events.get(at)?.clone()))).collect(),
            not_numbers: extras.not_numbers,
            values_are_seconds: extras.has_durations || self.of == Some(&Field::HttpSeconds),
        })
    }

    fn count_block(&self, at: BlockRef, filter: &Filter) -> Result<Count> {
        let mut count = Count::default();
        self.catalog.visit(at, filter, |record, placed| self.add(record, placed, &mut count)).map(|()| count)
    }

    fn count_events(&self, events: &[Event]) -> Count {
        let mut count = Count::default();
        for event in events {
            event.with_record(|record| self.add(record, event.placed(self.catalog.source(event.source)), &mut count));
        }
        count
    }

    fn add(&self, record: &Record, placed: Placed, count: &mut Count) {
        let Some(time) = placed.at.time else { return };
        let subject = Subject { record, placed, extractors: &self.filter.extractors };
        let number = match self.of.map(|field| field.value(subject)) {
            None => None,
            Some(None) => return,
            Some(Some(value)) => {
                let Some(number) = value.number() else { return count.extras.not_numbers += 1 };
                count.extras.has_durations |= value.is_duration();
                count.extras.offer(number, placed.at);
                Some(number)
            }
        };
        let part = |field: &Field| match field.value(subject)? {
            Value::Text(text) => Some((false, text)),
            other => Some((true, other.text().into_owned().into())),
        };
        let key: Key =
            (self.every.map(|(length, zone)| interval_start(time, length, zone)), self.by.iter().map(part).collect());
        count.key.clear();
        count.key = postcard::to_extend(&key, std::mem::take(&mut count.key)).unwrap_or_default();
        let tally = match count.tallies.get_mut(&count.key[..]) {
            Some(tally) => tally,
            None => count.tallies.entry(count.key[..].into()).or_default(),
        };
        tally.count += 1;
        number.into_iter().for_each(|number| tally.values.get_or_insert_default().add(number));
    }

    /// The groups to list, and the number of records in all groups.
    fn largest_groups(&self, groups: Groups, listed: Cap) -> Result<(Vec<Group>, u64)> {
        let (mut kept, mut all, mut records) = (Vec::new(), 0, 0);
        let take = |part: Tallies| {
            (all, records) = (all + part.len(), records + part.values().map(|tally| tally.count).sum::<u64>());
            kept.extend(part);
            kept.sort_by(|(a_key, a), (b_key, b)| b.count.cmp(&a.count).then_with(|| a_key.cmp(b_key)));
            kept.truncate(listed.most());
        };
        groups.finish(take).map_err(Error::temporary)?;
        listed.check(all, &self.catalog.notices);
        let mut groups: Vec<Group> = kept.into_iter().map(|(key, tally)| group(&key, tally)).collect();
        groups.sort_by_key(|group| group.time);
        Ok((groups, records))
    }
}

pub fn interval_start(time: Micros, length: Micros, zone: &Zone) -> Micros {
    let offset = zone.offset_at(time);
    let wall = (time + offset).div_euclid(length) * length;
    // In the hour that autumn repeats, each pass has intervals of its own.
    if zone.offset_at(wall - offset) == offset { wall - offset } else { zone.instants(wall).0 }
}

fn group(key: &[u8], mut tally: groups::Tally) -> Group {
    let (time, parts): Key = postcard::from_bytes(key).unwrap_or_default();
    let json = |part: Option<(bool, std::borrow::Cow<str>)>| match part {
        None => serde_json::Value::Null,
        Some((true, json)) => Value::Json(&json).to_json(),
        Some((false, text)) => text.into(),
    };
    tally.values.iter_mut().for_each(|values| values.settle());
    Group { time, by: parts.into_iter().map(json).collect(), count: tally.count, values: tally.values }
}
