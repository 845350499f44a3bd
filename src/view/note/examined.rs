//! What a note says was read and checked, and what limits its answer.

use super::{Brief, Writer, capitalised};
use crate::base::text::{listed, regex};
use crate::bundle::paths;
use crate::evidence::clue::Form;
use crate::report::findings::Findings;
use crate::report::status::{self, Summary};
use crate::view::markdown::inert;

/// So many of a system's problems are named, before "and N more".
const NAMED_PROBLEMS: usize = 3;

/// A notice ends in the flag that lifts it, which is no concern of the customer's.
fn without_advice(notice: &str) -> &str {
    let advice = regex!(r"; [^;]*(?:--[a-z]|`)").find(notice);
    &notice[..advice.map_or(notice.len(), |advice| advice.start())]
}

/// `State of db-1 at collection: nothing wrong (checked: 84 units).`
fn state(system: &Summary, has_stated_failure: bool) -> Option<String> {
    let problems = system.problems.iter().map(|alike| status::problem_sentence(alike));
    let found = match (system.problems.is_empty(), system.fine.is_empty()) {
        (true, true) => return None,
        (true, false) if has_stated_failure => format!("nothing else wrong (checked: {})", system.fine.join(", ")),
        (true, false) => format!("nothing wrong (checked: {})", system.fine.join(", ")),
        (false, _) if system.problems.len() > NAMED_PROBLEMS => listed(problems, NAMED_PROBLEMS),
        (false, _) => problems.collect::<Vec<_>>().join("; "),
    };
    Some(format!("State of {} at collection: {found}.", system.name.replace("This system", "this system")))
}

impl Writer<'_> {
    pub(super) fn examined(&self, findings: &Findings, brief: &Brief) -> Vec<String> {
        let (view, catalog) = (self.view, self.view.catalog);
        let systems = status::summaries(catalog, &findings.facts);
        // A pod that a probe keeps restarting may be ready at the moment of the collection.
        let has_stated_failure = systems.len() == 1
            && findings.incidents.listed.iter().any(|incident| matches!(incident.chain[0].form, Form::Trouble(_)));
        let states = systems
            .iter()
            .filter_map(|system| state(system, has_stated_failure))
            .map(|line| view.safe(&line).into_owned());
        let without_folder = |line: String| {
            let labels = catalog.bundles.iter().map(|bundle| &bundle.label);
            labels.fold(line, |line, label| line.replace(label, paths::file_name(label.trim_end_matches('/'))))
        };
        let is_about_the_diagnosis = |notice: &String| notice.contains("diagnosed") || notice.contains("filters");
        let notices = catalog.notices.all().into_iter().filter(is_about_the_diagnosis);
        let doubts = brief.clock_doubts.iter().cloned().chain(notices);
        let doubts = doubts.map(|notice| format!("{}.", capitalised(without_advice(&notice))));
        let secrets =
            if view.redacts { "Secrets are masked in this note." } else { "Secrets are NOT masked in this note." };
        let coverage = format!("{}.", brief.coverage.trim_end_matches('.'));
        let damage = catalog.damage().into_iter().map(without_folder);
        let lines = [coverage].into_iter().chain(states).chain(damage).chain(doubts).chain([secrets.to_owned()]);
        lines.map(|line| inert(&line)).collect()
    }
}
