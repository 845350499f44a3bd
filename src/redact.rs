//! Masks secrets in text on its way out. docs/redaction.md says what it cannot catch.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::extract::id::Id;

const MASK: &str = "[redacted]";
/// A line of a PEM block is 64 characters long, and stands in a record of its own under some wrappers.
const BASE64_RUN: usize = 60;

/// Finds the secret that a clue at `start..end` points to.
type Reader = fn(&[u8], Range<usize>) -> Option<Range<usize>>;

const CLUES: &[(&str, Reader)] = &[
    ("private key-----", private_key),
    ("gaaaaa", bare_token),
    ("sha256~", bare_token),
    ("eyj", bare_token),
    ("bearer ", after_scheme),
    ("basic ", after_scheme),
    ("@", url_password),
    ("\"data\":{", kubernetes_secret),
    ("mysql ", mysql_option),
    ("passw", keyed_value),
    ("passphrase", keyed_value),
    ("adminpass", keyed_value),
    ("_pass", keyed_value),
    ("secret", keyed_value),
    ("token", keyed_value),
    ("_key", keyed_value),
    ("-key", keyed_value),
    ("apikey", keyed_value),
    ("trust_id", keyed_value),
    ("trust-id", keyed_value),
    ("user_data", keyed_value),
    ("temp_url_sig", keyed_value),
    ("-signature", keyed_value),
];

static CLUE_SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostFirst);
    builder.build(CLUES.iter().map(|(clue, _)| clue)).expect("a fixed clue list compiles")
});

pub fn secrets(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let mut found: Vec<Range<usize>> = base64_runs(bytes).collect();
    let mut searched = 0;
    while let Some(clue) = CLUE_SEARCH.find(&bytes[searched..]) {
        let secret = CLUES[clue.pattern().as_usize()].1(bytes, searched + clue.start()..searched + clue.end());
        searched = (searched + clue.end()).max(secret.as_ref().map_or(0, |secret| secret.end));
        found.extend(secret.filter(|secret| !secret.is_empty()));
    }
    if found.is_empty() {
        return text.into();
    }
    found.sort_by_key(|secret| secret.start);
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for secret in found {
        if secret.start >= copied {
            masked.extend([&text[copied..text.floor_char_boundary(secret.start).max(copied)], MASK]);
        }
        copied = copied.max(text.ceil_char_boundary(secret.end));
    }
    (masked + &text[copied..]).into()
}

fn run_from(bytes: &[u8], start: usize, accept: impl Fn(u8) -> bool) -> Range<usize> {
    start..start + bytes[start..].iter().take_while(|&&byte| accept(byte)).count()
}

fn run_before(bytes: &[u8], end: usize, accept: impl Fn(u8) -> bool) -> Range<usize> {
    end - bytes[..end].iter().rev().take(256).take_while(|&&byte| accept(byte)).count()..end
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-%=~.+/".contains(&byte)
}

fn base64_runs(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=');
    let mut probe = BASE64_RUN - 1;
    std::iter::from_fn(move || {
        // Looking back from every sixtieth byte finds each run without reading most of the text.
        while probe < bytes.len() {
            let start = run_before(bytes, probe + 1, is_base64).start;
            if probe + 1 - start < BASE64_RUN {
                probe = start + BASE64_RUN - 1;
                continue;
            }
            let run = run_from(bytes, start, is_base64);
            probe = run.end + BASE64_RUN;
            // Paths and hex digests have few capitals.
            let count = |accept: fn(&u8) -> bool| bytes[run.clone()].iter().filter(|byte| accept(byte)).count();
            if count(u8::is_ascii_uppercase) * 5 > run.len()
                && count(u8::is_ascii_lowercase) * 8 > run.len()
                && count(u8::is_ascii_digit) > 0
            {
                return Some(run);
            }
        }
        None
    })
}

/// From the header to the footer, or to the end if that was cut off.
fn private_key(bytes: &[u8], clue: Range<usize>) -> Option<Range<usize>> {
    let label = run_before(bytes, clue.start, |byte| byte.is_ascii_uppercase() || byte == b' ');
    bytes[label].starts_with(b"BEGIN").then_some(())?;
    Some(clue.end..memchr::memmem::find(&bytes[clue.end..], b"-----END").map_or(bytes.len(), |at| clue.end + at))
}

/// Fernet, OpenShift and JSON web tokens, known by how they begin.
fn bare_token(bytes: &[u8], clue: Range<usize>) -> Option<Range<usize>> {
    matches!(&bytes[clue.clone()], b"gAAAAA" | b"sha256~" | b"eyJ").then_some(())?;
    Some(run_from(bytes, clue.start, |byte| is_token_byte(byte) && byte != b'/')).filter(|token| token.len() >= 24)
}

fn after_scheme(bytes: &[u8], clue: Range<usize>) -> Option<Range<usize>> {
    let in_header = bytes[clue.start.saturating_sub(24)..clue.start]
        .windows(13)
        .any(|word| word.eq_ignore_ascii_case(b"authorization"));
    Some(run_from(bytes, clue.end, is_token_byte)).filter(|value| in_header || looks_random(&bytes[value.clone()]))
}

