//! Follows one request through every service. docs/tracing.md says which links are followed and which are guesses.

mod access;
mod graph;
mod process;
pub mod resource;
mod seen;
mod start;
mod walk;

pub use graph::{Leg, Tie, Trace, Via};
pub use start::{Outcome, follow};
