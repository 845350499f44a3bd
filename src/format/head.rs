//! The header of one line, found by peeling its wrappers.

use std::borrow::Cow;

use bumpalo::Bump;

use super::cursor::Cursor;
use super::http::Http;
use super::json::Object;
use super::syntax::{Role, Syntax, TABLE};
use super::timestamp::{self, Dated};
use super::{Kind, Reading};
use crate::level::Level;
use crate::stamp::Stamp;
use crate::text;

/// Deeper than any real stack, such as a kubectl prefix around its timestamp around Pebble around mod_wsgi.
const WRAPPER_DEPTH: usize = 8;

/// What a line's headers say. A field that they lack is empty.
#[derive(Default)]
pub struct Head<'a> {
    /// The innermost syntax recognised.
    pub syntax: Option<&'static Syntax>,
    pub stamp: Option<Stamp>,
    pub level: Option<Level>,
    pub message: &'a [u8],
    pub host: &'a [u8],
    /// The program's name, where a file mixes several.
    pub program: &'a [u8],
    pub pid: &'a [u8],
    pub logger: &'a [u8],
    /// The inside of oslo's bracket, or another format's request IDs.
    pub context: &'a [u8],
    pub http: Option<Http<'a>>,
    /// The rest of a structured record.
    pub fields: Option<Object<'a>>,
    /// A structured record's error field.
    pub cause: &'a [u8],

    /// The outermost stamp, which says when the line was written.
    pub written: Option<Stamp>,
    /// Tells apart the processes or streams that share a file.
    pub writer: &'a [u8],
    /// What syslog or the journal was given: equal in every copy of one event.
    pub system_text: Option<&'a [u8]>,
    pub wrapped: bool,
    /// The program wrote a header of its own.
    pub headed: bool,
    /// The header is of the kind that is repeated on each line of a record.
    pub repeats: bool,
    /// A container runtime wrapped the line, and so may have split one near it.
    pub from_runtime: bool,
    /// A container runtime split the line here.
    pub partial: bool,
    /// The message was unescaped, and may hold several lines.
    pub unescaped: bool,
    /// The format writes UTC without saying so.
    pub implies_utc: bool,
    /// The stamp is a connection's start, which can lie days before the line; a wrapper's time is better.
    pub prefers_wrapper_time: bool,
}

/// One layer of a line, with the openings that several syntaxes share read once.
pub struct Line<'a> {
    pub bytes: &'a [u8],
    pub dated: Option<Dated<'a>>,
    pub json: Option<Object<'a>>,
    pub arena: &'a Bump,
}

impl<'a> Line<'a> {
    pub fn cursor(&self) -> Cursor<'a> {
        Cursor(self.bytes)
    }
}

#[derive(Clone, Copy)]
pub struct Parser<'a> {
    pub reading: Reading,
    /// Holds the few lines that cannot be borrowed as they are: unescaped, joined or stripped of colour.
    pub arena: &'a Bump,
}

impl<'a> Parser<'a> {
    /// Reads a line that has no colour codes.
    #[inline]
    pub fn parse(self, line: &'a [u8], head: &mut Head<'a>) {
        *head = Head { message: self.with_plain_spaces(line), ..Head::default() };
        if self.reading.kind != Kind::Opaque {
            self.peel(head);
        }
    }

    /// Parses `head.message` further, until no wrapper is left.
    pub fn peel(self, head: &mut Head<'a>) {
        for _ in 0..WRAPPER_DEPTH {
            if head.unescaped {
                head.message = self.without_colour(head.message);
            }
            let outer = head.stamp;
            let Some(syntax) = self.recognise(head) else { return };
            head.syntax = Some(syntax);
            head.written = head.written.or(head.stamp);
            if let (Some(outer), Some(inner)) = (outer, head.stamp) {
                let time = if head.prefers_wrapper_time { outer.with_year_of(inner) } else { inner.inside(outer) };
                head.stamp = Some(time);
            }
            if syntax.role == Role::Program {
                head.headed = true;
                return;
            }
            head.wrapped = true;
            if head.partial {
                return;
            }
        }
    }

    #[inline]
    fn recognise(self, head: &mut Head<'a>) -> Option<&'static Syntax> {
        let bytes = head.message;
        let first = *bytes.first().filter(|first| !first.is_ascii_whitespace())?;
        let json = if first == b'{' && may_be_json_record(bytes) { Object::parse(bytes, self.arena) } else { None };
        let line = Line { bytes, dated: timestamp::year_first(bytes), json, arena: self.arena };
        TABLE.iter().find(|syntax| self.allows(syntax, head.wrapped) && (syntax.parse)(&line, head).is_some())
    }

    #[inline]
    fn allows(self, syntax: &Syntax, wrapped: bool) -> bool {
        match self.reading {
            Reading { only: Some(row), .. } => {
                syntax.role == Role::Wrapper || TABLE.get(usize::from(row)).is_some_and(|only| only.name == syntax.name)
            }
            Reading { kind: Kind::Log, .. } => true,
            _ => wrapped || !syntax.loose,
        }
    }

    #[inline]
    pub fn with_plain_spaces(self, line: &'a [u8]) -> &'a [u8] {
        if !self.reading.has_no_break_spaces {
            return line;
        }

        self.arena.alloc_slice_copy(text::decode(line).replace('\u{a0}', " ").as_bytes())
    }

    pub fn without_colour(self, bytes: &'a [u8]) -> &'a [u8] {
        match text::without_colour(bytes) {
            Cow::Borrowed(plain) => plain,
            Cow::Owned(plain) => self.arena.alloc_slice_copy(&plain),
        }
    }
}

/// Spares the parser the API bodies that debug logs dump: a long record names a header field early on.
fn may_be_json_record(bytes: &[u8]) -> bool {
    const CLUES: [&[u8]; 9] =
        [b"\"ts\"", b"time", b"Time", b"\"level", b"\"msg\"", b"\"message\"", b"\"log\"", b"\"kind\"", b"\"_"];
    bytes.len() < 1024 || CLUES.iter().any(|clue| text::contains(&bytes[..512], clue))
}
