//! What looks like planned work or a client's slip, and is none.

use crate::quiet_host::{from, host, titles};
use crate::support::*;

#[test]
fn an_exit_on_sigterm_is_orderly_only_where_systemd_was_stopping_it() {
    let ending = |second: u32| {
        [
            (second, "systemd[1]", "till.service: Main process exited, code=exited, status=143/n/a"),
            (second, "systemd[1]", "till.service: Failed with result 'exit-code'."),
            (second + 5, "systemd[1]", "Started till.service - The till."),
        ]
    };
    assert_eq!(titles(ending(3600).into_iter().chain([(3598, "systemd[1]", "Stopping The till...")])), [""; 0]);
    says(&titles((3600..7200).step_by(50).flat_map(ending))[0], "till");
}

#[test]
fn a_failed_reload_is_no_exit() {
    let reload = [
        (10, "nginx[5]", "started"),
        (3600, "systemd[1]", "Reloading nginx.service - A web server..."),
        (3600, "systemd[1]", "nginx.service: Control process exited, code=exited, status=1/FAILURE"),
    ];
    assert!(!titles(reload).concat().contains("nginx on elm exited"));
}

#[test]
fn a_host_that_dies_after_a_dump_of_its_tasks_has_crashed_and_one_that_was_told_to_has_not() {
    let titles = |action: &'static str| {
        let lines = [
            (3600, "sudo", "ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/tee /proc/sysrq-trigger"),
            (3600, "kernel", action),
            (4200, "kernel", "[    0.000000] Linux version 5.15.0-100-generic"),
        ];
        host(lines, 3601..4230).column(&["incidents", "b"], "title")
    };
    says(&titles("sysrq: Show Blocked State")[0], "crashed");
    assert_eq!(titles("sysrq: Trigger a crash"), [""; 0]);
}

#[test]
fn a_chore_is_known_by_its_whole_name_and_excused_only_for_a_missed_call() {
    assert_eq!(titles(from(3600, "ubuntu-proxy[7]", "error: dial tcp 192.0.2.9:5432: connection refused")).len(), 1);
    assert_eq!(titles(from(3600, "snapd[7]", "error: start of snap.till.service failed with exit status 1")).len(), 1);
}

#[test]
fn a_failed_handshake_is_the_servers_fault_where_it_lacks_its_certificate() {
    let said = "[error] 7#7: *9 cannot load certificate \"/etc/ssl/a.crt\": Permission denied while SSL handshaking, client: 192.0.2.7";
    says(&titles(from(3600, "nginx[7]", said))[0], "nginx");
}

#[test]
fn a_later_complaint_of_the_kernel_does_not_explain_a_remote_outage() {
    let missed = from(3600, "billing[7]", "error: dial tcp 192.0.2.9:5432: connect: connection refused");
    let full = from(3840, "kernel", "EXT4-fs warning (device sdb1): ext4_dx_add_entry:2461: Directory index full!");
    assert_eq!(titles(missed.chain(full)).len(), 2);
}

#[test]
fn a_stop_that_someone_ordered_is_not_blamed_on_what_else_systemd_said() {
    let stop = [
        (10, "postgres[5]", "database system is ready to accept connections"),
        (3598, "sudo", "ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/systemctl stop postgresql"),
        (3599, "systemd[1]", "mnt-usb.mount: Unit is bound to inactive unit dev-sdz1.device. Stopping, too."),
        (3600, "systemd[1]", "Stopping postgresql.service - PostgreSQL..."),
        (3600, "postgres[5]", "LOG:  received fast shutdown request"),
    ];
    let missed = from(3602, "billing[7]", "error: dial tcp 127.0.0.1:5432: connect: connection refused");
    says(&titles(missed.chain(stop))[0], "stopped");
}

