//! What people save of a cluster by hand: a description, a log, a list of Events.

use crate::support::*;

const FAILED_POD: &str = "Name:         fetch-x7k2q\nNamespace:    shop\nNode:         wk-1/10.0.0.5\nStatus:       Failed\n\
Containers:\n  fetch:\n    Image:          curl\n    State:          Terminated\n      Reason:       Error\n      Exit Code:    6\n      \
Started:      Sat, 08 Jun 2024 10:00:00 +0000\n      Finished:     Sat, 08 Jun 2024 10:00:01 +0000\n    Ready:          False\n    \
Restart Count:  0\nEvents:       <none>\n";

const CURL: &str = "% Total    % Received % Xferd  Average Speed   Time    Time     Time  Current\n\
  0     0    0     0    0     0      0      0 --:--:-- --:--:-- --:--:--     0curl: (6) Could not resolve host: rates.shop\n";

#[test]
fn a_failed_pods_saved_log_says_why_whether_or_not_its_name_has_the_pods() {
    for name in ["b/kubectl_logs_fetch-x7k2q_shop.txt", "b/kubectl_logs.txt"] {
        let desk = Desk::new();
        desk.file("b/describe.txt", FAILED_POD).file(name, CURL);
        let titles = desk.column(&["incidents", "b"], "title");
        assert_eq!(titles, ["pod shop/fetch-x7k2q has failed: curl: (6) Could not resolve host: rates.shop"]);
    }
}

#[test]
fn a_log_that_is_named_after_kubectl_is_no_service_of_that_name() {
    let desk = Desk::new();
    desk.file("b/kubectl_logs.txt", "ERROR cannot write /data/a: no space left on device\n");
    says(&desk.column(&["incidents", "b"], "title")[0], "the pod in kubectl_logs.txt");
}

fn event(pod: &str, reason: &str, message: &str, count: u32, [first, last]: [&str; 2]) -> String {
    format!(
        "- involvedObject:\n    kind: Pod\n    name: {pod}\n    namespace: shop\n  kind: Event\n  type: Warning\n  reason: {reason}\n  \
         message: '{message}'\n  count: {count}\n  firstTimestamp: \"2024-06-08T{first}Z\"\n  lastTimestamp: \"2024-06-08T{last}Z\"\n"
    )
}

#[test]
fn an_event_counts_for_each_time_that_it_came() {
    let desk = Desk::new();
    let missing = event("web-1", "Failed", "Error: secret \"db\" not found", 40, ["10:00:00", "10:20:00"]);
    desk.file("b/events.yaml", format!("items:\n{missing}"));
    let incident = desk.rows(&["incidents", "b"]).remove(0);
    says(&text(&incident["title"]), "db");
    says(&text(&incident["start"]), "10:00:00");
}

#[test]
fn an_event_that_was_saved_twice_counts_once_and_one_that_came_seldom_is_no_episode() {
    let incidents = |events: &[(u32, &str)]| {
        let desk = Desk::new();
        let saved = |&(count, last): &(u32, &str)| {
            event("web-1", "Failed", "Error: secret \"db\" not found", count, ["00:00:00", last])
        };
        desk.file("b/events.yaml", format!("items:\n{}", events.iter().map(saved).collect::<String>()));
        desk.run(&["incidents", "--all", "b"]).out
    };
    let twice = incidents(&[(40, "00:20:00"), (80, "00:56:00")]);
    says(&twice, "00:00:00Z to 00:56:00Z");
    says(&twice, "80×");
    assert!(!incidents(&[(4, "20:00:00")]).contains("00:00:00Z to"));
}

#[test]
fn a_nameless_log_in_another_folder_is_not_the_described_pods() {
    let desk = Desk::new();
    desk.file("b/fetch/describe.txt", FAILED_POD).file("b/db/kubectl_logs.txt", CURL);
    assert!(!desk.column(&["incidents", "b"], "title")[0].contains("curl: (6)"));
}

#[test]
fn an_ingress_that_no_controller_took_is_found_by_a_complaint_in_each_form_that_kubectl_prints() {
    let described = "Name:             shop\nNamespace:        web\nAddress:\nIngress Class:    ngnix\nDefault backend:  <default>\nEvents:  <none>\n";
    let listed = "NAMESPACE   NAME   CLASS   HOSTS          ADDRESS    PORTS   AGE\n\
                  web         shop   ngnix   shop.example              80      3h\n\
                  web         blog   nginx   blog.example   10.0.0.9   80      9d\n";
    let stored = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: shop\n  namespace: web\n  uid: 7f\n\
                  spec:\n  ingressClassName: ngnix\nstatus:\n  loadBalancer: {}\n";
    for (name, output) in [("b/describe.txt", described), ("b/get.txt", listed), ("b/shop.yaml", stored)] {
        let desk = Desk::new();
        desk.file(name, output);
        let titles = desk.column(&["incidents", "--about", "the ingress is unreachable", "b"], "title");
        assert_eq!(titles, ["ingress web/shop has no address from a controller of class ngnix"], "{name}");
        assert!(desk.rows(&["incidents", "b"]).is_empty(), "some controllers publish no address");
    }
}

