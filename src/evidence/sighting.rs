//! Reads from a record all that diagnosis may need of it. This needs no knowledge of the system, and so runs in parallel.

use super::clue::{Clue, Course, Exhibit, Form, Key, Sense, key};
use crate::base::level::Level;
use crate::base::stamp::{Micros, SECOND};
use crate::base::text::{self, regex};
use crate::digest::{LaneName, lane_of};
use crate::extract::links::Links;
use crate::extract::reason::reason;
use crate::extract::{addresses, change, exception, meaning, pods, signature, things};
use crate::format::{Kind, Record};
use crate::knowledge::programs::{self, Programs};
use crate::knowledge::rules::{Rule, Rules};
use crate::model::change::Change;
use crate::model::object::{ObjectKind, ObjectName};
use crate::model::thing::{Thing, ThingKind};
use crate::model::wire::Endpoint;
use crate::query::{Catalog, Event};
use crate::redact;

/// What a record is about stands in its first lines. The rest is frames and dumps.
const READ_CHARACTERS: usize = 1500;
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
            let adds_nothing =
                is_probe(record) || repeats_exit(record) || is_collectors_error(record) || is_lone_frame(record);
            (!adds_nothing).then_some(())?;
            let said = said(record);
            let mut sighting = self.describe(event, record, &said, course);
            sighting.add_ids_of(record, &said);
            sighting.clue.keys.opening = (sighting.clue.keys.requests.len(), sighting.clue.keys.resources.len());
            Some(sighting)
        })
    }

    pub fn rule_of(&self, event: &Event, record: &Record) -> Option<&'a Rule> {
        event.rule_of_message(&record.message(), self.rules).filter(|rule| self.may_apply(rule, event, record))
    }

    /// Below warn, a rule for a failure holds only for the services that it names. A pasted line could be anyone's.
    fn may_apply(&self, rule: &Rule, event: &Event, record: &Record) -> bool {
        let source = self.catalog.source(event.source);
        let is_anyones = source.member.reading.kind == Kind::Ticket
            || source.host.is_none() && source.pod.is_none() && source.member.format == "klog";
        let pod = source.pod.as_ref().and_then(|pod| pod.name.as_deref()).unwrap_or_default();
        let is_named = || [&*event.service, record.format(), pod].iter().any(|name| rule.names_service(name));
        rule.harmless
            || event.level.is_none_or(|level| level >= Level::Warn)
            || rule.is_sought_below_warn() && (is_anyones || is_named())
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
            steps_down: loses_its_lease(record),
            is_excerpt: source.member.reading.kind == Kind::Ticket,
            is_clients_fault: status.map_or_else(
                || !rule.is_some_and(|rule| rule.grave) && self.is_clients_fault(event, said),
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
        let blames = status.is_none()
            && !sense.is_exit
            && !meaning::lacks_a_socket(said)
            && (sense.complains || event.level >= Some(Level::Warn));
        let endpoints: Vec<Endpoint> = addresses::called(said).filter(|_| blames).take(4).collect();
        // A client library's logger is named after what it calls, and a charm's after its own unit.
        let spoken = if sense.is_symptom && record.format() != "juju" {
            format!("{} {said}", text::decode(record.head.logger))
        } else {
            raised_or(record, said)
        };
        // A pod may be named after the program in it, which whoever speaks of the pod has not called.
        let spoken = pods::mentioned(said).fold(spoken, |spoken, (_, pod)| spoken.replace(pod, ""));
        // A CSI driver is named after the storage behind it, which has no part in the driver's own troubles.
        let spoken = regex!(r"(?-u)[\w.-]*[.-]csi\b[\w./-]*|\bcsi-[\w-]+").replace_all(&spoken, "");
        let programs =
            self.rules.programs.called_in(&spoken).filter(|_| blames).map(|program| program.name.clone()).collect();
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
        let about = exited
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
        }
    }

    /// An API logs the exceptions that it turns into refusals. The same exception from another service is a failure.
    fn is_clients_fault(&self, event: &Event, said: &str) -> bool {
        let own = programs::name(&event.service);
        let (package, part) = own.split_once('-').unwrap_or((own, "api"));
        let raised = regex!(r"(?-u)\b([a-z]+)(?:\.[a-z_]+)*\.exceptions?\.(\w+)").captures_iter(said);
        let mut own_refusals = raised.filter(|found| &found[1] == package && meaning::names_refusal(&found[2]));
        let is_api = matches!(part, "api" | "server" | "wsgi") && !said.contains("Unexpected");
        // A controller that is turned down is the client, and its work is not done.
        meaning::blames_client(said) && !meaning::tells_of_delay(said) && !own.ends_with("controller-manager")
            || is_api && (own_refusals.next().is_some() || said.starts_with("HTTP exception thrown"))
    }
}

