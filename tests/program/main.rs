//! Runs the real binary, as a user would.

mod analysis;
mod browser;
mod bundles;
mod caps;
mod cases;
mod clocks;
mod damage;
mod diagnosis;
mod exports;
mod faults;
mod fields;
mod formats;
mod grep;
mod guide;
mod limits;
mod released;
mod rules;
mod serve;
mod state;
mod support;
mod trace;
