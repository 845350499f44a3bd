//! cloud-init.log, which is in UTC whatever the host's zone.

use super::prelude::*;

/// `2024-06-08 14:03:27,418 - util.py[DEBUG]: MESSAGE`
pub fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated?;
    let mut cursor = dated.rest;
    cursor.eat(b" - ")?;
    let file = cursor.until(b'[').filter(|file| file.ends_with(b".py"))?;
    let level = Level::from_word(cursor.until(b']')?).unwrap_or(Level::Warn);
    cursor.eat(b":")?;
    cursor.skip(b" ");
    (head.stamp, head.level, head.logger, head.message) = (Some(dated.stamp), Some(level), file, cursor.rest());
    head.implies_utc = !head.wrapped;
    Some(())
}
