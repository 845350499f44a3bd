//! What do the lines of one routine message share? Far cheaper than a signature, so every record can have one.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

/// So many plain words tell one message from another.
const WORDS: u32 = 12;
const READ_BYTES: usize = 200;
const CHUNK: usize = 64;

#[derive(Debug, PartialEq, Eq)]
pub struct Shape {
    /// Of the line's first plain words.
    pub hash: u32,
    /// How much of the line they take.
    pub bytes: usize,
}

/// The bytes of words in a chunk, and the gaps that end a plain one: a word of letters alone, not all of them hex digits.
#[inline(always)]
fn words_and_plain_ends<S: Simd>(chunk: u8x64<S>) -> (u64, u64) {
    let in_alphabet = (chunk | 0x20) - b'a';
    let (letters, hex) = (in_alphabet.simd_lt(26) | chunk.simd_eq(b'_'), in_alphabet.simd_lt(6));
    let of_names = chunk.simd_eq(b'-') | chunk.simd_eq(b'/') | chunk.simd_eq(b'@') | chunk.simd_gt(0x7f);
    let (letters, variable) = (letters.to_bitmask(), (of_names | (chunk - b'0').simd_lt(10)).to_bitmask());
    let words = letters | variable;
    // Adding any of a word's bits to them all carries into the gap after it.
    let ends_of_those_with = |class: u64| words.wrapping_add(class) & !words;
    (words, ends_of_those_with(letters & !hex.to_bitmask()) & !ends_of_those_with(variable))
}

#[inline(always)]
fn search<S: Simd>(simd: S, line: &[u8]) -> Shape {
    let mut padded = [b' '; READ_BYTES + CHUNK + 8];
    padded[..line.len()].copy_from_slice(line);
    // The last word of a line that was cut may be part of a name.
    padded[READ_BYTES] = b'0';
    let eight_at = |at: usize| u64::from_le_bytes(*padded[at..].first_chunk().unwrap_or(&[0; 8]));
    let (mut hash, mut count, mut at) = (0_u64, 0, 0);
    let shape =
        |hash: u64, bytes: usize| Shape { hash: (hash >> 32) as u32 ^ hash as u32, bytes: bytes.min(line.len()) };
    while let Some(chunk) = padded[at..].first_chunk().filter(|_| at < line.len()) {
        let (words, mut ends) = words_and_plain_ends(u8x64::load_array_ref(simd, chunk));
        // The rest of a word that is longer than a chunk.
        ends &= if at > 0 && padded[at - 1].is_ascii_alphanumeric() { !words.wrapping_add(1) } else { u64::MAX };
        while ends != 0 {
            let end = ends.trailing_zeros() as usize;
            let length = (words << (CHUNK - end)).leading_ones() as usize;
            let (start, kept) = (at + end - length, length.min(8));
            let [head, tail] = [start, start + length - kept].map(|at| eight_at(at) << (64 - 8 * kept));
            let word = head ^ tail.rotate_left(13);
            hash = (hash ^ word ^ length as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
            (count, ends) = (count + 1, ends & (ends - 1));
            if count == WORDS {
                return shape(hash, at + end + 1);
            }
        }
        at += CHUNK - words.leading_ones() as usize % CHUNK;
    }
    shape(hash, line.len())
}

#[inline]
pub fn of(line: &[u8]) -> Shape {
    dispatch!(Level::new(), simd => search(simd, crate::base::text::front(line, READ_BYTES)))
}

/// The plain words that every line of its shape has, the longest first.
pub fn words(line: &[u8]) -> Vec<&[u8]> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-/@".contains(byte) || !byte.is_ascii();
    let is_plain = |word: &&[u8]| word.iter().all(u8::is_ascii_alphabetic) && !word.iter().all(u8::is_ascii_hexdigit);
    let bytes = of(line).bytes;
    let mut words = line[..bytes].split(|byte| !is_in_word(byte));
    // The last one may have been cut.
    let last = words.next_back().filter(|_| bytes == line.len());
    let mut words: Vec<&[u8]> = words.chain(last).filter(is_plain).collect();
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    fn hash(line: &str) -> u32 {
        super::of(line.as_bytes()).hash
    }

    #[test]
    fn names_and_numbers_leave_the_shape_alone_and_words_change_it() {
        assert_eq!(
            hash("lease 10.0.0.7 to fa:16:3e:ab for web-1"),
            hash("lease 10.1.22.17 to fa:16:3e:07 for db-main")
        );
        assert_ne!(hash("web-1 is up"), hash("web-1 is down"));
        assert_ne!(hash("authentication"), hash("authenticators"));
    }

    #[test]
    fn the_words_to_search_for_are_those_that_no_line_of_the_shape_can_lack() {
        let words = |line: &'static str| super::words(line.as_bytes());
        assert_eq!(
            words("cannot lease 10.0.0.7 to warehouse-main or deadbeefcafe"),
            [&b"cannot"[..], b"lease", b"to", b"or"]
        );
        assert!(words("web-1 10.0.0.7").is_empty());
    }

    proptest! {
        #![proptest_config(crate::checks::properties::seeded(512))]
        #[test]
        fn a_shape_is_that_of_the_plain_words_wherever_they_stand(
            parts in prop::collection::vec(("[g-z_]{1,11}", "[a-z]{0,9}[0-9/@-][a-z0-9]{0,9}", "[ :=.]{1,3}"), 0..6),
        ) {
            let line: String = parts.iter().map(|(word, name, gap)| format!("{name}{gap}{word} ")).collect();
            let plain: Vec<&str> = parts.iter().map(|(word, ..)| word.as_str()).collect();
            prop_assert_eq!(hash(&line), hash(&plain.join(" ")));
        }
    }
}
