//! Names the service that wrote a file, from the file's path.

use super::paths;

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

pub fn service(path: &str) -> String {
    let live = paths::without_rotation(path);
    let parts: Vec<&str> = live.split('/').collect();
    let name = paths::file_name(live);
    let by_layout = match parts[..] {
        [.., "pods", _, container, _, "logs", _] | [.., "pods", _, container, _, "logs", "rotated", _] => {
            Some(container)
        }
        [.., "log", "pods", _, container, _] => Some(container),
        [.., "audit_logs", server, _] => return format!("{server}-audit"),
        [.., "host_service_logs", _, _] => name.strip_suffix("_service.log"),
        [.., "log", "containers", _] => name.rsplit('_').next().map(without_container_id),
        [.., "containers" | "pods", _] if name.ends_with(".log") => Some(without_container_id(name)),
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
        return service.to_owned();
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

fn without_container_id(name: &str) -> &str {
    let name = name.strip_suffix(".log").unwrap_or(name);
    name.rsplit_once('-')
        .filter(|(_, id)| id.len() >= 12 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .map_or(name, |(name, _)| name)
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
