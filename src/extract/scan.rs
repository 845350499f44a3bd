//! Finds the shape of a UUID, four dashes five bytes apart, in a whole block at once.
//!
//! The digits are not checked: the index may name a block too many, since every query confirms in the text.

pub const UUID_LENGTH: usize = 36;
const FIRST_DASH: usize = 8;
const CHUNK: usize = 64;

/// Calls `found` with the start of everything shaped like a UUID, in order.
#[inline]
pub fn uuid_shapes(bytes: &[u8], found: impl FnMut(usize)) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") {
        #[allow(unsafe_code)]
        // SAFETY: the features that the function is compiled for were just found on this processor.
        return unsafe { avx2::uuid_shapes(bytes, found) };
    }
    portable(bytes, found);
}

/// The same without vector instructions: eight bytes at a time in a 64-bit word.
pub fn portable(bytes: &[u8], found: impl FnMut(usize)) {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let dashes = |chunk: &[u8; CHUNK]| {
        chunk.as_chunks::<8>().0.iter().rev().fold(0, |mask, word| {
            let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(b'-'));
            let equal = !(((differences & (ONES * 0x7f)) + ONES * 0x7f) | differences) & (ONES * 0x80);
            mask << 8 | (equal >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
        })
    };
    search(bytes, dashes, found);
}

/// `dashes` gives one bit for each byte of a chunk. A shape can reach into the next chunk's bits.
#[inline(always)]
fn search(bytes: &[u8], dashes: impl Fn(&[u8; CHUNK]) -> u64, mut found: impl FnMut(usize)) {
    let (chunks, rest) = bytes.as_chunks::<CHUNK>();
    let mut tail = [0; CHUNK];
    tail[..rest.len()].copy_from_slice(rest);
    let mut current = dashes(chunks.first().unwrap_or(&tail));
    for index in 0..=chunks.len() {
        let next = match chunks.get(index + 1) {
            Some(chunk) => dashes(chunk),
            None if index < chunks.len() => dashes(&tail),
            None => 0,
        };
        let shifted = |by: u32| current >> by | next << (64 - by);
        let mut shapes = current & shifted(5) & shifted(10) & shifted(15);
        while shapes != 0 {
            let dash = index * CHUNK + shapes.trailing_zeros() as usize;
            if dash >= FIRST_DASH && dash - FIRST_DASH + UUID_LENGTH <= bytes.len() {
                found(dash - FIRST_DASH);
            }
            shapes &= shapes - 1;
        }
        current = next;
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2 {
    use std::arch::x86_64::{__m256i, _mm256_cmpeq_epi8, _mm256_loadu_si256, _mm256_movemask_epi8, _mm256_set1_epi8};

    #[target_feature(enable = "avx2,bmi1")]
    pub fn uuid_shapes(bytes: &[u8], found: impl FnMut(usize)) {
        let dash = _mm256_set1_epi8(b'-' as i8);
        let dashes = |chunk: &[u8; super::CHUNK]| {
            let halves = chunk.as_ptr().cast::<__m256i>();
            // SAFETY: the chunk is 64 bytes long, and these loads need no alignment.
            let (low, high) = unsafe { (_mm256_loadu_si256(halves), _mm256_loadu_si256(halves.add(1))) };
            let bits = |half| u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(half, dash)) as u32);
            bits(low) | bits(high) << 32
        };
        super::search(bytes, dashes, found);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]
        #[test]
        fn both_paths_find_what_a_byte_by_byte_search_finds(
            bytes in prop::collection::vec(prop::sample::select(&b"---a,.\xad\x00"[..]), 0..300)
        ) {
            let is_shape = |start: &usize| [8, 13, 18, 23].iter().all(|dash| bytes[start + dash] == b'-');
            let expected: Vec<usize> = (0..bytes.len().saturating_sub(35)).filter(is_shape).collect();
            let (mut chosen, mut portable) = (Vec::new(), Vec::new());
            super::uuid_shapes(&bytes, |start| chosen.push(start));
            super::portable(&bytes, |start| portable.push(start));
            prop_assert_eq!(&chosen, &expected);
            prop_assert_eq!(&portable, &expected);
        }
    }
}
