//! Which line leads an incident, and which are offered beside it.

use crate::quiet_host::{Line, from, host, leading, titles};
use crate::support::*;

fn missed_database() -> impl Iterator<Item = Line> {
    from(3600, "till[9]", "ERROR dial tcp 192.0.2.9:5432: i/o timeout")
}

#[test]
fn a_users_slip_just_before_a_failure_is_neither_its_cause_nor_a_rival() {
    for slip in ["WARNING login failed for ana: bad password", "WARNING order A71 already exists"] {
        let incident = leading(missed_database().chain([(3599, "till[9]", slip)]));
        says(&text(&incident["cause"]["text"]), "i/o timeout");
        assert_eq!(incident["alternatives"], serde_json::json!([]));
    }
}

#[test]
fn a_warning_that_differs_by_a_name_from_those_that_come_all_day_is_no_cause() {
    let coupons = [
        "WARNING the coupon of ana has expired",
        "WARNING the coupon of bo has expired",
        "WARNING the coupon of chen has expired",
        "WARNING the coupon of dee has expired",
    ];
    let cause = |earlier: &[&'static str]| {
        let earlier = earlier.iter().zip([500, 1400, 2500, 5000]).map(|(said, second)| (second, "till[9]", *said));
        let last = (3599, "till[9]", "WARNING the coupon of eli has expired");
        let incident = leading(
            from(3600, "till[9]", "ERROR checkout: backend unavailable")
                .chain(earlier)
                .chain([(10, "till[9]", "INFO ready"), last]),
        );
        format!("{} {}", incident["cause"], incident["alternatives"])
    };
    assert!(!cause(&coupons).contains("coupon"));
    says(&cause(&[]), "coupon of eli");
}

#[test]
fn a_proxy_that_has_no_descriptor_does_not_blame_its_upstream() {
    let said = "[alert] 5#5: *9 socket() failed (24: Too many open files) while connecting to upstream, upstream: \"http://192.0.2.9:8000/\"";
    assert_eq!(titles(from(3600, "nginx[5]", said)), ["A process ran out of file descriptors (nginx on elm)"]);
}

#[test]
fn a_rules_title_names_the_folder_that_could_not_be_written() {
    let said = "ERROR [Errno 30] Read-only file system: '/srv/till/images/39ae6401-8093-4fc2-8246-80f3ac13398f'";
    says(&titles(from(3600, "till[9]", said))[0], "(till on elm, /srv/till/images)");
}

#[test]
fn a_pools_time_outs_give_way_to_the_lock_that_its_database_reported_minutes_before() {
    let lock =
        (3400, "postgres[5]", "LOG:  process 30 still waiting for AccessExclusiveLock on relation 16 after 1000.1 ms");
    let incident = leading(from(3600, "pgbouncer[6]", "ERROR pooler error: query_wait_timeout").chain([lock]));
    says(&text(&incident["cause"]["text"]), "AccessExclusiveLock");
    assert_eq!(incident["alternatives"], serde_json::json!([]));
}

#[test]
fn a_kubelet_that_waits_for_its_settings_gives_way_to_the_join_that_failed() {
    let waits =
        "E0608 11:00:00.000000 7 run.go:74] failed to load kubelet config file, error: no such file or directory";
    let join = "error execution phase preflight: could not find a JWS signature in the cluster-info ConfigMap";
    let incident = leading(from(3600, "kubelet[7]", waits).chain([(3900, "cloud-init[8]", join)]));
    says(&text(&incident["cause"]["text"]), "JWS signature");
}

#[test]
fn a_host_that_was_fenced_did_not_crash_for_no_reason() {
    let desk = host(
        [
            (
                3603,
                "corosync[4]",
                "[MAIN  ] Corosync main process was not scheduled for 11204 ms (threshold is 2400 ms).",
            ),
            (3700, "kernel", "[    0.000000] Linux version 5.15.0-100-generic"),
        ],
        3581..3730,
    );
    let order = "2024-06-08T11:00:01+00:00 oak pacemaker-schedulerd[5]: warning: Cluster node elm will be fenced: peer is gone\n";
    desk.file("c/var/log/syslog", order);
    says(&text(&desk.rows(&["incidents", "b", "c"])[0]["cause"]["text"]), "not scheduled");
}

