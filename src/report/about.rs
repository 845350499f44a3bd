//! Which harm does the customer's complaint mean?

use foldhash::HashSet;
use rayon::prelude::*;

use super::inquiry::Inquiry;
use super::title;
use crate::base::stamp::{DAY, HOUR, MINUTE, Micros};
use crate::base::text::regex;
use crate::diagnose::{self, Confidence, Verdict};
use crate::evidence::clue::Form;
use crate::extract::meaning;

/// Words are compared by so many of their first letters, which makes `deleted` and `deletion` one.
const STEM_LETTERS: usize = 5;
/// A name picks out its thing, where a word of the language may stand in any log.
const NAME_WEIGHT: f64 = 4.0;
/// A clue that is no failure is taken for the harm only if it matches so much of the complaint, and so much better than any failure.
const CLOSE_MATCH: f64 = 0.5;
const FAR_BETTER: f64 = 1.6;
/// The shares of a match for the same time in UTC, and for the same minute of some hour.
const SAME_TIME: f64 = 0.4;
const SAME_MINUTE: f64 = 0.2;
/// The points of harm that a full match is worth.
const MATCH_POINTS: f64 = 12.0;

/// What hangs because of a fault is logged within this of it.
const NOTICED_WITHIN: Micros = 5 * MINUTE;

pub struct Answer {
    /// What the complaint is about comes first.
    pub incidents: Vec<diagnose::Incident>,
    pub matched: Match,
}

/// How well the first failure fits the complaint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Match {
    /// Also where there is no complaint.
    Good,
    /// By one common word of many.
    Slight,
    None,
}

/// The complaint's words and names, each with its weight.
struct Complaint {
    terms: Vec<(String, f64)>,
    /// The times of day that it gives, on the customer's own clock.
    times: Vec<Micros>,
}

fn terms(text: &str) -> impl Iterator<Item = String> {
    let stem = |word: &str| {
        let word = word.strip_suffix('s').filter(|singular| singular.len() > 2).unwrap_or(word);
        word[..word.len().min(STEM_LETTERS)].to_ascii_lowercase()
    };
    let waits = regex!(r"(?i-u)\btim(?:e[sd]?|ing)[ -]?outs?\b|\b504\b").is_match(text).then(|| "timeout".to_owned());
    let names = regex!(r"(?-u)[A-Za-z0-9]+(?:[-_.][A-Za-z0-9]+)+").find_iter(text).flat_map(|name| {
        // A pod's name begins with its workload's.
        let name = name.as_str();
        name.match_indices('-').skip(1).map(|(end, _)| &name[..end]).chain([name]).map(str::to_ascii_lowercase)
    });
    names.chain(waits).chain(
        regex!(r"(?-u)[A-Z]?[a-z]{3,}|[A-Z]{3,}|\b[45]\d\d\b").find_iter(text).map(move |word| stem(word.as_str())),
    )
}

fn is_filler(stem: &str) -> bool {
    regex!(
        r"^(?:the|and|are|wa|was|has|have|had|not|but|for|our|with|from|that|thi|they|them|their|then|when|while|what|why|how|all|any|some|every|since|after|befor|still|again|about|altho|thoug|canno|can|doe|did|get|keep|been|into|over|out|now|new|only|one|two|few|half|minut|hour|today|work|fine|fail|faile|error|stay|longe|nothi|nobod|anyon|retur|time|timed|timeo|host)$"
    )
    .is_match(stem)
}

impl Complaint {
    fn new(text: &str) -> Self {
        let distinct: std::collections::BTreeSet<String> = terms(text).filter(|term| !is_filler(term)).collect();
        let time = |found: regex::Captures| {
            Some(found[1].parse::<Micros>().ok()? * HOUR + found[2].parse::<Micros>().ok()? * MINUTE)
        };
        let times = regex!(r"(?-u)\b([01]?\d|2[0-3]):([0-5]\d)\b").captures_iter(text).filter_map(time).collect();
        let terms = distinct
            .into_iter()
            .map(|term| (term.contains(['-', '_', '.']), term))
            .map(|(is_name, term)| (term, if is_name { NAME_WEIGHT } else { 1.0 }))
            .collect();
        Self { terms, times }
    }

