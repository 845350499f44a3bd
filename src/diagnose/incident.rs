//! One fault with all its occurrences: when, who was hit, whether it is over, and how much it matters.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::case::Case;
use super::hypothesis::LONGEST_REACH;
use super::occurrence::{LINGERING, Occurrence, identity};
use super::sequels::{self, COMPARED};
use super::ties::SLACK;
use super::verdict::Verdict;
use super::{Alternative, Confidence, Hypothesis, Link, chain, cover, harm};
use crate::base::stamp::{MINUTE, Micros, Span};
use crate::evidence::clue::{Clue, Deed, Form};
use crate::history::phases::Phase;
use crate::model::change::How;
use crate::model::thing::ThingKind;
use crate::system::{Relation, Sureness, ThingId};

// Points of harm, beside those of its heaviest clue.
/// What is still broken is what the ticket is about.
const STILL_BROKEN: f64 = 1.0;
/// An incident with no cause may be only the echo of one that has.
const HAS_CAUSE: f64 = 0.8;
/// For each tenfold of the harm to other things.
const PER_TENFOLD_OF_SPREAD: f64 = 2.0;

#[derive(Clone)]
pub struct Incident {
    pub verdict: Verdict,
    /// Positions in the evidence. The first is the cause.
    pub clues: Vec<usize>,
    /// The harms among them that are more than blips.
    pub harms: Vec<usize>,
    /// What was felt of it, as far as more than its time and its host ties that to the cause.
    pub tied_harms: Vec<usize>,
    /// From the cause to what users saw. The cause itself has no link.
    pub chain: Vec<Link>,
    /// See `Occurrence::outcome`.
    pub outcome: Option<usize>,
    /// The things at fault, the nearest to the cause first.
    pub subject: Vec<ThingId>,
    pub confidence: Confidence,
    pub alternatives: Vec<Alternative>,
    pub span: Option<Span>,
    pub occurrences: u64,
    pub is_recovered: bool,
    pub failed_requests: FailedRequests,
    pub points: f64,
    /// All that were weighed for its heaviest harm, the best first.
    #[cfg_attr(not(feature = "internals"), expect(dead_code, reason = "only the fitting tool reads them"))]
    pub hypotheses: Vec<Hypothesis>,
}

#[derive(Clone, Copy)]
pub struct FailedRequests {
    pub count: u64,
    /// Other services failed requests too, which may or may not be the same ones.
    pub is_least: bool,
}

impl Incident {
    pub fn cause(&self) -> usize {
        self.clues[0]
    }
}

/// An occurrence whose cause another has already explained is a part of that one.
pub fn all(case: &Case, occurrences: Vec<Occurrence>) -> Vec<Incident> {
    let (mut groups, mut of_identity, mut of_clue): (Vec<Vec<Occurrence>>, BTreeMap<_, usize>, HashMap<usize, usize>) =
        Default::default();
    for occurrence in occurrences {
        let key = (occurrence.verdict(case), identity(case, occurrence.cause()));
        let explained = of_clue.get(&occurrence.cause()).filter(|&&group| groups[group][0].verdict(case) == key.0);
        let group = explained.or(of_identity.get(&key)).copied().unwrap_or(groups.len());
        of_identity.entry(key).or_insert(group);
        occurrence.clues().for_each(|clue| _ = of_clue.entry(clue).or_insert(group));
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(occurrence);
    }
    sequels::join(case, &mut groups);
    sequels::drop_blips_of_failures(case, &mut groups);
    let mut incidents: Vec<Incident> = groups.into_iter().map(|group| of(case, group, None)).collect();
    put_earlier_faults_first(case, &mut incidents);
    drop_alternatives_that_were_over(&mut incidents);
    let class = |incident: &Incident| incident.verdict.min(Verdict::Expected(Phase::Install));
    incidents.sort_by(|a, b| class(a).cmp(&class(b)).then(b.points.total_cmp(&a.points)));
    incidents
}

