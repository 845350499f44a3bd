//! What a process said before it ended: in the journal or its own log, at any level, with or without a time.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::clue::{ClueReader, ShownClue};
use crate::analysis::digest::{Digest, Lane};
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::limits::EXITS;
use crate::base::stamp::{Micros, SECOND};
use crate::extract::{exception, meaning, program};
use crate::format::{self, Kind};
use crate::model::evidence::{Clue, Form, Role};
use crate::model::state::State;
use crate::model::thing::{Thing, ThingKind};
use crate::query::{BlockRef, Catalog, Event, Filter, Query, Span};

/// Room for the usage text that a program prints after its complaint.
const LAST_RECORDS: usize = 80;
const LAST_MOMENTS: Micros = 10 * SECOND;

/// The complaints before each exit that are not yet among the clues.
pub fn clues(reader: &ClueReader, digest: &Digest, systems: &[State], known: &[ShownClue]) -> Result<Vec<ShownClue>> {
    let mut exits: Vec<&Clue> = known.iter().map(|(clue, _)| clue).filter(|clue| clue.form == Form::Exit).collect();
    exits.sort_by_key(|exit| (!exit.is_from_state(), std::cmp::Reverse(exit.onset())));
    EXITS.cut(&mut exits, &reader.catalog.notices);
    let read = |exit: &&Clue| {
        let records = match exit.subject.iter().find(|thing| thing.kind == ThingKind::Pod) {
            Some(pod) => of_pod(reader.catalog, systems, pod)?,
            None => of_unit(reader.catalog, digest, exit)?,
        };
        let complaints = |with_warnings| {
            records
                .iter()
                .filter_map(|event| Some((complaint(reader, exit, event, with_warnings)?, event.clone())))
                .collect::<Vec<_>>()
        };
        // A warning counts only where no error says more. juju logs all that a hook complains of as a warning.
        Ok(Some(complaints(false))
            .filter(|found| found.iter().any(|(clue, _)| clue.role != Role::Symptom))
            .unwrap_or_else(|| complaints(true)))
    };
    let mut found: BTreeMap<_, ShownClue> = BTreeMap::new();
    for (clue, event) in exits.par_iter().map(read).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        let is_known = |(other, _): &ShownClue| {
            let covers =
                other.span.zip(clue.onset()).is_none_or(|(span, time)| span.widened(SECOND, SECOND).contains(time));
            other.signature == clue.signature
                && other.writer == clue.writer
                && covers
                && other.form != Form::Background
                && other.role != Role::Warning
                && other.is_ongoing >= clue.is_ongoing
        };
        if !known.iter().any(is_known) {
            found
                .entry((clue.signature, clue.writer.pod.clone(), clue.onset().filter(|_| clue.writer.pod.is_none())))
                .or_insert((clue, event));
        }
    }
    Ok(found.into_values().collect())
}

fn complaint(reader: &ClueReader, exit: &Clue, event: &Event, with_warnings: bool) -> Option<Clue> {
    let level = event.level.or_else(|| format::level_of_line(&event.text));
    let message = event.message();
    let first_line = message.lines().next().unwrap_or_default();
    let has_traceback = event.with_record(|record| exception::last(record.lines).is_some());
    // A pod that is only not ready has not ended, so just a reason in its log counts.
    let is_enough = if exit.role == Role::Symptom {
        level >= Some(Level::Error) || has_traceback || meaning::may_explain_exit(first_line)
    } else {
        level >= Some(Level::Error) && meaning::gives_reason(&message)
    };
    let is_after_exit = event.source == exit.at.source && event.line > exit.at.line && !exit.is_from_state();
    (is_enough
        && !is_after_exit
        && level != Some(Level::Debug)
        && (level != Some(Level::Warn) || with_warnings || has_traceback || meaning::gives_reason(&message)))
    .then_some(())?;
    let mut clue =
        reader.read(&event.at_level(level.max(Some(Level::Error)))).filter(|clue| clue.form != Form::Exit)?;
    if level < Some(Level::Error) && clue.role == Role::Error {
        clue.level = level;
    }
    if let Some(pod) =
        exit.subject.iter().find(|thing| thing.kind == ThingKind::Pod).filter(|_| clue.writer.pod.is_none())
    {
        (clue.writer.pod, clue.writer.service) = (Some(pod.name.as_str().into()), exit.program.as_str().into());
        clue.program.clone_from(&exit.program);
    }
    Some(Clue { is_ongoing: exit.is_ongoing, form: Form::LastWords, ..clue })
}

