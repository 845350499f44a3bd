//! zap's console encoder, which controller-runtime and many other Go programs use.

use super::json;
use super::prelude::*;
use crate::format::json::Object;

pub static CONSOLE: Syntax = Syntax::program("zap", Bare::Any, parse).starting_with(YEAR).with_fields(fields);

/// `TIME⇥LEVEL⇥(NAME⇥)?(wal/wal.go:805⇥)?MESSAGE(⇥{FIELDS})?`
pub struct Columns<'a> {
    stamp: Stamp,
    level: Level,
    name: &'a [u8],
    pub caller: &'a [u8],
    /// From the message to the end of the line.
    rest: &'a [u8],
}

impl<'a> Columns<'a> {
    pub fn of(line: &'a [u8]) -> Option<Self> {
        let column = || terminated(take_till1(|byte| byte == b'\t' || byte == b' '), tag("\t"));
        let is_caller = |column: &[u8]| crate::base::text::contains(column, b".go:");
        // A message of one word is followed by its fields, and a name by the message.
        let name = terminated(verify(column(), |name: &[u8]| !is_caller(name)), nom::combinator::not(tag("{")));
        let start = (alt((year_first_time, epoch_time)), delimited(tag("\t"), level, tag("\t")));
        let (rest, ((stamp, level), name, caller)) = read(line, (start, opt(name), opt(verify(column(), is_caller))))?;
        Some(Self { stamp, level, name: name.unwrap_or_default(), caller: caller.unwrap_or_default(), rest })
    }

    /// Most lines that start with a date have no tab after it, and are turned down at once.
    pub fn of_line(line: &Line<'a>) -> Option<Self> {
        line.dated.is_none_or(|dated| dated.after().starts_with(b"\t")).then(|| Self::of(line.bytes))?
    }

    pub fn describe(self, line: &Line<'a>, head: &mut Head<'a>) {
        let with_fields = read(self.rest, through("\t"))
            .and_then(|(fields, message)| Some((message, Object::parse(fields, line.arena)?)));
        head.message = with_fields.map_or(self.rest, |(message, _)| message);
        if let Some((_, object)) = with_fields {
            (head.json, head.json_is_message) = (Some(object), true);
            head.cause = object.first_text(json::CAUSE_KEYS).unwrap_or_default();
        }
        head.logger = if self.caller.is_empty() { self.name } else { json::without_line_number(self.caller) };
        (head.stamp, head.level) = (Some(self.stamp), Some(self.level));
    }
}

fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    Columns::of_line(line)?.describe(line, head);
    Some(())
}

/// The columns get the names that they have in zap's JSON.
pub fn fields<'a>(record: &Record<'_, 'a>, fields: &mut Fields<'a, '_>) {
    fields.add_part("msg", record.head.message);
    if let Some(columns) = Columns::of(record.head.layer) {
        fields.add_part("logger", columns.name);
        fields.add_part("caller", columns.caller);
    }
}
