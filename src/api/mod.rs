//! What can another Rust program call? All of it must keep working in every release, so it is kept small.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::base::error::Result;
use crate::base::level::Level;
use crate::ingest::Settings;
use crate::query::pattern::{Options, Pattern};
use crate::query::{self, Catalog, ClockFlags, Filter};
use crate::store::cache::Cache;

/// Archives, folders and logs that are read as one timeline.
pub struct Bundles(Catalog);

/// Which records to read. By default, every record that has a time.
#[derive(Default)]
pub struct Query {
    filter: Filter,
    pattern: Option<Pattern>,
}

/// One log record: a line with all that continues it.
pub struct Event<'a> {
    inner: query::Event,
    catalog: &'a Catalog,
}

impl Bundles {
    /// Indexes the bundles in `cache_dir`, or with `None` only for as long as this value lives.
    ///
    /// Large files are mapped into memory, so one that is truncated meanwhile raises `SIGBUS`.
    pub fn open(paths: &[impl AsRef<Path>], cache_dir: Option<PathBuf>) -> Result<Self> {
        let settings =
            Settings { cache: cache_dir.and_then(|root| Cache::new(Some(root), None)), ..Settings::default() };
        Catalog::open(paths, &settings, &ClockFlags::default(), None).map(Self)
    }

    /// One sentence for each file that could not be read in full. If there are any, answers may be incomplete.
    pub fn warnings(&self) -> Vec<String> {
        self.0.damage()
    }

    /// The records in time order. They are read as the iterator is, so memory stays bounded.
    pub fn events<'a>(&'a self, query: &'a Query) -> Result<impl Iterator<Item = Result<Event<'a>>> + 'a> {
        let matcher = query.pattern.as_ref().map(|pattern| pattern as _);
        let events = query::Query { matcher, ..query::Query::new(&self.0, &query.filter) }.events()?;
        Ok(events.map(|event| event.map(|inner| Event { inner, catalog: &self.0 })))
    }
}

impl Query {
    /// Only records of this level or worse.
    #[must_use]
    pub fn at_least(self, level: Level) -> Self {
        Self { filter: self.filter.at_least(level), ..self }
    }

    /// Only records with a line that matches this regular expression.
    pub fn matching(self, pattern: &str) -> Result<Self> {
        Ok(Self { pattern: Some(Pattern::new(&[pattern.to_owned()], Options::default())?), ..self })
    }
}

impl Event<'_> {
    /// When it was written.
    pub fn time(&self) -> Option<SystemTime> {
        let micros = self.inner.time?;
        let distance = Duration::from_micros(micros.unsigned_abs());
        if micros < 0 {
            SystemTime::UNIX_EPOCH.checked_sub(distance)
        } else {
            SystemTime::UNIX_EPOCH.checked_add(distance)
        }
    }

    /// How severe it is.
    pub fn level(&self) -> Option<Level> {
        self.inner.level
    }

    /// The machine that wrote it.
    pub fn host(&self) -> Option<&str> {
        self.inner.host.as_deref()
    }

    /// The program that wrote it.
    pub fn service(&self) -> &str {
        &self.inner.service
    }

    /// The path of its file inside the bundle.
    pub fn source(&self) -> &str {
        &self.catalog.source(self.inner.source).path
    }

    /// Its first line in that file, from 1.
    pub fn line(&self) -> u64 {
        self.inner.line
    }

    /// All its lines as written. Secrets are not masked.
    pub fn text(&self) -> &str {
        &self.inner.text
    }

    /// What it says, without wrappers and headers.
    pub fn message(&self) -> String {
        self.inner.message()
    }
}
