//! Where can parsing start again inside a block? A query then parses only the slices that can hold its answer.

use crate::base::level::Level;
use crate::base::limits::KIB;
use crate::format::{Framing, Kind, Reading, Record};
use crate::store::summary::Slice;

/// Parsing this much for one record costs about as much as opening its block.
const LONGEST_SLICE_BYTES: u32 = 8 * KIB as u32;
/// Skipping less than this between two problems saves less than the index would pay for it.
const SHORTEST_GAP_BYTES: u32 = KIB as u32;

/// A record's place in its block.
#[derive(Clone, Copy, Default)]
struct Position {
    offset: u32,
    line: u32,
    records_before: u32,
}

pub struct Slicer<'a> {
    block: &'a [u8],
    slices: Vec<Slice>,
    start: Position,
    has_problems: bool,
    records: u32,
    has_seen_stamp: bool,
    /// A record of the open slice takes its time from a neighbour, or shares its line.
    has_dependants: bool,
    is_a_list: bool,
    can_be_sliced: bool,
}

impl<'a> Slicer<'a> {
    pub fn new(block: &'a [u8], reading: Reading) -> Self {
        let can_be_sliced =
            reading.kind != Kind::Ticket && matches!(reading.framing, Framing::Lines | Framing::Events { .. });
        let is_a_list = reading.lists_events();
        let (slices, start, has_problems, records, has_seen_stamp, has_dependants) = Default::default();
        Self { block, slices, start, has_problems, records, has_seen_stamp, has_dependants, is_a_list, can_be_sliced }
    }

    #[inline]
    pub fn note(&mut self, record: &Record) {
        let offset = record.text.as_ptr().addr().wrapping_sub(self.block.as_ptr().addr());
        // A line that was joined from fragments, or a New Year, ties a record to what stands around it.
        let is_past_new_year = record.head.stamp.is_some() && record.stamp != record.head.stamp;
        if offset > self.block.len() || is_past_new_year {
            self.can_be_sliced = false;
            return;
        }
        let is_problem = record.level >= Some(Level::Warn);
        let is_due = is_problem != self.has_problems || offset as u32 - self.start.offset >= LONGEST_SLICE_BYTES;
        if is_due && self.can_start_slice(record, offset) {
            self.close(Position { offset: offset as u32, line: record.line, records_before: self.records });
        }
        self.has_problems |= is_problem;
        self.has_seen_stamp |= record.head.stamp.is_some();
        self.has_dependants |=
            record.head.stamp.is_none() || record.line - self.start.line != self.records - self.start.records_before;
        self.records += 1;
    }

    /// A record with no time takes its neighbour's, so each slice needs a stamp of its own.
    fn can_start_slice(&self, record: &Record, offset: usize) -> bool {
        self.has_seen_stamp && record.head.stamp.is_some() && self.block[..offset].ends_with(b"\n")
    }

    fn close(&mut self, end: Position) {
        let start = std::mem::replace(&mut self.start, end);
        let bytes = end.offset - start.offset;
        let has_problems = std::mem::take(&mut self.has_problems) || bytes < SHORTEST_GAP_BYTES;
        let (newlines, records) = (end.line - start.line, end.records_before - start.records_before);
        let is_line_by_line = !std::mem::take(&mut self.has_dependants) && newlines == records;
        let has_separate_records = is_line_by_line || self.is_a_list;
        match self.slices.last_mut() {
            Some(last) if has_problems && last.may_have_problems && last.bytes + bytes <= LONGEST_SLICE_BYTES => {
                (last.bytes, last.newlines, last.records) =
                    (last.bytes + bytes, last.newlines + newlines, last.records + records);
                last.has_separate_records &= has_separate_records;
            }
            _ => self.slices.push(Slice {
                bytes,
                newlines,
                records,
                may_have_problems: has_problems,
                has_separate_records,
            }),
        }
    }

    /// None if the block can only be parsed whole.
    pub fn finish(mut self, newlines: u32) -> Vec<Slice> {
        if !self.can_be_sliced || self.start.offset == 0 {
            return Vec::new();
        }
        self.close(Position { offset: self.block.len() as u32, line: newlines, records_before: self.records });
        self.slices
    }
}
