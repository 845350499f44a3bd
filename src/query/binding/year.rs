//! In which year does a file start whose stamps name none?

use super::flags::{ClockFlags, flagged};
use super::{BoundMember, Year};
use crate::base::stamp::{self, DAY, Micros, TimeBase};
use crate::base::text;
use crate::bundle::facts::Fact;
use crate::bundle::layout::Layout;
use crate::clock::evidence;
use crate::format::day::DayBasis;
use crate::query::source::in_file;
use crate::store::manifest::Member;

/// Logs run on while a bundle is collected, and the collector's zone may be another.
const COLLECTION_SLACK: Micros = 2 * DAY;
/// A log with no year can run on after the last dated one has stopped, but hardly for longer than this.
const BEYOND_DATED_LOGS: Micros = 45 * DAY;

fn last_on(member: &Member, wanted: impl Fn(TimeBase) -> bool) -> Option<Micros> {
    let block = member.blocks.iter().rfind(|block| block.ranges.iter().any(|(_, last)| wanted(last.time_base)))?;
    block.ranges.iter().filter(|(_, last)| wanted(last.time_base)).map(|(_, last)| in_file(block, last).micros).max()
}

pub fn newest_dated(member: &Member) -> Option<Micros> {
    last_on(member, |time_base| time_base != TimeBase::Yearless)
}

pub(super) fn year(bound: &BoundMember, layout: &Layout, newest: Option<Micros>, flags: &ClockFlags) -> Option<Year> {
    let (member, path) = (bound.member, bound.member.entry.path.as_str());
    let found = |number, from: &'static str| Some(Year { number, from: Some(from.into()), is_guessed: false });
    let Some(last) = last_on(member, |time_base| time_base == TimeBase::Yearless) else {
        return newest_dated(member).and(match member.clock.day_basis {
            None => found(1970, "its records"),
            Some(DayBasis::Text) => found(1970, "a date in the file's text, which also gives the day"),
            Some(DayBasis::FileName) => found(1970, "the file's name, which also gives the day"),
            Some(DayBasis::ModificationTime) => found(1970, "the file's modification time, which also gives the day"),
        });
    };
    if let Some(&year) = flagged(&flags.years, path, bound.host.as_deref()) {
        return found(year, "the --year flag");
    }
    if let Some((yearless, dated)) = member.clock.year_anchor {
        return found(stamp::nearest_year(yearless, dated), "a full date in the same file");
    }
    let dates = [Fact::Date, Fact::Timedatectl, Fact::Collected].into_iter().filter_map(|fact| layout.fact(path, fact));
    if let Some((date, source)) =
        dates.filter_map(|date| Some((evidence::wall_clock(&text::decode(date.content))?, date.path))).next()
    {
        let from = Some(format!("the collection date in {source}").into());
        return Some(Year {
            number: evidence::latest_year_before(last, date + COLLECTION_SLACK),
            from,
            is_guessed: false,
        });
    }
    let first = member.clock.wall.map(|(first, _)| first).filter(|first| first.time_base == TimeBase::Yearless);
    if let Some(date) = member.clock.mentioned_date {
        return found(
            stamp::nearest_year(first.map_or(last, |first| first.micros), date.micros),
            "a date in the file's text",
        );
    }
    if let Some(newest) = newest {
        return found(
            evidence::latest_year_before(last, newest + BEYOND_DATED_LOGS),
            "overlap with the bundle's dated logs",
        );
    }
    let modified = member
        .entry
        .modified
        .filter(|&modified| modified > DAY)
        .unwrap_or_else(|| chrono::Utc::now().timestamp_micros());
    let year = found(evidence::latest_year_before(last, modified + COLLECTION_SLACK), "the file's modification time")?;
    Some(Year { is_guessed: true, ..year })
}
