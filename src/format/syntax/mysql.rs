//! The error logs of MySQL and MariaDB, and their slow query logs.

use super::prelude::*;
use crate::base::stamp::{DAY, days};

pub static ERROR_LOG: Syntax = Syntax::program("mysql", Bare::Any, error_log).starting_with(b"0123");
pub static SLOW_LOG: Syntax =
    Syntax::program("mysql", Bare::Any, slow_log).starting_with(b"#").with_fields(slow_fields);

/// `TIME (THREAD )?[Warning] ([MY-010055] [Server] )?MESSAGE`
fn error_log<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let is_old = line.dated.is_none();
    let (after, stamp) =
        line.dated.map(|dated| (dated.after(), dated.stamp)).or_else(|| read(line.bytes, two_digit_year))?;
    let after = after.strip_prefix(b" ")?;
    if is_old && after.starts_with(b"mysqld_safe ") {
        (head.stamp, head.level, head.message) = (Some(stamp), Some(Level::Info), after);
        return Some(());
    }
    let (message, (thread, grade, _)) = read(after, (opt(terminated(hex_digit1, tag(" "))), bracketed, opt(tag(" "))))?;
    let level = match grade {
        b"Note" | b"System" => Level::Info,
        b"Warning" => Level::Warn,
        // Many other programs write a date and `[ERROR]`.
        b"ERROR" if thread.is_some() || is_old => Level::Error,
        _ => return None,
    };
    (head.stamp, head.level, head.message) = (Some(stamp), Some(level), message);
    Some(())
}

/// `# Time: TIME`, followed by the statement on bare lines.
fn slow_log<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (_, stamp) = read(line.bytes, preceded(tag("# Time: "), alt((year_first_time, two_digit_year))))?;
    (head.stamp, head.level, head.message) = (Some(stamp), Some(Level::Info), b"slow query");
    Some(())
}

/// `# Query_time: 2.5  Lock_time: 0.1`
fn slow_fields<'a>(record: &Record<'_, 'a>, fields: &mut Fields<'a, '_>) {
    let measure = || (take_while1(|byte: u8| byte.is_ascii_alphabetic() || byte == b'_'), tag(": "), word, blanks);
    for (_, measures) in
        record.lines.iter().filter_map(|line| read(line, preceded(tag("# "), nom::multi::many1(measure()))))
    {
        measures.into_iter().for_each(|(name, _, value, _)| fields.add_owned(name, || value.into()));
    }
}

/// `240608  4:03:27`
fn two_digit_year(input: &[u8]) -> Step<'_, Stamp> {
    (digits(2), digits(2), digits(2), space1, time_of_day)
        .map_opt(|(year, month, day, _, time)| Some(Stamp::local(days(2000 + year, month, day)? * DAY + time)))
        .parse_complete(input)
}
