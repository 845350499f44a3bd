//! From what a customer gave to its cause, with a reason for each step.

use super::incident::{self, Step};
use super::inquiry::Inquiry;
use crate::analysis::rules::Rules;
use crate::analysis::trace::{self, Outcome, ViaKind};
use crate::base::error::Result;
use crate::base::level::Level;
use crate::diagnose::{self, Confidence, links};
use crate::extract::id::Id;
use crate::model::evidence::{Clue, Form, Role};
use crate::model::fact::Place;
use crate::query::pattern::{Options, Pattern};
use crate::query::{Catalog, Event, Filter, Query};

pub enum Explanation {
    NotFound,
    /// It is in the logs, and nothing went wrong with it. This is the last record of it.
    WentWell(Event),
    /// From the cause to the symptom.
    Failed {
        steps: Vec<Step>,
        confidence: Confidence,
        /// The incident that it is part of.
        incident: Option<String>,
    },
}

/// What the user's words turn out to mean.
#[derive(Default)]
struct Asked {
    /// The record that best shows its failure.
    symptom: Option<Event>,
    /// The others that show it.
    beside: Vec<Event>,
    last: Option<Event>,
}

/// Beyond so many, more of a symptom's records name nothing new.
const RECORDS_BESIDE: usize = 20;

impl Asked {
    fn add(&mut self, event: Event) {
        if badness(&event) > self.symptom.as_ref().map_or(0, badness) {
            self.beside.extend(self.symptom.replace(event.clone()));
        } else if badness(&event) > 0 && self.beside.len() < RECORDS_BESIDE {
            self.beside.push(event.clone());
        }
        self.last = Some(event);
    }
}

/// What the client got goes before the errors behind it, and those before a traceback that was only warned of.
fn badness(event: &Event) -> u8 {
    let (status, is_poll, has_traceback) = event.with_record(|record| {
        let request = record.head.http;
        (
            request.and_then(|request| request.status),
            request.is_some_and(|request| request.method == b"GET"),
            crate::extract::exception::last(record.lines).is_some(),
        )
    });
    match status {
        Some(500..) => 5,
        Some(404) if is_poll => 1,
        Some(400..) => 3,
        _ if event.level >= Some(Level::Error) => 4,
        _ if event.level == Some(Level::Warn) && has_traceback => 2,
        _ => 0,
    }
}

fn resolve(catalog: &Catalog, filter: &Filter, what: &str) -> Result<Asked> {
    let mut asked = Asked::default();
    if let Some((path, line)) = trace::place_in(catalog, what) {
        let event = trace::record_at(catalog, path, line)?;
        return Ok(Asked { symptom: Some(event.clone()), beside: Vec::new(), last: Some(event) });
    }
    if what.trim().contains(' ') {
        let words =
            Pattern::new(&[what.trim().to_owned()], Options { fixed: true, ignore_case: true, ..Options::default() })?;
        Query::new(catalog, filter)
            .matching(&words)
            .with_timeless()
            .events()?
            .try_for_each(|event| event.map(|event| asked.add(event)))?;
        asked.symptom = asked.symptom.or(asked.last.clone());
        return Ok(asked);
    }
    let outcome = trace::follow(catalog, what)?;
    let is_request = matches!(outcome, Outcome::Request(_));
    let mut answer = None;
    outcome.for_each(catalog, filter, |event, via| {
        let status = event.with_record(|record| record.head.http.and_then(|request| request.status));
        answer = answer.or(status.filter(|_| is_request && via.kind == ViaKind::Id));
        // A service probes others with calls that it expects to be refused.
        if !via.is_leftover
            && (via.kind == ViaKind::Id
                || answer.is_none() && via.kind == ViaKind::Inferred
                || status.is_none_or(|status| status >= 500))
        {
            asked.add(event);
        }
        Ok(())
    })?;
    // Only 202 leaves work to be done after the answer.
    if answer.is_some_and(|status| status < 400 && status != 202)
        && asked.symptom.as_ref().is_some_and(|event| event.level < Some(Level::Error))
    {
        asked.symptom = None;
    }
    Ok(asked)
}

