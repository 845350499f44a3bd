use super::*;
use crate::diagnose::Verdict::{self, Expected, Failure, Minor};
use crate::model::evidence::Role::{Error, Grave, Reason, Symptom, Warning};
use crate::model::evidence::{Phase, PhaseKind};
use crate::model::thing::ThingKind::{Node, Pod, Service};

fn verdict(evidence: Evidence) -> Option<Verdict> {
    diagnose(&evidence).incidents.first().map(|incident| incident.verdict)
}

#[track_caller]
fn judges(clues: impl Into<Vec<Clue>>, expected: impl Into<Option<Verdict>>) {
    assert_eq!(verdict(evidence(clues.into())), expected.into());
}

fn agent(role: Role) -> Clue {
    clue("a", "agent", 10, role)
}

#[test]
fn noise_and_lone_warnings_are_no_incident() {
    judges([agent(Error).formed(Form::Background)], None);
    judges([agent(Grave).formed(Form::Background)], Failure);
    judges([agent(Error).formed(Form::Silence)], None);
    judges([agent(Warning).at(Level::Warn)], None);
    judges([agent(Reason).at(Level::Warn)], Minor);
    judges([agent(Warning).at(Level::Warn).answering(403)], Minor);
    judges([agent(Warning).at(Level::Warn).ruled("known", &[])], Minor);
}

#[test]
fn a_failure_does_harm_and_a_blip_does_not() {
    judges([agent(Error).times(49)], Minor);
    judges([agent(Error).times(50)], Failure);
    judges([agent(Error).times(50).stray()], Minor);
    judges([agent(Error).times(50).timeless()], Minor);
    judges([agent(Reason).times(50).at(Level::Warn)], Minor);
    judges([agent(Reason).timeless()], Failure);
    judges([agent(Error).lasting(179)], Minor);
    judges([agent(Error).lasting(180).times(4)], Failure);
    judges([agent(Error).lasting(180).times(3)], Minor);
    judges([agent(Error).lasting(180).stray()], Minor);
    judges([agent(Error).lasting(60).ongoing()], Failure);
    judges([agent(Symptom).lasting(60)], Failure);
    judges([agent(Symptom).lasting(59)], Minor);
    judges([agent(Error).about(Node, "b")], Failure);
    judges([agent(Reason).ruled("known", &[])], Failure);
    judges([agent(Reason).ruled("known", &[]).stray()], Minor);
    judges([agent(Reason).ruled("known", &[]).at(Level::Warn)], Minor);
    judges([agent(Symptom).ruled("known", &[])], Minor);
    judges([Clue { is_excerpt: true, ..agent(Symptom).ruled("known", &[]) }], Failure);
    judges([Clue { is_excerpt: true, ..agent(Symptom) }], Minor);
    judges([agent(Reason), clue("a", "api", 12, Symptom)], Failure);
    judges([agent(Reason), clue("a", "agent", 12, Symptom)], Minor);
    judges([agent(Error), clue("a", "api", 12, Symptom)], Minor);
    judges([agent(Symptom).answering(500)], Failure);
    judges([agent(Symptom).answering(500).stray()], Minor);
    judges([agent(Error).raising("KeyError")], Failure);
    judges([agent(Error).raising("KeyError").stray()], Minor);
    judges([agent(Error).at(Level::Fatal).times(1)], Minor);
    judges([agent(Error).at(Level::Fatal).times(2)], Failure);
    judges([agent(Error).at(Level::Fatal).times(1).in_pod("shop/web")], Failure);
    judges([exit("a", "web", 0).times(1)], Failure);
}

#[test]
fn a_suspicious_setting_matters_only_if_something_fails_of_it() {
    let setting = || stated(Service, "cart", Reason).formed(Form::Suspicion);
    judges([setting()], Minor);
    judges([setting(), agent(Symptom).calling("cart").ongoing()], Failure);
    judges([stated(Pod, "web", Symptom)], Failure);
}

