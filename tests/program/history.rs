//! Periods and edges, on small systems whose truth is known by construction.

use std::fs;

use serde_json::Value;

use crate::support::*;

pub fn syslog(time: &str, host: &str, program: &str, message: &str) -> String {
    format!("2024-06-08T{time}+00:00 {host} {program}: {message}\n")
}

/// One record every five seconds, between two seconds after 10:00.
fn every_five(seconds: std::ops::Range<u32>, host: &str, program: &str, message: &str) -> String {
    let at = |second| syslog(&format!("10:{:02}:{:02}", second / 60, second % 60), host, program, message);
    seconds.step_by(5).map(at).collect()
}

/// `WHAT NAME HOW START END` for each, with times of day.
fn periods(desk: &Desk, arguments: &[&str]) -> Vec<String> {
    let time = |time: &Value| time.as_str().map_or("-".to_owned(), |time| time[11..19].to_owned());
    let told = |row: &Value| {
        let [what, name, how] = ["what", "name", "how"].map(|field| text(&row[field]));
        format!("{what} {name} {how} {} {}", time(&row["start"]), time(&row["end"]))
    };
    desk.rows(&[&["history"], arguments].concat()).iter().map(told).collect()
}

fn culprit(desk: &Desk, bundles: &[&str]) -> Vec<String> {
    let first = &desk.rows(&[&["incidents"], bundles].concat())[0];
    first["subject"].as_array().unwrap().iter().map(|thing| text(&thing["name"])).collect()
}

#[test]
fn a_start_with_no_stop_is_a_crash_and_one_after_a_stop_is_not() {
    let story = |stop: &str| {
        let desk = Desk::new();
        let log = every_five(0..60, "db-1", "postgres[7]", "LOG:  checkpoint complete")
            + stop
            + &syslog("10:01:30", "db-1", "postgres[9]", "LOG:  starting PostgreSQL 15.4 on x86_64")
            + &syslog("10:01:32", "db-1", "postgres[9]", "LOG:  database system is ready to accept connections");
        periods(desk.file("b/var/log/syslog", log), &["b"])
    };
    assert_eq!(story(""), ["down postgres crashed 10:00:55 10:01:32"]);
    let stop = syslog("10:01:00", "db-1", "postgres[7]", "LOG:  received fast shutdown request");
    assert_eq!(story(&stop), ["down postgres stopped 10:01:00 10:01:32"]);
}

#[test]
fn a_server_that_gives_up_on_its_recovery_was_not_stopped() {
    let desk = Desk::new();
    let last_words = [
        "PANIC:  could not write to file \"pg_wal/xlogtemp.9\": No space left on device",
        "LOG:  server process (PID 9) was terminated by signal 6: Aborted",
        "LOG:  database system was not properly shut down; automatic recovery in progress",
        "LOG:  database system is shut down",
    ];
    let log = every_five(0..60, "db-1", "postgres[7]", "LOG:  checkpoint complete")
        + &last_words.map(|line| syslog("10:01:00", "db-1", "postgres[7]", line)).concat();
    assert_eq!(periods(desk.file("b/var/log/syslog", log), &["b"]), ["down postgres killed 10:01:00 -"]);
}

#[test]
fn a_quiet_log_is_no_outage() {
    let desk = Desk::new();
    let log = every_five(0..60, "app-1", "shop[7]", "order taken")
        + &every_five(1800..1860, "app-1", "shop[7]", "order taken");
    assert_eq!(periods(desk.file("b/var/log/syslog", log), &["b"]), [""; 0]);
}

#[test]
fn a_health_line_is_a_state_from_the_first_line_on() {
    let desk = Desk::new();
    let warning = "overall HEALTH_WARN Reduced data availability: 9 pgs inactive";
    let log = every_five(0..60, "mon-1", "ceph-mon[7]", warning)
        + &syslog("10:02:00", "mon-1", "ceph-mon[7]", "overall HEALTH_OK");
    let found = periods(desk.file("b/var/log/syslog", log), &["b"]);
    assert!(found.contains(&"down ceph placement groups unavailable 10:00:00 10:02:00".to_owned()), "{found:?}");
}

