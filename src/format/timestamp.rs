//! The spellings of a timestamp.

use super::cursor::Cursor;
use crate::base::stamp::{DAY, HOUR, MINUTE, Micros, SECOND, Stamp, TimeBase, days};

/// A year-first timestamp at the start of a line. Most formats begin with one, so it is read once for all.
#[derive(Clone, Copy)]
pub struct Dated<'a> {
    pub stamp: Stamp,
    pub fraction_digits: usize,
    /// Date and time are joined by `T`.
    pub joined: bool,
    pub rest: Cursor<'a>,
}

impl<'a> Dated<'a> {
    /// The rest of the line.
    pub fn after(self) -> &'a [u8] {
        self.rest.rest()
    }
}

/// `2024-06-08 14:03:27`, also with slashes or dots, `T`, a fraction and an offset.
#[inline(always)]
pub fn year_first(bytes: &[u8]) -> Option<Dated<'_>> {
    matches!(bytes.get(4)?, b'-' | b'/' | b'.').then_some(())?;
    with_milliseconds(bytes).or_else(|| in_utc_with_microseconds(bytes)).or_else(|| any_year_first(bytes))
}

/// `2024-06-08 14:03:27.418 2`, which opens most lines of OpenStack's logs.
#[inline(always)]
fn with_milliseconds(bytes: &[u8]) -> Option<Dated<'_>> {
    let (start, [b'0'..=b'9', ..]) = bytes.split_first_chunk()? else { return None };
    let stamp = Stamp::local(to_the_millisecond(start, b"0000-00-00 00:00:00.000 ")?);
    Some(Dated { stamp, fraction_digits: 3, joined: false, rest: Cursor(&bytes[23..]) })
}

/// `2024-06-08T14:03:27.418220Z` or with nanoseconds, as Kubernetes and its runtimes write it.
fn in_utc_with_microseconds(bytes: &[u8]) -> Option<Dated<'_>> {
    let wall = to_the_millisecond(bytes.first_chunk()?, b"0000-00-00T00:00:00.0000")?;
    let mut rest = Cursor(&bytes[23..]);
    let stamp = Stamp::utc(wall + Micros::from(rest.fixed(3)?));
    let fraction_digits = if rest.skip(b"Z") { 6 } else { rest.fixed(3).and(rest.eat(b"Z")).map(|()| 9)? };
    Some(Dated { stamp, fraction_digits, joined: true, rest })
}

/// Checks and reads eight bytes at a time. A zero in `shape` stands for any digit.
#[inline(always)]
fn to_the_millisecond(start: &[u8; 24], shape: &[u8; 24]) -> Option<Micros> {
    let word = |bytes: &[u8; 24], number: usize| u64::from_le_bytes(bytes.as_chunks().0[number]);
    // In each word, a digit becomes its value and a separator zero. Neighbouring digits are then paired.
    let [date, middle, end] = [0, 1, 2].map(|number| word(start, number) ^ word(shape, number));
    let over = |word: u64, room: u64| (word | word.wrapping_add(room)) & 0x8080_8080_8080_8080;
    let room_at_end = if shape[23] == b'0' { 0x7676_7676_7f76_767f } else { 0x7f76_7676_7f76_767f };
    if over(date, 0x7f76_767f_7676_7676) | over(middle, 0x7676_7f76_767f_7676) | over(end, room_at_end) != 0 {
        return None;
    }
    let pair = |word: u64, at: u32| ((word.wrapping_mul(10).wrapping_add(word >> 8) >> (8 * at)) & 0xff) as u32;
    let (hour, minute, second) = (pair(middle, 3), pair(middle, 6), pair(end, 1));
    (hour < 24 && minute < 60 && second <= 60).then_some(())?;
    let day = days(pair(date, 0) * 100 + pair(date, 2), pair(date, 5), pair(middle, 0))?;
    let millis = (hour * 3600 + minute * 60 + second) * 1000 + pair(end, 4) * 10 + (end >> 48 & 0xff) as u32;
    Some(day * DAY + Micros::from(millis) * 1000)
}

fn any_year_first(bytes: &[u8]) -> Option<Dated<'_>> {
    let date: &[u8; 11] = bytes.first_chunk()?;
    if !matches!(date[4], b'-' | b'/' | b'.') || date[7] != date[4] || !matches!(date[10], b' ' | b'T' | b'_') {
        return None;
    }
    let day = days(Cursor(date).fixed(4)?, Cursor(&date[5..]).fixed(2)?, Cursor(&date[8..]).fixed(2)?)?;
    let mut rest = Cursor(&bytes[11..]);
    // apt writes two spaces, MariaDB pads the hour with one, and Gin has a dash.
    _ = rest.skip(b" ") || rest.skip(b"- ");
    let (time, fraction_digits) = time_with_precision(&mut rest)?;
    let stamp = zoned(day * DAY + time, &mut rest);
    Some(Dated { stamp, fraction_digits, joined: date[10] == b'T', rest })
}

