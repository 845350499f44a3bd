//! The tables of `kubectl get`. Their columns show what they list.

use std::collections::BTreeSet;

use crate::base::stamp::{MINUTE, Micros};
use crate::base::text::regex;
use crate::model::fact::Place;
use crate::model::object::{
    Condition, Container, KubernetesEvent, Object, ObjectKind, ObjectName, Replicas, ServicePort, Stated, Status,
};
use crate::model::state::{Listing, State};
use crate::state::table::{Row, Table};
use crate::state::{Passage, Reader, session};

pub const TABLE: Reader =
    Reader { opening: r" *(?:NAMESPACE\s+)?(?:NAME|LAST SEEN)\s+[A-Z][A-Z() /-]+\s*$", read: read_table };

/// `kubectl get pods | grep` loses the headings.
pub const BARE_POD: Reader = Reader {
    opening: r" *(?:[a-z0-9-]+\s+)?[a-z0-9.-]+\s+\d+/\d+\s+[A-Z][\w:/]+\s+\d+\s+(?:\(\w+ ago\)\s+)?\d+[smhdy]",
    read: |passage, state| {
        let has_namespace = !passage.first().text.split_whitespace().nth(1).is_some_and(|second| second.contains('/'));
        let headings = "NAMESPACE NAME READY STATUS RESTARTS AGE IP NODE REST";
        read_bare_row(if has_namespace { headings } else { &headings["NAMESPACE ".len()..] }, passage, state)
    },
};

pub const BARE_CSR: Reader = Reader {
    opening: r" *csr-[a-z0-9]+\s+\d+[smhdy].*\s(?:Pending|Approved|Denied)",
    read: |passage, state| {
        let words: Vec<&str> = passage.first().text.split_whitespace().collect();
        let at = passage.first().at;
        let phase = Some(status(super::csr_state(words[words.len() - 1].split(',')), at));
        state.objects.push(Object {
            id: ObjectName::new(ObjectKind::Csr, words[0], None),
            at,
            phase,
            ..Object::default()
        });
        1
    },
};

const KINDS: [(&[&str], &str); 17] = [
    (&["READY", "STATUS", "RESTARTS"], "pod"),
    (&["STATUS", "ROLES"], "node"),
    (&["DESIRED", "READY", "UP-TO-DATE"], "daemonset"),
    (&["READY", "UP-TO-DATE"], "deployment"),
    (&["DESIRED", "CURRENT", "READY"], "replicaset"),
    (&["TYPE", "CLUSTER-IP"], "service"),
    (&["HOSTS", "ADDRESS", "PORTS"], "ingress"),
    (&["ADDRESSTYPE"], ""),
    (&["ENDPOINTS"], "endpoints"),
    (&["STATUS", "VOLUME"], "pvc"),
    (&["STATUS", "CLAIM"], "pv"),
    (&["COMPLETIONS"], "job"),
    (&["REQUESTOR", "CONDITION"], "csr"),
    (&["AVAILABLE", "PROGRESSING", "DEGRADED"], "clusteroperator"),
    (&["VERSION", "AVAILABLE", "PROGRESSING"], "clusterversion"),
    (&["UPDATED", "UPDATING", "DEGRADED"], "machineconfigpool"),
    (&["PHASE", "TYPE", "REGION"], "machine"),
];

fn kind_of(table: &Table, headings: &str) -> ObjectKind {
    let is_stateful_set = regex!(r"NAME\s+READY\s+AGE").is_match(headings);
    let listed = KINDS.iter().find(|(columns, _)| table.has(columns)).map(|(_, kind)| *kind);
    ObjectKind::named(listed.unwrap_or(if is_stateful_set { "statefulset" } else { "" }))
}

fn read_table(passage: &Passage, state: &mut State) -> usize {
    let table = Table::new(passage.first().text);
    let (kind, namespace) = (kind_of(&table, passage.first().text), session::namespace_in(passage.command));
    // A ticket's prose can follow a table directly, and every row has an age or a truth value.
    let is_row = regex!(r"(?:^|\s)(?:\d+[smhdy](?:\d+[smhd])?|<unknown>|<invalid>|True|False)(?:\s|$)");
    let rows = passage.rows().iter().take_while(|line| is_row.is_match(line.text));
    let known = state.objects.len();
    for line in rows.clone() {
        let row = table.row(line.text);
        let namespace = row.cell("NAMESPACE").or(namespace);
        if table.has(&["REASON", "MESSAGE"]) {
            state.happenings.extend(happening(&row, namespace, line.at));
        } else if kind != ObjectKind::Unknown {
            state.objects.extend(object(&table, &row, &kind, namespace, line.at));
        }
    }
    let lines = 1 + rows.count();
    if kind != ObjectKind::Unknown && session::lists_all(passage.command) {
        let listed = state.objects[known..].iter().map(|object| object.id.namespace.clone());
        for namespace in listed.collect::<BTreeSet<_>>() {
            state.listings.push(Listing {
                kind: kind.clone(),
                namespace,
                start: passage.first().at,
                lines: lines as u64,
            });
        }
    }
    lines
}

