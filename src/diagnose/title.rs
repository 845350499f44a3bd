//! The thing at fault and what happened to it, in real values.

use super::{Tree, harm};
use crate::base::text::{self, counted};
use crate::extract::program;
use crate::model::evidence::{Clue, Form, Role};
use crate::model::thing::{Thing, ThingKind};

/// A title that quotes more of a record no longer reads as a headline.
const QUOTED_CHARACTERS: usize = 130;

/// The exit that the root's own process came to, if it did.
fn own_exit<'e>(tree: &Tree<'e>) -> Option<&'e Clue> {
    let root = tree.root();
    (root.form != Form::Exit && root.signature.is_some()).then_some(())?;
    tree.effects().iter().copied().find(|clue| clue.form == Form::Exit && is_exit_of_writer(clue, root))
}

fn is_exit_of_writer(exit: &Clue, said: &Clue) -> bool {
    let is_same_process = match said.writer.pod.as_deref() {
        Some(pod) => exit.subject.iter().any(|thing| pod.rsplit('/').next() == Some(thing.short_name())),
        None => !exit.subject.is_empty() && program::are_same(&exit.program, &said.program),
    };
    is_same_process || exit.subject.contains(&said.writer.thing())
}

pub(super) fn subject(tree: &Tree) -> Vec<Thing> {
    let root = tree.root();
    let unreached =
        root.targets.first().filter(|_| root.role == Role::Symptom && !root.is_from_state() && root.form != Form::Exit);
    let host = root.writer.host.as_deref().map(|host| Thing::new(ThingKind::Host, host));
    match (own_exit(tree).map_or(&root.subject, |exit| &exit.subject), unreached) {
        (things, _) if root.is_from_state() => things.clone(),
        (things, _) if !things.is_empty() => things.iter().cloned().chain(host).collect(),
        (_, Some(target)) => vec![Thing::new(ThingKind::Service, target)],
        _ => [root.writer.thing()].into_iter().chain(host).collect(),
    }
}

/// `nova-api on ctl-1`, or `db in pod shop/web-1 on wk-2`.
fn speaker(clue: &Clue) -> String {
    let (service, pod) = (&clue.writer.service, clue.writer.pod.as_deref());
    let who = match pod {
        Some(pod) if pod.contains(&**service) => format!("pod {pod}"),
        Some(pod) => format!("{service} in pod {pod}"),
        None => service.to_string(),
    };
    who + &on_host(clue)
}

fn on_host(clue: &Clue) -> String {
    clue.writer.host.as_ref().map_or(String::new(), |host| format!(" on {host}"))
}

/// In a rule's words or the record's own, with the address that a rule's title leaves out.
fn what_happened(root: &Clue) -> String {
    let what = root.headline.clone().unwrap_or_else(|| text::shorten(&root.words, QUOTED_CHARACTERS).into_owned());
    match root.address.as_ref().filter(|address| root.known.is_some() && !what.contains(*address)) {
        Some(address) => format!("{what}, calling {address}"),
        None => what,
    }
}

fn how_it_ends(tree: &Tree) -> &'static str {
    if tree.any(|clue| clue.form == Form::Exit && clue.is_about(ThingKind::JujuUnit)) {
        "fails a hook"
    } else if harm::is_crash_loop(tree) || tree.any(Clue::is_from_state) {
        "keeps exiting"
    } else {
        "exited"
    }
}

/// For a clue that no record words, such as a pod's state or a member's silence.
fn of_thing(thing: &Thing, root: &Clue, subject: &[Thing], what: &str) -> String {
    let alike = subject.iter().filter(|other| other.kind == thing.kind).count() as u64;
    let others = if alike > 1 { format!(" (and {} like it)", counted(alike - 1, "other")) } else { String::new() };
    match thing.kind {
        ThingKind::Unit | ThingKind::Filesystem | ThingKind::Instance => {
            format!("{thing}{} {what}{others}", on_host(root))
        }
        ThingKind::Service if !root.is_from_state() => format!("{} {what}", thing.name),
        _ => format!("{thing} {what}{others}"),
    }
}

pub(super) fn of(tree: &Tree, subject: &[Thing]) -> String {
    let root = tree.root();
    let (what, ends) = (what_happened(root), how_it_ends(tree));
    match (own_exit(tree), root.subject.first()) {
        (Some(_), _) if root.writer.pod.is_some() => format!("{} {ends}: {what}", speaker(root)),
        (Some(exit), _) => format!("{}{} {ends}: {what}", exit.subject[0], on_host(exit)),
        (None, Some(thing)) if root.form == Form::Exit && !root.is_from_state() => {
            format!("{thing}{} {ends}, and the logs do not show why", on_host(root))
        }
        (None, Some(thing)) if root.signature.is_none() => of_thing(thing, root, subject, &what),
        (None, Some(node)) if node.kind == ThingKind::Node => what,
        _ if root.headline.is_some() => format!("{what} ({}{})", speaker(root), first_named(root, &what)),
        _ => format!("{}: {what}", speaker(root)),
    }
}

/// A rule's title has no room for the thing that the record names.
fn first_named(root: &Clue, headline: &str) -> String {
    let mut things = root.subject.iter().chain(&root.mentions).filter(|thing| thing.kind != ThingKind::Resource);
    let named = things.next().filter(|thing| !headline.contains(thing.short_name()));
    named.map_or(String::new(), |thing| format!(", {thing}"))
}
