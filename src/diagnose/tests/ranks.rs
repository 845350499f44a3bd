use super::*;
use crate::model::evidence::Role::{Error, Failure, Grave, Reason, Symptom, Warning};
use crate::model::thing::ThingKind::{Instance, Pod};

/// A failure with a cause, which has passed.
fn failure(host: &str, second: i64) -> Clue {
    clue(host, host, second, Failure).raising(host)
}

/// Whether the incident of the first clue ranks before that of the others. Titles that tie would put it last.
fn leads(first: Clue, others: impl Into<Vec<Clue>>) -> bool {
    incidents([vec![first], others.into()].concat())[0].clues[0] == 0
}

#[test]
fn more_harm_ranks_higher() {
    let (own, plain) = (|| failure("z", 0), || failure("a", 9000));
    assert!(!leads(own(), [plain()]));
    for worse in [
        own().ongoing(),
        Clue { role: Grave, ..own() },
        Clue { role: Reason, ..own() },
        own().formed(Form::Exit),
        own().in_request("1"),
        own().naming(Instance, "vm"),
        own().times(100),
        own().lasting(600),
    ] {
        assert!(leads(worse.clone(), [plain()]), "{worse:?}");
    }
    assert!(leads(own(), [Clue { role: Symptom, ..plain().times(1000) }]));
    assert!(leads(own().naming(Instance, "vm"), [plain().times(50)]));
    assert!(!leads(own().naming(Instance, "vm"), [plain().times(500)]));
    assert!(leads(Clue { role: Symptom, ..own() }, [clue("a", "a", 9000, Reason)]));
    assert!(leads(stated(Pod, "z", Error), [Clue { role: Reason, ..plain().ongoing() }]));
    assert!(!leads(stated(Pod, "z", Symptom), [plain().ongoing()]));
}

#[test]
fn the_first_of_a_wave_ranks_before_those_that_follow_it() {
    let worse = |second| failure("a", second).times(1000);
    assert!(leads(failure("z", 0), [worse(25)]));
    assert!(!leads(failure("z", 0), [worse(26)]));
    assert!(!leads(failure("z", 0), [worse(0)]));
    assert!(leads(failure("z", 0).ongoing(), [worse(600).ongoing()]));
    assert!(!leads(failure("z", 0).ongoing(), [worse(601).ongoing()]));
    assert!(!leads(failure("z", 0), [Clue { role: Grave, ..worse(20).ongoing() }]));
    assert!(!leads(Clue { role: Symptom, ..failure("z", 0) }, [worse(20)]));
}

#[test]
fn impact_counts_each_request_once_and_only_victims() {
    let fault = || clue("a", "kernel", 0, Grave);
    let answer = |service, count| clue("a", service, 5, Symptom).answering(500).times(count);
    let impact = |effects: Vec<Clue>| {
        let incident = incidents([vec![fault()], effects].concat()).remove(0);
        (incident.failed_requests, incident.affected.iter().map(|thing| &*thing.name).collect::<Vec<_>>().join(" "))
    };
    let api = |role| clue("a", "api", 5, role);
    assert_eq!(impact(vec![answer("api", 7), answer("api", 2).answering(503), answer("proxy", 8)]), (9, String::new()));
    assert_eq!(impact(vec![answer("api", 7).answering(403)]), (0, String::new()));
    assert_eq!(impact(vec![api(Error).in_request("1").naming(Instance, "vm")]), (1, "api vm".into()));
    assert_eq!(impact(vec![api(Symptom).in_request("1")]), (1, "api".into()));
    assert_eq!(impact(vec![Clue { has_traceback: false, ..api(Symptom).in_request("1") }]), (0, "api".into()));
    assert_eq!(impact(vec![api(Error).in_request("1").stray()]), (0, "api".into()));
    assert_eq!(impact(vec![api(Warning).at(Level::Warn).in_request("1").naming(Instance, "vm")]), (0, String::new()));
}

