//! The state of each system in the bundles.

use rayon::prelude::*;

use crate::error::Result;
use crate::model::evidence::Clue;
use crate::model::fact::Place;
use crate::model::state::State;
use crate::query::{Catalog, Event, Filter};

/// One for each bundle, but files that were given one by one are taken to describe the same system.
pub fn load(catalog: &Catalog, filter: &Filter) -> Result<Vec<State>> {
    let admitted =
        (0..).zip(&catalog.sources).filter(|(_, source)| filter.admits_path(&source.bundle_label, &source.path));
    let wanted: Vec<u32> =
        admitted.filter(|(_, source)| source.member.state.is_some()).map(|(number, _)| number).collect();
    let found: Vec<State> = wanted.par_iter().map(|&source| catalog.state(source)).collect::<Result<_>>()?;
    let mut systems = vec![State::default(); catalog.bundles.len() + 1];
    for (source, state) in wanted.into_iter().zip(found) {
        systems[system_of(catalog, source)].append(state);
    }
    systems.iter_mut().for_each(State::merge_objects);
    Ok(systems)
}

/// The position in what `load` returns of the system that a source belongs to.
pub fn system_of(catalog: &Catalog, source: u32) -> usize {
    let bundle = catalog.source(source).bundle;
    let has_neighbour = |other: Option<u32>| {
        other.and_then(|other| catalog.sources.get(other as usize)).is_some_and(|other| other.bundle == bundle)
    };
    if has_neighbour(source.checked_sub(1)) || has_neighbour(Some(source + 1)) { bundle } else { catalog.bundles.len() }
}

/// Each clue with the record that its place lies in.
pub fn with_records(catalog: &Catalog, mut clues: Vec<Clue>) -> Result<Vec<(Clue, Event)>> {
    let block = |clue: &Clue| catalog.block_of_line(clue.at.source, clue.at.line);
    clues.sort_by_key(|clue| clue.at);
    let mut shown = Vec::new();
    for alike in clues.chunk_by(|a, b| block(a) == block(b)) {
        let Place { source, line } = alike[0].at;
        let records =
            catalog.records_in(source, line, |lines| alike.iter().any(|clue| lines.contains(&clue.at.line)))?;
        let record = |clue: &Clue| records.iter().rfind(|record| record.line <= clue.at.line).cloned();
        shown.extend(alike.iter().filter_map(|clue| Some((clue.clone(), record(clue)?))));
    }
    Ok(shown)
}
