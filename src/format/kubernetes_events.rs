//! A list of Kubernetes Events in YAML or JSON, read as one record for each Event.

use serde::Serialize;

use super::head::Head;
use super::json::Object;
use super::peel::Parser;
use super::syntax::{Bare, Syntax};
use super::tree::{self, Tree};
use super::{Record, crash};
use crate::base::level::Level;
use crate::base::stamp::Stamp;
use crate::base::text::{self, bytes_regex, front};

pub static EVENT: Syntax = Syntax::program("k8s-event", Bare::Nothing, |_, _| None);

/// Room for a list's head and its first Event, with managed fields.
const RECOGNISED_BYTES: usize = 16 * 1024;

/// How far the items are indented, if a file that starts so is a list of Events.
pub fn item_indent(sample: &[u8]) -> Option<u8> {
    let start = front(sample, RECOGNISED_BYTES);
    bytes_regex!("[Ii]nvolvedObject|regarding").is_match(start).then_some(())?;
    let Some(first_item) =
        bytes_regex!(r#"(?m-u)^(?:items:|[ \t]*"[Ii]tems": ?\[)\r?\n([ \t]*)(?:- |\{)"#).captures(start)
    else {
        return is_bare_list(start).then_some(0);
    };
    is_event(start).then(|| u8::try_from(first_item[1].len()).ok())?
}

/// As `yq .items` prints it. A ticket's bullets look much the same, but have no object below them.
fn is_bare_list(start: &[u8]) -> bool {
    bytes_regex!(r"(?-u)\A(?:---\r?\n)?- (?:\w.*\n(?: .*\n)*?  )?(?:involvedObject|regarding):(?: \{|\r?\n    \w+:)")
        .is_match(start)
}

fn indentation(line: &[u8]) -> usize {
    line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

fn opens_item(line: &[u8], indent: u8) -> bool {
    let content = &line[indentation(line)..];
    indentation(line) == usize::from(indent) && (content.starts_with(b"- ") || content.starts_with(b"{"))
}

fn continues_item(line: &[u8], indent: u8) -> bool {
    let depth = indentation(line);
    depth > usize::from(indent) || crash::is_blank(line) || depth == usize::from(indent) && line[depth] == b'}'
}

/// The first line after the first at which an item starts.
pub fn next_item(bytes: &[u8], indent: u8) -> Option<usize> {
    memchr::memchr_iter(b'\n', bytes).map(|newline| newline + 1).find(|&start| opens_item(&bytes[start..], indent))
}

/// An item of the list, or one line of what stands around the items.
struct Stretch<'a> {
    text: &'a [u8],
    line: u32,
    is_item: bool,
    /// Where the next one starts.
    end: usize,
}

fn stretches(block: &[u8], indent: u8) -> impl Iterator<Item = Stretch<'_>> {
    let ends = memchr::memchr_iter(b'\n', block).map(|newline| newline + 1).chain([block.len()]);
    let lines = ends.scan(0, |start, end| Some(&block[std::mem::replace(start, end)..end]));
    let mut lines = lines.filter(|line| !line.is_empty()).peekable();
    let (mut start, mut line) = (0, 0);
    std::iter::from_fn(move || {
        let first = lines.next()?;
        let (mut length, mut count, is_item) = (first.len(), 1, opens_item(first, indent));
        while let Some(next) = lines.next_if(|next| is_item && continues_item(next.trim_ascii_end(), indent)) {
            (length, count) = (length + next.len(), count + 1);
        }
        let stretch =
            Stretch { text: block[start..start + length].trim_ascii_end(), line, is_item, end: start + length };
        (start, line) = (start + length, line + count);
        Some(stretch)
    })
}

pub fn record_ends(block: &[u8], indent: u8) -> impl Iterator<Item = usize> {
    stretches(block, indent).map(|stretch| stretch.end)
}

