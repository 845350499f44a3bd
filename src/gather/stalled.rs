//! Failures that log no error: work that never finished, and a busy service that fell silent.

use std::collections::BTreeMap;

use super::clue::{ClueReader, ShownClue};
use super::logged::WatchedSpans;
use crate::analysis::changes::Silence;
use crate::analysis::digest::{Digest, Mark};
use crate::base::error::Result;
use crate::base::stamp::{MINUTE, Micros, SECOND};
use crate::clock::show;
use crate::extract::change::Change;
use crate::extract::operation::Operation;
use crate::extract::program;
use crate::model::evidence::{Clue, Form, Role};
use crate::model::fact::Place;
use crate::model::thing::{Thing, ThingKind};
use crate::query::{Event, Filter, Query, Span};

/// Work is overdue when it has taken so many times as long as its kind usually does, and at least the shortest wait.
const OVERDUE_FACTOR: Micros = 10;
const SHORTEST_WAIT: Micros = 90 * SECOND;
/// The same where no work of its kind has finished.
const WAIT_WITHOUT_PEERS: Micros = 5 * MINUTE;

pub fn unfinished(reader: &ClueReader, digest: &Digest, watch: &WatchedSpans) -> Result<Vec<ShownClue>> {
    let (mut open, mut durations): (BTreeMap<_, &Mark>, BTreeMap<Operation, Vec<Micros>>) = Default::default();
    for (mark, subject) in digest.marks.iter().filter_map(|mark| Some((mark, mark.subject.as_ref()?))) {
        match mark.change {
            Change::Began(operation) => drop(open.entry((operation, subject)).or_insert(mark)),
            Change::Ended(operation) => durations
                .entry(operation)
                .or_default()
                .extend(open.remove(&(operation, subject)).map(|began| mark.time - began.time)),
            _ => {}
        }
    }
    durations.values_mut().for_each(|all| all.sort_unstable());
    let waited = |mark: &Mark| Some(watch.of(reader.catalog, &digest.lanes[mark.lane as usize], 0)?.last - mark.time);
    open.retain(|(operation, _), mark| {
        let usual = durations.get(operation).and_then(|all| all.get(all.len() / 2));
        waited(mark) > Some(usual.map_or(WAIT_WITHOUT_PEERS, |usual| SHORTEST_WAIT.max(OVERDUE_FACTOR * usual)))
    });
    let records = reader.catalog.fetch(open.values().map(|mark| mark.at))?;
    let clue = |((operation, subject), mark): ((Operation, &std::sync::Arc<str>), &Mark)| {
        let event = records.get(&mark.at)?;
        // It counts from when it was overdue, so that an error in the meantime comes before it.
        let clue = Clue {
            form: Form::Unfinished,
            role: Role::Symptom,
            span: Some(Span::at(mark.time + SHORTEST_WAIT)),
            signature: None,
            headline: Some(format!("never finished its {}", operation.noun())),
            words: format!(
                "its {} began, and did not end in the {} that follow. Ask for {}",
                operation.noun(),
                show::duration(waited(mark)?),
                operation.log_to_ask_for()
            ),
            subject: vec![Thing::new(operation.thing_kind(), &**subject)],
            ..reader.read(event)?
        };
        Some((clue, event.clone()))
    };
    Ok(open.into_iter().filter_map(clue).collect())
}

/// Only the silences of services that some clue complains of, each with its last record.
pub fn silent(reader: &ClueReader, silences: &[Silence], known: &[ShownClue]) -> Result<Vec<ShownClue>> {
    let mut clues = Vec::new();
    for silence in silences {
        let family = program::family(program::name(&silence.service));
        let misses_it = |(clue, _): &ShownClue| {
            clue.targets.iter().any(|target| target == family)
                && clue.onset().is_some_and(|onset| silence.span.contains(onset))
        };
        if !known.iter().any(misses_it) {
            continue;
        }
        let before = Filter::default().within(Span::at(silence.span.first).widened(5 * SECOND, SECOND));
        let records: Vec<Event> = Query::new(reader.catalog, &before).events()?.collect::<Result<_>>()?;
        let Some(last) =
            records.into_iter().rfind(|event| event.host == silence.host && event.service == silence.service)
        else {
            continue;
        };
        let headline = format!("wrote nothing for {}", show::duration(silence.span.length()));
        let clue = Clue {
            form: Form::Silence,
            role: Role::Symptom,
            writer: reader.writer(&last),
            at: Place { source: last.source, line: last.line },
            span: Some(silence.span),
            count: 1,
            words: headline.clone(),
            headline: Some(headline),
            subject: vec![Thing::new(ThingKind::Service, &*silence.service)],
            program: program::name(&silence.service).to_owned(),
            ..Clue::default()
        };
        clues.push((clue, last));
    }
    Ok(clues)
}