/// The cause of an incident that had recovered a while before is no other explanation of this one.
fn drop_alternatives_that_were_over(incidents: &mut [Incident]) {
    let recovered = incidents.iter().filter(|incident| incident.is_recovered && incident.harms.len() > 1);
    let ends: HashMap<usize, Micros> = recovered.filter_map(|over| Some((over.cause(), over.span?.last))).collect();
    for Incident { alternatives, span, .. } in incidents {
        let was_over = |cause: usize| ends.get(&cause).zip(*span).is_some_and(|(end, own)| end + MINUTE < own.first);
        alternatives.retain(|rival| !was_over(rival.cause));
    }
}

/// A failure that began while another was under way may be its late effect, so the other is read first.
fn put_earlier_faults_first(case: &Case, incidents: &mut [Incident]) {
    /// Unless it did so much less harm.
    const FAR_LESS: f64 = 2.5;
    let failures: Vec<usize> =
        (0..incidents.len()).filter(|&number| incidents[number].verdict == Verdict::Failure).take(COMPARED).collect();
    let may_have_led_to = |earlier: &Incident, later: &Incident| {
        let Some((own, other)) = earlier.span.zip(later.span) else { return false };
        let is_under_way =
            (1..=LONGEST_REACH).contains(&(other.first - own.first)) && other.first <= own.last + 2 * MINUTE;
        let hit_it = earlier.harms.iter().any(|&harm| case.clues[harm].thing == case.clues[later.cause()].thing);
        let [first, second] = [earlier, later].map(|incident| &case.clues[incident.cause()]);
        // A stop or a reboot only brings out the fault that keeps a program from starting.
        let is_a_mere_order = first.form == Form::Change(How::Command)
            && first.sense.deed != Some(Deed::Destroys)
            && second.sense.gives_reason
            || first.form == Form::Change(How::Deleted) && !hit_it;
        let says_more = match (earlier.confidence, later.confidence) {
            (Confidence::Unknown, Confidence::Unknown) => {
                second.sense.is_symptom && first.is_logged() && !first.sense.is_symptom && !first.is_exit() && !hit_it
            }
            (Confidence::Unknown, _) => false,
            (_, Confidence::Unknown) => true,
            (_, Confidence::Likely) => {
                let is_tied = case.ties(earlier.cause(), later.cause()).strongest().is_some();
                hit_it || is_tied || !first.is_logged() || first.level >= second.level || first.sense.is_grave
            }
            (_, Confidence::Shown) => hit_it,
        };
        is_under_way
            && says_more
            && !first.sense.is_clients_fault
            && !is_a_mere_order
            && !first.course.is_steady
            && later.points - earlier.points < FAR_LESS
    };
    let lifted = |&number: &usize| {
        let later =
            failures.iter().map(|&other| &incidents[other]).filter(|later| may_have_led_to(&incidents[number], later));
        later.map(|later| later.points.next_up()).fold(incidents[number].points, f64::max)
    };
    let points: Vec<f64> = failures.iter().map(lifted).collect();
    failures.into_iter().zip(points).for_each(|(number, points)| incidents[number].points = points);
}

