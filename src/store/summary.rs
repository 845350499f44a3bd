//! What the index knows of a block without reading it again. Only the analyses load these.

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::frames;
use super::warnings::Warnings;
use crate::base::level::Level;
use crate::base::stamp::{Micros, Stamp, TimeBase};
use crate::knowledge::programs::PhraseNumber;
use crate::model::change::Change;

const MILLISECOND: Micros = 1_000;
/// Higher levels take little more off a few kilobytes.
const FASTEST_LEVEL: i32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    /// Empty if the block can only be parsed whole.
    #[serde(skip)]
    pub slices: Vec<Slice>,
    pub lanes: Vec<Lane>,
    pub signatures: Vec<Occurrences>,
    pub marks: Vec<Mark>,
    /// Last, since only diagnosis reads them.
    pub routines: Vec<Routine>,
    pub odd_routes: Vec<(Oddity, Occurrences)>,
    pub warnings: Warnings,
}

impl Summary {
    /// The slices stand first and as they are, since every query reads them. The rest is compressed to half or less.
    pub fn encode(&self) -> io::Result<Vec<u8>> {
        let (slices, rest) = (postcard::to_stdvec(&self.slices), postcard::to_stdvec(self));
        let rest = frames::compress(&rest.map_err(io::Error::other)?, FASTEST_LEVEL)?;
        Ok([slices.map_err(io::Error::other)?, rest].concat())
    }
}

pub fn slices(encoded: &[u8]) -> Option<Vec<Slice>> {
    postcard::from_bytes(encoded).ok()
}

/// A `Summary` without its slices, or the start of one.
pub fn decode<T: DeserializeOwned>(encoded: &[u8]) -> Option<T> {
    let (_, rest) = postcard::take_from_bytes::<Vec<Slice>>(encoded).ok()?;
    postcard::from_bytes(&frames::decompress(rest)?).ok()
}

/// The start of a `Summary`.
#[derive(Default, Deserialize)]
pub struct Problems {
    pub lanes: Vec<Lane>,
    pub signatures: Vec<Occurrences>,
}

/// Why requests that are logged at info have their times kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Oddity {
    /// The successes of one route that reach this class of slowness.
    Slow(u8),
    /// Those of any route that are `Http::is_missed`. Scanners ask for too many paths to keep them apart.
    Missed,
}

/// Whole records of a block, which parse alone to what they are in the block.
#[derive(Serialize, Deserialize)]
pub struct Slice {
    pub bytes: u32,
    pub newlines: u32,
    pub records: u32,
    /// False if it has no warning or worse.
    pub may_have_problems: bool,
    /// Each record is one line with its own time, or an item of a list, and so can be found and parsed alone.
    pub has_separate_records: bool,
}

/// The records of one program on one host, as their lines name them. Either name may be empty.
#[derive(Serialize, Deserialize)]
pub struct Lane {
    pub host: String,
    pub program: String,
    pub runs: Vec<Run>,
}

/// A stretch of time with records and no long gap.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Run {
    pub time_base: TimeBase,
    pub first: Micros,
    pub length: Micros,
    pub records: u32,
}

/// The records of one signature in one lane, in one time base.
#[derive(Serialize, Deserialize)]
pub struct Occurrences {
    #[serde(with = "postcard::fixint::le")]
    pub id: u64,
    pub level: Level,
    pub lane: u32,
    /// The earliest record, which stands for all: the template is worked out again from its text.
    pub first: Stamp,
    pub first_line: u32,
    /// From the earliest to the latest.
    pub length: Micros,
    /// Milliseconds from each record to the next, which take a byte or two each.
    gaps: Vec<u64>,
    /// The same in lines, by which an episode's records are read alone. Empty for requests.
    line_steps: Vec<i32>,
}

impl Occurrences {
    /// From times and lines in ascending order, of which there is at least one.
    pub fn new(
        id: u64,
        level: Level,
        lane: u32,
        time_base: TimeBase,
        sorted: impl Iterator<Item = (Micros, u32)> + Clone,
    ) -> Self {
        let (micros, first_line) = sorted.clone().next().unwrap_or_default();
        let length = sorted.clone().last().map_or(0, |(last, _)| last - micros);
        let lines = sorted.clone().map(|(_, line)| line).filter(|_| level >= Level::Warn);
        let line_steps =
            lines.clone().skip(1).zip(lines).map(|(next, previous)| next.wrapping_sub(previous) as i32).collect();
        let offsets = sorted.map(|(time, _)| ((time - micros) / MILLISECOND) as u64);
        let gaps = offsets.clone().skip(1).zip(offsets).map(|(next, previous)| next - previous).collect();
        Self { id, level, lane, first: Stamp { micros, time_base }, first_line, length, gaps, line_steps }
    }

    pub fn count(&self) -> usize {
        self.gaps.len() + 1
    }

    /// Each record's line in its block, in the order of `offsets`.
    pub fn lines(&self) -> impl Iterator<Item = u32> {
        [0].iter().chain(&self.line_steps).scan(self.first_line, |line, &step| {
            *line = line.wrapping_add_signed(step);
            Some(*line)
        })
    }

    /// Each record's distance from the first: exact for the last, to the millisecond for the others.
    pub fn offsets(&self) -> impl Iterator<Item = Micros> + Clone {
        let inner = self.gaps.iter().take(self.gaps.len().saturating_sub(1)).scan(0, |offset, &gap| {
            *offset += gap as Micros * MILLISECOND;
            Some(*offset)
        });
        [0].into_iter().chain(inner).chain(self.gaps.last().map(|_| self.length))
    }
}

/// A record that reports a change, or the slowest of its kind.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mark {
    /// The unit, package or piece of work that it is about.
    pub subject: Option<Box<str>>,
    /// Who did it.
    pub by: Option<Box<str>>,
    pub change: Change,
    pub phrase: Option<PhraseNumber>,
    pub lane: u32,
    pub line: u32,
    pub stamp: Stamp,
    pub seconds: f32,
}

/// The records of one shape in one lane that are logged at info, and are no requests.
#[derive(Serialize, Deserialize)]
pub struct Routine {
    #[serde(with = "postcard::fixint::le")]
    pub shape: u32,
    pub lane: u32,
    pub first: Stamp,
    pub first_line: u32,
    pub count: u32,
    /// Seconds from the first record to each of the next few, and then to the last.
    pub seconds: Vec<u32>,
}
