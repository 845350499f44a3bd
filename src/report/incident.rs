//! An incident with its records, ready to be rendered.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::calls::CallMap;
use super::impact::{affected, is_sampled, worst_result};
use super::inquiry::Inquiry;
use super::steps::{self, Step};
use super::{about, advice, involved, recovery, title};
use crate::base::error::Result;
use crate::base::limits::{CHANGES_OF_INCIDENT, SHOWN_INCIDENTS};
use crate::base::stamp::{MINUTE, Micros, SECOND, Span};
use crate::base::text::{self, counted, listed};
use crate::clock::show;
use crate::diagnose::{self, Confidence, Verdict};
use crate::digest::Mark;
use crate::errors::endpoints;
use crate::evidence::clue::{Clue, Exhibit, Form};
use crate::extract::exception;
use crate::extract::frames::{self, Frame};
use crate::history::changes::{self, Changed};
use crate::history::phases::Phase;
use crate::history::silence::Silence;
use crate::knowledge::programs;
use crate::knowledge::rules::Rule;
use crate::model::change::How;
use crate::model::thing::{Thing, ThingKind};
use crate::query::Event;

/// A change this long before an incident may have led to it, and one this long after may have ended it.
const BESIDE: Micros = 20 * SECOND;

/// A shorter time without a fault does not show that it has stopped.
const TELLING_QUIET: Micros = 10 * SECOND;

pub struct Alternative {
    pub title: String,
    pub subject: Vec<Thing>,
    pub cause: Event,
    pub confidence: Confidence,
}

pub struct Incident<'r> {
    /// 1 for the one to read first.
    pub rank: usize,
    pub title: String,
    pub verdict: Verdict,
    pub confidence: Confidence,
    pub subject: Vec<Thing>,
    /// The name of what `recovery` shows to work again.
    pub mended: String,
    pub affected: Vec<Thing>,
    pub span: Option<Span>,
    pub occurrences: u64,
    /// What first tells of it says that it was under way.
    began_earlier: bool,
    /// How long its host had been up, if it had only just booted.
    since_boot: Option<Micros>,
    pub is_recovered: bool,
    /// The logs end so soon after it that its absence shows nothing.
    pub ends_with_the_logs: bool,
    /// Some of its errors came more often than were read, so they may have hit more things.
    is_sampled: bool,
    /// The record that shows it to be over.
    pub recovery: Option<Event>,
    pub failed_requests: diagnose::FailedRequests,
    /// The longest outage of something else that followed from it, as a sentence.
    pub worst_result: Option<String>,
    /// From the cause to what users saw. Never empty.
    pub chain: Vec<Step>,
    pub alternatives: Vec<Alternative>,
    pub calls: CallMap,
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
    pub next: Option<String>,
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
    pub matched: about::Match,
}

impl<'r> Incidents<'r> {
    pub fn of(inquiry: &Inquiry<'r>, complaint: Option<&str>, with_lesser: bool, limit: Option<usize>) -> Result<Self> {
        let answer = about::diagnose(inquiry, complaint);
        let wanted = answer.incidents.iter().filter(|found| with_lesser || found.verdict == Verdict::Failure).count();
        let listed =
            SHOWN_INCIDENTS.or_chosen(limit).front(&answer.incidents[..wanted], &inquiry.catalog.notices).len();
        Self::first(inquiry, &answer, listed)
    }

    /// The `most` that rank highest. The failures rank before all others.
    pub fn first(
        inquiry: &Inquiry<'r>,
        about::Answer { incidents, matched }: &about::Answer,
        most: usize,
    ) -> Result<Self> {
        let count = |verdict| incidents.iter().filter(|incident| incident.verdict == verdict).count();
        let (failures, minor) = (count(Verdict::Failure), count(Verdict::Minor));
        let listed =
            incidents[..most].par_iter().enumerate().map(|(index, found)| Incident::compose(inquiry, index + 1, found));
        Ok(Self {
            listed: listed.collect::<Result<_>>()?,
            failures,
            minor,
            expected: incidents.len() - failures - minor,
            matched: *matched,
        })
    }

