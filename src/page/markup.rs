//! The parts of the page that are plain HTML, and so survive blocked scripts and printing.

use indicatif::HumanBytes;

use super::Contents;
use super::selection::Selection;
use crate::analysis::errors::Signature;
use crate::analysis::incidents::Incident;
use crate::analysis::{doubts, endpoints};
use crate::clock::show;
use crate::query::{Source, Span, ZoneBasis};
use crate::stamp::{Micros, SECOND};
use crate::text::{self, counted, grouped};
use crate::view::shell_quoted;

pub const SHOWN_INCIDENTS: usize = 7;
const SHOWN_SIGNATURES: usize = 150;
const OPEN_SIGNATURES: usize = 10;
const SHOWN_SOURCES: usize = 500;
const SHOWN_WARNINGS: usize = 40;

/// Markup. Text gets into it only through `html!`, which escapes all that is not markup already.
#[derive(Default)]
struct Html(String);

trait Embed {
    fn embed(&self) -> String;
}

impl Embed for Html {
    fn embed(&self) -> String {
        self.0.clone()
    }
}

impl<T: std::fmt::Display> Embed for T {
    fn embed(&self) -> String {
        escaped(&self.to_string())
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

/// Like `format!`. `concat!` keeps the template from capturing a variable, which would not be escaped.
macro_rules! html {
    ($template:literal $(, $value:expr)* $(,)?) => { Html(format!(concat!($template) $(, $value.embed())*)) };
}

pub fn escaped(text: &str) -> String {
    text::printable(&text::shorten(text, 1_000))
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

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

struct Markup<'a>(&'a Contents<'a>);

fn when(condition: bool, markup: Html) -> Html {
    if condition { markup } else { Html::default() }
}

fn trace_button(handle: Option<String>) -> Html {
    handle.map_or_else(Html::default, |handle| {
        html!("<button class=\"id\" data-trace=\"{}\">{}</button>", handle, handle)
    })
}

impl Markup<'_> {
    /// The script rewrites these when the reader switches the zone.
    fn time(&self, time: Micros) -> Html {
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

    fn span(&self, span: Span) -> Html {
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
            text::listed(&incident.services, 4),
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

    fn sparkline(&self, signature: &Signature) -> Html {
        let bins = signature.times.bins(self.0.findings.digest.span.unwrap_or(signature.span), 40);
        let most = bins.iter().copied().max().unwrap_or(0).max(1);
        let bars = bins
            .iter()
            .enumerate()
            .filter(|(_, count)| **count > 0)
            .map(|(index, count)| format!("M{} 16v-{}", 3 * index + 1, 3 + 13 * count / most));
        html!(
            "<svg viewBox=\"0 0 120 17\" width=\"120\" height=\"17\" aria-hidden=\"true\"><path class=\"base\" d=\"M0 16.5h120\"/><path d=\"{}\"/></svg>",
            bars.collect::<String>()
        )
    }

    fn signature(&self, signature: &Signature) -> Html {
        let rule = signature.rule.map_or_else(Html::default, |rule| {
            html!("<b title=\"{}\">{}{}</b> ", rule.meaning, rule.title, if rule.harmless { " (harmless)" } else { "" })
        });
        html!(
            "<tr class=\"{}\"><td><span class=\"level\">{}</span></td><td class=\"count\">{}</td><td>{}</td>\
             <td>{}<small>{}</small><button class=\"template\" data-signature=\"{}\" data-first=\"{}\" data-last=\"{}\">{}</button></td><td class=\"times\">{}{}</td></tr>\n",
            if signature.is_harmless() { "harmless" } else { signature.level.name() },
            signature.level,
            grouped(signature.count),
            self.sparkline(signature),
            rule,
            text::listed(&signature.services, 3),
            format!("{:016x}", signature.id),
            signature.span.first,
            signature.span.last,
            self.0.view.signature(signature),
            self.span(signature.span),
            when(signature.is_ongoing, html!("<br><span class=\"tag\">still going on</span>")),
        )
    }

    fn signatures(&self) -> Html {
        let problems = self.0.findings.problems();
        let (all, records) = (problems.clone().count(), problems.clone().map(|found| found.count).sum());
        let rows = |skipped, most| {
            problems.clone().skip(skipped).take(most).map(|found| self.signature(found)).collect::<Html>()
        };
        let left_out =
            when(all > SHOWN_SIGNATURES, html!("<p><code>logbraid errors --limit {}</code> lists them all.</p>", all));
        let further = all.min(SHOWN_SIGNATURES).saturating_sub(OPEN_SIGNATURES);
        let more = html!(
            "<details><summary>{} more</summary><table class=\"signatures\">{}</table>{}</details>",
            further,
            rows(OPEN_SIGNATURES, further),
            left_out
        );
        let heading =
            format!("{} of warning and error, in {}", counted(all as u64, "kind"), counted(records, "record"));
        when(
            all > 0,
            html!(
                "<section id=\"errors\"><h2>{}</h2><table class=\"signatures\">{}</table>{}</section>",
                heading,
                rows(0, OPEN_SIGNATURES),
                when(further > 0, more)
            ),
        )
    }

    fn endpoints(&self) -> Html {
        let view = self.0.view;
        let row = |endpoint: &endpoints::Endpoint| {
            let amount = endpoint.failures.map_or_else(
                || format!("took {}", show::seconds_as_duration(endpoint.seconds.unwrap_or(0.0))),
                |count| counted(count, "time"),
            );
            let example = &endpoint.example;
            html!(
                "<tr><td class=\"count\">{}</td><td><code>{}</code></td><td>{}</td><td>{}</td></tr>",
                amount,
                view.template(example),
                example.service,
                trace_button(endpoints::handle(view.catalog, example))
            )
        };
        let endpoints = &self.0.findings.endpoints;
        when(
            !endpoints.is_empty(),
            html!(
                "<section><h2>Failing or slow requests</h2><table>{}</table></section>",
                endpoints.iter().map(row).collect::<Html>()
            ),
        )
    }

    fn etcd(&self) -> Html {
        let etcd = &self.0.findings.etcd;
        let newest = &etcd.leaders[etcd.leaders.len().saturating_sub(30)..];
        let leaders = newest.iter().map(|leader| {
            html!(
                "<li>{} term {}: <code>{}</code> leads</li>",
                self.time(leader.since),
                leader.term,
                etcd.members.annotate(&leader.member)
            )
        });
        let slowest = etcd.slowest.iter().map(|(seconds, event)| {
            html!(
                "<li>{} worst latency: {} on {}</li>",
                self.time(event.time.unwrap_or(0)),
                show::seconds_as_duration(*seconds),
                event.lane()
            )
        });
        let items: Html = leaders.chain(slowest).collect();
        when(!items.0.is_empty(), html!("<section><h2>etcd</h2><ul class=\"plain\">{}</ul></section>", items))
    }

    fn sources(&self) -> Html {
        let (view, catalog) = (self.0.view, self.0.view.catalog);
        let sources: Vec<&Source> = catalog.selected(self.0.filter).map(|(_, source)| source).collect();
        let logs: Vec<(&Source, Span)> = sources.iter().filter_map(|source| Some((*source, source.span()?))).collect();
        let row = |&(source, span): &(&Source, Span)| {
            let doubt = if source.zone_basis == ZoneBasis::Assumed || source.year_is_guessed { "doubt" } else { "" };
            let size = format!("{}, {}", counted(source.member.records, "record"), HumanBytes(source.member.bytes));
            let (name, host) = (catalog.name(source), source.host.as_deref().unwrap_or_default());
            html!(
                "<tr><td><code>{}</code></td><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td class=\"{}\">{}</td></tr>\n",
                name,
                host,
                source.member.format,
                size,
                self.span(span),
                doubt,
                view.clock_evidence(source)
            )
        };
        let skipped = sources.iter().filter(|source| source.member.skipped.is_some()).count() + catalog.unread.len();
        let untimed = sources.len() + catalog.unread.len() - logs.len() - skipped;
        html!(
            "<section id=\"sources\"><details><summary><h2>Sources and clocks: {}</h2></summary><table>\
             <tr><th>File</th><th>Host</th><th>Format</th><th>Size</th><th>Covers</th><th>Clock</th></tr>{}</table>\
             <p>Not listed: {} further logs, {} text files without times, and {} that are empty, binary or links. <code>logbraid sources</code> lists every file.</p></details></section>",
            counted(logs.len() as u64, "log"),
            logs.iter().take(SHOWN_SOURCES).map(row).collect::<Html>(),
            logs.len().saturating_sub(SHOWN_SOURCES),
            untimed,
            skipped,
        )
    }

    fn footer(&self, chosen: &Selection, live: bool) -> Html {
        let bundles = self.0.bundle_names().map(shell_quoted).collect::<Vec<_>>().join(" ");
        let (held, all) = (grouped(chosen.events.len() as u64), grouped(self.0.findings.records()));
        match (live, chosen.is_whole) {
            (true, _) => html!(
                "<footer>All {} records are within reach for as long as <code>logbraid serve</code> runs.</footer>",
                all
            ),
            (_, true) => html!("<footer>This page holds all {} records that have a time.</footer>", all),
            _ => html!(
                "<footer>Counts cover all {} records. This page holds the text of {}: examples of each error, what surrounds the incidents, \
                 and some traces. The rest was left out; <code>logbraid serve {}</code> shows this page with all of it.</footer>",
                all,
                held,
                bundles,
            ),
        }
    }
}