/// `://user:password@`, and the further `,user:password@` of a list of brokers.
fn url_password(bytes: &[u8], clue: Range<usize>) -> Option<Range<usize>> {
    let url = run_before(bytes, clue.start, |byte| !byte.is_ascii_whitespace() && !b"\"'".contains(&byte));
    let authority = url.start + memchr::memmem::rfind(&bytes[url], b"://")? + 3;
    let after_host = |at: &usize| bytes[*at] == b',' && bytes[authority..*at].contains(&b'@');
    let user = (authority..clue.start).rev().find(after_host).map_or(authority, |comma| comma + 1);
    let colon = user + memchr::memchr(b':', &bytes[user..clue.start])?;
    // In `host:5000/image@sha256` the colon starts a port.
    let port = run_from(bytes, colon + 1, |byte| byte.is_ascii_digit());
    let is_path = bytes[user..colon].contains(&b'/') || !port.is_empty() && bytes[port.end] == b'/';
    (!is_path).then_some(colon + 1..clue.start)
}

fn kubernetes_secret(bytes: &[u8], clue: Range<usize>) -> Option<Range<usize>> {
    let before = &bytes[clue.start.saturating_sub(4096)..clue.start];
    let object = run_from(bytes, clue.end, |byte| byte != b'}');
    let after = crate::text::front(&bytes[object.end..], 256);
    [before, after].iter().any(|side| crate::text::contains(side, b"\"kind\":\"Secret")).then_some(object)
}

fn mysql_option(bytes: &[u8], clue: Range<usize>) -> Option<Range<usize>> {
    let command = run_from(crate::text::front(bytes, clue.end + 200), clue.end - 1, |byte| byte != b'\n');
    let option = command.start + memchr::memmem::find(&bytes[command], b" -p")?;
    Some(run_from(bytes, option + 3, |byte| !byte.is_ascii_whitespace()))
}

fn looks_random(value: &[u8]) -> bool {
    let is_name = value.iter().filter(|byte| b"./".contains(byte)).count() > 1 || Id::at_start(value).is_some();
    value.len() >= 12 && value.iter().any(u8::is_ascii_digit) && !is_name
}

/// Keys that hold a clue, but whose value only describes or locates a secret.
const HARMLESS_ENDINGS: &[&str] = &[
    "_ref",
    "_refs",
    "href",
    "type",
    "_url",
    "_uri",
    "file",
    "path",
    "_dir",
    "_at",
    "name",
    "store",
    "_ids",
    "secret_id",
    "uuid",
    "tokens",
    "secrets",
    "_keys",
    "public_key",
    "routing_key",
    "sort_key",
    "length",
    "_time",
    "expiration",
    "error",
    "notfound",
    "invalidtoken",
    "_passed",
    "_passes",
    "_passthrough",
    "ttl",
    "_size",
    "keymap",
    "output_key",
    "_format",
    "_roles",
    "_bind",
    "_interface",
    "_usage",
    "_symbols",
];

/// The value in `KEY=VALUE`, `"KEY": "VALUE"` or `--KEY VALUE`, under any number of JSON escapes.
fn keyed_value(bytes: &[u8], clue: Range<usize>) -> Option<Range<usize>> {
    let is_key_byte = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let key = run_before(bytes, clue.start, is_key_byte).start
        ..run_from(crate::text::front(bytes, clue.end + 64), clue.end, is_key_byte).end;
    let name = bytes[key.clone()].to_ascii_lowercase();
    if HARMLESS_ENDINGS.iter().any(|end| name.ends_with(end.as_bytes())) || bytes[..key.start].ends_with(b"/") {
        return None;
    }
    let is_quoting = |byte: u8| matches!(byte, b'\\' | b'"' | b'\'');
    let closing = run_from(bytes, key.end, is_quoting);
    let mut at = run_from(bytes, closing.end, |byte| byte == b' ').end;
    // An environment variable is `"name":"KEY","value":"VALUE"`, and Erlang prints `{KEY,<<"VALUE">>}`.
    let separators = [&b"=>"[..], b"=", b":", b"%3D", b"%3d", b",\"value\":", b", \"value\":", b",<<"];
    let separator = separators.into_iter().find(|separator| bytes[at..].starts_with(separator));
    let separator = separator.filter(|separator| *separator != b"=>" || !closing.is_empty());
    let separator = separator.or((name.starts_with(b"--") && at > key.end).then_some(b""))?;
    at = run_from(bytes, at + separator.len(), |byte| byte == b' ' && (separator != b"=" || at > key.end)).end;
    at += usize::from(matches!(bytes[at..], [b'u' | b'b', b'\'' | b'"' | b'\\', ..]));
    let escapes = run_from(bytes, at, |byte| byte == b'\\');
    let value = match bytes.get(escapes.end) {
        Some(b'"' | b'\'') => quoted(bytes, at..escapes.end + 1),
        Some(b'{' | b'[' | b'<') if separator != b"=" => return None,
        _ => {
            let value = run_from(bytes, at, |byte| !byte.is_ascii_whitespace() && !b",;&\"'\\".contains(&byte));
            // In prose, `token: ` is followed by a reason more often than by a token.
            let is_code = bytes[value.clone()].contains(&b'(') && separator == b"=" && at > key.end + 1;
            let in_prose =
                (separator == b":" || is_code) && !name.starts_with(b"x-") && !crate::text::contains(&name, b"pass");
            (!in_prose || !is_code && looks_random(&bytes[value.clone()])).then_some(value)?
        }
    };
    let content = bytes[value.clone()].strip_suffix(b"}").unwrap_or(&bytes[value.clone()]);
    let is_placeholder = matches!(content, b"None" | b"null" | b"true" | b"false" | b"True" | b"False")
        || content.iter().all(|&byte| byte == b'*');
    let is_id = Id::at_start(content).is_some() && !crate::text::contains(&name, b"pass") && !name.ends_with(b"token");
    let is_path = content.starts_with(b"/etc/") || content.starts_with(b"/var/") || content.starts_with(b"==");
    (!is_placeholder && !is_id && !is_path && !content.starts_with(b"{SHA")).then_some(value)
}

