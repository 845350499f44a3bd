//! The clues with their harm, filed so that those which may have to do with one are found without trying all.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::cover::AFTERMATH;
use super::excuses;
use super::harm::{self, Harm};
use super::ties::RecentTies;
use crate::base::intervals::Intervals;
use crate::base::stamp::{MINUTE, Micros, SECOND, Span};
use crate::evidence::Evidence;
use crate::evidence::clue::{Clue, Form, Key};
use crate::history::phases::Phases;
use crate::model::change::How;
use crate::model::thing::ThingKind;
use crate::system::{Reach, Sureness, System, ThingId};

/// A name that more kinds of message hold says nothing of any two of them.
const RARE_NAME: usize = 12;
/// Clients may miss a thing so long before anything says that it is down.
const NOTICED_EARLY: Micros = 10 * SECOND;
/// A log of so few programs was picked for the failure in it.
const FEW_WRITERS: usize = 2;

/// What is known before any clue is weighed.
pub struct Grounds<'a> {
    pub evidence: &'a Evidence,
    pub system: &'a System,
    pub phases: &'a Phases,
    /// What the state says is wrong with.
    pub troubled: HashSet<ThingId>,
    /// What was stopped and has not come back, and since when.
    pub stopped: HashMap<ThingId, Micros>,
    writers: usize,
}

impl<'a> Grounds<'a> {
    pub fn new(evidence: &'a Evidence, system: &'a System, phases: &'a Phases) -> Self {
        let troubled = evidence
            .clues
            .iter()
            .filter(|clue| clue.is_stated() && !clue.sense.is_suspicion)
            .map(|clue| clue.thing)
            .collect();
        let stays_stopped = |clue: &&Clue| clue.form == Form::Outage(How::Stopped) && clue.course.is_ongoing;
        let stopped =
            evidence.clues.iter().filter(stays_stopped).filter_map(|stop| Some((stop.thing, stop.onset()?))).collect();
        Self { evidence, system, phases, troubled, stopped, writers: system.writers().collect::<HashSet<_>>().len() }
    }

    pub fn site(&self, clue: &Clue) -> usize {
        self.evidence.sites[clue.system]
    }

    pub fn share_a_site(&self, a: &Clue, b: &Clue) -> bool {
        self.site(a) == self.site(b)
    }

    pub fn is_one_program(&self) -> bool {
        self.writers <= FEW_WRITERS
    }

