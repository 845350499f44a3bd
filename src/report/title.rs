//! The thing at fault and what happened to it, as a short sentence.

use super::history;
use super::inquiry::Inquiry;
use super::particulars::{particular, untold_object, victim};
use crate::base::text::counted;
use crate::bundle::{paths, service};
use crate::diagnose::{self, Confidence};
use crate::evidence::clue::{Clue, Deed, Exhibit, Form};
use crate::evidence::cluster::Trouble;
use crate::extract::meaning;
use crate::extract::reason::{QUOTED_CHARACTERS, reason};
use crate::history::{Period, What};
use crate::model::thing::ThingKind;
use crate::system::{Sureness, System, ThingId};

/// A unit that fails so often in a row is not just being restarted.
const KEEPS_EXITING: u64 = 3;

/// `mysql on db-1`, `pod shop/web-1`, `node wk-2`
pub fn name(system: &System, id: ThingId) -> String {
    use ThingKind::{Address, Backend, Device, Filesystem, Package, Service, Unit};
    let thing = &system[id].thing;
    let is_process =
        matches!(thing.kind, Service | Unit | Address) && (system[id].family.is_some() || thing.kind == Address);
    let own = if is_process { thing.name.clone() } else { thing.to_string() };
    let is_of_host = is_process || matches!(thing.kind, Backend | Device | Filesystem | Package);
    system.host_name(id).filter(|_| is_of_host).map_or(own.clone(), |host| format!("{own} on {host}"))
}

/// A cause that is no harm itself comes after the harm that it led to.
pub fn of_incident(inquiry: &Inquiry, found: &diagnose::Incident) -> String {
    let (system, cause) = (&inquiry.system, found.cause());
    let (clue, exhibit) = (&inquiry.evidence.clues[cause], &inquiry.evidence.exhibits[cause]);
    let kind = |thing: ThingId| system[thing].thing.kind;
    let alike = found.subject[1..].iter().filter(|&&other| kind(other) == kind(found.subject[0])).count();
    let title = |told: usize| of(inquiry, told, &found.clues[1..], alike);
    let upkeep = exhibit.headline.as_ref().filter(|_| clue.sense.builds_up || clue.sense.is_prelude);
    let is_mere_routine = clue.is_routine() && !clue.sense.is_last_word && !found.harms.contains(&cause);
    match (found.outcome.zip(upkeep), found.harms.first()) {
        (Some((outcome, why)), _) => format!("{}: {why}", title(outcome)),
        (None, Some(&harm)) if is_mere_routine && found.confidence == Confidence::Unknown => {
            format!("{}, after {} logged: {}", title(harm), name(system, clue.thing), reason(&exhibit.words))
        }
        (None, Some(&harm)) if clue.sense.deed == Some(Deed::Upgrades) && harm != cause => {
            format!("{}, after {}", title(harm), title(cause))
        }
        _ => title(cause),
    }
}

/// `others` are the clues that follow from the cause, and `alike` counts the other things that it befell too.
pub fn of(inquiry: &Inquiry, cause: usize, others: &[usize], alike: usize) -> String {
    let (clue, exhibit, system) = (&inquiry.evidence.clues[cause], &inquiry.evidence.exhibits[cause], &inquiry.system);
    let own = name(system, clue.thing);
    let sentence = match clue.form {
        Form::Trouble(trouble) => {
            let is_short = exhibit.words.len() <= QUOTED_CHARACTERS + 30;
            let said = if is_short { exhibit.words.clone() } else { reason(&exhibit.words) };
            let what = of_trouble(trouble, exhibit.headline.as_deref().unwrap_or_default());
            if said.is_empty() { format!("{own} {what}") } else { format!("{own} {what}: {said}") }
        }
        Form::Outage(_) | Form::Change(_) => {
            exhibit.period.map_or(own, |period| history::sentence(&inquiry.periods[period], system))
        }
        Form::Unfinished(operation) => format!("{} never finished its {}", exhibit.mentions[0], operation.noun()),
        Form::Silence => format!("{own} fell silent"),
        Form::Answer(status) => {
            let why = exhibit.headline.as_deref().filter(|_| clue.sense.gives_reason).unwrap_or_default();
            format!("{} answers with HTTP {status}: {why}", name(system, diagnose::at_fault(clue, system)[0]))
        }
        Form::SlowAnswers => {
            let server = name(system, diagnose::at_fault(clue, system)[0]);
            format!("{server} is slow: requests take {}", exhibit.headline.as_deref().unwrap_or_default())
        }
        Form::Message if let Some(outage) = outage_told_by(inquiry, cause, others) => history::sentence(outage, system),
        Form::Message => of_message(inquiry, clue, exhibit, others),
    };
    let sentence = crate::redact::secrets(sentence.trim_end_matches([':', ' '])).into_owned();
    if alike > 0
        && (!clue.is_logged() || clue.form == Form::SlowAnswers || system[clue.thing].thing.kind == ThingKind::Device)
    {
        format!("{sentence} (and {} like it)", counted(alike as u64, "other"))
    } else {
        sentence
    }
}

