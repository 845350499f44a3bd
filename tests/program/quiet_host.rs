//! A host on which nothing happens but the lines that a test adds.

use crate::support::*;

pub type Line = (u32, &'static str, &'static str);

/// Two hours of a quiet host's syslog with these lines, and with none in `silence`.
pub fn host(lines: impl IntoIterator<Item = Line>, silence: std::ops::Range<u32>) -> Desk {
    let usual = (0..7200).step_by(20).filter(|second| !silence.contains(second));
    let usual = usual.map(|second| (second, ["cron[2]", "sshd[3]", "systemd[1]"][second as usize % 3], "done"));
    let mut lines: Vec<Line> = usual.chain(lines).collect();
    lines.sort_by_key(|line| line.0);
    let written = |(second, program, said): &Line| {
        let (hour, minute, second) = (10 + second / 3600, second / 60 % 60, second % 60);
        format!("2024-06-08T{hour}:{minute:02}:{second:02}+00:00 elm {program}: {said}\n")
    };
    let desk = Desk::new();
    desk.file("b/var/log/syslog", lines.iter().map(written).collect::<String>());
    desk
}

pub fn titles(lines: impl IntoIterator<Item = Line>) -> Vec<String> {
    host(lines, 0..0).column(&["incidents", "b"], "title")
}

pub fn leading(lines: impl IntoIterator<Item = Line>) -> serde_json::Value {
    host(lines, 0..0).rows(&["incidents", "b"]).into_iter().find(|row| row["rank"] == 1).unwrap()
}

pub fn from(second: u32, program: &'static str, said: &'static str) -> impl Iterator<Item = Line> {
    (second..7200).step_by(15).map(move |second| (second, program, said))
}
