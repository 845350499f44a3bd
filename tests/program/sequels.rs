//! One fault is one incident, however many ways its victims find to complain.

use crate::quiet_host::{from, host, titles};
use crate::support::*;

#[test]
fn a_victims_new_complaint_with_no_reason_joins_what_was_already_hurting_it() {
    let refused = from(3000, "till[9]", "ERROR dial tcp 192.0.2.9:5432: connect: connection refused");
    let titles = titles(refused.chain(from(4000, "till[9]", "ERROR the receipt is still in the queue")));
    assert!(titles.len() == 1 && titles[0].contains("192.0.2.9"), "{titles:?}");
}

#[test]
fn a_victims_new_complaint_with_a_reason_is_another_incident() {
    let refused = from(3000, "till[9]", "ERROR dial tcp 192.0.2.9:5432: connect: connection refused");
    assert_eq!(titles(refused.chain(from(4000, "till[9]", "ERROR accept: too many open files"))).len(), 2);
}

#[test]
fn the_kernel_says_what_ran_short_where_a_program_only_learns_that_there_is_no_space() {
    let warning =
        from(3000, "kernel", "EXT4-fs warning (device dm-2): Directory (ino: 7) index full, reach max htree level :2");
    let desk = host(warning.chain(from(3000, "till[9]", "ERROR open /srv/till/a: No space left on device")), 0..0);
    says(&desk.rows(&["incidents", "b"])[0]["cause"]["text"].to_string(), "index full");
}

#[test]
fn a_kernels_message_has_one_signature_however_its_uptime_is_padded() {
    let desk = host(
        [
            (100, "kernel", "[186309.248141] ACPI Error: no method"),
            (200, "kernel", "[   10.156588] ACPI Error: no method"),
        ],
        0..0,
    );
    assert_eq!(desk.rows(&["errors", "b"]).len(), 1);
}

#[test]
fn io_errors_long_after_a_filesystems_damage_join_it_only_if_that_had_hurt_their_program() {
    let damage = (1200, "kernel", "XFS (dm-4): Corruption of in-memory data detected. Shutting down filesystem");
    let failures = |first_victim: &'static str| {
        let later = from(2400, "till[9]", "ERROR cannot open /srv/till/db: Input/output error");
        titles(
            later
                .chain(from(1201, first_victim, "ERROR the journal's write failed: Input/output error"))
                .chain([damage]),
        )
        .len()
    };
    assert_eq!([failures("till[9]"), failures("mailer[8]")], [1, 2]);
}

#[test]
fn where_no_line_says_why_an_earlier_command_on_that_host_is_offered() {
    let command = (2000, "ansible-sysctl[7]", "Invoked with name=net.ipv4.ip_forward value=0");
    let look = (2100, "ansible-stat[7]", "Invoked with path=/etc/motd");
    let desk = host(from(3000, "till[9]", "ERROR the receipt is still in the queue").chain([command, look]), 0..0);
    let alternatives = desk.rows(&["incidents", "b"])[0]["alternatives"].to_string();
    assert!(alternatives.contains("ip_forward") && !alternatives.contains("motd"), "{alternatives}");
}

#[test]
fn a_charms_complaint_joins_the_fault_of_the_program_that_it_runs() {
    let failures = |application: &str| {
        let desk =
            host(from(3000, "vault[9]", "ERROR core: cannot write /var/lib/vault/a: no space left on device"), 0..0);
        let line = |second: u32| {
            let (time, said) =
                (format!("{}:{:02}:00", 10 + second / 3600, second / 60 % 60), "the status check went wrong");
            let level = if second < 3600 { "INFO" } else { "ERROR" };
            format!(
                "2024-06-08 {time} {level} unit.{application}/0.juju-log server.go:316 {}\n",
                if second < 3600 { "ran" } else { said }
            )
        };
        desk.file(
            &format!("b/var/log/juju/unit-{application}-0.log"),
            (0..7200).step_by(60).map(line).collect::<String>(),
        );
        desk.file("b/hostname", "elm\n").rows(&["incidents", "b"]).len()
    };
    assert_eq!([failures("vault"), failures("grafana")], [1, 2]);
}

#[test]
fn a_chores_grumble_beside_a_failure_is_no_step_of_its_chain_and_no_incident_of_that_cause() {
    let grumbles = [600, 1900, 3004, 5200].map(|second| (second, "tidy[8]", "ERROR the index is stale"));
    let desk = host(from(3000, "till[9]", "ERROR accept: too many open files").chain(grumbles), 0..0);
    let all = desk.rows(&["incidents", "--all", "b"]);
    let of_the_fault: Vec<_> = all.iter().filter(|row| text(&row["cause"]["text"]).contains("open files")).collect();
    assert!(of_the_fault.len() == 1 && !of_the_fault[0]["chain"].to_string().contains("stale"), "{all:?}");
}