fn read_bare_row(headings: &str, passage: &Passage, state: &mut State) -> usize {
    let (table, line) = (Table::new(headings), passage.first());
    let collapsed = line.text.split_whitespace().collect::<Vec<_>>().join(" ");
    let row = table.row(&collapsed);
    let namespace = row.cell("NAMESPACE").or(session::namespace_in(passage.command));
    state.objects.extend(object(&table, &row, &ObjectKind::Pod, namespace, line.at));
    1
}

fn happening(row: &Row, namespace: Option<&str>, at: Place) -> Option<KubernetesEvent> {
    let (kind, name) =
        row.cell("OBJECT").map_or(row.cell("KIND").zip(row.cell("NAME")), |about| about.split_once('/'))?;
    let age = row.cell("LAST SEEN").unwrap_or_default();
    Some(KubernetesEvent {
        about: ObjectName::new(ObjectKind::named(kind), name, namespace),
        is_warning: row.cell("TYPE") == Some("Warning"),
        reason: row.string("REASON"),
        message: row.string("MESSAGE"),
        count: super::repeats(age),
        time: None,
        age: super::age(age),
        at,
    })
}

fn status(word: &str, at: Place) -> Status {
    Status { word: word.to_owned(), at, ..Status::default() }
}

fn fraction(cell: &str) -> Option<Replicas> {
    let (ready, wanted) = cell.split_once('/')?;
    Some(Replicas { wanted: wanted.parse().ok()?, ready: ready.parse().ok()? })
}

fn object(table: &Table, row: &Row, kind: &ObjectKind, namespace: Option<&str>, at: Place) -> Option<Object> {
    let list = |heading| row.cell(heading).into_iter().flat_map(|cell| cell.split(',')).map(str::to_owned).collect();
    let condition = |(heading, name): (&str, &str)| {
        let status = Status { message: row.string("MESSAGE"), ..status(row.cell(heading)?, at) };
        matches!(&*status.word, "True" | "False" | "Unknown").then(|| Condition {
            name: name.to_owned(),
            status,
            is_of_node: false,
        })
    };
    let conditions = [("AVAILABLE", "Available"), ("PROGRESSING", "Progressing"), ("DEGRADED", "Degraded")];
    let mut object = Object {
        id: ObjectName::new(kind.clone(), row.cell("NAME")?.rsplit('/').next()?, namespace),
        at,
        age: row.cell("AGE").and_then(super::age),
        labels: list("LABELS"),
        addresses: ["IP", "INTERNAL-IP", "CLUSTER-IP"].into_iter().flat_map(list).collect(),
        version: row.cell("VERSION").map(|version| Stated { value: version.to_owned(), at }),
        conditions: conditions.into_iter().filter_map(condition).collect(),
        ..Object::default()
    };
    match kind {
        ObjectKind::Pod => add_pod(row, &mut object)?,
        ObjectKind::Node => {
            let words: Vec<String> = list("STATUS");
            let ready = match words.first()?.as_str() {
                "Ready" => "True",
                "Unknown" => "Unknown",
                _ => "False",
            };
            object.conditions =
                vec![Condition { name: "Ready".to_owned(), status: status(ready, at), is_of_node: true }];
            object.cordon = words.iter().any(|word| word == "SchedulingDisabled").then_some(at);
        }
        ObjectKind::Service => {
            let port = |listed: String| ServicePort {
                port: listed.split([':', '/']).next().unwrap_or_default().to_owned(),
                target: Stated { value: String::new(), at },
            };
            object.ports = list("PORT(S)").into_iter().map(port).collect();
            object.is_headless = row.cell("CLUSTER-IP") == Some("None");
            object.awaits_address =
                (row.cell("EXTERNAL-IP") == Some("<pending>")).then(|| Stated { value: String::new(), at });
            object.selector = row.cell("SELECTOR").map(|_| Stated { value: list("SELECTOR"), at });
            object.has_endpoints =
                table.has(&["ENDPOINTS"]).then(|| Stated { value: row.cell("ENDPOINTS").is_some(), at });
        }
        ObjectKind::Ingress => {
            object.awaits_address = row.cell("ADDRESS").is_none().then(|| Stated { value: row.string("CLASS"), at });
        }
        ObjectKind::Job => {
            object.replicas = row.cell("COMPLETIONS").and_then(fraction).map(|value| Stated { value, at });
            let outcome = row.cell("STATUS").filter(|word| matches!(*word, "Failed" | "FailureTarget" | "Complete"));
            object.conditions.extend(outcome.map(|name| Condition {
                name: name.to_owned(),
                status: status("True", at),
                is_of_node: false,
            }));
        }
        ObjectKind::Csr => object.phase = Some(status(super::csr_state(row.cell("CONDITION")?.split(',')), at)),
        kind if kind.is_workload() => {
            let number = |heading| row.cell(heading)?.parse().ok();
            let in_columns = || Some(Replicas { wanted: number("DESIRED")?, ready: number("READY")? });
            object.replicas =
                row.cell("READY").and_then(fraction).or_else(in_columns).map(|value| Stated { value, at });
        }
        _ => {
            object.phase =
                ["PHASE", "STATUS"].into_iter().find_map(|heading| row.cell(heading)).map(|word| status(word, at))
        }
    }
    Some(object)
}

