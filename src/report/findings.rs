//! Everything that the report, the note and the page say about a bundle, worked out once.

use super::incident::{Incident, Incidents};
use super::inquiry::Inquiry;
use super::involved::{self, Notable};
use super::status::{self, Summary};
use super::{about, history};
use crate::base::error::Result;
use crate::base::limits::PAGE_LESSER_INCIDENTS;
use crate::base::text::regex;
use crate::diagnose::Verdict;
use crate::digest::Digest;
use crate::errors::{self, Signature};
use crate::history::Period;
use crate::history::etcd::Etcd;
use crate::knowledge::rules::Rules;
use crate::model::change::How;
use crate::model::state::State;
use crate::query::{Catalog, Filter};
use crate::system::System;
use crate::system::facts::KnownFact;

pub struct Findings<'r> {
    pub digest: Digest,
    /// Warnings and worse, the most important first.
    pub signatures: Vec<Signature<'r>>,
    /// All the failures.
    pub incidents: Incidents<'r>,
    /// The minor and expected ones that rank highest.
    pub lesser: Vec<Incident<'r>>,
    /// For each lane.
    pub notable: Vec<Notable>,
    pub facts: Vec<KnownFact>,
    pub states: Vec<State>,
    pub etcd: Etcd,
    pub system: System,
    pub periods: Vec<Period>,
    /// What was looked at.
    pub checked: String,
}

impl<'r> Findings<'r> {
    pub fn of(catalog: &'r Catalog, filter: &'r Filter, rules: &'r Rules, complaint: Option<&str>) -> Result<Self> {
        let inquiry = Inquiry::open(catalog, filter, rules)?;
        let answer = about::diagnose(&inquiry, complaint);
        let failures = answer.incidents.iter().filter(|incident| incident.verdict == Verdict::Failure).count();
        let mut incidents =
            Incidents::first(&inquiry, &answer, answer.incidents.len().min(failures + PAGE_LESSER_INCIDENTS.most()))?;
        let lesser = incidents.listed.split_off(failures);
        let (notable, checked) = (involved::notable(&inquiry, &answer.incidents), inquiry.checked());
        let Inquiry { mut digest, mut facts, etcd, system, periods, systems, .. } = inquiry;
        let signatures = errors::signatures(catalog, filter, &mut digest, rules)?;
        status::apply_filter(&mut facts, filter, &catalog.notices);
        Ok(Self {
            lesser,
            notable,
            digest,
            signatures,
            incidents,
            facts,
            states: systems.states,
            etcd,
            system,
            periods,
            checked,
        })
    }

    /// The failures and the lesser ones, by rank.
    pub fn all_incidents(&self) -> impl Iterator<Item = &Incident<'r>> {
        self.incidents.listed.iter().chain(&self.lesser)
    }

    /// The first is the one to show. The history knows changes that no state file does.
    pub fn systems(&self, catalog: &Catalog) -> Vec<Summary<'_>> {
        let mut all = status::summaries(catalog, &self.facts);
        if let Some(first) = all.first_mut() {
            let is_later = |deed: &&Period| first.changes.first().is_none_or(|(time, _)| *time < Some(deed.start));
            let deed = self.last_deed(first.host, catalog).filter(is_later);
            first.changes.splice(..0, deed.map(|deed| (Some(deed.start), history::sentence(deed, &self.system))));
        }
        all
    }

    /// What someone last did on a host, or else to a cluster's objects.
    fn last_deed(&self, host: Option<&str>, catalog: &Catalog) -> Option<&Period> {
        let is_there = |deed: &&Period| match deed.how {
            How::Deleted | How::Evicted => host.is_none() && catalog.bundles.len() == 1,
            How::Command | How::Uninstalled => host.is_some() && self.system.host_name(deed.thing) == host,
            _ => false,
        };
        self.periods.iter().filter(|deed| !is_of_the_collection(deed)).rfind(is_there)
    }

    pub fn records(&self) -> u64 {
        self.digest.lanes.iter().map(|lane| lane.all.count()).sum()
    }
}

/// Making or tidying up a bundle changes nothing that a customer runs.
fn is_of_the_collection(deed: &Period) -> bool {
    deed.detail.as_deref().is_some_and(|command| regex!("sos ?report|must-gather|crashdump").is_match(command))
}
