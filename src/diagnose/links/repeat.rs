//! One fault, met again: the same exception in another place, or the same line in a second log.

use super::{LONGEST_REACH, follows, share_machine};
use crate::base::stamp::{Micros, SECOND};
use crate::model::evidence::{Clue, Form, Role};

/// A proxy, a web server and the service each log a request within its time-out.
const ONE_REQUEST: Micros = 60 * SECOND;
/// A controller retries within this.
const RETRY: Micros = 120 * SECOND;
/// Shorter texts, such as "not found", are quoted by chance.
const TELLING_QUOTE: usize = 30;

/// Retries use something up, and then the same operation fails in a new way.
pub fn gives_way(cause: &Clue, effect: &Clue) -> Option<String> {
    (cause.role <= Role::Error && cause.writer == effect.writer).then_some(())?;
    let has_stopped = cause.span.zip(effect.onset()).is_some_and(|(span, onset)| span.last < onset) && cause.count > 1;
    let shared_start = cause.words.bytes().zip(effect.words.bytes()).take_while(|(a, b)| a == b).count();
    let is_same_operation = cause.signature != effect.signature && shared_start >= TELLING_QUOTE;
    (has_stopped && is_same_operation && follows(cause, effect, RETRY))
        .then(|| "the same operation, failing in a new way".to_owned())
}

fn last_clause(words: &str) -> &str {
    let colon = memchr::memrchr_iter(b':', words.as_bytes()).find(|&at| words[at..].starts_with(": "));
    colon.map_or(words, |at| &words[at + 2..])
}

pub fn same_fault(cause: &Clue, effect: &Clue) -> Option<String> {
    if cause.writer.system != effect.writer.system {
        return None;
    }
    if cause.status.is_some() {
        let is_same_answer =
            cause.exception == effect.exception && cause.status == effect.status && share_machine(cause, effect);
        // The service's own line has the request's ID, and so leads further than a proxy's.
        let is_deeper = !cause.requests.is_empty() && effect.requests.is_empty();
        let is_together = cause
            .span
            .zip(effect.span)
            .is_some_and(|(cause, effect)| cause.widened(ONE_REQUEST, 0).contains(effect.first));
        return (is_same_answer && is_deeper && is_together)
            .then(|| "the same answer, as a proxy logged it".to_owned());
    }
    // What several victims have in common is their symptom, which is no cause of theirs.
    let is_own_fault =
        cause.role != Role::Symptom && effect.form != Form::Exit && follows(cause, effect, LONGEST_REACH);
    is_own_fault.then_some(())?;
    let is_same_exception = cause.exception.is_some() && cause.exception == effect.exception;
    let said =
        (cause.role <= Role::Failure).then(|| last_clause(&cause.words)).filter(|said| said.len() >= TELLING_QUOTE);
    let is_quoted = || {
        said.is_some_and(|said| effect.words.len() >= said.len() && effect.words.contains(said))
            && (cause.role != Role::Grave || share_machine(cause, effect) || cause.program != effect.program)
    };
    (is_same_exception || is_quoted()).then(|| "the same error".to_owned())
}
