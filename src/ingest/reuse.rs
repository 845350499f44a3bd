//! What of an earlier index still holds?

use std::sync::Arc;

use foldhash::HashMap;

use super::growth::Unchanged;
use crate::base::limits::MIB;
use crate::bundle::listing::Input;
use crate::store::manifest::Unit;
use crate::store::pack::Pack;

/// Each is held open, and asked for every ID.
const MOST_PACKS: usize = 32;
/// A pack for so little input is kept however much of it is outdated.
const SMALL_INPUT_BYTES: u64 = 64 * MIB as u64;

/// For each input, its unit if the file is unchanged; and by their names, the unchanged parts of the files that have
/// only grown. Leaves the packs that those need.
pub fn sort_out(
    inputs: &[Input],
    known: Vec<Unit>,
    packs: &mut Vec<Pack>,
) -> (Vec<Option<Unit>>, HashMap<Arc<str>, Unchanged>) {
    let mut by_name: HashMap<Arc<str>, Unit> = known.into_iter().map(|unit| (unit.name.clone(), unit)).collect();
    let (mut units, mut grown, mut live) = (Vec::with_capacity(inputs.len()), HashMap::default(), HashMap::default());
    for input in inputs {
        let unit = by_name.remove(&input.name).filter(|unit| !was_unreadable(unit));
        let is_same = |unit: &Unit| unit.identity == input.identity;
        let part = unit.as_ref().and_then(|unit| Unchanged::part_of(input, unit, packs));
        for unit in unit.iter().filter(|unit| is_same(unit) || part.is_some()) {
            unit.packs().for_each(|pack| *live.entry(pack).or_insert(0) += unit.identity.size);
        }
        grown.extend(part.map(|part| (input.name.clone(), part)));
        units.push(unit.filter(is_same));
    }
    keep_the_useful(packs, &live);
    let is_kept = |name: u64| packs.iter().any(|pack| pack.info.name == name);
    grown.retain(|_, part: &mut Unchanged| part.packs.iter().all(|&(pack, _)| is_kept(pack)));
    (units.into_iter().map(|unit| unit.filter(|unit| unit.packs().all(is_kept))).collect(), grown)
}

/// A pack is given up when little of it is still of use, or when there are too many. `live` has the size of the
/// files that each one serves.
fn keep_the_useful(packs: &mut Vec<Pack>, live: &HashMap<u64, u64>) {
    packs.retain(|pack| {
        live.get(&pack.info.name).is_some_and(|&live| live * 4 + SMALL_INPUT_BYTES >= pack.info.input_bytes)
    });
    if packs.len() > MOST_PACKS {
        packs.sort_by_key(|pack| std::cmp::Reverse(pack.info.input_bytes));
        packs.truncate(MOST_PACKS / 2);
    }
}

/// Permission to read a file can come without the file changing, so such a verdict is never kept.
fn was_unreadable(unit: &Unit) -> bool {
    matches!(&unit.members[..], [only] if *only.entry.path == *unit.name && only.skipped.is_some() && !unit.damage.is_empty())
}
