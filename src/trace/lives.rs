//! The lives of many things, from one pass over the blocks that may name any of them.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::batches;
use super::names::{Names, spellings};
use super::resource::Resource;
use crate::base::error::Result;
use crate::base::limits::OTHER_NAMES;
use crate::extract::id::Key;
use crate::extract::name_ends;
use crate::format::Record;
use crate::history::milestones::Life;
use crate::model::state::State;
use crate::model::thing::ThingKind;
use crate::query::{BlockRef, Catalog, Event, Filter, Matcher, Query};

/// A thing whose life is wanted, and where its records may lie.
pub struct Sought<'n> {
    pub name: &'n str,
    names: Names,
    spellings: Vec<String>,
    own: Vec<BlockRef>,
}

impl<'n> Sought<'n> {
    pub fn new(catalog: &Catalog, filter: &Filter, states: &[State], name: &'n str) -> Self {
        let names = Names::of(catalog, states, name);
        let spellings = spellings(name, names.aliases.iter().take(1 + OTHER_NAMES.most()));
        Self { name, own: names.own_blocks(catalog, filter).1, names, spellings }
    }

    /// Those that may name it, and its own.
    pub fn blocks(&self, catalog: &Catalog, filter: &Filter) -> Result<BTreeSet<BlockRef>> {
        let ends: Vec<_> = self.spellings.iter().map(|name| name_ends::implied_by(name.as_bytes(), true)).collect();
        let naming = if ends.iter().any(Vec::is_empty) {
            catalog.blocks(filter)
        } else {
            catalog.blocks_naming(&ends, filter)?
        };
        Ok(naming.into_iter().chain(self.own.iter().copied()).collect())
    }

    pub fn kind(&self) -> Option<ThingKind> {
        self.names.kind
    }

    /// Its records teach further names, or its name is too short to file, so it cannot be sought with others.
    pub fn needs_own_pass(&self) -> bool {
        self.names.may_learn_more(self.name) || self.name.len() < TAIL
    }

    pub fn find(self, catalog: &Catalog) -> Result<Option<Resource>> {
        Resource::find(catalog, self.names, self.name, false)
    }
}

/// Names are filed by so many of their last bytes.
const TAIL: usize = 3;

/// Finds which things a text names. Looking up only the ends of words is twice as fast as Aho-Corasick is with
/// thousands of names.
struct AnyName<'s>(HashMap<[u8; TAIL], Vec<(&'s [u8], usize)>>);

fn tail(text: &[u8]) -> Option<[u8; TAIL]> {
    text.last_chunk::<TAIL>().map(|tail| tail.map(|byte| byte.to_ascii_lowercase()))
}

impl<'s> AnyName<'s> {
    fn new(sought: &'s [Sought]) -> Self {
        let mut by_tail: HashMap<_, Vec<_>> = HashMap::default();
        for (thing, own) in sought.iter().enumerate() {
            for name in own.spellings.iter().map(String::as_bytes) {
                tail(name).into_iter().for_each(|tail| by_tail.entry(tail).or_default().push((name, thing)));
            }
        }
        Self(by_tail)
    }

    fn named_in<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        let ends = (TAIL..=text.len()).filter(|&end| !text.get(end).is_some_and(u8::is_ascii_alphanumeric));
        ends.filter_map(|end| Some((&text[..end], self.0.get(&tail(&text[..end])?)?))).flat_map(|(before, names)| {
            let ends_there =
                move |name: &[u8]| before[before.len().saturating_sub(name.len())..].eq_ignore_ascii_case(name);
            names.iter().filter(move |(name, _)| ends_there(name)).map(|(_, thing)| *thing)
        })
    }
}

impl Matcher for AnyName<'_> {
    fn keys(&self) -> Option<&[Key]> {
        None
    }

    fn may_match(&self, block: &[u8]) -> bool {
        self.named_in(block).next().is_some()
    }

    fn matches(&self, record: &Record) -> bool {
        self.named_in(record.raw).next().is_some()
    }
}

/// Gives each record that `trace` would give for a thing to `visit`, with the thing's position, in time order.
/// `naming` are the blocks that may name any.
pub fn tell_together(
    catalog: &Catalog,
    filter: &Filter,
    sought: &[Sought],
    mut naming: BTreeSet<BlockRef>,
    mut visit: impl FnMut(usize, &Event),
) -> Result<Vec<Life>> {
    let (any, mut owners) = (AnyName::new(sought), HashMap::<u32, Vec<usize>>::default());
    for (thing, own) in sought.iter().enumerate() {
        own.names.own_logs.iter().for_each(|&source| owners.entry(source).or_default().push(thing));
    }
    let own: BTreeSet<BlockRef> = sought.iter().flat_map(|thing| &thing.own).copied().collect();
    naming.retain(|at| !own.contains(at));
    let units = sought.iter().enumerate().filter_map(|(thing, unit)| Some((thing, unit.names.own_service.as_deref()?)));
    let units: Vec<(usize, &str)> = units.collect();
    let everything = Query::new(catalog, filter).with_timeless();
    let events = batches::merged(
        everything.clone().matching(&any).events_in(naming.into_iter().collect()),
        everything.events_in(own.into_iter().collect()),
    );
    let mut lives: Vec<Life> = sought.iter().map(|_| Life::default()).collect();
    let concerned = |event: &Event| {
        let own = owners.get(&event.source).into_iter().flatten().copied();
        let of_units = units.iter().filter(|(_, service)| **service == *event.service).map(|(thing, _)| *thing);
        let things: BTreeSet<usize> = own.chain(of_units).chain(any.named_in(event.text.as_bytes())).collect();
        let step = if things.is_empty() { None } else { Life::step(event) };
        (things, step)
    };
    batches::for_each_read(events.map(|found| found.map(|(event, _)| event)), concerned, |event, (things, step)| {
        for thing in things {
            step.iter().for_each(|label| lives[thing].add_step(label, event));
            visit(thing, event);
        }
    })?;
    Ok(lives)
}
