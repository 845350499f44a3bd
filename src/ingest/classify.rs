//! Decides from a member's name and first bytes how to read it.

use super::Settings;
use crate::base::limits::{KIB, SAMPLE_BYTES, TICKET_BYTES};
use crate::base::text::{bytes_regex, front};
use crate::bundle::workload::Workload;
use crate::bundle::{Entry, facts, layout, paths, service};
use crate::format::day::AssumedDay;
use crate::format::sniff::{self, Expectation};
use crate::format::{Framing, Kind, Reading, journal};
use crate::state;
use crate::store::manifest::{Member, Part, SKIPPED_AS_BINARY, SKIPPED_AS_EMPTY};

/// What has to be done to a member's bytes before they are lines of text.
pub enum Conversion {
    Journal,
    /// Lines end in a carriage return alone, as on old Macs.
    CarriageReturns,
    /// It holds several logs and documents.
    Parts,
}

pub fn conversion(sample: &[u8]) -> Option<Conversion> {
    let start = front(sample, 16 * KIB);
    if journal::is_journal(sample) {
        return Some(Conversion::Journal);
    }
    if super::parts::has_parts(sample) {
        return Some(Conversion::Parts);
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
            let zone = state::juju_client_offset(start).map(|offset| format!("{}{offset}\n", facts::CLIENT_ZONE));
            state::juju_machines(start).into_iter().map(line).chain(zone).collect::<String>().into_bytes()
        }
        facts::Fact::Localtime => front(start, ZONE_FILE_BYTES).to_vec(),
        _ => front(start, KIB).to_vec(),
    })
}

/// A file, or a part of one, that is about to be read.
pub struct Candidate {
    pub entry: Entry,
    pub part: Option<Part>,
    /// The user named this very file.
    pub is_whole_bundle: bool,
}

impl Candidate {
    /// The member as far as its start shows it, and what the user must be warned of. `sample` has no leading NULs.
    pub fn member(self, sample: &[u8], settings: &Settings) -> (Member, Option<&'static str>) {
        let sample = front(sample, SAMPLE_BYTES);
        let mut member = Member { excerpt: excerpt(&self.entry.path, sample), ..Member::default() };
        let (forced, mut warning) = (self.forced(settings), None);
        if sample.is_empty() {
            member.skipped = Some(SKIPPED_AS_EMPTY.into());
        } else if !self.is_whole_bundle && super::is_own_output(sample) {
            member.skipped = Some("written by logbraid".into());
        } else if !is_binary(front(sample, 16 * KIB)) {
            self.examine(sample, self.expectation(member.excerpt.is_some()), settings, &mut member);
            member.is_other_encoding = str::from_utf8(sample).is_err_and(|error| error.error_len().is_some());
        } else if let Some(lines) = log_after_garbage(sample, settings.user_formats).or(forced.map(|_| sample)) {
            self.examine(lines, Expectation::Log, settings, &mut member);
        } else if self.is_surely_text() && is_half_nul(sample) {
            member.skipped = Some(SKIPPED_AS_BINARY.into());
            warning = Some("not read: it seems to be UTF-16 with no byte-order mark; `iconv -f UTF-16LE` converts it");
        } else if self.is_surely_text() && sample.len() == SAMPLE_BYTES {
            warning = Some("it starts with bytes that are no text; any lines after them are read");
        } else {
            member.skipped = Some(SKIPPED_AS_BINARY.into());
        }
        if matches!(member.reading.framing, Framing::Rows(columns) if columns.has_unclear_dates()) {
            warning = Some("its dates could have the day or the month first, and are read with the day first");
        }
        (Member { entry: self.entry, part: self.part.map(Box::new), ..member }, warning)
    }

    fn forced(&self, settings: &Settings) -> Option<Reading> {
        // An archive's top folder is still on the path here, and a user's glob will not have it.
        let (path, below_top) = (&self.entry.path, self.entry.path.split_once('/').map_or("", |(_, rest)| rest));
        let forced = settings.formats.iter().rev().find(|(glob, _)| glob.is_match(path) || glob.is_match(below_top));
        forced.map(|(_, reading)| *reading)
    }

    /// Log folders also hold binary files, such as wtmp, so only its own name counts.
    fn is_surely_text(&self) -> bool {
        let name = paths::file_name(paths::without_rotation(&self.entry.path));
        [".log", "_log", ".txt", "syslog", "messages"].iter().any(|end| name.ends_with(end))
    }

    fn is_containers(&self) -> bool {
        self.part.as_ref().map_or_else(|| Workload::of(&self.entry.path).is_some(), |part| part.container.is_some())
    }

