//! Everything that the report, the note and the page say about a bundle, worked out once.

use super::incident::{Incident, Incidents};
use super::inquiry::Inquiry;
use super::status;
use crate::analysis::digest::Digest;
use crate::analysis::endpoints::{self, Endpoint};
use crate::analysis::errors::{self, Signature};
use crate::analysis::etcd::Etcd;
use crate::analysis::rules::Rules;
use crate::error::Result;
use crate::gather::facts::Known;
use crate::query::{Catalog, Filter, Span};

/// Of failing endpoints, and half as many slow ones.
const ENDPOINTS: usize = 6;

pub struct Findings<'r> {
    pub digest: Digest,
    /// Warnings and worse, the most important first.
    pub signatures: Vec<Signature<'r>>,
    /// All the failures.
    pub incidents: Incidents<'r>,
    pub facts: Vec<Known>,
    pub endpoints: Vec<Endpoint>,
    pub etcd: Etcd,
    /// What was looked at.
    pub checked: String,
}

impl<'r> Findings<'r> {
    pub fn of(catalog: &'r Catalog, filter: &'r Filter, rules: &'r Rules) -> Result<Self> {
        let inquiry = Inquiry::open(catalog, filter, rules)?;
        let (incidents, checked) = (Incidents::of(&inquiry, false, Some(usize::MAX))?, inquiry.checked());
        let Inquiry { mut digest, mut facts, etcd, .. } = inquiry;
        let signatures = errors::signatures(catalog, filter, &mut digest, rules)?;
        status::apply_filter(&mut facts, filter);
        Ok(Self {
            endpoints: endpoints::troubled(catalog, &digest, &signatures, ENDPOINTS)?,
            digest,
            signatures,
            incidents,
            facts,
            etcd,
            checked,
        })
    }

    /// The incidents that can be drawn on a timeline, by rank.
    pub fn timed_incidents(&self) -> impl Iterator<Item = (&Incident<'r>, Span)> {
        self.incidents.listed.iter().filter_map(|incident| Some((incident, incident.diagnosed.span?)))
    }

    pub fn records(&self) -> u64 {
        self.digest.lanes.iter().map(|lane| lane.all.count()).sum()
    }
}
