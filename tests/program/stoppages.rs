//! A pause, a lock or an alarm is logged once, and explains what fails for as long as it holds.

use crate::quiet_host::{Line, from, host, titles};
use crate::support::*;

const PAUSE: Line = (1200, "mysqld[7]", "WSREP: Provider paused at 6c1f0b2e-0000-0000-0000-000000000000:4711 (12)");
const RESUME: Line = (1260, "mysqld[7]", "WSREP: Provider resumed.");

fn late_complaints() -> impl Iterator<Item = Line> {
    from(5400, "till[9]", "ERROR receipt is still in the queue after 900s")
}

#[test]
fn a_stoppage_explains_what_fails_an_hour_later_and_is_not_claimed_as_shown() {
    let desk = host(late_complaints().chain([PAUSE]), 0..0);
    let titles = desk.column(&["incidents", "b"], "title");
    assert_eq!(titles.len(), 1, "{titles:?}");
    says(&titles[0], "A Galera node is paused");
    assert_eq!(desk.column(&["incidents", "b"], "confidence"), ["likely"]);
    says(&desk.column(&["incidents", "--about", "receipts stay in the queue", "b"], "title")[0], "Galera");
}

#[test]
fn a_stoppage_that_was_ended_or_restarted_away_explains_nothing_later() {
    let restart = [
        (1300, "systemd[1]", "Stopping mysqld.service - The database..."),
        (1305, "systemd[1]", "Started mysqld.service - The database."),
    ];
    for ending in [&[RESUME][..], &restart] {
        let titles = titles(late_complaints().chain([PAUSE]).chain(ending.iter().copied()));
        assert!(titles.len() == 1 && titles[0].contains("receipt"), "{titles:?}");
    }
}

#[test]
fn a_stoppage_that_harms_nothing_is_no_failure() {
    assert_eq!(titles([PAUSE]), [""; 0]);
}

#[test]
fn a_failure_with_a_reason_of_its_own_is_not_put_down_to_a_stoppage() {
    let own_reason = from(5400, "till[9]", "ERROR cannot write /srv/receipts: Too many open files");
    assert!(!titles(own_reason.chain([PAUSE])).concat().contains("Galera"));
}

#[test]
fn of_the_lines_that_tell_of_one_stoppage_the_first_is_the_cause() {
    let desk = host(late_complaints(), 0..0);
    desk.file(
        "b/var/log/mysql/error.log",
        "2024-06-08T10:00:00.000000Z 0 [System] [MY-010931] [Server] ready for connections.\n\
         2024-06-08T10:20:00.001000Z 14 [ERROR] [MY-010584] [Repl] Replica SQL for channel '': Error 'Duplicate entry 7'\n\
         2024-06-08T10:20:00.004000Z 14 [ERROR] [MY-010586] [Repl] Error running query, replica SQL thread aborted.\n",
    );
    says(&desk.rows(&["incidents", "b"])[0]["cause"]["text"].to_string(), "Duplicate entry 7");
}

#[test]
fn a_users_rule_can_describe_a_stoppage() {
    let rule = "[[rule]]\nid = 'drawer'\ntitle = 'The drawer is locked'\nmatch = ['locking the drawer']\n\
                services = ['safe']\nuntil = ['Drawer ... OPEN']\nmeaning = 'No sale ends.'\nsample = 'locking the drawer'\n";
    let leads = |more: &[Line]| {
        let desk = host(late_complaints().chain([(1200, "safe[4]", "locking the drawer")]).chain(more.to_vec()), 0..0);
        desk.file("rules/drawer.toml", rule);
        desk.column(&["incidents", "--rules", "rules", "b"], "title").remove(0)
    };
    says(&leads(&[]), "The drawer is locked");
    says(&leads(&[(1300, "safe[4]", "drawer 2 is open")]), "receipt");
}

#[test]
fn a_brokers_alarm_ends_with_its_restart() {
    let alarm = [
        (1200, "rabbitmq-server[6]", "[warning] memory resource limit alarm set on node rabbit@elm."),
        (1300, "systemd[1]", "Stopping rabbitmq-server.service - The broker..."),
        (1305, "systemd[1]", "Started rabbitmq-server.service - The broker."),
    ];
    says(&titles(late_complaints().chain(alarm)).concat(), "receipt");
}

