//! The output of `kubectl describe`: keys nested by indentation, and a table of Events with relative ages.

use crate::base::stamp::Micros;
use crate::base::text::regex;
use crate::model::object::{
    Condition, Container, KubernetesEvent, Object, ObjectKind, ObjectName, Replicas, ServicePort, Stated, Status,
};
use crate::model::state::State;
use crate::state::table::Table;
use crate::state::{Line, Passage, Reader};

pub const OBJECT: Reader = Reader { opening: r"Name:\s+[a-z0-9][a-z0-9.:-]*\s*$", read };

/// The keys that only one kind has, in the order in which they settle it.
const KINDS: [(&str, ObjectKind); 12] = [
    ("Roles", ObjectKind::Node),
    ("Default backend", ObjectKind::Ingress),
    ("StrategyType", ObjectKind::Deployment),
    ("Desired Number of Nodes Scheduled", ObjectKind::DaemonSet),
    ("Update Strategy", ObjectKind::StatefulSet),
    ("Parallelism", ObjectKind::Job),
    ("Pods Status", ObjectKind::ReplicaSet),
    ("Containers", ObjectKind::Pod),
    ("Session Affinity", ObjectKind::Service),
    ("Requesting User", ObjectKind::Csr),
    ("Reclaim Policy", ObjectKind::PersistentVolume),
    ("Access Modes", ObjectKind::Claim),
];

/// A `Key: value` line with the lines that are indented below it.
#[derive(Clone, Copy)]
struct Entry<'a>(&'a [Line<'a>]);

/// Entries side by side.
#[derive(Clone, Copy)]
struct Entries<'a>(&'a [Line<'a>]);

impl<'a> Entries<'a> {
    fn all(self) -> impl Iterator<Item = Entry<'a>> {
        let depth = self.0.first().map_or(0, Line::indent);
        self.0.chunk_by(move |_, next| next.text.is_empty() || next.indent() > depth).map(Entry)
    }

    fn get(self, key: &str) -> Option<Entry<'a>> {
        self.all().find(|entry| entry.key() == key)
    }

    fn value(self, key: &str) -> Option<&'a str> {
        self.get(key)?.value()
    }

    fn string(self, key: &str) -> String {
        self.value(key).unwrap_or_default().to_owned()
    }

    fn below(self, key: &str) -> Self {
        self.get(key).map_or(Self(&[]), Entry::below)
    }
}

impl<'a> Entry<'a> {
    fn key(self) -> &'a str {
        self.0[0].text.split(':').next().unwrap_or_default().trim()
    }

    fn value(self) -> Option<&'a str> {
        Some(self.0[0].text.split_once(':')?.1.trim()).filter(|value| !matches!(*value, "" | "<none>"))
    }

    fn stated(self) -> Option<Stated> {
        Some(Stated { value: self.value()?.to_owned(), at: self.0[0].at })
    }

    fn below(self) -> Entries<'a> {
        Entries(&self.0[1..])
    }

    /// A value that goes on over several lines, or is a list with commas.
    fn values(self) -> Vec<String> {
        let lines = self.value().into_iter().chain(self.0[1..].iter().map(|line| line.text));
        lines
            .flat_map(|line| line.split(','))
            .map(str::trim)
            .filter(|value| !value.is_empty())
            .map(str::to_owned)
            .collect()
    }
}

fn time(text: &str) -> Option<Micros> {
    chrono::DateTime::parse_from_rfc2822(text).ok().map(|time| time.timestamp_micros())
}

