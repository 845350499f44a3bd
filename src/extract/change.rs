//! Recognises the routine messages that say something changed: starts, exits, elections, leases, defragmentation.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use serde::{Deserialize, Serialize};

use super::operation::Operation;
use crate::base::level::Level;
use crate::base::text::{bytes_regex, contains, decode, front};
use crate::format::{Record, grammar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    Start,
    Exit,
    Recovery,
    Election,
    LeaseLost,
    LeaseAcquired,
    DefragStart,
    DefragEnd,
    /// A unit or host is being stopped on purpose.
    Stop,
    Shutdown,
    UnitFailed,
    Install,
    Upgrade,
    /// A charm ran a hook.
    Hook,
    Began(Operation),
    Ended(Operation),
    /// An etcd member says who it is.
    Member,
    /// The slowest etcd operation in a block.
    SlowEtcd,
    /// The slowest HTTP request in a block.
    SlowRequest,
}

impl Change {
    pub fn label(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Exit => "exit",
            Self::Recovery => "recovery",
            Self::Election => "election",
            Self::LeaseLost => "lease lost",
            Self::LeaseAcquired => "lease acquired",
            Self::DefragStart => "defrag starts",
            Self::DefragEnd => "defrag ends",
            Self::Stop => "stop",
            Self::Shutdown => "shutdown",
            Self::UnitFailed => "unit failed",
            Self::Install => "install",
            Self::Upgrade => "upgrade",
            Self::Hook => "hook",
            Self::Began(_) => "work begins",
            Self::Ended(_) => "work ends",
            Self::Member => "etcd member",
            Self::SlowEtcd | Self::SlowRequest => "slow",
        }
    }
}

const KUBERNETES_PHRASES: &[(&str, Change)] = &[
    ("Started kubelet", Change::Start),
    ("Serving securely on", Change::Start),
    ("ttempting to acquire leader lease", Change::Start),
    ("leaderelection lost", Change::Exit),
    ("Leaderelection lost", Change::Exit),
    ("lost master", Change::Exit),
    (" became leader at term ", Change::Election),
    (" elected leader ", Change::Election),
    (" changed leader from ", Change::Election),
    ("ailed to renew lease", Change::LeaseLost),
    ("uccessfully acquired lease", Change::LeaseAcquired),
    ("starting to defragment", Change::DefragStart),
    ("starting defragment", Change::DefragStart),
    ("finished defragmenting the", Change::DefragEnd),
    ("finished defragmenting directory", Change::DefragEnd),
    ("defragmented", Change::DefragEnd),
    ("failed to defragment", Change::DefragEnd),
    ("starting member ", Change::Member),
    ("starting local member", Change::Member),
    ("published {Name:", Change::Member),
    ("published local member", Change::Member),
];

const OTHER_PHRASES: &[(&str, Change)] = &[
    ("Starting compute node", Change::Start),
    (" node (version ", Change::Start),
    ("wsgi starting up on", Change::Start),
    ("Starting server in PID", Change::Start),
    ("Starting engine ", Change::Start),
    ("resuming normal operations", Change::Start),
    ("ready for connections", Change::Start),
    ("Starting RabbitMQ", Change::Start),
    ("Server startup complete", Change::Start),
    ("Linux version ", Change::Start),
    ("Scheduled restart job", Change::Start),
    ("Main process exited", Change::Exit),
    (", restarting in ", Change::Exit),
    ("Caught SIGTERM", Change::Exit),
    ("caught SIGTERM", Change::Exit),
    ("Shutdown complete", Change::Exit),
    ("Killed process ", Change::Exit),
    ("Starting crash recovery", Change::Recovery),
    ("Reconnected to AMQP server", Change::Recovery),
    (" is UP, reason", Change::Recovery),
    ("Failed with result", Change::UnitFailed),
    ("entered failed state", Change::UnitFailed),
    ("Normal shutdown", Change::Stop),
    ("System is rebooting", Change::Shutdown),
    ("System is powering down", Change::Shutdown),
    ("Stopped target Multi-User", Change::Shutdown),
    ("Stopped target multi-user", Change::Shutdown),
    ("Reached target Shutdown", Change::Shutdown),
    ("Reached target shutdown", Change::Shutdown),
    ("Reached target System Shutdown", Change::Shutdown),
    ("] Attempting claim", Change::Began(Operation::Build)),
    ("] Claim successful", Change::Began(Operation::Build)),
    (" seconds to build instance", Change::Ended(Operation::Build)),
    ("] Instance spawned successfully", Change::Ended(Operation::Build)),
    ("] Terminating instance", Change::Ended(Operation::Build)),
    ("] Migration running for", Change::Began(Operation::Migration)),
    ("] Migration operation has", Change::Ended(Operation::Migration)),
    ("] Migration operation was cancelled", Change::Ended(Operation::Migration)),
];

struct Phrases {
    searcher: AhoCorasick,
    changes: Vec<Change>,
}

impl Phrases {
    fn new(phrases: &[(&str, Change)]) -> Self {
        let searcher =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(phrases.iter().map(|(phrase, _)| phrase));
        Self {
            searcher: searcher.expect("a fixed phrase list compiles"),
            changes: phrases.iter().map(|&(_, change)| change).collect(),
        }
    }

