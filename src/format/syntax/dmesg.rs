//! The kernel's buffer as `dmesg --decode --ctime` prints it.

use super::prelude::*;

pub static DECODED: Syntax = Syntax::program("dmesg", Bare::Indented, parse).starting_with(b"kudsa");

/// `kern  :err   : [Sat Jun  8 14:03:27 2024] MESSAGE`, or with an ISO time.
fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let facility = alt((tag("kern"), tag("user"), tag("daemon"), tag("syslog"), tag("auth")));
    let grade = delimited((facility, blanks, tag(":")), level, (blanks, tag(": ")));
    let time = alt((delimited(tag("["), any_time, tag("]")), any_time));
    let (message, (level, stamp, _)) = read(line.bytes, (grade, time, header_end))?;
    (head.stamp, head.level, head.message) = (Some(stamp), Some(level), message);
    (head.program, head.system_text) = (b"kernel", Some(message));
    Some(())
}
