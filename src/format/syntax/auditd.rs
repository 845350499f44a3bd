//! The Linux audit daemon. Lines in a row with one serial number are one event.

use super::prelude::*;

pub static LOG: Syntax = Syntax::program("auditd", Bare::Nothing, parse).starting_with(b"nt").with_fields(fields);

/// `type=SYSCALL msg=audit(1717855407.418:9120): `, as type, time and serial number.
fn header(input: &[u8]) -> Step<'_, (&[u8], Stamp, &[u8])> {
    let serial = delimited(tag(":"), digit1, opt((tag("):"), blanks)));
    (preceded(tag("type="), word), preceded(tag("msg=audit("), epoch_time), serial).parse_complete(input)
}

fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (message, host) = read(line.bytes, opt(preceded(tag("node="), word)))?;
    let (_, (_, stamp, serial)) = read(message, header)?;
    (head.stamp, head.level, head.message) = (Some(stamp), Some(Level::Info), message);
    (head.host, head.pid, head.repeats) = (host.unwrap_or(head.host), serial, true);
    Some(())
}

fn fields<'a>(record: &Record<'_, 'a>, fields: &mut Fields<'a, '_>) {
    for (rest, (kind, _, serial)) in record.lines.iter().filter_map(|line| read(line, header)) {
        fields.add_part("type", kind);
        fields.add_part("serial", serial);
        pairs::leading(rest).for_each(|pair| fields.add_pair(&pair));
    }
}