    /// The search is faster with fewer phrases, and klog and etcd write no others than their own.
    fn for_format_of(record: &Record) -> &'static Self {
        static KUBERNETES: LazyLock<Phrases> = LazyLock::new(|| Phrases::new(KUBERNETES_PHRASES));
        static ALL: LazyLock<Phrases> = LazyLock::new(|| Phrases::new(&[OTHER_PHRASES, KUBERNETES_PHRASES].concat()));
        if matches!(record.format(), "klog" | "etcd") { &KUBERNETES } else { &ALL }
    }

    fn first_in(&self, line: &[u8]) -> Option<Change> {
        Some(self.changes[self.searcher.find(line)?.pattern().as_usize()])
    }
}

/// A phrase counts only near the start of a message, and not in what it goes on to quote.
const PHRASE_BYTES: usize = 112;

#[inline]
pub fn of(record: &Record) -> Option<Change> {
    let line = record.lines[0];
    if record.level < Some(Level::Info) {
        return record.head.logger.ends_with(b"provisioning_blocks").then(|| of_port(line))?;
    }
    record.head.http.is_none().then_some(())?;
    by_first_word(record).or_else(|| Phrases::for_format_of(record).first_in(front(line, PHRASE_BYTES)))
}

#[inline]
fn by_first_word(record: &Record) -> Option<Change> {
    let (line, is_bare) = (record.lines[0], !record.head.headed && record.head.program.is_empty());
    let starts = |words: &[&str]| words.iter().any(|word| line.starts_with(word.as_bytes()));
    match line.first()? {
        b'S' if starts(&["Stopping "])
            && !starts(&["Stopping User ", "Stopping user", "Stopping Session ", "Stopping session"])
            && record.head.program == b"systemd"
            && record.head.pid == b"1" =>
        {
            Some(Change::Stop)
        }
        b'S' if starts(&["Stack "]) => of_stack(line),
        b'r' if starts(&["ran \""]) && !starts(&["ran \"update-status"]) => Some(Change::Hook),
        b'u' | b'i' if is_bare => {
            package(line).map(|package| if package.old.is_some() { Change::Upgrade } else { Change::Install })
        }
        b'U' if starts(&["Upgrade: ", "Updated: "]) => package(line).map(|_| Change::Upgrade),
        b'I' if starts(&["Installed: "]) => package(line).map(|_| Change::Install),
        _ => None,
    }
}

fn of_port(line: &[u8]) -> Option<Change> {
    let says = |phrase: &str| contains(line, phrase.as_bytes());
    if says("until provisioned by entity DHCP") {
        return Some(Change::Began(Operation::Dhcp));
    }
    (says("completed by entity DHCP") || says("Provisioning complete for port"))
        .then_some(Change::Ended(Operation::Dhcp))
}

/// `Stack CREATE IN_PROGRESS (name): ...`
fn of_stack(line: &[u8]) -> Option<Change> {
    match line.split(|&byte| byte == b' ').nth(2)? {
        b"IN_PROGRESS" => Some(Change::Began(Operation::Stack)),
        b"COMPLETE" | b"FAILED" => Some(Change::Ended(Operation::Stack)),
        _ => None,
    }
}

pub struct Package {
    pub name: String,
    pub old: Option<String>,
    pub new: String,
}

/// From a line of dpkg's, dnf's or yum's history.
pub fn package(line: &[u8]) -> Option<Package> {
    let history = bytes_regex!(
        r"(?-u)^(?:(?:upgrade|install) (?<deb>[a-z0-9][\w.+-]*):\w+ (?:<none>|(?<old>\S+)) (?<new>\d\S*)|\w+: (?:\d+:)?(?<rpm>\S+)-(?<release>[^\s-]+-[^\s-]+)\.\w+)\s*$"
    );
    let found = history.captures(line)?;
    let part = |name| found.name(name).map(|part| decode(part.as_bytes()).into_owned());
    Some(Package { name: part("deb").or(part("rpm"))?, old: part("old"), new: part("new").or(part("release"))? })
}

/// The unit, package or piece of work that a change is about.
pub fn subject(change: Change, record: &Record) -> Option<String> {
    match change {
        Change::Began(operation) | Change::Ended(operation) => operation.subject(record),
        Change::Install | Change::Upgrade => package(record.lines[0]).map(|package| package.name),
        _ => unit_of(record).map(|unit| decode(unit).into_owned()),
    }
}

/// How many seconds the operation took that etcd complains about.
pub fn etcd_latency(record: &Record) -> Option<f64> {
    (record.level == Some(Level::Warn) && record.format() == "etcd").then_some(())?;
    record.field("took")?.number()
}

/// The unit in one of systemd's own lines, `UNIT: what happened`.
pub fn unit_of<'a>(record: &Record<'_, 'a>) -> Option<&'a [u8]> {
    const KINDS: [&[u8]; 6] = [b".service", b".socket", b".mount", b".timer", b".scope", b".swap"];
    let before_failure = nom::sequence::preceded(nom::bytes::complete::tag("Unit "), grammar::word);
    let (_, unit) = grammar::read(record.lines[0], nom::branch::alt((before_failure, grammar::through(": "))))
        .filter(|_| record.head.program.starts_with(b"systemd"))?;
    (!unit.contains(&b' ') && KINDS.iter().any(|kind| unit.ends_with(kind))).then_some(unit)
}