/// The STATUS column shows the phase, or else the worst that can be said of a container.
fn add_pod(row: &Row, pod: &mut Object) -> Option<()> {
    let (shown, ready, at) = (row.cell("STATUS")?, row.cell("READY").and_then(fraction)?, pod.at);
    let reason = |reason: &str| Status { reason: reason.to_owned(), ..status("", at) };
    let mut container = Container {
        is_ready: Some(ready.ready == ready.wanted),
        restarts: row.cell("RESTARTS")?.split(' ').next()?.parse().ok()?,
        ..Container::default()
    };
    pod.phase = Some(match shown {
        "Running" | "Pending" | "Unknown" | "Terminating" => status(shown, at),
        "NotReady" => status("Running", at),
        "SchedulingGated" => Status { word: "Pending".to_owned(), ..reason(shown) },
        "Completed" if is_restarted_after_each_end(row, container.restarts) => {
            container.exit = Some(Status { word: "0".to_owned(), ..reason(shown) });
            status("Running", at)
        }
        "Completed" => status("Succeeded", at),
        _ if is_refusal_or_eviction(shown) => Status { word: "Failed".to_owned(), ..reason(shown) },
        _ if matches!(shown, "Error" | "OOMKilled" | "StartError" | "ContainerCannotRun")
            || shown.starts_with("ExitCode:")
            || shown.starts_with("Signal:") =>
        {
            container.exit = Some(reason(shown));
            status(if container.restarts > 0 { "Running" } else { "Failed" }, at)
        }
        _ => {
            container.waiting = Some(reason(shown));
            status(if shown == "CrashLoopBackOff" { "Running" } else { "Pending" }, at)
        }
    });
    pod.node = row.cell("NODE").map(str::to_owned);
    pod.containers.push(container);
    Some(())
}

/// The reasons for which the kubelet refuses a pod, or ends it for good.
fn is_refusal_or_eviction(shown: &str) -> bool {
    const REASONS: [&str; 13] = [
        "Evicted",
        "ContainerStatusUnknown",
        "NodeAffinity",
        "NodeShutdown",
        "Shutdown",
        "Terminated",
        "Preempting",
        "DeadlineExceeded",
        "UnexpectedAdmissionError",
        "TopologyAffinityError",
        "SysctlForbidden",
        "NodePorts",
        "Failed",
    ];
    REASONS.contains(&shown) || shown.starts_with("OutOf")
}

/// A container that ends well and must run for ever shows `Completed` between two restarts.
fn is_restarted_after_each_end(row: &Row, restarts: u32) -> bool {
    /// The kubelet's longest back-off is five minutes.
    const NEXT_RESTART: Micros = 6 * MINUTE;
    /// A Job gives up after so many, unless it is told otherwise.
    const RETRIES_OF_JOB: u32 = 6;
    const FEWEST_IN_LOOP: u32 = 2;
    let since_last = row.cell("RESTARTS").and_then(|cell| super::age(cell.split_once('(')?.1));
    since_last.map_or(restarts > RETRIES_OF_JOB, |since| restarts >= FEWEST_IN_LOOP && since < NEXT_RESTART)
}