    /// It is from a program that nothing is known of, and that is only one of many.
    pub fn is_strangers(&self, clue: &Clue) -> bool {
        let system = self.system;
        let is_unknown = system[clue.thing].thing.kind == ThingKind::Service && system.program(clue.thing).is_none();
        is_unknown && !self.is_one_program() && !clue.sense.is_excerpt
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Heading {
    /// Clues about a thing.
    About(ThingId),
    /// Harm to what rests on a thing.
    RestsOn(ThingId),
    Key(Key),
    Site(usize),
    /// Those of a site, which may lie far back.
    Stoppages(usize),
    BuildUps(usize),
}

pub struct Case<'a> {
    pub grounds: Grounds<'a>,
    pub clues: &'a [Clue],
    pub system: &'a System,
    /// For each clue.
    pub harms: Vec<Harm>,
    /// The clues that count as harm whatever they say.
    pub asked: HashSet<usize>,
    reached: HashMap<ThingId, HashMap<ThingId, Reach>>,
    /// Each list is in the order of onsets, and those with no time come last.
    files: HashMap<Heading, Vec<usize>>,
    common_names: HashSet<Key>,
    hosts_under: HashSet<(ThingId, ThingId)>,
    outages: HashMap<ThingId, Intervals<usize>>,
    /// For each clue, found when first asked for.
    outages_under: Vec<OnceLock<Vec<usize>>>,
    moments: Vec<Micros>,
    pub recent_ties: RecentTies,
}

/// The widest time in which an outage can matter. The state holds at any time.
fn may_hold(outage: &Clue) -> Option<Span> {
    if outage.is_stated() {
        return Some(Span { first: Micros::MIN, last: Micros::MAX });
    }
    let span = outage.course.span?.widened(NOTICED_EARLY, 0);
    Some(if outage.course.is_ongoing { Span { last: Micros::MAX, ..span } } else { span })
}

impl<'a> Case<'a> {
    pub fn new(grounds: Grounds<'a>, asked: &[usize]) -> Self {
        let (clues, system) = (&grounds.evidence.clues[..], grounds.system);
        let mut harms: Vec<Harm> = clues.par_iter().map(|clue| harm::of(clue, &grounds)).collect();
        harm::count_repeated_deletions(clues, system, &mut harms);
        excuses::excuse_step_downs(clues, &mut harms);
        excuses::excuse_lone_refusals(clues, &mut harms);
        asked
            .iter()
            .for_each(|&number| harms[number] = Harm { points: harms[number].points.max(harm::FAILURE), phase: None });
        let harmed = clues
            .iter()
            .zip(&harms)
            .filter(|(clue, harm)| harm.points > 0.0 || !clue.blames.is_empty())
            .flat_map(|(clue, _)| ends_of(clue));
        let starts: Vec<ThingId> = harmed.collect::<HashSet<_>>().into_iter().collect();
        let reached: HashMap<_, HashMap<_, Reach>> =
            starts.into_par_iter().map(|start| (start, system.reached_from(start))).collect();
        let needs =
            reached.iter().flat_map(|(&start, all)| all.iter().map(move |(&thing, reach)| (start, thing, reach)));
        let hosts_under = needs
            .filter(|(.., reach)| reach.sureness > Sureness::Assumed)
            .filter_map(|(start, thing, _)| Some((start, system[thing].host?)))
            .collect();
        let mut outages: HashMap<ThingId, Vec<(Span, usize)>> = HashMap::default();
        let is_outage = |(_, clue): &(usize, &Clue)| {
            clue.is_stated() && !clue.sense.is_suspicion
                || matches!(clue.form, Form::Outage(_)) && !clue.sense.is_symptom
        };
        clues.iter().enumerate().filter(is_outage).for_each(|(number, clue)| {
            outages.entry(clue.thing).or_default().extend(may_hold(clue).map(|span| (span, number)))
        });
        let mut case = Self {
            outages: outages.into_iter().map(|(thing, all)| (thing, Intervals::new(all))).collect(),
            outages_under: vec![OnceLock::new(); clues.len()],
            moments: clues
                .iter()
                .map(|clue| clue.onset().filter(|_| !clue.is_stated()).unwrap_or(Micros::MAX))
                .collect(),
            asked: asked.iter().copied().collect(),
            recent_ties: RecentTies::new(),
            hosts_under,
            grounds,
            clues,
            system,
            harms,
            reached,
            files: HashMap::default(),
            common_names: common_names(clues),
        };
        let mut in_order: Vec<usize> = (0..clues.len()).collect();
        in_order.sort_by_key(|&number| case.moment(number));
        for number in in_order {
            for heading in case.own_headings(number) {
                case.files.entry(heading).or_default().push(number);
            }
        }
        case
    }

    /// Its onset. What holds at the end of the logs, or has no time, comes last.
    pub fn moment(&self, number: usize) -> Micros {
        self.moments[number]
    }

    pub fn reach(&self, from: ThingId, to: ThingId) -> Option<Reach> {
        self.reached
            .get(&from)
            .map_or_else(|| (from == to).then_some(Reach::direct(Sureness::Shown)), |reached| reached.get(&to).copied())
    }

    /// Whether something that the bundle shows a thing to need runs on a host.
    pub fn rests_on_host(&self, thing: ThingId, host: ThingId) -> bool {
        self.hosts_under.contains(&(thing, host))
    }

    /// Whether a thing, or anything on a host, has a complaint of its own at the time of a clue.
    pub fn has_own_trouble(&self, thing: ThingId, beside: usize) -> bool {
        const NEAREST: usize = 12;
        let behind =
            self.reached.get(&thing).into_iter().flatten().filter(|(_, reach)| reach.calls == 0).map(|(part, _)| *part);
        let parts = [thing].into_iter().chain(behind.filter(|_| !self.system.is_family(thing)).take(NEAREST));
        let is_trouble = |&other: &usize| {
            let (clue, sense) = (&self.clues[other], self.clues[other].sense);
            let is_own = sense.complains && !sense.is_symptom && !sense.is_harmless && !sense.is_clients_fault;
            is_own
                && clue.thing != self.clues[beside].thing
                && (sense.gives_reason || !self.clues[beside].sense.gives_reason)
                && !clue.course.is_stray
                && self.fit(other, beside) > 0.5
        };
        self.nearest(parts.map(Heading::About), self.moment(beside), NEAREST).iter().any(is_trouble)
    }

    pub fn rare_names<'c>(&'c self, clue: &'c Clue) -> impl Iterator<Item = &'c Key> {
        clue.keys.names.iter().filter(|name| !self.common_names.contains(name))
    }

    fn outages_near(&self, thing: ThingId, moment: Micros) -> impl Iterator<Item = usize> {
        self.outages.get(&thing).into_iter().flat_map(move |all| all.holding(moment)).map(|&(_, number)| number)
    }

