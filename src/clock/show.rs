//! Times and durations as people read them. A printed time always shows its zone.

use chrono::{DateTime, SecondsFormat};

use super::Zone;
use super::zone::offset_text;
use crate::base::stamp::{DAY, HOUR, MINUTE, Micros, SECOND};

/// `2023-04-11T12:31:26.253479Z`
pub fn rfc3339(time: Micros) -> String {
    DateTime::from_timestamp_micros(time).unwrap_or_default().to_rfc3339_opts(SecondsFormat::Micros, true)
}

impl Zone {
    /// The part `range` of `2023-04-11 12:31:26.253479`, and the offset.
    fn show(&self, time: Micros, range: std::ops::Range<usize>) -> String {
        let offset = self.offset_at(time);
        let wall = rfc3339(time + offset).replace('T', " ");
        wall.get(range).unwrap_or(&wall).to_owned() + &if offset == 0 { "Z".to_owned() } else { offset_text(offset) }
    }

    /// `2023-04-11 12:31:26Z`
    pub fn seconds(&self, time: Micros) -> String {
        self.show(time, 0..19)
    }

    /// `2023-04-11 12:31:26.253Z`
    pub fn millis(&self, time: Micros) -> String {
        self.show(time, 0..23)
    }

    /// `12:31:26Z` on the day of `reference`, else with its date.
    pub fn seconds_beside(&self, time: Micros, reference: Micros) -> String {
        let day = |time| (time + self.offset_at(time)).div_euclid(DAY);
        self.show(time, if day(time) == day(reference) { 11 } else { 0 }..19)
    }

    /// `2023-04-11 12:31:26Z to 12:40:00Z`
    pub fn span(&self, first: Micros, last: Micros) -> String {
        match first.div_euclid(SECOND) == last.div_euclid(SECOND) {
            true => self.seconds(first),
            false => format!("{} to {}", self.seconds(first), self.seconds_beside(last, first)),
        }
    }
}

/// `84 ms`, `2.5 s`, `3 min`, `5.5 h`, `143 days`
pub fn duration(length: Micros) -> String {
    let of = |unit: Micros| length as f64 / unit as f64;
    match length.abs() {
        ..SECOND => format!("{:.0} ms", of(1_000)),
        size if size < 20 * SECOND => format!("{:.1} s", of(SECOND)),
        size if size < 3 * MINUTE => format!("{:.0} s", of(SECOND)),
        size if size < 2 * HOUR => format!("{:.0} min", of(MINUTE)),
        size if size < 3 * DAY => format!("{:.1} h", of(HOUR)),
        _ => format!("{:.0} days", of(DAY)),
    }
}

pub fn seconds_as_duration(seconds: f64) -> String {
    duration((seconds * 1e6) as Micros)
}
