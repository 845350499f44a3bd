use super::*;
use crate::diagnose::links::LinkKind::{self, Address, Containment, Nearness, Process, Repeat, Request, Rule};
use crate::model::evidence::Role::{Error, Failure, Grave, Reason, Symptom, Warning};
use crate::model::thing::ThingKind::{Filesystem, Image, Node, Pod, Resource, Volume};

const SAME_THING: LinkKind = LinkKind::Thing;
const LONG_TEXT: &str = "could not reserve a floating address";

/// The link by which the second clue follows from the first, if any.
#[track_caller]
fn links(cause: Clue, effect: Clue, expected: impl Into<Option<LinkKind>>) {
    let causes = diagnose(&evidence(vec![cause, effect])).causes;
    assert_eq!(causes[1].as_ref().map(|link| link.kind), expected.into());
}

/// On the host `a`.
fn here(service: &str, second: i64, role: Role) -> Clue {
    clue("a", service, second, role)
}

fn there(service: &str, second: i64, role: Role) -> Clue {
    clue("b", service, second, role)
}

#[test]
fn one_request() {
    let failed = || here("compute", 0, Failure).in_request("1");
    let periodic = |clue: Clue| Clue { user_requests: Vec::new(), ..clue.in_request("1") };
    links(failed(), there("api", 300, Failure).in_request("1"), Request);
    links(failed(), there("api", 1000, Failure).in_request("1"), None);
    links(failed(), there("api", 1, Failure).in_request("2"), None);
    links(failed(), periodic(there("api", 300, Failure)), Request);
    links(periodic(failed()), periodic(there("api", 2, Failure)), Request);
    links(periodic(here("compute", 100, Failure)), periodic(there("api", 103, Failure)), None);
    links(here("compute", 0, Warning).in_request("1"), there("api", 30, Failure).in_request("1"), None);
    links(failed().answering(500), there("api", 30, Failure).in_request("1"), Request);
    links(failed().answering(500), there("compute", 30, Failure).in_request("1"), None);
}

#[test]
fn one_process() {
    let (said, ended) = (|role| here("web", 0, role), |second| exit("a", "web", second));
    let crashing = || Clue { form: Form::Exit, program: "web".into(), ..stated(Pod, "shop/web-1", Symptom) };
    links(said(Error), ended(40), Process);
    links(said(Error), ended(41), None);
    links(said(Error), ended(600), None);
    links(here("web", 2, Error), ended(0), Process);
    links(there("web", 0, Error), ended(11), None);
    links(said(Warning).at(Level::Warn), ended(11), None);
    links(said(Error).at(Level::Info).formed(Form::LastWords), ended(11), Process);
    links(said(Reason).at(Level::Warn), ended(11), Process);
    links(said(Error).formed(Form::Background), ended(11), None);
    links(said(Failure).formed(Form::Background), ended(11), Process);
    links(said(Reason), here("web", 20, Failure).at(Level::Fatal), Process);
    links(said(Error), here("web", 30, Failure).at(Level::Fatal), None);
    links(said(Error).in_pod("shop/web-1"), ended(300).about(Pod, "shop/web-1"), Process);
    links(said(Error).in_pod("shop/web-2"), ended(300).about(Pod, "shop/web-1"), None);
    links(said(Grave), ended(300).about(Pod, "shop/web-1"), Process);
    links(said(Error), ended(300).about(Pod, "shop/web-1"), None);
    links(there("web", 0, Grave), ended(300).about(Pod, "shop/web-1"), None);
    links(said(Error).in_pod("shop/web-1").ongoing(), crashing(), Process);
    links(said(Error).in_pod("shop/web-1").timeless(), crashing(), Process);
    links(said(Error).in_pod("shop/web-1"), crashing(), None);
    links(here("web", 100, Error), here("web", 100, Symptom).answering(500), Process);
    links(here("web", 100, Error), here("web", 100, Symptom).answering(403), Nearness);
    links(here("web", 100, Error), here("web", 101, Symptom).answering(500), Nearness);
    links(there("web", 100, Error), here("web", 100, Symptom).answering(500), None);
}

