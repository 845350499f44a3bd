//! A pasted terminal session: prompts, and the output below each.

use super::{Line, Passage};
use crate::base::text::{self, front, regex};
use crate::model::state::PastedLog;

/// The command after a prompt such as `$`, `[ops@bastion ~]$` or `root@node1:~#`. The heading of curl's meter begins with `%` too.
fn command_in(line: &str) -> Option<&str> {
    let prompt = regex!(
        r"^(?:(?:\([\w.-]+\) )?(?:\[[^\]]+\]|[\w.-]+@[\w.-]+[^$#%]{0,80}|sh-[0-9.]+) ?[$#%]|[$❯]|%(?<zsh> [a-z./])|(?:[#>+]|#+ Command:) (?:sudo )?(?<tool>(?:kubectl|oc|juju|ceph|df|systemctl|pcs|crm|rabbitmqctl) )|(?<bare>(?:kubectl|oc) (?:-\S+ \S+ )?(?:get|describe|logs) )) ?"
    );
    let found = prompt.captures(line)?;
    let start =
        found.name("tool").or(found.name("bare")).or(found.name("zsh")).map_or(found[0].len(), |tool| tool.start());
    Some(line[start..].trim())
}

/// The host of a prompt, unless the command runs somewhere else.
fn host_in<'a>(prompt: &'a str, command: &'a str) -> Option<&'a str> {
    let remote =
        regex!(r"^(?:sudo )?(?:juju ssh|ssh|oc debug node/) ?(?:-\S+ +)*(?:\S+@)?([\w./-]+) ").captures(command);
    let local = || regex!(r"^(?:\([\w.-]+\) )?\[?[\w.-]+@([\w.-]+)").captures(prompt);
    Some(remote.or_else(local)?.get(1)?.as_str())
}

/// False where a name, a selector or a pipe may have left objects out.
pub(super) fn lists_all(command: &str) -> bool {
    let whole_kind = regex!(
        r"[ _]get(?:[ _]+(?:-[no][ _=]\S+?|--(?:namespace|output|kubeconfig|context)[ _=]\S+?|-A|--all-namespaces|--show-labels))*[ _]+[a-z.]+(?:[ _]+(?:-[no][ _=]?\S+?|--(?:namespace|output|kubeconfig|context)[ _=]\S+?|-A|--all-namespaces|--show-labels))*$"
    );
    whole_kind.is_match(command.trim_end())
}

pub fn is_session(start: &[u8]) -> bool {
    let start = text::without_colour(front(start, 1024));
    text::decode(&start).lines().filter(|line| !line.trim().is_empty()).take(3).any(|line| command_in(line).is_some())
}

/// The stretches of lines between prompts. None is empty.
pub(super) fn passages<'a>(lines: &'a [Line<'a>], file_name: &'a str) -> impl Iterator<Item = Passage<'a>> {
    let stretches = lines.chunk_by(|_, next| command_in(next.text).is_none());
    let passage = move |lines: &'a [Line<'a>]| match command_in(lines[0].text) {
        Some(command) => Passage { lines: &lines[1..], command, host: host_in(lines[0].text, command) },
        None => Passage { lines, command: file_name, host: None },
    };
    stretches.map(passage).filter(|passage| !passage.lines.is_empty())
}

pub(super) fn namespace_in(command: &str) -> Option<&str> {
    Some(regex!(r"[ _](?:-n|--namespace)[ _=]([a-z0-9-]+)").captures(command)?.get(1)?.as_str())
}

/// The pod or workload whose logs a command prints.
fn logs_target(command: &str) -> Option<&str> {
    let target = regex!(
        r"\b(?:kubectl|oc|k) (?:.* )?logs +(?:(?:-[nc]|--(?:namespace|container|tail|since)) \S+ +|--?\S+ +)*(?:[a-z]+/)?([a-z0-9][a-z0-9.-]*)"
    );
    Some(target.captures(command)?.get(1)?.as_str())
}

pub(super) fn pasted_log(passage: &Passage) -> Option<PastedLog> {
    let of = logs_target(passage.command)?.to_owned();
    Some(PastedLog { of, start: passage.first().at, lines: passage.lines.len() as u64 })
}
