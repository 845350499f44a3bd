//! What kind of thing does a record say, by its words, its level and the rule that knows it?

use super::clue::Sense;
use crate::base::level::Level;
use crate::base::text::{self, regex};
use crate::extract::{exception, meaning, pods};
use crate::format::Record;
use crate::knowledge::programs;
use crate::knowledge::rules::Rule;
use crate::query::Event;

pub fn sense_of(record: &Record, said: &str, words: &str, rule: Option<&Rule>) -> Sense {
    let is_stack = || {
        record.lines.len() > 2
            && record.level.is_none_or(|level| level >= Level::Warn)
            && regex!(r"\n\s+at \S+\(|goroutine \d+ \[").is_match(&record.message())
    };
    let has_traceback = exception::first(record.lines).is_some() || is_stack();
    let known = rule.filter(|rule| !rule.harmless);
    // A traceback ends in what happened, whatever it passed through.
    let verdict = if has_traceback { words } else { said };
    let is_unanswered = meaning::is_unanswered(verdict);
    let grounds = if is_unanswered { verdict } else { said };
    let wraps_a_symptom = |rule: &Rule| rule.wraps && rule.wrapped(said).is_some_and(meaning::is_symptom);
    let says_why_itself = meaning::gives_reason(grounds) && !rule.is_some_and(|rule| rule.harmless);
    let gives_reason = says_why_itself
        || known.is_some_and(|rule| !rule.symptom && !wraps_a_symptom(rule) && (rule.is_stoppage() || !is_unanswered));
    let loses_work = known.is_some_and(|rule| rule.loses_work) || meaning::marks_as_failed(said);
    let names_the_part = known.is_some_and(|rule| rule.headline_for(said) != rule.title);
    let is_a_known_effect = known.is_some_and(|rule| !rule.causes.is_empty() && !rule.grave) && !names_the_part;
    let is_passing = || !gives_reason && meaning::is_passing(said) || meaning::finds_its_object_gone(said);
    Sense {
        complains: has_traceback || known.is_some() || gives_reason || is_unanswered || meaning::sounds_wrong(said),
        is_symptom: !gives_reason
            && (is_unanswered || known.is_some() || loses_work && !has_traceback || meaning::tells_of_another(verdict)),
        is_unanswered,
        is_refused: is_unanswered && meaning::is_refused(verdict),
        is_of_application: pods::mentioned(said).any(|(namespace, _)| namespace.is_some_and(pods::is_for_applications))
            || record.is_kubernetes_event() && pods::is_for_applications(&text::decode(record.head.namespace)),
        tells_of_delay: meaning::tells_of_delay(said),
        was_denied: meaning::was_denied(said),
        meets_bad_storage: meaning::meets_bad_storage(said),
        is_of_its_machine: meaning::tells_of_its_machine(said),
        misses_something: gives_reason && meaning::misses_something(said),
        fails_login: meaning::fails_login(said),
        refuses_password: meaning::refuses_password(said),
        denies: meaning::denies(said),
        is_vague: if has_traceback {
            !gives_reason && meaning::is_vague(words)
        } else {
            !says_why_itself && is_a_known_effect
        },
        is_bug: has_traceback && meaning::is_bug(words),
        is_grave: known.is_some_and(|rule| rule.grave),
        settles: known.is_some_and(|rule| rule.settles),
        is_prelude: known.is_some_and(|rule| rule.prelude),
        builds_up: known.is_some_and(|rule| rule.builds_up),
        loses_work,
        retries: meaning::retries(said) || record.format() == "juju" && record.head.logger.starts_with(b"juju."),
        is_put_back: meaning::puts_back(said.lines().next().unwrap_or_default()),
        leaves_it_to_the_primary: meaning::leaves_it_to_the_primary(words),
        is_congested: gives_reason && meaning::is_congested(said),
        ends_a_worker: record.format() == "juju" && record.head.logger.starts_with(b"juju.worker."),
        is_harmless: rule.map_or_else(is_passing, |rule| rule.harmless),
        names_the_part,
        gives_reason,
        has_traceback,
        ..Sense::default()
    }
}

pub fn is_failed_hook(record: &Record) -> bool {
    record.level >= Some(Level::Error) && record.format() == "juju" && record.lines[0].starts_with(b"hook \"")
}

pub fn loses_its_lease(record: &Record) -> bool {
    record.level >= Some(Level::Error)
        && text::bytes_regex!(r"(?-u)[Ll]eader ?election lost|^lost master").is_match(record.lines[0])
        && !meaning::is_passing(&text::decode(record.lines[0]))
}

/// An API logs the exceptions that it turns into refusals. The same exception from another service is a failure.
pub fn is_clients_fault(event: &Event, said: &str) -> bool {
    let own = programs::name(&event.service);
    let (package, part) = own.split_once('-').unwrap_or((own, "api"));
    let raised = regex!(r"(?-u)\b([a-z]+)(?:\.[a-z_]+)*\.exceptions?\.(\w+)").captures_iter(said);
    let mut own_refusals = raised.filter(|found| &found[1] == package && meaning::names_refusal(&found[2]));
    let is_api = matches!(part, "api" | "server" | "wsgi") && !said.contains("Unexpected");
    // A controller or a queue's worker that is turned down is the client, and its work is not done.
    let was_turned_down = own.ends_with("controller-manager") || said.contains("Exception during message handling");
    meaning::blames_client(said) && !meaning::tells_of_delay(said) && !was_turned_down
        || is_api && (own_refusals.next().is_some() || said.starts_with("HTTP exception thrown"))
}