#[test]
fn a_boot_that_ends_in_emergency_mode_is_a_failure() {
    let boot = [
        (3500, "systemd[1]", "Reached target Shutdown."),
        (3600, "kernel", "[    0.000000] Linux version 5.15.0-100-generic"),
        (3691, "systemd[1]", "Timed out waiting for device /dev/disk/by-label/data."),
        (3692, "systemd[1]", "Reached target Emergency Mode."),
    ];
    let incidents = host(boot, 3501..7200).rows(&["incidents", "b"]);
    says(&text(&incidents[0]["cause"]["text"]), "by-label/data");
}

#[test]
fn an_audit_logs_answer_gives_its_own_reason() {
    let line = |second: u32| {
        let (time, code) = (
            format!("2024-06-08T10:{:02}:{:02}.000000Z", second / 60, second % 60),
            if second < 1800 { 201 } else { 500 },
        );
        let message = if code == 500 { "failed to allocate a serviceIP: range is full" } else { "" };
        let event = serde_json::json!({
            "kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": second.to_string(), "stage": "ResponseComplete",
            "requestURI": "/api/v1/namespaces/ci/services", "verb": "create", "user": {"username": "ci"},
            "responseStatus": {"code": code, "message": message}, "requestReceivedTimestamp": time, "stageTimestamp": time,
        });
        format!("{event}\n")
    };
    let log: String = (0..2400).step_by(10).map(line).collect();
    let titles = Desk::new().file("b/var/log/kubernetes/audit.log", log).column(&["incidents", "b"], "title");
    says(&titles[0], "HTTP 500: failed to allocate a serviceIP: range is full");
}

#[test]
fn a_known_warning_that_goes_on_is_a_failure_before_it_has_lasted_minutes() {
    let said = "WARNING failing closed: failed calling webhook \"guard.example\": x509: certificate signed by unknown authority";
    assert_eq!(titles(from(7130, "kube-apiserver[7]", said)).len(), 1);
}

#[test]
fn a_complaint_finds_work_that_is_skipped_without_an_error() {
    let said = "etcd-snapshot.service was skipped because of an unmet condition check (ConditionPathIsMountPoint=/srv/backup).";
    let desk = host([3600, 3900, 4200].map(|second| (second, "systemd[1]", said)), 0..0);
    let titles = desk.column(&["incidents", "--about", "there are no new etcd snapshots", "b"], "title");
    says(&titles[0], "systemd on elm reports: etcd-snapshot.service was skipped");
}

#[test]
fn an_earlier_error_about_the_same_thing_leads_and_one_about_another_does_not() {
    let cause = |earlier: &'static str| {
        let missing = from(3600, "till[9]", "ERROR cannot start: secret \"till-db\" not found");
        text(&leading(missing.chain([(10, "unsealer[8]", "ready"), (3570, "unsealer[8]", earlier)]))["cause"]["text"])
    };
    says(&cause("ERROR updating till-db: no key could decrypt it"), "no key could decrypt");
    says(&cause("ERROR updating mail-db: no key could decrypt it"), "not found");
}

#[test]
fn an_exit_gives_way_to_the_reason_that_its_program_printed_with_no_level() {
    let lines = [
        (10, "rabbitmq-server[5]", "started"),
        (3590, "rabbitmq-server[5]", "eheap_alloc: Cannot allocate 6801972448 bytes of memory"),
        (3600, "systemd[1]", "rabbitmq-server.service: Main process exited, code=exited, status=1/FAILURE"),
    ];
    let missed = from(3605, "till[9]", "ERROR dial tcp 127.0.0.1:5672: connection refused");
    says(&text(&leading(missed.chain(lines))["cause"]["text"]), "Cannot allocate");
}

#[test]
fn a_refused_login_gives_way_to_the_reset_of_its_server() {
    let refused =
        || from(3600, "rabbitmq-server[5]", "ERROR AMQPLAIN login refused: user 'shop' - invalid credentials");
    let reset = (3580, "sudo", "ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/sbin/rabbitmqctl force_reset");
    let missed = || from(3601, "till[9]", "ERROR amqp://127.0.0.1:5672: (403) ACCESS_REFUSED - Login was refused");
    assert_eq!(leading(refused().chain(missed()))["confidence"], "shown");
    let incident = leading(refused().chain(missed()).chain([reset]));
    assert_eq!(incident["confidence"], "likely");
    says(&text(&incident["title"]), "force_reset");
    says(&incident["alternatives"][0].to_string(), "login refused");
}

