//! From what a customer gave to its cause, with a reason for each step.

use super::impact::affected;
use super::inquiry::Inquiry;
use super::steps::{self, Step};
use super::title;
use crate::base::error::{Error, Result};
use crate::base::level::Level;
use crate::base::limits::SUSPECTS;
use crate::base::stamp::{HOUR, Micros, Span};
use crate::base::text::counted;
use crate::diagnose::{self, Confidence, Verdict};
use crate::evidence::clue::{Form, key};
use crate::extract::id::Id;
use crate::knowledge::rules::Rules;
use crate::query::pattern::{Options, Pattern};
use crate::query::{Catalog, Event, Filter, Query};
use crate::trace::{self, Outcome, ViaKind};
use crate::why;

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
    /// Its trace has shown that all these belong to one request, whatever IDs they hold.
    is_request: bool,
    is_thing: bool,
}

/// Far more than lies between any cause and its effect, so that an incident is seen whole.
const NEIGHBOURHOOD: Micros = 6 * HOUR;

/// Beyond so many, more of a symptom's records name nothing new.
const RECORDS_BESIDE: usize = 20;

impl Asked {
    /// A thing may have failed at any time, and a request or a record has a moment.
    fn neighbourhood(&self) -> Span {
        let moment =
            self.symptom.as_ref().or(self.last.as_ref()).and_then(|event| event.time).filter(|_| !self.is_thing);
        moment.map_or(Span::ALL_TIME, |moment| Span::at(moment).widened(NEIGHBOURHOOD, NEIGHBOURHOOD))
    }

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

fn as_pattern(words: &str) -> Result<Pattern> {
    Pattern::new(&[words.trim().to_owned()], Options { fixed: true, ignore_case: true, ..Options::default() })
}

fn resolve(catalog: &Catalog, filter: &Filter, what: &str) -> Result<Asked> {
    let mut asked = Asked::default();
    if let Some((path, line)) = trace::place_in(catalog, what) {
        let event = trace::record_at(catalog, path, line)?;
        return Ok(Asked { symptom: Some(event.clone()), last: Some(event), ..asked });
    }
    if what.trim().contains(' ') {
        let words = as_pattern(what)?;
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
    (asked.is_request, asked.is_thing) = (is_request, !is_request);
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

/// An incident's number has at most so many digits. A longer number is some thing's ID.
const RANK_DIGITS: usize = 3;

pub fn of(catalog: &Catalog, filter: &Filter, rules: &Rules, what: &str) -> Result<Explanation> {
    if let Some(rank) = what.parse::<usize>().ok().filter(|_| what.len() <= RANK_DIGITS) {
        return of_incident(&Inquiry::open(catalog, filter, rules)?, rank);
    }
    let asked = resolve(catalog, filter, what)?;
    let Some(last) = asked.last.clone() else { return Ok(Explanation::NotFound) };
    let mut inquiry = Inquiry::near(catalog, filter, rules, asked.neighbourhood())?;
    let incidents = diagnose::diagnose(inquiry.grounds(), &[]);
    let failures = || incidents.iter().filter(|incident| incident.verdict == Verdict::Failure);
    let (mut symptom, mut beside) = (known_clue(&inquiry, what, &asked), Vec::new());
    if let Some(event) = asked.symptom.as_ref().filter(|_| symptom.is_none()) {
        for event in asked.beside.iter().filter(|event| event.level >= Some(Level::Error)) {
            beside.extend(inquiry.add_record(event)?);
        }
        symptom = inquiry.add_record(event)?;
        inquiry.evidence.tie_as_one_request(beside.iter().copied().chain(symptom).filter(|_| asked.is_request), what);
    }
    let names_it =
        |&number: &usize| inquiry.evidence.exhibits[number].mentions.iter().any(|thing| is_named(&thing.name, what));
    let Some(symptom) = symptom.or_else(|| failures().flat_map(|incident| &incident.harms).copied().find(names_it))
    else {
        let hit = failures()
            .find(|incident| affected(&inquiry, incident).iter().any(|thing| is_named(thing.short_name(), what)));
        return Ok(hit.map_or(Explanation::WentWell(last), |incident| told(&inquiry, incident, Some(incident))));
    };
    let found = diagnose::explain(inquiry.grounds(), symptom, &beside);
    let is_routine = asked.symptom.as_ref().is_some_and(|event| badness(event) == 0 && event.level < Some(Level::Warn))
        && inquiry.evidence.clues[symptom].is_logged();
    let by_chance = if what.trim().contains(' ') && (is_routine || found.confidence == Confidence::Unknown) {
        by_recurrence(catalog, filter, what)?
    } else {
        None
    };
    // Routine things happen all the time, so that one came after a fault says nothing.
    let is_guess = is_routine && (found.chain.is_empty() || found.chain.iter().any(|link| !link.is_shown()));
    let own_step = || steps::of(&inquiry, symptom, &[]);
    Ok(match by_chance {
        Some((cause, because)) => {
            let effect = own_step().into_iter().map(|step| Step { because: Some(because.clone()), ..step });
            Explanation::Failed {
                steps: [cause].into_iter().chain(effect).collect(),
                confidence: Confidence::Likely,
                incident: None,
            }
        }
        None if is_guess => Explanation::Failed { steps: own_step(), confidence: Confidence::Unknown, incident: None },
        None => {
            let is_same = |&other: &usize| {
                inquiry.evidence.exhibits[other].event.at() == inquiry.evidence.exhibits[found.cause()].event.at()
            };
            told(&inquiry, &found, failures().find(|incident| incident.clues.iter().any(is_same)))
        }
    })
}

fn told(inquiry: &Inquiry, found: &diagnose::Incident, part_of: Option<&diagnose::Incident>) -> Explanation {
    // The request's own record of the cause is better than the first that any request met.
    let kind = |number: usize| (inquiry.evidence.clues[number].signature, inquiry.evidence.clues[number].thing);
    let steps = match found.chain.split_first() {
        Some((own, rest)) if kind(own.effect) == kind(found.cause()) && kind(own.effect).0.is_some() => {
            steps::of(inquiry, own.effect, rest)
        }
        _ => steps::of(inquiry, found.cause(), &found.chain),
    };
    Explanation::Failed {
        steps,
        confidence: found.confidence,
        incident: part_of.map(|incident| title::of_incident(inquiry, incident)),
    }
}

fn of_incident(inquiry: &Inquiry, rank: usize) -> Result<Explanation> {
    let incidents = diagnose::diagnose(inquiry.grounds(), &[]);
    let lacking = || {
        Error::message(format!(
            "there is no incident {rank}; `incidents --all` lists {}",
            counted(incidents.len() as u64, "incident")
        ))
    };
    let incident = rank.checked_sub(1).and_then(|index| incidents.get(index)).ok_or_else(lacking)?;
    Ok(told(inquiry, incident, Some(incident)))
}

/// A customer may give only the start of an ID.
fn is_named(name: &str, what: &str) -> bool {
    name == what
        || what.len() >= crate::extract::id::KEY_LENGTH
            && Id::at_start(name.as_bytes()).is_some()
            && name.starts_with(what)
}

/// The clue that is already about it: what the state or the history says of a thing, or work of it that never ended.
fn known_clue(inquiry: &Inquiry, what: &str, asked: &Asked) -> Option<usize> {
    let (evidence, request) = (&inquiry.evidence, Id::at_start(what.as_bytes()).map(|id| key(id.uuid())));
    let is_about = |&number: &usize| {
        let (clue, exhibit) = (&evidence.clues[number], &evidence.exhibits[number]);
        let entry = &inquiry.system[clue.thing];
        let mut own = [Some(clue.thing), entry.owner].into_iter().flatten().map(|thing| &inquiry.system[thing].thing);
        let is_its_own = own.any(|thing| thing.name == what || thing.short_name() == what);
        match clue.form {
            Form::Unfinished(_) => {
                asked.symptom.is_none()
                    && (is_named(&exhibit.mentions[0].name, what)
                        || request.is_some_and(|id| clue.keys.requests.contains(&id)))
            }
            Form::Trouble(_) => {
                is_its_own || asked.symptom.as_ref().is_some_and(|event| event.at() == exhibit.event.at())
            }
            Form::Outage(how) => is_its_own && how.is_failure(),
            _ => is_its_own && clue.sense.is_exit,
        }
    };
    (0..evidence.clues.len())
        .filter(is_about)
        .max_by_key(|&number| (evidence.clues[number].is_stated(), evidence.clues[number].onset()))
}

/// What comes before most occurrences of a message, and seldom otherwise.
fn by_recurrence(catalog: &Catalog, filter: &Filter, words: &str) -> Result<Option<(Step, String)>> {
    let pattern = as_pattern(words)?;
    let question = why::Question { catalog, filter, pattern: Some(&pattern), moments: Vec::new(), lookback: None };
    let why::Answer { examined, suspects, .. } = question.answer(SUSPECTS.or_chosen(Some(usize::MAX)))?;
    let best = suspects.into_iter().next().filter(|suspect| examined >= why::ENOUGH && 2 * suspect.hits > examined);
    Ok(best.map(|suspect| {
        let because = format!("that came before {} of {examined} occurrences, and seldom otherwise", suspect.hits);
        (Step::of_message(suspect.example, suspect.hits as u64), because)
    }))
}