#[test]
fn one_error_met_again() {
    let raised = |role| here("compute", 0, role).raising("KeyError");
    let served = || here("api", 100, Symptom).in_request("1").answering(500);
    let quoting = |host, service| clue(host, service, 900, Error).saying(&format!("sync failed: {LONG_TEXT}, sorry"));
    links(raised(Failure), there("api", 1500, Failure).raising("KeyError"), Repeat);
    links(raised(Failure), there("api", 2000, Failure).raising("KeyError"), None);
    links(raised(Failure), there("api", 200, Failure).raising("OSError"), None);
    links(raised(Failure), there("api", 200, Failure).raising("KeyError").in_other_system(), None);
    links(raised(Symptom), there("api", 200, Symptom).raising("KeyError"), None);
    links(here("net", 0, Reason).saying(&format!("port: {LONG_TEXT}")), quoting("b", "api"), Repeat);
    links(here("net", 0, Error).saying(LONG_TEXT), quoting("b", "api"), None);
    links(here("net", 0, Reason).saying("port: sorry"), quoting("b", "api"), None);
    links(here("net", 0, Grave).saying(LONG_TEXT), quoting("a", "net"), Repeat);
    links(here("net", 0, Grave).saying(LONG_TEXT), quoting("b", "api"), Repeat);
    links(here("net", 0, Grave).saying(LONG_TEXT), quoting("b", "net"), None);
    links(served(), here("proxy", 45, Symptom).answering(500), Repeat);
    links(served(), here("proxy", 30, Symptom).answering(500), None);
    links(served(), here("proxy", 45, Symptom).answering(503), None);
    links(served(), there("proxy", 45, Symptom).answering(500), None);
    links(served(), here("proxy", 45, Symptom).in_request("2").answering(500), None);
}

#[test]
fn one_operation_that_fails_in_a_new_way() {
    let first = || here("net", 0, Error).saying(&format!("{LONG_TEXT}: one"));
    let then = |host, second| clue(host, "net", second, Reason).saying(&format!("{LONG_TEXT}: two"));
    links(first(), then("a", 100), Nearness);
    links(first(), then("a", 140), None);
    links(first(), then("b", 100), None);
    links(first().times(1), then("a", 100), None);
    links(first().lasting(100), then("a", 100), None);
    links(first().saying("could not"), then("a", 100), None);
}

#[test]
fn one_thing() {
    let failed = |kind, name| here("volume", 0, Failure).naming(kind, name);
    let later = |role, kind, name| there("api", 400, role).naming(kind, name);
    let named = |clue: Clue| Clue { names: vec!["web-x7k2q".into()], ..clue };
    let needing = |name| Clue { depends_on: vec![Thing::new(Node, name)], ..stated(Pod, "web", Symptom) };
    links(failed(Volume, "v1"), later(Error, Volume, "v1"), SAME_THING);
    links(failed(Volume, "v1"), later(Error, Resource, "v1"), SAME_THING);
    links(failed(Resource, "v1"), later(Error, Volume, "v1"), SAME_THING);
    links(failed(Volume, "v1"), later(Error, Volume, "v2"), None);
    links(failed(Volume, "v1"), later(Error, Pod, "v1"), None);
    links(failed(Pod, "shop/web"), later(Error, Pod, "web"), SAME_THING);
    links(failed(Pod, "web"), later(Error, Pod, "shop/web"), SAME_THING);
    links(failed(Pod, "shop/web"), later(Error, Pod, "myshop/web"), None);
    links(failed(Pod, "web"), later(Error, Pod, "cobweb"), None);
    links(failed(Image, "i1"), later(Error, Image, "i1"), None);
    links(failed(Volume, "v1"), later(Grave, Volume, "v1"), None);
    links(failed(Volume, "v1"), later(Symptom, Volume, "v1").calling("mysql"), None);
    links(failed(Volume, "v1"), later(Error, Volume, "v1").calling("mysql"), SAME_THING);
    links(failed(Volume, "v1").answering(500), later(Error, Volume, "v1"), None);
    links(failed(Volume, "v1").answering(500), later(Error, Volume, "v1").answering(409), SAME_THING);
    links(failed(Volume, "v1").answering(500), later(Error, Volume, "v1").answering(503), None);
    links(here("volume", 0, Warning).naming(Volume, "v1"), later(Error, Volume, "v1"), None);
    links(here("volume", 0, Warning).naming(Volume, "v1"), later(Warning, Volume, "v1"), SAME_THING);
    links(failed(Pod, "web").ongoing(), stated(Pod, "web", Symptom), None);
    links(here("kubelet", 0, Reason).about(Pod, "web").ongoing(), stated(Pod, "web", Error), SAME_THING);
    links(here("kubelet", 0, Reason).about(Pod, "web").ongoing(), stated(Pod, "web", Reason), None);
    links(stated(Pod, "web", Reason), later(Symptom, Pod, "web").calling("mysql").ongoing(), SAME_THING);
    links(stated(Pod, "web", Reason), later(Error, Pod, "web"), None);
    links(named(here("agent", 0, Error)), named(there("api", 100, Error)), SAME_THING);
    links(named(here("agent", 0, Error)), named(there("api", 140, Error)), None);
    links(named(here("agent", 0, Symptom)), named(there("api", 100, Error)), None);
    links(named(here("agent", 0, Error)), named(there("api", 100, Grave)), None);
    links(named(here("agent", 0, Error)), named(there("api", 100, Error)).in_other_system(), None);
    links(stated(Node, "a", Symptom), needing("a"), SAME_THING);
    links(stated(Node, "a", Symptom), needing("b"), None);
    links(stated(Node, "a", Symptom), needing("a").in_other_system(), None);
}

