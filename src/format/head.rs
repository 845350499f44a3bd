//! The header of one line, found by peeling its wrappers.

use std::borrow::Cow;
use std::cell::Cell;

use bumpalo::Bump;

use super::cursor::Cursor;
use super::http::Http;
use super::json::Object;
use super::syntax::{self, Role, Syntax};
use super::timestamp::{self, Dated};
use super::{Kind, Reading};
use crate::level::Level;
use crate::stamp::{Micros, Stamp};
use crate::text;

/// Deeper than any real stack, such as a kubectl prefix around its timestamp around Pebble around mod_wsgi.
const WRAPPER_DEPTH: usize = 8;
/// An indented line with no time of day this near its start is not worth parsing.
const HEADER_BYTES: usize = 64;

/// What a line's headers say. A field that they lack is empty.
#[derive(Default)]
pub struct Head<'a> {
    /// The innermost syntax recognised.
    pub syntax: Option<&'static Syntax>,
    pub stamp: Option<Stamp>,
    pub level: Option<Level>,
    pub message: &'a [u8],
    /// The innermost header with its message, from which the format reads its fields.
    pub layer: &'a [u8],
    pub host: &'a [u8],
    /// Where a file mixes several pods.
    pub namespace: &'a [u8],
    pub pod: &'a [u8],
    /// The program's name, where a file mixes several.
    pub program: &'a [u8],
    pub pid: &'a [u8],
    pub logger: &'a [u8],
    /// The inside of oslo's bracket, or another format's request IDs.
    pub context: &'a [u8],
    pub http: Option<Http<'a>>,
    /// The innermost JSON object, whose keys are fields.
    pub json: Option<Object<'a>>,
    /// Its other keys are part of what the record says.
    pub json_is_message: bool,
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
    /// One container's output ends here, and the lines on either side have nothing to do with each other.
    pub ends_stream: bool,
    /// The header stands after a tab, as the lines of one of klog's long values do.
    pub follows_tab: bool,
}

impl Head<'_> {
    /// Whether `program` is the name of a container of `pod`.
    pub fn names_container(&self) -> bool {
        !self.pod.is_empty() && (self.wrapped || self.ends_stream)
    }
}

/// One layer of a line, with the openings that several syntaxes share read once.
pub struct Line<'a> {
    pub bytes: &'a [u8],
    pub dated: Option<Dated<'a>>,
    pub json: Option<Object<'a>>,
    pub reading: Reading,
    /// The syntax that is being tried, for a parser that serves several.
    pub tried: Cell<Option<&'static Syntax>>,
    pub arena: &'a Bump,
}

impl<'a> Line<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8], reading: Reading, arena: &'a Bump) -> Self {
        let json = if bytes.starts_with(b"{") { Object::parse(bytes, arena) } else { None };
        Self { bytes, dated: timestamp::year_first(bytes), json, reading, tried: Cell::new(None), arena }
    }

    /// A time of day that has no date, if the file's date is known from elsewhere.
    pub fn on_assumed_day(&self, time_of_day: Micros) -> Option<Stamp> {
        self.reading.day.map(|day| day.place(time_of_day))
    }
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
    /// Reads a line that has no colour codes or no-break spaces.
    #[inline]
    pub fn parse(self, line: &'a [u8], head: &mut Head<'a>) {
        *head = Head { message: line, ..Head::default() };
        match line.first() {
            _ if self.reading.kind == Kind::Opaque => {}
            Some(b' ' | b'\t') if self.reading.kind == Kind::Log => self.parse_indented(line, head),
            _ => self.peel(head),
        }
    }

    /// An indented line is a header only if it has a time of its own, and a level or a known format to go with it.
    fn parse_indented(self, line: &'a [u8], head: &mut Head<'a>) {
        let content = line.trim_ascii_start();
        if !text::front(content, HEADER_BYTES).windows(3).any(|part| part[1] == b':' && part[0].is_ascii_digit()) {
            return;
        }
        let mut trial = Head { message: content, follows_tab: line[0] == b'\t', ..Head::default() };
        self.peel(&mut trial);
        let is_known = trial.headed || trial.syntax.is_some_and(|syntax| !syntax.loose);
        if trial.stamp.is_some() && is_known && trial.json.is_none_or(|_| trial.headed && !trial.message.is_empty()) {
            *head = trial;
        }
    }

    /// Parses `head.message` further, until no wrapper is left.
    pub fn peel(self, head: &mut Head<'a>) {
        for _ in 0..WRAPPER_DEPTH {
            if head.unescaped {
                head.message = self.without_colour(head.message);
            }
            let (outer, layer) = (head.stamp, head.message);
            let Some(syntax) = self.recognise(head) else { return };
            (head.syntax, head.layer) = (Some(syntax), layer);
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
        let line = Line::new(bytes, self.reading, self.arena);
        syntax::prefix::leading_stern(&line, head).or_else(|| {
            syntax::starting_with(first).iter().copied().find(|&syntax| {
                line.tried.set(Some(syntax));
                self.allows(syntax, head.wrapped) && (syntax.parse)(&line, head).is_some()
            })
        })
    }

    #[inline]
    fn allows(self, syntax: &Syntax, wrapped: bool) -> bool {
        match self.reading {
            Reading { only: Some(row), .. } => {
                syntax.role == Role::Wrapper
                    || syntax::all().nth(usize::from(row)).is_some_and(|only| only.name == syntax.name)
            }
            Reading { kind: Kind::Log, .. } => true,
            _ => wrapped || !syntax.loose,
        }
    }

    /// Without colour codes, and with plain spaces for the no-break ones of text that was copied from a web page.
    pub fn cleaned(self, line: &'a [u8]) -> &'a [u8] {
        match text::with_plain_spaces(self.without_colour(line)) {
            Cow::Borrowed(plain) => plain,
            Cow::Owned(plain) => self.arena.alloc_slice_copy(&plain),
        }
    }

    pub fn without_colour(self, bytes: &'a [u8]) -> &'a [u8] {
        match text::without_colour(bytes) {
            Cow::Borrowed(plain) => plain,
            Cow::Owned(plain) => self.arena.alloc_slice_copy(&plain),
        }
    }
}
