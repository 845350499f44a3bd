//! State files: `status`, Events as records, and the life of a pod.

use crate::support::*;

const POD: &str = "apiVersion: v1
kind: Pod
metadata: {name: web-1, namespace: shop, uid: 9f3c2a10-1111-4222-8333-444444444444}
spec:
  nodeName: wk-2
  containers: [{name: app}]
status:
  phase: Running
  containerStatuses:
  - name: app
    ready: false
    restartCount: 4
    state:
      waiting:
        reason: CrashLoopBackOff
";

const EVENTS: &str = "apiVersion: v1
items:
- involvedObject: {kind: Pod, name: web-1, namespace: shop}
  lastTimestamp: \"2024-06-08T10:05:00Z\"
  message: Back-off restarting failed container
  reason: BackOff
  type: Warning
kind: List
";

fn cluster() -> Desk {
    let desk = Desk::new();
    desk.file("b/namespaces/shop/pods/web-1/web-1.yaml", POD)
        .file("b/namespaces/shop/core/events.yaml", EVENTS)
        .file(
            "b/namespaces/shop/pods/web-1/app/app/logs/previous.log",
            "Error: unknown flag: --prot\nUsage:\n  app [flags]\n",
        )
        .file(
            "b/nodes/wk-2/kubelet.log",
            "I0608 10:04:00.000000 1 a.go:1] Cleaned up 9f3c2a10-1111-4222-8333-444444444444\n",
        );
    desk
}

