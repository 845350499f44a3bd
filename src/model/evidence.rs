//! What diagnosis reasons about: everything abnormal in a bundle, and the phases in which that is to be expected.

use std::sync::Arc;

use super::fact::Place;
use super::thing::{Thing, ThingKind};
use crate::base::level::Level;
use crate::base::stamp::{Micros, Span};

/// How much a clue says about why things fail. The most telling comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A fault that brings others down, such as a full disk or a killed process.
    Grave,
    /// It gives a reason: a limit, a refusal, something missing or expired.
    Reason,
    /// A traceback, a fatal error, or a failure that a rule knows.
    Failure,
    #[default]
    Error,
    Warning,
    /// It says only that something else failed: a time-out, an exit, HTTP 500.
    Symptom,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// A message that is new, or whose rate jumped.
    #[default]
    Episode,
    /// A message that was there when the logs began, and kept its rate.
    Background,
    /// A process ended in failure, or a container keeps doing so.
    Exit,
    /// A complaint shortly before an exit, which would not have been noticed without it.
    LastWords,
    /// Something was wrong when the bundle was collected.
    State,
    /// A setting that looks wrong, and matters only if something fails of it.
    Suspicion,
    /// A busy service wrote nothing.
    Silence,
    /// Work began and never ended.
    Unfinished,
}

/// Who wrote a record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Writer {
    /// The same for the bundles of one system.
    pub system: usize,
    pub host: Option<Arc<str>>,
    pub service: Arc<str>,
    /// `NAMESPACE/NAME`
    pub pod: Option<Arc<str>>,
}

impl Writer {
    /// Its pod, or else its service.
    pub fn thing(&self) -> Thing {
        match &self.pod {
            Some(pod) => Thing::new(ThingKind::Pod, &**pod),
            None => Thing::new(ThingKind::Service, &*self.service),
        }
    }
}

/// What a rule knows of a clue.
#[derive(Clone, Debug, Default)]
pub struct Recognised {
    pub rule: String,
    /// The rules whose failures can lead to this one, over any number of steps.
    pub causes: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Clue {
    pub form: Form,
    pub role: Role,
    pub level: Option<Level>,
    pub writer: Writer,
    /// Its first record.
    pub at: Place,
    pub span: Option<Span>,
    pub count: u64,
    /// It had not stopped when the logs ended.
    pub is_ongoing: bool,
    /// One of several small, scattered episodes of a message, which may fall beside a failure by chance.
    pub is_stray: bool,
    /// Someone picked it out of a log and pasted it, so its count says nothing of its weight.
    pub is_excerpt: bool,
    pub signature: Option<u64>,
    pub known: Option<Recognised>,
    /// What it says, in the record's own words.
    pub words: String,
    /// The same as a headline, where a rule or the state gives one.
    pub headline: Option<String>,
    /// Its exception, with the variable parts masked.
    pub exception: Option<String>,
    pub has_traceback: bool,
    /// What it is about, where that is not its writer: the unit that exited, the pod that cannot start.
    pub subject: Vec<Thing>,
    /// The program that it is about, as `extract::program::family` names it.
    pub program: String,
    /// The requests that it belongs to or names, as UUIDs.
    pub requests: Vec<String>,
    /// Those of them that a user made.
    pub user_requests: Vec<String>,
    /// How many of `requests` and of `mentions` its first record gave. Later records may have another cause.
    pub opening: (usize, usize),
    /// The HTTP status that a client got.
    pub status: Option<u16>,
    pub mentions: Vec<Thing>,
    /// Generated names in its text, of things whose kind it does not say.
    pub names: Vec<String>,
    /// The programs and services that it could not reach, or that failed it.
    pub targets: Vec<String>,
    /// The first host and port that it names.
    pub address: Option<String>,
    /// The machines that it names, by name or by address.
    pub target_hosts: Vec<Arc<str>>,
    /// The things without which its subject cannot work.
    pub depends_on: Vec<Thing>,
}

impl Clue {
    pub fn onset(&self) -> Option<Micros> {
        self.span.map(|span| span.first)
    }

    pub fn opening_requests(&self) -> &[String] {
        self.requests.get(..self.opening.0).unwrap_or(&self.requests)
    }

    pub fn opening_mentions(&self) -> &[Thing] {
        self.mentions.get(..self.opening.1).filter(|_| self.signature.is_some()).unwrap_or(&self.mentions)
    }

    pub fn is_error(&self) -> bool {
        self.level >= Some(Level::Error)
    }

    pub fn is_noise(&self) -> bool {
        self.form == Form::Background
    }

    pub fn is_about(&self, kind: ThingKind) -> bool {
        self.subject.iter().any(|thing| thing.kind == kind)
    }

    /// It was read from a state file, and so holds at the end of the logs.
    pub fn is_from_state(&self) -> bool {
        self.signature.is_none() && matches!(self.form, Form::State | Form::Suspicion | Form::Exit)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PhaseKind {
    Boot,
    Shutdown,
    Restart,
    Install,
    Collection,
}

impl PhaseKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Boot => "a boot",
            Self::Shutdown => "a shutdown",
            Self::Restart => "an orderly start or stop",
            Self::Install => "an install or upgrade",
            Self::Collection => "the collection of the bundle",
        }
    }
}

/// A stretch of time in which errors that stop by themselves are to be expected.
#[derive(Clone, Debug)]
pub struct Phase {
    pub kind: PhaseKind,
    pub span: Span,
    pub system: usize,
    /// `None` for every host, and for every service.
    pub host: Option<Arc<str>>,
    pub service: Option<Arc<str>>,
}

impl Phase {
    /// Whether a clue that stopped by itself lies within it.
    pub fn covers(&self, clue: &Clue) -> bool {
        let writer = &clue.writer;
        // While one machine is away, its peers complain of it.
        let is_felt_by_peers = matches!(self.kind, PhaseKind::Boot | PhaseKind::Shutdown) && clue.role >= Role::Warning;
        let is_concerned = self.system == writer.system
            && (self.host.is_none() || self.host == writer.host || is_felt_by_peers)
            && self.service.as_ref().is_none_or(|service| *service == writer.service);
        is_concerned
            && !clue.is_from_state()
            && clue.span.is_some_and(|span| self.span.contains(span.first) && self.span.contains(span.last))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub clues: Vec<Clue>,
    pub phases: Vec<Phase>,
    /// The systems whose Kubernetes objects were collected, so that lasting trouble would show in their state.
    pub known_clusters: Vec<usize>,
}
