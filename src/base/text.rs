//! Turns log bytes into text that is safe to show.

use std::borrow::Cow;

pub const ESCAPE: u8 = 0x1b;
/// The last byte of its UTF-8.
pub const NO_BREAK_SPACE: u8 = 0xa0;

/// False if the bytes surely read the same with colour codes and no-break spaces as without.
pub fn may_be_decorated(bytes: &[u8]) -> bool {
    memchr::memchr2(ESCAPE, NO_BREAK_SPACE, bytes).is_some()
}

pub fn with_plain_spaces(bytes: &[u8]) -> Cow<'_, [u8]> {
    match memchr::memchr(NO_BREAK_SPACE, bytes) {
        None => bytes.into(),
        Some(_) => decode(bytes).replace('\u{a0}', " ").into_bytes().into(),
    }
}

/// Bytes that are not UTF-8 become `\u{fffd}`.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

/// Removes colour and cursor sequences (`ESC [ ... letter`).
pub fn without_colour(bytes: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(ESCAPE, bytes).is_none() {
        return bytes.into();
    }
    let (mut plain, mut rest) = (Vec::with_capacity(bytes.len()), bytes);
    while let Some(at) = memchr::memchr(ESCAPE, rest) {
        let parameters = rest[at + 1..].strip_prefix(b"[");
        let end = parameters.and_then(|tail| tail.iter().position(|byte| !(0x20..0x40).contains(byte)));
        match end.filter(|end| (0x40..0x7f).contains(&rest[at + 2 + end])) {
            Some(end) => {
                plain.extend_from_slice(&rest[..at]);
                rest = &rest[at + 3 + end..];
            }
            None => {
                plain.extend_from_slice(&rest[..=at]);
                rest = &rest[at + 1..];
            }
        }
    }
    plain.extend_from_slice(rest);
    plain.into()
}

/// Text that cannot drive a terminal: no colour codes, and other controls spelled out. Tabs and newlines stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_control = |character: char| {
        let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        reorders_text || character.is_control() && !matches!(character, '\t' | '\n')
    };
    let is_plain = |byte: u8| (0x20..0x7f).contains(&byte) | (byte == b'\t') | (byte == b'\n');
    if text.bytes().fold(true, |plain, byte| plain & is_plain(byte)) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in decode(&without_colour(text.as_bytes())).chars() {
        if is_control(character) { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    shown.into()
}

/// At most `width` characters of the first line, with an ellipsis where something was cut.
pub fn clip(text: &str, width: usize) -> Cow<'_, str> {
    shorten(text.lines().next().unwrap_or_default(), width)
}

/// At most `width` characters, with an ellipsis where something was cut.
pub fn shorten(text: &str, width: usize) -> Cow<'_, str> {
    if text.len() <= width {
        return text.into();
    }
    let mut starts = text.char_indices().map(|(at, _)| at).skip(width.saturating_sub(1));
    match (starts.next(), starts.next()) {
        (Some(cut), Some(_)) => format!("{}…", &text[..cut]).into(),
        _ => text.into(),
    }
}

/// `14203` as `14,203`.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 record`, `2 records`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(most).map(|name| name.as_ref().to_owned()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn contains(haystack: &[u8], needle: &[u8]) -> bool {
    // Setting up the vector search costs more than a few hundred bytes take to search without it.
    match needle.first() {
        Some(&first) if haystack.len() <= 512 => {
            memchr::memchr_iter(first, haystack).any(|at| haystack[at..].starts_with(needle))
        }
        _ => memchr::memmem::find(haystack, needle).is_some(),
    }
}

/// As `==`. glibc's vector code stalls for hundreds of cycles on the dangling address of a slice that was never set.
#[inline]
pub fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && (a.is_empty() || a == b)
}

/// At most the first `length` bytes.
pub fn front(bytes: &[u8], length: usize) -> &[u8] {
    &bytes[..bytes.len().min(length)]
}

/// Declares a regular expression that is compiled on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a built-in pattern is valid"));
        &*COMPILED
    }};
}
pub(crate) use regex;

/// The same for bytes.
macro_rules! bytes_regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::bytes::Regex> =
            std::sync::LazyLock::new(|| regex::bytes::Regex::new($pattern).expect("a built-in pattern is valid"));
        &*COMPILED
    }};
}
pub(crate) use bytes_regex;

/// The same for a long list of phrases that is only asked whether it matches. Seeking its fixed parts would take
/// longer to prepare than it saves on the short texts that it judges.
macro_rules! phrases {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex_automata::meta::Regex> =
            std::sync::LazyLock::new(|| $crate::base::text::without_prefilter($pattern));
        &*COMPILED
    }};
}
pub(crate) use phrases;

pub fn without_prefilter(pattern: &str) -> regex_automata::meta::Regex {
    use regex_automata::{meta, util::syntax};
    let config = meta::Config::new().auto_prefilter(false).onepass(false).backtrack(false).utf8_empty(false);
    let built = meta::Builder::new().configure(config).syntax(syntax::Config::new().utf8(false)).build(pattern);
    built.expect("a built-in pattern is valid")
}