#[test]
fn an_incident_lasts_as_long_as_its_errors_and_is_over_when_they_are() {
    let course = |effect: Clue| {
        let incident = incidents(vec![clue("a", "kernel", 0, Grave), effect]).remove(0);
        (incident.span.unwrap().last / SECOND, incident.is_recovered)
    };
    let api = |role| clue("a", "api", 20, role).lasting(100);
    assert_eq!(course(api(Error)), (120, true));
    assert_eq!(course(api(Error).ongoing()), (120, false));
    assert_eq!(course(api(Symptom).answering(500)), (20, true));
    assert_eq!(course(api(Symptom).answering(500).ongoing()), (120, false));
    assert_eq!(course(api(Symptom).at(Level::Info)), (20, true));
    assert_eq!(course(api(Warning).at(Level::Warn).ongoing()), (120, true));
    assert_eq!(course(api(Failure).at(Level::Warn).ongoing()), (120, false));
}

#[test]
fn confidence_is_that_of_the_weakest_link() {
    for (role, effect, expected) in [
        (Grave, clue("a", "api", 5, Symptom), Confidence::Shown),
        (Failure, clue("a", "api", 5, Symptom), Confidence::Likely),
        (Error, clue("a", "api", 5, Symptom), Confidence::Unknown),
        (Error, exit("a", "web", 5), Confidence::Shown),
        (Failure, clue("b", "api", 5, Symptom).ruled("slow", &["disk"]), Confidence::Likely),
    ] {
        assert_eq!(
            incidents(vec![clue("a", "web", 0, role).ruled("disk", &[]), effect])[0].confidence,
            expected,
            "{role:?}"
        );
    }
}

#[test]
fn one_failure_that_comes_back_is_one_incident_and_a_machines_fault_is_its_own() {
    let counts = |a: Clue, b: Clue| incidents(vec![a, b]).iter().map(|found| found.occurrences).collect::<Vec<_>>();
    let ruled = |host, service, second, role| clue(host, service, second, role).raising(host).ruled("rule", &[]);
    assert_eq!(counts(ruled("a", "web", 0, Reason), ruled("b", "web", 9000, Reason)), [2]);
    assert_eq!(counts(ruled("a", "web", 0, Reason), ruled("b", "web", 5, Reason)), [1]);
    assert_eq!(counts(ruled("a", "web", 0, Reason), ruled("b", "api", 9000, Reason)), [1, 1]);
    assert_eq!(counts(ruled("a", "web", 0, Grave), ruled("b", "web", 9000, Grave)), [1, 1]);
    let refused = |host, service, second| ruled(host, service, second, Symptom).calling("mysql");
    assert_eq!(counts(refused("a", "web", 0), refused("b", "api", 9000)), [2]);
    assert_eq!(counts(ruled("a", "web", 0, Symptom), ruled("b", "api", 9000, Symptom)), [1, 1]);
    assert_eq!(counts(exit("a", "nova-api", 0), exit("a", "nova-compute", 9000)), [1, 1]);
}

#[test]
fn clues_with_no_rule_are_one_incident_if_their_exception_or_message_is_the_same() {
    let count = |a: Clue, b: Clue| incidents(vec![a, b]).len();
    let (early, late) = (|| clue("a", "web", 0, Failure), || clue("a", "web", 9000, Failure));
    assert_eq!(count(early().raising("KeyError"), late().saying("other").raising("KeyError")), 1);
    assert_eq!(count(early(), late()), 1);
    assert_eq!(count(early(), late().saying("other")), 2);
    let pending = |name: &str| Clue { program: name.to_owned(), ..stated(Pod, name, Symptom) };
    assert_eq!(count(pending("web"), pending("cart")), 1);
}

#[test]
fn the_chain_ends_in_what_users_saw() {
    let end = |effects: [Clue; 2]| {
        *incidents([vec![clue("a", "kernel", 0, Grave)], effects.into()].concat())[0].chain.last().unwrap()
    };
    let error = |service| clue("a", service, 5, Error).times(99);
    assert_eq!(end([error("api"), clue("a", "proxy", 5, Symptom).answering(500)]), 2);
    assert_eq!(end([error("api"), exit("a", "web", 5)]), 2);
    assert_eq!(end([error("kernel"), error("api").times(1)]), 2);
}

#[test]
fn a_grave_fault_that_was_always_there_is_not_over() {
    assert!(!incidents(vec![clue("a", "kernel", 0, Grave).formed(Form::Background).ongoing()])[0].is_recovered);
}
