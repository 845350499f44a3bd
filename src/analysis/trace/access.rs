//! Joins the log lines of one HTTP request by time, method, path and status, since access lines carry no ID.

use std::ops::Range;

use super::graph::{Direction, Guess, Tie};
use super::seen::Seen;
use super::walk::Walk;
use crate::error::Result;
use crate::format::Record;
use crate::limits::RIVAL_LINES;
use crate::query::{Event, Placed, Span};
use crate::stamp::{Micros, SECOND};
use crate::text::{self, regex};

/// How far apart two programs' stamps of one moment may lie.
const JITTER: Micros = SECOND / 5;
/// Where a log gives only one end of a request, the other lies within this.
const LONGEST: Micros = 130 * SECOND;
/// The token is usually checked this quickly, before a service logs anything under the request's ID.
const UNLOGGED_START: Micros = 3 * SECOND;

/// An HTTP request, with the bounds that are known for when it began and ended.
#[derive(Clone)]
pub struct Call {
    pub method: String,
    pub path: String,
    pub status: Option<u16>,
    start: Span,
    end: Span,
    /// When a service first logged something about it.
    first_logged: Option<Micros>,
    /// A web server or proxy logged it.
    pub is_front_end: bool,
}

fn narrowed(a: Span, b: Span) -> Span {
    if a.overlaps(b) { Span { first: a.first.max(b.first), last: a.last.min(b.last) } } else { a }
}

impl Call {
    pub fn served(record: &Record, time: Micros) -> Option<Self> {
        let request = record.head.http?;
        let stamped = Span::at(time).widened(JITTER, if time % SECOND == 0 { SECOND + JITTER } else { JITTER });
        let (shortest, longest) = request
            .seconds
            .map(|seconds| (seconds.min(1e7) * 1e6) as Micros)
            .map_or((0, LONGEST), |length| (length, length));
        let (start, end) = match request.stamped_at_start {
            true => (stamped, stamped.widened(-shortest, longest)),
            false => (stamped.widened(longest, -shortest), stamped),
        };
        let (method, path) = (text::decode(request.method).into_owned(), text::decode(request.path).into_owned());
        Some(Self {
            method,
            path,
            status: request.status,
            start,
            end,
            first_logged: None,
            is_front_end: record.is_access_line(),
        })
    }

    /// From keystoneauth's `GET call to SERVICE for URL used request id ID`, written when the answer came.
    pub fn made(record: &Record, time: Micros) -> Option<Self> {
        let line = text::decode(record.lines[0]);
        let found = regex!(r"^([A-Z]+) call to (?:[!-~]+ for )?https?://[!-.0-~]+([!-~]*) ").captures(&line)?;
        let end = Span::at(time).widened(JITTER, JITTER);
        Some(Self {
            method: found[1].to_owned(),
            path: found[2].to_owned(),
            status: None,
            start: end.widened(LONGEST, 0),
            end,
            first_logged: None,
            is_front_end: false,
        })
    }

    pub fn known_start(&self) -> Option<Micros> {
        (self.start.length() <= SECOND + 2 * JITTER).then_some(self.start.first + JITTER)
    }

    /// With the knowledge that a service first logged something about it at `first`.
    pub fn begun_by(&self, first: Micros) -> Self {
        Self {
            start: narrowed(self.start, Span::at(first).widened(LONGEST, JITTER)),
            first_logged: Some(first),
            ..self.clone()
        }
    }

    /// Where no line says how long the request took, one that lies close to what is known of it is far likelier.
    fn is_near(&self, time: Micros) -> bool {
        (time - self.first_logged.unwrap_or(self.end.first)).abs() <= UNLOGGED_START
    }

    pub fn narrowed_by(self, other: &Self) -> Self {
        Self {
            start: narrowed(self.start, other.start),
            end: narrowed(self.end, other.end),
            status: self.status.or(other.status),
            ..self
        }
    }

    /// A proxy may strip a prefix such as `/identity`, and not every log keeps the query.
    pub fn is_same_request(&self, other: &Self) -> bool {
        let both_have_queries = self.path.contains('?') && other.path.contains('?');
        let path = |call: &'_ Self| {
            call.path
                .split(|mark| mark == '?' && !both_have_queries)
                .next()
                .unwrap_or_default()
                .trim_end_matches('/')
                .to_owned()
        };
        let (a, b) = (path(self), path(other));
        let same_path = a == b || a.len().min(b.len()) > 4 && (a.ends_with(&b) || b.ends_with(&a));
        same_path && self.method == other.method && self.status.zip(other.status).is_none_or(|(a, b)| a == b)
    }

    fn fits(&self, other: &Self) -> bool {
        self.start.overlaps(other.start) && self.end.overlaps(other.end) && self.is_same_request(other)
    }

    fn extent(&self, time: Micros) -> Span {
        let end = (self.end.length() <= SECOND + 2 * JITTER).then_some(self.end.first + JITTER);
        Span { first: self.known_start().unwrap_or(time), last: end.unwrap_or(time) }
    }
}

type Candidate = (Event, Seen);

fn call_of(candidate: &Candidate) -> Option<&Call> {
    candidate.1.served.as_ref()
}