    /// Those without a time come last.
    pub fn in_time_order(&self) -> Vec<&Incident<'r>> {
        let mut all: Vec<&Incident> = self.listed.iter().collect();
        all.sort_by_key(|incident| incident.span.map_or(Micros::MAX, |span| span.first));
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

impl<'r> Incident<'r> {
    fn compose(inquiry: &Inquiry<'r>, rank: usize, found: &diagnose::Incident) -> Result<Self> {
        let (evidence, system) = (&inquiry.evidence, &inquiry.system);
        let is_told = |number: &&usize| {
            **number == found.cause()
                || found.harms.contains(number)
                || !evidence.clues[**number].sense.is_clients_fault
        };
        let shown: Vec<(&Clue, &Exhibit)> = found
            .clues
            .iter()
            .filter(is_told)
            .map(|&number| (&evidence.clues[number], &evidence.exhibits[number]))
            .collect();
        let (root, cause) = shown[0];
        let hosts = shown
            .iter()
            .flat_map(|(clue, exhibit)| exhibit.event.host.clone().or(system.host_name(clue.thing).map(Arc::from)))
            .collect();
        let errors = || shown.iter().filter(|(clue, _)| clue.is_error());
        let (mut kinds, mut signatures, mut requests) = (HashSet::default(), HashSet::default(), HashSet::default());
        let is_new_kind = |(clue, _): &&(&Clue, &Exhibit)| {
            kinds.insert((clue.signature, clue.signature.is_none().then_some(clue.thing)))
        };
        let tells_same_exit = |clue: &Clue| root.is_exit() && clue.is_exit() && clue.thing == root.thing;
        let of_record =
            || cause.event.rule_among(inquiry.rules).filter(|rule| !rule.harmless && cause.period.is_some());
        let rule = root.rule.map(|position| &inquiry.rules.all()[position]).or_else(of_record);
        // A lost connection is logged under the ID of whichever request then mends it and succeeds.
        let with_user = errors()
            .filter(|(clue, _)| {
                !clue.keys.user_requests.is_empty() && (clue.sense.has_traceback || !clue.sense.is_symptom)
            })
            .take(1);
        let answers = shown.iter().filter(|(clue, _)| matches!(clue.form, Form::Answer(500..)));
        let is_beside = |silence: &&Silence| {
            found.span.is_some_and(|span| span.overlaps(silence.span)) && is_involved(&hosts, &silence.host)
        };
        let things =
            |ids: &[crate::system::ThingId]| ids.iter().map(|&id| system[id].thing.clone()).collect::<Vec<_>>();
        let alternative = |rival: &diagnose::Alternative| Alternative {
            title: title::of(inquiry, rival.cause, &[], 0)
                + if found.outcome == Some(rival.cause) { ", for another reason" } else { "" },
            subject: things(&diagnose::at_fault(&evidence.clues[rival.cause], system)),
            cause: evidence.exhibits[rival.cause].event.clone(),
            confidence: rival.confidence,
        };
        let subject = things(&found.subject);
        let is_failure = found.verdict == Verdict::Failure;
        let recovery = if is_failure { recovery::record(inquiry, found, &shown)? } else { None };
        Ok(Self {
            title: title::of_incident(inquiry, found),
            mended: title::name(
                system,
                recovery::last_outage(inquiry, found, &shown).map_or(found.subject[0], |outage| outage.thing),
            ),
            verdict: found.verdict,
            confidence: found.confidence,
            affected: affected(inquiry, found).into_iter().filter(|thing| !subject.contains(thing)).collect(),
            span: found.span,
            ends_with_the_logs: found
                .span
                .is_some_and(|span| inquiry.now() - span.last < telling_quiet(span, found.occurrences)),
            is_sampled: found
                .tied_harms
                .iter()
                .any(|&harm| is_sampled(&evidence.clues[harm], &evidence.exhibits[harm])),
            occurrences: found.occurrences,
            began_earlier: shown
                .iter()
                .filter_map(|(_, exhibit)| Some(&inquiry.periods[exhibit.period?]))
                .any(|outage| outage.began_earlier && found.span.is_some_and(|span| span.first >= outage.start)),
            since_boot: since_boot(inquiry, found).filter(|_| is_failure),
            is_recovered: found.is_recovered || recovery.is_some(),
            recovery,
            failed_requests: found.failed_requests,
            worst_result: worst_result(inquiry, found),
            chain: steps::of(inquiry, found.cause(), &found.chain),
            calls: if is_failure { CallMap::of(inquiry, found) } else { CallMap::default() },
            alternatives: found.alternatives.iter().map(alternative).collect(),
            effects: shown
                .iter()
                .filter(is_new_kind)
                .skip(1)
                .filter(|(clue, _)| !tells_same_exit(clue))
                .map(|(_, exhibit)| exhibit.event.clone())
                .collect(),
            first_error: errors()
                .filter(|(clue, _)| !clue.course.is_steady)
                .map(|(_, exhibit)| &exhibit.event)
                .min_by_key(|event| event.order())
                .unwrap_or(&cause.event)
                .clone(),
            services: shown.iter().map(|(_, exhibit)| exhibit.event.service.clone()).collect(),
            signatures: shown
                .iter()
                .filter_map(|(clue, _)| clue.signature)
                .filter(|id| signatures.insert(*id))
                .collect(),
            deepest_exception: shown.iter().find_map(|(_, exhibit)| {
                exhibit.event.with_record(|record| Some(text::decode(exception::first(record.lines)?).into_owned()))
            }),
            code: code(&shown),
            changes: if is_failure { changes_beside(inquiry, found.span, &hosts)? } else { Vec::new() },
            silences: inquiry.silences.iter().filter(is_beside).cloned().collect(),
            next: advice::next(inquiry, found, rule),
            request: answers
                .clone()
                .filter(|(clue, _)| !clue.keys.requests.is_empty())
                .chain(with_user)
                .chain(answers)
                .find_map(|(_, exhibit)| endpoints::handle(inquiry.catalog, &exhibit.event)),
            user_requests: errors()
                .flat_map(|(_, exhibit)| &exhibit.user_requests)
                .filter(|id| requests.insert(*id))
                .cloned()
                .collect(),
            lanes: involved::lanes(inquiry, found),
            rank,
            rule,
            hosts,
            subject,
        })
    }

