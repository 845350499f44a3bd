//! Opens a file and descends through compression, archives and text encodings to its members.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use encoding_rs::{Encoding, UTF_8};

use super::codec::{Codec, Decoder};
use super::listing::{Input, Nature, too_many_members};
use super::plain::PlainFile;
use super::{Entry, Link, Note, Sink, paths, tar, zip_front};
use crate::base::limits::{ARCHIVE_DEPTH, EXPANSION_FREE_BYTES, EXPANSION_RATIO, KIB, MEMBERS, MIB, NAME_BYTES};
use crate::base::stamp::{DAY, SECOND, days};
use crate::base::text;

/// A compressed member up to this size is decoded on another thread, so that the archive's decoder can go on.
const DEFERRED_BYTES: u64 = 8 * MIB as u64;

enum Wrapping {
    Compressed(Codec),
    Tar,
    Zip,
    Encoded(&'static Encoding),
}

impl Wrapping {
    fn detect(start: &[u8]) -> Option<Self> {
        match start {
            _ if tar::is_header(start) || start.get(257..262) == Some(b"ustar") => Some(Self::Tar),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            _ if let Some((encoding, _)) = Encoding::for_bom(start).filter(|(encoding, _)| *encoding != UTF_8) => {
                Some(Self::Encoded(encoding))
            }
            _ => Codec::detect(start).map(Self::Compressed),
        }
    }
}

/// What all members of one input file may add up to.
struct Totals {
    members: AtomicUsize,
    expanded: AtomicU64,
    allowance: u64,
}

/// Where the descent stands.
#[derive(Clone)]
struct Depth {
    archives: usize,
    /// Layers of compression since the last archive.
    codecs: usize,
    /// The smallest compressed thing that the data came out of.
    stored: u64,
    /// An archive here is the bundle itself, and adds no folder to its members' paths.
    is_root: bool,
    totals: Arc<Totals>,
}

fn allowance(stored: u64) -> u64 {
    stored.saturating_mul(EXPANSION_RATIO).max(EXPANSION_FREE_BYTES)
}

/// Gives every member of `input` to `sink`. Whatever cannot be read becomes a note.
pub fn read(input: &Input, sink: &mut dyn Sink) {
    let entry =
        Entry { path: input.name.to_string(), modified: Some(input.identity.modified), size: input.identity.size };
    let file = match &input.nature {
        Nature::File => File::open(&input.disk).and_then(PlainFile::new).map_err(|error| error.to_string()),
        Nature::Unreadable(cause) => Err(cause.clone()),
        Nature::Link(target) => return sink.note(Note::Link(paths::symlink("", &input.name, target.clone()))),
        Nature::Special => return sink.note(Note::Skipped(entry, "not a regular file".into())),
    };
    match file {
        Ok(file) => {
            if let Err(error) = read_file(entry, file, input.is_whole_bundle, sink) {
                sink.damage(&input.name, error.to_string());
            }
        }
        Err(cause) => unreadable(entry, &cause, sink),
    }
}

fn unreadable(entry: Entry, cause: &str, sink: &mut dyn Sink) {
    sink.damage(&entry.path, format!("not read: {cause}"));
    sink.note(Note::Skipped(entry, format!("unreadable: {cause}")));
}

fn read_file(entry: Entry, file: PlainFile, is_root: bool, sink: &mut dyn Sink) -> io::Result<()> {
    let mut start = [0; tar::BLOCK];
    let length = file.file().read_at(&mut start, 0)?;
    let Some(wrapping) = Wrapping::detect(&start[..length]) else {
        note_false_archive(&entry, &start[..length], sink);
        return sink.plain(entry, file);
    };
    let totals = Totals { members: 0.into(), expanded: 0.into(), allowance: allowance(file.size).saturating_mul(4) };
    let depth = Depth { archives: 0, codecs: 0, stored: file.size, is_root, totals: Arc::new(totals) };
    match wrapping {
        Wrapping::Zip => read_zip(&entry, &file, &depth, sink),
        _ => descend(
            entry,
            &mut BufReader::with_capacity(128 * KIB, sink.progress().wrap_read(file.file())),
            &depth,
            sink,
        ),
    }
}

/// A download that failed leaves nothing, zeros or the server's error page under the archive's name.
fn note_false_archive(entry: &Entry, start: &[u8], sink: &mut dyn Sink) {
    let what = match start {
        _ if !paths::is_named_as_archive(&entry.path) => return,
        _ if super::is_all_zero(start) => "the archive is empty, as a failed download leaves it",
        _ if start.trim_ascii_start().starts_with(b"<") => {
            "it is a web page and no archive, as a failed download leaves"
        }
        _ => return,
    };
    sink.damage(&entry.path, what.to_owned());
}

fn descend(entry: Entry, content: &mut dyn Read, depth: &Depth, sink: &mut dyn Sink) -> io::Result<()> {
    let mut start = Vec::with_capacity(tar::BLOCK);
    // An error here comes again at the next read, after the bytes that could be had.
    let _ = content.take(tar::BLOCK as u64).read_to_end(&mut start);
    let wrapping = Wrapping::detect(&start);
    if wrapping.is_none() {
        note_false_archive(&entry, &start, sink);
    }
    let mut content = Cursor::new(start).chain(content);
    let guard = |content| Expansion { content, produced: 0, depth };
    match wrapping {
        None => sink.stream(entry, &mut guard(&mut content)),
        Some(Wrapping::Encoded(encoding)) => {
            let mut builder = encoding_rs_io::DecodeReaderBytesBuilder::new();
            sink.stream(entry, &mut builder.encoding(Some(encoding)).strip_bom(true).build(guard(&mut content)))
        }
        Some(_) if depth.archives >= ARCHIVE_DEPTH || depth.codecs >= ARCHIVE_DEPTH => {
            unreadable(entry, &format!("archives are nested more than {ARCHIVE_DEPTH} deep"), sink);
            Ok(())
        }
        Some(Wrapping::Compressed(codec)) => {
            let depth = Depth { codecs: depth.codecs + 1, stored: depth.stored.min(entry.size), ..depth.clone() };
            if depth.archives > 0 && depth.codecs == 1 && entry.size <= DEFERRED_BYTES {
                return decode_later(entry, codec, &mut content, depth, sink);
            }
            let capacity = (entry.size as usize).clamp(KIB, 64 * KIB);
            descend(entry, &mut Decoder::new(codec, BufReader::with_capacity(capacity, content))?, &depth, sink)
        }
        Some(Wrapping::Tar) => read_tar(&entry, BufReader::with_capacity(64 * KIB, content), depth, sink),
        Some(Wrapping::Zip) => {
            let (file, copied) = PlainFile::spool(&mut guard(&mut content))?;
            read_zip(&entry, &file, depth, sink).and(copied.map(drop))
        }
    }
}

fn decode_later(
    entry: Entry,
    codec: Codec,
    content: &mut dyn Read,
    depth: Depth,
    sink: &mut dyn Sink,
) -> io::Result<()> {
    let mut stored = Vec::with_capacity(entry.size as usize);
    let outcome = content.take(DEFERRED_BYTES).read_to_end(&mut stored);
    sink.defer(Box::new(move |sink| {
        let path = entry.path.clone();
        if let Err(error) =
            Decoder::new(codec, &stored[..]).and_then(|mut decoder| descend(entry, &mut decoder, &depth, sink))
        {
            sink.damage(&path, error.to_string());
        }
    }));
    outcome.map(drop)
}

/// The members of one archive.
struct Archive<'a> {
    folder: &'a str,
    depth: Depth,
}

