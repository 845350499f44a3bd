//! Open vSwitch and OVN.

use super::prelude::*;

/// `TIME|00042|MODULE(THREAD)|WARN|MESSAGE`; under syslog, `ovs` stands in place of the time.
pub fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (stamp, mut cursor) = match line.dated {
        Some(dated) => (dated.stamp, dated.rest),
        None => (head.stamp?, Cursor(line.bytes.strip_prefix(b"ovs")?)),
    };
    cursor.eat(b"|")?;
    cursor.digits()?;
    cursor.eat(b"|")?;
    let module = cursor.until(b'|')?;
    head.level = Some(Level::from_word(cursor.until(b'|')?)?);
    (head.stamp, head.logger, head.message) =
        (Some(stamp), Cursor(module).until(b'(').unwrap_or(module), cursor.rest());
    Some(())
}
