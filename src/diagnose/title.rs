//! The thing at fault and what happened to it, in real values.

use super::{Tree, harm};
use crate::extract::program;
use crate::model::evidence::{Clue, Form, Role};
use crate::model::thing::{Thing, ThingKind};
use crate::text::{self, counted};

/// A title that quotes more of a record no longer reads as a headline.
const QUOTED_CHARACTERS: usize = 130;

pub(super) fn writer(clue: &Clue) -> Thing {
    match &clue.writer.pod {
        Some(pod) => Thing::new(ThingKind::Pod, &**pod),
        None => Thing::new(ThingKind::Service, &*clue.writer.service),
    }
}

/// The exit that the root's own process came to, if it did.
fn own_exit<'e>(tree: &Tree<'e>) -> Option<&'e Clue> {
    let root = tree.root();
    let is_own =
        |exit: &&Clue| {
            exit.subject.contains(&writer(root))
                || root.writer.pod.as_ref().is_some_and(|pod| {
                    exit.subject.iter().any(|thing| pod.rsplit('/').next() == Some(thing.short_name()))
                })
                || root.writer.pod.is_none() && program::are_same(&exit.program, &root.program)
        };
    tree.effects()
        .iter()
        .copied()
        .filter(|clue| {
            clue.form == Form::Exit && root.form != Form::Exit && root.signature.is_some() && !clue.subject.is_empty()
        })
        .find(is_own)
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
        _ => [writer(root)].into_iter().chain(host).collect(),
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

pub(super) fn of(tree: &Tree, subject: &[Thing]) -> String {
    let root = tree.root();
    let what = root.headline.clone().unwrap_or_else(|| text::shorten(&root.words, QUOTED_CHARACTERS).into_owned());
    let called = root.address.as_ref().filter(|address| root.known.is_some() && !what.contains(*address));
    let what = called.map_or(what.clone(), |address| format!("{what}, calling {address}"));
    let ends = if tree
        .clues
        .iter()
        .any(|clue| clue.form == Form::Exit && clue.subject.iter().any(|thing| thing.kind == ThingKind::JujuUnit))
    {
        "fails a hook"
    } else if harm::is_crash_loop(tree) || tree.clues.iter().any(|clue| clue.is_from_state()) {
        "keeps exiting"
    } else {
        "exited"
    };
    match (own_exit(tree), root.subject.first()) {
        (Some(_), _) if root.writer.pod.is_some() => format!("{} {ends}: {what}", speaker(root)),
        (Some(exit), _) => format!("{}{} {ends}: {what}", exit.subject[0], on_host(exit)),
        (None, Some(thing)) if root.form == Form::Exit && !root.is_from_state() => {
            format!("{thing}{} {ends}, and the logs do not show why", on_host(root))
        }
        (None, Some(thing)) if root.signature.is_none() => {
            let alike = subject.iter().filter(|other| other.kind == thing.kind).count() as u64;
            let others =
                if alike > 1 { format!(" (and {} like it)", counted(alike - 1, "other")) } else { String::new() };
            match thing.kind {
                ThingKind::Unit | ThingKind::Filesystem | ThingKind::Instance => {
                    format!("{thing}{} {what}{others}", on_host(root))
                }
                ThingKind::Service if !root.is_from_state() => format!("{} {what}", thing.name),
                _ => format!("{thing} {what}{others}"),
            }
        }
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
