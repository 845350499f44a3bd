//! The registry of formats. Each has one file, which says how to know its lines, what continues them, and what their
//! fields are; `REGISTRY` only puts them in order.

mod access;
mod apache_error;
mod apt;
mod audit;
mod auditd;
mod ceph;
mod cloud_init;
pub(super) mod container;
mod dmesg;
mod envoy;
mod etcd;
mod fluentd;
mod generic;
mod gin;
mod haproxy;
pub(super) mod journal_json;
pub(super) mod json;
mod juju;
mod klog;
mod logfmt;
mod mysql;
mod oslo;
mod ovs;
mod packed;
pub(super) mod prefix;
mod rabbitmq;
mod redis;
pub mod section;
mod sssd;
pub(super) mod syslog;
pub mod user;
mod uwsgi;
mod zap;

use std::sync::LazyLock;

pub use super::head::{Bare, Role, Syntax};

/// The first match wins: common syntaxes come first, and loose ones last.
pub static REGISTRY: &[&Syntax] = &[
    &oslo::TEXT,
    &klog::TEXT,
    &generic::RUNTIME_STAMP,
    &container::CRI,
    &etcd::CAPNSLOG,
    &etcd::BORROWED_CAPNSLOG,
    &etcd::RAFT,
    &etcd::CONSOLE,
    &etcd::JSON,
    &zap::CONSOLE,
    &audit::JSON,
    &audit::LEGACY,
    &container::DOCKER,
    &journal_json::ENTRY,
    &journal_json::FRAMED_ENTRY,
    &fluentd::PAYLOAD,
    &fluentd::TAG,
    &oslo::JSON,
    &klog::JSON,
    &envoy::JSON_ACCESS,
    &json::RECORD,
    &mysql::ERROR_LOG,
    &mysql::SLOW_LOG,
    &ceph::LOG,
    &ovs::LOG,
    &rabbitmq::LOG,
    &rabbitmq::REPORT,
    &cloud_init::LOG,
    &juju::LOG,
    &juju::STATUS_LOG,
    &syslog::LINE,
    &prefix::PEBBLE,
    &apache_error::LOG,
    &prefix::CONTAINER_NAME,
    &oslo::CHARM,
    &haproxy::LOG,
    &access::LOG,
    &uwsgi::LOG,
    &uwsgi::BANNER,
    &gin::LOG,
    &envoy::LOG,
    &envoy::ACCESS,
    &redis::LOG,
    &sssd::LOG,
    &apache_error::OWN_MESSAGE,
    &auditd::LOG,
    &logfmt::RECORD,
    &dmesg::DECODED,
    &apt::RUN,
    &section::MARKER,
    &prefix::STERN,
    &packed::DELIMITED,
    &packed::BRACKETED,
    &generic::WITH_LEVEL,
    &generic::STAMP_ONLY,
    &generic::TIME_ELSEWHERE,
];

/// The user's own formats, then the built-in ones.
pub fn all(user_formats: user::UserFormats) -> impl Iterator<Item = &'static Syntax> {
    user_formats.syntaxes().chain(REGISTRY.iter().copied())
}

/// The built-in syntaxes to try on a line, in order.
#[inline]
pub(super) fn starting_with(first: u8) -> &'static [&'static Syntax] {
    static BY_FIRST_BYTE: LazyLock<[Vec<&Syntax>; 256]> = LazyLock::new(|| {
        std::array::from_fn(|first| {
            REGISTRY
                .iter()
                .copied()
                .filter(|syntax| syntax.first_bytes.is_empty() || syntax.first_bytes.contains(&(first as u8)))
                .collect()
        })
    });
    &BY_FIRST_BYTE[usize::from(first)]
}

/// The imports that most syntaxes need.
mod prelude {
    pub(super) use nom::Parser as _;
    pub(super) use nom::branch::alt;
    pub(super) use nom::bytes::complete::{tag, take_till, take_till1, take_while1};
    pub(super) use nom::character::complete::{alpha1, digit1, hex_digit1, space1};
    pub(super) use nom::combinator::{opt, recognize, value, verify};
    pub(super) use nom::sequence::{delimited, preceded, terminated};

    pub(super) use super::{Bare, Syntax};
    pub(super) use crate::base::level::Level;
    pub(super) use crate::base::stamp::{Stamp, TimeBase};
    pub(super) use crate::format::fields::Fields;
    pub(super) use crate::format::grammar::*;
    pub(super) use crate::format::head::{Head, Line};
    pub(super) use crate::format::http::Http;
    pub(super) use crate::format::{Record, pairs, timestamp};

    /// What a year starts with.
    pub(super) const YEAR: &[u8] = b"12";
}
