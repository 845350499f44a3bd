//! Access logs in Apache's common and combined layouts, which nginx shares.

use super::prelude::*;
use crate::text::front;

/// `(VHOST )?CLIENT IDENT USER [TIME] "REQUEST" STATUS BYTES (MICROS )?("REFERER" "AGENT")?( MICROS(us))?`
pub fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    // The client can be a list of proxies, so the bracket is the only anchor. A line that starts with a time of
    // its own is a wrapper around this one.
    let bracket = memchr::memchr(b'[', front(line.bytes, 200)).filter(|_| line.dated.is_none())?;
    let mut cursor = Cursor(&line.bytes[bracket + 1..]);
    let stamp = timestamp::day_first(&mut cursor)?;
    cursor.eat(b"] ")?;
    let message = cursor.rest();
    let request = Http::from_request_line(cursor.quoted()?);
    cursor.skip(b" ");
    let status = http::status(&mut cursor);
    cursor.skip(b" ");
    cursor.word();
    let user = line.bytes[..bracket].trim_ascii_end().rsplit(|&byte| byte == b' ').next().filter(|user| user != b"-");
    let seconds = duration(cursor);
    (head.stamp, head.level, head.message) = (Some(stamp), None, message);
    Http { status, seconds, user: user.unwrap_or_default(), stamped_at_start: true, ..request }.describe(head);
    Some(())
}

/// kolla puts microseconds after the size, devstack at the end; eventlet puts seconds after the size.
fn duration(mut after_size: Cursor) -> Option<f64> {
    if let Some(rest) = after_size.rest().strip_suffix(b"(us)") {
        return Some(Cursor(rest.rsplit(|&byte| byte == b' ').next()?).decimal()? / 1e6);
    }
    let word = after_size.word()?;
    Cursor(word).decimal().map(|value| if word.contains(&b'.') { value } else { value / 1e6 })
}
