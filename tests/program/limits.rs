//! Extreme input, under a cap on memory and processor time.

use crate::support::*;

const MIB: usize = 1 << 20;

fn capped(desk: &Desk, command: &str) -> Ran {
    desk.shell(&format!("ulimit -d {} -t 240; logbraid --threads 2 {command}", 512 * 1024))
}

/// zstd frames follow one another, so a huge file costs little to make.
fn repeated(before: &str, filler: &[u8], mebibytes: usize, after: &str) -> Vec<u8> {
    let frame = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    [
        frame(before.as_bytes()),
        frame(&filler.repeat(4 * MIB / filler.len())).repeat(mebibytes / 4),
        frame(after.as_bytes()),
    ]
    .concat()
}

#[test]
fn a_line_of_a_gigabyte_is_split_and_stays_searchable() {
    let desk = Desk::new();
    desk.file(
        "a.log.zst",
        repeated(oslo("10:00:00.000", "INFO", "start").trim_end(), b" lorem ipsum dol", 1000, " needle\nlast line\n"),
    );
    let ran = capped(&desk, "grep -c needle a.log.zst");
    assert_eq!(ran.out, "a.log.zst:1\n");
    says(&ran.err, "over 16 MiB was split");
    assert_eq!(desk.column(&["sources", "a.log.zst"], "lines"), ["2"]);
}

#[test]
fn a_huge_run_of_nuls_is_no_damage() {
    let desk = Desk::new();
    desk.file("a.log.zst", repeated(&numbered_log(1), b"\0", 2048, &numbered_log(2)));
    let ran = capped(&desk, "events --strict a.log.zst");
    assert_eq!((ran.status, ran.out.lines().count()), (0, 3), "{}", ran.err);
}

#[test]
fn extreme_expansion_stops_one_member_and_the_rest_is_read() {
    let desk = Desk::new();
    let line = format!("{}\n", "x".repeat(4095));
    desk.file(
        "b.tar",
        tar(&[("b/bomb.zst", &repeated("", line.as_bytes(), 2048, "")), ("b/z.log", numbered_log(2).as_bytes())]),
    );
    let ran = capped(&desk, "events b.tar");
    says(&ran.err, "bomb.zst: it expands over 1000 times");
    assert_eq!(ran.out.lines().count(), 2);
}

#[test]
fn archives_are_read_eight_deep() {
    let desk = Desk::new();
    let nested = (0..12)
        .fold(Vec::new(), |inner, _| gzip(&tar(&[("inner.tgz", &inner), ("a.log", numbered_log(1).as_bytes())])));
    let ran = capped(desk.file("b.tgz", nested), "events b.tgz");
    says(&ran.err, "nested more than 8 deep");
    assert_eq!(ran.out.lines().count(), 8);
}

#[test]
fn a_hundred_thousand_members_are_all_read() {
    let (names, content): (Vec<_>, _) =
        ((0..100_000).map(|number| format!("b/{number}.log")).collect(), numbered_log(1));
    let members: Vec<(&str, &[u8])> = names.iter().map(|name| (name.as_str(), content.as_bytes())).collect();
    assert_eq!(capped(Desk::new().file("b.tar", tar(&members)), "grep -l record b.tar | wc -l").out.trim(), "100000");
}

#[test]
fn endless_distinct_messages_end_in_an_overflow_row() {
    let word =
        |number: usize| number.to_string().bytes().map(|digit| (digit - b'0' + b'g') as char).collect::<String>();
    let desk = Desk::new();
    desk.file(
        "a.log",
        (0..30_000).map(|number| oslo("10:00:00.000", "ERROR", &format!("odd {}", word(number)))).collect::<String>(),
    );
    let counts: Vec<u64> = desk.rows(&["errors", "a.log"]).iter().map(|row| row["count"].as_u64().unwrap()).collect();
    assert!(counts.len() < 11_000 && counts.iter().sum::<u64>() == 30_000);
}
