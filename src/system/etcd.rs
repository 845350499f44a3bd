//! Which member of an etcd cluster has which ID?

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::base::text::regex;
use crate::model::change::Change;
use crate::query::{BlockRef, Catalog, RecordRef, Source};

/// A member names itself within so many of a file's first blocks.
const SEARCHED_BLOCKS: usize = 400;
/// So many of a file's first starts and elections are enough to name its member.
const NAMING_RECORDS: usize = 12;

/// Member IDs with their names.
#[derive(Default)]
pub struct Members(BTreeMap<String, String>);

impl Members {
    /// A member names itself when it starts, and so early in a file.
    pub fn in_catalog(catalog: &Catalog) -> Result<Self> {
        let mut marks = Vec::new();
        let may_be_etcd =
            |(_, source): &(u32, &Source)| source.member.has_etcd_records && !catalog.bundles[source.bundle].is_sifted;
        for (number, source) in (0..).zip(&catalog.sources).filter(may_be_etcd) {
            let mut found = Vec::new();
            for (index, block) in (0..).zip(&source.member.blocks).take(SEARCHED_BLOCKS) {
                let summary = catalog.summary(BlockRef { source: number, block: index })?;
                for mark in summary
                    .marks
                    .iter()
                    .filter(|mark| matches!(mark.change, Change::Member | Change::Election | Change::Down | Change::Up))
                {
                    let line = block.first_line + u64::from(mark.line);
                    let time = source.time(block, mark.stamp, line, summary.lanes[mark.lane as usize].host.as_bytes());
                    found.push(RecordRef { time: Some(time), source: number, line });
                }
                if found.len() >= NAMING_RECORDS {
                    break;
                }
            }
            marks.extend(found.into_iter().take(NAMING_RECORDS));
        }
        Self::of(catalog, &marks)
    }

    fn of(catalog: &Catalog, records: &[RecordRef]) -> Result<Self> {
        let events = catalog.fetch(records.iter().copied())?;
        // A member says its ID and its name in different lines, so they are paired by whose log it is.
        let mut writers: BTreeMap<_, (Option<String>, Option<String>)> = BTreeMap::new();
        for event in records.iter().filter_map(|at| events.get(at)) {
            let own_id = regex!(
                r#"(?:starting member |"local-member-id": ?"|raft.node: )([0-9a-f]{1,16})|([0-9a-f]{1,16}) became leader"#
            );
            let (id, name) =
                writers.entry((event.host.clone(), event.host.is_none().then_some(event.source))).or_default();
            *id = own_id
                .captures(&event.text)
                .and_then(|found| Some(found.get(1).or(found.get(2))?.as_str().to_owned()))
                .or(id.take());
            *name = regex!(r"\{Name:([!-~]+) ").captures(&event.text).map(|found| found[1].to_owned()).or(name.take());
        }
        let named = writers
            .into_iter()
            .filter_map(|((host, _), (id, name))| Some((id?, name.or(host.map(|host| host.to_string()))?)));
        Ok(Self(named.collect()))
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(id, name)| (id.as_str(), name.as_str()))
    }

    pub fn name(&self, id: &str) -> Option<&str> {
        self.0.get(id).map(String::as_str)
    }

    /// Puts its name after the first mention of each member.
    pub fn annotate(&self, text: &str) -> String {
        self.0
            .iter()
            .filter(|(id, _)| id.len() >= 8 && text.contains(id.as_str()))
            .fold(text.to_owned(), |text, (id, name)| text.replacen(id, &format!("{id} ({name})"), 1))
    }
}
