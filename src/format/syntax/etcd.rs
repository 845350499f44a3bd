//! etcd's loggers: capnslog up to 3.4, raft's own in 3.4, and zap as JSON or for the console.

use super::prelude::*;
use super::structured;
use crate::format::json::Object;

/// `2020-06-08 14:03:27.418220 W | etcdserver: MESSAGE`
pub fn capnslog<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated.filter(|dated| dated.fraction_digits == 6 && !dated.joined)?;
    let mut cursor = dated.rest;
    cursor.eat(b" ")?;
    cursor.attempt(|cursor| cursor.enclosed(b'[', b']').and_then(|_| cursor.eat(b" ")));
    let level = match cursor.take(4)? {
        b"C | " => Level::Fatal,
        b"E | " => Level::Error,
        b"W | " => Level::Warn,
        b"N | " | b"I | " => Level::Info,
        b"D | " => Level::Debug,
        b"T | " => Level::Trace,
        _ => return None,
    };
    head.logger = cursor.attempt(|cursor| cursor.word()?.strip_suffix(b":")).unwrap_or_default();
    (head.stamp, head.level, head.message) = (Some(dated.stamp), Some(level), cursor.rest());
    Some(())
}

/// `raft2020/06/08 14:03:27 INFO: MESSAGE`
pub fn raft<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let mut cursor = line.cursor();
    cursor.eat(b"raft")?;
    let stamp = timestamp::iso(&mut cursor)?;
    cursor.eat(b" ")?;
    let level = Level::from_word(cursor.word()?.strip_suffix(b":")?)?;
    (head.stamp, head.level, head.logger, head.message) = (Some(stamp), Some(level), b"raft", cursor.rest());
    Some(())
}

/// Other users of zap write an epoch time, or no caller.
pub fn zap<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let object = line.json?;
    let stamp = timestamp::year_first(object.text("ts")?)?.stamp;
    object.raw("level").and(object.raw("caller"))?;
    structured::describe(object, stamp, head)
}

/// `TIME⇥warn⇥(NAME⇥)?wal/wal.go:805⇥MESSAGE(⇥{FIELDS})?`
pub fn console<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated?;
    let mut cursor = dated.rest;
    cursor.eat(b"\t")?;
    let level = Level::from_word(cursor.until(b'\t').filter(|word| word.iter().all(u8::is_ascii_lowercase))?)?;
    let file = |column: &'a [u8]| Some(&column[..memchr::memmem::find(column, b".go:")? + 3]);
    let logger = file(cursor.until(b'\t')?).or_else(|| file(cursor.until(b'\t')?))?;
    let mut after_message = cursor;
    let message = after_message.until(b'\t');
    head.fields = message.and_then(|_| Object::parse(after_message.rest(), line.arena));
    head.cause = head.fields.and_then(|fields| fields.text("error")).unwrap_or_default();
    head.message = head.fields.and(message).unwrap_or(cursor.rest());
    (head.stamp, head.level, head.logger) = (Some(dated.stamp), Some(level), logger);
    Some(())
}
