//! What precedes a message more often than chance would have it.
//!
//! The windows before its occurrences are compared with control windows from across the same logs. A routine message
//! is as common in the controls, and so drops out.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::error::Result;
use crate::extract::signature;
use crate::format::Record;
use crate::limits::{MIB, WHY_MEBIBYTES, WHY_OCCURRENCES};
use crate::model::notice::Cap;
use crate::query::{BlockRef, Catalog, Event, Filter, Matcher, Placed, Query, RecordRef, Span};
use crate::stamp::{Micros, SECOND};

const LOOKBACKS: [Micros; 8] =
    [SECOND, 2 * SECOND, 5 * SECOND, 10 * SECOND, 20 * SECOND, 30 * SECOND, 60 * SECOND, 120 * SECOND];
/// Enough to tell a rate of one in a hundred from none.
const CONTROLS: usize = 400;
/// Over budget, occurrences are given up first down to the larger of these numbers, and last down to the smaller.
const AMPLE_OCCURRENCES: usize = 25;
const FEWEST_OCCURRENCES: usize = 8;
/// The look-backs up to ten seconds, which find most causes.
const SHORT_LOOKBACKS: usize = 4;
/// With fewer occurrences than this, statistics say nothing, and what is new around them is shown instead.
pub const ENOUGH: usize = 3;
/// A stalled service logs its reason only when it wakes.
const AFTERMATH: Micros = 15 * SECOND;

pub struct Suspect {
    pub example: Event,
    pub hits: usize,
    pub control_rate: f64,
    /// The median; negative for something that came after.
    pub lag: Micros,
    pub lookback: Micros,
}

#[derive(Default)]
pub struct Answer {
    /// Occurrences within a second of each other count as one.
    pub occurrences: usize,
    pub examined: usize,
    pub controls: usize,
    pub lookbacks: Vec<Micros>,
    pub suspects: Vec<Suspect>,
}

pub struct Question<'a> {
    pub catalog: &'a Catalog,
    pub filter: &'a Filter,
    pub pattern: Option<&'a dyn Matcher>,
    /// Used when there is no pattern.
    pub moments: Vec<Micros>,
    pub lookback: Option<Micros>,
}

/// One record of a template.
struct Instance {
    template: u64,
    time: Micros,
    at: RecordRef,
}

struct Scored {
    score: f64,
    at: RecordRef,
    hits: usize,
    control_rate: f64,
    lag: Micros,
    lookback: Micros,
}

fn evenly<T: Copy>(items: &[T], most: usize) -> Vec<T> {
    let kept = items.len().min(most);
    (0..kept).map(|index| items[(2 * index + 1) * items.len() / (2 * kept)]).collect()
}

