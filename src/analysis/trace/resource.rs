//! An ID that is no request's: what it names, and the requests that touched it.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::graph::{Via, keys_of};
use super::seen::Seen;
use crate::error::Result;
use crate::extract::id::{Id, REQUEST_PREFIX};
use crate::extract::links::Links;
use crate::format::Record;
use crate::level::Level;
use crate::query::pattern::{Options, Pattern};
use crate::query::{Catalog, Event, Filter, Query, Span, Wanted};
use crate::stamp::MINUTE;
use crate::text::regex;

const MOST_REQUESTS: usize = 5_000;
/// The kind is judged by the words before so many mentions.
const JUDGED_RECORDS: u64 = 2_000;

const KINDS: &[(&str, &str)] = &[
    ("cluster", "a cluster"),
    ("stack", "a Heat stack"),
    ("instance", "an instance"),
    ("server", "an instance"),
    ("secret", "a Barbican secret"),
    ("container", "a container"),
    ("volume", "a volume"),
    ("image", "an image"),
    ("port", "a network port"),
    ("network", "a network"),
    ("subnet", "a subnet"),
    ("router", "a router"),
    ("nodegroup", "a node group"),
    ("project", "a project"),
    ("tenant", "a project"),
    ("user", "a user"),
    ("msg", "an RPC message"),
    ("member", "an etcd member"),
    ("peer", "an etcd member"),
    ("uid", "a Kubernetes object"),
];

pub struct Touch {
    pub id: Id,
    pub span: Option<Span>,
    pub records: u64,
    pub services: BTreeSet<Arc<str>>,
    /// The request's first error, also if that record does not name the resource.
    pub error: Option<Event>,
    /// Its HTTP line if it has one, else its first record.
    pub summary: Event,
}

pub struct Resource {
    pub name: String,
    pub kind: Option<&'static str>,
    pub records: u64,
    /// Failed ones first, then in time order.
    pub requests: Vec<Touch>,
    /// The Heat stacks of a Magnum cluster.
    pub stacks: Vec<Id>,
}

fn pattern(names: &[String]) -> Result<Pattern> {
    Pattern::new(names, Options { fixed: true, ignore_case: true, ..Options::default() })
}

impl Resource {
    pub(super) fn named(catalog: &Catalog, name: &str) -> Result<Option<Self>> {
        let mut resource =
            Self { name: name.to_owned(), kind: None, records: 0, requests: Vec::new(), stacks: Vec::new() };
        let (mut votes, mut numbers): (HashMap<&str, u32>, HashMap<Id, usize>) = Default::default();
        for event in
            Query::new(catalog, &Filter::default()).matching(&pattern(&[name.to_owned()])?).with_timeless().events()?
        {
            let event = event?;
            let seen = Seen::of(&event);
            resource.records += 1;
            if let Some(kind) = kind_in(&event.text, name).filter(|_| resource.records <= JUDGED_RECORDS) {
                *votes.entry(kind).or_default() += 1;
            }
            if let Some(stack) = stack_in(&event.text, name)
                .filter(|stack| !resource.stacks.contains(stack) && resource.stacks.len() < 16)
            {
                resource.stacks.push(stack);
            }
            let Some(id) = seen.own.filter(|id| numbers.len() < MOST_REQUESTS || numbers.contains_key(id)) else {
                continue;
            };
            let number = *numbers.entry(id).or_insert(resource.requests.len());
            if number == resource.requests.len() {
                resource.requests.push(Touch {
                    id,
                    span: None,
                    records: 0,
                    services: BTreeSet::new(),
                    error: None,
                    summary: brief(&event),
                });
            }
            let touch = &mut resource.requests[number];
            touch.span = touch.span.into_iter().chain(event.time.map(Span::at)).reduce(Span::union);
            touch.records += 1;
            touch.services.insert(event.service.clone());
            if seen.served.is_some() {
                touch.summary = brief(&event);
            }
        }
        resource.kind = votes.into_iter().max_by_key(|&(kind, votes)| (votes, kind)).map(|(kind, _)| kind);
        if resource.kind != Some("a cluster") {
            resource.stacks.clear();
        }
        resource.find_errors(catalog, &numbers)?;
        Ok((resource.records > 0).then_some(resource))
    }