#[test]
fn a_stop_names_who_ordered_it_and_the_filters_and_trace_agree() {
    let desk = Desk::new();
    let log = every_five(0..30, "app-1", "shop[7]", "order taken")
        + &syslog(
            "10:00:30",
            "app-1",
            "sudo",
            "ann : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/systemctl restart shop",
        )
        + &syslog("10:00:31", "app-1", "shop[7]", "Caught SIGTERM, stopping")
        + &syslog("10:00:50", "app-1", "shop[8]", "listening on 10.0.0.7:8080");
    desk.file("b/var/log/syslog", log);
    assert_eq!(periods(&desk, &["b"]), ["changed shop command 10:00:30 -", "down shop stopped 10:00:31 10:00:50"]);
    assert_eq!(desk.column(&["history", "b"], "by"), ["ann", "ann"]);
    assert_eq!(periods(&desk, &["--host=db-*", "b"]), [""; 0]);
    says(&desk.run(&["trace", "shop", "b"]).out, "shop on app-1 was stopped by ann, and was down for 19");
}

#[test]
fn the_labs_outages_have_their_true_ends() {
    let desk = Desk::new();
    let found = periods(&desk, &[KUBERNETES]);
    assert_eq!(found.iter().filter(|period| period.contains(" deleted ")).count(), 13);
    assert!(found.contains(&"degraded etcd defragmented 09:41:13 09:41:27".to_owned()), "{found:?}");
    assert!(found.contains(&"down kube-controller-manager exited 09:41:16 09:41:22".to_owned()), "{found:?}");
}

/// `store` on db-2 exits while `cache` on db-1 does too, and the shop misses one address.
fn two_suspects(address: &str) -> Desk {
    let desk = Desk::new();
    for (host, program) in [("db-1", "cache"), ("db-2", "store")] {
        let exit = format!("{program}.service: Main process exited, code=exited, status=1/FAILURE");
        let log =
            every_five(0..60, host, &format!("{program}[7]"), "tick") + &syslog("10:01:00", host, "systemd[1]", &exit);
        desk.file(&format!("{host}/var/log/syslog"), log).file(&format!("{host}/etc/hostname"), host);
    }
    let refused = format!("ERROR checkout failed: dial tcp {address}: connect: connection refused");
    let log = every_five(0..60, "app-1", "shop[7]", "order taken") + &every_five(62..200, "app-1", "shop[7]", &refused);
    desk.file("app-1/var/log/syslog", log).file("app-1/etc/hostname", "app-1");
    desk
}

fn listens(desk: &Desk, host: &str, program: &str, address: &str, port: u16) {
    let sockets = format!(
        "Netid State Recv-Q Send-Q Local Address:Port Peer Address:Port Process\n\
         tcp LISTEN 0 128 *:{port} *:* users:((\"{program}\",pid=7,fd=3))\n"
    );
    let family = if address.contains(':') { "inet6" } else { "inet" };
    desk.file(&format!("{host}/sos_commands/networking/ss_-peaonmi"), sockets).file(
        &format!("{host}/sos_commands/networking/ip_-o_addr"),
        format!("2: eth0    {family} {address}/24 scope global eth0\n"),
    );
}

#[test]
fn an_address_leads_to_its_listener_in_another_bundle() {
    for (other, own, called) in [("10.0.0.1", "10.0.0.2", "10.0.0.2:7000"), ("fd00::1", "fd00::2", "[fd00::2]:7000")] {
        let desk = two_suspects(called);
        listens(&desk, "db-1", "cache", other, 7000);
        listens(&desk, "db-2", "store", own, 7000);
        assert_eq!(culprit(&desk, &["app-1", "db-1", "db-2"]), ["store", "db-2"], "{called}");
    }
}

#[test]
fn a_moved_address_leads_to_whoever_held_it_then() {
    let desk = two_suspects("10.0.0.200:7000");
    for (host, program, time, address) in
        [("db-1", "cache", "10:05:00", "10.0.0.1"), ("db-2", "store", "09:50:00", "10.0.0.2")]
    {
        listens(&desk, host, program, address, 7000);
        let claim = syslog(time, host, "IPaddr2[3]", "INFO: Adding inet address 10.0.0.200/24 to device eth0");
        desk.file(&format!("{host}/var/log/messages"), claim);
    }
    assert_eq!(culprit(&desk, &["app-1", "db-1", "db-2"]), ["store", "db-2"]);
}

