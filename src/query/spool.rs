//! Events in a temporary file, for when there are too many to hold.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use super::event::Event;

/// The records of one question are much alike, so even a quick level makes the file several times smaller.
const LEVEL: i32 = -1;

pub struct SpoolWriter(BufWriter<zstd::Encoder<'static, File>>);

impl SpoolWriter {
    pub fn new() -> io::Result<Self> {
        Ok(Self(BufWriter::new(zstd::Encoder::new(tempfile::tempfile()?, LEVEL)?)))
    }

    pub fn add(&mut self, event: &Event) -> io::Result<()> {
        let bytes = postcard::to_stdvec(event).map_err(io::Error::other)?;
        self.0.write_all(&(bytes.len() as u32).to_le_bytes())?;
        self.0.write_all(&bytes)
    }

    pub fn finish(self) -> io::Result<Spool> {
        Ok(Spool(self.0.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?))
    }
}

pub struct Spool(File);

impl Spool {
    /// From the first event. Readers share the file's position, so an earlier one must be done.
    pub fn read(&self) -> io::Result<SpoolReader> {
        let mut file = self.0.try_clone()?;
        file.rewind()?;
        Ok(SpoolReader(BufReader::new(zstd::Decoder::new(file)?)))
    }
}

pub struct SpoolReader(BufReader<zstd::Decoder<'static, BufReader<File>>>);

impl SpoolReader {
    pub fn next_event(&mut self) -> io::Result<Option<Event>> {
        if self.0.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut length = [0; 4];
        self.0.read_exact(&mut length)?;
        let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
        self.0.read_exact(&mut bytes)?;
        postcard::from_bytes(&bytes).map(Some).map_err(io::Error::other)
    }
}
