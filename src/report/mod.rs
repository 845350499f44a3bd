//! One typed result for each command, composed once. The terminal, JSON, the note and the page only render it.

pub mod explanation;
pub mod findings;
pub mod incident;
pub mod inquiry;
pub mod intervals;
mod involved;
pub mod status;
