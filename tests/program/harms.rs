//! What counts as a failure, and as how many.

use crate::support::*;

fn clock(second: u32) -> String {
    format!("{:02}:{:02}:{:02}", 10 + second / 3600, second / 60 % 60, second % 60)
}

fn request(second: u32, path: &str, status: u16, after: &str) -> String {
    format!(
        "192.0.2.7 - - [08/Jun/2024:{} +0000] \"GET {path} HTTP/1.1\" {status} 20 \"-\" \"curl\"{after}\n",
        clock(second)
    )
}

#[test]
fn refusals_are_a_failure_where_they_take_the_place_of_successes() {
    let failures = |successes_go_on: bool| {
        let of_second = |second: u32| {
            let is_late = second >= 600;
            let statuses = [(!is_late || successes_go_on).then_some(200), is_late.then_some(403)];
            statuses.into_iter().flatten().map(move |status| request(second, "/v2/images", status, ""))
        };
        let log: String = (0..700).step_by(4).flat_map(of_second).collect();
        Desk::new().file("b/var/log/apache2/access.log", log).column(&["incidents", "b"], "title")
    };
    assert_eq!(failures(true), [""; 0]);
    says(&failures(false)[0], "answers with HTTP 403");
}

/// Twenty minutes in which a report always takes 9 s, and an order 20 ms but for some seconds in which it takes 3 s.
fn shop(slow: std::ops::Range<u32>) -> Desk {
    let of_second = |second: u32| match second % 20 {
        0 => request(second, "/report", 200, " rt=9.000"),
        _ => request(second, "/order", 200, if slow.contains(&second) { " rt=3.000" } else { " rt=0.020" }),
    };
    let desk = Desk::new();
    desk.file("b/var/log/nginx/access.log", (0..1200).step_by(2).map(of_second).collect::<String>());
    desk
}

#[test]
fn a_route_that_turns_slow_is_a_failure_and_one_that_always_is_or_hiccups_is_none() {
    for healthy in [0..0, 600..630] {
        assert_eq!(shop(healthy).column(&["incidents", "b"], "title"), [""; 0]);
    }
    let incidents = shop(602..800).rows(&["incidents", "b"]);
    assert_eq!((incidents.len(), text(&incidents[0]["confidence"])), (1, "unknown".into()));
    says(&text(&incidents[0]["title"]), "requests take 3.0 s, where they took 20 ms");
    says(&text(&incidents[0]["start"]), "10:10:0");
}

#[test]
fn servers_that_turn_slow_together_are_one_incident_that_counts_them_all() {
    let desk = shop(602..800);
    desk.shell("for host in elm oak yew; do mkdir -p site/$host; cp -r b/var site/$host; sed -i s/curl/$host/ site/$host/var/log/nginx/access.log; done");
    let titles = desk.column(&["incidents", "site"], "title");
    assert_eq!(titles.len(), 1, "{titles:?}");
    says(&titles[0], "(and 2 others like it)");
}

#[test]
fn slowness_is_explained_by_a_routine_line_that_tells_of_waiting() {
    let line = |second: u32, said: &str| format!("2024-06-08 {}.000 UTC [77] LOG:  {said}\n", clock(second));
    let waits =
        (602..800).step_by(4).map(|second| line(second, "duration: 2950.120 ms  statement: SELECT 1 FROM orders"));
    let log: String = [line(5, "checkpoint starting: time")].into_iter().chain(waits).collect();
    let incidents = shop(602..800).file("b/var/log/postgresql/postgresql-15-main.log", log).rows(&["incidents", "b"]);
    says(&text(&incidents[0]["cause"]["text"]), "duration: 2950.120 ms");
}