#[test]
fn one_address() {
    let refused = |second| there("api", second, Symptom).calling("mysql");
    let unreached = |role| there("api", 5, role).calling_host("a");
    links(exit("a", "mariadb", 0), refused(300), Address);
    links(exit("a", "mariadb", 0), refused(320), None);
    links(exit("a", "redis", 0), refused(5), None);
    links(here("mariadb", 3, Reason), refused(0), Address);
    links(here("mariadb", 100, Reason), refused(0), None);
    links(here("mariadb", 0, Reason), refused(200), Address);
    links(here("mariadb", 0, Failure), refused(30), Address);
    links(here("mariadb", 0, Failure), refused(31), None);
    links(here("mariadb", 0, Failure).at(Level::Fatal), refused(200), Address);
    links(here("mariadb", 100, Error).lasting(200), refused(160), Address);
    links(here("mariadb", 100, Error).lasting(200), refused(161), None);
    links(here("mariadb", 0, Error).stray(), refused(5), None);
    links(here("mariadb", 0, Reason).stray(), refused(5), Address);
    links(here("mariadb", 0, Warning).at(Level::Warn), refused(5), None);
    links(here("mariadb", 0, Reason), refused(5).calling_host("a"), Address);
    links(here("mariadb", 0, Reason), refused(5).calling_host("c"), None);
    links(there("mariadb", 0, Reason), refused(5).calling_host("c"), Address);
    links(here("cart", 0, Reason), refused(5).calling("cart"), Address);
    links(stated(Pod, "shop/cart", Reason), refused(5).calling("cart").calling_host("c").ongoing(), Address);
    links(here("kernel", 0, Grave), unreached(Symptom), Address);
    links(exit("a", "web", 0), unreached(Symptom), Address);
    links(here("kernel", 0, Reason), unreached(Symptom), None);
    links(here("kernel", 0, Grave), unreached(Error), None);
    links(here("worker", 0, Symptom).calling("mysql"), refused(30), Nearness);
    links(here("worker", 0, Symptom).calling("mysql"), refused(31), None);
    links(here("worker", 0, Symptom).calling("redis"), refused(5), None);
    links(here("worker", 0, Warning).calling("mysql"), refused(5), None);
    links(here("worker", 0, Error).calling("mysql").answering(500), refused(5), None);
    links(here("worker", 0, Symptom).calling("mysql"), refused(5).at(Level::Fatal), None);
    links(here("worker", 0, Reason).calling("mysql"), there("api", 5, Failure).calling("mysql"), None);
}

