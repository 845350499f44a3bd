//! Each built-in rule's sample is a whole line, and goes through the real program.

use std::fs;

use serde_json::Value;

use crate::support::*;

pub fn built_in() -> Vec<Value> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/knowledge/rules/builtin")).unwrap();
    let rules_in = |text: String| toml::from_str::<Value>(&text).unwrap()["rule"].as_array().unwrap().clone();
    files.flat_map(|file| rules_in(fs::read_to_string(file.unwrap().path()).unwrap())).collect()
}

#[test]
fn every_rule_for_a_failure_fires_on_its_sample_at_its_real_level_and_service() {
    let (desk, mut rules) = (Desk::new(), built_in());
    rules.retain(|rule| rule["harmless"] != true && rule["prelude"] != true);
    let is_silent = |rule: &&Value| {
        let bundle = text(&rule["id"]);
        desk.file(&format!("{bundle}/var/log/syslog"), text(&rule["sample"]) + "\n");
        !desk.column(&["incidents", "--all", "--year=2024", &bundle], "rule").contains(&bundle)
    };
    let silent: Vec<String> = rules.iter().filter(is_silent).map(|rule| text(&rule["id"])).collect();
    assert!(silent.is_empty(), "{silent:?}");
}

#[test]
fn every_prelude_is_the_cause_of_what_it_leads_to() {
    let (desk, rules) = (Desk::new(), built_in());
    let leads = |prelude: &&Value| {
        let (bundle, effect) =
            (text(&prelude["id"]), rules.iter().find(|rule| rule["id"] == prelude["leads_to"][0]).unwrap());
        let later = text(&effect["sample"]).replace("14:03:27", "14:03:28");
        desk.file(&format!("{bundle}/var/log/syslog"), format!("{}\n{later}\n", text(&prelude["sample"])));
        desk.column(&["incidents", "--all", "--year=2024", &bundle], "rule").contains(&bundle)
    };

    let preludes = rules.iter().filter(|rule| rule["prelude"] == true && rule["leads_to"].is_array());
    // A pause counts only if it keeps coming, which known_causes.rs tests.
    let preludes = preludes.filter(|rule| rule["id"] != "jvm-full-gc");
    let silent: Vec<String> = preludes.filter(|prelude| !leads(prelude)).map(|rule| text(&rule["id"])).collect();
    assert!(silent.is_empty(), "{silent:?}");
}

#[test]
fn a_rule_does_not_fire_on_another_programs_look_alike() {
    let desk = Desk::new();
    desk.file(
        "syslog",
        "Jun  8 14:03:27 a maintenance[7]: defragmenting /var\n\
         Jun  8 14:03:28 a kube-apiserver[8]: E0608 14:03:28.000000 8 hooks.go:1] PostStartHook \"crd\" failed: timed out\n",
    );
    assert!(desk.column(&["incidents", "--all", "syslog"], "rule").iter().all(|rule| rule == "null"));
}
