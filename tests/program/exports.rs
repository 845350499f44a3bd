use std::fs;

use serde_json::Value;

use crate::support::*;

fn desk() -> Desk {
    let desk = Desk::new();
    let access = "1.2.3.4 - ops [08/Jun/2024:10:00:02 +0000] \"GET /v1?token=hunter2 HTTP/1.1\" 503 1 250000\n";
    desk.file(
        "b/a.log",
        oslo("10:00:01.500", "WARNING", "=cmd|' /C calc'!A0, \"quoted\"\nreq-aaaaaaaa-51c7-4e0a-9b13-7c84a2e5d6f1"),
    )
    .file("b/access.log", access);
    desk
}

#[test]
fn csv_cells_stay_text_and_secrets_are_masked_by_default() {
    let desk = desk();
    desk.run(&["export", "b", "-o", "out.csv"]);
    let rows: Vec<csv::StringRecord> =
        csv::Reader::from_path(desk.path("out.csv")).unwrap().records().map(Result::unwrap).collect();
    assert_eq!(&rows[0][8], "'=cmd|' /C calc'!A0, \"quoted\"\nreq-aaaaaaaa-51c7-4e0a-9b13-7c84a2e5d6f1");
    assert_eq!((&rows[1][12], &rows[1][13]), ("/v1?token=[redacted]", "503"));
    assert!(!fs::read_to_string(desk.path("out.csv")).unwrap().contains("hunter2"));
    desk.run(&["export", "--no-redact", "b", "-o", "out.jsonl"]);
    assert_eq!(fs::read_to_string(desk.path("out.jsonl")).unwrap(), desk.run(&["events", "--json", "b"]).out);
}

#[test]
fn duckdb_reads_the_parquet_with_its_types() {
    if !has("duckdb") {
        return;
    }
    let desk = desk();
    desk.run(&["export", "b", "-o", "out.parquet"]);
    let ask = |query: &str| {
        Ran::from(
            desk.command("duckdb").args(["-csv", "-noheader", "-nullvalue", "NULL", "-c", query]).output().unwrap(),
        )
        .out
    };
    let rows =
        ask("SELECT epoch_ms(time), level, len(ids), http_status + 1, http_seconds, http_user FROM 'out.parquet'");
    assert_eq!(rows, "1717840801500,warn,1,NULL,NULL,NULL\n1717840802000,error,0,504,0.25,ops\n");
    assert_eq!(
        ask(
            "SELECT compression, stats_min IS NOT NULL FROM parquet_metadata('out.parquet') WHERE path_in_schema = 'time'"
        ),
        "ZSTD,true\n"
    );
}

#[test]
fn a_trace_becomes_one_tree_of_otlp_spans() {
    let desk = Desk::new();
    assert_eq!(desk.run(&["export", MAGNUM, "-o", "t.otlp.json"]).status, 2);
    desk.run(&["export", "--trace=req-b99bc1eb", MAGNUM, "-o", "t.otlp.json"]);
    let document: Value = serde_json::from_slice(&fs::read(desk.path("t.otlp.json")).unwrap()).unwrap();
    let spans: Vec<&Value> =
        document["resourceSpans"].as_array().unwrap().iter().map(|group| &group["scopeSpans"][0]["spans"][0]).collect();
    let has_parent = |span: &&&Value| spans.iter().any(|other| other["spanId"] == span["parentSpanId"]);
    assert_eq!(spans.iter().filter(has_parent).count(), spans.len() - 1);
    assert!(
        spans
            .iter()
            .all(|span| text(&span["traceId"]).len() == 32 && text(&span["startTimeUnixNano"]).starts_with("17981920"))
    );
    assert!(spans.iter().any(|span| text(&span["status"]["message"]).contains("Secret payload")));
}

#[test]
fn standard_output_gets_json_lines_in_a_pipe_and_when_redirected() {
    let desk = Desk::new();
    desk.file("a.log", numbered_log(3));
    for script in
        ["logbraid export a.log -o /dev/stdout | cat", "logbraid export a.log -o /dev/stdout > out && cat out"]
    {
        let ran = desk.shell(script);
        let lines: Vec<serde_json::Value> = ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(lines.iter().map(|event| text(&event["line"])).collect::<Vec<_>>(), ["1", "2", "3"], "{}", ran.err);
    }
}
