//! The outages of one thing, from what it says of itself and what others say of it.

use super::{Period, SignsOfLife, What};
use crate::base::stamp::{MINUTE, Micros, SECOND, Span};
use crate::digest::Mark;
use crate::knowledge::programs::Phrase;
use crate::model::change::{Change, How};
use crate::system::ThingId;

/// One start or exit is told in several lines, and by several workers, within this.
const ONE_CHANGE: Micros = 5 * SECOND;
/// A program may write for so long after it was told to stop, and before its banner.
pub const WINDING: Micros = 10 * SECOND;
/// A thing that fails again within this of its restart never really came back.
const CRASH_LOOP_PAUSE: Micros = MINUTE;
/// From a start to being ready, and from a stop to the exit that systemd forces.
pub const SLOWEST_CHANGE: Micros = 2 * MINUTE;
/// A member of a cluster may copy its peers' data for so long before it says that it is ready.
const CATCHING_UP: Micros = 10 * MINUTE;
/// A node is drained and rebooted within this.
const MAINTENANCE: Micros = 30 * MINUTE;
/// Each peer notices a loss within its own time-out.
const WITNESSES_WITHIN: Micros = 15 * SECOND;

pub struct Signal<'a> {
    pub mark: &'a Mark,
    pub phrase: Option<&'a Phrase>,
}

impl Signal<'_> {
    fn how(&self) -> Option<How> {
        self.phrase?.how
    }

    fn is(&self, such: fn(&Phrase) -> bool) -> bool {
        self.phrase.is_some_and(such)
    }
}

pub struct Life<'a> {
    pub thing: ThingId,
    pub signs: SignsOfLife,
    pub with_siblings: SignsOfLife,
    pub logs_its_stop: bool,
    /// It is meant to keep running, as a job is not.
    pub is_daemon: bool,
    /// Its exits are logged as such, so a unit that only "failed" did not run, as when its start is refused.
    pub has_exits: bool,
    /// Others speak of it, and to stop it is only to take its work away.
    pub is_node: bool,
    /// Those of its host, in order.
    pub boots: &'a [Micros],
    /// By their ends.
    pub planned: &'a [(Span, bool)],
    pub periods: Vec<Period>,
    pub last_start: Option<Micros>,
    /// When it last stopped or exited, if that is why it is down. Its next record then shows that it is back.
    pub last_own_word: Option<Micros>,
}

