//! The level that a message states at its start, where its header has none or only a wrapper's.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::digit1;
use nom::combinator::{opt, verify};
use nom::sequence::{delimited, terminated};

use super::grammar::{self, Step, blanks, bracketed, capital_level, header_end, parenthesised, read};
use crate::base::level::Level;

/// Names of levels that start a message far more often as plain words, as in `audit: type=1400`.
const PLAIN_WORDS: [&[u8]; 4] = [b"audit", b"note", b"trace", b"alert"];

/// `[INFO]`, `[WARN ]`, and NetworkManager's `<info>`.
fn enclosed(input: &[u8]) -> Step<'_, Level> {
    let inside = || delimited(blanks, grammar::level, blanks);
    alt((delimited(tag("["), inside(), tag("]")), delimited(tag("<"), inside(), tag(">")))).parse_complete(input)
}

/// `INFO text`, Python's `INFO:root:text`, and logrus' `INFO[0012]`.
fn in_capitals(input: &[u8]) -> Step<'_, Level> {
    terminated(capital_level, alt((header_end, tag(":"), tag("[")))).parse_complete(input)
}

/// `notice: text`, and corosync's `notice  [TOTEM ] text`.
fn set_off(input: &[u8]) -> Step<'_, Level> {
    let is_plain_word = |word: &[u8]| PLAIN_WORDS.iter().any(|plain| plain.eq_ignore_ascii_case(word));
    let name = verify(take_while1(|byte: u8| byte.is_ascii_alphabetic()), |word: &[u8]| !is_plain_word(word));
    let colon = (opt(tag(" ")), tag(":"), header_end).map(drop);
    terminated(name.map_opt(Level::from_word), alt((colon, (tag(" "), blanks, tag("[")).map(drop))))
        .parse_complete(input)
}

/// What may stand before the level: pacemaker's `[2841] (function)`, a resource agent's `name[12]:`, or a subsystem.
fn lead_in(input: &[u8]) -> Step<'_, ()> {
    let pid = || delimited(tag("["), digit1, tag("]"));
    let sender =
        (take_while1(|byte: u8| byte.is_ascii_alphanumeric() || b"_-().".contains(&byte)), opt(pid()), tag(":"));
    let pacemaker = (opt((pid(), blanks)), parenthesised);
    terminated(alt((pacemaker.map(drop), sender.map(drop), bracketed.map(drop))), blanks).parse_complete(input)
}

pub fn level(message: &[u8]) -> Option<Level> {
    let message = message.trim_ascii_start();
    let at_start = |text| read(text, alt((enclosed, in_capitals, set_off))).map(|(_, level)| level);
    at_start(message).or_else(|| at_start(read(message, lead_in)?.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_counts_where_it_is_set_off_from_the_sentence() {
        for (message, expected) in [
            ("[INFO] 10.0.0.1 - \"A IN error.example.\" NOERROR", Some(Level::Info)),
            ("<warn>  [1717855407.4182] device (eth0): failed", Some(Level::Warn)),
            ("WARNING django.request Not Found", Some(Level::Warn)),
            ("DEBUG:urllib3:request failed", Some(Level::Debug)),
            ("   notice: Clearing failure", Some(Level::Info)),
            ("[2841] (fence) \tcrit: fenced", Some(Level::Fatal)),
            ("unpack_rsc_op:\twarning: Processing failed op", Some(Level::Warn)),
            ("notice  [TOTEM ] A processor failed", Some(Level::Info)),
            ("Error: unknown flag", Some(Level::Error)),
            ("Error while dialing", None),
            ("audit: type=1400 failed", None),
            ("INFORMATION follows", None),
            ("info about the failed job", None),
        ] {
            assert_eq!(level(message.as_bytes()), expected, "{message}");
        }
    }
}
