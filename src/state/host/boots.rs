//! `journalctl --list-boots`

use nom::Parser;

use crate::format::grammar::{any_time, blanks, read, word};
use crate::model::fact::{Fact, Topic};
use crate::model::thing::Thing;
use crate::state::Reader;

pub const BOOT: Reader = Reader {
    opening: r" *-?\d+ +[0-9a-f]{32} +\w{3} \d{4}-",
    read: |passage, state| {
        // Older versions join a boot's first and last time with a dash and no space.
        let line = passage.first().text.replace('—', " ");
        let row = (blanks, word, blanks, word, blanks, any_time).map(|(_, _, _, id, _, start)| (id, start));
        if let Some((_, (id, start))) = read(line.as_bytes(), row) {
            state.facts.push(
                Fact::new(Thing::this_host(), Topic::Boot, crate::base::text::decode(id), passage.first().at)
                    .since(Some(start)),
            );
        }
        1
    },
};
