//! What changed around a failure: starts, exits, elections, leases, defragmentation, and services falling silent.

use std::sync::Arc;

use foldhash::HashSet;

use super::digest::{Digest, Mark};
use crate::error::Result;
use crate::extract::change::Change;
use crate::query::{Catalog, Event, Span};
use crate::stamp::{Micros, SECOND};

pub struct Changed {
    pub change: Change,
    pub time: Micros,
    pub event: Event,
}

/// A service that is normally busy wrote nothing.
#[derive(Clone)]
pub struct Silence {
    pub host: Option<Arc<str>>,
    pub service: Arc<str>,
    pub span: Span,
}

pub fn is_change(mark: &Mark) -> bool {
    use Change::{DefragEnd, DefragStart, Election, Exit, LeaseAcquired, LeaseLost, Recovery, Shutdown, Start};
    matches!(
        mark.change,
        Start | Exit | Recovery | Election | LeaseLost | LeaseAcquired | DefragStart | DefragEnd | Shutdown
    )
}

/// Reads the marked records, in time order. What one service says twice within moments is one change, and so is an
/// election, which every member reports.
pub fn fetch(catalog: &Catalog, marks: &[Mark]) -> Result<Vec<Changed>> {
    let events = catalog.fetch(marks.iter().map(|mark| mark.at))?;
    let mut changes: Vec<Changed> = Vec::new();
    let mut terms = HashSet::default();
    for (mark, event) in marks.iter().filter_map(|mark| Some((mark, events.get(&mark.at)?))) {
        let recent = changes.iter().rev().take_while(|known| mark.time - known.time <= 2 * SECOND);
        let same = |known: &Changed| {
            known.change == mark.change && known.event.host == event.host && known.event.service == event.service
        };
        let is_repeat = match super::etcd::election(event).filter(|_| mark.change == Change::Election) {
            Some(election) => !terms.insert(election),
            None => { recent }.any(same),
        };
        if !is_repeat {
            changes.push(Changed { change: mark.change, time: mark.time, event: event.clone() });
        }
    }
    Ok(changes)
}

/// Pauses that are many times a lane's usual longest, in lanes that are active most of the time.
pub fn silences(digest: &Digest) -> Vec<Silence> {
    let mut silences = Vec::new();
    for lane in &digest.lanes {
        let (bursts, Some(span)) = (lane.activity.bursts(0), lane.activity.span()) else { continue };
        let pauses: Vec<Span> =
            bursts.windows(2).map(|pair| Span { first: pair[0].span.last, last: pair[1].span.first }).collect();
        let rate = lane.activity.count() as f64 / span.length().max(1) as f64;
        let is_long = |pause: &&Span| pause.length() >= 8 * SECOND && pause.length() as f64 * rate >= 30.0;
        let long: Vec<&Span> = pauses.iter().filter(is_long).collect();
        // A lane that pauses often is bursty by nature.
        if long.len() <= 4 && long.iter().map(|pause| pause.length()).sum::<Micros>() < span.length() / 3 {
            silences.extend(long.into_iter().map(|&span| Silence {
                host: lane.name.host.clone(),
                service: lane.name.service.clone(),
                span,
            }));
        }
    }
    silences.sort_by_key(|silence| silence.span.first);
    silences
}
