//! An error often names only its request. The request's other records say what it worked on, who made it, how it ended, and at debug why.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::clue::{Clue, Course, Form, key};
use super::sighting::{Reader, Sighting, add_new, resource_key};
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::limits::FAILED_REQUESTS;
use crate::base::text::{self, front};
use crate::extract::id::{self, Id};
use crate::extract::links::Links;
use crate::extract::things;
use crate::format::Record;
use crate::model::thing::{Thing, ThingKind};
use crate::query::{Event, Filter, Placed};

/// A request that names more things than this is a listing, and works on none of them.
const THINGS_OF_ONE_REQUEST: usize = 4;
/// What a record is about stands at its start. Later come dumps of other objects.
const READ_BYTES: usize = 240;

#[derive(Default)]
struct Context {
    things: Vec<Thing>,
    callers: Vec<Id>,
    /// What its own service answered last.
    status: Option<u16>,
    /// Its debug records that a rule knows for a fault.
    reasons: Vec<Event>,
}

fn own_request(sighting: &Sighting) -> Option<Id> {
    let clue = &sighting.clue;
    let has_failed =
        (clue.is_error() || clue.sense.has_traceback || clue.sense.gives_reason) && clue.form == Form::Message;
    (has_failed && !clue.keys.user_requests.is_empty()).then_some(())?;
    sighting.exhibit.event.with_record(|record| Links::of(record).own)
}

/// Returns the known reasons that the failed requests logged at debug, which no summary holds.
pub fn add_context(reader: Reader, sightings: &mut [Sighting]) -> Result<Vec<Sighting>> {
    let mut failed: Vec<_> =
        sightings.iter_mut().filter_map(|sighting| Some((own_request(sighting)?, sighting))).collect();
    failed.sort_by_key(|(_, sighting)| (!sighting.clue.is_error(), std::cmp::Reverse(sighting.clue.onset())));
    FAILED_REQUESTS.cut(&mut failed, &reader.catalog.notices);
    // Debug records are most of a request, and a reason among them counts only where a rule traces the failure to it.
    let known = failed.iter().filter(|(_, sighting)| sighting.clue.rule.is_some()).map(|(id, _)| *id).collect();
    let contexts = read(reader, failed.iter().map(|(id, _)| *id).collect(), known)?;
    let mut reasons = BTreeMap::new();
    for (context, Sighting { clue, exhibit, .. }) in
        failed.into_iter().filter_map(|(id, sighting)| Some((contexts.get(&id)?, sighting)))
    {
        let (keys, things) =
            (&mut clue.keys, if context.things.len() <= THINGS_OF_ONE_REQUEST { &context.things[..] } else { &[] });
        let resources: Vec<_> =
            things.iter().filter_map(resource_key).filter(|thing| !keys.opening_resources().contains(thing)).collect();
        keys.requests.splice(keys.opening.0..keys.opening.0, context.callers.iter().map(|id| key(id.uuid())));
        keys.resources.splice(keys.opening.1..keys.opening.1, resources.iter().copied());
        keys.opening = (keys.opening.0 + context.callers.len(), keys.opening.1 + resources.len());
        add_new(&mut exhibit.mentions, things.iter().cloned());
        // An error that was got over did not fail its request. Only 202 leaves work to be done after the answer.
        let has_succeeded = context.status.is_some_and(|status| status < 400 && status != 202);
        if has_succeeded && clue.sense.is_unanswered {
            keys.user_requests.clear();
        }
        clue.sense.is_side_effect |= has_succeeded && !clue.is_error() && clue.sense.retries;
        clue.sense.is_clients_fault |= context.status.is_some_and(|status| was_turned_down(clue, status));
        // Of the reasons of several attempts, only the last ends the request.
        let last = context.reasons.iter().filter(|event| event.time <= clue.onset()).max_by_key(|event| event.order());
        reasons.extend(last.map(|event| (event.order(), event)));
    }
    Ok(reasons.into_values().filter_map(|event| reader.read(event, Course::once(event.time))).collect())
}

/// Services answer 4xx for their own faults too. So an error is the client's only if it came once and of what was sent, or
/// a few times and says no more than a 404 does.
fn was_turned_down(clue: &Clue, status: u16) -> bool {
    let is_of_the_content = matches!(status, 400 | 413 | 415 | 422) && clue.is_lone() && !clue.sense.is_symptom;
    let is_only_not_found =
        status == 404 && clue.course.count < Course::FEW_RECORDS && !clue.sense.is_symptom && !clue.sense.gives_reason;
    (400..500).contains(&status)
        && (!clue.is_error() || (is_of_the_content || is_only_not_found) && !clue.sense.has_traceback)
}

fn known_reason_at_debug(reader: Reader, record: &Record, placed: Placed) -> Option<Event> {
    (record.level == Some(Level::Debug)).then_some(())?;
    let rule = reader.rules.naming(&text::decode(front(record.lines[0], READ_BYTES)), record.level)?;
    (rule.is_sought_below_warn() && !rule.symptom).then_some(())?;
    Some(Event::new(record, placed)).filter(|event| reader.rule_of(event, record).is_some())
}

fn read(reader: Reader, ids: HashSet<Id>, known: HashSet<Id>) -> Result<HashMap<Id, Context>> {
    let catalog = reader.catalog;
    let mut keys: Vec<_> = ids.iter().filter_map(|id| id::key(id.uuid().as_bytes())).collect();
    keys.sort_unstable();
    let names_one = |bytes: &[u8]| id::has_uuid_with_key(bytes, &keys);
    let about = |record: &Record, placed: Placed| {
        Id::all_in(front(record.text, 4 * READ_BYTES)).iter().any(|(_, id)| ids.contains(id)).then_some(())?;
        let links = Links::of(record);
        let callee = links.callees.iter().map(|(id, _)| *id).find(|id| ids.contains(id));
        let request = callee.or(links.own.filter(|own| ids.contains(own)))?;
        let mut things: Vec<Thing> =
            things::mentioned_by_id(&text::decode(front(record.lines[0], READ_BYTES))).collect();
        things.retain(|thing| {
            matches!(thing.kind, ThingKind::Instance | ThingKind::Volume | ThingKind::Stack | ThingKind::Cluster)
        });
        let status = record.head.http.and_then(|request| request.status).filter(|_| callee.is_none());
        let callers = callee.and(links.own).into_iter().collect();
        let reason = known.contains(&request).then(|| known_reason_at_debug(reader, record, placed)).flatten();
        Some((request, Context { things, callers, status, reasons: Vec::from_iter(reason) }))
    };
    let mut contexts: HashMap<Id, Context> = HashMap::default();
    for (request, found) in
        catalog.scan(&catalog.blocks_with(&keys, &Filter::default())?, &Filter::default(), names_one, about)?
    {
        let context = contexts.entry(request).or_default();
        add_new(&mut context.things, found.things);
        add_new(&mut context.callers, found.callers);
        context.reasons.extend(found.reasons);
        context.status = found.status.or(context.status);
    }
    Ok(contexts)
}
