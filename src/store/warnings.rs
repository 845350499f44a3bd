//! The Warnings in a block of Kubernetes Events, as they were parsed. They say why an object is not well.

use serde::{Deserialize, Serialize};

use super::frames;
use crate::base::level::Level;
use crate::format::Record;
use crate::model::fact::Place;
use crate::model::object::{KubernetesEvent, ObjectKind, ObjectName};

/// Compressed, since they repeat each other.
#[derive(Default, Serialize, Deserialize)]
pub struct Warnings(Vec<u8>);

impl Warnings {
    pub fn pack(all: &[KubernetesEvent]) -> Self {
        let bytes = postcard::to_stdvec(all).ok().filter(|_| !all.is_empty());
        Self(bytes.and_then(|bytes| frames::compress(&bytes, zstd::DEFAULT_COMPRESSION_LEVEL).ok()).unwrap_or_default())
    }

    /// Their lines are counted from the block's first. `None` if they are damaged.
    pub fn unpack(&self) -> Option<Vec<KubernetesEvent>> {
        if self.0.is_empty() { Some(Vec::new()) } else { postcard::from_bytes(&frames::decompress(&self.0)?).ok() }
    }
}

pub fn warning_in(record: &Record) -> Option<KubernetesEvent> {
    (record.level >= Some(Level::Warn)).then_some(())?;
    let field = |name| Some(record.field(name)?.text().into_owned());
    let namespace = str::from_utf8(record.head.namespace).ok();
    Some(KubernetesEvent {
        about: ObjectName::new(ObjectKind::named(&field("kind")?), &field("name")?, namespace),
        is_warning: true,
        reason: field("reason")?,
        message: record.message().split_once(": ")?.1.to_owned(),
        count: field("count")?.parse().ok()?,
        time: record.stamp.map(|stamp| stamp.micros),
        age: None,
        at: Place::line(record.line.into()),
    })
}
