//! `key=value` pairs, as logfmt, structured klog and auditd write them.

use std::borrow::Cow;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while1};
use nom::combinator::eof;

use super::grammar::{Step, blanks, quoted, read};

pub struct Pair<'a> {
    pub key: &'a [u8],
    /// Without its quotes, and with its escapes left in.
    pub value: &'a [u8],
    pub is_quoted: bool,
}

impl<'a> Pair<'a> {
    /// klog goes on with such a value on the lines below.
    pub fn opens_block(&self) -> bool {
        !self.is_quoted && self.value == b"<"
    }

    pub fn unescaped(&self) -> Cow<'a, [u8]> {
        if self.is_quoted { unescape(self.value) } else { self.value.into() }
    }
}

/// The inside of a quoted string. Go's escapes are JSON's, but for `\x`, which is left as it is.
pub fn unescape(quoted: &[u8]) -> Cow<'_, [u8]> {
    let has_escapes = memchr::memchr(b'\\', quoted).is_some();
    let plain = has_escapes.then(|| serde_json::from_slice::<String>(&[b"\"", quoted, b"\""].concat()).ok());
    plain.flatten().map_or(quoted.into(), |plain| plain.into_bytes().into())
}

/// A Go struct or list, which may hold spaces.
fn nested(input: &[u8]) -> Step<'_, &[u8]> {
    let mut depth = 0;
    let closes = |byte: &u8| {
        depth += i32::from(matches!(byte, b'{' | b'[')) - i32::from(matches!(byte, b'}' | b']'));
        depth == 0
    };
    let end = matches!(input.first(), Some(b'{' | b'[')).then(|| input.iter().position(closes)).flatten();
    let (value, rest) = input.split_at(end.ok_or(nom::Err::Error(()))? + 1);
    alt((tag(" "), eof)).parse_complete(rest).map(|_| (rest, value))
}

/// One pair, and the spaces after it.
pub fn pair(input: &[u8]) -> Step<'_, Pair<'_>> {
    let key = take_while1(|byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'@' | b'/'));
    let bare = alt((nested, take_till(|byte| byte == b' ')));
    let value = alt((quoted.map(|value| (value, true)), bare.map(|value| (value, false))));
    (key, tag("="), value, blanks)
        .map(|(key, _, (value, is_quoted), _)| Pair { key, value, is_quoted })
        .parse_complete(input)
}

/// The pairs that `text` starts with.
pub fn leading(mut text: &[u8]) -> impl Iterator<Item = Pair<'_>> {
    std::iter::from_fn(move || {
        let found;
        (text, found) = read(text, pair)?;
        Some(found)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_may_be_bare_quoted_nested_or_empty() {
        let pairs = super::leading(br#"a=1 b="x \"y\"" c={d:[1 2]} e= f=[::1]:80 words g=2"#);
        let found: Vec<_> =
            pairs.map(|pair| String::from_utf8([pair.key, b":", &pair.unescaped()].concat()).unwrap()).collect();
        assert_eq!(found, ["a:1", "b:x \"y\"", "c:{d:[1 2]}", "e:", "f:[::1]:80"]);
    }
}
