//! Which clues follow from one cause?

use super::links::{self, Link};
use crate::base::level::Level;
use crate::base::stamp::Span;
use crate::model::evidence::Clue;

/// A root with all that follows from it.
pub struct Tree<'e> {
    pub numbers: Vec<usize>,
    pub clues: Vec<&'e Clue>,
}

impl<'e> Tree<'e> {
    pub fn root(&self) -> &'e Clue {
        self.clues[0]
    }

    pub fn effects(&self) -> &[&'e Clue] {
        &self.clues[1..]
    }

    pub fn any(&self, holds: impl Fn(&Clue) -> bool) -> bool {
        self.clues.iter().any(|clue| holds(clue))
    }

    pub fn without_noise(&self) -> impl Iterator<Item = &'e Clue> {
        self.clues.iter().copied().filter(|clue| !clue.is_noise())
    }

    /// Steady noise that it explains began before it, and says nothing of when.
    pub fn span(&self) -> Option<Span> {
        let effects = self.effects().iter().copied().filter(|clue| !clue.is_noise());
        effects.filter_map(span_as_effect).chain(self.root().span).reduce(Span::union)
    }
}

/// The same answer, or a routine message, can go on for another reason, so only its start counts.
fn span_as_effect(clue: &Clue) -> Option<Span> {
    let counts_whole = clue.is_ongoing || clue.status.is_none() && clue.level != Some(Level::Info);
    clue.span.map(|span| if counts_whole { span } else { Span::at(span.first) })
}

pub fn all<'e>(clues: &'e [Clue], causes: &[Option<Link>]) -> Vec<Tree<'e>> {
    let mut in_order: Vec<usize> = (0..clues.len()).collect();
    in_order.sort_by_key(|&number| links::precedence(&clues[number]));
    let mut effects = vec![Vec::new(); clues.len()];
    in_order.iter().for_each(|&effect| causes[effect].iter().for_each(|link| effects[link.cause].push(effect)));
    let tree = |&root: &usize| {
        let (mut numbers, mut next) = (vec![root], 0);
        while let Some(&number) = numbers.get(next) {
            numbers.extend(&effects[number]);
            next += 1;
        }
        Tree { clues: numbers.iter().map(|&number| &clues[number]).collect(), numbers }
    };
    in_order.iter().filter(|&&number| causes[number].is_none()).map(tree).collect()
}
