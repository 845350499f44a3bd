//! One thing that is out of the ordinary, in the terms that diagnosis weighs.

use super::cluster::Trouble;
use crate::base::level::Level;
use crate::base::stamp::{Micros, Span};
use crate::model::change::{How, Operation};
use crate::model::thing::Thing;
use crate::model::wire::Endpoint;
use crate::query::Event;
use crate::system::{Sureness, ThingId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Form {
    /// One episode of a message.
    #[default]
    Message,
    /// The same of an HTTP status that clients got.
    Answer(u16),
    /// Requests succeeded, but took many times as long as before.
    SlowAnswers,
    /// A thing was down or degraded.
    Outage(How),
    Change(How),
    /// Something was wrong when the bundle was collected.
    Trouble(Trouble),
    /// Work began and never ended.
    Unfinished(Operation),
    /// A busy service wrote nothing.
    Silence,
}

impl Form {
    /// It shows what clients got, and never why.
    pub fn is_answer(self) -> bool {
        matches!(self, Self::Answer(_) | Self::SlowAnswers)
    }

    /// Clients were made to wait, which no refusal does.
    pub fn is_wait(self) -> bool {
        matches!(self, Self::Answer(504) | Self::SlowAnswers)
    }
}

/// How it ran.
#[derive(Clone, Debug, Default)]
pub struct Course {
    pub span: Option<Span>,
    /// A few times from all over its span at which it came.
    pub moments: Vec<Micros>,
    pub count: u64,
    /// It had not stopped when the logs ended.
    pub is_ongoing: bool,
    /// It was there when the logs began, and kept its rate.
    pub is_steady: bool,
    /// One of several small, scattered episodes of a message, which may fall beside a failure by chance.
    pub is_stray: bool,
    /// How much of its writer's log it is.
    pub share_of_log: f64,
    /// When any writer first logged the same message.
    pub first_ever: Option<Micros>,
    /// How long it was watched for before it first came.
    pub quiet_before: Micros,
    /// It first came among the first records of a writer that then went on for long.
    pub opens_its_log: bool,
    /// For how long its writer wrote in all.
    pub log_length: Micros,
    /// Its writer wrote nothing after it.
    pub ends_its_log: bool,
    /// It may have begun so much earlier than anything says.
    pub noticed_late: Micros,
    /// It came during an outage of its thing, which ended then.
    pub mended: Option<Micros>,
    /// A stoppage is logged once, and holds for this time.
    pub held: Option<Span>,
    /// It is a stoppage whose end would have been logged, and was not.
    pub never_ended: bool,
    /// When each burst of the same message began, if they are few.
    pub bursts: Vec<Micros>,
}

impl Course {
    /// What is harmless now and then is a fault once it has come so often in a row.
    pub const FEW_RECORDS: u64 = 10;

    pub fn once(time: Option<Micros>) -> Self {
        Self { span: time.map(Span::at), moments: time.into_iter().collect(), count: 1, ..Self::default() }
    }
}

/// What someone's command or change of packages did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deed {
    Alters,
    /// It upgrades all of a host's packages.
    Upgrades,
    /// It stops a unit.
    Stops,
    /// It puts a site into maintenance.
    Pauses,
    /// It takes a site out of that again.
    Resumes,
    /// It removes or resets something.
    Destroys,
}

/// What kind of thing it says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sense {
    pub complains: bool,
    /// A limit, a refusal, something missing, expired or corrupt.
    pub gives_reason: bool,
    /// It says only that something else failed.
    pub is_symptom: bool,
    /// A call got no answer at all.
    pub is_unanswered: bool,
    /// Such a call reached its host, where nothing listened.
    pub is_refused: bool,
    /// Something was made to wait, or took long.
    pub tells_of_delay: bool,
    /// It says that it will try again, or its writer always does.
    pub retries: bool,
    /// The work that failed was put back each time, to be done later.
    pub is_put_back: bool,
    /// It runs on a standby, and says that the work is not its own.
    pub leaves_it_to_the_primary: bool,
    /// It has run out of connections, workers or room in a queue.
    pub is_congested: bool,
    /// Requests are no slower than a busy hour makes them.
    pub is_mild: bool,
    /// It is about a pod that is no part of the cluster itself.
    pub is_of_application: bool,
    /// The kernel did not let it do something.
    pub was_denied: bool,
    /// The storage beneath a file failed it.
    pub meets_bad_storage: bool,
    /// Any program on the same machine would meet the same.
    pub is_of_its_machine: bool,
    /// Something that it needs is not there.
    pub misses_something: bool,
    /// A login was refused, and it does not say why.
    pub fails_login: bool,
    /// A database says that someone gave it a wrong password.
    pub refuses_password: bool,
    /// AppArmor or SELinux says what it did not let a program do.
    pub denies: bool,
    /// It took away something that another complains is missing.
    pub removes: bool,
    /// It stands in the log that an error says has its reason.
    pub is_referred_to: bool,
    pub deed: Option<Deed>,
    /// A fault that brings others down, such as a full disk.
    pub is_grave: bool,
    /// It is usual while something is being set up.
    pub settles: bool,
    /// It is routine, and matters only if a failure follows that it is known to lead to.
    pub is_prelude: bool,
    /// Something runs out for as long as it keeps coming.
    pub builds_up: bool,
    /// It came with something that the system coped with, and stopped.
    pub is_side_effect: bool,
    /// Its rule reads from it which pool, node or account is at fault.
    pub names_the_part: bool,
    /// It sets what someone asked for to a state of error.
    pub loses_work: bool,
    pub has_traceback: bool,
    /// It says only what was not found or went wrong, and not why.
    pub is_vague: bool,
    /// Its exception is one that no program raises on purpose.
    pub is_bug: bool,
    /// It says that its thing's process has ended in failure.
    pub is_exit: bool,
    /// A juju agent lost one of its workers, and starts it again.
    pub ends_a_worker: bool,
    /// A charm's hook has failed.
    pub fails_hook: bool,
    /// A controller that cannot renew its lease exits by design.
    pub steps_down: bool,
    /// A rule says so, or it is what a program says when it stops, or when it will simply try again.
    pub is_harmless: bool,
    /// A server turned a request down for what it asked, or who asked.
    pub is_clients_fault: bool,
    /// Someone picked it out of a log and pasted it, so its count says nothing of its weight.
    pub is_excerpt: bool,
    /// It stands at the end of the log of a container that failed.
    pub is_last_word: bool,
    /// A setting that looks wrong, and matters only if something fails of it.
    pub is_suspicion: bool,
    /// It rests on an Event of another pod of the same workload.
    pub is_by_twin: bool,
    /// A server was out of its pool once and briefly, while all the others served.
    pub is_its_turn_out: bool,
    /// Only the state remembers it, and says that it is over.
    pub is_past_state: bool,
}

