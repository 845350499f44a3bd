//! What changed around a failure: starts, exits, elections, leases, defragmentation, and services falling silent.

use std::sync::Arc;

use foldhash::HashSet;

use super::digest::{Digest, Lane, Mark};
use super::histogram::Histogram;
use crate::base::error::Result;
use crate::base::stamp::{Micros, SECOND};
use crate::base::text::regex;
use crate::extract::change::Change;
use crate::query::{Catalog, Event, Span};

/// One start or exit is often logged in several lines, within this.
const ONE_CHANGE: Micros = 2 * SECOND;
/// A busy service can pause for a few seconds with nothing wrong.
const SHORTEST_SILENCE: Micros = 8 * SECOND;
/// At its usual rate the lane would have written so many records, which chance does not explain.
const MISSED_RECORDS: f64 = 30.0;
/// A lane that pauses more often than this, or for a third of its time, works in bursts.
const MOST_SILENCES: usize = 4;
const SILENT_ONE_PART_IN: Micros = 3;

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
        let recent = changes.iter().rev().take_while(|known| mark.time - known.time <= ONE_CHANGE);
        let same = |known: &Changed| {
            known.change == mark.change && known.event.host == event.host && known.event.service == event.service
        };
        let is_repeat = match election(event).filter(|_| mark.change == Change::Election) {
            Some(outcome) => !terms.insert(outcome),
            None => { recent }.any(same),
        };
        if !is_repeat {
            changes.push(Changed { change: mark.change, time: mark.time, event: event.clone() });
        }
    }
    Ok(changes)
}

/// The term and the winner of the election that an event reports.
pub fn election(event: &Event) -> Option<(u64, String)> {
    let won = regex!(
        r"(?:([0-9a-f]{1,16}) became leader|(?:elected leader|changed leader from [0-9a-f]+ to) ([0-9a-f]{1,16})) at term ([0-9]+)"
    );
    let found = won.captures(&event.text)?;
    Some((found[3].parse().ok()?, found.get(1).or(found.get(2))?.as_str().to_owned()))
}

/// Pauses that are many times a lane's usual longest, in lanes that are active most of the time.
pub fn silences(digest: &Digest) -> Vec<Silence> {
    let mut silences = Vec::new();
    for Lane { name, activity, .. } in &digest.lanes {
        let pauses = unusual_pauses(activity).into_iter();
        silences.extend(pauses.map(|span| Silence { host: name.host.clone(), service: name.service.clone(), span }));
    }
    silences.sort_by_key(|silence| silence.span.first);
    silences
}

fn unusual_pauses(activity: &Histogram) -> Vec<Span> {
    let (bursts, Some(span)) = (activity.bursts(0), activity.span()) else { return Vec::new() };
    let rate = activity.count() as f64 / span.length().max(1) as f64;
    let long: Vec<Span> = bursts
        .windows(2)
        .map(|pair| Span { first: pair[0].span.last, last: pair[1].span.first })
        .filter(|pause| pause.length() >= SHORTEST_SILENCE && pause.length() as f64 * rate >= MISSED_RECORDS)
        .collect();
    let silent: Micros = long.iter().map(|pause| pause.length()).sum();
    let is_bursty_by_nature = long.len() > MOST_SILENCES || silent >= span.length() / SILENT_ONE_PART_IN;
    if is_bursty_by_nature { Vec::new() } else { long }
}
