//! When did a host boot, where only `uptime` says so?

use crate::base::error::Result;
use crate::base::stamp::{DAY, HOUR, MINUTE, Micros, Stamp};
use crate::base::text::regex;
use crate::bundle::facts;
use crate::clock::evidence;
use crate::model::fact::{Fact, Place, Topic};
use crate::query::{Catalog, Source, ZoneBasis};

/// `uptime` gives the time of day, and the `date` that was saved beside it the day. The zone is that date's, or else that of the host's logs.
pub fn boot(catalog: &Catalog, uptime: &Fact) -> Result<Option<Fact>> {
    let (source, Place { source: number, line }) = (catalog.source(uptime.at.source), uptime.at);
    let beside = || {
        catalog.sources.iter().filter(|other| other.collection() == source.collection() && other.host == source.host)
    };
    let [local, utc] =
        [facts::Fact::Date, facts::Fact::DateUtc].map(|fact| beside().find_map(|other| other.telling(fact)));
    let Some(local) = local else { return Ok(None) };
    let records = catalog.records_in(number, &[line])?;
    let time = || {
        let wall = booted(&records.first()?.text, evidence::wall_clock(&local)?)?;
        let has_zone =
            |log: &Source| log.zone_basis != ZoneBasis::Unneeded && !log.member.clock.implies_utc && log.pod.is_none();
        let by_date = evidence::zone_of_dates(&local, utc.as_deref()).map(|zone| Stamp::utc(zone.instants(wall).0));
        by_date.or_else(|| beside().any(has_zone).then(|| Stamp::local(wall)))
    };
    Ok(time().map(|time| Fact::new(uptime.thing.clone(), Topic::Boot, Fact::BY_UPTIME, uptime.at).since(Some(time))))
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
