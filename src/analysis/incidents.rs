//! Groups the signatures that begin together into incidents, and sets steady noise aside.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::changes::{self, Changed, Silence};
use super::digest::{Digest, Lane, Mark};
use super::errors::Signature;
use super::rules::{Rule, Rules};
use crate::bundle::layout;
use crate::error::Result;
use crate::extract::{exception, signature};
use crate::level::Level;
use crate::query::{Catalog, Event, Filter, Span};
use crate::stamp::{MINUTE, Micros, SECOND};
use crate::text;

const CHANGES_PER_INCIDENT: usize = 16;

pub struct Incident<'r> {
    pub span: Span,
    /// Positions in the list of signatures, the most telling first.
    pub signatures: Vec<usize>,
    pub records: u64,
    pub hosts: BTreeSet<Arc<str>>,
    pub services: BTreeSet<Arc<str>>,
    pub first_error: Event,
    /// A record of its leading signature, from within the incident.
    pub lead: Event,
    /// The exception at the bottom of its first traceback.
    pub deepest_exception: Option<String>,
    /// The likeliest root among its known failures.
    pub root: Option<&'r Rule>,
    /// Its other known failures, in the order in which they began.
    pub effects: Vec<&'r Rule>,
    pub changes: Vec<Changed>,
    pub silences: Vec<Silence>,
    pub weight: f64,
}

/// An unbroken stretch of one signature.
#[derive(Clone, Copy)]
struct Episode {
    signature: usize,
    span: Span,
    count: u64,
    /// One of several small, scattered ones, which may well fall into an incident by chance.
    is_stray: bool,
}

struct Group {
    episodes: Vec<Episode>,
    last_onset: Micros,
}

pub struct Finder<'a, 'r> {
    pub catalog: &'a Catalog,
    pub filter: &'a Filter,
    pub digest: &'a Digest,
    pub signatures: &'a [Signature<'r>],
    pub rules: &'r Rules,
}