#[test]
fn a_daemon_that_cannot_start_after_its_hosts_crash_is_read_first() {
    let boot = (3700, "kernel", "Linux version 5.15.0-130-generic (buildd@host) #140-Ubuntu SMP");
    let attempts = |program, said| (3720..7200).step_by(60).map(move |second| (second, program, said));
    let unsafe_start =
        attempts("mariadbd[9]", "[ERROR] WSREP: It may not be safe to bootstrap the cluster from this node.");
    let exits = attempts("systemd[1]", "mariadb.service: Main process exited, code=exited, status=1/FAILURE");
    let rows = host(unsafe_start.chain(exits).chain([boot]), 3500..3700).rows(&["incidents", "b"]);
    let title = |rank: u64| text(&rows.iter().find(|row| row["rank"] == rank).unwrap()["title"]);
    says(&title(1), "may not start the cluster anew");
    says(&title(2), "crashed");
}

#[test]
fn a_pending_pod_joins_the_later_fault_that_keeps_the_autoscaler_from_helping_it() {
    let pending =
        "INFO \"Unable to schedule pod\" pod=\"shop/web-1\" err=\"0/2 nodes are available: 2 Insufficient cpu.\"";
    let quota = (3660, "heat-engine[7]", "INFO Stack UPDATE FAILED (shop): Quota exceeded for cores: Requested 8");
    let backoff = "WARNING Node group workers is not ready for scaleup - backoff";
    let lines = from(3600, "kube-scheduler[9]", pending).chain(from(3670, "cluster-autoscaler[8]", backoff));
    let rows = host(lines.chain([quota]), 0..0).rows(&["incidents", "b"]);
    assert_eq!(rows.len(), 1, "{rows:?}");
    says(&text(&rows[0]["title"]), "quota for cores");
    says(&rows[0]["alternatives"].to_string(), "Insufficient cpu");
}

#[test]
fn retries_and_the_giving_up_that_ends_them_are_one_failure() {
    let titles = |ending: u32| {
        let retries = (3600..4800)
            .step_by(15)
            .map(|second| (second, "till[9]", "WARNING dial tcp 192.0.2.9:9443: i/o timeout. Retrying."));
        titles(retries.chain([(ending, "till[9]", "ERROR contacting the amphora timed out")]))
    };
    assert_eq!([titles(4810).len(), titles(6000).len()], [1, 2]);
}

#[test]
fn a_kernels_fault_with_no_time_does_not_explain_a_failed_pull() {
    let said = "ERROR Error syncing pod shop/web-1: ImagePullBackOff: Back-off pulling image \"shop/web\"";
    let desk = host(from(3600, "kubelet[5]", said), 0..0);
    let damage = "[  +0.004637] EXT4-fs error (device sdd): ext4_lookup:1701: inode #12: deleted inode referenced\n";
    desk.file("b/var/log/dmesg", damage);
    let incidents = desk.rows(&["incidents", "b"]);
    assert_eq!(incidents.len(), 2);
    assert!(incidents.iter().any(|incident| text(&incident["cause"]["text"]).contains("ImagePullBackOff")));
}

#[test]
fn two_series_of_failed_builds_in_a_log_without_times_are_two_incidents() {
    let series = |first: u32, error: &'static str| {
        (first..first + 12).map(move |number| {
            format!("ERROR [instance: 83279940-1412-4782-9dd2-7c7a7d50d{number}] Instance failed to spawn: {error}\n")
        })
    };
    let lost = series(100, "libvirt.libvirtError: Domain not found: no domain with matching uuid");
    let unwired = series(200, "nova.exception.VirtualInterfaceCreateException: Virtual Interface creation failed");
    let desk = Desk::new();
    assert_eq!(
        desk.file("nova-compute.log", lost.chain(unwired).collect::<String>())
            .rows(&["incidents", "nova-compute.log"])
            .len(),
        2
    );
}

#[test]
fn what_fails_of_a_server_that_it_usually_needs_counts_as_hit() {
    let crashed = (3600, "systemd[1]", "mysql.service: Main process exited, code=killed, status=11/SEGV");
    let failed = from(3605, "keystone[7]", "ERROR could not save the token");
    says(&crate::quiet_host::leading(failed.chain([crashed]))["impact"].to_string(), "keystone");
}

