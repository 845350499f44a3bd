//! Has this message been masked before? Most warnings differ from an earlier one only in their digits.

use std::ops::Range;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::mask;

/// Where so many messages in a row are new, as those with UUIDs are, remembering them costs more than it saves.
const MOST_MISSES_IN_A_ROW: u32 = 48;

struct Masked {
    message: Box<[u8]>,
    /// The words whose digits can change the template.
    telling_words: Vec<Range<usize>>,
    template: Box<[u8]>,
}

impl Masked {
    fn also_fits(&self, message: &[u8]) -> bool {
        self.telling_words.iter().all(|word| message.get(word.clone()) == self.message.get(word.clone()))
    }
}

#[derive(Default)]
pub struct MaskMemory {
    /// By the hash of the message with each digit made a zero.
    by_shape: HashMap<u64, Masked>,
    shape: Vec<u8>,
    misses_in_a_row: u32,
}

impl MaskMemory {
    /// Does what `mask::text` does.
    pub fn text(&mut self, message: &[u8], limit: usize, out: &mut Vec<u8>) {
        if self.misses_in_a_row > MOST_MISSES_IN_A_ROW {
            return mask::text(message, limit, out);
        }
        let message = crate::base::text::front(message, mask::READ_BYTES);
        self.shape.clear();
        self.shape.extend(message.iter().map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte }));
        let shape = xxh3_64_with_seed(&self.shape, limit as u64);
        if let Some(known) = self.by_shape.get(&shape).filter(|known| known.also_fits(message)) {
            self.misses_in_a_row = 0;
            return out.extend_from_slice(&known.template);
        }
        self.misses_in_a_row += 1;
        let start = out.len();
        let telling_words = mask::text_with_telling_words(message, limit, out);
        self.by_shape.insert(shape, Masked { message: message.into(), telling_words, template: out[start..].into() });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::checks::properties::seeded(256))]
        #[test]
        fn a_remembered_template_equals_a_fresh_one(
            words in prop::collection::vec(
                prop::sample::select(&["status ", "#", "### ", "k#s ", "v#beta#x ", "apps.example.k#s.io ", "utf-# ", "pod ", "'a#' ", "="][..]),
                1..8,
            ),
            digits in prop::collection::vec("[189]", 2..6),
        ) {
            let mut memory = MaskMemory::default();
            for message in digits.iter().map(|digit| words.concat().replace('#', digit)) {
                let (mut remembered, mut fresh) = (Vec::new(), Vec::new());
                memory.text(message.as_bytes(), 80, &mut remembered);
                mask::text(message.as_bytes(), 80, &mut fresh);
                prop_assert_eq!(remembered, fresh, "{}", message);
            }
        }
    }
}