impl Walk<'_> {
    /// The lines that fit one of `calls`: those of front ends, and with `services_too` any that logs a request.
    fn candidates(&self, calls: &[&Call], services_too: bool) -> Result<Vec<Candidate>> {
        let mut blocks = Vec::new();
        for call in calls {
            let span = call.start.union(call.end).widened(SECOND, 0);
            let mut found = self.catalog.blocks(&self.everything.within(span));
            found.retain(|at| services_too || self.catalog.source(at.source).member.has_access_lines);
            blocks.extend(self.nearest(found, span));
        }
        blocks.sort_unstable();
        blocks.dedup();
        let read = |record: &Record, placed: Placed| {
            let served = Call::served(record, placed.at.time?).filter(|served| services_too || served.is_front_end)?;
            calls
                .iter()
                .any(|call| call.fits(&served))
                .then(|| (Event::new(record, placed), Seen::from_record(record, placed.at.time)))
        };
        let mut found = self.catalog.scan(&blocks, &self.everything, |_| true, read)?;
        // The more exact a line is, the better it narrows the search for the others.
        let vagueness =
            |found: &Candidate| call_of(found).map(|call| (call.start.length() + call.end.length()) / SECOND);
        found.sort_by_key(|found| (vagueness(found), found.0.lane(), found.0.order()));
        Ok(found)
    }

    pub fn join_access_lines(&mut self, hops: Range<usize>) -> Result<()> {
        let is_live = |hop: &usize| !self.trace.hops[*hop].is_dropped && !self.trace.hops[*hop].is_periodic;
        let calls: Vec<(usize, Call)> =
            hops.filter(is_live).filter_map(|hop| Some((hop, self.trace.hops[hop].call.clone()?))).collect();
        let has_front_ends = self.catalog.sources.iter().any(|source| source.member.has_access_lines);
        let candidates = if has_front_ends {
            self.candidates(&calls.iter().map(|(_, call)| call).collect::<Vec<_>>(), false)?
        } else {
            Vec::new()
        };
        for (hop, call) in calls {
            let legs = &self.trace.hops[hop].legs;
            // Magnum never logs the ID that it answers with, so such a request is known to its proxy alone.
            if !legs.is_empty()
                && legs.iter().all(|leg| leg.is_front_end)
                && !self.trace.hops.iter().any(|other| other.parent == Some(hop))
            {
                self.join_call(Some(hop), call)?;
            } else {
                self.take_candidates(Some(hop), call, &candidates);
            }
        }
        Ok(())
    }

    /// Looks for every other line of a request that only a front end has shown so far, and adopts the service's ID.
    pub fn join_call(&mut self, hop: Option<usize>, call: Call) -> Result<()> {
        let candidates = self.candidates(&[&call], true)?;
        let taken = self.take_candidates(hop, call, &candidates);
        let by_service = taken.iter().filter(|found| call_of(found).is_some_and(|call| !call.is_front_end));
        if let Some((event, id)) =
            by_service.chain(taken.iter().filter(|_| hop.is_none())).find_map(|(event, seen)| Some((event, seen.own?)))
        {
            let tie = Tie::Inferred("same time, method, path and status".into());
            self.add(id, hop, tie, if hop.is_some() { Direction::Down } else { Direction::Both }, Some(event.at()));
        }
        Ok(())
    }

    /// Takes from each service the line that fits, or all if several do. Returns those that had no rival.
    fn take_candidates<'c>(
        &mut self,
        hop: Option<usize>,
        mut call: Call,
        candidates: &'c [Candidate],
    ) -> Vec<&'c Candidate> {
        let mut certain = Vec::new();
        for lane in candidates.chunk_by(|a, b| a.0.lane() == b.0.lane()) {
            let mut fitting: Vec<&Candidate> =
                lane.iter().filter(|found| call_of(found).is_some_and(|served| call.fits(served))).collect();
            let is_known = |(event, seen): &&Candidate| {
                seen.own.is_some_and(|own| self.trace.holds(own))
                    || self.trace.guesses.iter().any(|guess| guess.call.is_some() && guess.event.at() == event.at())
            };
            if fitting.iter().any(is_known) {
                continue;
            }
            let is_prompt = |(event, _): &&Candidate| event.time.is_some_and(|time| call.is_near(time));
            if fitting.iter().any(is_prompt) {
                fitting.retain(is_prompt);
            }
            let reason = match fitting[..] {
                [] => continue,
                [only] => {
                    call = call_of(only).into_iter().fold(call, Call::narrowed_by);
                    certain.push(only);
                    "same time, method, path and status".to_owned()
                }
                _ => {
                    let places = fitting.iter().map(|(event, seen)| {
                        seen.own.map_or_else(|| format!("line {}", event.line), |id| id.to_string())
                    });
                    let (service, places) = (&lane[0].0.service, text::listed(places, RIVAL_LINES.most()));
                    self.trace.note(format!(
                        "{} lines of {service} fit {} {} equally well: {places}",
                        fitting.len(),
                        call.method,
                        text::shorten(&call.path, 80)
                    ));
                    format!("one of {} lines with the same time, method, path and status", fitting.len())
                }
            };
            for found in RIVAL_LINES.front(&fitting, &self.catalog.notices) {
                self.trace.guesses.push(Guess {
                    hop,
                    reason: reason.clone(),
                    event: found.0.clone(),
                    call: describe(found),
                });
            }
        }
        certain
    }
}

pub fn describe((event, seen): &Candidate) -> Option<(String, Option<u16>, Span)> {
    let call = seen.served.as_ref()?;
    Some((format!("{} {}", call.method, call.path), call.status, call.extent(event.time?)))
}
