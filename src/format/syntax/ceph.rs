//! Ceph's daemons.

use super::prelude::*;

/// `TIME THREAD VERBOSITY MESSAGE`. Errors have verbosity -1.
pub fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated?;
    let mut cursor = dated.rest;
    cursor.eat(b" ")?;
    cursor.run(|byte| byte.is_ascii_hexdigit()).filter(|thread| thread.len() == 12)?;
    cursor.spaces()?;
    let negative = cursor.skip(b"-");
    let verbosity = cursor.number()?;
    cursor.skip(b" ");
    let graded = |mark: &[u8]| crate::text::contains(crate::text::front(cursor.rest(), 48), mark);
    let level = match verbosity {
        _ if negative || graded(b"log [ERR]") => Level::Error,
        _ if graded(b"log [WRN]") => Level::Warn,
        0..=4 => Level::Info,
        _ => Level::Debug,
    };
    (head.stamp, head.level, head.message) = (Some(dated.stamp), Some(level), cursor.rest());
    Some(())
}
