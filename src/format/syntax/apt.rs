//! apt's history.log and term.log, which give a time only where a run starts and ends.

use super::prelude::*;

/// The lines in between stand alone with the run's time, so that an error among them is seen as one.
pub static RUN: Syntax = Syntax::program("apt", Bare::Indented, parse).starting_with(b"SEL");

/// `Start-Date: 2024-06-08  14:03:27` or `Log started: 2024-06-08  14:03:27`
fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let label = alt((tag("Start-Date"), tag("End-Date"), tag("Log started"), tag("Log ended")));
    let (_, (label, _, stamp)) = read(line.bytes, (label, tag(": "), year_first_time))?;
    (head.stamp, head.level, head.message) = (Some(stamp), Some(Level::Info), label);
    Some(())
}