pub(super) fn iso(cursor: &mut Cursor) -> Option<Stamp> {
    let dated = year_first(cursor.rest())?;
    *cursor = dated.rest;
    Some(dated.stamp)
}

pub(super) fn time_of_day(cursor: &mut Cursor) -> Option<Micros> {
    time_with_precision(cursor).map(|(time, _)| time)
}

#[inline]
fn time_with_precision(cursor: &mut Cursor) -> Option<(Micros, usize)> {
    let hour = cursor.fixed(2).or_else(|| cursor.fixed(1))?;
    cursor.eat(b":")?;
    let minute = cursor.fixed(2)?;
    cursor.eat(b":")?;
    let second = cursor.fixed(2)?;
    if hour > 23 || minute > 59 || second > 60 {
        return None;
    }
    let mut micros = Micros::from(hour * 3600 + minute * 60 + second) * SECOND;
    let mut digits = 0;
    if let [b'.' | b',', fraction @ ..] = cursor.0 {
        for byte in fraction.iter().take_while(|byte| byte.is_ascii_digit()) {
            micros += Micros::from(byte - b'0') * [100_000, 10_000, 1_000, 100, 10, 1, 0][digits.min(6)];
            digits += 1;
        }
        if digits > 0 {
            let doubled = cursor.0[0] == b','
                && digits == 3
                && fraction[3..].starts_with(b".")
                && fraction[4..].starts_with(&fraction[..3]);
            // oslo's format under Python's default date format gives the milliseconds twice: `32,056.056`.
            cursor.0 = &fraction[if doubled { 7 } else { digits }..];
        }
    }
    Some((micros, digits))
}

/// Applies the offset that follows a wall-clock time, if one does.
#[inline]
fn zoned(wall: Micros, cursor: &mut Cursor) -> Stamp {
    let offset = match cursor.0 {
        [b'Z', ..] => cursor.take(1).map(|_| 0),
        [b'+' | b'-', ..] => cursor.attempt(|cursor| numeric_offset(cursor, true)),
        [b' ', b'+' | b'-' | b'A'..=b'Z', ..] => cursor.attempt(spaced_offset),
        _ => None,
    };
    offset.map_or(Stamp::local(wall), |offset| Stamp::utc(wall - offset))
}

fn spaced_offset(cursor: &mut Cursor) -> Option<Micros> {
    cursor.eat(b" ")?;
    // PostgreSQL gives only the hours for a zone that has no name.
    let is_postgresql = matches!(cursor.0, [_, _, _] | [_, _, _, b',', ..] | [_, _, _, b' ', b'[', ..]);
    let Some(offset) = cursor.attempt(|cursor| numeric_offset(cursor, is_postgresql)) else {
        return named_offset(cursor);
    };
    // Go prints the abbreviation as well.
    cursor.attempt(|cursor| cursor.eat(b" ").and_then(|()| named_offset(cursor)));
    Some(offset)
}

/// `+02:00` or `+0200`; with `hours_suffice` also `+02`.
pub(super) fn numeric_offset(cursor: &mut Cursor, hours_suffice: bool) -> Option<Micros> {
    let sign = if cursor.skip(b"-") { -1 } else { cursor.eat(b"+").map(|()| 1)? };
    let hours = cursor.fixed(2).filter(|&hours| hours <= 14)?;
    let minutes = cursor.attempt(|cursor| {
        cursor.skip(b":");
        cursor.fixed(2).filter(|&minutes| minutes < 60)
    });
    let minutes = minutes.or(hours_suffice.then_some(0))?;
    let complete = !cursor.peek().is_some_and(|byte| byte.is_ascii_digit());
    complete.then(|| sign * (Micros::from(hours) * HOUR + Micros::from(minutes) * MINUTE))
}

