//! Open vSwitch and OVN.

use super::prelude::*;

/// A line starts with the first digit of a year, or with `ovs`. Any line with no header continues its record.
pub static LOG: Syntax = Syntax::program("ovs", Bare::Any, parse).starting_with(b"12o");

/// `TIME|00042|MODULE(THREAD)|WARN|MESSAGE`; under syslog, `ovs` stands in place of the time.
fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (after, stamp) = match line.dated {
        Some(dated) => (dated.after(), dated.stamp),
        None => (line.bytes.strip_prefix(b"ovs")?, head.stamp?),
    };
    let module = terminated(take_till(|byte| matches!(byte, b'(' | b'|')), through("|"));
    let (message, (_, _, _, module, level, _)) = read(after, (tag("|"), digit1, tag("|"), module, level, tag("|")))?;
    (head.stamp, head.level, head.logger, head.message) = (Some(stamp), Some(level), module, message);
    Some(())
}
