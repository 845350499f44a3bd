//! The tables below the first screen: the systems' state, every kind of error, failing endpoints, and the sources.

use indicatif::HumanBytes;
use maud::{Markup, html};

use super::pieces::{self, shown, thing_link};
use crate::base::limits::{PAGE_SIGNATURES, PAGE_SOURCES};
use crate::base::notice::Notices;
use crate::base::text::{self, counted, grouped};
use crate::clock::show;
use crate::errors::Signature;
use crate::errors::endpoints::{self, Endpoint, Trouble};
use crate::extract::headline::ROW_CHARACTERS;
use crate::extract::signature;
use crate::page::contents::Contents;
use crate::page::holdings::Holdings;
use crate::query::{Source, Span, ZoneBasis};
use crate::report::status::{self, Summary};
use crate::view::View;

/// The kinds after so many are folded.
const OPEN_SIGNATURES: usize = 10;
const SPARKLINE_BARS: usize = 40;

pub fn systems(contents: &Contents) -> Markup {
    let (view, findings) = (contents.view, &contents.findings);
    let systems = findings.systems(view.catalog);
    html! {
        @if !systems.is_empty() {
            section #systems {
                h2 { "State when collected" }
                @for (index, found) in systems.iter().enumerate() {
                    details open[index == 0] {
                        summary { b { (shown(&found.name)) } " " (shown(&view.safe(&found.identity.join("; ")))) }
                        (system(view, found))
                    }
                }
                @if let Some((seconds, event)) = &findings.etcd.slowest {
                    p { "etcd's slowest operation took " (show::seconds_as_duration(*seconds)) ", in " (shown(&event.lane())) "." }
                }
            }
        }
    }
}

fn system(view: &View, system: &Summary) -> Markup {
    html! {
        dl {
            @for alike in &system.problems {
                dt.failed { "Wrong" }
                dd {
                    (shown(&view.safe(&status::predicate(alike[0])))) ": " (alike[0].fact.thing.kind.noun())
                    @for known in alike { " " (thing_link(&known.fact.thing)) }
                }
            }
            @if !system.fine.is_empty() { dt { "Fine" } dd { (shown(&system.fine.join(", "))) } }
            @if !system.versions.is_empty() { dt { "Versions" } dd { (shown(&system.versions.join(", "))) } }
        }
        @if !system.changes.is_empty() {
            details {
                summary { (counted(system.changes.len() as u64, "change")) ", the latest first" }
                ul.plain {
                    @for (time, what) in &system.changes {
                        li { @if let Some(time) = time { (pieces::time(view, *time)) " " } (shown(&view.safe(what))) }
                    }
                }
            }
        }
    }
}

fn sparkline(contents: &Contents, signature: &Signature) -> Markup {
    let bins = contents.findings.digest.busy.map_or(Vec::new(), |logs| signature.times.bins(logs, SPARKLINE_BARS));
    let highest = bins.iter().copied().max().unwrap_or(0).max(1);
    let filled = bins.iter().enumerate().filter(|(_, count)| **count > 0);
    let bars: String =
        filled.map(|(index, count)| format!("M{} 16v-{}", 3 * index + 1, 3 + 13 * count / highest)).collect();
    html! { svg viewBox="0 0 120 17" width="120" height="17" aria-hidden="true" { path.base d="M0 16.5h120" {} path d=(bars) {} } }
}

fn signature_row(contents: &Contents, found: &Signature) -> Markup {
    let view = contents.view;
    let example = if found.is_overflow { view.signature(found) } else { view.gist(&found.example, ROW_CHARACTERS) };
    html! {
        tr class=(if found.is_harmless() { "harmless" } else { found.level.name() }) {
            td { span.level { (found.level) } }
            td.count { (grouped(found.count)) }
            td { (sparkline(contents, found)) }
            td {
                @if let Some(rule) = found.rule {
                    b title=(rule.meaning) { (rule.title) @if rule.harmless { " (harmless)" } } " "
                }
                small { (shown(&text::listed(&found.services, 3))) }
                button.example data-signature=(signature::written(found.id)) title=(shown(&view.signature(found))) { (shown(&example)) }
            }
            td.times {
                @match found.span { Some(span) => (pieces::span(view, span)), None => "no time" }
                @if found.is_ongoing { br; span.tag { "still going on" } }
            }
        }
    }
}