    /// Whether the state or the history has a thing, or what it leads to, down at a moment.
    pub fn is_down(&self, thing: ThingId, moment: Micros) -> bool {
        let near = self
            .reached
            .get(&thing)
            .into_iter()
            .flatten()
            .filter(|(_, reach)| reach.calls <= 1 && reach.sureness > Sureness::Assumed);
        let holds_then = |number: usize| {
            let clue = &self.clues[number];
            clue.is_stated()
                || clue.course.span.is_some_and(|span| {
                    span.widened(NOTICED_EARLY, 0).contains(moment) || moment == Micros::MAX && clue.course.is_ongoing
                })
        };
        near.flat_map(|(&thing, _)| self.outages_near(thing, moment)).any(holds_then)
    }

    /// The outages under way at a harm's onset, of whatever it rests on.
    pub fn outages_under(&self, harm: usize) -> impl Iterator<Item = usize> {
        self.outages_under[harm].get_or_init(|| self.find_outages_under(harm).collect()).iter().copied()
    }

    fn find_outages_under(&self, harm: usize) -> impl Iterator<Item = usize> {
        let onset = self.moment(harm);
        let under = ends_of(&self.clues[harm]).filter_map(|start| self.reached.get(&start)).flatten();
        let is_under_way = move |outage: &usize| {
            !self.clues[*outage].is_stated() && self.clues[*outage].course.span.is_some_and(|span| span.contains(onset))
        };
        under.flat_map(move |(&thing, _)| self.outages_near(thing, onset)).filter(is_under_way)
    }

    /// The clues of a site that are nearest in time to one.
    pub fn around(&self, number: usize, each_side: usize) -> Vec<usize> {
        self.nearest([Heading::Site(self.grounds.site(&self.clues[number]))], self.moment(number), each_side)
    }

    fn file(&self, heading: Heading) -> &[usize] {
        self.files.get(&heading).map_or(&[], Vec::as_slice)
    }

    /// The thing, and the wholes that it is a part of.
    fn wholes(&self, thing: ThingId) -> impl Iterator<Item = ThingId> {
        let entry = &self.system[thing];
        [Some(thing), entry.host, entry.owner, entry.family].into_iter().flatten()
    }

    fn shared_headings(&self, clue: &Clue) -> Vec<Heading> {
        let keys = clue
            .keys
            .requests
            .iter()
            .chain(&clue.keys.resources)
            .chain(self.rare_names(clue))
            .chain(&clue.keys.clauses);
        keys.map(|&key| Heading::Key(key)).chain([Heading::Site(self.grounds.site(clue))]).collect()
    }

    /// What a harm rests on, as far as the bundle shows it. What is only assumed is filed under its family.
    fn rests_on(&self, clue: &Clue) -> HashSet<ThingId> {
        let reached = ends_of(clue).filter_map(|start| self.reached.get(&start)).flatten();
        let is_whole = |thing: ThingId| self.system.is_family(thing) || self.system.is_host(thing);
        let sure = reached
            .filter(|(thing, reach)| reach.sureness == Sureness::Shown || is_whole(**thing))
            .map(|(thing, _)| *thing);
        ends_of(clue).flat_map(|thing| self.wholes(thing)).chain(sure).collect()
    }

    fn own_headings(&self, number: usize) -> HashSet<Heading> {
        let clue = &self.clues[number];
        let about = self.wholes(clue.thing).map(Heading::About);
        let rests_on =
            (self.harms[number].points > 0.0).then(|| self.rests_on(clue)).into_iter().flatten().map(Heading::RestsOn);
        let stoppages = clue.course.held.map(|_| Heading::Stoppages(self.grounds.site(clue)));
        let build_ups = clue.sense.builds_up.then(|| Heading::BuildUps(self.grounds.site(clue)));
        about.chain(rests_on).chain(stoppages).chain(build_ups).chain(self.shared_headings(clue)).collect()
    }