impl<'a> Archive<'a> {
    fn enter(entry: &'a Entry, depth: &Depth, sink: &mut dyn Sink) -> Self {
        let folder = if depth.is_root { "" } else { &entry.path };
        sink.note(Note::Archive(folder.to_owned()));
        Self { folder, depth: Depth { archives: depth.archives + 1, codecs: 0, is_root: false, ..depth.clone() } }
    }

    /// The member's name inside the archive, if the limits let it in.
    fn admit(&self, name: &[u8], sink: &mut dyn Sink) -> io::Result<String> {
        if sink.is_closed() || self.depth.totals.members.fetch_add(1, Relaxed) >= MEMBERS {
            return Err(io::Error::other(too_many_members()));
        }
        let shortened = paths::normalise(&text::decode(text::front(name, NAME_BYTES)));
        if name.len() > NAME_BYTES {
            sink.damage(&paths::join(self.folder, &shortened), format!("its name was cut to {} KiB", NAME_BYTES / KIB));
        }
        Ok(shortened)
    }

    fn read(&self, entry: Entry, content: &mut dyn Read, sink: &mut dyn Sink) {
        let path = entry.path.clone();
        if let Err(error) = descend(entry, content, &self.depth, sink) {
            sink.damage(&path, error.to_string());
        }
    }
}

