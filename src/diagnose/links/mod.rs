//! Which clue is the cause of which? One file for each kind of link.

mod address;
mod containment;
mod nearness;
mod process;
mod repeat;
mod request;
mod rule;
mod thing;

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::base::stamp::{MINUTE, Micros, SECOND, Span};
use crate::extract::program;
use crate::model::evidence::{Clue, Evidence, PhaseKind, Role};

/// The strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LinkKind {
    Request,
    Process,
    Repeat,
    Thing,
    Address,
    Containment,
    Rule,
    Nearness,
}

impl LinkKind {
    /// The logs show it, as opposed to making it likely.
    pub fn is_shown(self) -> bool {
        self < Self::Rule
    }
}

/// Says in words what ties an effect (the second) to a cause (the first), if anything does.
type Test = fn(&Clue, &Clue) -> Option<String>;

/// The first that holds is the link between two clues.
const LINKS: &[(LinkKind, Test)] = &[
    (LinkKind::Request, request::same_request),
    (LinkKind::Process, process::last_words),
    (LinkKind::Process, process::error_before_answer),
    (LinkKind::Repeat, repeat::same_fault),
    (LinkKind::Thing, containment::dependency),
    (LinkKind::Thing, thing::same_thing),
    (LinkKind::Address, address::failed_target),
    (LinkKind::Containment, containment::same_machine),
    (LinkKind::Containment, containment::same_cluster),
    (LinkKind::Rule, rule::known_cause),
    (LinkKind::Nearness, repeat::gives_way),
    (LinkKind::Nearness, address::same_target),
    (LinkKind::Nearness, nearness::just_before),
];

#[derive(Clone, Debug)]
pub struct Link {
    /// A position in the evidence's clues.
    pub cause: usize,
    pub kind: LinkKind,
    pub because: String,
}

/// No link reaches back further from an effect to the end of its cause.
const LONGEST_REACH: Micros = 30 * MINUTE;

/// Clients retry more often than this, so a longer pause in their errors means that the fault is over.
const CALM: Micros = MINUTE;

/// A cause is often logged a little after its first effects: the kernel reports a kill once it is done, and Apache
/// stamps a request with its start. So the less a clue tells, the later it is taken to be.
fn handicap(clue: &Clue) -> Micros {
    match clue.role {
        // That a member is lost is concluded from its peers' complaints, and may have a reason that they log too.
        Role::Grave if clue.signature.is_none() => 5 * SECOND,
        // What is only noted in passing is often the outcome of an error just before it.
        Role::Grave if clue.level == Some(crate::base::level::Level::Info) => 7 * SECOND,
        Role::Grave => 0,
        Role::Reason => 3 * SECOND,
        Role::Failure => 5 * SECOND,
        Role::Error => 6 * SECOND,
        Role::Warning => 8 * SECOND,
        Role::Symptom if clue.status.is_some() => 45 * SECOND,
        Role::Symptom => 25 * SECOND,
    }
}

/// A cause comes before its effects in this order. What has no time is last.
pub fn precedence(clue: &Clue) -> (Micros, Role, Option<u64>, u64) {
    (clue.onset().map_or(Micros::MAX, |onset| onset + handicap(clue)), clue.role, clue.signature, clue.at.line)
}

/// Whether the effect began after the cause did, and at most `reach` after it ended.
fn follows(cause: &Clue, effect: &Clue, reach: Micros) -> bool {
    let is_within_reach = cause.span.zip(effect.onset()).is_some_and(|(span, onset)| onset <= span.last + reach);
    is_within_reach && precedence(cause) < precedence(effect)
}

/// The same, but a state file tells of the end of the logs, and so goes with whatever lasts until then.
fn may_explain(cause: &Clue, effect: &Clue, reach: Micros) -> bool {
    let holds_at_end = |clue: &Clue| clue.is_ongoing || clue.span.is_none();
    match (cause.is_from_state(), effect.is_from_state() || effect.span.is_none()) {
        (true, _) => {
            holds_at_end(effect) || cause.onset().zip(effect.onset()).is_some_and(|(since, onset)| since <= onset)
        }
        (false, true) => holds_at_end(cause) && cause.role < effect.role || follows(cause, effect, reach),
        (false, false) => follows(cause, effect, reach),
    }
}