#[test]
fn one_machine_or_cluster() {
    let (grave, lost) = (|| here("kernel", 0, Grave), |second| there("manager", second, Symptom).about(Node, "a"));
    let member = |second| here("etcd", second, Grave).inferred();
    links(grave(), here("api", 300, Error), Containment);
    links(grave(), here("api", 320, Error), None);
    links(grave(), there("api", 5, Error), None);
    links(grave(), here("api", 200, Failure), Containment);
    links(grave(), here("api", 200, Failure).ruled("own", &[]), None);
    links(here("kernel", 100, Grave), here("api", 190, Reason), Containment);
    links(here("kernel", 100, Grave), here("api", 191, Reason), None);
    links(grave().formed(Form::Background), here("api", 200, Error), None);
    links(grave(), lost(60), Containment);
    links(exit("a", "kubelet", 0), lost(60), Containment);
    links(exit("a", "cron", 0), lost(60), None);
    links(exit("c", "kubelet", 0), lost(60), None);
    let full = || Clue { writer: grave().writer, ..stated(Filesystem, "/var", Grave) };
    links(full(), here("api", 0, Reason).ongoing(), Containment);
    links(full(), there("api", 0, Reason).ongoing(), None);
    links(full(), here("api", 0, Grave).ongoing(), None);
    links(member(0), there("etcd", 60, Symptom), Containment);
    links(member(0), there("etcd", 80, Symptom), None);
    links(member(0), there("etcd", 60, Error), None);
    links(member(0), there("api", 60, Symptom), None);
    links(member(0), there("etcd", 60, Symptom).in_other_system(), None);
    links(there("etcd", 0, Reason), member(30), Containment);
    links(there("etcd", 0, Error), member(30), None);
    links(exit("b", "etcd", 0), member(30), Containment);
    links(exit("b", "etcd", 0), member(100), None);
    links(exit("b", "cron", 0), member(30), None);
}

#[test]
fn a_rule() {
    let cause = |service, role| here(service, 0, role).ruled("disk", &[]);
    let slow = |host, second| clue(host, "api", second, Symptom).ruled("slow", &["disk"]);
    links(cause("store", Failure), slow("b", 30), Rule);
    links(cause("store", Failure), slow("b", 31), None);
    links(cause("store", Reason), slow("b", 300), Rule);
    links(cause("store", Reason), slow("b", 320), None);
    links(cause("store", Reason), slow("b", 300).at(Level::Info), None);
    links(cause("store", Failure), slow("b", 9).ruled("slow", &["other"]), None);
    links(cause("store", Failure), slow("b", 9).in_other_system(), None);
    links(cause("store", Failure).in_pod("shop/a"), slow("b", 9).in_pod("bank/b"), None);
    links(cause("etcd", Failure).in_pod("etcd/a"), slow("b", 9).in_pod("bank/b"), Rule);
    links(cause("kernel", Failure), slow("a", 9), Rule);
    links(cause("kernel", Failure), slow("b", 9), None);
    links(cause("store", Failure).formed(Form::Exit), slow("a", 20), Rule);
    links(cause("store", Failure).formed(Form::Exit), slow("a", 20).calling("mysql"), None);
}

