//! What is wrong with each Kubernetes object that is not well, and which line of the state says so best?

mod objects;
mod pods;
mod wiring;

use foldhash::HashMap;

use crate::base::stamp::{MINUTE, Micros};
use crate::model::fact::Place;
use crate::model::object::{KubernetesEvent, Object, ObjectKind, ObjectName, Status};
use crate::model::state::State;
use crate::state::kubernetes::facts::is_over;

/// A container that is running again, but ended or was killed within this, is between two crashes.
const RECENTLY: Micros = 10 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Trouble {
    KeepsExiting,
    FailsProbe,
    NotReady,
    Failed,
    UnitDown,
    OutOfMemory,
    CannotStart,
    CannotPull,
    CannotBeScheduled,
    Pending,
    Evicted,
    NotBound,
    CannotCreatePods,
    ScaledToZero,
    ShortOfPods,
    Cordoned,
    /// A node that does not report.
    Silent,
    Condition,
    InState,
    Alarm,
    Full,
    Frozen,
    NoEndpoints,
    NoAddress,
    SelectsNoPod,
    UndeclaredPort,
    CallsNoService,
    CallsWrongPort,
}

impl Trouble {
    /// The end of its thing's own log may say why.
    pub fn ends_process(self) -> bool {
        self <= Self::UnitDown
    }
}

pub struct Finding {
    pub trouble: Trouble,
    /// What completes it: an exit code, a condition, a port.
    pub values: String,
    /// The system's own words.
    pub said: String,
    pub says_why: bool,
    /// It matters only if something fails of it.
    pub is_suspicion: bool,
    /// It rests on an Event of another pod of the same workload.
    pub is_by_twin: bool,
    pub at: Place,
    pub since: Option<Micros>,
    pub count: u64,
    /// What its object cannot work without.
    pub needs: Vec<ObjectName>,
}

impl Finding {
    pub fn new(trouble: Trouble, at: Place) -> Self {
        let (values, said, says_why, is_suspicion, since, needs) = Default::default();
        Self { trouble, values, said, says_why, is_suspicion, is_by_twin: false, at, since, count: 1, needs }
    }

    fn of_event(trouble: Trouble, event: &KubernetesEvent) -> Self {
        Self::new(trouble, event.at).saying(&event.message).giving_reason()
    }

    /// A status with no message says no more than that something is wrong.
    fn of_status(trouble: Trouble, status: &Status) -> Self {
        let said = if status.message.is_empty() { &status.reason } else { &status.message };
        Self { since: status.time, says_why: !status.message.is_empty(), ..Self::new(trouble, status.at).saying(said) }
    }

    pub fn with(self, values: impl Into<String>) -> Self {
        Self { values: values.into(), ..self }
    }

    pub fn saying(self, said: &str) -> Self {
        Self { said: said.to_owned(), ..self }
    }

    pub fn giving_reason(self) -> Self {
        Self { says_why: true, ..self }
    }

    pub fn suspected(self) -> Self {
        Self { is_suspicion: true, ..self }
    }

    fn needing(self, needs: Vec<ObjectName>) -> Self {
        Self { needs, ..self }
    }
}

/// A system's state with its Events, dated or not.
pub struct Cluster<'s> {
    state: &'s State,
    /// By the name of what they are about. Those of a ReplicaSet are its Deployment's too.
    happenings: HashMap<String, Vec<&'s KubernetesEvent>>,
    /// Those that have not ended, by the name of their workload.
    pods: HashMap<String, Vec<&'s Object>>,
    /// Why a pod of each workload finds no node. Users describe one pod, and its twins wait for the same reason.
    unscheduled: HashMap<String, &'s KubernetesEvent>,
    /// When it was collected, as near as is known.
    now: Option<Micros>,
}

