//! A failure on a thing leads to the earlier failure that left it so.

use super::{LONGEST_REACH, follows, may_explain, shared};
use crate::base::stamp::{MINUTE, Micros};
use crate::model::evidence::{Clue, Role};
use crate::model::thing::{Thing, ThingKind};

/// A name of unknown kind may be anything, so it links only what is close in time.
const NAME_REACH: Micros = 2 * MINUTE;
/// The layers of one outage give their several answers within a time-out of each other.
const ONE_OUTAGE: Micros = MINUTE;

pub fn same_thing(cause: &Clue, effect: &Clue) -> Option<String> {
    let is_complaint = (cause.role != Role::Warning || effect.role == Role::Warning)
        && (cause.status.is_none() || follows_from_answer(cause, effect));
    // One that says what failed it was not failed by its thing's past.
    let blames_other = effect.role == Role::Symptom && !effect.targets.is_empty() && !cause.is_from_state();
    // What is wrong with a thing is not explained by another's passing mention of it.
    let own = if effect.is_from_state() || effect.role == Role::Grave { &[][..] } else { &cause.mentions[..] };
    let theirs =
        || effect.subject.iter().chain(effect.opening_mentions().iter().filter(|_| effect.role != Role::Grave));
    let thing = cause
        .subject
        .iter()
        .chain(own.iter().filter(|thing| is_particular(thing)))
        .find(|thing| theirs().any(|other| is_same(thing, other)));
    let is_no_better =
        !effect.is_from_state() || cause.role < effect.role || effect.role == Role::Symptom && !cause.is_from_state();
    if let Some(thing) = thing.filter(|_| {
        is_complaint
            && !blames_other
            && is_no_better
            && may_explain(cause, effect, if thing.is_some_and(is_particular) { LONGEST_REACH } else { 0 })
    }) {
        return Some(format!("the same {thing}"));
    }
    let name = shared(&cause.names, &effect.names)
        .filter(|_| cause.role <= Role::Error && effect.role != Role::Grave && !blames_other)?;
    (cause.writer.system == effect.writer.system && follows(cause, effect, NAME_REACH))
        .then(|| format!("both name {name}"))
}

/// A call that failed can leave its thing in a state that later calls are refused for, but it breaks no server.
fn follows_from_answer(answer: &Clue, effect: &Clue) -> bool {
    let began_together = answer.onset().zip(effect.onset()).is_some_and(|(first, then)| then - first <= ONE_OUTAGE);
    effect.status.is_some_and(|status| status < 500 || effect.status == answer.status || began_together)
}

/// Everything on a node mentions it, and every build the same image.
fn is_particular(thing: &Thing) -> bool {
    !matches!(thing.kind, ThingKind::Node | ThingKind::Image)
}

/// One record may give a thing's kind or namespace, and another not.
pub fn is_same(a: &Thing, b: &Thing) -> bool {
    if !a.name.ends_with(&b.name) && !b.name.ends_with(&a.name) {
        return false;
    }
    let is_unqualified = |thing: &Thing| thing.name == thing.short_name();
    let is_same_name = a.name == b.name || (is_unqualified(a) || is_unqualified(b)) && a.short_name() == b.short_name();
    is_same_name && (a.kind == b.kind || a.kind == ThingKind::Resource || b.kind == ThingKind::Resource)
}
