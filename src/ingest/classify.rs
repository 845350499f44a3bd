//! Decides from a member's name and first bytes how to read it.

use super::Settings;
use crate::bundle::{Entry, facts, layout};
use crate::format::day::AssumedDay;
use crate::format::sniff::{self, Expectation};
use crate::format::syntax::section;
use crate::format::{Kind, Reading, journal};
use crate::limits::{KIB, SAMPLE_BYTES, TICKET_BYTES};
use crate::store::manifest::Member;
use crate::text::{contains, front};

/// What has to be done to a member's bytes before they are lines of text.
pub enum Conversion {
    Journal,
    /// Lines end in a carriage return alone, as on old Macs.
    CarriageReturns,
}

pub fn conversion(sample: &[u8]) -> Option<Conversion> {
    let start = front(sample, 16 * KIB);
    if journal::is_journal(sample) {
        return Some(Conversion::Journal);
    }
    let only_returns = memchr::memchr(b'\n', sample).is_none() && memchr::memchr(b'\r', start).is_some();
    (only_returns && !is_binary(start)).then_some(Conversion::CarriageReturns)
}

/// The member as far as its start shows it. `sample` has no leading NULs.
pub fn member(entry: Entry, sample: &[u8], is_whole_bundle: bool, settings: &Settings) -> Member {
    let sample = front(sample, SAMPLE_BYTES);
    let mut member = Member { excerpt: facts::excerpt(&entry.path, sample), ..Member::default() };
    // An archive's top folder is still on the path here, and a user's glob will not have it.
    let below_top = entry.path.split_once('/').map_or("", |(_, rest)| rest);
    let forced = settings.formats.iter().rev().find(|(glob, _)| glob.is_match(&entry.path) || glob.is_match(below_top));
    let forced = forced.map(|(_, reading)| *reading);
    let after_garbage = is_binary(front(sample, 16 * KIB)).then(|| log_after_garbage(sample));
    if sample.is_empty() {
        member.skipped = Some("empty".into());
    } else if forced.is_none() && after_garbage == Some(None) {
        member.skipped = Some("binary".into());
    } else {
        let sample = after_garbage.flatten().unwrap_or(sample);
        let expectation = match &entry.path {
            _ if after_garbage.is_some() => Expectation::Log,
            path if layout::is_named_as_log(path) => Expectation::Log,
            path if is_whole_bundle || layout::may_be_a_note(path) => Expectation::Anything,
            _ => Expectation::Text,
        };
        // A collector's note of the date starts with a time, and is no log.
        let is_note = member.excerpt.is_some() && expectation != Expectation::Log;
        let day =
            (expectation != Expectation::Text).then(|| AssumedDay::of(sample, &entry.path, entry.modified)).flatten();
        let forced = forced.or(is_note.then(|| Reading { kind: Kind::Text, ..Reading::default() }));
        let verdict = sniff::examine(sample, expectation, forced, day.map(|(day, _)| day));
        member.clock.day_basis = day.map(|(_, basis)| basis).filter(|_| verdict.reading.kind != Kind::Text);
        (member.reading, member.clock.mentioned_date) = (verdict.reading, verdict.mentioned_date);
        if member.reading.kind == Kind::Ticket && entry.size > TICKET_BYTES as u64 {
            member.reading.kind = Kind::Log;
        }
        member.opens_with_section = contains(front(sample, KIB), section::OPENING.as_bytes());
    }
    Member { entry, ..member }
}

/// A crash can leave another file's blocks at the start of a log. Returns the end of the sample if that is log lines.
fn log_after_garbage(sample: &[u8]) -> Option<&[u8]> {
    const JUDGED_BYTES: usize = 4 * KIB;
    let after_last_garbage = &sample[sample.iter().rposition(is_odd)? + 1..];
    let lines = &after_last_garbage[memchr::memchr(b'\n', after_last_garbage)? + 1..];
    let verdict = sniff::examine(front(lines, JUDGED_BYTES), Expectation::Text, None, None);
    (verdict.reading.kind == Kind::Log).then_some(lines)
}

fn is_odd(byte: &u8) -> bool {
    *byte < 0x20 && !matches!(byte, b'\t' | b'\n' | b'\r' | 0x1b | 0x1d | 0x1e | 0x0c | 0x08 | 0x07)
}

/// Text has few control bytes, and its NULs come in a few long runs.
fn is_binary(start: &[u8]) -> bool {
    if !start.iter().fold(false, |seen, byte| seen | is_odd(byte)) {
        return false;
    }
    let runs = start.chunk_by(|a, b| *a == 0 && *b == 0).filter(|run| is_odd(&run[0])).count();
    let content = start.iter().filter(|&&byte| byte != 0).count();
    runs > 2 && runs * 50 > content && runs > memchr::memchr_iter(b'\n', start).count()
}