/// `occurrences` have the heaviest first. The chain leads to `symptom`, or else to what users saw.
pub fn of(case: &Case, mut occurrences: Vec<Occurrence>, symptom: Option<usize>) -> Incident {
    let is_same = |other: &Occurrence| identity(case, other.cause()) == identity(case, occurrences[0].cause());
    let first = (0..occurrences.len()).filter(|&number| is_same(&occurrences[number])).min_by_key(|&number| {
        let own = &occurrences[number];
        let is_only_warned_of = case.clues[own.cause()].sense.is_grave && !case.clues[own.cause()].is_error();
        (
            own.outcome(case).is_none(),
            own.confidence == Confidence::Unknown,
            is_only_warned_of,
            case.moment(own.cause()),
        )
    });
    occurrences.swap(0, first.unwrap_or(0));
    let mut seen = HashSet::default();
    let clues: Vec<usize> = occurrences.iter().flat_map(Occurrence::clues).filter(|&clue| seen.insert(clue)).collect();
    let least = occurrences.iter().map(|occurrence| case.harms[occurrence.seed].points).fold(harm::FAILURE, f64::min);
    let verdict = occurrences[0].verdict(case);
    let points = |number: usize| {
        if verdict == Verdict::Failure { case.harms[number].counted() } else { case.harms[number].points }
    };
    let harms: Vec<usize> = clues.iter().copied().filter(|&number| points(number) >= least).collect();
    let tied: HashSet<usize> = occurrences.iter().flat_map(Occurrence::tied_clues).collect();
    let tied_harms: Vec<usize> = felt(case, &clues, &harms).filter(|harm| tied.contains(harm)).collect();
    let shows_its_length: HashSet<usize> = tied_harms.iter().copied().collect();
    let is_felt = |effect: usize| case.harms[effect].points >= least || shows_its_length.contains(&effect);
    let spans: Vec<Span> = occurrences.iter().filter_map(|occurrence| span(case, occurrence, is_felt)).collect();
    let mut subject: Vec<ThingId> = occurrences
        .iter()
        .filter(|other| identity(case, other.cause()) == identity(case, clues[0]))
        .flat_map(|occurrence| at_fault(&case.clues[occurrence.cause()], case.system))
        .collect();
    subject.extend(fellow_victims(case, &clues).map(|clue| at_fault(clue, case.system)[0]));
    let mut seen = HashSet::default();
    subject.retain(|&thing| seen.insert(thing));
    let deeds = clues.iter().filter(|&&own| matches!(case.clues[own].form, Form::Change(_))).count() as u64;
    let mut leading = occurrences.swap_remove(0);
    let is_ongoing = |&number: &usize| case.clues[number].course.is_ongoing;
    // Where the thing at fault was down, it is over when that is back.
    let is_own_outage = |number: &&usize| {
        matches!(case.clues[**number].form, Form::Outage(how) if how.is_failure())
            && case.clues[**number].thing == subject[0]
    };
    let outages: Vec<&usize> = clues.iter().filter(is_own_outage).collect();
    let is_still_stated =
        clues.iter().any(|&number| case.clues[number].is_stated() && case.clues[number].thing == subject[0]);
    let is_recovered = if outages.is_empty() || is_still_stated {
        !harms.iter().any(is_ongoing)
    } else {
        !outages.iter().copied().any(is_ongoing)
    };
    let back = back_for_good(case, &outages, leading.cause()).filter(|_| is_recovered);
    let is_long_after = |time: Micros| back.is_some_and(|back| time > back + LINGERING);
    let ended = |span: Span| Span { last: back.filter(|_| is_long_after(span.last)).unwrap_or(span.last), ..span };
    let spans: Vec<Span> = spans.into_iter().filter(|span| !is_long_after(span.first)).map(ended).collect();
    leading.links.retain(|link| symptom.is_some() || !case.clues[link.effect].onset().is_some_and(is_long_after));
    let signs = [(!is_recovered, STILL_BROKEN), (leading.confidence != Confidence::Unknown, HAS_CAUSE)];
    let cause = leading.cause();
    let outcome = leading.outcome(case);
    let chain = match outcome {
        Some(outcome) if Some(cause) != symptom => chain::through(case, cause, outcome, &leading.links, symptom),
        _ => chain::of(case, cause, &leading.links, symptom),
    };
    leading.alternatives.retain(|rival| !is_told_as_its_result(case, rival.cause, cause, &chain));
    Incident {
        points: total_harm(case, &harms)
            + signs.iter().filter(|(holds, _)| *holds).map(|(_, points)| points).sum::<f64>(),
        chain,
        outcome,
        failed_requests: failed_requests(case, &clues),
        occurrences: separate_times(spans.clone()).max(deeds).max(1),
        span: spans.into_iter().reduce(Span::union),
        confidence: match (verdict, leading.confidence) {
            // Planned work is its cause, whatever line came first.
            (Verdict::Expected(_), Confidence::Shown) => Confidence::Likely,
            (_, judged) => judged,
        },
        alternatives: leading.alternatives,
        hypotheses: leading.ranked,
        verdict,
        clues,
        harms,
        tied_harms,
        subject,
        is_recovered,
    }
}

/// Where a grave fault is its own only harm, the blips that came and went with it show whom it hit, and for how long.
fn felt<'c>(case: &'c Case, clues: &'c [usize], harms: &'c [usize]) -> impl Iterator<Item = usize> {
    let is_alone = harms == &clues[..1] && case.clues[clues[0]].sense.is_grave;
    let is_a_new_blip = |&number: &usize| {
        let course = &case.clues[number].course;
        case.harms[number].counted() > 0.0 && !course.is_ongoing && !course.is_stray
    };
    let blips = clues[1..].iter().copied().filter(move |_| is_alone).filter(is_a_new_blip);
    harms.iter().copied().chain(blips)
}

