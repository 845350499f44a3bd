//! The note's first sentences: what happened, when, who was hit, whether it is over, and how sure that is.

use super::{Writer, joined};
use crate::base::stamp::{MINUTE, Micros, SECOND, Span};
use crate::base::text::counted;
use crate::clock::show;
use crate::diagnose::Confidence;
use crate::evidence::clue::Form;
use crate::model::thing::{Thing, ThingKind};
use crate::report::about::Match;
use crate::report::findings::Findings;
use crate::report::incident::Incident;
use crate::view::markdown::{inert, inert_advice};

const UNMATCHED: &str = "No failure in these logs matches the problem as you describe it.";
/// More are only counted, as are several things of any other kind, whose names are long.
const NAMED_SERVICES: usize = 8;

impl Writer<'_> {
    pub(super) fn opening(&self, findings: &Findings, told: &[&Incident], only_host: Option<&str>) -> String {
        let place = only_host.map_or(String::new(), |host| format!(" on {}", inert(host)));
        let (all, open) = (findings.incidents.failures, told.iter().filter(|told| !told.is_recovered).count());
        let found = match (all, told.len()) {
            (_, 0) => format!("We found no failure{place}. {}", findings.checked),
            (0 | 1, 1) if only_host.is_none() => String::new(),
            (0 | 1, 1) => format!("This is what we found{place}."),
            (_, 1) => {
                format!("We found {all} failures{place}. This note is about one, and lists the others at its end.")
            }
            (_, many) => {
                let which = if many < all { format!(", and these {many} matter most") } else { String::new() };
                let state = match open {
                    0 if told.iter().any(|told| self.may_come_again(told)) => String::new(),
                    0 if findings.incidents.listed.iter().any(|other| !other.is_recovered) => {
                        "They were over when the data was collected, but not all the others were.".to_owned()
                    }
                    0 if many == 2 => "Both were over when the data was collected.".to_owned(),
                    0 => "All were over when the data was collected.".to_owned(),
                    _ if open == many => "None of these was over when the data was collected.".to_owned(),
                    _ => format!("Of these, {open} had not ended when the data was collected."),
                };
                format!("We found {}{place}{which}. {state}", counted(all.max(many) as u64, "failure"))
                    .trim_end()
                    .to_owned()
            }
        };
        if findings.incidents.matched != Match::None || told.is_empty() {
            found
        } else {
            format!("{UNMATCHED} {found}")
        }
    }

    pub(super) fn answer(&self, incident: &Incident) -> String {
        let knows_why = incident.confidence != Confidence::Unknown;
        let meaning = incident.rule.filter(|rule| knows_why && !rule.symptom).map(|rule| inert_advice(&rule.meaning));
        let sureness = match (incident.confidence, incident.chain[0].form) {
            (Confidence::Shown, Form::Change(_)) => "The logs show this.",
            (Confidence::Shown, _) => "The logs show this cause.",
            (Confidence::Likely, _) => "This is the likely cause, though the logs do not prove it.",
            (Confidence::Unknown, Form::Outage(_)) => "The logs show the outage, but not its reason.",
            (Confidence::Unknown, _) => "The logs do not show what lay behind this.",
        };
        let sentences = [
            Some(format!("{}.", self.plain(&incident.title))),
            meaning,
            Some(self.when(incident)),
            self.late_record(incident),
            incident.worst_result.as_ref().map(|result| format!("As a result, {}.", self.plain(result))),
            harm(incident),
            Some(sureness.to_owned()),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ").replace("….", "…")
    }

    fn when(&self, incident: &Incident) -> String {
        let zone = &self.view.zone;
        if incident.is_untimed() {
            return "Its log has no times, so it does not show when this was or whether it is over.".to_owned();
        }
        let Some(span) = incident.span else { return "This was so when the data was collected.".to_owned() };
        let began = zone.seconds(span.first);
        // The title of an outage has its length.
        let length = match incident.chain[0].form {
            Form::Outage(_) => String::new(),
            _ => format!(" ({})", show::duration(span.length())),
        };
        let ran = match incident.occurrences {
            _ if !incident.is_recovered => {
                return format!("This began at {began}, and was still going on at the end of the logs.");
            }
            _ if span.length() < SECOND => format!("That was at {began}"),
            1 => format!("This lasted from {}{length}", zone.span(span.first, span.last)),
            times => format!("This happened {times} times from {}", zone.span(span.first, span.last)),
        };
        let end = match incident.recovery {
            _ if self.may_come_again(incident) => "the logs end too soon to show that it has stopped",
            Some(_) => "is over",
            None if incident.ends_with_the_logs => "the logs end there",
            None => "the later logs show no more of it",
        };
        format!("{ran}, and {end}.")
    }

    /// A daemon that did not come up with its host says why only when someone starts it.
    fn late_record(&self, incident: &Incident) -> Option<String> {
        const MUCH_LATER: Micros = 10 * MINUTE;
        let (span, logged) = incident.span.zip(incident.chain[0].event.time)?;
        let is_late = logged - span.first > MUCH_LATER && incident.confidence != Confidence::Unknown;
        is_late
            .then(|| format!("The reason was first logged at {}.", self.view.zone.seconds_beside(logged, span.first)))
    }

    /// It kept coming back, and the logs end within about one of its pauses.
    pub(super) fn may_come_again(&self, incident: &Incident) -> bool {
        const KEEPS_COMING_BACK: u64 = 3;
        let pauses = incident.occurrences as Micros - 1;
        let is_soon = |(span, end): (Span, Micros)| (end - span.last) * pauses < 2 * span.length();
        incident.occurrences >= KEEPS_COMING_BACK && incident.span.zip(self.logs_end).is_some_and(is_soon)
    }
}

/// `11 requests failed, and it affected heat-api and 5 instances.`
fn harm(incident: &Incident) -> Option<String> {
    let is_untold = |thing: &&Thing| {
        let is_in = |sentence: &String| sentence.contains(thing.short_name());
        let has_named_part = incident.affected.iter().any(|part| part.name.starts_with(&format!("{}-", thing.name)));
        !is_in(&incident.title) && !incident.worst_result.as_ref().is_some_and(is_in) && !has_named_part
    };
    let things: Vec<&Thing> = incident.affected.iter().filter(is_untold).collect();
    let of_kind = |alike: &[&Thing]| match alike[0].kind {
        ThingKind::Service if alike.len() <= NAMED_SERVICES => alike.iter().map(|thing| inert(&thing.name)).collect(),
        kind if alike.len() == 1 => vec![format!("{} {}", kind.noun(), inert(alike[0].short_name()))],
        kind => vec![counted(alike.len() as u64, kind.noun())],
    };
    let hit: Vec<String> = things.chunk_by(|a, b| a.kind == b.kind).flat_map(of_kind).collect();
    let requests = incident.counted_requests("request").map(|requests| super::capitalised(&requests));
    match (requests, hit.is_empty()) {
        (Some(requests), true) => Some(format!("{requests} failed.")),
        (Some(requests), false) => Some(format!("{requests} failed, and it affected {}.", joined(&hit))),
        (None, false) => Some(format!("It affected {}.", joined(&hit))),
        (None, true) => None,
    }
}
