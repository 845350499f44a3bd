//! Prefixes that say which of several services or containers wrote a line.

use super::prelude::*;

pub static PEBBLE: Syntax = Syntax::wrapper("pebble", Bare::Any, pebble).starting_with(YEAR);
pub static CONTAINER_NAME: Syntax = Syntax::wrapper("text", Bare::Nothing, container_name);
pub static STERN: Syntax = Syntax::wrapper("text", Bare::Nothing, stern);

/// `2024-06-08T14:03:27.418Z [SERVICE] CONTENT`
fn pebble<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated.filter(|dated| dated.joined && dated.fraction_digits == 3)?;
    let name = take_while1(|byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte));
    let service = verify(name, |name: &[u8]| Level::from_word(name).is_none());
    let (message, service) = read(dated.after(), delimited(tag(" ["), service, (tag("]"), opt(tag(" ")))))?;
    (head.stamp, head.writer, head.message) = (Some(dated.stamp), service, message);
    Some(())
}

/// `[pod/NAME/CONTAINER] ` from `kubectl logs --prefix`, or `web-1  | ` from Docker Compose.
fn container_name<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let kubectl =
        delimited(tag("[pod/"), nom::combinator::consumed((through("/"), kubernetes_name)), (tag("]"), opt(tag(" "))));
    if let Some((message, (writer, (pod, container)))) = read(line.bytes, kubectl) {
        (head.writer, head.pod, head.program, head.message) = (writer, pod, container, message);
        return Some(());
    }
    (!head.wrapped).then_some(())?;
    let name = take_while1(|byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let (message, name) = read(line.bytes, terminated(name, (space1, tag("|"), opt(tag(" ")))))?;
    let replica = name.iter().rposition(|byte| !byte.is_ascii_digit())?;
    (replica + 1 < name.len() && b"-_".contains(&name[replica])).then_some(())?;
    (head.writer, head.program, head.message) = (name, &name[..replica], message);
    Some(())
}

/// `count` names with a space after each, and what follows them.
fn names(line: &[u8], count: u8) -> Option<(&[u8], &[u8])> {
    // An access line also starts with three words, and they are an address and two dashes.
    let name =
        || terminated(verify(kubernetes_name, |name: &[u8]| name.iter().any(u8::is_ascii_alphabetic)), header_end);
    read(line, recognize((name(), name(), nom::combinator::cond(count == 3, name()))))
}

fn starts_as_record(text: &[u8]) -> bool {
    let keyed = [&b"{\""[..], b"time=", b"ts=", b"level="].iter().any(|start| text.starts_with(start));
    keyed || timestamp::leading(text.strip_prefix(b"[").unwrap_or(text)).is_some()
}

/// How many names stern put before this line, if what follows them shows that it did: pod and container, and with
/// `--all-namespaces` the namespace first.
pub fn stern_names(line: &[u8]) -> Option<u8> {
    [2, 3].into_iter().find(|&count| {
        // A pod's name has a hyphen, unless someone made the pod by hand; two plain words are more likely prose.
        names(line, count).is_some_and(|(rest, prefix)| prefix.contains(&b'-') && starts_as_record(rest))
    })
}

/// `(NAMESPACE )?POD CONTAINER CONTENT`
fn stern<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    (head.pod.is_empty() && !head.wrapped).then_some(())?;
    let count = stern_names(line.bytes).or(line.reading.stern_names)?;
    let (message, prefix) = names(line.bytes, count)?;
    let mut words = prefix.trim_ascii_end().rsplit(|&byte| byte == b' ');
    (head.program, head.pod) = (words.next()?, words.next()?);
    (head.namespace, head.writer, head.message) = (words.next().unwrap_or_default(), prefix.trim_ascii_end(), message);
    Some(())
}

/// In a file of stern's, the prefix is read before any syntax that could take it for a part of its own header.
pub fn leading_stern<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<&'static Syntax> {
    line.reading.stern_names.and_then(|_| stern(line, head)).map(|()| &STERN)
}
