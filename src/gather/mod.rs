//! Collects what is known of a system from the index. Knows nothing of what causes what.

pub mod facts;
pub mod state;
