//! Prefixes that say which of several services or containers wrote a line.

use super::prelude::*;

/// `2024-06-08T14:03:27.418Z [SERVICE] CONTENT`
pub fn pebble<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated.filter(|dated| dated.joined && dated.fraction_digits == 3)?;
    let mut cursor = dated.rest;
    cursor.eat(b" [")?;
    let service = cursor.run(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte))?;
    cursor.eat(b"]").filter(|()| Level::from_word(service).is_none())?;
    cursor.skip(b" ");
    (head.stamp, head.writer, head.message) = (Some(dated.stamp), service, cursor.rest());
    Some(())
}

/// `[pod/NAME/CONTAINER] ` from `kubectl logs --prefix`, or `web-1  | ` from Docker Compose.
pub fn container_name<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let mut cursor = line.cursor();
    let (writer, program) = if cursor.skip(b"[pod/") {
        let pod_and_container = cursor.until(b']')?;
        (pod_and_container, pod_and_container.rsplit(|&byte| byte == b'/').next()?)
    } else {
        let name = cursor.run(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))?;
        cursor.spaces().and(cursor.eat(b"|"))?;
        let replica = name.iter().rposition(|byte| !byte.is_ascii_digit())?;
        (replica + 1 < name.len() && b"-_".contains(&name[replica]) && !head.wrapped).then_some(())?;
        (name, &name[..replica])
    };
    cursor.skip(b" ");
    (head.writer, head.program, head.message) = (writer, program, cursor.rest());
    Some(())
}
