//! The requests that touched a thing, and how each ended: by what its client got, or by how its work ended.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::graph::keys_of;
use super::seen::TraceFacts;
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::limits::TOUCHING_REQUESTS;
use crate::base::stamp::{MINUTE, SECOND};
use crate::extract::change::Change;
use crate::extract::id::Id;
use crate::extract::links::Links;
use crate::format::Record;
use crate::query::{Catalog, Event, Filter, Query, Span, WithUuid};

/// The answer that promises work which is yet to be done.
const ACCEPTED: u16 = 202;

pub struct Touch {
    pub id: Id,
    pub span: Option<Span>,
    pub records: u64,
    pub services: BTreeSet<Arc<str>>,
    /// Why it failed, if it did: its first error, or else the line of its answer.
    pub error: Option<Event>,
    /// Its HTTP line if it has one, else its first record.
    pub summary: Event,
    /// How many polls like it it stands for, itself included.
    pub repeats: u64,
    answer: Option<Answer>,
    /// A client may send its ID again, and only the first answer is this request's.
    was_answered: bool,
    /// The request that it was made for.
    caller: Option<Id>,
}

struct Answer {
    status: u16,
    /// `GET /path`
    request: String,
    pid: String,
}

#[derive(Default)]
pub struct Touches {
    all: Vec<Touch>,
    numbers: HashMap<Id, usize>,
    /// The request whose work on the thing has begun and not ended.
    working: Option<usize>,
    /// The first poll of each service, path and status, which stands for the later ones.
    polls: HashMap<(Arc<str>, String, u16), usize>,
    /// The requests that are only counted.
    folded: HashSet<u128>,
    has_left_some_out: bool,
}

/// Thousands of these are held, so only the first line is, unless it is an error.
fn brief(event: &Event) -> Event {
    event.with_text(event.text.lines().next().unwrap_or_default().to_owned())
}

impl Touches {
    /// Takes the records that name the thing, in time order.
    pub fn add(&mut self, event: &Event, seen: TraceFacts, work: Option<Change>) {
        // nova-compute goes on under the ID of whichever event woke it, but keeps the instance's tag.
        if let Some(worker) =
            self.working.filter(|_| event.level >= Some(Level::Error) && event.text.contains("[instance: "))
        {
            self.all[worker].error.get_or_insert_with(|| event.clone());
            return;
        }
        let Some(id) = seen.own.filter(|own| !self.folded.contains(&own.number())) else { return };
        if self.fold_poll(id, event, &seen) {
            return;
        }
        if !self.has_room_for(id, event) {
            return self.has_left_some_out = true;
        }
        let number = *self.numbers.entry(id).or_insert(self.all.len());
        if number == self.all.len() {
            let (span, records, services, error, answer, caller) = Default::default();
            self.all.push(Touch {
                id,
                span,
                records,
                services,
                error,
                summary: brief(event),
                repeats: 1,
                answer,
                was_answered: false,
                caller,
            });
        }
        let touch = &mut self.all[number];
        touch.span = touch.span.into_iter().chain(event.time.map(Span::at)).reduce(Span::union);
        (touch.records, touch.caller) = (touch.records + 1, touch.caller.or(seen.global));
        touch.services.insert(event.service.clone());
        let is_success = |status: u16| status < 400 && status != ACCEPTED;
        if let Some(status) = seen.served.as_ref().and_then(|call| call.status)
            && !std::mem::replace(&mut touch.was_answered, true)
            && is_success(status)
        {
            touch.take_answer(event, seen);
        }
        match work {
            Some(Change::Began(_)) => self.working = self.working.or(Some(number)),
            Some(Change::Ended(_)) => self.working = None,
            _ => {}
        }
    }

    /// Failed requests have as much room again.
    fn has_room_for(&self, id: Id, event: &Event) -> bool {
        let room = TOUCHING_REQUESTS.most() * if event.level >= Some(Level::Error) { 2 } else { 1 };
        self.all.len() < room || self.numbers.contains_key(&id)
    }

    /// A client may poll a thing millions of times. False unless this is the answer to such a repeat.
    fn fold_poll(&mut self, id: Id, event: &Event, seen: &TraceFacts) -> bool {
        let answered = seen.served.as_ref().filter(|call| call.method == "GET" && seen.global.is_none());
        let Some((call, status)) = answered.and_then(|call| Some((call, call.status.filter(|&status| status < 400)?)))
        else {
            return false;
        };
        let (own, has_room) = (self.numbers.get(&id).copied().unwrap_or(self.all.len()), self.has_room_for(id, event));
        let first = match self.polls.entry((event.service.clone(), call.path.clone(), status)) {
            Entry::Vacant(_) if !has_room => return false,
            poll => *poll.or_insert(own),
        };
        // Only the latest can be taken out without moving the others.
        let is_repeat = first != own && own + 1 >= self.all.len() && self.working != Some(own);
        if is_repeat {
            self.all.truncate(own);
            self.numbers.remove(&id);
            self.folded.insert(id.number());
            self.all[first].repeats += 1;
        }
        is_repeat
    }

