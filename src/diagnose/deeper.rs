//! Does a cause have a cause of its own? Each feature weighs one step down, and lies between 0 and 1.

use super::case::Case;
use super::rhythm;
use super::ties::{SLACK, Tie, Ties};
use crate::base::level::Level;
use crate::evidence::clue::{Clue, Form};

/// From a suspect that explains the harm well to one that may explain that.
pub struct Step<'a> {
    case: &'a Case<'a>,
    upper: &'a Clue,
    lower: &'a Clue,
    ties: Ties,
    fit: f64,
    upper_has_known_causes: bool,
    is_in_planned_work: bool,
    /// The lower one is a stoppage that held when the upper one began.
    holds_it_up: bool,
}

impl<'a> Step<'a> {
    /// `None` where the lower one came later, is itself only a sign, is routine beside a known reason, or rests on the upper one.
    pub fn new(case: &'a Case<'a>, upper: usize, lower: usize) -> Option<Self> {
        let (above, below) = (&case.clues[upper], &case.clues[lower]);
        let sense = below.sense;
        let is_sign =
            sense.is_symptom || sense.is_harmless || below.form.is_answer() || below.is_exit() && below.is_logged();
        let is_same = below.thing == above.thing && (above.is_logged() || !below.is_logged())
            || below.signature.is_some() && below.signature == above.signature;
        let is_passed_on = below.rule.is_some()
            && below.rule == above.rule
            && below.onset() > above.onset()
            && case.ties(lower, upper).has(Tie::Request);
        let is_someones_deed = matches!(above.form, Form::Change(_));
        let is_aftermath = below.level == Some(Level::Info) && !sense.gives_reason && below.onset() > above.onset();
        let says_less =
            (below.is_routine() && above.rule.is_some() || is_aftermath) && above.sense.gives_reason && !sense.removes;
        // The kubelet carries its host too, and only repeats what the kernel or the runtime has just said.
        let is_later_layer = [above, below].iter().all(|clue| case.system.carries_host(clue.thing))
            && below.onset() > above.onset()
            && above.onset().is_some()
            && !case.ties(lower, upper).has(Tie::Rule);
        (!is_sign
            && !is_later_layer
            && !only_accompanies(below, above)
            && !is_same
            && !is_passed_on
            && !is_someones_deed
            && !says_less
            && case.lag(lower, upper).is_none_or(|lag| lag >= -SLACK))
        .then_some(())?;
        let (ties, back) = (case.ties(lower, upper), case.ties(upper, lower));
        let leads_down = |ties: Ties| ties.has(Tie::Blame) || ties.has(Tie::Need) || ties.has(Tie::Machine);
        (leads_down(ties) || !leads_down(back)).then_some(())?;
        let fit = case.fit(lower, upper).sqrt();
        Some(Self {
            case,
            upper: above,
            lower: below,
            ties,
            fit,
            upper_has_known_causes: case.has_known_causes(upper),
            holds_it_up: case.holds_up(lower, upper),
            is_in_planned_work: case.harms[lower].phase.is_some() && !(below.rule.is_some() && above.course.is_ongoing),
        })
    }

    fn tied(&self, ties: &[Tie]) -> f64 {
        f64::from(self.ties.has_any(ties)) * self.fit
    }
}

/// A slight line that comes with each of an error's records is its attempt, or the other side's view of it.
fn only_accompanies(line: &Clue, error: &Clue) -> bool {
    let is_slight =
        line.is_routine() || line.is_plain_warning() && !line.sense.gives_reason && error.sense.gives_reason;
    let is_own_error = error.is_error() && error.is_logged() && !error.sense.is_symptom;
    is_slight && is_own_error && line.course.count == error.course.count
}

/// Most causes that explain the harm well are the last word.
pub fn goes_a_step_deeper(_: &Step) -> f64 {
    1.0
}

/// A time-out, or an outage that says nothing of why, is no last word.
pub fn upper_gives_no_reason(step: &Step) -> f64 {
    f64::from(!step.upper.sense.gives_reason)
}

