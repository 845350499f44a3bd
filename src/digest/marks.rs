//! The records that report a change. Months of logs have millions, but of few kinds, so each kind is held once.

use std::ops::Deref;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::base::stamp::Micros;
use crate::knowledge::programs::PhraseNumber;
use crate::model::change::Change;
use crate::query::{COPY_WINDOW, RecordRef};
use crate::store::summary;

/// A topic with fewer marks is always kept whole, so a unit that keeps crashing hides no other's exit.
const REPETITIVE: usize = 1_000;

/// What a mark says, and who says it.
#[derive(Serialize, Deserialize)]
pub struct MarkKind {
    /// Its position among the kinds of one digest.
    pub number: u32,
    pub change: Change,
    pub lane: u32,
    pub phrase: Option<PhraseNumber>,
    pub subject: Option<Arc<str>>,
    pub by: Option<Arc<str>>,
}

#[derive(Clone)]
pub struct Mark {
    kind: Arc<MarkKind>,
    pub time: Micros,
    source: u32,
    line: u64,
    pub seconds: f32,
}

impl Mark {
    pub fn at(&self) -> RecordRef {
        RecordRef { time: Some(self.time), source: self.source, line: self.line }
    }
}

impl Deref for Mark {
    type Target = MarkKind;

    fn deref(&self) -> &MarkKind {
        &self.kind
    }
}

pub struct MarkList {
    marks: Vec<Mark>,
    /// So many marks of repetitive topics are kept, which are those from `horizon` on.
    most_repeats: usize,
    horizon: Micros,
    next_trim: usize,
    /// By a hash of all that they say.
    kinds: HashMap<u128, Arc<MarkKind>>,
    /// For each kind, the number of its topic: its lane, change and subject, in whichever words.
    topic_of_kind: Vec<usize>,
    topics: HashMap<(u32, Change, Option<Arc<str>>), usize>,
    marks_of_topic: Vec<usize>,
    /// Room for what one mark says.
    said: Vec<u8>,
}

impl MarkList {
    pub fn new(most_repeats: usize) -> Self {
        let (marks, kinds, topic_of_kind, topics, marks_of_topic, said) = Default::default();
        let (horizon, next_trim) = (Micros::MIN, most_repeats);
        Self { marks, most_repeats, horizon, next_trim, kinds, topic_of_kind, topics, marks_of_topic, said }
    }

    pub fn add(&mut self, stored: &summary::Mark, lane: u32, at: RecordRef) {
        let (kind, time) = (self.kind(stored, lane), at.time.unwrap_or_default());
        self.marks_of_topic[self.topic_of_kind[kind.number as usize]] += 1;
        self.marks.push(Mark { kind, time, source: at.source, line: at.line, seconds: stored.seconds });
        if self.marks.len() > self.next_trim {
            self.trim();
            self.next_trim = self.marks.len() + self.marks.len().max(self.most_repeats) / 2;
        }
    }

    /// All repetitive topics are cut at one time, or a start would be left without its stop and look like a crash.
    fn trim(&mut self) {
        let is_repeat = |mark: &Mark| self.marks_of_topic[self.topic_of_kind[mark.number as usize]] >= REPETITIVE;
        let mut times: Vec<Micros> = self.marks.iter().filter(|mark| is_repeat(mark)).map(|mark| mark.time).collect();
        if times.len() > self.most_repeats {
            let surplus = times.len() - self.most_repeats;
            self.horizon = self.horizon.max(*times.select_nth_unstable(surplus).1);
        }
        self.marks.retain(|mark| mark.time >= self.horizon || !is_repeat(mark));
    }

    fn kind(&mut self, summary::Mark { change, phrase, subject, by, .. }: &summary::Mark, lane: u32) -> Arc<MarkKind> {
        self.said.clear();
        self.said =
            postcard::to_extend(&(change, phrase, subject, by), std::mem::take(&mut self.said)).unwrap_or_default();
        let new = || {
            let [subject, by] = [subject, by].map(|text| text.as_deref().map(Arc::from));
            let topic = *self.topics.entry((lane, *change, subject.clone())).or_insert(self.marks_of_topic.len());
            self.marks_of_topic.resize(self.topics.len(), 0);
            self.topic_of_kind.push(topic);
            let number = self.topic_of_kind.len() as u32 - 1;
            Arc::new(MarkKind { number, change: *change, lane, phrase: *phrase, subject, by })
        };
        self.kinds.entry(xxh3_128_with_seed(&self.said, lane.into())).or_insert_with(new).clone()
    }

