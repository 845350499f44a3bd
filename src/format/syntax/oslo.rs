//! OpenStack's oslo.log: text with or without a pid, JSON, and the keystone charm's own layout.

use super::prelude::*;
use crate::format::cursor::Cursor;

pub static TEXT: Syntax = Syntax::program("oslo", Bare::Any, text).starting_with(b"12DIEWCTA").with_fields(fields);
pub static CHARM: Syntax = Syntax::program("oslo", Bare::Any, charm).starting_with(b"(");
pub static JSON: Syntax = Syntax::program("oslo", Bare::Indented, json).starting_with(b"{").with_fields(fields);

/// `DATE TIME.f3 PID LEVEL LOGGER [CONTEXT] MESSAGE`. devstack omits the pid, and in the journal the time too.
fn text<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let (stamp, mut cursor) = match line.dated {
        Some(dated) if dated.fraction_digits > 0 && !dated.joined => {
            let mut rest = dated.rest;
            (Some(dated.stamp), rest.eat(b" ").map(|()| rest)?)
        }
        None if head.stamp.is_some() => (None, line.cursor()),
        _ => return None,
    };
    let pid = cursor.attempt(|cursor| cursor.digits().filter(|_| cursor.skip(b" "))).unwrap_or_default();
    let level = level(&mut cursor)?;
    let logger = cursor.word()?;
    let context = cursor.attempt(context);
    // A traceback line repeats the header without the bracket. Up to Kilo it said TRACE.
    let repeats = context.is_none() && matches!(level, Level::Error | Level::Trace);
    let is_module =
        || logger.contains(&b'.') && logger.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte));
    if (pid.is_empty() || stamp.is_none()) && context.is_none() && !(repeats && is_module()) {
        return None;
    }
    if repeats && cursor.0.starts_with(b"[instance: ") {
        cursor.until(b']');
        cursor.skip(b" ");
    }
    head.stamp = stamp.or(head.stamp);
    head.level = Some(if repeats { Level::Error } else { level });
    (head.pid, head.logger, head.context) = (pid, logger, context.unwrap_or_default());
    (head.message, head.repeats) = (cursor.rest(), repeats);
    if level == Level::Info {
        describe_request(head);
    }
    Some(())
}

#[inline(always)]
fn level(cursor: &mut Cursor) -> Option<Level> {
    let (name, level): (&[u8], _) = match cursor.peek()? {
        b'D' => return cursor.eat(b"DEBUG ").map(|()| Level::Debug),
        b'I' => return cursor.eat(b"INFO ").map(|()| Level::Info),
        b'E' => return cursor.eat(b"ERROR ").map(|()| Level::Error),
        b'W' => (b"WARNING ", Level::Warn),
        b'C' => (b"CRITICAL ", Level::Fatal),
        b'T' => (b"TRACE ", Level::Trace),
        b'A' => (b"AUDIT ", Level::Info),
        _ => return None,
    };
    cursor.eat(name).map(|()| level)
}

#[inline]
fn context<'a>(cursor: &mut Cursor<'a>) -> Option<&'a [u8]> {
    cursor.eat(b"[")?;
    let inside = cursor.until(b']')?;
    let is_bare_uuid = || inside.len() >= 36 && inside[8] == b'-' && inside[13] == b'-' && inside.contains(&b' ');
    let known =
        matches!(inside, [b'r', b'e', b'q', b'-', ..] | [b'N', b'o', b'n', b'e', b' ', ..] | [b'-'] | [b'-', b' ', ..]);
    (known || inside.starts_with(b" req-") || is_bare_uuid()).then_some(())?;
    cursor.skip(b" ");
    Some(inside)
}

fn describe_request(head: &mut Head) {
    let logger = head.logger;
    let is_server =
        [&b"wsgi.server"[..], b"wsgi", b"werkzeug", b"requestlog"].iter().any(|name| logger.ends_with(name));
    let request = match head.message.strip_prefix(b"Processed request: ") {
        Some(rest) => barbican_request(rest),
        None if is_server => served_request(head.message),
        None => None,
    };
    if let Some(request) = request {
        let user = head.context.split(|&byte| byte == b' ').find(|word| !word.starts_with(b"req-") && word != b"None");
        Http { user: user.filter(|user| user != b"-").unwrap_or_default(), ..request }.describe(head);
    }
}

