//! By which steps is a cause best told to have led to what users saw?

use super::case::Case;
use super::cover::Link;
use super::harm;
use super::ties::{SLACK, Tie};
use crate::base::stamp::{Micros, SECOND};
use crate::evidence::clue::Form;

/// Steps are sought among so many of the effects.
const CONSIDERED: usize = 80;

/// The weaker the tie, the dearer the step. Two sure steps are told in place of one guess.
fn cost(tie: Option<Tie>) -> u32 {
    match tie {
        Some(tie) if tie.is_shown() => 10 + tie as u32,
        Some(tie) => 50 + tie as u32,
        None => 100,
    }
}

/// The cheapest way from the cause to each effect.
struct Ways(Vec<(Link, u32)>);

impl Ways {
    fn from(case: &Case, cause: usize, mut waiting: Vec<(Link, u32)>) -> Self {
        let (mut settled, mut latest) = (Vec::new(), (cause, 0));
        loop {
            for (link, best) in &mut waiting {
                let tie = case.ties(latest.0, link.effect).strongest();
                let runs_backwards = case.lag(latest.0, link.effect).is_some_and(|lag| lag < -SLACK);
                let through_it = latest.1 + cost(tie) + if runs_backwards { cost(None) } else { 0 };
                if through_it < *best {
                    (link.from, link.tie, *best) = (latest.0, tie, through_it);
                }
            }
            let Some(nearest) = (0..waiting.len()).min_by_key(|&number| waiting[number].1) else {
                return Self(settled);
            };
            settled.push(waiting.remove(nearest));
            latest = settled.last().map_or(latest, |(link, cost)| (link.effect, *cost));
        }
    }

    fn to(&self, effect: usize) -> Vec<Link> {
        let link_to = |effect: usize| self.0.iter().map(|(link, _)| *link).find(|link| link.effect == effect);
        let mut chain: Vec<Link> = std::iter::successors(link_to(effect), |link| link_to(link.from)).collect();
        chain.reverse();
        chain
    }
}

/// Whatever ties them, what its own log has well before a message is no result of that.
fn was_logged_before(case: &Case, effect: usize, cause: usize) -> bool {
    const WELL_BEFORE: Micros = 30 * SECOND;
    let [own, other] = [effect, cause].map(|number| &case.grounds.evidence.exhibits[number].event);
    let lag = case.clues[effect].onset().zip(case.clues[cause].onset()).map(|(effect, cause)| effect - cause);
    let is_earlier = lag.map_or(own.time.is_none() && own.line < other.line, |lag| lag < -WELL_BEFORE);
    [effect, cause].iter().all(|&number| case.clues[number].form == Form::Message)
        && own.source == other.source
        && is_earlier
}

/// The same, where all else follows from one outcome of the cause.
pub fn through(case: &Case, cause: usize, outcome: usize, links: &[Link], symptom: Option<usize>) -> Vec<Link> {
    let first = Link { effect: outcome, from: cause, tie: case.ties(cause, outcome).strongest() };
    let later: Vec<Link> = links.iter().copied().filter(|link| link.from != cause).collect();
    let is_reached = symptom.is_none_or(|symptom| later.iter().any(|link| link.effect == symptom));
    match () {
        () if symptom == Some(outcome) => vec![first],
        () if is_reached => [vec![first], of(case, outcome, &later, symptom)].concat(),
        () => of(case, cause, links, symptom),
    }
}

/// It leads to `symptom`, or else to the clue that is nearest to what users saw. The cause itself has no link.
pub fn of(case: &Case, cause: usize, links: &[Link], symptom: Option<usize>) -> Vec<Link> {
    // A blip, or a chore that grumbles now and then, may fall beside any failure, and is no step of it.
    let is_chance = |link: &Link| {
        let (effect, harm) = (&case.clues[link.effect], case.harms[link.effect].counted());
        let is_only_in_its_log = |tie| tie == Tie::Process && effect.is_logged() && effect.onset().is_none();
        let is_untied =
            link.tie.is_none_or(|tie| tie == Tie::Neighbour || is_only_in_its_log(tie)) && Some(link.effect) != symptom;
        let is_a_stray = effect.course.is_stray && !link.is_shown() && Some(link.effect) != symptom;
        is_a_stray || is_untied && harm < harm::FAILURE
    };
    let came_first = |link: &Link| Some(link.effect) != symptom && was_logged_before(case, link.effect, cause);
    let is_a_step = |link: &Link| link.effect != cause && !is_chance(link) && !came_first(link);
    let mut effects: Vec<Link> = links.iter().copied().filter(is_a_step).collect();
    effects.sort_by_key(|link| (Some(link.effect) != symptom, case.harms[link.effect].counted() < harm::FAILURE));
    let ways = Ways::from(case, cause, effects.into_iter().take(CONSIDERED).map(|link| (link, u32::MAX)).collect());
    let visibility = |&effect: &usize| {
        let (clue, chain) = (&case.clues[effect], ways.to(effect));
        let is_harm = case.harms[effect].counted() >= harm::FAILURE;
        let is_shown = chain.iter().all(|link| link.tie.is_some_and(Tie::is_shown));
        let is_later = case.lag(cause, effect).is_none_or(|lag| lag >= -SLACK);
        let is_elsewhere = clue.thing != case.clues[cause].thing;
        let is_answer = clue.form.is_answer();
        let is_its_own_outage = !is_elsewhere && !clue.is_logged();
        let is_tied = is_answer || chain.iter().all(|link| link.tie.is_some_and(|tie| tie != Tie::Neighbour));
        (
            is_harm,
            is_tied,
            is_later,
            is_elsewhere,
            is_shown,
            is_answer,
            clue.is_stated() && !clue.sense.is_by_twin,
            is_its_own_outage,
            clue.course.count,
            std::cmp::Reverse(case.moment(effect)),
        )
    };
    let last = symptom.or_else(|| ways.0.iter().map(|(link, _)| link.effect).max_by_key(visibility));
    last.map_or(Vec::new(), |last| ways.to(last))
}
