//! The filters that all reading commands share.

use std::sync::Arc;

use globset::{Glob, GlobMatcher};

use super::condition::Condition;
use super::event::Event;
use super::field::{Extractors, Field, Subject};
use super::place::Placed;
use super::source::{Source, Span};
use crate::base::level::Level;
use crate::base::stamp::Micros;
use crate::base::text;
use crate::bundle::{paths, service};
use crate::extract::pods;
use crate::format::Record;
use crate::store::manifest::Block;

/// A glob in which `*` also crosses `/`.
pub fn glob(pattern: &str) -> Result<GlobMatcher, String> {
    Glob::new(pattern).map(|glob| glob.compile_matcher()).map_err(|error| error.to_string())
}

/// A host also answers to its name without the domain, and without what tells it from its namesakes.
pub(super) fn matches_host(glob: &GlobMatcher, host: &str) -> bool {
    glob.is_match(host)
        || ['.', '@'].iter().any(|&mark| host.split_once(mark).is_some_and(|(short, _)| glob.is_match(short)))
}

/// Lets through what any of its globs matches, or everything if it has none.
#[derive(Clone, Default)]
pub struct Globs(pub Vec<GlobMatcher>);

impl Globs {
    fn admits(&self, matches: impl Fn(&GlobMatcher) -> bool) -> bool {
        self.0.is_empty() || self.0.iter().any(matches)
    }
}

#[derive(Clone, Default)]
pub struct Filter {
    pub time: Option<Span>,
    pub level: Option<Level>,
    pub bundles: Globs,
    pub hosts: Globs,
    pub services: Globs,
    pub sources: Globs,
    pub namespaces: Globs,
    pub pods: Globs,
    pub condition: Option<Arc<Condition>>,
    pub extractors: Extractors,
    pub keeps_duplicates: bool,
    /// See `Reading::is_for_own_fields`.
    pub is_for_own_fields: bool,
}

impl Filter {
    pub fn admits_everything(&self) -> bool {
        let globs = [&self.bundles, &self.hosts, &self.services, &self.sources];
        let picks_records = self.time.is_some() || self.level.is_some() || self.reads_content();
        !picks_records && !self.keeps_duplicates && globs.iter().all(|globs| globs.0.is_empty())
    }

    pub fn admits_path(&self, label: &str, path: &str) -> bool {
        self.bundles.admits(|glob| glob.is_match(label) || glob.is_match(paths::file_name(label.trim_end_matches('/'))))
            && self.sources.admits(|glob| glob.is_match(path))
    }

    pub fn admits_source(&self, source: &Source) -> bool {
        self.admits_path(&source.bundle_label, &source.path)
            && (source.collects_hosts || self.admits_host(source.host.as_deref()))
            && (source.member.names_programs || self.admits_service(source, b""))
    }

    /// For the host and program that a line names.
    #[inline]
    pub fn admits_lane(&self, source: &Source, host: &[u8], program: &[u8]) -> bool {
        (self.hosts.0.is_empty() || !source.collects_hosts || self.admits_host(source.host_of(host).as_deref()))
            && (!source.member.names_programs || self.admits_service(source, program))
    }

    /// Whether it asks something of records that their block's summary cannot answer.
    pub fn reads_content(&self) -> bool {
        self.condition.is_some() || self.asks_for_pods()
    }

    fn asks_for_pods(&self) -> bool {
        !self.namespaces.0.is_empty() || !self.pods.0.is_empty()
    }

    #[inline]
    pub fn admits_content(&self, record: &Record, placed: Placed) -> bool {
        let subject = Subject { record, placed, extractors: &self.extractors };
        self.condition.as_ref().is_none_or(|condition| condition.holds(subject))
            && (!self.asks_for_pods() || self.concerns_pod(record, placed))
    }

    /// Whether a wanted pod wrote the record, or is named in it.
    fn concerns_pod(&self, record: &Record, placed: Placed) -> bool {
        let own = placed.source.pod_of(record.head);
        self.admits_pod(own.namespace.as_deref(), own.name.as_deref())
            || pods::mentioned(&text::decode(record.text)).any(|(namespace, pod)| self.admits_pod(namespace, Some(pod)))
    }

    pub fn admits_pod(&self, namespace: Option<&str>, pod: Option<&str>) -> bool {
        let with_namespace = || Some(format!("{}/{}", namespace?, pod?));
        self.namespaces.admits(|glob| namespace.is_some_and(|name| glob.is_match(name)))
            && self.pods.admits(|glob| {
                pod.is_some_and(|name| glob.is_match(name))
                    || with_namespace().is_some_and(|name| glob.glob().glob().contains('/') && glob.is_match(name))
            })
    }

    pub fn admits_event(&self, source: &Source, event: &Event) -> bool {
        let admits_record = |record: &Record| {
            self.admits_lane(source, record.head.host, record.head.program)
                && self.admits_content(record, event.placed(source))
        };
        self.admits_source(source)
            && event.level >= self.level
            && self.admits_time(event.time)
            && event.with_record(admits_record)
    }

    pub fn admits_host(&self, host: Option<&str>) -> bool {
        self.hosts.admits(|glob| host.is_some_and(|host| matches_host(glob, host)))
    }

    /// A service also answers to its tag as the line writes it.
    pub fn admits_service(&self, source: &Source, program: &[u8]) -> bool {
        self.services.admits(|glob| {
            glob.is_match(&*source.service_of(program))
                || !program.is_empty() && glob.is_match(service::as_written(&text::decode(program)))
        })
    }

    pub fn admits_program(&self, name: &str) -> bool {
        self.services.admits(|glob| glob.is_match(name))
    }

    pub fn admits_levels_of(&self, block: &Block) -> bool {
        self.level.is_none_or(|level| block.levels >> level as u8 != 0)
    }

    pub fn admits_span(&self, span: Option<Span>) -> bool {
        self.time.is_none_or(|wanted| span.is_some_and(|span| span.overlaps(wanted)))
    }

    #[inline]
    pub fn admits_time(&self, time: Option<Micros>) -> bool {
        self.admits_span(time.map(Span::at))
    }

    /// This filter, with nothing left that would pick among the records of a lane.
    pub fn of_whole_files(&self) -> Self {
        let (namespaces, pods) = Default::default();
        Self { time: None, level: None, condition: None, namespaces, pods, ..self.clone() }
    }

    /// This filter, for a question that asks each record for its time and these fields alone.
    pub fn for_fields<'f>(&'f self, asked: impl IntoIterator<Item = &'f Field>) -> Self {
        let mut fields = asked.into_iter().chain(self.condition.iter().flat_map(|condition| condition.fields()));
        let are_own = fields.all(|field| matches!(field, Field::Own(_)));
        Self { is_for_own_fields: are_own && self.level.is_none() && !self.asks_for_pods(), ..self.clone() }
    }

    /// This filter, narrowed to a stretch of time.
    pub fn within(&self, span: Span) -> Self {
        let time =
            self.time.map_or(span, |own| Span { first: own.first.max(span.first), last: own.last.min(span.last) });
        Self { time: Some(time), ..self.clone() }
    }

    /// This filter, narrowed to a level and worse.
    pub fn at_least(&self, level: Level) -> Self {
        Self { level: self.level.max(Some(level)), ..self.clone() }
    }
}
