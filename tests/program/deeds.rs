//! What someone did just before a failure.

use crate::quiet_host::{Line, from, host, leading, titles};
use crate::support::*;

fn denied() -> impl Iterator<Item = Line> {
    from(3600, "player[9]", "ERROR cannot open the audio device: Permission denied")
}

#[test]
fn a_removal_leads_only_if_the_error_speaks_of_what_was_removed() {
    let own = leading(denied().chain([(3500, "groupdel[4]", "group 'audio' removed from /etc/group")]));
    says(&text(&own["title"]), "groupdel audio");
    let other = leading(denied().chain([(3500, "groupdel[4]", "group 'games' removed from /etc/group")]));
    says(&text(&other["cause"]["text"]), "Permission denied");
    says(&other["alternatives"].to_string(), "groupdel games");
}

#[test]
fn puppets_changes_are_in_the_history() {
    let desk = host([(100, "puppet-agent[4]", "(/Stage[main]/Base::Till/File[/etc/till/env]/ensure) removed")], 0..0);
    says(&desk.rows(&["history", "b"])[0].to_string(), "File[/etc/till/env]");
}

#[test]
fn a_removal_just_before_is_no_race_if_the_thing_stays_missed() {
    let pruned = (3570, "pruner[4]", "INFO deleted secret till-token");
    let missed = from(3600, "till[9]", "ERROR secrets \"till-token\" not found");
    says(&text(&leading(missed.chain([pruned]))["title"]), "till-token was removed");
}

#[test]
fn a_command_that_only_a_gatherer_of_figures_felt_is_upkeep() {
    let felt_by = |program: &'static str| {
        let stop = (3598, "sudo", "ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/sbin/rabbitmqctl stop_app");
        let said = "ERROR dial tcp 127.0.0.1:15672: connect: connection refused";
        titles(from(3600, program, said).take(4).chain([stop, (10, "rabbitmq-server[5]", "INFO ready")])).len()
    };
    assert_eq!([felt_by("rabbitmq_exporter[9]"), felt_by("till[9]")], [0, 1]);
}

#[test]
fn a_host_that_was_shut_down_is_why_its_node_stopped_answering() {
    let lost = "I0608 11:00:40.000000 1 c.go:1] \"Event\" Node oak status is now: NodeNotReady";
    let desk = host([(3640, "kube-controller-manager[9]", lost)], 0..0);
    let oak = ["10:00:00+00:00 oak cron[2]: done", "11:00:00+00:00 oak systemd-logind[3]: System is powering down."];
    desk.file("b/oak/var/log/syslog", oak.map(|line| format!("2024-06-08T{line}\n")).concat());
    says(&desk.rows(&["incidents", "b"])[0]["cause"]["text"].to_string(), "powering down");
}

#[test]
fn what_was_scaled_away_is_why_its_webhook_fails_a_quarter_of_an_hour_later() {
    let scaled = "ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/kubectl scale deployment warden --replicas=0";
    let failed = from(3600, "kube-apiserver[9]", "ERROR failed calling webhook \"check.warden.example\": no endpoints");
    says(&text(&leading(failed.chain([(2700, "sudo", scaled)]))["title"]), "--replicas=0");
}

#[test]
fn a_maintenance_page_is_planned_until_it_has_been_up_for_too_long() {
    let failures = |until: u32| {
        let put_up = "ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/touch /srv/till/maintenance.on";
        let request = |second: u32| {
            let status = if (1001..until).contains(&second) { 503 } else { 200 };
            let time = format!("{}:{:02}:{:02}", 10 + second / 3600, second / 60 % 60, second % 60);
            format!("192.0.2.7 - - [08/Jun/2024:{time} +0000] \"GET /orders HTTP/1.1\" {status} 9 \"-\" \"curl\"\n")
        };
        let desk = host([(1000, "sudo", put_up)], 0..0);
        desk.file("b/var/log/nginx/access.log", (0..7200).step_by(3).map(request).collect::<String>());
        desk.rows(&["incidents", "b"]).len()
    };
    assert_eq!((failures(1100), failures(5000)), (0, 1));
}

