//! What is this system, what changed on it, and what was wrong with it when it was collected?

use std::collections::{BTreeMap, BTreeSet};

use crate::base::limits::FILTERED_PROBLEMS;
use crate::base::notice::Notices;
use crate::base::stamp::{MINUTE, Micros};
use crate::base::text::{counted, listed};
use crate::model::fact::Topic;
use crate::model::thing::ThingKind;
use crate::query::{Catalog, Filter};
use crate::state::is_main_program;
use crate::system::facts::KnownFact;

/// Packages and hooks with shorter pauses between them are one piece of maintenance.
const ONE_CHANGE: Micros = 10 * MINUTE;
/// So many names stand in a sentence, before "and N more".
const NAMED: usize = 4;

/// One host or cluster.
pub struct Summary<'k> {
    pub name: String,
    /// `None` for a cluster, and for a host without a name.
    pub host: Option<&'k str>,
    pub identity: Vec<String>,
    pub versions: Vec<String>,
    /// The widest first; facts that differ only in their thing's name are together.
    pub problems: Vec<Vec<&'k KnownFact>>,
    /// The latest first.
    pub changes: Vec<(Option<Micros>, String)>,
    pub fine: Vec<String>,
    /// What a cluster should be checked for before an upgrade, and the bundle does not hold.
    pub unchecked: Vec<String>,
    /// The largest first.
    pub missing_logs: Vec<&'k KnownFact>,
}

/// Keeps the facts that the filters on hosts, pods and time let through. The state at collection has no time to filter by.
pub fn apply_filter(known: &mut Vec<KnownFact>, filter: &Filter, notices: &Notices) {
    let problems = |known: &[KnownFact]| known.iter().filter(|known| known.fact.is_problem).count();
    let all = problems(known);
    known.retain(|known| {
        let thing = &known.fact.thing;
        let namespace = thing.name.split_once('/').map(|(namespace, _)| namespace).filter(|_| known.cluster.is_some());
        filter.admits_host(known.host.as_deref())
            && filter.admits_pod(namespace, (thing.kind == ThingKind::Pod).then(|| thing.short_name()))
            && (!is_change(known) || filter.admits_time(known.time))
    });
    FILTERED_PROBLEMS.check(all - problems(known), notices);
}

fn is_change(known: &KnownFact) -> bool {
    matches!(known.fact.topic, Topic::Boot | Topic::Upgraded | Topic::Installed | Topic::Hook | Topic::Failed)
}

/// Those with problems first.
pub fn summaries<'k>(catalog: &Catalog, all: &'k [KnownFact]) -> Vec<Summary<'k>> {
    let mut by_system: BTreeMap<_, Vec<&KnownFact>> = BTreeMap::new();
    for known in all {
        let system = known.cluster.or(known.host.is_none().then(|| catalog.source(known.fact.at.source).bundle));
        let name =
            if known.cluster.is_some() { "Kubernetes cluster" } else { known.host.as_deref().unwrap_or("This system") };
        by_system.entry((known.cluster.is_none(), name, system)).or_default().push(known);
    }
    let clusters: Vec<_> = by_system.keys().filter(|(is_host, ..)| !is_host).map(|(.., system)| *system).collect();
    let mut summaries: Vec<Summary> = by_system
        .into_iter()
        .map(|((is_host, name, system), facts)| match catalog.label(catalog.source(facts[0].fact.at.source)) {
            bundle if !is_host && catalog.bundles.len() > 1 => {
                summary(&format!("{name} in {}", crate::bundle::paths::file_name(bundle)), &facts)
            }
            _ if !is_host && clusters.len() > 1 => {
                summary(&format!("{name} {}", 1 + clusters.partition_point(|other| *other < system)), &facts)
            }
            _ => summary(name, &facts),
        })
        .collect();
    summaries.sort_by_key(|summary| (summary.problems.is_empty(), summary.identity.is_empty()));
    summaries
}

fn summary<'k>(name: &str, facts: &[&'k KnownFact]) -> Summary<'k> {
    let about = |topic: Topic| facts.iter().copied().filter(move |known| known.fact.topic == topic);
    let labelled = [(Topic::Os, ""), (Topic::Kernel, "kernel "), (Topic::Memory, "memory "), (Topic::Uptime, "up ")];
    let of_host =
        labelled.into_iter().filter_map(|(topic, label)| Some(format!("{label}{}", about(topic).next()?.fact.value)));
    let versioned = |kind| about(Topic::Version).filter(move |known| known.fact.thing.kind == kind);
    let named_version = |known: &KnownFact| format!("{} {}", known.fact.thing.name, known.fact.value);
    let kubelets: BTreeSet<String> =
        versioned(ThingKind::Node).map(|known| format!("kubelet {}", known.fact.value)).collect();
    let counts = [ThingKind::Node, ThingKind::Pod].into_iter().filter_map(|kind| {
        Some(things(facts, kind, |_| true)).filter(|&count| count > 0).map(|count| counted(count, kind.noun()))
    });
    let mut missing_logs: Vec<&KnownFact> = about(Topic::MissingLog).collect();
    missing_logs.sort_by_key(|known| std::cmp::Reverse(bytes(&known.fact.detail)));
    Summary {
        name: name.to_owned(),
        host: facts[0].host.as_deref().filter(|_| facts[0].cluster.is_none()),
        identity: of_host.chain(versioned(ThingKind::Cluster).map(named_version)).chain(counts).collect(),
        versions: versioned(ThingKind::Package).map(named_version).chain(kubelets).collect(),
        problems: problems(facts),
        changes: changes(facts),
        fine: fine(facts),
        unchecked: unchecked(facts),
        missing_logs,
    }
}

