//! What does a block's summary keep of each record that has a time?

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::pids::Pids;
use crate::base::level::Level;
use crate::base::stamp::{Micros, SECOND, Stamp, TimeBase};
use crate::base::text;
use crate::extract::change::{self, Change, Told};
use crate::extract::{shape, signature};
use crate::format::Record;
use crate::format::http::SLOW_SECONDS;
use crate::knowledge::programs::{self, Programs};
use crate::store::summary::{Lane, Mark, Occurrences, Oddity, Routine, Run, Summary};

/// A longer pause ends a run of activity.
const RUN_GAP: Micros = 3 * SECOND;
const RUNS_PER_BLOCK: usize = 96;
const SLOW_REQUEST_SECONDS: f64 = 1.0;
/// More messages than this in one block of a program's log are one message with a word that varies.
const ROUTINES_PER_BLOCK: usize = 1024;
/// A system's log needs room for all that a boot says, and for what fails after it.
const ROUTINES_PER_SHARED_BLOCK: usize = 4096;
/// A message that comes more often than this in a block is taken to come evenly.
const TIMES_OF_A_ROUTINE: usize = 12;

pub struct SummaryBuilder<'p> {
    programs: &'p Programs,
    pub summary: Summary,
    /// By lane and shape.
    shapes: HashMap<(u32, u32), SeenShape>,
    /// By the hash of a warning's start without its digits.
    has_phrase: HashMap<u64, bool>,
    /// For each lane.
    pids: Vec<Pids>,
    /// Each lane's host and program, joined by a space.
    lane_numbers: HashMap<Vec<u8>, u32>,
    /// The lane of the records that name neither, which in most files is all of them.
    unnamed_lane: Option<u32>,
    /// The time and line of each record.
    problems: HashMap<RecordKind, Vec<(Micros, u32)>>,
    /// The same for requests.
    odd_routes: HashMap<(Oddity, RecordKind), Vec<(Micros, u32)>>,
    slowest: [Option<Mark>; 2],
    signatures: signature::Signatures,
    scratch: Vec<u8>,
}

#[derive(Clone, Copy)]
struct SeenShape {
    /// Its position among the routines, if there was room.
    routine: Option<usize>,
    may_hold_phrase: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RecordKind {
    signature: u64,
    lane: u32,
    time_base: TimeBase,
    level: Level,
}

impl<'p> SummaryBuilder<'p> {
    pub fn new(programs: &'p Programs) -> Self {
        let (summary, shapes, pids, lane_numbers, unnamed_lane, problems, odd_routes, slowest, signatures, scratch) =
            Default::default();
        Self {
            programs,
            summary,
            shapes,
            has_phrase: HashMap::default(),
            pids,
            lane_numbers,
            unnamed_lane,
            problems,
            odd_routes,
            slowest,
            signatures,
            scratch,
        }
    }

    #[inline]
    pub fn note(&mut self, record: &Record, stamp: Stamp) {
        let lane = match self.unnamed_lane {
            Some(lane) if record.head.host.is_empty() && record.head.program.is_empty() => lane,
            _ => self.lane(record.head.host, record.head.program),
        };
        let runs = &mut self.summary.lanes[lane as usize].runs;
        match runs.last_mut() {
            Some(run)
                if run.time_base == stamp.time_base
                    && (run.first - RUN_GAP..=run.first + run.length + RUN_GAP).contains(&stamp.micros) =>
            {
                let last = stamp.micros.max(run.first + run.length);
                run.first = run.first.min(stamp.micros);
                (run.length, run.records) = (last - run.first, run.records + 1);
            }
            _ => runs.push(Run { time_base: stamp.time_base, first: stamp.micros, length: 0, records: 1 }),
        }
        if let Some(told) = change::by_form(record) {
            self.summary.marks.push(mark(told, lane, record.line, stamp));
        }
        if record.level >= Some(Level::Info) {
            self.note_notable(record, stamp, lane);
            if record.head.http.is_none() {
                self.note_message(record, stamp, lane);
            }
        }
    }