#[test]
fn a_cluster_in_which_many_objects_stay_degraded_has_failed() {
    let line = |time: &str, said: &str| format!("2024-06-08T{time}.000000+0000 mon.a (mon.0) 1 : cluster {said}\n");
    let degraded = "Degraded data redundancy: 9000/30000 objects degraded (30.000%), 90 pgs degraded";
    let log = [
        line("10:00:00", "[INF] overall HEALTH_OK"),
        line("11:00:00", &format!("[WRN] Health check failed: {degraded} (PG_DEGRADED)")),
        line("12:00:00", &format!("[WRN] overall HEALTH_WARN {degraded}")),
    ];
    says(&Desk::new().file("b/var/log/ceph/ceph.log", log.concat()).column(&["incidents", "b"], "title")[0], "ceph");
}

#[test]
fn a_title_keeps_a_secret_that_follows_a_rules_words() {
    let said =
        "ERROR CertificateGenerationException: Could not sign the certificate request with passphrase: Pb4d0r3xyz";
    let titles = titles(from(3600, "octavia-worker[5]", said));
    says(&titles[0], "Octavia");
    assert!(!titles[0].contains("Pb4d0r3xyz"), "{titles:?}");
}

#[test]
fn a_daemon_that_was_stopped_and_then_failed_its_one_start_has_failed() {
    let lines = [
        (10, "apache2[5]", "AH00489: Apache/2.4.62 configured -- resuming normal operations"),
        (3600, "apache2[5]", "AH00491: caught SIGTERM, shutting down"),
        (3602, "apachectl[9]", "(98)Address already in use: AH00072: make_sock: could not bind to address [::]:8080"),
    ];
    let incidents = host(lines, 0..0).rows(&["incidents", "b"]);
    says(&text(&incidents[0]["cause"]["text"]), "Address already in use");
}

#[test]
fn a_proxy_whose_log_ends_and_that_ps_lacks_is_down_though_no_client_says_so() {
    let titles = |running: &str| {
        let lines = [(10, "nginx[5]", "start worker processes"), (7100, "nginx[5]", "[notice] 5#5: reopening logs")];
        let ps = format!(
            "USER PID %CPU %MEM VSZ RSS TTY STAT START TIME COMMAND\nroot 5 0.0 0.0 14356 10012 ? Ss 10:00 0:00 {running}\n"
        );
        host(lines, 0..0).file("b/sos_commands/process/ps_auxwww", ps).column(&["incidents", "b"], "title")
    };
    assert_eq!(titles("nginx: master process /usr/sbin/nginx"), [""; 0]);
    says(&titles("/usr/sbin/cron")[0], "nginx");
}

#[test]
fn a_proxy_loses_the_old_leader_as_planned_only_in_an_ordered_switchover() {
    let handover = [
        (3603, "haproxy[6]", "Server rw/pg-1 is DOWN, reason: Layer7 wrong status, code: 503, check duration: 2ms."),
        (3608, "haproxy[6]", "Server rw/pg-2 is UP, reason: Layer7 check passed, code: 200, check duration: 2ms."),
    ];
    let order = (3600, "sudo", "dba : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/patronictl switchover --force");
    assert_eq!(titles(handover.into_iter().chain([order])), [""; 0]);
    says(&titles(handover)[0], "rw/pg-1");
    let successor_dies = (3615, "haproxy[6]", "Server rw/pg-2 is DOWN, reason: Layer4 connection problem");
    assert_eq!(titles(handover.into_iter().chain([order, successor_dies])).len(), 1);
}

#[test]
fn a_metrics_agent_that_misses_a_tool_and_guessed_passwords_are_no_failures() {
    let guess = "pam_unix(sshd:auth): authentication failure; logname= uid=0 euid=0 tty=ssh rhost=192.0.2.9  user=root";
    assert_eq!(titles(from(3600, "telegraf[8]", "E! [inputs.smart] Error in plugin: smartctl not found")), [""; 0]);
    assert_eq!(titles(from(3600, "sshd[3]", guess)), [""; 0]);
    says(&titles(from(3600, "telegraf[8]", "E! Error: write /var/lib/a: no space left on device"))[0], "No space");
    says(&titles(from(3600, "telegraf[8]", "E! [agent] Error writing to outputs: 401 Unauthorized"))[0], "telegraf");
}

