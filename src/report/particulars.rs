//! Which file, pod or account is a cause about? A title that lacks it sends the reader to the log.

use super::inquiry::Inquiry;
use crate::evidence::clue::{Clue, Exhibit};
use crate::extract::things;
use crate::model::thing::{Thing, ThingKind};

/// The pod or instance that it failed on, where the reason does not name it.
pub fn victim(exhibit: &Exhibit, why: &str) -> String {
    let named = exhibit
        .mentions
        .iter()
        .find(|thing| matches!(thing.kind, ThingKind::Pod | ThingKind::Instance | ThingKind::Volume));
    named.filter(|thing| !why.contains(thing.short_name())).map_or(String::new(), |thing| format!(" on {thing}"))
}

/// A rule's title has no room for the file or thing that the record names, or else for the first that its effects name.
pub fn particular(inquiry: &Inquiry, clue: &Clue, exhibit: &Exhibit, others: &[usize], own: &str) -> Option<String> {
    let is_untold =
        |name: &str| exhibit.headline.iter().map(String::as_str).chain([own]).all(|told| !told.contains(name));
    let is_of_a_file = clue.sense.was_denied || clue.sense.meets_bad_storage;
    let path = things::last_path(&exhibit.words).filter(|_| is_of_a_file).map(|path| (path, path.to_owned()));
    let is_vague = !clue.sense.names_the_part && !clue.sense.is_grave && clue.keys.user_requests.len() <= 1;
    let named_by = |&other: &usize| {
        let effect = &inquiry.evidence.clues[other];
        let is_its_object = move |thing: &&Thing| {
            effect.thing == clue.thing || effect.rule == clue.rule && thing.kind == ThingKind::Node
        };
        inquiry.evidence.exhibits[other].mentions.iter().filter(is_its_object)
    };
    let in_its_reason = exhibit.mentions.iter().filter(|thing| exhibit.words.contains(thing.short_name()));
    let mut named = in_its_reason.chain(&exhibit.mentions).chain(others.iter().filter(|_| is_vague).flat_map(named_by));
    let thing =
        named.find(|thing| thing.kind != ThingKind::Resource).map(|thing| (thing.short_name(), thing.to_string()));
    let named = things::named_object(&exhibit.words).map(|(kind, name)| (name, format!("{kind} {name}")));
    // What the record itself names comes before what only its effects do.
    let is_own = |(name, _): &(&str, String)| exhibit.mentions.iter().any(|thing| thing.short_name() == *name);
    let (own_thing, effects_thing) = if thing.as_ref().is_some_and(is_own) { (thing, None) } else { (None, thing) };
    path.or(own_thing).or(named).or(effects_thing).filter(|(name, _)| is_untold(name)).map(|(_, told)| told)
}

/// What the record is about, where a sentence does not name it.
pub fn untold_object(exhibit: &Exhibit, sentence: &str) -> Option<String> {
    let is_a_victim = |thing: &&Thing| matches!(thing.kind, ThingKind::Pod | ThingKind::Instance | ThingKind::Volume);
    let victim = exhibit.mentions.iter().find(is_a_victim).map(|thing| (thing.short_name(), thing.to_string()));
    let named = || things::named_object(&exhibit.words).map(|(kind, name)| (name, format!("{kind} {name}")));
    victim.or_else(named).filter(|(name, _)| !sentence.contains(name)).map(|(_, told)| told)
}