impl Sighting {
    /// Adds the requests and things of one of its records.
    pub fn add_ids(&mut self, event: &Event) {
        event.with_record(|record| self.add_ids_of(record, &said(record)));
    }

    fn add_ids_of(&mut self, record: &Record, said: &str) {
        let (links, keys) = (Links::of(record), &mut self.clue.keys);
        let ids = links.own.into_iter().chain(links.global).chain(links.callees.iter().map(|(id, _)| *id));
        add_new(&mut keys.requests, ids.map(|id| key(id.uuid())));
        let users = links.global.or(links.own).filter(|_| links.has_user && !links.periodic);
        add_new(&mut keys.user_requests, users.map(|id| key(id.uuid())));
        add_new(&mut self.exhibit.user_requests, users.map(|id| id.uuid().to_owned()));
        let mentioned = things::mentioned(said).into_iter().filter(|thing| !keys.requests.contains(&key(&thing.name)));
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

fn sense_of(record: &Record, said: &str, words: &str, rule: Option<&Rule>) -> Sense {
    let is_stack = || {
        record.lines.len() > 2
            && record.level.is_none_or(|level| level >= Level::Warn)
            && regex!(r"\n\s+at \S+\(|goroutine \d+ \[").is_match(&record.message())
    };
    let has_traceback = exception::first(record.lines).is_some() || is_stack();
    let known = rule.filter(|rule| !rule.harmless);
    // A traceback ends in what happened, whatever it passed through.
    let verdict = if has_traceback { words } else { said };
    let grounds = if meaning::is_unanswered(verdict) { verdict } else { said };
    let wraps_a_symptom = |rule: &Rule| rule.wraps && rule.wrapped(said).is_some_and(meaning::is_symptom);
    let gives_reason = meaning::gives_reason(grounds)
        || known.is_some_and(|rule| {
            !rule.symptom && !wraps_a_symptom(rule) && (rule.is_stoppage() || !meaning::is_unanswered(verdict))
        });
    let loses_work = meaning::marks_as_failed(said);
    Sense {
        complains: meaning::complains(said) || has_traceback || known.is_some(),
        is_symptom: !gives_reason && (meaning::is_symptom(verdict) || known.is_some() || loses_work && !has_traceback),
        is_unanswered: meaning::is_unanswered(verdict),
        is_of_application: pods::mentioned(said).any(|(namespace, _)| namespace.is_some_and(pods::is_for_applications))
            || record.is_kubernetes_event() && pods::is_for_applications(&text::decode(record.head.namespace)),
        tells_of_delay: meaning::tells_of_delay(said),
        was_denied: meaning::was_denied(said),
        meets_bad_storage: meaning::meets_bad_storage(said),
        fails_login: meaning::fails_login(said),
        refuses_password: meaning::refuses_password(said),
        denies: meaning::denies(said),
        is_bug: has_traceback && meaning::is_bug(words),
        is_grave: known.is_some_and(|rule| rule.grave),
        settles: known.is_some_and(|rule| rule.settles),
        loses_work,
        retries: meaning::retries(said) || record.format() == "juju" && record.head.logger.starts_with(b"juju."),
        is_harmless: rule.map_or_else(|| meaning::is_passing(said) && !gives_reason, |rule| rule.harmless),
        names_the_part: known.is_some_and(|rule| rule.headline_for(said) != rule.title),
        gives_reason,
        has_traceback,
        ..Sense::default()
    }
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

/// The module of an exception says whose client raised it.
fn raised_or(record: &Record, said: &str) -> String {
    exception::last(record.lines).map_or(said.to_owned(), |raised| text::decode(raised).into_owned())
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

/// systemd follows a unit's exit with a line that lacks its status, and one that names it only by its description.
fn repeats_exit(record: &Record) -> bool {
    let line = record.lines[0].trim_ascii_end();
    record.head.program == b"systemd"
        && (line.starts_with(b"Failed to start ") || line.ends_with(b"Failed with result 'exit-code'."))
}

/// kubectl saves its own failure to fetch a log in that log's place.
fn is_collectors_error(record: &Record) -> bool {
    let starts = [
        "Request log error:",
        "unable to retrieve container logs",
        "Error from server (",
        "Error: Error from server (",
        "error: error from server (",
        "failed to try resolving symlinks",
    ];
    starts.iter().any(|start| record.lines[0].starts_with(start.as_bytes()))
}

/// A line of a stack that was logged as a record of its own.
fn is_lone_frame(record: &Record) -> bool {
    let frame =
        text::bytes_regex!(r#"(?-u)^(?:\[ *[\d.]+\])?\s*(?:File "[^"]+", line \d+|\?? ?[\w.]+\+0x[0-9a-f]+/0x)"#);
    record.lines.len() == 1 && frame.is_match(record.lines[0])
}

/// The kubelet and the controllers log each Event that they send.
fn pod_of_logged_event(said: &str) -> Option<Thing> {
    let found = regex!(r#"^"Event occurred" object="([^"]+)".* kind="Pod" .*type="Warning""#).captures(said)?;
    Some(Thing::new(ThingKind::Pod, &found[1]))
}

/// A Kubernetes Event is about its object.
fn subject_of_event(record: &Record) -> Option<Thing> {
    record.is_kubernetes_event().then_some(())?;
    let field = |name| Some(record.field(name)?.text().into_owned());
    let namespace = str::from_utf8(record.head.namespace).ok();
    Some(ObjectName::new(ObjectKind::named(&field("kind")?), &field("name")?, namespace).thing())
}

fn is_probe(record: &Record) -> bool {
    let is_health_check =
        |path| text::bytes_regex!(r"(?-u)^/(?:readyz|healthz|livez|healthcheck|health|metrics)\b").is_match(path);
    record.head.http.is_some_and(|request| is_health_check(request.path))
}

fn backend(record: &Record) -> Option<String> {
    (record.format() == "haproxy" || record.head.program == b"haproxy").then_some(())?;
    let named = regex!(r"\] \S+ (\S+/\S+) -?\d+/|Server (\S+/\S+) is |(?:proxy|backend) '?([^\s']+)'? has no server");
    let name = named.captures(&text::decode(record.text))?.iter().skip(1).flatten().next()?.as_str().to_owned();
    Some(name.trim_end_matches("/<NOSRV>").to_owned())
}

/// The start of its message, and its exception.
fn said(record: &Record) -> String {
    if let Some(request) = &record.head.http {
        return format!(
            "HTTP {} {} {}",
            request.status.unwrap_or(0),
            text::decode(request.method),
            text::decode(request.path)
        );
    }
    let message = record.message();
    // A charm's line begins with the relation whose hook it runs in, which looks like an address.
    let relation = regex!(r"^[a-z][a-z-]*:\d+: ").find(&message).filter(|_| record.format() == "juju");
    let message = &message[relation.map_or(0, |relation| relation.end())..];
    let before_traceback = message.split("Traceback (most").next().unwrap_or_default();
    let start = &regex!(r"(?m)^[ \t]+(?:at |\.\.\. ).*\n?|\[SQL: (?s:.*)").replace_all(before_traceback, "");
    let raised =
        [exception::first(record.lines), exception::last(record.lines)].into_iter().flatten().map(text::decode);
    let parts = [text::shorten(start, READ_CHARACTERS)].into_iter().chain(raised).chain(reason_below_exception(record));
    parts.map(|part| text::shorten(&part, READ_CHARACTERS).into_owned()).collect::<Vec<_>>().join("\n")
}

/// An exception's message may go on for lines, as that of a failed command does with its output.
fn reason_below_exception<'a>(record: &Record<'_, 'a>) -> Option<std::borrow::Cow<'a, str>> {
    let raised = exception::last(record.lines).filter(|raised| !meaning::gives_reason(&text::decode(raised)))?;
    let below = record.lines.iter().rev().take_while(|line| !std::ptr::eq(**line, raised));
    below
        .map(|line| text::decode(line))
        .find(|line| line.len() <= READ_CHARACTERS && !line.starts_with('[') && meaning::gives_reason(line))
}

/// The exception if there is one, else the first line that has words, without the kernel's uptime or an instance's tag.
fn headline_words(record: &Record, said: &str) -> String {
    let mut lines = said.lines().map(str::trim).filter(|line| line.contains(char::is_alphabetic));
    let first = lines.next().unwrap_or_default();
    let first = if first.ends_with([':', '<']) {
        format!("{first} {}", lines.next().unwrap_or_default())
    } else {
        first.to_owned()
    };
    // The kernel's uptime, Nova's instance, and PostgreSQL's process, account and level.
    let first = regex!(r"^\[(?: *\d+\.\d+|instance: \S+)\] ?|^\[\d+\] (?:\S+@\S+ )?[A-Z]+:  ").replace(&first, "");
    let java =
        regex!(r"(?m)^(?:Caused by: )?((?:[a-z0-9]+\.)+[A-Za-z$]*(?:Exception|Error)\b.*)").captures_iter(said).last();
    match exception::last(record.lines).map(text::decode).or(java.map(|found| found[1].to_owned().into())) {
        Some(raised) if raised.contains(' ') || first.is_empty() => {
            let short = regex!(r"^(?:\w+\.)+").replace(&raised, "");
            reason_below_exception(record)
                .map_or(short.to_string(), |reason| format!("{}: {reason}", short.trim_end_matches('.')))
        }
        Some(raised) if !first.contains(&*raised) => format!("{first}: {raised}"),
        _ => first.into_owned(),
    }
}

/// The unit or pod that a record says has ended in failure.
fn exited(record: &Record, said: &str, programs: &Programs) -> Option<Thing> {
    if let Some(unit) = change::unit_of(record).map(text::decode) {
        let has_failed = regex!(
            "(?:Main|Mount) process exited|Failed with result|entered failed state|repeated too quickly|OOM killer"
        )
        .is_match(said);
        return (has_failed && !meaning::is_passing(said)).then(|| Thing::new(ThingKind::Unit, &*unit));
    }
    let mut told = change::by_phrases(record, change::PHRASE_BYTES, programs).into_iter();
    if let Some(child) = told.find(|told| told.change == Change::Exit).and_then(|told| told.subject) {
        return Some(Thing::new(ThingKind::Service, child));
    }
    (said.contains("CrashLoopBackOff") || said.contains("Back-off restarting failed container")).then_some(())?;
    things::mentioned(said).into_iter().find(|thing| thing.kind == ThingKind::Pod)
}

fn is_failed_hook(record: &Record) -> bool {
    record.level >= Some(Level::Error) && record.format() == "juju" && record.lines[0].starts_with(b"hook \"")
}

fn loses_its_lease(record: &Record) -> bool {
    record.level >= Some(Level::Error)
        && text::bytes_regex!(r"(?-u)[Ll]eader ?election lost|^lost master").is_match(record.lines[0])
        && !meaning::is_passing(&text::decode(record.lines[0]))
}

/// What a rule says the record is about, where its `capture` names a group after a kind of thing.
fn victim(record: &Record, rule: Option<&Rule>) -> Option<Thing> {
    let kinds = [("process", ThingKind::Service), ("node", ThingKind::Node), ("device", ThingKind::Device)];
    let message = rule.map(|_| record.message())?;
    kinds.into_iter().find_map(|(group, kind)| Some(Thing::new(kind, rule?.captured(group, &message)?)))
}
