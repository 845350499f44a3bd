//! Typed columns in row groups. Records come in time order, so each group's statistics let an engine skip it by time.

use std::fs::File;
use std::io;
use std::sync::Arc;

use parquet::basic::{Compression, ZstdLevel};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::Result as ParquetResult;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};

use super::Table;
use crate::base::limits::MIB;
use crate::query::Event;
use crate::view::json::EventJson;

const ROW_GROUP_BYTES: usize = 64 * MIB;

const SCHEMA: &str = "message event {
    optional int64 time (TIMESTAMP(MICROS, true));
    optional binary level (STRING);
    optional binary host (STRING);
    optional binary service (STRING);
    optional binary bundle (STRING);
    optional binary source (STRING);
    optional int64 line;
    optional binary format (STRING);
    optional binary message (STRING);
    optional binary text (STRING);
    required group ids (LIST) { repeated group list { required binary element (STRING); } }
    optional binary http_method (STRING);
    optional binary http_path (STRING);
    optional int32 http_status;
    optional double http_seconds;
    optional binary http_user (STRING);
}";

#[derive(Default)]
struct Column<V> {
    values: Vec<V>,
    present: Vec<i16>,
}

impl<V> Column<V> {
    fn push(&mut self, value: Option<V>) {
        self.present.push(value.is_some().into());
        self.values.extend(value);
    }

    fn write<T: DataType<T = V>>(
        &self,
        group: &mut SerializedRowGroupWriter<&File>,
        repeats: Option<&[i16]>,
    ) -> ParquetResult<()> {
        let Some(mut column) = group.next_column()? else { return Ok(()) };
        column.typed::<T>().write_batch(&self.values, Some(&self.present), repeats)?;
        column.close()
    }
}

/// Strings side by side in one buffer, which costs far less memory than one allocation each.
#[derive(Default)]
struct Strings {
    bytes: Vec<u8>,
    lengths: Column<usize>,
}

impl Strings {
    fn push(&mut self, value: Option<&str>) {
        self.bytes.extend(value.unwrap_or_default().as_bytes());
        self.lengths.push(value.map(str::len));
    }

    fn write(self, group: &mut SerializedRowGroupWriter<&File>, repeats: Option<&[i16]>) -> ParquetResult<()> {
        let (whole, mut end) = (ByteArray::from(self.bytes), 0);
        let slice = |length: usize| {
            end += length;
            whole.slice(end - length, length)
        };
        let values = self.lengths.values.into_iter().map(slice).collect();
        Column { values, present: self.lengths.present }.write::<ByteArrayType>(group, repeats)
    }
}

#[derive(Default)]
struct RowGroup {
    bytes: usize,
    time: Column<i64>,
    /// Level, host, service, bundle and source.
    origin: [Strings; 5],
    line: Column<i64>,
    /// Format, message and text.
    content: [Strings; 3],
    ids: Strings,
    id_repeats: Vec<i16>,
    /// Method and path.
    request: [Strings; 2],
    status: Column<i32>,
    seconds: Column<f64>,
    user: Strings,
}

impl RowGroup {
    fn push(&mut self, event: &Event, row: &EventJson) {
        let fill = |columns: &mut [Strings], values: &[Option<&str>]| {
            columns.iter_mut().zip(values).for_each(|(column, value)| column.push(*value))
        };
        let http = row.http.as_ref();
        self.bytes += row.text.len() + row.message.len() + 300;
        self.time.push(event.time);
        fill(
            &mut self.origin,
            &[row.level.map(|level| level.name()), row.host, Some(row.service), Some(row.bundle), Some(row.source)],
        );
        self.line.push(Some(row.line as i64));
        fill(&mut self.content, &[Some(row.format), Some(&row.message), Some(&row.text)]);
        for index in 0..row.ids.len().max(1) {
            self.ids.push(row.ids.get(index).map(String::as_str));
            self.id_repeats.push((index > 0).into());
        }
        fill(
            &mut self.request,
            &[http.and_then(|http| http.method.as_deref()), http.and_then(|http| http.path.as_deref())],
        );
        self.status.push(http.and_then(|http| http.status).map(i32::from));
        self.seconds.push(http.and_then(|http| http.seconds));
        self.user.push(http.and_then(|http| http.user.as_deref()));
    }

    fn write(self, file: &mut SerializedFileWriter<&File>) -> ParquetResult<()> {
        let mut group = file.next_row_group()?;
        self.time.write::<Int64Type>(&mut group, None)?;
        self.origin.into_iter().try_for_each(|column| column.write(&mut group, None))?;
        self.line.write::<Int64Type>(&mut group, None)?;
        self.content.into_iter().try_for_each(|column| column.write(&mut group, None))?;
        self.ids.write(&mut group, Some(&self.id_repeats))?;
        self.request.into_iter().try_for_each(|column| column.write(&mut group, None))?;
        self.status.write::<Int32Type>(&mut group, None)?;
        self.seconds.write::<DoubleType>(&mut group, None)?;
        self.user.write(&mut group, None)?;
        group.close().map(drop)
    }
}

pub struct Writer<'a> {
    file: SerializedFileWriter<&'a File>,
    group: RowGroup,
}

impl<'a> Writer<'a> {
    pub fn new(file: &'a File) -> io::Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_statistics_enabled(EnabledStatistics::Chunk);
        for free_text in ["message", "text"] {
            properties = properties
                .set_column_dictionary_enabled(free_text.into(), false)
                .set_column_statistics_enabled(free_text.into(), EnabledStatistics::None);
        }
        let schema = Arc::new(parquet::schema::parser::parse_message_type(SCHEMA)?);
        Ok(Self {
            file: SerializedFileWriter::new(file, schema, Arc::new(properties.build()))?,
            group: RowGroup::default(),
        })
    }
}

impl Table for Writer<'_> {
    fn append(&mut self, events: &[Event], rows: &[EventJson]) -> io::Result<()> {
        events.iter().zip(rows).for_each(|(event, row)| self.group.push(event, row));
        if self.group.bytes >= ROW_GROUP_BYTES {
            std::mem::take(&mut self.group).write(&mut self.file)?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        if self.group.bytes > 0 {
            self.group.write(&mut self.file)?;
        }
        Ok(self.file.close().map(drop)?)
    }
}
