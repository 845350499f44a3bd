//! The way from a cause to what users saw, with what ties each step to the one before.

use super::inquiry::Inquiry;
use super::title;
use crate::base::stamp::{MINUTE, Micros};
use crate::clock::show;
use crate::diagnose::{Confidence, Link, Tie};
use crate::evidence::clue::{Clue, Form, key};
use crate::evidence::resource_key;
use crate::query::Event;
use crate::system::ThingId;

pub struct Step {
    pub event: Event,
    /// What ties it to the step before.
    pub because: Option<String>,
    /// Only its time or a habit of its program ties it to the step before.
    pub is_guess: bool,
    /// What the record does not say by itself, such as that the work which it begins never ended.
    pub remark: Option<String>,
    pub count: u64,
    pub form: Form,
    /// What it is about.
    pub thing: Option<ThingId>,
    /// When it set in, which may be long before its record.
    pub onset: Option<Micros>,
    /// What happened, as a sentence.
    pub says: String,
}

impl Step {
    /// A first step that is no clue, but a message which came so many times.
    pub fn of_message(event: Event, count: u64) -> Self {
        let (onset, says) = (event.time, String::new());
        Self {
            event,
            because: None,
            is_guess: false,
            remark: None,
            count,
            form: Form::Message,
            thing: None,
            onset,
            says,
        }
    }
}

/// What to call the first step.
pub fn cause_label(confidence: Confidence) -> &'static str {
    match confidence {
        Confidence::Shown => "Cause (shown)",
        Confidence::Likely => "Cause (likely)",
        Confidence::Unknown => "First sign",
    }
}

pub fn of(inquiry: &Inquiry, cause: usize, chain: &[Link]) -> Vec<Step> {
    let step = |number: usize, link: Option<&Link>| {
        let clue = &inquiry.evidence.clues[number];
        let says = title::of(inquiry, number, &[], 0);
        let count = if clue.is_logged() { clue.course.count } else { 1 };
        Step {
            event: inquiry.evidence.exhibits[number].event.clone(),
            because: link.map(|link| because(inquiry, link)),
            is_guess: link.is_some_and(|link| !link.is_shown()),
            remark: (!clue.is_logged() || clue.form == Form::SlowAnswers).then(|| says.clone()),
            count,
            form: clue.form,
            thing: Some(clue.thing),
            onset: clue.onset(),
            says,
        }
    };
    let at = |number: usize| inquiry.evidence.exhibits[number].event.at();
    let is_new_record =
        |link: &&Link| at(link.effect) != at(link.from) || !inquiry.evidence.clues[link.effect].is_logged();
    [step(cause, None)]
        .into_iter()
        .chain(chain.iter().filter(is_new_record).map(|link| step(link.effect, Some(link))))
        .collect()
}

fn because(inquiry: &Inquiry, link: &Link) -> String {
    let (evidence, system) = (&inquiry.evidence, &inquiry.system);
    let (from, effect) = (&evidence.clues[link.from], &evidence.clues[link.effect]);
    let (exhibits, name) =
        ([link.from, link.effect].map(|number| &evidence.exhibits[number]), |thing| title::name(system, thing));
    let is_shared = |keys: [&Vec<u64>; 2], key: u64| keys.iter().all(|keys| keys.contains(&key));
    match link.tie {
        Some(Tie::Request) => {
            let mut requests = exhibits.iter().flat_map(|exhibit| &exhibit.user_requests);
            let shared = requests.find(|id| is_shared([&from.keys.requests, &effect.keys.requests], key(id)));
            shared.map_or("the same request".to_owned(), |id| format!("the same request, req-{id}"))
        }
        Some(Tie::Resource) => {
            let mut things = exhibits.iter().flat_map(|exhibit| &exhibit.mentions);
            let shared = things.find(|thing| {
                resource_key(thing).is_some_and(|key| is_shared([&from.keys.resources, &effect.keys.resources], key))
            });
            shared.map_or("about the same thing".to_owned(), |thing| format!("the same {thing}"))
        }
        Some(Tie::Itself | Tie::Process) => "the same program".to_owned(),
        Some(Tie::Quote) => "it gives the same reason".to_owned(),
        Some(Tie::Blame) => format!("it names {}", name(from.thing)),
        Some(Tie::Need)
            if system[from.thing].owner.is_some() && system[from.thing].owner == system[effect.thing].owner =>
        {
            "another part of the same workload".to_owned()
        }
        Some(Tie::Need) => format!("it depends on {}{}", name(from.thing), shown_at(inquiry, link)),
        Some(Tie::Fellow) if from.blames.first().is_some_and(|&(thing, _)| thing == effect.thing) => {
            format!("that was a call of {}", name(effect.thing))
        }
        Some(Tie::Fellow) => {
            let shared = from.blames.iter().find(|(thing, _)| effect.blames.iter().any(|(other, _)| other == thing));
            format!("both depend on {}", shared.map_or("the same service".to_owned(), |&(thing, _)| name(thing)))
        }
        Some(Tie::Name) => "both lines hold the same name".to_owned(),
        Some(Tie::Machine) => format!("it rests on {}", system.host_name(from.thing).unwrap_or("the same machine")),
        Some(Tie::Together) => "they come and go together".to_owned(),
        Some(Tie::Site) => format!("it names {}", system.host_name(from.thing).unwrap_or("that machine")),
        Some(Tie::Rule) => "a known effect of that failure".to_owned(),
        Some(Tie::Held) => "it began while that held, though no record ties them".to_owned(),
        Some(Tie::Habit) => format!("such a program usually depends on {}", name(from.thing)),
        Some(Tie::Peer) => "another part of the same service".to_owned(),
        Some(Tie::Neighbour) => format!("it began {}, on the same machine", how_soon(from, effect)),
        None => format!("it began {}", how_soon(from, effect)),
    }
}

fn how_soon(from: &Clue, effect: &Clue) -> String {
    /// The usual time-out of a call.
    const JUST_AFTER: Micros = MINUTE;
    match effect.onset().zip(from.onset()).map(|(effect, from)| effect - from) {
        Some(lag) if lag > JUST_AFTER => format!("{} later", show::duration(lag)),
        Some(lag) if lag < -JUST_AFTER => format!("{} earlier", show::duration(-lag)),
        _ => "just after".to_owned(),
    }
}

/// The setting or record that shows a call, where one edge leads there.
fn shown_at(inquiry: &Inquiry, link: &Link) -> String {
    let [from, effect] = [link.from, link.effect].map(|number| inquiry.evidence.clues[number].thing);
    let at = inquiry.system[effect].edges.iter().find(|edge| edge.to == from).and_then(|edge| edge.shown_at);
    at.map_or(String::new(), |at| format!(", as {}:{} shows", inquiry.catalog.source(at.source).path, at.line))
}
