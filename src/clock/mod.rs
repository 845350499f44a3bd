//! Which instant does a time as written mean? Knows nothing of files or the index.

pub mod evidence;
pub mod show;
mod zone;

pub use zone::Zone;

use crate::base::stamp::{self, HOUR, Micros, Stamp, TimeBase};

/// How to read the times of one source.
#[derive(Clone)]
pub struct Clock {
    pub zone: Zone,
    /// The year in which the source starts.
    pub year: i32,
    /// How far its clock ran ahead.
    pub skew: Micros,
    /// The lines at which the repeated hour of an autumn night starts again, with their wall clock.
    second_passes: Vec<(u64, Micros)>,
}

impl Clock {
    /// `steps_back` are the lines where the source's wall clock goes back. Those in a repeated hour are its turn.
    pub fn new(zone: Zone, year: i32, skew: Micros, steps_back: &[(u64, Stamp)]) -> Self {
        let mut clock = Self { zone, year, skew, second_passes: Vec::new() };
        let walls = steps_back.iter().map(|&(line, stamp)| (line, clock.wall(stamp)));
        clock.second_passes = walls.filter(|&(_, wall)| clock.zone.is_ambiguous(wall)).collect();
        clock
    }

    pub fn wall(&self, stamp: Stamp) -> Micros {
        if stamp.time_base == TimeBase::Yearless { stamp::in_year(stamp.micros, self.year) } else { stamp.micros }
    }

    #[inline]
    pub fn utc(&self, stamp: Stamp, line: u64) -> Micros {
        if stamp.time_base == TimeBase::Utc {
            return stamp.micros - self.skew;
        }
        let wall = self.wall(stamp);
        let (earlier, later) = self.zone.instants(wall);
        let in_second_pass =
            || self.second_passes.iter().any(|&(from, at)| from <= line && (wall - at).abs() < 2 * HOUR);
        (if earlier != later && in_second_pass() { later } else { earlier }) - self.skew
    }

    /// Whether all stamps from `first` to `last` are the same distance from UTC.
    pub fn is_steady(&self, first: Stamp, last: Stamp) -> bool {
        const SEASON: Micros = 20 * stamp::DAY;
        let length = last.micros - first.micros;
        let even_calendar = self.wall(last) - self.wall(first) == length;
        let offset = |wall| self.zone.offset_at(wall);
        let (start, end) = (self.wall(first) - 15 * HOUR, self.wall(last) + 15 * HOUR);
        let same_offset = || (0..=length / SEASON).all(|step| offset(start + step * SEASON) == offset(end));
        first.time_base == TimeBase::Utc || even_calendar && same_offset()
    }
}
