//! Where did one request go? docs/search.md says which links are followed and which are guesses.

mod access;
mod batches;
mod call;
mod graph;
pub mod lives;
mod names;
mod process;
pub mod resource;
mod seen;
mod start;
pub mod touches;
mod unlabelled;
mod walk;

pub use graph::{Leg, Tie, Trace, Via, ViaKind};
pub use start::{Outcome, follow, follow_all, place_in, record_at};
