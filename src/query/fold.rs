//! Recognises the copies of an event that a host wrote to several files, and keeps real repeats.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::catalog::Catalog;
use super::event::Event;
use crate::base::stamp::{Micros, SECOND};

/// Each log stamps an event on receipt, and some drop the fraction.
pub const COPY_WINDOW: Micros = 2 * SECOND;

/// For the events with one key in the window: how many were let through, and how far each log has caught up.
#[derive(Default)]
struct Repeats {
    shown: u64,
    expired: u64,
    seen_by_family: Vec<(u64, u64)>,
}

#[derive(Default)]
pub struct CopyRecogniser {
    repeats: HashMap<u64, Repeats>,
    /// The time and key of each event that was let through, oldest first.
    window: VecDeque<(Micros, u64)>,
}

impl CopyRecogniser {
    /// Takes events in time order. The nth of a kind in one log is a copy of the nth in another.
    pub fn is_copy(&mut self, event: &Event, catalog: &Catalog) -> bool {
        let (Some(time), Some(key)) = (event.time, event.copy_key) else { return false };
        while let Some((_, old)) = self.window.pop_front_if(|(shown, _)| *shown < time - COPY_WINDOW) {
            let repeats = self.repeats.entry(old).or_default();
            repeats.expired += 1;
            if repeats.expired == repeats.shown {
                self.repeats.remove(&old);
            }
        }
        let (repeats, family) = (self.repeats.entry(key).or_default(), catalog.source(event.source).family);
        let index = repeats.seen_by_family.iter().position(|(known, _)| *known == family).unwrap_or_else(|| {
            repeats.seen_by_family.push((family, 0));
            repeats.seen_by_family.len() - 1
        });
        let seen = &mut repeats.seen_by_family[index].1;
        *seen = (*seen).max(repeats.expired) + 1;
        if *seen <= repeats.shown {
            return true;
        }
        repeats.shown += 1;
        self.window.push_back((time, key));
        false
    }
}