impl<'r> Finder<'_, 'r> {
    /// The `most` weightiest incidents in time order, and how many there are in all.
    pub fn find(&self, most: usize) -> Result<(Vec<Incident<'r>>, usize)> {
        let Some(logs) = self.digest.busy else { return Ok((Vec::new(), 0)) };
        // What "together" means grows with the length of the logs.
        let pace = (logs.length() / 500).clamp(10 * SECOND, 5 * MINUTE);
        let mut groups = self.group(self.episodes(pace), pace);
        groups.iter_mut().for_each(|group| self.drop_strays(group));
        groups.retain(|group| group.episodes.iter().any(|episode| self.is_alarming(episode)));
        let total = groups.len();
        groups.sort_by(|a, b| self.weight(b).total_cmp(&self.weight(a)));
        groups.truncate(most);
        groups.sort_by_key(|group| group.episodes[0].span.first);
        let silences = changes::silences(self.digest);
        let describe = |group: &Group| self.describe(group, pace, &silences).transpose();
        Ok((groups.par_iter().filter_map(describe).collect::<Result<_>>()?, total))
    }

    fn of(&self, episode: &Episode) -> &Signature<'r> {
        &self.signatures[episode.signature]
    }

    fn is_alarming(&self, episode: &Episode) -> bool {
        let signature = self.of(episode);
        let is_collectors =
            || signature.sources.iter().all(|&source| layout::is_collectors_log(&self.catalog.source(source).path));
        (signature.level >= Level::Error || signature.is_known_failure()) && !is_collectors()
    }

    fn episodes(&self, pace: Micros) -> Vec<Episode> {
        let mut episodes = Vec::new();
        for (number, signature) in
            self.signatures.iter().enumerate().filter(|(_, found)| !found.is_harmless() && !found.is_overflow)
        {
            let logs =
                signature.sources.iter().filter_map(|&source| self.catalog.source(source).span()).reduce(Span::union);
            let logs = logs.unwrap_or(signature.span);
            let usual_pause = if signature.count >= 50 { signature.times.usual_pause() } else { 0 };
            let bursts = signature.times.bursts((3 * pace).max(3 * usual_pause));
            let is_spread = signature.times.bins(logs, 10).iter().filter(|&&count| count > 0).count() >= 7
                && logs.length() > 6 * pace;
            let average = signature.count / bursts.len() as u64;
            let counts = |(index, burst): &(usize, &super::histogram::Cell)| match is_spread {
                // A known failure that never lets up is still a finding, but only once.
                true => {
                    signature.is_known_failure() && signature.level >= Level::Error && *index == 0
                        || burst.count >= 10 * average.max(2)
                }
                false => true,
            };
            let kept = bursts.iter().enumerate().filter(counts);
            episodes.extend(kept.map(|(_, burst)| Episode {
                signature: number,
                span: burst.span,
                count: burst.count,
                is_stray: bursts.len() >= 3 && burst.count <= 2,
            }));
        }
        episodes.sort_by_key(|episode| (episode.span.first, episode.signature));
        episodes
    }

    fn group(&self, episodes: Vec<Episode>, pace: Micros) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for episode in episodes {
            let onset = episode.span.first;
            let carries_on = |known: &Episode| {
                let same_failure = match (self.of(known).rule, self.of(&episode).rule) {
                    (Some(known), Some(new)) => known.id == new.id || self.rules.leads_to(known, new),
                    (Some(_), None) => onset - known.span.first <= 10 * pace,
                    _ => false,
                };
                same_failure && onset <= known.span.last + pace
            };
            let is_alarming = self.is_alarming(&episode);
            let joins = |group: &&mut Group| {
                let is_open = !is_alarming || group.episodes.iter().any(|known| self.is_alarming(known));
                // In a noisy system one onset follows another for ever, so nearness alone counts only for a while.
                let is_near = onset - group.last_onset <= pace && onset - group.episodes[0].span.first <= 6 * pace;
                is_open && (is_near || group.episodes.iter().any(carries_on))
            };
            match groups.last_mut().filter(joins) {
                Some(group) => {
                    group.episodes.push(episode);
                    // Mere warnings join an incident, but do not keep it open.
                    group.last_onset = if is_alarming { onset } else { group.last_onset };
                }
                None => groups.push(Group { episodes: vec![episode], last_onset: onset }),
            }
        }
        groups
    }

    /// Where the rest of a group is a known failure in its own right, keeps only the strays that it is linked with.
    fn drop_strays(&self, group: &mut Group) {
        let core: Vec<&Rule> = group
            .episodes
            .iter()
            .filter(|episode| !episode.is_stray)
            .filter_map(|episode| self.of(episode).rule)
            .collect();
        let is_linked = |rule: &Rule| core.iter().any(|known| known.id == rule.id || self.rules.leads_to(known, rule));
        group
            .episodes
            .retain(|episode| core.is_empty() || !episode.is_stray || self.of(episode).rule.is_some_and(is_linked));
    }

    /// Its worst signature counts most, then its breadth. A recurrence counts less than the first time.
    fn weight(&self, group: &Group) -> f64 {
        let weight = |episode: &Episode| {
            let signature = self.of(episode);
            signature.weight() + (episode.count as f64 / signature.count as f64).log10()
                - if episode.span.first > signature.span.first { 1.0 } else { 0.0 }
        };
        group.episodes.iter().map(weight).fold(0.0, f64::max) + (group.episodes.len() as f64).log2() / 2.0
    }

    /// A failure that is listed as a cause of almost anything, such as some service dying, explains nothing by that.
    fn explains(&self, cause: &Rule, effect: &Rule) -> bool {
        const MOST_EFFECTS: usize = 8;
        self.rules.leads_to(cause, effect)
            && self.rules.all().iter().filter(|rule| rule.causes.contains(&cause.id)).count() <= MOST_EFFECTS
    }

    /// Of the known failures that no other explains, the one that explains most, and then the most frequent.
    fn root(&self, group: &Group) -> (Option<&'r Rule>, Vec<&'r Rule>) {
        let mut known: Vec<&Rule> = Vec::new();
        for rule in group.episodes.iter().filter_map(|episode| self.of(episode).rule) {
            if !known.iter().any(|other| other.id == rule.id) {
                known.push(rule);
            }
        }
        let rank = |(position, rule): &(usize, &&Rule)| {
            let explains = known.iter().filter(|other| self.explains(rule, other)).count();
            let is_explained = known.iter().any(|other| self.explains(other, rule) && !self.explains(rule, other));
            let own =
                || group.episodes.iter().filter(|episode| self.of(episode).rule.is_some_and(|own| own.id == rule.id));
            (
                !is_explained,
                explains,
                own().any(|episode| self.of(episode).level >= Level::Error),
                own().map(|episode| episode.count).sum::<u64>(),
                std::cmp::Reverse(*position),
            )
        };
        let root = known.iter().enumerate().max_by_key(rank).map(|(position, _)| position);
        (root.map(|position| known.remove(position)), known)
    }

    fn describe(&self, group: &Group, pace: Micros, silences: &[Silence]) -> Result<Option<Incident<'r>>> {
        let (root, effects) = self.root(group);
        let is_root = |episode: &Episode| self.of(episode).rule.zip(root).is_some_and(|(own, root)| own.id == root.id);
        // What else began then may be there by chance, and go on long after. The root and its effects say where the
        // incident showed first, and when it ended.
        let is_explained = |episode: &&Episode| match (root, self.of(episode).rule) {
            (Some(root), Some(own)) => own.id == root.id || self.explains(root, own),
            (Some(_), None) => false,
            (None, _) => self.is_alarming(episode),
        };
        let defining = group.episodes.iter().filter(is_explained);
        let last = defining.map(|episode| episode.span.last).fold(group.last_onset, Micros::max);
        let span = Span { first: group.episodes[0].span.first, last };
        let mut ranked = group.episodes.clone();
        ranked.sort_by(|a, b| is_root(b).cmp(&is_root(a)).then(self.of(b).weight().total_cmp(&self.of(a).weight())));
        let earliest =
            |wanted: &dyn Fn(&Signature) -> bool| group.episodes.iter().find(|episode| wanted(self.of(episode)));
        let explained = || group.episodes.iter().filter(is_explained);
        let first = explained()
            .find(|episode| self.of(episode).level >= Level::Error && !self.of(episode).is_request)
            .or(explained().next());
        let (Some(first_error), Some(lead)) =
            (self.first_of(first.unwrap_or(&group.episodes[0]))?, self.first_of(&ranked[0])?)
        else {
            return Ok(None);
        };
        let deepest = explained()
            .find(|episode| self.of(episode).has_traceback)
            .or(earliest(&|found| found.has_traceback))
            .map(|episode| &self.of(episode).example);
        let near = span.widened(pace + 10 * SECOND, pace);
        let mut signatures = Vec::new();
        for episode in &ranked {
            if !signatures.contains(&episode.signature) {
                signatures.push(episode.signature);
            }
        }
        let all = || signatures.iter().map(|&number| &self.signatures[number]);
        // A signature's hosts and services are those of all its records, also from other times.
        let has_part = |lane: &&Lane| {
            let is_named = all().any(|found| {
                found.services.contains(&lane.name.service)
                    && lane.name.host.as_ref().is_none_or(|host| found.hosts.contains(host))
            });
            is_named && lane.errors.count_in(span) + lane.warnings.count_in(span) > 0
        };
        let lanes =
            self.digest.lanes.iter().filter(has_part).map(|lane| (lane.name.host.clone(), lane.name.service.clone()));
        let lanes: Vec<_> =
            lanes.chain([&first_error, &lead].map(|event| (event.host.clone(), event.service.clone()))).collect();
        Ok(Some(Incident {
            span,
            records: group
                .episodes
                .iter()
                .map(
                    |episode| {
                        if episode.span.last <= near.last {
                            episode.count
                        } else {
                            self.of(episode).times.count_in(span)
                        }
                    },
                )
                .sum(),
            hosts: lanes.iter().filter_map(|(host, _)| host.clone()).collect(),
            services: lanes.into_iter().map(|(_, service)| service).collect(),
            deepest_exception: deepest.and_then(|event| {
                event.with_record(|record| Some(text::decode(exception::first(record.lines)?).into_owned()))
            }),
            changes: self.changes_in(near, span.first)?,
            silences: silences
                .iter()
                .filter(|silence| near.contains(silence.span.first) && silence.span.last >= span.first)
                .cloned()
                .collect(),
            weight: self.weight(group),
            signatures,
            first_error,
            lead,
            root,
            effects,
        }))
    }

    /// The record that an episode starts with.
    fn first_of(&self, episode: &Episode) -> Result<Option<Event>> {
        let wanted = self.of(episode);
        if wanted.example.time == Some(episode.span.first) {
            return Ok(Some(wanted.example.clone()));
        }
        let filter = self.filter.within(Span::at(episode.span.first).widened(0, 2_000)).at_least(wanted.level);
        let mut blocks = self.catalog.blocks(&filter);
        blocks.retain(|at| wanted.sources.contains(&at.source));
        let is_wanted = |record: &crate::format::Record| {
            wanted.level < Level::Warn || signature::of(record, &mut Vec::new()) == wanted.id
        };
        let found = self.catalog.scan(
            &blocks,
            &filter,
            |_| true,
            |record, placed| is_wanted(record).then(|| Event::new(record, placed)),
        )?;
        Ok(found.into_iter().min_by_key(Event::order))
    }

    fn changes_in(&self, span: Span, start: Micros) -> Result<Vec<Changed>> {
        let from = self.digest.marks.partition_point(|mark| mark.time < span.first);
        let inside = self.digest.marks[from..]
            .iter()
            .take_while(|mark| mark.time <= span.last)
            .filter(|mark| changes::is_change(mark));
        let mut marks: Vec<Mark> = inside.cloned().collect();
        marks.sort_by_key(|mark| (mark.time - start).abs());
        marks.truncate(3 * CHANGES_PER_INCIDENT);
        marks.sort_by_key(|mark| mark.at);
        let mut changes = changes::fetch(self.catalog, &marks)?;
        changes.truncate(CHANGES_PER_INCIDENT);
        Ok(changes)
    }
}
