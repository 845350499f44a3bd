//! The things that a message is about.

use super::id::Id;
use super::pods;
use crate::base::text::regex;
use crate::model::thing::{Thing, ThingKind};

const NOUNS: [(&str, ThingKind); 9] = [
    ("instance", ThingKind::Instance),
    ("server", ThingKind::Instance),
    ("volume", ThingKind::Volume),
    ("port", ThingKind::Port),
    ("network", ThingKind::Network),
    ("router", ThingKind::Router),
    ("stack", ThingKind::Stack),
    ("cluster", ThingKind::Cluster),
    ("image", ThingKind::Image),
];

/// By the noun right before a UUID, as in `/servers/ID` or `volume_id='ID'`.
fn kind_before(before: &str) -> Option<ThingKind> {
    let mut words = before
        .rsplit(|letter: char| !letter.is_ascii_alphabetic())
        .filter(|word| !matches!(*word, "" | "id" | "uuid" | "u"));
    let noun = words.next()?.trim_end_matches('s');
    NOUNS.iter().find(|(known, _)| noun.eq_ignore_ascii_case(known)).map(|(_, kind)| *kind)
}

/// A UUID whose kind the text does not give is a `Resource`.
pub fn mentioned(text: &str) -> Vec<Thing> {
    let by_id = Id::all_in(text.as_bytes()).into_iter().filter(|(_, id)| !id.is_request).map(|(at, id)| {
        let before = &text[text.floor_char_boundary(at.saturating_sub(32))..at];
        Thing::new(kind_before(before).unwrap_or(ThingKind::Resource), id.uuid())
    });
    let pods = pods::mentioned(text).map(|(namespace, pod)| {
        Thing::new(ThingKind::Pod, crate::bundle::paths::join(namespace.unwrap_or_default(), pod))
    });
    let device = regex!(
        r"(?-u)(?:\(device |\bdev |/dev/|-fs \(|XFS \(|\[)((?:sd|vd|xvd)[a-z]+\d*|nvme\d+n\d+(?:p\d+)?|dm-\d+|md\d+|rbd\d+)\b"
    );
    let node = regex!(r#"(?-u)\b[Nn]ode(?:="|/| ")([a-z0-9][a-z0-9.-]*[a-z0-9])"#);
    let captured = |pattern: &'static regex::Regex, kind| {
        pattern.captures_iter(text).map(move |found| Thing::new(kind, &found[1]))
    };
    by_id.chain(pods).chain(captured(device, ThingKind::Device)).chain(captured(node, ThingKind::Node)).collect()
}

/// Words with a hyphen and a digit, which people and controllers give to things: `shop-md-0`.
pub fn generated_names(text: &str) -> impl Iterator<Item = &str> {
    let words = regex!(r"(?-u)[A-Za-z0-9]+(?:-[a-z0-9]+)+").find_iter(text).map(|word| word.as_str());
    let is_name = |word: &&str| {
        word.starts_with(|first: char| first.is_ascii_lowercase())
            && word.contains(|letter: char| letter.is_ascii_digit())
    };
    words.filter(is_name).filter(|word| word.len() > "utf-8".len() && Id::at_start(word.as_bytes()).is_none())
}
