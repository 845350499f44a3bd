//! Reads the logs of a sosreport, juju-crashdump or must-gather as one timeline.
//!
//! ```
//! use logbraid::{Bundles, Level, Query};
//!
//! let bundles = Bundles::open(&["corpus/magnum-sosreport"], None)?;
//! let query = Query::default().at_least(Level::Error).matching("Secret payload")?;
//! for event in bundles.events(&query)? {
//!     let event = event?;
//!     println!("{}:{} {}", event.source(), event.line(), event.message());
//! }
//! # Ok::<(), logbraid::Error>(())
//! ```
//!
//! The analyses are offered by the `logbraid` program, which prints JSON Lines for scripts.
#![deny(missing_docs)]

mod analysis;
mod api;
mod bundle;
mod cleanup;
mod cli;
mod clock;
mod diagnose;
mod error;
mod export;
mod extract;
mod format;
mod gather;
mod ingest;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
#[cfg(any(test, feature = "internals"))]
mod invariants;
mod level;
mod limits;
mod model;
mod page;
mod query;
mod redact;
mod report;
mod stamp;
mod state;
mod store;
#[cfg(test)]
mod testing;
mod text;
mod view;

pub use api::{Bundles, Event, Query};
/// The entry point of the `logbraid` program, and no part of the API.
#[doc(hidden)]
pub use cli::main as run_program;
pub use error::Error;
pub use level::Level;

/// Locks a mutex. A panic elsewhere ends the program anyway, so poison needs no handling of its own.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