    fn find_errors(&mut self, catalog: &Catalog, numbers: &HashMap<Id, usize>) -> Result<()> {
        let own = |record: &Record| numbers.get(&Links::of(record).own?).copied();
        let matcher = Wanted(Some(keys_of(numbers.keys().copied())), |record: &Record| own(record).is_some());
        for event in Query::new(catalog, &Filter::default().at_least(Level::Error)).matching(&matcher).events()? {
            let event = event?;
            let Some(touch) = event.with_record(own).map(|number| &mut self.requests[number]) else { continue };
            // A periodic task keeps its ID, and its errors at other times are not about this resource.
            let is_near =
                touch.span.zip(event.time).is_some_and(|(span, time)| span.widened(MINUTE, 5 * MINUTE).contains(time));
            if touch.error.is_none() && is_near {
                touch.error = Some(brief(&event));
            }
        }
        self.requests.sort_by_key(|touch| touch.error.is_none());
        Ok(())
    }

    /// Streams the records that name it or its stacks, in time order.
    pub fn for_each(
        &self,
        catalog: &Catalog,
        filter: &Filter,
        mut visit: impl FnMut(Event, Via) -> Result<()>,
    ) -> Result<()> {
        let names: Vec<String> = [self.name.clone()].into_iter().chain(self.stacks.iter().map(Id::to_string)).collect();
        for event in Query::new(catalog, filter).matching(&pattern(&names)?).with_timeless().events()? {
            let event = event?;
            let lower_case = event.text.to_ascii_lowercase();
            let number = names.iter().position(|name| lower_case.contains(&name.to_ascii_lowercase())).unwrap_or(0);
            let reason = (number > 0).then(|| "the cluster's Heat stack".to_owned());
            visit(
                event,
                Via {
                    kind: if number == 0 { "id" } else { "link" },
                    id: Some(names[number].clone()),
                    reason,
                    is_leftover: false,
                },
            )?;
        }
        Ok(())
    }
}

/// Thousands of these are held, so only the first line is.
fn brief(event: &Event) -> Event {
    let mut brief = event.clone();
    brief.text.truncate(event.text.find('\n').unwrap_or(event.text.len()));
    brief.text.shrink_to_fit();
    brief
}

/// Judges by the last noun in the few words before the name, as in `/clusters/NAME` or `"stack_id": "NAME"`.
fn kind_in(text: &str, name: &str) -> Option<&'static str> {
    let at = text.find(name)?;
    if text[..at].ends_with(REQUEST_PREFIX) {
        return Some("a request that is only mentioned");
    }
    let before = text[text.floor_char_boundary(at.saturating_sub(80))..at].to_ascii_lowercase();
    if regex!(r#"(/stacks/[!-.0-~]+/|stack "[ !#-~]+" \[)$"#).is_match(&before) {
        return Some("a Heat stack");
    }
    let mut words = before
        .rsplit(|character: char| !character.is_ascii_alphabetic())
        .filter(|word| !matches!(*word, "" | "id" | "uuid" | "u"));
    let noun = words.next()?;
    KINDS.iter().find(|(kind, _)| noun.strip_suffix('s').unwrap_or(noun) == *kind).map(|(_, kind)| *kind)
}

fn stack_in(text: &str, cluster: &str) -> Option<Id> {
    let found = regex!(r#"(?:stack |stack_id\\*['"]?[:=] ?u?\\*['"]?|/stacks/(?:[!-.0-~]+/)?)([0-9a-f-]{36})"#)
        .captures(text)?;
    Id::at_start(found[1].as_bytes()).filter(|stack| stack.uuid() != cluster)
}
