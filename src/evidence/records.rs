//! Which record stands at each place?

use foldhash::HashMap;
use rayon::prelude::*;

use crate::base::error::Result;
use crate::query::{Catalog, Event, RecordRef};

/// A place in a state file has no time, and may lie anywhere inside its record.
pub fn at(catalog: &Catalog, places: impl IntoIterator<Item = RecordRef>) -> Result<HashMap<RecordRef, Event>> {
    let (logged, mut stated): (Vec<_>, Vec<_>) = places.into_iter().partition(|at| at.time.is_some());
    let block = |at: &RecordRef| catalog.block_of_line(at.source, at.line);
    stated.sort_unstable();
    let read = |alike: &[RecordRef]| {
        let records = catalog.records_in(alike[0].source, &Vec::from_iter(alike.iter().map(|at| at.line)))?;
        let record = |at: &RecordRef| {
            Some((*at, records[..records.partition_point(|record| record.line <= at.line)].last()?.clone()))
        };
        Ok(alike.iter().filter_map(record).collect::<Vec<_>>())
    };
    let mut found = catalog.fetch(logged)?;
    found.extend(
        stated.par_chunk_by(|a, b| block(a) == block(b)).map(read).collect::<Result<Vec<_>>>()?.into_iter().flatten(),
    );
    Ok(found)
}
