//! A name that is no request's: what it names, that thing's life, and the requests that touched it.

use foldhash::{HashMap, HashSet};

use super::batches;
use super::graph::{Via, ViaKind};
use super::names::{Alias, Names, spellings};
use super::seen::TraceFacts;
use super::touches::{Touch, Touches};
use crate::base::error::{Error, Result};
use crate::base::limits::{MIB, OTHER_NAMES};
use crate::base::text::regex;
use crate::extract::things;
use crate::history::milestones::{Life, Progress};
use crate::model::thing::ThingKind;
use crate::query::pattern::{Options, Pattern};
use crate::query::spool::{Spool, SpoolWriter};
use crate::query::{Catalog, Event, Filter, Matcher, Query};

/// The kind is judged by the words before so many mentions.
const JUDGED_RECORDS: usize = 2_000;
/// Most names have so few mentions that these are read once and held.
const HELD_BYTES: usize = 4 * MIB;

pub struct Resource {
    pub name: String,
    pub kind: Option<ThingKind>,
    pub aliases: Vec<Alias>,
    names: Names,
    /// What was asked for is only the start of a word. Else `node1` is not found in `node12`.
    is_prefix: bool,
    mentions: Mentions,
}

/// What its records add up to.
pub struct Account {
    pub records: u64,
    pub life: Life,
    /// Failed ones first, then in time order.
    pub requests: Vec<Touch>,
}

/// Finding the records that name it may read every byte, and so is done once.
enum Mentions {
    Held(Vec<Event>),
    Spooled(Spool),
}

type EventStream<'a> = Box<dyn Iterator<Item = Result<Event>> + Send + 'a>;

impl Resource {
    pub(super) fn named(catalog: &Catalog, name: &str) -> Result<Option<Self>> {
        let systems = crate::query::systems::Systems::load(catalog, &Filter::default())?.states;
        let find = |is_prefix| Self::find(catalog, Names::of(catalog, &systems, name), name, is_prefix);
        find(false)?.map_or_else(|| find(true), |whole| Ok(Some(whole)))
    }

    pub(super) fn find(catalog: &Catalog, names: Names, name: &str, is_prefix: bool) -> Result<Option<Self>> {
        let ((kind, aliases), mentions) = (Default::default(), Mentions::Held(Vec::new()));
        let mut resource = Self { name: name.to_owned(), kind, aliases, names, is_prefix, mentions };
        let stated_names = resource.names.aliases.len();
        resource.find_mentions(catalog)?;
        resource.find_kind()?;
        resource.find_aliases(catalog)?;
        if resource.names.aliases.len() > stated_names {
            resource.find_mentions(catalog)?;
        }
        let is_unnamed = matches!(&resource.mentions, Mentions::Held(events) if events.is_empty());
        let is_absent = is_unnamed && resource.own_records(catalog, &Filter::default()).next().is_none();
        Ok((!is_absent).then_some(resource))
    }

    pub fn account(&self, catalog: &Catalog) -> Result<Account> {
        let (mut life, mut touches, mut records) = (Life::default(), Touches::default(), 0);
        let own: HashSet<String> =
            spellings(&self.name, &self.aliases).iter().map(|name| name.to_lowercase()).collect();
        let read = |event: &Event| {
            event.with_record(|record| (TraceFacts::from_record(record, event.time), Progress::of(record)))
        };
        let events = self.records(catalog, &Filter::default(), None)?.map(|found| found.map(|(event, _)| event));
        batches::for_each_read(events, read, |event, (seen, progress)| {
            records += 1;
            touches.add(event, seen, progress.work.as_ref().map(|(change, _)| *change));
            life.add(event, progress, |subject| own.contains(subject));
        })?;
        Ok(Account { records, life, requests: touches.finish(catalog)? })
    }

