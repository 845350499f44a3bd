//! A name that is no request's: what it names, that thing's life, and the requests that touched it.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use super::graph::{Via, ViaKind};
use super::names::{Alias, Names, spellings};
use super::touches::{Touch, Touches};
use crate::base::error::Result;
use crate::base::limits::{MIB, OTHER_NAMES};
use crate::base::text::regex;
use crate::extract::things;
use crate::history::milestones::Life;
use crate::model::thing::ThingKind;
use crate::query::pattern::{Options, Pattern};
use crate::query::{BlockRef, Catalog, Event, Filter, Matcher, Query};

/// The kind is judged by the words before so many mentions.
const JUDGED_RECORDS: usize = 2_000;
/// Most names have so few mentions that these are read once and held.
const HELD_BYTES: usize = 4 * MIB;

pub struct Resource {
    pub name: String,
    pub kind: Option<ThingKind>,
    pub aliases: Vec<Alias>,
    pub records: u64,
    pub life: Life,
    /// Failed ones first, then in time order.
    pub requests: Vec<Touch>,
    names: Names,
    /// What was asked for is only the start of a word. Else `node1` is not found in `node12`.
    is_prefix: bool,
    mentions: Mentions,
}

/// Finding the records that name it may read every byte, and so is done once.
enum Mentions {
    Held(Vec<Event>),
    /// There are too many to hold. The first reading of them all notes their blocks.
    Unread(Mutex<BTreeSet<BlockRef>>),
    InBlocks(BTreeSet<BlockRef>),
}

impl Resource {
    pub(super) fn named(catalog: &Catalog, name: &str) -> Result<Option<Self>> {
        let systems = crate::query::systems::Systems::load(catalog, &Filter::default())?.states;
        let find = |is_prefix| Self::find(catalog, Names::of(catalog, &systems, name), name, is_prefix);
        find(false)?.map_or_else(|| find(true), |whole| Ok(Some(whole)))
    }

    pub(super) fn find(catalog: &Catalog, names: Names, name: &str, is_prefix: bool) -> Result<Option<Self>> {
        let ((kind, aliases, records, life, requests), mentions) = (Default::default(), Mentions::Held(Vec::new()));
        let mut resource =
            Self { name: name.to_owned(), kind, aliases, records, life, requests, names, is_prefix, mentions };
        let stated_names = resource.names.aliases.len();
        resource.find_mentions(catalog)?;
        resource.find_kind(catalog)?;
        resource.find_aliases(catalog)?;
        if resource.names.aliases.len() > stated_names {
            resource.find_mentions(catalog)?;
        }
        let (mut life, mut touches, mut records) = (Life::default(), Touches::default(), 0);
        let own: HashSet<String> = spellings(name, &resource.aliases).iter().map(|name| name.to_lowercase()).collect();
        resource.for_each(catalog, &Filter::default(), |event, _| {
            records += 1;
            life.add(&event, |subject| own.contains(subject));
            touches.add(&event);
            Ok(())
        })?;
        if let Mentions::Unread(matched) = resource.mentions {
            resource.mentions = Mentions::InBlocks(matched.into_inner().unwrap_or_else(PoisonError::into_inner));
        }
        Ok((records > 0).then_some(Self { records, life, requests: touches.finish(catalog)?, ..resource }))
    }

