//! What has nothing to do with a fault changes no cause. Each change is seeded by the case's name.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::diagnosis::cases;
use crate::support::*;

type Files = BTreeMap<String, String>;

fn files_in(folder: &Path, below: &str, files: &mut Files) {
    for entry in fs::read_dir(folder.join(below)).unwrap().map(Result::unwrap) {
        let path = Path::new(below).join(entry.file_name()).display().to_string();
        if entry.path().is_dir() {
            files_in(folder, &path, files);
        } else {
            files.insert(path, fs::read_to_string(entry.path()).unwrap());
        }
    }
}

/// The file and line of the first failure's cause.
fn cause(bundles: &[Files]) -> Option<(String, u64)> {
    let (desk, names) = (Desk::new(), ["a", "b"]);
    for (name, files) in names.iter().zip(bundles) {
        files.iter().for_each(|(path, content)| _ = desk.file(&format!("{name}/{path}"), content));
    }
    let incidents = desk.rows(&[&["incidents", "--year=2024"], &names[..bundles.len()]].concat());
    let cause = &incidents.iter().find(|incident| incident["rank"] == 1)?["cause"];
    let without_host = text(&cause["source"]).rsplit('/').next()?.split('@').next()?.to_owned();
    Some((without_host, cause["line"].as_u64()?))
}

/// Tries the change on every third case, from one that the change's name picks.
fn changes_no_cause(name: &str, change: impl Fn(&Files, u64) -> Vec<Files>) {
    let seed = |text: &str| xxhash_rust::xxh3::xxh3_64(text.as_bytes());
    for case in cases().iter().skip(seed(name) as usize % 3).step_by(3) {
        let mut files = Files::new();
        files_in(&case.join("logs"), "", &mut files);
        let changed = change(&files, seed(case.file_name().unwrap().to_str().unwrap()));
        assert_eq!(cause(&changed), cause(&[files]), "{}", case.display());
    }
}

fn hosts(files: &Files) -> Vec<String> {
    let mut hosts: Vec<String> =
        files.keys().filter_map(|path| Some(path.split_once("/var/log/")?.0.to_owned())).collect();
    hosts.dedup();
    hosts
}

#[test]
fn renaming_hosts() {
    changes_no_cause("renaming", |files, seed| {
        let renamed = |text: &str| {
            let rename = |text: String, (number, host): (usize, &String)| {
                text.replace(host, &format!("m{:x}-{number}", seed % 4096))
            };
            hosts(files).iter().enumerate().fold(text.to_owned(), rename)
        };
        vec![files.iter().map(|(path, content)| (renamed(path), renamed(content))).collect()]
    });
}

#[test]
fn passing_a_bundle_twice() {
    changes_no_cause("twice", |files, _| vec![files.clone(), files.clone()]);
}

#[test]
fn splitting_a_bundle_in_two() {
    changes_no_cause("splitting", |files, seed| {
        let hosts = hosts(files);
        let apart = hosts.get(seed as usize % hosts.len().max(1)).filter(|_| hosts.len() > 1);
        let (one, rest): (Files, Files) =
            files.clone().into_iter().partition(|(path, _)| apart.is_some_and(|host| path.starts_with(host)));
        [rest, one].into_iter().filter(|part| !part.is_empty()).collect()
    });
}

/// Adds a file of another program's records to a host, or else the first, at these seconds from the cause.
fn with_stranger(files: &Files, host: Option<&str>, seconds: impl Iterator<Item = i64>, message: &str) -> Vec<Files> {
    let (desk, mut files) = (Desk::new(), files.clone());
    files.iter().for_each(|(path, content)| _ = desk.file(&format!("a/{path}"), content));
    let first = desk.rows(&["incidents", "--year=2024", "a"]).into_iter().find(|incident| incident["rank"] == 1);
    let time = first.and_then(|first| chrono::DateTime::parse_from_rfc3339(first["cause"]["time"].as_str()?).ok());
    if let Some((time, host)) = time.zip(host.map(str::to_owned).or(hosts(&files).into_iter().next())) {
        let line = |second| format!("{} {host} {message}\n", (time + chrono::Duration::seconds(second)).to_rfc3339());
        files.insert(format!("{host}/var/log/stranger.log"), seconds.map(line).collect());
    }
    vec![files]
}

#[test]
fn adding_an_alarming_bystander() {
    let alarms = [
        "backup[91]: ERROR cannot open /srv/old/keys: Permission denied",
        "fwupd[92]: ERROR metadata is corrupt: checksum mismatch",
        "mailer[93]: FATAL certificate has expired",
    ];
    changes_no_cause("bystander", |files, seed| {
        with_stranger(files, None, [-8 - (seed % 200) as i64].into_iter(), alarms[seed as usize % alarms.len()])
    });
}

#[test]
fn adding_an_hour_of_healthy_log() {
    changes_no_cause("healthy", |files, seed| {
        with_stranger(
            files,
            Some("spare-1"),
            (-3600..0).step_by(20 + seed as usize % 40),
            "collector[94]: INFO sent 12 samples",
        )
    });
}

#[test]
fn renaming_programs_and_ports() {
    for (server, client, port) in [("ledger", "till", 7411), ("pear", "fig", 18080), ("q", "zz-top", 99)] {
        let line = |second: u32, program: &str, message: &str| {
            crate::history::syslog(
                &format!("10:{:02}:{:02}", second / 60, second % 60),
                "app-1",
                &format!("{program}[7]"),
                message,
            )
        };
        let refused = format!("ERROR sale failed: dial tcp 127.0.0.1:{port}: connect: connection refused");
        let log = line(0, server, &format!("listening on 127.0.0.1:{port}"))
            + &line(595, "backup", "ERROR cannot open /srv/old: Permission denied")
            + &line(600, server, "ERROR the journal is corrupt")
            + &(602..700).step_by(4).map(|second| line(second, client, &refused)).collect::<String>();
        assert_eq!(cause(&[[("var/log/syslog".to_owned(), log)].into()]), Some(("syslog".to_owned(), 3)), "{server}");
    }
}
