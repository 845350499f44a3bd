//! Peers that all lose one member point at that member.

use std::collections::{BTreeMap, BTreeSet};

use super::clue::ShownClue;
use crate::analysis::etcd::Members;
use crate::base::stamp::{Micros, SECOND, Span};
use crate::base::text::regex;
use crate::model::evidence::{Clue, Form, Role, Writer};
use crate::model::thing::{Thing, ThingKind};

/// Each peer notices within its own time-out.
const TOGETHER: Micros = 15 * SECOND;

/// The cluster and member that a complaint says it has lost.
fn lost_member(text: &str) -> Option<(&'static str, &str)> {
    let etcd = regex!(r#"(?:"remote-peer-id": ?"|"peer-id": ?"|with peer |for peer |peer )([0-9a-f]{12,16})\b"#);
    let by_pattern = |cluster, pattern: &regex::Regex| Some((cluster, pattern.captures(text)?.get(1)?.as_str()));
    by_pattern("etcd", etcd).or_else(|| by_pattern("ceph", regex!(r"no reply from \S+ (osd\.\d+)")))
}

pub fn clues(known: &[ShownClue], etcd: &Members) -> Vec<ShownClue> {
    let mut complaints: BTreeMap<_, Vec<(Span, &ShownClue)>> = BTreeMap::new();
    for shown in known.iter().filter(|(clue, _)| clue.role == Role::Symptom && clue.form == Form::Episode) {
        if let Some((member, span)) = lost_member(&shown.1.text).zip(shown.0.span) {
            complaints.entry(member).or_default().push((span, shown));
        }
    }
    let mut clues = Vec::new();
    for ((cluster, member), mut all) in complaints {
        all.sort_by_key(|(span, _)| span.first);
        for together in all.chunk_by(|(a, _), (b, _)| b.first - a.first <= TOGETHER) {
            let witnesses: BTreeSet<_> = together
                .iter()
                .map(|(_, (clue, _))| (&clue.writer.host, clue.writer.host.is_none().then_some(clue.at.source)))
                .collect();
            let ((first, event), name) = (together[0].1, etcd.name(member).unwrap_or(member));
            let lost = Clue {
                form: Form::Episode,
                role: Role::Grave,
                writer: Writer { host: etcd.name(member).map(Into::into), pod: None, ..first.writer.clone() },
                span: together.iter().map(|(span, _)| *span).reduce(Span::union),
                is_ongoing: together.iter().any(|(_, (clue, _))| clue.is_ongoing),
                signature: None,
                known: None,
                headline: Some("stopped answering its peers".to_owned()),
                subject: vec![Thing::new(ThingKind::Service, format!("{cluster} member {name}"))],
                targets: Vec::new(),
                target_hosts: Vec::new(),
                ..first.clone()
            };
            clues.extend((witnesses.len() > 1).then(|| (lost, event.clone())));
        }
    }
    clues
}
