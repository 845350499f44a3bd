//! `explain`: why did this request or thing fail?

use super::incidents::{Block, print_step};
use super::options::{Bundles, General};
use super::session::{Found, Session};
use super::terminal::{ALARM, BOLD, GOOD, PLAIN, Terminal};
use crate::base::error::Result;
use crate::base::text;
use crate::diagnose::Confidence;
use crate::evidence;
use crate::knowledge::rules::Rules;
use crate::report::explanation::{self, Explanation};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  logbraid explain req-b99bc1eb sosreport.tar.xz
  logbraid explain web-5d8f7c6b9-x2x4q must-gather.tar.gz
  logbraid explain 'No valid host was found' sosreport.tar.xz")]
pub struct Arguments {
    /// A request ID, a thing's ID or name, SOURCE:LINE, words of a message, or an incident's number
    what: String,
    #[command(flatten)]
    bundles: Bundles,
}

pub fn run(
    Arguments { what, bundles: Bundles { paths, reader } }: &Arguments,
    general: &General,
    terminal: &mut Terminal,
) -> Result<Found> {
    evidence::rehearse();
    let session = Session::open(paths, reader, general, terminal)?;
    let (view, rules, mut text) = (session.view(reader.redacts(true)), Rules::load(&reader.rules)?, terminal.text());
    match explanation::of(session.catalog, &session.filter, &rules, what)? {
        Explanation::NotFound => return session.miss(what, terminal),
        Explanation::WentWell(_) if general.json => terminal.note(&format!("the logs show nothing wrong with {what}")),
        Explanation::WentWell(last) => {
            text.put(GOOD, format!("The logs show nothing wrong with {what}.")).end();
            let mut block = Block { text: &mut text, width: terminal.width };
            block.line("Last record", PLAIN, &view.gist(&last, terminal.width));
            block.place(&view, &last);
        }
        Explanation::Failed { steps, confidence, .. } if general.json => {
            for (index, step) in steps.iter().enumerate() {
                text.json(&view.step_json(step, role(index, steps.len(), confidence)));
            }
        }
        Explanation::Failed { steps, confidence, incident } => {
            match (&incident, confidence) {
                (Some(title), Confidence::Unknown) if what.parse::<usize>().is_ok() => {
                    text.put(BOLD, format!("{title}. The logs do not show why, and these are its earliest signs."))
                }
                (_, Confidence::Unknown) => {
                    text.put(BOLD, format!("The logs do not show why {what} failed. These are its earliest signs."))
                }
                (Some(title), _) => text.put(ALARM, text::clip(title, 2 * terminal.width)),
                (None, _) => text.put(BOLD, format!("Why {what} failed")),
            }
            .end();
            let mut block = Block { text: &mut text, width: terminal.width };
            for (index, step) in steps.iter().enumerate() {
                print_step(
                    &view,
                    if index == 0 { crate::report::steps::cause_label(confidence) } else { "Then" },
                    step,
                    true,
                    &mut block,
                );
            }
        }
    }
    terminal.print(&text).map(|()| Found::Yes)
}

fn role(index: usize, steps: usize, confidence: Confidence) -> &'static str {
    match index {
        0 if confidence != Confidence::Unknown => "cause",
        _ if index + 1 == steps => "symptom",
        _ => "step",
    }
}
