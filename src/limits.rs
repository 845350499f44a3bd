//! The size caps, in one place. docs/limits.md explains them to users.

use crate::model::notice::Cap;

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;

/// Small enough to stay in a core's L2 cache between passes, large enough to keep the index small.
pub const BLOCK_BYTES: usize = 256 * KIB;
/// A longer line or record is split. Raising it raises the memory that each worker may hold.
pub const RECORD_BYTES: usize = 16 * MIB;
/// How much of a member's start decides what it is.
pub const SAMPLE_BYTES: usize = 256 * KIB;
/// A larger file is never taken for a pasted ticket, since repair reads it as one block.
pub const TICKET_BYTES: usize = 4 * MIB;

pub const ARCHIVE_DEPTH: usize = 8;
pub const MEMBERS: usize = 1_000_000;
pub const NAME_BYTES: usize = 4 * KIB;
pub const XZ_DICTIONARY_BYTES: u64 = 256 * MIB as u64;
/// The most that `zstd --long` writes. Only the part of it that a file fills is ever touched.
pub const ZSTD_WINDOW_BYTES: u64 = 2 << 30;
/// Compressed data may always expand to this size, and beyond it by `EXPANSION_RATIO`.
pub const EXPANSION_FREE_BYTES: u64 = 1 << 30;
pub const EXPANSION_RATIO: u64 = 1_000;

/// Beyond this many signatures, each source may add only `SIGNATURES_PER_SOURCE` more, up to twice the number.
pub const SIGNATURES: usize = 10_000;
pub const SIGNATURES_PER_SOURCE: usize = 200;
/// Records that the merge holds in memory before it moves them to a temporary file.
pub const MERGE_BYTES: usize = 128 * MIB;
/// The groups that `stats` holds in memory before it moves them to a temporary file.
pub const GROUPS_BYTES: usize = 64 * MIB;
pub const PAGE_BYTES: usize = 10_000_000;
pub const CACHE_BYTES: u64 = 20 << 30;

pub const SHOWN_GROUPS: Cap = Cap::new(40, "only the largest {most} of {all} groups are listed; --limit N lists more");
pub const LISTED_GROUPS: Cap =
    Cap::new(100_000, "only the largest {most} of {all} groups are listed; --limit N lists more");
