//! An error often names only its request. The request's other records say what it worked on, and who made it.

use foldhash::HashMap;

use super::clue::ShownClue;
use crate::base::error::Result;
use crate::base::limits::FAILED_REQUESTS;
use crate::base::text::{self, front};
use crate::extract::id::{self, Id};
use crate::extract::links::Links;
use crate::extract::things;
use crate::format::Record;
use crate::model::evidence::Clue;
use crate::model::thing::{Thing, ThingKind};
use crate::query::{Catalog, Filter, Placed};

/// A request that names more things than this is a listing, and works on none of them.
const THINGS_OF_ONE_REQUEST: usize = 4;
/// What a record is about stands at its start. Later come dumps of other objects.
const READ_BYTES: usize = 240;

#[derive(Default)]
struct Context {
    things: Vec<Thing>,
    callers: Vec<String>,
}

pub fn add_context(catalog: &Catalog, shown: &mut [ShownClue]) -> Result<()> {
    let failing = shown.iter().map(|(clue, _)| clue).filter(|clue| has_failed(clue) && !clue.user_requests.is_empty());
    let mut wanted: Vec<_> = failing
        .filter_map(|clue| Some((std::cmp::Reverse(clue.onset()), Id::at_start(clue.requests.first()?.as_bytes())?)))
        .collect();
    wanted.sort_by_key(|(onset, _)| *onset);
    FAILED_REQUESTS.cut(&mut wanted, &catalog.notices);
    let contexts = read(catalog, wanted.into_iter().map(|(_, id)| id).collect())?;
    for (clue, _) in shown.iter_mut().filter(|(clue, _)| has_failed(clue)) {
        let Some(context) = clue.requests.first().and_then(|id| contexts.get(&Id::at_start(id.as_bytes())?)) else {
            continue;
        };
        let is_new = |thing: &&Thing| {
            context.things.len() <= THINGS_OF_ONE_REQUEST
                && clue.opening_mentions().iter().all(|known| known.name != thing.name)
        };
        let things: Vec<Thing> = context.things.iter().filter(is_new).cloned().collect();
        clue.requests.splice(clue.opening.0..clue.opening.0, context.callers.iter().cloned());
        clue.mentions.splice(clue.opening.1..clue.opening.1, things.iter().cloned());
        clue.opening = (clue.opening.0 + context.callers.len(), clue.opening.1 + things.len());
    }
    Ok(())
}

fn has_failed(clue: &Clue) -> bool {
    (clue.is_error() || clue.has_traceback) && clue.status.is_none()
}

fn read(catalog: &Catalog, ids: foldhash::HashSet<Id>) -> Result<HashMap<Id, Context>> {
    let mut keys: Vec<_> = ids.iter().filter_map(|id| id::key(id.uuid().as_bytes())).collect();
    keys.sort_unstable();
    let names_one = |bytes: &[u8]| id::has_uuid_with_key(bytes, &keys);
    let about = |record: &Record, _: Placed| {
        Id::all_in(front(record.text, 4 * READ_BYTES)).iter().any(|(_, id)| ids.contains(id)).then_some(())?;
        let links = Links::of(record);
        let callee = links.callees.iter().map(|(id, _)| *id).find(|id| ids.contains(id));
        let request = callee.or(links.own.filter(|own| ids.contains(own)))?;
        let mut things = things::mentioned(&text::decode(front(record.lines[0], READ_BYTES)));
        things.retain(|thing| {
            matches!(thing.kind, ThingKind::Instance | ThingKind::Volume | ThingKind::Stack | ThingKind::Cluster)
        });
        Some((request, things, callee.and(links.own)))
    };
    let mut contexts: HashMap<Id, Context> = HashMap::default();
    for (request, things, caller) in
        catalog.scan(&catalog.blocks_with(&keys, &Filter::default())?, &Filter::default(), names_one, about)?
    {
        let context = contexts.entry(request).or_default();
        super::clue::add_new(&mut context.things, things);
        super::clue::add_new(&mut context.callers, caller.map(|id| id.uuid().to_owned()));
    }
    Ok(contexts)
}
