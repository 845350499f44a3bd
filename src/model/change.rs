//! What a routine message can say has happened.

use serde::{Deserialize, Serialize};

use super::thing::ThingKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    /// A process begins.
    Start,
    /// It serves from now on.
    Ready,
    /// It is being stopped on purpose.
    Stop,
    /// That stop is complete.
    Stopped,
    /// It ends against its will.
    Exit,
    /// It repairs what its last run left behind, and so that run crashed.
    Recovery,
    Reload,
    /// Another process writes under the same name.
    NewPid,
    /// The writer reports on the health of another thing.
    Down,
    Degraded,
    Up,
    Listens,
    /// The host takes an address over.
    Holds,
    Boot,
    Shutdown,
    UnitFailed,
    /// Its supervisor will not start it again.
    GivenUp,
    /// Some routine work ended well, and what it used is being taken down.
    Teardown,
    Election,
    LeaseLost,
    LeaseAcquired,
    DefragStart,
    DefragEnd,
    Install,
    Upgrade,
    Uninstall,
    /// A charm ran a hook.
    Hook,
    /// Someone ran a command as root.
    Command,
    Deletion,
    Eviction,
    Began(Operation),
    Ended(Operation),
    /// What it was working on has been deleted.
    Abandoned(Operation),
    /// An instance, volume or cluster has reached a state.
    Became(Outcome),
    /// An etcd member says who it is.
    Member,
    /// The slowest etcd operation in a block.
    SlowEtcd,
    /// The slowest HTTP request in a block.
    SlowRequest,
}

impl Change {
    /// Its name, if it is among those that a timeline marks.
    pub fn label(self) -> Option<&'static str> {
        Some(match self {
            Self::Start => "start",
            Self::Ready => "ready",
            Self::Boot => "boot",
            Self::Exit => "exit",
            Self::Recovery => "recovery",
            Self::Up => "back up",
            Self::Election => "election",
            Self::LeaseLost => "lease lost",
            Self::LeaseAcquired => "lease acquired",
            Self::DefragStart => "defrag starts",
            Self::DefragEnd => "defrag ends",
            Self::Shutdown => "shutdown",
            _ => return None,
        })
    }
}

/// How a thing went down, was degraded or was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum How {
    Crashed,
    Killed,
    Exited,
    /// Its process is there, and does not run.
    Frozen,
    Unreachable,
    Unavailable,
    Unhealthy,
    Unready,
    Stopped,
    Restarted,
    Rebooted,
    Defragmented,
    Cordoned,
    Booted,
    Reloaded,
    Installed,
    Upgraded,
    Uninstalled,
    Configured,
    Command,
    Deleted,
    Evicted,
}

impl How {
    /// Nobody wanted it.
    pub fn is_failure(self) -> bool {
        self <= Self::Unready
    }

    /// Its own process ended.
    pub fn is_exit(self) -> bool {
        self <= Self::Exited
    }
}

/// Work that takes a while and says when it begins and ends, so that work which never ended can be noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    Build,
    Migration,
    /// Neutron holds a port down until its DHCP agent reports it ready.
    Dhcp,
    Stack,
}

/// In OpenStack's own words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Building,
    Active,
    BuildFailed,
    Available,
    InUse,
    Error,
    Deleted,
}

impl Outcome {
    pub fn word(self) -> &'static str {
        match self {
            Self::Building => "building",
            Self::Active => "active",
            Self::BuildFailed => "build failed",
            Self::Available => "available",
            Self::InUse => "in-use",
            Self::Error => "error",
            Self::Deleted => "deleted",
        }
    }
}

impl Operation {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Migration => "live migration",
            Self::Dhcp => "DHCP set-up",
            Self::Stack => "Heat operation",
        }
    }

    pub fn thing_kind(self) -> ThingKind {
        match self {
            Self::Build | Self::Migration => ThingKind::Instance,
            Self::Dhcp => ThingKind::Port,
            Self::Stack => ThingKind::Stack,
        }
    }

    /// The log in which the work goes on.
    pub fn log_to_ask_for(self) -> &'static str {
        match self {
            Self::Build | Self::Migration => "nova-compute's log at debug level, and libvirt's",
            Self::Dhcp => "the DHCP agent's log",
            Self::Stack => "`openstack stack event list`, and the logs of the service that the stack waits for",
        }
    }
}
