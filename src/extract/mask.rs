//! Replaces the variable parts of a message: IDs, addresses, numbers and names.

use std::ops::Range;

use crate::base::text::front;

pub const MASK: &[u8] = b"<*>";
/// Dumps of whole objects can be long, and say nothing more after this much.
pub(super) const READ_BYTES: usize = 2048;

/// Whether a word is one of some in lower case. As a `match`, it costs a comparison or two however long the list is.
macro_rules! is_one_of {
    ($word:expr, $known:pat) => {{
        let mut buffer = [0; 12];
        buffer.iter_mut().zip($word).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
        matches!(buffer.get(..$word.len()), Some($known))
    }};
}

const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = (byte as u8).is_ascii_alphanumeric()
            || byte >= 0x80
            || matches!(byte as u8, b'_' | b'-' | b'.' | b'@' | b'%' | b'+');
        byte += 1;
    }
    table
};

/// Appends about `limit` bytes of the masked message.
pub fn text(message: &[u8], limit: usize, out: &mut Vec<u8>) {
    Masker::new(message, limit, true, out).run();
}

/// The same, and returns the words that could give another template if they had other digits.
pub(super) fn text_with_telling_words(message: &[u8], limit: usize, out: &mut Vec<u8>) -> Vec<Range<usize>> {
    let mut masker = Masker { telling_words: Some(Vec::new()), ..Masker::new(message, limit, true, out) };
    masker.run();
    masker.telling_words.unwrap_or_default()
}

/// The same for a message about source code, whose quoted names are kept.
pub fn code(message: &[u8], limit: usize, out: &mut Vec<u8>) {
    Masker::new(message, limit, false, out).run();
}

/// Appends a URL path without its query, and with the segments that name an object masked.
pub fn path(path: &[u8], out: &mut Vec<u8>) {
    let path = front(path, 256).split(|&byte| byte == b'?').next().unwrap_or_default();
    let mut in_collection = false;
    for (index, segment) in path.split(|&byte| byte == b'/').enumerate() {
        if index > 0 {
            out.push(b'/');
        }
        let is_name = in_collection && !matches!(segment, b"" | b"detail" | b"tokens");
        let masked = is_name || has_digit(segment) && !is_term(segment);
        out.extend(if masked { MASK } else { segment });
        in_collection = !masked && is_collection(segment);
    }
}

struct Masker<'a> {
    rest: &'a [u8],
    out: &'a mut Vec<u8>,
    start: usize,
    limit: usize,
    masks_quoted: bool,
    previous_word: &'a [u8],
    /// Where the output stood after the previous word.
    previous_end: usize,
    message_length: usize,
    telling_words: Option<Vec<Range<usize>>>,
}

impl<'a> Masker<'a> {
    fn new(message: &'a [u8], limit: usize, masks_quoted: bool, out: &'a mut Vec<u8>) -> Self {
        let start = out.len();
        Self {
            rest: front(message, READ_BYTES),
            start,
            limit: start + limit,
            masks_quoted,
            previous_word: b"",
            previous_end: start,
            message_length: message.len().min(READ_BYTES),
            telling_words: None,
            out,
        }
    }

    fn run(&mut self) {
        while let Some(&byte) = self.rest.first().filter(|_| self.out.len() < self.limit) {
            match byte {
                _ if WORD_BYTES[usize::from(byte)] => self.word(),
                b'\'' | b'"' | b'`' if self.quoted_value(byte) => {}
                // An Erlang tuple such as `{inet_error,econnreset}` is the reason itself.
                b'{' if !self.rest.get(1).is_some_and(u8::is_ascii_lowercase)
                    || front(self.rest, 40).contains(&b':') =>
                {
                    self.object()
                }
                b'\\' if self.escaped_name() => {}
                b'?' if self.rest.get(1).is_some_and(u8::is_ascii_alphabetic) => {
                    self.skip_while(|byte| !b" \"'".contains(&byte))
                }
                b' ' | b'\t' | b'\n' => {
                    self.skip_while(|byte| byte.is_ascii_whitespace());
                    self.out.push(b' ');
                }
                _ => {
                    self.out.push(byte);
                    self.rest = &self.rest[1..];
                }
            }
        }
        while self.out.len() > self.start && self.out.ends_with(b" ") {
            self.out.pop();
        }
    }

