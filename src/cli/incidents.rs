//! `incidents`: what failed, why, and who was hit?

use anstyle::Style;

use super::options::{Bundles, General};
use super::session::Session;
use super::terminal::{ALARM, BOLD, DIM, NAME, PLACE, PLAIN, Terminal, Text, WARN};
use crate::base::error::Result;
use crate::base::limits::{SHOWN_CHANGES, SHOWN_LEADERS};
use crate::base::text::{self, grouped};
use crate::clock::show;
use crate::diagnose::{Confidence, Verdict};
use crate::evidence;
use crate::history::etcd::Etcd;
use crate::knowledge::rules::Rules;
use crate::model::fact::Place;
use crate::query::Event;
use crate::report::about::Match;
use crate::report::incident::{Incident, Incidents};
use crate::report::inquiry::Inquiry;
use crate::report::steps::Step;
use crate::view::View;

/// The indentation and the longest label.
const LABEL_WIDTH: usize = 19;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  logbraid incidents sosreport.tar.xz
  logbraid incidents --all --since 2026-12-25 --limit 50 must-gather.tar.gz")]
pub struct Arguments {
    /// Show the N most harmful [default: 12]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Add the minor ones, and those that are expected of a boot, install or restart
    #[arg(long)]
    all: bool,
    /// The customer's complaint, in their words: what it names comes first
    #[arg(long, value_name = "TEXT")]
    about: Option<String>,
    #[command(flatten)]
    bundles: Bundles,
}

pub fn run(arguments: &Arguments, general: &General, terminal: &mut Terminal) -> Result<()> {
    let Bundles { paths, reader } = &arguments.bundles;
    evidence::rehearse();
    let session = Session::open(paths, reader, general, terminal)?.with_content()?;
    let (view, rules) = (session.view(reader.redacts(true)), Rules::load(&reader.rules)?);
    let inquiry = session.checking_clocks(terminal, || Inquiry::open(session.catalog, &session.filter, &rules))?;
    let (incidents, mut text) =
        (Incidents::of(&inquiry, arguments.about.as_deref(), arguments.all, arguments.limit)?, terminal.text());
    if general.json {
        incidents.in_time_order().into_iter().for_each(|incident| text.json(&view.incident_json(incident)));
    } else {
        let mut block = Block { text: &mut text, width: terminal.width };
        for incident in &incidents.listed {
            print_headline(&view, incident, &mut block);
            print_details(&view, incident, &inquiry.etcd, &mut block);
        }
        print_etcd(&view, &inquiry.etcd, &mut text);
    }
    terminal.print(&text)?;
    warn_of_no_match(&incidents, terminal);
    if incidents.failures == 0 {
        terminal.note(&format!("no failure was found. {}", inquiry.checked()));
    }
    if let Some(lesser) = incidents.lesser_counted().filter(|_| !arguments.all) {
        terminal.note(&format!("left out: {lesser}, which --all adds"));
    }
    Ok(())
}

pub fn warn_of_no_match(incidents: &Incidents, terminal: &mut Terminal) {
    match incidents.matched {
        Match::Good => {}
        Match::Slight => terminal.note(
            "no failure holds more than one of the words of --about, so check that the first is the one that is meant",
        ),
        Match::None => terminal
            .warn("no failure in the bundle matches the words of --about, so the incidents are ranked by harm alone"),
    }
}

/// Lines with a label, cut or wrapped to the terminal's width.
pub struct Block<'t> {
    pub text: &'t mut Text,
    pub width: usize,
}

impl Block<'_> {
    pub fn line(&mut self, label: &str, style: Style, said: &str) {
        self.text
            .put(DIM, format!("   {label:0$}", LABEL_WIDTH - 3))
            .put(style, text::clip(said, self.width - LABEL_WIDTH))
            .end();
    }

    pub fn paragraph(&mut self, label: &str, said: &str) {
        for (index, line) in textwrap::wrap(said, self.width - LABEL_WIDTH).iter().enumerate() {
            self.line(if index == 0 { label } else { "" }, PLAIN, line);
        }
    }

    pub fn place(&mut self, view: &View, event: &Event) {
        self.line(
            "",
            PLACE,
            &view.place_within(Place { source: event.source, line: event.line }, self.width - LABEL_WIDTH),
        );
    }
}

