//! The Kubernetes audit log. Its `level` is the depth of the audit, so the status gives the severity.

use super::prelude::*;
pub static JSON: Syntax = Syntax::program("k8s-audit", Bare::Nothing, json).starting_with(b"{");
pub static LEGACY: Syntax = Syntax::program("k8s-audit", Bare::Nothing, legacy).starting_with(YEAR).with_fields(fields);

fn json<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let object = line.json?;
    let id = object.text("auditID")?;
    let received = || object.stamp("requestReceivedTimestamp");
    let stamp = object.stamp("stageTimestamp").or_else(received)?;
    (head.stamp, head.context, head.json) = (Some(stamp), id, Some(object));
    if line.reading.is_for_own_fields {
        (head.level, head.message) = (Some(Level::Info), b"");
        return Some(());
    }
    let response = object.object("responseStatus");
    let is_answered = object.raw("stage") != Some("\"RequestReceived\"");
    let target = object.object("objectRef");
    let resource = target.and_then(|target| target.text("resource")).unwrap_or_default();
    let request = Http {
        method: object.text("verb").unwrap_or_default(),
        path: object.text("requestURI").unwrap_or_default(),
        user: object.object("user").and_then(|user| user.text("username")).unwrap_or_default(),
        status: response.and_then(|response| response.text("code")).and_then(|code| Some(read(code, http_status)?.1)),
        seconds: received().filter(|_| is_answered).map(|received| (stamp.micros - received.micros) as f64 / 1e6),
        stamped_at_start: false,
        resource: match target.and_then(|target| target.text("subresource")) {
            Some(part) => line.arena.alloc_slice_copy(&[resource, b"/", part].concat()),
            None => resource,
        },
    };
    head.cause = response.and_then(|response| response.text("message")).unwrap_or_default();
    let outcome = response.and_then(|response| response.text("code")).or_else(|| object.text("stage"));
    let by = if request.user.is_empty() { &b""[..] } else { b" by " };
    let mut message = bumpalo::collections::Vec::new_in(line.arena);
    message.extend_from_slices_copy(&[request.method, b" ", request.path, by, request.user, b": "]);
    message.extend_from_slices_copy(&[outcome.unwrap_or_default(), b" ", head.cause]);
    head.message = message.into_bump_slice().trim_ascii_end();
    head.level = (object.raw("stage") == Some("\"Panic\"")).then_some(Level::Error);
    request.describe(head);
    Some(())
}

/// `TIME AUDIT: id="..." stage="..." method="..." user="..." uri="..." response="200"`
fn legacy<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let dated = line.dated?;
    head.message = dated.after().strip_prefix(b" AUDIT: ")?;
    head.stamp = Some(dated.stamp);
    let mut request = Http::default();
    for pairs::Pair { key, value, .. } in pairs::leading(head.message) {
        match key {
            b"id" => head.context = value,
            b"method" => request.method = value,
            b"uri" => request.path = value,
            b"user" => request.user = value,
            b"response" => request.status = read(value, http_status).map(|(_, status)| status),
            _ => {}
        }
    }
    request.describe(head);
    Some(())
}

fn fields<'a>(record: &Record<'_, 'a>, fields: &mut Fields<'a, '_>) {
    pairs::leading(record.head.message).for_each(|pair| fields.add_pair(&pair));
}
