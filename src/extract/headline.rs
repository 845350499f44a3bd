//! What does a record say, in one line?

use super::exception;
use crate::base::text;
use crate::format::Record;

/// As long as a row of the page can show.
pub const ROW_CHARACTERS: usize = 300;

pub enum Headline {
    Request { status: u16, method: String, path: String },
    Words { first_line: String, exception: Option<String> },
}

impl Default for Headline {
    fn default() -> Self {
        Self::Words { first_line: String::new(), exception: None }
    }
}

impl Headline {
    /// The words that a headline may hold though its record does not.
    pub const ADDED_WORDS: [&str; 1] = ["http"];

    pub fn of(record: &Record) -> Self {
        Self::of_request(record).unwrap_or_else(|| Self::of_message(&record.message()))
    }

    /// An audit entry's message already says more than this would.
    fn of_request(record: &Record) -> Option<Self> {
        let request = record.head.http.filter(|_| record.format() != "k8s-audit")?;
        let known = |part: &[u8]| (!part.is_empty()).then(|| text::decode(part).into_owned());
        Some(Self::Request { status: request.status?, method: known(request.method)?, path: known(request.path)? })
    }

    fn of_message(message: &str) -> Self {
        let lines: Vec<&[u8]> = message.lines().map(str::as_bytes).collect();
        Self::Words {
            first_line: message.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default().to_owned(),
            exception: exception::last(&lines).map(|line| text::decode(line).into_owned()),
        }
    }

    /// Secrets must be masked before anything is cut, since a cut can hide what marks them.
    pub fn masked(self, mask: impl Fn(&str) -> String) -> Self {
        match self {
            Self::Request { status, method, path } => Self::Request { status, method, path: mask(&path) },
            Self::Words { first_line, exception } => {
                Self::Words { first_line: mask(&first_line), exception: exception.as_deref().map(mask) }
            }
        }
    }

    pub fn within(self, width: usize) -> String {
        let whole = match self {
            Self::Request { status, method, path } => format!("HTTP {status} {method} {path}"),
            Self::Words { first_line, exception: Some(exception) } if first_line.starts_with("Traceback") => exception,
            Self::Words { first_line, exception: Some(exception) }
                if !names(&text::shorten(&first_line, width), &exception) =>
            {
                format!("{} => {exception}", text::shorten(&first_line, width / 3))
            }
            Self::Words { first_line, .. } => first_line,
        };
        text::shorten(&whole, width).into_owned()
    }
}

fn names(line: &str, exception: &str) -> bool {
    line.contains(exception.split(':').next().unwrap_or_default())
}
