//! The exceptions that end the Python tracebacks in a record.

fn is_frame(line: &[u8]) -> bool {
    line.first() == Some(&b' ') && line.trim_ascii_start().starts_with(b"File \"")
}

fn after_frame<'a>(lines: &[&'a [u8]], frame: usize) -> Option<&'a [u8]> {
    lines[frame..].iter().copied().find(|line| line.first().is_some_and(|first| !first.is_ascii_whitespace()))
}

/// The one that was raised last, which is what the program gave up on.
pub fn last<'a>(lines: &[&'a [u8]]) -> Option<&'a [u8]> {
    after_frame(lines, lines.iter().rposition(|line| is_frame(line))?)
}

/// The one that began a chain of exceptions, which lies nearest to the cause.
pub fn first<'a>(lines: &[&'a [u8]]) -> Option<&'a [u8]> {
    after_frame(lines, lines.iter().position(|line| is_frame(line))?)
}
