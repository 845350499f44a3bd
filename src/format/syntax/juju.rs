//! juju's agent logs and logsink.log, which are in UTC, and its client's output, which is in the client's zone.

use super::prelude::*;
use crate::base::text::contains;

pub static LOG: Syntax = Syntax::program("juju", Bare::Any, parse).relaying().with_fields(fields);
pub static STATUS_LOG: Syntax =
    Syntax::program("juju-status", Bare::Indented, status_log).starting_with(b"0123").with_fields(status_fields);

/// `unit-magnum-0: `, or logsink's `MODEL: unit-magnum-0 `.
fn entity(input: &[u8]) -> Step<'_, &[u8]> {
    let model = (verify(nom::bytes::complete::take(36u8), |id: &[u8]| id[8] == b'-'), tag(": "));
    let kind = alt((tag("unit-"), tag("machine-"), tag("controller-"), tag("application-"), tag("model-")));
    preceded((opt(model), nom::combinator::peek(kind)), word).parse_complete(input)
}

/// Level, module and caller.
type Origin<'a> = (Level, &'a [u8], Option<&'a [u8]>);

/// ` LEVEL MODULE (FILE:LINE )?`
fn origin(input: &[u8]) -> Step<'_, Origin<'_>> {
    let caller = opt(verify(word, |caller: &[u8]| contains(caller, b".go:")));
    (delimited(tag(" "), capital_level, tag(" ")), word, caller).parse_complete(input)
}

/// Old agents log a hook's output under the hook's name alone.
fn is_own_module(module: &[u8]) -> bool {
    const HOOK_ENDINGS: [&[u8]; 6] = [b"install", b"-changed", b"-joined", b"-departed", b"-broken", b"update-status"];
    module.starts_with(b"juju") || module.starts_with(b"unit.") || HOOK_ENDINGS.iter().any(|end| module.ends_with(end))
}

/// `((MODEL: )?ENTITY:? )?(DATE )?TIME LEVEL MODULE (FILE:LINE )?MESSAGE`
fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (after_time, (entity, stamp)) = match line.dated {
        Some(dated) if dated.fraction_digits == 0 && !dated.joined => (dated.after(), (&b""[..], dated.stamp)),
        Some(_) => return None,
        None => {
            read(line.bytes, (entity, alt((year_first_time, time_of_day.map_opt(|time| line.on_assumed_day(time))))))?
        }
    };
    let (message, (level, module, caller)) = read(after_time, origin)?;
    (is_own_module(module) || caller.is_some() || !entity.is_empty()).then_some(())?;
    (head.stamp, head.level, head.logger, head.message) = (Some(stamp), Some(level), module, message);
    head.implies_utc = !entity.ends_with(b":");
    if !entity.is_empty() {
        head.program = entity.strip_suffix(b":").unwrap_or(entity);
    }
    if head.writer.is_empty() {
        head.writer = if entity.is_empty() { module } else { entity };
    }
    Some(())
}

fn fields<'a>(record: &Record<'_, 'a>, fields: &mut Fields<'a, '_>) {
    let time = alt((year_first_time.map(drop), time_of_day.map(drop)));
    if let Some((_, (_, _, Some(caller)))) = read(record.head.layer, preceded((opt(entity), time), origin)) {
        fields.add_part("caller", caller);
    }
}

/// `12 Feb 2024 09:14:05Z  juju-unit  `, then the status and its message.
fn status_header(input: &[u8]) -> Step<'_, (Stamp, &[u8])> {
    let kind = alt((
        tag("juju-unit"),
        tag("workload"),
        tag("juju-machine"),
        tag("machine"),
        tag("juju-container"),
        tag("container"),
    ));
    (day_first_time, delimited(space1, kind, space1)).parse_complete(input)
}

/// A row of `juju show-status-log`.
fn status_log<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (message, (stamp, _)) = read(line.bytes, status_header)?;
    head.level = Some(match read(message, word)?.1 {
        b"error" | b"failed" | b"down" | b"lost" => Level::Error,
        b"blocked" => Level::Warn,
        _ => Level::Info,
    });
    (head.stamp, head.message) = (Some(stamp), message);
    Some(())
}

fn status_fields<'a>(record: &Record<'_, 'a>, fields: &mut Fields<'a, '_>) {
    if let Some((_, ((_, kind), status))) = read(record.head.layer, (status_header, word)) {
        fields.add_part("type", kind);
        fields.add_part("status", status);
    }
}