fn is_event(item: &[u8]) -> bool {
    bytes_regex!(r#"(?m-u)^[ \t-]*"?(?:[Ii]nvolvedObject|regarding)"?:"#).is_match(item)
}

/// The objects that a mixed list holds beside its Events, each with the number of lines before it.
pub fn other_items(block: &[u8], indent: u8) -> impl Iterator<Item = (u32, &[u8])> {
    let others = stretches(block, indent).filter(|stretch| stretch.is_item && !is_event(stretch.text));
    others.map(|item| (item.line, item.text.strip_suffix(b",").unwrap_or(item.text)))
}

/// Returns the number of newlines in the block.
pub fn for_each<'a>(block: &'a [u8], indent: u8, parser: Parser<'a>, visit: &mut dyn FnMut(&Record)) -> u32 {
    for Stretch { text, line, is_item, .. } in stretches(block, indent) {
        let head =
            is_item.then(|| describe(text, parser)).flatten().unwrap_or(Head { message: text, ..Head::default() });
        let said: Vec<&[u8]> = head.message.split(|&byte| byte == b'\n').collect();
        visit(&Record { head: &head, text, raw: text, line, stamp: head.stamp, level: head.level, lines: &said });
    }
    memchr::memchr_iter(b'\n', block).count() as u32
}

#[derive(Serialize)]
struct EventFields<'t> {
    reason: &'t str,
    kind: &'t str,
    name: &'t str,
    uid: Option<&'t str>,
    count: u32,
    first: Option<&'t str>,
}

fn describe<'a>(item: &[u8], parser: Parser<'a>) -> Option<Head<'a>> {
    let text = text::decode(item.strip_suffix(b",").unwrap_or(item));
    let documents = tree::documents(text.trim_start_matches('\t'));
    let top = documents.trees.first().filter(|_| documents.fault.is_none())?;
    let event = top.children.first().filter(|only| only.key.is_empty()).unwrap_or(top);
    let about = [event.at("involvedObject"), event.at("regarding")].into_iter().find(|about| about.exists())?;
    let [kind, name, namespace, reason] =
        [about.at("kind"), about.at("name"), about.at("namespace"), event.at("reason")]
            .map(|own| own.text().unwrap_or_default());
    let said = event.first_text(&["message", "note"]).unwrap_or_default().trim();
    let reporter = ["source.component", "deprecatedSource.component", "reportingComponent", "reportingController"];
    let fields = EventFields {
        reason,
        kind,
        name,
        uid: about.at("uid").text(),
        count: ["series.count", "count", "deprecatedCount"].iter().find_map(|key| event.number(key)).unwrap_or(1),
        first: event.first_text(&["firstTimestamp", "deprecatedFirstTimestamp", "eventTime"]),
    };
    let keep = |text: &str| parser.arena.alloc_str(text).as_bytes();
    Some(Head {
        syntax: Some(&EVENT),
        stamp: last_occurrence(event),
        level: Some(if event.at("type").text() == Some("Warning") { Level::Warn } else { Level::Info }),
        message: keep(&[reason, " ", &kind.to_lowercase(), "/", name, ": ", said].concat()),
        host: keep(event.first_text(&["source.host", "deprecatedSource.host"]).unwrap_or_default()),
        namespace: keep(namespace),
        pod: keep(if kind == "Pod" { name } else { "" }),
        program: keep(event.first_text(&reporter).unwrap_or("kubernetes")),
        json: Object::parse(keep(&serde_json::to_string(&fields).ok()?), parser.arena),
        headed: true,
        ..Head::default()
    })
}

fn last_occurrence(event: &Tree) -> Option<Stamp> {
    let keys = [
        "series.lastObservedTime",
        "lastTimestamp",
        "deprecatedLastTimestamp",
        "eventTime",
        "metadata.creationTimestamp",
    ];
    keys.iter().find_map(|key| event.time(key)).map(Stamp::utc)
}