fn read_tar(entry: &Entry, content: impl Read, depth: &Depth, sink: &mut dyn Sink) -> io::Result<()> {
    let archive = Archive::enter(entry, depth, sink);
    let mut walk = tar::Walk::new(content);
    let (mut place, mut is_empty) = ("at its start".to_owned(), true);
    loop {
        let member = walk.next().map_err(|error| io::Error::other(format!("{error}; reading stopped {place}")))?;
        if member.lost_blocks > 0 {
            let bytes = text::grouped(member.lost_blocks * tar::BLOCK as u64);
            sink.damage(&entry.path, format!("a header is damaged {place}; {bytes} bytes were passed over"));
        }
        let name = archive.admit(&member.name, sink)?;
        let inner = Entry { path: paths::join(archive.folder, &name), modified: member.modified, size: member.size };
        match member.kind {
            tar::Kind::End if is_empty => return Err(io::Error::other("the archive is empty")),
            tar::Kind::End => return Ok(()),
            tar::Kind::Folder => continue,
            tar::Kind::File => archive.read(inner, &mut walk, sink),
            tar::Kind::Special => sink.note(Note::Skipped(inner, "not a regular file".into())),
            tar::Kind::Symlink(target) => {
                sink.note(Note::Link(paths::symlink(archive.folder, &name, text::decode(&target).into())))
            }
            tar::Kind::HardLink(target) => {
                let target = paths::normalise(&text::decode(&target));
                sink.note(Note::Link(Link {
                    path: inner.path,
                    resolved: Some(paths::join(archive.folder, &target)),
                    target,
                }));
            }
        }
        (place, is_empty) = (format!("after {name}"), false);
    }
}

fn read_zip(entry: &Entry, file: &PlainFile, depth: &Depth, sink: &mut dyn Sink) -> io::Result<()> {
    let archive = Archive::enter(entry, depth, sink);
    let progress = if depth.archives == 0 { sink.progress() } else { indicatif::ProgressBar::hidden() };
    let mut input = BufReader::new(file.file());
    let failure = match zip::ZipArchive::new(&mut input) {
        Ok(zip) if zip.is_empty() => return Err(io::Error::other("the archive is empty")),
        Ok(mut zip) => {
            for index in 0..zip.len() {
                let name = zip.name_for_index(index).and_then(Result::ok).unwrap_or_default().into_owned();
                match zip.by_index(index) {
                    Ok(mut member) => {
                        progress.inc(member.compressed_size());
                        read_zip_member(&archive, &mut member, sink)?;
                    }
                    Err(error) => {
                        let path = paths::join(archive.folder, &paths::normalise(&name));
                        unreadable(Entry { path, ..Entry::default() }, &error.to_string(), sink);
                    }
                }
            }
            return Ok(());
        }
        Err(error) => error,
    };
    // The directory is at the end of a zip file. Without it, the members can still be read from the front.
    let bytes = file.window(0..file.size)?;
    for member in zip_front::members(&bytes) {
        let (mut content, size) = (member.bytes, member.compressed_size);
        let Ok(Some(mut member)) = zip::read::read_zipfile_from_stream_with_compressed_size(&mut content, size) else {
            break;
        };
        read_zip_member(&archive, &mut member, sink)?;
    }
    Err(io::Error::other(format!("the zip archive is cut short or damaged ({failure}); members may be missing")))
}

fn read_zip_member<R: Read>(
    archive: &Archive,
    member: &mut zip::read::ZipFile<R>,
    sink: &mut dyn Sink,
) -> io::Result<()> {
    // Windows PowerShell parts folders with backslashes.
    let raw_name: Vec<u8> = member.name_raw().iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect();
    let name = archive.admit(&raw_name, sink)?;
    // Zip times are local. Late in their day and between quarter-hours, they give the year but never a zone.
    let day = member.last_modified().and_then(|time| days(time.year().into(), time.month().into(), time.day().into()));
    let entry = Entry {
        path: paths::join(archive.folder, &name),
        modified: day.map(|day| (day + 1) * DAY - 450 * SECOND),
        size: member.size(),
    };
    if member.is_symlink() {
        let mut target = Vec::new();
        member.take(NAME_BYTES as u64).read_to_end(&mut target)?;
        sink.note(Note::Link(paths::symlink(archive.folder, &name, text::decode(&target).into())));
    } else if !raw_name.ends_with(b"/") {
        archive.read(entry, member, sink);
    }
    Ok(())
}

/// Stops a member that expands beyond all reason. Runs of NULs, which logs do hold, count a thousandth.
struct Expansion<'a> {
    content: &'a mut dyn Read,
    produced: u64,
    depth: &'a Depth,
}

impl Read for Expansion<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let totals = &self.depth.totals;
        if self.produced > allowance(self.depth.stored) || totals.expanded.load(Relaxed) > totals.allowance {
            return Err(io::Error::other(format!(
                "it expands over {EXPANSION_RATIO} times beyond 1 GiB; the rest was not read"
            )));
        }
        let length = self.content.read(buffer)?;
        let counted =
            if super::is_all_zero(&buffer[..length]) { length as u64 / EXPANSION_RATIO } else { length as u64 };
        self.produced += counted;
        totals.expanded.fetch_add(counted, Relaxed);
        Ok(length)
    }
}

/// Whether a file is compressed or an archive.
pub fn is_packed(path: &std::path::Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(tar::BLOCK as u64).read_to_end(&mut start));
    Wrapping::detect(&start).is_some_and(|wrapping| !matches!(wrapping, Wrapping::Encoded(_)))
}
