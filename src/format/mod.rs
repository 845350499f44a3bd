//! Which records do these bytes hold? Knows nothing of files or zones.
//!
//! A line is parsed by peeling wrappers until a program's own header is found ([`peel`]); [`records`] then joins
//! lines into records, and [`boundary`] finds places where a file can be cut without changing that outcome.

pub mod boundary;
mod crash;
mod cursor;
pub mod day;
pub mod duration;
pub mod exported;
pub mod fields;
pub mod grammar;
pub mod head;
pub mod http;
pub mod journal;
mod journal_entries;
mod json;
mod json_members;
pub mod kubernetes_events;
mod levels;
mod lines;
mod months;
pub mod pairs;
pub mod peel;
pub mod records;
pub mod sniff;
mod stated;
pub mod syntax;
mod ticket;
pub mod timestamp;
pub mod tree;
mod words;

use serde::{Deserialize, Serialize};

pub use head::{Head, Record};
pub use records::{for_each_record, for_each_surveyed_record, parsed_bytes};
pub use syntax::user::UserFormats;

/// What a file is as a whole, which decides what becomes of lines that have no header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// They continue a record, or take their neighbour's time.
    #[default]
    Log,
    /// Command output or configuration: they have no time.
    Text,
    /// A program's output with no times: they have no time, but may have a level.
    Output,
    /// Prose with pasted log lines, which need repair.
    Ticket,
    /// The user said that nothing in it is a log line.
    Opaque,
}

/// What divides a file into records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Framing {
    #[default]
    Lines,
    /// journalctl's output in a form with many lines for each entry.
    JournalEntries,
    /// A list of Kubernetes Events, whose items are indented so far.
    Events { indent: u8 },
    /// A log store's export as JSON.
    JsonEntries(exported::Opening),
    /// The same as CSV.
    Rows(exported::Columns),
}

/// How to read one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    pub kind: Kind,
    /// A position in [`syntax::all`]: no program's format under another name is tried.
    pub only: Option<u8>,
    pub framing: Framing,
    /// A state reader wants it, and needs it as one block.
    pub holds_state: bool,
    /// stern put so many names before each line.
    pub stern_names: Option<u8>,
    /// For lines that give only the time of day.
    pub day: Option<day::AssumedDay>,
    /// An index is kept apart for each set of them, and so need not store them.
    #[serde(skip)]
    pub user_formats: UserFormats,
    /// Only each record's time and own fields will be asked for, so its level, message and request may be left out.
    #[serde(skip)]
    pub is_for_own_fields: bool,
}

/// The level of a line of output that stands by itself.
pub fn level_of_line(line: &str) -> Option<crate::base::level::Level> {
    let mut level = None;
    for_each_record(line.as_bytes(), Reading::default(), |record| level = level.max(record.level));
    level
}

impl Reading {
    pub fn lists_events(self) -> bool {
        matches!(self.framing, Framing::Events { .. })
    }

    /// The reading that `--format` asks for by name.
    pub fn named(name: &str, user_formats: UserFormats) -> Option<Self> {
        let of_kind = |kind| Some(Self { kind, ..Self::default() });
        match name {
            "log" => of_kind(Kind::Log),
            "text" => of_kind(Kind::Opaque),
            "ticket" => of_kind(Kind::Ticket),
            _ => {
                let row = syntax::all(user_formats).position(|syntax| syntax.name == name)?;
                Some(Self { kind: Kind::Log, only: Some(row as u8), ..Self::default() })
            }
        }
    }

    pub fn names(user_formats: UserFormats) -> Vec<&'static str> {
        let mut names: Vec<_> =
            syntax::all(user_formats).map(|syntax| syntax.name).chain(["log", "text", "ticket"]).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}
