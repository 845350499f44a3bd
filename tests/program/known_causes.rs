//! A rule knows what leads to a failure, and the logs show whether it did this time.

use crate::quiet_host::{Line, from, leading};
use crate::support::*;

fn cause(lines: impl IntoIterator<Item = Line>) -> String {
    text(&leading(lines)["cause"]["text"])
}

#[test]
fn a_full_disk_minutes_before_is_why_packages_stay_broken() {
    let broken = || from(3600, "apt[9]", "ERROR dpkg: error processing package initramfs-tools (--configure):");
    let full = |second| (second, "update-initramfs[4]", "ERROR write error: No space left on device");
    says(&cause(broken().chain([full(3200)])), "No space left");
    says(&cause(broken().chain([full(200)])), "dpkg");
}

#[test]
fn a_prelude_is_the_cause_of_what_it_leads_to_and_of_nothing_else() {
    let claimed = (3595, "multipathd[5]", "sdc [8:32]: path added to devmap mpathb");
    let busy = from(3600, "mounter[9]", "ERROR mount: /srv/a: /dev/sdc already mounted or mount point busy.");
    says(&cause(busy.chain([claimed])), "devmap");
    let other = leading(from(3600, "till[9]", "ERROR dial tcp 192.0.2.9:5432: i/o timeout").chain([claimed]));
    assert!(!other.to_string().contains("multipathd took"), "{other}");
    assert!(crate::quiet_host::titles([claimed]).is_empty());
}

#[test]
fn the_autoscalers_limit_is_why_a_pod_stays_pending() {
    let pending =
        "INFO \"Unable to schedule pod\" pod=\"shop/web-1\" err=\"0/2 nodes are available: 2 Too many pods.\"";
    let limit = "INFO Skipping node group workers - max size reached";
    let lines = || from(3600, "kube-scheduler[9]", pending).chain(from(3602, "cluster-autoscaler[8]", limit));
    says(&cause(lines()), "max size");
    let other_group = (3603, "cluster-autoscaler[8]", "INFO Scale-up: setting group large size to 3");
    says(&cause(lines().chain([other_group])), "Too many pods");
}

#[test]
fn a_daemon_that_was_left_stopped_is_why_its_agent_is_dead() {
    let stop = (3300, "ovn-controller[7]", "WARN terminating with signal 15 (Terminated)");
    let alive = (0..3300).step_by(100).map(|second| (second, "ovn-controller[7]", "INFO claiming a port"));
    let refused = from(3600, "neutron-server[9]", "WARNING Refusing to bind port p1 to dead agent: controller");
    says(&text(&leading(refused.chain(alive).chain([stop]))["title"]), "ovn-controller on elm was stopped");
}

#[test]
fn the_filter_that_ruled_out_the_last_host_is_why_none_was_found() {
    let desk = Desk::new();
    let line = |time: &str, level: &str, said: &str| {
        let request = "req-50e85a29-80b4-43a0-95a7-c7c751e4d43f 11 22 - default default";
        format!("2024-06-08 10:{time} 7 {level} nova.filters [{request}] {said}\n")
    };
    let before = oslo("10:00:00", "INFO", "started");
    desk.file(
        "b/var/log/nova/nova-scheduler.log",
        before.clone() + &line("30:00.100", "INFO", "Filter AffinityFilter returned 0 hosts"),
    );
    let failed = line(
        "30:00.400",
        "WARNING",
        "Setting instance to ERROR state.: No valid host was found. There are not enough hosts available.",
    );
    desk.file("b/var/log/nova/nova-conductor.log", before + &failed);
    says(&desk.column(&["incidents", "b"], "title")[0], "AffinityFilter ruled out the last host");
}

#[test]
fn a_clients_test_for_one_queue_is_no_cause_of_unroutable_messages() {
    let probe =
        "[error] <0.8.0> operation queue.declare caused a channel exception not_found: no queue 'pidbox' in vhost '/'";
    let returned = from(3600, "till[9]", "ERROR pika.exceptions.UnroutableError: 1 unroutable message(s) returned");
    says(&cause(returned.chain([(3400, "rabbitmq-server[5]", probe)])), "unroutable");
}

#[test]
fn a_known_reason_at_debug_is_the_cause_of_its_own_failed_request_only() {
    let line = |time: &str, level: &str, request: char, said: &str| {
        let request = format!("req-{request}0e85a29-80b4-43a0-95a7-c7c751e4d43f 11 22 - default default");
        format!("2024-06-08 10:{time} 7 {level} neutron.ml2 [{request}] {said}\n")
    };
    let title = |request| {
        let why = "Network n is connected to physical network dmz, but agent hv-1 reported physical networks {}.";
        let log = oslo("10:00:00", "INFO", "started")
            + &line("30:00.100", "DEBUG", request, why)
            + &line("30:00.400", "ERROR", 'a', "Failed to bind port p1 on host hv-1 for vnic_type normal");
        let desk = Desk::new();
        desk.file("b/var/log/neutron/neutron-server.log", log);
        desk.column(&["incidents", "b"], "title").remove(0)
    };
    says(&title('a'), "physical network dmz has no bridge");
    says(&title('b'), "cannot bind a port");
}

#[test]
fn upkeep_that_keeps_failing_is_why_a_disk_filled_but_not_once_it_has_been_mended() {
    let failed = "LOG:  archive command failed with exit code 255";
    let attempts = |until| (600..until).step_by(300).map(move |second| (second, "postgres[5]", failed));
    let full = || from(6900, "postgres[5]", "PANIC:  could not write to file \"pg_wal/t\": No space left on device");
    let found = leading(full().chain(attempts(6900)));
    assert_eq!(found["title"], "A filesystem is full (postgres on elm): PostgreSQL cannot archive its write-ahead log");
    says(&text(&found["cause"]["text"]), "archive command failed");
    let told = crate::quiet_host::host(full().chain(attempts(6900)), 0..0).run(&["incidents", "b"]).out;
    assert!(told.lines().any(|line| line.contains("Then") && line.contains("No space left")), "{told}");
    says(&cause(full().chain(attempts(1800))), "No space left");
}

