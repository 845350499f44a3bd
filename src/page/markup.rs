//! The parts of the page that are plain HTML, and so survive blocked scripts and printing: here, the findings.

use super::Contents;
use super::html::{Embed, Html, html, when};
use super::selection::Selection;
use crate::analysis::doubts;
use crate::analysis::incidents::Incident;
use crate::bundle::paths;
use crate::clock::show;
use crate::query::Span;
use crate::stamp::{Micros, SECOND};
use crate::text::{self, counted, grouped};

pub const SHOWN_INCIDENTS: usize = 7;
const SHOWN_WARNINGS: usize = 40;

/// The markup before the timeline, and after it.
pub fn body(contents: &Contents, chosen: &Selection, live: bool) -> (String, String) {
    let page = Markup(contents);
    let before = html!(
        "{}\n<section id=\"findings\">{}{}{}</section>",
        page.header(),
        page.warnings(),
        page.incidents(),
        page.mentions()
    );
    let after = html!(
        "{}{}{}{}{}",
        page.signatures(),
        page.endpoints(),
        page.etcd(),
        page.sources(),
        page.footer(chosen, live)
    );
    (before.0, after.0)
}

pub struct Markup<'a>(pub &'a Contents<'a>);

pub fn trace_button(handle: Option<String>) -> Html {
    handle.map_or_else(Html::default, |handle| {
        html!("<button class=\"id\" data-trace=\"{}\">{}</button>", handle, paths::file_name(&handle))
    })
}

