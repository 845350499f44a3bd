//! Which record shows that an incident is over?

use super::inquiry::Inquiry;
use crate::base::error::Result;
use crate::base::stamp::{MINUTE, Micros, Span};
use crate::diagnose;
use crate::evidence::clue::{Clue, Exhibit, Form};
use crate::evidence::records;
use crate::history::Period;
use crate::query::{Event, Filter, Query};

/// A success that comes later than this after the last failure says little of when it was over.
const RECOVERY_WITHIN: Micros = 5 * MINUTE;

/// That of the thing at fault, or of the one that gave up on it.
pub fn last_outage<'i>(
    inquiry: &'i Inquiry,
    found: &diagnose::Incident,
    shown: &[(&Clue, &Exhibit)],
) -> Option<&'i Period> {
    let own = shown.iter().filter(|(clue, _)| found.subject.contains(&clue.thing) || clue.thing == shown[0].0.thing);
    let outages = own.filter_map(|(_, exhibit)| Some(&inquiry.periods[exhibit.period?]));
    outages.filter(|outage| outage.ended_by.is_some()).max_by_key(|outage| outage.ended_by)
}

/// The end of the outage of the thing at fault, or else the first success in a log that had failed requests.
pub fn record(inquiry: &Inquiry, found: &diagnose::Incident, shown: &[(&Clue, &Exhibit)]) -> Result<Option<Event>> {
    if let Some(end) = last_outage(inquiry, found, shown).and_then(|outage| outage.ended_by) {
        return Ok(records::at(inquiry.catalog, [end])?.remove(&end));
    }
    let answers = shown.iter().filter(|(clue, _)| matches!(clue.form, Form::Answer(500..)));
    let Some((last, exhibit)) = answers
        .max_by_key(|(clue, _)| (clue.thing == found.subject[0], clue.course.count))
        .and_then(|(_, exhibit)| Some((found.span?.last, exhibit)))
    else {
        return Ok(None);
    };
    let after = Filter::default().within(Span::at(last + 1).widened(0, RECOVERY_WITHIN));
    let mut blocks = inquiry.catalog.blocks(&after);
    blocks.retain(|at| inquiry.catalog.source(at.source).family == inquiry.catalog.source(exhibit.event.source).family);
    let call = |event: &Event| {
        let request = event.detail().http?;
        let mut path = Vec::new();
        crate::extract::mask::path(request.path?.as_bytes(), &mut path);
        Some((request.method, path, request.status? < 400))
    };
    let success = call(&exhibit.event).map(|(method, path, _)| (method, path, true));
    let shows_it =
        |event: &Result<Event>| event.as_ref().map_or(true, |event| success.is_some() && call(event) == success);
    Query::new(inquiry.catalog, &after).events_in(blocks).find(shows_it).transpose()
}
