//! A Kubernetes Event is one record for all the times that it came, and is dated by the last.

use foldhash::HashMap;

use super::clue::{Course, Key, key};
use super::episodes::LONGEST_PAUSE;
use super::sighting::Sighting;
use crate::base::stamp::{Micros, Span};
use crate::format::{Record, timestamp};

#[derive(Clone, Copy)]
pub struct Repeats {
    /// The same for the copies of one Event that were saved at different times.
    event: Key,
    count: u64,
    first: Micros,
}

impl Repeats {
    /// `None` for one that came once, or so seldom that its times are no one episode.
    pub fn of(record: &Record) -> Option<Self> {
        record.is_kubernetes_event().then_some(())?;
        let field = |name| Some(record.field(name)?.text().into_owned());
        let (count, since) = (field("count")?.parse::<u64>().ok().filter(|&count| count > 1)?, field("first")?);
        let first = timestamp::leading(since.as_bytes())?.0.micros;
        let is_one_episode = (record.stamp?.micros - first) / (count - 1) as Micros <= LONGEST_PAUSE;
        is_one_episode.then(|| Self { event: key(&[since, record.message()].concat()), count, first })
    }

    /// `counted` are those that the course has already. Each record counts once in it by itself.
    pub fn add_to(self, course: &mut Course, counted: &mut Vec<Self>) {
        let copies = counted.iter().filter(|known| known.event == self.event);
        let known = copies.map(|known| known.count).max().unwrap_or(0);
        let Some(span) = course.span.filter(|_| self.count > known) else { return };
        counted.push(self);
        course.count += self.count - known - 1;
        if self.first < span.first {
            course.span = Some(Span { first: self.first, ..span });
            course.moments.insert(0, self.first);
            course.first_ever = course.first_ever.min(Some(self.first));
            course.quiet_before = (course.quiet_before - (span.first - self.first)).max(0);
        }
    }
}

/// An Event that was saved again later holds all that its earlier copy does.
pub fn without_older_copies(mut sightings: Vec<Sighting>) -> Vec<Sighting> {
    let mut most: HashMap<Key, u64> = HashMap::default();
    for repeats in sightings.iter().flat_map(|sighting| &sighting.repeats) {
        most.entry(repeats.event).and_modify(|count| *count = repeats.count.max(*count)).or_insert(repeats.count);
    }
    sightings.retain(|sighting| {
        sighting.repeats.is_empty() || sighting.repeats.iter().any(|repeats| repeats.count == most[&repeats.event])
    });
    sightings
}