    /// How much of a match it is that an incident began at a time that it gives. The customer's zone is not known.
    fn names_start_of(&self, incident: &diagnose::Incident) -> f64 {
        let is_near = |period: Micros, within: Micros| {
            let mut offsets = incident
                .span
                .iter()
                .flat_map(|span| self.times.iter().map(|time| (span.first - time).rem_euclid(period)));
            offsets.any(|offset| offset.min(period - offset) <= within)
        };
        if is_near(DAY, 10 * MINUTE) { SAME_TIME } else { f64::from(is_near(HOUR, 3 * MINUTE)) * SAME_MINUTE }
    }

    fn share_of_one_word(&self) -> f64 {
        1.0 / self.terms.iter().map(|(_, weight)| weight).sum::<f64>()
    }

    fn judge(&self, share: f64) -> Match {
        const MANY_WORDS: usize = 3;
        match () {
            () if share == 0.0 => Match::None,
            () if share <= self.share_of_one_word() && self.terms.len() >= MANY_WORDS => Match::Slight,
            () => Match::Good,
        }
    }

    /// The positions of its terms that a text holds.
    fn found_in(&self, text: &str) -> Vec<usize> {
        let held: HashSet<String> = terms(text).collect();
        (0..self.terms.len()).filter(|&number| held.contains(&self.terms[number].0)).collect()
    }

    fn share(&self, found: impl IntoIterator<Item = usize>) -> f64 {
        let weight: f64 = found
            .into_iter()
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .map(|number| self.terms[number].1)
            .sum();
        weight / self.terms.iter().map(|(_, weight)| weight).sum::<f64>().max(1.0)
    }
}

pub fn diagnose(inquiry: &Inquiry, complaint: Option<&str>) -> Answer {
    let mut incidents = diagnose::diagnose(inquiry.grounds(), &[]);
    let Some(complaint) = complaint.map(Complaint::new) else { return Answer { incidents, matched: Match::Good } };
    let (clues, exhibits) = (&inquiry.evidence.clues, &inquiry.evidence.exhibits);
    let in_clue = |number: usize| {
        let said = if clues[number].is_logged() {
            crate::base::text::shorten(&exhibits[number].event.message(), 600).into_owned()
        } else {
            title::of(inquiry, number, &[], 0)
        };
        complaint.found_in(&format!(
            "{} {} {said}",
            title::name(&inquiry.system, clues[number].thing),
            exhibits[number].words
        ))
    };
    let found: Vec<Vec<usize>> = (0..clues.len()).into_par_iter().map(in_clue).collect();
    let of_incident = |incident: &diagnose::Incident| {
        let is_outage = !clues[incident.cause()].is_stated();
        let served = inquiry
            .system
            .program(incident.subject[0])
            .filter(|_| is_outage)
            .map(|program| complaint.found_in(&program.serves));
        let cause = incident.cause();
        let said = incident.harms.iter().chain([&cause]).flat_map(|&number| found[number].iter().copied());
        complaint.share(said.chain(served.into_iter().flatten()))
    };
    let is_failure = |incident: &&diagnose::Incident| incident.verdict == Verdict::Failure;
    let best_failure = incidents.iter().filter(is_failure).map(of_incident).reduce(f64::max);
    let could_be_meant = |number: &usize| {
        let clue = &clues[*number];
        // Any host has a stray error, so its name alone picks none.
        let of_host =
            inquiry.system.host_name(clue.thing).filter(|_| clue.is_logged()).map(|host| complaint.found_in(host));
        let is_more_than_its_host =
            of_host.is_none_or(|of_host| found[*number].iter().any(|term| !of_host.contains(term)));
        let is_trouble = clue.form != Form::Message
            || clue.sense.complains
            || clue.is_error()
            || meaning::skips_work(&exhibits[*number].words);
        let is_everyday_slip = clue.sense.is_clients_fault && (clue.course.is_stray || clue.course.is_steady);
        let has_better = (is_everyday_slip || clue.sense.is_suspicion) && best_failure > Some(0.0);
        !clue.sense.is_harmless && is_trouble && is_more_than_its_host && !has_better
    };
    let of_clue = |number: usize| complaint.share(found[number].iter().copied());
    let best = (0..clues.len()).filter(could_be_meant).map(of_clue).fold(0.0, f64::max);
    if best > 0.0 && best_failure.is_none_or(|failure| best >= CLOSE_MATCH && best >= FAR_BETTER * failure) {
        let asked: Vec<usize> =
            (0..clues.len()).filter(could_be_meant).filter(|&number| of_clue(number) == best).collect();
        let deeds: Vec<usize> =
            asked.iter().copied().filter(|&number| matches!(clues[number].form, Form::Change(_))).collect();
        incidents = diagnose::diagnose(inquiry.grounds(), if deeds.is_empty() { &asked } else { &deeds });
    }
    let failures = incidents.iter().filter(is_failure).count();
    let own_shares: Vec<f64> = incidents[..failures].iter().map(of_incident).collect();
    let share = |number: usize| {
        let led_to = (0..failures).filter(|&later| may_explain(inquiry, &incidents[number], &incidents[later]));
        led_to.map(|later| own_shares[later]).fold(own_shares[number], f64::max)
            + complaint.names_start_of(&incidents[number])
    };
    let shares: Vec<f64> = (0..failures).map(share).collect();
    let mut ranked: Vec<(f64, diagnose::Incident)> = shares.into_iter().zip(incidents.drain(..failures)).collect();
    let worth = |(share, incident): &(f64, diagnose::Incident)| incident.points + MATCH_POINTS * share;
    let best_share = ranked.iter().map(|(share, _)| *share).fold(0.0, f64::max);
    // However much harm it did, what holds no word of the complaint goes after what holds several.
    let is_beside_the_point =
        |(share, _): &(f64, diagnose::Incident)| best_share > complaint.share_of_one_word() && *share == 0.0;
    ranked.sort_by(|a, b| is_beside_the_point(a).cmp(&is_beside_the_point(b)).then(worth(b).total_cmp(&worth(a))));
    Answer {
        incidents: ranked.into_iter().map(|(_, incident)| incident).chain(incidents).collect(),
        matched: complaint.judge(best_share),
    }
}