#[test]
fn a_cluster_that_is_well_has_shrugged_off_its_passing_errors() {
    let judged = |clue: Clue| verdict(Evidence { known_clusters: vec![0], ..evidence(vec![clue]) }).unwrap();
    let storm = |role| agent(role).times(99).in_pod("shop/web");
    assert_eq!(judged(storm(Error)), Minor);
    assert_eq!(judged(storm(Error).ongoing()), Minor);
    assert_eq!(judged(storm(Reason)), Minor);
    assert_eq!(judged(storm(Symptom).answering(500).times(19)), Minor);
    assert_eq!(judged(agent(Error).times(99).naming(Pod, "web")), Minor);
    assert_eq!(judged(clue("a", "kubelet", 0, Error).times(99)), Minor);
    for harmful in [
        agent(Error).times(99),
        storm(Error).in_other_system(),
        storm(Grave),
        storm(Error).about(Node, "b"),
        storm(Error).at(Level::Fatal),
        storm(Error).formed(Form::Exit),
        storm(Reason).ongoing(),
        storm(Symptom).ongoing().calling("mysql"),
        storm(Symptom).answering(500).times(20),
    ] {
        assert_eq!(judged(harmful.clone()), Failure, "{harmful:?}");
    }
}

#[test]
fn an_error_is_expected_within_a_phase_unless_it_outlasts_it_or_is_a_crash() {
    use PhaseKind::{Boot, Install, Restart};
    let crash = || vec![agent(Grave), clue("a", "api", 12, Symptom)];
    for (kind, host, clues, is_expected) in [
        (Boot, Some("a"), vec![agent(Error).times(60)], true),
        (Boot, Some("b"), vec![agent(Error).times(60)], false),
        (Boot, Some("a"), vec![agent(Error).lasting(900)], false),
        (Boot, Some("a"), vec![exit("a", "web", 10).times(2)], true),
        (Boot, Some("a"), vec![exit("a", "web", 10).times(3)], false),
        (Boot, Some("a"), vec![exit("a", "web", 10).times(1).ongoing()], false),
        (Boot, None, vec![exit("a", "web", 10)], false),
        (Install, None, vec![exit("a", "web", 10)], true),
        (Install, Some("a"), vec![exit("a", "web", 10)], false),
        (Boot, Some("a"), crash(), true),
        (Boot, Some("a"), vec![agent(Grave), clue("a", "api", 12, Symptom).lasting(900)], false),
        (Restart, Some("a"), crash(), false),
        (Restart, Some("a"), vec![agent(Grave)], true),
        (Restart, Some("a"), vec![agent(Error).raising("KeyError")], true),
        (Restart, Some("a"), vec![agent(Error).in_request("1")], false),
        (Restart, Some("a"), vec![agent(Error).times(60).ongoing()], false),
    ] {
        let span = Span { first: 0, last: 300 * SECOND };
        let phase = Phase { kind, span, system: 0, host: host.map(Into::into), service: None };
        let found = verdict(Evidence { phases: vec![phase], ..evidence(clues.clone()) });
        assert_eq!(found, Some(if is_expected { Expected(kind) } else { Failure }), "{kind:?} {clues:?}");
    }
}

#[test]
fn what_passed_with_a_boot_explains_nothing_after_it() {
    let is_cause = |kind, cause: Clue| {
        let phase = Phase { kind, span: Span { first: 0, last: 25 * SECOND }, system: 0, host: None, service: None };
        let clues = vec![cause, clue("a", "api", 18, Symptom).lasting(99)];
        diagnose(&Evidence { phases: vec![phase], ..evidence(clues) }).causes[1].is_some()
    };
    assert!(!is_cause(PhaseKind::Boot, agent(Reason)));
    assert!(is_cause(PhaseKind::Boot, agent(Grave)));
    assert!(!is_cause(PhaseKind::Restart, agent(Error)));
    assert!(is_cause(PhaseKind::Restart, agent(Reason)));
}

#[test]
fn only_a_cause_that_is_shown_or_likely_is_called_one() {
    let labels = [Confidence::Shown, Confidence::Likely, Confidence::Unknown].map(Confidence::cause_label);
    assert_eq!(labels, ["Cause (shown)", "Cause (likely)", "First sign"]);
    assert_eq!([Failure, Minor, Expected(PhaseKind::Boot)].map(Verdict::name), ["failure", "minor", "expected"]);
}
