//! The timeline page: findings as plain HTML, the data as gzipped JSON, and the script that draws it.

mod appendix;
mod data;
mod document;
mod html;
mod markup;
mod selection;
pub mod server;

use std::collections::BTreeSet;

use indicatif::HumanBytes;

use crate::analysis::doubts;
use crate::analysis::rules::Rules;
use crate::error::Result;
use crate::limits::PAGE_BYTES;
use crate::query::Filter;
use crate::query::pattern::Pattern;
use crate::report::findings::Findings;
use crate::text::{self, counted};
use crate::view::View;

pub use document::GENERATOR;

/// What the user wants in the page in full.
#[derive(Default)]
pub struct Pins {
    pub traces: Vec<String>,
    pub pattern: Option<Pattern>,
}

pub struct Page {
    pub html: String,
    /// About pins that found nothing, or did not fit.
    pub warnings: Vec<String>,
}

/// What a page says, whichever records it comes to hold.
pub struct Contents<'a> {
    view: &'a View<'a>,
    filter: &'a Filter,
    pub findings: Findings<'a>,
    pub clock_doubts: Vec<String>,
    /// One sentence on what was read.
    pub coverage: String,
}

impl<'a> Contents<'a> {
    pub fn gather(view: &'a View<'a>, filter: &'a Filter, rules: &'a Rules) -> Result<Self> {
        let (findings, clock_doubts) =
            rayon::join(|| Findings::of(view.catalog, filter, rules), || doubts::about_clocks(view.catalog, filter));
        let findings = findings?;
        Ok(Self { view, filter, coverage: coverage(view, filter, &findings), findings, clock_doubts: clock_doubts? })
    }

    /// A `live` page fetches its records from `serve`, and holds none.
    pub fn render(&self, pins: &Pins, live: bool) -> Result<Page> {
        // Before the markup is written, so that the notice is in it.
        let marks = self.findings.digest.marks.iter().filter(|mark| crate::analysis::changes::is_change(mark)).count();
        crate::limits::PAGE_MARKS.check(marks, &self.view.catalog.notices);
        let mut chosen = if live { selection::Selection::default() } else { selection::choose(self, pins)? };
        loop {
            let (body, data) = rayon::join(|| markup::body(self, &chosen, live), || data::encoded(self, &chosen, live));
            let html = document::assemble(&self.title(), &body, &data, live);
            if html.len() <= PAGE_BYTES || !chosen.shed(PAGE_BYTES as f64 / html.len() as f64) {
                return Ok(Page { html, warnings: chosen.warnings });
            }
        }
    }

    /// The bundles' names, without the folders that they happen to be in.
    fn bundle_names(&self) -> impl Iterator<Item = &str> {
        self.view
            .catalog
            .bundles
            .iter()
            .map(|bundle| crate::bundle::paths::file_name(bundle.label.trim_end_matches('/')))
    }

    fn title(&self) -> String {
        text::listed(self.bundle_names(), 3)
    }
}

fn coverage(view: &View, filter: &Filter, findings: &Findings) -> String {
    let logs: Vec<_> =
        view.catalog.selected(filter).map(|(_, source)| source).filter(|source| source.span().is_some()).collect();
    let hosts: BTreeSet<_> = findings.digest.lanes.iter().filter_map(|lane| lane.name.host.as_ref()).collect();
    let Some(span) = findings.digest.span else { return "No log lines with a time were found.".to_owned() };
    let bytes = HumanBytes(logs.iter().map(|source| source.member.bytes).sum());
    let from = match hosts.len() {
        0 => String::new(),
        1 | 2 => format!(" from {}", text::listed(hosts, 2)),
        many => format!(" from {many} hosts"),
    };
    format!(
        "{} in {} ({bytes}){from}, {}",
        counted(findings.records(), "record"),
        counted(logs.len() as u64, "log"),
        view.zone.span(span.first, span.last)
    )
}