#[test]
fn a_failed_renewal_explains_only_the_expiry_of_its_own_certificate() {
    let expired = || from(6900, "till[9]", "ERROR Get \"https://pay.shop.example/\": x509: certificate has expired");
    let renewals = |said| (600..6900).step_by(900).map(move |second| (second, "certbot[5]", said));
    let own = renewals("ERROR Failed to renew certificate pay.shop.example with error: Some challenges have failed.");
    says(&cause(expired().chain(own)), "Failed to renew");
    let other = renewals("ERROR Failed to renew certificate old.blog.example with error: Some challenges have failed.");
    assert!(crate::quiet_host::titles(expired().chain(other)).iter().all(|title| !title.contains("): certbot")));
}

#[test]
fn a_restart_of_the_network_explains_the_time_outs_that_have_lasted_since() {
    let restart = (3000, "systemd[1]", "Stopping Network Configuration...");
    let missed = |second| from(second, "till[9]", "ERROR Can't connect to MySQL server on '192.0.2.9' (timed out)");
    says(&cause(missed(3040).chain([restart])), "Stopping Network");
    says(&cause(missed(6000).chain([restart])), "Can't connect");
}

#[test]
fn a_debug_level_that_was_left_on_is_why_a_monitor_ran_out_of_space() {
    let set =
        r#"audit [INF] cmd=[{"prefix": "config set", "who": "mon", "name": "debug_ms", "value": "20/20"}]: dispatch"#;
    let full =
        (7000, "ceph-mon[9]", "ERROR reached critical levels of available space on local monitor storage -- shutdown!");
    says(&cause([(600, "ceph-mon[9]", set), full]), "debug_ms");
}

#[test]
fn a_server_that_logs_a_known_failure_is_its_cause_and_not_the_caller_that_repeats_it() {
    let desk = Desk::new();
    let log = |after: u32, said: &str| {
        let line = |number: u32| {
            let context = format!("[req-0000000{number}-1111-4222-8333-444444444444 u p - - -]");
            format!("2024-06-08 10:{:02}:00.{after:03} 7 ERROR part.api {context} {said}\n", 10 + 3 * number)
        };
        (0..6).map(line).collect::<String>()
    };
    let failure = "Secret payload retrieval failure seen - please contact site administrator.";
    desk.file("b/var/log/barbican/barbican-api.log", log(100, &format!("{failure}: cryptography.fernet.InvalidToken")));
    desk.file("b/var/log/nova/nova-compute.log", log(300, &format!("Driver failed to attach volume: {failure}")));
    says(&text(&desk.rows(&["incidents", "b"])[0]["cause"]["text"]), "InvalidToken");
}

#[test]
fn a_ban_of_the_sites_own_address_is_why_a_proxy_lost_its_server_and_a_scanners_is_not() {
    let down =
        (3605, "haproxy[4]", "Server web/elm is DOWN, reason: Layer4 connection problem, info: \"Connection refused\"");
    let cause = |ban| cause([down, (3600, "fail2ban-server[5]", ban)]);
    says(&cause("fail2ban.actions [5]: NOTICE [nginx-http-auth] Ban 172.20.0.9"), "Ban 172.20.0.9");
    says(&cause("fail2ban.actions [5]: NOTICE [sshd] Ban 10.8.0.9"), "is DOWN");
    says(&cause("fail2ban.actions [5]: NOTICE [nginx-http-auth] Ban 203.0.113.9"), "is DOWN");
}

#[test]
fn full_collections_are_why_a_session_is_lost_only_if_they_keep_coming() {
    let lost = || from(3630, "kafka[7]", "WARN Client session timed out, have not heard from server in 30112ms");
    let pauses = || from(3600, "kafka-gc[7]", "GC(88) Pause Full (G1 Compaction Pause)");
    says(&cause(lost().chain(pauses())), "Pause Full");
    says(&cause(lost().chain(pauses().take(1))), "timed out");
}

#[test]
fn a_lock_in_the_database_is_why_a_pool_is_used_up_until_it_is_granted() {
    let pool =
        || from(3640, "till[7]", "ERROR HikariPool-1 - Connection is not available, request timed out after 30000ms");
    let waits = (
        3400,
        "postgres[5]",
        "LOG:  process 66 still waiting for AccessExclusiveLock on relation 24611 after 1000.1 ms",
    );
    let granted =
        (3401, "postgres[5]", "LOG:  process 66 acquired AccessExclusiveLock on relation 24611 after 1800.1 ms");
    says(&cause(pool().chain([waits])), "AccessExclusiveLock");
    says(&cause(pool().chain([waits, granted])), "HikariPool");
}

#[test]
fn a_renewal_that_is_forbidden_is_why_a_token_expired() {
    let renewal = "ERROR Unable to create token for CNI kubeconfig error=serviceaccounts \"cni\" is forbidden: \
        User \"calico\" cannot create resource \"serviceaccounts/token\" in API group \"\"";
    let tries = (1800..7200).step_by(300).map(|second| (second, "calico-node[5]", renewal));
    let refused = from(3600, "kube-apiserver[7]", "ERROR Unable to authenticate: service account token has expired");
    says(&cause(refused.chain(tries)), "Unable to create token");
}