    /// Finds its name, and these others.
    fn pattern<'a>(&self, aliases: impl IntoIterator<Item = &'a Alias>) -> Result<Pattern> {
        let options = Options { fixed: true, ignore_case: true, ends_word: !self.is_prefix, ..Options::default() };
        Pattern::new(&spellings(&self.name, aliases), options)
    }

    fn find_mentions(&mut self, catalog: &Catalog) -> Result<()> {
        let pattern = self.pattern(self.names.aliases.iter().take(1 + OTHER_NAMES.most()))?;
        let query = Query::new(catalog, &Filter::default()).matching(&pattern).with_timeless();
        let (mut held, mut bytes) = (Vec::new(), 0);
        for event in query.events()? {
            let event = event?;
            bytes += event.text.len();
            if bytes > HELD_BYTES {
                self.mentions = Mentions::Unread(Mutex::default());
                return Ok(());
            }
            held.push(event);
        }
        self.mentions = Mentions::Held(held);
        Ok(())
    }

    fn mentions<'q>(
        &'q self,
        catalog: &'q Catalog,
        filter: &Filter,
        pattern: &'q Pattern,
    ) -> Result<Box<dyn Iterator<Item = Result<Event>> + 'q>> {
        let query = Query::new(catalog, filter).matching(pattern).with_timeless();
        Ok(match &self.mentions {
            Mentions::Held(events) if filter.admits_everything() => {
                let is_named = |event: &&Event| {
                    self.names.aliases.is_empty() || event.with_record(|record| pattern.matches(record))
                };
                Box::new(events.iter().filter(is_named).cloned().map(Ok))
            }
            Mentions::Held(_) => Box::new(query.events()?),
            Mentions::Unread(matched) => Box::new(Query { matched_blocks: Some(matched), ..query }.events()?),
            Mentions::InBlocks(naming) => {
                let mut blocks = catalog.blocks(filter);
                blocks.retain(|at| naming.contains(at));
                Box::new(query.events_in(blocks))
            }
        })
    }

    fn find_kind(&mut self, catalog: &Catalog) -> Result<()> {
        if self.names.kind.is_some() {
            self.kind = self.names.kind;
            return Ok(());
        }
        let (mut votes, pattern) = (HashMap::<ThingKind, u32>::default(), self.pattern([])?);
        for event in self.mentions(catalog, &Filter::default(), &pattern)?.take(JUDGED_RECORDS) {
            kind_in(&event?.text, &self.name).into_iter().for_each(|kind| *votes.entry(kind).or_default() += 1);
        }
        self.kind = votes.into_iter().max_by_key(|&(kind, votes)| (votes, kind)).map(|(kind, _)| kind);
        self.names.kind = self.kind.filter(|&kind| kind == ThingKind::Cluster);
        Ok(())
    }

    fn find_aliases(&mut self, catalog: &Catalog) -> Result<()> {
        let known = [self.name.clone()];
        if self.names.may_learn_more(&self.name) {
            let (mut names, pattern) = (self.names.clone(), self.pattern([])?);
            for event in self.mentions(catalog, &Filter::default(), &pattern)? {
                names.learn_from(catalog, &event?, &known);
            }
            self.names = names;
        }
        if self.names.kind == Some(ThingKind::Instance) {
            self.kind = self.names.kind;
        }
        self.aliases = self
            .names
            .aliases
            .iter()
            .filter(|alias| alias.name != self.name || !alias.longer.is_empty())
            .cloned()
            .collect();
        OTHER_NAMES.cut(&mut self.aliases, &catalog.notices);
        Ok(())
    }

    /// Streams the records that name it, by any name, and those of its own logs, in time order.
    pub fn for_each(
        &self,
        catalog: &Catalog,
        filter: &Filter,
        mut visit: impl FnMut(Event, Via) -> Result<()>,
    ) -> Result<()> {
        let (pattern, mut own) = (self.pattern(&self.aliases)?, self.own_records(catalog, filter).peekable());
        let is_before = |own: &Result<Event>, event: &Event| {
            own.as_ref().is_ok_and(|own| own.order() <= event.order()) || own.is_err()
        };
        for event in self.mentions(catalog, filter, &pattern)? {
            let event = event?;
            while let Some(earlier) = own.next_if(|own| is_before(own, &event)).transpose()? {
                if earlier.order() != event.order() {
                    visit(earlier, self.via_own_log())?;
                }
            }
            let via = self.via_name(&event);
            visit(event, via)?;
        }
        own.try_for_each(|event| visit(event?, self.via_own_log()))
    }

    fn own_records<'c>(&self, catalog: &'c Catalog, filter: &Filter) -> impl Iterator<Item = Result<Event>> + 'c {
        let (filter, blocks) = self.names.own_blocks(catalog, filter);
        Query::new(catalog, &filter).with_timeless().events_in(blocks)
    }

    fn via_own_log(&self) -> Via {
        Via {
            kind: ViaKind::Link,
            id: Some(self.name.clone()),
            reason: Some("its own log".to_owned()),
            is_leftover: false,
        }
    }

    fn via_name(&self, event: &Event) -> Via {
        let lower_case = event.text.to_ascii_lowercase();
        let holds = |name: &str| lower_case.contains(&name.to_ascii_lowercase());
        match self.aliases.iter().find(|alias| holds(&alias.name)).filter(|_| !holds(&self.name)) {
            Some(alias) => Via {
                kind: ViaKind::Link,
                id: Some(alias.name.clone()),
                reason: Some(alias.reason.to_owned()),
                is_leftover: false,
            },
            None => Via { kind: ViaKind::Id, id: Some(self.name.clone()), ..Via::default() },
        }
    }
}

/// Judges by the last noun in the few words before the name, as in `/clusters/NAME` or `"stack_id": "NAME"`.
fn kind_in(text: &str, name: &str) -> Option<ThingKind> {
    let at = text.find(name)?;
    let before = &text[text.floor_char_boundary(at.saturating_sub(80))..at];
    let is_named_stack = regex!(r#"(?i-u)(/stacks/[!-.0-~]+/|stack "[ !#-~]+" \[)$"#).is_match(before);
    let as_mentioned = || {
        let own = things::mentioned(text).into_iter().find(|thing| thing.short_name() == name);
        own.map(|thing| thing.kind).filter(|&kind| kind != ThingKind::Resource)
    };
    if is_named_stack { Some(ThingKind::Stack) } else { things::kind_before(before).or_else(as_mentioned) }
}