#[test]
fn what_an_archive_command_prints_is_part_of_its_failure() {
    let line =
        |minute: u32, said: &str| format!("2024-06-08 {}:{:02}:00.000 UTC [7] {said}\n", 10 + minute / 60, minute % 60);
    let attempt = |minute: u32| {
        line(minute, "LOG:  checkpoint complete")
            + "wal@bak-1.example: Permission denied (publickey).\n"
            + &line(minute + 10, "LOG:  archive command failed with exit code 255")
            + &line(minute + 10, "DETAIL:  The failed archive command was: rsync a wal@bak-1.example:/srv/wal/")
    };
    let log = line(0, "LOG:  checkpoint complete") + &(120..480).step_by(20).map(attempt).collect::<String>();
    let desk = Desk::new();
    desk.file("bak-1/var/log/syslog", "2024-06-08T10:00:00+00:00 bak-1 cron[2]: done\n");
    let found = desk.file("db-1/var/log/postgresql/postgresql-14-main.log", log).rows(&["incidents", "."]);
    assert_eq!(found.len(), 1, "{found:?}");
    says(&text(&found[0]["start"]), "12:10:00");
}

#[test]
fn a_host_that_loses_several_servers_at_once_has_one_incident_and_is_told_to_check_its_network() {
    let failures = |delay: u32| {
        let missed = from(3000, "till[9]", "ERROR dial tcp 192.0.2.9:7001: connect: no route to host")
            .chain(from(3000 + delay, "mailer[8]", "ERROR relay 192.0.2.25:7002 is unreachable"))
            .chain(from(3000 + 2 * delay, "ledger[7]", "ERROR no reply from 192.0.2.40:7003"));
        host(missed, 0..0).rows(&["incidents", "b"])
    };
    let together = failures(28);
    assert_eq!((together.len(), failures(900).len()), (1, 3));
    says(&text(&together[0]["next"]), "check its own network");
}

#[test]
fn of_two_filesystems_that_break_neither_is_the_cause_of_the_other() {
    let damaged = from(3000, "kernel", "EXT4-fs warning (device sdb): inode #7: error -5 reading directory block")
        .chain(from(3002, "kernel", "EXT4-fs error (device sdc): inode #2: reading directory lblock 0"));
    let found = host(damaged, 0..0).rows(&["incidents", "b"]);
    assert!(found.len() == 1 && !found[0]["chain"].to_string().contains("sdb"), "{found:?}");
    says(&text(&found[0]["title"]), "sdc is damaged (device sdc on elm) (and 1 other like it)");
}

#[test]
fn time_outs_on_a_host_whose_nfs_server_is_silent_are_part_of_that() {
    let silent = from(3000, "kernel", "nfs: server oak not responding, still trying");
    let titles = titles(silent.chain(from(3600, "till[9]", "ERROR the export timed out")));
    assert!(titles.len() == 1 && titles[0].contains("NFS server oak"), "{titles:?}");
}

#[test]
fn a_unit_that_is_named_after_a_failed_one_fails_with_it_and_a_boots_lines_hide_no_reason() {
    let word =
        |number: u32| (0..3).map(|place| char::from(b'g' + (number >> (4 * place) & 15) as u8)).collect::<String>();
    let boot = (0..1500).map(|number| (5, "kernel", &*format!("the driver {} is ready", word(number)).leak()));
    let failures = [
        (3000, "guestd[9]", "Kernel headers not found for the running kernel"),
        (3001, "systemd[1]", "guestd.service: Main process exited, code=exited, status=1/FAILURE"),
        (3002, "guestd-agent[8]", "the module is not loaded"),
        (3002, "systemd[1]", "guestd-agent.service: Main process exited, code=exited, status=1/FAILURE"),
    ];
    let titles = titles(boot.chain(failures));
    assert!(titles.len() == 1 && titles[0].contains("Kernel headers not found"), "{titles:?}");
}

#[test]
fn a_refused_connection_is_neither_part_of_a_hung_mount_nor_a_sign_of_the_callers_network() {
    let silent = from(3000, "kernel", "nfs: server oak not responding, still trying");
    let refused = |program, said| from(3600, program, said);
    let till = || refused("till[9]", "ERROR dial tcp 192.0.2.9:5432: connect: connection refused");
    assert_eq!(titles(silent.chain(till())).len(), 2);
    let others = refused("mailer[8]", "ERROR dial tcp 192.0.2.9:5672: connect: connection refused")
        .chain(refused("ledger[7]", "ERROR dial tcp 192.0.2.9:6379: connect: connection refused"));
    says(&text(&host(till().chain(others), 0..0).rows(&["incidents", "b"])[0]["next"]), "Ask for the log");
}

#[test]
fn disks_that_fail_an_hour_apart_are_two_incidents() {
    let errors = |second, said| from(second, "kernel", said).take(6);
    let first = errors(600, "blk_update_request: I/O error, dev sdf, sector 8 op 0x0:(READ)");
    assert_eq!(
        titles(first.chain(errors(6000, "blk_update_request: I/O error, dev sda, sector 8 op 0x0:(READ)"))).len(),
        2
    );
}

