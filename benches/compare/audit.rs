//! Groups the Kubernetes audit logs by verb, beside DuckDB.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use serde_json::Value;

use crate::Bench;
use crate::measure::{self, Job};

const NAME: &str = "stats --by over audit logs, indexed";

pub fn compare(bench: &Bench) -> Result<(), Box<dyn Error>> {
    let paths = measure::files(Path::new(&bench.folder)).into_iter().map(|(path, _)| path.display().to_string());
    let logs: Vec<String> = paths.filter(|path| path.ends_with("apiserver-audit.log")).collect();
    let sql = format!(
        "SELECT verb, count(*) AS count FROM read_json({}, format = 'newline_delimited') GROUP BY verb",
        serde_json::to_string(&logs)?.replace('\'', "''").replace('"', "'")
    );
    let peer = Job::new(&["duckdb", "-jsonlines", "-c", &sql]);
    if logs.is_empty() || !bench.wants(NAME) {
        return Ok(());
    }
    let own = bench.indexed(&["stats", "--json", "--by=verb", "--source=*apiserver-audit.log"]);
    if peer.is_installed() && counts(&own, "/by/verb")? != counts(&peer, "/verb")? {
        return Err("`stats` does not agree with DuckDB".into());
    }
    bench.compare("DuckDB", peer, vec![(NAME, own)]);
    Ok(())
}

fn counts(job: &Job, verb: &str) -> serde_json::Result<BTreeMap<String, Option<u64>>> {
    let count = |row: Value| (row.pointer(verb).map(Value::to_string).unwrap_or_default(), row["count"].as_u64());
    job.output().lines().map(|line| serde_json::from_str(line).map(count)).collect()
}