#[test]
fn a_program_that_only_says_it_failed_gives_way_to_the_line_before() {
    let reason = from(3600, "named[9]", "/etc/bind/options:2: 'forwarders' redefined near 'forwarders'");
    let incident = leading(reason.chain(from(3600, "named[9]", "ERROR exiting (due to fatal error)")));
    says(&text(&incident["cause"]["text"]), "redefined");
}

#[test]
fn a_program_that_is_only_named_in_an_objects_name_or_a_missing_part_is_not_blamed() {
    for said in ["ERROR secret crm-postgresql not found", "ERROR qemu: -drive rbd:vms/a: Unknown driver 'rbd'"] {
        let incident = leading(from(3600, "till[9]", said));
        assert_eq!(incident["subject"][0]["name"], "till", "{said}");
    }
}

#[test]
fn a_title_names_the_object_that_a_controller_failed_on() {
    let said = "ERROR \"Reconciler error\" err=\"create the server: the request is malformed, since it names a zone that nobody has ever set up in this region, or in any other region\" Machine=\"prod/md-0-x7k2p\"";
    says(&titles(from(3600, "manager[9]", said))[0], "prod/md-0-x7k2p");
}

#[test]
fn a_lookup_that_times_out_is_no_silence_of_the_server_that_was_looked_up() {
    let title = |said| titles(from(3600, "till[9]", said)).remove(0);
    says(&title("ERROR dial tcp: lookup db.example.org: i/o timeout"), "cannot resolve the DNS name of db.example.org");
    let silent = title(
        "ERROR dial tcp: lookup db.example.org on 192.0.2.53:53: read udp 192.0.2.7:41000->192.0.2.53:53: i/o timeout",
    );
    says(&silent, "cannot resolve the DNS name of db.example.org");
}

#[test]
fn the_log_that_an_error_refers_to_has_its_cause() {
    let failed = "ERROR The helper failed with exit status 1. Check /var/log/till/helper.log for details.";
    let desk = host(from(3600, "till[9]", failed), 0..0);
    desk.file("b/var/log/till/helper.log", "starting\nAccess denied for user 'backup'\nAborting\n");
    desk.file("b/var/log/till/other.log", "starting\nNo space left on device\n");
    desk.file("b/etc/hostname", "elm\n");
    says(&text(&desk.rows(&["incidents", "b"])[0]["cause"]["text"]), "Access denied");
}

#[test]
fn a_strangers_expired_certificate_is_no_cause_of_another_programs_failed_pull() {
    let pull = "ERROR Failed to pull image \"reg.example/till:1\": schema 1 is not supported";
    let stranger = (3570, "uploader[4]", "ERROR upload failed: x509: certificate has expired or is not yet valid");
    says(&text(&leading(from(3600, "kubelet[9]", pull).chain([stranger]))["cause"]["text"]), "schema 1");
}

#[test]
fn the_attempt_that_precedes_each_error_is_not_its_cause() {
    let attempts = from(3599, "crio[8]", "INFO Pulling image: reg.example/till:1");
    let errors = from(3600, "kubelet[9]", "ERROR PullImage of reg.example/till:1 failed: the policy says no");
    says(&text(&leading(attempts.chain(errors))["cause"]["text"]), "the policy says no");
}

#[test]
fn systemds_watchdog_is_why_a_service_aborted() {
    let ran = (0..7200).step_by(60).map(|second| (second, "till[9]", "counting the drawer"));
    let end = [
        (3610, "systemd[1]", "till.service: Watchdog timeout (limit 5min)!"),
        (3610, "till[9]", "fatal error: SIGABRT: abort"),
        (3611, "systemd[1]", "till.service: Main process exited, code=exited, status=2/INVALIDARGUMENT"),
    ];
    says(&titles(ran.chain(end))[0], "watchdog killed till");
}

#[test]
fn another_programs_own_error_that_comes_just_before_each_time_lies_deeper() {
    let cause = |store: u32| {
        let lost = (3600 + store..7200)
            .step_by(200)
            .map(|second| (second, "store[7]", "ERROR segment 7 of the object went astray"));
        let corrupt = (3602..7200).step_by(200).map(|second| (second, "till[9]", "ERROR the download is corrupt"));
        text(&leading(lost.chain(corrupt))["cause"]["text"])
    };
    says(&cause(0), "segment 7");
    says(&cause(4), "corrupt");
}

