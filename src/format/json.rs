//! A JSON object whose values are parsed only when asked for.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;

use super::{json_members, timestamp};
use crate::base::stamp::Stamp;
use crate::base::text;

/// Room for the members is guessed from the length, as it would be for an audit entry.
const USUAL_MEMBER_BYTES: usize = 48;
const MOST_GUESSED_MEMBERS: usize = 20;

#[derive(Clone, Copy)]
pub struct Object<'a> {
    entries: &'a [(&'a str, &'a str)],
    arena: &'a Bump,
}

impl<'a> Object<'a> {
    pub fn parse(bytes: &'a [u8], arena: &'a Bump) -> Option<Self> {
        bytes.trim_ascii_end().ends_with(b"}").then_some(())?;
        let json = str::from_utf8(bytes).unwrap_or_else(|_| arena.alloc_str(&text::decode(bytes)));
        Self::from_text(json, arena)
    }

    fn from_text(json: &'a str, arena: &'a Bump) -> Option<Self> {
        let guessed = (4 + json.len() / USUAL_MEMBER_BYTES).min(MOST_GUESSED_MEMBERS);
        let mut entries = ArenaVec::with_capacity_in(guessed, arena);
        json_members::for_each(json, |key, value| entries.push((key, value)))?;
        Some(Self { entries: entries.into_bump_slice(), arena })
    }

    /// Keys with their values as JSON text.
    pub fn entries(self) -> &'a [(&'a str, &'a str)] {
        self.entries
    }

    pub fn raw(self, key: &str) -> Option<&'a str> {
        self.entries.iter().find(|(name, _)| *name == key).map(|&(_, value)| value)
    }

    /// A string's content, or any other value but null as it is written.
    pub fn text(self, key: &str) -> Option<&'a [u8]> {
        let raw = self.raw(key).filter(|&raw| raw != "null")?;
        Some(self.string(raw).unwrap_or(raw).as_bytes())
    }

    /// The content of one of its values, if that is a string.
    pub fn string(self, raw: &'a str) -> Option<&'a str> {
        let content = raw.strip_prefix('"')?.strip_suffix('"')?;
        let unescaped = memchr::memchr(b'\\', content.as_bytes())
            .is_some()
            .then(|| serde_json::from_str::<String>(raw).ok())
            .flatten();
        Some(unescaped.map_or(content, |unescaped| self.arena.alloc_str(&unescaped)))
    }

    /// One of its values, if that is an object.
    pub fn nested(self, raw: &'a str) -> Option<Self> {
        raw.starts_with('{').then(|| Self::from_text(raw, self.arena))?
    }

    pub fn first_text(self, keys: &[&str]) -> Option<&'a [u8]> {
        keys.iter().find_map(|key| self.text(key))
    }

    pub fn number(self, key: &str) -> Option<f64> {
        self.raw(key)?.trim_matches('"').parse().ok()
    }

    pub fn object(self, key: &str) -> Option<Self> {
        self.nested(self.raw(key)?)
    }

    /// A written timestamp, an epoch number, or an object around either.
    pub fn stamp(self, key: &str) -> Option<Stamp> {
        match self.object(key) {
            Some(parts) => parts.stamp_in_parts(),
            None => self.plain_stamp(key),
        }
    }

    fn plain_stamp(self, key: &str) -> Option<Stamp> {
        let written = timestamp::leading(self.text(key)?).map(|(stamp, _)| stamp);
        written.or_else(|| Stamp::from_epoch(self.number(key)?))
    }

    /// MongoDB's `{"$date": ...}`, Loguru's `{"timestamp": ...}`, and the seconds and nanoseconds of protobuf and log4j.
    fn stamp_in_parts(self) -> Option<Stamp> {
        let whole = ["$date", "timestamp", "seconds", "epochSecond"].into_iter().find_map(|key| self.plain_stamp(key));
        let whole = whole.or_else(|| self.object("$date")?.plain_stamp("$numberLong"))?;
        let nanos = ["nanos", "nanoOfSecond"].into_iter().find_map(|key| self.number(key)).unwrap_or(0.0);
        Some(Stamp { micros: whole.micros + (nanos.clamp(0.0, 1e9) / 1e3) as i64, ..whole })
    }
}