impl<'s> Cluster<'s> {
    pub fn new(state: &'s State, happenings: impl Iterator<Item = &'s KubernetesEvent>, now: Option<Micros>) -> Self {
        let (by_name, pods, unscheduled) = Default::default();
        let mut cluster = Self { state, happenings: by_name, pods, unscheduled, now };
        for event in happenings {
            let about = if event.about.kind == ObjectKind::ReplicaSet {
                state.workload_of(&event.about).name
            } else {
                event.about.name.clone()
            };
            cluster.happenings.entry(about).or_default().push(event);
        }
        for pod in state.all(ObjectKind::Pod).filter(|pod| !is_over(pod)) {
            let workload = state.workload_of(&pod.id).name;
            if let Some(event) = cluster.scheduling_failure(pod).filter(|_| pod.node.is_none()) {
                cluster.unscheduled.insert(workload.clone(), event);
            }
            cluster.pods.entry(workload).or_default().push(pod);
        }
        cluster
    }

    /// Of equal ones the first is told, so those that have their own evidence come first.
    pub fn findings(&self) -> Vec<(&'s Object, Finding)> {
        let finding = |object: &Object| match &object.id.kind {
            ObjectKind::Pod => self.of_pod(object),
            ObjectKind::Node => objects::of_node(object),
            ObjectKind::Service => self.of_service(object).or_else(|| self.without_address(object)),
            ObjectKind::Ingress => self.without_address(object).or_else(|| objects::of_other(object)),
            ObjectKind::Claim => self.of_claim(object),
            ObjectKind::ReplicaSet => None,
            ObjectKind::Job => objects::of_other(object),
            kind if kind.is_workload() => self.of_workload(object),
            _ => objects::of_other(object),
        };
        let troubled = self.state.objects.iter().filter_map(|object| Some((object, finding(object)?)));
        let misdirected = self
            .state
            .all(ObjectKind::Pod)
            .flat_map(|pod| self.wrong_addresses(pod).map(move |finding| (pod, finding)));
        let mut all: Vec<_> = troubled.chain(misdirected).collect();
        all.sort_by_key(|(_, finding)| finding.is_by_twin);
        all
    }

    /// The latest Event about an object that is wanted.
    fn latest(&self, about: &Object, is_wanted: impl Fn(&KubernetesEvent) -> bool) -> Option<&'s KubernetesEvent> {
        let is_own = |event: &KubernetesEvent| {
            let is_of_kind =
                event.about.kind == about.id.kind || event.about.kind.is_workload() && about.id.kind.is_workload();
            is_of_kind && event.about.may_share_namespace(&about.id)
        };
        let own =
            self.happenings.get(&about.id.name)?.iter().copied().filter(|event| is_own(event) && is_wanted(event));
        own.max_by_key(|event| (event.time, std::cmp::Reverse(event.age), event.message.len()))
    }

    fn warning(&self, about: &Object, is_wanted: impl Fn(&KubernetesEvent) -> bool) -> Option<&'s KubernetesEvent> {
        self.latest(about, |event| event.is_warning && is_wanted(event))
    }

    fn scheduling_failure(&self, pod: &Object) -> Option<&'s KubernetesEvent> {
        self.warning(pod, |event| event.reason == "FailedScheduling")
    }

    fn is_recent(&self, event: &KubernetesEvent) -> bool {
        event.age.or_else(|| Some(self.now? - event.time?)).is_some_and(|age| age < RECENTLY)
    }

    /// The pods of the workload that has an object's name.
    fn pods_named_after<'c>(&'c self, object: &'c Object) -> impl Iterator<Item = &'s Object> + 'c {
        self.pods
            .get(&object.id.name)
            .into_iter()
            .flatten()
            .copied()
            .filter(|pod| pod.id.may_share_namespace(&object.id))
    }

    fn pods_starting_with(&self, start: &str) -> Vec<ObjectName> {
        let objects = &self.state.objects;
        let from = objects.partition_point(|object| object.is(&ObjectKind::Pod) && object.id.name.as_str() < start);
        let pods = objects[from..].iter().take_while(|pod| pod.is(&ObjectKind::Pod) && pod.id.name.starts_with(start));
        pods.map(|pod| pod.id.clone()).collect()
    }
}