#[test]
fn nearness_in_time() {
    let once = |role| here("agent", 100, role).times(1).lasting(0);
    let api = |second: i64, role| here("api", 100 + second, role);
    links(once(Failure), api(120, Symptom), Nearness);
    links(once(Failure), api(121, Symptom), None);
    links(once(Failure), there("api", 115, Symptom), None);
    links(once(Failure).formed(Form::Background), api(15, Symptom), None);
    links(once(Failure).formed(Form::Unfinished), api(15, Symptom), None);
    links(once(Failure).about(Node, "c"), api(15, Symptom), None);
    links(once(Failure).stray(), api(15, Symptom), None);
    links(once(Failure), api(100, Error), Nearness);
    links(once(Failure), api(5, Reason), None);
    links(once(Failure), api(10, Symptom).calling("mysql"), Nearness);
    links(once(Failure), api(11, Symptom).calling("mysql"), None);
    links(once(Failure), api(11, Error).ruled("own", &[]), None);
    links(once(Failure), api(11, Symptom).ruled("own", &[]), Nearness);
    links(once(Failure), api(5, Warning), None);
    links(once(Failure), here("agent", 200, Warning), Nearness);
    links(once(Warning), here("agent", 105, Warning).saying("other"), Nearness);
    links(once(Warning), here("agent", 105, Error), None);
    links(once(Warning), api(5, Symptom), None);
    links(once(Error), api(10, Symptom), Nearness);
    links(once(Error), api(11, Symptom), None);
    links(once(Error), api(-1, Symptom), Nearness);
    links(once(Error), api(-2, Symptom), None);
    links(once(Error), api(5, Symptom).raising("Timeout"), None);
    links(once(Error), api(10, Failure), Nearness);
    links(once(Error).times(4).lasting(60), api(60, Symptom), Nearness);
    links(once(Error).times(3).lasting(60), api(60, Symptom), None);
    links(once(Error).times(4).lasting(60), api(60, Failure), None);
    links(once(Symptom), api(10, Symptom), Nearness);
    links(once(Symptom).lasting(60), api(11, Symptom), None);
    links(once(Failure), here("agent", 98, Symptom), None);
    links(once(Failure), here("agent", 98, Symptom).answering(500), Nearness);
    links(once(Failure).times(4), api(60, Symptom), Nearness);
    links(once(Failure).times(3).in_request("1"), api(60, Symptom), Nearness);
    links(once(Failure).times(4).in_request("1"), api(20, Symptom), Nearness);
    links(once(Failure).times(4).in_request("1"), api(21, Symptom), None);
    links(once(Failure).in_pod("shop/a"), api(5, Symptom).in_pod("shop/b"), Nearness);
    links(once(Failure).in_pod("shop/a"), api(5, Symptom).in_pod("bank/b"), None);
    links(here("etcd", 100, Failure).in_pod("etcd/a"), api(5, Symptom).in_pod("bank/b"), Nearness);
}

/// The position of the last clue's cause.
fn cause_of_last(clues: Vec<Clue>) -> Option<usize> {
    diagnose(&evidence(clues)).causes.pop()?.map(|link| link.cause)
}

#[test]
fn of_several_causes_the_strongest_current_and_most_telling_is_taken() {
    let refused = || there("api", 200, Symptom).calling("mysql").naming(Volume, "v1");
    let on_volume = || clue("c", "volume", 0, Failure).naming(Volume, "v1");
    let server = |second, role| here("mariadb", second, role).saying(&format!("at {second}"));
    let (grumble, traceback) = (here("web", 0, Error), here("web", 1, Symptom).raising("Timeout"));
    assert_eq!(cause_of_last(vec![grumble, traceback, exit("a", "web", 11)]), Some(1));
    assert_eq!(cause_of_last(vec![server(190, Failure), server(195, Reason), refused()]), Some(1));
    assert_eq!(cause_of_last(vec![server(10, Reason), server(130, Reason), refused()]), Some(1));
    assert_eq!(cause_of_last(vec![exit("c", "mariadb", 0), server(190, Error), refused()]), Some(1));
    let answer = |status| there("api", 200, Symptom).naming(Volume, "v1").answering(status);
    assert_eq!(cause_of_last(vec![on_volume(), there("agent", 195, Failure), answer(409)]), Some(0));
    assert_eq!(cause_of_last(vec![on_volume(), there("agent", 195, Failure), answer(500)]), Some(1));
    let step = |second, role| clue("c", &format!("step{second}"), second, role).in_request("1");
    assert_eq!(cause_of_last(vec![step(0, Error), step(60, Reason), step(90, Failure)]), Some(0));
}

#[test]
fn a_fault_whose_errors_have_stopped_does_not_explain_the_next_wave() {
    let wave = |fault: Clue, seconds: &[i64]| {
        let errors = seconds.iter().map(|&second| here(&format!("api{second}"), second, Reason));
        let errors = errors.map(|clue| Clue { role: Failure, ..clue });
        cause_of_last([fault].into_iter().chain(errors).collect())
    };
    let fault = || here("kernel", 0, Grave);
    assert_eq!(wave(fault(), &[20, 90]), Some(0));
    assert_eq!(wave(fault(), &[20, 91]), None);
    assert_eq!(wave(fault(), &[20, 80, 140]), Some(0));
    assert_eq!(wave(fault().lasting(100), &[20, 150]), Some(0));
    assert_eq!(wave(fault().ongoing(), &[20, 200]), Some(0));
}

