//! Decides from a member's name and first bytes how to read it.

use super::Settings;
use crate::base::limits::{KIB, SAMPLE_BYTES, TICKET_BYTES};
use crate::base::text::{contains, front};
use crate::bundle::workload::Workload;
use crate::bundle::{Entry, facts, layout};
use crate::format::day::AssumedDay;
use crate::format::sniff::{self, Expectation};
use crate::format::syntax::section;
use crate::format::{Kind, Reading, journal};
use crate::state;
use crate::store::manifest::Member;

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

/// The part of a file that the index has to keep, so that hosts and clocks can be bound without reading it again.
fn excerpt(path: &str, start: &[u8]) -> Option<Vec<u8>> {
    const ZONE_FILE_BYTES: usize = 16 * KIB;
    Some(match facts::of(path)?.0 {
        facts::Fact::JujuStatus => {
            let line = |(machine, name): (String, Option<String>)| {
                name.map_or(machine.clone(), |name| format!("{machine} {name}")) + "\n"
            };
            state::juju_machines(start).into_iter().map(line).collect::<String>().into_bytes()
        }
        facts::Fact::Localtime => front(start, ZONE_FILE_BYTES).to_vec(),
        _ => front(start, KIB).to_vec(),
    })
}

/// The member as far as its start shows it. `sample` has no leading NULs.
pub fn member(entry: Entry, sample: &[u8], is_whole_bundle: bool, settings: &Settings) -> Member {
    let sample = front(sample, SAMPLE_BYTES);
    let mut member = Member { excerpt: excerpt(&entry.path, sample), ..Member::default() };
    // An archive's top folder is still on the path here, and a user's glob will not have it.
    let below_top = entry.path.split_once('/').map_or("", |(_, rest)| rest);
    let forced = settings.formats.iter().rev().find(|(glob, _)| glob.is_match(&entry.path) || glob.is_match(below_top));
    let forced = forced.map(|(_, reading)| *reading);
    let after_garbage = is_binary(front(sample, 16 * KIB)).then(|| log_after_garbage(sample));
    if sample.is_empty() {
        member.skipped = Some("empty".into());
    } else if forced.is_none() && after_garbage == Some(None) {
        member.skipped = Some(crate::store::manifest::SKIPPED_AS_BINARY.into());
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
        let is_forced = forced.is_some();
        let forced = forced.or(is_note.then(|| Reading { kind: Kind::Text, ..Reading::default() }));
        let verdict = sniff::examine(sample, expectation, forced, day.map(|(day, _)| day));
        member.clock.day_basis =
            day.map(|(_, basis)| basis).filter(|_| !matches!(verdict.reading.kind, Kind::Text | Kind::Output));
        (member.reading, member.clock.mentioned_date) = (verdict.reading, verdict.mentioned_date);
        if member.reading.kind == Kind::Ticket && entry.size > TICKET_BYTES as u64 {
            member.reading.kind = Kind::Log;
        }
        if !is_forced && holds_state(sample, member.reading, &entry.path, expectation) {
            let kind = if member.reading.kind == Kind::Ticket && !state::is_session(sample) {
                Kind::Ticket
            } else {
                Kind::Text
            };
            member.reading = Reading { kind, holds_state: true, ..member.reading };
        }
        member.opens_with_section = contains(front(sample, KIB), section::OPENING.as_bytes());
    }
    Member { entry, ..member }
}

/// A program may print anything into its log, so only a pasted session is searched for state there.
fn holds_state(sample: &[u8], reading: Reading, path: &str, expectation: Expectation) -> bool {
    let is_found_in = |text| state::is_document(text) || state::has_opening(text);
    match reading.kind {
        _ if reading.event_indent.is_some() || layout::is_template(path) => false,
        Kind::Text if expectation == Expectation::Text => is_found_in(front(sample, state::OPENING_BYTES)),
        Kind::Text | Kind::Ticket => is_found_in(sample),
        Kind::Output => Workload::of(path).is_none() && is_found_in(front(sample, KIB)) || state::is_session(sample),
        Kind::Log | Kind::Opaque => state::is_session(sample) && is_found_in(sample),
    }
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