#[test]
fn a_load_balancer_that_stays_pending_fails_for_the_reason_in_its_event() {
    let described = "Name:              shop\nNamespace:         web\nType:              LoadBalancer\nSession Affinity:  None\nEvents:\n  \
        Type     Reason                  Age               From                Message\n  \
        Warning  SyncLoadBalancerFailed  9s (x7 over 5m)   service-controller  Error syncing load balancer: Quota exceeded for floatingip\n";
    let desk = Desk::new();
    let titles = desk.file("b/describe.txt", described).column(&["incidents", "b"], "title");
    assert_eq!(
        titles,
        ["service web/shop has no external address: Error syncing load balancer: Quota exceeded for floatingip"]
    );
}

#[test]
fn the_attempts_of_a_start_that_gave_up_are_part_of_its_failure() {
    let attempt = |second: u32| {
        let at = format!("{:02}:{:02}.000000", 43 + second / 60, second % 60);
        format!(
            "W0430 21:{at}    3976 logs.go:130] failed describe nodes: Process exited with status 1\nstderr:\n\
             E0430 20:{at}    3573 memcache.go:265] Get \"https://localhost:8443/api\": dial tcp [::1]:8443: connect: connection refused\n"
        )
    };
    let attempts: String = (0..30).map(|number| attempt(10 * number)).collect();
    let end = "W0430 21:47:52.000000    3976 out.go:270] X Exiting due to K8S_APISERVER_MISSING: apiserver process never appeared\n";
    let desk = Desk::new();
    let titles = desk
        .file("logs.txt", format!("==> Last Start <==\n{attempts}{end}"))
        .column(&["incidents", "logs.txt"], "title");
    assert_eq!(titles, ["minikube gave up its start: apiserver process never appeared"]);
}

#[test]
fn output_that_is_quoted_from_another_zone_does_not_make_a_failure_begin_an_hour_early() {
    let attempt = |minute: u32| {
        format!(
            "W0608 11:{minute:02}:00.100000    7 logs.go:130] failed describe nodes: exit status 1\nstderr:\n\
             E0608 10:{minute:02}:00.050000    9 cache.go:265] dial tcp 192.0.2.9:8443: connect: connection refused\n"
        )
    };
    let desk = Desk::new();
    desk.file("start.log", (10..30).map(attempt).collect::<String>());
    let starts = desk.column(&["incidents", "--year=2024", "start.log"], "start");
    assert!(!starts.is_empty() && starts.iter().all(|start| start.contains("T11:10:00")), "{starts:?}");
}

#[test]
fn a_pending_pods_reason_is_told_of_the_pod_whose_event_it_is() {
    let table = "NAME READY STATUS RESTARTS AGE\nweb-5b65bbc75c-cjkwk 0/1 Pending 0 9m\nweb-5b65bbc75c-dd5r5 0/1 Pending 0 9m\n";
    let events = "LAST SEEN   TYPE      REASON             OBJECT                     MESSAGE\n\
                  2m          Warning   FailedScheduling   pod/web-5b65bbc75c-dd5r5   0/4 nodes are available: 4 Insufficient cpu.\n";
    let desk = Desk::new();
    desk.file("b/pods.txt", table).file("b/events.txt", events);
    says(&desk.column(&["incidents", "b"], "title")[0], "dd5r5 cannot be scheduled");
}

#[test]
fn a_log_under_any_name_is_of_the_program_whose_loggers_sign_it() {
    let line = |minute: u32, said: &str| format!("2024-06-08 10:{minute:02}:00.000 7 {said}\n");
    let usual = (0..20).map(|minute| line(minute, "INFO nova.virt.libvirt.driver [-] All is well"));
    let failed = (20..30).map(|minute| line(minute, "ERROR nova.compute.manager [-] Permission denied: /dev/kvm0"));
    let desk = Desk::new();
    desk.file("case-4711.log", usual.chain(failed).collect::<String>());
    let found = desk.rows(&["incidents", "case-4711.log"]);
    assert_eq!(found[0]["subject"][0]["name"], "nova");
    assert_eq!(desk.column(&["events", "case-4711.log"], "service")[0], "case-4711");
}
