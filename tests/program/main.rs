//! Runs the real binary, as a user would.

mod analysis;
mod browser;
mod bundles;
mod cases;
mod clocks;
mod damage;
mod exports;
mod faults;
mod fields;
mod formats;
mod grep;
mod guide;
mod limits;
mod released;
mod serve;
mod support;
mod trace;