#[test]
fn a_programs_io_error_gives_way_to_the_kernels_word_on_the_device() {
    let lines = [
        (3600, "kernel", "XFS (dm-4): Corruption of in-memory data (0x8) detected. Shutting down filesystem."),
        (3601, "till[9]", "FATAL /srv/till/journal: fdatasync: Input/output error"),
        (3602, "systemd[1]", "till.service: Main process exited, code=dumped, status=6/ABRT"),
    ];
    let missed = from(3610, "shop[4]", "ERROR till: connection refused");
    says(&titles(lines.into_iter().chain(missed))[0], "dm-4");
}

#[test]
fn a_proxy_that_misses_an_unnamed_server_leads_to_the_web_server_that_failed_to_start() {
    let desk = host(
        [
            (10, "nginx[5]", "started"),
            (3600, "systemd[1]", "Stopping nginx.service - A web server..."),
            (
                3601,
                "nginx[8]",
                "nginx: [emerg] SSL_CTX_use_PrivateKey(\"/etc/a.key\") failed (SSL: key values mismatch)",
            ),
            (3601, "systemd[1]", "nginx.service: Failed with result 'exit-code'."),
        ],
        0..0,
    );
    let missed =
        "2024-06-08T11:00:06+00:00 fir haproxy[6]: Server app/one is DOWN, reason: Layer4 connection problem\n";
    desk.file("c/var/log/syslog", format!("2024-06-08T10:00:00+00:00 fir haproxy[6]: Proxy app started.\n{missed}"));
    let titles = desk.column(&["incidents", "b", "c"], "title");
    assert!(titles.len() == 1 && titles[0].contains("its key"), "{titles:?}");
}

#[test]
fn three_wrong_passwords_are_a_slip_and_a_login_that_stays_refused_is_a_failure() {
    let refused = || from(3600, "postgres[8]", "FATAL:  password authentication failed for user \"shop\"");
    let goes_on = || from(0, "postgres[8]", "LOG:  checkpoint complete");
    assert_eq!(titles(goes_on().chain(refused().take(3))), [""; 0]);
    says(&titles(goes_on().chain(refused()))[0], "shop");
    let pull = "E0608 11:59:10.000000 7 a.go:1] Failed to pull image \"a/b:1\": unauthorized: authentication required";
    says(&titles(from(0, "kubelet[7]", "synced").chain(from(7150, "kubelet[7]", pull).take(2)))[0], "image");
}

#[test]
fn a_backend_that_a_paused_juju_unit_takes_out_is_no_failure() {
    let down = (1205, "haproxy[4]", "Server cinder_api/cinder-0 is DOWN, reason: Layer4 connection problem");
    let up = (1900, "haproxy[4]", "Server cinder_api/cinder-0 is UP, reason: Layer4 check passed");
    let failures = |unit: &str| {
        let desk = host([down, up], 0..0);
        let paused = "status-set: maintenance: Paused. Use 'resume' action to resume normal service.";
        let line = format!("2024-06-08 10:20:00 INFO unit.cinder/{unit}.juju-log server.go:325 {paused}\n");
        desk.file(&format!("b/var/log/juju/unit-cinder-{unit}.log"), line);
        desk.column(&["incidents", "b"], "title").len()
    };
    assert_eq!([failures("0"), failures("1")], [0, 1]);
}

#[test]
fn placement_groups_that_peer_for_seconds_are_no_failure() {
    let inactive = "cluster [WRN] Health check failed: Reduced data availability: 2 pgs inactive (PG_AVAILABILITY)";
    let cleared =
        "cluster [INF] Health check cleared: PG_AVAILABILITY (was: Reduced data availability: 2 pgs inactive)";
    let failures = |end| titles([(1200, "ceph-mon[4]", inactive), (end, "ceph-mon[4]", cleared)]).len();
    assert_eq!([failures(1206), failures(1500)], [0, 1]);
}