pub fn print_headline(view: &View, incident: &Incident, block: &mut Block) {
    let style = if incident.verdict == Verdict::Failure { ALARM } else { BOLD };
    let title = format!("{}. {}", incident.rank, incident.title);
    for line in textwrap::wrap(&title, textwrap::Options::new(block.width).subsequent_indent("   ")) {
        block.text.put(style, line).end();
    }
    let course = format!("   {}", view.when_and_course(incident));
    block.text.put(if incident.is_recovered { DIM } else { WARN }, text::clip(&course, block.width)).end();
}

pub fn print_step(view: &View, label: &str, step: &Step, in_full: bool, block: &mut Block) {
    let quoted = view.gist(&step.event, 3 * (block.width - LABEL_WIDTH));
    let said = step.remark.clone().unwrap_or_else(|| format!("{}: {quoted}", step.event.service));
    if !in_full {
        return block.line(label, PLAIN, &said);
    }
    block.paragraph(label, &said);
    let parts = [
        step.event.time.map(|time| view.zone.millis(time)),
        step.event.host.as_ref().map(|host| format!("on {host}")),
        (step.count > 1).then(|| format!("{}×", grouped(step.count))),
        step.because.clone(),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    if !parts.is_empty() {
        block.line("", DIM, &parts.join(", "));
    }
    block.place(view, &step.event);
}

fn print_details(view: &View, incident: &Incident, etcd: &Etcd, block: &mut Block) {
    for (index, step) in incident.chain.iter().enumerate() {
        print_step(view, if index == 0 { incident.cause_label() } else { "Then" }, step, true, block);
    }
    incident
        .code
        .first()
        .into_iter()
        .for_each(|frame| block.line("Code", NAME, &format!("{} in {}:{}", frame.function, frame.file, frame.line)));
    incident.impact().into_iter().for_each(|impact| block.paragraph("Hit", &impact));
    if let Some(recovery) = &incident.recovery {
        let when = recovery.time.map_or(String::new(), |time| view.zone.seconds(time) + " ");
        block.line("Over", PLAIN, &format!("{when}{}: {}", recovery.service, view.gist(recovery, block.width)));
        block.place(view, recovery);
    }
    for rival in incident.alternatives.iter().filter(|_| incident.confidence != Confidence::Shown) {
        block.line("Or else", PLAIN, &rival.title);
        block.place(view, &rival.cause);
    }
    incident.request.iter().for_each(|request| block.line("One to trace", NAME, request));
    let beside = view.surroundings(incident, etcd);
    for (index, (time, kind, what)) in SHOWN_CHANGES.front(&beside, &view.catalog.notices).iter().enumerate() {
        let when = view.zone.seconds_beside(*time, incident.span.map_or(*time, |span| span.first));
        block.line(if index == 0 { "Around then" } else { "" }, PLAIN, &format!("{when} {kind}: {what}"));
    }
    incident.rule.into_iter().for_each(|rule| block.paragraph("Meaning", &rule.meaning));
    incident.next.iter().for_each(|next| block.paragraph("Next", next));
    block.text.end();
}

fn print_etcd(view: &View, etcd: &Etcd, text: &mut Text) {
    if etcd.leaders.is_empty() && etcd.slowest.is_none() {
        return;
    }
    text.put(BOLD, "etcd").end();
    SHOWN_LEADERS.check(etcd.leaders.len(), &view.catalog.notices);
    for leader in &etcd.leaders[etcd.leaders.len().saturating_sub(SHOWN_LEADERS.most())..] {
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
