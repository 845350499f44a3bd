//! Reads systemd's binary journals and their export format, giving one syslog line per entry.
//!
//! Objects are walked in file order rather than through the entry arrays, so a file that was not closed, or was cut
//! short, still gives all its entries up to the damage.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use chrono::{DateTime, SecondsFormat};

use super::cursor::Cursor;
use crate::base::limits::{RECORD_BYTES, XZ_DICTIONARY_BYTES};

/// The fields that say when journald got an entry and when its sender wrote it. journalctl shows the latter.
pub const RECEIVED_AT: &str = "__REALTIME_TIMESTAMP";
pub const SENT_AT: &str = "_SOURCE_REALTIME_TIMESTAMP";
/// What every service's standard output gets, so that it says nothing.
pub const STDOUT_PRIORITY: u64 = 6;

const MAGIC: &[u8] = b"LPKSHHRH";
const COMPACT_FLAG: u64 = 16;
const DATA_OBJECT: u8 = 1;
const ENTRY_OBJECT: u8 = 3;
const LAST_OBJECT_TYPE: u8 = 7;

pub fn is_journal(sample: &[u8]) -> bool {
    sample.starts_with(MAGIC) || sample.starts_with(b"__CURSOR=")
}

/// A journal as lines of text. Damage is an error after the lines before it.
pub struct JournalText<'a> {
    file: &'a [u8],
    at: usize,
    pending: io::Cursor<Vec<u8>>,
    entries: u64,
    unreadable_fields: u64,
}

#[derive(Default)]
struct Entry<'a> {
    realtime: u64,
    fields: Vec<Cow<'a, [u8]>>,
}

impl Entry<'_> {
    fn field(&self, name: &str) -> Option<&[u8]> {
        self.fields.iter().find_map(|field| field.strip_prefix(name.as_bytes())?.strip_prefix(b"="))
    }

    fn write(&self, line: &mut Vec<u8>) -> io::Result<()> {
        let number = |name| Cursor(self.field(name)?).number();
        let time = DateTime::from_timestamp_micros(number(SENT_AT).unwrap_or(self.realtime) as i64).unwrap_or_default();
        if let Some(priority) = number("PRIORITY").filter(|&priority| priority != STDOUT_PRIORITY) {
            write!(line, "<{priority}>")?;
        }
        write!(line, "{} ", time.to_rfc3339_opts(SecondsFormat::Micros, true))?;
        let word = |name: &[u8]| name.iter().map(|&byte| if byte <= b' ' { b'_' } else { byte }).collect::<Vec<_>>();
        let named = |name| self.field(name).filter(|value| !value.is_empty());
        line.extend(word(named("_HOSTNAME").unwrap_or(b"localhost")));
        line.push(b' ');
        line.extend(word(named("SYSLOG_IDENTIFIER").or_else(|| named("_COMM")).unwrap_or(b"unknown")));
        if let Some(pid) = named("_PID").or_else(|| named("SYSLOG_PID")) {
            line.extend([b"[", &word(pid)[..], b"]"].concat());
        }
        line.extend(b": ");
        for &byte in self.field("MESSAGE").unwrap_or_default().trim_ascii_end() {
            if matches!(byte, b'\n' | b'\r' | 0) { write!(line, "#{byte:03o}")? } else { line.push(byte) }
        }
        line.write_all(b"\n")
    }
}

fn damage(what: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}

