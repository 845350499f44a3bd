//! Picks blocks, filters records, merges sources by time and folds duplicates. Every reader goes through here.

mod binding;
mod blocks;
mod catalog;
mod event;
mod filter;
mod fold;
mod merge;
pub mod pattern;
mod select;
mod source;
pub mod when;

pub use binding::{ClockFlags, Override};
pub use blocks::{BlockRef, Placed, RecordRef};
pub use catalog::{Catalog, Unread};
pub use event::{Event, HttpDetail};
pub use filter::{Filter, Globs, glob};
pub use fold::COPY_WINDOW;
pub use select::{Matcher, Query, Wanted};
pub use source::{Source, Span, ZoneBasis};
