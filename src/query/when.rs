//! The times and durations that a user types.

use super::catalog::Catalog;
use super::filter::Filter;
use super::source::{Span, ZoneBasis};
use crate::error::{Error, Result};
use crate::format::timestamp;
use crate::stamp::{DAY, Dial, Micros, Stamp};
use crate::text;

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
        let bare = typed.trim().trim_matches(['[', ']', '"']);
        let whole = |text: &str| {
            timestamp::leading(text.as_bytes()).filter(|(_, rest)| rest.is_empty()).map(|(stamp, _)| stamp)
        };
        let without_seconds =
            || bare.split_at_checked(16).and_then(|(minute, zone)| whole(&format!("{minute}:00{zone}")));
        let instant = whole(bare).or_else(without_seconds).or_else(|| Stamp::from_epoch(bare.parse().ok()?));
        let (stamp, length) = instant.map(|stamp| (stamp, 0)).or_else(|| Some((whole(&format!("{bare} 00:00:00"))?, DAY - 1))).ok_or(
            "give a time such as 2024-06-08T14:03:27Z or '2024-06-08 14:03', a date, or a timestamp copied from a log",
        )?;
        Ok(Self { typed: typed.to_owned(), stamp, length })
    }
}

impl When {
    pub fn resolve(&self, catalog: &Catalog, filter: &Filter) -> Result<Span> {
        let dated = || catalog.selected(filter).filter_map(|(_, source)| Some((source, source.span()?)));
        let end = dated().map(|(_, span)| span.last).max().unwrap_or_else(|| chrono::Utc::now().timestamp_micros());
        let wall = match self.stamp.dial {
            Dial::Utc => return Ok(Span::at(self.stamp.micros)),
            Dial::Local => self.stamp.micros,
            Dial::Yearless => {
                // The latest year in which the logs have reached that day, unless they begin after it.
                let year = crate::clock::evidence::latest_year_before(self.stamp.micros, end + 60 * DAY);
                crate::stamp::in_year(self.stamp.micros, year)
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
    let size = typed.strip_prefix(['+', '-']).unwrap_or(typed).replace("min", "m");
    let seconds = timestamp::go_duration(size.as_bytes())
        .or_else(|| size.parse().ok())
        .filter(|seconds| (0.0..1e10).contains(seconds));
    let micros = (seconds.ok_or("give a duration such as 90s, 5m, 2.5h or 1d")? * 1e6).round() as Micros;
    Ok(if typed.starts_with('-') { -micros } else { micros })
}
