//! A trace as rows, one for each process that worked on a hop. The terminal, the page and OTLP all draw these.

use serde::Serialize;

use super::View;
use crate::base::notice::Notices;
use crate::base::stamp::Micros;
use crate::query::{Event, Span};
use crate::trace::resource::Account;
use crate::trace::touches::Touch;
use crate::trace::{Leg, Tie, Trace};

#[derive(Clone, Default, Serialize)]
pub struct Row {
    pub depth: usize,
    /// The row above it in the tree.
    #[serde(skip)]
    pub parent: Option<usize>,
    pub id: Option<String>,
    /// Why the hop is part of the trace.
    pub hop_reason: Option<String>,
    #[serde(skip)]
    pub is_hop_guessed: bool,
    /// Why this line was matched to the hop, if it holds no ID.
    pub reason: Option<String>,
    pub inferred: bool,
    pub host: Option<String>,
    /// `None` for a hop whose own logs are not in the bundle.
    pub service: Option<String>,
    pub first: Option<Micros>,
    pub last: Option<Micros>,
    pub request: Option<String>,
    pub status: Option<u16>,
    pub records: u64,
    pub leftovers: u64,
    pub error: Option<String>,
    /// The time, source and line of `error`.
    pub error_at: Option<(Option<Micros>, u32, u64)>,
    /// `error` is the deepest of the trace.
    pub is_first_error: bool,
}

impl View<'_> {
    pub fn waterfall(&self, trace: &Trace) -> Vec<Row> {
        let mut rows: Vec<Row> = self.front_ends(trace, None).collect();
        let top = usize::from(!rows.is_empty());
        let mut first_rows: Vec<usize> = (0..top).collect();
        for (number, depth, hop) in trace.tree() {
            let mut own: Vec<Row> = hop
                .legs
                .iter()
                .map(|leg| self.leg_row(trace, leg))
                .chain(self.front_ends(trace, Some(number)))
                .collect();
            own.sort_by_key(|row| (row.first, std::cmp::Reverse(row.last)));
            if own.is_empty() {
                own.push(Row::default());
            }
            first_rows.truncate(depth + top);
            let start = rows.len();
            for (index, row) in own.into_iter().enumerate() {
                let hop_reason = (hop.tie != Tie::Asked).then(|| hop.tie.reason());
                let parent = if index == 0 { first_rows.last().copied() } else { Some(start) };
                rows.push(Row {
                    depth: depth + top,
                    is_hop_guessed: matches!(hop.tie, Tie::Inferred(_)),
                    parent,
                    id: Some(hop.id.to_string()),
                    hop_reason,
                    inferred: row.inferred || hop.is_inferred,
                    ..row
                });
            }
            first_rows.push(start);
        }
        rows
    }

    /// One row for each of the first requests that touched a resource.
    pub fn requests_of(&self, account: &Account, cuts: &Notices) -> Vec<Row> {
        let row = |touch: &Touch| {
            let summary = self.gist(&touch.summary, 200);
            let row =
                self.row(touch.summary.host.as_deref(), &touch.summary.service, touch.span?, Some((&summary, None)));
            Some(Row {
                id: Some(touch.id.to_string()),
                records: touch.records,
                error: touch.error.as_ref().map(|event| self.gist(event, 200)),
                ..row
            })
        };
        crate::base::limits::LISTED_REQUESTS.front(&account.requests, cuts).iter().filter_map(row).collect()
    }

    fn leg_row(&self, trace: &Trace, leg: &Leg) -> Row {
        let is_deepest = |own: &&Event| trace.deepest_error().is_some_and(|deepest| deepest.at() == own.at());
        let deepest = leg.first_error.iter().chain(&leg.refusal).find(is_deepest);
        let error = deepest.or(leg.first_error.as_ref());
        Row {
            records: leg.records,
            leftovers: leg.leftovers,
            error: error.map(|event| self.gist(event, 200)),
            error_at: error.map(|event| (event.time, event.source, event.line)),
            is_first_error: deepest.is_some(),
            ..self.row(
                leg.host.as_deref(),
                &leg.service,
                leg.span,
                leg.request.as_ref().map(|(request, status)| (request.as_str(), *status)),
            )
        }
    }

    fn front_ends<'t>(&'t self, trace: &'t Trace, hop: Option<usize>) -> impl Iterator<Item = Row> + 't {
        trace.guesses.iter().filter(move |guess| guess.hop == hop).filter_map(|guess| {
            let (request, status, span) = guess.call.as_ref().filter(|_| !trace.has_own_hop(guess))?;
            let row = self.row(guess.event.host.as_deref(), &guess.event.service, *span, Some((request, *status)));
            let inferred = !trace.starts_at(&guess.event);
            Some(Row { records: 1, inferred, reason: inferred.then(|| format!("inferred: {}", guess.reason)), ..row })
        })
    }

    fn row(&self, host: Option<&str>, service: &str, span: Span, request: Option<(&str, Option<u16>)>) -> Row {
        Row {
            host: host.map(str::to_owned),
            service: Some(service.to_owned()),
            first: Some(span.first),
            last: Some(span.last),
            request: request.map(|(request, _)| crate::base::text::shorten(&self.safe(request), 300).into_owned()),
            status: request.and_then(|(_, status)| status),
            ..Row::default()
        }
    }
}
