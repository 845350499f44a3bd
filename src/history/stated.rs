//! What the state adds to the history: containers' last exits, conditions, what is still down, and upgrades.

use foldhash::HashMap;

use super::{NOTICED_WITHIN, Period, SignsOfLife, Sources, What, in_state};
use crate::model::change::How;
use crate::model::fact::{Fact, Topic};
use crate::model::object::{Container, Object, ObjectKind};
use crate::model::thing::ThingKind;
use crate::state::kubernetes::facts::is_over;
use crate::system::facts::KnownFact;
use crate::system::{System, ThingId};

fn thing_of(known: &KnownFact, sources: &Sources, system: &mut System) -> ThingId {
    let host = system.host_or_unnamed(known.host.as_deref(), sources.systems.of(known.fact.at.source));
    system.thing(&known.fact.thing, Some(host))
}

pub fn changes(sources: &Sources, system: &mut System) -> Vec<Period> {
    let change = |known: &KnownFact| {
        let how = match known.fact.topic {
            Topic::Installed => How::Installed,
            Topic::Upgraded => How::Upgraded,
            Topic::Hook => How::Configured,
            _ => return None,
        };
        let period =
            Period::new(What::Changed, thing_of(known, sources, system), how, known.time?, in_state(known.fact.at));
        Some(Period {
            by: (how == How::Configured).then(|| "juju".into()),
            detail: Some(known.fact.value.as_str().into()),
            ..period
        })
    };
    sources.facts.iter().filter_map(change).collect()
}

/// `periods` are those that the logs show, each thing's in order.
pub fn add_outages(sources: &Sources, system: &mut System, periods: &mut Vec<Period>) {
    let latest: HashMap<ThingId, usize> =
        periods.iter().enumerate().map(|(number, period)| (period.thing, number)).collect();
    let mut stated = Vec::new();
    for state in &sources.systems.states {
        for object in state.objects.iter().filter(|object| !object.is_switched_off && !is_over(object)) {
            stated.extend(outages_of(object, || system.of_object(&object.id, state)));
        }
    }
    for known in sources
        .facts
        .iter()
        .filter(|known| known.fact.is_problem && known.fact.topic == Topic::State && known.cluster.is_none())
    {
        let thing = thing_of(known, sources, system);
        match latest.get(&thing).map(|&number| &mut periods[number]) {
            _ if known.fact.value == Fact::FROZEN => stated.extend(frozen(thing, known, sources, system)),
            // A socket or a mount that a container cannot have is listed as failed too.
            _ if known.fact.thing.kind == ThingKind::Unit && !known.fact.thing.name.ends_with(".service") => {}
            Some(last) if known.fact.thing.kind == ThingKind::Unit && last.how.is_exit() => {
                (last.end, last.ended_by) = (None, None)
            }

            _ => stated.extend(
                known.time.map(|time| Period::new(What::Down, thing, How::Exited, time, in_state(known.fact.at))),
            ),
        }
    }
    let is_told = |period: &Period| {
        let logged = latest.get(&period.thing).map(|&number| &periods[number]);
        logged.is_some_and(|logged| {
            logged.span(period.start).widened(NOTICED_WITHIN, NOTICED_WITHIN).contains(period.start)
                && logged.end.is_some() == period.end.is_some()
        })
    };
    stated.retain(|period| !is_told(period));
    stated.dedup_by_key(|period| {
        (period.thing, period.how == How::Frozen, if period.how == How::Frozen { 0 } else { period.start })
    });
    periods.extend(stated);
}

fn frozen(thing: ThingId, known: &KnownFact, sources: &Sources, system: &System) -> Option<Period> {
    let now = sources.digest.span?.last;
    let since = SignsOfLife::of(thing, system, sources).last_before(now + 1)?;
    Some(Period::new(What::Down, thing, How::Frozen, since, in_state(known.fact.at)))
}

/// Kubernetes keeps only the latest change of each condition, and the latest exit of each container.
fn outages_of(object: &Object, thing: impl FnOnce() -> ThingId) -> Option<Period> {
    let worst = object
        .conditions
        .iter()
        .filter(|condition| condition.is_bad())
        .min_by_key(|condition| !tells_availability(&condition.name));
    let by_condition = worst.filter(|_| !object.is(&ObjectKind::ReplicaSet)).and_then(|condition| {
        let (what, how) = match &*condition.status.word {
            "Unknown" => (What::Down, How::Unreachable),
            _ if tells_availability(&condition.name) => (What::Down, How::Unready),
            _ => (What::Degraded, How::Unhealthy),
        };
        let period = Period::new(what, ThingId::default(), how, condition.status.time?, in_state(condition.status.at));
        Some(Period { detail: Some(format!("{}={}", condition.name, condition.status.word).into()), ..period })
    });
    let by_exit = object.containers.iter().filter_map(last_exit).max_by_key(|period| period.start);
    let period = match (by_exit, by_condition) {
        (Some(exit), Some(unready)) if exit.end.is_none() => Period {
            start: exit.start.min(unready.start),
            began_earlier: exit.began_earlier && unready.start >= exit.start,
            ..exit
        },
        (exit, unready) => unready.or(exit)?,
    };
    Some(Period { thing: thing(), ..period })
}

fn tells_availability(condition: &str) -> bool {
    matches!(condition, "Ready" | "Available")
}

fn last_exit(container: &Container) -> Option<Period> {
    let exit = container.exit.as_ref().filter(|exit| container.restarts > 0 || exit.word != "0")?;
    let how = match &*exit.word {
        _ if exit.reason == "OOMKilled" => How::Killed,
        "0" | "143" => How::Restarted,
        "137" => How::Killed,
        _ => How::Exited,
    };
    let period = Period::new(What::Down, ThingId::default(), how, exit.time?, in_state(exit.at));
    let is_still_down = container.waiting.is_some() || container.is_ready == Some(false) && !container.is_init;
    let end = (!is_still_down).then(|| container.started.unwrap_or_default().max(period.start));
    Some(Period {
        end,
        count: if is_still_down { container.restarts.max(1).into() } else { 1 },
        began_earlier: is_still_down && container.restarts > 1,
        detail: Some(format!("{} with code {}", container.name, exit.word).into()),
        ..period
    })
}
