//! What do command output and resource files say about a system? Knows nothing of logs.
//!
//! A reader is chosen by the line that its output opens with, wherever that line stands. So a file that a collector
//! wrote and the same output pasted into a ticket give the same state.

mod ceph;
mod host;
mod juju;
pub mod kubernetes;
mod pacemaker;
mod rabbitmq;
mod session;
mod table;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex::RegexSet;

use crate::base::text::{self, bytes_regex, front};
use crate::format::tree;
use crate::model::fact::Place;
use crate::model::state::State;
pub use host::packages::is_main_program;
pub use session::is_session;

/// Reads one kind of output.
struct Reader {
    /// A pattern for the first line that it needs.
    opening: &'static str,
    /// Returns how many of the passage's lines it has used.
    read: fn(&Passage, &mut State) -> usize,
}

const READERS: &[Reader] = &[
    kubernetes::get::TABLE,
    kubernetes::get::BARE_POD,
    kubernetes::get::BARE_CSR,
    kubernetes::describe::OBJECT,
    host::identity::RELEASE,
    host::identity::KERNEL,
    host::identity::UPTIME,
    host::identity::MEMORY,
    host::identity::ADDRESS,
    host::boots::BOOT,
    host::disks::DF,
    host::packages::DPKG,
    host::packages::RPM,
    host::packages::SNAPS,
    host::packages::SNAP_CHANGES,
    host::units::LISTED,
    host::units::STATUS,
    host::time_sync::VERDICT,
    host::log_listing::FOLDER,
    juju::UNITS,
    juju::MODEL,
    ceph::HEALTH,
    ceph::CHECK,
    rabbitmq::SECTIONS,
    rabbitmq::TERMS,
    pacemaker::TROUBLE,
];

/// Readers of YAML and JSON, each of which passes over a document that is not its own.
const DOCUMENT_READERS: [fn(&tree::Tree, &mut State); 3] =
    [kubernetes::manifest::read, juju::read_document, ceph::read_document];

/// A collector's file shows what it is within this much.
pub const OPENING_BYTES: usize = 8 * 1024;

#[derive(Clone, Copy)]
struct Line<'a> {
    /// Without colour codes, and without spaces at its end.
    text: &'a str,
    at: Place,
}

impl Line<'_> {
    fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }
}

/// The lines from a reader's opening to the next prompt.
struct Passage<'a> {
    lines: &'a [Line<'a>],
    /// The command that printed them, or else the name of the file, which collectors take from the command.
    command: &'a str,
}

impl<'a> Passage<'a> {
    fn first(&self) -> Line<'a> {
        self.lines[0]
    }

    /// The lines below the first, up to a blank one.
    fn rows(&self) -> &'a [Line<'a>] {
        let below = &self.lines[1..];
        &below[..below.iter().take_while(|line| !line.text.is_empty()).count()]
    }
}

/// Whether a text that starts so is YAML or JSON of a kind that some reader wants.
pub fn is_document(start: &[u8]) -> bool {
    let start = front(start, OPENING_BYTES);
    let opens_so = bytes_regex!(
        r#"(?-u)\A(?:\xEF\xBB\xBF)?(?:\s|---|```\w*|#.*\n)*(?:[\[{]\s*["{]|(?:- )?(?:apiVersion|kind|items|metadata|model):)"#
    );
    let is_wanted = bytes_regex!(r#"(?-u)\b(?:apiVersion|resourceVersion|juju-status|model-status)"?:|"HEALTH_"#);
    let is_bulk = bytes_regex!(
        r#"(?m-u)^(?:kind: |\s{0,4}"kind": ?")(?:CustomResourceDefinition|ConfigMap|Secret|Config\b|APIResource)"#
    );
    opens_so.is_match(start) && is_wanted.is_match(start) && !is_bulk.is_match(start)
}

/// Whether any reader's opening is in the text.
pub fn has_opening(text: &[u8]) -> bool {
    static ANY: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        let openings: Vec<&str> = READERS.iter().map(|reader| reader.opening).collect();
        regex::bytes::Regex::new(&format!("(?mR-u)^(?:{})", openings.join("|"))).expect("the openings are valid")
    });
    ANY.is_match(&text::with_plain_spaces(&text::without_colour(text)))
}

/// Reads a whole file. Where a document in it is broken, the error says where, and the rest is still read.
pub fn read(bytes: &[u8], file_name: &str, state: &mut State) -> Result<(), String> {
    if is_document(bytes) {
        let unfenced = bytes_regex!(r"(?m-u)^```\w*").replace_all(bytes, &b""[..]);
        return read_documents(
            text::decode(&text::with_plain_spaces(&unfenced)).trim_start_matches('\u{feff}'),
            1,
            state,
        );
    }
    let plain = text::decode(&text::with_plain_spaces(&text::without_colour(bytes))).into_owned();
    let lines = plain.trim_start_matches('\u{feff}').lines().zip(1..);
    let lines: Vec<Line> = lines.map(|(text, line)| Line { text: text.trim_end(), at: Place::line(line) }).collect();
    let mut outcome = Ok(());
    for passage in session::passages(&lines, file_name) {
        outcome = outcome.and(read_passage(&passage, state));
    }
    outcome
}

fn read_passage(passage: &Passage, state: &mut State) -> Result<(), String> {
    static OPENINGS: LazyLock<RegexSet> = LazyLock::new(|| {
        RegexSet::new(READERS.iter().map(|reader| format!("^(?:{})", reader.opening))).expect("the openings are valid")
    });
    if let Some(log) = session::pasted_log(passage) {
        state.pasted_logs.push(log);
        return Ok(());
    }
    let whole = || passage.lines.iter().flat_map(|line| [line.text, "\n"]).collect::<String>();
    if passage.first().at.line > 1 && is_document(whole().as_bytes()) {
        return read_documents(&whole(), passage.first().at.line, state);
    }
    let mut lines = passage.lines;
    while let Some(line) = lines.first() {
        let reader = OPENINGS.matches(line.text).iter().next().map(|number| &READERS[number]);
        let used = reader.map_or(1, |reader| (reader.read)(&Passage { lines, ..*passage }, state));
        lines = &lines[used.clamp(1, lines.len())..];
    }
    Ok(())
}

fn read_documents(text: &str, first_line: u64, state: &mut State) -> Result<(), String> {
    let mut found = State::default();
    for document in tree::documents(text)? {
        DOCUMENT_READERS.iter().for_each(|read| read(&document, &mut found));
    }
    found.places_mut().for_each(|place| place.line += first_line.saturating_sub(1));
    state.append(found);
    Ok(())
}

/// Each juju machine with its host name, if the status gives one.
pub fn juju_machines(status: &[u8]) -> Vec<(String, Option<String>)> {
    let text = text::decode(status);
    // Only the start of a long file is at hand, and the machines come before the applications.
    let machines = text.split("\napplications:").next().unwrap_or_default();
    tree::documents(machines).unwrap_or_default().iter().flat_map(juju::machines).collect()
}
