//! What is the next step? A real one or none, and never a request for a log that the bundles hold.

use std::collections::BTreeSet;

use super::inquiry::Inquiry;
use super::title::name;
use crate::base::stamp::MINUTE;
use crate::base::text::listed;
use crate::diagnose::{self, Confidence};
use crate::evidence::clue::{Clue, Form};
use crate::evidence::cluster::Trouble;
use crate::extract::meaning;
use crate::knowledge::rules::Rule;
use crate::model::thing::{Thing, ThingKind};
use crate::system::{System, ThingId};

pub fn next(inquiry: &Inquiry, incident: &diagnose::Incident, rule: Option<&Rule>) -> Option<String> {
    let steps = [towards_the_cause(inquiry, incident, rule), manual_start(inquiry, incident)];
    steps.into_iter().flatten().reduce(|first, then| format!("{first} {then}"))
}

/// Mending the cause does not bring back a unit that systemd has given up on.
fn manual_start(inquiry: &Inquiry, incident: &diagnose::Incident) -> Option<String> {
    let periods =
        incident.clues.iter().filter_map(|&clue| Some(&inquiry.periods[inquiry.evidence.exhibits[clue].period?]));
    let unit = periods.into_iter().find(|outage| outage.was_given_up && outage.end.is_none())?.thing;
    Some(format!("systemd has given up restarting {}, so start it by hand afterwards.", name(&inquiry.system, unit)))
}

fn towards_the_cause(inquiry: &Inquiry, incident: &diagnose::Incident, rule: Option<&Rule>) -> Option<String> {
    let (cause, system) = (&inquiry.evidence.clues[incident.cause()], &inquiry.system);
    let advice = rule.map(|rule| rule.next.clone()).filter(|advice| !advice.is_empty());
    if incident.confidence != Confidence::Unknown {
        return advice;
    }
    let wanted = match cause.form {
        Form::Trouble(Trouble::NoAddress) if system[cause.thing].thing.kind == ThingKind::Resource => {
            Some("the output of `kubectl get ingressclass`, and the ingress controller's log".to_owned())
        }
        Form::Trouble(Trouble::NoAddress) => Some("the log of the controller that makes load balancers".to_owned()),
        Form::Unfinished(operation) => Some(operation.log_to_ask_for().to_owned()),
        _ if meaning::misses_a_reply(&inquiry.evidence.exhibits[incident.cause()].words) => None,
        _ if meaning::is_unresolved(&inquiry.evidence.exhibits[incident.cause()].words) => {
            Some("the log of the DNS server that it uses, and the rules that let its queries out".to_owned())
                .filter(|_| !has_a_resolvers_log(system))
        }
        _ => missing_log(cause, incident.subject[0], system),
    };
    let request = own_network(inquiry, incident).or(wanted.map(|wanted| format!("Ask for {wanted}.")));
    Some(
        [Some("The logs do not show why.".to_owned()), request.or(advice)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" "),
    )
}

/// Servers that have nothing in common seldom fail at one moment.
fn own_network(inquiry: &Inquiry, incident: &diagnose::Incident) -> Option<String> {
    const SEVERAL_SERVERS: usize = 3;
    let (clues, system) = (&inquiry.evidence.clues, &inquiry.system);
    let (host, began) = system[clues[incident.cause()].thing].host.zip(clues[incident.cause()].onset())?;
    let misses_one = |clue: &&Clue| {
        let is_just_then = clue.onset().is_some_and(|onset| (onset - began).abs() <= MINUTE);
        clue.sense.is_unanswered && !clue.sense.is_refused && system[clue.thing].host == Some(host) && is_just_then
    };
    let callers = incident.clues.iter().map(|&number| &clues[number]).filter(misses_one);
    let missed =
        callers.filter_map(|clue| Some(clue.blames.first()?.0)).filter(|&server| system[server].host != Some(host));
    let names: BTreeSet<&str> =
        missed.map(|server| &*system[system[server].family.unwrap_or(server)].thing.name).collect();
    let host = system.host_name(host).filter(|_| names.len() >= SEVERAL_SERVERS)?;
    Some(format!(
        "{host} lost {} within a minute, so check its own network, and what those share.",
        listed(names, SEVERAL_SERVERS)
    ))
}

fn has_a_resolvers_log(system: &System) -> bool {
    system.writers().any(|writer| system.program(writer).is_some_and(|program| program.name == "dns"))
}

fn missing_log(cause: &Clue, culprit: ThingId, system: &System) -> Option<String> {
    let (thing, has_log) = (&system[culprit].thing, system.has_log(culprit));
    let on_host = |programs: &[&str]| {
        let host = system[culprit].host?;
        let lacking = programs
            .iter()
            .filter(|program| !system.instances(program, host).iter().any(|&known| system.has_log(known)));
        let lacking: Vec<String> = lacking.map(|program| format!("the {program}'s log")).collect();
        (!lacking.is_empty())
            .then(|| format!("{} from {}", lacking.join(" and "), system.host_name(host).unwrap_or("its host")))
    };
    match thing.kind {
        ThingKind::Pod if !has_log && cause.form == Form::Trouble(Trouble::KeepsExiting) => {
            Some(kubectl("logs --previous", thing))
        }
        ThingKind::Pod if !has_log && cause.is_exit() => Some(kubectl("logs", thing)),
        ThingKind::Pod if !has_log => Some(kubectl("describe pod", thing)),
        ThingKind::Pod => None,
        ThingKind::Node => on_host(&["kubelet", "kernel"]),
        ThingKind::Unit if !has_log => Some(format!("the output of `journalctl -u {}`", thing.name)),
        ThingKind::JujuUnit if !has_log => Some(format!("the output of `juju debug-log --replay -i {}`", thing.name)),
        ThingKind::Address => Some(format!("the log of the program that should listen at {}", name(system, culprit))),
        ThingKind::Service if !has_log => Some(format!("the log of {}", name(system, culprit))),
        _ if matches!(cause.form, Form::Outage(_)) => on_host(&["kernel"]),
        _ => None,
    }
}

fn kubectl(command: &str, pod: &Thing) -> String {
    let namespace = pod.name.split_once('/').map_or(String::new(), |(namespace, _)| format!("-n {namespace} "));
    format!("the output of `kubectl {namespace}{command} {}`", pod.short_name())
}
