use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use crate::support::*;

fn desk_with_archive(records: usize) -> Desk {
    let desk = Desk::new();
    desk.file("b.gz", gzip(numbered_log(records).as_bytes()));
    desk
}

fn cache_files(desk: &Desk) -> Vec<std::path::PathBuf> {
    walkdir::WalkDir::new(desk.path("cache"))
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.into_path())
        .collect()
}

#[test]
fn a_kill_during_indexing_leaves_nothing_wrong_and_nothing_behind() {
    let desk = desk_with_archive(40_000);
    for (signal, millis) in ["-KILL", "-INT"].into_iter().cycle().zip([1, 10, 20, 40, 80, 160]) {
        let mut child = desk.command(PROGRAM).args(["export", "b.gz", "-o", "out.jsonl"]).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(millis));
        desk.shell(&format!("kill {signal} {}", child.id()));
        child.wait().unwrap();
        assert!(fs::read_to_string(desk.path("out.jsonl")).map_or(true, |whole| whole.lines().count() == 40_000));
    }
    assert_eq!(desk.run(&["grep", "-c", "record", "b.gz"]).out, "b.gz:40000\n");
    assert_eq!(cache_files(&desk).len(), 3);
}

#[test]
fn several_processes_share_one_index() {
    let desk = desk_with_archive(20_000);
    let children: Vec<_> =
        (0..4).map(|_| desk.command(PROGRAM).args(["grep", "-c", "record", "b.gz"]).spawn().unwrap()).collect();
    children.into_iter().for_each(|child| assert_eq!(Ran::from(child.wait_with_output().unwrap()).out, "b.gz:20000\n"));
    assert_eq!(cache_files(&desk).len(), 3);
    assert_eq!(fs::metadata(desk.path("cache")).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_damaged_index_is_rebuilt_without_a_word_even_halfway_through_an_answer() {
    let desk = desk_with_archive(45_000);
    let ask = || desk.run(&["grep", "--quiet", "record", "b.gz"]);
    let expected = ask().out;
    assert_eq!(expected.lines().count(), 45_000);
    for (name, share) in [("pack", 0.95), ("manifest", 0.5)] {
        let path = cache_files(&desk).into_iter().find(|path| path.to_string_lossy().ends_with(name)).unwrap();
        let mut bytes = fs::read(&path).unwrap();
        let at = (bytes.len() as f64 * share) as usize;
        bytes[at] ^= 0xff;
        fs::write(path, bytes).unwrap();
        let ran = ask();
        assert!(ran.out == expected && ran.err.is_empty(), "{name}: {}", ran.err);
    }
}

#[test]
fn only_a_changed_file_is_indexed_again() {
    let desk = Desk::new();
    desk.file("b/a.log", numbered_log(5)).file("b/b.log", numbered_log(5));
    let index = || {
        desk.rows(&["index", "b"])
            .iter()
            .map(|row| (row["files_read"].as_u64().unwrap(), row["records"].as_u64().unwrap()))
            .next()
            .unwrap()
    };
    assert_eq!([index(), index()], [(2, 10), (0, 10)]);
    desk.file("b/a.log", numbered_log(9));
    assert_eq!(index(), (1, 14));
    desk.file("b/a.log", numbered_log(1)).file("b/c.log", numbered_log(2));
    assert_eq!(index(), (2, 8));
    desk.shell("cp -p b/c.log kept; sed -i s/record/RECORD/ b/c.log; touch -r kept b/c.log; rm b/b.log");
    assert_eq!(desk.run(&["grep", "-ci", "RECORD", "b"]).out, "a.log:1\nc.log:2\n");
    assert_eq!(desk.run(&["grep", "-c", "RECORD", "b"]).out, "c.log:2\n");
}

#[test]
fn a_log_truncated_during_an_answer_is_an_error_not_a_short_answer() {
    let desk = Desk::new();
    desk.file("a.log", numbered_log(120_000));
    let ran =
        desk.shell("set -o pipefail; logbraid events a.log | { head -c 1 > /dev/null; : > a.log; cat > /dev/null; }");
    assert_eq!(ran.status, 2);
    says(&ran.err, "a.log: it changed while being read");
}

#[test]
fn an_unusable_cache_or_a_full_disk_spoils_nothing() {
    let desk = desk_with_archive(20_000);
    let ran = desk.file("blocked", "").run(&["grep", "-c", "record", "--cache-dir=blocked/cache", "b.gz"]);
    assert_eq!(ran.out, "b.gz:20000\n");
    says(&ran.err, "the index is not kept");
    // A cap on the size of files fails a write as a full disk does.
    let full = |command: &str| desk.shell(&format!("trap '' XFSZ; ulimit -f 20; logbraid {command}"));
    assert_eq!((full("index b.gz").status, cache_files(&desk).len()), (2, 0));
    desk.file("out.csv", "old").run(&["index", "b.gz"]);
    assert_eq!(full("export b.gz -o out.csv").status, 2);
    assert_eq!(desk.shell("cat out.csv; ls -A | grep -c partial").out, "old0\n");
}

#[test]
fn the_cache_drops_what_was_used_longest_ago_and_clears_only_its_own() {
    let desk = desk_with_archive(5_000);
    desk.shell("cp b.gz c.gz; cp b.gz d.gz; for name in b c b; do logbraid index $name.gz; sleep 0.05; done");
    let size = desk.rows(&["cache", "list"])[0]["bytes"].as_u64().unwrap();
    desk.run(&["index", "d.gz", "--cache-size", &(size * 5 / 2).to_string()]);
    let kept = desk.column(&["cache", "list"], "bundle");
    assert_eq!(kept.iter().map(|path| &path[path.len() - 4..]).collect::<Vec<_>>(), ["d.gz", "b.gz"]);
    desk.file("cache/mine.txt", "").run(&["cache", "clear"]);
    assert_eq!(cache_files(&desk), [desk.path("cache/mine.txt")]);
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let ran = desk_with_archive(20_000).shell("set -o pipefail; logbraid events --quiet b.gz | head -n 1");
    assert_eq!((ran.status, ran.err.as_str(), ran.out.lines().count()), (0, "", 1));
}

#[test]
fn the_output_never_replaces_an_input() {
    let desk = Desk::new();
    desk.file("b/a.log", numbered_log(1)).shell("ln -s b/a.log alias.html");
    for (bundle, output) in [("b/a.log", "b/a.log"), ("b", "b/a.log"), ("b/a.log", "alias.html")] {
        assert_eq!(desk.run(&["report", bundle, "-o", output]).status, 2);
    }
    assert_eq!(fs::read_to_string(desk.path("b/a.log")).unwrap(), numbered_log(1));
    assert_eq!([0, 1].map(|_| desk.run(&["report", "b", "-o", "b/timeline.html"]).status), [0, 0]);
}
