//! Any other line that starts with a timestamp, or has one after its first word.
//!
//! With a level nearby it is some program's header. Without one it is treated as a wrapper, which is what the
//! timestamps of `kubectl logs` and mod_wsgi are.

use super::prelude::*;
use crate::format::crash;
use crate::text::front;

/// How many words after the time may come before the level.
const LEVEL_REACH: usize = 4;

pub fn with_level<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (stamp, after) = stamp(line)?;
    if is_passed_on(after.rest()) {
        return None;
    }
    let before = &line.bytes[..line.bytes.iter().position(|&byte| byte == b' ').unwrap_or(0)];
    let (level, message) = level(after).or_else(|| Some((level(Cursor(before))?.0, after.rest())))?;
    (head.stamp, head.level, head.message) = (Some(stamp), Some(level), message);
    Some(())
}

pub fn stamp_only<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (stamp, after) = stamp(line)?;
    // Inside a wrapper, a date after the first word is usually part of the message.
    if head.wrapped && line.dated.is_none() && line.bytes[0] != b'[' && timestamp::leading(line.bytes).is_none() {
        return None;
    }
    (head.stamp, head.message) = (Some(stamp), after.rest());
    Some(())
}

fn stamp<'a>(line: &Line<'a>) -> Option<(Stamp, Cursor<'a>)> {
    let bracketed_or_not = |cursor: &mut Cursor| {
        let bracketed = cursor.skip(b"[");
        timestamp::any(cursor).filter(|_| !bracketed || cursor.skip(b"]"))
    };
    let (stamp, mut cursor) = match line.dated {
        Some(dated) => (dated.stamp, dated.rest),
        None => {
            let mut cursor = line.cursor();
            let stamp = cursor.attempt(bracketed_or_not).or_else(|| {
                let word = Cursor(front(line.bytes, 64)).until(b' ')?;
                cursor.take(word.len() + 1);
                cursor.spaces();
                // `Date: ...` and `"created": ...` are fields in a dump, unless a message follows.
                let stamp = bracketed_or_not(&mut cursor)?;
                (cursor.rest().len() > 2 && !word.starts_with(b"\"") && !word.eq_ignore_ascii_case(b"date:"))
                    .then_some(stamp)
            })?;
            (stamp, cursor)
        }
    };
    cursor.skip(b":");
    (cursor.skip(b" ") || cursor.skip(b"\t") || !cursor.peek().is_some_and(|byte| byte.is_ascii_alphanumeric()))
        .then_some((stamp, cursor))
}

/// Whether the text after a time is another header or a line of a crash, whose words are not this line's level.
fn is_passed_on(text: &[u8]) -> bool {
    let unbracketed = text.strip_prefix(b"[").unwrap_or(text);
    let first_word = Cursor(front(text, 40)).word().unwrap_or_default();
    text.starts_with(b"{")
        || text.starts_with(b"  ")
        || text.starts_with(b"\t")
        || crash::opening(text).is_some()
        || text.starts_with(b"(") && first_word.ends_with(b"):")
        || text.starts_with(b"raft2")
        || text.starts_with(b"<")
        || first_word.contains(&b'=')
        || timestamp::leading(unbracketed).is_some()
}

/// The level among the first words, and the message. A lower-case word counts only if it is set off, as in
/// `[error]` or `error:`.
fn level(start: Cursor<'_>) -> Option<(Level, &[u8])> {
    let mut cursor = start;
    for position in 0..LEVEL_REACH {
        cursor.run(|byte| byte.is_ascii_whitespace());
        let before = cursor;
        let word = cursor.run(|byte| !byte.is_ascii_whitespace())?;
        let set_off = !word.iter().all(u8::is_ascii_alphabetic) || matches!(cursor.0, [b'\t', ..] | [b' ', b':', ..]);
        let is_path = word.contains(&b'/') || word.contains(&b'.') && !word.contains(&b'[');
        let mut parts = word.split(|byte| !byte.is_ascii_alphanumeric() && !b"-_".contains(byte));
        let stated = |part: &[u8]| match part {
            b"LOG" => Some(Level::Info),
            b"audit" | b"Audit" | b"note" | b"Note" | b"trace" | b"Trace" | b"alert" | b"Alert" => None,
            _ => Level::from_word(part).filter(|_| set_off || part.iter().all(u8::is_ascii_uppercase)),
        };
        if let Some(level) = parts.find_map(stated).filter(|_| !is_path) {
            let header_ends = position == 0 || before.since(start).iter().all(|byte| !byte.is_ascii_alphabetic());
            let message = if header_ends { cursor.rest() } else { start.rest() };
            return Some((level, message.strip_prefix(b" ").or(message.strip_prefix(b"\t")).unwrap_or(message)));
        }
    }
    None
}
