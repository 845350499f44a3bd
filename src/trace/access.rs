//! Joins the log lines of one HTTP request by time, method, path and status, since access lines carry no ID.

use std::collections::BTreeSet;
use std::ops::Range;

use memchr::memmem::Finder;

use super::call::Call;
use super::graph::{Direction, Guess, Tie};
use super::seen::TraceFacts;
use super::walk::Walk;
use crate::base::error::Result;
use crate::base::limits::RIVAL_LINES;
use crate::base::stamp::SECOND;
use crate::base::text::{self};
use crate::format::Record;
use crate::query::{Event, Placed, Span};

type Candidate = (Event, TraceFacts);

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
                .then(|| (Event::new(record, placed), TraceFacts::from_record(record, placed.at.time)))
        };
        let segments: BTreeSet<&str> = calls.iter().map(|call| call.last_segment()).collect();
        let segments: Vec<Finder> = segments.into_iter().map(Finder::new).collect();
        let may_fit = |bytes: &[u8]| segments.iter().any(|segment| segment.find(bytes).is_some());
        let mut found = self.catalog.scan(&blocks, &self.everything, may_fit, read)?;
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
