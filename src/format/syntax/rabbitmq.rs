//! RabbitMQ, from the Erlang reports of 3.6 to today's headers.

use super::prelude::*;

pub static LOG: Syntax = Syntax::program("rabbitmq", Bare::Any, parse).starting_with(YEAR);
pub static REPORT: Syntax = Syntax::program("rabbitmq", Bare::Any, report).starting_with(b"=");

/// `TIME [error] <0.912.0> MESSAGE`. From 3.9, which has an offset, every line of a record repeats the header.
fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated?;
    let pid = verify(word, |pid: &[u8]| pid.starts_with(b"<") && pid.contains(&b'>'));
    let (message, (level, pid)) = read(dated.after(), (delimited(tag(" ["), level, tag("] ")), pid))?;
    (head.stamp, head.level, head.pid, head.message) = (Some(dated.stamp), Some(level), pid, message);
    head.repeats = dated.stamp.time_base == TimeBase::Utc;
    Some(())
}

/// `=ERROR REPORT==== 8-Jun-2017::14:03:27 ===`, with the message on the lines below.
fn report<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (_, (_, kind, _, stamp)) = read(line.bytes, (tag("="), word, tag("REPORT==== "), day_first_time))?;
    let level = match kind {
        b"CRASH" | b"SUPERVISOR" => Level::Error,
        kind => Level::from_word(kind).unwrap_or(Level::Info),
    };
    (head.stamp, head.level, head.message) = (Some(stamp), Some(level), b"");
    Some(())
}
