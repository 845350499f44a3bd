//! Whether the clock is synchronised, from `timedatectl` or `chronyc tracking`.

use crate::model::fact::{Fact, Topic};
use crate::model::thing::Thing;
use crate::state::Reader;

pub const VERDICT: Reader = Reader {
    opening: r" *(?:System clock|NTP) synchronized: |Leap status +: ",
    read: |passage, state| {
        let line = passage.first();
        let is_adrift = line.text.ends_with(": no") || line.text.ends_with("Not synchronised");
        let value = if is_adrift { "not synchronised" } else { "synchronised" };
        state.facts.push(Fact::new(Thing::this_host(), Topic::TimeSync, value, line.at).problem_if(is_adrift));
        1
    },
};
