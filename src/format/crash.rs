//! The shape of Python tracebacks, Go panics and Java exceptions, which have no header to go by.

use crate::base::level::Level;

/// The level of the crash that this line opens, if it opens one.
#[inline]
pub fn opening(line: &[u8]) -> Option<Level> {
    match line.first()? {
        b'T' if line.starts_with(b"Traceback (most recent call") => Some(Level::Error),
        b'p' if line.starts_with(b"panic: ") => Some(Level::Fatal),
        b'f' if line.starts_with(b"fatal error: ") => Some(Level::Fatal),
        b'E' if line.starts_with(b"Exception in thread ") => Some(Level::Error),
        b'j' | b'o' | b'c' | b'i' | b'n' | b's' | b'k' if is_java_exception(line) => Some(Level::Error),
        _ => None,
    }
}

/// `java.sql.SQLException: text`. The domain tells it from the last line of a Python traceback.
fn is_java_exception(line: &[u8]) -> bool {
    const DOMAINS: [&[u8]; 10] =
        [b"java.", b"javax.", b"jakarta.", b"org.", b"com.", b"io.", b"net.", b"sun.", b"scala.", b"kotlin."];
    let class = || line.split(|&byte| byte == b':' || byte == b' ').next().unwrap_or_default();
    DOMAINS.iter().any(|domain| line.starts_with(domain))
        && (class().ends_with(b"Exception") || class().ends_with(b"Error"))
}

fn is_java_frame(line: &[u8]) -> bool {
    is_indented(line) && [&b"at "[..], b"... "].iter().any(|start| line.trim_ascii_start().starts_with(start))
}

/// SQLAlchemy ends the text of each exception with a line of its own.
fn is_exception_footer(line: &[u8]) -> bool {
    line.starts_with(b"(Background on this error at: ")
}

pub fn is_indented(line: &[u8]) -> bool {
    line.first().is_some_and(u8::is_ascii_whitespace)
}

pub fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii_start().is_empty()
}

/// Whether a line shows by itself that it belongs to a crash. Of two lines in a row, one always does.
pub fn is_telltale(line: &[u8]) -> bool {
    const STARTS: [&[u8]; 5] =
        [b"During handling of the above", b"The above exception was", b"goroutine ", b"[signal ", b"Caused by: "];
    is_indented(line)
        || line.is_empty()
        || opening(line).is_some()
        || is_exception_footer(line)
        || STARTS.iter().any(|start| line.starts_with(start))
}

/// Whether `line` goes on with a crash whose last line was `previous`.
pub fn continues(previous: &[u8], line: &[u8]) -> bool {
    if opening(line).is_some() {
        // A second traceback belongs to the first only when it was announced, which ends in a blank line.
        return is_blank(previous);
    }
    is_telltale(line)
        || is_telltale(previous) && !is_blank(previous) && !is_java_frame(previous) && !is_exception_footer(previous)
}
