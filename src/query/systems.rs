//! Which systems do the bundles describe, and what does their state say?

use rayon::prelude::*;

use super::catalog::Catalog;
use super::filter::Filter;
use crate::base::error::Result;
use crate::model::state::State;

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
