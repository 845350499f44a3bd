//! Did the fix work? What is gone, remains, is new or was changed between two bundles of one system.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::inquiry::Inquiry;
use super::status;
use super::title;
use crate::base::error::Result;
use crate::base::text::regex;
use crate::bundle::paths;
use crate::diagnose::{self, Verdict};
use crate::model::fact::Topic;
use crate::query::Catalog;
use crate::state::settings;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    New,
    Remains,
    Gone,
    Changed,
}

/// Its texts are not yet masked.
pub struct Difference {
    pub fate: Fate,
    /// `failure`, `problem`, `version` or `setting`.
    pub kind: &'static str,
    pub name: String,
    pub title: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

/// What is wrong in one bundle, by what makes it the same in another.
type Wrongs = BTreeMap<String, Wrong>;

struct Wrong {
    name: String,
    title: String,
    /// That of its cause, by which it shows in a bundle where it is only background.
    signature: Option<u64>,
}

/// Values by their host, place and name.
type Values = BTreeMap<(String, String, String), String>;

pub fn between(old: &Inquiry, new: &Inquiry) -> Result<Vec<Difference>> {
    let mut all = fates("failure", failures(old), failures(new), new);
    all.extend(fates("problem", problems(old), problems(new), new));
    all.extend(changes("version", &versions(old), &versions(new), |_| false));
    let (before, after) = (settings_in(old.catalog)?, settings_in(new.catalog)?);
    let files =
        |values: &Values| values.keys().map(|(host, file, _)| (host.clone(), file.clone())).collect::<BTreeSet<_>>();
    let in_both = &files(&before) & &files(&after);
    all.extend(changes("setting", &before, &after, |(host, file, _)| in_both.contains(&(host.clone(), file.clone()))));
    all.sort_by_key(|difference| difference.fate);
    Ok(all)
}

/// Where both name hosts, they have one in common.
pub fn are_of_one_system(old: &Catalog, new: &Catalog) -> bool {
    let [old, new] = [old, new]
        .map(|catalog| catalog.sources.iter().filter_map(|source| source.host.clone()).collect::<BTreeSet<_>>());
    old.is_empty() || new.is_empty() || !old.is_disjoint(&new)
}

fn failures(inquiry: &Inquiry) -> Wrongs {
    let wrong = |incident: &diagnose::Incident| {
        let (cause, culprit) = (&inquiry.evidence.clues[incident.cause()], &inquiry.system[incident.subject[0]]);
        // A pod that was replaced has another name.
        let name = culprit.owner.map_or(culprit, |owner| &inquiry.system[owner]).thing.name.clone();
        let what = cause.rule.map(|rule| rule as u64).or(cause.signature);
        (
            format!("{name} {:?} {what:?}", cause.form),
            Wrong { name, title: title::of_incident(inquiry, incident), signature: cause.signature },
        )
    };
    diagnose::diagnose(inquiry.grounds(), &[])
        .iter()
        .filter(|incident| incident.verdict == Verdict::Failure)
        .rev()
        .map(wrong)
        .collect()
}

fn problems(inquiry: &Inquiry) -> Wrongs {
    let wrong = |known: &crate::system::facts::KnownFact| {
        let (thing, which) = (&known.fact.thing, known.fact.topic.is_list().then_some(&known.fact.value));
        let host = known.host.as_ref().filter(|_| known.cluster.is_none());
        let title = status::problem_sentence(&[known]) + &host.map_or(String::new(), |host| format!(", on {host}"));
        (
            format!("{host:?} {thing} {} {which:?}", known.fact.topic.name()),
            Wrong { name: thing.name.clone(), title, signature: None },
        )
    };
    inquiry.facts.iter().filter(|known| known.fact.is_problem).map(wrong).collect()
}

fn fates(kind: &'static str, old: Wrongs, mut new: Wrongs, later: &Inquiry) -> Vec<Difference> {
    let told = |fate, Wrong { name, title, .. }| Difference { fate, kind, name, title, old: None, new: None };
    let is_still_logged = |wrong: &Wrong| later.digest.tallies.iter().any(|tally| Some(tally.id) == wrong.signature);
    let fate = |(key, wrong): (String, Wrong)| match new.remove(&key) {
        Some(now) => told(Fate::Remains, now),
        None => told(if is_still_logged(&wrong) { Fate::Remains } else { Fate::Gone }, wrong),
    };
    let earlier: Vec<Difference> = old.into_iter().map(fate).collect();
    new.into_values().map(|wrong| told(Fate::New, wrong)).chain(earlier).collect()
}

fn versions(inquiry: &Inquiry) -> Values {
    let stated =
        inquiry.facts.iter().filter(|known| matches!(known.fact.topic, Topic::Version | Topic::Kernel | Topic::Os));
    let entry = |known: &crate::system::facts::KnownFact| {
        let name = if known.fact.topic == Topic::Version { &known.fact.thing.name } else { known.fact.topic.name() };
        (
            (known.host.as_deref().unwrap_or_default().to_owned(), String::new(), name.to_owned()),
            known.fact.value.clone(),
        )
    };
    stated.map(entry).collect()
}

fn settings_in(catalog: &Catalog) -> Result<Values> {
    let mut values = Values::new();
    for (number, source) in (0..).zip(&catalog.sources).filter(|(_, source)| settings::owner(&source.path).is_some()) {
        let file = format!("/etc/{}", paths::split_around(&source.path, "etc").map_or("", |(_, below)| below));
        let (whole, mut section) = (catalog.text_of(number)?, String::new());
        for line in whole.trim_start_matches('\u{feff}').lines().map(str::trim) {
            if line.starts_with('[') {
                section = format!(" {line}");
            } else if let Some((_, [name, value])) =
                regex!(r"^(?:export )?([\w.-]+)\s*[=: ]\s*(.*)").captures(line).map(|found| found.extract())
            {
                let key =
                    (source.host.as_deref().unwrap_or_default().to_owned(), file.clone(), format!("{name}{section}"));
                values
                    .entry(key)
                    .and_modify(|earlier| earlier.extend(["; ", value]))
                    .or_insert_with(|| value.to_owned());
            }
        }
    }
    Ok(values)
}

/// What only one bundle has counts only where `was_collected` says that the other would have it.
fn changes(
    kind: &'static str,
    old: &Values,
    new: &Values,
    was_collected: impl Fn(&(String, String, String)) -> bool,
) -> Vec<Difference> {
    let change = |key @ (host, file, name): &(String, String, String)| {
        let (old, new) = (old.get(key).cloned(), new.get(key).cloned());
        (old != new && (old.is_some() && new.is_some() || was_collected(key))).then_some(())?;
        let places =
            [(" in ", file), (" on ", host)].into_iter().filter(|(_, place)| !place.is_empty() && *place != name);
        let title = places.fold(name.clone(), |title, (word, place)| title + word + place);
        Some(Difference { fate: Fate::Changed, kind, name: name.split(' ').next()?.to_owned(), title, old, new })
    };
    old.keys().chain(new.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(change).collect()
}
