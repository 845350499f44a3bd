//! `rabbitmqctl cluster_status`: which nodes run, and any alarm or partition.

use super::{Line, Passage, Reader};
use crate::base::text::regex;
use crate::model::fact::{Fact, Place, Topic};
use crate::model::state::State;
use crate::model::thing::{Thing, ThingKind};

/// From 3.8 on
pub const SECTIONS: Reader = Reader { opening: r"Disk Nodes\s*$", read: read_sections };
/// Erlang terms, up to 3.7
pub const TERMS: Reader = Reader { opening: r"\[\{nodes,\s*(?:\[|$)", read: read_terms };

fn trouble(topic: Topic, value: &str, at: Place) -> Fact {
    Fact::new(Thing::new(ThingKind::Cluster, "rabbitmq"), topic, value, at).problem_if(true)
}

fn membership(members: &[&str], running: &[&str], at: Place) -> Fact {
    let down: Vec<&str> = members.iter().copied().filter(|member| !running.contains(member)).collect();
    let detail = if down.is_empty() { String::new() } else { format!("not running: {}", down.join(", ")) };
    let value = format!("{} of {} nodes running", running.len(), members.len());
    trouble(Topic::Health, &value, at).problem_if(!down.is_empty()).explained(detail)
}

fn read_sections(passage: &Passage, state: &mut State) -> usize {
    let section = |heading: &str| -> Vec<Line> {
        let below = passage.lines.iter().skip_while(|line| line.text != heading).skip(1);
        let own = below.skip_while(|line| line.text.is_empty()).take_while(|line| !line.text.is_empty());
        own.filter(|line| line.text.contains('@')).copied().collect()
    };
    let names = |heading| section(heading).iter().map(|line| line.text).collect::<Vec<_>>();
    state.facts.push(membership(
        &[names("Disk Nodes"), names("RAM Nodes")].concat(),
        &names("Running Nodes"),
        passage.first().at,
    ));
    let troubles = section("Alarms").into_iter().chain(section("Network Partitions"));
    state.facts.extend(troubles.map(|line| trouble(Topic::Alarm, line.text, line.at)));
    1
}

fn read_terms(passage: &Passage, state: &mut State) -> usize {
    let text: String = [passage.first()].iter().chain(passage.rows()).map(|line| line.text.trim()).collect();
    let term =
        |name: &str, next: &str| text.split_once(name).map_or("", |(_, rest)| rest.split(next).next().unwrap_or(rest));
    let nodes = |term| regex!(r"[\w-]+@[\w.-]+").find_iter(term).map(|node| node.as_str()).collect::<Vec<_>>();
    let at = passage.first().at;
    state.facts.push(membership(&nodes(term("{nodes,", "{running_nodes")), &nodes(term("{running_nodes,", "]")), at));
    let partitioned = nodes(term("{partitions,", "{alarms"));
    state
        .facts
        .extend(partitioned.first().map(|node| trouble(Topic::Alarm, &format!("network partition at {node}"), at)));
    for alarm in regex!(r"([\w-]+@[\w.-]+)'?,\[(memory|disk)").captures_iter(term("{alarms,", "\n")) {
        state.facts.push(trouble(Topic::Alarm, &format!("{} alarm on {}", &alarm[2], &alarm[1]), at));
    }
    1
}
