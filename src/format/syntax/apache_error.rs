//! Apache's error log, which also carries what mod_wsgi applications print.

use super::prelude::*;
use crate::text::contains;

/// `[Sat Jun 08 14:03:27.418220 2024] [MODULE:LEVEL] [pid 3310:tid 1402] [client ADDRESS] MESSAGE`
pub fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let mut cursor = line.cursor();
    cursor.eat(b"[")?;
    let stamp = timestamp::ctime(&mut cursor)?;
    cursor.eat(b"] ")?;
    let mut grade = Cursor(cursor.enclosed(b'[', b']')?);
    let module = grade.until(b':').unwrap_or_default();
    let level = Level::from_word(grade.letters()?)?;
    cursor.skip(b" ");
    if cursor.skip(b"[pid ") {
        head.writer = cursor.until(b']').unwrap_or_default();
        head.pid = Cursor(head.writer).digits().unwrap_or_default();
        cursor.skip(b" ");
    }
    if cursor.skip(b"[client ") || cursor.skip(b"[remote ") {
        cursor.until(b']');
        cursor.skip(b" ");
    }
    // mod_wsgi logs all that Python prints as an error, its warnings too.
    let python_warning = module == b"wsgi" && contains(cursor.rest(), b"Warning: ");
    head.level = Some(if python_warning { Level::Warn } else { level });
    (head.stamp, head.logger, head.message) = (Some(stamp), module, cursor.rest());
    Some(())
}
