//! Which marks tell of each thing's life, and what else was going on on its host?

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;

use super::life::{Life, SLOWEST_CHANGE, Signal, WINDING};
use super::{Period, SignsOfLife, Sources};
use crate::base::stamp::{Micros, Span};
use crate::digest::Mark;
use crate::knowledge::programs::Phrase;
use crate::model::change::{Change, How};
use crate::model::thing::{Thing, ThingKind};
use crate::system::{System, ThingId};

/// `upkeep` holds the hosts' own periods and the changes, which explain a start that had no stop.
pub fn periods(sources: &Sources, upkeep: &[Period], system: &mut System) -> Vec<Period> {
    let mut signals: BTreeMap<ThingId, Vec<Signal>> = BTreeMap::new();
    let (programs, mut planned) = (system.programs.clone(), Planned::default());
    let mut subjects: HashMap<u32, ThingId> = HashMap::default();
    for mark in &sources.digest.marks {
        let phrase = mark.phrase.map(|number| programs.phrase(number));
        if mark.change == Change::Teardown {
            planned.add(system[system.writer(mark.lane)].host, Span::at(mark.time), false);
        } else if mark.change == Change::Shutdown {
            planned.add(
                system[system.writer(mark.lane)].host,
                Span::at(mark.time).widened(SLOWEST_CHANGE, WINDING),
                true,
            );
        } else if is_signal(mark.change) {
            let thing = *subjects.entry(mark.number).or_insert_with(|| subject(mark, phrase, system));
            signals.entry(thing).or_default().push(Signal { mark, phrase });
        }
    }
    for period in upkeep {
        let takes_all_down = system.is_host(period.thing) && period.how != How::Command;
        planned.add(system[period.thing].host, period.span(period.start), takes_all_down);
    }
    let mut boots: HashMap<ThingId, Vec<Micros>> = HashMap::default();
    upkeep
        .iter()
        .filter(|period| period.how == How::Booted)
        .for_each(|boot| boots.entry(boot.thing).or_default().push(boot.start));
    planned.by_host.values_mut().for_each(|all| all.sort_by_key(|(span, _)| span.last));
    let system = &*system;
    let live = |(thing, signals): (ThingId, Vec<Signal>)| {
        let logs_its_stop = system.program(thing).is_some_and(|program| program.logs_its_stop())
            && system[thing].thing.kind != ThingKind::Pod;
        let planned = system[thing].host.and_then(|host| planned.by_host.get(&host)).map_or(&[][..], Vec::as_slice);
        let signs = SignsOfLife::of(thing, system, sources);
        let with_siblings = SignsOfLife::in_lanes(&system.lanes_that_may_be_of(thing), sources);
        let boots = system[thing].host.and_then(|host| boots.get(&host)).map_or(&[][..], Vec::as_slice);
        let is_daemon = system.program(thing).is_some() || signs.has_run_long();
        Life {
            thing,
            signs,
            with_siblings,
            logs_its_stop,
            is_daemon,
            has_exits: signals.iter().any(|signal| signal.mark.change == Change::Exit),
            is_node: system.is_host(thing),
            boots,
            planned,
            periods: Vec::new(),
            last_start: None,
            last_own_word: None,
        }
        .told_by(&signals)
    };
    signals.into_par_iter().flat_map_iter(live).collect()
}

fn is_signal(change: Change) -> bool {
    use Change::{
        DefragEnd, DefragStart, Degraded, Down, Exit, GivenUp, Listens, NewPid, Ready, Recovery, Start, Stop, Stopped,
        UnitFailed, Up,
    };
    matches!(
        change,
        Start
            | Ready
            | Listens
            | Stop
            | Stopped
            | Exit
            | UnitFailed
            | GivenUp
            | Recovery
            | NewPid
            | Down
            | Degraded
            | Up
            | DefragStart
            | DefragEnd
    )
}

fn subject(mark: &Mark, phrase: Option<&Phrase>, system: &mut System) -> ThingId {
    let writer = system.writer(mark.lane);
    let Some((kind, name)) = phrase.and_then(|phrase| phrase.kind).zip(mark.subject.as_deref()) else { return writer };
    // Peers know each other by IDs, which are aliases where the bundles tell whose they are.
    if let Some(&member) = system.answering_to(name).first().filter(|_| name.contains(' ')) {
        return member;
    }
    // A monitor speaks of daemons on other hosts.
    let is_hearsay = kind == ThingKind::Service && matches!(mark.change, Change::Down | Change::Up);
    system.thing(&Thing::new(kind, name), system[writer].host.filter(|_| !is_hearsay))
}

/// When someone was at work on each host, and whether the whole host was going down or coming up then.
#[derive(Default)]
struct Planned {
    by_host: HashMap<ThingId, Vec<(Span, bool)>>,
}

impl Planned {
    fn add(&mut self, host: Option<ThingId>, span: Span, takes_all_down: bool) {
        host.into_iter().for_each(|host| self.by_host.entry(host).or_default().push((span, takes_all_down)));
    }
}
