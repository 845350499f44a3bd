//! Undoes one layer of escaping, and remembers where each byte came from.

use std::borrow::Cow;
use std::ops::Range;

pub struct Unescaped<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// The offset in the original of each byte and of the end. Empty for the original itself.
    origins: Vec<u32>,
}

impl<'a> Unescaped<'a> {
    pub fn of(original: &'a [u8]) -> Self {
        Self { bytes: original.into(), origins: Vec::new() }
    }

    fn origin(&self, at: usize) -> usize {
        self.origins.get(at).map_or(at, |&origin| origin as usize)
    }

    pub fn in_original(&self, part: Range<usize>) -> Range<usize> {
        self.origin(part.start)..self.origin(part.end)
    }

    /// `None` if nothing is escaped.
    pub fn deeper(&self) -> Option<Self> {
        let may_escape = |at: &usize| matches!(self.bytes[*at], b'\\' | b'%' | b'&' | b'#');
        (0..self.bytes.len()).filter(may_escape).find_map(|at| escape(&self.bytes[at..]))?;
        let (mut bytes, mut origins, mut at) =
            (Vec::with_capacity(self.bytes.len()), Vec::with_capacity(self.bytes.len()), 0);
        while at < self.bytes.len() {
            let (byte, length) = escape(&self.bytes[at..]).unwrap_or((self.bytes[at], 1));
            bytes.push(byte);
            origins.push(self.origin(at) as u32);
            at += length;
        }
        origins.push(self.origin(at) as u32);
        Some(Self { bytes: bytes.into(), origins })
    }
}

/// The byte that `text` starts with an escape for, and the escape's length.
#[inline]
pub fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let number =
        |digits: &[u8], radix| u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok().filter(u8::is_ascii);
    match text {
        [b'\\', byte @ (b'\\' | b'"' | b'\'' | b'/'), ..] => Some((*byte, 2)),
        [b'\\', b'n', ..] => Some((b'\n', 2)),
        [b'\\', b't' | b'r', ..] => Some((b' ', 2)),
        [b'\\', b'u', b'0', b'0', high, low, ..] => Some((number(&[*high, *low], 16)?, 6)),
        [b'\\', b'x', high, low, ..] => Some((number(&[*high, *low], 16)?, 4)),
        [b'%', high, low, ..] => Some((number(&[*high, *low], 16)?, 3)),
        [b'#', b'0', b'1', last @ (b'1' | b'2'), ..] => Some((number(&[b'1', *last], 8)?, 4)),
        [b'&', rest @ ..] => {
            let entities = [
                ("quot;", b'"'),
                ("#34;", b'"'),
                ("#39;", b'\''),
                ("apos;", b'\''),
                ("lt;", b'<'),
                ("gt;", b'>'),
                ("amp;", b'&'),
            ];
            entities
                .into_iter()
                .find(|(name, _)| rest.starts_with(name.as_bytes()))
                .map(|(name, byte)| (byte, name.len() + 1))
        }
        _ => None,
    }
}
