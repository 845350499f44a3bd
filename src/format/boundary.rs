//! Finds where a file can be cut so that its pieces parse to the same records as the whole.
//!
//! The search starts in the middle of a file, with no knowledge of the record that is open there, so it takes only
//! a line that no record could accept under the rules in `records`.

use bumpalo::Bump;
use rayon::iter::Either;

use super::head::Head;
use super::lines::{FRAGMENT_GAP, Lines};
use super::peel::Parser;
use super::records::RELAY_WINDOW;
use super::syntax::Role;
use super::{Framing, Kind, Reading, crash};
use crate::base::stamp::Micros;
use crate::base::text;

/// The start of a line in `bytes` that surely starts a record. `bytes` may begin and end in mid-line.
pub fn find(bytes: &[u8], reading: Reading) -> Option<usize> {
    match reading.framing {
        Framing::Lines => find_line(bytes, reading),
        Framing::JournalEntries => super::journal_entries::starts(bytes).next(),
        Framing::Events { indent } => super::kubernetes_events::next_item(bytes, indent),
        Framing::JsonEntries(opening) => opening.next_entry(bytes),
        Framing::Rows(columns) => columns.next_row(bytes),
    }
}

fn find_line(bytes: &[u8], reading: Reading) -> Option<usize> {
    let start = memchr::memchr(b'\n', bytes)? + 1;
    let whole_lines = &bytes[start..=memchr::memrchr(b'\n', bytes)?];
    let arena = Bump::new();
    let mut lines = Lines::cautious(whole_lines, Parser { reading, arena: &arena });
    let (mut previous, mut head) = (Head::default(), Head::default());
    let mut seen = LinesSeen::default();
    while let Some((place, number)) = lines.next_physical(&mut head) {
        let starts_line = place.start > 0 && whole_lines[place.start - 1] == b'\n';
        seen.note(&head);
        if starts_line && seen.allows_cut(&previous, &head, number as usize, reading.kind) {
            return Some(start + place.start);
        }
        seen.stamp = !head.ends_stream && (seen.stamp || head.stamp.is_some());
        if head.partial {
            seen.last_partial = number as usize;
        }
        std::mem::swap(&mut previous, &mut head);
    }
    None
}

#[derive(Default)]
struct LinesSeen {
    /// Lines without a time take their neighbour's, so each piece needs a stamp of its own.
    stamp: bool,

    /// Starts at 0 because the line before the search might have been a fragment.
    last_partial: usize,
    /// The earliest and latest write since the last header or crash, which take any line written right after them.
    unclaimed: Option<(Micros, Micros)>,
}

impl LinesSeen {
    fn note(&mut self, head: &Head) {
        if head.headed && head.syntax.is_some_and(|syntax| !syntax.relays) || crash::opening(head.message).is_some() {
            self.unclaimed = None;
        } else if let Some(now) = head.written.map(|stamp| stamp.micros) {
            self.unclaimed = Some(self.unclaimed.map_or((now, now), |(first, last)| (first.min(now), last.max(now))));
        }
    }

    fn allows_cut(&self, previous: &Head, head: &Head, number: usize, kind: Kind) -> bool {
        if (head.from_runtime || previous.from_runtime) && number <= self.last_partial + FRAGMENT_GAP + 2
            || head.partial
            || head.follows_tab
        {
            return false;
        }
        let last_line = previous.message.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let plain = !crash::is_telltale(last_line) && !crash::is_telltale(head.message);
        let Some(syntax) = head.syntax else {
            let claimable = head.message.starts_with(b"--")
                || head.message.starts_with(b"Trace[")
                || !head.message.first().is_some_and(u8::is_ascii);
            return kind == Kind::Opaque || kind != Kind::Log && plain && !claimable;
        };
        if kind == Kind::Log && !(self.stamp && head.stamp.is_some()) {
            return false;
        }
        // An indented line that repeats a header may follow any wrapper's.
        let other_writer = previous.syntax.is_some()
            && !text::same(previous.writer, head.writer)
            && (head.wrapped && previous.wrapped || !head.repeats);
        if head.repeats {
            let apart =
                previous.stamp.zip(head.stamp).is_some_and(|(a, b)| (a.micros - b.micros).abs() > 2 * RELAY_WINDOW);
            return other_writer || previous.repeats && apart;
        }
        let timed_out = self.unclaimed.is_some_and(|(first, last)| last - first > RELAY_WINDOW);
        other_writer || syntax.role == Role::Program && !syntax.relays || plain && (head.headed || timed_out)
    }
}

/// Where each record ends, in bytes that are known to hold a list of Events or else one record a line.
pub fn ends_of_separate_records(bytes: &[u8], reading: Reading) -> impl Iterator<Item = usize> {
    match reading.framing {
        Framing::Events { indent } => Either::Left(super::kubernetes_events::record_ends(bytes, indent)),
        _ => Either::Right(memchr::memchr_iter(b'\n', bytes).map(|newline| newline + 1)),
    }
}
