//! How is a request's trace, or a thing's life, sent to the page's script?

use serde::Serialize;

use super::contents::Contents;
use crate::base::error::Result;
use crate::base::limits::MILESTONES;
use crate::base::notice::{Cap, Notices};
use crate::base::stamp::Micros;
use crate::extract::headline::ROW_CHARACTERS;
use crate::history::milestones::Life;
use crate::model::thing::ThingKind;
use crate::query::{Event, Filter};
use crate::trace::Outcome;
use crate::trace::resource::Resource;
use crate::view::View;
use crate::view::waterfall::Row;

#[derive(Default, Serialize)]
pub struct Traced {
    pub subject: String,
    /// What the subject is, with its article, unless it is a request.
    kind: Option<String>,
    rows: Vec<Row>,
    milestones: Vec<Milestone>,
    notes: Vec<String>,
    /// The source and line of its first records.
    pub records: Vec<(u32, u64)>,
    /// How many records it has in the logs.
    pub total: usize,
}

#[derive(Serialize)]
struct Milestone {
    time: Micros,
    label: String,
    count: u64,
    message: String,
    record: (u32, u64),
}

/// A trace shows every level, since what led to an error is rarely one.
pub fn filter(contents: &Contents) -> Filter {
    Filter { level: None, ..contents.filter.clone() }
}

impl Traced {
    /// With as many of its first records as `cap` allows.
    pub fn of(contents: &Contents, subject: &str, outcome: &Outcome, cap: Cap) -> Result<(Self, Vec<Event>)> {
        let (view, mut events, mut total) = (contents.view, Vec::new(), 0);
        outcome.for_each(view.catalog, &filter(contents), |event, _| {
            total += 1;
            events.extend((total <= cap.most()).then_some(event));
            Ok(())
        })?;
        let described = match outcome {
            Outcome::Request(trace) => Self {
                rows: view.waterfall(trace),
                notes: trace.notes.iter().map(|note| view.safe(note).into_owned()).collect(),
                ..Self::default()
            },
            Outcome::Resource(resource) => Self::resource(view, resource)?,
            Outcome::Missing => Self { notes: vec!["It is not in the logs.".to_owned()], ..Self::default() },
        };
        Ok((described.with_records(subject, &events, total), events))
    }

    pub fn with_records(self, subject: &str, events: &[Event], total: usize) -> Self {
        self.with_places(subject, events.iter().map(|event| (event.source, event.line)).collect(), total)
    }

    pub fn with_places(self, subject: &str, records: Vec<(u32, u64)>, total: usize) -> Self {
        Self { subject: subject.to_owned(), records, total, ..self }
    }

    /// With the records of its milestones.
    pub fn life(view: &View, kind: Option<ThingKind>, life: &Life) -> (Self, Vec<Event>) {
        let (all, cuts) = (&life.milestones, Notices::default());
        MILESTONES.check(all.len(), &cuts);
        let latest = &all[all.len().saturating_sub(MILESTONES.most())..];
        let milestones = latest.iter().map(|milestone| Milestone {
            time: milestone.event.time.unwrap_or(milestone.last),
            label: milestone.label.clone(),
            count: milestone.count,
            message: view.gist(&milestone.event, ROW_CHARACTERS),
            record: (milestone.event.source, milestone.event.line),
        });
        let unfinished = life.unfinished.keys().map(|(operation, subject)| {
            format!(
                "The {} of {} {subject} never finished in these logs.",
                operation.noun(),
                operation.thing_kind().noun()
            )
        });
        let described = Self {
            kind: Some(kind.map_or_else(|| "a name".to_owned(), ThingKind::with_article)),
            milestones: milestones.collect(),
            notes: unfinished.chain(cuts.all()).collect(),
            ..Self::default()
        };
        (described, latest.iter().map(|milestone| milestone.event.clone()).collect())
    }

    fn resource(view: &View, resource: &Resource) -> Result<Self> {
        let account = resource.account(view.catalog)?;
        let (mut described, cuts) = (Self::life(view, resource.kind, &account.life).0, Notices::default());
        described.rows = view.requests_of(&account, &cuts);
        described.notes.extend(cuts.all());
        Ok(described)
    }
}
