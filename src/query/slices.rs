//! Which parts of a block have to be parsed for a query?

use std::ops::Range;

use crate::format::{Reading, boundary};
use crate::store::summary::Slice;

/// What a query can tell of some records without parsing them.
#[derive(Clone, Copy)]
pub enum Narrowing<'a> {
    Nothing,
    /// False for bytes in which no record can match.
    ByBytes(&'a dyn Fn(&[u8]) -> bool),
    /// The lines of the file on which the wanted records start, in order.
    ToLines(&'a [u64]),
}

/// Neighbouring records, which are parsed in one go.
pub struct Part {
    pub bytes: Range<usize>,
    pub first_line: u64,
    pub records_before: u32,
}

/// What is asked of one block.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub first_line: u64,
    /// Empty if the block can only be parsed whole.
    pub slices: &'a [Slice],
    pub wants_only_problems: bool,
    pub narrowing: Narrowing<'a>,
}

impl Narrowing<'_> {
    fn admits_lines(self, lines: Range<u64>) -> bool {
        let Self::ToLines(wanted) = self else { return true };
        wanted.get(wanted.partition_point(|&line| line < lines.start)).is_some_and(|&line| line < lines.end)
    }

    fn admits_bytes(self, bytes: &[u8]) -> bool {
        if let Self::ByBytes(may_match) = self { may_match(bytes) } else { true }
    }
}

impl<'a> Selection<'a> {
    /// What must be read in order to find the wanted parts. `None` for all of the block.
    pub fn needed_bytes(self) -> Option<Vec<Range<usize>>> {
        let mut parts = Vec::new();
        self.wanted_slices().for_each(|(part, _)| add(&mut parts, part));
        (!self.slices.is_empty()).then(|| parts.into_iter().map(|part| part.bytes).collect())
    }

    pub fn parts(self, block: &[u8], reading: Reading) -> Vec<Part> {
        let mut parts = Vec::new();
        if self.slices.is_empty() && self.narrowing.admits_bytes(block) {
            parts.push(Part { bytes: 0..block.len(), first_line: self.first_line, records_before: 0 });
        }
        for (part, slice) in
            self.wanted_slices().filter(|(part, _)| self.narrowing.admits_bytes(&block[part.bytes.clone()]))
        {
            if slice.has_separate_records && !matches!(self.narrowing, Narrowing::Nothing) {
                self.add_wanted_records(&mut parts, block, part, reading);
            } else {
                add(&mut parts, part);
            }
        }
        parts
    }

    fn wanted_slices(self) -> impl Iterator<Item = (Part, &'a Slice)> {
        let placed = self.slices.iter().scan((0, self.first_line, 0), |next, slice| {
            let (start, first_line, records_before) = *next;
            *next =
                (start + slice.bytes as usize, first_line + u64::from(slice.newlines), records_before + slice.records);
            Some((Part { bytes: start..next.0, first_line, records_before }, slice))
        });
        placed.filter(move |(part, slice)| {
            // The last line of a block may have no end.
            let lines =
                part.first_line..part.first_line + u64::from(slice.newlines) + u64::from(!slice.has_separate_records);
            (slice.may_have_problems || !self.wants_only_problems) && self.narrowing.admits_lines(lines)
        })
    }

    fn add_wanted_records(self, parts: &mut Vec<Part>, block: &[u8], slice: Part, reading: Reading) {
        let (mut start, mut first_line) = (slice.bytes.start, slice.first_line);
        let ends = boundary::ends_of_separate_records(&block[slice.bytes.clone()], reading);
        for (end, records_before) in ends.map(|end| slice.bytes.start + end).zip(slice.records_before..) {
            if self.narrowing.admits_lines(first_line..first_line + 1)
                && self.narrowing.admits_bytes(&block[start..end])
            {
                add(parts, Part { bytes: start..end, first_line, records_before });
            }
            first_line +=
                if reading.lists_events() { memchr::memchr_iter(b'\n', &block[start..end]).count() as u64 } else { 1 };
            start = end;
        }
    }
}

fn add(parts: &mut Vec<Part>, part: Part) {
    match parts.last_mut() {
        Some(last) if last.bytes.end == part.bytes.start => last.bytes.end = part.bytes.end,
        _ => parts.push(part),
    }
}
