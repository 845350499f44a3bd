//! One thing that a bundle says about the system, and where it says so.

use serde::{Deserialize, Serialize};

use super::thing::Thing;
use crate::base::stamp::Stamp;

/// A line of a source. Readers give the line, and the source is filled in when their state is loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub source: u32,
    pub line: u64,
}

impl Place {
    pub fn line(line: u64) -> Self {
        Self { source: 0, line }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Topic {
    Os,
    Kernel,
    Memory,
    Uptime,
    Boot,
    Address,
    TimeSync,
    /// A log that the host has. It becomes `MissingLog` if the bundle lacks it.
    ListedLog,
    MissingLog,
    Used,
    InodesUsed,
    Version,
    Upgraded,
    Installed,
    Failed,
    State,
    Status,
    Hook,
    Health,
    Alarm,
    Phase,
    Waiting,
    Restarts,
    Exit,
    Replicas,
    Completions,
    Endpoints,
    Event,
    /// What a PodDisruptionBudget allows.
    Budget,
    /// Whether a MachineConfigPool is paused.
    Pool,
    /// When a certificate ends.
    Expires,
    Alert,
    /// That of an etcd member's database.
    Size,
    Condition(String),
}

impl Topic {
    /// It stays true, whatever a later look at the system shows.
    pub fn is_history(&self) -> bool {
        matches!(self, Self::Boot | Self::Upgraded | Self::Installed | Self::Hook | Self::Failed | Self::Event)
    }

    /// It is checked before an upgrade, and is no failure by itself.
    pub fn is_upkeep(&self) -> bool {
        matches!(self, Self::Budget | Self::Pool | Self::Expires | Self::Alert | Self::Size)
            || self.name() == "Upgradeable"
    }

    /// A thing can have several facts of this topic at once.
    pub fn is_list(&self) -> bool {
        self.is_history() || matches!(self, Self::Address | Self::ListedLog | Self::MissingLog | Self::Alarm)
    }

    /// As the `fact` of `status --json`.
    pub fn name(&self) -> &str {
        match self {
            Self::Os => "os",
            Self::Kernel => "kernel",
            Self::Memory => "memory",
            Self::Uptime => "uptime",
            Self::Boot => "boot",
            Self::Address => "address",
            Self::TimeSync => "time-sync",
            Self::ListedLog => "log",
            Self::MissingLog => "missing-log",
            Self::Used => "used",
            Self::InodesUsed => "inodes-used",
            Self::Version => "version",
            Self::Upgraded => "upgraded",
            Self::Installed => "installed",
            Self::Failed => "failed",
            Self::State => "state",
            Self::Status => "status",
            Self::Hook => "hook",
            Self::Health => "health",
            Self::Alarm => "alarm",
            Self::Phase => "phase",
            Self::Waiting => "waiting",
            Self::Restarts => "restarts",
            Self::Exit => "exit",
            Self::Replicas => "replicas",
            Self::Completions => "completions",
            Self::Endpoints => "endpoints",
            Self::Event => "event",
            Self::Budget => "budget",
            Self::Pool => "pool",
            Self::Expires => "expires",
            Self::Alert => "alert",
            Self::Size => "size",
            Self::Condition(name) => name,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub thing: Thing,
    pub topic: Topic,
    pub value: String,
    /// The system's own explanation, if it gives one.
    pub detail: String,
    /// When, or since when.
    pub time: Option<Stamp>,
    /// It needed attention when the bundle was collected.
    pub is_problem: bool,
    /// The machine that a pasted prompt names, where that may not be the file's.
    pub host: Option<String>,
    pub at: Place,
}

impl Fact {
    /// The state of a process that is there and does not run.
    pub const FROZEN: &str = "frozen";
    /// Stands for the ID of a boot that no log shows.
    pub const BY_UPTIME: &str = "by its uptime";

    pub fn new(thing: Thing, topic: Topic, value: impl Into<String>, at: Place) -> Self {
        Self { thing, topic, value: value.into(), detail: String::new(), time: None, is_problem: false, host: None, at }
    }

    pub fn problem_if(self, is_problem: bool) -> Self {
        Self { is_problem, ..self }
    }

    pub fn since(self, time: Option<Stamp>) -> Self {
        Self { time, ..self }
    }

    pub fn explained(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}
