//! Objects as YAML or JSON, single or in lists.

use std::collections::BTreeSet;

use crate::format::tree::Tree;
use crate::model::fact::Place;
use crate::model::object::{
    Condition, Container, KubernetesEvent, Object, ObjectKind, ObjectName, Replicas, ServicePort, Stated, Status,
};
use crate::model::state::{Listing, State};

pub fn read(document: &Tree, state: &mut State) {
    let is_bare_list = document.children.first().is_some_and(|first| first.key.is_empty());
    let items = if is_bare_list { document } else { document.at("items") };
    // The items of a `PodList` need not say that they are pods.
    let list_kind = document.at("kind").text().and_then(|kind| kind.strip_suffix("List")).unwrap_or_default();
    state.happenings.extend(items.children.iter().chain([document]).filter_map(happening));
    let known = state.objects.len();
    state.objects.extend(items.children.iter().chain([document]).filter_map(|item| object(item, list_kind)));
    // A plain `List` is also what kubectl prints for some names or a selector.
    if let Some(last) = state.objects[known..].last().filter(|_| !list_kind.is_empty() && list_kind != "Endpoints") {
        let namespaces: BTreeSet<_> = state.objects[known..].iter().map(|object| object.id.namespace.clone()).collect();
        let (kind, start, lines) = (last.id.kind.clone(), place(items), last.at.line - items.line + 1);
        state.listings.extend(namespaces.into_iter().map(|namespace| Listing {
            kind: kind.clone(),
            namespace,
            start,
            lines,
        }));
    }
}

/// Every object by its name alone, also those that say nothing of health.
pub fn bare_objects(document: &Tree) -> Vec<Object> {
    let list_kind = document.at("kind").text().and_then(|kind| kind.strip_suffix("List")).unwrap_or_default();
    let bare = |item: &Tree| {
        let (metadata, kind) = (item.at("metadata"), ObjectKind::named(kind_name(item, list_kind)));
        let id = ObjectName::new(kind, metadata.at("name").text()?, metadata.at("namespace").text());
        Some(Object {
            id,
            at: place(metadata.at("name")),
            created: metadata.time("creationTimestamp"),
            ..Object::default()
        })
    };
    document.at("items").children.iter().chain([document]).filter_map(bare).collect()
}

/// For the Events that are not read as records, because they stand alone or on one line.
fn happening(event: &Tree) -> Option<KubernetesEvent> {
    let about = event.at("involvedObject");
    Some(KubernetesEvent {
        about: ObjectName::new(
            ObjectKind::named(about.at("kind").text()?),
            about.at("name").text()?,
            about.at("namespace").text(),
        ),
        is_warning: event.at("type").text() == Some("Warning"),
        reason: event.string("reason"),
        message: event.string("message"),
        count: event.number("count").unwrap_or(1).into(),
        time: event.time("lastTimestamp").or(event.time("eventTime")),
        age: None,
        at: place(about),
    })
}

fn place(tree: &Tree) -> Place {
    Place::line(tree.line)
}

fn stated(tree: &Tree) -> Option<Stated> {
    Some(Stated { value: tree.text()?.to_owned(), at: place(tree) })
}

fn pairs(map: &Tree) -> Vec<String> {
    map.children.iter().map(|entry| format!("{}={}", entry.key, entry.text().unwrap_or_default())).collect()
}

/// Some collectors leave out the kind, and then the object's shape shows it.
fn kind_name<'t>(item: &'t Tree, list_kind: &'t str) -> &'t str {
    let shapes = [
        ("spec.containers", "Pod"),
        ("status.nodeInfo", "Node"),
        ("spec.strategy", "Deployment"),
        ("status.desiredNumberScheduled", "DaemonSet"),
        ("spec.serviceName", "StatefulSet"),
        ("spec.backoffLimit", "Job"),
        ("spec.clusterIP", "Service"),
        ("spec.signerName", "CertificateSigningRequest"),
    ];
    let by_shape = || shapes.into_iter().find(|(path, _)| item.at(path).exists()).map_or("", |(_, kind)| kind);
    item.at("kind").text().or(Some(list_kind).filter(|kind| !kind.is_empty())).unwrap_or_else(by_shape)
}

