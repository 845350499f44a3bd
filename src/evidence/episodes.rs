//! Where does a message depart from its own background? The logs' total span plays no part.

use super::clue::Course;
use crate::base::stamp::{MINUTE, Micros, SECOND, Span};
use crate::digest::histogram::{Cell, Histogram};

/// Records closer than this are one moment: a retry, or one call's several lines.
const ONE_MOMENT: Micros = 5 * SECOND;
/// A longer pause ends an episode, unless the message usually pauses about as long.
const SHORTEST_PAUSE: Micros = 45 * SECOND;
const USUAL_PAUSES: Micros = 4;
/// Fewer pauses than this show no rhythm. Without one, a pause beyond the longest back-off ends an episode.
const RHYTHM_PAUSES: usize = 3;
pub(super) const LONGEST_PAUSE: Micros = 6 * MINUTE;
/// A steady message has come at so many moments, with no pause over this share of its span.
const STEADY_MOMENTS: usize = 3;
const LONGEST_PAUSE_PERCENT: Micros = 60;
/// A program takes so long from its first record to its usual work.
const START_UP: Micros = 20 * SECOND;
/// A storm has so many records, at so many times the background's rate.
const STORM_RECORDS: u64 = 20;
const STORM_FACTOR: f64 = 10.0;
/// A short episode that is no storm, of a message that has so many such, is a stray.
const STRAY_EPISODES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Episode {
    pub span: Span,
    pub count: u64,
    pub is_background: bool,
    pub is_stray: bool,
    pub is_ongoing: bool,
    pub quiet_before: Micros,
}

impl Episode {
    /// `times` are those of the whole message in a lane, and `activity` those of all its records.
    pub fn course(self, times: &Histogram, activity: &Histogram, first_ever: Option<Micros>) -> Course {
        /// Enough to tell whether it came only in planned work.
        const MOMENTS: usize = 8;
        /// What comes more often falls beside anything.
        const FEW_BURSTS: usize = 24;
        let bursts = times.bursts(SHORTEST_PAUSE.max(USUAL_PAUSES * times.usual_pause()).min(LONGEST_PAUSE / 2));
        let cells: Vec<Cell> = times.cells().filter(|cell| cell.span.overlaps(self.span)).collect();
        let some = cells.iter().step_by(cells.len().div_ceil(MOMENTS).max(1)).map(|cell| cell.span.first);
        let is_opening =
            |(own, log): (Span, Span)| own.first - log.first <= ONE_MOMENT && log.last - own.first > START_UP;
        Course {
            opens_its_log: times.span().zip(activity.span()).is_some_and(is_opening),
            log_length: activity.span().map_or(0, |log| log.length()),
            ends_its_log: activity.span().is_some_and(|log| log.last - self.span.last <= ONE_MOMENT),
            span: Some(self.span),
            moments: some.chain([self.span.last]).collect(),
            count: self.count,
            is_ongoing: self.is_ongoing,
            is_steady: self.is_background,
            quiet_before: self.quiet_before,
            noticed_late: 0,
            mended: None,
            held: None,
            never_ended: false,
            is_stray: self.is_stray,
            share_of_log: self.count as f64 / activity.count().max(1) as f64,
            first_ever,
            bursts: bursts.iter().filter(|_| bursts.len() <= FEW_BURSTS).map(|burst| burst.span.first).collect(),
        }
    }
}