/// A periodic health line lists all that is amiss, and the gravest outage that it tells of is what matters.
fn outage_told_by<'i>(inquiry: &'i Inquiry, cause: usize, others: &[usize]) -> Option<&'i Period> {
    let exhibits = &inquiry.evidence.exhibits;
    let in_its_record = others.iter().filter(|&&other| exhibits[other].event.order() == exhibits[cause].event.order());
    let outages = in_its_record.filter_map(|&other| Some(&inquiry.periods[exhibits[other].period?]));
    outages.filter(|outage| outage.began_earlier && outage.what == What::Down).min_by_key(|outage| outage.how)
}

fn of_message(inquiry: &Inquiry, clue: &Clue, exhibit: &Exhibit, others: &[usize]) -> String {
    let system = &inquiry.system;
    let own = if is_named_after_its_ticket(inquiry, clue, exhibit) {
        "a program in the ticket".to_owned()
    } else if service::is_name_of_a_command(&system[clue.thing].thing.name) {
        format!("the pod in {}", paths::file_name(&inquiry.catalog.source(exhibit.event.source).path))
    } else {
        name(system, clue.thing)
    };
    let culprit = diagnose::at_fault(clue, system)[0];
    // A message may name anything, and only a call that failed makes that the other party.
    let is_only_named =
        !clue.sense.is_unanswered && clue.blames.first().is_some_and(|blamed| blamed.1 == Sureness::Assumed);
    let has_other_party = culprit != clue.thing && !is_only_named;
    let called = exhibit.called.as_ref().map(ToString::to_string).filter(|_| {
        system[culprit].thing.kind != ThingKind::Address
            && clue.blames.iter().any(|blamed| blamed.1 == Sureness::Shown)
            && clue.blames[0].1 > Sureness::Assumed
    });
    let other = name(system, culprit) + &called.map_or(String::new(), |called| format!(" at {called}"));
    let why = exhibit.headline.clone().filter(|_| !clue.sense.is_symptom).unwrap_or_else(|| reason(&exhibit.words));
    let exits = others
        .iter()
        .map(|&number| &inquiry.evidence.clues[number])
        .chain([clue])
        .filter(|exit| exit.is_exit() && exit.thing == clue.thing);
    let with_object = |sentence: String| match untold_object(exhibit, &sentence) {
        Some(object) => format!("{sentence} ({object})"),
        None => sentence,
    };
    let period = |&number: &usize| Some(&inquiry.periods[inquiry.evidence.exhibits[number].period?]);
    let was_given_up = others.iter().filter_map(period).any(|outage| outage.thing == clue.thing && outage.was_given_up);
    let ending = |exit: &Clue| if was_given_up { "kept exiting until systemd gave up" } else { ending(exit, system) };
    match exits.max_by_key(|exit| (exit.is_stated(), exit.course.count)) {
        Some(exit) if clue.sense.is_exit && clue.sense.is_symptom => format!("{own} {}", ending(exit)),
        Some(exit) if has_other_party && clue.sense.is_unanswered && clue.sense.is_symptom => {
            format!("{own} {}, because {other} does not answer", ending(exit))
        }
        Some(exit) if has_other_party && !exit.is_stated() => {
            format!("{own} {}, because {other} fails its calls: {why}", ending(exit))
        }
        Some(exit) if exit.form != Form::Trouble(Trouble::NotReady) && !clue.sense.is_grave => {
            format!("{own} {}: {why}", ending(exit))
        }
        _ if let Some(headline) = exhibit
            .headline
            .as_ref()
            .filter(|_| clue.sense.is_grave && clue.sense.names_the_part && clue.sense.is_unanswered) =>
        {
            format!("{headline} ({own})")
        }
        _ if let Some(headline) = exhibit.headline.as_ref().filter(|headline| headline.starts_with(&own)) => {
            headline.clone()
        }
        _ if has_other_party && meaning::misses_a_reply(&exhibit.words) => {
            format!("{own} gets no reply to its calls through {other}")
        }
        _ if has_other_party && meaning::is_unresolved(&exhibit.words) && !is_resolver(system, culprit) => {
            format!("{own} cannot resolve the DNS name of {other}")
        }
        _ if has_other_party && clue.sense.is_unanswered && clue.sense.is_symptom => {
            let sentence = format!("{other} does not answer {own}");
            if clue.rule.is_some() { with_object(sentence) } else { sentence }
        }
        _ if has_other_party && clue.sense.is_symptom => format!("{own} cannot get through to {other}"),
        _ if has_other_party => with_object(format!("{other} fails the calls of {own}: {why}")),
        _ if let Some(headline) = &exhibit.headline => match system[clue.thing].thing.kind {
            ThingKind::Node if headline.contains(&system[clue.thing].thing.name) => headline.clone(),
            _ if let Some(named) = particular(inquiry, clue, exhibit, others, &own) => {
                format!("{headline} ({own}, {named})")
            }
            _ => format!("{headline} ({own})"),
        },
        _ if let Some(denial) = denial(&exhibit.words) => format!("{denial} ({own})"),
        _ if clue.is_error() => with_object(format!("{own} fails{}: {why}", victim(exhibit, &why))),
        _ => with_object(format!("{own} reports: {why}")),
    }
}