fn object(item: &Tree, list_kind: &str) -> Option<Object> {
    let (metadata, spec, status) = (item.at("metadata"), item.at("spec"), item.at("status"));
    let (name, namespace, kind) = (metadata.at("name"), metadata.at("namespace").text(), kind_name(item, list_kind));
    let is_endpoints = kind == "Endpoints";
    // A manifest with no status is a wish, such as a static pod's file, and says nothing of what runs.
    let was_stored = metadata.first_text(&["resourceVersion", "uid", "creationTimestamp"]).is_some();
    let has_no_status_yet = was_stored && matches!(kind, "CertificateSigningRequest" | "Service");
    (!status.children.is_empty() || is_endpoints || has_no_status_yet).then_some(())?;
    let owner =
        |owner: &Tree| ObjectName::new(ObjectKind::named(&owner.string("kind")), &owner.string("name"), namespace);
    let mut object = Object {
        id: ObjectName::new(ObjectKind::named(kind), name.text()?, namespace),
        at: place(name),
        uid: metadata.at("uid").text().map(str::to_owned),
        revision: metadata.at("resourceVersion").text().and_then(|revision| revision.parse().ok()),
        created: metadata.time("creationTimestamp"),
        is_switched_off: is_switched_off(spec, status),
        is_being_deleted: metadata.at("deletionTimestamp").text().is_some(),
        labels: pairs(metadata.at("labels")),
        owner: metadata.at("ownerReferences").children.first().map(owner),
        conditions: status.at("conditions").children.iter().map(|entry| condition(entry, kind == "Node")).collect(),
        phase: status.at("phase").text().map(|phase| Status { word: phase.to_owned(), ..explanation(status, "phase") }),
        ..Object::default()
    };
    match &object.id.kind {
        ObjectKind::Pod => add_pod(spec, status, &mut object),
        ObjectKind::Node => add_node(spec, status, &mut object),
        ObjectKind::Service if is_endpoints => {
            let value = item.at("subsets").children.iter().any(|subset| !subset.at("addresses").children.is_empty());
            object.has_endpoints = Some(Stated { value, at: object.at });
        }
        ObjectKind::Service => {
            add_service(spec, &mut object);
            let is_balanced = spec.at("type").text() == Some("LoadBalancer") && !spec.at("externalIPs").exists();
            object.awaits_address =
                awaited_address(spec.at("loadBalancerClass"), status).filter(|_| is_balanced && was_stored);
        }
        ObjectKind::Ingress if was_stored => {
            object.awaits_address = awaited_address(spec.at("ingressClassName"), status)
        }
        ObjectKind::ClusterVersion => object.version = stated(status.at("desired.version")),
        ObjectKind::ClusterOperator => {
            let own = status.at("versions").children.iter().find(|entry| entry.at("name").text() == Some("operator"));
            object.version = own.and_then(|entry| stated(entry.at("version")));
        }
        ObjectKind::Csr => {
            let word = super::csr_state(object.conditions.iter().map(|decision| decision.name.as_str()));
            let undecided = Status { time: object.created, at: object.at, ..Status::default() };
            let decision = object.conditions.drain(..).find(|decision| decision.name == word);
            object.phase =
                Some(Status { word: word.to_owned(), ..decision.map_or(undecided, |decision| decision.status) });
        }
        ObjectKind::Job => {
            let value = Replicas {
                wanted: spec.number("completions").unwrap_or(1),
                ready: status.number("succeeded").unwrap_or(0),
            };
            object.replicas = Some(Stated { value, at: place(status) });
        }
        kind if kind.is_workload() => object.replicas = replicas(spec, status),
        ObjectKind::Other(_) | ObjectKind::Unknown if object.conditions.is_empty() && object.phase.is_none() => {
            return None;
        }
        _ => {}
    }
    Some(object)
}

/// A reason and message, placed at the line that says the most.
fn explanation(tree: &Tree, otherwise: &str) -> Status {
    let telling =
        ["message", "reason", otherwise].into_iter().map(|key| tree.at(key)).find(|line| line.text().is_some());
    Status {
        reason: tree.string("reason"),
        message: tree.string("message").trim().to_owned(),
        at: place(telling.unwrap_or(tree)),
        ..Status::default()
    }
}

fn is_switched_off(spec: &Tree, status: &Tree) -> bool {
    spec.at("suspend").text() == Some("true")
        || spec.at("running").text() == Some("false")
        || matches!(status.at("printableStatus").text(), Some("Stopped" | "Paused"))
}

