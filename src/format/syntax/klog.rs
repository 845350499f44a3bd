//! Kubernetes' klog, as text and as JSON.

use super::prelude::*;
use super::structured;

/// `I0608 14:03:27.418220    2214 kubelet.go:2410] MESSAGE`
pub fn text<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let mut cursor = line.cursor();
    let level = match cursor.take(1)? {
        b"I" => Level::Info,
        b"W" => Level::Warn,
        b"E" => Level::Error,
        b"F" => Level::Fatal,
        _ => return None,
    };
    let stamp = timestamp::klog(&mut cursor)?;
    cursor.spaces()?;
    let pid = cursor.digits()?;
    cursor.spaces()?;
    let place = cursor.word()?.strip_suffix(b"]")?;
    (head.stamp, head.level, head.pid, head.message) = (Some(stamp), Some(level), pid, cursor.rest());
    // The line number differs between releases, and the file alone says where a message comes from.
    head.logger = Cursor(place).until(b':').unwrap_or(place);
    if head.logger.ends_with(b"httplog.go")
        && let Some(request) = request(cursor)
    {
        request.describe(head);
    }
    Some(())
}

/// `"HTTP" verb="GET" URI="/api/v1/nodes" latency="802.1ms" ... resp=200`
fn request(mut cursor: Cursor<'_>) -> Option<Http<'_>> {
    cursor.skip(b"\"HTTP\" ");
    let mut request = Http::default();
    while let Some((key, value)) = structured::pair(&mut cursor) {
        match key {
            b"verb" => request.method = value,
            b"URI" => request.path = value,
            b"latency" => request.seconds = timestamp::go_duration(value),
            b"resp" => request.status = http::status(&mut Cursor(value)),
            _ => {}
        }
    }
    (!request.path.is_empty()).then_some(request)
}

/// `{"ts":1717855407418.22,"caller":"app/server.go:88","msg":"Starting","v":0}`: only errors lack `v`.
pub fn json<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let object = line.json.filter(|object| object.raw("level").is_none())?;
    let stamp = Stamp::from_epoch(object.number("ts")?)?;
    structured::describe(object, stamp, head)?;
    head.level = Some(if object.raw("v").is_some() { Level::Info } else { Level::Error });
    if let (Some(method), Some(path)) = (object.text("verb"), object.text("URI")) {
        let status = object.number("resp").map(|status| status as u16);
        let seconds = object.text("latency").and_then(timestamp::go_duration);
        Http { method, path, status, seconds, ..Http::default() }.describe(head);
    }
    Some(())
}
