//! RabbitMQ, from the Erlang reports of 3.6 to today's headers.

use super::prelude::*;

/// `TIME [error] <0.912.0> MESSAGE`. From 3.9, which has an offset, every line of a record repeats the header.
pub fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated?;
    let mut cursor = dated.rest;
    cursor.eat(b" ")?;
    let level = Level::from_word(cursor.enclosed(b'[', b']')?)?;
    cursor.eat(b" ")?;
    let pid = cursor.word().filter(|pid| pid.starts_with(b"<") && pid.contains(&b'>'))?;
    (head.stamp, head.level, head.pid, head.message) = (Some(dated.stamp), Some(level), pid, cursor.rest());
    head.repeats = dated.stamp.dial == Dial::Utc;
    Some(())
}

/// `=ERROR REPORT==== 8-Jun-2017::14:03:27 ===`, with the message on the lines below.
pub fn report<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let mut cursor = line.cursor();
    cursor.eat(b"=")?;
    let level = match cursor.word()? {
        b"CRASH" | b"SUPERVISOR" => Level::Error,
        kind => Level::from_word(kind).unwrap_or(Level::Info),
    };
    cursor.eat(b"REPORT==== ")?;
    head.stamp = Some(timestamp::day_first(&mut cursor)?);
    (head.level, head.message) = (Some(level), b"");
    Some(())
}
