//! Which known failure or routine message is this? Matched when a question is asked, so a new rule needs no new index.

mod file;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use memchr::memmem;
use serde::Deserialize;

use super::programs::Programs;
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::text::front;

/// Stands for any text within a line.
const GAP: &str = "...";
const MATCHED_BYTES: usize = 128 * 1024;

static BUILT_IN: &[(&str, &str)] = &[
    ("openstack.toml", include_str!("builtin/openstack.toml")),
    ("backends.toml", include_str!("builtin/backends.toml")),
    ("kubernetes.toml", include_str!("builtin/kubernetes.toml")),
    ("system.toml", include_str!("builtin/system.toml")),
    ("storage.toml", include_str!("builtin/storage.toml")),
    ("network.toml", include_str!("builtin/network.toml")),
    ("nodes.toml", include_str!("builtin/nodes.toml")),
    ("routine.toml", include_str!("builtin/routine.toml")),
];

/// The fields are described in docs/rules.md.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    pub title: String,
    #[serde(rename = "match")]
    fragments: Vec<String>,
    #[serde(default)]
    unless: Vec<String>,
    #[serde(default)]
    services: Vec<String>,
    #[serde(default)]
    pub harmless: bool,
    /// It says only that something else failed.
    #[serde(default)]
    pub symptom: bool,
    /// It brings other things down, and is a failure even where nothing else complains.
    #[serde(default)]
    pub grave: bool,
    /// It is usual while something is being set up, and a failure only if it stays or costs requests.
    #[serde(default)]
    pub settles: bool,
    /// It says that what someone asked for has failed for good.
    #[serde(default)]
    pub loses_work: bool,
    /// It is routine, and a suspect only for the failures that it is known to lead to.
    #[serde(default)]
    pub prelude: bool,
    /// While it keeps coming something runs out, so what it leads to may follow days later.
    #[serde(default)]
    pub builds_up: bool,
    /// Its words only introduce an error, which can be any.
    #[serde(default)]
    pub wraps: bool,
    /// A pattern whose named groups fill `headline`.
    capture: Option<String>,
    headline: Option<String>,
    #[serde(skip)]
    compiled_capture: OnceLock<Option<regex::Regex>>,
    up_to: Option<Level>,
    pub meaning: String,
    #[serde(default)]
    pub next: String,
    #[serde(default)]
    pub causes: Vec<String>,
    /// Its writer waits up to so many seconds before it says so.
    #[serde(default)]
    pub delay: u32,
    /// Only a stoppage has this, which is logged once and then holds. Its writer ends it with any of these texts.
    until: Option<Vec<String>>,
    /// The rules whose records mean no more than this one does, where they come with it on one host.
    #[serde(default)]
    pub side_effects: Vec<String>,
    /// The rules among whose `causes` it is to count.
    #[serde(default)]
    leads_to: Vec<String>,
    #[serde(default)]
    overrides: Vec<String>,
    pub sample: String,
}

/// Stands for a named group of a rule's `capture`.
fn placeholder() -> &'static regex::Regex {
    crate::base::text::regex!(r"\{(\w+)\}")
}

/// Where the last match of a fragment ends. Both are in lower case.
fn find_fragment(fragment: &str, text: &[u8]) -> Option<usize> {
    let mut parts = fragment.split(GAP).filter(|part| !part.is_empty());
    let first = parts.next()?;
    memmem::rfind_iter(text, first).take(64).find_map(|start| {
        let line_end = memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length);
        parts.clone().try_fold(start + first.len(), |at, part| {
            Some(at + memmem::find(text.get(at..line_end)?, part.as_bytes())? + part.len())
        })
    })
}

impl Rule {
    fn find(&self, lower_case: &[u8]) -> Option<usize> {
        let excluded = || self.unless.iter().any(|fragment| find_fragment(fragment, lower_case).is_some());
        self.fragments.iter().filter_map(|fragment| find_fragment(fragment, lower_case)).max().filter(|_| !excluded())
    }

    pub fn matches(&self, text: &str) -> bool {
        self.find(text.to_ascii_lowercase().as_bytes()).is_some()
    }

