//! What can be said about a system, as plain types. Knows nothing of files or the index.

pub mod notice;