/// An outage that the chain tells as a step, and that began no earlier than the cause, is no other story.
fn is_told_as_its_result(case: &Case, rival: usize, cause: usize, chain: &[Link]) -> bool {
    let is_a_step = chain.iter().any(|link| link.effect == rival);
    is_a_step && matches!(case.clues[rival].form, Form::Outage(_)) && case.lag(cause, rival) >= Some(0)
}

/// Of hosts that crashed together, or servers that turned slow together, none is the cause of another.
fn fellow_victims<'c>(case: &'c Case, clues: &'c [usize]) -> impl Iterator<Item = &'c Clue> {
    let is_shared = case.clues[clues[0]].form == Form::SlowAnswers || case.first_of_joint_crash(clues[0]).is_some();
    let is_fellow = move |other: &&usize| is_shared && identity(case, **other) == identity(case, clues[0]);
    clues.iter().filter(is_fellow).map(|&other| &case.clues[other])
}

/// When the last outage ended, unless the cause went on.
fn back_for_good(case: &Case, outages: &[&usize], cause: usize) -> Option<Micros> {
    let end = |number: usize| Some(case.clues[number].course.span?.last);
    let back = outages.iter().filter_map(|&&outage| end(outage)).max()?;
    end(cause).filter(|&last| last <= back + LINGERING).map(|last| back.max(last))
}

/// Where the history knows when the thing at fault was down, that is when. Steady noise says nothing of when.
fn span(case: &Case, occurrence: &Occurrence, is_felt: impl Fn(usize) -> bool) -> Option<Span> {
    let cause = &case.clues[occurrence.cause()];
    let harms = occurrence.links.iter().filter(|link| is_felt(link.effect)).map(|link| &case.clues[link.effect]);
    // The same status can go on for another reason.
    let stopped =
        cause.course.span.map(|own| own.last).filter(|_| cover::kept_failing(cause) && !cause.course.is_ongoing);
    let while_it_lasted = |clue: &Clue| {
        let span = clue.course.span?;
        let end = stopped.filter(|&end| clue.form.is_answer() && span.last > end + SLACK);
        end.map_or(Some(span), |end| (span.first <= end).then_some(Span { last: end, ..span }))
    };
    // What seems steady may have set in with its log, while a cause that is noticed late already held.
    let unnoticed = cause.onset().map(|onset| Span::at(onset).widened(cause.course.noticed_late, 0));
    let shown = |clue: &Clue| match clue.course.is_steady && !cause.course.is_steady {
        true => clue.onset().filter(|&onset| unnoticed.is_some_and(|span| span.contains(onset))).map(Span::at),
        false => while_it_lasted(clue),
    };
    let felt = harms.filter_map(shown).reduce(Span::union);
    match (cause.course.span, felt) {
        (Some(own), _) if matches!(cause.form, Form::Outage(_)) && own.length() > 0 => Some(own),
        (Some(own), Some(felt)) if cause.sense.builds_up => Some(Span { last: felt.last.max(own.last), ..own }),
        (Some(own), Some(felt)) if occurrence.seed == occurrence.cause() => Some(own.union(felt)),
        (Some(own), Some(felt)) if cause.course.is_steady => Some(Span { first: felt.first.max(own.first), ..felt }),
        (Some(own), Some(felt)) => Some(Span { first: own.first.min(felt.first), last: felt.last.max(own.first) }),
        (own, felt) => own.or(felt),
    }
}

/// Several logs see one harm, so each thing counts once.
fn total_harm(case: &Case, harms: &[usize]) -> f64 {
    let mut by_thing: BTreeMap<ThingId, f64> = BTreeMap::new();
    for &number in harms {
        let points = by_thing.entry(case.clues[number].thing).or_default();
        *points = points.max(case.harms[number].points);
    }
    let heaviest = by_thing.values().copied().fold(0.0, f64::max);
    heaviest + PER_TENFOLD_OF_SPREAD * (1.0 + by_thing.values().sum::<f64>() - heaviest).log10()
}