#[test]
fn errors_that_follow_warnings_by_a_whole_hour_keep_their_own_time() {
    let lines = |minute: &str, said: &str| -> String {
        (0..10).map(|second| format!("2024-06-08T{minute}:0{second}+00:00 elm till[9]: {said}\n")).collect()
    };
    let desk = Desk::new();
    desk.file(
        "till.log",
        lines("10:10", "WARNING the cache is cold") + &lines("11:10", "ERROR no space left on device"),
    );
    says(&desk.column(&["incidents", "till.log"], "start")[0], "T11:10");
}

#[test]
fn a_stack_that_times_out_is_part_of_its_own_machines_fault() {
    let site = |stack: &str| {
        let desk = Desk::new();
        let line = |minute: u32, writer: &str, said: &str| format!("2024-06-08T10:{minute:02}:00Z {writer}: {said}\n");
        let usual = |writer: &str| (0..59).map(|minute| line(minute, writer, "done")).collect::<String>();
        let refused = (5..8).map(|minute| line(minute, "lab-x4-master-0 agent[7]", "FATAL the licence has expired"));
        desk.file("b/m/var/log/syslog", usual("lab-x4-master-0 cron[2]"));
        desk.file("b/m/var/log/agent.log", refused.collect::<String>());
        let timed_out = line(55, "oak heat-engine[7]", &format!("INFO Stack CREATE FAILED ({stack}): Timed out"));
        desk.file("b/oak/var/log/syslog", usual("oak cron[2]"));
        desk.file("b/oak/var/log/messages", timed_out);
        desk
    };
    assert_eq!(site("lab-x4b").rows(&["incidents", "b"]).len(), 2);
    let found = site("lab-x4").rows(&["incidents", "b"]);
    assert_eq!(found.len(), 1);
    says(&text(&found[0]["start"]), "T10:05:00");
    says(&site("lab-x4").run(&["incidents", "b"]).out, "it began 50 min later");
}

#[test]
fn a_proxys_time_outs_belong_to_the_fault_that_then_fails_its_requests() {
    let titles = |began: u32| {
        let waited = "[error] 7#7: *9 upstream timed out while reading response header from upstream, upstream: \"http://192.0.2.8:8000/\"";
        let waits = (began..began + 150).step_by(15).map(|second| (second, "nginx[7]", waited));
        let failed = r#"192.0.2.7 - - [08/Jun/2024:11:02:30 +0000] "GET /cart HTTP/1.1" 500 9"#;
        let fault = from(3740, "gunicorn[8]", "ERROR the licence has expired").chain(from(3741, "nginx[7]", failed));
        titles(waits.chain(fault))
    };
    assert_eq!((titles(3620).len(), titles(1800).len()), (1, 2));
}

#[test]
fn a_restart_is_no_failure_beside_the_reason_why_its_daemons_cannot_start() {
    let order =
        (3590, "sudo", "ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/systemctl restart ceph-osd.target");
    let missed =
        from(3591, "ceph-mon[5]", "log_channel(cluster) log [WRN] : Health check failed: 2 osds down (OSD_DOWN)");
    let fails = |second| {
        [
            (second, "ceph-osd[9]", "ERROR io_setup(2) failed with EAGAIN; try increasing /proc/sys/fs/aio-max-nr"),
            (second, "systemd[1]", "ceph-osd@16.service: Main process exited, code=exited, status=1/FAILURE"),
        ]
    };
    let found = titles(missed.chain([order]).chain((3619..3660).step_by(10).flat_map(fails)));
    assert_eq!(found.len(), 1, "{found:?}");
    says(&found[0], "io_setup");
}

#[test]
fn disks_that_break_one_after_the_other_are_one_fault() {
    let broken = |(number, disk): (u32, &str)| {
        from(
            3600 + 45 * number,
            "kernel",
            format!("blk_update_request: I/O error, dev {disk}, sector 7 op 0x0:(READ)").leak(),
        )
    };
    assert_eq!(titles((0..).zip(["sdb", "sdc", "sdd", "sde"]).flat_map(broken)).len(), 1);
}

#[test]
fn a_program_that_two_servers_turn_down_has_two_faults() {
    let expired = from(3000, "till[9]", "ERROR export to 192.0.2.50:4317 failed: x509: certificate has expired");
    let full =
        from(3200, "till[9]", "ERROR connection to 192.0.2.9:5432 failed: FATAL:  sorry, too many clients already");
    assert_eq!(titles(expired.chain(full)).len(), 2);
}
