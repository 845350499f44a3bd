//! What the summaries cannot show: logs that have no times, and the last words of containers that failed.

use foldhash::HashMap;
use rayon::prelude::*;

use super::clue::Course;
use super::sighting::{Reader, Sighting};
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::limits::{EXITS, MIB, UNTIMED_MEBIBYTES};
use crate::base::stamp::{Micros, SECOND};
use crate::bundle::{layout, paths, service};
use crate::extract::{exception, meaning, signature};
use crate::format::{self, Kind, Record};
use crate::model::object::{Object, ObjectKind, ObjectName};
use crate::model::state::{PastedLog, State};
use crate::query::{BlockRef, Catalog, Event, Filter, Source};

/// Room for the usage text that a program prints after its complaint.
const LAST_RECORDS: usize = 80;
const LAST_MOMENTS: Micros = 10 * SECOND;
/// So many of a log's last lines may say why it ended, even in no alarming words.
const VERY_LAST: usize = 2;

/// Command output has no times either, and may print any word.
fn is_untimed_log(source: &Source) -> bool {
    matches!(source.member.reading.kind, Kind::Output | Kind::Ticket) && !layout::is_collectors_log(&source.path)
}

/// The first record of each distinct complaint, and how often it came.
#[derive(Default)]
struct Complaints(HashMap<(u32, u64), (Event, u64)>);

impl Complaints {
    fn add(&mut self, source: u32, signature: u64, count: u64, event: impl FnOnce() -> Event) {
        self.0.entry((source, signature)).or_insert_with(|| (event(), 0)).1 += count;
    }
}

fn is_alarming(record: &Record) -> bool {
    record.level >= Some(Level::Error) || record.level == Some(Level::Warn) && record.lines.len() > 1
}

pub fn sightings(reader: Reader, filter: &Filter, states: &[State]) -> Result<Vec<Sighting>> {
    let (catalog, mut bytes) = (reader.catalog, 0);
    let mut blocks = catalog.blocks(&filter.at_least(Level::Warn));
    blocks.retain(|at| is_untimed_log(catalog.source(at.source)));
    blocks.retain(|&at| {
        bytes += catalog.block(at).place.length();
        bytes / MIB <= UNTIMED_MEBIBYTES.most()
    });
    UNTIMED_MEBIBYTES.check(bytes / MIB, &catalog.notices);
    let count = |&at: &BlockRef| {
        let (mut found, mut signatures) = (Complaints::default(), signature::Signatures::default());
        let visited = catalog.visit(at, filter, |record, placed| {
            // In a ticket, prose may hold any word, and a traceback cannot be prose.
            let is_output =
                placed.source.member.reading.kind == Kind::Output || exception::last(record.lines).is_some();
            if placed.at.time.is_none() && is_alarming(record) && is_output {
                found.add(at.source, signatures.of(record), 1, || Event::new(record, placed));
            }
        });
        visited.map(|()| found)
    };
    let mut all = Complaints::default();
    for ((source, signature), (event, count)) in
        blocks.par_iter().map(count).collect::<Result<Vec<_>>>()?.into_iter().flat_map(|found| found.0)
    {
        all.add(source, signature, count, || event);
    }
    for log in states.iter().flat_map(|state| &state.pasted_logs) {
        for event in pasted_records(catalog, log)?
            .into_iter()
            .filter(|event| event.time.is_none() && event.level >= Some(Level::Error))
        {
            let signature = event.with_record(|record| signature::of(record, &mut Vec::new()));
            all.add(event.source, signature ^ log.start.line, 1, || event);
        }
    }
    let sight = |(event, count): (Event, u64)| {
        let share_of_log = count as f64 / catalog.source(event.source).member.records.max(1) as f64;
        reader.read(&event, Course { count, share_of_log, ..Course::default() })
    };
    Ok(all.0.into_values().collect::<Vec<_>>().into_par_iter().filter_map(sight).collect())
}

/// In a ticket, prose follows pasted output with no prompt between them, so only lines with a header count there.
fn pasted_records(catalog: &Catalog, log: &PastedLog) -> Result<Vec<Event>> {
    let lines = log.start.line..log.start.line + log.lines;
    let is_ticket = catalog.source(log.start.source).member.reading.kind == Kind::Ticket;
    let records = catalog.records_in(log.start.source, &Vec::from_iter(lines.clone()))?.into_iter();
    Ok(records
        .filter(|event| lines.contains(&event.line) && (!is_ticket || event.level.is_some()))
        .map(with_level)
        .collect())
}

fn with_level(event: Event) -> Event {
    event.at_level(event.level.or_else(|| format::level_of_line(&event.text)))
}

/// A pasted session's lines belong to the pods whose logs they are, and not to the file.
pub fn credit_to_pod(sighting: &mut Sighting, states: &[State], saved: &SavedLogs) {
    if let Some((pod, state)) = saved.pod(sighting.exhibit.event.source).zip(states.first()) {
        (sighting.lane.service, sighting.lane.pod) =
            (state.workload_of(pod).name.into(), Some(pod.thing().name.into()));
    }
    let at = crate::model::fact::Place { source: sighting.exhibit.event.source, line: sighting.exhibit.event.line };
    if let Some((state, log)) =
        states.iter().find_map(|state| Some((state, state.pasted_logs.iter().find(|log| log.holds(at))?)))
    {
        let is_its_own = |pod: &&Object| is_pod_of(&pod.id.name, &log.of);
        let pod = state
            .all(ObjectKind::Pod)
            .find(is_its_own)
            .map_or_else(|| ObjectName::new(ObjectKind::Pod, &log.of, None), |pod| pod.id.clone());
        (sighting.lane.service, sighting.lane.pod) =
            (state.workload_of(&pod).name.into(), Some(pod.thing().name.into()));
    }
}