impl Question<'_> {
    pub fn answer(&self, listed: Cap) -> Result<Answer> {
        let (occurrences, moments, sources) = self.occurrences()?;
        if moments.is_empty() {
            return Ok(Answer::default());
        }
        // A time filter picks the occurrences; what precedes them may lie outside it.
        let filter = Filter { time: None, ..self.filter.clone() };
        let spans: Vec<(Span, BlockRef)> = self
            .catalog
            .blocks(&filter)
            .into_iter()
            .filter_map(|at| Some((self.catalog.block_span(at)?, at)))
            .collect();
        let active: Vec<Span> = spans
            .iter()
            .filter(|(_, at)| sources.is_empty() || sources.contains(&at.source))
            .map(|(span, _)| *span)
            .collect();
        let plan = self.plan(&moments, &control_moments(active), &spans);
        let mut instances = self.catalog.scan(
            &plan.blocks,
            &filter,
            |_| true,
            |record, placed| self.instance(record, placed, &plan.windows),
        )?;
        instances.par_sort_unstable_by_key(|instance| (instance.template, instance.time, instance.at));
        let mut scored: Vec<Scored> =
            instances.par_chunk_by(|a, b| a.template == b.template).filter_map(|group| plan.score(group)).collect();
        rank(&mut scored);
        listed.cut(&mut scored, &self.catalog.notices);
        WHY_OCCURRENCES.or_chosen(Some(plan.moments.len())).check(occurrences, &self.catalog.notices);
        let events = self.catalog.fetch(scored.iter().map(|found| found.at))?;
        let suspect = |found: &Scored| {
            let Scored { hits, control_rate, lag, lookback, .. } = *found;
            Some(Suspect { example: events.get(&found.at)?.clone(), hits, control_rate, lag, lookback })
        };
        let suspects = scored.iter().filter_map(suspect).collect();
        Ok(Answer {
            occurrences,
            examined: plan.moments.len(),
            controls: plan.controls.len(),
            lookbacks: plan.lookbacks,
            suspects,
        })
    }

    /// How many there are, an even sample of their times, and the sources that they are in.
    fn occurrences(&self) -> Result<(usize, Vec<Micros>, HashSet<u32>)> {
        let (mut moments, mut sources) = (self.moments.clone(), HashSet::default());
        moments.sort_unstable();
        let Some(pattern) = self.pattern else { return Ok((moments.len(), moments, sources)) };
        let (mut count, mut stride, mut previous) = (0, 1, Micros::MIN);
        for event in Query::new(self.catalog, self.filter).matching(pattern).events()? {
            let event = event?;
            sources.insert(event.source);
            let Some(time) = event.time.filter(|&time| time > previous.saturating_add(SECOND)) else { continue };
            moments.extend((count % stride == 0).then_some(time));
            (count, previous) = (count + 1, time);
            if moments.len() >= 64 * WHY_OCCURRENCES.most() {
                (moments, stride) = (moments.into_iter().step_by(2).collect(), stride * 2);
            }
        }
        Ok((count, moments, sources))
    }

    /// The most and longest windows whose blocks can be mined within the budget.
    fn plan(&self, moments: &[Micros], controls: &[Micros], spans: &[(Span, BlockRef)]) -> Plan {
        let mut lookbacks = self.lookback.map_or(LOOKBACKS.to_vec(), |lookback| vec![lookback]);
        let (mut examined, mut compared) = (WHY_OCCURRENCES.most(), CONTROLS);
        let mut is_first_try = true;
        loop {
            let (moments, controls) = (evenly(moments, examined), evenly(controls, compared));
            let reach = lookbacks.last().copied().unwrap_or(SECOND);
            let after = if moments.len() < ENOUGH { AFTERMATH } else { 0 };
            let windows =
                joined(moments.iter().chain(&controls).map(|&moment| Span::at(moment).widened(reach, after)).collect());
            let blocks: Vec<BlockRef> =
                spans.iter().filter(|(span, _)| overlaps_any(&windows, *span)).map(|(_, at)| *at).collect();
            let bytes: usize = blocks.iter().map(|&at| self.catalog.block(at).place.length()).sum();
            if std::mem::take(&mut is_first_try) {
                WHY_MEBIBYTES.check(bytes / MIB, &self.catalog.notices);
            }
            let is_over = bytes / MIB > WHY_MEBIBYTES.most();
            if is_over && examined > AMPLE_OCCURRENCES {
                (examined, compared) = (examined / 2, compared / 3);
            } else if is_over && lookbacks.len() > SHORT_LOOKBACKS {
                lookbacks.pop();
            } else if is_over && examined > FEWEST_OCCURRENCES {
                (examined, compared) = (examined * 2 / 3, compared * 2 / 3);
            } else if is_over
                && let [only] = &mut lookbacks[..]
                && *only > SECOND
            {
                *only /= 2;
            } else {
                return Plan { moments, controls, lookbacks, windows, blocks };
            }
        }
    }

    fn instance(&self, record: &Record, placed: Placed, windows: &[Span]) -> Option<Instance> {
        thread_local! {
            static TEMPLATE: std::cell::RefCell<Vec<u8>> = const { std::cell::RefCell::new(Vec::new()) };
        }
        // A request has its effects from when it arrives, and is logged when it ends.
        let request = record.head.http.filter(|request| !request.stamped_at_start && !request.is_long_lived());
        let time = placed.at.time?
            - request.and_then(|request| request.seconds).map_or(0, |seconds| (seconds.min(3600.0) * 1e6) as Micros);
        (record.head.syntax.is_some() && overlaps_any(windows, Span::at(time))).then_some(())?;
        (!self.pattern.is_some_and(|pattern| pattern.matches(record))).then_some(())?;
        Some(Instance {
            template: TEMPLATE.with_borrow_mut(|template| signature::of(record, template)),
            time,
            at: placed.at,
        })
    }
}

fn joined(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| span.first);
    spans.dedup_by(|next, span| {
        let overlaps = next.first <= span.last;
        if overlaps {
            *span = span.union(*next);
        }
        overlaps
    });
    spans
}

fn overlaps_any(joined: &[Span], span: Span) -> bool {
    joined.get(joined.partition_point(|window| window.last < span.first)).is_some_and(|window| window.overlaps(span))
}