/// From a size as `ls -h` prints it.
fn bytes(size: &str) -> u64 {
    let power = size.chars().last().and_then(|unit| "KMGT".find(unit)).map_or(0, |position| position + 1);
    let amount: f64 = size.trim_end_matches(char::is_alphabetic).parse().unwrap_or(0.0);
    (amount * 1024_f64.powi(power as i32)) as u64
}

fn things(facts: &[&KnownFact], kind: ThingKind, counts: impl Fn(&KnownFact) -> bool) -> u64 {
    let own = facts.iter().filter(|known| known.fact.thing.kind == kind && counts(known));
    own.map(|known| &known.fact.thing.name).collect::<BTreeSet<_>>().len() as u64
}

fn problems<'k>(facts: &[&'k KnownFact]) -> Vec<Vec<&'k KnownFact>> {
    let mut alike: BTreeMap<_, Vec<&KnownFact>> = BTreeMap::new();
    let mut seen = BTreeSet::new();
    let is_new = |known: &&&'k KnownFact| seen.insert((&known.fact.thing, &known.fact.topic, &known.fact.value));
    for &known in facts.iter().filter(|known| known.fact.is_problem).filter(is_new) {
        alike.entry((known.fact.thing.kind, &known.fact.topic, &known.fact.value)).or_default().push(known);
    }
    alike.into_values().collect()
}

/// `is CrashLoopBackOff`, `is 97% full`
pub fn predicate(known: &KnownFact) -> String {
    fact_predicate(&known.fact)
}

pub fn fact_predicate(fact: &crate::model::fact::Fact) -> String {
    let value = &fact.value;
    match &fact.topic {
        Topic::Condition(name) => format!("{name}={value}"),
        Topic::Used => format!("{value} full"),
        Topic::InodesUsed => format!("{value} of inodes used"),
        Topic::Failed => format!("failed {}", counted(value.parse().unwrap_or(0), "time")),
        Topic::Endpoints => "no endpoints".to_owned(),
        Topic::Expires => format!("its certificate ends at {value}"),
        Topic::TimeSync => format!("clock {value}"),
        _ => value.clone(),
    }
}

/// `waiting: CrashLoopBackOff (back-off 5m0s restarting failed container)`
pub fn statement(known: &KnownFact) -> String {
    let fact = &known.fact;
    let topic =
        if matches!(fact.topic, Topic::Condition(_)) { String::new() } else { format!("{}: ", fact.topic.name()) };
    let detail = if fact.detail.is_empty() { String::new() } else { format!(" ({})", fact.detail) };
    format!("{topic}{}{detail}", predicate(known))
}

/// `pod shop/web-1: CrashLoopBackOff`, or `3 pods (a, b and 1 more): Pending`.
pub fn problem_sentence(alike: &[&KnownFact]) -> String {
    let (first, names) = (alike[0], alike.iter().map(|known| &known.fact.thing.name));
    match alike.len() {
        1 => format!("{}: {}", first.fact.thing, predicate(first)),
        many => format!(
            "{}: {} ({})",
            counted(many as u64, first.fact.thing.kind.noun()),
            predicate(first),
            listed(names, 2)
        ),
    }
}

fn changes(facts: &[&KnownFact]) -> Vec<(Option<Micros>, String)> {
    let mut timed: Vec<&KnownFact> =
        facts.iter().copied().filter(|known| is_change(known) && !known.fact.is_problem).collect();
    timed.sort_by_key(|known| (known.fact.topic.clone(), known.time));
    let mut changes: Vec<_> = timed.chunk_by(is_one_change).map(|run| (run[0].time, change_sentence(run))).collect();
    let mut restarted: Vec<(u32, &KnownFact)> = facts
        .iter()
        .filter(|known| known.fact.topic == Topic::Restarts)
        .filter_map(|&known| Some((known.fact.value.parse().ok().filter(|&restarts| restarts > 0)?, known)))
        .collect();
    restarted.sort_by_key(|(restarts, _)| std::cmp::Reverse(*restarts));
    if !restarted.is_empty() {
        let names =
            restarted.iter().map(|(restarts, known)| format!("{} ({restarts}×)", known.fact.thing.short_name()));
        changes.push((None, format!("{} restarted: {}", counted(restarted.len() as u64, "pod"), listed(names, NAMED))));
    }
    changes.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
    changes
}

