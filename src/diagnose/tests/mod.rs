//! Clues are made by hand here, so no test needs a file.

mod links;
mod ranks;
mod titles;
mod verdicts;

use super::{Confidence, Incident, diagnose};
use crate::base::level::Level;
use crate::base::stamp::{DAY, SECOND, Span};
use crate::model::evidence::{Clue, Evidence, Form, Recognised, Role, Writer};
use crate::model::thing::{Thing, ThingKind};

/// An error that `service` on `host` logs ten times in the ten seconds from `second`.
fn clue(host: &str, service: &str, second: i64, role: Role) -> Clue {
    let words = format!("{service} {role:?}");
    Clue {
        role,
        level: Some(Level::Error),
        writer: Writer { system: 0, host: Some(host.into()), service: service.into(), pod: None },
        span: Some(Span::at(second * SECOND).widened(0, 10 * SECOND)),
        count: 10,
        signature: Some(xxhash_rust::xxh3::xxh3_64(words.as_bytes())),
        program: service.to_owned(),
        opening: (usize::MAX, usize::MAX),
        words,
        ..Clue::default()
    }
}

/// Each gives the same clue with one thing changed.
impl Clue {
    fn in_request(self, id: &str) -> Self {
        Self { requests: vec![id.to_owned()], user_requests: vec![id.to_owned()], has_traceback: true, ..self }
    }

    fn naming(self, kind: ThingKind, name: &str) -> Self {
        Self { mentions: vec![Thing::new(kind, name)], ..self }
    }

    fn about(self, kind: ThingKind, name: &str) -> Self {
        Self { subject: vec![Thing::new(kind, name)], ..self }
    }

    fn calling(self, target: &str) -> Self {
        Self { targets: vec![target.to_owned()], ..self }
    }

    fn calling_host(self, host: &str) -> Self {
        Self { target_hosts: vec![host.into()], ..self }
    }

    fn ruled(self, rule: &str, causes: &[&str]) -> Self {
        let causes = causes.iter().map(ToString::to_string).collect();
        Self { known: Some(Recognised { rule: rule.to_owned(), causes }), ..self }
    }

    fn in_pod(self, pod: &str) -> Self {
        Self { writer: Writer { pod: Some(pod.into()), ..self.writer.clone() }, ..self }
    }

    fn in_other_system(self) -> Self {
        Self { writer: Writer { system: 1, ..self.writer.clone() }, ..self }
    }

    fn lasting(self, seconds: i64) -> Self {
        Self { span: self.onset().map(|onset| Span::at(onset).widened(0, seconds * SECOND)), ..self }
    }

    fn times(self, count: u64) -> Self {
        Self { count, ..self }
    }

    fn at(self, level: Level) -> Self {
        Self { level: Some(level), ..self }
    }

    fn formed(self, form: Form) -> Self {
        Self { form, ..self }
    }

    fn saying(self, words: &str) -> Self {
        Self { words: words.to_owned(), signature: Some(xxhash_rust::xxh3::xxh3_64(words.as_bytes())), ..self }
    }

    fn raising(self, exception: &str) -> Self {
        Self { exception: Some(exception.to_owned()), has_traceback: true, ..self }
    }

    fn answering(self, status: u16) -> Self {
        Self { status: Some(status), exception: Some(format!("HTTP {status} GET /")), has_traceback: false, ..self }
    }

    fn ongoing(self) -> Self {
        Self { is_ongoing: true, ..self }
    }

    fn stray(self) -> Self {
        Self { is_stray: true, ..self }
    }

    fn timeless(self) -> Self {
        Self { span: None, ..self }
    }

    /// Concluded from other records, as a member's loss is.
    fn inferred(self) -> Self {
        Self { signature: None, ..self }
    }
}

fn incidents(clues: Vec<Clue>) -> Vec<Incident> {
    diagnose(&evidence(clues)).incidents
}

fn exit(host: &str, program: &str, second: i64) -> Clue {
    let subject = vec![Thing::new(ThingKind::Unit, format!("{program}.service"))];
    Clue { form: Form::Exit, program: program.to_owned(), subject, ..clue(host, "systemd", second, Role::Symptom) }
}

fn stated(kind: ThingKind, name: &str, role: Role) -> Clue {
    Clue {
        form: Form::State,
        role,
        is_ongoing: true,
        subject: vec![Thing::new(kind, name)],
        headline: Some("is broken".to_owned()),
        ..Clue::default()
    }
}

fn evidence(clues: Vec<Clue>) -> Evidence {
    Evidence { clues, ..Evidence::default() }
}

fn outage() -> Vec<Clue> {
    let answer = clue("b", "api", 1010, Role::Symptom).in_request("1").answering(500);
    let refused = clue("b", "worker", 1005, Role::Symptom).calling("mysql").in_request("1");
    vec![clue("a", "mariadb", 1000, Role::Reason), exit("a", "mariadb", 1002), refused, answer]
}

#[test]
fn a_chain_is_one_incident_that_names_the_unit_and_counts_what_clients_saw() {
    let incidents = diagnose(&evidence(outage())).incidents;
    let [only] = &incidents[..] else { panic!("{} incidents", incidents.len()) };
    assert_eq!(only.title, "unit mariadb.service on a keeps exiting: mariadb Reason");
    assert_eq!((only.confidence, only.failed_requests, &only.chain[..]), (Confidence::Shown, 10, &[0, 2, 3][..]));
}

#[test]
fn symptoms_alone_claim_no_cause_and_a_return_is_an_occurrence() {
    let incidents = diagnose(&evidence(vec![exit("a", "web", 0), exit("a", "web", 9000)])).incidents;
    assert_eq!((incidents.len(), incidents[0].confidence, incidents[0].occurrences), (1, Confidence::Unknown, 2));
}

#[test]
fn other_hosts_noise_a_stray_date_and_the_order_of_clues_change_no_cause() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let mut clues = outage();
        for number in 0..random.usize(0..12) {
            let role = [Role::Grave, Role::Reason, Role::Failure, Role::Error, Role::Warning, Role::Symptom]
                [random.usize(0..6)];
            let (service, second) = (format!("other{number}"), random.i64(900..1100));
            clues.push(match random.u8(0..3) {
                0 => clue("elsewhere", &service, second, role),
                1 => Clue { form: Form::Background, ..clue("a", &service, 0, role.max(Role::Reason)) },
                _ => clue("a", &service, second + 3650 * DAY / SECOND, role),
            });
        }
        random.shuffle(&mut clues);
        let incidents = diagnose(&evidence(clues.clone())).incidents;
        let own = incidents
            .iter()
            .find(|incident| incident.clues.iter().any(|&number| clues[number].status.is_some()))
            .unwrap();
        assert_eq!((&*clues[own.chain[0]].words, own.clues.len()), ("mariadb Reason", 4));
    }
}