/// The customer describes the sign that they saw, and means whatever lies behind it: an earlier fault of the same
/// program, or of one that it calls, which had not ended, or one with a known reason that was in the running as the sign's cause.
fn may_explain(inquiry: &Inquiry, fault: &diagnose::Incident, sign: &diagnose::Incident) -> bool {
    let (clues, system) = (&inquiry.evidence.clues, &inquiry.system);
    let (cause, seen) = (&clues[fault.cause()], &clues[sign.cause()]);
    let is_under_way = match fault.span.zip(sign.span) {
        Some((own, other)) => own.first <= other.first && (!fault.is_recovered || other.first <= own.last + MINUTE),
        None => !fault.is_recovered && !sign.is_recovered || cause.is_stated(),
    };
    let has_known_causes = seen.rule.is_some_and(|rule| !inquiry.evidence.causes_of_rules[rule].is_empty());
    let is_same_program = |thing| system[thing].family.is_some() && system[thing].family == system[seen.thing].family;
    let is_near =
        [cause.thing, fault.subject[0]].into_iter().any(|thing| thing == seen.thing || is_same_program(thing));
    let is_its_rival = sign.alternatives.iter().any(|rival| fault.clues.contains(&rival.cause));
    let is_sure = fault.confidence == Confidence::Shown || fault.confidence == Confidence::Likely && is_under_way;
    let is_surer = is_sure && sign.confidence != Confidence::Shown;
    let began_meanwhile =
        fault.span.zip(sign.span).is_some_and(|(own, other)| other.first - own.first <= NOTICED_WITHIN);
    let is_bare_sign = sign.confidence == Confidence::Unknown && !seen.is_stated();
    is_its_rival && is_surer
        || is_under_way && began_meanwhile && is_bare_sign && fault.confidence != Confidence::Unknown
        || is_under_way
            && is_near
            && (has_known_causes || sign.confidence == Confidence::Unknown)
            && fault.confidence != Confidence::Unknown
}
