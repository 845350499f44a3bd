//! The steps of a thing's life, picked from its records, and the work on it that never finished.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::RegexSet;

use crate::base::level::Level;
use crate::base::stamp::Micros;
use crate::base::text::{self, front};
use crate::extract::change::{self, Change};
use crate::format::Record;
use crate::model::change::Operation;
use crate::query::Event;

/// A step is named near the start of its message.
const JUDGED_BYTES: usize = 240;

/// The first that matches names the step.
const STEPS: &[(&str, &str)] = &[
    (r"Build of instance \S+ aborted|Failed to build and run|Instance failed to spawn", "build aborted"),
    (r"\] (?:Starting instance|Attempting claim|Claim successful)", "build began"),
    (r"\] Creating image", "disk being created"),
    (r"Instance spawned successfully|seconds to build instance", "built"),
    (r"VM Started \(Lifecycle|starting up libvirt version", "guest started"),
    (r"Bound port:|Port \S+ updated\. Details", "port bound"),
    (r"event network-vif-plugged", "port plugged"),
    (r"until provisioned by entity DHCP", "waits for DHCP"),
    (r"completed by entity DHCP", "DHCP completed"),
    (r"Going to try to live migrate|Migration running for|initiating migration", "live migration running"),
    (r"Migration operation has completed|reason=migrated", "migrated away"),
    (r"Migration operation has aborted", "live migration aborted"),
    (r"\] (?:Soft |Hard )?[Rr]eboot(?:ing)? instance", "rebooted"),
    (r"\] Rebuilding instance", "rebuilt"),
    (r"Attaching volume|Attach volume completed", "volume attached"),
    (r"Detach(?:ing)? volume", "volume detached"),
    (r"Volume \S+ \S+ created successfully|Created volume successfully", "created"),
    (r"\] Terminating instance|Delete volume with id", "being deleted"),
    (r"Instance destroyed successfully|shutting down, reason=", "guest stopped"),
    (r"Deleted volume successfully", "deleted"),
    (r"^Stack \w+ IN_PROGRESS", "stack in progress"),
    (r"^Stack \w+ COMPLETE", "stack complete"),
    (r"^Stack \w+ FAILED", "stack failed"),
    (r"SyncLoop \(?ADD", "reached its node"),
    (r"^Started container", "container started"),
    (r"SyncLoop \(?(?:DELETE|REMOVE)", "being deleted"),
    (r"Main process exited", "exited"),
    (r"Scheduled restart job", "restarted"),
    (r"Start request repeated too quickly", "systemd gave up"),
];

pub struct Milestone {
    pub label: String,
    pub event: Event,
    /// How often the step came, and when last.
    pub count: u64,
    pub last: Micros,
}

#[derive(Default)]
pub struct Life {
    /// In the order of their first time.
    pub milestones: Vec<Milestone>,
    /// Work that began and has not ended, by what it is on, with its start.
    pub unfinished: BTreeMap<(Operation, String), Micros>,
}

/// What one record says of a life.
#[derive(Default)]
pub struct Progress {
    step: Option<String>,
    pub work: Option<(Change, String)>,
}

impl Progress {
    pub fn of(record: &Record) -> Self {
        Self { step: label(record), work: change::work(record) }
    }
}

fn label(record: &Record) -> Option<String> {
    static ANY: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new(STEPS.iter().map(|(pattern, _)| pattern)).expect("valid patterns"));
    if record.is_kubernetes_event() {
        return Some(record.field("reason")?.text().into_owned());
    }
    if let Some(request) = &record.head.http {
        let is_polling = matches!(request.method, b"GET" | b"HEAD") || record.format() != "oslo";
        return request
            .status
            .filter(|_| !is_polling)
            .map(|status| format!("{} answered {status}", text::decode(request.method)));
    }
    let known =
        ANY.matches(&text::decode(front(record.lines[0], JUDGED_BYTES))).iter().next().map(|step| STEPS[step].1);
    let hook =
        || Some(format!("hook {}", change::by_form(record).filter(|told| told.change == Change::Hook)?.subject?));
    known.map(str::to_owned).or_else(hook).or_else(|| (record.level >= Some(Level::Error)).then(|| "error".to_owned()))
}

impl Life {
    /// Takes the thing's records in time order. They show the end only of work on something that `is_own`.
    pub fn add(&mut self, event: &Event, Progress { step, work }: Progress, is_own: impl Fn(&str) -> bool) {
        let Some(time) = event.time else { return };
        match work {
            // A stack's records have both its name and its ID.
            Some((Change::Began(operation), subject)) if operation == Operation::Stack || is_own(&subject) => {
                self.unfinished.entry((operation, subject)).or_insert(time);
            }
            Some((Change::Ended(operation), subject)) => drop(self.unfinished.remove(&(operation, subject))),
            _ => {}
        }
        step.iter().for_each(|label| self.add_step(label, event));
    }

    /// The step of a life that a record marks, if it marks one.
    pub fn step(event: &Event) -> Option<String> {
        event.time.and_then(|_| event.with_record(label))
    }

    pub fn add_step(&mut self, label: &str, event: &Event) {
        let Some(time) = event.time else { return };
        match self.milestones.iter_mut().rfind(|known| known.label == label && known.event.host == event.host) {
            Some(known) => (known.count, known.last) = (known.count + 1, time),
            None => {
                self.milestones.push(Milestone { label: label.to_owned(), event: event.clone(), count: 1, last: time })
            }
        }
    }
}
