//! For how long did a stoppage hold? A pause, a lock or an alarm is logged once, and its victims may complain hours later.

use rayon::prelude::*;

use super::clue::{Clue, Form};
use super::{Evidence, Sources};
use crate::base::error::Result;
use crate::base::limits::STOPPAGES;
use crate::base::stamp::{HOUR, Micros, SECOND, Span};
use crate::digest::lane_of;
use crate::format::Record;
use crate::history::Period;
use crate::knowledge::rules::Rule;
use crate::model::change::How;
use crate::query::{Event, Filter, Placed};
use crate::system::{System, ThingId};

/// Not every end is logged, and what has harmed nobody by then is no likelier a cause than anything else.
const LONGEST_HOLD: Micros = 6 * HOUR;
/// Most stoppages end soon, so their log is read only a little ahead.
const BLOCKS_AT_ONCE: usize = 4;

pub fn mark(evidence: &mut Evidence, sources: Sources, periods: &[Period], system: &System) -> Result<()> {
    let stoppage = |(clue, exhibit): (&'_ mut Clue, _)| {
        let rule = &sources.rules.all()[clue.rule?];
        let is_new = clue.form == Form::Message && !clue.course.is_steady && !clue.sense.is_side_effect;
        Some((clue.course.span.filter(|_| rule.is_stoppage() && is_new)?, rule, exhibit))
    };
    let all = evidence.clues.iter_mut().zip(&evidence.exhibits);
    let mut found: Vec<_> = all.filter_map(|(clue, exhibit)| Some((stoppage((clue, exhibit))?, clue))).collect();
    found.sort_by_key(|((logged, ..), _)| std::cmp::Reverse(logged.first));
    let opens: Vec<_> = found.iter().map(|((logged, ..), clue)| (clue.rule, clue.thing, logged.first)).collect();
    found.retain(|((logged, ..), clue)| !is_told_again(clue, logged.first, &opens));
    STOPPAGES.cut(&mut found, &sources.catalog.notices);
    found.into_par_iter().try_for_each(|((logged, rule, exhibit), clue)| {
        let longest = Span::at(logged.last).widened(0, LONGEST_HOLD);
        let restart = next_restart(clue, longest, periods, system).into_iter().chain(clue.course.mended);
        let end = said_to_end(sources, rule, &exhibit.event, longest)?.into_iter().chain(restart).min();
        clue.course.held = Some(Span { last: end.unwrap_or(longest.last), ..logged });
        clue.course.never_ended = end.is_none() && rule.has_logged_end();
        clue.course.is_ongoing |= clue.course.never_ended && (clue.is_error() || clue.sense.is_grave);
        // Each backup may pause a server. The one that never lets go is no everyday event.
        if end.is_none() && clue.course.bursts.last().is_none_or(|&last| logged.contains(last)) {
            (clue.course.is_stray, clue.course.first_ever) = (false, Some(logged.first));
        }
        Ok(())
    })
}

/// One stoppage is told in several lines, of which the first says why. `all` have the latest first.
fn is_told_again(clue: &Clue, time: Micros, all: &[(Option<usize>, ThingId, Micros)]) -> bool {
    let earlier = all[all.partition_point(|&(.., other)| other >= time)..].iter();
    let mut just_before = earlier.take_while(|&&(.., other)| time - other <= SECOND);
    just_before.any(|&(rule, thing, _)| rule == clue.rule && thing == clue.thing)
}

fn next_restart(clue: &Clue, within: Span, periods: &[Period], system: &System) -> Option<Micros> {
    let starts_anew = |period: &&Period| {
        let is_own = period.thing == clue.thing || Some(period.thing) == system[clue.thing].host;
        let is_restart = matches!(period.how, How::Stopped | How::Restarted | How::Rebooted) || period.how.is_exit();
        is_own && is_restart
    };
    let later = &periods[periods.partition_point(|period| period.start < within.first)..];
    let restart = later.iter().take_while(|period| period.start <= within.last).find(starts_anew);
    restart.map(|period| period.start)
}

fn said_to_end(sources: Sources, rule: &Rule, first: &Event, within: Span) -> Result<Option<Micros>> {
    let Sources { catalog, digest, .. } = sources;
    let lane = digest.lane_numbers.get(&lane_of(catalog.source(first.source), first));
    let Some(&lane) = lane.filter(|_| rule.has_logged_end()) else { return Ok(None) };
    let filter = Filter::default().within(within);
    let mut blocks = catalog.blocks(&filter);
    blocks.retain(|at| digest.lanes[lane as usize].sources.contains(&at.source));
    blocks.sort_by_key(|&at| catalog.block_span(at).map(|span| span.first));
    let holds_its_end = first.with_record(|record| Some(rule.end_of(&record.message())));
    let Some(holds_its_end) = holds_its_end else { return Ok(None) };
    let ending = |record: &Record, placed: Placed| {
        placed.at.time.filter(|_| holds_its_end(record.text) && !rule.matches(&record.message()))
    };
    for next in blocks.chunks(BLOCKS_AT_ONCE) {
        if let Some(end) = catalog.scan(next, &filter, &holds_its_end, ending)?.into_iter().min() {
            return Ok(Some(end));
        }
    }
    Ok(None)
}
