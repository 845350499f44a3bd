//! When a cause is called `shown`.

use crate::quiet_host::{Line, from, leading};
use crate::support::*;

fn beside(other: impl IntoIterator<Item = Line>) -> (String, String) {
    let incident = leading(from(3600, "till[9]", "ERROR the licence has expired").chain(other));
    (text(&incident["cause"]["text"]), text(&incident["confidence"]))
}

#[test]
fn a_reason_is_shown_only_if_no_other_reason_or_removal_came_first() {
    assert_eq!(beside([]).1, "shown");
    for earlier in [
        (3000, "mailer[8]", "ERROR the spool's quota exceeded"),
        (3500, "sudo", "ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/rm /opt/vendor/key"),
    ] {
        let (cause, confidence) = beside([earlier]);
        assert!(cause.contains("licence") && confidence == "likely", "{cause} {confidence}");
    }
}

#[test]
fn an_exception_that_is_named_after_a_time_out_says_nothing_of_why() {
    let said = "ERROR till.errors.ReceiptTimeout: 0 of 1 received";
    assert_eq!(leading(from(3600, "till[9]", said))["confidence"], "unknown");
}

#[test]
fn a_wait_for_a_lock_does_not_show_who_held_it() {
    let said = "ERROR (1205, 'Lock wait timeout exceeded; try restarting transaction')";
    let failed = from(3601, "till[9]", "ERROR checkout: backend unavailable");
    assert_eq!(leading(from(3600, "till[9]", said).chain(failed))["confidence"], "likely");
}

#[test]
fn a_known_failure_that_gives_no_reason_of_its_own_is_not_shown() {
    let unbound = from(3600, "neutron-server[9]", "ERROR Failed to bind port p-17 on host oak for vnic_type normal");
    let failed = from(
        3601,
        "nova-compute[8]",
        "ERROR PortBindingFailed: Binding failed for port p-17, please check neutron logs for more information.",
    );
    let incident = leading(unbound.chain(failed));
    says(&text(&incident["title"]), "Neutron cannot bind a port");
    assert_eq!(incident["confidence"], "likely");
}

#[test]
fn what_a_program_lacks_just_after_it_missed_a_server_is_not_shown() {
    let missed = from(3595, "till[9]", "WARN fetching the licence: dial tcp 192.0.2.9:443: i/o timeout");
    assert_ne!(beside(missed).1, "shown");
}

#[test]
fn a_reason_that_is_printed_twice_is_no_rival_of_itself() {
    let twice = ["ERROR parser: unknown flag \"fast\"", "ERROR an error occurred: unknown flag \"fast\""];
    let incident = leading(twice.into_iter().flat_map(|said| from(3600, "till[9]", said)));
    assert_eq!(incident["confidence"], "shown");
    assert_eq!(incident["alternatives"], serde_json::json!([]));
}
