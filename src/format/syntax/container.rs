//! What container runtimes wrap each line in.

use bumpalo::Bump;

use super::prelude::*;
use crate::format::json::Object;

/// `2024-06-08T14:03:27.418220931Z stderr F CONTENT`; `P` marks a fragment.
pub fn cri<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated.filter(|dated| dated.joined)?;
    let mut cursor = dated.rest;
    cursor.eat(b" ")?;
    let stream = cursor.take(6).filter(|stream| matches!(*stream, b"stdout" | b"stderr"))?;
    cursor.eat(b" ")?;
    let tags = cursor.word().filter(|tags| matches!(tags, [b'P' | b'F'] | [b'P' | b'F', b':', ..]))?;
    (head.stamp, head.writer, head.partial, head.message) = (Some(dated.stamp), stream, tags[0] == b'P', cursor.rest());
    head.from_runtime = true;
    Some(())
}

/// `{"log":"CONTENT\n","stream":"stdout","time":"..."}`; without the newline it is a fragment.
pub fn docker<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let object = line.json?;
    let (content, stream, stamp) = (object.text("log")?, object.text("stream")?, object.stamp("time")?);
    let whole = content.strip_suffix(b"\n").map(|whole| whole.strip_suffix(b"\r").unwrap_or(whole));
    (head.stamp, head.writer, head.partial) = (Some(stamp), stream, whole.is_none());
    (head.message, head.unescaped, head.from_runtime) = (whole.unwrap_or(content), true, true);
    Some(())
}

/// Reads only the runtime's layer of a line, which is all that the later fragments of a split line have.
pub fn fragment<'a>(bytes: &'a [u8], arena: &'a Bump) -> Option<Head<'a>> {
    let line = Line { bytes, dated: timestamp::year_first(bytes), json: Object::parse(bytes, arena), arena };
    let mut head = Head::default();
    cri(&line, &mut head).or_else(|| docker(&line, &mut head)).map(|()| head)
}