#[test]
fn a_file_that_was_removed_long_before_does_not_explain_a_full_disk() {
    let removed = (2400, "sudo", "ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/rm /tmp/orders.csv");
    let full = from(3600, "till[9]", "ERROR cannot save the orders: No space left on device");
    says(&text(&leading(full.chain([removed]))["title"]), "filesystem is full");
}

/// A daemon's last words and its exit, every 15 s from a time on.
fn failed_starts(second: u32, said: &'static str) -> impl Iterator<Item = Line> {
    let exit = "till.service: Main process exited, code=exited, status=1/FAILURE";
    from(second, "till[9]", said).chain(from(second + 1, "systemd[1]", exit))
}

#[test]
fn a_stop_gives_way_to_why_each_start_since_has_failed() {
    let stop = [(3000, "sudo", "ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/systemctl stop mysql")];
    let refused = from(3004, "shop[5]", "ERROR Can't connect to MySQL server on 'localhost:3306'");
    let exit = "mysql.service: Main process exited, code=exited, status=1/FAILURE";
    let starts = from(3300, "mysqld[9]", "ERROR unknown variable 'pool=9'").chain(from(3301, "systemd[1]", exit));
    let titles = titles(refused.chain(stop).chain(starts));
    assert!(titles.len() == 1 && titles[0].contains("unknown variable"), "{titles:?}");
}

#[test]
fn an_upgrade_is_the_cause_only_of_failed_starts_that_give_no_reason() {
    let upgrade = (3000, "sudo", "ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/apt-get -y dist-upgrade");
    let cause = |said| text(&leading(failed_starts(3060, said).chain([upgrade]))["cause"]["text"]);
    says(&cause("ERROR the start went wrong"), "dist-upgrade");
    says(&cause("ERROR unknown option --fast"), "unknown option");
}

#[test]
fn a_look_for_upgrades_and_an_upgrade_before_a_later_edit_explain_no_failed_start() {
    let run = |second, command: &str| {
        (second, "sudo", &*format!("ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/{command}").leak())
    };
    for commands in
        [vec![run(3000, "dnf check-update")], vec![run(3000, "apt upgrade"), run(3040, "vim /etc/till.conf")]]
    {
        let found = leading(failed_starts(3060, "ERROR the start went wrong").chain(commands));
        says(&text(&found["cause"]["text"]), "went wrong");
    }
}

#[test]
fn a_stop_that_ended_well_is_no_part_of_a_later_crash_loop() {
    let stop = [
        (3000, "sudo", "ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/systemctl stop mysql"),
        (3001, "mysqld[8]", "[System] [MY-010910] [Server] /usr/sbin/mysqld: Shutdown complete (mysqld 8.0.36)"),
        (3120, "mysqld[9]", "[System] [MY-010931] [Server] /usr/sbin/mysqld: ready for connections."),
    ];
    let refused = from(3004, "shop[5]", "ERROR Can't connect to MySQL server on 'localhost:3306'").take(8);
    let exit = "mysql.service: Main process exited, code=exited, status=1/FAILURE";
    let crashes = from(4500, "mysqld[9]", "ERROR the page is corrupt").chain(from(4501, "systemd[1]", exit));
    says(&text(&leading(refused.chain(stop).chain(crashes))["start"]), "T11:15");
}

#[test]
fn nodes_that_are_deleted_again_and_again_are_a_failure_that_ranks_below_an_outage() {
    let titles = Desk::with_corpus().column(&["incidents", "corpus/kubernetes-nodes"], "title");
    assert!(titles.iter().any(|title| title.contains("was deleted by fleet-reaper")), "{titles:?}");
    let first = Desk::with_corpus().run(&["incidents", "--limit=1", "corpus/kubernetes-nodes"]).out;
    says(&first, "1. etcd");
    says(
        &Desk::with_corpus().run(&["incidents", "corpus/kubernetes-nodes"]).out,
        "came 13 times; the logs end with it",
    );
}
