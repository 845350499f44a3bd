//! An incident with its records, ready to be rendered.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::inquiry::Inquiry;
use super::involved;
use crate::analysis::changes::{self, Changed, Silence};
use crate::analysis::digest::Mark;
use crate::analysis::endpoints;
use crate::analysis::rules::Rule;
use crate::base::error::Result;
use crate::base::limits::{CHANGES_OF_INCIDENT, SHOWN_INCIDENTS};
use crate::base::stamp::{Micros, SECOND};
use crate::base::text::{self, counted, listed};
use crate::diagnose::{self, Confidence, Diagnosis, Verdict};
use crate::extract::frames::{self, Frame};
use crate::extract::{exception, program};
use crate::model::evidence::{Clue, Form};
use crate::model::fact::Topic;
use crate::model::thing::ThingKind;
use crate::query::Event;

/// A change this long before an incident may have led to it, and one this long after may have ended it.
const BESIDE: Micros = 20 * SECOND;

pub struct Step {
    pub event: Event,
    /// What ties it to the step before.
    pub because: Option<String>,
    /// What the record does not say by itself, such as that the work which it begins never ended.
    pub remark: Option<String>,
    pub count: u64,
}

pub struct Incident<'r> {
    /// 1 for the one to read first.
    pub rank: usize,
    pub diagnosed: diagnose::Incident,
    /// From the cause to what users saw. Never empty.
    pub chain: Vec<Step>,
    /// One for each kind of consequence.
    pub effects: Vec<Event>,
    pub first_error: Event,
    pub hosts: BTreeSet<Arc<str>>,
    pub services: BTreeSet<Arc<str>>,
    pub signatures: Vec<u64>,
    pub rule: Option<&'r Rule>,
    pub deepest_exception: Option<String>,
    pub code: Vec<Frame>,
    pub changes: Vec<Changed>,
    pub silences: Vec<Silence>,
    pub next: String,
    /// What to give to `trace` or `explain` to see one request that failed in it.
    pub request: Option<String>,
    /// The IDs of users' requests that met one of its errors.
    pub user_requests: Vec<String>,
    /// The numbers of the lanes that it shows in, those of the thing at fault first.
    pub lanes: Vec<u32>,
}

/// The incidents that were asked for, by rank, and how many there are of each kind.
pub struct Incidents<'r> {
    pub listed: Vec<Incident<'r>>,
    pub failures: usize,
    pub minor: usize,
    pub expected: usize,
}

impl<'r> Incidents<'r> {
    pub fn of(inquiry: &Inquiry<'r>, with_lesser: bool, limit: Option<usize>) -> Result<Self> {
        let diagnosis = diagnose::diagnose(&inquiry.evidence);
        let wanted =
            diagnosis.incidents.iter().filter(|found| with_lesser || found.verdict == Verdict::Failure).count();
        let cap = SHOWN_INCIDENTS.or_chosen(limit);
        let listed = cap.front(&diagnosis.incidents[..wanted], &inquiry.catalog.notices).len();
        Self::first(inquiry, &diagnosis, listed).with_changes(inquiry)
    }

    /// The `most` that rank highest. The failures rank before all others.
    pub fn first(inquiry: &Inquiry<'r>, diagnosis: &Diagnosis, most: usize) -> Self {
        let count = |verdict| diagnosis.incidents.iter().filter(|incident| incident.verdict == verdict).count();
        let (failures, minor) = (count(Verdict::Failure), count(Verdict::Minor));
        let compose = |(index, diagnosed)| Incident::compose(inquiry, diagnosis, index + 1, diagnosed);
        Self {
            listed: diagnosis.incidents[..most].par_iter().cloned().enumerate().map(compose).collect(),
            failures,
            minor,
            expected: diagnosis.incidents.len() - failures - minor,
        }
    }

    /// Reads the starts, exits and elections beside each.
    pub fn with_changes(mut self, inquiry: &Inquiry) -> Result<Self> {
        let add = |incident: &mut Incident| {
            changes_beside(inquiry, &incident.diagnosed, &incident.hosts).map(|changes| incident.changes = changes)
        };
        self.listed.par_iter_mut().try_for_each(add).map(|()| self)
    }

    /// Those without a time come last.
    pub fn in_time_order(&self) -> Vec<&Incident<'r>> {
        let mut all: Vec<&Incident> = self.listed.iter().collect();
        all.sort_by_key(|incident| incident.diagnosed.span.map_or(Micros::MAX, |span| span.first));
        all
    }

    /// `1 minor incident` or `3 minor and 2 expected incidents`, if there are any.
    pub fn lesser_counted(&self) -> Option<String> {
        let noun = if self.minor + self.expected == 1 { "incident" } else { "incidents" };
        self.lesser().map(|lesser| format!("{lesser} {noun}"))
    }

    /// `3 minor and 2 expected`, if there are any.
    pub fn lesser(&self) -> Option<String> {
        match (self.minor, self.expected) {
            (0, 0) => None,
            (minor, 0) => Some(format!("{minor} minor")),
            (0, expected) => Some(format!("{expected} expected")),
            (minor, expected) => Some(format!("{minor} minor and {expected} expected")),
        }
    }
}

