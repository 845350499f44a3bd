//! Gives each program one name, whether a file's path, a syslog tag or a unit names it.

use super::paths;
use super::workload::Workload;
use crate::base::text::{self, bytes_regex, regex};

/// Programs that log under the name of what starts them.
const LAUNCHERS: [(&str, &str); 3] =
    [("hyperkube", "kubelet"), ("kubenswrapper", "kubelet"), ("kubelet-eks", "kubelet")];

/// File names that say nothing without their folder's.
const VAGUE: &[&str] = &[
    "error",
    "access",
    "audit",
    "server",
    "api",
    "current",
    "previous",
    "main",
    "log",
    "stdout",
    "stderr",
    "history",
    "term",
    "volume",
    "scheduler",
    "backup",
    "registry",
    "conductor",
    "compute",
    "engine",
];

/// The service that wrote a file.
pub fn of_file(path: &str, workload: Option<&Workload>) -> String {
    match workload {
        Some(Workload { pod: Some(pod), container: Some(container), .. }) => return of_container(pod, container),
        Some(Workload { container: Some(name), .. } | Workload { pod: Some(name), .. }) => return (*name).to_owned(),
        _ => {}
    }
    let live = paths::without_rotation(path);
    let (name, folder) = (paths::file_name(live), paths::file_name(paths::parent(live)));
    let is_own_folder = !matches!(folder, "" | "log" | "logs");
    match &*plain_name(path) {
        _ if is_kernel_buffer(path) => "kernel".to_owned(),
        _ if paths::split_around(live, "static-pods").is_some() => folder.to_owned(),
        "journal" if folder.starts_with("snap.") => of_program(folder).to_owned(),
        "error_log" | "access_log" => {
            format!("{}-{}", if is_own_folder { folder } else { "httpd" }, &name[..name.len() - 4])
        }
        stem if stem == "logs" || stem == "charm" || stem.bytes().all(|byte| byte.is_ascii_digit()) => {
            if is_own_folder { folder.to_owned() } else { name.to_owned() }
        }
        unit if unit.starts_with("snap.") || !unit.contains('.') => of_program(unit).to_owned(),
        plain => as_written(plain).to_owned(),
    }
}

/// Every pod of a juju application has a container named `charm`.
pub fn of_container(pod: &str, container: &str) -> String {
    let application = pod.trim_end_matches(|character: char| character.is_ascii_digit()).trim_end_matches('-');
    if container == "charm" { format!("{application}-charm") } else { container.to_owned() }
}

/// The service behind a syslog tag or a unit's name.
pub fn of_program(program: &str) -> &str {
    let name = daemon_of_snap(as_written(program));
    // systemd puts a name in brackets until the program has started.
    let name = name.strip_prefix('(').and_then(|name| name.strip_suffix(')')).unwrap_or(name);
    LAUNCHERS.iter().find(|(launcher, _)| *launcher == name).map_or(name, |(_, service)| service)
}

/// A snap's daemon logs as `SNAP.APP`, and its unit is `snap.SNAP.APP`. An app whose name says little keeps the snap's.
fn daemon_of_snap(name: &str) -> &str {
    const ENDINGS_OF_FILES: [&str; 13] =
        ["sh", "py", "pl", "rb", "js", "bin", "exe", "real", "local", "init", "desktop", "distrib", "smp"];
    const VAGUE_APPS: [&str; 8] = ["osd", "mon", "mgr", "mds", "agent", "supervisor", "pebble", "activate"];
    let name = name.strip_prefix("snap.").unwrap_or(name);
    let is_word = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_lowercase())
            && part.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
    };
    match name.split_once('.').filter(|(snap, app)| is_word(snap) && is_word(app)) {
        Some((snap, "daemon") | (snap @ "maas", "node" | "power" | "api" | "interface" | "dns" | "dhcp")) => snap,
        Some((snap, _)) if snap.starts_with("ceph-") || matches!(snap, "rpc" | "mount" | "fsck") => name,
        Some((_, app)) if ![&ENDINGS_OF_FILES[..], &VAGUE_APPS, VAGUE].iter().any(|list| list.contains(&app)) => {
            app.strip_prefix("daemon-").unwrap_or(app)
        }
        _ => name,
    }
}

