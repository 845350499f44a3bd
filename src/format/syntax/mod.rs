//! The line syntaxes, one file per program or wrapper, and the table that lists them.

mod access;
mod apache_error;
mod audit;
mod auditd;
mod ceph;
mod cloud_init;
pub(super) mod container;
mod etcd;
mod generic;
mod haproxy;
mod juju;
mod klog;
mod mysql;
mod oslo;
mod ovs;
mod prefix;
mod rabbitmq;
pub(super) mod structured;
mod syslog;
mod uwsgi;

use super::head::{Head, Line};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The header that the program wrote.
    Program,
    /// Added on the way to the file; what it wraps is parsed again.
    Wrapper,
}

/// Which lines without a header continue a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bare {
    Nothing,
    Indented,
    Any,
}

/// Fills in the head and sets its `message` to what follows the header. On `None` it must have changed nothing.
type Parse = for<'a> fn(&Line<'a>, &mut Head<'a>) -> Option<()>;

pub struct Syntax {
    /// Event's `format`. Spellings of one format share it.
    pub name: &'static str,
    pub role: Role,
    pub bare: Bare,
    /// Passes on another program's output, so each line of a traceback gets a header of its own.
    pub relays: bool,
    /// Could match text that is no log line, so it is tried only in logs.
    pub loose: bool,
    pub(super) parse: Parse,
}

const fn program(name: &'static str, bare: Bare, parse: Parse) -> Syntax {
    Syntax { name, role: Role::Program, bare, relays: false, loose: false, parse }
}

const fn wrapper(name: &'static str, bare: Bare, parse: Parse) -> Syntax {
    Syntax { name, role: Role::Wrapper, bare, relays: true, loose: false, parse }
}

/// The first match wins: common syntaxes come first, and loose ones last.
pub static TABLE: &[Syntax] = &[
    program("oslo", Bare::Any, oslo::text),
    program("klog", Bare::Any, klog::text),
    wrapper("cri", Bare::Indented, container::cri),
    program("etcd", Bare::Any, etcd::capnslog),
    program("etcd", Bare::Any, etcd::raft),
    program("etcd", Bare::Any, etcd::console),
    program("etcd", Bare::Indented, etcd::zap),
    program("k8s-audit", Bare::Nothing, audit::json),
    program("k8s-audit", Bare::Nothing, audit::legacy),
    wrapper("docker", Bare::Nothing, container::docker),
    wrapper("syslog", Bare::Nothing, syslog::journal_json),
    program("oslo", Bare::Indented, oslo::json),
    program("klog", Bare::Indented, klog::json),
    program("json", Bare::Indented, structured::json),
    program("mysql", Bare::Any, mysql::error_log),
    program("mysql", Bare::Any, mysql::slow_log),
    program("ceph", Bare::Any, ceph::parse),
    program("ovs", Bare::Any, ovs::parse),
    program("rabbitmq", Bare::Any, rabbitmq::parse),
    program("rabbitmq", Bare::Any, rabbitmq::report),
    program("cloud-init", Bare::Any, cloud_init::parse),
    Syntax { relays: true, ..program("juju", Bare::Any, juju::parse) },
    wrapper("syslog", Bare::Indented, syslog::parse),
    wrapper("pebble", Bare::Any, prefix::pebble),
    wrapper("apache-error", Bare::Any, apache_error::parse),
    wrapper("text", Bare::Nothing, prefix::container_name),
    program("oslo", Bare::Any, oslo::charm),
    program("haproxy", Bare::Nothing, haproxy::parse),
    program("apache-access", Bare::Nothing, access::parse),
    program("uwsgi", Bare::Nothing, uwsgi::parse),
    program("auditd", Bare::Nothing, auditd::parse),
    program("logfmt", Bare::Any, structured::logfmt),
    Syntax { loose: true, relays: true, ..program("generic", Bare::Any, generic::with_level) },
    Syntax { loose: true, ..wrapper("generic", Bare::Any, generic::stamp_only) },
];

/// The imports that every syntax needs.
mod prelude {
    pub(super) use crate::format::cursor::Cursor;
    pub(super) use crate::format::head::{Head, Line};
    pub(super) use crate::format::http::{self, Http};
    pub(super) use crate::format::timestamp;
    pub(super) use crate::level::Level;
    pub(super) use crate::stamp::{Dial, Stamp};
}
