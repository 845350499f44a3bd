//! The part of an index that every command loads: files, their members and blocks, with times as written.

use serde::{Deserialize, Serialize};

use super::pack::{Extent, PackInfo};
use crate::base::stamp::{Micros, Stamp, TimeBase};
use crate::bundle::listing::Identity;
use crate::bundle::{Damage, Entry, Link};
use crate::format::Reading;
use crate::format::day::DayBasis;
use crate::model::state::Naming;

pub const SKIPPED_AS_BINARY: &str = "binary";
pub const SKIPPED_AS_EMPTY: &str = "empty";

#[derive(Default, Serialize, Deserialize)]
pub struct Manifest {
    pub units: Vec<Unit>,
    pub packs: Vec<PackInfo>,
}

/// One file on disk, with all that came out of it. It is indexed again when it changes.
#[derive(Default, Serialize, Deserialize)]
pub struct Unit {
    pub name: std::sync::Arc<str>,
    pub identity: Identity,
    /// The name of the pack that its blocks refer to.
    pub pack: u64,
    /// For a plain log that may go on growing.
    pub growth: Option<Box<Growth>>,
    /// Boxed, so that handing them to the catalog copies none.
    #[allow(clippy::vec_box)]
    pub members: Vec<Box<Member>>,
    pub links: Vec<Link>,
    pub damage: Vec<Damage>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Growth {
    /// What indexing needs to go on from the last block, in the unit's own pack.
    pub checkpoint: Option<Extent>,
    /// The packs of the blocks that earlier runs indexed, each with the number of the block that follows its own.
    pub earlier_packs: Vec<(u64, u32)>,
}

impl Unit {
    fn earlier_packs(&self) -> impl Iterator<Item = (u64, u32)> {
        self.growth.iter().flat_map(|growth| &growth.earlier_packs).copied()
    }

    pub fn pack_of(&self, block: u32) -> u64 {
        self.earlier_packs().find(|&(_, end)| block < end).map_or(self.pack, |(pack, _)| pack)
    }

