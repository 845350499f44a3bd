//! Fields, `--where`, `--extract`, `stats`, and users' own formats.

use serde_json::json;

use crate::support::*;

fn desk() -> Desk {
    let desk = Desk::new();
    let record = |(second, (user, took)): (usize, (&str, &str))| {
        format!(
            r#"{{"ts":"2024-06-08T14:0{second}:00Z","level":"warn","msg":"slow","user":{{"name":"{user}"}},"took":"{took}","n":{second}}}"#
        ) + "\n"
    };
    let calls = [("ann", "300ms"), ("bob", "1m3s"), ("ann", "2s"), ("ann", "100ms")];
    desk.file("b/app.log", calls.into_iter().enumerate().map(record).collect::<String>());
    desk.file("b/api.log", oslo("14:10:00.000", "ERROR", "built in 12.5 seconds"));
    desk
}

#[test]
fn each_kind_of_format_gives_its_fields() {
    let desk = Desk::new();
    let id = "req-3f6d2b90-51c7-4e0a-9b13-7c84a2e5d6f1";
    for (line, expected) in [
        (
            format!("2024-06-08 14:03:27.418 7 INFO nova.api [None {id} ann shop - - -] hi"),
            json!({"request_id": id, "user": "ann", "project": "shop", "pid": "7", "module": "nova.api"}),
        ),
        (
            "E0608 14:03:27.418220      12 probe.go:9] \"Probe failed\" err=<\n\tno\n\troute\n > pod=\"a/b\""
                .to_owned(),
            json!({"caller": "probe.go:9", "msg": "Probe failed", "err": "no\nroute", "pod": "a/b", "pid": "12", "module": "probe.go"}),
        ),
        (
            r#"time="2024-06-08T14:03:27Z" level=info msg="a \"b\"" n=2"#.to_owned(),
            json!({"time": "2024-06-08T14:03:27Z", "level": "info", "msg": "a \"b\"", "n": "2"}),
        ),
        (
            r#"{"ts":1717855407.4,"level":"info","a":{"b.c":{"d":[1]},"e":null}}"#.to_owned(),
            json!({"ts": 1717855407.4, "level": "info", "a.b.c.d": [1]}),
        ),
    ] {
        assert_eq!(desk.file("a.log", &line).rows(&["events", "a.log"])[0]["fields"], expected, "{line}");
    }
}

