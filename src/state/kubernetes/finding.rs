//! What is said of one object that is not well, and against which state?

use crate::base::stamp::Micros;
use crate::model::evidence::{Form, Role};
use crate::model::fact::Place;
use crate::model::object::{KubernetesEvent, Status};
use crate::model::state::State;
use crate::model::thing::Thing;

/// A system's state with its Events, dated or not.
pub struct Cluster<'s> {
    pub state: &'s State,
    pub happenings: &'s [KubernetesEvent],
    /// When it was collected, as near as is known.
    pub now: Option<Micros>,
}

pub(super) struct Finding {
    pub form: Form,
    pub role: Role,
    /// What happened to the thing: `cannot be scheduled`.
    pub what: String,
    /// The system's own words.
    pub said: String,
    pub at: Place,
    pub since: Option<Micros>,
    pub depends_on: Vec<Thing>,
}

impl Finding {
    pub fn new(role: Role, what: impl Into<String>, said: &str, at: Place) -> Self {
        Self {
            form: Form::State,
            role,
            what: what.into(),
            said: said.to_owned(),
            at,
            since: None,
            depends_on: Vec::new(),
        }
    }

    pub fn of_event(role: Role, what: &str, event: &KubernetesEvent) -> Self {
        Self::new(role, what, &event.message, event.at)
    }

    /// A status with no message says no more than that something is wrong.
    pub fn of_status(what: &str, status: &Status) -> Self {
        let (role, said) =
            if status.message.is_empty() { (Role::Symptom, &status.reason) } else { (Role::Reason, &status.message) };
        Self { since: status.time, ..Self::new(role, what, said, status.at) }
    }

    pub fn needing(self, depends_on: Vec<Thing>) -> Self {
        Self { depends_on, ..self }
    }
}
