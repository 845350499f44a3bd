//! What does it mean that a proxy took a server out? Its line and the rest of its pool tell.

use foldhash::HashMap;

use super::clue::{Clue, Exhibit, Form};
use super::sighting::Reader;
use crate::base::stamp::{MINUTE, Micros};
use crate::base::text::regex;
use crate::model::thing::ThingKind;
use crate::system::System;

/// A server is replaced or worked on within this.
const LONGEST_TURN: Micros = 5 * MINUTE;

/// Gives a server's outage the rule of the proxy's line. `None` where that line is harmless, as of a standby.
pub fn as_the_proxy_tells(
    mut clue: Clue,
    exhibit: Exhibit,
    reader: Reader,
    system: &System,
) -> Option<(Clue, Exhibit)> {
    if system[clue.thing].thing.kind != ThingKind::Backend {
        return Some((clue, exhibit));
    }
    let rule = exhibit.event.with_record(|record| reader.rule_of(&exhibit.event, record));
    clue.rule = rule.filter(|rule| rule.symptom).map(|rule| reader.rules.position(rule));
    rule.is_none_or(|rule| !rule.harmless).then_some((clue, exhibit))
}

/// Marks the servers that were out once, briefly, and while all the others served.
pub fn mark_turns(clues: &mut [Clue], exhibits: &[Exhibit], system: &System) {
    let mut pools: HashMap<_, Vec<usize>> = HashMap::default();
    for (number, clue) in clues.iter().enumerate() {
        let server = &system[clue.thing];
        if matches!(clue.form, Form::Outage(_)) && server.thing.kind == ThingKind::Backend {
            pools.entry((server.host, server.thing.name.split('/').next())).or_default().push(number);
        }
    }
    for outages in pools.values_mut() {
        outages.sort_by_key(|&number| clues[number].onset());
        if take_turns(outages.iter().map(|&number| (&clues[number], &exhibits[number]))) {
            outages.iter().for_each(|&number| clues[number].sense.is_its_turn_out = true);
        }
    }
}

/// `outages` are those of one pool, in order.
fn take_turns<'c>(mut outages: impl Iterator<Item = (&'c Clue, &'c Exhibit)>) -> bool {
    let (mut servers, mut back) = (foldhash::HashSet::default(), Micros::MIN);
    outages.all(|(outage, exhibit)| {
        let Some(span) = outage.course.span.filter(|_| !outage.course.is_ongoing) else { return false };
        let leaves_others = regex!(r"(?-u)\. [1-9]\d* active and ").is_match(&exhibit.event.text);
        let is_alone = std::mem::replace(&mut back, span.last) <= span.first;
        leaves_others && is_alone && span.length() <= LONGEST_TURN && servers.insert(outage.thing)
    })
}