/// Moments spread evenly over the time in which the pattern's own logs were being written.
fn control_moments(active: Vec<Span>) -> Vec<Micros> {
    let active = joined(active);
    let step = (active.iter().map(|span| span.length()).sum::<Micros>() / CONTROLS as Micros).max(SECOND / 4);
    let (mut moments, mut until_next) = (Vec::new(), step / 2);
    for span in active {
        let mut moment = span.first + until_next;
        while moment <= span.last {
            moments.push(moment);
            moment += step;
        }
        until_next = moment - span.last;
    }
    moments
}

struct Plan {
    moments: Vec<Micros>,
    controls: Vec<Micros>,
    lookbacks: Vec<Micros>,
    windows: Vec<Span>,
    blocks: Vec<BlockRef>,
}

impl Plan {
    /// Scores one template, whose instances are in time order, at the look-back that suits it best.
    fn score(&self, instances: &[Instance]) -> Option<Scored> {
        let is_few = self.moments.len() < ENOUGH;
        let nearest = |moment: Micros| {
            let after = instances.partition_point(|instance| instance.time <= moment);
            let before = after.checked_sub(1).map(|index| &instances[index]);
            let later = instances.get(after).filter(|instance| is_few && instance.time - moment <= AFTERMATH);
            before
                .into_iter()
                .chain(later)
                .map(|instance| (moment - instance.time, instance.at))
                .min_by_key(|(lag, _)| lag.abs())
        };
        let mut lags: Vec<(Micros, RecordRef)> = self.moments.iter().filter_map(|&moment| nearest(moment)).collect();
        lags.sort_unstable();
        let reach = self.lookbacks.last().copied()?;
        (lags.iter().filter(|(lag, _)| *lag <= reach).count() >= if is_few { 1 } else { 2 }).then_some(())?;
        // With few occurrences, controls near them would hide exactly what is new there.
        let apart = |control: &&Micros| {
            !is_few
                || self.moments.iter().all(|moment| (**control - moment).abs() > 2 * AFTERMATH + reach.min(AFTERMATH))
        };
        let controls: Vec<Option<Micros>> =
            self.controls.iter().filter(apart).map(|&control| nearest(control).map(|(lag, _)| lag)).collect();
        let at_lookback = |&lookback: &Micros| {
            let hits = lags.partition_point(|(lag, _)| *lag <= lookback);
            let elsewhere = controls.iter().flatten().filter(|&&lag| lag <= lookback).count();
            let (lag, at) = *lags[..hits].get(hits / 2)?;
            let chance = (elsewhere as f64 + 0.5) / (controls.len() as f64 + 1.0);
            let score = if is_few { hits as f64 * -chance.ln() } else { surprise(hits, self.moments.len(), chance) };
            let is_notable = if is_few {
                elsewhere == 0 && lookback <= 30 * SECOND || self.lookbacks.len() == 1 && chance < 0.1
            } else {
                score > 5.0 && hits * 4 >= self.moments.len()
            };
            is_notable.then_some(Scored {
                score,
                at,
                hits,
                control_rate: elsewhere as f64 / controls.len().max(1) as f64,
                lag,
                lookback,
            })
        };
        let best = self.lookbacks.iter().rev().filter_map(at_lookback).max_by(|a, b| a.score.total_cmp(&b.score))?;
        Some(best)
    }
}

/// Minus the logarithm of the chance of at least `hits` in `tries`.
fn surprise(hits: usize, tries: usize, chance: f64) -> f64 {
    let log_choose =
        |picked: usize| (0..picked).map(|index| ((tries - index) as f64 / (index + 1) as f64).ln()).sum::<f64>();
    let log_exactly =
        |count: usize| log_choose(count) + count as f64 * chance.ln() + (tries - count) as f64 * (1.0 - chance).ln();
    let first = log_exactly(hits);
    -(first + (hits..=tries).map(|count| (log_exactly(count) - first).exp()).sum::<f64>().ln())
}

/// The strongest first. The other effects of one cause score about as well as the cause, so among those that precede
/// as many occurrences, the one that comes earliest leads.
fn rank(scored: &mut [Scored]) {
    scored.sort_by(|a, b| b.hits.cmp(&a.hits).then(b.score.total_cmp(&a.score)).then(a.at.cmp(&b.at)));
    let best_by_hits: HashMap<usize, f64> = scored.iter().rev().map(|found| (found.hits, found.score)).collect();
    let tier = |found: &Scored| {
        if found.score >= 0.25 * best_by_hits[&found.hits] { best_by_hits[&found.hits] } else { found.score }
    };
    scored.sort_by(|a, b| tier(b).total_cmp(&tier(a)).then(b.lag.cmp(&a.lag)));
}
