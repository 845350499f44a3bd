//! Which complaints come all day, though each alone looks new? They are spread over hosts, or differ in a name.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Evidence;
use super::clue::{Clue, Course, Form};
use crate::base::stamp::{Micros, SECOND, Span};

/// With fewer words, one that differs makes another message. With more, it is a dump.
const WORDS: std::ops::RangeInclusive<usize> = 4..=40;
/// Fewer records show no rate.
const FEWEST_RECORDS: u64 = 4;
/// Had they been coming before, one would have shown within so many of their mean pauses, or a program's start-up.
const MISSED_PAUSES: Micros = 3;
const START_UP: Micros = 20 * SECOND;

/// The messages that are equal but for one word.
#[derive(Clone, Copy)]
struct Kin {
    span: Span,
    count: u64,
    /// Of the one that came first.
    quiet_before: Micros,
}

impl Kin {
    fn with(self, other: Self) -> Self {
        let first = if other.span.first < self.span.first { other } else { self };
        Self { span: self.span.union(other.span), count: self.count + other.count, ..first }
    }

    fn pause(self) -> Micros {
        self.span.length() / self.count as Micros
    }

    fn came_all_along(self) -> bool {
        let was_there = self.quiet_before <= START_UP.max(MISSED_PAUSES * self.pause());
        self.count >= FEWEST_RECORDS && was_there && self.span.length() >= START_UP.max(self.quiet_before)
    }
}

pub fn mark(evidence: &mut Evidence) {
    let mut members = Vec::new();
    let mut all: HashMap<u64, Kin> = HashMap::default();
    for (number, clue) in evidence.clues.iter().enumerate().filter(|(_, clue)| is_plain(clue)) {
        let Some(span) = clue.course.span else { continue };
        let own = Kin { span, count: clue.course.count, quiet_before: clue.course.quiet_before };
        let (words, site) = (&evidence.exhibits[number].words, evidence.sites[clue.system]);
        // The one word in which an error differs may be its reason.
        let as_it_is = || clue.signature.map(|signature| signature ^ site as u64).into_iter().collect();
        let patterns: Vec<u64> = if clue.is_error() { as_it_is() } else { patterns(words, site) };
        patterns.iter().for_each(|&key| _ = all.entry(key).and_modify(|kin| *kin = kin.with(own)).or_insert(own));
        members.push((number, own, patterns));
    }
    for (number, own, patterns) in members {
        let is_one_of = |kin: Kin| kin.count > own.count && kin.came_all_along() && own.count < Course::FEW_RECORDS;
        evidence.clues[number].course.is_stray |= patterns.iter().any(|key| is_one_of(all[key]));
    }
}

fn is_plain(clue: &Clue) -> bool {
    clue.form == Form::Message
        && clue.rule.is_none()
        && !clue.sense.has_traceback
        && !clue.sense.is_symptom
        && !clue.sense.is_exit
}

/// For each word, the hash of all the others. Words with a digit count as equal.
fn patterns(text: &str, site: usize) -> Vec<u64> {
    let hash = |(place, word): (usize, &str)| {
        let word = if word.contains(|letter: char| letter.is_ascii_digit()) { "0" } else { word };
        xxh3_64_with_seed(word.as_bytes(), (site << 8 | place) as u64)
    };
    let words: Vec<u64> = text.split_whitespace().take(WORDS.end() + 1).enumerate().map(hash).collect();
    let whole = words.iter().fold(0, |whole, word| whole ^ word);
    words.iter().filter(|_| WORDS.contains(&words.len())).map(|word| whole ^ word).collect()
}
