//! `juju status` as a table, as YAML and as JSON.

use super::table::Table;
use super::{Passage, Reader};
use crate::base::stamp::Stamp;
use crate::format::tree::Tree;
use crate::model::fact::{Fact, Place, Topic};
use crate::model::state::State;
use crate::model::thing::{Thing, ThingKind};

pub const UNITS: Reader = Reader { opening: r"Unit +Workload +Agent ", read: read_units };

pub const MODEL: Reader = Reader {
    opening: r"Model +Controller +Cloud/Region +Version",
    read: |passage, state| {
        let table = Table::new(passage.first().text);
        for line in passage.rows().iter().take(1) {
            let row = table.row(line.text);
            state.facts.push(model_version(&row.string("Model"), row.string("Version"), line.at));
        }
        1
    },
};

fn model_version(model: &str, version: String, at: Place) -> Fact {
    Fact::new(Thing::new(ThingKind::Cluster, format!("juju model {model}")), Topic::Version, version, at)
}

fn unit_status(unit: &str, workload: &str, agent: &str, at: Place) -> Fact {
    let is_agent_broken = matches!(agent, "lost" | "failed" | "error");
    let value = if is_agent_broken { format!("{workload}, agent {agent}") } else { workload.to_owned() };
    Fact::new(Thing::new(ThingKind::JujuUnit, unit), Topic::Status, value, at)
        .problem_if(is_agent_broken || matches!(workload, "error" | "blocked" | "waiting"))
}

fn read_units(passage: &Passage, state: &mut State) -> usize {
    let table = Table::new(passage.first().text);
    for line in passage.rows() {
        let row = table.row(line.text);
        if let Some(unit) = row.cell("Unit").filter(|unit| unit.contains('/')) {
            let status =
                unit_status(unit.trim_end_matches('*'), &row.string("Workload"), &row.string("Agent"), line.at);
            state.facts.push(status.explained(row.string("Message")));
        }
    }
    1 + passage.rows().len()
}

pub fn read_document(status: &Tree, state: &mut State) {
    if let Some((name, version)) = status.at("model.name").text().zip(status.at("model.version").text()) {
        state.facts.push(model_version(name, version.to_owned(), Place::line(status.at("model.version").line)));
    }
    for unit in status.at("applications").children.iter().flat_map(|application| &application.at("units").children) {
        for unit in [unit].into_iter().chain(&unit.at("subordinates").children) {
            let workload = unit.at("workload-status");
            let at = Place::line(workload.at("message").line.max(workload.line).max(unit.line));
            let fact = unit_status(&unit.key, &workload.string("current"), &unit.string("juju-status.current"), at);
            state.facts.push(fact.explained(workload.string("message")).since(since(&workload.string("since"))));
        }
    }
}

/// `14 May 2025 14:24:08Z`
fn since(text: &str) -> Option<Stamp> {
    let time = chrono::DateTime::parse_from_str(&text.replace('Z', "+00:00"), "%d %b %Y %H:%M:%S%:z").ok()?;
    Some(Stamp::utc(time.timestamp_micros()))
}

pub fn machines(status: &Tree) -> Vec<(String, Option<String>)> {
    let machines = status.at("machines").children.iter();
    let with_containers = machines.flat_map(|machine| [machine].into_iter().chain(&machine.at("containers").children));
    with_containers.map(|machine| (machine.key.to_string(), machine.at("hostname").text().map(str::to_owned))).collect()
}
