//! What is each program called, where does it listen, and how does it say that it starts, stops or has lost another?

use std::sync::{Arc, LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::{Regex, RegexSet};
use serde::Deserialize;

use crate::base::text::{self, regex};
use crate::model::change::{Change, How};
use crate::model::thing::ThingKind;

macro_rules! built_in {
    ($($name:literal)*) => { &[$(include_str!(concat!("builtin/", $name, ".toml"))),*] };
}

static BUILT_IN: &[&str] = built_in!(
    "apache" "barbican" "ceph" "cinder" "cluster-network" "common" "containerd" "dns" "dqlite" "etcd" "failover" "glance" "gunicorn" "haproxy" "heat" "host-services"
    "kernel" "keystone" "kube-apiserver" "kube-controller-manager" "kube-scheduler" "kubelet" "libvirt" "magnum"
    "memcached" "mongodb" "mysql" "neutron" "nfs" "nginx" "nova" "octavia" "ovs" "pgbouncer" "placement" "postgres"
    "qemu" "rabbitmq" "redis" "systemd" "vault"
);

/// A `[[program]]` table. The fields are described in docs/rules.md.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Program {
    pub name: String,
    /// The starts of its services' and units' names. With none, its phrases hold for every program.
    names: Vec<String>,
    pub ports: Vec<u16>,
    /// Other programs use these too, so they count only on a host that runs it.
    pub shared_ports: Vec<u16>,
    /// A pattern for how its clients speak of it.
    called: Option<String>,
    /// The programs that it needs wherever it runs.
    pub calls: Vec<String>,
    /// What its users get from it, in the words of a complaint.
    pub serves: String,
    /// All its names are those of one process.
    pub one_daemon: bool,
    /// Its instances on several hosts work as one.
    pub clustered: bool,
    /// All else on its host rests on it.
    pub carries_host: bool,
    /// Calls between other programs, on any host, go through what it sets up.
    pub carries_calls: bool,
    /// It passes others' requests on.
    pub proxy: bool,
    pub says: Vec<Phrase>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Phrase {
    pub means: Change,
    text: Vec<String>,
    #[serde(default)]
    unless: Vec<String>,
    /// A pattern that the line must match too. Its first group that matches is the thing that the line is about.
    about: Option<String>,
    /// What to call that thing, with `{}` for the group.
    name: Option<String>,
    pub kind: Option<ThingKind>,
    pub how: Option<How>,
    /// One that is cut off says the same of all the others, so it counts only if two say it.
    #[serde(default)]
    pub needs_witness: bool,
    /// It is repeated while a state lasts, so its first time does not show when that began.
    #[serde(default)]
    pub is_periodic: bool,
    pub sample: String,
    #[serde(skip)]
    compiled_about: OnceLock<Option<Regex>>,
}

/// A phrase's position among those of all programs.
pub type PhraseNumber = u16;

impl Phrase {
    fn about(&self) -> Option<&Regex> {
        self.compiled_about.get_or_init(|| Regex::new(self.about.as_ref()?).ok()).as_ref()
    }

    /// `None` if the line does not say it after all, and `Some(None)` if it is about its writer.
    fn subject_in(&self, line: &str) -> Option<Option<String>> {
        self.unless.iter().all(|words| !line.contains(words)).then_some(())?;
        let found = self.about().map(|about| about.captures(line).ok_or(())).transpose().ok()?;
        let group = found.and_then(|found| Some(found.iter().skip(1).flatten().next()?.as_str()));
        Some(match &self.name {
            Some(name) => Some(name.replace("{}", group.unwrap_or_default())),
            None => group.map(str::to_owned),
        })
    }
}

impl Program {
    /// What is wrong with its description, if anything.
    pub fn check(&self) -> Result<(), String> {
        let mut patterns = self.called.iter().chain(self.says.iter().flat_map(|phrase| &phrase.about));
        if let Some(error) = patterns.find_map(|pattern| Regex::new(pattern).err()) {
            return Err(format!("a pattern is not valid: {error}"));
        }
        let fits = |phrase: &&Phrase| {
            let has_text = phrase.text.iter().any(|words| phrase.sample.contains(words));
            has_text && phrase.text.iter().all(|words| !words.is_empty()) && phrase.subject_in(&phrase.sample).is_some()
        };
        match self.says.iter().find(|phrase| !fits(phrase)) {
            _ if self.name.is_empty() => Err("it needs a `name`".to_owned()),
            Some(phrase) => Err(format!("`text` and `about` must match the sample `{}`", phrase.sample)),
            None => Ok(()),
        }
    }

    /// Whether it says so when it is told to stop. Only then does a start without that mean a crash.
    pub fn logs_its_stop(&self) -> bool {
        self.says.iter().any(|phrase| phrase.means == Change::Stop)
    }
}

pub struct Programs {
    /// Reading the built-in files takes as long as an indexed search, which has no use for them.
    table: LazyLock<Table, Box<dyn FnOnce() -> Table + Send>>,
    /// Finds the phrases' texts, each of which has the number of its phrase. Only indexing needs it.
    searcher: OnceLock<(AhoCorasick, Vec<PhraseNumber>)>,
    rough_searcher: OnceLock<AhoCorasick>,
    called: OnceLock<RegexSet>,
    /// Differs whenever the user's programs do, and with them what an index holds.
    pub fingerprint: String,
}

#[derive(Deserialize)]
struct File {
    program: Vec<Program>,
}

struct Table {
    all: Vec<Program>,
    by_name: foldhash::HashMap<String, usize>,
    /// For each phrase, its program and its position there.
    phrases: Vec<(usize, usize)>,
}

impl Table {
    fn with(mut all: Vec<Program>) -> Self {
        let read = |text: &&str| toml::from_str::<File>(text).expect("a built-in program is valid").program;
        let is_replaced = |known: &Program| all.iter().any(|own| own.name == known.name);
        let kept: Vec<Program> = BUILT_IN.iter().flat_map(read).filter(|known| !is_replaced(known)).collect();
        all.extend(kept);
        let numbered = all.iter().enumerate();
        let phrases = numbered.flat_map(|(number, program)| (0..program.says.len()).map(move |at| (number, at)));
        let by_name = all.iter().enumerate().rev().map(|(number, program)| (program.name.clone(), number)).collect();
        Self { phrases: phrases.collect(), by_name, all }
    }
}

/// With a zero for each digit, hexadecimal ones too.
#[inline]
pub fn without_digits(text: &[u8]) -> impl Iterator<Item = u8> {
    text.iter().map(|&byte| if matches!(byte, b'0'..=b'9' | b'a'..=b'f') { b'0' } else { byte })
}

impl Programs {
    pub fn built_in() -> &'static Arc<Self> {
        static BUILT_IN: LazyLock<Arc<Programs>> = LazyLock::new(|| Arc::new(Programs::with(Vec::new())));
        &BUILT_IN
    }

    /// The user's own programs, and the built-in ones of other names.
    pub fn with(own: Vec<Program>) -> Self {
        let fingerprint =
            own.iter().map(|program| format!("{} {:?} {:?}", program.name, program.names, program.says)).collect();
        let table: LazyLock<_, Box<dyn FnOnce() -> _ + Send>> = LazyLock::new(Box::new(|| Table::with(own)));
        Self { table, searcher: OnceLock::new(), rough_searcher: OnceLock::new(), called: OnceLock::new(), fingerprint }
    }

    pub fn all(&self) -> &[Program] {
        &self.table.all
    }

    pub fn phrase(&self, number: PhraseNumber) -> &Phrase {
        let (program, at) = self.table.phrases[usize::from(number)];
        &self.table.all[program].says[at]
    }

    /// Whether a service is one that says this phrase.
    pub fn is_said_by(&self, number: PhraseNumber, service: &str) -> bool {
        let names = &self.table.all[self.table.phrases[usize::from(number)].0].names;
        names.is_empty() || names.iter().any(|start| name(service).starts_with(start))
    }

    fn searcher(&self) -> &(AhoCorasick, Vec<PhraseNumber>) {
        self.searcher.get_or_init(|| {
            let texts = |number| self.phrase(number).text.iter().map(move |text| (text, number));
            let (texts, owners): (Vec<_>, _) = (0..self.table.phrases.len() as PhraseNumber).flat_map(texts).unzip();
            let searcher = AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).build(texts);
            (searcher.expect("a few hundred phrases compile"), owners)
        })
    }

    pub fn may_be_said_in(&self, line: &[u8]) -> bool {
        self.searcher().0.is_match(line)
    }

    /// The same for any of the lines that are this one `without_digits`.
    pub fn may_be_said_in_any(&self, lines: &[u8]) -> bool {
        let texts = || self.all().iter().flat_map(|program| &program.says).flat_map(|phrase| &phrase.text);
        let build = || AhoCorasick::new(texts().map(|text| without_digits(text.as_bytes()).collect::<Vec<u8>>()));
        self.rough_searcher.get_or_init(|| build().expect("a few hundred phrases compile")).is_match(lines)
    }

    /// The phrases in the first `searched` bytes of a line, whoever wrote it, each with what `whole` says it is about.
    pub fn said_in(
        &self,
        line: &[u8],
        searched: usize,
        whole: impl Fn() -> String,
    ) -> Vec<(PhraseNumber, Option<String>)> {
        let (searcher, owners) = self.searcher();
        let found = searcher.find_overlapping_iter(text::front(line, searched));
        let mut numbers: Vec<PhraseNumber> = found.map(|found| owners[found.pattern()]).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let with_subject = |number| Some((number, self.phrase(number).subject_in(&whole())?));
        numbers.into_iter().filter_map(with_subject).collect()
    }

    /// The program behind a service or unit: `mariadbd` is MySQL, and `nova-api` is Nova. The longest name counts.
    pub fn of(&self, service: &str) -> Option<&Program> {
        // An exporter is named after the program whose figures it gathers.
        let own = Some(name(service)).filter(|own| !own.ends_with("exporter"))?;
        let fit =
            |program: &Program| program.names.iter().filter(|start| own.starts_with(*start)).map(String::len).max();
        self.table
            .all
            .iter()
            .rev()
            .filter_map(|program| Some((fit(program)?, program)))
            .max_by_key(|(fit, _)| *fit)
            .map(|(_, program)| program)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.table.by_name.get(name).copied()
    }

    /// The programs that a complaint speaks of.
    pub fn called_in(&self, text: &str) -> impl Iterator<Item = &Program> {
        let called = self.called.get_or_init(|| {
            const NOTHING: &str = "[a&&b]";
            let pattern = |program: &Program| format!("(?i){}", program.called.as_deref().unwrap_or(NOTHING));
            RegexSet::new(self.table.all.iter().map(pattern)).expect("each pattern was checked")
        });
        called.matches(text).into_iter().map(|number| &self.table.all[number])
    }

    /// Equal for the names that one process has as a unit, a syslog tag, a file and a command.
    pub fn key(&self, service: &str) -> String {
        /// The kernel and old syslog daemons keep so many characters of a name.
        const KEPT_CHARACTERS: usize = 15;
        if let Some(program) = self.of(service).filter(|program| program.one_daemon) {
            return program.name.clone();
        }
        if let Some(daemon) = cephadms_daemon(service) {
            return self.key(&daemon);
        }
        let own = name(service).replace('_', "-");
        let stem = own.trim_end_matches("-server").trim_end_matches('d');
        // Longer names that only their ends tell apart stay whole.
        let is_distinct_early = stem.matches('-').count() < 3 && !stem.starts_with("unit-");
        let stem = if is_distinct_early { &stem[..stem.floor_char_boundary(KEPT_CHARACTERS)] } else { stem };
        instance(service).map_or_else(|| stem.to_owned(), |instance| format!("{stem}.{instance}"))
    }
}

