use std::io::Write;
use std::path::PathBuf;

use indicatif::HumanBytes;

use super::errors::sparkline;
use super::options::{Bundles, General};
use super::output_file;
use super::session::Session;
use super::terminal::{ALARM, BOLD, DIM, GOOD, NAME, Terminal, Text, WARN, level_style};
use crate::analysis::endpoints;
use crate::analysis::findings::Findings;
use crate::analysis::rules::Rules;
use crate::clock::show;
use crate::error::{Error, Result};
use crate::page::{Contents, Pins};
use crate::query::pattern::{Options, Pattern};
use crate::text::{self, grouped};
use crate::view::{View, shell_quoted};

/// Say what happened: write timeline.html and print a summary
#[derive(clap::Args)]
#[command(after_help = "Examples:
  logbraid report sosreport.tar.xz
  logbraid report node1.tar.xz node2.tar.xz -o case-4711.html
  logbraid report --trace req-b99bc1eb --grep 'k8s-prod' sosreport.tar.xz")]
pub struct Arguments {
    /// The page to write
    #[arg(short, long, value_name = "FILE", default_value = "timeline.html")]
    output: PathBuf,
    /// Put this request's trace into the page; repeatable
    #[arg(long, value_name = "ID")]
    trace: Vec<String>,
    /// Put the records that match into the page; repeatable
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    grep: Vec<String>,
    #[command(flatten)]
    bundles: Bundles,
}

pub fn run(arguments: &Arguments, general: &General, terminal: &mut Terminal) -> Result<()> {
    let (Bundles { paths, reader }, output) = (&arguments.bundles, &arguments.output);
    output_file::check(output, paths)?;
    let pattern =
        (!arguments.grep.is_empty()).then(|| Pattern::new(&arguments.grep, Options::default())).transpose()?;
    let session = Session::open(paths, reader, general, terminal)?;
    let (view, rules) = (session.view(reader.redacts(true)), Rules::load(&reader.rules)?);
    let contents = Contents::gather(&view, &session.filter, &rules)?;
    let page = contents.render(&Pins { traces: arguments.trace.clone(), pattern }, false)?;
    output_file::write(output, |mut file| file.write_all(page.html.as_bytes()).map_err(Error::at(output)))?;
    page.warnings.iter().for_each(|warning| terminal.warn(warning));
    let (findings, mut text) = (&contents.findings, terminal.text());
    if general.json {
        contents.clock_doubts.iter().for_each(|doubt| terminal.warn(doubt));
        findings.incidents.iter().for_each(|incident| text.json(&view.incident_json(incident, &findings.signatures)));
        return terminal.print(&text);
    }
    text.put(BOLD, &contents.coverage).end();
    contents.clock_doubts.iter().take(4).for_each(|doubt| text.put(WARN, format!("Clocks: {doubt}")).end());
    print_incidents(&view, findings, terminal.width, &mut text);
    print_errors(&view, findings, terminal.width, &mut text);
    print_endpoints(&view, findings, terminal.width, &mut text);
    text.end();
    let secrets = if view.redacts { "secrets masked" } else { "secrets NOT masked" };
    text.plain("Wrote ")
        .put(BOLD, output.display().to_string())
        .plain(format!(" ({}, {secrets})", HumanBytes(page.html.len() as u64)))
        .end();
    text.plain("Next: ")
        .put(GOOD, format!("logbraid {} {}", next_command(&view, findings), view.bundle_arguments()))
        .end();
    terminal.print(&text)
}

fn heading(text: &mut Text, title: &str, shown: usize, all: usize) {
    text.end();
    text.put(BOLD, title)
        .put(DIM, if all > shown { format!(" ({shown} of {})", grouped(all as u64)) } else { String::new() })
        .end();
}

fn print_incidents(view: &View, findings: &Findings, width: usize, text: &mut Text) {
    let top = findings.top_incidents(6);
    heading(
        text,
        if top.is_empty() { "No incidents: no errors begin together in these logs" } else { "Incidents" },
        top.len(),
        findings.incident_count,
    );
    for (_, incident) in top {
        let (start, length, title) =
            (view.zone.seconds(incident.span.first), show::duration(incident.span.length()), view.title(incident));
        let first = format!(", first in {}", incident.first_error.service);
        text.put(DIM, format!("  {start} {length:>8}  "))
            .put(ALARM, text::clip(&title, width.saturating_sub(first.len() + 38).max(30)))
            .put(NAME, first)
            .end();
    }
    let mentioned = findings.mentions.iter().filter(|mention| !mention.rule.harmless);
    for mention in mentioned.take(8) {
        text.put(DIM, format!("  {:31}", format!("in the text, line {}", mention.example.line)))
            .put(WARN, &mention.rule.title)
            .end();
    }
}

fn print_errors(view: &View, findings: &Findings, width: usize, text: &mut Text) {
    // One line for each known failure, however many services repeat it.
    let mut named = foldhash::HashSet::default();
    let telling = findings.problems().filter(|found| {
        !found.is_harmless() && !found.is_request && found.rule.is_none_or(|rule| named.insert(&rule.id))
    });
    let top: Vec<_> = telling.take(7).collect();
    heading(
        text,
        if top.is_empty() { "No errors or warnings that matter" } else { "Errors" },
        top.len(),
        if top.is_empty() { 0 } else { findings.problems().count() },
    );
    for signature in top {
        let style = level_style(Some(signature.level));
        let ongoing = if signature.is_ongoing { "ongoing " } else { "" };
        let label = signature.rule.map_or(String::new(), |rule| format!("[{}] ", rule.id));
        text.put(
            style,
            format!(
                "  {:>7}× {} ",
                grouped(signature.count),
                sparkline(signature, findings.digest.busy.unwrap_or(signature.span))
            ),
        );
        text.put(WARN, ongoing)
            .put(GOOD, &label)
            .plain(text::clip(
                &view.signature(signature),
                width.saturating_sub(37 + label.len() + ongoing.len()).max(20),
            ))
            .end();
    }
}

fn print_endpoints(view: &View, findings: &Findings, width: usize, text: &mut Text) {
    let (failing, slow): (Vec<_>, Vec<_>) = findings.endpoints.iter().partition(|endpoint| endpoint.failures.is_some());
    let shown: Vec<_> = failing.into_iter().take(3).chain(slow.into_iter().take(2)).collect();
    if !shown.is_empty() {
        heading(text, "Failing or slow requests, with one to trace", 0, 0);
    }
    for endpoint in shown {
        let amount = endpoint.failures.map_or_else(
            || show::seconds_as_duration(endpoint.seconds.unwrap_or(0.0)),
            |count| format!("{}×", grouped(count)),
        );
        let handle = endpoints::handle(view.catalog, &endpoint.example).unwrap_or_default();
        let room = width.saturating_sub(56).clamp(24, 56);
        text.put(if endpoint.failures.is_some() { ALARM } else { WARN }, format!("  {amount:>8} "));
        text.plain(format!("{:room$} ", text::clip(&view.template(&endpoint.example), room))).put(NAME, handle).end();
    }
}

fn next_command(view: &View, findings: &Findings) -> String {
    let worst = findings.top_incidents(1);
    let request = worst.first().and_then(|(_, incident)| findings.request_of(view.catalog, incident));
    match (request, worst.is_empty()) {
        (Some(handle), _) => format!("trace {}", shell_quoted(&handle)),
        (None, false) => "incidents".to_owned(),
        (None, true) if findings.digest.span.is_none() && findings.mentions.is_empty() => "sources".to_owned(),
        (None, true) => "errors".to_owned(),
    }
}