    fn skip_while(&mut self, skip: impl Fn(u8) -> bool) {
        self.rest = &self.rest[self.rest.iter().position(|&byte| !skip(byte)).unwrap_or(self.rest.len())..];
    }

    /// Masks in a row are one, so that a list has the same template at any length.
    fn mask(&mut self) {
        let written = &self.out[self.start..];
        let kept = written.iter().rposition(|byte| !b" ,:;/-'\"".contains(byte)).map_or(0, |last| last + 1);
        if written[..kept].ends_with(MASK) {
            self.out.truncate(self.start + kept)
        } else {
            self.out.extend(MASK)
        }
        (self.previous_word, self.previous_end) = (b"", self.out.len());
    }

    fn gap(&self) -> &[u8] {
        self.out.get(self.previous_end..).unwrap_or_default()
    }

    fn word(&mut self) {
        let length = self.rest.iter().position(|&byte| !WORD_BYTES[usize::from(byte)]).unwrap_or(self.rest.len());
        // A full stop ends the sentence, not the word.
        let length = self.rest[..length].iter().rposition(|&byte| byte != b'.').map_or(length, |last| last + 1);
        let (word, rest) = self.rest.split_at(length);
        self.rest = rest;
        if word == b"u" && rest.starts_with(b"'") {
            return;
        }
        let is_variable = self.is_variable(word);
        if let Some(telling_words) = &mut self.telling_words
            && has_digit(word)
            && (!is_variable || has_shape_of_term(word))
        {
            let end = self.message_length - rest.len();
            telling_words.push(end - word.len()..end);
        }
        if is_variable {
            return self.mask();
        }
        self.out.extend(word);
        (self.previous_word, self.previous_end) = (word, self.out.len());
    }

    fn is_variable(&self, word: &[u8]) -> bool {
        let (gap, previous) = (self.gap(), self.previous_word);
        if has_digit(word) {
            let is_code = word.len() <= 4
                && word.iter().all(u8::is_ascii_digit)
                && (gap.len() <= 2 && introduces_code(previous) || gap == b") (" && previous.ends_with(b"Error"));
            return !is_code && !is_term(word);
        }
        match gap {
            b"://" => true,
            b"=" => !introduces_cause(previous),
            b"/" => is_collection(previous),
            b" " | b": " | b":" if names_things(previous) => is_name(word, gap != b" ", self.rest),
            _ => is_calendar_word(word),
        }
    }

    /// Masks a quoted name, or the quoted value of a key that is not the error itself.
    fn quoted_value(&mut self, quote: u8) -> bool {
        let after_word =
            self.out[self.start..].last().is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'>');
        if !self.masks_quoted || after_word || self.out.len() == self.start {
            return false;
        }
        let is_field = self.gap() == b"=";
        if is_field && introduces_cause(self.previous_word) {
            return false;
        }
        let mut escaped = false;
        let end = self.rest[1..].iter().position(|&byte| {
            let ends = !escaped && byte == quote || !is_field && byte == b' ';
            escaped = !escaped && byte == b'\\';
            ends
        });
        let Some(end) = end.filter(|&end| self.rest[1 + end] == quote) else { return false };
        self.rest = &self.rest[end + 2..];
        self.mask();
        true
    }

    /// Masks `\"name\"`, as it stands inside a quoted error.
    fn escaped_name(&mut self) -> bool {
        let Some(inside) = self.rest.strip_prefix(b"\\\"") else { return false };
        let length = inside.iter().position(|byte| b" \\".contains(byte)).unwrap_or(inside.len());
        let Some(rest) = inside[length..].strip_prefix(b"\\\"") else { return false };
        self.rest = rest;
        self.mask();
        true
    }

    fn object(&mut self) {
        let mut depth = 0;
        let end = self.rest.iter().position(|&byte| {
            depth += i32::from(byte == b'{') - i32::from(byte == b'}');
            depth == 0
        });
        self.rest = &self.rest[end.map_or(self.rest.len(), |end| end + 1)..];
        self.mask();
    }
}