    /// As `kind` in JSON.
    pub fn kind(&self) -> &'static str {
        match self.verdict {
            Verdict::Failure => "failure",
            Verdict::Minor => "minor",
            Verdict::Expected(_) => "expected",
        }
    }

    pub fn cause(&self) -> &Event {
        &self.chain[0].event
    }

    /// `Cause (shown)`, or `First sign` where the logs hold only effects.
    pub fn cause_label(&self) -> &'static str {
        steps::cause_label(self.confidence)
    }

    /// `12 failed requests; 2 instances (a, b); 1 pod (c)`
    pub fn impact(&self) -> Option<String> {
        let things = self.affected.chunk_by(|a, b| a.kind == b.kind).map(|alike| {
            let is_from_records = matches!(alike[0].kind, ThingKind::Instance | ThingKind::Volume | ThingKind::Port);
            format!(
                "{}{} ({})",
                if self.is_sampled && is_from_records { "at least " } else { "" },
                counted(alike.len() as u64, alike[0].kind.noun()),
                listed(alike.iter().map(|thing| &thing.name), 2)
            )
        });
        let parts: Vec<String> = self.counted_requests("failed request").into_iter().chain(things).collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    /// `at least 12 requests`, if any failed.
    pub fn counted_requests(&self, noun: &str) -> Option<String> {
        let diagnose::FailedRequests { count, is_least } = self.failed_requests;
        (count > 0).then(|| format!("{}{}", if is_least { "at least " } else { "" }, counted(count, noun)))
    }

    /// The state shows it, and no log says that it harmed anything.
    pub fn is_only_stated(&self) -> bool {
        self.chain.iter().all(|step| matches!(step.form, Form::Trouble(_)))
    }

    /// Only records without a time tell of it, and no state says that it still holds.
    pub fn is_untimed(&self) -> bool {
        self.span.is_none() && self.is_recovered
    }

    pub fn lesser_kind(&self) -> Option<&'static str> {
        (self.verdict != Verdict::Failure).then(|| self.kind())
    }

    /// `it came 3 times and was not over when the logs end`
    pub fn course(&self) -> String {
        let times = match self.occurrences {
            1 if self.began_earlier => "began earlier; ".to_owned(),
            1 => String::new(),
            many => format!("came {many} times; "),
        };
        let after_boot = self.since_boot.map(|up| format!("began {} after a boot; ", show::duration(up)));
        let times = after_boot.unwrap_or_default() + &times;
        let end = match (self.verdict, self.is_recovered) {
            (Verdict::Expected(phase), _) => return format!("{times}expected during {}", noun(phase)),
            (_, true) if self.recovery.is_some() => "recovered",
            (_, true) if self.ends_with_the_logs => "the logs end with it",
            (_, true) => "no sign of it when the logs end",
            (_, false) => "not recovered",
        };
        format!("{times}{}{end}", if self.verdict == Verdict::Minor { "minor; " } else { "" })
    }
}

