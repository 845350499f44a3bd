//! `df`, for blocks and for inodes.

use crate::base::text::regex;
use crate::model::fact::{Fact, Topic};
use crate::model::state::State;
use crate::model::thing::{Thing, ThingKind};
use crate::state::{Passage, Reader};

pub const DF: Reader = Reader { opening: r"Filesystem\s.*(?:Use%|Capacity)\s+Mounted on", read };

/// ext4 keeps the last 5% for root, and the kubelet starts to evict at 90%.
const FULL_PERCENT: u32 = 90;

/// Images that are always full, and views of a filesystem that is listed elsewhere.
fn says_nothing(device: &str, mount: &str) -> bool {
    let devices = ["/dev/loop", "/dev/sr", "snapfuse", "squashfuse", "composefs", "overlay", "shm", "efivarfs"];
    let folders =
        ["/snap/", "/sys", "/proc", "/dev", "/run/", "/var/lib/kubelet/pods/", "/var/lib/containers/storage/"];
    devices.iter().any(|start| device.starts_with(start)) || folders.iter().any(|start| mount.starts_with(start))
}

fn read(passage: &Passage, state: &mut State) -> usize {
    let topic = if passage.first().text.contains("IUse%") { Topic::InodesUsed } else { Topic::Used };
    let row = regex!(r"^(\S*)\s.*\s(\d+)%\s+(/.*)");
    for line in passage.rows() {
        let Some((_, [device, percent, mount])) = row.captures(line.text).map(|found| found.extract()) else {
            continue;
        };
        if !says_nothing(device, mount) {
            let fact =
                Fact::new(Thing::new(ThingKind::Filesystem, mount), topic.clone(), format!("{percent}%"), line.at);
            state
                .facts
                .push(fact.explained(device).problem_if(percent.parse().is_ok_and(|used: u32| used >= FULL_PERCENT)));
        }
    }
    1
}
