//! What ties a harm to a suspect, and how well do their times fit?

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::fast::FixedState;

use super::case::Case;
use super::rhythm;
use crate::base::stamp::{HOUR, MINUTE, Micros, SECOND};
use crate::evidence::clue::{Clue, Form};
use crate::model::change::How;
use crate::model::thing::ThingKind;
use crate::system::{Sureness, ThingId};

/// The strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    Itself,
    Request,
    /// The harm repeats the suspect's reason.
    Quote,
    Process,
    /// The harm names the suspect's thing, or what leads there, as what failed it.
    Blame,
    /// Both are about one instance, volume, pod or device.
    Resource,
    /// The bundle shows that the harm's thing calls the suspect's, or is made of it.
    Need,
    /// Both blame the same thing.
    Fellow,
    Name,
    /// They began and ended together, or came back together.
    Together,
    /// The suspect is about the host that the harm's thing runs on, or calls.
    Machine,
    /// The suspect runs on the host that the harm blames.
    Site,
    Rule,
    /// The harm says nothing of why, and began while the suspect was holding work up.
    Held,
    /// Programs of the one kind usually need the other, or the suspect may be who should listen at the address.
    Habit,
    /// Instances of one program.
    Peer,
    /// They run on one host.
    Neighbour,
}

impl Tie {
    const ALL: [Self; 17] = {
        use Tie::*;
        [
            Itself, Request, Quote, Process, Blame, Resource, Need, Fellow, Name, Together, Machine, Site, Rule, Held,
            Habit, Peer, Neighbour,
        ]
    };

    /// The bundle shows it, as opposed to making it likely.
    pub fn is_shown(self) -> bool {
        self <= Self::Name
    }

