//! The one vectorised pass over a block: it finds the newlines, and everything with the shape of a UUID.
//!
//! That shape is four dashes five bytes apart. The digits are not checked: the index may name a block too many, since
//! every query confirms in the text.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::base::text::{ESCAPE, NO_BREAK_SPACE};

pub const UUID_LENGTH: usize = 36;
const LAST_DASH: usize = 23;
const CHUNK: usize = 64;
/// The processor's own prefetching stops at the end of each page.
const PREFETCH_DISTANCE: usize = 4096;

/// Calls `uuid` with the start of each UUID shape and `newline` with the offset of each newline, both in order.
/// Returns whether the bytes are free of NULs, escape characters and no-break spaces.
#[inline]
pub fn survey(bytes: &[u8], uuid: impl FnMut(usize), newline: impl FnMut(usize)) -> bool {
    dispatch!(Level::new(), simd => search(simd, bytes, uuid, newline))
}

#[inline(always)]
fn search<S: Simd>(simd: S, bytes: &[u8], mut uuid: impl FnMut(usize), mut newline: impl FnMut(usize)) -> bool {
    let (chunks, rest) = bytes.as_chunks::<CHUNK>();
    let mut tail = [b' '; CHUNK];
    tail[..rest.len()].copy_from_slice(rest);
    let (mut earlier_dashes, mut has_controls) = (0, false);
    for index in 0..=chunks.len() {
        let (chunk, start) = (u8x64::load_array_ref(simd, chunks.get(index).unwrap_or(&tail)), index * CHUNK);
        prefetch(bytes.as_ptr().wrapping_add(start + PREFETCH_DISTANCE));
        has_controls |= (chunk.simd_eq(0) | chunk.simd_eq(ESCAPE) | chunk.simd_eq(NO_BREAK_SPACE)).any_true();
        let dashes = chunk.simd_eq(b'-').to_bitmask();
        // A shape is found at its last dash, and its others may be in the chunk before.
        let shifted = |by: u32| dashes << by | earlier_dashes >> (64 - by);
        let mut shapes = dashes & shifted(5) & shifted(10) & shifted(15);
        while shapes != 0 {
            let found = (start + shapes.trailing_zeros() as usize).checked_sub(LAST_DASH);
            if let Some(found) = found.filter(|found| found + UUID_LENGTH <= bytes.len()) {
                uuid(found);
            }
            shapes &= shapes - 1;
        }
        let mut newlines = chunk.simd_eq(b'\n').to_bitmask();
        while newlines != 0 {
            newline(start + newlines.trailing_zeros() as usize);
            newlines &= newlines - 1;
        }
        earlier_dashes = dashes;
    }
    !has_controls
}

/// It fetches ahead, which `memchr` does not, and so leaves the bytes in the processor's cache for a search that follows.
pub fn count_newlines(bytes: &[u8]) -> u32 {
    let (chunks, rest) = bytes.as_chunks::<CHUNK>();
    let in_chunks = dispatch!(Level::new(), simd => {
        let mut count = 0;
        for chunk in chunks {
            prefetch(chunk.as_ptr().wrapping_add(PREFETCH_DISTANCE));
            count += u8x64::load_array_ref(simd, chunk).simd_eq(b'\n').to_bitmask().count_ones();
        }
        count
    });
    in_chunks + memchr::memchr_iter(b'\n', rest).count() as u32
}

/// A hint that changes no result, and so is simply left out on other processors.
#[inline(always)]
#[allow(unsafe_code)]
fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it does not fault on any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::checks::properties::seeded(512))]
        #[test]
        fn each_instruction_set_finds_what_a_byte_by_byte_search_finds(
            mut bytes in prop::collection::vec(prop::sample::select(&b"----a,.\n\xad\x8a"[..]), 0..300),
            control in prop::option::of((any::<prop::sample::Index>(), prop::sample::select(&b"\0\x1b\xa0"[..]))),
        ) {
            if let Some((at, control)) = control {
                bytes.insert(at.index(bytes.len() + 1), control);
            }
            let is_shape = |start: &usize| [8, 13, 18, 23].iter().all(|dash| bytes[start + dash] == b'-');
            let uuids: Vec<usize> = (0..bytes.len().saturating_sub(35)).filter(is_shape).collect();
            let newlines: Vec<usize> = (0..bytes.len()).filter(|&at| bytes[at] == b'\n').collect();
            prop_assert_eq!(super::count_newlines(&bytes) as usize, newlines.len());
            let expected = (uuids, newlines, control.is_none());
            let (mut chosen, mut baseline) = ((vec![], vec![], false), (vec![], vec![], false));
            chosen.2 = super::survey(&bytes, |at| chosen.0.push(at), |at| chosen.1.push(at));
            baseline.2 = fearless_simd::dispatch!(fearless_simd::Level::baseline(), simd => {
                super::search(simd, &bytes, |at| baseline.0.push(at), |at| baseline.1.push(at))
            });
            prop_assert_eq!(&chosen, &expected);
            prop_assert_eq!(&baseline, &expected);
        }
    }
}