#[test]
fn a_deadlock_that_is_retried_in_a_request_that_succeeds_is_no_failure() {
    let failures = |status: u16| {
        let request = |number: u32| {
            let head = format!("2024-06-08 11:{:02}:{:02}.000 7", number / 4, number % 4 * 15);
            let context =
                format!("[req-{number:08}-0000-4000-8000-000000000000 {0} {0} - default default]", "a".repeat(32));
            format!(
                "{head} WARNING oslo_db.api {context} Performing DB retry: Deadlock found when trying to get lock\n\
                 {head} INFO placement.requestlog {context} 10.0.0.1 \"PUT /allocations/1\" status: {status} len: 0\n"
            )
        };
        let (desk, start) = (host([], 0..0), "2024-06-08 10:00:00.000 7 INFO placement.wsgi [-] Serving\n");
        desk.file(
            "b/var/log/placement/placement-api.log",
            start.to_owned() + &(0..20).map(request).collect::<String>(),
        );
        desk.column(&["incidents", "b"], "title").len()
    };
    assert_eq!([failures(204), failures(500)], [0, 1]);
}

#[test]
fn a_proxy_misses_a_node_as_planned_while_that_is_in_standby() {
    let away = [
        (3608, "haproxy[6]", "Server api/oak is DOWN, reason: Layer4 connection problem"),
        (4100, "haproxy[6]", "Server api/oak is UP, reason: Layer7 check passed, code: 200, check duration: 2ms."),
    ];
    let after = |command| titles(away.into_iter().chain([(3600, "sudo", command)])).len();
    assert_eq!(after("ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/sbin/pcs node standby oak"), 0);
    assert_eq!(after("ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/sbin/pcs node standby ash"), 1);
}

/// A line of a user's request, whose ID ends in `request`.
fn in_request(time: &str, level: &str, request: u32, said: &str) -> String {
    let (user, project) = ("1".repeat(32), "2".repeat(32));
    let context =
        format!("[None req-4255cdfb-c85c-4d1c-aa12-a692d478{request:04} {user} {project} - - default default]");
    format!("2024-06-08 {time}.000 7 {level} app.api {context} {said}\n")
}

fn failures_in(file: &str, lines: impl Fn(u32, &str) -> String) -> usize {
    let minute = |minute: u32| {
        let time = format!("10:{minute:02}:00");
        in_request(&time, "INFO", 9000 + minute, "done") + &lines(minute, &time)
    };
    Desk::new().file(file, (0..60).map(minute).collect::<String>()).rows(&["incidents", "b"]).len()
}

#[test]
fn a_lone_error_is_the_clients_where_its_request_was_refused_for_its_content() {
    let failures = |status: u16| {
        let answer =
            format!("192.0.2.7 - - [08/Jun/2024 10:30:00] \"PUT /v2/images/a/file HTTP/1.1\" {status} 412 2.1");
        let upload = |time: &str| {
            in_request(time, "ERROR", 1, "Image format qcow2 does not match the declared format")
                + &in_request(time, "INFO", 1, &answer).replace("app.api", "eventlet.wsgi.server")
        };
        failures_in("b/var/log/glance/api.log", |minute, time| if minute == 30 { upload(time) } else { String::new() })
    };
    assert_eq!([failures(415), failures(403)], [0, 1]);
}

#[test]
fn a_reason_at_info_is_a_failure_where_it_stops_one_request_after_another() {
    let failures = |request: fn(u32) -> u32| {
        let refusal = |minute: u32, time: &str| {
            let line = in_request(time, "INFO", request(minute), "signal failed: Request limit exceeded");
            if minute >= 40 && minute.is_multiple_of(3) { line } else { String::new() }
        };
        failures_in("b/var/log/heat/heat-engine.log", refusal)
    };
    assert_eq!([failures(|minute| minute), failures(|_| 1)], [1, 0]);
}

