//! JSON from any program, read by the usual keys.

use super::prelude::*;
use crate::format::json::Object;
use crate::format::words;

pub static RECORD: Syntax = Syntax::program("json", Bare::Indented, parse).starting_with(b"{");

pub const TIME_KEYS: &[&str] =
    &["ts", "time", "timestamp", "@timestamp", "t", "T", "@t", "date", "datetime", "asctime", "instant", "timeMillis"];
pub const LEVEL_KEYS: &[&str] =
    &["level", "severity", "lvl", "levelname", "log.level", "loglevel", "@level", "L", "@l"];
pub const MESSAGE_KEYS: &[&str] = &["msg", "message", "@message", "M", "@m", "log", "event"];
pub const LOGGER_KEYS: &[&str] = &["logger", "caller"];
pub const CAUSE_KEYS: &[&str] = &["err", "error", "exception"];
/// MongoDB's severity, which is a letter.
const LETTER_KEY: &str = "s";

/// Whether a field is part of the header, and so left out of the message.
pub fn is_header_key(key: &str) -> bool {
    matches!(key, "v" | LETTER_KEY)
        || [TIME_KEYS, LEVEL_KEYS, MESSAGE_KEYS, LOGGER_KEYS].iter().any(|keys| keys.contains(&key))
}

fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let object = line.json?;
    let own_time = |object: Object| TIME_KEYS.iter().find_map(|key| object.stamp(key));
    // Loguru and some shippers put the whole record one level down.
    let inner = || object.object("record").and_then(|inner| Some((inner, own_time(inner)?)));
    let by_wrapper = || head.stamp.filter(|_| stated_level(object).is_some()).map(|stamp| (object, stamp));
    let (object, stamp) = own_time(object).map(|stamp| (object, stamp)).or_else(inner).or_else(by_wrapper)?;
    describe(object, stamp, head)
}

pub(super) fn describe<'a>(object: Object<'a>, stamp: Stamp, head: &mut Head<'a>) -> Option<()> {
    let (message, level) = (object.first_text(MESSAGE_KEYS), stated_level(object));
    // A dated object with neither is data, such as a Kubernetes resource.
    (message.is_some() || level.is_some() || head.wrapped || object.entries().len() > 2).then_some(())?;
    head.message = message.unwrap_or_default();
    head.logger = without_line_number(object.first_text(LOGGER_KEYS).unwrap_or_default());
    head.cause = object.first_text(CAUSE_KEYS).unwrap_or_default();
    head.level = Some(level.unwrap_or_else(|| words::level(head.message)));
    (head.stamp, head.json, head.json_is_message, head.unescaped) = (Some(stamp), Some(object), true, true);
    Some(())
}

fn stated_level(object: Object) -> Option<Level> {
    let named = |word: &[u8]| Level::from_word(word).or_else(|| numeric_level(word));
    let nested = |outer, inner| named(object.object(outer)?.text(inner)?);
    object
        .first_text(LEVEL_KEYS)
        .and_then(named)
        .or_else(|| nested("log", "level"))
        .or_else(|| nested("level", "name"))
        .or_else(|| Level::from_letter(object.text(LETTER_KEY).filter(|letter| letter.len() <= 2)?))
}

/// Bunyan and pino count 10 for trace up to 60 for fatal.
fn numeric_level(word: &[u8]) -> Option<Level> {
    Level::ALL.get((read(word, nom::character::complete::usize)?.1 / 10).checked_sub(1)?).copied()
}

pub fn without_line_number(caller: &[u8]) -> &[u8] {
    &caller[..memchr::memchr(b':', caller).unwrap_or(caller.len())]
}
