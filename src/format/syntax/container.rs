//! What container runtimes wrap each line in.

use bumpalo::Bump;

use super::prelude::*;
use crate::format::Reading;

pub static CRI: Syntax = Syntax::wrapper("cri", Bare::Indented, cri).starting_with(YEAR);
pub static DOCKER: Syntax = Syntax::wrapper("docker", Bare::Nothing, docker).starting_with(b"{");

/// `2024-06-08T14:03:27.418220931Z stderr F CONTENT`; `P` marks a fragment.
fn cri<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated.filter(|dated| dated.joined)?;
    let stream = delimited(tag(" "), alt((tag("stdout"), tag("stderr"))), tag(" "));
    let tags = verify(word, |tags: &[u8]| matches!(tags, [b'P' | b'F'] | [b'P' | b'F', b':', ..]));
    let (message, (stream, tags)) = read(dated.after(), (stream, tags))?;
    (head.stamp, head.writer, head.partial, head.message) = (Some(dated.stamp), stream, tags[0] == b'P', message);
    head.from_runtime = true;
    Some(())
}

/// `{"log":"CONTENT\n","stream":"stdout","time":"..."}`; without the newline it is a fragment.
fn docker<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let object = line.json?;
    let (content, stream, stamp) = (object.text("log")?, object.text("stream")?, object.stamp("time")?);
    let whole = content.strip_suffix(b"\n").map(|whole| whole.strip_suffix(b"\r").unwrap_or(whole));
    (head.stamp, head.writer, head.partial) = (Some(stamp), stream, whole.is_none());
    (head.message, head.unescaped, head.from_runtime) = (whole.unwrap_or(content), true, true);
    Some(())
}

/// Reads only the runtime's layer of a line, which is all that the later fragments of a split line have.
pub fn fragment<'a>(bytes: &'a [u8], arena: &'a Bump) -> Option<Head<'a>> {
    let line = Line::new(bytes, Reading::default(), arena);
    let mut head = Head::default();
    cri(&line, &mut head).or_else(|| docker(&line, &mut head)).map(|()| head)
}
