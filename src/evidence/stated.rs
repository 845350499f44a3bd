//! What the state says is wrong, as clues.

use super::clue::{Clue, Course, Exhibit, Form, Sense, key};
use super::cluster::{Cluster, Finding, Trouble};
use super::sighting::resource_key;
use super::{Sources, placing, records};
use crate::base::error::Result;
use crate::base::limits::FILTERED_PROBLEMS;
use crate::base::stamp::Micros;
use crate::base::text::regex;
use crate::bundle::layout;
use crate::extract::{addresses, meaning, things};
use crate::knowledge::chores;
use crate::knowledge::programs;
use crate::model::fact::{Fact, Topic};
use crate::model::state::State;
use crate::model::thing::ThingKind;
use crate::query::{Filter, RecordRef};
use crate::system::facts::KnownFact;
use crate::system::{Sureness, System, ThingId};

/// Past this, writes by anyone but root fail.
const NO_ROOM_PERCENT: u32 = 99;

pub fn clues(sources: Sources, facts: &[KnownFact], system: &mut System) -> Result<Vec<(Clue, Exhibit)>> {
    let Sources { catalog, filter, systems, .. } = sources;
    let mut found: Vec<(ThingId, Finding)> = Vec::new();
    for (known, finding) in facts
        .iter()
        .filter(|known| known.fact.is_problem && (known.cluster.is_none() || known.fact.topic == Topic::Alarm))
        .filter_map(|known| Some((known, of_fact(known)?)))
    {
        let host = system.host_or_unnamed(known.host.as_deref(), systems.of(known.fact.at.source));
        found.push((system.thing(&known.fact.thing, Some(host)), finding));
    }
    let dated = if systems.states.iter().all(|state| state.objects.is_empty()) {
        Vec::new()
    } else {
        catalog.warning_events()?
    };
    for (number, state) in systems.states.iter().enumerate().filter(|(_, state)| !state.objects.is_empty()) {
        let happenings =
            state.happenings.iter().chain(dated.iter().filter(|event| systems.of(event.at.source) == number));
        let cluster = Cluster::new(state, happenings, collected_at(systems.collected[number], state));
        found.extend(
            cluster.findings().into_iter().map(|(object, finding)| (system.of_object(&object.id, state), finding)),
        );
    }
    found.retain(|(thing, finding)| {
        !layout::is_collectors_log(&format!(
            "{}/{}",
            catalog.source(finding.at.source).path,
            system[*thing].thing.short_name()
        ))
    });
    let all = found.len();
    let reaches_the_end =
        filter.time.is_none_or(|asked| catalog.span(&Filter::default()).is_none_or(|logs| asked.last >= logs.last));
    found.retain(|&(thing, _)| reaches_the_end && admits(filter, thing, system));
    FILTERED_PROBLEMS.check(all - found.len(), &catalog.notices);
    let place = |finding: &Finding| RecordRef { time: None, source: finding.at.source, line: finding.at.line };
    let records = records::at(catalog, found.iter().map(|(_, finding)| place(finding)))?;
    let clue = |(thing, finding): (ThingId, Finding)| {
        let exhibit = Exhibit::of(records.get(&place(&finding))?.clone());
        Some(as_clue(thing, finding, exhibit, sources, system))
    };
    Ok(found.into_iter().filter_map(clue).collect())
}

/// A full disk concerns every service.
fn admits(filter: &Filter, id: ThingId, system: &System) -> bool {
    let thing = &system[id].thing;
    let namespace =
        thing.name.split_once('/').map(|(namespace, _)| namespace).filter(|_| thing.name != thing.short_name());
    let program = system[system[id].owner.unwrap_or(id)].thing.short_name();
    filter.admits_host(system.host_name(id))
        && filter.admits_pod(namespace, (thing.kind == ThingKind::Pod).then(|| thing.short_name()))
        && (thing.kind == ThingKind::Filesystem || filter.admits_program(programs::name(program)))
}