fn has_digit(word: &[u8]) -> bool {
    word.iter().any(u8::is_ascii_digit)
}

/// Words with a digit that name a technology or a Python class, not an object.
fn is_term(word: &[u8]) -> bool {
    let is_class = || {
        word.rsplit(|&byte| byte == b'.').next().is_some_and(|name| {
            name.len() < word.len() && name.first().is_some_and(u8::is_ascii_uppercase) && !has_digit(name)
        })
    };
    match word {
        [b'v', b'1'..=b'9'] | [b'v', b'1'..=b'9', b'.', b'0'..=b'9'] | [b'v', b'1', b'b' | b'a', _, _, _, ..] => true,
        b"k8s" | b"x509" | b"ipv4" | b"ipv6" | b"IPv4" | b"IPv6" | b"http2" | b"sha256" | b"utf-8" | b"l3" | b"L3"
        | b"ml2" => true,
        b"EXT2-fs" | b"EXT3-fs" | b"EXT4-fs" | b"ext4" | b"JBD2" | b"jbd2" | b"X509" | b"urllib3" | b"apache2"
        | b"ec2" | b"s3" | b"S3" | b"L2" | b"Layer4" | b"Layer7" | b"ip6tables" | b"qcow2" | b"base64" | b"oauth2" => {
            true
        }
        // Apache numbers its messages.
        [b'A', b'H', digits @ ..] if digits.len() == 5 => true,
        _ => word.ends_with(b".k8s.io") || word.first().is_some_and(u8::is_ascii_alphabetic) && is_class(),
    }
}

/// Whether `is_term` could hold for the word if it had other digits.
fn has_shape_of_term(word: &[u8]) -> bool {
    const LONGEST_LISTED_TERM: usize = "ip6tables".len();
    word[0].is_ascii_alphabetic() && word.len() <= LONGEST_LISTED_TERM || word[0] == b'v' || word.ends_with(b"s.io")
}

fn introduces_code(word: &[u8]) -> bool {
    is_one_of!(word, b"errno" | b"http" | b"status" | b"code" | b"signal" | b"resp")
}

fn introduces_cause(word: &[u8]) -> bool {
    is_one_of!(word, b"err" | b"error" | b"msg" | b"message" | b"reason" | b"code" | b"status" | b"result" | b"desc")
}

fn names_things(word: &[u8]) -> bool {
    is_one_of!(
        word,
        b"cluster"
            | b"stack"
            | b"node"
            | b"host"
            | b"user"
            | b"project"
            | b"tenant"
            | b"domain"
            | b"role"
            | b"group"
            | b"nodegroup"
            | b"pod"
            | b"namespace"
            | b"instance"
            | b"server"
            | b"volume"
            | b"image"
            | b"flavor"
            | b"network"
            | b"router"
            | b"secret"
            | b"queue"
            | b"container"
            | b"device"
            | b"interface"
            | b"lookup"
            | b"name"
            | b"keypair"
            | b"snapshot"
            | b"port"
    )
}

fn is_collection(word: &[u8]) -> bool {
    word.strip_suffix(b"s").is_some_and(|singular| {
        names_things(singular)
            || is_one_of!(
                singular,
                b"certificate" | b"lease" | b"configmap" | b"service" | b"endpoint" | b"event" | b"deployment"
            )
    })
}

