//! Grows bundles to a given size by repeating their records, with times moved on and fresh IDs.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use chrono::{DateTime, Datelike, NaiveDateTime, Timelike};
use logbraid::{Bundles, Query};
use rayon::prelude::*;
use regex::Regex;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const SPAN_SECONDS: i64 = 150 * 86_400;
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const HOST_FILES: [&str; 3] = ["sos_commands/date/date", "sos_commands/date/date_--utc", "sos_commands/host/hostname"];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Shape {
    /// Every log of the bundles, in proportion
    Mixed,
    /// One magnum-conductor.log, mostly tracebacks
    Conductor,
    /// Only klog, etcd and audit logs
    Kubernetes,
}

impl Shape {
    fn takes(self, service: &str) -> bool {
        match self {
            Self::Mixed => true,
            Self::Conductor => service == "magnum-conductor",
            Self::Kubernetes => service.starts_with("kube") || service == "etcd",
        }
    }
}

#[derive(Clone, Copy)]
enum Slot {
    Iso(i64),
    Klog(i64),
    Access(i64),
    Syslog(i64),
    /// The first eight digits of a UUID or an RPC message ID.
    Id,
}

struct Template {
    second: i64,
    text: Vec<u8>,
    slots: Vec<(usize, Slot)>,
}

fn template(text: &str, second: i64, finder: &Regex) -> Template {
    let year = DateTime::from_timestamp(second, 0).unwrap_or_default().year();
    let slot = |found: regex::Captures| {
        let (group, part) = found.iter().enumerate().skip(1).find_map(|(group, part)| Some((group, part?)))?;
        let parse = |text: &str, layout| {
            NaiveDateTime::parse_from_str(text, layout).ok().map(|time| time.and_utc().timestamp())
        };
        let slot = match group {
            1 => Slot::Iso(parse(&part.as_str().replace('T', " "), "%Y-%m-%d %H:%M:%S")?),
            2 => Slot::Klog(parse(&format!("{year}{}", part.as_str()), "%Y%m%d %H:%M:%S")?),
            3 => Slot::Access(parse(&part.as_str().replacen(' ', ":", 1), "%d/%b/%Y:%H:%M:%S")?),
            4 => Slot::Syslog(parse(&format!("{year} {}", part.as_str()), "%Y %b %e %H:%M:%S")?),
            _ => Slot::Id,
        };
        Some((part.start(), slot))
    };
    Template {
        second,
        text: format!("{text}\n").into_bytes(),
        slots: finder.captures_iter(text).filter_map(slot).collect(),
    }
}

fn fill(text: &mut [u8], slot: Slot, shift: i64, salt: u64) {
    let (Slot::Iso(second) | Slot::Klog(second) | Slot::Access(second) | Slot::Syslog(second)) = slot else {
        let fresh = xxh3_64_with_seed(&text[..32], salt);
        return (0..8).for_each(|digit| text[digit] = b"0123456789abcdef"[(fresh >> (4 * digit)) as usize % 16]);
    };
    let time = DateTime::from_timestamp(second + shift, 0).unwrap_or_default();
    let year = time.year() as u32;
    let (date, name_at, clock_at): (&[(usize, u32)], _, _) = match slot {
        Slot::Iso(_) => (&[(0, year / 100), (2, year), (5, time.month()), (8, time.day())], None, 11),
        Slot::Klog(_) => (&[(0, time.month()), (2, time.day())], None, 5),
        Slot::Access(_) => (&[(0, time.day()), (7, year / 100), (9, year)], Some(3), 12),
        _ => (&[(4, time.day())], Some(0), 7),
    };
    for (at, value) in date.iter().copied().chain([
        (clock_at, time.hour()),
        (clock_at + 3, time.minute()),
        (clock_at + 6, time.second()),
    ]) {
        text[at..at + 2].copy_from_slice(&[b'0' + (value / 10 % 10) as u8, b'0' + (value % 10) as u8]);
    }
    name_at.into_iter().for_each(|at| text[at..at + 3].copy_from_slice(MONTHS[time.month0() as usize].as_bytes()));
}

fn templates(
    bundles: &[PathBuf],
    shape: Shape,
    output: &Path,
) -> Result<BTreeMap<PathBuf, Vec<Template>>, Box<dyn std::error::Error>> {
    let finder = Regex::new(
        r"(?-u)(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)|\b[IWEF](\d{4} \d\d:\d\d:\d\d)|(\d\d/\w{3}/\d{4}[: ]\d\d:\d\d:\d\d)|(?m)^(\w{3} [ \d]\d \d\d:\d\d:\d\d)|([0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|msg_id: ([0-9a-f]{8})[0-9a-f]{24}",
    )?;
    let rotation = Regex::new(r"(\.\d+)?(\.gz)?$")?;
    let mut logs: BTreeMap<PathBuf, Vec<Template>> = BTreeMap::new();
    for (number, bundle) in bundles.iter().enumerate() {
        let root = output.join(format!("bundle-{number}"));
        for name in HOST_FILES.iter().filter(|name| bundle.join(name).exists()) {
            fs::create_dir_all(root.join(name).parent().unwrap_or(&root))?;
            fs::copy(bundle.join(name), root.join(name))?;
        }
        for event in Bundles::open(&[bundle], None)?.events(&Query::default())? {
            let event = event?;
            let second = event.time().unwrap_or(UNIX_EPOCH).duration_since(UNIX_EPOCH)?.as_secs() as i64;
            if shape.takes(event.service()) {
                logs.entry(root.join(&*rotation.replace(event.source(), ""))).or_default().push(template(
                    event.text(),
                    second,
                    &finder,
                ));
            }
        }
    }
    if logs.is_empty() { Err("the bundles hold no log for this shape".into()) } else { Ok(logs) }
}

/// The same seed gives the same bytes.
pub fn grow(
    bundles: &[PathBuf],
    shape: Shape,
    bytes: u64,
    seed: u64,
    output: &Path,
) -> Result<(), Box<dyn std::error::Error>> {
    let logs = templates(bundles, shape, output)?;
    let all = || logs.values().flatten();
    let rounds = bytes.div_ceil(all().map(|record| record.text.len() as u64).sum()) as i64;
    let (first, last) =
        (all().map(|record| record.second).min().unwrap_or(0), all().map(|record| record.second).max().unwrap_or(0));
    let (length, step) = (last - first + 1, (SPAN_SECONDS / rounds).max(1));
    let write = |(path, records): (&PathBuf, &Vec<Template>)| -> io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(output))?;
        let (mut file, mut text) = (BufWriter::with_capacity(1 << 22, File::create(path)?), Vec::new());
        for round in 0..rounds {
            for record in records {
                // The logs end where the originals do, and a round that is longer than its step is squeezed into it.
                let second = last - (rounds - round) * step + (record.second - first) * step.min(length) / length;
                text.clone_from(&record.text);
                record.slots.iter().for_each(|&(at, slot)| {
                    fill(&mut text[at..], slot, second - record.second, seed << 32 | round as u64)
                });
                file.write_all(&text)?;
            }
        }
        let file = file.into_inner()?;
        file.set_modified(UNIX_EPOCH)?;
        file.sync_all()
    };
    Ok(logs.par_iter().try_for_each(write)?)
}
