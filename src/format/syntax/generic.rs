//! Any other line that starts with a timestamp, or has one after its first word.
//!
//! With a level nearby it is some program's header. Without one it is treated as a wrapper, which is what the
//! timestamps of `kubectl logs` and mod_wsgi are.

use super::prelude::*;
use crate::base::text::front;
use crate::format::cursor::Cursor;
use crate::format::{crash, stated};

pub static WITH_LEVEL: Syntax = Syntax::program("generic", Bare::Any, with_level).relaying().only_in_logs();
pub static STAMP_ONLY: Syntax = Syntax::wrapper("generic", Bare::Any, stamp_only).only_in_logs();
/// A short cut to `STAMP_ONLY` for most lines of a must-gather, past all the syntaxes that would be tried first.
pub static RUNTIME_STAMP: Syntax =
    Syntax::wrapper("generic", Bare::Any, runtime_stamp).only_in_logs().starting_with(YEAR);
pub static TIME_ELSEWHERE: Syntax = Syntax::program("generic", Bare::Any, time_elsewhere).relaying().only_in_logs();

/// How far from either end of a line its time may stand, if it is not at the start.
const TIME_REACH_BYTES: usize = 96;

/// How many words after the time may come before the level.
const LEVEL_REACH: usize = 4;

/// `INFO  [main] TIME text` or `TAG: [ERROR] text (TIME)`. The level vouches for the line, since a time in a message
/// is otherwise just what the message is about.
fn time_elsewhere<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    (!head.wrapped).then_some(())?;
    let ruby = terminated(nom::bytes::complete::take(1u8), tag(", [")).map_opt(Level::from_letter);
    let level = stated::level(line.bytes).or_else(|| Some(read(line.bytes, ruby)?.1))?;
    let bytes = line.bytes.trim_ascii_end();
    let starts_word = |&at: &usize| b" \t[(".contains(&bytes[at - 1]);
    let time_at = |at: usize| read(&bytes[at..], any_time);
    let has_only_labels = |at: &usize| {
        bytes[..*at]
            .split(u8::is_ascii_whitespace)
            .filter(|word| word.iter().all(u8::is_ascii_lowercase))
            .flatten()
            .count()
            == 0
    };
    let early =
        (1..bytes.len().min(TIME_REACH_BYTES)).filter(starts_word).take_while(has_only_labels).find_map(time_at);
    let last = || {
        let near_end = bytes.len().saturating_sub(TIME_REACH_BYTES).max(1)..bytes.len();
        near_end.filter(starts_word).filter_map(time_at).find(|(rest, _)| matches!(rest, [b')' | b']']))
    };
    let (message, stamp) = early.or_else(|| last().map(|(_, stamp)| (bytes, stamp)))?;
    (head.stamp, head.level, head.message) =
        (Some(stamp), Some(level), message.strip_prefix(b"]").unwrap_or(message).trim_ascii_start());
    Some(())
}

fn with_level<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (stamp, after) = stamp(line)?;
    if is_passed_on(after.rest()) {
        return None;
    }
    let before = &line.bytes[..line.bytes.iter().position(|&byte| byte == b' ').unwrap_or(0)];
    let before_the_time = || letter(before).or_else(|| Some(level(Cursor(before))?.0));
    let (level, message) = first_word_as_level(after.rest())
        .or_else(|| level(after))
        .or_else(|| Some((before_the_time()?, after.rest())))?;
    (head.stamp, head.level, head.message) = (Some(stamp), Some(level), message);
    Some(())
}

/// The nanoseconds of `kubectl logs --timestamps`, before klog, JSON, logrus or another date.
fn runtime_stamp<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated.filter(|dated| dated.fraction_digits == 9)?;
    let message = dated.after().strip_prefix(b" ")?;
    let has_own_header = match message {
        [b'{', ..] | [b'I' | b'W' | b'E' | b'F', b'0' | b'1', _, _, _, b' ', _, _, b':', ..] => true,
        _ => message.starts_with(b"time=\"") || timestamp::year_first(message).is_some(),
    };
    has_own_header.then(|| (head.stamp, head.message) = (Some(dated.stamp), message))
}

fn stamp_only<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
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
            let dateless = |cursor: &mut Cursor| {
                let (rest, time) = read(cursor.rest(), alt((time_of_day, delimited(tag("["), time_of_day, tag("]")))))?;
                *cursor = Cursor(&cursor.rest()[cursor.rest().len() - rest.len()..]);
                line.on_assumed_day(time)
            };
            let at_start =
                cursor.attempt(bracketed_or_not).or_else(|| cursor.attempt(epoch)).or_else(|| cursor.attempt(dateless));
            let stamp = at_start.or_else(|| {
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

/// `1717855407.418` or `[1717855407]`. A bare whole number is too often an ID.
fn epoch(cursor: &mut Cursor) -> Option<Stamp> {
    let has_fraction = |text: &[u8]| text.contains(&b'.');
    let bare = preceded(nom::combinator::peek(verify(word, has_fraction)), epoch_time);
    let (rest, stamp) = read(cursor.rest(), alt((delimited(tag("["), epoch_time, tag("]")), bare)))?;
    *cursor = Cursor(rest);
    Some(stamp)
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
        || read(text, (word, any_time)).is_some()
}

/// `I` is a word, and `F` also marks a container's full line, so those are left out.
fn letter(word: &[u8]) -> Option<Level> {
    matches!(word, b"E" | b"W").then(|| Level::from_letter(word))?
}

/// Gluster's `E`, Telegraf's `E!`, Monolog's `channel.ERROR:` and Icinga's `critical/Component:`.
fn first_word_as_level(text: &[u8]) -> Option<(Level, &[u8])> {
    let initial = terminated(alpha1.map_opt(letter), opt(tag("!")));
    let monolog = delimited((alpha1, tag(".")), capital_level, tag(":"));
    let icinga = terminated(crate::format::grammar::level, (tag("/"), alpha1, tag(":")));
    read(text, terminated(alt((initial, monolog, icinga)), space1)).map(|(message, level)| (level, message))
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
            // log4j pads a short level inside its brackets.
            let after = cursor
                .rest()
                .trim_ascii_start()
                .strip_prefix(b"]")
                .filter(|_| word.starts_with(b"["))
                .unwrap_or(cursor.rest());
            let message = if header_ends { after } else { start.rest() };
            return Some((level, message.strip_prefix(b" ").or(message.strip_prefix(b"\t")).unwrap_or(message)));
        }
    }
    None
}
