//! Which records add nothing to a diagnosis?

use crate::base::text;
use crate::format::Record;

pub fn adds_nothing(record: &Record) -> bool {
    is_probe(record) || repeats_exit(record) || is_collectors_error(record) || is_lone_frame(record)
}

fn is_probe(record: &Record) -> bool {
    let is_health_check =
        |path| text::bytes_regex!(r"(?-u)^/(?:readyz|healthz|livez|healthcheck|health|metrics)\b").is_match(path);
    record.head.http.is_some_and(|request| is_health_check(request.path))
}

/// systemd follows a unit's exit with a line that lacks its status, and one that names it only by its description.
fn repeats_exit(record: &Record) -> bool {
    let line = record.lines[0].trim_ascii_end();
    record.head.program == b"systemd"
        && (line.starts_with(b"Failed to start ") || line.ends_with(b"Failed with result 'exit-code'."))
}

/// kubectl saves its own failure to fetch a log in that log's place.
fn is_collectors_error(record: &Record) -> bool {
    let starts = [
        "Request log error:",
        "unable to retrieve container logs",
        "Error from server (",
        "Error: Error from server (",
        "error: error from server (",
        "failed to try resolving symlinks",
    ];
    starts.iter().any(|start| record.lines[0].starts_with(start.as_bytes()))
}

/// A line of a stack that was logged as a record of its own.
fn is_lone_frame(record: &Record) -> bool {
    let frame =
        text::bytes_regex!(r#"(?-u)^(?:\[ *[\d.]+\])?\s*(?:File "[^"]+", line \d+|\?? ?[\w.]+\+0x[0-9a-f]+/0x)"#);
    record.lines.len() == 1 && frame.is_match(record.lines[0])
}
