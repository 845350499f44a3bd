//! Which words of a record say what happened?

use crate::base::text::{self, regex};
use crate::extract::{exception, meaning};
use crate::format::Record;

/// What a record is about stands in its first lines. The rest is frames and dumps.
const READ_CHARACTERS: usize = 1500;

/// The start of its message, and its exception.
pub fn said(record: &Record) -> String {
    if let Some(request) = &record.head.http {
        return format!(
            "HTTP {} {} {}",
            request.status.unwrap_or(0),
            text::decode(request.method),
            text::decode(request.path)
        );
    }
    let message = record.message();
    // A charm's line begins with the relation whose hook it runs in, which looks like an address.
    let relation = regex!(r"^[a-z][a-z-]*:\d+: ").find(&message).filter(|_| record.format() == "juju");
    let message = &message[relation.map_or(0, |relation| relation.end())..];
    let before_traceback = message.split("Traceback (most").next().unwrap_or_default();
    let start = &regex!(r"(?m)^[ \t]+(?:at |\.\.\. ).*\n?|\[SQL: (?s:.*)").replace_all(before_traceback, "");
    let raised =
        [exception::first(record.lines), exception::last(record.lines)].into_iter().flatten().map(text::decode);
    let parts = [text::shorten(start, READ_CHARACTERS)].into_iter().chain(raised).chain(reason_below_exception(record));
    parts.map(|part| text::shorten(&part, READ_CHARACTERS).into_owned()).collect::<Vec<_>>().join("\n")
}

/// The exception if there is one, else the first line that has words, without the kernel's uptime or an instance's tag.
pub fn headline_words(record: &Record, said: &str) -> String {
    let mut lines = said.lines().map(str::trim).filter(|line| line.contains(char::is_alphabetic));
    let first = lines.next().unwrap_or_default();
    let first = if first.ends_with([':', '<']) {
        format!("{first} {}", lines.next().unwrap_or_default())
    } else {
        first.to_owned()
    };
    // The kernel's uptime, Nova's instance, and PostgreSQL's process, account and level. curl's meter has no line's end.
    let first = regex!(r"^\[(?: *\d+\.\d+|instance: \S+)\] ?|^\[\d+\] (?:\S+@\S+ )?[A-Z]+:  |^[\d .kM]+(?:[\d-]+:[\d-]+:[\d-]+ +){3}\d+").replace(&first, "");
    // An oslo line that was saved without its time keeps the rest of its header.
    let first = regex!(r"^[A-Z]{4,8} [a-z_]+(?:\.\w+)+ \[[^\]]*\] (?:\[instance: \S+\] )?").replace(&first, "");
    let java =
        regex!(r"(?m)^(?:Caused by: )?((?:[a-z0-9]+\.)+[A-Za-z$]*(?:Exception|Error)\b.*)").captures_iter(said).last();
    match exception::last(record.lines).map(text::decode).or(java.map(|found| found[1].to_owned().into())) {
        Some(raised) if raised.contains(' ') || first.is_empty() => {
            let short = regex!(r"^(?:\w+\.)+").replace(&raised, "");
            reason_below_exception(record)
                .map_or(short.to_string(), |reason| format!("{}: {reason}", short.trim_end_matches('.')))
        }
        Some(raised) if !first.contains(&*raised) => format!("{first}: {raised}"),
        _ => first.into_owned(),
    }
}

/// The module of an exception says whose client raised it.
pub fn raised_or(record: &Record, said: &str) -> String {
    exception::last(record.lines).map_or(said.to_owned(), |raised| text::decode(raised).into_owned())
}

/// An exception's message may go on for lines, as that of a failed command does with its output.
fn reason_below_exception<'a>(record: &Record<'_, 'a>) -> Option<std::borrow::Cow<'a, str>> {
    let raised = exception::last(record.lines).filter(|raised| !meaning::gives_reason(&text::decode(raised)))?;
    let below = record.lines.iter().rev().take_while(|line| !std::ptr::eq(**line, raised));
    below
        .map(|line| text::decode(line))
        .find(|line| line.len() <= READ_CHARACTERS && !line.starts_with('[') && meaning::gives_reason(line))
}