#[test]
fn a_crashing_pod_is_a_problem_with_its_line_and_its_last_words_are_the_cause() {
    let desk = cluster();
    let facts = desk.rows(&["status", "b"]);
    let problems: Vec<_> = facts
        .iter()
        .filter(|fact| fact["problem"] == true)
        .map(|fact| format!("{} {} {} {}", fact["name"], fact["host"], fact["value"], fact["line"]))
        .collect();
    assert_eq!(problems, [r#""shop/web-1" "wk-2" "CrashLoopBackOff" 15"#]);
    says(&desk.run(&["report", "b"]).out, "Wrong now: pod shop/web-1: CrashLoopBackOff");
    assert_eq!(desk.rows(&["incidents", "b"])[0]["cause"]["text"], "Error: unknown flag: --prot");
}

#[test]
fn events_are_records_and_a_log_without_times_counts_in_errors() {
    let desk = cluster();
    let events = desk.rows(&["events", "--level=warn", "--pod=web-1", "b"]);
    assert_eq!(
        (events.len(), text(&events[0]["format"]), text(&events[0]["time"])),
        (1, "k8s-event".into(), "2024-06-08T10:05:00.000000Z".into())
    );
    let untimed = desk.rows(&["errors", "--level=error", "b"]);
    assert_eq!((text(&untimed[0]["first"]), text(&untimed[0]["hosts"][0])), ("null".into(), "wk-2".into()));
}

#[test]
fn a_pods_life_holds_its_events_its_own_log_and_what_names_only_its_uid() {
    let sources = cluster().column(&["trace", "web-1", "b"], "source").join(" ");
    ["events.yaml", "previous.log", "kubelet.log"].iter().for_each(|source| says(&sources, source));
}

#[test]
fn a_broken_state_file_is_named_and_stays_searchable() {
    let desk = cluster();
    desk.file("b/broken.yaml", "apiVersion: v1\nkind: Pod\nmetadata: {name: needle\n");
    let ran = desk.run(&["status", "b"]);
    says(&ran.err, "broken.yaml: part of its state cannot be read");
    says(&ran.out, "CrashLoopBackOff");
    assert_eq!(desk.rows(&["grep", "needle", "b"]).len(), 1);
}

#[test]
fn status_counts_a_failure_once_across_copies_and_asks_for_the_logs_that_are_missing() {
    let (desk, failure) =
        (Desk::new(), "Jun  8 10:00:00 oak systemd[1]: etcd.service: Failed with result 'exit-code'.\n");
    desk.file("b/var/log/syslog", failure)
        .file("b/hostname", "oak\n")
        .file("b/sos_commands/logs/journalctl_--no-pager", failure)
        .file("b/var/log/dpkg.log", "2024-06-08 09:00:00 upgrade etcd:amd64 3.4 3.5\n")
        .file(
            "b/sos_commands/logs/ls",
            "/var/log:\n-rw-r--r-- 1 a a 2M Jun  8 10:00 etcd.log\n-rw-r--r-- 1 a a 2M Jun  8 10:00 syslog\n",
        );
    let facts: Vec<String> = desk
        .rows(&["status", "b"])
        .iter()
        .map(|fact| format!("{}={}", text(&fact["fact"]), text(&fact["value"])))
        .collect();
    assert_eq!(facts, ["missing-log=/var/log/etcd.log", "failed=1", "upgraded=3.4 -> 3.5"]);
}

#[test]
fn errors_gives_the_commonest_values_behind_a_mask() {
    let desk = Desk::new();
    desk.file(
        "a.log",
        ["10.0.0.7", "10.0.0.8", "10.0.0.7"]
            .map(|peer| oslo("10:00:00.000", "ERROR", &format!("EXT4-fs lost {peer} again")))
            .concat(),
    );
    let signature = &desk.rows(&["errors", "a.log"])[0];
    assert_eq!(signature["template"], "EXT4-fs lost <*> again");
    assert_eq!(
        signature["values"],
        serde_json::json!([[{"value": "10.0.0.7", "count": 2}, {"value": "10.0.0.8", "count": 1}]])
    );
}

/// The name and value of each problem.
fn problems(desk: &Desk, arguments: &[&str]) -> Vec<String> {
    let facts = desk.rows(&[&["status"], arguments].concat());
    facts
        .iter()
        .filter(|fact| fact["problem"] == true)
        .map(|fact| format!("{} {}", text(&fact["name"]), text(&fact["value"])))
        .collect()
}

#[test]
fn the_newest_copy_of_an_object_wins_in_any_order() {
    let revised = |revision: u32| POD.replace("uid:", &format!("resourceVersion: '{revision}', uid:"));
    let mended = revised(9)
        .replace("ready: false", "ready: true")
        .replace("waiting:\n        reason: CrashLoopBackOff", "running: {}");
    let desk = Desk::new();
    desk.file("old/pod.yaml", revised(7)).file("new/pod.yaml", mended);
    assert_eq!(problems(&desk, &["old"]), ["shop/web-1 CrashLoopBackOff"]);
    for bundles in [["old", "new"], ["new", "old"], ["new/pod.yaml", "old/pod.yaml"]] {
        assert_eq!(problems(&desk, &bundles), [""; 0], "{bundles:?}");
    }
}

#[test]
fn a_later_bundle_of_a_host_replaces_the_state_of_an_earlier_one() {
    let desk = Desk::new();
    for (bundle, day, used) in [("old", 3, 100), ("new", 4, 40)] {
        desk.file(&format!("{bundle}/hostname"), "oak")
            .file(&format!("{bundle}/date"), format!("Mon Jun  {day} 09:00:00 UTC 2024"));
        desk.file(
            &format!("{bundle}/df"),
            format!("Filesystem Size Used Avail Use% Mounted on\n/dev/sda 9G 9G 0 {used}% /sysroot\n"),
        );
    }
    assert_eq!(problems(&desk, &["old"]), ["/sysroot 100%"]);
    assert_eq!(problems(&desk, &["new", "old"]), [""; 0]);
}

#[test]
fn in_a_ticket_the_later_table_wins_and_other_machines_stay_apart() {
    let pods = |row: &str| format!("$ kubectl get pods -n shop\nNAME READY STATUS RESTARTS AGE\n{row} 9m\n");
    let nodes =
        |name: &str| format!("$ kubectl get nodes\nNAME STATUS ROLES AGE VERSION\n{name} Ready worker 9d v1.29.3\n");
    let df = |host: &str, used: u32| {
        format!("root@{host}:~# df\nFilesystem Size Used Avail Use% Mounted on\n/dev/sda 9G 9G 0 {used}% /\n")
    };
    let ticket = [
        nodes("oak"),
        pods("web-1 0/1 Error 3"),
        pods("web-2 1/1 Running 0"),
        df("oak", 100),
        df("elm", 5),
        nodes("ash"),
    ];
    let desk = Desk::new();
    desk.file("ticket.txt", ticket.concat());
    assert_eq!(problems(&desk, &["ticket.txt"]), ["/ 100%"]);
    assert_eq!(desk.run(&["status", "ticket.txt"]).out.matches("Is        1 node").count(), 2);
}

#[test]
fn a_list_is_read_below_a_warning_among_events_and_up_to_a_cut() {
    let item = format!("- {}", POD.trim_end().replace('\n', "\n  "));
    let list = format!("apiVersion: v1\nitems:\n{item}\n");
    let warned = format!("E0608 10:00:00.000000     123 memcache.go:287] couldn't get resource list\n{list}");
    let mixed = EVENTS.replace("kind: List", &item);
    for (content, warning) in [(warned, ""), (mixed, ""), (list + "- metadata:\n    name: \"web", "cannot be read")] {
        let desk = Desk::new();
        assert_eq!(problems(desk.file("b/pods.yaml", &content), &["b"]), ["shop/web-1 CrashLoopBackOff"], "{content}");
        says(&desk.run(&["status", "b"]).err, warning);
    }
}

#[test]
fn a_filter_says_how_many_problems_it_hides() {
    says(&cluster().run(&["status", "--namespace=bank", "b"]).err, "the filters hide 1 ");
}

#[test]
fn events_that_mail_has_wrapped_explain_the_described_pod_and_its_twins() {
    let ticket = "NAME READY STATUS RESTARTS AGE\nweb-5d8f7c6b9d-b2x4q 0/1 Pending 0 48s\nweb-5d8f7c6b9d-x2x4q 0/1 Pending 0 48s\n\n\
        Name: web-5d8f7c6b9d-x2x4q\nNamespace: shop\n*Status: Pending*\nContainers:\nweb:\nImage: web\nEvents:\n\
        Type Reason Age From Message\n---- ------ ---- ---- -------\n\
        * Warning FailedScheduling 2m48s default-scheduler 0/3 nodes are\navailable: 3 Insufficient memory.*\nWhat can I do?\n";
    let titles = Desk::new().file("mail.txt", ticket).column(&["incidents", "mail.txt"], "title");
    assert_eq!(titles.len(), 1, "{titles:?}");
    says(&titles[0], "0/3 nodes are available: 3 Insufficient memory");
    assert!(!titles[0].contains("What"), "{titles:?}");
}

#[test]
fn events_whose_keys_are_in_capitals_are_events() {
    let list = r#"{
    "Items": [
        {
            "InvolvedObject": {"Kind": "Pod", "Namespace": "shop", "Name": "web-1"},
            "Reason": "Failed",
            "Message": "Error: secret not found",
            "LastTimestamp": "2024-06-08T10:05:00Z",
            "Type": "Warning"
        }
    ]
}
"#;
    let desk = Desk::new();
    let found = desk.file("b/shop/events.json", list).column(&["events", "--level", "warn", "b"], "message");
    assert_eq!(found, ["Failed pod/web-1: Error: secret not found"]);
}

#[test]
fn a_list_of_events_without_its_head_is_read_as_records_too() {
    let event = "- involvedObject: {kind: Pod, name: web-1}\n  lastTimestamp: \"2024-06-08T14:03:27Z\"\n  reason: BackOff\n  message: again\n";
    let messages = Desk::new().file("events.yaml", event.repeat(2)).column(&["events", "events.yaml"], "message");
    assert_eq!(messages, ["BackOff pod/web-1: again"; 2]);
    let ticket = "- customer: ACME\n- regarding: an outage\n".to_owned() + &oslo("14:03:27.418", "ERROR", "it failed");
    assert!(
        Desk::new().file("ticket.md", ticket).column(&["events", "ticket.md"], "message").contains(&"it failed".into())
    );
}
