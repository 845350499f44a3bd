//! The docs must match the program.

use crate::support::*;

/// In each `console` block, a line with `$` is run, and each other line must be in its output. `…` stands for any text.
#[test]
fn the_guides_commands_give_the_output_that_it_shows() {
    let desk = Desk::with_corpus();
    let blocks =
        include_str!("../../docs/guide.md").split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let (mut output, mut commands) = (String::new(), 0);
    for line in blocks.flat_map(str::lines) {
        match line.strip_prefix("$ ") {
            Some(command) => {
                let ran = desk.shell(command);
                assert!(ran.status < 2, "{command}: {}", ran.err);
                (output, commands) = (ran.out + &ran.err, commands + 1);
            }
            None => line.split('…').for_each(|part| says(&output, part.trim())),
        }
    }
    assert!(commands >= 8);
}

#[test]
fn every_command_has_examples_and_every_flag_is_in_the_reference() {
    let (desk, reference) = (Desk::new(), include_str!("../../docs/commands.md"));
    for command in [
        "report",
        "status",
        "explain",
        "grep",
        "trace",
        "errors",
        "incidents",
        "why",
        "stats",
        "events",
        "sources",
        "index",
        "serve",
        "export",
        "cache",
        "completions",
        "man",
    ] {
        let help = desk.run(&[command, "--help"]).out;
        says(&help, &format!("Examples:\n  logbraid {command}"));
        let flags = help.lines().filter_map(|line| {
            line.trim_start()
                .split([' ', ','])
                .next()
                .filter(|word| word.starts_with('-') && word.len() > 1 && *word != "-h")
        });
        flags.for_each(|flag| says(reference, flag));
    }
    says(&desk.run(&["man"]).out, "LOGBRAID TRACE");
    says(&desk.run(&["completions", "bash"]).out, "--display-tz");
}
