//! cloud-init.log, which is in UTC whatever the host's zone.

use super::prelude::*;

pub static LOG: Syntax = Syntax::program("cloud-init", Bare::Any, parse).starting_with(YEAR);

/// `2024-06-08 14:03:27,418 - util.py[DEBUG]: MESSAGE`
fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated?;
    let file = verify(take_till(|byte| byte == b'['), |file: &[u8]| file.ends_with(b".py"));
    let (message, (_, file, grade, _, _)) = read(dated.after(), (tag(" - "), file, bracketed, tag(":"), header_end))?;
    // DEPRECATED is a level of its own there.
    let level = Level::from_word(grade).unwrap_or(Level::Warn);
    (head.stamp, head.level, head.logger, head.message) = (Some(dated.stamp), Some(level), file, message);
    head.implies_utc = !head.wrapped;
    Some(())
}