/// Where no host is named, the files of one bundle are taken to be one machine's, unless they are pods'.
fn share_machine(a: &Clue, b: &Clue) -> bool {
    let (a, b) = (&a.writer, &b.writer);
    a.host == b.host && (a.host.is_some() || a.system == b.system && a.pod == b.pod)
}

/// One pod's trouble stays in its namespace, unless it is grave or the pod is a server that others rely on.
fn are_strangers(cause: &Clue, effect: &Clue) -> bool {
    fn namespace(clue: &Clue) -> Option<&str> {
        Some(clue.writer.pod.as_deref()?.split_once('/')?.0)
    }
    let is_other_namespace = namespace(cause).zip(namespace(effect)).is_some_and(|(a, b)| a != b);
    is_other_namespace && cause.role != Role::Grave && !program::is_well_known(&cause.program)
}

fn shared<'c, T: PartialEq>(a: &'c [T], b: &[T]) -> Option<&'c T> {
    a.iter().find(|item| b.contains(item))
}

/// Noise explains nothing, but a fault that began before the logs did is still a fault.
fn can_be_cause(clue: &Clue, kind: LinkKind) -> bool {
    let is_chance = clue.is_stray && clue.role > Role::Reason && matches!(kind, LinkKind::Address | LinkKind::Rule);
    (!clue.is_noise() || clue.role == Role::Grave || kind == LinkKind::Process) && !is_chance
}

/// It was still going on when the effect began.
fn is_current(cause: &Clue, effect: &Clue) -> bool {
    /// Longer than the pause between two retries.
    const MOMENTS: Micros = 20 * SECOND;
    cause.is_from_state() || cause.span.zip(effect.onset()).is_none_or(|(span, onset)| onset <= span.last + MOMENTS)
}

fn is_near(cause: &Clue, effect: &Clue) -> bool {
    let is_apart = cause
        .span
        .zip(effect.span)
        .is_some_and(|(cause, effect)| !cause.widened(MINUTE, LONGEST_REACH).overlaps(effect));
    !is_apart || cause.is_from_state() || effect.is_from_state()
}

/// Every link that holds for an effect, the best first.
fn candidates(clues: &[Clue], is_passing: &[bool], number: usize) -> Vec<Link> {
    let effect = &clues[number];
    let mut links = Vec::new();
    for (other, cause) in clues.iter().enumerate().filter(|(other, cause)| *other != number && is_near(cause, effect)) {
        // What came and went with a boot or an install does not explain what lies outside it.
        let has_passed = is_passing[other] && !is_passing[number] && cause.role != Role::Grave;
        let possible = LINKS.iter().filter(|(kind, _)| can_link(cause, effect, *kind, has_passed));
        let mut holding = possible.filter_map(|(kind, test)| Some((*kind, test(cause, effect)?)));
        links.extend(holding.next().map(|(kind, because)| Link { cause: other, kind, because }));
    }
    links.sort_by_key(|link| preference(&clues[link.cause], effect, link.kind));
    links
}

fn can_link(cause: &Clue, effect: &Clue, kind: LinkKind, has_cause_passed: bool) -> bool {
    let can_be_effect = !effect.is_noise() || cause.is_from_state() || kind <= LinkKind::Thing;
    (!has_cause_passed || kind <= LinkKind::Process) && can_be_cause(cause, kind) && can_be_effect
}

/// The least is the best. Within a request the first error is the deepest. Elsewhere the most telling clue counts, and
/// of those the latest.
fn preference(cause: &Clue, effect: &Clue, kind: LinkKind) -> impl Ord + use<> {
    // A process dies of its traceback, even if that only says that something else failed.
    let is_death = kind == LinkKind::Process && cause.has_traceback;
    let role = (kind != LinkKind::Request).then_some(if is_death { cause.role.min(Role::Failure) } else { cause.role });
    let lateness = cause.onset().filter(|_| kind > LinkKind::Thing).map(|onset| std::cmp::Reverse(onset / MINUTE));
    (is_stale(cause, effect, kind), kind, cause.is_noise(), role, lateness, precedence(cause))
}