    /// Reads each request's answer and errors, which need not name the thing. Failed ones come first.
    pub fn finish(mut self, catalog: &Catalog) -> Result<Vec<Touch>> {
        if self.has_left_some_out {
            TOUCHING_REQUESTS.check(usize::MAX, &catalog.notices);
        }
        // Errors do not count in a request that is known to have succeeded.
        let open: HashMap<Id, usize> = self
            .numbers
            .iter()
            .map(|(&id, &number)| (id, number))
            .filter(|&(_, number)| self.all[number].answer.is_none())
            .collect();
        let number_of = |record: &Record| open.get(&Links::of(record).own?).copied();
        let tells_outcome = |record: &Record| {
            (record.level >= Some(Level::Error) || record.head.http.is_some()) && number_of(record).is_some()
        };
        let matcher = WithUuid::new(keys_of(open.keys().copied()), tells_outcome);
        for event in Query::new(catalog, &Filter::default()).matching(&matcher).events()? {
            let event = event?;
            event.with_record(number_of).into_iter().for_each(|number| self.all[number].take_outcome(&event));
        }
        self.all.iter_mut().for_each(Touch::settle);
        let mut touches = self.without_echoes();
        touches.sort_by_key(|touch| touch.error.is_none());
        Ok(touches)
    }

    /// Leaves out the calls that a listed request made and a proxy's account of one, and folds polling.
    fn without_echoes(self) -> Vec<Touch> {
        let mut kept: Vec<Touch> = Vec::new();
        let mut by_request: HashMap<(String, u16), usize> = HashMap::default();
        for touch in self.all {
            let is_inner_call = touch.error.is_none()
                && touch
                    .caller
                    .is_some_and(|caller| self.numbers.contains_key(&caller) || self.folded.contains(&caller.number()));
            let key = touch.answer.as_ref().map(|answer| (answer.request.clone(), answer.status));
            match key.as_ref().and_then(|key| by_request.get(key)).map(|&earlier| &mut kept[earlier]) {
                _ if is_inner_call => {}
                Some(earlier) if earlier.services != touch.services && earlier.overlaps(&touch) => {
                    earlier.services.extend(touch.services)
                }
                Some(earlier) if touch.is_poll() => earlier.repeats += touch.repeats,
                _ => {
                    by_request.extend(key.map(|key| (key, kept.len())));
                    kept.push(touch);
                }
            }
        }
        kept
    }
}

impl Touch {
    fn take_outcome(&mut self, event: &Event) {
        // A periodic task keeps its ID, and what it does at other times is not about this thing.
        if !self.span.zip(event.time).is_some_and(|(span, time)| span.widened(MINUTE, 5 * MINUTE).contains(time)) {
            return;
        }
        let seen = TraceFacts::of(event);
        let is_leftover =
            self.answer.as_ref().is_some_and(|answer| answer.pid == seen.pid && self.summary.service == event.service);
        match seen.served {
            Some(_) => self.take_answer(event, seen),
            None if !is_leftover && self.error.is_none() => self.error = Some(event.clone()),
            None => {}
        }
    }

    fn take_answer(&mut self, event: &Event, seen: TraceFacts) {
        let Some(call) = seen.served.filter(|_| self.answer.is_none()) else { return };
        let request = format!("{} {}", call.method, call.path);
        self.answer = call.status.map(|status| Answer { status, request, pid: seen.pid });
        self.summary = brief(event);
    }

    fn settle(&mut self) {
        match self.answer.as_ref().map(|answer| answer.status) {
            None | Some(ACCEPTED) => {}
            // A client polls for a thing that it has deleted until it is told that there is none.
            Some(404) if self.is_poll() => self.error = None,
            Some(400..) => self.error = self.error.take().or_else(|| Some(self.summary.clone())),
            Some(_) => self.error = None,
        }
    }

    fn is_poll(&self) -> bool {
        self.answer.as_ref().is_some_and(|answer| answer.request.starts_with("GET "))
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.span.zip(other.span).is_some_and(|(own, other)| own.widened(SECOND, SECOND).overlaps(other))
    }
}
