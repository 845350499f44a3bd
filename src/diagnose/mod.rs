//! What broke, why, and who was hit? A pure function from evidence to incidents.
//!
//! Each clue is given at most one cause, by the strongest link that holds (`links`). That makes a forest, and each
//! tree is one occurrence of an incident, with its root as the cause. docs/diagnosis.md tells users the same.

mod harm;
pub mod links;
mod rank;
#[cfg(test)]
mod tests;
mod title;
mod tree;
mod verdict;

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::stamp::Span;
use crate::model::evidence::{Clue, Evidence, Form, Role};
use crate::model::thing::Thing;
use links::{Link, LinkKind};
use tree::Tree;
pub use verdict::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Shown,
    Likely,
    Unknown,
}

impl Confidence {
    /// What to call the first step of a chain.
    pub fn cause_label(self) -> &'static str {
        match self {
            Self::Shown => "Cause (shown)",
            Self::Likely => "Cause (likely)",
            Self::Unknown => "First sign",
        }
    }
}

#[derive(Clone)]
pub struct Incident {
    pub title: String,
    pub verdict: Verdict,
    /// Positions in the evidence's clues. The first is the cause, and each other comes after its own cause.
    pub clues: Vec<usize>,
    /// From the cause to what users saw.
    pub chain: Vec<usize>,
    pub subject: Vec<Thing>,
    pub affected: Vec<Thing>,
    pub confidence: Confidence,
    pub span: Option<Span>,
    pub occurrences: u64,
    pub is_recovered: bool,
    pub failed_requests: u64,
}

pub struct Diagnosis {
    /// For each clue.
    pub causes: Vec<Option<Link>>,
    /// The one to read first comes first.
    pub incidents: Vec<Incident>,
}

pub fn diagnose(evidence: &Evidence) -> Diagnosis {
    let causes = links::causes(evidence);
    let mut recurring: BTreeMap<_, (Verdict, Vec<Tree>)> = BTreeMap::new();
    for tree in tree::all(&evidence.clues, &causes) {
        if let Some(verdict) = verdict::of(&tree, evidence) {
            recurring.entry((verdict.name(), identity(tree.root()))).or_insert((verdict, Vec::new())).1.push(tree);
        }
    }
    let mut ranked: Vec<(f64, Incident)> =
        recurring.into_values().map(|(verdict, trees)| incident(verdict, trees, &evidence.clues, &causes)).collect();
    rank::favour_first_of_wave(&mut ranked);
    ranked.sort_by(|(a_harm, a), (b_harm, b)| {
        a.verdict.rank().cmp(&b.verdict.rank()).then(b_harm.total_cmp(a_harm)).then(a.title.cmp(&b.title))
    });
    Diagnosis { causes, incidents: ranked.into_iter().map(|(_, incident)| incident).collect() }
}

/// Equal for the occurrences of one failure. A fault of a machine is that machine's own.
fn identity(root: &Clue) -> (usize, String, String) {
    let what = match (&root.known, &root.exception, root.signature) {
        (Some(known), ..) => known.rule.clone(),
        (_, Some(exception), _) => exception.clone(),
        (_, _, Some(signature)) => signature.to_string(),
        _ => root.headline.clone().unwrap_or_default(),
    };
    let whose = match root.role {
        Role::Symptom if root.form == Form::State => String::new(),
        _ if root.form == Form::Exit || root.is_from_state() => root.program.clone(),
        Role::Grave => format!("{:?} {:?}", root.writer.host, root.subject),
        Role::Symptom if root.known.is_some() && !root.targets.is_empty() => String::new(),
        _ => crate::extract::program::family(&root.program).to_owned(),
    };
    (root.writer.system, what, whose)
}

fn incident(verdict: Verdict, trees: Vec<Tree>, clues: &[Clue], causes: &[Option<Link>]) -> (f64, Incident) {
    let spans: Vec<Span> = trees.iter().filter_map(Tree::span).collect();
    let chain = chain_to(harm::most_visible(&trees[0]), causes);
    let subject = trees.iter().flat_map(title::subject).fold(Vec::new(), with_distinct);
    let confidence = confidence(&chain, clues, causes);
    let all = Tree {
        numbers: trees.iter().flat_map(|tree| tree.numbers.iter().copied()).collect(),
        clues: trees.iter().flat_map(|tree| tree.clues.iter().copied()).collect(),
    };
    let incident = Incident {
        title: title::of(&trees[0], &subject),
        affected: harm::affected(&all).into_iter().filter(|thing| !subject.contains(thing)).collect(),
        failed_requests: harm::failed_requests(&all),
        is_recovered: !harm::is_still_broken(&all),
        occurrences: separate_times(&spans).max(1),
        span: spans.into_iter().reduce(Span::union),
        clues: all.numbers.clone(),
        verdict,
        chain,
        subject,
        confidence,
    };
    (rank::harm(&incident, &all), incident)
}

/// How well the logs show that a chain's first clue is the cause of its last.
pub fn confidence(chain: &[usize], clues: &[Clue], causes: &[Option<Link>]) -> Confidence {
    let mut kinds = chain.iter().filter_map(|&step| causes[step].as_ref()).map(|link| link.kind).peekable();
    match clues[chain[0]].role {
        Role::Symptom => Confidence::Unknown,
        // A plain error that merely came first is the first sign, and no more.
        Role::Error | Role::Warning if kinds.peek() == Some(&LinkKind::Nearness) => Confidence::Unknown,
        _ if kinds.all(LinkKind::is_shown) => Confidence::Shown,
        _ => Confidence::Likely,
    }
}

fn with_distinct(mut things: Vec<Thing>, thing: Thing) -> Vec<Thing> {
    things.extend((!things.contains(&thing)).then_some(thing));
    things
}

fn separate_times(spans: &[Span]) -> u64 {
    let overlaps_earlier =
        |(index, span): &(usize, &Span)| spans[..*index].iter().any(|earlier| earlier.overlaps(**span));
    spans.iter().enumerate().filter(|span| !overlaps_earlier(span)).count() as u64
}

/// From the root to a clue.
pub fn chain_to(effect: usize, causes: &[Option<Link>]) -> Vec<usize> {
    let mut chain: Vec<usize> =
        std::iter::successors(Some(effect), |&step| causes[step].as_ref().map(|link| link.cause)).collect();
    chain.reverse();
    chain
}
