//! Which alarms only belong to something that the system coped with, as a path's I/O errors do to its failover?

use super::clue::{Clue, Sense};
use crate::base::stamp::{Micros, SECOND};
use crate::knowledge::rules::Rules;
use crate::system::System;

/// Two programs on one host tell of one happening within this.
const AT_ONCE: Micros = 5 * SECOND;

pub fn mark(clues: &mut [Clue], rules: &Rules, system: &System) {
    let rule_of = |clue: &Clue| Some(&rules.all()[clue.rule?]);
    let coped: Vec<_> = clues
        .iter()
        .filter_map(|clue| Some((&rule_of(clue)?.side_effects, system[clue.thing].host, clue.course.span?)))
        .filter(|(side_effects, ..)| !side_effects.is_empty())
        .collect();
    for clue in clues.iter_mut().filter(|clue| may_have_been_coped_with(clue, system)) {
        let Some((rule, own)) = rule_of(clue).zip(clue.course.span) else { continue };
        let is_side_effect = coped.iter().any(|(side_effects, host, span)| {
            side_effects.contains(&rule.id)
                && *host == system[clue.thing].host
                && span.widened(AT_ONCE, AT_ONCE).contains(own.first)
        });
        if is_side_effect {
            clue.sense =
                Sense { is_side_effect: true, is_symptom: true, is_grave: false, gives_reason: false, ..clue.sense };
        }
    }
}

/// A grave error that goes on, or that reaches the mapped device above the paths, was not.
fn may_have_been_coped_with(clue: &Clue, system: &System) -> bool {
    let is_brief = clue.course.span.is_some_and(|span| span.length() <= 2 * AT_ONCE);
    (!clue.course.is_ongoing || clue.sense.is_prelude)
        && (is_brief || !clue.sense.is_grave)
        && !system[clue.thing].thing.name.starts_with("dm-")
}