#[test]
fn the_less_a_clue_tells_the_later_it_is_taken_to_be() {
    use crate::diagnose::links::precedence;
    let at_zero = |role| here("web", 0, role);
    let delays = [
        at_zero(Grave),
        at_zero(Reason),
        at_zero(Failure),
        at_zero(Grave).inferred(),
        at_zero(Error),
        at_zero(Grave).at(Level::Info),
        at_zero(Warning),
        at_zero(Symptom),
        at_zero(Symptom).answering(500),
    ];
    assert_eq!(delays.map(|clue| precedence(&clue).0 / SECOND), [0, 3, 5, 5, 6, 7, 8, 25, 45]);
    links(at_zero(Failure).raising("KeyError"), there("web", 0, Failure).raising("KeyError"), None);
}

#[test]
fn files_that_name_no_host_are_one_machines_unless_they_are_pods() {
    let hostless = |clue: Clue| Clue { writer: Writer { host: None, ..clue.writer.clone() }, ..clue };
    let (grave, hit) = (|| hostless(here("kernel", 0, Grave)), || hostless(here("api", 200, Error)));
    links(grave(), hit(), Containment);
    links(grave(), hit().in_pod("shop/web"), None);
    links(grave(), hit().in_other_system(), None);
}

#[test]
fn the_state_explains_what_lasts_or_began_after_it() {
    let since = |second| Clue { span: Some(Span::at(second * SECOND)), ..stated(Pod, "cart", Reason) };
    let refused = |second| there("api", second, Symptom).calling("cart");
    links(since(100), refused(9000), Address);
    links(since(100), refused(50), None);
    links(since(100), refused(50).timeless(), Address);
    links(since(100), refused(50).formed(Form::Background).ongoing(), Address);
    links(here("cart", 0, Reason), refused(5).formed(Form::Background), None);
    let said = |role| here("kubelet", 0, role).about(Pod, "web");
    let broken = |second| Clue { span: Some(Span::at(second * SECOND)), ..stated(Pod, "web", Symptom) };
    links(said(Reason).ongoing(), broken(9000), SAME_THING);
    links(said(Reason), broken(9000), None);
    links(said(Reason), Clue { role: Reason, ..broken(60) }, None);
    links(said(Symptom), broken(60), SAME_THING);
    links(stated(Pod, "web", Symptom), broken(60), None);
    links(said(Symptom).ongoing(), broken(9000), None);
    links(said(Reason), here("api", 5, Error).naming(Pod, "web").formed(Form::Background), SAME_THING);
}

#[test]
fn a_traceback_is_last_words_at_any_level() {
    links(here("web", 0, Symptom).at(Level::Warn).raising("OSError"), exit("a", "web", 11), Process);
}

#[test]
fn a_clue_is_not_explained_by_its_own_kind_of_sign() {
    links(exit("a", "web", 0), exit("a", "web", 60).saying("again").at(Level::Fatal), SAME_THING);
    links(here("web", 0, Failure).inferred(), exit("a", "web", 11), Containment);
    links(here("etcd", 0, Grave).inferred(), here("api", 200, Error), Containment);
    links(here("etcd", 0, Grave).inferred(), exit("a", "web", 200), None);
    links(here("kernel", 0, Grave), exit("a", "web", 200), Containment);
    links(there("mariadb", 0, Reason), there("mariadb", 200, Symptom).calling("mysql"), None);
    links(here("compute", 0, Failure).raising("KeyError"), exit("b", "web", 200).raising("KeyError"), None);
    let periodic = |clue: Clue| Clue { user_requests: Vec::new(), ..clue.in_request("1") };
    links(periodic(here("compute", 100, Failure)), periodic(there("api", 101, Failure)), Request);
}
