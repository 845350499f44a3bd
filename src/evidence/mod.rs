//! What is out of the ordinary in a system? Collects clues from the index, and knows nothing of what causes what.

mod about;
pub mod clue;
pub mod cluster;
mod episodes;
mod everyday;
mod failed_runs;
mod happenings;
mod hooks;
mod idle;
mod logged;
mod lost_routes;
mod openings;
mod placing;
mod pools;
mod quoted;
pub mod records;
mod referrals;
mod refusals;
mod rehearsal;
mod removals;
mod repeats;
mod requests;
mod retried;
mod routine;
mod sense;
mod side_effects;
mod sighting;
mod slowness;
mod stalled;
mod stated;
mod stoppages;
mod untimed;
mod watch;
mod words;

use foldhash::HashSet;

use crate::base::error::Result;
use crate::base::stamp::{Micros, Span};
use crate::digest::Digest;
use crate::history::silence::Silence;
use crate::history::{Complaints, Period};
use crate::knowledge::rules::Rules;
use crate::model::object::ObjectKind;
use crate::model::thing::ThingKind;
use crate::query::systems::Systems;
use crate::query::{Catalog, Event, Filter};
use crate::system::facts::KnownFact;
use crate::system::{System, ThingId};
use clue::{Clue, Course, Exhibit};
pub use rehearsal::rehearse;
pub use sighting::resource_key;
use sighting::{Reader, Sighting};
use watch::WatchedSpans;

/// What has been read of the bundles so far.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub catalog: &'a Catalog,
    pub filter: &'a Filter,
    pub rules: &'a Rules,
    pub digest: &'a Digest,
    pub systems: &'a Systems,
    /// Only what overlaps this becomes a clue. What is usual is still judged by all of the logs.
    pub neighbourhood: Span,
}

#[derive(Default)]
pub struct Evidence {
    pub clues: Vec<Clue>,
    /// For each clue.
    pub exhibits: Vec<Exhibit>,
    /// For each rule, those whose failures can lead to its own.
    pub causes_of_rules: Vec<Vec<usize>>,
    /// The systems whose Kubernetes objects were collected, so that lasting trouble would show in their state.
    pub known_clusters: Vec<usize>,
    /// Those of them that have cluster operators, which all say that they are well.
    pub vouched_clusters: Vec<usize>,
    /// The pods that the state lists.
    pub listed_pods: HashSet<ThingId>,
    /// When each system was collected, as near as is known.
    pub ends: Vec<Option<Micros>>,
    /// See `Systems::sites`.
    pub sites: Vec<usize>,
    saved_logs: untimed::SavedLogs,
}

impl Evidence {
    /// The warnings and errors, which is all that the history needs.
    pub fn of_problems(sources: Sources, system: &mut System) -> Result<Self> {
        let Sources { catalog, digest, systems, .. } = sources;
        let mut evidence = Self {
            ends: systems.collected.clone(),
            sites: systems.sites(),
            saved_logs: untimed::SavedLogs::of(catalog, &systems.states),
            ..Self::default()
        };
        let mut sightings = logged::sightings(sources, &WatchedSpans::new(catalog, digest))?;
        let at_debug = requests::add_context(sources.reader(), &mut sightings)?;
        sightings.extend(at_debug);
        refusals::mark_shut_routes(catalog, digest, &mut sightings)?;
        evidence.place(sightings, systems, system);
        quoted::align(&mut evidence);
        Ok(evidence)
    }

    pub fn complaints(&self) -> Complaints {
        let mut complaints = Complaints::default();
        for clue in self.clues.iter().filter(|clue| clue.sense.is_symptom && !clue.course.is_steady) {
            clue.blames.iter().for_each(|&(thing, _)| complaints.entry(thing).or_default().extend(clue.course.span));
        }
        complaints.values_mut().for_each(|all| all.sort_by_key(|complaint| complaint.first));
        complaints
    }

