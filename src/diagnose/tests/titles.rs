use super::*;
use crate::model::evidence::Role::{Grave, Reason, Symptom};
use crate::model::thing::ThingKind::{Filesystem, JujuUnit, Node, Pod, Resource, Service, Volume};

fn said() -> Clue {
    clue("a", "web", 0, Reason).saying("no such flag")
}

fn headed(headline: &str, clue: Clue) -> Clue {
    Clue { headline: Some(headline.to_owned()), ..clue.ruled("rule", &[]) }
}

#[test]
fn a_title_names_the_thing_at_fault_and_what_happened_to_it() {
    let (once, calling) = (|| exit("a", "web", 11).times(1), |clue| Clue { address: Some("db:3306".into()), ..clue });
    let crashing = Clue { form: Form::Exit, ..stated(Pod, "shop/web-1", Symptom) };
    for (clues, title) in [
        (vec![said()], "web on a: no such flag"),
        (vec![calling(said())], "web on a: no such flag"),
        (vec![said().in_pod("shop/web-1")], "pod shop/web-1 on a: no such flag"),
        (vec![said().in_pod("shop/cart-1")], "web in pod shop/cart-1 on a: no such flag"),
        (vec![said(), once()], "unit web.service on a exited: no such flag"),
        (vec![said(), once().times(3)], "unit web.service on a keeps exiting: no such flag"),
        (vec![said(), once().about(JujuUnit, "web/0")], "juju unit web/0 on a fails a hook: no such flag"),
        (vec![said(), exit("a", "cron", 11)], "web on a: no such flag"),
        (
            vec![said().in_pod("shop/web-1").ongoing(), crashing.clone()],
            "pod shop/web-1 on a keeps exiting: no such flag",
        ),
        (vec![said().in_pod("shop/web-1"), once().about(Pod, "web-1")], "pod shop/web-1 on a exited: no such flag"),
        (vec![once()], "unit web.service on a exited, and the logs do not show why"),
        (vec![crashing], "pod shop/web-1 is broken"),
        (vec![stated(Pod, "p", Symptom), stated(Pod, "q", Symptom)], "pod p is broken (and 1 other like it)"),
        (vec![Clue { writer: said().writer, ..stated(Filesystem, "/var", Grave) }], "filesystem /var on a is broken"),
        (vec![stated(Service, "cart", Reason)], "service cart is broken"),
        (vec![headed("fell silent", said().inferred().about(Service, "etcd"))], "etcd fell silent"),
        (vec![headed("Node b is lost", said().about(Node, "b"))], "Node b is lost"),
        (vec![headed("Full", said().naming(Volume, "v1"))], "Full (web on a, volume v1)"),
        (vec![headed("Full", said().about(Volume, "v1"))], "Full (web on a, volume v1)"),
        (vec![headed("v1 is full", said().naming(Volume, "v1"))], "v1 is full (web on a)"),
        (vec![headed("Full", said().naming(Resource, "v1"))], "Full (web on a)"),
        (vec![calling(headed("Refused", said()))], "Refused, calling db:3306 (web on a)"),
    ] {
        assert_eq!(incidents(clues)[0].title, title);
    }
}

#[test]
fn the_subject_is_what_failed_and_not_who_noticed() {
    let refused = || clue("a", "web", 0, Symptom).calling("mysql");
    for (clues, subject) in [
        (vec![said()], "service web, host a"),
        (vec![said().calling("mysql")], "service web, host a"),
        (vec![refused()], "service mysql"),
        (vec![refused().formed(Form::Exit)], "service web, host a"),
        (vec![said(), exit("a", "web", 11)], "unit web.service, host a"),
        (vec![Clue { writer: said().writer, ..stated(Pod, "p", Symptom) }], "pod p"),
    ] {
        let things: Vec<String> = incidents(clues)[0].subject.iter().map(ToString::to_string).collect();
        assert_eq!(things.join(", "), subject);
    }
}