fn read(passage: &Passage, state: &mut State) -> usize {
    let own = 1 + passage.lines[1..].iter().take_while(|line| !line.text.starts_with("Name:")).count();
    let entries = Entries(&passage.lines[..own]);
    let by_keys = KINDS.into_iter().find(|(key, _)| entries.get(key).is_some()).map(|(_, kind)| kind);
    let Some(kind) = entries.value("Kind").map(ObjectKind::named).or(by_keys) else { return 1 };
    let id = ObjectName::new(kind, &entries.string("Name"), entries.value("Namespace"));
    // Mail drops the indentation, so the table is taken to be all that follows its key.
    let events = entries.0.iter().position(|line| line.text == "Events:").map_or(&[][..], |key| &entries.0[key + 1..]);
    state.happenings.extend(happenings(events, &id));
    state.objects.push(object(entries, id));
    let up_to_events = entries
        .all()
        .scan(false, |is_past, entry| (!std::mem::replace(is_past, entry.key() == "Events")).then_some(entry));
    up_to_events.map(|entry| entry.0.len()).sum()
}

fn object(entries: Entries, id: ObjectName) -> Object {
    let owner = |(kind, name)| ObjectName::new(ObjectKind::named(kind), name, id.namespace.as_deref());
    let mut object = Object {
        at: entries.0[0].at,
        created: entries.value("CreationTimestamp").or(entries.value("Start Time")).and_then(time),
        labels: entries.get("Labels").map(Entry::values).unwrap_or_default(),
        owner: entries.value("Controlled By").and_then(|owner| owner.split_once('/')).map(owner),
        conditions: conditions(entries.below("Conditions"), id.kind == ObjectKind::Node)
            .chain(nested_conditions(entries))
            .collect(),
        phase: entries.get("Status").and_then(|status| explained(status, entries)),
        is_being_deleted: entries.value("Status").is_some_and(|status| status.starts_with("Terminating")),
        addresses: entries
            .value("IP")
            .or(entries.below("Addresses").value("InternalIP"))
            .map(str::to_owned)
            .into_iter()
            .collect(),
        replicas: replicas(entries).or_else(|| daemons(entries)),
        id,
        ..Object::default()
    };
    match object.id.kind {
        ObjectKind::Pod => {
            object.node = entries.value("Node").and_then(|node| node.split('/').next()).map(str::to_owned);
            let claims = entries.below("Volumes").all().filter_map(|volume| volume.below().value("ClaimName"));
            object.claims = claims.map(str::to_owned).collect();
            let first =
                entries.below("Init Containers").all().map(|entry| Container { is_init: true, ..container(entry) });
            object.containers = first.chain(entries.below("Containers").all().map(container)).collect();
        }
        ObjectKind::Node => {
            object.version = entries.below("System Info").get("Kubelet Version").and_then(Entry::stated);
            let flag = entries.get("Unschedulable").and_then(Entry::stated);
            object.cordon = flag.filter(|flag| flag.value == "true").map(|flag| flag.at);
        }
        ObjectKind::Service => add_service(entries, &mut object),
        ObjectKind::Ingress => {
            let class = entries.get("Ingress Class").and_then(Entry::stated);
            let empty = entries.get("Address").filter(|address| address.value().is_none());
            object.awaits_address =
                empty.map(|empty| class.unwrap_or(Stated { value: String::new(), at: empty.0[0].at }));
        }
        ObjectKind::Csr => {
            object.phase.iter_mut().for_each(|phase| phase.word = super::csr_state(phase.word.split(',')).to_owned())
        }
        ObjectKind::Job => object.conditions.extend(failure_of_job(entries)),
        _ => {}
    }
    object
}

/// An entry's first word, with the `Reason` and `Message` among `beside`.
fn explained(entry: Entry, beside: Entries) -> Option<Status> {
    let telling = beside.get("Message").or(beside.get("Reason")).unwrap_or(entry);
    Some(Status {
        word: entry.value()?.split(' ').next()?.to_owned(),
        reason: beside.string("Reason"),
        message: beside.string("Message"),
        time: None,
        at: telling.0[0].at,
    })
}

/// The rows of a table, without the dashes below its headings.
fn rows<'a>(table: Entries<'a>) -> Option<(Table<'a>, impl Iterator<Item = &'a Line<'a>>)> {
    let (headings, rest) = table.0.split_first()?;
    let rows = rest.iter().take_while(|line| !line.text.is_empty());
    Some((Table::new(headings.text), rows.filter(|line| !line.text.trim_start().starts_with("--"))))
}

