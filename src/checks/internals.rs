//! Entry points for this repository's benchmarks and fuzz targets. They may change in any release.

use std::io::Read;

use crate::format::journal::JournalText;
use crate::format::{Kind, Reading};

pub use crate::extract::scan::survey;

/// All that indexing does to one block of a log. Returns the number of records.
pub fn index_block(block: &[u8]) -> u32 {
    crate::ingest::summarise::fully(block, Reading::default(), crate::knowledge::programs::Programs::built_in())
        .parsed
        .block
        .records
}

/// Finds each line's format and reads its header. Returns how many have one.
pub fn read_headers(lines: &[&[u8]]) -> usize {
    let arena = bumpalo::Bump::new();
    let (parser, mut head) =
        (crate::format::peel::Parser { reading: Reading::default(), arena: &arena }, Default::default());
    let mut headed = 0;
    for line in lines {
        parser.parse(line, &mut head);
        headed += usize::from(std::hint::black_box(&head).syntax.is_some());
    }
    headed
}

/// Reads bytes in every way that a file can be read, and panics if a line is lost or a cut changes the records.
pub fn check_text(bytes: &[u8]) {
    for kind in [Kind::Log, Kind::Text] {
        super::invariants::check(bytes, kind);
    }
}

/// Repairs bytes as a ticket, and panics if a line is lost.
pub fn check_ticket(bytes: &[u8]) {
    super::invariants::check(bytes, Kind::Ticket);
}

/// Reads bytes as a binary or exported journal.
pub fn read_journal(bytes: &[u8]) {
    let _ = std::io::copy(&mut JournalText::new(bytes).take(1 << 26), &mut std::io::sink());
}

/// The name of each feature, with the weight that reasoning gives it and the one in use.
pub fn features() -> Vec<(&'static str, f64, f64)> {
    crate::diagnose::weights::WEIGHTS.iter().map(|feature| (feature.name, feature.expected, feature.fitted)).collect()
}

/// One hypothesis, as an answer would tell it.
pub struct Candidate {
    /// In the order of `features`.
    pub features: Vec<f64>,
    /// Of the incident, were this its cause.
    pub title: String,
    /// The names of the things at fault.
    pub subject: Vec<String>,
    /// The text and the message of its record.
    pub cause: String,
    /// A line of a state file has none.
    pub has_level: bool,
    /// It says that a thing was down, and not why.
    pub is_outage: bool,
    /// Its failure's cause is called `shown`, whichever that is.
    pub is_sure: bool,
    /// The path of its record.
    pub source: String,
    /// In microseconds since 1970.
    pub time: Option<i64>,
}

/// For each failure in the bundles, the hypotheses that were weighed, the best first. A `draw` leaves out half of the rules.
pub fn candidates(bundles: &[std::path::PathBuf], draw: Option<u64>) -> Result<Vec<Vec<Candidate>>, crate::Error> {
    use crate::{diagnose, query, report};
    let catalog = query::Catalog::open(bundles, &Default::default(), &Default::default(), None)?;
    let (filter, rules) = (query::Filter::default(), crate::knowledge::rules::Rules::load(&[])?);
    let rules = if let Some(draw) = draw { rules.thinned(draw) } else { rules };
    let inquiry = report::inquiry::Inquiry::open(&catalog, &filter, &rules)?;
    let candidate = |hypothesis: &diagnose::Hypothesis, confidence: diagnose::Confidence| {
        let (clue, event) =
            (&inquiry.evidence.clues[hypothesis.cause], &inquiry.evidence.exhibits[hypothesis.cause].event);
        Candidate {
            features: hypothesis.features.clone(),
            title: report::title::of(&inquiry, hypothesis.cause, &[], 0),
            subject: diagnose::at_fault(clue, &inquiry.system)
                .iter()
                .map(|&thing| inquiry.system[thing].thing.name.clone())
                .collect(),
            cause: format!("{}\n{}", event.text, event.message()),
            has_level: event.level.is_some(),
            is_outage: !clue.is_logged() || clue.sense.is_exit || clue.sense.is_symptom && !clue.blames.is_empty(),
            is_sure: confidence == diagnose::Confidence::Shown,
            source: catalog.source(event.source).path.clone(),
            time: event.time,
        }
    };
    let failures = diagnose::diagnose(inquiry.grounds(), &[])
        .into_iter()
        .filter(|found| found.verdict == diagnose::Verdict::Failure);
    Ok(failures.map(|found| found.hypotheses.iter().map(|own| candidate(own, found.confidence)).collect()).collect())
}
