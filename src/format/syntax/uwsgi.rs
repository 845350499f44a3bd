//! uwsgi's request log.

use super::prelude::*;

/// `[pid: 41|app: 0|req: 17/203] CLIENT (USER) {...} [TIME] GET /path => generated 913 bytes in 84 msecs (HTTP/1.1 200)`
pub fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let mut cursor = line.cursor();
    if cursor.skip(b"{address space usage") {
        cursor.seek(b"[pid: ")?
    } else {
        cursor.eat(b"[pid: ")?
    }
    let pid = cursor.digits()?;
    cursor.seek(b" (")?;
    let user = cursor.until(b')')?;
    cursor.seek(b"} [")?;
    let stamp = timestamp::ctime(&mut cursor)?;
    cursor.eat(b"] ")?;
    (head.stamp, head.level, head.pid, head.message) = (Some(stamp), None, pid, cursor.rest());
    let request = Http::from_request_line(cursor.rest());
    let amount = cursor.seek(b" bytes in ").and_then(|()| cursor.decimal());
    let seconds = amount.map(|amount| amount / if cursor.skip(b" micros") { 1e6 } else { 1e3 });
    let status = cursor.seek(b"(HTTP/").and_then(|()| cursor.word()).and_then(|_| http::status(&mut cursor));
    Http { user, status, seconds, stamped_at_start: true, ..request }.describe(head);
    Some(())
}