pub fn is_one_change(earlier: &&KnownFact, later: &&KnownFact) -> bool {
    earlier.fact.topic == later.fact.topic
        && earlier.fact.topic != Topic::Boot
        && earlier.time.zip(later.time).is_some_and(|(earlier, later)| later - earlier < ONE_CHANGE)
}

pub fn change_sentence(run: &[&KnownFact]) -> String {
    let mut things: Vec<&str> =
        run.iter().map(|known| known.fact.thing.name.as_str()).collect::<BTreeSet<_>>().into_iter().collect();
    things.sort_by_key(|name| !is_main_program(name));
    let (first, names) = (&run[0].fact, listed(&things, NAMED));
    match &first.topic {
        Topic::Boot => "booted".to_owned(),
        Topic::Hook => {
            let hooks: BTreeSet<&str> = run.iter().map(|known| known.fact.value.as_str()).collect();
            format!("{names} ran {}: {}", counted(run.len() as u64, "hook"), listed(hooks, NAMED))
        }
        Topic::Failed => {
            listed(run.iter().map(|known| format!("{} {}", known.fact.thing.name, predicate(known))), NAMED)
        }
        topic if run.len() == 1 => format!("{} {names} {}", topic.name(), first.value),
        topic => format!("{} {}: {names}", topic.name(), counted(things.len() as u64, "package")),
    }
}

fn fine(facts: &[&KnownFact]) -> Vec<String> {
    use ThingKind::{Claim, Csr, Filesystem, JujuUnit, Node, Operator, Pod, Unit, Workload};
    let is_check = |known: &KnownFact| !is_change(known) && !matches!(known.fact.topic, Topic::Version | Topic::Event);
    let by_kind =
        [Node, Operator, Workload, Pod, Claim, Csr, JujuUnit, Unit, Filesystem].into_iter().filter_map(|kind| {
            let (all, broken) =
                (things(facts, kind, is_check), things(facts, kind, |known| known.fact.is_problem && is_check(known)));
            let share = if broken > 0 { format!("{} of ", all - broken) } else { String::new() };
            (all > broken).then(|| format!("{share}{}", counted(all, kind.noun())))
        });
    let verdicts = facts.iter().filter(|known| !known.fact.is_problem).filter_map(|known| match known.fact.topic {
        Topic::Health => Some(format!("{} {}", known.fact.thing.name, known.fact.value)),
        Topic::TimeSync => Some(predicate(known)),
        _ => None,
    });
    let of_upkeep = UPKEEP.iter().filter_map(|(topic, noun)| {
        let own: Vec<_> = facts.iter().filter(|known| known.fact.topic.name() == *topic).collect();
        let fine = own.iter().filter(|known| !known.fact.is_problem).count() as u64;
        match *topic {
            "alert" => (fine > 0 && fine == own.len() as u64).then(|| "no alert needs action".to_owned()),
            "size" => (fine > 0).then(|| {
                format!("{} of {}", counted(fine, noun), listed(own.iter().map(|known| &known.fact.value), NAMED))
            }),
            _ => (fine > 0).then(|| counted(fine, noun)),
        }
    });
    by_kind.chain(verdicts).chain(of_upkeep).collect()
}

/// What is checked before a cluster's upgrade, by the name of its fact.
const UPKEEP: [(&str, &str); 6] = [
    ("Upgradeable", "upgradeable operator"),
    ("pool", "machine config pool"),
    ("budget", "disruption budget"),
    ("size", "etcd member"),
    ("alert", "alert"),
    ("expires", "certificate"),
];

fn unchecked(facts: &[&KnownFact]) -> Vec<String> {
    let has = |kind| facts.iter().any(|known| known.cluster.is_some() && known.fact.thing.kind == kind);
    let applies =
        |topic: &str| has(ThingKind::Operator) || has(ThingKind::Node) && !matches!(topic, "Upgradeable" | "pool");
    let lacking = UPKEEP
        .iter()
        .filter(|(topic, _)| applies(topic) && facts.iter().all(|known| known.fact.topic.name() != *topic));
    let csrs = (applies("") && !has(ThingKind::Csr)).then_some("CSR");
    lacking.map(|(_, noun)| *noun).chain(csrs).map(|noun| format!("{noun}s")).collect()
}

impl Summary<'_> {
    /// What it is, what is wrong now, and what changed last.
    pub fn in_three_lines(&self, show_time: impl Fn(Micros) -> String) -> [String; 3] {
        let wrong = match (self.problems.is_empty(), self.fine.is_empty()) {
            (true, true) => "the bundle holds no state to check".to_owned(),
            (true, false) => format!("nothing (checked: {})", self.fine.join(", ")),
            (false, _) => listed(self.problems.iter().map(|alike| problem_sentence(alike)), 2),
        };
        let changed = self.changes.first().map_or("none recorded".to_owned(), |(time, what)| {
            time.map_or(what.clone(), |time| format!("{}, {what}", show_time(time)))
        });
        let identity = if self.identity.is_empty() { String::new() } else { format!(": {}", self.identity.join("; ")) };
        [format!("{}{identity}", self.name), format!("Wrong now: {wrong}"), format!("Last change: {changed}")]
    }
}
