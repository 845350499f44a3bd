//! logfmt and logrus' text from any program, read by the usual keys.

use super::json::{CAUSE_KEYS, LEVEL_KEYS, LOGGER_KEYS, MESSAGE_KEYS, TIME_KEYS, without_line_number};
use super::prelude::*;
use crate::format::words;

pub static RECORD: Syntax = Syntax::program("logfmt", Bare::Any, parse).with_fields(fields);

/// `time="2024-06-08T14:03:27Z" level=warning msg="pull failed" image=busybox`, with the keys in any order.
fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (mut stamp, mut level, mut logger, mut cause) = (None, None, None, None);
    // The message and what follows it, or else all from the first key that is no part of the header.
    let (mut said, mut unread) = (None, None);
    let mut rest = line.bytes;
    while let Some((after, pair)) = read(rest, pairs::pair) {
        let is = |keys: &[&str]| keys.iter().any(|known| known.as_bytes() == pair.key);
        if stamp.is_none() && is(TIME_KEYS) {
            let written = timestamp::leading(pair.value).map(|(stamp, _)| stamp);
            stamp = written.or_else(|| Stamp::from_epoch(read(pair.value, decimal)?.1));
        } else if level.is_none() && is(LEVEL_KEYS) {
            level = Level::from_word(pair.value);
        } else if is(LOGGER_KEYS) {
            logger = Some(without_line_number(pair.value));
        } else if said.is_none() && is(MESSAGE_KEYS) {
            said = Some((pair.unescaped(), after));
        } else {
            cause = cause.or(is(CAUSE_KEYS).then_some(pair.value));
            unread = unread.or(Some(rest));
        }
        rest = after;
    }
    head.stamp = Some(stamp.or(head.stamp.filter(|_| level.is_some()))?);
    head.message = match said {
        Some((std::borrow::Cow::Borrowed(said), b"")) => said,
        Some((said, after)) => line.arena.alloc_slice_copy(&[&said[..], b" ", after].concat()).trim_ascii_end(),
        None => unread.unwrap_or(line.bytes),
    };
    head.level = Some(level.unwrap_or_else(|| words::level(head.message)));
    (head.logger, head.unescaped) = (logger.unwrap_or_default(), true);
    Some(())
}

fn fields<'a>(record: &Record<'_, 'a>, fields: &mut Fields<'a, '_>) {
    pairs::leading(record.head.layer).for_each(|pair| fields.add_pair(&pair));
}
