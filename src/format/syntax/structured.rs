//! JSON and logfmt from any program, read by the usual keys.

use super::prelude::*;
use crate::format::json::Object;
use crate::format::words;

const TIME_KEYS: &[&str] = &["ts", "time", "timestamp", "@timestamp", "t", "date", "datetime", "asctime"];
const LEVEL_KEYS: &[&str] = &["level", "severity", "lvl", "levelname", "log.level", "loglevel"];
const MESSAGE_KEYS: &[&str] = &["msg", "message", "log", "event"];
const LOGGER_KEYS: &[&str] = &["logger", "caller"];
const CAUSE_KEYS: &[&str] = &["err", "error", "exception"];

/// Whether a field is part of the header, and so left out of the message.
pub fn is_header_key(key: &str) -> bool {
    key == "v" || [TIME_KEYS, LEVEL_KEYS, MESSAGE_KEYS, LOGGER_KEYS].iter().any(|keys| keys.contains(&key))
}

pub fn json<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let object = line.json?;
    let stamp = TIME_KEYS.iter().find_map(|key| object.stamp(key))?;
    describe(object, stamp, head)
}

pub(super) fn describe<'a>(object: Object<'a>, stamp: Stamp, head: &mut Head<'a>) -> Option<()> {
    let message = object.first_text(MESSAGE_KEYS);
    let level = object.first_text(LEVEL_KEYS).and_then(|word| Level::from_word(word).or_else(|| numeric_level(word)));
    // A dated object with neither is data, such as a Kubernetes resource.
    (message.is_some() || level.is_some() || head.wrapped || object.entries().len() > 2).then_some(())?;
    head.message = message.unwrap_or_default();
    head.logger = without_line_number(object.first_text(LOGGER_KEYS).unwrap_or_default());
    head.cause = object.first_text(CAUSE_KEYS).unwrap_or_default();
    head.level = Some(level.unwrap_or_else(|| words::level(head.message)));
    (head.stamp, head.fields, head.unescaped) = (Some(stamp), Some(object), true);
    Some(())
}

/// Bunyan and pino count 10 for trace up to 60 for fatal.
fn numeric_level(word: &[u8]) -> Option<Level> {
    Level::ALL.get((Cursor(word).number()? / 10).checked_sub(1)? as usize).copied()
}

fn without_line_number(caller: &[u8]) -> &[u8] {
    Cursor(caller).until(b':').unwrap_or(caller)
}

/// `time="2024-06-08T14:03:27Z" level=warning msg="pull failed" image=busybox`, with the keys in any order.
pub fn logfmt<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let mut cursor = line.cursor();
    let (mut stamp, mut level, mut logger) = (None, None, None);
    let mut message: Option<Cursor> = None;
    let mut said = None;
    loop {
        let before = cursor;
        let Some((key, value)) = pair(&mut cursor) else { break };
        let is = |keys: &[&str]| keys.iter().any(|known| known.as_bytes() == key);
        if stamp.is_none() && is(TIME_KEYS) {
            let written = timestamp::leading(value).map(|(stamp, _)| stamp);
            stamp = written.or_else(|| Stamp::from_epoch(Cursor(value).decimal()?));
        } else if level.is_none() && is(LEVEL_KEYS) {
            level = Level::from_word(value);
        } else if is(LOGGER_KEYS) {
            logger = Some(without_line_number(value));
        } else if message.is_none() && is(MESSAGE_KEYS) {
            (said, message) = (Some((value, cursor.rest())), Some(before));
        } else {
            message = message.or(Some(before));
        }
    }
    head.stamp = Some(stamp.or(head.stamp.filter(|_| level.is_some()))?);
    head.message = match said {
        Some((value, b"")) if !value.contains(&b'\\') => value,
        Some((value, rest)) => {
            line.arena.alloc_slice_copy(&[&unescape(value)[..], b" ", rest].concat()).trim_ascii_end()
        }
        None => message.map_or(line.bytes, Cursor::rest),
    };
    head.level = Some(level.unwrap_or_else(|| words::level(head.message)));
    (head.logger, head.unescaped) = (logger.unwrap_or_default(), true);
    Some(())
}

fn unescape(quoted: &[u8]) -> Vec<u8> {
    let as_json = [b"\"", quoted, b"\""].concat();
    serde_json::from_slice::<String>(&as_json).map_or_else(|_| quoted.to_vec(), String::into_bytes)
}

/// The next `key=value` or `key="value"`, and the spaces after it.
pub(super) fn pair<'a>(cursor: &mut Cursor<'a>) -> Option<(&'a [u8], &'a [u8])> {
    cursor.attempt(|cursor| {
        let key =
            cursor.run(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'@' | b'/'))?;
        cursor.eat(b"=")?;
        let value = cursor.quoted().or_else(|| cursor.run(|byte| byte != b' ')).unwrap_or_default();
        cursor.spaces();
        Some((key, value))
    })
}
