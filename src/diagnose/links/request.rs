//! The same request, down to its deepest error.

use super::{follows, shared};
use crate::base::stamp::{MINUTE, Micros, SECOND};
use crate::model::evidence::{Clue, Role};

/// Longer than Nova waits for a port, or retries a build.
const LONGEST_REQUEST: Micros = 15 * MINUTE;
/// A periodic task keeps its ID from run to run, so only one run's errors belong together.
const ONE_RUN: Micros = 2 * SECOND;

pub fn same_request(cause: &Clue, effect: &Clue) -> Option<String> {
    let request = shared(effect.opening_requests(), &cause.requests)?;
    // An answer is a cause only to the service that asked.
    (cause.status.is_none() || cause.program != effect.program).then_some(())?;
    let is_users = cause.user_requests.contains(request) || effect.user_requests.contains(request);
    let is_one_run = cause.onset().zip(effect.onset()).is_some_and(|(cause, effect)| (effect - cause).abs() <= ONE_RUN);
    let is_complaint = cause.role != Role::Warning;
    (is_complaint && follows(cause, effect, LONGEST_REQUEST) && (is_users || is_one_run))
        .then(|| format!("the same request, req-{request}"))
}