/// A daemon that logged nothing more after it failed, while its host went on, is still down.
pub fn note_those_that_stayed_down(digest: &Digest, shown: &mut [ShownClue]) {
    const RESTART_TIME: Micros = 120 * SECOND;
    let is_daemon = |exit: &Clue| {
        exit.subject.iter().any(|thing| thing.kind == ThingKind::Unit) && program::is_well_known(&exit.program)
    };
    for (exit, _) in shown.iter_mut().filter(|(clue, _)| clue.form == Form::Exit && is_daemon(clue)) {
        let of_host = || digest.lanes.iter().filter(|lane| lane.name.host == exit.writer.host);
        let end = |lanes: &mut dyn Iterator<Item = &Lane>| {
            lanes.filter_map(|lane| lane.activity.span()).map(|span| span.last).max()
        };
        let own_end =
            end(&mut of_host().filter(|lane| program::are_same(program::name(&lane.name.service), &exit.program)));
        let restarted_by = exit.span.map(|span| span.last + RESTART_TIME);
        exit.is_ongoing |= own_end.is_some()
            && own_end <= exit.span.map(|span| span.last + SECOND)
            && end(&mut of_host()) > restarted_by;
    }
}

fn last<T>(mut records: Vec<T>) -> Vec<T> {
    records.split_off(records.len().saturating_sub(LAST_RECORDS))
}

/// The end of each of the pod's logs.
fn of_pod(catalog: &Catalog, systems: &[State], pod: &Thing) -> Result<Vec<Event>> {
    let mut records = Vec::new();
    let is_own = |source: &crate::query::Source| {
        source.pod.as_ref().is_some_and(|own| own.name.as_deref() == Some(pod.short_name()))
            && matches!(source.member.reading.kind, Kind::Log | Kind::Output)
    };
    for (number, source) in (0..).zip(&catalog.sources).filter(|(_, source)| is_own(source)) {
        let blocks =
            source.member.blocks.len().checked_sub(1).map(|block| BlockRef { source: number, block: block as u32 });
        let all = catalog.scan(
            blocks.as_slice(),
            &Filter::default(),
            |_| true,
            |record, placed| Some(Event::new(record, placed)),
        )?;
        let end = all.iter().filter_map(|event| event.time).max();
        records.extend(
            last(all)
                .into_iter()
                .filter(|event| event.time.zip(end).is_none_or(|(time, end)| end - time <= LAST_MOMENTS)),
        );
    }
    let is_of_pod = |of: &str| {
        pod.short_name() == of || pod.short_name().strip_prefix(of).is_some_and(|rest| rest.starts_with('-'))
    };
    for log in systems.iter().flat_map(|system| &system.pasted_logs).filter(|log| is_of_pod(&log.of)) {
        records.extend(last(super::troubles::pasted_records(catalog, log)?));
    }
    Ok(records)
}

fn of_unit(catalog: &Catalog, digest: &Digest, exit: &Clue) -> Result<Vec<Event>> {
    let Some(time) = exit.onset().filter(|_| !exit.is_from_state()) else { return Ok(Vec::new()) };
    let is_own = |host: &Option<std::sync::Arc<str>>, service: &str| {
        *host == exit.writer.host && program::are_same(program::name(service), &exit.program)
    };
    let lanes: Vec<_> = digest.lanes.iter().filter(|lane| is_own(&lane.name.host, &lane.name.service)).collect();
    let filter = Filter::default().within(Span::at(time).widened(LAST_MOMENTS, SECOND));
    let mut blocks = catalog.blocks(&filter);
    blocks.retain(|at| lanes.iter().any(|lane| lane.sources.contains(&at.source)));
    let events = Query::new(catalog, &filter).events_in(blocks);
    Ok(last(
        events
            .filter(|event| event.as_ref().map_or(true, |event| is_own(&event.host, &event.service)))
            .collect::<Result<_>>()?,
    ))
}
