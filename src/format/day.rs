//! The date of a log that gives only the time of day, as `juju debug-log` does by default.

use serde::{Deserialize, Serialize};

use super::grammar::{capital_level, level, read, time_of_day};
use super::timestamp;
use crate::base::stamp::{DAY, HOUR, MINUTE, Micros, Stamp};

/// Records are only roughly in order, so one this much before the first is still on the first one's day.
const DISORDER: Micros = HOUR;
/// Room for the name of the agent that wrote a line.
const LONGEST_PREFIX: usize = 80;

/// The 24 hours that the log's times are taken to lie in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AssumedDay {
    /// On the wall clock, in minutes since 1970.
    start: i32,
}

/// Where the date was taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DayBasis {
    Text,
    FileName,
    ModificationTime,
}

/// The time of day of a line such as `(AGENT: )?14:03:27 INFO ...`.
fn dateless_time(line: &[u8]) -> Option<Micros> {
    use nom::bytes::complete::tag;
    use nom::combinator::opt;
    use nom::sequence::{delimited, preceded};
    let after_agent =
        memchr::memmem::find(crate::base::text::front(line, LONGEST_PREFIX), b": ").map(|colon| &line[colon + 2..]);
    let stated = || nom::branch::alt((preceded(opt(tag("[")), capital_level), delimited(tag("["), level, tag("]"))));
    let header = || delimited(opt(tag("[")), time_of_day, (opt(tag("]")), tag(" "), stated()));
    [Some(line), after_agent].into_iter().flatten().find_map(|text| read(text, header())).map(|(_, time)| time)
}

impl AssumedDay {
    /// `None` unless one of the first lines has a level and a time but no date.
    pub fn of(sample: &[u8], path: &str, modified: Option<Micros>) -> Option<(Self, DayBasis)> {
        const EXAMINED_LINES: usize = 60;
        let lines = || sample.split(|&byte| byte == b'\n').take(EXAMINED_LINES);
        let first = lines().find_map(dateless_time)?;
        // A date inside a record is as likely an expiry, so only the prose around the records counts.
        let in_text =
            lines().filter(|line| dateless_time(line).is_none()).find_map(|line| timestamp::mentions(line).next());
        let in_name = || timestamp::mentions(path.as_bytes()).last();
        let (date, basis) = in_text
            .map(|date| (date.micros, DayBasis::Text))
            .or_else(|| Some((in_name()?.micros, DayBasis::FileName)))
            .or_else(|| Some((modified? - first + DISORDER, DayBasis::ModificationTime)))?;
        let start = date.div_euclid(DAY) * DAY + first - DISORDER;
        Some((Self { start: (start / MINUTE).try_into().ok()? }, basis))
    }

    pub fn place(self, time_of_day: Micros) -> Stamp {
        let start = Micros::from(self.start) * MINUTE;
        Stamp::local(start + (time_of_day - start).rem_euclid(DAY))
    }
}