fn complaints(seconds: std::ops::Range<u32>, said: &'static str) -> impl Iterator<Item = crate::quiet_host::Line> {
    seconds.step_by(10).map(move |second| (second, "till[9]", said)).chain(from(0, "till[9]", "INFO served"))
}

#[test]
fn a_complaint_that_passed_soon_and_cost_nothing_is_minor() {
    let said = "ERROR cannot renew the lease, retrying: not enough voting members";
    assert_eq!(titles(complaints(3600..3660, said)), [""; 0]);
    assert_eq!(titles(complaints(3600..3660, "ERROR checkout failed: column tax does not exist")).len(), 1);
    assert_eq!(titles(complaints(3600..4200, said)).len(), 1);
    assert_eq!(titles(complaints(7100..7160, said)).len(), 1);
    assert_eq!(titles(complaints(3600..3660, "ERROR dial tcp 192.0.2.9:5432: connection refused")).len(), 1);
}

#[test]
fn retries_that_end_in_an_error_have_not_passed() {
    let retries = || complaints(3600..3700, "WARNING cannot start the job: there is no available device for it");
    let end = (3710, "till[9]", "ERROR giving up on the job: there is no available device for it");
    assert_eq!([titles(retries()).len(), titles(retries().chain([end])).len()], [0, 1]);
}

#[test]
fn an_osd_that_marks_itself_down_was_stopped_in_order() {
    let how = |said: &str| {
        let line =
            |time: &str, said: &str| format!("2024-06-08T{time}.000000+0000 mon.a (mon.0) 1 : cluster [INF] {said}\n");
        let log = line("10:00:00", said) + &line("10:00:24", "osd.6 [v2:192.0.2.9:6800/1] boot");
        Desk::new().file("b/var/log/ceph/ceph.log", log).column(&["history", "b"], "how")
    };
    assert_eq!(how("osd.6 marked itself down and dead"), ["stopped"]);
    assert_eq!(how("osd.6 failed (root=default,host=stor-2) (2 reporters)"), ["unreachable"]);
}

#[test]
fn a_pool_that_replaces_a_dead_connection_has_lost_no_request() {
    let failures = |said: &'static str| {
        let error = "DBConnectionError: (2013, 'Lost connection to MySQL server during query')";
        let lost = |minute: u32, time: &str| {
            if minute == 30 { in_request(time, "ERROR", 1, &format!("{said}: {error}")) } else { String::new() }
        };
        failures_in("b/var/log/nova/nova-api.log", lost)
    };
    assert_eq!([failures("Database connection was found disconnected; reconnecting"), failures("Unexpected")], [0, 1]);
}

#[test]
fn what_is_a_slip_or_a_race_now_and_then_is_a_failure_where_it_never_stops() {
    for said in [
        "WARNING cannot open the database: Login failed for user 'reports', whose password has expired",
        "ERROR Database connection was found disconnected; reconnecting: Lost connection to MySQL server",
        "ERROR forbidden: unable to create new content in namespace shop because it is being terminated",
    ] {
        assert_eq!(titles(from(3600, "invoice-exporter[9]", said)).len(), 1, "{said}");
    }
}

#[test]
fn work_that_is_skipped_all_the_time_is_no_failure() {
    assert_eq!(titles(from(3600, "till[9]", "INFO Skipping the sync because nothing has changed")), [""; 0]);
}

#[test]
fn failed_handshakes_are_a_failure_only_once_they_go_on_for_longer_than_a_scan() {
    let refused =
        "ERROR closing AMQP connection <0.9.0> (192.0.2.7:50793 -> 192.0.2.1:5672): {handshake_timeout,handshake}";
    let until =
        |end: u32| crate::quiet_host::titles((3600..end).step_by(5).map(|second| (second, "rabbitmq[7]", refused)));
    assert!(until(3800).is_empty());
    let lasting = until(7200);
    assert!(lasting.len() == 1 && !lasting[0].contains("fails the calls of rabbitmq"), "{lasting:?}");
}

