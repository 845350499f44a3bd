//! `history`: what was down, from when to when, and what was changed by whom?

use super::options::{Bundles, General};
use super::session::Session;
use super::terminal::{ALARM, DIM, PLACE, PLAIN, Terminal, Text, WARN};
use crate::base::error::Result;
use crate::base::limits::SHOWN_PERIODS;
use crate::base::text;
use crate::evidence;
use crate::history::{Period, What};
use crate::knowledge::rules::Rules;
use crate::model::fact::Place;
use crate::query::Filter;
use crate::report::history::{self, Line};
use crate::report::inquiry::Inquiry;
use crate::view::View;

/// The time and the longest kind of period.
const HEAD_WIDTH: usize = 32;
/// A sentence leaves at least so much room for the place of its record.
const PLACE_WIDTH: usize = 28;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  logbraid history sosreport.tar.xz
  logbraid history --host 'db-*' --since 2026-12-25 node1.tar.xz node2.tar.xz")]
pub struct Arguments {
    /// Show the N gravest lines [default: 40; with --json, all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    bundles: Bundles,
}

pub fn run(arguments: &Arguments, general: &General, terminal: &mut Terminal) -> Result<()> {
    let Bundles { paths, reader } = &arguments.bundles;
    evidence::rehearse();
    let session = Session::open(paths, reader, general, terminal)?.with_content()?;
    let (view, rules, mut text) = (session.view(reader.redacts(true)), Rules::load(&reader.rules)?, terminal.text());
    let files = Filter {
        bundles: session.filter.bundles.clone(),
        sources: session.filter.sources.clone(),
        ..Filter::default()
    };
    let inquiry = session.checking_clocks(terminal, || Inquiry::of_history(session.catalog, &files, &rules))?;
    let (system, now) = (&inquiry.system, inquiry.now());
    let periods: Vec<&Period> =
        inquiry.periods.iter().filter(|period| history::admits(&session.filter, period, system, now)).collect();
    if general.json {
        let listed =
            SHOWN_PERIODS.or_chosen(arguments.limit.or(Some(usize::MAX))).front(&periods, &view.catalog.notices);
        history::with_evidence(&inquiry, listed)?
            .iter()
            .for_each(|(period, evidence)| text.json(&view.period_json(period, evidence, system)));
    } else {
        let mut lines = history::lines(&periods, system, now);
        SHOWN_PERIODS.or_chosen(arguments.limit).cut(&mut lines, &view.catalog.notices);
        print_lines(&view, lines, terminal.width, &mut text);
    }
    terminal.print(&text)?;
    match inquiry.periods.len() - periods.len() {
        0 if periods.is_empty() => terminal.note("the bundle shows no outage, boot or change with a time; `status` says what was wrong when it was collected"),
        0 => {}
        hidden => terminal.note(&format!("the filters hide {}", text::counted(hidden as u64, "period"))),
    }
    Ok(())
}

pub fn print_lines(view: &View, mut lines: Vec<Line>, width: usize, text: &mut Text) {
    lines.sort_by_key(|line| line.periods[0].start);
    for Line { periods, says } in lines {
        let first = periods[0];
        let (label, style) = match first.what {
            What::Down if first.how.is_failure() => ("down", ALARM),
            What::Down => ("planned", PLAIN),
            What::Degraded => ("degraded", WARN),
            What::Changed => ("changed", PLAIN),
        };
        let until = periods
            .last()
            .filter(|_| periods.len() > 1)
            .map(|last| format!(", last at {}", view.zone.seconds_beside(last.start, first.start)));
        let says = view.safe(&says).into_owned() + &until.unwrap_or_default();
        let says = text::clip(&says, width.saturating_sub(HEAD_WIDTH + PLACE_WIDTH).max(PLACE_WIDTH));
        let (at, room) = (
            Place { source: first.shown_by.source, line: first.shown_by.line },
            width.saturating_sub(HEAD_WIDTH + says.chars().count() + 2),
        );
        text.put(DIM, view.zone.seconds(first.start))
            .put(style, format!("  {label:8}  "))
            .plain(says)
            .plain("  ")
            .put(PLACE, view.place_within(at, room))
            .end();
    }
}
