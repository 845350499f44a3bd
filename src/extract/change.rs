//! Recognises the routine messages that say something changed: starts, exits, elections, leases, defragmentation.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use serde::{Deserialize, Serialize};

use crate::format::{Record, grammar};
use crate::level::Level;
use crate::text::front;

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
            Self::Member => "etcd member",
            Self::SlowEtcd | Self::SlowRequest => "slow",
        }
    }
}

const PHRASES: &[(&str, Change)] = &[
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
    ("Started kubelet", Change::Start),
    ("Serving securely on", Change::Start),
    ("ttempting to acquire leader lease", Change::Start),
    ("Main process exited", Change::Exit),
    (", restarting in ", Change::Exit),
    ("Caught SIGTERM", Change::Exit),
    ("caught SIGTERM", Change::Exit),
    ("Shutdown complete", Change::Exit),
    ("Killed process ", Change::Exit),
    ("leaderelection lost", Change::Exit),
    ("Leaderelection lost", Change::Exit),
    ("lost master", Change::Exit),
    ("Starting crash recovery", Change::Recovery),
    ("Reconnected to AMQP server", Change::Recovery),
    (" is UP, reason", Change::Recovery),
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

static SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let phrases = PHRASES.iter().map(|(phrase, _)| phrase);
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(phrases).expect("a fixed phrase list compiles")
});

#[inline]
pub fn of(record: &Record) -> Option<Change> {
    (record.level >= Some(Level::Info) && record.head.http.is_none()).then_some(())?;
    let found = SEARCHER.find(front(record.lines[0], 112))?;
    Some(PHRASES[found.pattern().as_usize()].1)
}

/// How many seconds the operation took that etcd complains about.
pub fn etcd_latency(record: &Record) -> Option<f64> {
    (record.level == Some(Level::Warn) && record.format() == "etcd").then_some(())?;
    record.field("took")?.number()
}

/// The unit in one of systemd's own lines, `UNIT: what happened`.
pub fn unit_of<'a>(record: &Record<'_, 'a>) -> Option<&'a [u8]> {
    const KINDS: [&[u8]; 6] = [b".service", b".socket", b".mount", b".timer", b".scope", b".swap"];
    let (_, unit) = grammar::read(record.lines[0], grammar::through(": "))
        .filter(|_| record.head.program.starts_with(b"systemd"))?;
    (!unit.contains(&b' ') && KINDS.iter().any(|kind| unit.ends_with(kind))).then_some(unit)
}
