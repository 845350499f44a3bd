//! `report`: what happened? Answered as a page or a note, and a summary.

use std::io::Write;
use std::path::PathBuf;

use indicatif::HumanBytes;

use super::incidents::{Block, print_headline, print_step, warn_of_no_match};
use super::options::{Bundles, General};
use super::output_file;
use super::session::Session;
use super::terminal::{BOLD, DIM, GOOD, PLAIN, Terminal, Text, WARN};
use crate::base::error::{Error, Result};
use crate::base::limits::SUMMARISED_INCIDENTS;
use crate::base::text::{self, counted};
use crate::evidence;
use crate::knowledge::rules::Rules;
use crate::page::{self, Contents, Pins};
use crate::query::pattern::{Options, Pattern};
use crate::report::about::Match;
use crate::report::findings::Findings;
use crate::view::View;
use crate::view::note::Brief;
use crate::view::shell::shell_quoted;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  logbraid report sosreport.tar.xz
  logbraid report node1.tar.xz node2.tar.xz -o case-4711.html
  logbraid report sosreport.tar.xz -o note.md
  logbraid report --trace req-b99bc1eb --grep 'k8s-prod' sosreport.tar.xz")]
pub struct Arguments {
    /// The page to write; a name that ends in .md gets a note for the ticket
    #[arg(short, long, value_name = "FILE", default_value = "timeline.html")]
    output: PathBuf,
    /// Put this request's trace into the page; repeatable
    #[arg(long, value_name = "ID")]
    trace: Vec<String>,
    /// Put the records that match into the page; repeatable
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    grep: Vec<String>,
    /// The customer's complaint, in their words: what it names comes first
    #[arg(long, value_name = "TEXT")]
    about: Option<String>,
    /// The incident that the note is to tell in full; repeatable [default: the first four]
    #[arg(long, value_name = "N")]
    incident: Vec<usize>,
    #[command(flatten)]
    bundles: Bundles,
}

pub fn run(arguments: &Arguments, general: &General, terminal: &mut Terminal) -> Result<()> {
    let (Bundles { paths, reader }, output) = (&arguments.bundles, &arguments.output);
    output_file::check(output, paths)?;
    let pattern =
        (!arguments.grep.is_empty()).then(|| Pattern::new(&arguments.grep, Options::default())).transpose()?;
    evidence::rehearse();
    let session = Session::open(paths, reader, general, terminal)?.with_content()?;
    let (view, rules) = (session.view(reader.redacts(true)), Rules::load(&reader.rules)?);
    let contents =
        Contents::gather(&view, &session.filter, &rules, arguments.about.as_deref(), reader.flags_to_repeat())?;
    let (findings, mut text) = (&contents.findings, terminal.text());
    warn_of_no_match(&findings.incidents, terminal);
    let written = if output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
        if let Some(rank) =
            arguments.incident.iter().find(|&&rank| findings.all_incidents().all(|incident| incident.rank != rank))
        {
            return Err(Error::message(format!(
                "--incident: there is no incident {rank}; `incidents --all` lists them"
            )));
        }
        let (coverage, has_complaint) =
            (&contents.coverage(), arguments.about.is_some() && findings.incidents.matched != Match::None);
        let clock_doubts = &contents.clock_caveats();
        let note = view.note(findings, &Brief { chosen: &arguments.incident, has_complaint, coverage, clock_doubts });
        if let Some(kept) = output_file::write_note(output, &note)? {
            terminal.warn(&format!("{} had been edited, and is kept as {}", output.display(), kept.display()));
        }
        note
    } else {
        let page = page::standalone(&contents, &Pins { traces: arguments.trace.clone(), pattern })?;
        page.warnings.iter().for_each(|warning| terminal.warn(warning));
        output_file::write(output, |mut file| file.write_all(page.html.as_bytes()).map_err(Error::at(output)))?;
        page.html
    };
    if general.json {
        contents.clock_doubts.iter().for_each(|doubt| terminal.warn(doubt));
        findings.incidents.in_time_order().into_iter().for_each(|incident| text.json(&view.incident_json(incident)));
        return terminal.print(&text);
    }
    print_system(&view, findings, terminal.width, &mut text);
    text.put(DIM, text::clip(&contents.coverage(), terminal.width)).end();
    contents.clock_doubts.iter().for_each(|doubt| text.put(WARN, format!("Clocks: {doubt}")).end());
    text.end();
    print_incidents(&view, findings, &mut Block { text: &mut text, width: terminal.width });
    text.end();
    let secrets = if view.redacts { "secrets masked" } else { "secrets NOT masked" };
    text.plain("Wrote ")
        .put(BOLD, output.display().to_string())
        .plain(format!(" ({}, {secrets})", HumanBytes(written.len() as u64)))
        .end();
    text.plain("Next: ").put(GOOD, format!("logbraid {} {}", next_command(findings), view.bundle_arguments())).end();
    terminal.print(&text)
}

fn print_system(view: &View, findings: &Findings, width: usize, text: &mut Text) {
    let systems = findings.systems(view.catalog);
    let Some(first) = systems.first() else { return };
    let [identity, wrong, changed] = first.in_three_lines(|time| view.zone.seconds(time));
    let identity = if systems.len() > 1 { format!("1 of {} in `status`: {identity}", systems.len()) } else { identity };
    for (style, line) in
        [(BOLD, identity), (if first.problems.is_empty() { PLAIN } else { WARN }, wrong), (PLAIN, changed)]
    {
        text.put(style, text::clip(&view.safe(&line), width)).end();
    }
}

fn print_incidents(view: &View, findings: &Findings, block: &mut Block) {
    let incidents = &findings.incidents;
    for incident in SUMMARISED_INCIDENTS.front(&incidents.listed, &view.catalog.notices) {
        print_headline(view, incident, block);
        print_step(view, incident.cause_label(), &incident.chain[0], false, block);
        block.place(view, incident.cause());
        incident.impact().into_iter().for_each(|impact| block.line("Hit", PLAIN, &impact));
        if incident.rank == 1 {
            incident.next.iter().for_each(|next| block.paragraph("Next", next));
        }
    }
    if incidents.listed.is_empty() {
        block.text.put(BOLD, "No failure was found.").end();
        block.text.plain(textwrap::fill(&findings.checked, block.width)).end();
    }
    let kinds = counted(findings.signatures.len() as u64, "kind");
    let lesser = incidents.lesser_counted().map_or(String::new(), |lesser| format!("{lesser} (`incidents --all`); "));
    block
        .text
        .put(DIM, text::clip(&format!("Also: {lesser}{kinds} of warning and error (`errors`)"), block.width))
        .end();
}

fn next_command(findings: &Findings) -> String {
    match findings.incidents.listed.first().map(|incident| &incident.request) {
        Some(Some(request)) => format!("explain {}", shell_quoted(request)),
        Some(None) => "incidents".to_owned(),
        None if findings.digest.span.is_none() => {
            if findings.facts.is_empty() { "sources" } else { "status" }.to_owned()
        }
        None => "errors".to_owned(),
    }
}