    /// Finds its name, and these others.
    fn pattern<'a>(&self, aliases: impl IntoIterator<Item = &'a Alias>) -> Result<Pattern> {
        let options = Options { fixed: true, ignore_case: true, ends_word: !self.is_prefix, ..Options::default() };
        Pattern::new(&spellings(&self.name, aliases), options)
    }

    fn find_mentions(&mut self, catalog: &Catalog) -> Result<()> {
        let pattern = self.pattern(self.names.aliases.iter().take(1 + OTHER_NAMES.most()))?;
        let query = Query::new(catalog, &Filter::default()).matching(&pattern).with_timeless();
        let (mut held, mut bytes, mut events) = (Vec::new(), 0, query.events()?);
        while bytes <= HELD_BYTES {
            let Some(event) = events.next().transpose()? else {
                self.mentions = Mentions::Held(held);
                return Ok(());
            };
            bytes += event.text.len();
            held.push(event);
        }
        let mut spool = SpoolWriter::new().map_err(Error::temporary)?;
        held.into_iter().map(Ok).chain(events).try_for_each(|event| spool.add(&event?).map_err(Error::temporary))?;
        self.mentions = Mentions::Spooled(spool.finish().map_err(Error::temporary)?);
        Ok(())
    }

    /// By any of its names.
    fn mentions(&self) -> Result<EventStream<'_>> {
        Ok(match &self.mentions {
            Mentions::Held(events) => Box::new(events.iter().cloned().map(Ok)),
            Mentions::Spooled(spool) => {
                let mut reader = spool.read().map_err(Error::temporary)?;
                Box::new(std::iter::from_fn(move || reader.next_event().map_err(Error::temporary).transpose()))
            }
        })
    }

    fn mentions_as_asked(&self) -> Result<impl Iterator<Item = Result<Event>>> {
        let pattern = self.pattern([])?;
        let is_named =
            move |event: &Event| self.names.aliases.is_empty() || event.with_record(|record| pattern.matches(record));
        Ok(self.mentions()?.filter(move |event| event.as_ref().map_or(true, &is_named)))
    }

    fn find_kind(&mut self) -> Result<()> {
        if self.names.kind.is_some() {
            self.kind = self.names.kind;
            return Ok(());
        }
        let mut votes = HashMap::<ThingKind, u32>::default();
        for event in self.mentions_as_asked()?.take(JUDGED_RECORDS) {
            kind_in(&event?.text, &self.name).into_iter().for_each(|kind| *votes.entry(kind).or_default() += 1);
        }
        self.kind = votes.into_iter().max_by_key(|&(kind, votes)| (votes, kind)).map(|(kind, _)| kind);
        self.names.kind = self.kind.filter(|&kind| kind == ThingKind::Cluster);
        Ok(())
    }

    fn find_aliases(&mut self, catalog: &Catalog) -> Result<()> {
        let known = [self.name.clone()];
        if self.names.may_learn_more(&self.name) {
            let mut names = self.names.clone();
            for event in self.mentions_as_asked()? {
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
        let pattern = (!filter.admits_everything()).then(|| self.pattern(&self.aliases)).transpose()?;
        self.records(catalog, filter, pattern.as_ref())?.try_for_each(|found| {
            let (event, is_named) = found?;
            let via = if is_named { self.via_name(&event) } else { self.via_own_log() };
            visit(event, via)
        })
    }

    /// Each says whether it names the thing. With a `pattern`, those are sought anew.
    fn records<'r>(
        &'r self,
        catalog: &'r Catalog,
        filter: &Filter,
        pattern: Option<&'r Pattern>,
    ) -> Result<impl Iterator<Item = Result<(Event, bool)>> + use<'r>> {
        let mentions: EventStream = match pattern {
            Some(pattern) => Box::new(Query::new(catalog, filter).matching(pattern).with_timeless().events()?),
            None => self.mentions()?,
        };
        Ok(batches::merged(mentions, self.own_records(catalog, filter)))
    }

    fn own_records<'c>(&self, catalog: &'c Catalog, filter: &Filter) -> impl Iterator<Item = Result<Event>> + use<'c> {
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