fn separate_times(mut spans: Vec<Span>) -> u64 {
    spans.sort_by_key(|span| span.first);
    let mut end = i64::MIN;
    let is_separate = |span: &&Span| {
        let begins_later = span.first > end;
        end = end.max(span.last);
        begins_later
    };
    spans.iter().filter(is_separate).count() as u64
}

/// A proxy, a web server and the service each log the same request, so this is the most that one log shows of one service. Work that
/// fails after its request was accepted counts by its ID.
fn failed_requests(case: &Case, clues: &[usize]) -> FailedRequests {
    let clues = || {
        clues
            .iter()
            .map(|&number| &case.clues[number])
            .filter(|clue| !clue.course.is_steady || !clue.keys.user_requests.is_empty())
    };
    let mut by_program: BTreeMap<_, u64> = BTreeMap::new();
    for clue in clues().filter(|clue| matches!(clue.form, Form::Answer(500..))) {
        let pool = clue.blames.first().and_then(|&(backend, _)| case.system[backend].thing.name.split('/').next());
        *by_program.entry((clue.thing, pool)).or_default() += clue.course.count;
    }
    let with_errors = clues().filter(|clue| {
        clue.is_error() && !clue.sense.is_clients_fault && (clue.sense.has_traceback || !clue.sense.is_symptom)
    });
    let by_id = || with_errors.flat_map(|clue| &clue.keys.user_requests).collect::<HashSet<_>>().len() as u64;
    let most = by_program.iter().max_by_key(|(_, count)| **count);
    let seen_by = |writer: ThingId| {
        by_program.iter().filter(|((other, _), _)| *other == writer).map(|(_, count)| count).sum::<u64>()
    };
    FailedRequests {
        count: most.map_or_else(by_id, |(_, count)| *count),
        is_least: most.is_some_and(|(_, &most)| by_program.keys().any(|&(writer, _)| seen_by(writer) > most)),
    }
}

/// The things at fault if a clue is the cause, the nearest first. A client that only noticed is none of them.
pub fn at_fault(clue: &Clue, system: &crate::system::System) -> Vec<ThingId> {
    /// A proxy's pool leads to a server, and that to a program.
    const STEPS_TO_A_SERVER: usize = 3;
    let is_passed_on = clue.is_logged() || clue.sense.is_symptom && system[clue.thing].thing.kind == ThingKind::Backend;
    let is_passed_on = is_passed_on
        && clue.blames.first().is_some_and(|&(blamed, sureness)| {
            // An error of its own may mention any address.
            let is_only_mentioned = sureness == Sureness::Assumed || system[blamed].thing.kind == ThingKind::Address;
            !is_only_mentioned || clue.sense.is_unanswered || clue.sense.is_symptom
        });
    let mut things = vec![clue.blames.first().filter(|_| is_passed_on).map_or(clue.thing, |&(blamed, _)| blamed)];
    for _ in 0..STEPS_TO_A_SERVER {
        let behind = |&thing: &ThingId| {
            let is_front = system[thing].thing.kind == ThingKind::Backend
                || system.is_family(thing) && system.owned_by(thing).count() == 1;
            let edges = system[thing].edges.iter().filter(|edge| is_front && edge.relation != Relation::IsPeerOf);
            let behind: Vec<ThingId> = edges.map(|edge| edge.to).collect();
            if behind.is_empty() { vec![thing] } else { behind }
        };
        things = things.iter().flat_map(behind).collect();
    }
    things.sort_by_key(|&thing| system.is_family(thing));
    things.truncate(1);
    let wholes = things.iter().flat_map(|&thing| {
        [system[thing].owner.filter(|_| system[thing].thing.kind == ThingKind::Pod), system[thing].host]
    });
    let named_host = clue
        .blames
        .iter()
        .find_map(|&(thing, _)| system[thing].host)
        .filter(|_| system[things[0]].host.is_none() && is_passed_on);
    let wholes: Vec<ThingId> = wholes
        .flatten()
        .chain(named_host)
        .filter(|&whole| !system[whole].thing.name.is_empty() && whole != things[0])
        .collect();
    [things, wholes].concat()
}