fn as_clue(
    thing: ThingId,
    finding: Finding,
    exhibit: Exhibit,
    sources: Sources,
    system: &mut System,
) -> (Clue, Exhibit) {
    let Finding { trouble, values, said, says_why, is_suspicion, at, since, count, needs, is_by_twin } = finding;
    let (own, said) = (sources.systems.of(at.source), said.split_whitespace().collect::<Vec<_>>().join(" "));
    let (words, state) = (crate::redact::secrets(&said).into_owned(), &sources.systems.states[own]);
    let sense = Sense {
        gives_reason: says_why,
        is_symptom: !says_why && trouble != Trouble::Frozen,
        is_grave: trouble == Trouble::Full,
        is_exit: trouble.ends_process(),
        is_suspicion,
        is_by_twin,
        ..Sense::default()
    };
    let course = Course { count, is_ongoing: true, ..Course::once(since) };
    let rule = sources.rules.naming(&said, None).filter(|rule| !rule.harmless).map(|rule| sources.rules.position(rule));
    let mut clue = Clue { form: Form::Trouble(trouble), thing, system: own, rule, course, sense, ..Clue::default() };
    clue.blames.extend(needs.iter().map(|needed| (system.of_object(needed, state), Sureness::Shown)));
    if !says_why && !system.is_host(thing) {
        let reached =
            addresses::called(&words).flat_map(|called| system.resolve(&called, None, None)).collect::<Vec<_>>();
        clue.blames.extend(reached.into_iter().filter(|&(other, _)| other != thing));
    }
    let mentions = things::mentioned(&words);
    clue.keys.resources = mentions.iter().filter_map(resource_key).collect();
    clue.keys.opening.1 = clue.keys.resources.len();
    clue.keys.names = things::names(&words)
        .map(key)
        .chain(addresses::called(&words).map(|called| key(&called.to_string())))
        .collect();
    clue.keys.clauses = meaning::clauses(&words).map(|clause| key(&clause)).collect();
    placing::add_own_resource(&mut clue, system);
    (clue, Exhibit { words, headline: Some(crate::redact::secrets(&values).into_owned()), mentions, ..exhibit })
}

/// The latest time that the system's logs or objects give.
fn collected_at(by_logs: Option<Micros>, state: &State) -> Option<Micros> {
    let containers = state.objects.iter().flat_map(|object| &object.containers);
    let stated = containers
        .flat_map(|container| [container.started, container.exit.as_ref().and_then(|exit| exit.time)])
        .flatten();
    stated.chain(by_logs).max()
}

fn of_fact(known: &KnownFact) -> Option<Finding> {
    let fact = &known.fact;
    let has_no_room = || fact.value.trim_end_matches('%').parse().is_ok_and(|used: u32| used >= NO_ROOM_PERCENT);
    let stated = |trouble| Finding {
        since: known.time,
        ..Finding::new(trouble, fact.at).with(&fact.value).saying(&fact.detail)
    };
    Some(match (&fact.topic, fact.thing.kind) {
        (Topic::Used, _) if has_no_room() => Finding::new(Trouble::Full, fact.at).with(&fact.value).giving_reason(),
        (Topic::InodesUsed, _) if has_no_room() => {
            Finding::new(Trouble::Full, fact.at).with(format!("{} of its inodes", fact.value)).giving_reason()
        }
        // The logs tell of a unit's failures in full.
        (Topic::Failed | Topic::Used | Topic::InodesUsed | Topic::TimeSync, _) => return None,
        (Topic::State, _) if fact.value == Fact::FROZEN => stated(Trouble::Frozen),
        (Topic::State, ThingKind::Unit) if chores::fails_on_healthy_hosts(&fact.thing.name) => {
            stated(Trouble::InState).suspected()
        }
        (Topic::Alarm | Topic::Health, ThingKind::Cluster) if is_only_advice(fact) || is_sample_node(known) => {
            stated(Trouble::Alarm).suspected()
        }
        (Topic::State, ThingKind::Unit) if fact.thing.name.ends_with(".service") => stated(Trouble::UnitDown),
        (Topic::State, ThingKind::Unit) => stated(Trouble::InState).suspected(),
        (Topic::Alarm, _) if fact.value.ends_with(": OFFLINE") => stated(Trouble::Alarm),
        (Topic::Alarm, _) => stated(Trouble::Alarm).giving_reason(),
        // A charm that is blocked says what someone has to do.
        (Topic::Status, ThingKind::JujuUnit) if fact.value == "blocked" && !fact.detail.is_empty() => {
            stated(Trouble::InState).giving_reason()
        }
        (Topic::Health, _) => stated(Trouble::Alarm),
        _ => stated(Trouble::InState),
    })
}

/// Ceph's warnings of settings that it would not choose, under which it serves as ever.
fn is_only_advice(fact: &Fact) -> bool {
    let advice = regex!(
        r"^(?:AUTH_INSECURE_|POOL_APP_NOT_ENABLED|POOL_NO_REDUNDANCY|TELEMETRY_|MON_MSGR2_|TOO_FEW_PGS|POOL_TOO_(?:FEW|MANY)_PGS|MANY_OBJECTS_PER_PG|BLUESTORE_LEGACY|BLUESTORE_NO_PER_|OSD_UPGRADE_FINISHED)"
    );
    // The warning as a whole says no more than the checks that follow it.
    advice.is_match(&fact.value)
        || fact.value == "HEALTH_WARN"
            && (fact.detail.is_empty() || fact.detail.split("; ").all(|check| check.contains("insecure global_id")))
}

/// Debian's corosync.conf starts with a node of this name, which juju's charm leaves on the list.
fn is_sample_node(known: &KnownFact) -> bool {
    known.fact.value == "Node node1: OFFLINE" && known.host.as_deref().is_some_and(|host| host.starts_with("juju-"))
}
