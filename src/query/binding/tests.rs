use super::{ClockFlags, Override};
use crate::clock::show;
use crate::ingest::Settings;
use crate::query::{Catalog, Filter, Query, glob};

const OSLO: &str = "2024-06-08 14:00:00.000 7 INFO demo [-] hello\n";
const SYSLOG: &str = "Dec 30 14:00:00 oak cron[1]: hello\n";
const BERLIN: (&str, &str) = ("etc/timezone", "Europe/Berlin\n");
const DATE: &str = "sos_commands/date/date";

/// The time in UTC of the record in the first file.
fn first_time(files: &[(&str, &str)], flags: &ClockFlags) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    let catalog = Catalog::open(&[folder.path()], &Settings::default(), flags, None).unwrap();
    let mut events = Query::new(&catalog, &Filter::default()).events().unwrap().map(Result::unwrap);
    let event = events.find(|event| catalog.source(event.source).path == files[0].0).unwrap();
    show::rfc3339(event.time.unwrap())[.."2024-06-08T14:00".len()].to_owned()
}

#[test]
fn the_best_evidence_gives_the_zone_and_the_year() {
    let (log, syslog) = (("var/log/api.log", OSLO), ("var/log/syslog", SYSLOG));
    let with_offset = ("var/log/syslog", "2024-06-08T14:00:00-05:00 oak cron[1]: hello\n");
    for (case, files, expected) in [
        ("no evidence", &[log][..], "2024-06-08T14:00"),
        ("the host's zone, in summer", &[log, BERLIN], "2024-06-08T12:00"),
        ("the record's own offset", &[with_offset, BERLIN], "2024-06-08T19:00"),
        ("a container", &[("var/log/pods/shop_web_1/app/0.log", OSLO), BERLIN], "2024-06-08T14:00"),
        ("collected in the same year", &[syslog, (DATE, "Sun Dec 31 09:00:00 UTC 2023\n")], "2023-12-30T14:00"),
        ("collected after New Year", &[syslog, (DATE, "Tue Jan  2 09:00:00 UTC 2024\n")], "2023-12-30T14:00"),
        ("beside a dated log", &[syslog, log], "2023-12-30T14:00"),
    ] {
        assert_eq!(first_time(files, &ClockFlags::default()), expected, "{case}");
    }
}

#[test]
fn a_flag_beats_the_evidence_and_one_with_a_glob_beats_one_without() {
    let zone = |pattern: Option<&str>, zone: &str| Override {
        glob: pattern.map(|pattern| glob(pattern).unwrap()),
        value: zone.parse().unwrap(),
    };
    for (zones, expected) in [
        (vec![zone(None, "Asia/Tokyo")], "2024-06-08T05:00"),
        (vec![zone(Some("*api.log"), "UTC"), zone(None, "Asia/Tokyo")], "2024-06-08T14:00"),
        (vec![zone(Some("*other.log"), "UTC")], "2024-06-08T12:00"),
    ] {
        let flags = ClockFlags { zones, ..ClockFlags::default() };
        assert_eq!(first_time(&[("var/log/api.log", OSLO), BERLIN], &flags), expected);
    }
}
