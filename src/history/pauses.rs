//! A proxy misses a juju unit or a cluster's node for as long as someone has it paused or in standby.

use foldhash::HashMap;

use super::Period;
use crate::base::stamp::{MINUTE, Micros};
use crate::base::text::regex;
use crate::extract::change::PAUSE_ACTION;
use crate::model::change::How;
use crate::model::thing::ThingKind;
use crate::system::System;

/// The action has stopped the unit's services, and the proxy has noticed, within this of the charm's saying so.
const PAUSING: Micros = 2 * MINUTE;

/// A unit that stays away for longer than an upgrade takes was forgotten, or did not come back when it was resumed.
const LONGEST_PAUSE: Micros = 30 * MINUTE;

pub fn excuse_paused_units(system: &System, changes: &[Period], outages: &mut [Period]) {
    let mut pauses: HashMap<String, Vec<Micros>> = HashMap::default();
    for (server, time) in changes.iter().filter_map(|change| Some((paused_server(change, system)?, change.start))) {
        pauses.entry(server).or_default().push(time);
    }
    let is_soon_over = |outage: &&mut Period| outage.end.is_some_and(|end| end - outage.start <= LONGEST_PAUSE);
    for outage in outages.iter_mut().filter(|outage| outage.how == How::Unreachable).filter(is_soon_over) {
        let thing = &system[outage.thing].thing;
        let server = thing.name.split_once('/').filter(|_| thing.kind == ThingKind::Backend);
        let own = server.and_then(|(_pool, server)| pauses.get(server));
        if own.into_iter().flatten().any(|pause| (outage.start - pause).abs() <= PAUSING) {
            outage.how = How::Stopped;
        }
    }
}

/// The name by which a proxy knows what a change takes out of service.
fn paused_server(change: &Period, system: &System) -> Option<String> {
    let detail = change.detail.as_deref()?;
    if detail == PAUSE_ACTION {
        // The OpenStack charms call the server of the unit `cinder/0` `cinder-0`.
        return Some(system[change.thing].thing.name.replace('/', "-"));
    }
    let standby = regex!(r"\b(?:pcs|crm) (?:node|cluster) standby(?: (\w[\w.-]*))?").captures(detail)?;
    standby.get(1).map(|node| node.as_str()).or(system.host_name(change.thing)).map(str::to_owned)
}