/// Only abbreviations with one meaning: CST, IST and BST have several.
fn named_offset(cursor: &mut Cursor) -> Option<Micros> {
    let hours = match cursor.run(|byte| byte.is_ascii_alphanumeric())? {
        b"UTC" | b"GMT" | b"WET" => 0,
        b"CET" | b"WEST" => 1,
        b"CEST" | b"EET" | b"SAST" => 2,
        b"EEST" | b"MSK" => 3,
        b"HKT" | b"SGT" | b"AWST" => 8,
        b"JST" | b"KST" => 9,
        b"AEST" => 10,
        b"AEDT" => 11,
        b"NZST" => 12,
        b"NZDT" => 13,
        b"EDT" => -4,
        b"EST" | b"CDT" => -5,
        b"MDT" => -6,
        b"MST" | b"PDT" => -7,
        b"PST" => -8,
        _ => return None,
    };
    Some(hours * HOUR)
}

pub(super) fn month(cursor: &mut Cursor) -> Option<u32> {
    const NAMES: [&[u8; 3]; 12] =
        [b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec"];
    let name: &[u8; 3] = cursor.0.first_chunk()?;
    let index = NAMES.iter().position(|known| *known == name)?;
    cursor.take(3).map(|_| index as u32 + 1)
}

pub(super) fn weekday(cursor: &mut Cursor) -> Option<()> {
    matches!(cursor.take(3)?, b"Mon" | b"Tue" | b"Wed" | b"Thu" | b"Fri" | b"Sat" | b"Sun").then_some(())?;
    cursor.skip(b",");
    cursor.spaces()
}

fn day_of_month(cursor: &mut Cursor) -> Option<u32> {
    cursor.fixed(2).or_else(|| cursor.fixed(1))
}

fn month_day_time(cursor: &mut Cursor) -> Option<(u32, u32, Micros)> {
    let month = month(cursor)?;
    cursor.spaces()?;
    let day = day_of_month(cursor)?;
    cursor.spaces()?;
    Some((month, day, time_of_day(cursor)?))
}

/// `Jun  8 14:03:27`, with the month in any common locale.
pub(super) fn syslog(cursor: &mut Cursor) -> Option<Stamp> {
    let (month, day, time) = cursor.attempt(month_day_time).or_else(|| foreign_month_day_time(cursor))?;
    Stamp::yearless(month, day, time)
}

/// The name is looked up only once the rest has the shape of a time.
fn foreign_month_day_time(cursor: &mut Cursor) -> Option<(u32, u32, Micros)> {
    const LONGEST_NAME_BYTES: usize = 16;
    let name = Cursor(crate::base::text::front(cursor.rest(), LONGEST_NAME_BYTES)).until(b' ')?;
    cursor.take(name.len());
    cursor.spaces()?;
    let day = day_of_month(cursor)?;
    cursor.spaces()?;
    let time = time_of_day(cursor)?;
    Some((super::months::number(name)?, day, time))
}

/// Unix time in seconds, as in `1717855407.418` or `1.717855407418e+09`, or in thousandths of them.
pub(super) fn epoch(cursor: &mut Cursor) -> Option<Stamp> {
    matches!(cursor.peek()?, b'1' | b'2').then_some(())?;
    let number = cursor.run(|byte| byte.is_ascii_digit() || matches!(byte, b'.' | b'e' | b'+'))?;
    let whole_digits = Cursor(number).digits()?.len();
    (matches!(whole_digits, 10 | 13 | 16 | 19) || number.ends_with(b"e+09")).then_some(())?;
    Stamp::from_epoch(str::from_utf8(number).ok()?.parse().ok()?)
}

/// `20240608 14:03:27` or `20240608T14:03:27`
fn compact(cursor: &mut Cursor) -> Option<Stamp> {
    let day = days(cursor.fixed(4)?, cursor.fixed(2)?, cursor.fixed(2)?)?;
    cursor.take(1).filter(|joint| matches!(joint, [b' ' | b'T' | b'-']))?;
    let time = time_of_day(cursor)?;
    Some(zoned(day * DAY + time, cursor))
}

/// `I0608 14:03:27.418220`, after the letter. Newer releases of glog put the year first.
pub(super) fn klog(cursor: &mut Cursor) -> Option<Stamp> {
    if cursor.0.get(4)?.is_ascii_digit() {
        return compact(cursor);
    }
    let (month, day) = (cursor.fixed(2)?, cursor.fixed(2)?);
    cursor.spaces()?;
    Stamp::yearless(month, day, time_of_day(cursor)?)
}

/// `Sat Jun  8 14:03:27 2024`. A zone name before the year, as `date` prints it, is passed over.
pub(super) fn ctime(cursor: &mut Cursor) -> Option<Stamp> {
    weekday(cursor)?;
    let (month, day, time) = month_day_time(cursor)?;
    cursor.spaces()?;
    if !cursor.peek()?.is_ascii_digit() {
        cursor.word()?;
    }
    Some(Stamp::local(days(cursor.fixed(4)?, month, day)? * DAY + time))
}

/// `08/Jun/2024:14:03:27 +0200`, `8-Jun-2017::14:03:27` or `08 Jun 2024 14:03:27 GMT`
pub(super) fn day_first(cursor: &mut Cursor) -> Option<Stamp> {
    let day = day_of_month(cursor)?;
    let separator = cursor.take(1).filter(|separator| b"/- ".contains(&separator[0]))?;
    let month = month(cursor)?;
    cursor.eat(separator)?;
    let day = days(cursor.fixed(4)?, month, day)?;
    cursor.run(|byte| matches!(byte, b':' | b' '))?;
    let time = time_of_day(cursor)?;
    Some(zoned(day * DAY + time, cursor))
}

/// Kibana's `Jun 8, 2024 @ 14:03:27.418`, or Java's `Jun 8, 2024 2:03:27 PM`.
fn month_first(cursor: &mut Cursor) -> Option<Stamp> {
    let month = month(cursor)?;
    let day = cursor.eat(b" ").and_then(|()| day_of_month(cursor))?;
    let year = cursor.eat(b", ").and_then(|()| cursor.fixed(4))?;
    cursor.eat(b" ")?;
    cursor.skip(b"@ ");
    let (time, noon) = (time_of_day(cursor)?, 12 * HOUR);
    let half = [(b" AM", 0), (b" PM", noon)].into_iter().find(|(mark, _)| cursor.skip(*mark));
    Some(Stamp::local(days(year, month, day)? * DAY + half.map_or(time, |(_, start)| start + time % noon)))
}

/// Any spelling that is unmistakably a timestamp.
pub(super) fn any(cursor: &mut Cursor) -> Option<Stamp> {
    if cursor.peek()?.is_ascii_digit() {
        return iso(cursor)
            .or_else(|| [day_first, compact, syslog].into_iter().find_map(|spelling| cursor.attempt(spelling)));
    }
    let after_weekday = |cursor: &mut Cursor| weekday(cursor).and_then(|()| iso(cursor).or_else(|| day_first(cursor)));
    [ctime, after_weekday, syslog, month_first].into_iter().find_map(|spelling| cursor.attempt(spelling))
}

/// The timestamp that `text` starts with, in any spelling, and the text after it.
pub fn leading(text: &[u8]) -> Option<(Stamp, &[u8])> {
    let mut cursor = Cursor(text);
    let stamp = any(&mut cursor).or_else(|| {
        cursor.attempt(|cursor| cursor.run(|byte| b"IWEF".contains(&byte)));
        klog(&mut cursor)
    })?;
    Some((stamp, cursor.rest()))
}

/// Every timestamp with a year that starts a word of `text`. A date alone counts as its midnight.
pub fn mentions(text: &[u8]) -> impl Iterator<Item = Stamp> {
    let starts_number = |&at: &usize| text[at].is_ascii_digit() && (at == 0 || !text[at - 1].is_ascii_alphanumeric());
    (0..text.len()).filter(starts_number).filter_map(|at| {
        let mut cursor = Cursor(&text[at..]);
        any(&mut cursor).or_else(|| date(&mut cursor)).filter(|stamp| stamp.time_base != TimeBase::Yearless)
    })
}

fn date(cursor: &mut Cursor) -> Option<Stamp> {
    let year = cursor.fixed(4)?;
    cursor.eat(b"-")?;
    let month = cursor.fixed(2)?;
    cursor.eat(b"-")?;
    Some(Stamp::local(days(year, month, cursor.fixed(2)?)? * DAY))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::checks::properties::seeded(2048))]
        #[test]
        fn the_quick_reader_agrees_with_the_general_one(
            line in "20[0-9]{2}-[01][0-9]-[0-3][0-9][ T][0-2][0-9]:[0-6][0-9]:[0-6][0-9]\\.([0-9]{3}){1,3}Z? 7",
            damage in prop::option::of((0..24usize, any::<u8>())),
        ) {
            let mut line = line.into_bytes();
            damage.into_iter().for_each(|(at, byte)| line[at] = byte);
            let parts = |dated: super::Dated| (dated.stamp, dated.fraction_digits, dated.joined, dated.rest.0.len());
            prop_assert_eq!(super::year_first(&line).map(parts), super::any_year_first(&line).map(parts));
        }
    }
}