pub fn steps(inquiry: &Inquiry, diagnosis: &Diagnosis, chain: &[usize]) -> Vec<Step> {
    let step = |&number: &usize| {
        let clue = &inquiry.evidence.clues[number];
        let remark = match clue.form {
            Form::Unfinished => Some(clue.words.clone()),
            _ if clue.signature.is_none() => {
                clue.subject.first().zip(clue.headline.as_ref()).map(|(thing, what)| format!("{thing} {what}"))
            }
            _ => None,
        };
        let because = diagnosis.causes[number].as_ref().map(|link| link.because.clone());
        Step {
            event: inquiry.records[number].clone(),
            because,
            remark,
            count: if clue.signature.is_some() { clue.count } else { 1 },
        }
    };
    chain.iter().map(step).collect()
}

impl<'r> Incident<'r> {
    fn compose(inquiry: &Inquiry<'r>, diagnosis: &Diagnosis, rank: usize, diagnosed: diagnose::Incident) -> Self {
        let shown =
            || diagnosed.clues.iter().map(|&number| (&inquiry.evidence.clues[number], &inquiry.records[number]));
        let (root, cause) = (&inquiry.evidence.clues[diagnosed.chain[0]], &inquiry.records[diagnosed.chain[0]]);
        let hosts: BTreeSet<Arc<str>> = shown().filter_map(|(clue, _)| clue.writer.host.clone()).collect();
        let errors = shown().filter(|(clue, _)| clue.is_error() && clue.form != Form::Background);
        let (mut kinds, mut signatures) = (HashSet::default(), HashSet::default());
        let is_new_kind = |(clue, _): &(&Clue, &Event)| {
            kinds.insert((clue.signature, clue.signature.is_none().then(|| clue.subject.clone())))
        };
        let traceback = shown().find(|(clue, _)| {
            clue.has_traceback
                && (clue.writer == root.writer || clue.requests.iter().any(|id| root.requests.contains(id)))
        });
        let rule = root.known.as_ref().and_then(|known| inquiry.rules.get(&known.rule));
        let with_user = shown().find(|(clue, _)| !clue.user_requests.is_empty() && clue.is_error());
        let is_beside = |silence: &&Silence| {
            diagnosed.span.is_some_and(|span| span.overlaps(silence.span)) && is_involved(&hosts, &silence.host)
        };
        Self {
            chain: steps(inquiry, diagnosis, &diagnosed.chain),
            effects: shown().filter(is_new_kind).skip(1).map(|(_, event)| event.clone()).collect(),
            first_error: errors.map(|(_, event)| event).min_by_key(|event| event.order()).unwrap_or(cause).clone(),
            services: shown().map(|(clue, _)| clue.writer.service.clone()).collect(),
            signatures: shown().filter_map(|(clue, _)| clue.signature).filter(|id| signatures.insert(*id)).collect(),
            deepest_exception: shown().find_map(|(_, event)| {
                event.with_record(|record| Some(text::decode(exception::first(record.lines)?).into_owned()))
            }),
            code: traceback
                .map_or(Vec::new(), |(clue, event)| frames::in_own_code(&event.message(), package(&clue.program))),
            changes: Vec::new(),
            silences: inquiry.silences.iter().filter(is_beside).cloned().collect(),
            next: next_step(root, rule, &diagnosed)
                + &maintenance_before(inquiry, &diagnosed, &hosts).unwrap_or_default(),
            request: with_user
                .into_iter()
                .chain(shown().filter(|(clue, _)| clue.status.is_some()))
                .find_map(|(_, event)| endpoints::handle(inquiry.catalog, event)),
            user_requests: failed_user_requests(shown().map(|(clue, _)| clue)),
            lanes: involved::lanes(&inquiry.digest, &inquiry.evidence.clues, &diagnosed),
            rank,
            rule,
            hosts,
            diagnosed,
        }
    }

    pub fn cause(&self) -> &Event {
        &self.chain[0].event
    }

