//! Access logs in Apache's common and combined layouts, which nginx shares.

use nom::combinator::all_consuming;
use nom::multi::many1_count;

use super::prelude::*;
use crate::base::text::front;
use crate::format::duration;

pub static LOG: Syntax = Syntax::program("apache-access", Bare::Nothing, parse).with_fields(fields);

/// Room for a virtual host, a list of proxies and a user.
const BEFORE_TIME_BYTES: usize = 200;
/// More digits before the point are a time of day in Unix seconds.
const MOST_SECONDS_DIGITS: usize = 5;

/// What stands before the time, the time, and what follows it. The client can be a list of proxies, and ingress-nginx
/// repeats it in brackets, so the bracketed time is the only anchor.
fn around_time(line: &[u8]) -> Option<(&[u8], Stamp, &[u8])> {
    memchr::memchr_iter(b'[', front(line, BEFORE_TIME_BYTES)).find_map(|bracket| {
        let (after, stamp) = read(&line[bracket + 1..], terminated(day_first_time, tag("] ")))?;
        Some((line[..bracket].trim_ascii_end(), stamp, after))
    })
}

/// The request, its status and its size.
type Answer<'a> = (&'a [u8], Option<u16>, Option<&'a [u8]>);

fn answer(input: &[u8]) -> Step<'_, Answer<'_>> {
    (terminated(quoted, blanks), opt(terminated(http_status, blanks)), opt(word)).parse_complete(input)
}

/// `(VHOST )?CLIENT IDENT USER [TIME] "REQUEST" STATUS BYTES (MICROS )?("REFERER" "AGENT")?( MICROS(us))?`
fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    // A line that starts with a time of its own is a wrapper around this one.
    line.dated.is_none().then_some(())?;
    let (before, stamp, message) = around_time(line.bytes)?;
    let (after_size, (request, status, _)) = read(message, answer)?;
    let user = before.rsplit(|&byte| byte == b' ').next().filter(|user| user != b"-").unwrap_or_default();
    (head.stamp, head.level, head.message) = (Some(stamp), None, message);
    Http { status, seconds: duration(after_size), user, stamped_at_start: true, ..Http::from_request_line(request) }
        .describe(head);
    Some(())
}

/// kolla puts microseconds after the size, devstack at the end; eventlet puts seconds after the size, and most others
/// put the time after the agent.
fn duration(after_size: &[u8]) -> Option<f64> {
    if let Some(rest) = after_size.strip_suffix(b"(us)") {
        return Some(read(rest.rsplit(|&byte| byte == b' ').next()?, decimal)?.1 / 1e6);
    }
    if after_size.starts_with(b"\"") {
        return duration_after_agent(after_size);
    }
    let (_, number) = read(after_size, word)?;
    read(number, decimal).map(|(_, value)| if number.contains(&b'.') { value } else { value / 1e6 })
}

/// nginx writes seconds to three places, and those of the whole request are the most. A whole number could be Apache's
/// microseconds, but as well a length or a port.
fn duration_after_agent(after_size: &[u8]) -> Option<f64> {
    let (added, _) = read(after_size, many1_count((quoted, blanks)))?;
    let words = || added.split(|&byte| byte == b' ');
    let labels = [&b"rt="[..], b"request_time="];
    let seconds = |text| read(text, all_consuming(decimal)).map(|(_, value)| value);
    if let Some(labelled) = words().find_map(|word| labels.iter().find_map(|label| word.strip_prefix(*label))) {
        return seconds(labelled).filter(|_| labelled.contains(&b'.')).or_else(|| duration::seconds(labelled));
    }
    let is_duration = |word: &&[u8]| matches!(word, [whole @ .., b'.', _, _, _] if whole.len() <= MOST_SECONDS_DIGITS);
    words().take_while(|word| !word.contains(&b'"')).filter(is_duration).filter_map(seconds).reduce(f64::max)
}

fn fields<'a>(record: &Record<'_, 'a>, fields: &mut Fields<'a, '_>) {
    let Some((before, _, message)) = around_time(record.head.layer) else { return };
    let mut words = before.split(|&byte| byte == b' ');
    let first = words.next().unwrap_or_default();
    let is_virtual_host = first.iter().filter(|&&byte| byte == b':').count() == 1;
    let client = if is_virtual_host { words.next().unwrap_or_default() } else { first };
    fields.add_part("vhost", if is_virtual_host { first } else { b"" });
    fields.add_part("client", client.strip_suffix(b",").unwrap_or(client));
    fields.add_part("user", record.head.http.map_or(b"", |request| request.user));
    let Some((after_size, (_, _, size))) = read(message, answer) else { return };
    fields.add_part("bytes", size.unwrap_or_default());
    if let Some((_, (_, referer, _, agent))) =
        read(after_size, (take_till(|byte| byte == b'"'), quoted, blanks, quoted))
    {
        fields.add_part("referer", referer);
        fields.add_part("agent", agent);
    }
}