#[test]
fn where_compares_numbers_durations_levels_and_times() {
    let desk = desk();
    for (condition, lines) in [
        ("took > 1s", "2 3"),
        ("took = 0.3", "1"),
        ("user.name = ann and not took < 200ms", "1 3"),
        ("n = 0 or n = 1 and user.name = 'bob'", "1 2"),
        ("(n = 0 or n = 1) AND user.name != “bob”", "1"),
        ("not took >= 0", "1"),
        ("level > warn", "1"),
        ("fields.level = warn and time >= '2024-06-08 14:03'", "4"),
        (r#"took ~ "^\d+ms$""#, "1 4"),
    ] {
        assert_eq!(desk.column(&["events", "--where", condition, "b"], "line").join(" "), lines, "{condition}");
    }
    assert_eq!(desk.column(&["errors", "--where", "user.name = ann", "b"], "count"), ["3"]);
    assert_eq!(desk.column(&["grep", "--where", "n = 2", "slow", "b"], "line"), ["3"]);
}

#[test]
fn stats_counts_by_field_and_time_and_gives_distributions() {
    let desk = desk();
    let rows = desk.rows(&["stats", "--by", "user.name", "--of", "took", "b"]);
    let ann = json!({"by": {"user.name": "ann"}, "time": null, "count": 3, "min": 0.1, "p50": 0.3, "p95": 2.0, "p99": 2.0, "max": 2.0, "sum": 2.4});
    assert_eq!((&rows[0], &rows[1]["max"], rows.len()), (&ann, &json!(63.0), 2));
    assert_eq!(desk.column(&["stats", "--every", "2m", "b"], "count"), ["2", "2", "1"]);
    assert_eq!(
        desk.column(&["stats", "--every=1d", "--display-tz=+10:00", "b"], "time"),
        ["2024-06-08T14:00:00.000000Z"]
    );
    assert_eq!(desk.column(&["stats", "--extract", r"in (?<s>[\d.]+) seconds", "--of", "s", "b"], "max"), ["12.5"]);
    let shown = desk.run(&["stats", "--of", "took", "b"]).out;
    says(&shown, "█");
    says(shown.split("The slowest").nth(1).unwrap().lines().nth(1).unwrap(), "app.log:2");
    let cut = desk.run(&["stats", "--by", "n", "--limit", "2", "--json", "--quiet", "b"]);
    assert_eq!(cut.out.lines().count(), 2);
    says(&cut.err, "2 of 5 groups");
}

#[test]
fn stats_counts_an_event_in_two_files_once() {
    let desk = Desk::new();
    for name in ["b/var/log/syslog", "b/var/log/kern.log"] {
        desk.file(name, "2024-06-08T14:03:27+00:00 n1 kernel: link down\n");
    }
    assert_eq!(desk.column(&["stats", "b"], "count"), ["1"]);
    assert_eq!(desk.column(&["stats", "--duplicates", "b"], "count"), ["2"]);
}

#[test]
fn mistakes_are_shown_with_a_caret_or_the_fields_that_exist() {
    let desk = desk();
    let mistyped = desk.run(&["events", "--where", "took >> 1", "b"]);
    assert_eq!(mistyped.status, 2);
    says(&mistyped.err, "    took >> 1\n          ^");
    let unknown = desk.run(&["stats", "--by", "user.nmae", "b"]);
    assert_eq!(unknown.status, 2);
    says(&unknown.err, "did you mean `user.name`?");
    says(&desk.run(&["events", "--quiet", "--where", "colour = red", "b"]).err, "took");
}

#[test]
fn a_users_format_is_read_and_its_sample_is_checked() {
    let format = r#"
[[format]]
name = "switch"
pattern = '(?<time>\d\d\.\d\d\.\d{4} \S+) (?<level>\w+) port=(?<port>\d+) (?<message>.*)'
time = "%d.%m.%Y %H:%M:%S%.f"
levels = { kaputt = "error", gut = "info" }
sample = "08.06.2024 14:03:27.418 gut port=1 up"
"#;
    let desk = Desk::new();
    desk.file("rules/own.TOML", format).file("s.log", "08.06.2024 14:03:27.418 KAPUTT port=7 link lost\n  detail\n");
    assert!(desk.rows(&["events", "s.log"]).is_empty());
    let event = &desk.rows(&["events", "--rules=rules", "--format=*=switch", "--where=port = 7", "s.log"])[0];
    let found = ["time", "level", "format", "message"].map(|field| text(&event[field]));
    assert_eq!(found, ["2024-06-08T14:03:27.418000Z", "error", "switch", "link lost\n  detail"]);
    assert_eq!(desk.rows(&["events", "--rules=rules", "s.log"]).len(), 1);
    for (from, to, problem) in [
        ("%d.%m", "%d/%m", "does not fit `time`"),
        ("gut port", "naja port", "`naja` is unknown"),
        ("port=1", "x", "does not match"),
    ] {
        let ran = desk.file("rules/own.TOML", format.replace(from, to)).run(&["events", "--rules=rules", "s.log"]);
        says(&ran.err, "own.TOML:2: format `switch`");
        says(&ran.err, problem);
    }
}

#[test]
fn audit_entries_count_the_same_by_their_own_fields_as_beside_those_of_their_requests() {
    let entry = |(second, (verb, code)): (usize, (&str, u16))| {
        let time = format!("2024-06-08T10:00:0{second}.000000Z");
        let object = serde_json::json!({"kind": "Event", "auditID": format!("a{second}"), "stage": "ResponseComplete",
            "verb": verb, "requestURI": "/api", "responseStatus": {"code": code}, "stageTimestamp": time});
        format!("{object}\n")
    };
    let desk = Desk::new();
    let requests = [("get", 200), ("get", 500), ("list", 500), ("get", 500)];
    desk.file("audit.log", requests.into_iter().enumerate().map(entry).collect::<String>());
    for failed in ["--where=responseStatus.code = 500", "--where=http.status = 500", "--level=error"] {
        assert_eq!(desk.column(&["stats", "--by=verb", failed, "audit.log"], "count"), ["2", "1"], "{failed}");
    }
}