fn little_endian(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    Some(bytes.get(at..at.checked_add(width)?)?.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

impl<'a> JournalText<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        let header_size = if file.starts_with(MAGIC) { little_endian(file, 88, 8).unwrap_or(u64::MAX) } else { 0 };
        Self { file, at: header_size as usize, pending: io::Cursor::default(), entries: 0, unreadable_fields: 0 }
    }

    fn object(&self, at: usize) -> Option<&'a [u8]> {
        let size = little_endian(self.file, at.checked_add(8)?, 8).filter(|&size| size >= 16)?;
        let object = self.file.get(at..at.checked_add(usize::try_from(size).ok()?)?)?;
        (1..=LAST_OBJECT_TYPE).contains(&object[0]).then_some(object)
    }

    fn is_compact(&self) -> bool {
        little_endian(self.file, 12, 4).is_some_and(|flags| flags & COMPACT_FLAG != 0)
    }

    fn next_binary(&mut self) -> io::Result<Option<Entry<'a>>> {
        while let Some(object) = self.object(self.at) {
            self.at += object.len().next_multiple_of(8);
            if let (ENTRY_OBJECT, Some(items)) = (object[0], object.get(64..)) {
                self.entries += 1;
                let (stride, width) = if self.is_compact() { (4, 4) } else { (16, 8) };
                let mut entry = Entry { realtime: little_endian(object, 24, 8).unwrap_or(0), fields: Vec::new() };
                let mut room = 2 * RECORD_BYTES;
                // journald takes at most 1,024 fields for an entry.
                for item in items.chunks_exact(stride).take(1024) {
                    match little_endian(item, 0, width).and_then(|at| self.payload(at as usize, room)) {
                        Some(field) => {
                            room = room.saturating_sub(field.len());
                            entry.fields.push(field);
                        }
                        None => self.unreadable_fields += 1,
                    }
                }
                return Ok(Some(entry));
            }
        }
        let declared = little_endian(self.file, 152, 8).unwrap_or(u64::MAX);
        match self.unreadable_fields {
            _ if self.entries < declared => Err(damage(format!("the journal is damaged after entry {}", self.entries))),
            0 => Ok(None),
            fields => Err(damage(format!("{fields} fields of the journal are damaged"))),
        }
    }

    fn payload(&self, at: usize, limit: usize) -> Option<Cow<'a, [u8]>> {
        let object = self.object(at).filter(|object| object[0] == DATA_OBJECT)?;
        let stored = object.get(if self.is_compact() { 72 } else { 64 }..)?;
        let mut expanded = Vec::new();
        match object[1] {
            0 => return Some(stored.into()),
            1 => {
                let stream = liblzma::stream::Stream::new_stream_decoder(XZ_DICTIONARY_BYTES, 0).ok()?;
                liblzma::bufread::XzDecoder::new_stream(stored, stream)
                    .take(limit as u64)
                    .read_to_end(&mut expanded)
                    .ok()?;
            }
            2 => {
                let size = little_endian(stored, 0, 8).filter(|&size| size <= limit.min(stored.len() * 256) as u64)?;
                expanded = lz4_flex::block::decompress(&stored[8..], size as usize).ok()?;
            }
            4 => {
                zstd::Decoder::with_buffer(stored).ok()?.take(limit as u64).read_to_end(&mut expanded).ok()?;
            }
            _ => return None,
        }
        Some(expanded.into())
    }

    fn next_exported(&mut self) -> io::Result<Option<Entry<'a>>> {
        let mut cursor = Cursor(&self.file[self.at..]);
        let mut entry = Entry::default();
        cursor.run(|byte| byte == b'\n');
        while let Some(line) =
            cursor.until(b'\n').or_else(|| cursor.take(cursor.0.len())).filter(|line| !line.is_empty())
        {
            if line.contains(&b'=') {
                entry.fields.push(line.into());
                continue;
            }
            let value = cursor.take(8).and_then(|size| cursor.take(usize::try_from(little_endian(size, 0, 8)?).ok()?));
            let value =
                value.ok_or_else(|| damage(format!("the journal export is cut after entry {}", self.entries)))?;
            entry.fields.push([line, b"=", value].concat().into());
            cursor.skip(b"\n");
        }
        self.at = self.file.len() - cursor.rest().len();
        self.entries += 1;
        entry.realtime = entry.field(RECEIVED_AT).and_then(|time| Cursor(time).number()).unwrap_or(0);
        Ok((!entry.fields.is_empty()).then_some(entry))
    }
}

impl Read for JournalText<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.pending.position() == self.pending.get_ref().len() as u64 {
            let entry = if self.file.starts_with(MAGIC) { self.next_binary()? } else { self.next_exported()? };
            self.pending.set_position(0);
            self.pending.get_mut().clear();
            if let Some(entry) = entry {
                entry.write(self.pending.get_mut())?;
            }
        }
        self.pending.read(buffer)
    }
}
