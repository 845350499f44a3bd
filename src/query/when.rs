//! The times and durations that a user types.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::one_of;
use nom::combinator::{all_consuming, recognize, rest};

use super::catalog::Catalog;
use super::filter::Filter;
use super::source::{Span, ZoneBasis};
use crate::base::error::{Error, Result};
use crate::base::stamp::{DAY, Micros, Stamp, TimeBase, days};
use crate::base::text;
use crate::format::grammar::{Step, digits, epoch_time, read};
use crate::format::timestamp;

/// A time as typed. What it leaves unsaid is filled in from the logs.
#[derive(Clone, Debug)]
pub struct When {
    typed: String,
    stamp: Stamp,
    /// A date alone is the whole of that day.
    length: Micros,
}

impl std::str::FromStr for When {
    type Err = String;

    fn from_str(typed: &str) -> std::result::Result<Self, String> {
        let plain = typed.replace('\u{a0}', " ");
        let bare = plain.trim().trim_matches(['[', ']', '"']).as_bytes();
        let instant =
            alt((all_consuming(logged_time), all_consuming(minute), all_consuming(epoch_time))).map(|stamp| (stamp, 0));
        let day = all_consuming(date).map(|midnight| (Stamp::local(midnight), DAY - 1));
        let (_, (stamp, length)) = read(bare, alt((instant, day))).ok_or(
            "give a time such as 2024-06-08T14:03:27Z or '2024-06-08 14:03', a date, or a timestamp copied from a log",
        )?;
        Ok(Self { typed: typed.to_owned(), stamp, length })
    }
}

/// Any timestamp that a supported log has.
fn logged_time(input: &[u8]) -> Step<'_, Stamp> {
    timestamp::leading(input).map(|(stamp, rest)| (rest, stamp)).ok_or(nom::Err::Error(()))
}

/// `2024-06-08`, as its midnight.
fn date(input: &[u8]) -> Step<'_, Micros> {
    (digits(4), one_of("-/"), digits(2), one_of("-/"), digits(2))
        .map_opt(|(year, _, month, _, day)| Some(days(year, month, day)? * DAY))
        .parse_complete(input)
}

/// `2024-06-08 14:03`, with or without a zone.
fn minute(input: &[u8]) -> Step<'_, Stamp> {
    (recognize((date, one_of(" T"), digits(2), tag(":"), digits(2))), rest)
        .map_opt(|(minute, zone): (&[u8], &[u8])| {
            Some(read(&[minute, b":00", zone].concat(), all_consuming(logged_time))?.1)
        })
        .parse_complete(input)
}

impl When {
    pub fn resolve(&self, catalog: &Catalog, filter: &Filter) -> Result<Span> {
        let dated = || catalog.selected(filter).filter_map(|(_, source)| Some((source, source.span()?)));
        let end = dated().map(|(_, span)| span.last).max().unwrap_or_else(|| chrono::Utc::now().timestamp_micros());
        let wall = match self.stamp.time_base {
            TimeBase::Utc => return Ok(Span::at(self.stamp.micros)),
            TimeBase::Local => self.stamp.micros,
            TimeBase::Yearless => {
                // The latest year in which the logs have reached that day, unless they begin after it.
                let year = crate::clock::evidence::latest_year_before(self.stamp.micros, end + 60 * DAY);
                crate::base::stamp::in_year(self.stamp.micros, year)
            }
        };
        let zoneless = || dated().filter(|(source, _)| source.zone_basis != ZoneBasis::Unneeded);
        let any_near = zoneless().any(|(_, span)| span.widened(DAY, DAY).contains(wall));
        let relevant = zoneless().filter(|(_, span)| !any_near || span.widened(DAY, DAY).contains(wall));
        let mut meanings: Vec<_> =
            relevant.map(|(source, _)| (source.clock.zone.instants(wall).0, &source.clock.zone)).collect();
        meanings.sort_by_key(|(instant, _)| *instant);
        meanings.dedup_by_key(|(instant, _)| *instant);
        match meanings[..] {
            [] => Ok(Span { first: wall, last: wall + self.length }),
            [(first, zone)] => Ok(Span { first, last: zone.instants(wall + self.length).1.max(first) }),
            _ => {
                let zones = text::listed(meanings.iter().map(|(_, zone)| zone.to_string()), 4);
                let example = crate::clock::show::rfc3339(wall);
                Err(Error::message(format!(
                    "`{}` has no zone, and the logs are in several ({zones}); add an offset, as in {}Z",
                    self.typed,
                    &example[..19]
                )))
            }
        }
    }
}

/// `5m`, `1h30m`, `+2.5s`, `-300ms`, or a number of seconds.
pub fn duration(typed: &str) -> std::result::Result<Micros, String> {
    let size = typed.strip_prefix(['+', '-']).unwrap_or(typed);
    let seconds = crate::format::duration::seconds(size.as_bytes())
        .or_else(|| size.parse().ok())
        .filter(|seconds| (0.0..1e10).contains(seconds));
    let micros = (seconds.ok_or("give a duration such as 90s, 5m, 2.5h or 1d")? * 1e6).round() as Micros;
    Ok(if typed.starts_with('-') { -micros } else { micros })
}