/// One name for a program, whether a unit, a syslog tag or a file names it: `ceph-osd@0.service` is `ceph-osd`.
pub fn name(service: &str) -> &str {
    let name = crate::bundle::service::of_program(service);
    let name = name.split(['@', '.']).next().unwrap_or(name);
    let name = ["openstack-", "tripleo_"].iter().find_map(|start| name.strip_prefix(start)).unwrap_or(name);
    ["-error", "_error", "-access", "_access", "-audit"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name)
}

/// cephadm puts the cluster's ID into the names of its units and containers: `ceph-ID@osd.3.service` is `ceph-osd.3`.
fn cephadms_daemon(service: &str) -> Option<String> {
    service.starts_with("ceph-").then_some(())?;
    let found = regex!(r"(?-u)^ceph-[0-9a-f-]{36}[@-](?:osd[.-](\d+)|(mon|mgr|mds)\b)").captures(service)?;
    Some(found.get(1).map_or_else(|| format!("ceph-{}", &found[2]), |osd| format!("ceph-osd.{}", osd.as_str())))
}

/// The 3 of `ceph-osd@3.service` and of `ceph-osd.3`.
pub fn instance(service: &str) -> Option<&str> {
    service.contains(['@', '.']).then_some(())?;
    Some(regex!(r"(?-u)[@.](\d+)(?:\.service)?$").captures(service)?.get(1)?.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_and_its_log_are_one_process_and_siblings_are_not() {
        let programs = Programs::built_in();
        for (unit, log, expected) in [
            ("ceph-osd@0.service", "ceph-osd.0", true),
            ("ceph-osd@0.service", "ceph-osd.1", false),
            ("ceph-0a1b2c3d-1111-4222-8333-444455556666@osd.3.service", "ceph-osd.3", true),
            ("ceph-0a1b2c3d-1111-4222-8333-444455556666@mgr.elm.service", "ceph-mon", false),
            ("mariadb.service", "mysql-error", true),
            ("openstack-nova-api.service", "nova-api", true),
            ("nova-api.service", "nova-compute", false),
            ("kube-controller-manager", "kube-controller", true),
        ] {
            assert_eq!(programs.key(unit) == programs.key(log), expected, "{unit}");
        }
    }

    #[test]
    fn every_built_in_program_is_valid_and_calls_only_known_ones() {
        let programs = Programs::built_in();
        for program in programs.all() {
            assert_eq!(program.check(), Ok(()), "{}", program.name);
            assert!(program.calls.iter().all(|other| programs.position(other).is_some()), "{}", program.name);
        }
    }
}
