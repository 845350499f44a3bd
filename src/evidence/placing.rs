//! Puts a sighting into the system: what it is about, and whom it blames.

use super::clue::{Clue, Course, Exhibit, Form, key};
use super::sighting::{Sighting, add_new};
use crate::base::level::Level;
use crate::extract::meaning;
use crate::model::fact::Place;
use crate::model::object::{ObjectKind, ObjectName};
use crate::model::thing::{Thing, ThingKind};
use crate::model::wire::Endpoint;
use crate::query::systems::Systems;
use crate::system::{Relation, Sureness, System, ThingId};

/// Linux gives each call a port from here on, so such an address where nothing is known to listen is the caller's end.
const FIRST_CLIENT_PORT: u16 = 32_768;

pub fn place(sighting: Sighting, systems: &Systems, system: &mut System) -> (Clue, Exhibit) {
    let Sighting { mut clue, exhibit, lane, about, endpoints, programs, names, backend, .. } = sighting;
    clue.system = systems.of(exhibit.event.source);
    let state = &systems.states[clue.system];
    let writer = system.writer_of(&lane, clue.system, state);
    let (host, at) = (system[writer].host, Place { source: exhibit.event.source, line: exhibit.event.line });
    clue.thing = match about {
        Some(pod) if pod.kind == ThingKind::Pod => system.pod(&pod_name(&pod), None, state),
        Some(thing) => system.thing(&thing, host),
        None if let Some(host) = host.filter(|_| is_about_its_host(&clue, &names, writer, system)) => host,
        None => system.behind_tag(writer),
    };
    clue.sense.is_clients_fault |= is_an_applications_refusal(&clue, &exhibit, system);
    // haproxy raises an alert for each server that it takes out, and carries on.
    if backend.is_some() {
        clue.level = clue.level.min(Some(Level::Error));
    }
    clue.blames.extend(backend.map(|name| (system.backend(&name, host), Sureness::Shown)));
    // A server that turns a client down names its address too.
    let is_call = |called: &&Endpoint| {
        called.port.is_some() || !called.is_ip() || clue.sense.is_symptom || clue.sense.is_unanswered
    };
    for called in endpoints.iter().filter(is_call).collect::<Vec<_>>() {
        let reached = system.resolve(called, host, clue.onset());

        let is_server =
            |thing: ThingId| called.port < Some(FIRST_CLIENT_PORT) || system[thing].thing.kind != ThingKind::Address;
        add_new(
            &mut clue.blames,
            reached.into_iter().filter(|&(thing, _)| thing != writer && Some(thing) != host && is_server(thing)),
        );
    }
    if clue.sense.is_unanswered {
        clue.blames
            .iter()
            .for_each(|&(server, sureness)| system.add_edge(writer, Relation::Calls, server, sureness, Some(at)));
    }
    if clue.form == Form::Message && (clue.sense.complains || clue.is_error()) && !clue.sense.is_exit {
        add_new(&mut clue.blames, named_by(&names, writer, system).into_iter().map(|thing| (thing, Sureness::Assumed)));
    }
    for family in programs.iter().map(|name| system.family(name)).collect::<Vec<_>>() {
        let is_known = |&(thing, _): &(ThingId, Sureness)| system[thing].family == Some(family);
        // The kernel and systemd name the programs that they start, refuse or kill, and call none.
        let calls_none = system.program(writer).is_some_and(|program| matches!(&*program.name, "kernel" | "systemd"));
        if system[writer].family != Some(family) && !calls_none && !clue.blames.iter().any(is_known) {
            clue.blames.push((family, Sureness::Inferred));
        }
    }
    clue.blames.retain(|&(thing, sureness)| sureness == Sureness::Shown || !is_its_client(thing, writer, system));
    clue.blames.sort_by_key(|&(thing, sureness)| {
        let is_vague =
            sureness == Sureness::Assumed || system.is_host(thing) || system[thing].thing.kind == ThingKind::Address;
        is_vague && !clue.sense.is_unanswered
    });
    let own_host = system.host_name(writer).unwrap_or_default();
    add_new(&mut clue.keys.names, names.iter().filter(|name| !own_host.starts_with(*name)).map(|name| key(name)));
    add_new(&mut clue.keys.names, endpoints.iter().map(|called| key(&called.to_string())));
    add_own_resource(&mut clue, system);
    (clue, exhibit)
}

fn is_an_applications_refusal(clue: &Clue, exhibit: &Exhibit, system: &System) -> bool {
    let is_application = system.program(clue.thing).is_none_or(|program| program.name == "gunicorn");
    is_application
        && clue.is_plain_warning()
        && clue.course.count < Course::FEW_RECORDS
        && meaning::tells_of_a_users_slip(&exhibit.words)
}

/// systemd runs the whole host, so a known fault in which it names no unit concerns all that runs there.
fn is_about_its_host(clue: &Clue, names: &[String], writer: ThingId, system: &System) -> bool {
    system[writer].thing.name == "systemd" && clue.rule.is_some() && !clue.sense.is_symptom && names.is_empty()
}

/// A server names the client whose connection it lost or refused, and does not call that client.
fn is_its_client(named: ThingId, writer: ThingId, system: &System) -> bool {
    let programs = system.program(named).zip(system.program(writer));
    programs.is_some_and(|(named, own)| {
        let calls_one_way =
            named.calls.contains(&own.name) && !own.calls.contains(&named.name) && !own.proxy && !named.carries_host;
        let calls_nothing = !named.calls.is_empty() && own.calls.is_empty() && !own.proxy && !own.carries_host;
        (calls_nothing || calls_one_way) && named.name != own.name
    })
}

/// Others speak of a pod, a node or a device by its name.
pub fn add_own_resource(clue: &mut Clue, system: &System) {
    let thing = &system[clue.thing].thing;
    match thing.kind {
        ThingKind::Pod | ThingKind::Device | ThingKind::Claim
            if !clue.is_logged() || clue.sense.is_exit || clue.sense.is_last_word =>
        {
            clue.keys.add_opening_resource(key(thing.short_name()));
        }
        ThingKind::Node if !clue.is_logged() => clue.keys.names.push(key(&thing.name)),
        _ => {}
    }
}

fn pod_name(pod: &Thing) -> ObjectName {
    ObjectName::new(ObjectKind::Pod, pod.short_name(), pod.name.split_once('/').map(|(namespace, _)| namespace))
}

/// The other hosts and services that a complaint names. A pod that it names is its victim, and no culprit.
fn named_by(names: &[String], writer: ThingId, system: &System) -> Vec<ThingId> {
    /// A name that more things answer to singles out none.
    const MOST_NAMESAKES: usize = 3;
    let may_be_culprit = |&thing: &ThingId| {
        let is_service = matches!(system[thing].thing.kind, ThingKind::Service | ThingKind::Unit);
        // A program's own name stands in its locks and accounts, and does not mean its siblings.
        let is_sibling = is_service && system[thing].thing.name == system[writer].thing.name;
        thing != writer && !is_sibling && Some(thing) != system[writer].host && (is_service || system.is_host(thing))
    };
    let answering = |name: &String| {
        let whole = system.answering_to(name);
        if whole.is_empty() { system.answering_to(crate::query::short_host(name)) } else { whole }
    };
    names
        .iter()
        .map(answering)
        .filter(|things| things.len() <= MOST_NAMESAKES)
        .flatten()
        .copied()
        .filter(may_be_culprit)
        .collect()
}