#[test]
fn settings_that_cannot_be_read_are_named_and_their_secrets_stay_out() {
    let desk = two_suspects("10.0.0.2:7000");
    desk.file("app-1/etc/haproxy/haproxy.cfg", "server lost\n")
        .file("app-1/etc/shop/shop.conf", "database = mysql://shop:hunter22@10.0.0.2:7000/shop\n");
    let ran = desk.run(&["report", "--json", "app-1", "db-2"]);
    says(&ran.err, "etc/haproxy/haproxy.cfg");
    assert!(!ran.out.contains("hunter22") && ran.out.contains("10.0.0.2:7000"), "{}", ran.out);
}

#[test]
fn users_add_a_program_of_their_own() {
    let desk = Desk::new();
    let log = syslog("10:00:00", "app-1", "till[7]", "closing the drawer")
        + &syslog("10:00:40", "app-1", "till[7]", "drawer open");
    desk.file("b/var/log/syslog", log).file(
        "till.toml",
        "[[program]]\nname = 'till'\nnames = ['till']\n\
         [[program.says]]\nmeans = 'stop'\ntext = ['closing the drawer']\nsample = 'closing the drawer'\n\
         [[program.says]]\nmeans = 'ready'\ntext = ['drawer open']\nsample = 'drawer open'\n",
    );
    assert_eq!(periods(&desk, &["b"]), [""; 0]);
    assert_eq!(periods(&desk, &["--rules=till.toml", "b"]), ["down till stopped 10:00:00 10:00:40"]);
}

/// What a phrase means shows in the history, once another record has put its thing in the opposite state.
#[test]
fn every_programs_samples_of_going_down_reach_the_history() {
    let (desk, mut expected) = (Desk::new(), Vec::new());
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/knowledge/programs/builtin")).unwrap() {
        let programs: Value = toml::from_str(&fs::read_to_string(file.unwrap().path()).unwrap()).unwrap();
        for program in programs["program"].as_array().unwrap() {
            let tag = format!("{}[1]", program["names"][0].as_str().unwrap_or("any"));
            let shows = |phrase: &&Value| {
                let means = ["stop", "exit", "unit-failed", "down", "degraded", "defrag-start", "reload", "deletion"];
                means.contains(&&*text(&phrase["means"])) && phrase["needs_witness"] != true
            };
            for phrase in program["says"].as_array().into_iter().flatten().filter(shows) {
                let (host, sample) = (format!("host{}", expected.len()), text(&phrase["sample"]));
                desk.file(&format!("{host}/var/log/syslog"), syslog("10:00:00", &host, &tag, &sample));
                expected.push((host, sample));
            }
        }
    }
    assert!(expected.len() > 30);
    expected.retain(|(host, _)| periods(&desk, &[host]).is_empty());
    assert!(expected.is_empty(), "{expected:#?}");
}

#[test]
fn a_node_that_is_missed_while_it_reboots_has_no_outage_of_its_own() {
    let desk = Desk::new();
    let said = |time: &str, host: &str, line: &str| format!("2024-06-08T{time}+00:00 {host} {line}\n");
    let own = [
        ("10:00:00", "systemd[1]: Started Daily clean-up."),
        ("10:10:00", "systemd-logind[7]: System is rebooting."),
        ("10:11:30", "kernel: [    0.000000] Linux version 6.1.0"),
        ("10:20:00", "systemd[1]: Started Daily clean-up."),
    ];
    desk.file("b/wk-2/var/log/syslog", own.map(|(time, line)| said(time, "wk-2", line)).concat());
    desk.file(
        "b/cp-0/var/log/syslog",
        said("10:10:45", "cp-0", "controller[9]: Node wk-2 status is now: NodeNotReady"),
    );
    let told = desk.run(&["history", "b"]).out;
    says(&told, "wk-2 was rebooted");
    assert!(!told.contains("stopped answering"), "{told}");
}

