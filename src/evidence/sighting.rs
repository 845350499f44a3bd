//! Reads from a record all that diagnosis may need of it. This needs no knowledge of the system, and so runs in parallel.

use super::about::{backend, exited, pod_of_logged_event, subject_of_event, victim};
use super::clue::{Clue, Course, Exhibit, Form, Key, Sense, key};
use super::idle;
use super::repeats::Repeats;
use super::sense::{is_clients_fault, is_failed_hook, loses_its_lease, sense_of};
use super::words::{headline_words, raised_or, said};
use crate::base::level::Level;
use crate::base::stamp::{Micros, SECOND};
use crate::base::text::{self, regex};
use crate::digest::{LaneName, lane_of};
use crate::extract::id::Id;
use crate::extract::links::Links;
use crate::extract::reason::reason;
use crate::extract::{addresses, meaning, pods, signature, things};
use crate::format::{Kind, Record};
use crate::knowledge::rules::{Rule, Rules};
use crate::model::thing::{Thing, ThingKind};
use crate::model::wire::Endpoint;
use crate::query::{Catalog, Event};
use crate::redact;

/// A record that names more is a dump.
const MOST_NAMES: usize = 40;

/// A clue whose things are still names.
pub struct Sighting {
    pub clue: Clue,
    pub exhibit: Exhibit,
    pub lane: LaneName,
    /// What it is about, where that is not its writer.
    pub about: Option<Thing>,
    pub endpoints: Vec<Endpoint>,
    /// The programs that it speaks of as having failed it.
    pub programs: Vec<String>,
    pub names: Vec<String>,
    /// The backend that a proxy passed the request to.
    pub backend: Option<String>,
    /// The Kubernetes Events among its records that came more than once.
    pub repeats: Vec<Repeats>,
}

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub catalog: &'a Catalog,
    pub rules: &'a Rules,
}

impl<'a> Reader<'a> {
    /// `None` for a record that adds nothing.
    pub fn read(&self, event: &Event, course: Course) -> Option<Sighting> {
        event.with_record(|record| {
            (!idle::adds_nothing(record)).then_some(())?;
            let said = said(record);
            let mut sighting = self.describe(event, record, &said, course);
            sighting.add(Mentions::in_words(record, &said));
            sighting.clue.keys.opening = (sighting.clue.keys.requests.len(), sighting.clue.keys.resources.len());
            Some(sighting)
        })
    }

