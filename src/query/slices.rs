//! Which parts of a block have to be parsed for a query?

use std::ops::{Range, RangeInclusive};

use crate::store::summary::Slice;

/// What a query can tell of a slice without parsing it.
#[derive(Clone, Copy)]
pub enum Narrowing<'a> {
    Nothing,
    /// False for bytes in which no record can match.
    ByBytes(&'a dyn Fn(&[u8]) -> bool),
    /// False for lines of the file among which no wanted record starts.
    ByLines(&'a dyn Fn(RangeInclusive<u64>) -> bool),
}

/// Neighbouring slices, which are parsed in one go.
pub struct Part {
    pub bytes: Range<usize>,
    pub first_line: u64,
    pub records_before: u32,
}

/// What must be read in order to find the wanted parts. `None` for all of the block.
pub fn needed_bytes(
    first_line: u64,
    slices: &[Slice],
    wants_only_problems: bool,
    narrowing: Narrowing,
) -> Option<Vec<Range<usize>>> {
    let unread = if let Narrowing::ByBytes(_) = narrowing { Narrowing::Nothing } else { narrowing };
    let parts = || wanted_parts(&[], first_line, slices, wants_only_problems, unread).into_iter();
    (!slices.is_empty()).then(|| parts().map(|part| part.bytes).collect())
}

pub fn wanted_parts(
    block: &[u8],
    first_line: u64,
    slices: &[Slice],
    wants_only_problems: bool,
    narrowing: Narrowing,
) -> Vec<Part> {
    let whole = [Slice { bytes: block.len() as u32, newlines: u32::MAX, records: 0, may_have_problems: true }];
    let mut parts: Vec<Part> = Vec::new();
    let (mut start, mut first_line, mut records_before) = (0, first_line, 0);
    for slice in if slices.is_empty() { &whole } else { slices } {
        let (end, last_line) = (start + slice.bytes as usize, first_line + u64::from(slice.newlines));
        let may_hold_answer = || match narrowing {
            Narrowing::Nothing => true,
            Narrowing::ByBytes(may_match) => may_match(&block[start..end]),
            Narrowing::ByLines(is_wanted) => is_wanted(first_line..=last_line),
        };
        if (slice.may_have_problems || !wants_only_problems) && may_hold_answer() {
            match parts.last_mut() {
                Some(part) if part.bytes.end == start => part.bytes.end = end,
                _ => parts.push(Part { bytes: start..end, first_line, records_before }),
            }
        }
        (start, first_line, records_before) = (end, last_line, records_before + slice.records);
    }
    parts
}