#[test]
fn a_crash_loop_counts_no_refused_start_and_is_not_ended_by_a_silent_restart() {
    let systemd = |time: String, said: &str| syslog(&time, "db-1", "systemd[1]", &format!("shop.service: {said}"));
    let crash = |second: u32| {
        [
            syslog(&format!("10:01:{second}"), "db-1", "shop[9]", "cannot open the ledger"),
            systemd(format!("10:01:{second}"), "Main process exited, code=exited, status=1/FAILURE"),
            systemd(format!("10:01:{second}"), "Failed with result 'exit-code'."),
            systemd(format!("10:01:{}", second + 9), "Scheduled restart job, restart counter is at 1."),
        ]
        .concat()
    };
    let log = every_five(0..60, "db-1", "shop[8]", "sold") + &[10, 20, 30].map(crash).concat();
    let refused = systemd("10:02:30".to_owned(), "Failed with result 'exit-code'.");
    for end in ["", &refused] {
        let desk = Desk::new();
        desk.file("b/var/log/syslog", format!("{log}{end}{}", every_five(200..300, "db-1", "cron[2]", "tick")));
        says(&desk.run(&["history", "b"]).out, "exited 3 times, and is still down");
    }
}

#[test]
fn syslog_with_a_date_and_no_zone_names_its_host_and_program() {
    let desk = Desk::new();
    desk.file(
        "syslog",
        "2024-06-08T10:00:00.000000 db-1 systemd[1]: shop.service: Main process exited, status=1/FAILURE\n",
    );
    says(&desk.run(&["history", "syslog"]).out, "shop.service on db-1 exited");
}

#[test]
fn a_ceph_cluster_is_well_again_when_its_last_check_clears() {
    let desk = Desk::new();
    let said = |time, message| syslog(time, "mon-1", "ceph-mon[7]", &format!("log_channel(cluster) log {message}"));
    let log = said("10:00:00", "[WRN] : Health check failed: 1 osds down (OSD_DOWN)")
        + &said("10:20:00", "[INF] : Health check cleared: OSD_DOWN (was: 1 osds down)")
        + &said("10:20:03", "[WRN] : Health check update: Reduced data availability: 4 pgs down (PG_AVAILABILITY)")
        + &said("10:20:05", "[INF] : Health check cleared: PG_AVAILABILITY (was: 4 pgs down)")
        + &said("10:30:00", "[DBG] : osdmap e12: 3 total, 3 up, 3 in");
    desk.file("b/syslog", log);
    let periods = desk.rows(&["history", "b"]);
    assert!(periods.iter().any(|period| period["name"] == "ceph"), "{periods:#?}");
    assert!(periods.iter().all(|period| period["end"].is_string()), "{periods:#?}");
}

#[test]
fn a_worker_whose_log_ends_is_down_only_if_ps_lacks_it() {
    let story = |command: &str| {
        let desk = Desk::new();
        let log = every_five(0..300, "ctl-1", "cron[3]", "tick")
            + &syslog("10:01:00", "ctl-1", "cinder-scheduler[7]", "volume scheduled");
        let ps = format!(
            "USER PID %CPU %MEM VSZ RSS TTY STAT START TIME COMMAND\nroot 7 0.0 0.1 900 90 ? Ss 09:00 0:01 {command}\n"
        );
        desk.file("b/var/log/syslog", log).file("b/sos_commands/process/ps_auxwww", ps);
        periods(desk.file("b/sos_commands/host/hostname", "ctl-1\n"), &["b"])
    };
    assert_eq!(story("/usr/bin/python3 /usr/bin/cinder-scheduler"), [""; 0]);
    assert_eq!(story("/usr/bin/python3 /usr/bin/cinder-volume"), ["down cinder-scheduler exited 10:01:00 -"]);
}