    pub fn rule_of(&self, event: &Event, record: &Record) -> Option<&'a Rule> {
        event.rule_of_message(&record.message(), self.rules).filter(|rule| self.may_apply(rule, event, record))
    }

    /// Below warn, a rule for a failure holds only for the services that it names, and for work that is marked as failed.
    /// A pasted line could be anyone's.
    fn may_apply(&self, rule: &Rule, event: &Event, record: &Record) -> bool {
        let source = self.catalog.source(event.source);
        let is_anyones = source.member.reading.kind == Kind::Ticket
            || source.host.is_none() && source.pod.is_none() && source.member.format == "klog";
        let pod = source.pod.as_ref().and_then(|pod| pod.name.as_deref()).unwrap_or_default();
        let is_named = || [&*event.service, record.format(), pod].iter().any(|name| rule.names_service(name));
        rule.harmless
            || event.level.is_none_or(|level| level >= Level::Warn)
            || rule.is_sought_below_warn() && (is_anyones || is_named())
            || meaning::marks_as_failed(&text::decode(record.lines[0]))
    }

    fn programs_blamed(&self, record: &Record, said: &str, is_symptom: bool) -> Vec<String> {
        // A client library's logger is named after what it calls, and a charm's after its own unit.
        let is_clients =
            record.head.logger.split(|&byte| byte == b'.').next().is_some_and(|top| top.ends_with(b"client"));
        let has_telling_logger = (is_symptom || is_clients) && record.format() != "juju";
        let spoken = if has_telling_logger { said.to_owned() } else { raised_or(record, said) };
        // A pod may be named after the program in it, which whoever speaks of the pod has not called.
        let spoken = pods::mentioned(said).fold(spoken, |spoken, (_, pod)| spoken.replace(pod, ""));
        // A CSI driver is named after the storage behind it, which has no part in the driver's own troubles.
        let driver = || regex!(r"(?-u)[\w.-]*[.-]csi\b[\w./-]*|\bcsi-[\w-]+");
        let spoken = if spoken.contains("csi") { driver().replace_all(&spoken, "").into_owned() } else { spoken };
        // So may a secret and its keys, after the database that they open.
        let spoken = regex!(r"(?i-u)\b(?:secrets?|configmaps?|key) [!-~]+").replace_all(&spoken, "");
        let logger = text::decode(if has_telling_logger { record.head.logger } else { b"" });
        // What its words name goes first, since a driver also waits for others than the program that it drives.
        let called = [&spoken, &logger].into_iter().flat_map(|text| self.rules.programs.called_in(text));
        called.map(|program| program.name.clone()).collect()
    }

    fn describe(&self, event: &Event, record: &Record, said: &str, mut course: Course) -> Sighting {
        let (rule, source) = (self.rule_of(event, record), self.catalog.source(event.source));
        let (words, status) = (headline_words(record, said), record.head.http.and_then(|request| request.status));
        // A line that says only that something failed may come with a traceback that says what.
        let has_more_to_say = |rule: &&Rule| rule.symptom && meaning::is_bug(&words) && !rule.matches(&words);
        let (linked, rule) = (rule, rule.filter(|rule| !has_more_to_say(rule)));
        let answered_why = reason_in_answer(record);
        let exited = exited(record, said, &self.rules.programs);
        let mut sense = Sense {
            is_exit: exited.is_some() || is_failed_hook(record) || loses_its_lease(record),
            fails_hook: is_failed_hook(record),
            steps_down: loses_its_lease(record),
            is_excerpt: source.member.reading.kind == Kind::Ticket,
            is_clients_fault: status.map_or_else(
                || !rule.is_some_and(|rule| rule.grave) && is_clients_fault(event, said),
                |status| status < 500,
            ),
            ..if status.is_some() {
                Sense { gives_reason: answered_why.is_some(), ..Sense::default() }
            } else {
                sense_of(record, said, &words, rule)
            }
        };
        sense.is_side_effect = meaning::replaces_a_connection(said) && course.count < Course::FEW_RECORDS;
        course.noticed_late = rule.map_or(0, |rule| Micros::from(rule.delay) * SECOND);
        if sense.is_excerpt && is_quoted_again(&course) {
            course.count = 1;
        }
        shift_to_its_answer(record, &mut course);
        shift_to_its_start(&words, &mut course);
        let mut clue = Clue {
            form: status.map_or(Form::Message, Form::Answer),
            level: event.level,
            signature: Some(signature::of(record, &mut Vec::new())),
            rule: linked.filter(|rule| !rule.harmless).map(|rule| self.rules.position(rule)),
            course,
            sense,
            ..Clue::default()
        };
        // systemd tells of every unit's exit in the same words.
        let is_own_name = |name: &&str| !sense.is_exit || record.head.program != b"systemd" || name.contains('.');
        let names = things::names(said).filter(|_| status.is_none()).filter(is_own_name);
        let names: Vec<String> = names.take(MOST_NAMES).map(str::to_owned).collect();
        clue.keys.clauses = meaning::clauses(&format!("{said}\n{words}"))
            .filter(|_| status.is_none())
            .map(|clause| key(&clause))
            .collect();
        if sense.gives_reason {
            clue.keys.topics = things::topics(&words).map(|topic| key(&topic)).collect();
            clue.keys.top_folder = things::last_path(&words).and_then(|path| path.split('/').nth(1)).map(key);
        }
        let blames = status.is_none()
            && !meaning::lacks_a_part(said)
            && !sense.is_exit
            && !meaning::lacks_a_socket(said)
            && !meaning::is_of_an_incoming_connection(said)
            && (sense.complains || event.level >= Some(Level::Warn));
        let (endpoints, programs): (Vec<Endpoint>, _) = if blames {
            (addresses::called(said).take(4).collect(), self.programs_blamed(record, said, sense.is_symptom))
        } else {
            Default::default()
        };
        let exhibit = Exhibit {
            words: redact::secrets(&words).into_owned(),
            headline: answered_why.or_else(|| {
                Some(redact::secrets(&headline(rule.filter(|rule| !rule.harmless)?, &record.message())).into_owned())
            }),
            called: endpoints
                .iter()
                .find(|called| called.port.is_some())
                .filter(|called| redact::secrets(said).contains(&called.host))
                .cloned(),
            ..Exhibit::of(event.clone())
        };
        // An Event's own fields have the namespace of the pod that its words name.
        let about = subject_of_event(record)
            .filter(|thing| thing.kind == ThingKind::Pod)
            .or(exited)
            .or_else(|| victim(record, rule))
            .or_else(|| pod_of_logged_event(said))
            .or_else(|| subject_of_event(record));
        Sighting {
            clue,
            exhibit,
            lane: lane_of(source, event),
            about,
            endpoints,
            programs,
            names,
            backend: backend(record),
            repeats: Vec::new(),
        }
    }
}

