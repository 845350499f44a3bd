//! What is this system, what is wrong with it, and what broke why? The first screen of the page.

use maud::{Markup, html};

use super::incident;
use super::pieces::{self, shown, thing_link};
use crate::base::limits::PAGE_LESSER_INCIDENTS;
use crate::base::notice::Notices;
use crate::base::text::counted;
use crate::page::contents::Contents;
use crate::page::holdings::Holdings;
use crate::report::incident::Incident;
use crate::report::status::{self, Summary};
use crate::system::facts::KnownFact;
use crate::view::View;

/// The failures after so many are folded.
const OPEN_INCIDENTS: usize = 6;
/// So many problems fit the line below the title. The table of systems has them all.
const HEADLINE_PROBLEMS: usize = 3;

pub fn header(contents: &Contents) -> Markup {
    let (view, findings) = (contents.view, &contents.findings);
    let systems = findings.systems(view.catalog);
    html! {
        header {
            div.titles {
                h1 { (shown(&contents.title())) }
                @if view.redacts { span.tag { "secrets masked" } } @else { span.tag.alarm { "secrets not masked" } }
                select #zone .scripted aria-label="Time zone" {}
                div #extras .group.scripted {}
            }
            p #coverage {
                @match findings.digest.span {
                    Some(span) => { (shown(&contents.amount_read())) ", " (pieces::span(view, span)) }
                    None => (contents.coverage()),
                }
            }
            @if let Some(first) = systems.first() { (system(view, first, systems.len())) } @else {
                p.system.said { "The bundle holds logs only, so the state of the system was not checked." }
            }
        }
    }
}

fn system(view: &View, system: &Summary, all: usize) -> Markup {
    let [identity, nothing_wrong, _] = system.in_three_lines(|time| view.zone.seconds(time));
    let unlisted = system.problems.len().saturating_sub(HEADLINE_PROBLEMS);
    html! {
        p.system.said {
            b { (shown(&view.safe(&identity))) } ". "
            @if let Some((time, what)) = system.changes.first() {
                "Last change: "
                @if let Some(time) = time { (pieces::time(view, *time)) ", " }
                (shown(&view.safe(what))) "."
            }
        }
        p.system {
            span.said {
                @if system.problems.is_empty() { (shown(&nothing_wrong)) } @else { b.failed { "Wrong now: " } }
                @for (index, alike) in system.problems.iter().take(HEADLINE_PROBLEMS).enumerate() {
                    @if index > 0 { "; " }
                    (problem(view, alike))
                }
                @if unlisted > 0 { "; and " (unlisted) " more" }
                "."
            }
            " " button.link.scripted data-scroll="systems" { @if all > 1 { "All " (all) " systems" } @else { "Details" } }
        }
    }
}

fn problem(view: &View, alike: &[&KnownFact]) -> Markup {
    let first = alike[0];
    html! {
        (first.fact.thing.kind.noun()) " " (thing_link(&first.fact.thing))
        @if alike.len() > 1 { " and " (alike.len() - 1) " more" }
        ": " (shown(&view.safe(&status::predicate(first))))
    }
}

pub fn incidents(contents: &Contents) -> Markup {
    let (findings, cuts) = (&contents.findings, Notices::default());
    let failures = &findings.incidents.listed;
    let (open, folded) = failures.split_at(failures.len().min(OPEN_INCIDENTS));
    PAGE_LESSER_INCIDENTS.check(findings.incidents.minor + findings.incidents.expected, &cuts);
    html! {
        div.heading {
            h2 {
                @match failures.len() {
                    0 => span.healthy { "No failure was found" },
                    1 => "1 incident",
                    many => { (counted(many as u64, "incident")) ", the most harmful first" }
                }
            }
            button #copy-findings .scripted { "Copy all" }
        }
        @if failures.is_empty() { p #checked { (findings.checked) } }
        (list(contents, open))
        @if !folded.is_empty() {
            details.more { summary { (counted(folded.len() as u64, "more incident")) } (list(contents, folded)) }
        }
        @if let Some(lesser) = findings.incidents.lesser() {
            details #lesser .more { summary { (lesser) } (list(contents, &findings.lesser)) (pieces::cuts(&cuts)) }
        }
    }
}

fn list(contents: &Contents, incidents: &[Incident]) -> Markup {
    html! { ol.incidents { @for found in incidents { (incident::card(contents, found)) } } }
}

pub fn pins(holdings: &Holdings) -> Markup {
    let pinned = holdings.parts.iter().filter(|part| part.is_pinned).filter_map(|part| part.traced.as_ref());
    html! {
        @for traced in pinned {
            p.pin.scripted { "Pinned: " (pieces::trace_link(&traced.subject)) ", " (counted(traced.total as u64, "record")) }
        }
    }
}

/// What the reader should know before trusting the findings.
pub fn caveats(contents: &Contents) -> Markup {
    let catalog = contents.view.catalog;
    let clocks = contents.clock_caveats();
    let groups = [("Incomplete", catalog.damage()), ("Clocks", clocks), ("Partial", catalog.notices.all())];
    let count: usize = groups.iter().map(|(_, lines)| lines.len()).sum();
    html! {
        @if count > 0 {
            details #caveats open {
                summary { (counted(count as u64, "caveat")) }
                ul.plain { @for (label, lines) in &groups { @for line in lines { li { b { (label) ": " } (pieces::prose(line)) } } } }
            }
        }
    }
}
