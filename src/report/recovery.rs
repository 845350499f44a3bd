//! Which record shows that an incident is over?

use foldhash::HashSet;

use super::inquiry::Inquiry;
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::stamp::{MINUTE, Micros, SECOND, Span};
use crate::diagnose;
use crate::digest::{Mark, lane_of};
use crate::evidence::clue::{Clue, Exhibit, Form};
use crate::evidence::records;
use crate::history::{Period, What};
use crate::model::change::Change;
use crate::query::{Event, Filter, Query, RecordRef};

/// A success that comes later than this after the last failure says little of when it was over.
const RECOVERY_WITHIN: Micros = 5 * MINUTE;

/// That of the thing at fault or of the one that gave up on it, or else the one that a single mishap caused.
pub fn last_outage<'i>(
    inquiry: &'i Inquiry,
    found: &diagnose::Incident,
    shown: &[(&Clue, &Exhibit)],
) -> Option<&'i Period> {
    let is_told_by_the_cause = |exhibit: &Exhibit| exhibit.event.order() == shown[0].1.event.order();
    let own = shown.iter().filter(|(clue, exhibit)| {
        found.subject.contains(&clue.thing) || clue.thing == shown[0].0.thing || is_told_by_the_cause(exhibit)
    });
    let period =
        |exhibit: &Exhibit| Some(&inquiry.periods[exhibit.period?]).filter(|period| period.what != What::Changed);
    let mut outages: Vec<&Period> = own.filter_map(|(_, exhibit)| period(exhibit)).collect();
    if outages.is_empty() && shown[0].0.is_lone() {
        outages.extend(found.chain.iter().filter_map(|link| period(&inquiry.evidence.exhibits[link.effect])));
    }
    // A restart mends nothing whose cause is logged again afterwards.
    let cause = shown[0].0;
    let says_it = |clue: &&Clue| {
        clue.is_logged() && (clue.signature == cause.signature || clue.rule.is_some() && clue.rule == cause.rule)
    };
    let last_said = shown
        .iter()
        .map(|(clue, _)| *clue)
        .filter(says_it)
        .filter_map(|clue| Some(clue.course.span?.last - SECOND))
        .max();
    let is_seen_back =
        |outage: &&Period| outage.ended_by.is_some() || outage.end > outage.shown_by.time.max(Some(outage.start));
    let last_down = outages.iter().map(|outage| outage.start).max();
    outages
        .into_iter()
        .filter(|outage| is_seen_back(outage) && outage.end >= last_said.max(last_down))
        .max_by_key(|outage| (outage.end, outage.ended_by))
}

/// The end of the outage of the thing at fault, or else the first success of what had failed. Logs that
/// end soon after a fault show it to be over only by such a success.
pub fn record(inquiry: &Inquiry, found: &diagnose::Incident, shown: &[(&Clue, &Exhibit)]) -> Result<Option<Event>> {
    let outage = last_outage(inquiry, found, shown).filter(|_| found.is_recovered);
    if let Some(end) = outage.and_then(|outage| outage.ended_by) {
        return Ok(records::at(inquiry.catalog, [end])?.remove(&end));
    }
    if !found.is_recovered && !has_just_stopped(inquiry, found) {
        return Ok(None);
    }
    let mark = || first_lease(inquiry, found).or_else(|| first_hook(inquiry, found, shown[0].0));
    match (first_success(inquiry, found, shown)?, outage) {
        (Some(success), _) => Ok(Some(success)),
        _ if let Some(mark) = mark() => Ok(records::at(inquiry.catalog, [mark])?.remove(&mark)),
        (None, Some(outage)) => first_word_after(inquiry, outage),
        (None, None) => first_reconnection(inquiry, found),
    }
}

/// The record with which a thing that says nothing of its start was heard of again.
fn first_word_after(inquiry: &Inquiry, outage: &Period) -> Result<Option<Event>> {
    let Some(end) = outage.end else { return Ok(None) };
    let lanes: Vec<_> =
        inquiry.system[outage.thing].lanes.iter().map(|&lane| &inquiry.digest.lanes[lane as usize]).collect();
    // What cannot start prints something too, and then falls silent.
    if !lanes.iter().any(|lane| lane.activity.span().is_some_and(|active| active.last - end >= MINUTE)) {
        return Ok(None);
    }
    let then = Filter::default().within(Span::at(end).widened(SECOND, SECOND));
    let mut blocks = inquiry.catalog.blocks(&then);
    blocks.retain(|at| lanes.iter().any(|lane| lane.sources.contains(&at.source)));
    let is_its_own = |event: &Event| {
        let own = lane_of(inquiry.catalog.source(event.source), event);
        event.level < Some(Level::Warn) && lanes.iter().any(|lane| lane.name == own)
    };
    Query::new(inquiry.catalog, &then)
        .events_in(blocks)
        .find(|event| event.as_ref().map_or(true, is_its_own))
        .transpose()
}

