//! What a bundle's state files add to its logs: which node a pod ran on, and which pod a saved log is of.

use foldhash::HashMap;

use crate::bundle::paths;
use crate::bundle::workload::Workload;
use crate::format::Kind;
use crate::store::manifest::{Member, Placement};

pub struct KnownPods<'a>(HashMap<&'a str, Vec<&'a Placement>>);

impl<'a> KnownPods<'a> {
    pub fn new(members: impl Iterator<Item = &'a Member>) -> Self {
        let mut by_name: HashMap<&str, Vec<_>> = HashMap::default();
        for placement in members.flat_map(|member| &member.placements) {
            by_name.entry(&placement.pod).or_default().push(placement);
        }
        Self(by_name)
    }

    pub fn node_of(&self, workload: &Workload) -> Option<&'a str> {
        let may_match = |known: &&&Placement| {
            known.namespace.as_deref().zip(workload.namespace).is_none_or(|(known, wanted)| known == wanted)
        };
        self.0.get(workload.pod?)?.iter().filter(may_match).find_map(|known| known.node.as_deref())
    }

    /// By the collector's layout, or else by a known pod's name in the name of a log that someone saved by hand.
    pub fn workload_of(&self, member: &'a Member) -> Option<Workload<'a>> {
        let path = &member.entry.path;
        let is_log = matches!(member.reading.kind, Kind::Log | Kind::Output) && !self.0.is_empty();
        Workload::of(path).or_else(|| {
            let name = paths::file_name(path);
            let words = name.rsplit_once('.').map_or(name, |(stem, _)| stem).split([' ', '_']).filter(|_| is_log);
            let mut candidates = words.map(|word| word.split_once("logs-").map_or(word, |(_, rest)| rest));
            let known =
                candidates.find_map(|word| self.0.get(word).or_else(|| self.0.get(word.strip_suffix("-previous")?)))?;
            let namespace = known.iter().find_map(|known| known.namespace.as_deref());
            Some(Workload { namespace, pod: Some(&known[0].pod), ..Workload::default() })
        })
    }
}