/// The inside of a string, which ends at a quote with as many backslashes as the `opening` one has.
fn quoted(bytes: &[u8], opening: Range<usize>) -> Range<usize> {
    let (quote, escapes) = (bytes[opening.end - 1], opening.len() - 1);
    let line = run_from(crate::text::front(bytes, opening.end + 16 * 1024), opening.end, |byte| byte != b'\n');
    let closes = |&at: &usize| bytes[at] == quote && run_before(bytes, at, |byte| byte == b'\\').len() == escapes;
    line.start..line.clone().find(closes).map_or(line.end, |at| at.saturating_sub(escapes).max(line.start))
}

#[cfg(test)]
mod tests {
    use super::secrets;

    #[test]
    fn secrets_go_and_the_text_around_them_stays() {
        let pem_line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
        for (before, secret, after) in [
            ("labels {'grafana_admin_passwd': u'", "two words", "', 'a': 1}"),
            (r#"{\"password\": \""#, r#"a\\\"b"#, r#"\", \"x\": 1}"#),
            ("TRUSTEE_PASSWORD=", "hunter2", " ./run"),
            ("connecting to mysql+pymysql://magnum:", "p@ss/1", "@db/magnum"),
            ("rabbit://a:[redacted]@h1:5672,b:", "second", "@h2:5672/"),
            ("GET /v1/x?token=", "abc", "&limit=5"),
            ("-H \"X-Auth-Token: ", "0123456789abcdef0123456789abcdef", "\""),
            ("_validate_token('", "gAAAAABnQ2x_abcdefghijklmnopqrstuvwxyz-012", "')"),
            ("Authorization: Bearer ", "opaque", ""),
            ("client-key-data: ", "LS0tLS1CRUdJTiBSU0Eg", "\n"),
            ("-----BEGIN RSA PRIVATE KEY-----", "\nabc\ndef\n", "-----END RSA PRIVATE KEY-----"),
            ("Jun  8 14:03:27 n sh[1]: ", pem_line, ""),
            ("COMMAND=/usr/bin/mysql -u root -p", "x", " db"),
            ("openstack --os-password ", "x", " server list"),
            (r#"{"name":"DB_PASSWORD","value":""#, "x", r#""}"#),
            (r#"{"kind":"Secret","data":{"#, r#""tls":"eA==""#, "}}"),
            ("{password,<<\"", "guest", "\">>}"),
        ] {
            assert_eq!(secrets(&format!("{before}{secret}{after}")), format!("{before}[redacted]{after}"));
        }
    }

    #[test]
    fn ids_paths_and_reasons_are_no_secrets() {
        for text in [
            "POST /v3/auth/tokens: 201",
            "GET /v1/secrets/520c5c84-aacc-42f9-906d-35af2fcf1041/payload",
            "Retrieved secret: 520c5c84-aacc-42f9-906d-35af2fcf1041",
            "Failed to validate token: keystone.exception.TokenNotFound: Could not recognize Fernet token",
            "\"password_expires_at\": \"2027-01-01\", \"secret_type\": \"opaque\", \"token\": {\"methods\": [\"password\"]}",
            "pulling https://registry:5000/app@sha256:415e56a6d8d2b8576c59d08a7c57a7d081fa59e7dc3cd8782ed7bcd6080c7c12",
            "invalid bearer token, rabbit@node1 said",
            "token = self._validate(token_id), token_ttl = 600, ETCD_KEY=/etc/k.pem, \"cookie-secret\": watch ended",
        ] {
            assert_eq!(secrets(text), text);
        }
    }
}
