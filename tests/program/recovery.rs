//! Was a fault over when the logs ended, and how many requests did it fail?

use serde_json::Value;

use crate::support::*;

/// A proxy's log of 200 seconds, with each second's backend and status.
fn behind_a_proxy(answer: impl Fn(u32) -> (&'static str, u16)) -> Desk {
    let line = |second: u32| {
        let (time, (backend, status)) = (format!("10:{:02}:{:02}", second / 60, second % 60), answer(second));
        format!(
            "2024-06-08T{time}+00:00 elm haproxy[7]: 10.0.0.9:4000 [08/Jun/2024:{time}.000] front {backend} 0/0/0/1/1 \
             {status} 10 - - ---- 1/1/0/0/0 0/0 \"GET /orders HTTP/1.1\"\n"
        )
    };
    let desk = Desk::new();
    desk.file("b/var/log/haproxy.log", (0..200).map(line).collect::<String>());
    desk
}

fn first(desk: &Desk) -> Value {
    desk.rows(&["incidents", "b"]).remove(0)
}

#[test]
fn a_fault_that_stops_just_before_the_logs_end_is_over_only_if_it_came_fast() {
    let each_second = behind_a_proxy(|second| ("shop/a", if (140..185).contains(&second) { 503 } else { 200 }));
    assert_eq!(first(&each_second)["recovered"], true);
    let now_and_then =
        behind_a_proxy(|second| ("shop/a", if (120..190).contains(&second) && second % 9 == 0 { 503 } else { 200 }));
    assert_eq!(first(&now_and_then)["recovered"], false);
}

#[test]
fn failed_requests_are_those_of_all_of_a_pools_servers() {
    let desk = behind_a_proxy(|second| match second {
        100..110 => ("shop/a", 503),
        110..116 => ("shop/<NOSRV>", 503),
        _ => ("shop/a", 200),
    });
    assert_eq!(first(&desk)["impact"]["failed_requests"], 16);
}

#[test]
fn a_hook_that_passes_on_a_retry_is_no_failure() {
    let failures = |last: &str| {
        let line = |time: &str, said: &str| format!("2024-06-08 {time} {said}\n");
        let operation = "juju.worker.uniter.operation runhook.go:180";
        let log = line("10:00:00", "INFO juju.worker.uniter uniter.go:1 unit started")
            + &line("10:30:00", &format!("ERROR {operation} hook \"start\" (via dispatch) failed: exit status 1"))
            + &line("10:30:30", &format!("INFO {operation} {last}"));
        Desk::new().file("b/var/log/juju/unit-till-0.log", log).rows(&["incidents", "b"]).len()
    };
    assert_eq!(failures("ran \"start\" hook (via dispatch)"), 0);
    assert_eq!(failures("awaiting error resolution for \"start\" hook"), 1);
}

#[test]
fn a_fault_that_lasts_to_the_end_of_its_own_log_is_not_over_though_another_log_goes_on() {
    let desk = behind_a_proxy(|second| if second > 140 && second % 2 == 0 { ("shop/a", 500) } else { ("shop/b", 200) });
    desk.file("b/var/log/syslog", "2024-06-08T10:04:00+00:00 elm cron[2]: done\n");
    assert_eq!(first(&desk)["recovered"], false);
}

#[test]
fn a_log_without_times_says_nothing_of_when_its_fault_ended() {
    let desk = Desk::new();
    desk.file("till.log", "ERROR cannot save the order: No space left on device\n".repeat(5));
    let said = desk.run(&["incidents", "till.log"]).out;
    says(&said, "its log has no times");
    assert!(!said.contains("logs end"), "{said}");
}

#[test]
fn a_lease_shows_recovery_only_where_one_was_lost() {
    let recovery = |meanwhile: &'static str| {
        let scheduler = "kube-scheduler[9]";
        let full = (3600..3700)
            .step_by(5)
            .map(|second| (second, scheduler, "ERROR etcdserver: mvcc: database space exceeded"));
        let leases =
            [(3650, scheduler, meanwhile), (3720, scheduler, "successfully acquired lease kube-system/kube-scheduler")];
        crate::quiet_host::leading(full.chain(leases))["recovery"].to_string()
    };
    says(&recovery("failed to renew lease kube-system/kube-scheduler"), "successfully acquired lease");
    assert_eq!(recovery("still here"), "null");
}

#[test]
fn a_call_with_no_reply_is_not_put_down_to_the_broker() {
    let waits = "ERROR MessagingTimeout: Timed out waiting for a reply to message ID 1e84933798194f92";
    let incident = crate::quiet_host::leading(crate::quiet_host::from(3600, "neutron-dhcp-agent[9]", waits));
    says(&text(&incident["title"]), "gets no reply to its calls");
    says(&text(&incident["next"]), "the called service is running");
}

#[test]
fn a_daemon_is_back_with_its_next_record_unless_it_exits_again_after_that() {
    let exit = |second| (second, "systemd[1]", "redis.service: Main process exited, code=exited, status=1/FAILURE");
    let works = |span: std::ops::Range<u32>| span.step_by(10).map(|second| (second, "redis[9]", "DB saved on disk"));
    let back = crate::quiet_host::leading(works(0..3000).chain([exit(3000)]).chain(works(3300..7200)));
    says(&text(&back["recovery"]["time"]), "10:55:00");
    let lines = works(0..3000).chain([exit(3000)]).chain(works(3300..5000)).chain([exit(5000)]);
    assert_eq!(crate::quiet_host::leading(lines)["recovery"], Value::Null);
}

#[test]
fn a_hook_that_failed_for_long_is_over_with_the_next_that_passes() {
    let line = |minute: u32, level: &str, said: &str| {
        format!("2024-06-08 10:{minute:02}:00 {level} juju.worker.uniter.operation runhook.go:180 {said}\n")
    };
    let failed = (20..40).map(|minute| line(minute, "ERROR", "hook \"start\" (via dispatch) failed: exit status 1"));
    let log = line(0, "INFO", "ran \"install\" hook (via dispatch)")
        + &failed.collect::<String>()
        + &line(50, "INFO", "ran \"start\" hook (via dispatch)");
    says(&text(&first(Desk::new().file("b/var/log/juju/unit-till-0.log", log))["recovery"]["time"]), "10:50:00");
}

#[test]
fn a_clients_reconnection_shows_that_its_broker_is_back() {
    let lost = crate::quiet_host::from(
        3000,
        "nova-compute[9]",
        "ERROR AMQP server on 192.0.2.9:5672 is unreachable: timed out",
    );
    let back = (3110, "nova-compute[9]", "INFO Reconnected to AMQP server on 192.0.2.9:5672");
    says(&crate::quiet_host::host(lost.take(8).chain([back]), 0..0).run(&["incidents", "b"]).out, "; recovered");
}