    fn note_message(&mut self, record: &Record, stamp: Stamp, lane: u32) {
        self.pids[lane as usize].note(record.head.pid, record.line, stamp);
        let (line, is_routine) = (change::opening(record), record.level == Some(Level::Info));
        let shape = shape::of(line);
        let searched = if is_routine { shape.bytes } else { change::PHRASE_BYTES };
        let routines = &mut self.summary.routines;
        let seen = *self.shapes.entry((lane, shape.hash ^ u32::from(is_routine))).or_insert_with(|| {
            let room = if record.head.program.is_empty() { ROUTINES_PER_BLOCK } else { ROUTINES_PER_SHARED_BLOCK };
            let routine = (is_routine && routines.len() < room).then_some(routines.len());
            let (first_line, seconds) = (record.line, Vec::new());
            routines.extend(routine.map(|_| Routine {
                shape: shape.hash,
                lane,
                first: stamp,
                first_line,
                count: 0,
                seconds,
            }));
            // A warning's phrase may stand after the words of its shape.
            let is_cut = !is_routine && shape.bytes < line.len();
            SeenShape { routine, may_hold_phrase: is_cut || self.programs.may_be_said_in(text::front(line, searched)) }
        });
        seen.routine.into_iter().for_each(|routine| add_time(&mut routines[routine], stamp));
        if seen.may_hold_phrase && (is_routine || self.holds_phrase(text::front(line, searched))) {
            let told = change::by_phrases(record, searched, self.programs).into_iter();
            self.summary.marks.extend(told.map(|told| mark(told, lane, record.line, stamp)));
        }
    }

    /// Most warnings differ from an earlier one only in their numbers and IDs, and a hash is far cheaper than the search.
    fn holds_phrase(&mut self, line: &[u8]) -> bool {
        self.scratch.clear();
        self.scratch.extend(programs::without_digits(line));
        *self
            .has_phrase
            .entry(xxh3_64(&self.scratch))
            .or_insert_with(|| self.programs.may_be_said_in_any(&self.scratch))
    }

    fn lane(&mut self, host: &[u8], program: &[u8]) -> u32 {
        self.scratch.clear();
        [host, b" ", program].iter().for_each(|part| self.scratch.extend_from_slice(part));
        if let Some(&lane) = self.lane_numbers.get(&self.scratch) {
            return lane;
        }
        let lane = self.summary.lanes.len() as u32;
        self.summary.lanes.push(Lane {
            host: text::decode(host).into(),
            program: text::decode(program).into(),
            runs: Vec::new(),
        });
        self.lane_numbers.insert(self.scratch.clone(), lane);
        self.pids.push(Pids::default());
        if host.is_empty() && program.is_empty() {
            self.unnamed_lane = Some(lane);
        }
        lane
    }

    fn note_notable(&mut self, record: &Record, stamp: Stamp, lane: u32) {
        let mark =
            |change, seconds: f64| Mark { seconds: seconds as f32, ..bare_mark(change, lane, record.line, stamp) };
        if let Some(level) = record.level.filter(|&level| level >= Level::Warn) {
            let kind = RecordKind { signature: self.signatures.of(record), lane, time_base: stamp.time_base, level };
            self.problems.entry(kind).or_default().push((stamp.micros, record.line));
        }
        let (slowest, candidate) = match &record.head.http {
            Some(request) => {
                if request.seconds >= Some(SLOW_SECONDS[0]) {
                    self.note_slow_route(record, stamp, lane);
                }
                if request.is_missed() {
                    let kind = RecordKind { signature: 0, lane, time_base: stamp.time_base, level: Level::Info };
                    self.odd_routes.entry((Oddity::Missed, kind)).or_default().push((stamp.micros, record.line));
                }
                let seconds =
                    request.seconds.filter(|&seconds| seconds >= SLOW_REQUEST_SECONDS && !request.is_long_lived());
                (&mut self.slowest[0], seconds.map(|seconds| mark(Change::SlowRequest, seconds)))
            }
            None => (&mut self.slowest[1], change::etcd_latency(record).map(|seconds| mark(Change::SlowEtcd, seconds))),
        };
        if candidate
            .as_ref()
            .is_some_and(|candidate| slowest.as_ref().is_none_or(|slowest| candidate.seconds > slowest.seconds))
        {
            *slowest = candidate;
        }
    }