pub fn of(catalog: &Catalog, filter: &Filter, rules: &Rules, what: &str) -> Result<Explanation> {
    let asked = resolve(catalog, filter, what)?;
    let Some(last) = asked.last.clone() else { return Ok(Explanation::NotFound) };
    let mut inquiry = Inquiry::open(catalog, filter, rules)?;
    let Some(symptom) = about(&inquiry.evidence.clues, what, &asked).or_else(|| add_symptom(&mut inquiry, &asked))
    else {
        return Ok(Explanation::WentWell(last));
    };
    let mut diagnosis = diagnose::diagnose(&inquiry.evidence);
    // Routine things happen all the time, so that one came after a fault says nothing.
    let is_routine = inquiry.records[symptom].level.is_some_and(|level| level < Level::Warn)
        && badness(&inquiry.records[symptom]) == 0
        && inquiry.evidence.clues[symptom].form == Form::Episode;
    if diagnosis.causes[symptom].take_if(|link| is_routine && link.kind == links::LinkKind::Nearness).is_some() {
        diagnosis.incidents.clear();
    }
    let chain = diagnose::chain_to(symptom, &diagnosis.causes);
    let root = &inquiry.evidence.clues[chain[0]];
    let incident = diagnosis
        .incidents
        .iter()
        .find(|incident| incident.verdict == diagnose::Verdict::Failure && incident.clues.contains(&symptom));
    Ok(Explanation::Failed {
        steps: incident::steps(&inquiry, &diagnosis, &chain),
        confidence: if root.role < Role::Warning && !(is_routine && chain.len() == 1) {
            diagnose::confidence(&chain, &inquiry.evidence.clues, &diagnosis.causes)
        } else {
            Confidence::Unknown
        },
        incident: incident.map(|incident| incident.title.clone()),
    })
}

/// The clue that is already about it: what the state says of a thing, or work of it that never ended.
fn about(clues: &[Clue], what: &str, asked: &Asked) -> Option<usize> {
    let request = Id::at_start(what.as_bytes()).map(|id| id.uuid().to_owned());
    let is_about = |clue: &Clue| {
        let is_named = clue.subject.iter().any(|thing| thing.name == what || thing.short_name() == what);
        let is_its_work = clue.form == Form::Unfinished
            && request.as_ref().is_some_and(|id| clue.requests.contains(id))
            && asked.symptom.is_none();
        let is_the_line = asked
            .symptom
            .as_ref()
            .is_some_and(|event| clue.is_from_state() && clue.at == Place { source: event.source, line: event.line });
        is_named && clue.form != Form::Background || is_its_work || is_the_line
    };
    clues
        .iter()
        .enumerate()
        .filter(|(_, clue)| is_about(clue))
        .max_by_key(|(_, clue)| links::precedence(clue))
        .map(|(number, _)| number)
}

/// The very record that was asked about becomes a clue, since an episode may span many requests with other causes.
fn add_symptom(inquiry: &mut Inquiry, asked: &Asked) -> Option<usize> {
    let (symptom, sources) = (asked.symptom.as_ref()?, inquiry.sources());
    let reader = sources.reader();
    let mut added: Vec<(Clue, Event)> = Vec::new();
    for event in asked.beside.iter().filter(|event| event.level >= Some(Level::Error)).chain([symptom]) {
        added.extend(reader.read(event).map(|clue| (clue, event.clone())));
    }
    let at = Place { source: symptom.source, line: symptom.line };
    for (clue, event) in added {
        if inquiry.evidence.clues.iter().all(|known| known.at != clue.at || known.form == Form::Background) {
            inquiry.evidence.clues.push(clue);
            inquiry.records.push(event);
        }
    }
    inquiry.evidence.clues.iter().rposition(|clue| clue.at == at)
}
