//! The one vectorised pass over a block: it finds the newlines, and everything with the shape of a UUID.
//!
//! That shape is four dashes five bytes apart. The digits are not checked: the index may name a block too many, since
//! every query confirms in the text.

use crate::text::{ESCAPE, NO_BREAK_SPACE};

pub const UUID_LENGTH: usize = 36;
const FIRST_DASH: usize = 8;
const CHUNK: usize = 64;

/// One bit for each byte of a chunk.
#[derive(Clone, Copy, Default)]
struct Bits {
    dashes: u64,
    newlines: u64,
    /// Not zero if there is a NUL, an escape character or a byte of a no-break space.
    controls: u64,
}

/// Calls `uuid` with the start of each UUID shape and `newline` with the offset of each newline, both in order.
/// Returns whether the bytes are free of NULs, escape characters and no-break spaces.
#[inline]
pub fn survey(bytes: &[u8], uuid: impl FnMut(usize), newline: impl FnMut(usize)) -> bool {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") {
        #[allow(unsafe_code)]
        // SAFETY: the features that the function is compiled for were just found on this processor.
        return unsafe { avx2::survey(bytes, uuid, newline) };
    }
    portable(bytes, uuid, newline)
}

/// The same without vector instructions: eight bytes at a time in a 64-bit word.
pub fn portable(bytes: &[u8], uuid: impl FnMut(usize), newline: impl FnMut(usize)) -> bool {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let bits = |chunk: &[u8; CHUNK]| {
        chunk.as_chunks::<8>().0.iter().rev().fold(Bits::default(), |bits, word| {
            let high_bits_of = |byte: u8| {
                let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
                !(((differences & (ONES * 0x7f)) + ONES * 0x7f) | differences) & (ONES * 0x80)
            };
            let gathered = |byte: u8| (high_bits_of(byte) >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            Bits {
                dashes: bits.dashes << 8 | gathered(b'-'),
                newlines: bits.newlines << 8 | gathered(b'\n'),
                controls: bits.controls | high_bits_of(0) | high_bits_of(ESCAPE) | high_bits_of(NO_BREAK_SPACE),
            }
        })
    };
    search(bytes, bits, uuid, newline)
}

#[inline(always)]
fn search(
    bytes: &[u8],
    bits: impl Fn(&[u8; CHUNK]) -> Bits,
    mut uuid: impl FnMut(usize),
    mut newline: impl FnMut(usize),
) -> bool {
    let (chunks, rest) = bytes.as_chunks::<CHUNK>();
    let mut tail = [b' '; CHUNK];
    tail[..rest.len()].copy_from_slice(rest);
    let (mut earlier_dashes, mut controls) = (0, 0);
    for index in 0..=chunks.len() {
        let (current, start) = (bits(chunks.get(index).unwrap_or(&tail)), index * CHUNK);
        controls |= current.controls;
        // A shape is found at its last dash, and its others may be in the chunk before.
        let shifted = |by: u32| current.dashes << by | earlier_dashes >> (64 - by);
        let mut shapes = current.dashes & shifted(5) & shifted(10) & shifted(15);
        while shapes != 0 {
            let found = (start + shapes.trailing_zeros() as usize).checked_sub(FIRST_DASH + 15);
            if let Some(found) = found.filter(|found| found + UUID_LENGTH <= bytes.len()) {
                uuid(found);
            }
            shapes &= shapes - 1;
        }
        let mut newlines = current.newlines;
        while newlines != 0 {
            newline(start + newlines.trailing_zeros() as usize);
            newlines &= newlines - 1;
        }
        earlier_dashes = current.dashes;
    }
    controls == 0
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2 {
    use std::arch::x86_64::{
        __m256i, _MM_HINT_T1, _mm_prefetch, _mm256_cmpeq_epi8, _mm256_loadu_si256, _mm256_movemask_epi8,
        _mm256_or_si256, _mm256_set1_epi8,
    };

    use super::{Bits, CHUNK, ESCAPE, NO_BREAK_SPACE};

    /// The processor's own prefetching stops at the end of each page.
    const PREFETCH_DISTANCE: usize = 4096;

    #[target_feature(enable = "avx2,bmi1")]
    pub fn survey(bytes: &[u8], uuid: impl FnMut(usize), newline: impl FnMut(usize)) -> bool {
        let bits = |chunk: &[u8; CHUNK]| {
            _mm_prefetch::<_MM_HINT_T1>(chunk.as_ptr().wrapping_add(PREFETCH_DISTANCE).cast());
            let halves = chunk.as_ptr().cast::<__m256i>();
            // SAFETY: the chunk is 64 bytes long, and these loads need no alignment.
            let (low, high) = unsafe { (_mm256_loadu_si256(halves), _mm256_loadu_si256(halves.add(1))) };
            let equal = |half, byte: u8| _mm256_cmpeq_epi8(half, _mm256_set1_epi8(byte as i8));
            let mask = |half| u64::from(_mm256_movemask_epi8(half) as u32);
            let both = |byte| mask(equal(low, byte)) | mask(equal(high, byte)) << 32;
            let either = |byte| _mm256_or_si256(equal(low, byte), equal(high, byte));
            let controls = _mm256_or_si256(either(0), _mm256_or_si256(either(ESCAPE), either(NO_BREAK_SPACE)));
            Bits { dashes: both(b'-'), newlines: both(b'\n'), controls: mask(controls) }
        };
        super::search(bytes, bits, uuid, newline)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]
        #[test]
        fn both_paths_find_what_a_byte_by_byte_search_finds(
            mut bytes in prop::collection::vec(prop::sample::select(&b"----a,.\n\xad\x8a"[..]), 0..300),
            control in prop::option::of((any::<prop::sample::Index>(), prop::sample::select(&b"\0\x1b\xa0"[..]))),
        ) {
            if let Some((at, control)) = control {
                bytes.insert(at.index(bytes.len() + 1), control);
            }
            let is_shape = |start: &usize| [8, 13, 18, 23].iter().all(|dash| bytes[start + dash] == b'-');
            let uuids: Vec<usize> = (0..bytes.len().saturating_sub(35)).filter(is_shape).collect();
            let newlines: Vec<usize> = (0..bytes.len()).filter(|&at| bytes[at] == b'\n').collect();
            let expected = (uuids, newlines, control.is_none());
            let (mut chosen, mut portable) = ((vec![], vec![], false), (vec![], vec![], false));
            chosen.2 = super::survey(&bytes, |at| chosen.0.push(at), |at| chosen.1.push(at));
            portable.2 = super::portable(&bytes, |at| portable.0.push(at), |at| portable.1.push(at));
            prop_assert_eq!(&chosen, &expected);
            prop_assert_eq!(&portable, &expected);
        }
    }
}
