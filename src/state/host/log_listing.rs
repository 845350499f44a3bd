//! `ls -lR /var/log`, which shows the logs that a collector left behind.

use crate::base::text::regex;
use crate::model::fact::{Fact, Topic};
use crate::model::state::State;
use crate::model::thing::Thing;
use crate::state::{Passage, Reader};

pub const FOLDER: Reader = Reader { opening: r"/var/log(?:/\S*)?:\s*$", read };

/// Rotations are left out: whoever fetches the live log will take them too.
fn read(passage: &Passage, state: &mut State) -> usize {
    let folder = passage.first().text.trim_end_matches([':', '/']);
    let live_log = regex!(r"^-\S+ .* ([\d.,]+[KMGT]?) +\w{3} +\d+ +[\d:]+ (\S+(?:\.log|_log)|syslog|messages)$");
    for line in passage.rows() {
        if let Some(found) = live_log.captures(line.text).filter(|found| &found[1] != "0") {
            let fact = Fact::new(Thing::this_host(), Topic::ListedLog, format!("{folder}/{}", &found[2]), line.at);
            state.facts.push(fact.explained(&found[1]));
        }
    }
    1 + passage.rows().len()
}
