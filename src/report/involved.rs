//! Which lanes does an incident show in, and which of a lane's errors belong to any incident?

use foldhash::{HashMap, HashSet};

use crate::analysis::digest::{Digest, LaneName, Tally};
use crate::analysis::histogram::Cell;
use crate::base::level::Level;
use crate::diagnose::{self, Diagnosis, Verdict};
use crate::extract::program;
use crate::model::evidence::{Clue, Form};
use crate::model::thing::{Thing, ThingKind};

/// The programs whose logs say how a machine itself is doing.
const MACHINE_LOGS: [&str; 2] = ["kubelet", "kernel"];

/// The warnings and errors of a lane that are neither steady, nor harmless, nor to be expected.
#[derive(Clone, Default)]
pub struct Notable {
    pub warnings: Vec<Cell>,
    pub errors: Vec<Cell>,
}

/// Those of the thing at fault, then those of the chain, then those of the other effects.
pub fn lanes(digest: &Digest, clues: &[Clue], incident: &diagnose::Incident) -> Vec<u32> {
    let numbered = || (0..).zip(digest.lanes.iter().map(|lane| &lane.name));
    let root = &clues[incident.chain[0]];
    let at_fault = numbered().filter(|(_, lane)| incident.subject.iter().any(|thing| is_log_of(thing, lane, root)));
    let in_order = incident.chain.iter().chain(&incident.clues).map(|&number| &clues[number]);
    let writing = in_order.flat_map(|clue| numbered().filter(|(_, lane)| wrote(lane, clue)));
    let mut seen = HashSet::default();
    at_fault.chain(writing).map(|(number, _)| number).filter(|&number| seen.insert(number)).collect()
}

fn wrote(lane: &LaneName, clue: &Clue) -> bool {
    let writer = &clue.writer;
    lane.service == writer.service && lane.host == writer.host && (writer.pod.is_none() || lane.pod == writer.pod)
}

fn is_log_of(thing: &Thing, lane: &LaneName, root: &Clue) -> bool {
    let is_on_its_host = || match &root.target_hosts[..] {
        named @ [_, ..] if root.targets.contains(&thing.name) => {
            lane.host.as_ref().is_some_and(|host| named.contains(host))
        }
        _ => root.targets.contains(&thing.name) || lane.host == root.writer.host,
    };
    match thing.kind {
        ThingKind::Pod => lane.pod.as_deref().is_some_and(|pod| pod == thing.name || pod == thing.short_name()),
        ThingKind::Service | ThingKind::Unit => program::are_same(&thing.name, &lane.service) && is_on_its_host(),
        ThingKind::JujuUnit => *lane.service == format!("unit-{}", thing.name.replace('/', "-")),
        ThingKind::Node => lane.host.as_deref() == Some(&thing.name) && MACHINE_LOGS.contains(&&*lane.service),
        _ => false,
    }
}

pub fn notable(digest: &Digest, clues: &[Clue], diagnosis: &Diagnosis) -> Vec<Notable> {
    let mut by_signature: HashMap<u64, Vec<&Clue>> = HashMap::default();
    for incident in diagnosis.incidents.iter().filter(|incident| !matches!(incident.verdict, Verdict::Expected(_))) {
        let stands_out = |number: &&usize| clues[**number].form != Form::Background || incident.chain.contains(number);
        for clue in incident.clues.iter().filter(stands_out).map(|&number| &clues[number]) {
            clue.signature.into_iter().for_each(|id| by_signature.entry(id).or_default().push(clue));
        }
    }
    let mut lanes = vec![Notable::default(); digest.lanes.len()];
    for tally in &digest.tallies {
        add_episodes(digest, tally, by_signature.get(&tally.id).map_or(&[], Vec::as_slice), &mut lanes);
    }
    lanes
}

fn add_episodes(digest: &Digest, tally: &Tally, episodes: &[&Clue], lanes: &mut [Notable]) {
    for (&number, track) in &tally.tracks {
        let own: Vec<_> =
            episodes.iter().filter(|clue| wrote(digest.lane(number), clue)).filter_map(|clue| clue.span).collect();
        let lane = &mut lanes[number as usize];
        let cells = if tally.level == Level::Warn { &mut lane.warnings } else { &mut lane.errors };
        cells.extend(track.times.cells().filter(|cell| own.iter().any(|span| span.overlaps(cell.span))));
    }
}