    fn is_named_by_a_person(&self) -> bool {
        !self.entry.path.contains("var/log/") && !self.is_containers()
    }

    fn expectation(&self, is_collectors_note: bool) -> Expectation {
        match (&self.part, &self.entry.path) {
            (Some(part), _) if part.container.is_some() || part.title.is_some() => Expectation::Log,
            (Some(_), _) => Expectation::Anything,
            (_, path) if layout::is_named_as_log(path) => Expectation::Log,
            (_, path) if !is_collectors_note && (self.is_whole_bundle || layout::may_be_a_note(path)) => {
                Expectation::Anything
            }
            _ => Expectation::Text,
        }
    }

    fn examine(&self, sample: &[u8], expectation: Expectation, settings: &Settings, member: &mut Member) {
        let forced = self.forced(settings);
        let Entry { path, modified, size } = &self.entry;
        // A collector's note of the date starts with a time, as does each row of systemd's timers, and neither is a log.
        let lists_timers = || bytes_regex!(r"(?-u)\ANEXT +LEFT +LAST ").is_match(sample);
        let is_note = member.excerpt.is_some() && expectation != Expectation::Log
            || sample.starts_with(b"NEXT") && lists_timers();
        let day = (expectation != Expectation::Text).then(|| AssumedDay::of(sample, path, *modified)).flatten();
        let as_note = is_note.then(|| Reading { kind: Kind::Text, ..Reading::default() });
        let verdict =
            sniff::examine(sample, expectation, forced.or(as_note), day.map(|(day, _)| day), settings.user_formats);
        member.clock.day_basis =
            day.map(|(_, basis)| basis).filter(|_| !matches!(verdict.reading.kind, Kind::Text | Kind::Output));
        (member.reading, member.clock.mentioned_date) = (verdict.reading, verdict.mentioned_date);
        if member.reading.kind == Kind::Ticket && *size > TICKET_BYTES as u64 {
            member.reading.kind = Kind::Log;
        }
        if matches!(member.reading.kind, Kind::Log | Kind::Output) && self.is_named_by_a_person() {
            member.signed_by = service::by_loggers(front(sample, 16 * KIB));
        }
        if forced.is_none() && self.holds_state(sample, member.reading, expectation) {
            let is_prose = member.reading.kind == Kind::Ticket && !state::is_session(sample);
            let kind = if is_prose { Kind::Ticket } else { Kind::Text };
            member.reading = Reading { kind, holds_state: true, ..member.reading };
        }
    }

    /// A program may print anything into its log, so there state counts only in a pasted session or right at the start.
    fn holds_state(&self, sample: &[u8], reading: Reading, expectation: Expectation) -> bool {
        let kubectl_warnings = bytes_regex!(
            r"(?-u)\A(?:(?:Warning: |[IWE]\d{4} [\d:.]+ +\d+ (?:memcache|warnings|request|helpers|loader)\.go).*\n)*"
        );
        let output = &sample[kubectl_warnings.find(sample).map_or(0, |warnings| warnings.end())..];
        match reading.kind {
            _ if reading.framing != Framing::Lines => false,
            Kind::Text | Kind::Output if state::settings::owner(&self.entry.path).is_some() => true,
            _ if layout::is_template(&self.entry.path) => false,
            Kind::Text if expectation == Expectation::Text => state::is_found_in(front(output, state::OPENING_BYTES)),
            Kind::Text | Kind::Ticket => state::is_found_in(sample),
            _ if state::is_session(sample) => reading.kind == Kind::Output || state::is_found_in(sample),
            Kind::Output => !self.is_containers() && state::is_found_in(front(sample, KIB)),
            Kind::Log | Kind::Opaque => {
                output.len() < sample.len() && !self.is_containers() && state::is_found_in(front(output, KIB))
            }
        }
    }
}

fn is_half_nul(sample: &[u8]) -> bool {
    let start = front(sample, KIB);
    start.chunks_exact(2).filter(|pair| (pair[0] == 0) != (pair[1] == 0)).count() * 3 > start.len()
}

/// A crash can leave another file's blocks at the start of a log. Returns the end of the sample if that is log lines.
fn log_after_garbage(sample: &[u8], user_formats: crate::format::UserFormats) -> Option<&[u8]> {
    const JUDGED_BYTES: usize = 4 * KIB;
    let after_last_garbage = &sample[sample.iter().rposition(is_odd)? + 1..];
    let lines = &after_last_garbage[memchr::memchr(b'\n', after_last_garbage)? + 1..];
    let verdict = sniff::examine(front(lines, JUDGED_BYTES), Expectation::Text, None, None, user_formats);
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