    /// Under each heading, so many before a moment and so many after it, and as many of those that hold at the end.
    fn nearest(&self, headings: impl IntoIterator<Item = Heading>, moment: Micros, each_side: usize) -> Vec<usize> {
        // One bit for each clue, since the files overlap and a fault of a host has thousands in them.
        let mut found = vec![0_u64; self.clues.len().div_ceil(64)];
        let mut add = |numbers: &[usize]| numbers.iter().for_each(|number| found[number / 64] |= 1 << (number % 64));
        for heading in headings {
            let file = self.file(heading);
            let (at, timed) = (
                file.partition_point(|&other| self.moment(other) < moment),
                file.partition_point(|&other| self.moment(other) < Micros::MAX),
            );
            add(&file[at.saturating_sub(each_side)..(at + each_side).min(timed)]);
            if !matches!(heading, Heading::Site(_)) || file.len() - timed <= each_side {
                add(&file[timed..file.len().min(timed + each_side)]);
            }
        }
        let mut numbers = Vec::with_capacity(found.iter().map(|word| word.count_ones() as usize).sum());
        for (index, mut word) in found.into_iter().enumerate() {
            while word != 0 {
                numbers.push(64 * index + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
        numbers
    }

    /// What may have caused a harm: the clues nearest to it in time on each thing that it rests on, and under each of its keys.
    pub fn suspects(&self, harm: usize, each_side: usize) -> Vec<usize> {
        let clue = &self.clues[harm];
        let about = self.rests_on(clue).into_iter().map(Heading::About);
        let mut found = self.nearest(
            about.chain([Heading::Stoppages(self.grounds.site(clue))]).chain(self.shared_headings(clue)),
            self.moment(harm),
            each_side,
        );
        found.extend(found.binary_search(&harm).is_err().then_some(harm));
        found
    }

    /// The latest stoppage that held on a host which nothing shows a clue's writer to need, and that a rule knows to lead to it.
    pub fn stoppage_elsewhere(&self, effect: usize) -> Option<usize> {
        let clue = &self.clues[effect];
        let causes = &self.grounds.evidence.causes_of_rules[clue.rule?];
        let leads_to_it = |&&stoppage: &&usize| {
            let held = &self.clues[stoppage];
            held.rule.is_some_and(|rule| causes.contains(&rule))
                && held.held_at_onset_of(clue)
                && !self.holds_up(stoppage, effect)
        };
        self.file(Heading::Stoppages(self.grounds.site(clue))).iter().rev().find(leads_to_it).copied()
    }

    /// What a rule knows to lead to a clue, if that built up to it, or was new at its site shortly before it or while it went on.
    pub fn known_causes_beside(&self, effect: usize) -> Vec<usize> {
        const NEAREST: usize = 80;
        const SHORTLY_BEFORE: Micros = 10 * MINUTE;
        let clue = &self.clues[effect];
        let causes = clue.rule.map_or(&[][..], |rule| &self.grounds.evidence.causes_of_rules[rule]);
        let Some(span) = clue.course.span.filter(|_| !causes.is_empty()) else { return Vec::new() };
        let leads_to_it = |&other: &usize| {
            let cause = &self.clues[other];
            let is_new = self.is_news(other);
            let is_in_time = cause.onset().is_some_and(|onset| span.widened(SHORTLY_BEFORE, 0).contains(onset));
            // A program's own fault that is logged once may hold on. Any other is over once it has stopped.
            let had_ended = (cause.course.count > 1 || !cause.blames.is_empty() || cause.course.held.is_some())
                && cause.course.held.or(cause.course.span).is_some_and(|own| own.last + AFTERMATH < span.first);
            is_new
                && is_in_time
                && !had_ended
                && !self.is_a_passing_pause(other, effect)
                && cause.sense.gives_reason
                && cause.rule.is_some_and(|rule| causes.contains(&rule))
        };
        let build_ups = self.nearest([Heading::BuildUps(self.grounds.site(clue))], self.moment(effect), NEAREST);
        let built_up = build_ups.into_iter().filter(|&upkeep| self.has_built_up_to_it(upkeep, effect));
        let mut found: Vec<usize> =
            self.around(effect, NEAREST).into_iter().filter(leads_to_it).chain(built_up).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// What may follow from a clue.
    pub fn dependants(&self, cause: usize, each_side: usize) -> Vec<usize> {
        let clue = &self.clues[cause];
        let things = ends_of(clue).flat_map(|thing| self.wholes(thing)).map(Heading::RestsOn);
        let mut found = self.nearest(things.chain(self.shared_headings(clue)), self.moment(cause), each_side);
        found.retain(|&number| self.harms[number].points > 0.0);
        found
    }
}

/// Its own thing, and those that it blames.
fn ends_of(clue: &Clue) -> impl Iterator<Item = ThingId> {
    [clue.thing].into_iter().chain(clue.blames.iter().map(|&(thing, _)| thing))
}

/// Those that many kinds of message hold, or any that has nothing to do with a fault.
fn common_names(clues: &[Clue]) -> HashSet<Key> {
    let mut holders: HashMap<Key, HashSet<Option<u64>>> = HashMap::default();
    clues.iter().for_each(|clue| {
        clue.keys.names.iter().for_each(|&name| _ = holders.entry(name).or_default().insert(clue.signature))
    });
    let everyday = clues
        .iter()
        .filter(|clue| clue.sense.is_clients_fault || clue.course.is_stray)
        .flat_map(|clue| clue.keys.names.iter().copied());
    holders.into_iter().filter(|(_, kinds)| kinds.len() > RARE_NAME).map(|(name, _)| name).chain(everyday).collect()
}
