use super::errors::{print_mentions, print_rule};
use super::options::{Bundles, General};
use super::session::Session;
use super::terminal::{ALARM, BOLD, DIM, NAME, PLACE, Terminal, Text, WARN};
use crate::analysis::etcd::Etcd;
use crate::analysis::findings::Findings;
use crate::analysis::incidents::Incident;
use crate::analysis::rules::Rules;
use crate::clock::show;
use crate::error::Result;
use crate::text::{self, counted};
use crate::view::View;

/// Say when things went wrong, where first, and what else happened then
#[derive(clap::Args)]
#[command(after_help = "Examples:
  logbraid incidents sosreport.tar.xz
  logbraid incidents --since 2026-12-25 --limit 50 must-gather.tar.gz")]
pub struct Arguments {
    /// Show the N weightiest
    #[arg(long, value_name = "N", default_value_t = 12)]
    limit: usize,
    #[command(flatten)]
    bundles: Bundles,
}

pub fn run(
    Arguments { limit, bundles: Bundles { paths, reader } }: &Arguments,
    general: &General,
    terminal: &mut Terminal,
) -> Result<()> {
    let session = Session::open(paths, reader, general, terminal)?;
    let (view, rules) = (session.view(reader.redacts(false)), Rules::load(&reader.rules)?);
    session.warn_of_clocks(terminal)?;
    let findings = Findings::of(session.catalog, &session.filter, &rules, *limit)?;
    let mut text = terminal.text();
    for (number, incident) in (1..).zip(&findings.incidents) {
        match general.json {
            true => text.json(&view.incident_json(incident, &findings.signatures)),
            false => print_incident(&view, number, incident, &findings, terminal.width, &mut text),
        }
    }
    if !general.json {
        print_etcd(&view, &findings.etcd, &mut text);
        print_mentions(&view, &findings.mentions, terminal.width, &mut text);
    }
    terminal.print(&text)?;
    if findings.incident_count == 0 {
        terminal.note("no errors begin together in these logs; `logbraid errors` lists any steady ones");
    } else if findings.incident_count > *limit {
        terminal.note(&format!(
            "these are the {limit} weightiest of {} incidents; --limit shows more",
            findings.incident_count
        ));
    }
    if !findings.searched_everything {
        terminal.note("known failures that are logged below warn were sought in the newest logs only; --since and --until move that stretch");
    }
    Ok(())
}

fn print_incident(view: &View, number: usize, incident: &Incident, findings: &Findings, width: usize, text: &mut Text) {
    let span = incident.span;
    text.put(ALARM, format!("{number}. {}", view.title(incident))).end();
    text.plain(format!(
        "  {} ({}), {} in ",
        view.zone.span(span.first, span.last),
        show::duration(span.length()),
        counted(incident.records, "record")
    ));
    text.put(NAME, text::listed(&incident.services, 5));
    if incident.hosts.len() > 1 {
        text.plain(" on ").put(NAME, text::listed(&incident.hosts, 4));
    }
    text.end();
    let first = &incident.first_error;
    text.put(DIM, "  first    ")
        .put(NAME, first.lane())
        .plain(format!(": {}", view.gist(first, width.saturating_sub(first.lane().len() + 14).max(60))))
        .end();
    text.put(DIM, "           ").put(PLACE, view.place(first)).end();
    let exception =
        incident.deepest_exception.as_ref().map(|exception| text::clip(&view.safe(exception), width - 12).into_owned());
    let effects =
        (!incident.effects.is_empty()).then(|| text::listed(incident.effects.iter().map(|rule| &rule.title), 5));
    let request = findings.request_of(view.catalog, incident);
    for (label, value) in [("deepest", exception), ("with it", effects), ("trace", request)] {
        value.into_iter().for_each(|value| text.put(DIM, format!("  {label:9}")).plain(value).end());
    }
    if let Some(root) = incident.root {
        text.put(DIM, "  likeliest root, a lead rather than proof:").end();
        print_rule(root, true, text);
    }
    for (time, kind, what) in view.surroundings(incident, &findings.etcd) {
        text.put(DIM, format!("    {} ", view.zone.seconds_beside(time, span.first)))
            .put(WARN, format!("{kind:15}"))
            .plain(text::clip(&what, width - 30))
            .end();
    }
    text.end();
}

fn print_etcd(view: &View, etcd: &Etcd, text: &mut Text) {
    const SHOWN_LEADERS: usize = 20;
    if etcd.leaders.is_empty() && etcd.slowest.is_none() {
        return;
    }
    text.put(BOLD, "etcd").end();
    let earlier = etcd.leaders.len().saturating_sub(SHOWN_LEADERS);
    if earlier > 0 {
        text.put(DIM, format!("  {} before these", counted(earlier as u64, "election"))).end();
    }
    for leader in &etcd.leaders[earlier..] {
        text.put(DIM, format!("  {} ", view.zone.seconds(leader.since)))
            .plain(format!("term {}: {} leads", leader.term, etcd.members.annotate(&leader.member)))
            .end();
    }
    if let Some((seconds, event)) = &etcd.slowest {
        let when = event.time.map_or(String::new(), |time| format!(", ending {}", view.zone.seconds(time)));
        text.plain(format!("  worst latency: {} on {}{when}  ", show::seconds_as_duration(*seconds), event.lane()))
            .put(PLACE, view.place(event))
            .end();
    }
}
