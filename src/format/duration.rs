//! How long is a duration as Go writes it?

use nom::Parser;
use nom::bytes::complete::take_while1;
use nom::combinator::all_consuming;
use nom::multi::fold_many1;

use super::grammar::{decimal, read};

/// A Go duration such as `1m2.5s` or `802.1ms`, in seconds.
pub fn seconds(text: &[u8]) -> Option<f64> {
    let unit = take_while1(|byte: u8| byte.is_ascii_alphabetic() || !byte.is_ascii()).map_opt(|unit: &[u8]| {
        Some(match unit {
            b"ns" => 1e-9,
            b"us" | b"\xc2\xb5s" | b"\xce\xbcs" | b"\xb5s" => 1e-6,
            b"ms" => 1e-3,
            b"s" => 1.0,
            b"m" | b"min" => 60.0,
            b"h" => 3600.0,
            b"d" => 86_400.0,
            _ => return None,
        })
    });
    let parts = fold_many1((decimal, unit), || 0.0, |seconds, (amount, unit)| seconds + amount * unit);
    // Rounding to the nanosecond makes `300ms` equal to 0.3.
    read(text, all_consuming(parts)).map(|(_, seconds): (_, f64)| (seconds * 1e9).round() / 1e9)
}
