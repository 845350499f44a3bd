//! Kubernetes' klog, as text and as JSON.

use super::prelude::*;
use crate::format::cursor::Cursor;

pub static TEXT: Syntax = Syntax::program("klog", Bare::Any, text).starting_with(b"IWEF").with_fields(fields);
pub static JSON: Syntax = Syntax::program("klog", Bare::Indented, json).starting_with(b"{");

/// `I0608 14:03:27.418220    2214 kubelet.go:2410] MESSAGE`
fn text<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let mut cursor = line.cursor();
    let level = Level::from_letter(cursor.take(1)?)?;
    let stamp = timestamp::klog(&mut cursor)?;
    cursor.spaces()?;
    let pid = cursor.digits()?;
    cursor.spaces()?;
    let place = cursor.word()?.strip_suffix(b"]")?;
    (head.stamp, head.level, head.pid, head.message) = (Some(stamp), Some(level), pid, cursor.rest());
    // The line number differs between releases, and the file alone says where a message comes from.
    head.logger = Cursor(place).until(b':').unwrap_or(place);
    if head.logger.ends_with(b"httplog.go")
        && let Some(request) = request(head.message)
    {
        request.describe(head);
    }
    Some(())
}

/// `"HTTP" verb="GET" URI="/api/v1/nodes" latency="802.1ms" ... resp=200`
fn request(message: &[u8]) -> Option<Http<'_>> {
    let mut request = Http::default();
    let mut pairs = pairs::leading(message.strip_prefix(b"\"HTTP\" ").unwrap_or(message));
    while request.seconds.is_none()
        && let Some(pairs::Pair { key, value, .. }) = pairs.next()
    {
        match key {
            b"verb" => request.method = value,
            b"URI" => request.path = value,
            b"latency" => request.seconds = crate::format::duration::seconds(value),
            _ => {}
        }
    }
    // A dozen pairs stand between the latency and the status, which is nearly always the last.
    let last =
        message.split_last_chunk::<3>().filter(|(before, _)| before.ends_with(b" resp=")).map(|(_, last)| &last[..]);
    let status = last.or_else(|| pairs.find(|pair| pair.key == b"resp").map(|pair| pair.value));
    request.status = status.and_then(|status| Some(read(status, http_status)?.1));
    (!request.path.is_empty()).then_some(request)
}

/// The caller, and a structured record's quoted message and pairs.
fn fields<'a>(record: &Record<'_, 'a>, fields: &mut Fields<'a, '_>) {
    let header = record.head.layer.strip_suffix(record.head.message).unwrap_or_default().trim_ascii_end();
    let caller = header.rsplit(|&byte| byte == b' ').next().and_then(|place| place.strip_suffix(b"]"));
    fields.add_part("caller", caller.unwrap_or_default());
    let Some((mut rest, message)) = read(record.lines[0], opt(terminated(quoted, blanks))) else { return };
    if let Some(message) = message {
        fields.add_owned(b"msg", || pairs::unescape(message));
    }
    let mut below = &record.lines[1..];
    while let Some((after, pair)) = read(rest, pairs::pair) {
        rest = after;
        if !pair.opens_block() {
            fields.add_pair(&pair);
            continue;
        }
        // The value's lines are indented by a tab, and more pairs may follow the ` >` that closes it.
        let (block, closing) =
            below.split_at(below.iter().position(|line| line.starts_with(b" >")).unwrap_or(below.len()));
        let unindented = || block.iter().map(|line| line.strip_prefix(b"\t").unwrap_or(line)).collect::<Vec<_>>();
        fields.add_owned(pair.key, || unindented().join(&b'\n').into());
        rest = closing.first().map_or(&b""[..], |line| line[2..].trim_ascii_start());
        below = closing.get(1..).unwrap_or_default();
    }
}

/// `{"ts":1717855407418.22,"caller":"app/server.go:88","msg":"Starting","v":0}`: only errors lack `v`.
fn json<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let object = line.json.filter(|object| object.raw("level").is_none())?;
    let stamp = Stamp::from_epoch(object.number("ts")?)?;
    super::json::describe(object, stamp, head)?;
    head.level = Some(if object.raw("v").is_some() { Level::Info } else { Level::Error });
    if let (Some(method), Some(path)) = (object.text("verb"), object.text("URI")) {
        let status = object.number("resp").map(|status| status as u16);
        let seconds = object.text("latency").and_then(crate::format::duration::seconds);
        Http { method, path, status, seconds, ..Http::default() }.describe(head);
    }
    Some(())
}