#[test]
fn a_requests_time_is_read_wherever_servers_put_it_after_the_agent() {
    let seconds = |after: &str| {
        let rows = Desk::new().file("access.log", request(0, "/", 200, after)).rows(&["events", "access.log"]);
        rows[0]["http"]["seconds"].as_f64()
    };
    for after in [
        " 0.250",
        " \"-\" 0.250 0.249",
        " urt=0.249 request_time=0.250",
        " 1717855407.418 0.250",
        " 0.001 0.249 0.250",
        " rt=250ms",
        " 0.250 \"192.0.2.9\"",
        " 512 0.250 [web-80] []",
    ] {
        assert_eq!(seconds(after), Some(0.25), "{after}");
    }
    for after in ["", " 443", " 512 4096", " \"192.0.2.100\"", " 192.0.2.100"] {
        assert_eq!(seconds(after), None, "{after}");
    }
}

#[test]
fn hosts_that_are_down_at_once_are_one_incident() {
    let incidents = |crashes: [u32; 3]| {
        let desk = Desk::new();
        for (host, crash) in ["elm", "oak", "yew"].into_iter().zip(crashes) {
            let line = |second: u32, said: &str| format!("2024-06-08T{}+00:00 {host} {said}\n", clock(second));
            let tick = |second| line(second, "systemd[1]: Started Session 4 of User ops.");
            let boot = line(crash + 400, "kernel: [    0.000000] Linux version 5.15.0-119-generic (buildd@b) #129 SMP");
            let log = (0..=crash).step_by(60).map(tick).chain([boot]).chain((crash + 460..9000).step_by(60).map(tick));
            desk.file(&format!("b/{host}/var/log/syslog"), log.collect::<String>());
        }
        desk.column(&["incidents", "b"], "title")
    };
    let together = incidents([3000, 3060, 3120]);
    assert_eq!(together.len(), 1, "{together:?}");
    says(&together[0], "(and 2 others like it)");
    assert_eq!(incidents([1200, 4200, 7200]).len(), 3);
}

#[test]
fn a_complaint_that_names_a_host_does_not_make_its_stray_error_a_failure() {
    let line = |second: u32, said: &str| format!("2024-06-08T{}+00:00 elm-04 {said}\n", clock(second));
    let log = line(0, "cron[5]: (root) CMD (true)") + &line(900, "snapd[9]: error: cannot refresh the catalog");
    let desk = Desk::new();
    desk.file(
        "b/elm-04/var/log/syslog",
        log + &line(1800, "cron[5]: (root) CMD (true)") + &line(1801, "sshd[7]: Accepted key"),
    );
    assert_eq!(desk.column(&["incidents", "b", "--about", "elm-04 is sluggish"], "title"), [""; 0]);
}

#[test]
fn a_failover_excuses_a_paths_errors_only_while_it_lasts() {
    let failures = |device: &str, seconds: u32| {
        let line = |second: u32, said: &str| format!("2024-06-08T{}+00:00 elm {said}\n", clock(second));
        let error =
            |second| line(second, &format!("kernel: blk_update_request: I/O error, dev {device}, sector 88120344"));
        let tick = |second| line(second, "cron[5]: (root) CMD (true)");
        let opening = [tick(0), line(3000, "multipathd[7]: checker failed path 8:48 in map mpatha")];
        let log: String = opening.into_iter().chain((3000..=3000 + seconds).map(error)).chain([tick(9000)]).collect();
        Desk::new().file("b/var/log/syslog", log).rows(&["incidents", "b"]).len()
    };
    assert_eq!([failures("sdd", 2), failures("sdd", 600), failures("dm-3", 2)], [0, 1, 1]);
}

#[test]
fn a_slowdown_that_creeps_in_is_told_at_its_worst_and_a_download_is_none() {
    let titles = |bytes: &str| {
        let seconds = |second: u32| 0.025 * 2_f64.powf(f64::from(second.clamp(1200, 3000) - 1200) / 200.0);
        let line = |second: u32| {
            let line = request(second, "/order", 200, &format!(" {:.3}", seconds(second)));
            if second > 1200 { line.replace(" 20 ", bytes) } else { line }
        };
        Desk::new()
            .file("access.log", (0..4800).step_by(3).map(line).collect::<String>())
            .column(&["incidents", "access.log"], "title")
    };
    says(&titles(" 20 ")[0], "requests take 12.8 s, where they took 25 ms");
    assert_eq!(titles(" 900000000 "), [""; 0]);
}

