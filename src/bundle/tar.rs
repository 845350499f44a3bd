//! Walks a tar stream. The `tar` crate reads the headers; its own walk is not used because it takes a cut archive for
//! a whole one, stops for good at a damaged header, and reads long names without a bound.

use std::io::{self, BufRead, BufReader, Read};

use tar::{EntryType, Header, PaxExtensions};

use crate::base::limits::{MIB, NAME_BYTES};
use crate::base::stamp::{Micros, SECOND};

pub const BLOCK: usize = 512;

#[derive(Default)]
pub struct Member {
    pub name: Vec<u8>,
    pub kind: Kind,
    pub size: u64,
    pub modified: Option<Micros>,
    /// Blocks that were no header and were passed over to reach this one.
    pub lost_blocks: u64,
}

#[derive(Default)]
pub enum Kind {
    #[default]
    File,
    Symlink(Vec<u8>),
    HardLink(Vec<u8>),
    Folder,
    Special,
    End,
}

/// Reads as the content of the member that `next` returned last.
pub struct Walk<R> {
    input: R,
    remaining: u64,
    padding: u64,
}

#[derive(Default)]
struct Overrides {
    name: Option<Vec<u8>>,
    link: Option<Vec<u8>>,
    size: Option<u64>,
    modified: Option<f64>,
    starts_with_sparse_map: bool,
}

pub fn is_header(block: &[u8]) -> bool {
    let Some(block) = block.get(..BLOCK) else { return false };
    let sum = block.iter().enumerate().map(|(at, &byte)| if (148..156).contains(&at) { 32 } else { u32::from(byte) });
    Header::from_byte_slice(block).cksum().is_ok_and(|stated| stated == sum.sum::<u32>())
}

fn cut_short() -> io::Error {
    io::Error::other("the archive is cut short")
}

impl<R: Read> Walk<R> {
    pub fn new(input: R) -> Self {
        Self { input, remaining: 0, padding: 0 }
    }

    pub fn next(&mut self) -> io::Result<Member> {
        let (mut overrides, mut lost_blocks, mut saw_end_mark) = (Overrides::default(), 0, false);
        loop {
            self.remaining = self.remaining.saturating_add(std::mem::take(&mut self.padding));
            io::copy(self, &mut io::sink())?;
            // Zeros mark the end, but another archive may have been appended.
            let block = match self.block()? {
                None if saw_end_mark => return Ok(Member { kind: Kind::End, lost_blocks, ..Member::default() }),
                None => return Err(cut_short()),
                Some(block) => block,
            };
            if !is_header(&block) {
                saw_end_mark = block == [0; BLOCK];
                lost_blocks += u64::from(!saw_end_mark);
                overrides = Overrides::default();
                continue;
            }
            saw_end_mark = false;
            let header = Header::from_byte_slice(&block);
            let size = overrides.size.take().map_or_else(|| header.entry_size(), Ok)?;
            (self.remaining, self.padding) = (size, size.wrapping_neg() % BLOCK as u64);
            let mut link =
                || overrides.link.take().or_else(|| Some(header.link_name_bytes()?.into())).unwrap_or_default();
            let kind = match header.entry_type() {
                EntryType::Symlink => Kind::Symlink(link()),
                EntryType::Link => Kind::HardLink(link()),
                EntryType::Directory => Kind::Folder,
                EntryType::Char | EntryType::Block | EntryType::Fifo => Kind::Special,
                extension @ (EntryType::GNULongName
                | EntryType::GNULongLink
                | EntryType::XHeader
                | EntryType::XGlobalHeader) => {
                    self.read_overrides(extension, &mut overrides)?;
                    continue;
                }
                _ => Kind::File,
            };
            self.skip_sparse_map(header, overrides.starts_with_sparse_map)?;
            let name = overrides.name.unwrap_or_else(|| header.path_bytes().into());
            let modified = header.mtime().ok().and_then(|seconds| Micros::try_from(seconds).ok()?.checked_mul(SECOND));
            let modified = overrides.modified.map(|seconds| (seconds.clamp(0.0, 1e11) * 1e6) as Micros).or(modified);
            return Ok(Member { name, kind, size, modified, lost_blocks });
        }
    }

    fn block(&mut self) -> io::Result<Option<[u8; BLOCK]>> {
        let (mut block, mut filled) = ([0; BLOCK], 0);
        while filled < BLOCK {
            match self.input.read(&mut block[filled..])? {
                0 => return Ok(None),
                length => filled += length,
            }
        }
        Ok(Some(block))
    }

    fn read_overrides(&mut self, extension: EntryType, overrides: &mut Overrides) -> io::Result<()> {
        let mut data = Vec::new();
        self.take(if extension == EntryType::XHeader { MIB } else { NAME_BYTES + 2 } as u64).read_to_end(&mut data)?;
        let name = || Some(data.strip_suffix(b"\0").unwrap_or(&data).to_vec());
        match extension {
            EntryType::GNULongName => overrides.name = name(),
            EntryType::GNULongLink => overrides.link = name(),
            EntryType::XHeader => {
                for field in PaxExtensions::new(&data).map_while(Result::ok) {
                    match field.key_bytes() {
                        b"path" => overrides.name = overrides.name.take().or(Some(field.value_bytes().into())),
                        b"GNU.sparse.name" => overrides.name = Some(field.value_bytes().into()),
                        b"GNU.sparse.major" => overrides.starts_with_sparse_map = true,
                        b"linkpath" => overrides.link = Some(field.value_bytes().into()),
                        b"mtime" => overrides.modified = field.value().ok().and_then(|seconds| seconds.parse().ok()),
                        b"size" => overrides.size = field.value().ok().and_then(|size| size.parse().ok()),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A sparse file is read without its holes, which in a log are runs of NULs.
    fn skip_sparse_map(&mut self, header: &Header, in_content: bool) -> io::Result<()> {
        let mut extended = header.entry_type().is_gnu_sparse() && header.as_gnu().is_some_and(|gnu| gnu.is_extended());
        while extended {
            extended = self.block()?.ok_or_else(cut_short)?[504] == 1;
        }
        if in_content {
            let mut map = BufReader::with_capacity(BLOCK, self.take(64 * MIB as u64));
            let mut count = String::new();
            map.read_line(&mut count)?;
            map.split(b'\n')
                .take(count.trim().parse::<usize>().unwrap_or(0).saturating_mul(2))
                .try_for_each(|line| line.map(drop))?;
        }
        Ok(())
    }
}

impl<R: Read> Read for Walk<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = buffer.len().min(usize::try_from(self.remaining).unwrap_or(usize::MAX));
        if wanted == 0 {
            return Ok(0);
        }
        match self.input.read(&mut buffer[..wanted])? {
            0 => Err(cut_short()),
            length => {
                self.remaining -= length as u64;
                Ok(length)
            }
        }
    }
}