impl Markup<'_> {
    /// The script rewrites these when the reader switches the zone.
    pub fn time(&self, time: Micros) -> Html {
        html!("<time data-at=\"{}\">{}</time>", time, self.0.view.zone.seconds(time))
    }

    fn time_beside(&self, time: Micros, reference: Micros) -> Html {
        html!(
            "<time data-at=\"{}\" data-beside=\"{}\">{}</time>",
            time,
            reference,
            self.0.view.zone.seconds_beside(time, reference)
        )
    }

    pub fn span(&self, span: Span) -> Html {
        html!("{} to {}", self.time(span.first), self.time_beside(span.last, span.first))
    }

    fn header(&self) -> Html {
        let secrets = if self.0.view.redacts {
            html!("<span class=\"tag\">secrets masked</span>")
        } else {
            html!("<span class=\"tag alarm\">secrets not masked</span>")
        };
        html!(
            "<header><div><h1>{}</h1><p>{} {}</p></div><span class=\"brand\">logbraid</span></header>",
            self.0.title(),
            self.0.coverage,
            secrets
        )
    }

    fn warnings(&self) -> Html {
        let (damage, assumed) = (self.0.view.catalog.damage(), doubts::assumptions(self.0.view.catalog, self.0.filter));
        let more = (damage.len() > SHOWN_WARNINGS)
            .then(|| format!("{} more files are damaged.", damage.len() - SHOWN_WARNINGS));
        let incomplete = damage
            .into_iter()
            .take(SHOWN_WARNINGS)
            .chain(more)
            .map(|line| html!("<li><b>Incomplete:</b> {}</li>", line));
        let clocks = self
            .0
            .clock_doubts
            .iter()
            .chain(&assumed)
            .take(SHOWN_WARNINGS)
            .map(|line| html!("<li><b>Clocks:</b> {}</li>", line));
        let items: Html = incomplete.chain(clocks).collect();
        when(!items.0.is_empty(), html!("<ul class=\"warnings\">{}</ul>", items))
    }

    fn incidents(&self) -> Html {
        let findings = &self.0.findings;
        let top = findings.top_incidents(SHOWN_INCIDENTS);
        let heading = match findings.incident_count {
            0 if findings.problems().any(|found| !found.is_harmless()) => {
                "No incidents: nothing begins to fail in these logs. The steady errors are listed below.".to_owned()
            }
            0 => "No incidents".to_owned(),
            all if all > top.len() => format!("The {} weightiest of {} incidents", top.len(), grouped(all as u64)),
            all => counted(all as u64, "incident"),
        };
        let items: Html =
            top.iter().enumerate().map(|(number, (_, incident))| self.incident(number, incident)).collect();
        html!(
            "<div class=\"heading\"><h2>{}</h2><button id=\"copy-findings\" class=\"scripted\">Copy as text</button></div><ol class=\"incidents\">{}</ol>",
            heading,
            items
        )
    }

    fn incident(&self, number: usize, incident: &Incident) -> Html {
        let (view, findings) = (self.0.view, &self.0.findings);
        let fact = |label: &str, value: Html| when(!value.0.is_empty(), html!("<dt>{}</dt><dd>{}</dd>", label, value));
        let first = &incident.first_error;
        let beside = view.surroundings(incident, &findings.etcd);
        let beside = beside.iter().map(|(time, kind, what)| {
            html!("<li>{} <b>{}</b> {}</li>", self.time_beside(*time, incident.span.first), kind, what)
        });
        let facts = [
            fact("Meaning", incident.root.iter().map(|rule| html!("{}", rule.meaning)).collect()),
            fact("Next check", incident.root.iter().map(|rule| html!("{}", rule.next)).collect()),
            fact(
                "First error",
                html!("{}: <code>{}</code> <small>{}</small>", first.lane(), view.gist(first, 300), view.place(first)),
            ),
            fact(
                "Deepest exception",
                incident
                    .deepest_exception
                    .iter()
                    .map(|exception| html!("<code>{}</code>", text::clip(&view.safe(exception), 300)))
                    .collect(),
            ),
            fact("Services", html!("{}", text::listed(&incident.services, 20))),
            fact("Also failing", html!("{}", text::listed(incident.effects.iter().map(|rule| &rule.title), 6))),
            fact(
                "Around then",
                Some(beside.collect::<Html>())
                    .filter(|items| !items.0.is_empty())
                    .map(|items| html!("<ul>{}</ul>", items))
                    .unwrap_or_default(),
            ),
        ];
        html!(
            "<li class=\"{}\" data-incident=\"{}\"><span class=\"number\">{}</span>\
             <div class=\"when\">{}<br><small>{}</small></div>\
             <div class=\"what\"><h3>{}</h3> <small>{} in {}</small><code class=\"lead\">{}</code>\
             <details><summary>What it means, and what else happened</summary><dl>{}</dl></details></div>\
             <div class=\"act\"><button class=\"scripted\" data-show=\"{}\">Show on timeline</button>{}</div></li>\n",
            if findings.incidents.iter().any(|other| other.records >= 10 * incident.records) && incident.records < 5 {
                "minor"
            } else {
                ""
            },
            number,
            number + 1,
            self.time(incident.span.first),
            if incident.span.length() < SECOND {
                "briefly".to_owned()
            } else {
                format!("for {}", show::duration(incident.span.length()))
            },
            view.title(incident),
            counted(incident.records, "record"),
            if incident.services.len() > 3 {
                counted(incident.services.len() as u64, "service")
            } else {
                text::listed(&incident.services, 3)
            },
            view.gist(&incident.lead, 260),
            facts.into_iter().collect::<Html>(),
            number,
            trace_button(findings.request_of(view.catalog, incident)),
        )
    }

    fn mentions(&self) -> Html {
        let item = |mention: &crate::analysis::sightings::Mention| {
            let (rule, example) = (mention.rule, &mention.example);
            html!(
                "<li><b>{}.</b> {} {}<br><small>line {}:</small> <code>{}</code></li>",
                rule.title,
                rule.meaning,
                rule.next,
                example.line,
                self.0.view.gist(example, 200)
            )
        };
        let mentions = &self.0.findings.mentions;
        when(
            !mentions.is_empty(),
            html!(
                "<h2>Also in the text, without a time</h2><ul class=\"mentions\">{}</ul>",
                mentions.iter().take(40).map(item).collect::<Html>()
            ),
        )
    }
}
