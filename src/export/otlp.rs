//! A trace as OTLP JSON, which Jaeger opens from a file.

use serde_json::{Value, json};
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128};

use crate::view::waterfall::Row;

const SERVER_SPAN: u8 = 2;
const STATUS_ERROR: u8 = 2;

fn attributes(pairs: &[(&str, Option<Value>)]) -> Vec<Value> {
    pairs.iter().filter_map(|(key, value)| Some(json!({"key": key, "value": value.as_ref()?}))).collect()
}

fn string(value: Option<&str>) -> Option<Value> {
    value.map(|value| json!({"stringValue": value}))
}

/// One span for each row. `subject` makes the trace's ID, so the same request always has the same.
pub fn document(subject: &str, rows: &[Row]) -> Value {
    let trace_id = format!("{:032x}", xxh3_128(subject.as_bytes()));
    let span_id = |row: usize| format!("{:016x}", xxh3_64_with_seed(subject.as_bytes(), row as u64) | 1);
    let resource_spans = rows.iter().enumerate().map(|(number, row)| {
        // A hop whose own logs are missing is put at the start of the nearest row above it that has a time.
        let mut above = std::iter::successors(Some(row), |row| row.parent.map(|parent| &rows[parent]));
        let first = above.find_map(|row| row.first).or_else(|| rows.iter().filter_map(|row| row.first).min()).unwrap_or(0);
        let failed = row.error.is_some() || row.status.is_some_and(|status| status >= 500);
        let span = json!({
            "traceId": trace_id,
            "spanId": span_id(number),
            "parentSpanId": row.parent.map_or(String::new(), span_id),
            "name": row.request.as_ref().or(row.id.as_ref()),
            "kind": SERVER_SPAN,
            "startTimeUnixNano": (i128::from(first) * 1000).to_string(),
            "endTimeUnixNano": (i128::from(row.last.unwrap_or(first)) * 1000).to_string(),
            "attributes": attributes(&[
                ("logbraid.request_id", string(row.id.as_deref())),
                ("logbraid.reason", string(row.reason.as_deref().or(row.hop_reason.as_deref()))),
                ("logbraid.inferred", Some(json!({"boolValue": row.inferred}))),
                ("logbraid.records", Some(json!({"intValue": row.records.to_string()}))),
                ("http.response.status_code", row.status.map(|status| json!({"intValue": status.to_string()}))),
            ]),
            "status": if failed { json!({"code": STATUS_ERROR, "message": row.error.as_deref().unwrap_or_default()}) } else { json!({}) },
        });
        let resource = attributes(&[("service.name", string(row.service.as_deref().or(Some("unknown")))), ("host.name", string(row.host.as_deref()))]);
        json!({"resource": {"attributes": resource}, "scopeSpans": [{"scope": {"name": "logbraid"}, "spans": [span]}]})
    });
    json!({"resourceSpans": resource_spans.collect::<Vec<_>>()})
}