/// A tag or unit without its folder and ending.
pub fn as_written(program: &str) -> &str {
    let name = program.strip_suffix(".service").unwrap_or(program);
    if name.starts_with('/') { paths::file_name(name) } else { name }
}

/// The file is named after the command that fetched it, and not after its writer.
pub fn is_name_of_a_command(service: &str) -> bool {
    regex!(r"^(?:kubectl|oc)[_ -]?logs?$").is_match(service)
}

/// The OpenStack project whose loggers sign these lines. Its daemons use each other's modules, so that is all they show.
pub fn by_loggers(lines: &[u8]) -> Option<Box<str>> {
    let logger = bytes_regex!(
        r"(?-u)(?:DEBUG|INFO|WARNING|ERROR) (barbican|cinder|glance|heat|keystone|magnum|neutron|nova|octavia)\.\w"
    );
    let mut projects = logger.captures_iter(lines).map(|found| found.extract::<1>().1[0]);
    let first = projects.next()?;
    projects.all(|project| project == first).then(|| text::decode(first).into())
}

/// The output of `dmesg`, whose lines do not say that they are the kernel's.
pub fn is_kernel_buffer(path: &str) -> bool {
    paths::file_name(path).starts_with("dmesg")
}

/// What a file's path alone calls it.
fn plain_name(path: &str) -> String {
    let live = paths::without_rotation(path);
    let parts: Vec<&str> = live.split('/').collect();
    let name = paths::file_name(live);
    let by_layout = match parts[..] {
        [.., "audit_logs", server, _] => return format!("{server}-audit"),
        [.., "host_service_logs", _, _] => name.strip_suffix("_service.log"),
        _ => None,
    };
    let by_command = || {
        let after = |mark| name.rsplit_once(mark).map(|(_, rest)| rest);
        after("_-c_")
            .or_else(|| after("--unit_"))
            .or_else(|| after("_logs_"))
            .or(name.starts_with("journalctl").then_some("journal"))
    };
    if let Some(service) = by_layout.or_else(by_command).filter(|service| !service.is_empty()) {
        return service.strip_suffix(".txt").unwrap_or(service).to_owned();
    }
    if name.contains(".journal") {
        return "journal".to_owned();
    }
    let stem = stem(name);
    match paths::file_name(paths::parent(live)) {
        "" | "log" | "logs" => stem.to_owned(),
        folder if VAGUE.contains(&stem) && folder != stem => format!("{folder}-{stem}"),
        _ => stem.to_owned(),
    }
}

fn stem(name: &str) -> &str {
    if name.starts_with("rabbit@") {
        return "rabbitmq";
    }
    // klog's files are PROGRAM.HOST.USER.log.LEVEL.TIME.PID.
    if is_klog_level_file(name) {
        return name.split('.').next().unwrap_or(name);
    }
    let stem =
        [".log", ".txt", ".json", ".jsonl", ".out"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    // juju and Kubernetes rotate to NAME-2024-06-08T14-03-27.418.log.
    let dated = stem.len().checked_sub(24).and_then(|at| stem.split_at_checked(at));
    dated.filter(|(_, date)| date.starts_with("-20") && date.as_bytes()[11] == b'T').map_or(stem, |(name, _)| name)
}

/// One of the files in which klog repeats a record for each level up to its own.
pub fn is_klog_level_file(path: &str) -> bool {
    [".log.INFO.", ".log.WARNING.", ".log.ERROR.", ".log.FATAL."].iter().any(|level| path.contains(level))
}

/// The writer of a section of `minikube logs`.
pub fn of_section(title: &str) -> String {
    if title == "Last Start" { "minikube".to_owned() } else { title.to_lowercase().replace(' ', "-") }
}