#[test]
fn a_backend_is_as_planned_as_its_servers_stop_until_that_says_it_is_ready() {
    let titles = |ready: u32| {
        titles([
            (10, "mariadbd[4]", "ready for connections"),
            (3600, "mariadbd[4]", "Normal shutdown"),
            (3603, "haproxy[7]", "Server galera/elm is DOWN, reason: Layer4 connection problem"),
            (3660, "mariadbd[5]", "Starting MariaDB 10.6"),
            (ready, "mariadbd[5]", "ready for connections"),
            (3960, "haproxy[7]", "Server galera/elm is UP, reason: Layer7 check passed"),
        ])
    };
    assert_eq!(titles(3955), [""; 0]);
    assert_eq!(titles(3665).len(), 1);
}

#[test]
fn an_error_that_ends_in_404_is_a_clients_slip_unless_it_keeps_coming() {
    let failures = |times: usize| {
        let request = |number: usize| {
            let start = format!("2024-06-08 10:{:02}:00.000 7", number * 2);
            let context = format!("[req-{number:08}-0000-4000-8000-000000000000 ana shop - default default]");
            format!(
                "{start} ERROR heat.wsgi {context} The stack could not be read\n{start} INFO eventlet.wsgi.server {context} 10.0.0.9 - - \"GET /v1/stacks/a HTTP/1.1\" 404 215 0.04\n"
            )
        };
        let desk = host([], 0..0);
        desk.file("b/var/log/heat/heat-api.log", (10..10 + times).map(request).collect::<String>());
        desk.rows(&["incidents", "b"]).len()
    };
    assert_eq!([failures(4), failures(15)], [0, 1]);
}

#[test]
fn a_task_that_was_tried_again_each_time_and_then_left_in_peace_is_no_failure() {
    let failures = |retries: usize| {
        let attempt = |(number, second): (usize, u32)| {
            let error = format!(
                "[2024-06-08 10:50:{second:02},000: ERROR/ForkPoolWorker-1] the receipt was not sent\n\
                 Traceback (most recent call last):\n  File \"/srv/mail.py\", line 7, in send\nValueError: the provider is busy\n"
            );
            let retry =
                format!("[2024-06-08 10:50:{second:02},100: INFO/ForkPoolWorker-1] Task send retry: Retry in 10s\n");
            error + if number < retries { &retry } else { "" }
        };
        let log: String = [0, 10, 20].into_iter().enumerate().map(attempt).collect();
        let desk = crate::quiet_host::host([], 0..0);
        desk.file(
            "b/var/log/celery/worker.log",
            log + "[2024-06-08 11:30:00,000: INFO/MainProcess] Task send succeeded\n",
        );
        desk.rows(&["incidents", "b"]).len()
    };
    assert_eq!([failures(3), failures(2)], [0, 1]);
}

#[test]
fn a_job_that_has_nothing_to_do_on_a_standby_has_not_failed_whatever_its_exit_status() {
    let titles = |said: &'static str| {
        let exit = "dump.service: Main process exited, code=exited, status=3/NOTIMPLEMENTED";
        titles((600..7200).step_by(1800).flat_map(|second| [(second, "dump[7]", said), (second, "systemd[1]", exit)]))
    };
    assert_eq!(titles("ERROR: this host is a standby, nothing to do"), [""; 0]);
    says(&titles("ERROR: /mnt/data is not mounted, nothing to do")[0], "dump");
}

