//! Puts a page together as one file that loads nothing, and forbids the browser to run anything else.

use base64::Engine;
use sha2::{Digest, Sha256};

use super::html::escaped;

pub const GENERATOR: &str = r#"<meta name="generator" content="logbraid">"#;
const STYLE: &str = include_str!("assets/style.css");
const TIMELINE: &str = include_str!("assets/timeline.html");

/// Each module comes after those that it imports.
const MODULES: &[&str] = &[
    include_str!("assets/dom.js"),
    include_str!("assets/time.js"),
    include_str!("assets/state.js"),
    include_str!("assets/store.js"),
    include_str!("assets/paint.js"),
    include_str!("assets/pointer.js"),
    include_str!("assets/lanes.js"),
    include_str!("assets/records.js"),
    include_str!("assets/detail.js"),
    include_str!("assets/waterfall.js"),
    include_str!("assets/findings.js"),
    include_str!("assets/controls.js"),
    include_str!("assets/main.js"),
];

/// Joins the modules into one. Their top-level names are unique, so imports and exports can simply go.
fn script() -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect()
}

fn hash(source: &str) -> String {
    format!("'sha256-{}'", base64::engine::general_purpose::STANDARD.encode(Sha256::digest(source)))
}

/// `body` is the markup before the timeline and after it.
pub fn assemble(title: &str, (findings, appendix): &(String, String), data: &str, live: bool) -> String {
    let (script, title) = (script(), escaped(title));
    let connect = if live { "'self'" } else { "'none'" };
    let policy = format!(
        "default-src 'none'; script-src {}; style-src {}; img-src data:; connect-src {connect}; base-uri 'none'; form-action 'none'",
        hash(&script),
        hash(STYLE)
    );
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
{GENERATOR}
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>{title} - logbraid</title>
<style>{STYLE}</style>
</head>
<body>
{findings}
{TIMELINE}
{appendix}
<script type="application/octet-stream" id="data">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"#
    )
}
