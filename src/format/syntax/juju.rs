//! juju's agent logs and logsink.log, which are in UTC, and `juju debug-log`, which is in the client's zone.

use super::prelude::*;

/// `((MODEL: )?ENTITY:? )?DATE TIME LEVEL MODULE (FILE:LINE )?MESSAGE`
pub fn parse<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let mut cursor = line.cursor();
    let mut entity: &[u8] = b"";
    let dated = match line.dated {
        Some(dated) => Some(dated).filter(|dated| dated.fraction_digits == 0 && !dated.joined)?,
        None => {
            if line.bytes.get(36..38) == Some(b": ") && line.bytes[8] == b'-' {
                cursor.take(38);
            }
            let kinds = [&b"unit-"[..], b"machine-", b"controller-", b"application-", b"model-"];
            kinds.iter().any(|kind| cursor.0.starts_with(kind)).then_some(())?;
            entity = cursor.word()?;
            timestamp::year_first(cursor.rest())?
        }
    };
    cursor = dated.rest;
    cursor.eat(b" ")?;
    let level = Level::from_word(cursor.word().filter(|word| word.iter().all(u8::is_ascii_uppercase))?)?;
    let module = cursor.word()?;
    let place = cursor.attempt(|cursor| cursor.word().filter(|place| crate::text::contains(place, b".go:")));
    // Old agents log a hook's output under the hook's name alone.
    let is_hook = || {
        [&b"-changed"[..], b"-joined", b"-departed", b"-broken", b"update-status"]
            .iter()
            .any(|end| module.ends_with(end))
    };
    let known = module.starts_with(b"juju") || module.starts_with(b"unit.") || module == b"install" || is_hook();
    (known || place.is_some() || !entity.is_empty()).then_some(())?;
    (head.stamp, head.level, head.logger, head.message) = (Some(dated.stamp), Some(level), module, cursor.rest());
    head.implies_utc = !entity.ends_with(b":");
    if !entity.is_empty() {
        head.program = entity.strip_suffix(b":").unwrap_or(entity);
    }
    if head.writer.is_empty() {
        head.writer = if entity.is_empty() { module } else { entity };
    }
    Some(())
}
