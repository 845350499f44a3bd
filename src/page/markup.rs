//! The parts of the page that are plain HTML, and so survive blocked scripts and printing: here, the findings.

use super::Contents;
use super::html::{Embed, Html, html, when};
use super::selection::Selection;
use crate::analysis::doubts;
use crate::bundle::paths;
use crate::clock::show;
use crate::query::Span;
use crate::report::incident::{Incident, Step};
use crate::report::status;
use crate::stamp::{Micros, SECOND};
use crate::text::counted;

/// The incidents after so many are folded.
pub const OPEN_INCIDENTS: usize = 5;
/// The same for warnings.
const OPEN_WARNINGS: usize = 3;
const QUOTED_CHARACTERS: usize = 300;

/// The markup before the timeline, and after it.
pub fn body(contents: &Contents, chosen: &Selection, live: bool) -> (String, String) {
    let page = Markup(contents);
    let before = html!(
        "{}\n<section id=\"findings\">{}{}{}</section>",
        page.header(),
        page.system(),
        page.incidents(),
        page.warnings()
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

    fn system(&self) -> Html {
        let (view, systems) = (self.0.view, status::summaries(self.0.view.catalog, &self.0.findings.facts));
        let describe = |system: &status::Summary| {
            let [identity, wrong, changed] = system.in_three_lines(|time| view.zone.seconds(time));
            let class = if system.problems.is_empty() { "" } else { "wrong" };
            html!(
                "<p class=\"system\"><b>{}.</b> <span class=\"{}\">{}.</span> {}.</p>",
                view.safe(&identity),
                class,
                view.safe(&wrong),
                view.safe(&changed)
            )
        };
        let others: Html = systems.iter().skip(1).map(describe).collect();
        let folded = html!("<details><summary>{} more</summary>{}</details>", systems.len().saturating_sub(1), others);
        html!("{}{}", systems.iter().take(1).map(describe).collect::<Html>(), when(systems.len() > 1, folded))
    }

    fn warnings(&self) -> Html {
        let catalog = self.0.view.catalog;
        let labelled = |label: &'static str, lines: Vec<String>| {
            lines.into_iter().map(move |line| html!("<li><b>{}:</b> {}</li>", label, line))
        };
        let clocks = [self.0.clock_doubts.clone(), doubts::assumptions(catalog, self.0.filter)].concat();
        let mut items: Vec<Html> = labelled("Incomplete", catalog.damage())
            .chain(labelled("Clocks", clocks))
            .chain(labelled("Partial", catalog.notices.all()))
            .collect();
        let rest = items.split_off(items.len().min(OPEN_WARNINGS));
        let (is_long, has_any) = (!rest.is_empty(), !items.is_empty());
        let folded = html!(
            "<li><details><summary>{} more</summary><ul>{}</ul></details></li>",
            rest.len(),
            rest.into_iter().collect::<Html>()
        );
        when(
            has_any,
            html!("<ul class=\"warnings\">{}{}</ul>", items.into_iter().collect::<Html>(), when(is_long, folded)),
        )
    }

    fn incidents(&self) -> Html {
        let incidents = &self.0.findings.incidents;
        let heading = match incidents.failures {
            0 => html!("<h2>No failure was found</h2> <small>{}</small>", self.0.findings.checked),
            all => html!("<h2>{}, the most harmful first</h2>", counted(all as u64, "incident")),
        };
        let lesser: Html = incidents
            .lesser()
            .iter()
            .map(|lesser| html!(" <small><code>logbraid incidents --all</code> adds {}.</small>", lesser))
            .collect();
        let (open, folded) = incidents.listed.split_at(incidents.listed.len().min(OPEN_INCIDENTS));
        let list = |incidents: &[Incident]| {
            html!(
                "<ol class=\"incidents\">{}</ol>",
                incidents.iter().map(|incident| self.incident(incident)).collect::<Html>()
            )
        };
        html!(
            "<div class=\"heading\"><div>{}{}</div><button id=\"copy-findings\" class=\"scripted\">Copy as text</button></div>{}{}",
            heading,
            lesser,
            list(open),
            when(
                !folded.is_empty(),
                html!("<details><summary>{} more</summary>{}</details>", folded.len(), list(folded))
            )
        )
    }

    fn step(&self, step: &Step) -> Html {
        let view = self.0.view;
        let because: Html = step.because.iter().map(|because| html!(" ({})", because)).collect();
        let who = step.remark.clone().unwrap_or_else(|| step.event.lane());
        html!(
            "{}{}: <code>{}</code> <small>{}</small>",
            who,
            because,
            view.gist(&step.event, QUOTED_CHARACTERS),
            view.place(&step.event)
        )
    }

    fn facts(&self, incident: &Incident) -> Html {
        let fact = |label: &str, value: Html| when(!value.0.is_empty(), html!("<dt>{}</dt><dd>{}</dd>", label, value));
        let start = incident.diagnosed.span.map_or(0, |span| span.first);
        let beside = self.0.view.surroundings(incident, &self.0.findings.etcd);
        let beside: Html = beside
            .iter()
            .map(|(time, kind, what)| html!("<li>{} <b>{}</b> {}</li>", self.time_beside(*time, start), kind, what))
            .collect();
        let chain = incident
            .chain
            .iter()
            .enumerate()
            .map(|(index, step)| fact(if index == 0 { incident.cause_label() } else { "Then" }, self.step(step)));
        let others = [
            fact(
                "Code",
                incident
                    .code
                    .first()
                    .iter()
                    .map(|frame| html!("<code>{} in {}:{}</code>", frame.function, frame.file, frame.line))
                    .collect(),
            ),
            fact("Meaning", incident.rule.iter().map(|rule| html!("{}", rule.meaning)).collect()),
            fact("Next", html!("{}", incident.next)),
            fact("Around then", when(!beside.0.is_empty(), html!("<ul>{}</ul>", beside))),
        ];
        chain.chain(others).collect()
    }

    fn incident(&self, incident: &Incident) -> Html {
        let (number, span) = (incident.rank - 1, incident.diagnosed.span);
        let lasted =
            span.filter(|span| span.length() >= SECOND).map(|span| format!("for {}", show::duration(span.length())));
        let summary: Vec<String> = [Some(incident.course()), incident.impact()].into_iter().flatten().collect();
        html!(
            "<li data-incident=\"{}\"><span class=\"number\">{}</span>\
             <div class=\"when\">{}<br><small>{}</small></div>\
             <div class=\"what\"><h3>{}</h3><code class=\"lead\">{}: {}</code>\
             <details><summary>{}</summary><dl>{}</dl></details></div>\
             <div class=\"act\"><button class=\"scripted\" data-show=\"{}\">Show on timeline</button>\
             <button class=\"scripted\" data-copy-incident=\"{}\">Copy as a note</button>{}</div></li>\n",
            number,
            incident.rank,
            span.map_or_else(|| html!("{}", "at collection"), |span| self.time(span.first)),
            lasted.unwrap_or_default(),
            incident.diagnosed.title,
            incident.cause_label(),
            self.0.view.gist(incident.cause(), QUOTED_CHARACTERS),
            summary.join("; "),
            self.facts(incident),
            number,
            number,
            trace_button(incident.request.clone()),
        )
    }
}
