//! Compiling the patterns that read a record takes a third of a small question's time, so an idle thread begins with it.

use super::sense::sense_of;
use super::sighting::Mentions;
use crate::extract::{addresses, meaning};
use crate::format::{Reading, for_each_record};
use crate::knowledge::programs::Programs;
use crate::redact;

/// It gives no reason, so that every pattern for one is tried.
const SAMPLE: &str = "2024-06-08 14:03:27.418 7 ERROR nova.service [-] The call to 192.0.2.7:80 was odd";

/// A pattern that is left out is only compiled later.
pub fn rehearse() {
    let _ = std::thread::Builder::new().spawn(|| {
        Programs::built_in().may_be_said_in(SAMPLE.as_bytes());
        Programs::built_in().called_in(SAMPLE).for_each(drop);
        for_each_record(SAMPLE.as_bytes(), Reading::default(), |record| {
            meaning::tells_of_another(SAMPLE);
            meaning::blames_client(SAMPLE);
            redact::secrets(SAMPLE);
            Mentions::of(record);
            sense_of(record, SAMPLE, SAMPLE, None);
        });
        meaning::clauses(SAMPLE).for_each(drop);
        addresses::called(SAMPLE).for_each(drop);
    });
}
