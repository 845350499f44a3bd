//! Headers in which no space parts the time from the level, or one pair of brackets holds both.

use nom::bytes::complete::take;
use nom::character::complete::{char as symbol, one_of};

use super::prelude::*;

pub static DELIMITED: Syntax =
    Syntax::program("generic", Bare::Any, with_delimiters).relaying().only_in_logs().starting_with(YEAR);
pub static BRACKETED: Syntax =
    Syntax::program("generic", Bare::Any, in_brackets).relaying().only_in_logs().starting_with(b"[");

/// `TIME:ERROR:logger:text` as certbot has it, or with `|`, `;` or `,`.
fn with_delimiters<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated?;
    let (rest, delimiter) = read(dated.after(), one_of(":|;,"))?;
    let (rest, level) = read(rest, terminated(capital_level, (blanks, symbol(delimiter))))?;
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"._".contains(&byte);
    let dotted = verify(take_while1(is_in_name), |name: &[u8]| name.contains(&b'.'));
    let (message, logger) = read(rest, opt(terminated(dotted, symbol(delimiter))))?;
    (head.stamp, head.level, head.logger) = (Some(dated.stamp), Some(level), logger.unwrap_or_default());
    head.message = message.trim_ascii_start();
    Some(())
}

/// Celery's `[TIME: ERROR/Worker-2]`, Rust's `[TIME ERROR module]`, Ray's `[TIME E 12 12]` and Jupyter's `[E TIME App]`.
fn in_brackets<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (message, inside) = read(line.bytes, terminated(bracketed, header_end))?;
    let letter = || terminated(take(1u8).map_opt(Level::from_letter), tag(" "));
    let time_first = (terminated(any_time, (opt(tag(":")), space1)), alt((capital_level, letter())));
    let letter_first = (letter(), any_time).map(|(level, stamp)| (stamp, level));
    let (_, (stamp, level)) = read(inside, alt((time_first, letter_first)))?;
    (head.stamp, head.level, head.message) = (Some(stamp), Some(level), message);
    Some(())
}