/// The hash of a text, by which clues are joined.
pub type Key = u64;

pub fn key(text: &str) -> Key {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

#[derive(Clone, Debug, Default)]
pub struct Keys {
    pub requests: Vec<Key>,
    /// Those of them that a user made.
    pub user_requests: Vec<Key>,
    /// The instances, volumes, pods and devices that it is about.
    pub resources: Vec<Key>,
    /// Its other names, paths and addresses.
    pub names: Vec<Key>,
    /// What a deed was done to, or an error speaks of, in plain words.
    pub topics: Vec<Key>,
    /// The first part of the path that it names. Paths that differ in it are often on different filesystems.
    pub top_folder: Option<Key>,
    /// The parts of its sentence. The last is the reason, which others may quote.
    pub clauses: Vec<Key>,
    /// How many of `requests` and of `resources` its first record gave. Later records may have another cause.
    pub opening: (usize, usize),
}

impl Keys {
    pub fn opening_requests(&self) -> &[Key] {
        &self.requests[..self.opening.0]
    }

    pub fn opening_resources(&self) -> &[Key] {
        &self.resources[..self.opening.1]
    }

    pub fn add_opening_resource(&mut self, resource: Key) {
        self.resources.insert(0, resource);
        self.opening.1 += 1;
    }
}

#[derive(Clone, Debug, Default)]
pub struct Clue {
    pub form: Form,
    /// What it is about: its writer, or the unit that exited, or the pod that cannot start.
    pub thing: ThingId,
    /// Its position among the systems.
    pub system: usize,
    pub level: Option<Level>,
    pub signature: Option<u64>,
    /// The position of the rule that knows it.
    pub rule: Option<usize>,
    pub course: Course,
    pub sense: Sense,
    /// What it could not reach, was failed by or cannot work without, the likeliest first.
    pub blames: Vec<(ThingId, Sureness)>,
    pub keys: Keys,
}

impl Clue {
    pub fn onset(&self) -> Option<Micros> {
        self.course.span.map(|span| span.first)
    }

    pub fn is_error(&self) -> bool {
        self.level >= Some(Level::Error)
    }

    /// It was read from a state file, and so holds at the end of the logs.
    pub fn is_stated(&self) -> bool {
        matches!(self.form, Form::Trouble(_))
    }

    pub fn is_logged(&self) -> bool {
        self.form == Form::Message || self.form.is_answer()
    }

    /// Neither its level nor its words say that anything is wrong.
    pub fn is_routine(&self) -> bool {
        self.form == Form::Message && self.level < Some(Level::Warn) && !self.sense.complains
    }

    /// It is a message below error, of which neither a rule nor a traceback says more.
    pub fn is_plain_warning(&self) -> bool {
        self.form == Form::Message && !self.is_error() && self.rule.is_none() && !self.sense.has_traceback
    }

    /// It came once, as any machine's stray alarms do.
    pub fn is_lone(&self) -> bool {
        self.is_logged() && self.course.count == 1 && self.course.bursts.len() <= 1
    }

    /// It is a stoppage, and still held when the other began.
    pub fn held_at_onset_of(&self, other: &Clue) -> bool {
        let onset = other.onset().filter(|_| !other.course.is_steady);
        self.course.held.zip(onset).is_some_and(|(held, onset)| held.contains(onset))
    }

    /// Nobody feels a removal, a prelude or neglected upkeep, but only the failure that comes of it.
    pub fn harms_only_through_another(&self) -> bool {
        self.sense.removes || self.sense.is_prelude || self.sense.builds_up || self.sense.deed == Some(Deed::Destroys)
    }

    /// Its thing's process ended in failure.
    pub fn is_exit(&self) -> bool {
        self.sense.is_exit || matches!(self.form, Form::Outage(how) if how.is_exit())
    }
}

/// What a report needs of a clue, and diagnosis does not.
#[derive(Clone)]
pub struct Exhibit {
    pub event: Event,
    /// What it says in its own words, with secrets masked.
    pub words: String,
    /// A rule's headline, or the values that complete a trouble.
    pub headline: Option<String>,
    pub mentions: Vec<Thing>,
    pub user_requests: Vec<String>,
    /// The first address that it called.
    pub called: Option<Endpoint>,
    /// Its position in the history.
    pub period: Option<usize>,
}

impl Exhibit {
    pub fn of(event: Event) -> Self {
        let (words, headline, mentions, user_requests, called, period) = Default::default();
        Self { event, words, headline, mentions, user_requests, called, period }
    }
}
