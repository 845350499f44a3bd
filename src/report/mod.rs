//! What is the answer to each command? One typed result, which the terminal, JSON, the note and the page only render.

pub mod explanation;
pub mod findings;
pub mod incident;
pub mod inquiry;
pub mod intervals;
mod involved;
pub mod status;
