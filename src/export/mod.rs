//! How are records written for other programs to read?

mod csv;
pub mod otlp;
mod parquet;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use rayon::prelude::*;

use crate::base::error::{Error, Result};
use crate::base::limits::MIB;
use crate::query::Event;
use crate::view::View;
use crate::view::json::EventJson;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Parquet,
    Csv,
    JsonLines,
    Otlp,
}

impl Format {
    /// A stream such as `/dev/stdout` may have no ending to choose by.
    pub fn of(path: &Path, is_stream: bool) -> Result<Self> {
        let name = path.to_string_lossy().to_lowercase();
        let endings =
            [(".parquet", Self::Parquet), (".csv", Self::Csv), (".jsonl", Self::JsonLines), (".otlp.json", Self::Otlp)];
        let known = endings.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, format)| format);
        known.or(is_stream.then_some(Self::JsonLines)).ok_or_else(|| {
            Error::message(format!("{}: the name must end in .parquet, .csv, .jsonl or .otlp.json", path.display()))
        })
    }
}

/// A file format that takes records in batches.
trait Table {
    fn append(&mut self, events: &[Event], rows: &[EventJson]) -> io::Result<()>;
    fn finish(self: Box<Self>) -> io::Result<()>;
}

impl Table for BufWriter<&File> {
    fn append(&mut self, _: &[Event], rows: &[EventJson]) -> io::Result<()> {
        let lines: Vec<Vec<u8>> = rows.par_iter().map(serde_json::to_vec).collect::<serde_json::Result<_>>()?;
        lines.iter().try_for_each(|line| self.write_all(line).and_then(|()| self.write_all(b"\n")))
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.flush()
    }
}

pub struct Exporter<'a> {
    view: &'a View<'a>,
    table: Box<dyn Table + 'a>,
    batch: Vec<Event>,
    batch_bytes: usize,
    count: u64,
}

impl<'a> Exporter<'a> {
    pub fn new(view: &'a View<'a>, format: Format, file: &'a File) -> io::Result<Self> {
        let table: Box<dyn Table> = match format {
            Format::Parquet => Box::new(parquet::Writer::new(file)?),
            Format::Csv => Box::new(csv::start(file)?),
            Format::JsonLines | Format::Otlp => Box::new(BufWriter::new(file)),
        };
        Ok(Self { view, table, batch: Vec::new(), batch_bytes: 0, count: 0 })
    }

    pub fn push(&mut self, event: Event) -> io::Result<()> {
        self.batch_bytes += event.text.len() + 256;
        self.batch.push(event);
        if self.batch_bytes >= 4 * MIB { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        let (events, view) = (std::mem::take(&mut self.batch), self.view);
        (self.batch_bytes, self.count) = (0, self.count + events.len() as u64);
        self.table.append(&events, &events.par_iter().map(|event| view.event_json(event)).collect::<Vec<_>>())
    }

    /// Returns the number of records written.
    pub fn finish(mut self) -> io::Result<u64> {
        self.flush()?;
        self.table.finish().map(|()| self.count)
    }
}
