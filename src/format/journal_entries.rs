//! journalctl's `verbose` and `json-pretty` output, in which each entry takes many lines.

use bumpalo::collections::Vec as ArenaVec;
use nom::Parser as _;
use nom::bytes::complete::{tag, take_while1};

use super::grammar::{any_time, read, through};
use super::head::Head;
use super::json::Object;
use super::peel::Parser;
use super::syntax::{journal_json, syslog};
use super::{Record, journal, levels};
use crate::base::level::Level;
use crate::base::stamp::Stamp;
use crate::base::text::{contains, front};

/// Room for journalctl's banner and one entry's first fields.
const RECOGNISED_BYTES: usize = 4096;

/// Whether a file that starts so is in one of these forms.
pub fn recognise(sample: &[u8]) -> bool {
    let start = front(sample, RECOGNISED_BYTES);
    let mut lines = start.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"-- "));
    let first = lines.next().unwrap_or_default().trim_ascii();
    verbose_header(first).is_some()
        || first == b"{" && contains(start, format!("\t\"{}\" : ", journal::RECEIVED_AT).as_bytes())
}

/// `Sat 2024-06-08 14:03:27.418220 CEST [s=CURSOR]`
fn verbose_header(line: &[u8]) -> Option<Stamp> {
    read(line, (any_time, through("[s=")).map(|(stamp, _)| stamp)).map(|(_, stamp)| stamp)
}

/// The offsets at which entries start, after the first line.
pub fn starts(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let starts_entry = |&at: &usize| bytes.get(at).is_some_and(|first| !first.is_ascii_whitespace() && *first != b'}');
    memchr::memchr_iter(b'\n', bytes).map(|newline| newline + 1).filter(starts_entry)
}

/// Returns the number of newlines in the block.
pub fn for_each<'a>(block: &'a [u8], parser: Parser<'a>, visit: &mut dyn FnMut(&Record)) -> u32 {
    let (mut start, mut line) = (0, 0);
    for end in starts(block).chain([block.len()]).filter(|&end| end > 0) {
        let written = &block[std::mem::replace(&mut start, end)..end];
        let text = written.trim_ascii_end();
        let mut head = Head { message: text, ..Head::default() };
        let is_entry = Object::parse(text, parser.arena)
            .and_then(|object| journal_json::describe(object, parser.arena, &mut head))
            .or_else(|| describe_verbose(text, parser, &mut head));
        if is_entry.is_some() {
            (head.syntax, head.written, head.wrapped) = (Some(&syslog::LINE), head.stamp, true);
            parser.peel(&mut head);
        }
        let lines: Vec<&[u8]> = head.message.split(|&byte| byte == b'\n').collect();
        let level = is_entry.and_then(|()| levels::level_of(&head, parser.reading.kind));
        visit(&Record { head: &head, text, raw: text, line, stamp: head.stamp, level, lines: &lines });
        line += memchr::memchr_iter(b'\n', written).count() as u32;
    }
    line
}

/// Fields are indented by four spaces, and a value's further lines to where it started.
fn describe_verbose<'a>(text: &'a [u8], parser: Parser<'a>, head: &mut Head<'a>) -> Option<()> {
    const MESSAGE_INDENT: usize = "    MESSAGE=".len();
    let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
    head.stamp = Some(verbose_header(lines.next()?)?);
    let (mut message, mut name) = (ArenaVec::new_in(parser.arena), &b""[..]);
    for line in lines {
        let key = take_while1(|byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
        let Some((value, (_, key, _))) = read(line, (tag("    "), key, tag("="))) else {
            if name == b"MESSAGE" {
                message.extend_from_slices_copy(&[b"\n", line.get(MESSAGE_INDENT..).unwrap_or_default()]);
            }
            continue;
        };
        name = key;
        match (name, value) {
            (b"MESSAGE", _) => message.extend_from_slice_copy(value),
            (b"_HOSTNAME", _) => head.host = value,
            (b"SYSLOG_IDENTIFIER", _) => head.program = value,
            (b"_COMM", _) if head.program.is_empty() => head.program = value,
            (b"_PID", _) => head.pid = value,
            (b"PRIORITY", &[digit @ b'0'..=b'7']) if u64::from(digit - b'0') != journal::STDOUT_PRIORITY => {
                head.level = Some(Level::from_syslog_priority(u64::from(digit - b'0')));
            }
            _ => {}
        }
    }
    head.message = message.into_bump_slice();
    head.system_text = Some(head.message);
    Some(())
}
