//! Reads zones and years out of what a bundle happens to hold.

use super::Zone;
use crate::base::stamp::{self, DAY, HOUR, MINUTE, Micros, SECOND, days, nearest_quarter_hours};
use crate::base::text::regex;

/// The zone named by `timedatectl`, `/etc/timezone` or the target of `/etc/localtime`.
pub fn named_zone(text: &str) -> Option<Zone> {
    let after =
        ["Time zone: ", "Timezone: ", "zoneinfo/posix/", "zoneinfo/"].iter().find_map(|mark| text.split_once(mark));
    after.map_or(text, |(_, name)| name).split_whitespace().next()?.parse().ok()
}

/// The wall clock in the output of `date`, in any English locale, or the first one in that of `timedatectl`.
pub fn wall_clock(output: &str) -> Option<Micros> {
    let time = regex!(r"([0-9]{2}):([0-9]{2}):([0-9]{2})( [AP]M)?").captures(output)?;
    let number = |group: usize| time[group].parse::<Micros>().unwrap_or(0);
    let hour = time.get(4).map_or(number(1), |half| number(1) % 12 + if half.as_str() == " PM" { 12 } else { 0 });
    let line = output.lines().find(|line| line.contains(&time[0]))?;
    let words = || line.split([' ', ',']);
    let iso_day = words().find_map(|word| {
        let mut parts = word.get(..10)?.split('-').map(|part| part.parse().ok());
        days(parts.next()??, parts.next()??, parts.next()??)
    });
    let named_day = || {
        let month = words().find_map(|word| word.parse::<chrono::Month>().ok())?.number_from_month();
        let numbers = || words().filter_map(|word| word.parse::<u32>().ok());
        days(numbers().find(|&year| year > 1900)?, month, numbers().find(|day| (1..=31).contains(day))?)
    };
    Some(iso_day.or_else(named_day)? * DAY + hour * HOUR + number(2) * MINUTE + number(3) * SECOND)
}

/// The offset at collection, from `date` beside `date --utc`, or from `date` alone where it leaves no doubt.
pub fn zone_of_dates(local: &str, utc: Option<&str>) -> Option<Zone> {
    let difference = utc.and_then(|utc| Some(nearest_quarter_hours(wall_clock(local)? - wall_clock(utc)?)));
    let spelled_out = || {
        local
            .lines()
            .next()?
            .split_whitespace()
            .find(|word| *word == "UTC" || word.starts_with(['+', '-']))?
            .parse()
            .ok()
    };
    difference.filter(|offset| offset.abs() <= 14 * HOUR).map(Zone::Fixed).or_else(spelled_out)
}

/// A log is last modified when its last record is written, so a gap of whole quarter-hours between the two is the
/// zone's offset. Takes each file's wall clock minus its modification time, and returns the offset with the number of
/// files that show it, if they agree.
pub fn offset_by_modification_times(gaps: &[Micros]) -> Option<(Micros, usize)> {
    let fitting = gaps.iter().map(|&gap| (nearest_quarter_hours(gap), gap));
    let offsets: Vec<Micros> = fitting
        .filter(|(offset, gap)| is_in_use(*offset) && (-5 * SECOND..2 * SECOND).contains(&(gap - offset)))
        .map(|(offset, _)| offset)
        .collect();
    // A file that fell silent lies further back, so chance hits are on the low side.
    let offset = *offsets.iter().max()?;
    let agreeing = offsets.iter().filter(|&&other| other == offset).count();
    let none_later = gaps.iter().all(|&gap| gap < offset + MINUTE);
    (none_later && agreeing * 2 > offsets.len() && (agreeing >= 2 || gaps.len() == 1)).then_some((offset, agreeing))
}

/// Whether any place keeps its clocks at this offset.
pub fn is_in_use(offset: Micros) -> bool {
    const ODD_MINUTES: [Micros; 13] = [-570, -210, -150, 210, 270, 330, 345, 390, 525, 570, 630, 765, 825];
    offset % HOUR == 0 && (-11 * HOUR..=14 * HOUR).contains(&offset)
        || ODD_MINUTES.iter().any(|minutes| minutes * MINUTE == offset)
}

/// The year for a source to start in, such that its `last` year-less stamp is as late as it can be before `limit`.
pub fn latest_year_before(last: Micros, limit: Micros) -> i32 {
    let year = stamp::nearest_year(last, limit);
    if stamp::in_year(last, year) > limit { year - 1 } else { year }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn date_output_is_read_in_each_locale() {
        let expected = days(2022, 2, 10).unwrap() * DAY + 16 * HOUR + 19 * MINUTE + 17 * SECOND;
        for output in [
            "Thu Feb 10 16:19:17 CET 2022\n",
            "Thu 10 Feb 2022 04:19:17 PM CET\n",
            "Thu Feb 10 04:19:17 PM CET 2022\n",
            "      Local time: Thu 2022-02-10 16:19:17 CET\n  Universal time: Thu 2022-02-10 15:19:17 UTC\n",
        ] {
            assert_eq!(wall_clock(output), Some(expected), "{output}");
        }
    }

    #[test]
    fn modification_times_give_an_offset_only_when_they_agree() {
        let offset = 5 * HOUR + 30 * MINUTE;
        assert_eq!(offset_by_modification_times(&[offset, offset - SECOND, -3 * DAY]), Some((offset, 2)));
        assert_eq!(offset_by_modification_times(&[offset, 2 * HOUR]), None);
        assert_eq!(offset_by_modification_times(&[-15 * MINUTE, -15 * MINUTE]), None);
        assert_eq!(offset_by_modification_times(&[offset - 4 * MINUTE, offset - 7 * MINUTE]), None);
    }
}
