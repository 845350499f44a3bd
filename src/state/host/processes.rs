//! `ps aux`: what runs, the servers that each command line names, and the daemons that are frozen.

use foldhash::HashSet;

use crate::base::text::regex;
use crate::bundle::paths;
use crate::extract::addresses;
use crate::model::fact::{Fact, Topic};
use crate::model::state::State;
use crate::model::thing::{Thing, ThingKind};
use crate::model::wire::{Wire, Wiring};
use crate::state::{Passage, Reader};

pub const TABLE: Reader = Reader { opening: r"USER +PID +%CPU +%MEM +VSZ +RSS +TTY +STAT +START", read };

/// The script, where the command is only its interpreter.
fn program_of(command: &str) -> Option<&str> {
    let is_interpreter = |word: &str| regex!(r"^(?:python[\d.]*|perl|ruby|node|(?:ba)?sh|env|-.*)$").is_match(word);
    let name = command.split(' ').map(paths::file_name).find(|word| !is_interpreter(word))?;
    Some(name.trim_start_matches("(wsgi:").trim_end_matches([':', ')']))
}

fn read(passage: &Passage, state: &mut State) -> usize {
    let (row, mut seen) = (regex!(r"^\S+ +\d+(?: +\S+){4} +(\S+) +(\S+) +\S+ +\S+ (.+)"), HashSet::default());
    for line in passage.rows() {
        let Some((_, [terminal, status, command])) = row.captures(line.text).map(|row| row.extract()) else { continue };
        let Some(program) = program_of(command).filter(|_| !command.starts_with('[')) else { continue };
        // In a terminal, someone has pressed Ctrl-Z.
        if status.starts_with('T') && terminal == "?" {
            let fact = Fact::new(Thing::new(ThingKind::Service, program), Topic::State, Fact::FROZEN, line.at);
            state.facts.push(fact.explained("its process was stopped by a signal").problem_if(true));
        }
        let wiring = Wiring::Process { program: program.to_owned() };
        state.wires.extend(seen.insert(wiring.clone()).then_some(Wire { wiring, at: line.at }));
        if let Some(settings) = regex!(r"[ =]/etc/([\w-]+)/").captures(command) {
            let wiring = Wiring::Runs { program: program.to_owned(), application: settings[1].to_owned() };
            state.wires.extend(seen.insert(wiring.clone()).then_some(Wire { wiring, at: line.at }));
        }
        for (option, value) in command.split(' ').filter_map(|word| word.split_once('=')) {
            let is_own = regex!("listen|advertise|bind").is_match(option);
            for at in addresses::called(value).filter(|at| at.port.is_some()) {
                let program = program.to_owned();
                let wiring = if is_own { Wiring::Listens { program, at } } else { Wiring::Calls { program, at } };
                state.wires.extend(seen.insert(wiring.clone()).then_some(Wire { wiring, at: line.at }));
            }
        }
    }
    1 + passage.rows().len()
}
