//! The request log of Go's Gin framework.

use super::prelude::*;
use crate::format::duration;

pub static LOG: Syntax = Syntax::program("gin", Bare::Nothing, parse).starting_with(b"[");

/// `[GIN] 2024/06/08 - 14:03:27 | 200 |   1.2ms |   10.0.4.7 | GET   "/path"`
fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (message, stamp) = read(line.bytes, delimited(tag("[GIN] "), year_first_time, tag(" | ")))?;
    let cell = || through("|").map(<[u8]>::trim_ascii);
    let request = (preceded(blanks, word), preceded(blanks, alt((quoted, word))));
    let (_, (status, _, took, _, (method, path))) = read(message, (http_status, cell(), cell(), cell(), request))?;
    (head.stamp, head.level, head.message) = (Some(stamp), None, message);
    Http { method, path, status: Some(status), seconds: duration::seconds(took), ..Http::default() }.describe(head);
    Some(())
}
