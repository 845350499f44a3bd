//! The level of a line whose format has none, judged by its words.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use crate::base::level::Level;
use crate::base::text::front;

/// Words count only near the start: further on they are usually quoted data.
const JUDGED_BYTES: usize = 240;

const ERRORS: &[&str] = &[
    "error",
    "failed",
    "failure",
    "fatal",
    "panic",
    "critical",
    "segfault",
    "exception",
    "oom-killer",
    "out of memory",
    "killed process",
    "soft lockup",
    "blocked for more than",
    "has no server available",
    "table full",
    "remaining active paths: 0",
    "repeated too quickly",
    "core dumped",
    "killed by signal",
    "harakiri on worker",
    // Apache's own words for an application that did not answer.
    "timeout when reading response headers",
    "truncated or oversized response headers",
    "script timed out before",
    "end of script output before",
];
const WARNINGS: &[&str] = &[
    "warning",
    "warn",
    "timed out",
    "unable to",
    "cannot",
    "can't",
    "could not",
    "couldn't",
    "denied",
    "refused",
    "is down",
    "process exited, code=",
    "clock wrong by",
    "clock was stepped",
    "exited with status",
    ") died",
];

static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .match_kind(MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::DFA))
        .build(ERRORS.iter().chain(WARNINGS))
        .expect("a fixed word list compiles")
});

pub fn level(message: &[u8]) -> Level {
    // A security module reports what it denied with words like "failed", though it works as it should.
    if message.starts_with(b"AVC ") || crate::base::text::contains(front(message, 40), b"audit: type=1400") {
        return if crate::base::text::contains(message, b"DENIED") || crate::base::text::contains(message, b"denied") {
            Level::Warn
        } else {
            Level::Info
        };
    }
    let mut level = Level::Info;
    for found in WORDS.find_iter(front(message, JUDGED_BYTES)) {
        let (before, word, after) = (&message[..found.start()], &message[found.range()], &message[found.end()..]);
        if names_an_exception(before, word, after) {
            return Level::Error;
        }
        if !word.ends_with(b"=") && !word.starts_with(b")") && !stands_alone(before, after) {
            continue;
        }
        // A program that says "warning:" has graded the rest of its line itself.
        if word[..4].eq_ignore_ascii_case(b"warn") && level == Level::Info {
            return Level::Warn;
        }
        level = level.max(if found.pattern().as_usize() < ERRORS.len() { Level::Error } else { Level::Warn });
    }
    level
}

/// The line begins as `OSError: ` or `java.io.IOException: ` do.
fn names_an_exception(before: &[u8], word: &[u8], after: &[u8]) -> bool {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._".contains(byte);
    let is_a_class =
        before.rsplit(|&byte| byte == b'.').next().and_then(<[u8]>::first).is_some_and(u8::is_ascii_uppercase);
    // A field that is named so has a number or a single word for its value.
    let has_a_sentence = after
        .strip_prefix(b": ")
        .is_some_and(|said| said.trim_ascii().contains(&b' ') || matches!(said, [b'\'' | b'/', ..]));
    matches!(word, b"Error" | b"Exception") && is_a_class && has_a_sentence && before.iter().all(is_in_name)
}

/// Rules out `error.log`, `--on-failure`, `failed=0`, `0 failed`, `no error` and `exited with status 0`.
fn stands_alone(before: &[u8], after: &[u8]) -> bool {
    let joined_before = before.last().is_some_and(|byte| byte.is_ascii_alphanumeric() || b"_-/.=".contains(byte));
    let joined_after = match after {
        [b'.', next, ..] => next.is_ascii_alphabetic(),
        [next, ..] => next.is_ascii_alphanumeric() || b"_-/=".contains(next),
        [] => false,
    };
    let denied = [&b" 0 "[..], b"no ", b"No ", b"without "].iter().any(|denial| before.ends_with(denial));
    let value = after.strip_prefix(b":").unwrap_or(after).trim_ascii_start();
    let empty = value.starts_with(b"<nil>") || matches!(value, [b'0'] | [b'0', b' ' | b',' | b')', ..]);
    // Unit descriptions are capitalised: "Started Process Error Reports".
    let titled = [&b"Start"[..], b"Stopp", b"Finished", b"Condition check", b"Listening on", b"Closed"];
    !(joined_before
        || joined_after
        || denied
        || empty
        || titled.iter().any(|verb| before.starts_with(verb)) && !before.starts_with(b"Start request"))
}
