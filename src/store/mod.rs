//! How does the index lie on disk, and where is it kept? Knows no log syntax.
//!
//! An index is a folder with one [`manifest`], which is replaced atomically, and the [`pack`] files that it names,
//! which never change once written.

pub mod cache;
mod extent;
pub mod frames;
mod id_table;
pub mod manifest;
pub mod name_filter;
pub mod pack;
pub mod summary;
pub mod totals;
pub mod warnings;
