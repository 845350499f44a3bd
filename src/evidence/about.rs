//! What is a record about, where that is not its writer?

use crate::base::text::{self, regex};
use crate::extract::{change, meaning, things};
use crate::format::Record;
use crate::knowledge::programs::Programs;
use crate::knowledge::rules::Rule;
use crate::model::change::Change;
use crate::model::object::{ObjectKind, ObjectName};
use crate::model::thing::{Thing, ThingKind};

/// The unit or pod that a record says has ended in failure.
pub fn exited(record: &Record, said: &str, programs: &Programs) -> Option<Thing> {
    if let Some(unit) = change::unit_of(record).map(text::decode) {
        let has_failed = regex!(
            "(?:Main|Mount) process exited|Failed with result|entered failed state|repeated too quickly|OOM killer"
        )
        .is_match(said);
        return (has_failed && !meaning::is_passing(said)).then(|| Thing::new(ThingKind::Unit, &*unit));
    }
    let mut told = change::by_phrases(record, change::PHRASE_BYTES, programs).into_iter();
    if let Some(child) = told.find(|told| told.change == Change::Exit).and_then(|told| told.subject) {
        return Some(Thing::new(ThingKind::Service, child));
    }
    (said.contains("CrashLoopBackOff") || said.contains("Back-off restarting failed container")).then_some(())?;
    things::mentioned(said).into_iter().find(|thing| thing.kind == ThingKind::Pod)
}

/// What a rule says the record is about, where its `capture` names a group after a kind of thing.
pub fn victim(record: &Record, rule: Option<&Rule>) -> Option<Thing> {
    let kinds = [("process", ThingKind::Service), ("node", ThingKind::Node), ("device", ThingKind::Device)];
    let message = rule.map(|_| record.message())?;
    kinds.into_iter().find_map(|(group, kind)| Some(Thing::new(kind, rule?.captured(group, &message)?)))
}

/// The kubelet and the controllers log each Event that they send.
pub fn pod_of_logged_event(said: &str) -> Option<Thing> {
    let found = regex!(r#"^"Event occurred" object="([^"]+)".* kind="Pod" .*type="Warning""#).captures(said)?;
    Some(Thing::new(ThingKind::Pod, &found[1]))
}

/// A Kubernetes Event is about its object.
pub fn subject_of_event(record: &Record) -> Option<Thing> {
    record.is_kubernetes_event().then_some(())?;
    let field = |name| Some(record.field(name)?.text().into_owned());
    let namespace = str::from_utf8(record.head.namespace).ok();
    Some(ObjectName::new(ObjectKind::named(&field("kind")?), &field("name")?, namespace).thing())
}

pub fn backend(record: &Record) -> Option<String> {
    (record.format() == "haproxy" || record.head.program == b"haproxy").then_some(())?;
    let named = regex!(r"\] \S+ (\S+/\S+) -?\d+/|Server (\S+/\S+) is |(?:proxy|backend) '?([^\s']+)'? has no server");
    let name = named.captures(&text::decode(record.text))?.iter().skip(1).flatten().next()?.as_str().to_owned();
    Some(name.trim_end_matches("/<NOSRV>").to_owned())
}