/// The requests and things that one record names.
pub struct Mentions {
    requests: Vec<Id>,
    users_request: Option<Id>,
    things: Vec<Thing>,
    repeats: Option<Repeats>,
}

impl Mentions {
    pub fn of(record: &Record) -> Self {
        Self::in_words(record, &said(record))
    }

    /// For a record whose message is an earlier one's, so that only its header can name more.
    pub fn of_repeat(record: &Record) -> Self {
        Self::in_words(record, "")
    }

    fn in_words(record: &Record, said: &str) -> Self {
        let links = Links::of(record);
        Self {
            requests: links
                .own
                .into_iter()
                .chain(links.global)
                .chain(links.callees.iter().map(|(id, _)| *id))
                .collect(),
            users_request: links.global.or(links.own).filter(|_| links.has_user && !links.periodic),
            things: things::mentioned(said),
            repeats: Repeats::of(record),
        }
    }
}

impl Sighting {
    /// Adds those of one of its records.
    pub fn add(&mut self, Mentions { requests, users_request, things, repeats }: Mentions) {
        repeats.into_iter().for_each(|repeats| repeats.add_to(&mut self.clue.course, &mut self.repeats));
        let keys = &mut self.clue.keys;
        add_new(&mut keys.requests, requests.iter().map(|id| key(id.uuid())));
        add_new(&mut keys.user_requests, users_request.map(|id| key(id.uuid())));
        add_new(&mut self.exhibit.user_requests, users_request.map(|id| id.uuid().to_owned()));
        let mentioned = things.into_iter().filter(|thing| !keys.requests.contains(&key(&thing.name)));
        add_new(&mut self.exhibit.mentions, mentioned.take(MOST_NAMES));
        add_new(&mut keys.resources, self.exhibit.mentions.iter().filter_map(resource_key));
    }
}

/// Everything on a node mentions it, and every build the same image and project.
pub fn resource_key(thing: &Thing) -> Option<Key> {
    let is_shared = matches!(thing.kind, ThingKind::Node | ThingKind::Image | ThingKind::Project | ThingKind::User);
    (!is_shared).then(|| key(thing.short_name()))
}

pub fn add_new<T: PartialEq>(known: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    more.into_iter().for_each(|item| known.extend((!known.contains(&item)).then_some(item)));
}

fn headline(rule: &Rule, message: &str) -> String {
    let headline = rule.headline_for(message);
    // It is masked first, since a secret that is cut short, or cut off from its name, is no longer known for one.
    let masked = rule.wraps.then(|| redact::secrets(message));
    let error = masked.as_deref().and_then(|masked| rule.wrapped(masked));
    error.map_or(headline.clone(), |error| format!("{headline}: {}", reason(error)))
}

/// An audit log keeps the message with which a server failed a request.
fn reason_in_answer(record: &Record) -> Option<String> {
    record.head.http.and_then(|request| request.status).filter(|&status| status >= 500)?;
    let message = redact::secrets(&text::decode(record.head.cause)).into_owned();
    meaning::gives_reason(&message).then(|| reason(&message))
}

/// Records with one and the same fraction of a second are one record.
fn is_quoted_again(course: &Course) -> bool {
    course.span.is_some_and(|span| span.length() == 0 && span.first % SECOND != 0)
}

/// Apache stamps a request with its start, which may lie before its cause.
fn shift_to_its_answer(record: &Record, course: &mut Course) {
    let took = record
        .head
        .http
        .filter(|request| request.stamped_at_start && !request.is_long_lived())
        .and_then(|request| request.seconds);
    if let Some((span, took)) = course.span.as_mut().zip(took) {
        span.first += (took * SECOND as f64) as Micros;
        span.last = span.last.max(span.first);
    }
}

/// A stall is logged once it is over, with how long it took.
fn shift_to_its_start(words: &str, course: &mut Course) {
    let took = regex!(r#"\btook[= ]"?(\d+(?:\.\d+)?)s\b"#).captures(words).and_then(|took| took[1].parse::<f64>().ok());
    if let Some((span, took)) = course.span.as_mut().zip(took) {
        span.first -= (took * SECOND as f64) as Micros;
    }
}
