//! haproxy's HTTP and TCP logs.

use super::prelude::*;

pub static LOG: Syntax =
    Syntax::program("haproxy", Bare::Nothing, parse).starting_with(b"0123456789abcdef:").with_fields(fields);

/// The HTTP log has five timers and the TCP log three.
const HTTP_TIMERS: usize = 5;

/// `CLIENT [TIME] `
fn opening(input: &[u8]) -> Step<'_, (&[u8], Stamp)> {
    let client = take_while1(|byte: u8| byte.is_ascii_hexdigit() || matches!(byte, b'.' | b':'));
    (client, delimited(tag(" ["), day_first_time, tag("] "))).parse_complete(input)
}

/// `FRONTEND BACKEND/SERVER TIMERS `
fn route(input: &[u8]) -> Step<'_, [&[u8]; 3]> {
    (opt(word), opt(word), opt(word))
        .map(|(frontend, server, timers)| [frontend, server, timers].map(Option::unwrap_or_default))
        .parse_complete(input)
}

/// `CLIENT [TIME] FRONTEND BACKEND/SERVER TIMERS (STATUS )?BYTES ... ({HEADERS} )*("REQUEST")?`
fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (message, (_, stamp)) = read(line.bytes, opening)?;
    let (outcome, [frontend, _, timers]) = read(message, route)?;
    (head.stamp, head.prefers_wrapper_time, head.message) = (Some(stamp), true, message);
    (head.logger, head.level) = (frontend, None);
    if timers.split(|&byte| byte == b'/').count() != HTTP_TIMERS {
        // The first flag says who ended a TCP session: S and s are the server's abort and time-out.
        let is_broken = matches!(read(outcome, preceded(word, word)), Some((_, [b'S' | b's', _])));
        head.level = Some(if is_broken { Level::Warn } else { Level::Info });
        return Some(());
    }
    let total = timers.rsplit(|&byte| matches!(byte, b'/' | b'+')).next().and_then(|total| read(total, decimal));
    let captures = recognize(nom::multi::many0_count((tag("{"), through("} "))));
    let counters = take_till(|byte| matches!(byte, b'{' | b'"'));
    let (_, (status, _, captures, request)) = read(outcome, (opt(http_status), counters, captures, opt(quoted)))?;
    head.context = captures;
    let (seconds, stamped_at_start) = (total.map(|(_, millis)| millis / 1e3), head.written.is_none());
    Http { status, seconds, stamped_at_start, ..Http::from_request_line(request.unwrap_or_default()) }.describe(head);
    Some(())
}

fn fields<'a>(record: &Record<'_, 'a>, fields: &mut Fields<'a, '_>) {
    let Some((_, ((client, _), [frontend, target, timers]))) = read(record.head.layer, (opening, route)) else {
        return;
    };
    fields.add_part("client", &client[..memchr::memrchr(b':', client).unwrap_or(client.len())]);
    fields.add_part("frontend", frontend);
    if let Some((server, backend)) = read(target, through("/")) {
        fields.add_part("backend", backend);
        fields.add_part("server", server);
        fields.add_part("timers", timers);
    }
}