fn conditions(table: Entries, is_of_node: bool) -> impl Iterator<Item = Condition> {
    rows(table).into_iter().flat_map(move |(table, rows)| {
        rows.filter_map(move |line| {
            let row = table.row(line.text);
            let (word, reason, message) = (row.string("Status"), row.string("Reason"), row.string("Message"));
            let status =
                Status { word, reason, message, time: row.cell("LastTransitionTime").and_then(time), at: line.at };
            Some(Condition { name: row.cell("Type")?.to_owned(), status, is_of_node })
        })
    })
}

/// A custom resource's conditions run on without a border, each with its keys in the order of the alphabet. The further
/// lines of a message are not indented, so only the keys can be trusted.
fn nested_conditions(entries: Entries) -> Vec<Condition> {
    let below =
        entries.0.iter().skip_while(|line| line.text != "Status:").skip_while(|line| line.text != "  Conditions:");
    let own = below.skip(1).take_while(|line| !regex!(r"^(?:  [A-Z][\w ]*:|Events:)").is_match(line.text));
    let (mut conditions, mut status) = (Vec::new(), Status::default());
    for line in own.filter(|line| line.indent() == "    ".len()) {
        let entry = Entry(std::slice::from_ref(line));
        let value = entry.value().unwrap_or_default().to_owned();
        match entry.key() {
            "Last Transition Time" => {
                status.time = chrono::DateTime::parse_from_rfc3339(&value).ok().map(|time| time.timestamp_micros())
            }
            "Message" => (status.message, status.at) = (value, line.at),
            "Reason" => status.reason = value,
            "Status" if status.message.is_empty() => (status.word, status.at) = (value, line.at),
            "Status" => status.word = value,
            "Type" => {
                conditions.push(Condition { name: value, status: std::mem::take(&mut status), is_of_node: false })
            }
            _ => {}
        }
    }
    conditions
}

fn happenings(table: &[Line], about: &ObjectName) -> Vec<KubernetesEvent> {
    let row = regex!(r"^\*?\s*(Normal|Warning)\s+(\S+)\s+(\S+(?: \([^)]*\))?)\s+(?:\S+(?:, \S+)?)?\s+(.*)");
    let happening = |(number, line): (usize, &Line)| {
        let (_, [kind, reason, age, start]) = row.captures(line.text)?.extract();
        let rest = table[number..].windows(2).take_while(|pair| is_wrapped(pair) && !row.is_match(pair[1].text));
        let message = rest.fold(start.to_owned(), |message, pair| message + " " + pair[1].text);
        Some(KubernetesEvent {
            about: about.clone(),
            is_warning: kind == "Warning",
            reason: reason.to_owned(),
            message: if line.text.starts_with('*') { message.replace('*', "") } else { message },
            count: super::repeats(age),
            time: None,
            age: super::age(age),
            at: line.at,
        })
    };
    table.iter().enumerate().filter_map(happening).collect()
}

/// Mail broke the first line because the first word of the second did not fit.
fn is_wrapped(pair: &[Line]) -> bool {
    const MAIL_COLUMNS: std::ops::RangeInclusive<usize> = 72..=80;
    let (line, word) = (pair[0].text, pair[1].text.split(' ').next().unwrap_or_default());
    let is_mail = line.len() <= *MAIL_COLUMNS.end() && pair.iter().all(|line| line.indent() == 0);
    is_mail && !word.is_empty() && !line.ends_with('*') && line.len() + 1 + word.len() > *MAIL_COLUMNS.start()
}

