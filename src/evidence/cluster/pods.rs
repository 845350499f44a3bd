//! Why is a pod not running as it should?

use super::{Cluster, Finding, RECENTLY, Trouble};
use crate::model::object::{KubernetesEvent, Object, ObjectKind, ObjectName, Status};
use crate::state::kubernetes::facts::{has_bad_phase, is_just_starting, is_over, is_unready, waiting_container};

impl Cluster<'_> {
    pub(super) fn of_pod(&self, pod: &Object) -> Option<Finding> {
        let keeps_failing =
            || self.warning(pod, |event| event.count > 1 && event.reason != "FailedScheduling").is_some();
        let phase = pod.phase.as_ref().filter(|_| !is_over(pod) && (!is_just_starting(pod) || keeps_failing()))?;
        let finding = match (&*phase.word, waiting_container(pod)) {
            ("Failed" | "Unknown", _) => self.of_ended_pod(pod, phase),
            (_, Some(waiting)) if waiting.reason.ends_with("CrashLoopBackOff") => self.of_crashing_pod(pod, waiting),
            (_, Some(waiting)) => self.of_waiting_pod(pod, waiting),
            ("Pending", None) if pod.node.is_none() => self.of_unscheduled_pod(pod, phase),
            _ if self.is_between_crashes(pod) => self.of_crashing_pod(pod, phase),
            _ if is_unready(pod) || has_bad_phase(pod) => self.of_unready_pod(pod, phase),
            _ => return None,
        };
        Some(Finding {
            count: pod.containers.iter().map(|container| u64::from(container.restarts)).sum::<u64>().max(1),
            ..finding
        })
    }

    /// Kubernetes keeps a failed pod for people to look at, long after another has taken over its work.
    fn of_ended_pod(&self, pod: &Object, phase: &Status) -> Finding {
        let workload = self.state.workload_of(&pod.id);
        let is_replaced = match self.state.object(&workload).and_then(|workload| workload.replicas.as_ref()) {
            Some(replicas) => replicas.value.ready >= replicas.value.wanted,
            None => workload.kind != ObjectKind::Job || self.has_finished_pod(&workload),
        };
        let is_suspicion = is_replaced && self.warning(pod, |event| self.is_recent(event)).is_none();
        Finding {
            is_suspicion,
            ..Finding::of_status(if phase.reason == "Evicted" { Trouble::Evicted } else { Trouble::Failed }, phase)
        }
    }

    fn has_finished_pod(&self, job: &ObjectName) -> bool {
        let own = self.pods_starting_with(&job.name);
        own.iter().filter_map(|pod| self.state.object(pod)).any(is_over)
    }

    fn is_between_crashes(&self, pod: &Object) -> bool {
        let is_kill = |event: &KubernetesEvent| {
            event.reason == "BackOff" && !event.message.contains("pulling")
                || event.message.contains("will be restarted")
        };
        let is_killed = self.latest(pod, |event| self.is_recent(event) && is_kill(event)).is_some();
        pod.containers.iter().any(|container| {
            let exit = container.exit.as_ref().filter(|exit| exit.word != "0" || !container.is_init);
            let is_recent = exit.and_then(|exit| Some(self.now? - exit.time?)).is_some_and(|age| age < RECENTLY);
            let is_for_memory = exit.is_some_and(|exit| exit.reason == "OOMKilled");
            let is_down = container.is_ready == Some(false) && container.started.is_none() && exit.is_some();
            container.restarts > 0
                && (is_down || is_recent && is_for_memory || is_killed && (is_recent || container.name.is_empty()))
        })
    }

    fn of_crashing_pod(&self, pod: &Object, shown: &Status) -> Finding {
        let exited = pod.containers.iter().filter(|container| container.exit.is_some());
        let crashing = exited.max_by_key(|container| (container.is_ready != Some(true), container.restarts));
        let exit = crashing.and_then(|container| container.exit.as_ref());
        let is_probe = |event: &KubernetesEvent| {
            event.message.starts_with("Liveness probe") || event.message.starts_with("Startup probe")
        };
        let was_killed = exit.is_none_or(|exit| matches!(&*exit.word, "" | "0" | "2" | "137" | "143"))
            || self.latest(pod, |event| event.message.contains("will be restarted")).is_some();
        match (exit, self.warning(pod, is_probe).filter(|_| was_killed)) {
            (Some(exit), _) if exit.reason == "OOMKilled" => {
                Finding::new(Trouble::OutOfMemory, exit.at).saying(&exit.reason).giving_reason()
            }
            (Some(exit), _) if matches!(&*exit.reason, "StartError" | "ContainerCannotRun") => {
                Finding::of_status(Trouble::CannotStart, exit)
            }
            (_, Some(probe)) => Finding::of_event(Trouble::FailsProbe, probe),
            (Some(exit), _) if !exit.message.is_empty() => {
                Finding { since: None, ..Finding::of_status(Trouble::KeepsExiting, exit) }
            }
            _ => Finding::new(Trouble::KeepsExiting, shown.at).with(exit.map_or("", |exit| &exit.word)),
        }
    }

    fn of_waiting_pod(&self, pod: &Object, waiting: &Status) -> Finding {
        let trouble = if waiting.reason.contains("Image") { Trouble::CannotPull } else { Trouble::CannotStart };
        // The kubelet follows each real reason with two Events that only name the state again.
        let gives_reason = |event: &KubernetesEvent| {
            !matches!(&*event.reason, "BackOff" | "FailedScheduling" | "DNSConfigForming" | "Unhealthy")
                && event.message.split(' ').count() > 2
        };
        let is_first_hand = |event: &KubernetesEvent| {
            gives_reason(event) && !event.message.contains("timed out waiting") && !event.reason.contains("PullSecret")
        };
        let event = self.warning(pod, is_first_hand).or_else(|| self.warning(pod, gives_reason));
        let is_starting = waiting.reason == "ContainerCreating"
            || waiting.reason.starts_with("Init:") && waiting.reason.contains('/');
        let finding =
            event.map_or_else(|| Finding::of_status(trouble, waiting), |event| Finding::of_event(trouble, event));
        Finding { is_suspicion: is_starting && event.is_none(), ..finding }.needing(claims_of(pod))
    }

    fn of_unscheduled_pod(&self, pod: &Object, phase: &Status) -> Finding {
        let of_event = |event| Finding::of_event(Trouble::CannotBeScheduled, event);
        let of_twin = || {
            let event = *self.unscheduled.get(&self.state.workload_of(&pod.id).name)?;
            event.about.may_share_namespace(&pod.id).then(|| Finding { is_by_twin: true, ..of_event(event) })
        };
        let stated = pod
            .conditions
            .iter()
            .find(|condition| condition.name == "PodScheduled" && !condition.status.message.is_empty());
        let stated = stated.map(|condition| Finding::of_status(Trouble::CannotBeScheduled, &condition.status));
        let Some(finding) = self.scheduling_failure(pod).map(of_event).or(stated).or_else(of_twin) else {
            return Finding::new(Trouble::Pending, phase.at).needing(self.pods_starting_with("kube-scheduler"));
        };
        // One node that is set aside, as a control plane's is, keeps no pod from the others.
        let reasons = finding
            .said
            .split("preemption:")
            .next()
            .unwrap_or_default()
            .split(", ")
            .filter(|reason| reason.contains("node(s)") || reason.contains("Insufficient"));
        let is_nodes_fault = |reason: &str| {
            reason.contains("node.kubernetes.io/")
                || reason.contains("were unschedulable")
                || reason.contains("node-role")
        };
        let blames_nodes = reasons.clone().count() > 0 && reasons.clone().all(is_nodes_fault);
        let is_down = |node: &&Object| blames_nodes && node.conditions.iter().any(|condition| condition.is_bad());
        let nodes =
            self.state.all(ObjectKind::Node).take_while(|_| blames_nodes).filter(is_down).map(|node| node.id.clone());
        let claims = claims_of(pod).into_iter().filter(|_| finding.said.contains("VolumeClaim"));
        let needs = claims.chain(nodes).collect();
        finding.needing(needs)
    }

    fn of_unready_pod(&self, pod: &Object, phase: &Status) -> Finding {
        let probe = self.warning(pod, |event| event.reason == "Unhealthy").or_else(|| self.warning(pod, |_| true));
        probe.map_or_else(
            || Finding::new(Trouble::NotReady, phase.at),
            |event| Finding::of_event(Trouble::NotReady, event),
        )
    }
}

fn claims_of(pod: &Object) -> Vec<ObjectName> {
    pod.claims.iter().map(|claim| ObjectName::new(ObjectKind::Claim, claim, pod.id.namespace.as_deref())).collect()
}
