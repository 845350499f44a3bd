//! A record that has left its block.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::place::{Placed, RecordRef};
use super::source::{CopyScope, Source, short_host};

use crate::base::level::Level;
use crate::base::stamp::Micros;
use crate::base::text::{self, front};
use crate::format::{Kind, Reading, Record, for_each_record};
use crate::knowledge::rules::{Rule, Rules};

/// syslog may cut a program's name to so much.
pub(super) const TAG_BYTES: usize = 15;

/// Holds only what merging and filtering need. The rest is had by parsing `text` again, for the few that are shown.
#[derive(Clone, Serialize, Deserialize)]
pub struct Event {
    pub time: Option<Micros>,
    pub source: u32,
    pub line: u64,
    /// Orders the records that share a line.
    pub(super) ordinal: u32,
    pub level: Option<Level>,
    pub host: Option<Arc<str>>,
    pub service: Arc<str>,
    pub text: String,
    /// Shown only as the neighbour of a match.
    pub is_context: bool,
    /// Equal for the copies of one event in a host's several system logs.
    pub(super) copy_key: Option<u64>,
    /// Equal for the copies of one record in any files, whatever wraps them.
    pub(super) fingerprint: u64,
    pub(super) reading: Reading,
}

#[derive(Default)]
pub struct Detail {
    pub format: &'static str,
    pub message: String,
    pub http: Option<HttpDetail>,
}

#[derive(Clone, Serialize)]
pub struct HttpDetail {
    pub method: Option<String>,
    pub path: Option<String>,
    pub status: Option<u16>,
    pub seconds: Option<f64>,
    pub user: Option<String>,
}

impl Event {
    pub fn new(record: &Record, placed: Placed) -> Self {
        let (source, head) = (placed.source, record.head);
        let host = if source.collects_hosts { source.host_of(head.host).map(Arc::from) } else { source.host.clone() };
        let service =
            if head.program.is_empty() { source.service.clone() } else { source.service_of(head.program).into() };
        let text = text::decode(record.text);
        let text =
            if memchr::memchr(b'\r', record.text).is_some() { text.replace("\r\n", "\n") } else { text.into_owned() };
        let kind = match source.member.reading.kind {
            Kind::Ticket if record.level.is_none() => Kind::Opaque,
            Kind::Ticket => Kind::Log,
            kind => kind,
        };
        let copy_key = source.mirror.map(|mirror| match mirror {
            CopyScope::System => system_copy_key(record, host.as_deref(), head.program),
            CopyScope::KernelBuffer => system_copy_key(record, host.as_deref(), b"kernel"),
        });
        let RecordRef { time, line, .. } = placed.at;
        let reading = Reading { kind, ..source.member.reading };
        Self {
            time,
            source: placed.at.source,
            line,
            ordinal: placed.ordinal,
            level: record.level,
            host,
            service,
            text,
            is_context: false,
            copy_key,
            fingerprint: fingerprint(record, source),
            reading,
        }
    }

    pub fn at(&self) -> RecordRef {
        RecordRef { time: self.time, source: self.source, line: self.line }
    }

    pub fn placed<'a>(&self, source: &'a Source) -> Placed<'a> {
        Placed { source, at: self.at(), ordinal: self.ordinal }
    }

    pub fn with_text(&self, text: String) -> Self {
        Self { text, host: self.host.clone(), service: self.service.clone(), ..*self }
    }

    /// For a line whose file gives it no level, though its words do.
    pub fn at_level(&self, level: Option<Level>) -> Self {
        Self { level, ..self.clone() }
    }

    /// It is a line of command output or configuration, and no record of a log.
    pub fn is_line_of_text(&self) -> bool {
        matches!(self.reading.kind, Kind::Text | Kind::Opaque) && self.time.is_none()
    }

    /// Time order, ties by source and line, records without a time last.
    pub fn order(&self) -> (Micros, u32, u64, u32) {
        (self.time.unwrap_or(Micros::MAX), self.source, self.line, self.ordinal)
    }

    /// Parses the text again. A blank line gives the default.
    pub fn with_record<T: Default>(&self, read: impl FnOnce(&Record) -> T) -> T {
        self.with_record_of(&self.text, read)
    }

    /// The same for its text after masking.
    pub fn with_record_of<T: Default>(&self, text: &str, read: impl FnOnce(&Record) -> T) -> T {
        let (mut read, mut value) = (Some(read), T::default());
        for_each_record(text.as_bytes(), self.reading, |record| {
            if let Some(read) = read.take() {
                value = read(record);
            }
        });
        value
    }

    pub fn detail(&self) -> Detail {
        let known = |bytes: &[u8]| (!bytes.is_empty()).then(|| text::decode(bytes).into_owned());
        let detail = self.with_record(|record| {
            let http = record.head.http.map(|request| HttpDetail {
                method: known(request.method),
                path: known(request.path),
                status: request.status,
                seconds: request.seconds,
                user: known(request.user),
            });
            Some(Detail { format: record.format(), message: record.message(), http })
        });
        detail.unwrap_or(Detail { format: "text", ..Detail::default() })
    }

    pub fn message(&self) -> String {
        self.with_record(|record| record.message())
    }

    pub fn rule_among<'r>(&self, rules: &'r Rules) -> Option<&'r Rule> {
        self.rule_of_message(&self.message(), rules)
    }

    /// The same where its message is at hand.
    pub fn rule_of_message<'r>(&self, message: &str, rules: &'r Rules) -> Option<&'r Rule> {
        // The text has the logger's name; the message has escapes undone and fragments joined.
        let header = self.text.lines().next().unwrap_or_default();
        rules.naming(&[header, "\n", message].concat(), self.level)
    }

    /// `host service`, or the service alone.
    pub fn lane(&self) -> String {
        self.host.as_ref().map_or_else(|| self.service.to_string(), |host| format!("{host} {}", self.service))
    }

    /// The memory that it takes.
    pub fn weight(&self) -> usize {
        self.text.len() + size_of::<Self>() + 48
    }
}

/// All that the program itself wrote of its first line. juju's client rewrites the header, so there only the rest counts.
pub(super) fn fingerprint(record: &Record, source: &Source) -> u64 {
    let head = record.head;
    if head.headed && !head.layer.is_empty() && record.format() != "juju" {
        return xxh3_64_with_seed(head.layer.trim_ascii_end(), 0);
    }
    let writer = if record.format() == "juju" { source.service_of(head.program) } else { text::decode(head.pid) };
    [writer.as_bytes(), head.pod, record.lines[0].trim_ascii_end()]
        .into_iter()
        .fold(0, |seed, part| xxh3_64_with_seed(part, seed))
}

/// Copies differ in details: syslog may lack the pid, cuts tags and long lines, and keeps the kernel's uptime.
fn system_copy_key(record: &Record, host: Option<&str>, program: &[u8]) -> u64 {
    let mut said = record.head.system_text.unwrap_or(record.lines[0]).trim_ascii_start();
    if program == b"kernel" && said.starts_with(b"[") {
        said = memchr::memchr(b']', front(said, 20)).map_or(said, |end| said[end + 1..].trim_ascii_start());
    }
    let first_line = front(said, 200).split(|&byte| byte == b'\n').next().unwrap_or_default();
    let words = first_line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    [short_host(host.unwrap_or_default()).as_bytes(), front(program, TAG_BYTES)]
        .into_iter()
        .chain(words)
        .fold(0, |seed, part| xxh3_64_with_seed(part, seed))
}
