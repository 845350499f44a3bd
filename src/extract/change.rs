//! What does a record say has happened? By a program's phrases, or by the fields of a package's history or an audit log.

use super::id::Id;
use crate::base::level::Level;
use crate::base::text::{bytes_regex, contains, decode, front};
use crate::format::http::Http;
use crate::format::{Record, grammar};
use crate::knowledge::programs::{PhraseNumber, Programs};
pub use crate::model::change::Change;
use crate::model::change::{Operation, Outcome};

/// In a warning or worse a phrase counts so far into the line, and not in what it goes on to quote.
pub const PHRASE_BYTES: usize = 320;

/// A charm does not log the action, only the status that it leaves.
pub const PAUSE_ACTION: &str = "action pause";

/// An audit log has only the patch, so the command is made of this and the node's name.
pub const CORDON: &str = "cordon ";

pub struct Told {
    pub change: Change,
    /// It counts only if the record's writer is a program that says this phrase.
    pub phrase: Option<PhraseNumber>,
    /// The unit, package, command or piece of work that it is about.
    pub subject: Option<String>,
    /// Who did it.
    pub by: Option<String>,
}

fn told(change: Change, subject: impl Into<String>, by: Option<String>) -> Told {
    Told { change, phrase: None, subject: Some(subject.into()), by }
}

/// The line in which a record says what it is about. RabbitMQ begins some with an empty one.
#[inline]
pub fn opening<'a>(record: &Record<'_, 'a>) -> &'a [u8] {
    match record.lines {
        [first, second, ..] if first.trim_ascii().is_empty() => second,
        lines => lines[0],
    }
}

/// By the phrases in the first `searched` bytes of its opening.
pub fn by_phrases(record: &Record, searched: usize, programs: &Programs) -> Vec<Told> {
    // Each user's session has a systemd of its own, which shuts down at every logout.
    let is_users_session = record.head.program == b"systemd" && !matches!(record.head.pid, b"" | b"1");
    // A structured record has its subject in a field.
    let whole = || if record.head.json.is_some() { record.message() } else { decode(opening(record)).into_owned() };
    let said = if is_users_session { Vec::new() } else { programs.said_in(opening(record), searched, whole) };
    let tell =
        |(number, subject)| Told { change: programs.phrase(number).means, phrase: Some(number), subject, by: None };
    said.into_iter().map(tell).collect()
}

#[inline]
pub fn by_form(record: &Record) -> Option<Told> {
    let (line, head) = (record.lines[0], record.head);
    if record.level < Some(Level::Info) {
        return (head.logger.ends_with(b"provisioning_blocks") || head.logger.ends_with(b"ml2.plugin"))
            .then(|| of_port(line))?;
    }
    if let Some(request) = &head.http {
        return (!request.resource.is_empty()).then(|| of_audit_entry(request, record.text))?;
    }
    if let Some(instance) = line.strip_prefix(b"[instance: ").filter(|_| record.level >= Some(Level::Error)) {
        return Some(told(Change::Became(Outcome::Error), Id::at_start(instance)?.uuid(), None));
    }
    let starts = |words: &[&str]| words.iter().any(|word| line.starts_with(word.as_bytes()));
    match line.first()? {
        _ if head.program == b"sudo" => of_sudo(line),
        b'I' if starts(&["Invoked with "]) => of_ansible(head.program, line),
        b'r' if starts(&["ran \""]) && !starts(&["ran \"update-status"]) => {
            Some(told(Change::Hook, decode(line.split(|&byte| byte == b'"').nth(1)?), None))
        }
        b's' if starts(&["status-set: maintenance: Paused"]) => Some(told(Change::Command, PAUSE_ACTION, None)),
        b'u' | b'i' | b'r' if !head.headed && head.program.is_empty() => of_package(line),
        b'U' | b'I' | b'E' if starts(&["Upgrade: ", "Updated: ", "Installed: ", "Erased: "]) => of_package(line),
        _ => None,
    }
}

/// The work that a record begins or ends, and what on.
pub fn work(record: &Record) -> Option<(Change, String)> {
    let by_phrases = by_phrases(record, PHRASE_BYTES, Programs::built_in()).into_iter();
    let mut all = by_phrases.filter(|_| record.level >= Some(Level::Info)).chain(by_form(record));
    let told = all.find(|told| matches!(told.change, Change::Began(_) | Change::Ended(_)))?;
    Some((told.change, told.subject?))
}

