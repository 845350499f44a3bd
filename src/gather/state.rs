//! Which record shows a clue that was read from the state?

use crate::base::error::Result;
use crate::model::evidence::Clue;
use crate::model::fact::Place;
use crate::query::{Catalog, Event};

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
