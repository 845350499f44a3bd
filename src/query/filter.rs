//! The filters that all reading commands share.

use globset::{Glob, GlobMatcher};

use super::event::Event;
use super::source::{Source, Span};
use crate::bundle::paths;
use crate::level::Level;
use crate::stamp::Micros;
use crate::store::manifest::Block;

/// A glob in which `*` also crosses `/`.
pub fn glob(pattern: &str) -> Result<GlobMatcher, String> {
    Glob::new(pattern).map(|glob| glob.compile_matcher()).map_err(|error| error.to_string())
}

/// A host also answers to its name without the domain.
pub(super) fn matches_host(glob: &GlobMatcher, host: &str) -> bool {
    glob.is_match(host) || host.split_once('.').is_some_and(|(short, _)| glob.is_match(short))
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
    pub keeps_duplicates: bool,
}

impl Filter {
    pub fn admits_path(&self, label: &str, path: &str) -> bool {
        self.bundles.admits(|glob| glob.is_match(label) || glob.is_match(paths::file_name(label.trim_end_matches('/'))))
            && self.sources.admits(|glob| glob.is_match(path))
    }

    pub fn admits_source(&self, label: &str, source: &Source) -> bool {
        self.admits_path(label, &source.path)
            && (source.collects_hosts || self.admits_host(source.host.as_deref()))
            && (source.member.names_programs || self.admits_service(&source.service))
    }

    /// For the host and program that a line names.
    #[inline]
    pub fn admits_lane(&self, source: &Source, host: &[u8], program: &[u8]) -> bool {
        (self.hosts.0.is_empty() || !source.collects_hosts || self.admits_host(source.host_of(host).as_deref()))
            && (self.services.0.is_empty()
                || !source.member.names_programs
                || self.admits_service(&source.service_of(program)))
    }

    pub fn admits_event(&self, label: &str, source: &Source, event: &Event) -> bool {
        let in_lane = self.admits_host(event.host.as_deref()) && self.admits_service(&event.service);
        in_lane && self.admits_path(label, &source.path) && event.level >= self.level && self.admits_time(event.time)
    }

    fn admits_host(&self, host: Option<&str>) -> bool {
        self.hosts.admits(|glob| host.is_some_and(|host| matches_host(glob, host)))
    }

    fn admits_service(&self, service: &str) -> bool {
        self.services.admits(|glob| glob.is_match(service))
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
