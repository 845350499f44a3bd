//! Cases with known causes, and which of their hypotheses are right. corpus/README.md describes `truth.json`.

use std::fs;
use std::path::Path;

use logbraid::internals::{self, Candidate};
use regex::RegexBuilder;
use serde::Deserialize;

/// An answer that names more things than this names none.
const SUBJECTS: usize = 3;
/// The rules know most faults of the cases, and few of those to come. So each is also weighed with half of them left out.
pub const DRAWS: [Option<u64>; 3] = [None, Some(1), Some(2)];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Truth {
    healthy: bool,
    subject_any: Vec<String>,
    cause_any: Vec<String>,
    cause_pattern: Option<String>,
    cause_shown: Option<bool>,
    /// Where only the faulty program's logs and the moments of its fault are known.
    cause_source: Option<String>,
    cause_spans: Vec<(i64, i64)>,
}

pub struct Case {
    pub name: String,
    /// Those of the failure that ranks a right one highest, each with whether it is.
    pub candidates: Vec<(Candidate, bool)>,
    /// Whether the first answer is right, where it is called `shown`.
    pub claim: Option<bool>,
}

impl Case {
    pub fn is_right(&self, weights: &[f64]) -> bool {
        let score = |candidate| crate::descent::score(candidate, weights);
        self.candidates
            .iter()
            .rev()
            .max_by(|(a, _), (b, _)| score(a).total_cmp(&score(b)))
            .is_some_and(|(_, is_right)| *is_right)
    }
}

impl Truth {
    fn judge(&self) -> impl Fn(&Candidate) -> bool {
        let quoted: Vec<String> = self.cause_any.iter().map(|words| regex::escape(words)).collect();
        let pattern = self.cause_pattern.clone().unwrap_or(quoted.join("|"));
        let cause = RegexBuilder::new(&pattern).case_insensitive(true).build().expect("a valid cause_pattern");
        move |found| {
            if let Some(source) = &self.cause_source {
                let is_in_time = |time| self.cause_spans.iter().any(|&(first, last)| (first..=last).contains(&time));
                return found.source.contains(source) && found.time.is_some_and(is_in_time);
            }
            let names = format!("{} {}", found.title, found.subject[..found.subject.len().min(SUBJECTS)].join(" "))
                .to_lowercase();
            let shows_cause = cause.is_match(&found.cause) || !found.has_level && cause.is_match(&found.title);
            self.subject_any.iter().any(|name| names.contains(&name.to_lowercase()))
                && (shows_cause || self.cause_shown == Some(false) && found.is_outage)
        }
    }
}

pub fn in_folder(folder: &Path) -> Vec<Case> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let paths = entries.filter_map(|entry| Some(entry.ok()?.path()));
    let mut cases: Vec<Case> = paths.flat_map(|path| DRAWS.map(|draw| read(&path, draw))).flatten().collect();
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    cases
}

fn read(case: &Path, draw: Option<u64>) -> Option<Case> {
    let truth: Truth = serde_json::from_slice(&fs::read(case.join("truth.json")).ok()?).expect("a valid truth.json");
    (!truth.healthy).then_some(())?;
    let failures = internals::candidates(&[case.join("logs")], draw).unwrap_or_else(|error| panic!("{error}"));
    let is_right = truth.judge();
    let claim = failures.iter().flatten().next().filter(|first| first.is_sure).map(&is_right);
    let place = |weighed: &Vec<Candidate>| weighed.iter().position(&is_right);
    let weighed = failures.into_iter().filter(|weighed| place(weighed).is_some()).min_by_key(place).unwrap_or_default();
    let candidates =
        weighed.into_iter().map(|found| (is_right(&found), found)).map(|(is_right, found)| (found, is_right)).collect();
    Some(Case { name: case.file_name()?.display().to_string(), candidates, claim })
}