fn container(entry: Entry) -> Container {
    let keys = entry.below();
    let in_state = |key, wanted| keys.get(key).filter(|state| state.value() == Some(wanted));
    let exit = |end: Entry| {
        let (word, time) = (end.below().string("Exit Code"), end.below().value("Finished").and_then(time));
        Some(Status { word, time, ..explained(end, end.below())? })
    };
    let address = |variable: Entry| {
        let value = variable.stated().filter(|value| super::names_address(variable.key(), &value.value))?;
        Some(Stated { value: format!("{}={}", variable.key(), value.value), ..value })
    };
    let ports = keys.get("Port").or(keys.get("Ports")).map(Entry::values).unwrap_or_default();
    Container {
        name: entry.key().to_owned(),
        id: keys.value("Container ID").and_then(|id| id.rsplit('/').next()).map(str::to_owned),
        is_init: false,
        is_ready: keys.value("Ready").map(|ready| ready == "True"),
        restarts: keys.string("Restart Count").parse().unwrap_or(0),
        started: in_state("State", "Running").and_then(|state| time(state.below().value("Started")?)),
        waiting: in_state("State", "Waiting").and_then(|state| explained(state, state.below())),
        exit: in_state("State", "Terminated").or(in_state("Last State", "Terminated")).and_then(exit),
        ports: ports.iter().filter_map(|port| Some(port.split('/').next()?.to_owned())).collect(),
        addresses: keys.below("Environment").all().filter_map(address).collect(),
    }
}

fn replicas(entries: Entries) -> Option<Stated<Replicas>> {
    let line = entries.get("Replicas")?.stated()?;
    let before = |text: &str, word: &str| text.split_once(word)?.0.rsplit(' ').next()?.parse().ok();
    let wanted = before(&line.value, " desired")?;
    // A pod that runs need not be ready, so their number tells only where it is too small.
    let running = || before(entries.value("Pods Status")?, " Running").filter(|&running| running < wanted);
    Some(Stated { value: Replicas { wanted, ready: before(&line.value, " available").or_else(running)? }, at: line.at })
}

fn daemons(entries: Entries) -> Option<Stated<Replicas>> {
    let line = entries.get("Number of Nodes Scheduled with Available Pods")?.stated()?;
    let wanted = entries.value("Desired Number of Nodes Scheduled")?.parse().ok()?;
    Some(Stated { value: Replicas { wanted, ready: line.value.parse().ok()? }, at: line.at })
}

/// `describe` shows no conditions of a Job. One with failed pods, and none that runs or succeeded, has given up or soon will.
fn failure_of_job(entries: Entries) -> Option<Condition> {
    let pods = entries.get("Pods Statuses")?.stated()?;
    let has_failed = regex!(r"^0 (?:Active|Running)[^/]*/ 0 Succeeded / [1-9]").is_match(&pods.value);
    let status = Status { word: "True".to_owned(), message: pods.value, at: pods.at, ..Status::default() };
    has_failed.then(|| Condition { name: "Failed".to_owned(), status, is_of_node: false })
}

fn add_service(entries: Entries, service: &mut Object) {
    service.is_headless = service.addresses.pop_if(|address| address == "None").is_some();
    let selector = entries.get("Selector").filter(|selector| selector.value().is_some());
    service.selector = selector.map(|selector| Stated { value: selector.values(), at: selector.0[0].at });
    service.has_endpoints =
        entries.get("Endpoints").map(|entry| Stated { value: entry.value().is_some(), at: entry.0[0].at });
    let is_balanced = |kind: &Stated| kind.value == "LoadBalancer";
    let has_address = entries.value("LoadBalancer Ingress").or(entries.value("External IPs")).is_some();
    let kind = entries.get("Type").and_then(Entry::stated).filter(|kind| is_balanced(kind) && !has_address);
    service.awaits_address = kind.map(|kind| Stated { value: String::new(), ..kind });
    // `grpc  5060/TCP`
    let port_in = |entry: Entry| {
        let stated = entry.stated()?;
        Some(Stated { value: stated.value.rsplit(' ').next()?.split('/').next()?.to_owned(), ..stated })
    };
    let each = |key| entries.all().filter(move |entry| entry.key() == key).filter_map(port_in);
    service.ports =
        each("Port").zip(each("TargetPort")).map(|(port, target)| ServicePort { port: port.value, target }).collect();
}
