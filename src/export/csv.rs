//! How do records become CSV in which log text stays text?

use std::borrow::Cow;
use std::fs::File;
use std::io;

use super::Table;
use crate::query::Event;
use crate::view::json::EventJson;

const COLUMNS: [&str; 16] = [
    "time",
    "level",
    "host",
    "service",
    "bundle",
    "source",
    "line",
    "format",
    "message",
    "text",
    "ids",
    "http_method",
    "http_path",
    "http_status",
    "http_seconds",
    "http_user",
];

pub fn start(file: &File) -> io::Result<csv::Writer<&File>> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(file);
    writer.write_record(COLUMNS)?;
    Ok(writer)
}

/// A spreadsheet runs a cell that starts like a formula. An apostrophe in front makes it text.
fn inert(cell: &str) -> Cow<'_, [u8]> {
    let is_formula = cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{cell}").into_bytes().into() } else { cell.as_bytes().into() }
}

fn shown(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

impl Table for csv::Writer<&File> {
    fn append(&mut self, _: &[Event], rows: &[EventJson]) -> io::Result<()> {
        for row in rows {
            let http = row.http.as_ref();
            let cells: [&str; COLUMNS.len()] = [
                row.time.as_deref().unwrap_or_default(),
                &shown(row.level),
                row.host.unwrap_or_default(),
                row.service,
                row.bundle,
                row.source,
                &row.line.to_string(),
                row.format,
                &row.message,
                &row.text,
                &row.ids.join(" "),
                &shown(http.and_then(|http| http.method.as_ref())),
                &shown(http.and_then(|http| http.path.as_ref())),
                &shown(http.and_then(|http| http.status)),
                &shown(http.and_then(|http| http.seconds)),
                &shown(http.and_then(|http| http.user.as_ref())),
            ];
            self.write_record(cells.map(inert))?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.flush()
    }
}