#[test]
fn a_vault_standby_is_not_down_and_another_server_that_answers_429_is() {
    let titles = |down| titles([(10, "haproxy[4]", "Proxy started."), (3600, "haproxy[4]", down)]);
    assert_eq!(titles("Server vault/oak is DOWN, reason: Layer7 wrong status, code: 429"), [""; 0]);
    says(&titles("Server vault/oak is DOWN, reason: Layer7 wrong status, code: 503")[0], "vault");
    says(
        &titles("Server vault/oak is DOWN, reason: Layer7 wrong status, code: 429. 0 active and 0 backup")[0],
        "vault",
    );
    says(&titles("Server till/oak is DOWN, reason: Layer7 wrong status, code: 429")[0], "till");
}

#[test]
fn an_init_container_may_exit_until_its_pod_first_starts() {
    let titles = |log: &str, other: &str| {
        let back_off = "E0608 11:00:00.0 7 pod_workers.go:1298] \"Error syncing pod, skipping\" err=\"failed to \
            StartContainer for wait with CrashLoopBackOff: back-off 10s restarting failed container=wait\" pod=\"shop/web-1\"";
        let desk = host((3600..3660).step_by(12).map(|second| (second, "kubelet[7]", back_off)), 0..0);
        let served = (2..59).map(|minute| format!("2024-06-08T11:{minute:02}:00Z stdout F served a page\n"));
        desk.file(&format!("b/var/log/pods/shop_web-1_5c1e/web/{log}"), served.collect::<String>());
        desk.file("b/var/log/pods/shop_web-1_5c1e/wait/3.log", format!("2024-06-08T{other}:00Z stdout F began\n"));
        desk.column(&["incidents", "b"], "title")
    };
    assert_eq!(titles("0.log", "11:01"), [""; 0]);
    says(&titles("4.log", "11:01")[0], "shop/web-1");
    says(&titles("0.log", "10:01")[0], "shop/web-1");
}

#[test]
fn servers_may_leave_their_pool_for_minutes_if_they_take_turns() {
    let titles = |outages: &[(&str, u32, u32, u32)]| {
        let lines = outages.iter().flat_map(|&(server, down, up, left)| {
            let lost = format!(
                "Server web/{server} is DOWN, reason: Layer4 timeout. {left} active and 0 backup servers left."
            );
            [(down, "haproxy[4]", &*lost.leak()), (up, "haproxy[4]", format!("Server web/{server} is UP").leak())]
        });
        titles(lines)
    };
    assert_eq!(titles(&[("oak", 3600, 3750, 2), ("ash", 3800, 3950, 2)]), [""; 0]);
    for outages in [
        &[("oak", 3600, 4800, 2)][..],
        &[("oak", 3600, 3750, 0)],
        &[("oak", 3600, 3750, 2), ("ash", 3605, 3750, 1)],
        &[("oak", 3600, 3750, 2), ("oak", 4600, 4750, 2)],
    ] {
        says(&titles(outages)[0], "backend web/");
    }
}

#[test]
fn a_controller_may_miss_its_own_deleted_object_and_no_other() {
    let titles = |said| titles(from(3600, "manager[7]", said));
    let own = r#"ERROR "Reconciler error" err="machines.x.io \"m-1\" not found" controller="machine" name="m-1""#;
    let other = r#"ERROR "Reconciler error" err="machinesets.x.io \"m-1\" not found" controller="machine" name="m-1""#;
    assert_eq!(titles(own), [""; 0]);
    says(&titles(other)[0], "not found");
}

#[test]
fn a_program_may_retry_for_a_minute_after_its_start_and_not_where_only_its_log_begins() {
    let titles = |first: &'static str| {
        let missed = "ERROR dial tcp 192.0.2.9:5432: connection refused, retrying";
        let waits = (3620..3670).step_by(7).map(|second| (second, "till[7]", missed));
        titles(waits.chain([(3600, "till[7]", first)]).chain(from(3700, "till[7]", "INFO served an order")))
    };
    assert_eq!(titles("INFO Starting server in PID 7"), [""; 0]);
    says(&titles("INFO served an order")[0], "does not answer till");
}