/// It says that something else failed it, or a rule knows failures that lead to it.
pub fn upper_points_elsewhere(step: &Step) -> f64 {
    f64::from(step.upper_has_known_causes || !step.upper.blames.is_empty())
}

/// The upper one names its thing or its host, or is shown to call it.
pub fn lower_is_pointed_at(step: &Step) -> f64 {
    step.tied(&[Tie::Blame, Tie::Site, Tie::Need])
}

/// It is the kernel, the disks or the network beneath the upper one.
pub fn lower_is_beneath(step: &Step) -> f64 {
    let carries_calls = step.case.system.program(step.lower.thing).is_some_and(|program| program.carries_calls);
    step.tied(&[Tie::Machine]).max(f64::from(carries_calls) * step.tied(&[Tie::Habit]))
}

/// A rule names it among the causes of the upper one.
pub fn lower_is_a_known_cause(step: &Step) -> f64 {
    f64::from(step.lower.rule != step.upper.rule) * step.tied(&[Tie::Rule])
}

/// The kinds of the two programs make it likely.
pub fn lower_is_a_usual_cause(step: &Step) -> f64 {
    step.tied(&[Tie::Habit, Tie::Peer])
}

/// They speak of the same thing, or in the same words.
pub fn lower_shares_words(step: &Step) -> f64 {
    step.tied(&[Tie::Quote, Tie::Resource, Tie::Name])
}

/// Nothing at all ties them.
pub fn lower_is_a_stranger(step: &Step) -> f64 {
    f64::from(!step.ties.is_at_least(Tie::Peer))
}

/// The upper one began just after it.
pub fn lower_comes_just_before(step: &Step) -> f64 {
    step.fit * step.fit
}

/// It had set in before the upper one, and did not stop before that did.
pub fn lower_goes_on_beneath(step: &Step) -> f64 {
    let spans = step.lower.course.span.zip(step.upper.course.span);
    let covers_it = spans.is_some_and(|(lower, upper)| lower.first <= upper.first + SLACK && upper.last <= lower.last);
    let keeps_coming = step.lower.course.count >= rhythm::SEVERAL && !step.lower.course.is_steady;
    f64::from(keeps_coming && covers_it || step.holds_it_up || rhythm::lasts_as_long(step.lower, step.upper))
}

/// Each time that it came, the upper one followed.
pub fn lower_recurs_with_it(step: &Step) -> f64 {
    rhythm::recurrence(step.lower, step.upper)
}

/// What came once may have come by chance.
pub fn lower_is_lone(step: &Step) -> f64 {
    f64::from(step.lower.is_lone() && !step.holds_it_up)
}

/// A limit, a refusal, something missing or corrupt.
pub fn lower_gives_a_reason(step: &Step) -> f64 {
    f64::from(step.lower.sense.gives_reason)
}

/// A rule says that it brings other things down.
pub fn lower_is_grave(step: &Step) -> f64 {
    f64::from(step.lower.sense.is_grave)
}

/// A grave fault of the very host that failed the upper one is no chance, though it is logged once.
pub fn lower_is_grave_where_blamed(step: &Step) -> f64 {
    f64::from(step.lower.sense.is_grave && step.case.system.carries_host(step.lower.thing))
        * step.tied(&[Tie::Blame, Tie::Site])
}

/// Neither its level nor its words say that anything is wrong.
pub fn lower_is_routine(step: &Step) -> f64 {
    f64::from(step.lower.is_routine())
}

/// It came in healthy times too, in planned work, or of a client's mistake.
pub fn lower_is_everyday(step: &Step) -> f64 {
    let (course, sense) = (&step.lower.course, step.lower.sense);
    let is_noise = course.is_steady
        || course.is_stray && lower_recurs_with_it(step) == 0.0
        || sense.is_clients_fault
        || sense.is_suspicion;
    f64::from(is_noise || step.is_in_planned_work && !course.is_ongoing)
}

/// Someone did it. What came of it mostly says more.
pub fn lower_is_a_deed(step: &Step) -> f64 {
    f64::from(
        matches!(step.lower.form, Form::Change(_)) || matches!(step.lower.form, Form::Outage(how) if !how.is_failure()),
    )
}
