//! Where in a program's own code a traceback or stack leads.

use serde::Serialize;

use crate::base::text::regex;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Frame {
    pub file: String,
    pub line: u64,
    pub function: String,
}

/// Innermost first. `program` is the family of the service that logged it.
pub fn in_own_code(message: &str, program: &str) -> Vec<Frame> {
    let frames = |pattern: &regex::Regex| -> Vec<Frame> {
        let frame = |found: regex::Captures| {
            Some(Frame {
                file: found["file"].to_owned(),
                line: found["line"].parse().ok()?,
                function: found["function"].to_owned(),
            })
        };
        pattern.captures_iter(message).filter_map(frame).collect()
    };
    let mut all = frames(regex!(r#"File "(?<file>[^"\n]+)", line (?<line>\d+), in (?<function>[\w<>]+)"#));
    all.reverse();
    all.extend(frames(regex!(r"(?m)^(?<function>\S+)\(.*\)\n\s+(?<file>\S+\.go):(?<line>\d+)")));
    all.extend(frames(regex!(r"(?m)^\s+at (?<function>[\w.$<>/]+)\((?<file>\w+\.\w+):(?<line>\d+)\)")));
    let package = format!("/{program}/");
    let has_package = all.iter().any(|frame| frame.file.contains(&package));
    all.retain(
        |frame| if has_package { frame.file.contains(&package) } else { !is_library(frame) } && !is_decorator(frame),
    );
    all.dedup_by(|next, frame| next.function == frame.function && next.file == frame.file);
    all
}

fn is_library(frame: &Frame) -> bool {
    regex!(r"/(?:oslo_\w+|eventlet|sqlalchemy|webob|requests|urllib3|six\.py|vendor|pkg/mod|src/runtime)\b|/python[\d.]+/\w+\.py").is_match(&frame.file)
        || ["java.", "jdk.", "sun."].iter().any(|start| frame.function.starts_with(start))
}

/// Python's decorators put the same few frames around every call.
fn is_decorator(frame: &Frame) -> bool {
    matches!(
        &*frame.function,
        "wrapper" | "wrapped" | "inner" | "decorated_function" | "decorator" | "__exit__" | "force_reraise"
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn libraries_and_decorators_are_left_out_and_the_innermost_comes_first() {
        let traceback = r#"  File "/p/shop/api.py", line 3, in post
  File "/p/shop/db.py", line 9, in wrapper
  File "/p/shop/db.py", line 40, in save
  File "/p/sqlalchemy/engine.py", line 7, in execute"#;
        let found: Vec<_> =
            super::in_own_code(traceback, "shop").into_iter().map(|frame| (frame.function, frame.line)).collect();
        assert_eq!(found, [("save".to_owned(), 40), ("post".to_owned(), 3)]);
    }
}
