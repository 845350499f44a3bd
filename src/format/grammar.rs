//! The nom parsers that several grammars share.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_till1, take_until, take_while, take_while1};
use nom::combinator::{eof, opt};
use nom::sequence::{delimited, terminated};
use nom::{IResult, Parser};

use super::cursor::Cursor;
use super::timestamp;
use crate::base::level::Level;
use crate::base::stamp::{Micros, Stamp};

/// What is left of the input, and what was read. A line that does not fit is simply another format's, so a failure
/// carries no reason.
pub type Step<'a, T> = IResult<&'a [u8], T, ()>;

pub trait Grammar<'a, T>: Parser<&'a [u8], Output = T, Error = ()> {}

impl<'a, T, P: Parser<&'a [u8], Output = T, Error = ()>> Grammar<'a, T> for P {}

/// What follows the part of `input` that `grammar` reads, and its value.
#[inline]
pub fn read<'a, T>(input: &'a [u8], mut grammar: impl Grammar<'a, T>) -> Option<(&'a [u8], T)> {
    grammar.parse_complete(input).ok()
}

/// One of the cursor's readers as a step of a grammar.
#[inline]
fn by_cursor<'a, T>(input: &'a [u8], reader: impl FnOnce(&mut Cursor<'a>) -> Option<T>) -> Step<'a, T> {
    let mut cursor = Cursor(input);
    reader(&mut cursor).map(|value| (cursor.rest(), value)).ok_or(nom::Err::Error(()))
}

/// `2024-06-08 14:03:27.418`, also with `T` and an offset.
pub fn year_first_time(input: &[u8]) -> Step<'_, Stamp> {
    by_cursor(input, timestamp::iso)
}

/// `08/Jun/2024:14:03:27 +0200` or `08 Jun 2024 14:03:27.418`
pub fn day_first_time(input: &[u8]) -> Step<'_, Stamp> {
    by_cursor(input, timestamp::day_first)
}

/// `Sat Jun  8 14:03:27 2024`
pub fn ctime(input: &[u8]) -> Step<'_, Stamp> {
    by_cursor(input, timestamp::ctime)
}

/// `1717855407.418`
pub fn epoch_time(input: &[u8]) -> Step<'_, Stamp> {
    by_cursor(input, timestamp::epoch)
}

/// Any of the spellings that have a date.
pub fn any_time(input: &[u8]) -> Step<'_, Stamp> {
    by_cursor(input, timestamp::any)
}

/// `14:03:27.418`
pub fn time_of_day(input: &[u8]) -> Step<'_, Micros> {
    by_cursor(input, timestamp::time_of_day)
}

/// A string in double quotes, with its escapes left in.
pub fn quoted(input: &[u8]) -> Step<'_, &[u8]> {
    by_cursor(input, Cursor::quoted)
}

/// A number of exactly `width` digits.
pub fn digits<'a>(width: usize) -> impl Grammar<'a, u32> {
    move |input| by_cursor(input, |cursor| cursor.fixed(width))
}

/// Digits with an optional fraction, and no sign or exponent.
pub fn decimal(input: &[u8]) -> Step<'_, f64> {
    by_cursor(input, Cursor::decimal)
}

pub fn http_status(input: &[u8]) -> Step<'_, u16> {
    digits(3).map(|status| status as u16).parse_complete(input)
}

/// Everything up to the next space, which is read too, or up to the end.
pub fn word(input: &[u8]) -> Step<'_, &[u8]> {
    terminated(take_till1(|byte| byte == b' '), opt(tag(" "))).parse_complete(input)
}

/// Any number of spaces and tabs.
pub fn blanks(input: &[u8]) -> Step<'_, &[u8]> {
    take_while(|byte| matches!(byte, b' ' | b'\t')).parse_complete(input)
}

/// The space between a header and its message, which an empty message lacks.
pub fn header_end(input: &[u8]) -> Step<'_, &[u8]> {
    alt((tag(" "), tag("\t"), eof)).parse_complete(input)
}

/// Everything up to `end`, which is read too.
pub fn through<'a>(end: &'static str) -> impl Grammar<'a, &'a [u8]> {
    terminated(take_until(end), tag(end))
}

pub fn bracketed(input: &[u8]) -> Step<'_, &[u8]> {
    delimited(tag("["), take_till(|byte| byte == b']'), tag("]")).parse_complete(input)
}

pub fn parenthesised(input: &[u8]) -> Step<'_, &[u8]> {
    delimited(tag("("), take_till(|byte| byte == b')'), tag(")")).parse_complete(input)
}

/// The name of a level, in any case.
pub fn level(input: &[u8]) -> Step<'_, Level> {
    take_while1(|byte: u8| byte.is_ascii_alphabetic()).map_opt(Level::from_word).parse_complete(input)
}

/// The name of a level in capitals, which no sentence starts with by chance.
pub fn capital_level(input: &[u8]) -> Step<'_, Level> {
    take_while1(|byte: u8| byte.is_ascii_uppercase()).map_opt(Level::from_word).parse_complete(input)
}

/// What Kubernetes allows as the name of a namespace, pod or container.
pub fn kubernetes_name(input: &[u8]) -> Step<'_, &[u8]> {
    take_while1(|byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || matches!(byte, b'-' | b'.'))
        .parse_complete(input)
}