pub fn signatures(contents: &Contents) -> Markup {
    let (all, cuts) = (&contents.findings.signatures, Notices::default());
    let listed = PAGE_SIGNATURES.front(all, &cuts);
    let (open, folded) = listed.split_at(listed.len().min(OPEN_SIGNATURES));
    let table =
        |some: &[Signature]| html! { table.signatures { @for found in some { (signature_row(contents, found)) } } };
    let records = all.iter().map(|found| found.count).sum();
    html! {
        @if !all.is_empty() {
            section #errors {
                h2 { (counted(all.len() as u64, "kind")) " of warning and error, in " (counted(records, "record")) ", each with its first example" }
                (table(open))
                @if !folded.is_empty() { details { summary { (folded.len()) " more" } (table(folded)) } }
                (pieces::cuts(&cuts))
            }
        }
    }
}

pub fn endpoints(contents: &Contents, holdings: &Holdings) -> Markup {
    html! {
        @if !contents.endpoints.is_empty() {
            section #endpoints {
                h2 { "Failing or slow requests" }
                table { @for endpoint in &contents.endpoints { (endpoint_row(contents.view, endpoint, holdings)) } }
                (pieces::cuts(&contents.endpoint_cuts))
            }
        }
    }
}

/// A count is of all requests of one shape, so it stands beside that shape. A time is of one request.
fn endpoint_row(view: &View, endpoint: &Endpoint, holdings: &Holdings) -> Markup {
    let (amount, what) = match endpoint.trouble {
        Trouble::Failed(count) => (counted(count, "time"), view.template(&endpoint.example).replace("<*>", "…")),
        Trouble::Took(seconds) => {
            (format!("took {}", show::seconds_as_duration(seconds)), view.gist(&endpoint.example, ROW_CHARACTERS))
        }
    };
    let can_be_opened = |handle: &String| holdings.is_served || holdings.traces().any(|held| held.subject == *handle);
    html! {
        tr {
            td.count { (amount) }
            td { code { (shown(&what)) } }
            td { (shown(&endpoint.example.service)) }
            td {
                @if let Some(handle) = endpoints::handle(view.catalog, &endpoint.example).filter(can_be_opened) {
                    small { "for example " } (pieces::trace_link(&handle))
                }
            }
        }
    }
}

fn source_row(view: &View, source: &Source, span: Span) -> Markup {
    html! {
        tr {
            td { code { (shown(&view.catalog.name(source))) } }
            td { (shown(source.host.as_deref().unwrap_or_default())) }
            td { (source.member.format) }
            td { (counted(source.member.records, "record")) ", " (HumanBytes(source.member.bytes)) }
            td { (pieces::span(view, span)) }
            td.doubt[source.zone_basis == ZoneBasis::Assumed || source.year_is_guessed] { (shown(&view.clock_evidence(source))) }
        }
    }
}

pub fn sources(contents: &Contents) -> Markup {
    let (catalog, cuts) = (contents.view.catalog, Notices::default());
    let sources: Vec<&Source> = catalog.selected(contents.filter).map(|(_, source)| source).collect();
    let logs: Vec<(&Source, Span)> = sources.iter().filter_map(|source| Some((*source, source.span()?))).collect();
    let skipped = sources.iter().filter(|source| source.member.skipped.is_some()).count();
    let untimed = sources.len() - logs.len() - skipped;
    html! {
        section #sources {
            details {
                summary { h2 { "Sources and clocks: " (counted(logs.len() as u64, "log")) } }
                table {
                    tr { @for heading in ["File", "Host", "Format", "Size", "Covers", "Clock"] { th { (heading) } } }
                    @for &(source, span) in PAGE_SOURCES.front(&logs, &cuts) { (source_row(contents.view, source, span)) }
                }
                (pieces::cuts(&cuts))
                p {
                    "Not listed: " (counted(untimed as u64, "text file")) " without times, and "
                    (skipped + catalog.unread.len()) " that are empty, binary or links. "
                    code { "logbraid sources" } " lists every file."
                }
            }
        }
    }
}

pub fn footer(contents: &Contents, holdings: &Holdings) -> Markup {
    let all = grouped(contents.findings.records());
    html! {
        footer {
            @if holdings.is_served {
                "All " (all) " records are within reach for as long as " code { "logbraid serve" } " runs."
            } @else if holdings.is_whole() {
                "This page holds all " (all) " records that have a time."
            } @else {
                "Counts and lanes cover all " (all) " records. This page holds the text of "
                (grouped(holdings.events().len() as u64))
                ": errors, what surrounds the incidents, traces and lives. "
                code { "logbraid serve " (shown(&contents.arguments())) } " shows this page with all of them."
            }
            (pieces::cuts(&holdings.cuts))
        }
    }
}
