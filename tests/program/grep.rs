use crate::support::*;

fn desk() -> Desk {
    let desk = Desk::new();
    desk.file(
        "b/a.log",
        [("01", "alpha"), ("03", "Beta"), ("05", "alphabet"), ("07", "a.b")]
            .map(|(second, word)| oslo(&format!("10:00:{second}.000"), "INFO", word))
            .concat(),
    );
    desk.file("b/b.log", oslo("10:00:02.000", "ERROR", "gamma\nalpha again")).file("b/notes.conf", "name = alpha\n");
    desk
}

#[test]
fn the_flags_mean_what_they_mean_to_grep() {
    let desk = desk();
    let check = |flags: &[&str], expected: &str| {
        let found = desk.rows(&[&["grep"], flags, &["b"]].concat());
        let place = |row: &serde_json::Value| {
            format!("{}{}{}", &text(&row["source"])[..1], row["line"], if row["context"] == true { "-" } else { "" })
        };
        assert_eq!(found.iter().map(place).collect::<Vec<_>>().join(" "), expected, "{flags:?}");
    };
    desk.file("patterns", "Beta\ngamma\n");
    for _ in ["without an index", "with one"] {
        check(&["alpha"], "a1 b1 a3 n1");
        check(&["-w", "alpha"], "a1 b1 n1");
        check(&["-i", "^ALPHA"], "b1");
        check(&["-F", "a.b"], "a4");
        check(&["-v", "alpha"], "a2 a4");
        check(&["-f", "patterns"], "b1 a2");
        check(&["-m2", "-e", "alpha", "-e", "Beta"], "a1 b1");
        check(&["-A1", "-B1", "Beta"], "a1- a2 a3-");
        check(&["-m1", "-A1", "alpha"], "a1 a2-");
        check(&["--level=warn", "alpha"], "b1");
        check(&[r"gamma\s+alpha"], "");
        assert_eq!(desk.run(&["grep", "-c", "alpha", "b"]).out, "a.log:2\nb.log:1\nnotes.conf:1\n");
        assert_eq!(desk.run(&["grep", "-l", "Beta", "b"]).out, "a.log\n");
        desk.run(&["index", "b"]);
    }
}

#[test]
fn context_crosses_blocks_and_plain_files_get_no_index() {
    let desk = Desk::new();
    let lines = desk.file("a.log", numbered_log(9_000)).column(&["grep", "-C4000", "record 4500 ", "a.log"], "line");
    assert_eq!(lines, (501..=8501).map(|line| line.to_string()).collect::<Vec<_>>());
    assert!(!desk.path("cache").exists());
}

#[test]
fn a_miss_says_what_the_id_looks_like_and_what_is_near() {
    let ran = Desk::new().run(&["trace", "req-b99bc1eb-d1c1-4c1b-b029-8036e0b93600", MAGNUM]);
    assert_eq!(ran.status, 1);
    [
        "an OpenStack request ID",
        "cover 2026-12-25 09:47",
        "magnum-conductor",
        "near match is req-b99bc1eb-d1c1-4c1b-b029-8036e0b93601",
    ]
    .iter()
    .for_each(|part| says(&ran.err, part));
    says(&Desk::new().run(&["grep", "11111111-d1c1-4c1b-b029-000000000000", MAGNUM]).err, "a plain UUID");
}

#[test]
fn log_text_cannot_drive_the_terminal() {
    let desk = Desk::new();
    desk.file(
        "b/\x1b[2Jx.log",
        oslo("10:00:00.000", "ERROR", "title \x1b]0;owned\x07 back\x08\x08 \u{9b}31m \rover: No space left on device"),
    );
    for command in [
        &["grep", "title"][..],
        &["events"],
        &["errors"],
        &["incidents"],
        &["sources"],
        &["report"],
        &["events", "--json"],
    ] {
        let ran = desk.run(&[command, &["b"]].concat());
        assert!(
            !ran.out.is_empty()
                && !(ran.out + &ran.err).contains(|character: char| character.is_control() && character != '\n'),
            "{command:?}"
        );
    }
    says(&desk.run(&["grep", "--color=always", "title", "b"]).out, "\x1b[");
}

#[test]
fn flags_that_ask_for_what_is_always_done_are_taken() {
    let desk = Desk::new();
    desk.file("b/app.log", oslo("10:00:00.000", "INFO", "one") + &oslo("10:00:01.000", "INFO", "two"));
    assert_eq!(desk.column(&["grep", "-rnE", "one|three", "b"], "message"), ["one"]);
}
