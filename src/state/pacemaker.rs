//! `pcs status` and `crm status`: quorum, nodes that are gone, and resources that failed.

use super::{Passage, Reader};
use crate::model::fact::{Fact, Topic};
use crate::model::state::State;
use crate::model::thing::{Thing, ThingKind};

pub const TROUBLE: Reader = Reader {
    opening: r"[ *]*(?:Current DC: |OFFLINE: \[|Node \S+.*: (?:UNCLEAN|OFFLINE)|\S+\s+\((?:ocf|systemd|lsb|stonith):\S+\):\s+(?:FAILED|Stopped\s*$)|\S+_(?:start|stop|monitor|promote)_\d+ on )",
    read,
};

fn read(passage: &Passage, state: &mut State) -> usize {
    let (line, cluster) = (passage.first(), Thing::new(ThingKind::Cluster, "pacemaker"));
    let said = line.text.trim_start_matches([' ', '*']).split_whitespace().collect::<Vec<_>>().join(" ");
    state.facts.push(if said.starts_with("Current DC: ") {
        let has_quorum = said.contains("with quorum");
        Fact::new(cluster, Topic::Health, if has_quorum { "has quorum" } else { "no quorum" }, line.at)
            .problem_if(!has_quorum)
    } else {
        Fact::new(cluster, Topic::Alarm, said, line.at).problem_if(true)
    });
    1
}