#[test]
fn the_kubelet_lies_no_deeper_than_the_kernel_whose_refusal_it_repeats() {
    let refused = from(3600, "kernel", "XFS (vdd): Filesystem has duplicate UUID 662e550b - can't mount");
    let repeated = from(3601, "kubelet[5]", "ERROR mount failed: /dev/vdd is not supported here");
    says(&text(&leading(refused.chain(repeated))["cause"]["text"]), "duplicate UUID");
}

#[test]
fn a_complaint_that_only_one_common_word_matches_is_said_to_fit_badly() {
    let desk = host(from(3600, "till[9]", "ERROR cannot write the receipt: no space left on device"), 0..0);
    let note = |complaint: &str| desk.run(&["incidents", "--about", complaint, "b"]).err;
    says(&note("the printer device blinks red"), "more than one of the words");
    assert!(!note("no receipt is written, out of space").contains("--about"));
}

#[test]
fn a_bare_complaint_gives_way_to_the_server_that_its_writer_misses_meanwhile() {
    use crate::quiet_host::{from, leading};
    let title = |first_miss| {
        let missed = from(first_miss, "till[9]", "ERROR dial tcp 192.0.2.9:8080: no route to host");
        text(&leading(from(3602, "till[9]", "ERROR unexpected state of the drawer").chain(missed))["title"])
    };
    says(&title(3601), "192.0.2.9:8080 does not answer");
    says(&title(3603), "unexpected state");
}

#[test]
fn a_containers_denial_is_no_cause_of_a_known_time_out() {
    let denied = r#"audit: type=1400 apparmor="DENIED" operation="file_lock" name="/dev/null" pid=8 comm="till""#;
    let timed_out = (3603, "systemd[1]", "Timed out waiting for device /dev/mapper/crypt-a1.");
    let desk = crate::quiet_host::host((3580..3601).map(|second| (second, "kernel", denied)).chain([timed_out]), 0..0);
    let line = desk.rows(&["grep", "Timed out", "b"])[0]["line"].to_string();
    let said = desk.run(&["explain", &format!("syslog:{line}"), "b"]).out;
    assert!(said.contains("First sign") && !said.contains("Cause"), "{said}");
}

#[test]
fn an_error_with_no_time_is_no_rival_of_a_failure_with_which_it_shares_nothing() {
    let desk = crate::quiet_host::host(crate::quiet_host::from(3600, "till[9]", "ERROR the drawer is stuck"), 0..0);
    desk.file("b/var/log/till-setup.log", "ERROR unrecognized command\n");
    let found = desk.rows(&["incidents", "b"]).remove(0);
    says(&text(&found["title"]), "drawer");
    assert_eq!(found["alternatives"], serde_json::json!([]));
}

#[test]
fn a_limit_gives_way_to_what_its_program_has_been_failing_on_since_just_before() {
    use crate::quiet_host::{from, leading};
    let login =
        from(3000, "pgbouncer[9]", "ERROR shop@127.0.0.1:5432 cannot do SCRAM authentication: wrong password type");
    let limit = from(3034, "pgbouncer[9]", "WARNING pooler error: no more connections allowed (max_client_conn)");
    let refused =
        from(3034, "till[5]", "ERROR connection failed: FATAL:  no more connections allowed (max_client_conn)");
    says(&text(&leading(login.chain(limit).chain(refused))["cause"]["text"]), "SCRAM");
}

#[test]
fn of_a_chain_of_waits_the_last_one_points_at_the_fault() {
    let desk = Desk::new();
    let log = |host: &str, program: &str, late: u32, said: &str| {
        let line = |second: u32, said: &str| {
            format!("2024-06-08T10:{:02}:{:02}+00:00 {host} {program}[7]: {said}\n", second / 60, second % 60)
        };
        let usual = (0..1800).step_by(30).map(|second| line(second, "done"));
        let waits = (1800 + late..1900).step_by(5).map(|second| line(second, said));
        desk.file(&format!("b/{host}/var/log/syslog"), usual.chain(waits).collect::<String>());
    };
    log("elm", "till", 0, "ERROR query to oak:6432 timed out");
    let left = "LOG S-0x55d0: shop/web@192.0.2.9:5432 closing because: client disconnect while server was not ready";
    log("oak", "pgbouncer", 8, left);
    desk.file("b/oak/etc/hosts", "192.0.2.8 oak\n");
    says(&desk.column(&["incidents", "b"], "title")[0], "192.0.2.9:5432 does not answer pgbouncer");
}
