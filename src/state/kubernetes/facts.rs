//! What an object says about its health, and whether that needs attention.

use crate::base::stamp::{MINUTE, Micros, Stamp};
use crate::base::text::regex;
use crate::model::fact::{Fact, Topic};
use crate::model::object::{Object, ObjectKind, Status};

fn fact(object: &Object, topic: Topic, value: String, status: &Status) -> Fact {
    Fact::new(object.id.thing(), topic, value, status.at).explained(&status.message).since(status.time.map(Stamp::utc))
}

fn with_reason(status: &Status) -> String {
    match (&*status.word, &*status.reason) {
        (only, "") | ("", only) => only.to_owned(),
        (word, reason) => format!("{word} ({reason})"),
    }
}

pub fn of(object: &Object) -> Vec<Fact> {
    let plain = |topic, value: String, at| Fact::new(object.id.thing(), topic, value, at);
    let mut facts: Vec<Fact> = Vec::new();
    facts.extend(object.version.iter().map(|version| plain(Topic::Version, version.value.clone(), version.at)));
    facts.extend(object.cordon.map(|at| plain(Topic::State, "cordoned".to_owned(), at)));
    if let Some(phase) = &object.phase {
        let topic = if object.is(&ObjectKind::Csr) { Topic::State } else { Topic::Phase };
        facts.push(fact(object, topic, with_reason(phase), phase).problem_if(has_bad_phase(object)));
    }
    for condition in
        object.conditions.iter().filter(|condition| !object.is(&ObjectKind::Pod) || condition.name == "Ready")
    {
        let (status, topic) = (&condition.status, Topic::Condition(condition.name.clone()));
        let counts = match object.id.kind {
            ObjectKind::Pod => is_unready(object) && waiting_container(object).is_none(),
            _ => !object.is_switched_off,
        };
        let blocks_upgrade = condition.name == "Upgradeable" && status.word == "False";
        let detail = if status.message.is_empty() { &status.reason } else { &status.message };
        facts.push(
            fact(object, topic, status.word.clone(), status)
                .explained(detail)
                .problem_if(condition.is_bad() && counts || blocks_upgrade),
        );
    }
    // A Deployment speaks for its ReplicaSets.
    if let Some(replicas) = object.replicas.as_ref().filter(|_| !object.is(&ObjectKind::ReplicaSet)) {
        let (ready, wanted) = (replicas.value.ready, replicas.value.wanted);
        facts.push(match object.id.kind {
            ObjectKind::Job => plain(Topic::Completions, format!("{ready} of {wanted}"), replicas.at),
            _ => plain(Topic::Replicas, format!("{ready} of {wanted} ready"), replicas.at).problem_if(ready < wanted),
        });
    }
    if let Some(endpoints) = object.has_endpoints.as_ref().filter(|has| !has.value && object.selector.is_some()) {
        facts.push(plain(Topic::Endpoints, "none".to_owned(), endpoints.at).problem_if(true));
    }
    if let Some(class) = &object.awaits_address {
        facts.push(plain(Topic::State, "without an external address".to_owned(), class.at).problem_if(true));
    }
    // The row of a table has no conditions.
    if is_unready(object) && waiting_container(object).is_none() && object.conditions.is_empty() {
        facts.push(plain(Topic::Condition("Ready".to_owned()), "False".to_owned(), object.at).problem_if(true));
    }
    facts.extend(of_containers(object));
    facts
}

pub fn is_well(object: &Object) -> bool {
    !of(object).iter().any(|fact| fact.is_problem && !fact.topic.is_upkeep())
}

fn of_containers(pod: &Object) -> Vec<Fact> {
    let mut facts = Vec::new();
    let restarts: u32 = pod.containers.iter().map(|container| container.restarts).sum();
    if !pod.containers.is_empty() {
        facts.push(Fact::new(pod.id.thing(), Topic::Restarts, restarts.to_string(), pod.at));
    }
    if let Some(waiting) = waiting_container(pod) {
        facts.push(
            fact(pod, Topic::Waiting, waiting.reason.clone(), waiting)
                .problem_if(!is_over(pod) && !is_just_starting(pod)),
        );
    }
    let exits = pod
        .containers
        .iter()
        .filter_map(|container| container.exit.as_ref().filter(|_| !container.is_init || container.restarts > 0));
    if let Some(exit) = exits.filter(|exit| exit.word != "0" || restarts > 0).max_by_key(|exit| exit.time) {
        facts.push(fact(pod, Topic::Exit, with_reason(exit), exit));
    }
    facts
}

/// The first that waits for a reason of its own, and not only for its pod's other containers.
pub fn waiting_container(pod: &Object) -> Option<&Status> {
    let mut waiting = pod.containers.iter().filter_map(|container| container.waiting.as_ref());
    waiting.find(|status| status.reason != "PodInitializing")
}

fn phase_of(object: &Object) -> &str {
    object.phase.as_ref().map_or("", |phase| &phase.word)
}

/// It has done its work, or is being taken away on purpose.
pub fn is_over(pod: &Object) -> bool {
    pod.is_being_deleted || matches!(phase_of(pod), "Succeeded" | "Terminating")
}

pub fn is_unready(pod: &Object) -> bool {
    let by_container = pod.containers.iter().any(|container| !container.is_init && container.is_ready == Some(false));
    let by_condition = pod.conditions.iter().any(|condition| condition.name == "Ready" && condition.is_bad());
    pod.is(&ObjectKind::Pod) && phase_of(pod) == "Running" && !is_over(pod) && (by_container || by_condition)
}

/// It was made moments ago, and waits for nothing but its own start.
pub fn is_just_starting(pod: &Object) -> bool {
    const USUAL_START: Micros = MINUTE;
    let is_on_its_way =
        |status: &Status| regex!(r"^(?:ContainerCreating|PodInitializing|Init:\d+/\d+)$").is_match(&status.reason);
    let mut waiting = pod.containers.iter().filter_map(|container| container.waiting.as_ref()).peekable();
    pod.age.is_some_and(|age| age < USUAL_START) && waiting.peek().is_some() && waiting.all(is_on_its_way)
}

/// Some controller holds it back until there is room for it.
fn is_gated(pod: &Object) -> bool {
    pod.phase
        .iter()
        .chain(pod.conditions.iter().map(|condition| &condition.status))
        .any(|status| status.reason == "SchedulingGated")
}

pub fn has_bad_phase(object: &Object) -> bool {
    matches!(phase_of(object), "Pending" | "Failed" | "Unknown" | "Lost" | "Denied" | "Error")
        && !is_over(object)
        && !is_just_starting(object)
        && !is_gated(object)
}
