//! When did a host boot, where only `uptime` says so?

use crate::base::error::Result;
use crate::base::stamp::{DAY, HOUR, MINUTE, Micros, Stamp};
use crate::base::text::regex;
use crate::model::fact::{Fact, Topic};
use crate::query::Catalog;

/// `uptime` gives the time of day, and the `date` that was saved beside it the day.
pub fn boot(catalog: &Catalog, uptime: &Fact) -> Result<Option<Fact>> {
    let source = catalog.source(uptime.at.source);
    let mut beside =
        catalog.sources.iter().filter(|other| other.collection() == source.collection() && other.host == source.host);
    let Some(collected) = beside.find_map(|other| other.collection_date()) else { return Ok(None) };
    let line = catalog.records_in(uptime.at.source, uptime.at.line, |lines| lines.contains(&uptime.at.line))?;
    let boot = |booted| {
        Fact { topic: Topic::Boot, value: Fact::BY_UPTIME.to_owned(), ..uptime.clone() }
            .since(Some(Stamp::local(booted)))
    };
    Ok(line.first().and_then(|line| booted(&line.text, collected)).map(boot))
}

fn booted(line: &str, collected: Micros) -> Option<Micros> {
    let parts = regex!(r"(\d\d):(\d\d):\d\d up +(?:(\d{1,5}) days?, +)?(?:(\d\d?):)?(\d\d?)\b").captures(line)?;
    let part =
        |group: usize, unit: Micros| parts.get(group).and_then(|part| part.as_str().parse().ok()).unwrap_or(0) * unit;
    let after_date = (part(1, HOUR) + part(2, MINUTE) - collected + DAY / 2).rem_euclid(DAY) - DAY / 2;
    Some(collected + after_date - part(3, DAY) - part(4, HOUR) - part(5, MINUTE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_uptime_counts_back_from_its_own_time_on_the_nearest_day() {
        let late = 10 * DAY + 23 * HOUR + 58 * MINUTE;
        assert_eq!(booted(" 23:59:10 up 10:00,  1 user", late), Some(10 * DAY + 13 * HOUR + 59 * MINUTE));
        assert_eq!(booted(" 00:03:10 up 2 days, 7 min,  1 user", late), Some(9 * DAY - 4 * MINUTE));
    }
}
