//! A program that quotes what a command printed on another machine quotes that machine's zone too.

use super::Evidence;
use super::clue::{Course, Form};
use crate::base::stamp::{Micros, SECOND, Span, nearest_quarter_hours};
use crate::base::text::regex;
use crate::query::Event;

/// The output was printed within this of the record that introduces it.
const AT_ONCE: Micros = 5 * SECOND;

/// Moves each quoted message to the clock of the one that introduces it.
pub fn align(evidence: &mut Evidence) {
    let Evidence { clues, exhibits, .. } = evidence;
    let place = |number: usize| (exhibits[number].event.source, exhibits[number].event.line);
    let mut repeated: Vec<usize> = (0..clues.len()).collect();
    repeated.retain(|&number| clues[number].form == Form::Message && clues[number].course.count >= Course::FEW_RECORDS);
    repeated.sort_by_key(|&number| place(number));
    for [own, quoted] in repeated.array_windows().copied() {
        let is_below = introduces(&exhibits[own].event, &exhibits[quoted].event);
        let spans = clues[own].course.span.zip(clues[quoted].course.span).filter(|_| is_below);
        if let Some(offset) = spans.and_then(|(own, quoted)| zone_between(own, quoted)) {
            let (is_ongoing, course) = (clues[own].course.is_ongoing, &mut clues[quoted].course);
            course.span = course.span.map(|span| span.widened(-offset, offset));
            course
                .moments
                .iter_mut()
                .chain(&mut course.bursts)
                .chain(&mut course.first_ever)
                .for_each(|time| *time += offset);
            course.is_ongoing = is_ongoing;
        }
    }
}

/// The one ends by announcing some output, and the other stands on the next line.
fn introduces(own: &Event, next: &Event) -> bool {
    let is_next = own.source == next.source && own.line + own.text.lines().count() as u64 == next.line;
    is_next && regex!(r"(?i-u)(?:stderr|stdout|output)[ :*]*$").is_match(own.text.trim_end())
}

/// The two begin and end the same whole number of quarter-hours apart.
fn zone_between(own: Span, quoted: Span) -> Option<Micros> {
    let offset = nearest_quarter_hours(own.first - quoted.first);
    let fits = |difference: Micros| (difference - offset).abs() <= AT_ONCE;
    (offset != 0 && fits(own.first - quoted.first) && fits(own.last - quoted.last)).then_some(offset)
}