#[test]
fn requests_that_wait_for_a_frozen_process_are_of_its_incident() {
    let ps = "USER PID %CPU %MEM VSZ RSS TTY STAT START TIME COMMAND\nroot 944 0.0 0.0 14356 10012 ? Ts 09:36 0:00 /usr/sbin/dnsmasq\n";
    let titles = shop(602..1200).file("b/sos_commands/process/ps_auxwww", ps).column(&["incidents", "b"], "title");
    assert_eq!(titles.len(), 1, "{titles:?}");
    says(&titles[0], "dnsmasq");
}

#[test]
fn a_chore_that_misses_its_maker_is_no_failure_and_a_service_that_misses_its_server_is_one() {
    let titles = |program: &str| {
        let line =
            |second: u32, who: &str, said: &str| format!("2024-06-08T{}+00:00 elm {who}[7]: {said}\n", clock(second));
        let of_second = |second: u32| match second {
            1800..1900 => line(second, program, "error: dial tcp 192.0.2.9:443: connect: connection refused"),
            _ => line(second, ["cron", "sshd", "postfix"][second as usize % 3], "done"),
        };
        let log: String = (0..2400).step_by(10).map(of_second).collect();
        Desk::new().file("b/var/log/syslog", log).column(&["incidents", "b"], "title")
    };
    assert_eq!((titles("snapd").len(), titles("billing").len()), (0, 1));
}

#[test]
fn one_error_is_a_failure_if_it_marks_some_work_as_failed() {
    let failures = |said| crate::quiet_host::titles([(3600, "till[9]", said)]).len();
    assert_eq!(
        [failures("ERROR oak: Marking node failed: its deployment took too long"), failures("ERROR order 7 is odd")],
        [1, 0]
    );
}

#[test]
fn a_warning_that_sets_in_is_a_failure_once_it_has_come_for_five_rounds() {
    let failures = |first: u32| {
        let rounds =
            (first..7200).step_by(120).map(|second| (second, "named[9]", "WARNING refused notify from a stranger"));
        crate::quiet_host::titles(rounds).len()
    };
    assert_eq!([failures(6500), failures(6950)], [1, 0]);
}

#[test]
fn an_alarm_at_error_is_a_failure_until_it_clears_and_an_advisory_is_none() {
    let failed =
        (3600, "ceph-mon[9]", "ERROR Health check failed: Module 'balancer' has failed: bad input (MGR_MODULE_ERROR)");
    let cleared =
        (3700, "ceph-mon[9]", "INFO Health check cleared: MGR_MODULE_ERROR (was: Module 'balancer' has failed)");
    let advice = (
        3600,
        "ceph-mon[9]",
        "WARNING Health check failed: 1 pools have too many placement groups (POOL_TOO_MANY_PGS)",
    );
    let failures = |lines: &[crate::quiet_host::Line]| crate::quiet_host::titles(lines.iter().copied()).len();
    assert_eq!([failures(&[failed]), failures(&[failed, cleared]), failures(&[advice])], [1, 0, 0]);
}

#[test]
fn an_error_that_ends_one_run_of_a_job_after_another_is_a_failure() {
    let failures = |runs: u32| {
        let desk = crate::quiet_host::host([], 0..0);
        for run in 0..runs {
            let line = |second, said| format!("2024-06-08T11:{run}0:0{second}.000000000Z stderr F {said}\n");
            let log = line(0, "level=info msg=starting") + &line(4, "level=error msg=\"cannot build the graph\"");
            desk.file(&format!("b/var/log/pods/ops_pruner-2879{run}-x7k2p_0{run}/pruner/0.log"), log);
        }
        desk.rows(&["incidents", "b"]).len()
    };
    assert_eq!([failures(3), failures(1)], [1, 0]);
}