/// juju runs no other hook of a unit until the one that failed has passed.
fn first_hook(inquiry: &Inquiry, found: &diagnose::Incident, cause: &Clue) -> Option<RecordRef> {
    let harms = found.harms.iter().map(|&harm| &inquiry.evidence.clues[harm]);
    let failed = harms.filter(|clue| clue.sense.fails_hook && clue.thing == cause.thing);
    let (last, marks) = (failed.filter_map(|clue| Some(clue.course.span?.last)).max()?, &inquiry.digest.marks);
    let later = &marks[marks.partition_point(|mark| mark.time <= last)..];
    let next =
        later.iter().find(|mark| mark.change == Change::Hook && inquiry.system.writer(mark.lane) == cause.thing)?;
    let is_its_removal =
        next.subject.as_deref().is_some_and(|hook| matches!(hook, "stop" | "remove") || hook.ends_with("-broken"));
    (!is_its_removal).then(|| next.at())
}

/// Its harm had come so fast that many more of it would have been logged by now.
fn has_just_stopped(inquiry: &Inquiry, found: &diagnose::Incident) -> bool {
    /// Chance leaves a pause of so many times the usual one about once in a hundred.
    const USUAL_PAUSES: Micros = 5;
    const SHORTEST_QUIET: Micros = 5 * SECOND;
    let (clues, Some(span)) = (&inquiry.evidence.clues, found.span) else { return false };
    let harms = || found.harms.iter().map(|&harm| &clues[harm]);
    let records: u64 = harms().map(|clue| clue.course.count).max().unwrap_or(1).max(1);
    let answers = found.harms.iter().filter(|&&harm| clues[harm].form.is_answer());
    let latest = answers.max_by_key(|&&harm| clues[harm].course.span.map(|span| span.last));
    let its_log = latest.and_then(|&harm| inquiry.catalog.source(inquiry.evidence.exhibits[harm].event.source).span());
    let quiet = its_log.map_or(inquiry.now(), |log| log.last) - span.last;
    harms().all(|clue| clue.is_logged() || !clue.course.is_ongoing)
        && quiet >= SHORTEST_QUIET.max(USUAL_PAUSES * span.length() / records as Micros)
}

fn first_success(inquiry: &Inquiry, found: &diagnose::Incident, shown: &[(&Clue, &Exhibit)]) -> Result<Option<Event>> {
    let answers = shown.iter().filter(|(clue, _)| matches!(clue.form, Form::Answer(500..)));
    let Some((last, exhibit)) = answers
        .max_by_key(|(clue, _)| (clue.thing == found.subject[0], clue.course.count))
        .and_then(|(_, exhibit)| Some((found.span?.last, exhibit)))
    else {
        return Ok(None);
    };
    let after = Filter::default().within(Span::at(last + 1).widened(0, RECOVERY_WITHIN));
    let mut blocks = inquiry.catalog.blocks(&after);
    blocks.retain(|at| inquiry.catalog.source(at.source).family == inquiry.catalog.source(exhibit.event.source).family);
    let call = |event: &Event| {
        let request = event.detail().http?;
        let mut path = Vec::new();
        crate::extract::mask::path(request.path?.as_bytes(), &mut path);
        Some((request.method, path, request.status? < 400))
    };
    let success = call(&exhibit.event).map(|(method, path, _)| (method, path, true));
    let shows_it =
        |event: &Result<Event>| event.as_ref().map_or(true, |event| success.is_some() && call(event) == success);
    Query::new(inquiry.catalog, &after).events_in(blocks).find(shows_it).transpose()
}

/// A controller that lost its lease in it takes one again only once it can read and write.
fn first_lease(inquiry: &Inquiry, found: &diagnose::Incident) -> Option<RecordRef> {
    let (system, marks, span) = (&inquiry.system, &inquiry.digest.marks, found.span?);
    let from_its_start = &marks[marks.partition_point(|mark| mark.time < span.first)..];
    let (during, later) = from_its_start.split_at(from_its_start.partition_point(|mark| mark.time <= span.last));
    let family = |mark: &Mark| system[system.writer(mark.lane)].family;
    let losers: HashSet<_> = during.iter().filter(|mark| mark.change == Change::LeaseLost).map(family).collect();
    let shows_it = |mark: &&Mark| mark.change == Change::LeaseAcquired && losers.contains(&family(mark));
    later.iter().take_while(|mark| mark.time - span.last <= RECOVERY_WITHIN).find(shows_it).map(Mark::at)
}

/// A client that lost the server at fault says when it has it again.
fn first_reconnection(inquiry: &Inquiry, found: &diagnose::Incident) -> Result<Option<Event>> {
    let (system, marks) = (&inquiry.system, &inquiry.digest.marks);
    let Some((span, server)) = found.span.zip(system.program(found.subject[0])) else { return Ok(None) };
    let harms = found.tied_harms.iter().map(|&harm| &inquiry.evidence.clues[harm]);
    let clients: HashSet<_> = harms.filter(|clue| clue.sense.is_unanswered).map(|clue| clue.thing).collect();
    let is_a_clients = |mark: &&Mark| mark.change == Change::Up && clients.contains(&system.writer(mark.lane));
    let later = marks[marks.partition_point(|mark| mark.time < span.last)..].iter();
    let told = later.take_while(|mark| mark.time - span.last <= MINUTE).filter(is_a_clients).map(Mark::at);
    let names_it =
        |event: &Event| inquiry.rules.programs.called_in(&event.text).any(|called| called.name == server.name);
    Ok(inquiry.catalog.fetch(told)?.into_values().filter(names_it).min_by_key(Event::order))
}
