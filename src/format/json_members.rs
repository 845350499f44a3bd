//! Where do the keys and values of a JSON object stand? Found 64 bytes at a time, without reading the values.
//!
//! Only the object's own level is checked. Whoever needs a value parses it, and finds out then if it is broken.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

const CHUNK: usize = 64;
/// With this bit set, a square bracket equals its curly one.
const CURLY_BIT: u8 = b'{' - b'[';

/// Calls `member` with each key, without its quotes, and its value as written. `None` if the text is no object.
pub fn for_each<'a>(json: &'a str, mut member: impl FnMut(&'a str, &'a str)) -> Option<()> {
    let json = json.trim_ascii();
    (json.starts_with('{') && json.ends_with('}')).then_some(())?;
    dispatch!(Level::new(), simd => split(simd, json, &mut member))
}

/// Follows the strings of a text from one chunk to the next.
#[derive(Default)]
struct Strings {
    is_open: bool,
    starts_escaped: bool,
}

impl Strings {
    /// One bit for each byte of the chunk that lies inside a string.
    #[inline(always)]
    fn inside(&mut self, quotes: u64, backslashes: u64) -> u64 {
        let mut escaped = u64::from(std::mem::take(&mut self.starts_escaped));
        let mut escapes = backslashes & !escaped;
        while escapes != 0 {
            let escape = 1 << escapes.trailing_zeros();
            self.starts_escaped = escape == 1 << (CHUNK - 1);
            escaped |= escape << 1;
            escapes &= !(escape | escape << 1);
        }
        let odd_quotes_so_far = [1, 2, 4, 8, 16, 32].iter().fold(quotes & !escaped, |bits, by| bits ^ bits << by);
        let inside = if self.is_open { !odd_quotes_so_far } else { odd_quotes_so_far };
        self.is_open = inside >> (CHUNK - 1) == 1;
        inside
    }
}

#[inline(always)]
fn split<'a, S: Simd>(simd: S, json: &'a str, member: &mut impl FnMut(&'a str, &'a str)) -> Option<()> {
    let (chunks, rest) = json.as_bytes().as_chunks::<CHUNK>();
    let mut tail = [b' '; CHUNK];
    tail[..rest.len()].copy_from_slice(rest);
    let (mut strings, mut depth, mut start, mut key) = (Strings::default(), 0, 1, None);
    for index in 0..=chunks.len() {
        let bytes = u8x64::load_array_ref(simd, chunks.get(index).unwrap_or(&tail));
        let outside = !strings.inside(bytes.simd_eq(b'"').to_bitmask(), bytes.simd_eq(b'\\').to_bitmask());
        let curled = bytes | CURLY_BIT;
        let (opens, closes) = (curled.simd_eq(b'{').to_bitmask(), curled.simd_eq(b'}').to_bitmask());
        let separators = (bytes.simd_eq(b',') | bytes.simd_eq(b':')).to_bitmask();
        let mut unread = outside;
        loop {
            let marks = unread & (opens | closes | if depth == 1 { separators } else { 0 });
            if marks == 0 {
                break;
            }
            let (bit, at) = (1 << marks.trailing_zeros(), index * CHUNK + marks.trailing_zeros() as usize);
            unread &= !(bit | (bit - 1));
            depth += i32::from(opens & bit != 0) - i32::from(closes & bit != 0);
            if separators & bit == 0 && depth > 0 {
                continue;
            }
            let before = json[std::mem::replace(&mut start, at + 1)..at].trim_ascii();
            match (json.as_bytes()[at], key.take()) {
                (b':', None) => key = Some(before.strip_prefix('"')?.strip_suffix('"')?),
                (b',' | b'}', Some(key)) if is_value(before) => member(key, before),
                (b'}', None) if json[1..at].trim_ascii().is_empty() => {}
                _ => return None,
            }
            if depth == 0 {
                return (start == json.len()).then_some(());
            }
        }
    }
    None
}

#[inline(always)]
fn is_value(text: &str) -> bool {
    match text.as_bytes() {
        [b'"', .., b'"'] | [b'{', .., b'}'] | [b'[', .., b']'] | b"true" | b"false" | b"null" => true,
        number @ [b'-' | b'0'..=b'9', ..] => {
            number.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E'))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    fn members(json: &str) -> Option<Vec<(&str, &str)>> {
        let mut members = Vec::new();
        super::for_each(json, |key, value| members.push((key, value))).map(|()| members)
    }

    fn value() -> impl Strategy<Value = Value> {
        let text = r#"[\\"{}\[\],: aé\n]{0,70}"#.prop_map(Value::from);
        prop_oneof![text, any::<i32>().prop_map(Value::from), Just(Value::Null)].prop_recursive(3, 12, 3, |inner| {
            let object = prop::collection::btree_map("[a-z:,]{0,9}", inner.clone(), 0..3).prop_map(Value::from_iter);
            prop_oneof![object, prop::collection::vec(inner, 0..3).prop_map(Value::from)]
        })
    }

    proptest! {
        #![proptest_config(crate::checks::properties::seeded(256))]
        #[test]
        fn it_finds_what_serde_json_wrote(object in prop::collection::btree_map("[a-z{:,]{0,9}", value(), 0..6)) {
            for json in [serde_json::to_string(&object).unwrap(), serde_json::to_string_pretty(&object).unwrap()] {
                let parse = |(key, value): (&str, &str)| (key.to_owned(), serde_json::from_str(value).unwrap());
                prop_assert_eq!(&members(&json).unwrap().into_iter().map(parse).collect::<std::collections::BTreeMap<_, Value>>(), &object);
            }
        }
    }

    #[test]
    fn other_text_in_braces_is_no_object() {
        for text in [
            "{Name:a}",
            "{'a': 1}",
            r#"{"a": True}"#,
            r#"{"a":1} {"b":2}"#,
            r#"{"a":"b}"#,
            r#"{"a":1,}"#,
            r#"{"a"}"#,
            "{[}",
        ] {
            assert_eq!(members(text), None, "{text}");
        }
    }
}