fn condition(entry: &Tree, is_of_node: bool) -> Condition {
    let status =
        Status { word: entry.string("status"), time: entry.time("lastTransitionTime"), ..explanation(entry, "status") };
    Condition { name: entry.string("type"), status, is_of_node }
}

fn add_pod(spec: &Tree, status: &Tree, pod: &mut Object) {
    pod.node = spec.at("nodeName").text().map(str::to_owned);
    let has_own_address = spec.at("hostNetwork").text() != Some("true");
    pod.addresses.extend(status.at("podIP").text().filter(|_| has_own_address).map(str::to_owned));
    let claims =
        spec.at("volumes").children.iter().filter_map(|volume| volume.at("persistentVolumeClaim.claimName").text());
    pod.claims = claims.map(str::to_owned).collect();
    for (specs, statuses, is_init) in
        [("initContainers", "initContainerStatuses", true), ("containers", "containerStatuses", false)]
    {
        for wanted in &spec.at(specs).children {
            let name = wanted.string("name");
            let actual = status.at(statuses).children.iter().find(|actual| actual.at("name").text() == Some(&name));
            let is_init = is_init && wanted.at("restartPolicy").text() != Some("Always");
            pod.containers.push(Container { name, is_init, ..container(wanted, actual.unwrap_or(&Tree::default())) });
        }
    }
}

fn container(wanted: &Tree, actual: &Tree) -> Container {
    let ended = [actual.at("state.terminated"), actual.at("lastState.terminated")].into_iter().find(|end| end.exists());
    let address = |variable: &Tree| {
        let (name, value) = (variable.at("name").text()?, stated(variable.at("value"))?);
        super::names_address(name, &value.value).then(|| Stated { value: format!("{name}={}", value.value), ..value })
    };
    let ports =
        wanted.at("ports").children.iter().flat_map(|port| [port.at("containerPort").text(), port.at("name").text()]);
    Container {
        id: actual.at("containerID").text().and_then(|id| id.rsplit('/').next()).map(str::to_owned),
        is_ready: actual.at("ready").text().map(|ready| ready == "true"),
        restarts: actual.number("restartCount").unwrap_or(0),
        started: actual.time("state.running.startedAt"),
        waiting: Some(actual.at("state.waiting"))
            .filter(|state| state.exists())
            .map(|state| explanation(state, "reason")),
        exit: ended.map(|end| Status {
            word: end.string("exitCode"),
            time: end.time("finishedAt"),
            ..explanation(end, "exitCode")
        }),
        ports: ports.flatten().map(str::to_owned).collect(),
        addresses: wanted.at("env").children.iter().filter_map(address).collect(),
        ..Container::default()
    }
}

fn add_node(spec: &Tree, status: &Tree, node: &mut Object) {
    let addresses = status.at("addresses").children.iter().filter(|entry| entry.string("type").ends_with("IP"));
    node.addresses = addresses.map(|entry| entry.string("address")).collect();
    node.version = stated(status.at("nodeInfo.kubeletVersion"));
    node.cordon = stated(spec.at("unschedulable")).filter(|flag| flag.value == "true").map(|flag| flag.at);
}

fn add_service(spec: &Tree, service: &mut Object) {
    let selector = spec.at("selector");
    service.selector = selector.children.first().map(|first| Stated { value: pairs(selector), at: place(first) });
    service.is_headless = spec.at("clusterIP").text() == Some("None");
    service.addresses.extend(spec.at("clusterIP").text().filter(|_| !service.is_headless).map(str::to_owned));
    let port = |entry: &Tree| Some(ServicePort { port: entry.string("port"), target: stated(entry.at("targetPort"))? });
    service.ports = spec.at("ports").children.iter().filter_map(port).collect();
}

fn awaited_address(class: &Tree, status: &Tree) -> Option<Stated> {
    let balancer = status.at("loadBalancer");
    (balancer.exists() && !balancer.at("ingress").exists())
        .then(|| stated(class).unwrap_or(Stated { value: String::new(), at: place(balancer) }))
}

fn replicas(spec: &Tree, status: &Tree) -> Option<Stated<Replicas>> {
    let wanted = stated(spec.at("replicas")).or_else(|| stated(status.at("desiredNumberScheduled")))?;
    let ready = status.number("readyReplicas").or(status.number("numberReady")).unwrap_or(0);
    Some(Stated { value: Replicas { wanted: wanted.value.parse().ok()?, ready }, at: wanted.at })
}
