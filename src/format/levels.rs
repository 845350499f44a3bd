//! Which level has a line whose header gives none?

use super::head::Head;
use super::{Kind, crash, stated, words};
use crate::base::level::Level;

/// A level that the line states beats one that its wrapper gives to all output, and that beats a guess from its words.
#[inline]
pub(super) fn level_of(head: &Head, kind: Kind) -> Option<Level> {
    if head.headed {
        return head.level;
    }
    let opened_by_crash = crash::opening(head.message).filter(|_| kind != Kind::Opaque);
    // The kernel starts with `INFO:` even where a task has hung.
    let stated = || {
        stated::level(head.message).filter(|_| head.program != b"kernel" && !head.message.starts_with(b"INFO: task "))
    };
    match head.syntax {
        _ if opened_by_crash.is_some() => opened_by_crash.max(head.level),
        Some(_) => stated().or(head.level).or_else(|| Some(words::level(head.message))),
        None if matches!(kind, Kind::Log | Kind::Output) => {
            stated().or_else(|| Some(words::level(head.message)).filter(|&level| level >= Level::Warn))
        }
        None => None,
    }
}