    pub fn is_stoppage(&self) -> bool {
        self.until.is_some()
    }

    pub fn has_logged_end(&self) -> bool {
        self.until.iter().any(|texts| !texts.is_empty())
    }

    /// Tells of a text whether it ends the stoppage that `message` began. A value that the message lacks may be any.
    pub fn end_of(&self, message: &str) -> impl Fn(&[u8]) -> bool + use<> {
        let value = |group: &regex::Captures| {
            self.captured(&group[1], message).map_or(GAP.to_owned(), |value| value.to_ascii_lowercase())
        };
        let filled =
            self.until.iter().flatten().map(|fragment| placeholder().replace_all(fragment, value).into_owned());
        let fragments: Vec<String> = filled.collect();
        move |text| {
            let lower_case = text.to_ascii_lowercase();
            fragments.iter().any(|fragment| find_fragment(fragment, &lower_case).is_some())
        }
    }

    /// The longest fixed part of each fragment.
    fn keywords(&self) -> impl Iterator<Item = &str> {
        self.fragments.iter().filter_map(|fragment| fragment.split(GAP).max_by_key(|part| part.len()))
    }

    fn capture_pattern(&self) -> Option<&regex::Regex> {
        self.compiled_capture.get_or_init(|| regex::Regex::new(self.capture.as_ref()?).ok()).as_ref()
    }

    pub fn captured(&self, group: &str, message: &str) -> Option<String> {
        Some(self.capture_pattern()?.captures(message)?.name(group)?.as_str().to_owned())
    }

    /// Its headline with the message's values in it, or its title where the message lacks one of them.
    pub fn headline_for(&self, message: &str) -> String {
        let filled = |headline: &String| {
            let mut groups = placeholder().captures_iter(headline);
            groups.try_fold(headline.clone(), |text, group| {
                Some(text.replace(&group[0], &self.captured(&group[1], message)?))
            })
        };
        self.headline.as_ref().and_then(filled).unwrap_or_else(|| self.title.clone())
    }

    /// The error that its words introduce.
    pub fn wrapped<'m>(&self, message: &'m str) -> Option<&'m str> {
        let end = self.find(message.to_ascii_lowercase().as_bytes())?;
        let colon_included = end - usize::from(message[..end].ends_with(':'));
        let (_, error) = message[colon_included..].lines().next()?.split_once(": ")?;
        Some(error)
    }

    pub fn is_sought_below_warn(&self) -> bool {
        !self.harmless && !self.services.is_empty()
    }

    pub fn names_service(&self, service: &str) -> bool {
        self.is_sought_below_warn() && self.services.iter().any(|name| name == "*" || service.contains(name.as_str()))
    }
}

pub struct Rules {
    rules: Vec<Rule>,
    /// The log formats that the user's files describe.
    pub formats: Vec<crate::format::syntax::user::Format>,
    pub programs: Arc<Programs>,
    positions: foldhash::HashMap<String, usize>,
    /// Finds the keywords, each of which has the position of its rule. A thing's history seldom needs it.
    searcher: OnceLock<(AhoCorasick, Vec<usize>)>,
}

impl Rules {
    /// The built-in rules, and those in the `.toml` files of `folders`, which replace any with the same id.
    pub fn load(folders: &[PathBuf]) -> Result<Self> {
        let (rules, file::Descriptions { formats, programs }) = file::load(BUILT_IN, folders)?;
        let programs =
            if programs.is_empty() { Programs::built_in().clone() } else { Arc::new(Programs::with(programs)) };
        let positions = rules.iter().map(|rule| rule.id.clone()).zip(0..).collect();
        Ok(Self { rules, positions, formats, programs, searcher: OnceLock::new() })
    }

    /// Without about half of the rules for failures, as if those were worded in ways that nobody has met. Each `draw` takes others.
    #[cfg(feature = "internals")]
    pub fn thinned(mut self, draw: u64) -> Self {
        self.rules.retain(|rule| {
            rule.harmless || xxhash_rust::xxh3::xxh3_64_with_seed(rule.id.as_bytes(), draw).is_multiple_of(2)
        });
        self.positions = self.rules.iter().map(|rule| rule.id.clone()).zip(0..).collect();
        Self { searcher: OnceLock::new(), ..self }
    }

