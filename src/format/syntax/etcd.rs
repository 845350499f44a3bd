//! etcd's loggers: capnslog up to 3.4, raft's own in 3.4, and zap as JSON or for the console.
//!
//! Other programs use the same loggers, so a record is etcd's only if it comes from one of etcd's packages.

use super::prelude::*;
use super::{json, zap};
use crate::format::cursor::Cursor;

pub static CAPNSLOG: Syntax = Syntax::program("etcd", Bare::Any, own_capnslog).starting_with(YEAR).with_fields(fields);
/// Rook and others write it too.
pub static BORROWED_CAPNSLOG: Syntax = Syntax::program("capnslog", Bare::Any, any_capnslog).starting_with(YEAR);
pub static RAFT: Syntax = Syntax::program("etcd", Bare::Any, raft).starting_with(b"r");
pub static CONSOLE: Syntax = Syntax::program("etcd", Bare::Any, console).starting_with(YEAR).with_fields(zap::fields);
pub static JSON: Syntax = Syntax::program("etcd", Bare::Indented, zap_json).starting_with(b"{");

/// Whether a logger or caller such as `etcdserver/util.go:170` or `raft/v3@v3.5.9/raft.go:1` is etcd's.
fn is_own_package(path: &[u8]) -> bool {
    const PACKAGES: &str = "etcdserver etcdmain embed rafthttp mvcc wal raft membership v3rpc backend snap traceutil \
        etcdhttp v2store v3compactor compactor v3discovery discovery lease auth fileutil flags netutil osutil transport \
        pkg store stats schema storage version api zapgrpc verify v3alarm txn apply cindex clientv3 datadir";
    static SORTED: std::sync::LazyLock<Vec<&[u8]>> = std::sync::LazyLock::new(|| {
        let mut packages: Vec<&[u8]> = PACKAGES.split_whitespace().map(str::as_bytes).collect();
        packages.sort_unstable();
        packages
    });
    let package = Cursor(path).until(b'/').unwrap_or(path);
    SORTED.binary_search(&package).is_ok() || package.starts_with(b"v3@") || package.starts_with(b"raft@")
}

/// The time, level, package and message of `2020-06-08 14:03:27.418220 W | etcdserver: MESSAGE`.
fn capnslog<'a>(line: &Line<'a>) -> Option<(Stamp, Level, &'a [u8], &'a [u8])> {
    let dated = line.dated.filter(|dated| dated.fraction_digits == 6 && !dated.joined)?;
    let letter = nom::bytes::complete::take(1u8).map_opt(Level::from_letter);
    let grade = delimited((tag(" "), opt((bracketed, tag(" ")))), letter, tag(" | "));
    let package = opt(word.map_opt(|word: &[u8]| word.strip_suffix(b":")));
    let (message, (level, package)) = read(dated.after(), (grade, package))?;
    Some((dated.stamp, level, package.unwrap_or_default(), message))
}

fn any_capnslog<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (stamp, level, package, message) = capnslog(line)?;
    (head.stamp, head.level, head.logger, head.message) = (Some(stamp), Some(level), package, message);
    Some(())
}

fn own_capnslog<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (stamp, level, package, message) = capnslog(line).filter(|(_, _, package, _)| is_own_package(package))?;
    (head.stamp, head.level, head.logger, head.message) = (Some(stamp), Some(level), package, message);
    Some(())
}

/// Gives the old wording of a slow request the field that zap has for it.
fn fields<'a>(record: &Record<'_, 'a>, fields: &mut Fields<'a, '_>) {
    let duration = || take_till1(|byte| b"),] ".contains(&byte));
    let slow_request = preceded((through("took too long "), alt((tag("("), tag("[")))), duration());
    if let Some((_, took)) = read(record.lines[0], alt((slow_request, preceded(tag("sync duration of "), duration()))))
    {
        fields.add_part("took", took);
    }
}

/// `raft2020/06/08 14:03:27 INFO: MESSAGE`
fn raft<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (message, (_, stamp, _, level, _)) =
        read(line.bytes, (tag("raft"), year_first_time, tag(" "), level, tag(": ")))?;
    (head.stamp, head.level, head.logger, head.message) = (Some(stamp), Some(level), b"raft", message);
    Some(())
}

fn zap_json<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let object = line.json?;
    let stamp = timestamp::year_first(object.text("ts")?)?.stamp;
    object.raw("level").and(object.text("caller")).filter(|caller| is_own_package(caller))?;
    json::describe(object, stamp, head)
}

fn console<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    zap::Columns::of_line(line).filter(|columns| is_own_package(columns.caller))?.describe(line, head);
    Some(())
}