    pub fn packs(&self) -> impl Iterator<Item = u64> {
        self.earlier_packs().map(|(pack, _)| pack).chain([self.pack])
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Member {
    pub entry: Entry,
    pub skipped: Option<String>,
    pub reading: Reading,
    /// See `bundle::facts`.
    pub excerpt: Option<Vec<u8>>,
    pub is_journal: bool,
    /// It is one of several logs or documents that stand in one file.
    pub part: Option<Box<Part>>,
    /// Its start has bytes that are not UTF-8.
    pub is_other_encoding: bool,
    /// Decompressed.
    pub bytes: u64,
    pub lines: u64,
    pub records: u64,
    /// The one that most of its records have.
    pub format: String,
    /// Some records came through syslog or the journal, so other files may hold them too.
    pub has_system_records: bool,
    /// Some lines say which program wrote them, so the file has no one service.
    pub names_programs: bool,
    pub has_access_lines: bool,
    pub has_etcd_records: bool,
    /// The programs that its lines name, each with its number of records.
    pub programs: Vec<(Box<str>, u64)>,
    /// The program that its first lines are from, if it lies outside a machine's log folder, where people name files.
    pub signed_by: Option<Box<str>>,
    /// What its state says of the writers of other files.
    pub namings: Vec<Naming>,
    /// The hosts that its lines name, the most frequent first.
    pub hosts: Vec<LineHost>,
    pub clock: ClockNotes,
    pub blocks: Vec<Block>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Part {
    pub lines_before: u64,
    pub namespace: Option<String>,
    pub pod: Option<String>,
    pub container: Option<String>,
    /// The heading of a part that is no container's, such as `kubelet`.
    pub title: Option<String>,
}

impl Member {
    pub fn lines_before(&self) -> u64 {
        self.part.as_ref().map_or(0, |part| part.lines_before)
    }

    pub fn has_state(&self) -> bool {
        self.blocks.iter().any(|block| block.state.is_some())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LineHost {
    pub name: String,
    pub records: u64,
    pub first_line: u64,
    pub last_line: u64,
    /// A kubelet wrote under this name, so it is a node.
    pub has_kubelet: bool,
}

/// What a file says about its own clock. Year-less stamps count New Years from the start of the file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ClockNotes {
    pub implies_utc: bool,
    /// The first and the last stamp that has no zone.
    pub wall: Option<(Stamp, Stamp)>,
    /// A year-less stamp, and a stamp with a year from right beside it.
    pub year_anchor: Option<(Micros, Micros)>,
    /// A full date in the text of a message, or in a ticket's prose.
    pub mentioned_date: Option<Stamp>,
    /// Where the date of its lines came from, if they give only the time of day.
    pub day_basis: Option<DayBasis>,
    /// Where the wall clock steps back at night, as it does when summer time ends.
    pub steps_back: Vec<(u64, Stamp)>,
    /// A wrapper's zone-less stamp, and the UTC time that the program inside it wrote.
    pub wall_beside_utc: Option<(Stamp, Micros)>,
}

/// The earliest and latest stamp in each time base.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Ranges {
    bounds: [(Micros, Micros); 3],
    is_set: [bool; 3],
}

impl Ranges {
    #[inline]
    pub fn include(&mut self, Stamp { micros, time_base }: Stamp) {
        let (first, last) = &mut self.bounds[time_base as usize];
        let was_set = std::mem::replace(&mut self.is_set[time_base as usize], true);
        (*first, *last) = if was_set { (micros.min(*first), micros.max(*last)) } else { (micros, micros) };
    }

    pub fn has_yearless(&self) -> bool {
        self.is_set[TimeBase::Yearless as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = (Stamp, Stamp)> {
        let set =
            [TimeBase::Utc, TimeBase::Local, TimeBase::Yearless].into_iter().filter(|&base| self.is_set[base as usize]);
        set.map(|time_base| {
            let (first, last) = self.bounds[time_base as usize];
            (Stamp { micros: first, time_base }, Stamp { micros: last, time_base })
        })
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Place {
    /// In the file itself. The check covers both ends, which is enough to notice a rewritten log.
    File { offset: u64, length: u32, check: u32 },
    /// In a zstd frame of the pack, which small members share.
    Packed { frame: Extent, start: u32, length: u32 },
    /// Not kept, because the one search that this index was made for does not match it.
    #[default]
    Dropped,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Block {
    pub place: Place,
    /// Its number in the pack's ID table, if it holds any ID.
    pub id_number: Option<u32>,
    pub summary: Option<Extent>,
    /// See `name_filter`. A block that has none may hold any name.
    pub names: Option<Extent>,
    /// What the state readers found in it.
    pub state: Option<Extent>,
    /// Counted from 1.
    pub first_line: u64,
    pub newlines: u32,
    pub records: u32,
    pub has_timeless_records: bool,
    /// One bit for each level that occurs.
    pub levels: u8,
    /// The New Years before this block, which its year-less stamps do not count.
    pub years_before: i32,
    pub ranges: Ranges,
}

impl Block {
    pub fn is_kept(&self) -> bool {
        !matches!(self.place, Place::Dropped)
    }
}

impl Place {
    pub fn in_file(offset: u64, bytes: &[u8]) -> Self {
        Self::File { offset, length: bytes.len() as u32, check: check_of_ends(bytes) }
    }

    pub fn length(self) -> usize {
        match self {
            Self::File { length, .. } | Self::Packed { length, .. } => length as usize,
            Self::Dropped => 0,
        }
    }
}

pub fn checked_ends(length: usize) -> [std::ops::Range<usize>; 2] {
    let end = length.min(256);
    [0..end, length - end..length]
}

pub fn check_of_ends(bytes: &[u8]) -> u32 {
    let [front, back] = checked_ends(bytes.len()).map(|end| &bytes[end]);
    xxhash_rust::xxh3::xxh3_64_with_seed(back, xxhash_rust::xxh3::xxh3_64(front)) as u32
}
