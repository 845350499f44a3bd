//! What can be said about a system, as plain types. Knows nothing of files or the index.

pub mod evidence;
pub mod fact;
pub mod notice;
pub mod object;
pub mod state;
pub mod thing;