/// A pasted line often does not say who wrote it, and then has only its file's name.
pub fn is_named_after_its_ticket(inquiry: &Inquiry, clue: &Clue, exhibit: &Exhibit) -> bool {
    let file = inquiry.catalog.source(exhibit.event.source);
    clue.sense.is_excerpt && inquiry.system[clue.thing].thing.name == *file.service
}

/// AppArmor's record is a list of fields.
fn denial(words: &str) -> Option<String> {
    let field = |name: &str| Some(words.split_once(&format!(" {name}=\""))?.1.split_once('"')?.0);
    let (program, operation) = (field("comm").filter(|_| meaning::denies(words))?, field("operation")?);
    let object = field("name").map_or(String::new(), |name| format!(" of {name}"));
    Some(format!("AppArmor denies {program} the {operation}{object}"))
}

fn is_resolver(system: &System, thing: ThingId) -> bool {
    system.program(thing).is_some_and(|program| program.name == "dns") || system[thing].thing.name.ends_with(":53")
}

fn ending(exit: &Clue, system: &System) -> &'static str {
    match exit.form {
        _ if system[exit.thing].thing.kind == ThingKind::JujuUnit || exit.sense.fails_hook => "fails a hook",
        Form::Trouble(Trouble::Failed) => "has failed",
        _ if exit.is_stated() || exit.course.count >= KEEPS_EXITING && exit.course.is_ongoing => "keeps exiting",
        _ if exit.course.count >= KEEPS_EXITING => "kept exiting",
        _ => "exited",
    }
}

fn of_trouble(trouble: Trouble, values: &str) -> String {
    let fixed = match trouble {
        Trouble::KeepsExiting if !values.is_empty() => return format!("keeps exiting with code {values}"),
        Trouble::NoAddress if !values.is_empty() => {
            return format!("has no address from a controller of class {values}");
        }
        Trouble::ShortOfPods => return format!("has {values} pods ready"),
        Trouble::Condition => return format!("has {values}"),
        Trouble::InState | Trouble::UnitDown => return format!("is {values}"),
        Trouble::Alarm => return format!("reports {values}"),
        Trouble::Full => return format!("is full ({values})"),
        Trouble::UndeclaredPort => return format!("sends to port {values} as its pods declare"),
        Trouble::CallsNoService => return format!("calls {values}, which is no service"),
        Trouble::CallsWrongPort => return format!("calls another port than the service's {values}"),
        Trouble::KeepsExiting => "keeps exiting",
        Trouble::FailsProbe => "is restarted because a probe fails",
        Trouble::NotReady => "is not ready",
        Trouble::Failed => "has failed",
        Trouble::OutOfMemory => "is killed for exceeding its memory limit",
        Trouble::CannotStart => "cannot start",
        Trouble::CannotPull => "cannot pull its image",
        Trouble::CannotBeScheduled => "cannot be scheduled",
        Trouble::Pending => "is Pending, and no Event says why",
        Trouble::Evicted => "was evicted",
        Trouble::NotBound => "is not bound",
        Trouble::CannotCreatePods => "cannot create its pods",
        Trouble::ScaledToZero => "is scaled to zero",
        Trouble::Cordoned => "is cordoned",
        Trouble::Silent => "does not report (Ready=Unknown)",
        Trouble::Frozen => "is frozen",
        Trouble::NoEndpoints => "has no endpoints",
        Trouble::NoAddress => "has no external address",
        Trouble::SelectsNoPod => "selects no pod",
    };
    fixed.to_owned()
}
