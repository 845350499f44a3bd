//! Entry points for this repository's benchmarks and fuzz targets. They may change in any release.

use std::io::Read;

use crate::format::journal::JournalText;
use crate::format::{Kind, Reading};

pub use crate::extract::scan::survey;

/// All that indexing does to one block of a log. Returns the number of records.
pub fn index_block(block: &[u8]) -> u32 {
    crate::ingest::summarise::fully(block, Reading::default(), &mut Vec::new()).0.block.records
}

/// Finds each line's format and reads its header. Returns how many have one.
pub fn read_headers(lines: &[&[u8]]) -> usize {
    let arena = bumpalo::Bump::new();
    let (parser, mut head) =
        (crate::format::peel::Parser { reading: Reading::default(), arena: &arena }, Default::default());
    let mut headed = 0;
    for line in lines {
        parser.parse(line, &mut head);
        headed += usize::from(std::hint::black_box(&head).syntax.is_some());
    }
    headed
}

/// Reads bytes in every way that a file can be read, and panics if a line is lost or a cut changes the records.
pub fn check_text(bytes: &[u8]) {
    for kind in [Kind::Log, Kind::Text] {
        super::invariants::check(bytes, kind);
    }
}

/// Repairs bytes as a ticket, and panics if a line is lost.
pub fn check_ticket(bytes: &[u8]) {
    super::invariants::check(bytes, Kind::Ticket);
}

/// Reads bytes as a binary or exported journal.
pub fn read_journal(bytes: &[u8]) {
    let _ = std::io::copy(&mut JournalText::new(bytes).take(1 << 26), &mut std::io::sink());
}