/// What keeps coming back has not stopped until it has stayed away for longer than it used to.
fn telling_quiet(span: Span, occurrences: u64) -> Micros {
    const KEEPS_COMING_BACK: u64 = 5;
    let usual_pause = (occurrences >= KEEPS_COMING_BACK).then(|| span.length() / (occurrences - 1) as Micros);
    TELLING_QUIET.max(usual_pause.unwrap_or(0))
}

fn since_boot(inquiry: &Inquiry, found: &diagnose::Incident) -> Option<Micros> {
    /// What a boot has left broken shows within this.
    const JUST_BOOTED: Micros = 8 * MINUTE;
    let (host, began) = inquiry.system[found.subject[0]].host.zip(found.span.map(|span| span.first))?;
    let before = inquiry.periods[..inquiry.periods.partition_point(|period| period.start < began)].iter().rev();
    let mut recent = before.take_while(|period| began - period.start <= JUST_BOOTED);
    recent.find(|period| period.thing == host && period.how == How::Booted).map(|boot| began - boot.start)
}

fn noun(phase: Phase) -> &'static str {
    match phase {
        Phase::Boot => "a boot",
        Phase::Shutdown => "a shutdown",
        Phase::Restart => "an orderly start or stop",
        Phase::Teardown => "the clean-up after planned work",
        Phase::Install | Phase::FirstStart => "an install or upgrade",
        Phase::Collection => "the collection of the bundle",
    }
}

/// The frames of the cause's own traceback, or of one in the same process or request.
fn code(shown: &[(&Clue, &Exhibit)]) -> Vec<Frame> {
    let root = shown[0].0;
    let is_its_own =
        |clue: &Clue| clue.thing == root.thing || clue.keys.requests.iter().any(|id| root.keys.requests.contains(id));
    let Some((_, exhibit)) = shown.iter().find(|(clue, _)| clue.sense.has_traceback && is_its_own(clue)) else {
        return Vec::new();
    };
    // `nova-compute` runs the code of `nova`.
    frames::in_own_code(
        &exhibit.event.message(),
        programs::name(&exhibit.event.service).split(['-', '_']).next().unwrap_or_default(),
    )
}

fn is_involved(hosts: &BTreeSet<Arc<str>>, host: &Option<Arc<str>>) -> bool {
    host.as_ref().is_none_or(|host| hosts.is_empty() || hosts.contains(host))
}

fn changes_beside(inquiry: &Inquiry, span: Option<Span>, hosts: &BTreeSet<Arc<str>>) -> Result<Vec<Changed>> {
    let Some(span) = span.map(|span| span.widened(BESIDE, BESIDE)) else { return Ok(Vec::new()) };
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