#[test]
fn an_audit_log_says_who_cordoned_a_node() {
    let entry = |second: u32, body: &str| {
        let time = format!("2024-06-08T10:00:{second:02}.000000Z");
        format!(
            r#"{{"kind":"Event","auditID":"{second}","stage":"ResponseComplete","requestURI":"/api/v1/nodes/wk-1","verb":"patch","user":{{"username":"patcher"}},"objectRef":{{"resource":"nodes"}},"responseStatus":{{"code":200}},"requestObject":{body},"stageTimestamp":"{time}"}}"#
        ) + "\n"
    };
    let log = entry(1, r#"{"metadata":{"labels":{"a":"b"}}}"#) + &entry(2, r#"{"spec":{"unschedulable":true}}"#);
    let desk = Desk::new();
    desk.file("b/var/log/kubernetes/audit.log", log);
    let changes = desk.rows(&["history", "b"]);
    assert!(changes.len() == 1 && changes[0]["by"] == "patcher", "{changes:?}");
    assert_eq!(changes[0]["name"], "wk-1");
}

fn history_of(lines: impl IntoIterator<Item = crate::quiet_host::Line>) -> Vec<String> {
    periods(&crate::quiet_host::host(lines, 0..0), &["b"])
}

#[test]
fn what_a_program_writes_before_the_banner_of_its_first_start_is_no_earlier_run() {
    let start = [(600, "rabbitmq[7]", "Log file opened"), (630, "rabbitmq[7]", "Starting RabbitMQ 3.8.2 on Erlang 22")];
    assert!(history_of(start).is_empty());
    let ran = (300..600).step_by(20).map(|second| (second, "rabbitmq[7]", "accepting a connection"));
    assert_eq!(history_of(ran.chain(start)), ["down rabbitmq crashed 10:10:00 10:10:30"]);
}

#[test]
fn a_hosts_first_boot_follows_no_crash_of_its_installer() {
    let desk = Desk::new();
    let log = syslog("09:59:00", "elm", "curtin[3]", "installed")
        + &syslog("10:00:00", "elm", "kernel", "Linux version 5.15.0-131-generic")
        + &every_five(5..60, "elm", "systemd[1]", "done");
    assert_eq!(periods(desk.file("b/var/log/syslog", log), &["b"]), ["changed elm booted 10:00:00 -"]);
}

#[test]
fn a_quiet_program_that_is_back_at_once_is_not_down_until_its_next_exit() {
    let exit = |second| (second, "systemd[1]", "till.service: Main process exited, code=exited, status=70/SOFTWARE");
    let starts = [100, 601, 2401].map(|second| (second, "till[9]", "opening the drawer"));
    let outages = history_of(starts.into_iter().chain([600, 2400].map(exit)));
    assert_eq!(outages[0], "down till exited 10:10:00 10:10:01");
    assert_eq!(outages.len(), 2);
}

#[test]
fn the_records_of_a_slow_stop_do_not_show_a_program_to_be_back() {
    let ran = (0..640).step_by(10).map(|second| (second, "till[9]", "counting the drawer"));
    let told = [
        (600, "systemd[1]", "Stopping till.service - The till..."),
        (635, "systemd[1]", "Stopped till.service - The till."),
        (3000, "systemd[1]", "Started till.service - The till."),
    ];
    assert_eq!(history_of(ran.chain(told)), ["down till stopped 10:10:00 10:50:00"]);
}

#[test]
fn a_daemon_that_systemd_gave_up_on_is_still_down() {
    let told = |second, said| (second, "systemd[1]", said);
    let lines = [
        told(600, "memcached.service: Main process exited, code=exited, status=1/FAILURE"),
        told(605, "memcached.service: Scheduled restart job, restart counter is at 5."),
        told(605, "Stopped memcached.service - The cache."),
        told(605, "memcached.service: Failed with result 'exit-code'."),
    ];
    assert_eq!(history_of(lines), ["down memcached.service exited 10:10:00 -"]);
}

#[test]
fn a_service_whose_device_never_came_is_down_until_it_starts() {
    let lines = [
        (600, "systemd[1]", "Timed out waiting for device /dev/mapper/data."),
        (600, "systemd[1]", "postgresql.service: Job postgresql.service/start failed with result 'dependency'."),
        (1500, "postgres[9]", "LOG:  database system is ready to accept connections"),
    ];
    assert_eq!(history_of(lines), ["down postgres unavailable 10:10:00 10:25:00"]);
    says(&crate::quiet_host::titles(lines)[0], "/dev/mapper/data did not appear");
}

#[test]
fn a_new_daemon_may_fail_until_its_install_is_done() {
    let failures = |(ran_before, change): (bool, &str)| {
        let dying = |second| {
            let exit = "till.service: Main process exited, code=exited, status=1/FAILURE";
            [(second, "till[9]", "ERROR a driver must be specified"), (second, "systemd[1]", exit)]
        };
        let running = (0..7200).step_by(60).filter(|&second| second > 700 || ran_before && second < 500);
        let lines =
            (600..660).step_by(10).flat_map(dying).chain(running.map(|second| (second, "till[9]", "ready to serve")));
        let desk = crate::quiet_host::host(lines, 0..0);
        desk.file("b/var/log/dpkg.log", format!("2024-06-08 10:09:50 {change} 1.0-1\n"))
            .file("b/etc/hostname", "elm\n");
        desk.rows(&["incidents", "b"]).len()
    };
    let (install, upgrade) = ("install till:amd64 <none>", "upgrade till:amd64 0.9-1");
    assert_eq!([(false, install), (true, install), (false, upgrade)].map(failures), [0, 1, 1]);
}

#[test]
fn a_server_that_hangs_after_its_crash_is_down_until_it_is_restarted() {
    let lines = [
        (600, "systemd[1]", "till.service: Main process exited, code=dumped, status=11/SEGV"),
        (2400, "till[9]", "Received SIGTERM"),
        (2408, "till[9]", "ready to serve"),
    ];
    let ran = (0..600).step_by(30).map(|second| (second, "till[9]", "counting the drawer"));
    assert_eq!(history_of(ran.chain(lines)), ["down till crashed 10:10:00 10:40:08"]);
}

#[test]
fn the_list_of_timers_is_no_log() {
    let desk = Desk::new();
    let row =
        "Sun 2024-06-16 03:10:00 UTC  7 days left Sun 2024-06-02 03:10:00 UTC 6 days ago scrub.timer scrub.service\n";
    desk.file(
        "b/sos_commands/systemd/systemctl_list-timers_--all",
        format!("NEXT  LEFT  LAST  PASSED  UNIT  ACTIVATES\n{}", row.repeat(9)),
    );
    desk.file("b/var/log/syslog", every_five(0..60, "elm", "cron[3]", "tick"));
    assert!(desk.column(&["events", "b"], "time").iter().all(|time| time.starts_with("2024-06-08")));
}

#[test]
fn a_unit_that_systemd_gave_up_on_must_be_started_by_hand() {
    let systemd = |time: &str, said: &str| syslog(time, "elm", "systemd[1]", &format!("till.service: {said}"));
    let attempt = |second: u32| {
        let time = format!("10:05:{second:02}");
        syslog(&time, "elm", "till[9]", "ERROR cannot write /srv/till: no space left on device")
            + &systemd(&time, "Main process exited, code=exited, status=1/FAILURE")
            + &systemd(&time, "Scheduled restart job, restart counter is at 1.")
    };
    let log = every_five(0..290, "elm", "till[8]", "sold")
        + &[0, 10, 20].map(attempt).concat()
        + &systemd("10:05:20", "Start request repeated too quickly.")
        + &systemd("10:05:20", "Failed with result 'exit-code'.")
        + &every_five(330..900, "elm", "cron[2]", "done");
    let desk = Desk::new();
    desk.file("b/var/log/syslog", log);
    says(&desk.run(&["history", "b"]).out, "until systemd gave up restarting it");
    says(&desk.column(&["incidents", "b"], "next")[0], "start it by hand");
    says(&desk.run(&["status", "b"]).out, "failed 1 time");
}

#[test]
fn a_state_that_a_periodic_line_tells_of_first_may_have_begun_earlier() {
    let title = |opening: &str| {
        let line = |minute: u32, level: &str, said: &str| {
            format!("2024-06-08T10:{minute:02}:00.000000+0000 mon.a (mon.0) {minute} : cluster [{level}] {said}\n")
        };
        let inactive = "Reduced data availability: 9 pgs inactive";
        let log = line(0, "WRN", &format!("{opening} {inactive}"))
            + &(1..20)
                .map(|minute| line(minute, "WRN", &format!("overall HEALTH_WARN {inactive}")))
                .collect::<String>()
            + &line(20, "INF", "Health check cleared: PG_AVAILABILITY");
        let desk = Desk::new();
        desk.file("b/var/log/ceph/ceph.log", log);
        desk.run(&["history", "b"]).out
    };
    says(&title("overall HEALTH_WARN"), "were down for at least 20 min");
    says(&title("Health check failed:"), "were down for 20 min");
}

#[test]
fn an_order_that_two_monitors_log_is_one_change() {
    let order = |monitor: &str| {
        format!(
            "2024-06-08T10:00:00.000000+0000 mon.{monitor} (mon.0) 1 : audit [INF] from='client.? 10.0.0.9:0/1' \
             entity='client.admin' cmd=[{{\"prefix\": \"osd pool set\", \"pool\": \"images\"}}]: dispatch\n"
        )
    };
    let desk = Desk::new();
    desk.file("b/var/log/ceph/ceph.audit.log", order("a") + &order("b"));
    assert_eq!(periods(&desk, &["b"]).len(), 1);
}

#[test]
fn the_last_change_of_a_report_may_be_a_command() {
    let desk = Desk::new();
    let command = "ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/rm /etc/till.conf";
    desk.file("b/hostname", "elm\n")
        .file("b/df", "Filesystem Size Used Avail Use% Mounted on\n/dev/sda1 9G 1G 8G 11% /\n")
        .file(
            "b/var/log/auth.log",
            syslog("10:00:00", "elm", "sudo", command)
                + &syslog("10:30:00", "elm", "sudo", &command.replace("/etc/till.conf", "sosreport-elm.tar")),
        );
    says(&desk.run(&["report", "b"]).out, "Last change: 2024-06-08 10:00:00Z, host elm was changed by ops");
}

#[test]
fn a_charms_install_hook_is_an_install_where_dpkgs_log_is_missing() {
    let failures = |hook: &str| {
        let exit = "till.service: Main process exited, code=exited, status=1/FAILURE";
        let dying = |second| [(second, "till[9]", "ERROR a driver must be specified"), (second, "systemd[1]", exit)];
        let running = (720..7200).step_by(60).map(|second| (second, "till[9]", "ready to serve"));
        let desk = crate::quiet_host::host((600..660).step_by(10).flat_map(dying).chain(running), 0..0);
        let ran = format!("2024-06-08 10:09:50 INFO juju.worker.uniter.operation runhook.go:186 ran \"{hook}\" hook\n");
        desk.file("b/var/log/juju/unit-till-0.log", ran).file("b/etc/hostname", "elm\n");
        desk.rows(&["incidents", "b"]).len()
    };
    assert_eq!(["install", "config-changed"].map(failures), [0, 1]);
}

#[test]
fn a_restored_backup_has_not_crashed() {
    let start = |then| {
        let lines = [
            (3000, "postgres[5]", "LOG:  checkpoint complete"),
            (3600, "postgres[5]", "LOG:  database system was interrupted; last known up at 2024-06-01 01:00:04 UTC"),
            (3600, "postgres[5]", then),
        ];
        crate::quiet_host::host(lines, 0..0).column(&["history", "b"], "how")
    };
    assert!(start("LOG:  starting archive recovery").is_empty());
    assert_eq!(start("LOG:  database system was not properly shut down; automatic recovery in progress"), ["crashed"]);
}

#[test]
fn uptime_dates_a_boot_that_no_log_shows_and_makes_no_crash_of_it() {
    let failing = crate::quiet_host::from(3780, "till[9]", "ERROR accept: too many open files");
    let desk = crate::quiet_host::host(failing, 3000..3660);
    desk.file("b/sos_commands/date/date", "Sat Jun  8 14:00:05 CEST 2024\n");
    desk.file("b/sos_commands/date/date_--utc", "Sat Jun  8 12:00:05 UTC 2024\n");
    desk.file("b/sos_commands/host/uptime", " 14:00:30 up  1:00,  1 user,  load average: 0.1, 0.2, 0.3\n");
    let history = desk.run(&["history", "b"]).out;
    assert!(history.contains("11:00:00Z") && history.contains("booted") && !history.contains("crash"), "{history}");
    says(&desk.run(&["incidents", "b"]).out, "began 3 min after a boot");
}