    /// How much of a harm a suspect can explain by it.
    fn strength(self) -> f64 {
        match self {
            Self::Itself | Self::Request | Self::Quote | Self::Process | Self::Blame => 1.0,
            Self::Resource | Self::Need | Self::Fellow => 0.8,
            Self::Name | Self::Together | Self::Machine | Self::Site | Self::Rule => 0.6,
            Self::Held | Self::Habit | Self::Peer => 0.45,
            Self::Neighbour => 0.25,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Ties(u32);

impl Ties {
    pub fn has(self, tie: Tie) -> bool {
        self.0 & 1 << tie as u8 != 0
    }

    pub fn has_any(self, ties: &[Tie]) -> bool {
        ties.iter().any(|&tie| self.has(tie))
    }

    /// Their very words show that the two are about the same thing.
    pub fn share_words(self) -> bool {
        self.has_any(&[Tie::Request, Tie::Quote, Tie::Resource, Tie::Name])
    }

    pub fn without(self, tie: Tie) -> Self {
        Self(self.0 & !(1 << tie as u8))
    }

    pub fn strongest(self) -> Option<Tie> {
        Tie::ALL.get(self.0.trailing_zeros() as usize).copied()
    }

    pub fn is_at_least(self, tie: Tie) -> bool {
        self.strongest().is_some_and(|strongest| strongest <= tie)
    }

    pub fn strength(self) -> f64 {
        self.strongest().map_or(0.0, Tie::strength)
    }
}

/// Each feature and sign asks anew about the same two clues. A slot holds a pair and its ties in one word, so threads share it without a lock.
pub struct RecentTies(Vec<AtomicU64>);

impl RecentTies {
    const SLOTS: usize = 1 << 14;
    const TIE_BITS: usize = Tie::ALL.len();
    /// Far more than the limits on evidence let there be clues.
    const CLUE_BITS: usize = (64 - Self::TIE_BITS) / 2;

    pub fn new() -> Self {
        Self(std::iter::repeat_with(|| AtomicU64::new(u64::MAX)).take(Self::SLOTS).collect())
    }

    fn of(&self, suspect: usize, harm: usize, find: impl FnOnce() -> Ties) -> Ties {
        let pair = (suspect as u64) << Self::CLUE_BITS | harm as u64;
        let slot = &self.0[FixedState::default().hash_one(pair) as usize % Self::SLOTS];
        let known = slot.load(Ordering::Relaxed);
        if known >> Self::TIE_BITS == pair {
            return Ties(known as u32 & ((1 << Self::TIE_BITS) - 1));
        }
        let ties = find();
        slot.store(pair << Self::TIE_BITS | u64::from(ties.0), Ordering::Relaxed);
        ties
    }
}

/// A periodic task keeps its ID from run to run, so only one run's errors belong together.
const ONE_RUN: Micros = 2 * SECOND;
/// syslog keeps whole seconds, a kill is reported once it is done, and a request may be stamped with its start.
pub const SLACK: Micros = 3 * SECOND;
/// A harm that begins so long after a suspect fits it half as well as one that begins at once.
const HALF_FIT: Micros = MINUTE;
/// A stoppage fails nothing at once. Its victims wait until a queue fills or a deadline passes.
const HALF_FIT_OF_STOPPAGE: Micros = 4 * HOUR;
/// What may be from any day fits worse than what is known to have ended, and is still not ruled out.
const FIT_OF_ANY_DAY: f64 = 0.1;

fn shares<T: PartialEq>(a: &[T], b: &[T]) -> bool {
    a.iter().any(|item| b.contains(item))
}

impl Case<'_> {
    pub fn ties(&self, suspect: usize, harm: usize) -> Ties {
        self.recent_ties.of(suspect, harm, || self.find_ties(suspect, harm))
    }

    fn find_ties(&self, suspect: usize, harm: usize) -> Ties {
        let (cause, effect, system) = (&self.clues[suspect], &self.clues[harm], self.system);
        let (own, other) = (&system[cause.thing], &system[effect.thing]);
        let need = self.reach(effect.thing, cause.thing).filter(|_| cause.thing != effect.thing);
        let blame = effect
            .blames
            .iter()
            .filter_map(|&(blamed, _)| self.reach(blamed, cause.thing))
            .max_by_key(|reach| (reach.calls <= 1, reach.sureness));
        let on_its_host = |thing: ThingId| own.host.is_some() && system[thing].host == own.host;
        let shares_host = on_its_host(effect.thing) || effect.blames.iter().any(|&(blamed, _)| on_its_host(blamed));
        let may_listen_at = |blamed: ThingId| {
            system[blamed].thing.kind == ThingKind::Address
                && on_its_host(blamed)
                && cause.is_error()
                && !system.carries_host(cause.thing)
        };
        // What still logs errors of its own on a host does not suffer from the loss of that host.
        let shows_life = cause.form == Form::Outage(How::Unreachable)
            && on_its_host(effect.thing)
            && effect.is_logged()
            && !effect.sense.is_unanswered;
        let is_itself_known = |blamed: ThingId| !system.is_host(blamed) && system.has_log(blamed);
        let leads_to_its_host = |blamed: ThingId| {
            system[blamed].thing.kind == ThingKind::Backend
                && own.host.is_some_and(|host| self.reach(blamed, host).is_some())
        };
        let may_carry_the_call =
            || effect.sense.is_unanswered && system.program(cause.thing).is_some_and(|program| program.carries_calls);
        let may_be_behind_proxy = || {
            shares_host
                && effect.form.is_answer()
                && !system.carries_host(cause.thing)
                && system.program(effect.thing).is_some_and(|program| program.proxy)
        };
        let is_host_of_a_need =
            || system.carries_host(cause.thing) && own.host.is_some_and(|host| self.rests_on_host(effect.thing, host));
        // A package names its further units after the one that they need.
        let is_named_after_it = || {
            let is_further_unit =
                other.thing.name.strip_prefix(&own.thing.name).is_some_and(|rest| rest.starts_with('-'));
            is_further_unit && on_its_host(effect.thing) && effect.is_exit() && system.program(cause.thing).is_none()
        };
        // What befell an unknown program once, such as an expired certificate, says nothing of those that do not need it.
        let is_private_mishap = || {
            let is_its_own = !cause.sense.is_of_its_machine && !cause.sense.is_prelude && cause.course.held.is_none();
            let is_needed = cause.thing == effect.thing || need.or(blame).is_some();
            cause.is_lone() && is_its_own && !is_needed && !effect.sense.settles && self.grounds.is_strangers(cause)
        };
        // The kubelet speaks for each of its pods, and what passed with the start of one says nothing of another.
        let is_of_another_pod = || {
            let (own, other) = (&cause.keys.resources, &effect.keys.resources);
            let is_kubelet = system.program(cause.thing).is_some_and(|program| program.name == "kubelet");
            is_kubelet
                && self.harms[suspect].phase.is_some()
                && !own.is_empty()
                && !other.is_empty()
                && !shares(own, other)
        };
        let holds = |tie| match tie {
            Tie::Itself => suspect == harm,
            Tie::Request => is_same_request(cause, effect),
            Tie::Quote => {
                !cause.sense.is_symptom
                    && cause.keys.clauses.last().is_some_and(|reason| effect.keys.clauses.contains(reason))
            }
            Tie::Process => cause.thing == effect.thing && !is_of_another_pod(),
            Tie::Blame => blame.is_some_and(|reach| reach.calls <= 1 && reach.sureness > Sureness::Assumed),
            Tie::Resource => shares(&cause.keys.resources, effect.keys.opening_resources()),
            Tie::Need => need.into_iter().chain(blame).any(|reach| reach.sureness > Sureness::Assumed),
            Tie::Fellow => self.blames_the_same(cause, effect),
            Tie::Name => self.rare_names(cause).any(|name| effect.keys.names.contains(name)),
            Tie::Together => suspect != harm && rhythm::keep_time(cause, effect),
            Tie::Site => effect.blames.iter().any(|&(blamed, _)| {
                own.host != other.host && (on_its_host(blamed) && !is_itself_known(blamed) || leads_to_its_host(blamed))
            }),
            Tie::Machine => shares_host && system.carries_host(cause.thing) && !shows_life,
            Tie::Rule => cause.rule.zip(effect.rule).filter(|_| suspect != harm).is_some_and(|(cause, effect)| {
                cause == effect
                    || self.grounds.evidence.causes_of_rules[effect].contains(&cause) && !is_private_mishap()
            }),
            Tie::Held => {
                let blames_another = effect.blames.iter().any(|&(_, sureness)| sureness > Sureness::Assumed);
                self.holds_up(suspect, harm)
                    && !cause.sense.removes
                    && self.is_mere_sign(harm)
                    && !blames_another
                    && self.grounds.share_a_site(cause, effect)
            }
            Tie::Habit => {
                need.or(blame).is_some()
                    || effect.blames.iter().any(|&(blamed, _)| may_listen_at(blamed))
                    || may_carry_the_call()
                    || may_be_behind_proxy()
                    || is_host_of_a_need()
                    || is_named_after_it()
            }
            Tie::Peer => {
                own.family.is_some() && own.family == other.family || own.owner.is_some() && own.owner == other.owner
            }
            Tie::Neighbour => shares_host,
        };
        Ties(Tie::ALL.into_iter().filter(|&tie| holds(tie)).fold(0, |ties, tie| ties | 1 << tie as u8))
    }

    /// It is a stoppage that held when the harm began. One of a disk, a link or a card concerns only what needs that host.
    pub fn holds_up(&self, suspect: usize, harm: usize) -> bool {
        let (cause, effect, system) = (&self.clues[suspect], &self.clues[harm], self.system);
        let needs = |host: ThingId| {
            let mut own = [effect.thing].into_iter().chain(effect.blames.iter().map(|&(blamed, _)| blamed));
            own.any(|thing| system[thing].host == Some(host) || self.rests_on_host(thing, host))
        };
        let only_host = || system[cause.thing].host.filter(|_| system.carries_host(cause.thing));
        suspect != harm && cause.held_at_onset_of(effect) && only_host().is_none_or(needs)
    }

    /// What a client says of a server is about that server, so it concerns all who rest on it.
    fn blames_the_same(&self, cause: &Clue, effect: &Clue) -> bool {
        let is_same = |a: ThingId, b: ThingId| {
            self.reach(a, b)
                .into_iter()
                .chain(self.reach(b, a))
                .any(|reach| reach.calls == 0 && reach.sureness > Sureness::Assumed)
        };
        let misses_another =
            effect.sense.is_unanswered && effect.blames.iter().any(|blamed| blamed.1 == Sureness::Shown);
        let is_own_call = |blamed| {
            let calls_it = self.reach(effect.thing, blamed).is_some_and(|reach| reach.sureness == Sureness::Shown);
            calls_it && cause.sense.gives_reason && !misses_another
        };
        cause
            .blames
            .iter()
            .any(|&(blamed, _)| effect.blames.iter().any(|&(other, _)| is_same(other, blamed)) || is_own_call(blamed))
    }

    /// Hosts that were down at once, and fell silent together, have lost their power or their hypervisor.
    pub fn first_of_joint_crash(&self, cause: usize) -> Option<usize> {
        let earlier = |&own: &usize| self.first_crash_beside(own).filter(|&first| first < own);
        std::iter::successors(self.first_crash_beside(cause), earlier).last()
    }

    fn first_crash_beside(&self, cause: usize) -> Option<usize> {
        /// A crash is dated by the host's last record, and an idle host writes only every few minutes.
        const TOGETHER: Micros = 10 * MINUTE;
        const NEAREST: usize = 60;
        let downtime = |number: usize| {
            let clue = &self.clues[number];
            clue.course.span.filter(|_| clue.form == Form::Outage(How::Crashed) && self.system.is_host(clue.thing))
        };
        let own = downtime(cause)?;
        let is_joint = |&other: &usize| {
            self.clues[other].thing != self.clues[cause].thing
                && downtime(other).is_some_and(|span| span.overlaps(own) && (span.first - own.first).abs() <= TOGETHER)
        };
        self.around(cause, NEAREST).into_iter().filter(is_joint).min().map(|other| other.min(cause))
    }

    /// How long after the suspect the harm began, where both have a beginning.
    pub fn lag(&self, suspect: usize, harm: usize) -> Option<Micros> {
        let begins = |number: usize| Some(self.moment(number)).filter(|&moment| moment < Micros::MAX);
        let (cause, effect) = (&self.clues[suspect], &self.clues[harm]);

        (!effect.course.is_steady || !cause.course.is_steady && !cause.course.is_ongoing).then_some(())?;
        let lag = begins(harm)? - begins(suspect)?;
        Some(if lag < 0 { (lag + cause.course.noticed_late).min(0) } else { lag })
    }

    /// A kernel's line with no time may be from any day of its uptime, and no rule traces this known failure to it.
    pub fn may_be_old(&self, suspect: usize, harm: usize) -> bool {
        let (cause, effect) = (&self.clues[suspect], &self.clues[harm]);
        let is_untimed = cause.is_logged() && cause.onset().is_none() && self.system.carries_host(cause.thing);
        is_untimed && effect.onset().is_some() && effect.rule.is_some() && !self.ties(suspect, harm).has(Tie::Rule)
    }

    /// With no times to go by, a series of failures is not explained by what befell some other instance or volume.
    fn is_of_other_work(&self, suspect: usize, harm: usize) -> bool {
        let (cause, effect) = (&self.clues[suspect], &self.clues[harm]);
        let is_a_series = effect.onset().is_none() && super::harm::fails_work_after_work(effect);
        let is_in_its_log = cause.thing == effect.thing && cause.is_logged() && cause.onset().is_none();
        is_a_series && is_in_its_log && !self.ties(suspect, harm).has(Tie::Resource) && !cause.keys.resources.is_empty()
    }

    /// From 0 to 1: how well it fits that the harm began, or still holds, because of the suspect.
    pub fn fit(&self, suspect: usize, harm: usize) -> f64 {
        let (cause, effect) = (&self.clues[suspect], &self.clues[harm]);
        let halved_every = |half: Micros, time: Micros| half as f64 / (half + time.max(0)) as f64;
        match self.lag(suspect, harm) {
            _ if suspect == harm => 1.0,
            Some(lag) if lag < -SLACK => halved_every(SLACK, -lag) * 0.7,
            Some(_)
                if let Some((mended, onset)) = cause.course.mended.zip(effect.onset())
                    && onset > mended =>
            {
                halved_every(SLACK, onset - mended)
            }
            Some(lag) if self.holds_up(suspect, harm) => halved_every(HALF_FIT_OF_STOPPAGE, lag),
            // A fault that is still going on takes its time to reach each victim.
            Some(lag) => {
                let is_active = cause.course.span.is_some_and(|span| lag <= span.length()) && !cause.course.is_steady;
                halved_every(if is_active || cause.sense.is_grave { 4 * HALF_FIT } else { HALF_FIT }, lag)
            }
            None if self.may_be_old(suspect, harm) || self.is_of_other_work(suspect, harm) => FIT_OF_ANY_DAY,
            None if holds_at_end(cause) => {
                if holds_at_end(effect) {
                    1.0
                } else {
                    0.2
                }
            }
            None => {
                let since = effect.onset().filter(|_| effect.is_stated()).or(self.grounds.evidence.ends[effect.system]);
                since.zip(cause.course.span).map_or(0.5, |(since, span)| halved_every(4 * HALF_FIT, since - span.last))
            }
        }
    }
}

pub fn holds_at_end(clue: &Clue) -> bool {
    clue.course.is_ongoing || clue.course.span.is_none()
}

fn is_same_request(cause: &Clue, effect: &Clue) -> bool {
    let is_one_run = cause.onset().zip(effect.onset()).is_some_and(|(cause, effect)| (effect - cause).abs() <= ONE_RUN);
    let is_users = |request| cause.keys.user_requests.contains(request) || effect.keys.user_requests.contains(request);
    // An answer is a cause only to the service that asked.
    let is_own_answer = cause.form.is_answer() && cause.thing == effect.thing;
    !is_own_answer
        && effect
            .keys
            .opening_requests()
            .iter()
            .any(|request| cause.keys.requests.contains(request) && (is_one_run || is_users(request)))
}
