//! What do the logs say to one question? Plain data in, plain data out; knows nothing of terminals or HTML.

pub mod changes;
pub mod digest;
pub mod doubts;
pub mod endpoints;
pub mod errors;
pub mod etcd;
pub mod histogram;
pub mod miss;
pub mod rules;

pub mod stats;
pub mod trace;
pub mod unknown_fields;
pub mod values;
pub mod why;