    /// Adds all else that a diagnosis weighs.
    pub fn complete(
        &mut self,
        sources: Sources,
        facts: &[KnownFact],
        periods: &[Period],
        silences: &[Silence],
        system: &mut System,
    ) -> Result<()> {
        let Sources { catalog, filter, digest, systems, rules, .. } = sources;
        let (reader, watch) = (sources.reader(), WatchedSpans::new(catalog, digest));
        let (slow, untimed) = rayon::join(
            || slowness::sightings(sources, &watch),
            || untimed::sightings(reader, filter, &systems.states),
        );
        self.place(slow?, systems, system);
        self.place(lost_routes::sightings(sources, &watch, system)?, systems, system);
        let onsets = self.onsets();
        let ((routine, unfinished), happened) = rayon::join(
            || {
                rayon::join(
                    || routine::sightings(sources, &watch, &onsets),
                    || stalled::unfinished(reader, digest, &watch),
                )
            },
            || happenings::clues(sources, periods, &onsets, system),
        );
        let mut sightings: Vec<Sighting> = [routine?, untimed?, unfinished?].into_iter().flatten().collect();
        for silence in self.missed(silences, system) {
            sightings.extend(stalled::silent(reader, silence)?);
        }
        self.place(sightings, systems, system);
        everyday::mark(self);
        self.extend(stated::clues(sources, facts, system)?);
        self.extend(happened?);
        let last_words = untimed::last_words(reader, &systems.states, &self.saved_logs, self.failing_pods(system))?;
        self.place(last_words, systems, system);
        let removals = removals::sightings(self, sources)?;
        self.place(removals, systems, system);
        let referred_to = referrals::sightings(self, sources)?;
        self.place(referred_to, systems, system);
        happenings::credit_output_to_units(&mut self.clues, system);
        happenings::date_back_to_first_exit(&mut self.clues);
        happenings::mark_what_was_mended(&mut self.clues);
        happenings::pass_on_blame_for_exits(&mut self.clues);
        happenings::pass_on_blame_by_last_words(&mut self.clues);
        pools::mark_turns(&mut self.clues, &self.exhibits, system);
        hooks::mark_those_that_passed(&mut self.clues, digest, system);
        retried::mark(&mut self.clues, system);
        failed_runs::mark(&mut self.clues, system);
        side_effects::mark(&mut self.clues, rules, system);
        stoppages::mark(self, sources, periods, system)?;
        self.causes_of_rules = rules.all_causes();
        for (number, state) in systems.states.iter().enumerate() {
            let is_described =
                state.all(ObjectKind::Pod).chain(state.all(ObjectKind::Node)).any(|object| object.detail() > 0);
            self.known_clusters.extend(is_described.then_some(number));
            let mut operators = state.all(ObjectKind::ClusterOperator).peekable();
            let is_vouched = operators.peek().is_some()
                && operators.flat_map(|operator| &operator.conditions).all(|said| !said.is_bad());
            self.vouched_clusters.extend((is_described && is_vouched).then_some(number));
            self.listed_pods.extend(state.all(ObjectKind::Pod).map(|pod| system.pod(&pod.id, None, state)));
        }
        Ok(())
    }

    /// Makes a clue of this very record, since an episode may span many requests with other causes.
    pub fn add_record(&mut self, event: &Event, sources: Sources, system: &mut System) -> Result<Option<usize>> {
        let Some(sighting) = sources.reader().read(event, Course::once(event.time)) else { return Ok(None) };
        let mut sightings = vec![sighting];
        let at_debug = requests::add_context(sources.reader(), &mut sightings)?;
        self.place(at_debug, sources.systems, system);
        self.place(sightings, sources.systems, system);
        Ok(Some(self.clues.len() - 1))
    }

    pub fn tie_as_one_request(&mut self, clues: impl Iterator<Item = usize>, request: &str) {
        for number in clues {
            let keys = &mut self.clues[number].keys;
            keys.requests.insert(0, clue::key(request));
            keys.user_requests.push(clue::key(request));
            keys.opening.0 += 1;
        }
    }

    fn place(&mut self, mut sightings: Vec<Sighting>, systems: &Systems, system: &mut System) {
        sightings.sort_by_key(|sighting| (sighting.exhibit.event.order(), sighting.clue.form));
        sightings.iter_mut().for_each(|sighting| untimed::credit_to_pod(sighting, &systems.states, &self.saved_logs));
        self.extend(sightings.into_iter().map(|sighting| placing::place(sighting, systems, system)));
    }

    fn extend(&mut self, found: impl IntoIterator<Item = (Clue, Exhibit)>) {
        for (clue, exhibit) in found {
            self.clues.push(clue);
            self.exhibits.push(exhibit);
        }
    }

    /// Those of the warnings and errors that are not steady, in order.
    fn onsets(&self) -> Vec<Micros> {
        let new =
            self.clues.iter().filter(|clue| !clue.course.is_steady && !clue.course.is_stray && !clue.sense.is_harmless);
        let mut onsets: Vec<Micros> = new.filter_map(Clue::onset).collect();
        onsets.sort_unstable();
        onsets
    }

    /// The silences of services that someone began to miss meanwhile.
    fn missed<'s>(&self, silences: &'s [Silence], system: &System) -> Vec<&'s Silence> {
        let complaints = self.complaints();
        let is_missed = |silence: &&Silence| {
            let thing = system.writer(silence.lane);
            let mut own =
                [Some(thing), system[thing].family].into_iter().flatten().filter_map(|thing| complaints.get(&thing));
            own.any(|all| {
                let next = all.get(all.partition_point(|complaint| complaint.first < silence.span.first));
                next.is_some_and(|complaint| silence.span.contains(complaint.first))
            })
        };
        silences.iter().filter(is_missed).collect()
    }

    fn failing_pods<'s>(&self, system: &'s System) -> Vec<&'s str> {
        let fails =
            |clue: &&Clue| clue.is_exit() && clue.course.is_ongoing && system[clue.thing].thing.kind == ThingKind::Pod;
        let mut seen = HashSet::default();
        let stated_first = self.clues.iter().rev().filter(fails);
        stated_first.filter(|clue| seen.insert(clue.thing)).map(|clue| system[clue.thing].thing.short_name()).collect()
    }
}

impl<'a> Sources<'a> {
    fn reader(self) -> Reader<'a> {
        Reader { catalog: self.catalog, rules: self.rules }
    }
}
