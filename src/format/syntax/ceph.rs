//! Ceph's daemon logs and its cluster log.

use super::prelude::*;

pub static LOG: Syntax = Syntax::program("ceph", Bare::Any, parse).starting_with(b"12dca").with_fields(fields);

/// A daemon logs below this verbosity by default.
const DEBUG_VERBOSITY: u64 = 5;
/// Threads are named by their address.
const THREAD_DIGITS: std::ops::RangeInclusive<usize> = 10..=16;

#[derive(Default)]
struct Header<'a> {
    level: Option<Level>,
    sender: &'a [u8],
    channel: &'a [u8],
}

/// In a container each line starts with its channel, and `debug` is then no level.
fn stream(input: &[u8]) -> Step<'_, Option<&[u8]>> {
    opt(terminated(alt((tag("debug"), tag("cluster"), tag("audit"), tag("cephadm"))), tag(" "))).parse_complete(input)
}

fn grade(input: &[u8]) -> Step<'_, Level> {
    delimited(tag("["), alt((capital_level, value(Level::Warn, tag("SEC")))), tag("]")).parse_complete(input)
}

/// ` mon.a (mon.0) 2841 : cluster [WRN] `. Older releases have an address among the sender's words.
fn cluster_entry(input: &[u8]) -> Step<'_, Header<'_>> {
    let sender = verify(word, |name: &[u8]| name.contains(&b'.'));
    let numbers = nom::multi::fold_many_m_n(1, 3, verify(word, |word: &[u8]| word != b":"), || (), |(), _| ());
    (tag(" "), sender, numbers, tag(": "), opt(terminated(alpha1, tag(" "))), grade, header_end)
        .map(|(_, sender, _, _, channel, level, _)| Header {
            level: Some(level),
            sender,
            channel: channel.unwrap_or_default(),
        })
        .parse_complete(input)
}

/// ` THREAD VERBOSITY `. Errors have verbosity -1.
fn daemon_entry(input: &[u8]) -> Step<'_, Header<'_>> {
    let thread = verify(hex_digit1, |thread: &[u8]| THREAD_DIGITS.contains(&thread.len()));
    let (message, (_, _, _, negative, verbosity, _)) =
        (tag(" "), thread, space1, opt(tag("-")), nom::character::complete::u64, header_end).parse_complete(input)?;
    let by_verbosity = match verbosity {
        _ if negative.is_some() => Level::Error,
        ..DEBUG_VERBOSITY => Level::Info,
        _ => Level::Debug,
    };
    Ok((message, Header { level: Some(stated_level(message).unwrap_or(by_verbosity)), ..Header::default() }))
}

/// A daemon repeats what it sends to the cluster log, and the manager's modules write `[NAME LEVEL LOGGER]`.
fn stated_level(message: &[u8]) -> Option<Level> {
    let sent = preceded((opt((tag("log_channel"), parenthesised, tag(" "))), tag("log ")), grade);
    let module = delimited((tag("["), word), capital_level, tag(" "));
    read(message, alt((sent, module))).map(|(_, level)| level)
}

fn header(input: &[u8]) -> Step<'_, (Stamp, Header<'_>)> {
    preceded(stream, (year_first_time, alt((daemon_entry, cluster_entry)))).parse_complete(input)
}

fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (message, (stamp, header)) = match line.dated {
        Some(dated) => read(dated.after(), alt((daemon_entry, cluster_entry)).map(|header| (dated.stamp, header)))?,
        None => read(line.bytes, header)?,
    };
    (head.stamp, head.level, head.message) = (Some(stamp), header.level, message);
    Some(())
}

fn fields<'a>(record: &Record<'_, 'a>, fields: &mut Fields<'a, '_>) {
    if let Some((_, (_, header))) = read(record.head.layer, header) {
        fields.add_part("sender", header.sender);
        fields.add_part("channel", header.channel);
    }
}
