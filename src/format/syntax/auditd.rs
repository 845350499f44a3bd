//! The Linux audit daemon. Lines in a row with one serial number are one event.

use super::prelude::*;

/// `(node=HOST )?type=SYSCALL msg=audit(1717855407.418:9120): FIELDS`
pub fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let mut cursor = line.cursor();
    let host = if cursor.skip(b"node=") { cursor.word()? } else { head.host };
    let message = cursor.rest();
    cursor.eat(b"type=").and(cursor.word())?;
    cursor.eat(b"msg=audit(")?;
    let stamp = Stamp::from_epoch(cursor.decimal()?)?;
    cursor.eat(b":")?;
    head.pid = cursor.digits()?;
    (head.stamp, head.level, head.host, head.message) = (Some(stamp), Some(Level::Info), host, message);
    head.repeats = true;
    Some(())
}
