//! The hot loop: one pass over a block's records that notes all that the index keeps of them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::slices::Slicer;
use super::summary::SummaryBuilder;
use crate::base::stamp::{DAY, HOUR, MINUTE, Micros, Stamp, TimeBase};
use crate::base::text;
use crate::extract::id::{self, Key};
use crate::extract::links;
use crate::format::{Kind, Reading, Record, for_each_record, for_each_surveyed_record};
use crate::knowledge::programs::Programs;
use crate::store::manifest::{Block, ClockNotes, LineHost};
use crate::store::name_filter;
use crate::store::summary::Summary;
use crate::store::warnings::{Warnings, warning_in};

/// A clock is put back once a year, so more steps in one block are only records out of order.
const STEPS_BACK_PER_BLOCK: usize = 64;

/// A block as parsed by itself: lines and New Years are counted from its own start.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ParsedBlock {
    pub block: Block,
    /// `None` for a block of NULs.
    pub ends_in_newline: Option<bool>,
    /// Of all its bytes, in a log that may go on growing.
    pub hash: Option<u64>,
    /// Each with its number of records.
    pub formats: Vec<(Cow<'static, str>, u64)>,
    pub has_system_records: bool,
    pub names_programs: bool,
    pub has_access_lines: bool,
    pub hosts: Vec<LineHost>,
    #[serde(skip)]
    host_positions: foldhash::HashMap<Box<[u8]>, usize>,
    /// The programs that its lines name, each with its number of records.
    pub programs: Vec<(Box<str>, u64)>,
    pub clock: ClockNotes,
    pub yearless: Option<(Micros, Micros)>,
    pub first_dated: Option<Micros>,
    pub last_dated: Option<Micros>,
}

/// Whether a wall clock that shows `previous` and then `next` may have been put back for the winter.
#[inline]
pub fn steps_back(previous: Stamp, next: Stamp) -> bool {
    if previous.time_base == next.time_base && next.micros > previous.micros - MINUTE {
        return false;
    }
    let at_night = (next.micros + 2 * HOUR).rem_euclid(DAY) < 6 * HOUR;
    at_night && (MINUTE..=2 * HOUR).contains(&(previous.micros - next.micros).rem_euclid(DAY))
}

pub fn clock_only(block: &[u8], reading: Reading) -> ParsedBlock {
    let mut parsed = ParsedBlock::default();
    parsed.block.newlines = for_each_record(block, reading, |record| parsed.note(record));
    parsed
}

/// All that the index keeps of a block.
pub struct Summarised {
    pub parsed: ParsedBlock,
    pub summary: Summary,
    /// Those of its IDs.
    pub keys: Vec<Key>,
    pub names: Option<Vec<u8>>,
}

pub fn fully(block: &[u8], reading: Reading, programs: &Programs) -> Summarised {
    let (mut parsed, mut tally) = (ParsedBlock::default(), SummaryBuilder::new(programs));
    let (mut slicer, mut keys) = (Slicer::new(block, reading), Vec::new());
    let (mut warnings, lists_events) = (Vec::new(), reading.lists_events());
    let newlines = id::collect_keys(block, &mut keys);
    // A ticket is repaired, so its bytes say nothing of the names in its records.
    let names = (reading.kind != Kind::Ticket).then(|| name_filter::of(block, newlines.is_some())).flatten();
    parsed.block.newlines = for_each_surveyed_record(block, newlines.as_deref(), reading, &mut |record| {
        parsed.note(record);
        slicer.note(record);
        if lists_events {
            warnings.extend(warning_in(record));
        }
        if let Some(stamp) = record.stamp {
            tally.note(record, stamp);
        }
        if let Some((_, rpc_id)) = links::rpc(record) {
            keys.extend(id::key(rpc_id));
        }
    });
    let slices = slicer.finish(parsed.block.newlines);
    let named = tally.summary.lanes.iter().filter(|lane| !lane.program.is_empty());
    parsed.programs = named
        .map(|lane| (lane.program.as_str().into(), lane.runs.iter().map(|run| u64::from(run.records)).sum()))
        .collect();
    Summarised {
        parsed,
        summary: Summary { slices, warnings: Warnings::pack(&warnings), ..tally.finish() },
        keys,
        names,
    }
}

impl ParsedBlock {
    #[inline(always)]
    fn note(&mut self, record: &Record) {
        let head = record.head;
        self.block.records += 1;
        self.block.levels |= record.level.map_or(0, |level| 1 << level as u8);
        if let Some(syntax) = head.syntax {
            match self.formats.iter_mut().find(|(known, _)| std::ptr::eq(&**known, syntax.name)) {
                Some((_, records)) => *records += 1,
                None => self.formats.push((syntax.name.into(), 1)),
            }
        }
        self.has_system_records |= head.system_text.is_some();
        self.names_programs |= !head.program.is_empty();
        self.has_access_lines |= head.http.is_some() && record.is_access_line();
        if !head.host.is_empty() {
            self.note_host(head.host, head.program == b"kubelet", u64::from(record.line));
        }
        let Some(stamp) = record.stamp else {
            return self.block.has_timeless_records = true;
        };
        self.block.ranges.include(stamp);
        self.note_year(stamp);
        if stamp.time_base != TimeBase::Utc {
            self.clock.implies_utc |= head.implies_utc;
            let (_, last) = self.clock.wall.get_or_insert((stamp, stamp));
            if steps_back(std::mem::replace(last, stamp), stamp) && self.clock.steps_back.len() < STEPS_BACK_PER_BLOCK {
                self.clock.steps_back.push((u64::from(record.line), stamp));
            }
        } else if let Some(wall) = head.written.filter(|wall| wall.time_base != TimeBase::Utc && head.http.is_none()) {
            self.clock.wall_beside_utc = Some((wall, stamp.micros));
        }
    }

    fn note_host(&mut self, name: &[u8], is_kubelet: bool, line: u64) {
        let position = match &self.hosts[..] {
            [only] if only.name.as_bytes() == name => 0,
            _ => *self.host_positions.entry(name.into()).or_insert(self.hosts.len()),
        };
        match self.hosts.get_mut(position) {
            Some(host) => {
                (host.records, host.last_line, host.has_kubelet) =
                    (host.records + 1, line, host.has_kubelet || is_kubelet)
            }
            None => self.hosts.push(LineHost {
                name: text::decode(name).into(),
                records: 1,
                first_line: line,
                last_line: line,
                has_kubelet: is_kubelet,
            }),
        }
    }

    #[inline]
    fn note_year(&mut self, stamp: Stamp) {
        if stamp.time_base == TimeBase::Yearless {
            self.yearless.get_or_insert((stamp.micros, 0)).1 = stamp.micros;
        } else {
            self.first_dated = self.first_dated.or(Some(stamp.micros));
            self.last_dated = Some(stamp.micros);
        }
        if let (None, Some((_, yearless)), Some(dated)) = (self.clock.year_anchor, self.yearless, self.last_dated) {
            self.clock.year_anchor = anchor(yearless, dated);
        }
    }
}

/// Pairs a year-less stamp with a dated neighbour, unless they are too far apart in the calendar to share a year.
pub fn anchor(yearless: Micros, dated: Micros) -> Option<(Micros, Micros)> {
    let distance = crate::base::stamp::in_year(yearless, crate::base::stamp::nearest_year(yearless, dated)) - dated;
    (distance.abs() < 60 * DAY).then_some((yearless, dated))
}