    fn searcher(&self) -> &(AhoCorasick, Vec<usize>) {
        self.searcher.get_or_init(|| {
            let numbered = self.rules.iter().enumerate();
            let (keywords, owners): (Vec<&str>, _) =
                numbered.flat_map(|(number, rule)| rule.keywords().map(move |keyword| (keyword, number))).unzip();
            (AhoCorasick::new(keywords).expect("the rules hold less than 2 GB of keywords"), owners)
        })
    }

    pub fn all(&self) -> &[Rule] {
        &self.rules
    }

    pub fn position(&self, rule: &Rule) -> usize {
        self.positions[&rule.id]
    }

    pub fn get(&self, id: &str) -> Option<&Rule> {
        self.positions.get(id).map(|&position| &self.rules[position])
    }

    /// Of the rules that match, the one nearest to the root: not overridden, not explained by another, and the last
    /// in the text, where a traceback has its exception.
    pub fn naming(&self, text: &str, level: Option<Level>) -> Option<&Rule> {
        let lower_case = front(text.as_bytes(), MATCHED_BYTES).to_ascii_lowercase();
        let (searcher, owners) = self.searcher();
        let mut numbers: Vec<usize> =
            searcher.find_overlapping_iter(&lower_case).map(|found| owners[found.pattern()]).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.retain(|&number| self.rules[number].up_to.is_none_or(|most| level <= Some(most)));
        let matching: Vec<(&Rule, usize)> = numbers
            .iter()
            .filter_map(|&number| Some((&self.rules[number], self.rules[number].find(&lower_case)?)))
            .collect();
        let standing =
            matching.iter().filter(|(rule, _)| !matching.iter().any(|(other, _)| other.overrides.contains(&rule.id)));
        let is_explained =
            |rule: &Rule| matching.iter().any(|(other, _)| self.leads_to(other, rule) && !self.leads_to(rule, other));
        standing.max_by_key(|(rule, end)| (!rule.harmless, !is_explained(rule), *end)).map(|(rule, _)| *rule)
    }

    fn leads_to(&self, cause: &Rule, effect: &Rule) -> bool {
        cause.id != effect.id && self.causes_of(effect).any(|id| *id == cause.id)
    }

    /// For each rule, the positions of those whose failures can lead to its own.
    pub fn all_causes(&self) -> Vec<Vec<usize>> {
        let causes = |rule| self.causes_of(rule).filter_map(|id| self.positions.get(id).copied()).collect();
        self.rules.iter().map(causes).collect()
    }

    /// Its `causes`, and theirs. Over more steps, nearly every failure would lead to every other.
    fn causes_of<'r>(&'r self, effect: &'r Rule) -> impl Iterator<Item = &'r String> {
        let further = effect.causes.iter().filter_map(|id| self.get(id)).flat_map(|rule| &rule.causes);
        effect.causes.iter().chain(further)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_built_in_rule_wins_on_its_own_sample() {
        let rules = Rules::load(&[]).unwrap();
        for rule in rules.all() {
            assert_eq!(rules.naming(&rule.sample, None).map(|found| &found.id), Some(&rule.id));
            assert!(rule.harmless || !rule.next.is_empty(), "{} names no next check", rule.id);
        }
    }

    #[test]
    fn look_alikes_are_told_apart() {
        let rules = Rules::load(&[]).unwrap();
        for (text, id) in [
            ("Can't connect to MySQL server on '10.0.0.3' ([Errno 111] ECONNREFUSED)", "db-connect"),
            ("Connection failed: [Errno 111] ECONNREFUSED (retrying in 2.0 seconds)", "mq-refused"),
            (
                "Skip pulling data from cluster x\nHTTPServerError: Secret payload retrieval failure seen",
                "barbican-payload",
            ),
            ("Failed to renew lease kube-system/x: context deadline exceeded", "lease-lost"),
        ] {
            assert_eq!(rules.naming(text, None).unwrap().id, id);
        }
    }
}
