//! journalctl's JSON output.

use super::prelude::*;
use crate::base::text;
use crate::format::journal;
use crate::format::json::Object;

pub static ENTRY: Syntax = Syntax::wrapper("syslog", Bare::Nothing, entry).starting_with(b"{");
/// `json-sse` and `json-seq` put a mark before each entry.
pub static FRAMED_ENTRY: Syntax = Syntax::wrapper("syslog", Bare::Nothing, framed_entry).starting_with(b"d\x1e");

fn entry<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    describe(line.json?, line.arena, head)
}

fn framed_entry<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (json, _) = read(line.bytes, alt((tag("data: "), tag("\x1e"))))?;
    describe(Object::parse(json, line.arena)?, line.arena, head)
}

pub fn describe<'a>(object: Object<'a>, arena: &'a bumpalo::Bump, head: &mut Head<'a>) -> Option<()> {
    let received = object.number(journal::RECEIVED_AT)?;
    head.stamp = Some(Stamp::from_epoch(object.number(journal::SENT_AT).unwrap_or(received))?);
    let field = |keys: &[&str]| object.first_text(keys).unwrap_or_default();
    (head.host, head.program) = (field(&["_HOSTNAME"]), field(&["SYSLOG_IDENTIFIER", "_COMM"]));
    head.pid = field(&["_PID", "SYSLOG_PID"]);
    head.writer = arena.alloc_slice_copy(&[head.host, head.program, head.pid].join(&b' '));
    let priority = object.number("PRIORITY").map(|priority| priority as u64);
    head.level = priority.filter(|&priority| priority != journal::STDOUT_PRIORITY).map(Level::from_syslog_priority);
    // A message with control characters is an array of byte values.
    let bytes = object
        .raw("MESSAGE")
        .filter(|raw| raw.starts_with('['))
        .and_then(|raw| serde_json::from_str::<Vec<u8>>(raw).ok());
    head.message = bytes.map_or(field(&["MESSAGE"]), |bytes| arena.alloc_slice_copy(&text::without_colour(&bytes)));
    (head.system_text, head.json, head.unescaped) = (Some(head.message), Some(object), true);
    Some(())
}
