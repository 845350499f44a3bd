//! The error logs of MySQL and MariaDB, and their slow query logs.

use super::prelude::*;
use crate::stamp::{DAY, days};

/// `TIME (THREAD )?[Warning] ([MY-010055] [Server] )?MESSAGE`
pub fn error_log<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let mut cursor = line.cursor();
    let stamp = match line.dated {
        Some(dated) => {
            cursor = dated.rest;
            dated.stamp
        }
        None => two_digit_year(&mut cursor)?,
    };
    cursor.eat(b" ")?;
    if line.dated.is_none() && cursor.0.starts_with(b"mysqld_safe ") {
        (head.stamp, head.level, head.message) = (Some(stamp), Some(Level::Info), cursor.rest());
        return Some(());
    }
    let thread = cursor.attempt(|cursor| cursor.run(|byte| byte.is_ascii_hexdigit()).filter(|_| cursor.skip(b" ")));
    let level = match cursor.enclosed(b'[', b']')? {
        b"Note" | b"System" => Level::Info,
        b"Warning" => Level::Warn,
        b"ERROR" if thread.is_some() || line.dated.is_none() => Level::Error,
        _ => return None,
    };
    cursor.skip(b" ");
    (head.stamp, head.level, head.message) = (Some(stamp), Some(level), cursor.rest());
    Some(())
}

/// `# Time: TIME`, followed by the statement on bare lines.
pub fn slow_log<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let mut cursor = line.cursor();
    cursor.eat(b"# Time: ")?;
    head.stamp = Some(timestamp::iso(&mut cursor).or_else(|| two_digit_year(&mut cursor))?);
    (head.level, head.message) = (Some(Level::Info), b"slow query");
    Some(())
}

/// `240608  4:03:27`
fn two_digit_year(cursor: &mut Cursor) -> Option<Stamp> {
    let day = days(2000 + cursor.fixed(2)?, cursor.fixed(2)?, cursor.fixed(2)?)?;
    cursor.spaces()?;
    Some(Stamp::local(day * DAY + timestamp::time_of_day(cursor)?))
}
