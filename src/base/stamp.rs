//! Times as a log wrote them, before any zone or year is known.

use serde::{Deserialize, Serialize};

/// Microseconds: since 1970 in UTC, or a duration.
pub type Micros = i64;

pub const SECOND: Micros = 1_000_000;
pub const MINUTE: Micros = 60 * SECOND;
pub const QUARTER_HOUR: Micros = 15 * MINUTE;
pub const HOUR: Micros = 60 * MINUTE;
pub const DAY: Micros = 24 * HOUR;
/// The length of the calendar that year-less stamps are placed on. It has a 29 February.
pub const LEAP_YEAR: Micros = 366 * DAY;

/// What a timestamp leaves unsaid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TimeBase {
    /// Nothing: `micros` is UTC.
    Utc,
    /// The zone: `micros` is the wall clock, counted as if it were UTC.
    Local,
    /// Zone and year: `micros` counts from 1 January, plus a `LEAP_YEAR` for each New Year passed.
    Yearless,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub micros: Micros,
    pub time_base: TimeBase,
}

/// From the first instant to the last, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub first: Micros,
    pub last: Micros,
}

impl Span {
    /// It leaves room to be widened, and to have a length.
    pub const ALL_TIME: Self = Self { first: Micros::MIN / 2, last: Micros::MAX / 2 };

    pub fn at(time: Micros) -> Self {
        Self { first: time, last: time }
    }

    pub fn union(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    pub fn widened(self, before: Micros, after: Micros) -> Self {
        Self { first: self.first.saturating_sub(before), last: self.last.saturating_add(after) }
    }

    pub fn contains(self, time: Micros) -> bool {
        (self.first..=self.last).contains(&time)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    pub fn length(self) -> Micros {
        self.last - self.first
    }
}

/// Days from 1970 to a date; `None` for a month or day that no calendar has.
#[inline(always)]
pub fn days(year: u32, month: u32, day: u32) -> Option<i64> {
    const BEFORE_MONTH: [u32; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
    let before = *BEFORE_MONTH.get(month.wrapping_sub(1) as usize)?;
    if day.wrapping_sub(1) > 30 || !(1900..2200).contains(&year) {
        return None;
    }
    let leap_years_until = year - u32::from(month <= 2);
    let leap_days = leap_years_until / 4 - leap_years_until / 100 + leap_years_until / 400;
    Some(i64::from(year * 365 + leap_days + before + day) - 719_528)
}

/// The wall clock of a year-less stamp, if the year that it counts from is `year`.
pub fn in_year(yearless: Micros, year: i32) -> Micros {
    let year = (i64::from(year) + yearless.div_euclid(LEAP_YEAR)).clamp(1900, 2199) as u32;
    let within = yearless.rem_euclid(LEAP_YEAR);
    let (month, since) = if within < 60 * DAY { (1, within) } else { (3, within - 60 * DAY) };
    days(year, month, 1).unwrap_or(0) * DAY + since
}

/// The year to count from that puts a year-less stamp nearest to `dated`.
pub fn nearest_year(yearless: Micros, dated: Micros) -> i32 {
    // Near New Year this can be the neighbouring year, which is among the three that are tried.
    const AVERAGE_YEAR: Micros = 31_556_952 * SECOND;
    let year = 1970 + dated.div_euclid(AVERAGE_YEAR) as i32 - yearless.div_euclid(LEAP_YEAR) as i32;
    let distance = |year: &i32| (in_year(yearless, *year) - dated).abs();
    if distance(&year) < AVERAGE_YEAR / 4 { year } else { (year - 1..=year + 1).min_by_key(distance).unwrap_or(year) }
}

/// Places a year-less stamp after `previous` in a file. A step back of over six months is a New Year; a step
/// forward of over ten is a straggler from the old year (a shorter one is just a quiet log).
pub fn following(previous: Micros, yearless: Micros) -> Micros {
    let step = yearless.rem_euclid(LEAP_YEAR) - previous.rem_euclid(LEAP_YEAR);
    match step {
        _ if step < -LEAP_YEAR / 2 => previous + step + LEAP_YEAR,
        _ if step > LEAP_YEAR * 10 / 12 => previous + step - LEAP_YEAR,
        _ => previous + step,
    }
}

pub fn nearest_quarter_hours(duration: Micros) -> Micros {
    (duration + QUARTER_HOUR / 2).div_euclid(QUARTER_HOUR) * QUARTER_HOUR
}

impl Stamp {
    pub fn utc(micros: Micros) -> Self {
        Self { micros, time_base: TimeBase::Utc }
    }

    pub fn local(micros: Micros) -> Self {
        Self { micros, time_base: TimeBase::Local }
    }

    pub fn yearless(month: u32, day: u32, time_of_day: Micros) -> Option<Self> {
        let days = days(2000, month, day)? - days(2000, 1, 1)?;
        Some(Self { micros: days * DAY + time_of_day, time_base: TimeBase::Yearless })
    }

    /// An epoch time in seconds, milliseconds, microseconds or nanoseconds, told apart by magnitude.
    pub fn from_epoch(value: f64) -> Option<Self> {
        let scale = [1e6, 1e3, 1.0, 1e-3].into_iter().find(|scale| (1e14..7e15).contains(&(value * scale)))?;
        Some(Self::utc((value * scale).round() as Micros))
    }

    /// This stamp, with the year that puts it nearest to `other` if it has none of its own.
    pub fn with_year_of(self, other: Stamp) -> Self {
        match (self.time_base, other.time_base) {
            (TimeBase::Yearless, TimeBase::Utc | TimeBase::Local) => {
                Self::local(in_year(self.micros, nearest_year(self.micros, other.micros)))
            }
            _ => self,
        }
    }

    /// The time of a program's record inside a wrapper. The wrapper lends the year, and its instant shows the
    /// program's zone. A time over a day away is quoted text, and the wrapper's stands.
    pub fn inside(self, wrapper: Stamp) -> Self {
        if self.time_base == TimeBase::Utc {
            return self;
        }
        let (inner, outer) = (self.with_year_of(wrapper), wrapper.with_year_of(self));
        let distance = outer.micros - inner.micros;
        if distance.abs() > 27 * HOUR {
            return wrapper;
        }
        Self { micros: inner.micros + nearest_quarter_hours(distance), time_base: outer.time_base }
    }
}

#[cfg(test)]
mod tests {
    use chrono::Datelike;

    use super::*;

    #[test]
    fn days_agree_with_chrono_on_every_date() {
        let start = chrono::NaiveDate::from_ymd_opt(1900, 1, 1).unwrap();
        for date in start.iter_days().take_while(|date| date.year() < 2200) {
            let expected = date.and_hms_opt(0, 0, 0).unwrap().and_utc().timestamp() / 86_400;
            assert_eq!(days(date.year() as u32, date.month(), date.day()), Some(expected), "{date}");
        }
    }

    #[test]
    fn a_yearless_date_keeps_its_month_and_day_in_any_year() {
        for (year, month, day) in [(2023, 2, 28), (2023, 3, 1), (2024, 2, 29), (2024, 3, 1), (2023, 12, 31)] {
            let stamp = Stamp::yearless(month, day, HOUR).unwrap();
            assert_eq!(in_year(stamp.micros, year as i32), days(year, month, day).unwrap() * DAY + HOUR);
        }
    }
}