/// `watched` is the time in which the message would have been seen, had it come.
pub fn of(times: &Histogram, watched: Span) -> Vec<Episode> {
    let Some(span) = times.span() else { return Vec::new() };
    let moments = times.bursts(ONE_MOMENT);
    let mut pauses: Vec<Micros> = moments.windows(2).map(|pair| pair[1].span.first - pair[0].span.last).collect();
    pauses.sort_unstable();
    let [median, longest] =
        [pauses.get(pauses.len() / 2), pauses.last()].map(|pause| pause.copied().unwrap_or(ONE_MOMENT));
    let gap = (USUAL_PAUSES * times.usual_pause()).clamp(
        SHORTEST_PAUSE,
        if has_rhythm(&pauses) { LONGEST_PAUSE.max(USUAL_PAUSES * median) } else { LONGEST_PAUSE },
    );
    let episode = |cell: Cell, is_background, gap: Micros| {
        let is_ongoing = watched.last - cell.span.last <= gap.min(cell.span.length()) && cell.count > 1;
        Episode {
            span: cell.span,
            count: cell.count,
            is_background,
            is_stray: false,
            is_ongoing,
            quiet_before: span.first - watched.first,
        }
    };
    let is_regular = (moments.len() >= STEADY_MOMENTS || span.length() > 2 * MINUTE)
        && longest * 100 <= span.length() * LONGEST_PAUSE_PERCENT;
    // Had it been going on before, it would have shown within one of its longer pauses.
    let was_there = span.first - watched.first <= START_UP.max(longest.min(USUAL_PAUSES * median) * 3 / 2)
        && span.length() * 3 >= watched.length().min(30 * MINUTE);
    let storms = storms(times);
    if is_regular && was_there && (median <= LONGEST_PAUSE || has_rhythm(&pauses)) {
        let background = episode(Cell { span, count: times.count() }, true, 2 * longest);
        return if storms.is_empty() {
            vec![background]
        } else {
            storms.into_iter().map(|storm| episode(storm, false, ONE_MOMENT)).collect()
        };
    }
    let (bursts, is_new) = (times.bursts(gap), span.first - watched.first > longest * 3 / 2);
    let is_small = |burst: &Cell| {
        burst.count < STORM_RECORDS && (burst.span.length() < MINUTE || burst.count <= STRAY_EPISODES as u64)
    };
    let is_scattered = bursts.iter().filter(|burst| is_small(burst)).count() >= STRAY_EPISODES && !is_new;
    let stray = |burst: Cell| Episode { is_stray: is_scattered && is_small(&burst), ..episode(burst, false, gap) };
    bursts.into_iter().map(stray).collect()
}

/// Whether a timer is behind it: most of the sorted pauses are about as long as each other.
fn has_rhythm(pauses: &[Micros]) -> bool {
    pauses.len() >= RHYTHM_PAUSES && pauses[pauses.len() * 3 / 4] * 10 <= pauses[pauses.len() / 4] * 11
}

/// Stretches in which the message came many times faster than it does for most of the time.
fn storms(times: &Histogram) -> Vec<Cell> {
    /// The rate is judged over so many equal parts of the span, of which the median is the background.
    const PARTS: usize = 40;
    let Some(span) = times.span().filter(|span| span.length() > 0) else { return Vec::new() };
    let (bins, part) = (times.bins(span, PARTS), span.length() / PARTS as Micros + 1);
    let mut sorted = bins.clone();
    sorted.sort_unstable();
    let usual =
        (sorted[PARTS / 2] as f64).max(sorted[..PARTS * 3 / 4].iter().sum::<u64>() as f64 / PARTS as f64).max(1.0);
    let is_stormy = |cell: &Cell| {
        let count = bins[((cell.span.first - span.first) / part) as usize % PARTS];
        count >= STORM_RECORDS && count as f64 >= STORM_FACTOR * usual
    };
    let mut stormy = Histogram::new(usize::MAX);
    times.cells().filter(is_stormy).for_each(|cell| stormy.add_cell(cell));
    let usual_pause = (part as f64 / usual) as Micros;
    stormy
        .bursts(usual_pause / STORM_FACTOR as Micros + SECOND)
        .into_iter()
        .filter(|burst| burst.count >= STORM_RECORDS)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each episode as its first second and whether it is background, in an hour of logs.
    fn episodes(seconds: impl IntoIterator<Item = i64>) -> Vec<(i64, bool)> {
        let mut times = Histogram::new(1024);
        seconds.into_iter().for_each(|second| times.add(second * SECOND));
        of(&times, Span { first: 0, last: 3600 * SECOND })
            .iter()
            .map(|found| (found.span.first / SECOND, found.is_background))
            .collect()
    }

    #[test]
    fn what_runs_at_one_rate_throughout_is_background_however_sparse() {
        assert_eq!(episodes((20..3600).step_by(60)), [(20, true)]);
        assert_eq!(episodes((300..3600).step_by(900)), [(300, true)]);
    }

    #[test]
    fn what_starts_and_never_stops_is_one_episode() {
        assert_eq!(episodes((1800..3600).step_by(60)), [(1800, false)]);
    }

    #[test]
    fn a_storm_stands_out_of_its_own_background() {
        let storm = (0..500).map(|record| 2000 + record / 20);
        assert_eq!(episodes((10..3600).step_by(60).chain(storm)), [(2000, false)]);
    }

    #[test]
    fn bursts_far_apart_are_separate_episodes() {
        assert_eq!(episodes([100, 101, 102, 3000, 3001]), [(100, false), (3000, false)]);
    }
}