#[test]
fn a_stoppage_of_one_hosts_disk_explains_nothing_on_another_host() {
    let desk = host(late_complaints(), 0..0);
    let remount = "2024-06-08T10:20:00+00:00 fir kernel: EXT4-fs (sdb1): Remounting filesystem read-only\n";
    desk.file("c/var/log/syslog", format!("2024-06-08T10:00:00+00:00 fir cron[2]: done\n{remount}"));
    assert_eq!(desk.column(&["incidents", "b", "c"], "title").len(), 2);
}

#[test]
fn a_pause_is_not_why_its_writer_crashed() {
    let crash = (1210, "systemd[1]", "mysqld.service: Main process exited, code=dumped, status=11/SEGV");
    assert!(!titles([PAUSE, crash])[0].contains("paused"));
}

#[test]
fn a_blank_end_of_a_stoppage_is_refused() {
    let desk = host([], 0..0);
    let rule = "[[rule]]\nid = 'a'\ntitle = 'A'\nmatch = ['held']\nuntil = ['...']\nmeaning = 'A.'\nsample = 'held'\n";
    desk.file("rules/a.toml", rule);
    says(&desk.run(&["incidents", "--rules", "rules", "b"]).err, "`until` needs text");
}

#[test]
fn a_stoppage_ends_only_for_the_thing_that_it_named() {
    let rule = "[[rule]]\nid = 'drawer'\ntitle = 'A drawer is locked'\nmatch = ['locking drawer']\nservices = ['safe']\n\
                capture = 'drawer (?<drawer>\\w+)'\nuntil = ['drawer {drawer} is open']\nmeaning = 'A.'\nsample = 'locking drawer A'\n";
    let leads = |opened: &'static str| {
        let desk =
            host(late_complaints().chain([(1200, "safe[4]", "locking drawer B"), (1300, "safe[4]", opened)]), 0..0);
        desk.file("rules/drawer.toml", rule);
        desk.column(&["incidents", "--rules", "rules", "b"], "title").remove(0)
    };
    says(&leads("drawer C is open"), "A drawer is locked");
    says(&leads("drawer B is open"), "receipt");
}

#[test]
fn a_known_cause_on_a_host_that_nothing_ties_to_the_harm_is_an_alternative() {
    let desk =
        host(from(5400, "till[9]", "ERROR (1205, 'Lock wait timeout exceeded; try restarting transaction')"), 0..0);
    let battery = "2024-06-08T10:20:00+00:00 fir kernel: Battery has failed and cannot support data retention\n";
    desk.file("c/var/log/syslog", format!("2024-06-08T10:00:00+00:00 fir cron[2]: done\n{battery}"));
    let rows = desk.rows(&["incidents", "b", "c"]);
    let waits = rows.iter().find(|row| row["title"].to_string().contains("wait too long for a lock")).unwrap();
    says(&waits["alternatives"][0]["title"].to_string(), "write cache");
}

#[test]
fn a_sealed_vault_and_its_callers_errors_are_one_incident() {
    let told = from(3000, "barbican-api[9]", "ERROR KeyManagerError: vault said {'errors': ['Vault is sealed']}");
    assert_eq!(
        titles(told.chain([(1200, "vault[4]", "[INFO]  core: vault is sealed")])),
        ["Vault is sealed (vault on elm)"]
    );
}

#[test]
fn a_stoppage_that_was_lifted_explains_no_later_time_out() {
    let member = [
        (3000, "mysql-charm[4]", "Unit workload member-state is offline with member-role unknown"),
        (3060, "mysql-charm[4]", "Unit workload member-state is online with member-role primary"),
    ];
    let missed =
        crate::quiet_host::from(3280, "till[9]", "ERROR Can't connect to MySQL server on '192.0.2.9' (timed out)");
    says(&text(&crate::quiet_host::leading(missed.chain(member))["cause"]["text"]), "Can't connect");
}
