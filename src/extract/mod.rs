//! What a record holds: its IDs, its links to other IDs, its signature, and the change that it reports.

pub mod change;
pub mod exception;
pub mod id;
pub mod links;
mod mask;
pub mod operation;
pub mod pods;
pub mod scan;
pub mod signature;
pub mod values;