    /// `Cause (shown)`, or `First sign` where the logs hold only effects.
    pub fn cause_label(&self) -> &'static str {
        self.diagnosed.confidence.cause_label()
    }

    /// `12 failed requests; 2 instances (a, b); 1 pod (c)`
    pub fn impact(&self) -> Option<String> {
        let requests = self.diagnosed.failed_requests;
        let things = self.diagnosed.affected.chunk_by(|a, b| a.kind == b.kind).map(|alike| {
            format!(
                "{} ({})",
                counted(alike.len() as u64, alike[0].kind.noun()),
                listed(alike.iter().map(|thing| &thing.name), 2)
            )
        });
        let parts: Vec<String> =
            (requests > 0).then(|| counted(requests, "failed request")).into_iter().chain(things).collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    /// `it came 3 times and was not over when the logs end`
    pub fn course(&self) -> String {
        let times = match self.diagnosed.occurrences {
            1 => String::new(),
            many => format!("came {many} times; "),
        };
        let end = match (self.diagnosed.verdict, self.diagnosed.is_recovered) {
            (Verdict::Expected(phase), _) => return format!("{times}expected during {}", phase.noun()),
            (_, true) => "no sign of it when the logs end",
            (_, false) => "not recovered",
        };
        format!("{times}{}{end}", if self.diagnosed.verdict == Verdict::Minor { "minor; " } else { "" })
    }
}

fn failed_user_requests<'c>(clues: impl Iterator<Item = &'c Clue>) -> Vec<String> {
    let mut seen = HashSet::default();
    let requests = clues.filter(|clue| clue.is_error()).flat_map(|clue| &clue.user_requests);
    requests.filter(|id| seen.insert(*id)).cloned().collect()
}

/// `nova-compute` runs the code of `nova`.
fn package(program: &str) -> &str {
    program::family(program).split(['-', '_']).next().unwrap_or(program)
}

fn is_involved(hosts: &BTreeSet<Arc<str>>, host: &Option<Arc<str>>) -> bool {
    host.as_ref().is_none_or(|host| hosts.is_empty() || hosts.contains(host))
}

fn changes_beside(
    inquiry: &Inquiry,
    diagnosed: &diagnose::Incident,
    hosts: &BTreeSet<Arc<str>>,
) -> Result<Vec<Changed>> {
    let Some(span) = diagnosed.span.map(|span| span.widened(BESIDE, BESIDE)) else { return Ok(Vec::new()) };
    let all = &inquiry.digest.marks;
    let near =
        all[all.partition_point(|mark| mark.time < span.first)..].iter().take_while(|mark| mark.time <= span.last);
    let mut marks: Vec<Mark> = near
        .filter(|mark| changes::is_change(mark) && is_involved(hosts, &inquiry.digest.lane(mark.lane).host))
        .cloned()
        .collect();
    CHANGES_OF_INCIDENT.cut(&mut marks, &inquiry.catalog.notices);
    changes::fetch(inquiry.catalog, &marks)
}

/// An upgrade right before a failure is the first thing that an engineer would ask about, though it proves nothing.
fn maintenance_before(inquiry: &Inquiry, diagnosed: &diagnose::Incident, hosts: &BTreeSet<Arc<str>>) -> Option<String> {
    const JUST_BEFORE: Micros = 600 * SECOND;
    let before = crate::base::stamp::Span::at(diagnosed.span?.first).widened(JUST_BEFORE, 0);
    let upgrades = inquiry
        .facts
        .iter()
        .filter(|known| known.fact.topic == Topic::Upgraded && known.time.is_some_and(|time| before.contains(time)));
    let packages: BTreeSet<&str> =
        upgrades.filter(|known| is_involved(hosts, &known.host)).map(|known| known.fact.thing.name.as_str()).collect();
    (!packages.is_empty()).then(|| format!(" Upgraded in the ten minutes before: {}.", listed(packages, 5)))
}

/// Where the logs show no cause, this says which log would.
fn next_step(root: &Clue, rule: Option<&Rule>, diagnosed: &diagnose::Incident) -> String {
    let advice = rule.map_or("", |rule| rule.next.as_str());
    if diagnosed.confidence != Confidence::Unknown {
        let changed = || {
            format!(
                "Find what changed for {} before this.",
                diagnosed.subject.first().map_or("it".to_owned(), ToString::to_string)
            )
        };
        return if advice.is_empty() { changed() } else { advice.to_owned() };
    }
    let subject = root.subject.first();
    let wanted = match (subject.map(|thing| (thing.kind, thing.short_name())), root.targets.first()) {
        _ if root.form == Form::Unfinished => return "The logs do not show why.".to_owned(),
        (Some((ThingKind::Unit, unit)), _) => format!("`journalctl -u {unit}` and the program's own log"),
        (Some((ThingKind::Pod, pod)), _) => format!("`kubectl describe pod {pod}` and `kubectl logs --previous {pod}`"),
        (Some((ThingKind::Node, node)), _) => format!("the kubelet's and the kernel's log from {node}"),
        (Some((ThingKind::JujuUnit, unit)), _) => format!("`juju debug-log --replay -i {unit}`"),
        (Some((kind, name)), _) => format!("the logs behind {} {name}", kind.noun()),
        (None, Some(target)) => format!("the log of {target}, and of its host, at that time"),
        (None, None) if root.status.is_some() => "the error log of the service behind that URL".to_owned(),
        (None, None) => format!("the log of whatever {} was calling", root.writer.service),
    };
    format!("The logs do not show why. Ask for {wanted}. {advice}").trim_end().to_owned()
}
