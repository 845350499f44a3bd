//! What does a page say, whichever records it comes to hold?

use std::collections::BTreeSet;
use std::path::Path;

use indicatif::HumanBytes;

use crate::base::error::Result;
use crate::base::notice::Notices;
use crate::base::stamp::{MINUTE, Micros, SECOND};
use crate::base::text::{self, counted};
use crate::bundle::paths;
use crate::digest::{self, LaneName};
use crate::doubts;
use crate::errors::endpoints::{self, Endpoint};
use crate::ingest::Indexed;
use crate::knowledge::rules::Rules;
use crate::query::{Event, Filter, Span};
use crate::report::findings::Findings;
use crate::report::incident::Incident;
use crate::view::View;
use crate::view::shell::shareable_path;

/// Of a longer incident the page first shows this much, since single records could not be told apart in all of it.
const LONGEST_FOCUS: Micros = 15 * MINUTE;
/// Enough before and after an incident to see what normal looks like.
const LEAST_MARGIN: Micros = 15 * SECOND;

pub struct Contents<'a> {
    pub(super) view: &'a View<'a>,
    pub(super) filter: &'a Filter,
    /// What another command needs to read the same records.
    pub(super) flags: Vec<String>,
    pub findings: Findings<'a>,
    pub clock_doubts: Vec<String>,
    /// Those that fail or are slow, and what was cut from their list.
    pub(super) endpoints: Vec<Endpoint>,
    pub(super) endpoint_cuts: Notices,
    pub(super) has_pods: bool,
}

impl<'a> Contents<'a> {
    pub fn gather(
        view: &'a View<'a>,
        filter: &'a Filter,
        rules: &'a Rules,
        complaint: Option<&str>,
        flags: Vec<String>,
    ) -> Result<Self> {
        let (findings, clock_doubts) = rayon::join(
            || Findings::of(view.catalog, filter, rules, complaint),
            || doubts::about_clocks(view.catalog, filter),
        );
        let (findings, endpoint_cuts) = (findings?, Notices::default());
        let endpoints = endpoints::troubled(view.catalog, &findings.digest, &findings.signatures, &endpoint_cuts)?;
        let has_pods = findings.digest.lanes.iter().any(|lane| lane.name.pod.is_some());
        Ok(Self { view, filter, flags, findings, has_pods, clock_doubts: clock_doubts?, endpoints, endpoint_cuts })
    }

    pub fn clock_caveats(&self) -> Vec<String> {
        [self.clock_doubts.clone(), doubts::assumptions(self.view.catalog, self.filter)].concat()
    }

    /// One sentence on what was read.
    pub fn coverage(&self) -> String {
        match self.findings.digest.span {
            Some(span) => format!("{}, {}", self.amount_read(), self.view.zone.span(span.first, span.last)),
            None => "No log lines with a time were found.".to_owned(),
        }
    }

    pub(super) fn amount_read(&self) -> String {
        let sources = self.view.catalog.selected(self.filter).map(|(_, source)| source);
        let logs: Vec<_> = sources.filter(|source| source.span().is_some()).collect();
        let bytes = HumanBytes(logs.iter().map(|source| source.member.bytes).sum());
        let hosts: BTreeSet<_> = self.findings.digest.lanes.iter().filter_map(|lane| lane.name.host.as_ref()).collect();
        let from = match hosts.len() {
            0 => String::new(),
            1 | 2 => format!(" from {}", text::listed(hosts, 2)),
            many => format!(" from {many} hosts"),
        };
        let records = counted(self.findings.records(), "record");
        format!("{records} in {} ({bytes}){from}", counted(logs.len() as u64, "log"))
    }

    /// Without the folders that they happen to be in.
    pub(super) fn bundle_names(&self) -> impl Iterator<Item = &str> {
        let catalog = self.view.catalog;
        let name = |(number, bundle): (usize, &'a Indexed)| catalog.short_names.get(number).unwrap_or(&bundle.label);
        catalog.bundles.iter().enumerate().map(name).map(|name| paths::file_name(name.trim_end_matches('/')))
    }

    /// The end of any command that reads what this page shows.
    pub(super) fn arguments(&self) -> String {
        let flags = self.flags.iter().map(|flag| self.view.safe(flag).into_owned());
        flags
            .chain(self.view.catalog.bundles.iter().map(|bundle| shareable_path(Path::new(&bundle.label))))
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub(super) fn title(&self) -> String {
        text::listed(self.bundle_names(), 3)
    }

    pub(super) fn lane_named(&self, name: &LaneName) -> Option<u32> {
        self.findings.digest.lane_numbers.get(name).copied()
    }

    pub(super) fn lane_of(&self, event: &Event) -> Option<u32> {
        self.lane_named(&digest::lane_of(self.view.catalog.source(event.source), event))
    }
}

/// The part of an incident that is shown when it is chosen: all of it, or what follows its cause.
pub(super) fn core(incident: &Incident) -> Option<Span> {
    let span = incident.span.or(incident.cause().time.map(Span::at))?;
    if span.length() <= LONGEST_FOCUS {
        return Some(span);
    }
    let start = incident.cause().time.unwrap_or(span.first);
    let steps = incident.chain.iter().filter_map(|step| step.event.time);
    Some(steps.filter(|time| (time - start).abs() <= LONGEST_FOCUS).map(Span::at).fold(Span::at(start), Span::union))
}

/// The same with its margins.
pub(super) fn focus(incident: &Incident) -> Option<Span> {
    let core = core(incident)?;
    let margin = (core.length() / 4).max(LEAST_MARGIN);
    Some(core.widened(margin, margin))
}
