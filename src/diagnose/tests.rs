use super::links::LinkKind;
use super::{Confidence, Verdict, diagnose};
use crate::level::Level;
use crate::model::evidence::{Clue, Evidence, Form, Phase, PhaseKind, Recognised, Role, Writer};
use crate::model::thing::{Thing, ThingKind};
use crate::stamp::{DAY, SECOND, Span};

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

fn in_request(id: &str, clue: Clue) -> Clue {
    Clue { requests: vec![id.to_owned()], user_requests: vec![id.to_owned()], has_traceback: true, ..clue }
}

fn about(volume: &str, clue: Clue) -> Clue {
    Clue { mentions: vec![Thing::new(ThingKind::Volume, volume)], ..clue }
}

fn calling(target: &str, clue: Clue) -> Clue {
    Clue { targets: vec![target.to_owned()], ..clue }
}

fn exit(host: &str, program: &str, second: i64) -> Clue {
    let subject = vec![Thing::new(ThingKind::Unit, format!("{program}.service"))];
    Clue { form: Form::Exit, program: program.to_owned(), subject, ..clue(host, "systemd", second, Role::Symptom) }
}

fn known(rule: &str, causes: &[&str], clue: Clue) -> Clue {
    Clue {
        known: Some(Recognised { rule: rule.to_owned(), causes: causes.iter().map(ToString::to_string).collect() }),
        ..clue
    }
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

#[test]
fn each_kind_of_link_holds_where_it_should_and_nowhere_else() {
    use LinkKind::{Address, Containment, Nearness, Process, Repeat, Request, Rule, Thing as SameThing};
    use Role::{Error, Failure, Grave, Reason, Symptom};
    let raising = |clue| Clue { exception: Some("KeyError: 'dns'".to_owned()), ..clue };
    let needing_node =
        Clue { depends_on: vec![Thing::new(ThingKind::Node, "a")], ..stated(ThingKind::Pod, "web", Symptom) };
    let table = [
        (
            "one request",
            in_request("1", clue("a", "compute", 0, Failure)),
            in_request("1", clue("b", "api", 300, Failure)),
            Some(Request),
        ),
        (
            "two requests",
            in_request("1", clue("a", "compute", 0, Failure)),
            in_request("2", clue("b", "api", 1, Failure)),
            None,
        ),
        ("last words", clue("a", "web", 0, Error), exit("a", "web", 11), Some(Process)),
        ("the same program elsewhere", clue("b", "web", 0, Error), exit("a", "web", 11), None),
        ("words long before an exit", clue("a", "web", 0, Error), exit("a", "web", 600), None),
        (
            "one exception",
            raising(clue("a", "compute", 0, Failure)),
            raising(clue("b", "api", 200, Failure)),
            Some(Repeat),
        ),
        (
            "a late victim",
            about("v1", clue("a", "volume", 0, Failure)),
            about("v1", clue("b", "api", 400, Error)),
            Some(SameThing),
        ),
        (
            "another volume",
            about("v1", clue("a", "volume", 0, Failure)),
            about("v2", clue("b", "api", 400, Error)),
            None,
        ),
        ("a pod on a lost node", stated(ThingKind::Node, "a", Symptom), needing_node, Some(SameThing)),
        (
            "a server that exited",
            exit("a", "mariadb", 0),
            calling("mysql", clue("b", "api", 5, Symptom)),
            Some(Address),
        ),
        ("another server", exit("a", "redis", 0), calling("mysql", clue("b", "api", 5, Symptom)), None),
        (
            "a cause logged a moment late",
            clue("a", "mariadb", 3, Reason),
            calling("mysql", clue("b", "api", 0, Symptom)),
            Some(Address),
        ),
        (
            "a cause logged long after",
            clue("a", "mariadb", 100, Reason),
            calling("mysql", clue("b", "api", 0, Symptom)),
            None,
        ),
        ("a fault of the machine", clue("a", "kernel", 0, Grave), clue("a", "api", 200, Error), Some(Containment)),
        ("a fault of another machine", clue("b", "kernel", 0, Grave), clue("a", "api", 5, Error), None),
        (
            "a rule",
            known("disk", &[], clue("a", "store", 0, Failure)),
            known("slow", &["disk"], clue("b", "api", 9, Symptom)),
            Some(Rule),
        ),
        ("nearness", clue("a", "agent", 0, Failure), clue("a", "api", 15, Symptom), Some(Nearness)),
        ("nearness across hosts", clue("a", "agent", 0, Failure), clue("b", "api", 15, Symptom), None),
        (
            "noise",
            Clue { form: Form::Background, ..clue("a", "agent", 0, Failure) },
            clue("a", "api", 15, Symptom),
            None,
        ),
    ];
    for (case, cause, effect, expected) in table {
        let causes = diagnose(&evidence(vec![cause, effect])).causes;
        assert_eq!(causes[1].as_ref().map(|link| link.kind), expected, "{case}");
        assert!(causes[0].is_none(), "{case}: the cause was given a cause");
    }
}

fn outage() -> Vec<Clue> {
    let answer = Clue { status: Some(500), ..in_request("1", clue("b", "api", 1010, Role::Symptom)) };
    let refused = in_request("1", calling("mysql", clue("b", "worker", 1005, Role::Symptom)));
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
fn an_error_is_expected_within_a_boot_and_a_failure_once_it_outlasts_it() {
    let boot = Phase {
        kind: PhaseKind::Boot,
        span: Span { first: 0, last: 300 * SECOND },
        system: 0,
        host: Some("a".into()),
        service: None,
    };
    let verdict = |last| {
        let clue = Clue {
            span: Some(Span { first: 0, last: last * SECOND }),
            count: 60,
            ..clue("a", "agent", 0, Role::Error)
        };
        diagnose(&Evidence { phases: vec![boot.clone()], ..evidence(vec![clue]) }).incidents[0].verdict
    };
    assert_eq!((verdict(100), verdict(900)), (Verdict::Expected(PhaseKind::Boot), Verdict::Failure));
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