/// People save a pod's log under a name that holds the pod's or only its random end, or beside its description alone.
#[derive(Default)]
pub struct SavedLogs(HashMap<u32, ObjectName>);

impl SavedLogs {
    pub fn of(catalog: &Catalog, states: &[State]) -> Self {
        const RANDOM_END: usize = 5;
        let mut pods: HashMap<&str, &ObjectName> = HashMap::default();
        for pod in states.iter().flat_map(|state| state.all(ObjectKind::Pod)).map(|pod| &pod.id) {
            let end = pod
                .name
                .rsplit_once('-')
                .map(|(_, end)| end)
                .filter(|end| end.len() == RANDOM_END && !end.contains(['a', 'e', 'i', 'o', 'u']));
            pods.extend(end.into_iter().flat_map(|end| [(end, pod), (&*pod.name, pod)]));
        }
        let is_described = |pod: &&Object| pod.containers.iter().any(|container| !container.name.is_empty());
        let described = states.iter().flat_map(|state| state.all(ObjectKind::Pod)).filter(is_described);
        let described: Vec<_> = described.take(2).collect();
        let only_described = described.first().copied().filter(|_| described.len() == 1);
        let named = |(number, source): (u32, &Source)| {
            (source.pod.is_none() && !source.member.reading.holds_state).then_some(())?;
            let by_name = paths::file_name(&source.path).split(['_', '.']).find_map(|word| pods.get(word).copied());
            Some((
                number,
                by_name
                    .or(only_described
                        .filter(|pod| lies_beside(source, catalog.source(pod.at.source)))
                        .map(|pod| &pod.id))?
                    .clone(),
            ))
        };
        Self((0..).zip(&catalog.sources).filter_map(named).collect())
    }

    pub fn pod(&self, source: u32) -> Option<&ObjectName> {
        self.0.get(&source)
    }
}

/// The log's name says nothing, and it is in the description's folder.
fn lies_beside(log: &Source, description: &Source) -> bool {
    let is_in_its_folder =
        (log.bundle, paths::parent(&log.path)) == (description.bundle, paths::parent(&description.path));
    is_in_its_folder && service::is_name_of_a_command(&log.service)
}

/// A command may name the pod's workload.
fn is_pod_of(pod: &str, named: &str) -> bool {
    pod.strip_prefix(named).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

/// The complaints at the ends of these pods' logs, at any level, with or without a time.
pub fn last_words(reader: Reader, states: &[State], saved: &SavedLogs, mut pods: Vec<&str>) -> Result<Vec<Sighting>> {
    let catalog = reader.catalog;
    EXITS.cut(&mut pods, &catalog.notices);
    pods.sort_unstable();
    let is_wanted = |number: u32, source: &Source| {
        let pod = source.pod.as_ref().and_then(|pod| pod.name.as_deref()).or(saved.pod(number).map(|pod| &*pod.name));
        pod.is_some_and(|pod| pods.binary_search(&pod).is_ok())
            && matches!(source.member.reading.kind, Kind::Log | Kind::Output | Kind::Text)
    };
    let last_block = |(source, own): (u32, &Source)| {
        Some(BlockRef { source, block: own.member.blocks.len().checked_sub(1)? as u32 })
    };
    let blocks: Vec<BlockRef> = (0..)
        .zip(&catalog.sources)
        .filter(|(number, source)| is_wanted(*number, source))
        .filter_map(last_block)
        .collect();
    let read = |at: &BlockRef| {
        catalog.scan(&[*at], &Filter::default(), |_| true, |record, placed| Some(Event::new(record, placed)))
    };
    let mut logs: Vec<Vec<Event>> = blocks.par_iter().map(read).collect::<Result<_>>()?;
    for log in
        states.iter().flat_map(|state| &state.pasted_logs).filter(|log| pods.iter().any(|pod| is_pod_of(pod, &log.of)))
    {
        logs.push(pasted_records(catalog, log)?);
    }
    Ok(logs.into_par_iter().flat_map_iter(|records| at_end_of(reader, records)).collect())
}

fn at_end_of(reader: Reader, mut records: Vec<Event>) -> Vec<Sighting> {
    records.retain(|event| event.text.contains(char::is_alphabetic) && !event.text.starts_with("==== "));
    let end = records.iter().filter_map(|event| event.time).max();
    let is_short = records.len() <= VERY_LAST && !records.iter().any(|event| meaning::complains(&event.text));
    let last = records.into_iter().rev().take(LAST_RECORDS).map(with_level);
    let mut seen = foldhash::HashSet::default();
    let sight = |event: Event| {
        let (message, has_traceback) =
            event.with_record(|record| (record.message(), exception::last(record.lines).is_some()));
        let is_complaint = event.level >= Some(Level::Error)
            || has_traceback
            || [message.lines().next()?, message.lines().last()?].into_iter().any(meaning::complains);
        let is_late = event.time.zip(end).is_none_or(|(time, end)| end - time <= LAST_MOMENTS);
        ((is_complaint || is_short) && is_late && event.level != Some(Level::Debug)).then_some(())?;
        let mut sighting = reader.read(&event, Course { is_ongoing: true, ..Course::once(event.time) })?;
        sighting.clue.sense.is_last_word = true;
        seen.insert(sighting.clue.signature).then_some(sighting)
    };
    last.filter_map(sight).collect()
}
