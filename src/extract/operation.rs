//! Work that takes a while and says when it begins and ends, so that work which never ended can be noticed.

use serde::{Deserialize, Serialize};

use super::id::Id;
use crate::base::text;
use crate::format::Record;
use crate::model::thing::ThingKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Operation {
    Build,
    Migration,
    /// Neutron holds a port down until its DHCP agent reports it ready.
    Dhcp,
    Stack,
}

impl Operation {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Migration => "live migration",
            Self::Dhcp => "DHCP set-up",
            Self::Stack => "Heat operation",
        }
    }

    pub fn thing_kind(self) -> ThingKind {
        match self {
            Self::Build | Self::Migration => ThingKind::Instance,
            Self::Dhcp => ThingKind::Port,
            Self::Stack => ThingKind::Stack,
        }
    }

    /// The log in which the work goes on.
    pub fn log_to_ask_for(self) -> &'static str {
        match self {
            Self::Build | Self::Migration => "nova-compute's log at debug level, and libvirt's",
            Self::Dhcp => "the DHCP agent's log",
            Self::Stack => "`openstack stack event list`, and the logs of the service that the stack waits for",
        }
    }

    /// What is being worked on, from the record that begins or ends the work.
    pub fn subject(self, record: &Record) -> Option<String> {
        let line = record.lines[0];
        match self {
            Self::Stack => Some(text::decode(line).split(['(', ')']).nth(1)?.to_owned()),
            _ => Id::all_in(line).first().map(|(_, id)| id.uuid().to_owned()),
        }
    }
}
