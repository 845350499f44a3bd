//! The tables below the timeline, in plain HTML.

use indicatif::HumanBytes;

use super::html::{Embed, Html, html, when};
use super::markup::{Markup, trace_button};
use super::selection::Selection;
use crate::analysis::endpoints;
use crate::analysis::errors::Signature;
use crate::clock::show;
use crate::query::{Source, Span, ZoneBasis};
use crate::text::{self, counted, grouped};
use crate::view::shell_quoted;

const SHOWN_SIGNATURES: usize = 150;
const OPEN_SIGNATURES: usize = 10;
const SHOWN_SOURCES: usize = 500;

impl Markup<'_> {
    fn sparkline(&self, signature: &Signature) -> Html {
        let bins = self.0.findings.digest.busy.map_or(Vec::new(), |logs| signature.times.bins(logs, 40));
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
            signature.span.map_or(0, |span| span.first),
            signature.span.map_or(0, |span| span.last),
            self.0.view.signature(signature),
            signature.span.map_or_else(|| html!("{}", "no time"), |span| self.span(span)),
            when(signature.is_ongoing, html!("<br><span class=\"tag\">still going on</span>")),
        )
    }

    pub fn signatures(&self) -> Html {
        let problems = self.0.findings.signatures.iter();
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

    pub fn endpoints(&self) -> Html {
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

    pub fn etcd(&self) -> Html {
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

    pub fn sources(&self) -> Html {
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

    pub fn footer(&self, chosen: &Selection, live: bool) -> Html {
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
