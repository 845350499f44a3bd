//! What must hold for any bytes at all. The property tests and the fuzz targets both check it.

use crate::base::level::Level;
use crate::base::text;
use crate::extract::links::Links;
use crate::extract::{change, signature};
use crate::format::sniff::{self, Expectation};
use crate::format::{Kind, Reading, boundary, for_each_record};
use crate::redact;

type Parsed = (u32, Vec<u8>, Option<Level>);

fn parse(bytes: &[u8], reading: Reading, lines_before: u32) -> (Vec<Parsed>, u32) {
    let mut records = Vec::new();
    let newlines = for_each_record(bytes, reading, |record| {
        signature::of(record, &mut Vec::new());
        record.fields();
        let _ =
            (Links::of(record), change::work(record), change::etcd_latency(record), redact::secrets(&record.message()));
        records.push((lines_before + record.line, record.raw.to_vec(), record.level));
    });
    (records, newlines)
}

/// Lines without what parsing may drop: line ends, NULs and byte order marks.
fn filled_lines(bytes: &[u8]) -> Vec<String> {
    let pieces = bytes
        .split(|&byte| byte == b'\n' || byte == 0)
        .map(|line| line.iter().copied().filter(|byte| !b"\r\xef\xbb\xbf".contains(byte)));
    pieces.map(|line| text::decode(&line.collect::<Vec<_>>()).into_owned()).filter(|line| !line.is_empty()).collect()
}

/// Each slice gives alone the records, with their times, that it gives in its block.
fn check_slices(bytes: &[u8], reading: Reading) {
    let described = |bytes: &[u8], lines_before: u32| {
        let mut records = Vec::new();
        for_each_record(bytes, reading, |record| {
            records.push((lines_before + record.line, record.text.to_vec(), record.level, record.stamp));
        });
        records
    };
    let slices = crate::ingest::summarise::fully(bytes, reading, crate::knowledge::programs::Programs::built_in())
        .summary
        .slices;
    let (mut pieced, mut start, mut line) = (Vec::new(), 0, 0);
    for slice in &slices {
        let records = described(&bytes[start..start + slice.bytes as usize], line);
        assert_eq!(records.len(), slice.records as usize, "a slice's records are miscounted");
        assert!(slice.may_have_problems || records.iter().all(|record| record.2 < Some(Level::Warn)));
        if slice.has_separate_records {
            let own = bytes[start..start + slice.bytes as usize].split_inclusive(|&byte| byte == b'\n');
            let alone: Vec<_> = own.zip(line..).flat_map(|(text, line)| described(text, line)).collect();
            assert!(alone == records, "a line parses otherwise alone");
        }
        pieced.extend(records);
        (start, line) = (start + slice.bytes as usize, line + slice.newlines);
    }
    assert!(slices.is_empty() || pieced == described(bytes, 0), "a slice changes a record");
}

pub fn check(bytes: &[u8], kind: Kind) {
    let reading = Reading { kind, ..Reading::default() };
    sniff::examine(bytes, Expectation::Anything, None, None, Default::default());
    check_slices(bytes, reading);
    let (records, newlines) = parse(bytes, reading, 0);
    assert_eq!(newlines as usize, memchr::memchr_iter(b'\n', bytes).count(), "newlines are miscounted");
    let mut held: Vec<String> = records.iter().flat_map(|(_, raw, _)| filled_lines(raw)).collect();
    let mut written = filled_lines(bytes);
    held.sort();
    written.sort();
    if kind == Kind::Ticket {
        // Records that ran together share a line.
        held.dedup();
        written.dedup();
    }
    assert_eq!(held, written, "every line must be in exactly one record");
    let starts = (0..bytes.len()).step_by(bytes.len() / 8 + 1).filter(|_| kind != Kind::Ticket);
    for cut in starts.filter_map(|start| Some(start + boundary::find(&bytes[start..], reading)?)) {
        let (front, lines) = parse(&bytes[..cut], reading, 0);
        let pieced = [front, parse(&bytes[cut..], reading, lines).0].concat();
        let differing = records.iter().zip(&pieced).find(|(whole, pieced)| whole != pieced);
        let shown = differing.map(|(whole, pieced)| (text::decode(&whole.1), text::decode(&pieced.1)));
        assert!(pieced == records, "a cut changes a record of {kind:?}: {shown:?}");
    }
}
