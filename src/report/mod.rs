//! One typed result for each command, composed once. The terminal, JSON, the note and the page only render it.

pub mod status;