    /// The marks in time order, and how many the repetitive topics had before they were cut.
    pub fn finish(mut self) -> (Vec<Mark>, usize) {
        self.trim();
        self.marks.par_sort_unstable_by_key(|mark| (mark.at(), mark.number));
        self.drop_copies();
        self.marks.shrink_to_fit();
        (self.marks, self.marks_of_topic.into_iter().filter(|&count| count >= REPETITIVE).sum())
    }

    /// syslog, the journal and `journalctl` output each hold a host's marks. A mark stands for one from each other file.
    fn drop_copies(&mut self) {
        let mut recent: Vec<Vec<(Micros, Vec<u32>)>> = vec![Vec::new(); self.topics.len()];
        self.marks.retain(|mark| {
            let originals = &mut recent[self.topic_of_kind[mark.number as usize]];
            originals.retain(|(time, _)| mark.time - time <= COPY_WINDOW);
            let original = originals.iter_mut().find(|(_, sources)| !sources.contains(&mark.source));
            let is_new = original.map(|(_, sources)| sources.push(mark.source)).is_none();
            originals.extend(is_new.then(|| (mark.time, vec![mark.source])));
            is_new
        });
    }
}

/// The kind, the time since the mark before, the source, the line, and the bits of the seconds.
type Row = (u32, Micros, u32, u64, u32);

/// The number of marks, the kinds, and then a row for each mark.
pub fn encode<'m>(mut marks: impl Iterator<Item = &'m Mark> + Clone) -> postcard::Result<Vec<u8>> {
    let mut kinds = std::collections::BTreeMap::<u32, &MarkKind>::new();
    let count = marks.clone().map(|mark| kinds.insert(mark.number, mark)).count();
    let (start, mut previous) = (postcard::to_stdvec(&(count, kinds.values().collect::<Vec<_>>()))?, 0);
    marks.try_fold(start, |bytes, mark| {
        let pause = mark.time - std::mem::replace(&mut previous, mark.time);
        postcard::to_extend::<Row, _>(&(mark.number, pause, mark.source, mark.line, mark.seconds.to_bits()), bytes)
    })
}

pub fn decode(bytes: &[u8]) -> Option<Vec<Mark>> {
    let ((count, stored), mut rest): ((usize, Vec<Arc<MarkKind>>), _) = postcard::take_from_bytes(bytes).ok()?;
    let mut kinds = vec![None; stored.last().map_or(0, |last| last.number as usize + 1)];
    stored.iter().for_each(|kind| kinds[kind.number as usize] = Some(kind));
    let (mut marks, mut time) = (Vec::with_capacity(count), 0);
    while !rest.is_empty() {
        let ((kind, pause, source, line, seconds), after): (Row, _) = postcard::take_from_bytes(rest).ok()?;
        (time, rest) = (time + pause, after);
        let kind = kinds.get(kind as usize).copied()??.clone();
        marks.push(Mark { kind, time, source, line, seconds: f32::from_bits(seconds) });
    }
    Some(marks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::stamp::{MINUTE, Stamp, TimeBase};

    #[test]
    fn what_repeats_loses_its_oldest_marks_together_and_a_rare_one_stays() {
        let mut list = MarkList::new(100);
        let mut add = |change, subject: &str, minute: Micros| {
            let (subject, stamp) = (Some(subject.into()), Stamp { micros: 0, time_base: TimeBase::Utc });
            let stored =
                summary::Mark { subject, by: None, change, phrase: None, lane: 0, line: 0, stamp, seconds: 0.0 };
            list.add(&stored, 0, RecordRef { time: Some(minute * MINUTE), source: 0, line: 1 });
        };
        add(Change::Exit, "db", 0);
        (1..=3000)
            .for_each(|minute| [Change::Stop, Change::Start].into_iter().for_each(|change| add(change, "web", minute)));
        let (marks, repeats) = list.finish();
        let minutes: Vec<Micros> = marks.iter().map(|mark| mark.time / MINUTE).collect();
        let expected: Vec<Micros> = [0].into_iter().chain((2951..=3000).flat_map(|minute| [minute; 2])).collect();
        assert_eq!((minutes, repeats), (expected, 6000));
    }
}