/// Whether the word after a noun such as "cluster" is that thing's name, and not the rest of the sentence.
fn is_name(word: &[u8], after_colon: bool, rest: &[u8]) -> bool {
    if word.iter().any(|byte| b"-._@".contains(byte)) {
        return word.len() > 2;
    }
    let is_inflected = [&b"ed"[..], b"ing", b"ion", b"able", b"ment", b"ly", b"ss", b"ty", b"ure"]
        .iter()
        .any(|end| word.ends_with(end));
    let is_common = is_one_of!(
        word,
        b"is"
            | b"was"
            | b"has"
            | b"not"
            | b"and"
            | b"or"
            | b"the"
            | b"to"
            | b"in"
            | b"on"
            | b"for"
            | b"from"
            | b"with"
            | b"that"
            | b"which"
            | b"it"
            | b"does"
            | b"could"
            | b"status"
            | b"state"
            | b"info"
            | b"list"
            | b"name"
            | b"id"
            | b"type"
            | b"size"
            | b"data"
            | b"error"
            | b"down"
            | b"up"
            | b"found"
            | b"build"
            | b"create"
            | b"delete"
            | b"update"
            | b"attach"
            | b"detach"
            | b"cache"
            | b"lock"
            | b"timeout"
            | b"service"
            | b"agent"
            | b"driver"
            | b"lease"
            | b"due"
    );
    let follows = [" is ", " was ", " has ", " not ", " could ", " does ", " due ", " failed", " from ", " moved "];
    let ends_phrase = follows.iter().any(|next| rest.starts_with(next.as_bytes()));
    let ends_sentence = matches!(rest, [] | [b'.'] | [b'.' | b':', b' ', ..]);
    !is_inflected && !is_common && !names_things(word) && (ends_phrase || after_colon && ends_sentence)
}

fn is_calendar_word(word: &[u8]) -> bool {
    matches!(
        word,
        b"Mon"
            | b"Tue"
            | b"Wed"
            | b"Thu"
            | b"Fri"
            | b"Sat"
            | b"Sun"
            | b"Jan"
            | b"Feb"
            | b"Mar"
            | b"Apr"
            | b"May"
            | b"Jun"
            | b"Jul"
            | b"Aug"
            | b"Sep"
            | b"Oct"
            | b"Nov"
            | b"Dec"
    )
}

#[cfg(test)]
mod tests {
    fn masked(mask: impl Fn(&[u8], &mut Vec<u8>), text: &str) -> String {
        let mut out = Vec::new();
        mask(text.as_bytes(), &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn what_varies_is_masked_and_what_names_the_fault_stays() {
        for (message, template) in [
            ("retry 3 of 10 after 1.5s", "retry <*> of <*> after <*>"),
            ("dial tcp 10.0.0.7:2379: refused", "dial tcp <*>: refused"),
            ("[Errno 111] refused, status 503", "[Errno 111] refused, status 503"),
            ("x509: bad certificate for apps/v1", "x509: bad certificate for apps/v1"),
            ("cluster elm is unreachable", "cluster <*> is unreachable"),
            ("cluster creation failed", "cluster creation failed"),
            ("secret \"pear\" not found", "secret <*> not found"),
            ("sync pod=\"shop/web\" err=\"no space\"", "sync pod=<*> err=\"no space\""),
            ("ports 1, 2, 3 are down", "ports <*> are down"),
            ("bad body {'a': {'b': 1}} sent", "bad body <*> sent"),
            ("closed: {inet_error,econnreset}", "closed: {inet_error,econnreset}"),
            ("GET http://keystone/v3?name=ann", "GET http://<*>/v3"),
        ] {
            assert_eq!(masked(|text, out| super::text(text, 200, out), message), template);
        }
    }

    #[test]
    fn a_path_keeps_its_collections_and_loses_its_names() {
        for (path, template) in [
            ("/v1/clusters/elm?fields=a", "/v1/clusters/<*>"),
            ("/v2.1/servers/detail", "/v2.1/servers/detail"),
            ("/api/v1/namespaces/shop/pods/web/log", "/api/v1/namespaces/<*>/pods/<*>/log"),
        ] {
            assert_eq!(masked(super::path, path), template);
        }
    }
}