impl Life<'_> {
    pub fn told_by(mut self, signals: &[Signal]) -> Vec<Period> {
        for (number, signal) in signals.iter().enumerate() {
            let mark = signal.mark;
            if matches!(mark.change, Change::Stop | Change::Exit | Change::UnitFailed) || self.is_long_back(mark.time) {
                self.end_at_next_record(mark.time - WINDING);
            }
            self.end_before_next_ending(mark);
            match mark.change {
                Change::Stopped => self.finish_stopping(mark),
                Change::Stop if mark.subject.is_some() && self.is_node => {
                    self.report(mark, What::Degraded, How::Cordoned)
                }
                Change::Stop => self.stop(mark),
                Change::Exit if signal.how() == Some(How::Stopped) => self.obey_signal(mark),
                Change::Exit | Change::UnitFailed => self.exit(mark, signal.how().unwrap_or(How::Exited)),
                Change::GivenUp => self.give_up(),
                Change::Start | Change::NewPid => self.start(mark),
                Change::Recovery => self.recover(mark),
                Change::Down if signal.is(|phrase| phrase.needs_witness) && !has_witness(signals, number) => {}
                Change::Down => self.report(mark, What::Down, signal.how().unwrap_or(How::Unreachable)),
                Change::Degraded => self.report(mark, What::Degraded, signal.how().unwrap_or(How::Unhealthy)),
                Change::DefragStart => self.report(mark, What::Degraded, How::Defragmented),
                _ => self.serve(mark),
            }
            if let Some(open) = self.open() {
                open.began_earlier |= open.shown_by == mark.at() && signal.is(|phrase| phrase.is_periodic);
            }
        }
        self.end_at_next_record(Micros::MAX);
        self.doubt_last_restart();
        // Of a job, and of a unit that has no log, only the moment of its end is known.
        let is_unknown = !self.is_daemon || self.signs.is_unobserved() && !was_given_up(signals);
        let last_own_word = self.last_own_word.filter(|_| is_unknown);
        self.open().into_iter().for_each(|period| period.end = last_own_word);
        self.periods
    }

    /// After a string of exits, one more start does not show that it stayed up, unless it says something afterwards.
    fn doubt_last_restart(&mut self) {
        const CRASH_LOOP_EXITS: u64 = 3;
        let is_silent_since = |end: Micros| !self.signs.is_unobserved() && self.signs.first_after(end).is_none();
        let is_in_doubt = |last: &&mut Period| {
            let is_ended_by_start = last.end == self.last_start && last.end.is_some_and(is_silent_since);
            last.how.is_exit() && last.count >= CRASH_LOOP_EXITS && is_ended_by_start
        };
        if let Some(last) = self.periods.last_mut().filter(is_in_doubt) {
            (last.end, last.ended_by) = (None, None);
        }
    }

    fn open(&mut self) -> Option<&mut Period> {
        self.periods.last_mut().filter(|period| period.end.is_none())
    }

    fn is_long_back(&self, now: Micros) -> bool {
        self.last_own_word
            .and_then(|word| self.signs.first_after(word + WINDING))
            .is_some_and(|back| now - back > SLOWEST_CHANGE)
    }

    fn end_at_next_record(&mut self, before: Micros) {
        let back =
            self.last_own_word.and_then(|word| self.signs.first_after(word + WINDING)).filter(|&back| back < before);
        // A quiet program that nobody missed may have been back long before its next record.
        let known_end = |word: Micros, back: Micros| {
            if self.signs.tells_of(Span { first: word, last: back }) { back } else { word }
        };
        let end = self.last_own_word.zip(back).map(|(word, back)| known_end(word, back));
        self.open().into_iter().for_each(|period| period.end = end);
    }

    /// What stops or exits again was running. If it wrote just after its last ending and not since, it came back at once.
    fn end_before_next_ending(&mut self, mark: &Mark) {
        let Some(word) = self.last_own_word.filter(|word| mark.time - word > SLOWEST_CHANGE) else { return };
        let was_quiet = self.signs.last_before(mark.time).is_some_and(|last| last <= word + WINDING);
        let was_missed = self.signs.was_missed_in(Span { first: word + WINDING, last: mark.time });
        // systemd sees a stop through in minutes, where a program that is asked directly may hang.
        let was_systemds = self.planned_in(Span::at(word).widened(WINDING, SECOND)).next().is_some();
        let is_stopped = self.open().is_some_and(|open| open.how == How::Stopped);
        let back = match mark.change {
            Change::Stop if is_stopped && was_systemds => Some(word),
            Change::Exit if was_quiet && !was_missed => self.signs.first_after(word),
            _ => None,
        };
        self.open().into_iter().for_each(|period| period.end = back);
    }

    /// Its records up to here were those of its winding down.
    fn finish_stopping(&mut self, mark: &Mark) {
        if self.open().is_some_and(|open| open.how == How::Stopped) {
            self.last_own_word = Some(mark.time);
        }
    }

    fn planned_in(&self, span: Span) -> impl Iterator<Item = bool> {
        let later = &self.planned[self.planned.partition_point(|(planned, _)| planned.last < span.first)..];
        let near = later.iter().take_while(move |(planned, _)| planned.first <= span.last + SLOWEST_CHANGE);
        near.filter(move |(planned, _)| planned.overlaps(span)).map(|(_, takes_all_down)| *takes_all_down)
    }

    fn is_host_down(&self, span: Span) -> bool {
        self.planned_in(span).any(|takes_all_down| takes_all_down)
    }

    fn stop(&mut self, mark: &Mark) {
        // It gave up on its recovery, in the words of an orderly stop.
        let has_just_failed =
            |last: &&mut Period| last.how.is_exit() && last.end.is_some_and(|end| mark.time - end <= SECOND);
        if let Some(last) = self.periods.last_mut().filter(has_just_failed) {
            (last.end, last.ended_by) = (None, None);
        }
        if self.open().is_none() && !self.is_host_down(Span::at(mark.time).widened(0, ONE_CHANGE)) {
            self.periods.push(Period::new(What::Down, self.thing, How::Stopped, mark.time, mark.at()));
        }
        self.last_own_word = Some(mark.time);
    }

    /// A signal to stop is orderly only where someone was at work on the host. Else something killed it.
    fn obey_signal(&mut self, mark: &Mark) {
        let was_asked_for = self.planned_in(Span::at(mark.time).widened(SLOWEST_CHANGE, 0)).next().is_some();
        if was_asked_for { self.stop(mark) } else { self.exit(mark, How::Killed) }
    }

    fn exit(&mut self, mark: &Mark, how: How) {
        let is_repeat = mark.change == Change::UnitFailed && self.has_exits
            || self.last_own_word.is_some_and(|word| mark.time - word <= ONE_CHANGE && self.last_start <= Some(word));
        if self.is_host_down(Span::at(mark.time)) {
            return;
        }
        let since = self.never_ran_since_boot(mark.time).filter(|_| how.is_exit()).unwrap_or(mark.time);
        self.last_own_word = Some(mark.time);
        match self.periods.last_mut() {
            Some(last)
                if last.how == How::Stopped && last.end.is_none() && mark.time - last.start <= SLOWEST_CHANGE => {}
            Some(last) if last.how.is_failure() && last.end.is_none_or(|end| mark.time - end <= CRASH_LOOP_PAUSE) => {
                last.count += u64::from(!is_repeat && last.how.is_exit());
                if how < last.how {
                    (last.what, last.how, last.shown_by) = (What::Down, how, mark.at());
                }
                (last.end, last.ended_by) = (None, None);
            }
            _ => {
                self.open().into_iter().for_each(|period| period.end = Some(mark.time));
                self.periods.push(Period::new(What::Down, self.thing, how, since, mark.at()));
            }
        }
    }

    /// The restart that was refused has just ended its outage, which its unit's failure then opens again.
    fn give_up(&mut self) {
        self.periods.last_mut().into_iter().for_each(|last| last.was_given_up = last.how.is_exit());
    }

    /// A daemon that ran before the last boot, and has shown no life since, was down from that boot on.
    fn never_ran_since_boot(&self, now: Micros) -> Option<Micros> {
        let boot = *self.boots[..self.boots.partition_point(|&boot| boot < now)].last()?;
        let last_alive = self
            .with_siblings
            .last_before(now - CRASH_LOOP_PAUSE)
            .max(self.last_start.filter(|start| now - start > CRASH_LOOP_PAUSE));
        let is_new_outage = self.periods.last().is_none_or(|last| last.start < boot);
        (self.is_daemon && is_new_outage && last_alive.is_some_and(|alive| alive < boot)).then_some(boot)
    }

    fn start(&mut self, mark: &Mark) {
        let is_repeat = self.last_start.is_some_and(|start| mark.time - start <= ONE_CHANGE);
        let has_just_ended =
            self.periods.last().and_then(|last| last.end).is_some_and(|end| mark.time - end <= WINDING);
        let was_starting = mark.change == Change::Start && self.was_starting(mark.time);
        self.last_start = Some(mark.time);
        if self.open().is_none() && !is_repeat && !has_just_ended && !was_starting {
            self.restart_with_no_stop(mark, self.logs_its_stop && mark.change == Change::Start);
        }
        self.serve(mark);
    }

    /// A program may open its log well before its banner, so what it wrote just before its first start is no earlier run.
    fn was_starting(&self, banner: Micros) -> bool {
        let Some(opened) = self.signs.last_before(banner - WINDING) else { return false };
        let is_first_record = self.signs.last_before(opened - SECOND).is_none() && banner - opened <= MINUTE;
        let since_boot =
            self.boots.iter().rfind(|&&boot| boot < banner).filter(|&&boot| banner - boot <= 2 * SLOWEST_CHANGE);
        let has_not_run = |since: Micros| self.last_start.is_none_or(|start| start < since);
        since_boot.is_some_and(|&boot| has_not_run(boot))
            || is_first_record && has_not_run(opened) && self.signs.first_missed(banner).is_none()
    }

    fn restart_with_no_stop(&mut self, mark: &Mark, is_crash: bool) {
        // A log may begin with the recovery, and then only the clients say since when it was down.
        let first_missed = || self.signs.first_missed(mark.time).filter(|_| mark.change == Change::Recovery);
        let Some(last_alive) = self.signs.last_before(mark.time - WINDING).or_else(first_missed) else { return };
        if !self.is_host_down(Span { first: last_alive, last: mark.time }) {
            let start = self.signs.start_of_outage(last_alive, mark.time, is_crash);
            let was_asked_for = self.planned_in(Span::at(start).widened(WINDING, WINDING)).next().is_some();
            let how = if is_crash && (!was_asked_for || mark.change == Change::Recovery) {
                How::Crashed
            } else {
                How::Restarted
            };
            self.periods.push(Period::new(What::Down, self.thing, how, start, mark.at()));
        }
    }

    fn recover(&mut self, mark: &Mark) {
        match self.periods.last_mut().filter(|last| last.end.is_none_or(|end| mark.time - end <= SLOWEST_CHANGE)) {
            // After an orderly stop it recovers from a restored backup, or from a stop that systemd cut short.
            Some(last) if matches!(last.how, How::Killed | How::Stopped) => {}
            Some(last) => (last.how, last.shown_by) = (How::Crashed, mark.at()),
            None => self.restart_with_no_stop(mark, true),
        }
        self.last_start = Some(mark.time);
        self.serve(mark);
    }

    /// An outage that a start has ended goes on until the thing is ready.
    fn serve(&mut self, mark: &Mark) {
        let slowest = if mark.change == Change::Ready { CATCHING_UP } else { SLOWEST_CHANGE };
        let is_starting = self.last_start.filter(|start| mark.time - start <= slowest);
        // Its first record after a stop shows only that it is starting.
        let has_only_stirred = |last: &Period| {
            let is_just_back = last.ended_by.is_none() && last.end.is_some_and(|end| mark.time - end <= CATCHING_UP);
            mark.change == Change::Ready && last.how == How::Stopped && is_just_back && last.end > Some(last.start)
        };
        let goes_on = |last: &&mut Period| last.end.is_none() || last.end == is_starting || has_only_stirred(last);
        if let Some(last) = self.periods.last_mut().filter(goes_on) {
            (last.end, last.ended_by) = (Some(mark.time), Some(mark.at()));
        }
        self.last_own_word = None;
    }

    fn report(&mut self, mark: &Mark, what: What, how: How) {
        // A node that was set aside and stays away for long has failed all the same.
        if let Some(cordon) =
            self.open().filter(|open| open.how == How::Cordoned && mark.time - open.start > MAINTENANCE)
        {
            cordon.end = Some(mark.time - 2 * SECOND);
        }
        let is_old_news = self.periods.last().is_some_and(|last| last.end.is_none_or(|end| mark.time <= end + SECOND));
        // What a program says of itself as its host shuts down is part of that, as is a node's being missed meanwhile.
        let is_of_its_host = mark.subject.is_none() || self.is_node && how == How::Unreachable;
        let is_shutting_down = is_of_its_host && self.is_host_down(Span::at(mark.time));
        if !is_old_news && !is_shutting_down {
            // Peers give up only after their time-out, and the thing's own silence shows when it was lost.
            let fell_silent = self
                .signs
                .last_before(mark.time)
                .filter(|&last| how == How::Unreachable && mark.time - last <= WITNESSES_WITHIN);
            self.periods.push(Period::new(what, self.thing, how, fell_silent.unwrap_or(mark.time), mark.at()));
            self.last_own_word = None;
        }
    }
}

fn has_witness(signals: &[Signal], number: usize) -> bool {
    let said = signals[number].mark;
    let soon = signals[number + 1..]
        .iter()
        .take_while(|other| other.mark.time - said.time <= WITNESSES_WITHIN && other.mark.change != Change::Up);
    soon.into_iter().any(|other| other.mark.change == Change::Down && other.mark.lane != said.lane)
}

/// systemd refused the last restart, as it does once a unit has failed too often. An older one, which does not name
/// the units that it stops, would not name it at a later start either.
fn was_given_up(signals: &[Signal]) -> bool {
    let latest = signals.iter().rev().map(|signal| signal.mark.change);
    latest.filter(|&change| change != Change::GivenUp).take(3).eq([Change::UnitFailed, Change::Stopped, Change::Start])
}
