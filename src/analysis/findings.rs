//! Everything that the report and the page say about a bundle, worked out once.

use super::digest::{Digest, Scope};
use super::endpoints::{self, Endpoint};
use super::errors::{self, Signature};
use super::etcd::Etcd;
use super::incidents::{Finder, Incident};
use super::rules::Rules;
use super::sightings::{self, Mention};
use crate::error::Result;
use crate::extract::links::Links;
use crate::query::{Catalog, Event, Filter};

pub struct Findings<'r> {
    pub digest: Digest,
    /// Warnings and worse, the most important first; then known failures that are logged below warn.
    pub signatures: Vec<Signature<'r>>,
    /// In time order.
    pub incidents: Vec<Incident<'r>>,
    /// Including the lesser ones that are not in `incidents`.
    pub incident_count: usize,
    pub mentions: Vec<Mention<'r>>,
    pub endpoints: Vec<Endpoint>,
    pub etcd: Etcd,
    /// Whether rules for messages below warn were tried on all the logs that they name.
    pub searched_everything: bool,
}

impl<'r> Findings<'r> {
    pub fn of(catalog: &Catalog, filter: &Filter, rules: &'r Rules, most_incidents: usize) -> Result<Self> {
        let problems = || {
            let mut digest = Digest::of(catalog, filter, Scope::Everything)?;
            errors::signatures(catalog, &mut digest, rules).map(|signatures| (digest, signatures))
        };
        let (problems, below_warn) = rayon::join(problems, || sightings::below_warn(catalog, filter, rules));
        let ((digest, mut signatures), (below_warn, searched_everything)) = (problems?, below_warn?);
        signatures.extend(below_warn);
        let (incidents, incident_count) =
            Finder { catalog, filter, digest: &digest, signatures: &signatures, rules }.find(most_incidents)?;
        Ok(Self {
            mentions: sightings::in_tickets(catalog, filter, rules)?,
            endpoints: endpoints::troubled(catalog, &digest, &signatures, 6)?,
            etcd: Etcd::of(catalog, &digest)?,
            digest,
            signatures,
            incidents,
            incident_count,
            searched_everything,
        })
    }

    /// The `most` weightiest incidents, in time order, each with its position in `incidents`.
    pub fn top_incidents(&self, most: usize) -> Vec<(usize, &Incident<'r>)> {
        let mut top: Vec<_> = self.incidents.iter().enumerate().collect();
        top.sort_by(|(_, a), (_, b)| b.weight.total_cmp(&a.weight));
        top.truncate(most);
        top.sort_by_key(|(position, _)| *position);
        top
    }

    /// What to give to `trace` to see one request that failed in an incident.
    pub fn request_of(&self, catalog: &Catalog, incident: &Incident) -> Option<String> {
        let examples = incident.signatures.iter().map(|&number| &self.signatures[number].example);
        let inside = examples.filter(|event| event.time.is_some_and(|time| incident.span.contains(time)));
        let events: Vec<&Event> = [&incident.lead, &incident.first_error].into_iter().chain(inside).take(40).collect();
        // A request that someone made tells more than a background task's ID.
        let is_users = |event: &&&Event| event.with_record(|record| Links::of(record).has_user);
        let has_id = |event: &&&Event| event.with_record(|record| Links::of(record).own.is_some());
        events
            .iter()
            .filter(is_users)
            .chain(events.iter().filter(has_id))
            .chain(&events)
            .find_map(|event| endpoints::handle(catalog, event))
    }

    /// The signatures of level warn and worse.
    pub fn problems(&self) -> impl Iterator<Item = &Signature<'r>> + Clone {
        self.signatures.iter().filter(|signature| signature.level >= crate::level::Level::Warn)
    }

    pub fn records(&self) -> u64 {
        self.digest.lanes.iter().map(|lane| lane.all.count()).sum()
    }
}