fn of_port(line: &[u8]) -> Option<Told> {
    let says = |phrase: &str| contains(front(line, PHRASE_BYTES), phrase.as_bytes());
    let change = match () {
        () if says("until provisioned by entity DHCP") => Change::Began(Operation::Dhcp),
        () if says("completed by entity DHCP") || says("Provisioning complete for port") => {
            Change::Ended(Operation::Dhcp)
        }
        () if says("Deleting port") => Change::Abandoned(Operation::Dhcp),
        () => return None,
    };
    Some(told(change, Id::all_in(line).first()?.1.uuid(), None))
}

/// Controllers delete pods and leases all day, and that is no change that anyone made.
fn of_audit_entry(request: &Http, entry: &[u8]) -> Option<Told> {
    let change = match (request.method, request.resource) {
        (b"create", b"pods/eviction") => Change::Eviction,
        (b"patch", b"nodes") if contains(entry, br#""requestObject":{"spec":{"unschedulable":true}}"#) => {
            Change::Command
        }
        (b"delete", b"nodes" | b"namespaces") => Change::Deletion,
        (b"delete", _) if !request.user.starts_with(b"system:") => Change::Deletion,
        _ => return None,
    };
    let is_a_trial = contains(request.path, b"dryRun=");
    (request.status.is_some_and(|status| status < 300) && !is_a_trial).then_some(())?;
    let object = bytes_regex!(r"(?-u)^/api(?:s/[^/]+)?/[^/]+/(?:namespaces/([^/?]+)/)?([^/?]+)/([^/?]+)")
        .captures(request.path)?;
    let parts = [2, 1, 3].into_iter().filter_map(|part| Some(decode(object.get(part)?.as_bytes())));
    let path = parts.collect::<Vec<_>>().join("/");
    let subject = if change == Change::Command { path.replacen("nodes/", CORDON, 1) } else { path };
    Some(told(change, subject, Some(decode(request.user).into_owned())))
}

/// Services run commands through sudo all day, and people mostly look around.
fn of_sudo(line: &[u8]) -> Option<Told> {
    let parts = bytes_regex!(r"(?-u)^\s*(\S+) : .*?COMMAND=(?:\S*/)?(.*)").captures(line)?;
    let changes_nothing = bytes_regex!(
        r"(?x-u) rootwrap | privsep | ^(?:cat|less|more|tail|head|[ez]?grep|ls|l[su]\w+|find|d[uf]|ps|ss|netstat|top|stat|journalctl|dmesg|sos\w*|tar|su|true|id|test|[lpv][vg]s|smartctl|nvme|tcpdump|(?:ba|z)?sh|which)\b
        | \ (?:status|list\S*|ls|show|get|get-or-create|describe|logs|info|version|health|tree|df|dump|is-\w+|--version|--format\S*|-s|-L|\w+_status)(?:\ |$)"
    );
    (!changes_nothing.is_match(&parts[2])).then(|| {
        told(
            Change::Command,
            decode(front(parts[2].trim_ascii_end(), PHRASE_BYTES)),
            Some(decode(&parts[1]).into_owned()),
        )
    })
}

/// Without the journal's Python module, Ansible logs under the name of each of its own.
fn of_ansible(module: &[u8], line: &[u8]) -> Option<Told> {
    let only_looks = bytes_regex!(r"(?-u)(?:setup|stat|slurp|ping|facts|info|find|wait_for)$").is_match(module);
    let command = || format!("{} {}", decode(module), decode(front(line.trim_ascii_end(), PHRASE_BYTES)));
    (module.starts_with(b"ansible-") && !only_looks).then(|| told(Change::Command, command(), None))
}

fn of_package(line: &[u8]) -> Option<Told> {
    if let Some(removed) =
        bytes_regex!(r"(?-u)^(?:remove ([a-z0-9][\w.+-]*):\w+ \d|Erased: (?:\d+:)?(\S+)-[^\s-]+-[^\s-]+$)")
            .captures(line)
    {
        return Some(told(Change::Uninstall, decode(removed.get(1).or(removed.get(2))?.as_bytes()), None));
    }
    let package = package(line)?;
    let is_upgrade = package.old.is_some() || line.starts_with(b"Up");
    Some(told(if is_upgrade { Change::Upgrade } else { Change::Install }, package.name, None))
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