    fn note_slow_route(&mut self, record: &Record, stamp: Stamp, lane: u32) {
        let Some(seconds) = record.head.http.and_then(|request| request.seconds_to_succeed()) else { return };
        let kind =
            RecordKind { signature: self.signatures.of(record), lane, time_base: stamp.time_base, level: Level::Info };
        for (class, _) in (0..).zip(SLOW_SECONDS).filter(|(_, least)| seconds >= *least) {
            self.odd_routes.entry((Oddity::Slow(class), kind)).or_default().push((stamp.micros, record.line));
        }
    }

    pub fn finish(mut self) -> Summary {
        for (lane, pids) in (0..).zip(&self.pids) {
            self.summary
                .marks
                .extend(pids.restarts().map(|(line, stamp)| bare_mark(Change::NewPid, lane, line, stamp)));
        }
        let order = |found: &Occurrences| (found.id, found.lane, found.first.time_base as u8);
        self.summary.signatures.extend(self.problems.into_iter().map(|(kind, records)| occurrences(kind, records)));
        self.summary.signatures.sort_unstable_by_key(order);
        let odd_routes =
            self.odd_routes.into_iter().map(|((oddity, kind), records)| (oddity, occurrences(kind, records)));
        self.summary.odd_routes.extend(odd_routes);
        self.summary.odd_routes.sort_unstable_by_key(|(oddity, found)| (*oddity, order(found)));
        self.summary.marks.extend(self.slowest.into_iter().flatten());
        let room = (RUNS_PER_BLOCK / self.summary.lanes.len().max(1)).max(6);
        self.summary.lanes.iter_mut().for_each(|lane| join_runs(&mut lane.runs, room));
        self.summary
    }
}

fn occurrences(
    RecordKind { signature, lane, time_base, level }: RecordKind,
    mut records: Vec<(Micros, u32)>,
) -> Occurrences {
    records.sort_unstable();
    Occurrences::new(signature, level, lane, time_base, records.iter().copied())
}

fn mark(Told { change, phrase, subject, by }: Told, lane: u32, line: u32, stamp: Stamp) -> Mark {
    Mark { phrase, subject: subject.map(Into::into), by: by.map(Into::into), ..bare_mark(change, lane, line, stamp) }
}

fn bare_mark(change: Change, lane: u32, line: u32, stamp: Stamp) -> Mark {
    Mark { change, lane, line, stamp, phrase: None, subject: None, by: None, seconds: 0.0 }
}

#[inline]
fn add_time(routine: &mut Routine, stamp: Stamp) {
    routine.count += 1;
    let seconds = u32::try_from((stamp.micros - routine.first.micros) / SECOND).unwrap_or(0);
    if stamp.time_base == routine.first.time_base && seconds > routine.seconds.last().copied().unwrap_or(0) {
        routine.seconds.truncate(TIMES_OF_A_ROUTINE - 1);
        routine.seconds.push(seconds);
    }
}

/// Closes ever longer gaps until there are at most `room` runs.
fn join_runs(runs: &mut Vec<Run>, room: usize) {
    runs.sort_by_key(|run| (run.time_base as u8, run.first));
    let mut gap = RUN_GAP;
    loop {
        runs.dedup_by(|next, run| {
            let joins = next.time_base == run.time_base && next.first - (run.first + run.length) <= gap;
            if joins {
                (run.length, run.records) =
                    (run.length.max(next.first + next.length - run.first), run.records + next.records);
            }
            joins
        });
        if runs.len() <= room {
            return;
        }
        gap *= 2;
    }
}