/// `... "GET /path HTTP/1.1" 200 913 0.084`, or `... status: 200 len: 913 time: 0.084`
fn served_request(message: &[u8]) -> Option<Http<'_>> {
    let answer = (take_till1(|byte| byte == b'"'), quoted, space1, opt(tag("status: ")), http_status);
    let (rest, (_, request, _, _, status)) = read(message, answer)?;
    // Placement ends the line with its microversion, and gives no duration.
    let mut last_words = rest.trim_ascii_end().rsplit(|&byte| byte == b' ');
    let last_word =
        last_words.next().filter(|word| word.contains(&b'.') && last_words.next() != Some(b"microversion:"));
    let seconds = last_word.and_then(|word| read(word, decimal)).map(|(_, seconds)| seconds);
    Some(Http { status: Some(status), seconds, ..Http::from_request_line(request) })
}

/// `500 Internal Server Error - GET http://host/path`
fn barbican_request(text: &[u8]) -> Option<Http<'_>> {
    let path = preceded((through("://"), take_till(|byte| byte == b'/')), word);
    let (_, (status, _, method, path)) = read(text, (http_status, through(" - "), word, path))?;
    Some(Http { method, path, status: Some(status), ..Http::default() })
}

/// The bracket holds `(GLOBAL )?REQUEST USER PROJECT ...`.
fn fields<'a>(record: &Record<'_, 'a>, fields: &mut Fields<'a, '_>) {
    let words = || record.head.context.split(|&byte| byte == b' ').filter(|word| !word.is_empty());
    let is_id = |word: &&[u8]| word.starts_with(b"req-") || *word == b"None";
    let ids = words().take(2).take_while(is_id).count().max(1);
    let names = ["global_request_id", "request_id", "user", "project"];
    for (name, word) in names[2 - ids..].iter().zip(words()).filter(|(_, word)| *word != b"None") {
        fields.add_part(name, word);
    }
    if let Some((_, instance)) = read(record.lines[0], preceded(tag("[instance: "), through("]"))) {
        fields.add_part("instance", instance);
    }
}

/// `(LOGGER): DATE TIME,f3 LEVEL MESSAGE`
fn charm<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let grade = delimited(tag(" "), capital_level, header_end);
    let (message, (logger, _, stamp, level)) = read(line.bytes, (parenthesised, tag(": "), year_first_time, grade))?;
    (head.stamp, head.level, head.logger, head.message) = (Some(stamp), Some(level), logger, message);
    Some(())
}

fn json<'a>(line: &Line<'a>, head: &mut Head<'a>) -> Option<()> {
    let object = line.json?;
    let level = Level::from_word(object.text("levelname")?)?;
    // `asctime` is local and has no fraction.
    head.stamp = Some(object.stamp("created").or_else(|| object.stamp("asctime"))?);
    let mut message = object.text("message").unwrap_or_default().to_vec();
    let lines = object.raw("traceback").and_then(|raw| serde_json::from_str::<Vec<String>>(raw).ok());
    let traceback =
        lines.map(|lines| lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n").into_bytes());
    if let Some(traceback) = traceback.as_deref().or_else(|| object.text("traceback")) {
        message.extend([b"\n", traceback].concat());
    }
    if let Some(context) = object.object("context") {
        let field = |keys: &[&str], unset: &'static [u8]| context.first_text(keys).unwrap_or(unset);
        let words = [
            field(&["global_request_id"], b"None"),
            field(&["request_id"], b"None"),
            field(&["user", "user_id"], b"-"),
            field(&["project", "project_id", "tenant"], b"-"),
        ];
        head.context = line.arena.alloc_slice_copy(&words.join(&b' '));
    }
    (head.level, head.message, head.unescaped) = (Some(level), line.arena.alloc_slice_copy(&message), true);
    (head.logger, head.pid) = (object.text("name").unwrap_or_default(), object.text("process").unwrap_or_default());
    (head.host, head.json) = (object.text("hostname").unwrap_or(head.host), Some(object));
    describe_request(head);
    Some(())
}
