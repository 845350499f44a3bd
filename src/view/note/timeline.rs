//! The steps of the failures that a note tells, forward in time.

use super::{LINE_CHARACTERS, Writer};
use crate::base::stamp::{Micros, SECOND};
use crate::base::text::{self, counted};
use crate::evidence::clue::Form;
use crate::report::incident::Incident;
use crate::report::steps::Step;

/// So many effects of each failure keep the timeline short.
const EFFECTS: usize = 2;

impl Writer<'_> {
    pub(super) fn timeline(&self, told: &[&Incident]) -> Vec<String> {
        let mut moments: Vec<(Micros, String)> = Vec::new();
        for incident in told {
            let tag = if told.len() > 1 { format!(", failure {}", incident.rank) } else { String::new() };
            moments.extend(self.moments(incident).into_iter().map(|(time, what)| (time, format!("{tag}: {what}"))));
        }
        moments.sort_by_key(|(time, _)| *time);
        let mut previous = 0;
        let line = |(time, what): (Micros, String)| {
            format!("{}{what}", self.view.zone.seconds_beside(time, std::mem::replace(&mut previous, time)))
        };
        // One line would only repeat the answer.
        if moments.len() > 1 { moments.into_iter().map(line).collect() } else { Vec::new() }
    }

    fn moments(&self, incident: &Incident) -> Vec<(Micros, String)> {
        let Some(span) = incident.span else { return Vec::new() };
        let short = |sentence: &str| self.plain(&text::shorten(sentence, LINE_CHARACTERS));
        let (mut moments, mut has_answer) = (vec![(span.first, short(&incident.title))], false);
        let sure = incident.chain[1..].iter().take_while(|step| !step.is_guess);
        for (step, onset) in sure.filter_map(|step| Some((step, step.onset?))) {
            // A proxy, a web server and the service each log the same answer.
            let is_answer = step.form.is_answer();
            let is_same_answer = is_answer && std::mem::replace(&mut has_answer, true);
            let what = short(&effect(step));
            let tells_the_outage_again =
                matches!(incident.chain[0].form, Form::Outage(_)) && step.thing == incident.chain[0].thing;
            if !is_same_answer
                && !tells_the_outage_again
                && moments.len() <= EFFECTS
                && moments.iter().all(|(_, known)| *known != what)
            {
                moments.push((onset.max(moments[moments.len() - 1].0), what));
            }
        }
        let subject = self.plain(&incident.mended);
        let end = match incident.recovery {
            Some(_) => format!("{subject} works again"),
            None => "the last sign of it".to_owned(),
        };
        let ended = incident.recovery.as_ref().and_then(|record| record.time).unwrap_or(span.last);
        moments.extend((incident.is_recovered && ended - span.first >= SECOND).then_some((ended, end)));
        moments
    }
}

fn effect(step: &Step) -> String {
    match step.form {
        Form::Answer(_) if step.count > 1 => format!("{}, {}", step.says, counted(step.count, "time")),
        _ => step.says.clone(),
    }
}
