//! haproxy's HTTP and TCP logs.

use super::prelude::*;

/// `CLIENT [TIME] FRONTEND BACKEND/SERVER TIMERS (STATUS )?BYTES ... ({HEADERS} )*("REQUEST")?`
pub fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let mut cursor = line.cursor();
    cursor.run(|byte| byte.is_ascii_hexdigit() || matches!(byte, b'.' | b':'))?;
    cursor.eat(b" [")?;
    let stamp = timestamp::day_first(&mut cursor)?;
    cursor.eat(b"] ")?;
    (head.stamp, head.prefers_wrapper_time, head.message) = (Some(stamp), true, cursor.rest());
    head.logger = cursor.word().unwrap_or_default();
    cursor.word();
    let timers = cursor.word().unwrap_or_default();
    head.level = None;
    if timers.iter().filter(|&&byte| byte == b'/').count() != 4 {
        cursor.word();
        // The first flag says who ended a TCP session: S and s are the server's abort and time-out.
        let broken = matches!(cursor.word(), Some([b'S' | b's', _]));
        head.level = Some(if broken { Level::Warn } else { Level::Info });
        return Some(());
    }
    let total = timers.rsplit(|&byte| matches!(byte, b'/' | b'+')).next().and_then(|total| Cursor(total).decimal());
    let status = http::status(&mut cursor);
    cursor.run(|byte| !matches!(byte, b'{' | b'"'));
    let captures = cursor;
    while cursor.enclosed(b'{', b'}').and_then(|_| cursor.eat(b" ")).is_some() {}
    head.context = cursor.since(captures);
    let request = Http::from_request_line(cursor.quoted().unwrap_or_default());
    let stamped_at_start = head.written.is_none();
    Http { status, seconds: total.map(|millis| millis / 1e3), stamped_at_start, ..request }.describe(head);
    Some(())
}