/// A thing's past explains why a call on it is refused, but a server's error is more likely of the moment.
fn is_stale(cause: &Clue, effect: &Clue, kind: LinkKind) -> bool {
    let needs_current_cause = kind > LinkKind::Thing || kind == LinkKind::Thing && effect.status >= Some(500);
    needs_current_cause && (cause.role > Role::Reason || kind == LinkKind::Nearness) && !is_current(cause, effect)
}

/// For each clue, the best link that closes no circle.
pub fn causes(Evidence { clues, phases, .. }: &Evidence) -> Vec<Option<Link>> {
    /// Few links beyond the best are ever needed.
    const KEPT_LINKS: usize = 64;
    let is_passing = |clue: &Clue| {
        let is_grumble = matches!(clue.role, Role::Error | Role::Warning);
        phases.iter().any(|phase| (phase.kind != PhaseKind::Restart || is_grumble) && phase.covers(clue))
    };
    let is_passing: Vec<bool> = clues.iter().map(is_passing).collect();
    let best =
        |number| (number, candidates(clues, &is_passing, number).into_iter().take(KEPT_LINKS).collect::<Vec<_>>());
    let mut all: Vec<(usize, Vec<Link>)> = (0..clues.len()).into_par_iter().map(best).collect();
    all.sort_by_key(|(number, links)| {
        (links.first().map(|link| link.kind), std::cmp::Reverse((clues[*number].role, precedence(&clues[*number]))))
    });
    let spent = spent_at(clues, &choose(&all, |_, _| true));
    choose(&all, |effect, link| {
        link.kind <= LinkKind::Thing
            || spent[link.cause].zip(clues[effect].onset()).is_none_or(|(spent, onset)| onset < spent)
    })
}

fn choose(candidates: &[(usize, Vec<Link>)], is_allowed: impl Fn(usize, &Link) -> bool) -> Vec<Option<Link>> {
    let mut causes: Vec<Option<Link>> = vec![None; candidates.len()];
    for (effect, links) in candidates {
        let closes_no_circle = |link: &&Link| !super::chain_to(link.cause, &causes).contains(effect);
        causes[*effect] = links.iter().filter(|link| is_allowed(*effect, link)).find(closes_no_circle).cloned();
    }
    causes
}

/// A fault whose errors came and then stopped is over, and does not explain the next wave. For each clue of such a
/// wave, this is when the calm after it was complete.
fn spent_at(clues: &[Clue], causes: &[Option<Link>]) -> Vec<Option<Micros>> {
    let mut trees: BTreeMap<usize, Vec<(Span, usize)>> = BTreeMap::new();
    for (number, clue) in clues.iter().enumerate().filter(|(_, clue)| !clue.is_from_state()) {
        trees.entry(super::chain_to(number, causes)[0]).or_default().extend(clue.span.map(|span| (span, number)));
    }
    let mut spent = vec![None; clues.len()];
    for (root, mut members) in trees.into_iter().filter(|(root, _)| !clues[*root].is_ongoing) {
        members.sort_by_key(|(span, _)| span.first);
        let errors = members
            .iter()
            .filter(|&&(_, number)| number != root && clues[number].is_error() && !clues[number].is_noise());
        let Some(end) = end_of_first_wave(errors.map(|(span, _)| *span)) else { continue };
        let end = end.max(clues[root].span.map_or(end, |span| span.last)) + CALM;
        members.iter().filter(|(span, _)| span.first < end).for_each(|&(_, number)| spent[number] = Some(end));
    }
    spent
}

/// `spans` are in the order of their starts.
fn end_of_first_wave(mut spans: impl Iterator<Item = Span>) -> Option<Micros> {
    let first = spans.next()?;
    Some(spans.fold(first.last, |end, span| if span.first > end + CALM { end } else { end.max(span.last) }))
}
