//! What is abnormal in a system? Collects clues from the index, and knows nothing of what causes what.

mod below_warn;
pub mod clue;
mod episodes;
pub mod evidence;
pub mod facts;
mod last_words;
mod logged;
mod members;
mod phases;
mod requests;
mod stalled;
pub mod state;
mod troubles;
