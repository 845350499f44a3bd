//! The small files in which a collector records the host's name, zone and date.

use super::paths;
use crate::text::{self, regex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fact {
    Hostname,
    /// The output of `timedatectl`.
    Timedatectl,
    /// A TZif file, or a link to one.
    Localtime,
    /// A zone's name.
    Timezone,
    /// The output of `date`.
    Date,
    DateUtc,
    /// Some other note of when the bundle was collected.
    Collected,
    JujuStatus,
    /// A pod's manifest, which names its node.
    Pod,
}

/// Where each fact stands below the root of a host or bundle; for one fact, the most trusted place comes first.
const PLACES: &[(&str, Fact)] = &[
    ("sos_commands/host/hostname", Fact::Hostname),
    ("sos_commands/general/hostname", Fact::Hostname),
    ("proc/sys/kernel/hostname", Fact::Hostname),
    ("network/hostname.txt", Fact::Hostname),
    ("systeminfo/hostname", Fact::Hostname),
    ("etc/hostname", Fact::Hostname),
    ("hostname", Fact::Hostname),
    ("sos_commands/systemd/timedatectl", Fact::Timedatectl),
    ("sos_commands/date/timedatectl", Fact::Timedatectl),
    ("etc/localtime", Fact::Localtime),
    ("etc/timezone", Fact::Timezone),
    ("sos_commands/date/date", Fact::Date),
    ("sos_commands/general/date", Fact::Date),
    ("systeminfo/date", Fact::Date),
    ("sos_commands/date/date_--utc", Fact::DateUtc),
    ("date", Fact::Date),
    ("sos_logs/sos.log", Fact::Collected),
    ("timestamp", Fact::Collected),
    ("juju_status.yaml", Fact::JujuStatus),
];

/// The fact that a path holds, the folder that it is true of, and its rank among that fact's places.
pub fn of(path: &str) -> Option<(Fact, &str, usize)> {
    let known =
        PLACES.iter().enumerate().find_map(|(rank, (tail, fact))| Some((*fact, paths::root_before(path, tail)?, rank)));
    known.or_else(|| {
        let folder = paths::parent(path);
        let is_pod = paths::file_name(paths::parent(folder)) == "pods";
        (is_pod && paths::file_name(path).strip_suffix(".yaml")? == paths::file_name(folder)).then_some((
            Fact::Pod,
            folder,
            0,
        ))
    })
}

/// The part of a file that the index has to keep, so that hosts and clocks can be bound without reading it again.
pub fn excerpt(path: &str, start: &[u8]) -> Option<Vec<u8>> {
    match of(path)?.0 {
        Fact::Pod => {
            let after = &start[memchr::memmem::find(start, b"\n  nodeName: ")? + 13..];
            after.split(|&byte| byte == b'\n').next().map(<[u8]>::to_vec)
        }
        Fact::JujuStatus => Some(machine_names(&text::decode(start)).into_bytes()),
        Fact::Localtime => Some(text::front(start, 16 * 1024).to_vec()),
        _ => Some(text::front(start, 1024).to_vec()),
    }
}

/// One `MACHINE HOSTNAME` line for each machine and container; the name may be missing.
fn machine_names(status: &str) -> String {
    let mut names = String::new();
    let section = status
        .lines()
        .skip_while(|line| line.trim_end() != "machines:")
        .skip(1)
        .take_while(|line| line.starts_with(' '));
    let mut open: Vec<(usize, String)> = Vec::new();
    for line in section {
        let indent = line.len() - line.trim_start().len();
        open.retain(|(depth, _)| *depth < indent);
        if let Some(machine) = regex!(r#"^ +["']?([0-9]+(?:/[a-z]+/[0-9]+)*)["']?: *$"#).captures(line.trim_end()) {
            names.extend([&machine[1], "\n"]);
            open.push((indent, machine[1].to_owned()));
        } else if let (Some(name), Some((_, machine))) = (line.trim().strip_prefix("hostname: "), open.last()) {
            names.extend([machine, " ", name.trim_matches(['"', '\'']), "\n"]);
        }
    }
    names
}
