//! How severe is a record?

use serde::{Deserialize, Serialize};

/// How severe a record is, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// Below debug.
    Trace,
    /// For developers.
    Debug,
    /// Routine, and notices.
    Info,
    /// A warning.
    Warn,
    /// An error.
    Error,
    /// Critical, alert, emergency or panic.
    Fatal,
}

impl Level {
    pub(crate) const ALL: [Level; 6] = [Self::Trace, Self::Debug, Self::Info, Self::Warn, Self::Error, Self::Fatal];

    pub(crate) fn name(self) -> &'static str {
        ["trace", "debug", "info", "warn", "error", "fatal"][self as usize]
    }

    /// Reads the level names of all supported programs, in any case.
    pub(crate) fn from_word(word: &[u8]) -> Option<Self> {
        let mut buffer = [0; 9];
        let lower = buffer.get_mut(..word.len())?;
        lower.copy_from_slice(word);
        lower.make_ascii_lowercase();
        Some(match &*lower {
            b"trace" => Self::Trace,
            b"debug" | b"dbg" | b"dbug" | b"debu" => Self::Debug,
            b"info" | b"inf" | b"notice" | b"noti" | b"note" | b"audit" => Self::Info,
            b"warn" | b"warning" | b"wrn" => Self::Warn,
            b"error" | b"err" | b"erro" | b"eror" | b"severe" => Self::Error,
            b"fatal" | b"fata" | b"critical" | b"crit" | b"alert" | b"alrt" | b"emerg" | b"emergency" | b"emer"
            | b"emgc" | b"panic" | b"dpanic" => Self::Fatal,
            _ => return None,
        })
    }

    /// The initial that klog, capnslog, MongoDB and Ruby write.
    pub(crate) fn from_letter(letter: &[u8]) -> Option<Self> {
        Some(match letter.first()? {
            b'T' => Self::Trace,
            b'D' => Self::Debug,
            b'I' | b'N' => Self::Info,
            b'W' => Self::Warn,
            b'E' => Self::Error,
            b'F' | b'C' => Self::Fatal,
            _ => return None,
        })
    }

    pub(crate) fn from_syslog_priority(priority: u64) -> Self {
        match priority % 8 {
            0..=2 => Self::Fatal,
            3 => Self::Error,
            4 => Self::Warn,
            5 | 6 => Self::Info,
            _ => Self::Debug,
        }
    }

    pub(crate) fn from_http_status(status: u16) -> Self {
        match status {
            500..=599 => Self::Error,
            401 | 403 | 408 | 429 => Self::Warn,
            _ => Self::Info,
        }
    }
}

/// A level as a user types it. `Level` itself is public, and so stays without a parser that would have to be kept.
#[derive(Clone, Copy)]
pub(crate) struct Typed(pub Level);

impl std::str::FromStr for Typed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Level::from_word(text.as_bytes())
            .map(Self)
            .ok_or_else(|| "the levels are trace, debug, info, warn, error and fatal".into())
    }
}

impl std::fmt::Display for Level {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(self.name())
    }
}
