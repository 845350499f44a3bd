//! Splits a block into lines and reads their headers, joining what a container runtime split.

use std::ops::Range;

use bumpalo::collections::Vec as ArenaVec;

use super::head::Head;
use super::peel::Parser;
use crate::base::text::{ESCAPE, NO_BREAK_SPACE};

/// How many lines of other streams may stand between two fragments of one line.
pub const FRAGMENT_GAP: usize = 8;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// A line as written. It has several physical lines if it was joined from fragments.
pub struct Written<'a> {
    pub text: &'a [u8],
    /// Counted from 0 at the start of the block.
    pub number: u32,
    /// Where `text` lies in the block, unless it had to be copied.
    pub place: Option<Range<usize>>,
}

#[derive(Clone)]
struct Splitter<'a> {
    block: &'a [u8],
    at: usize,
    number: u32,
    /// The block may have NULs, colour codes or no-break spaces; a clean one is spared the search for them in each line.
    dirty: bool,
    /// The offsets of all newlines in a clean block, if they are known already.
    newlines: Option<&'a [u32]>,
}

impl Splitter<'_> {
    #[inline(always)]
    fn next(&mut self) -> Option<(Range<usize>, u32)> {
        if self.dirty {
            self.at += self.block[self.at..].iter().take_while(|&&byte| byte == 0).count();
        }
        if self.block[self.at..].starts_with(BYTE_ORDER_MARK) {
            self.at += BYTE_ORDER_MARK.len();
        }
        let (start, number) = (self.at, self.number);
        let rest = Some(&self.block[start..]).filter(|rest| !rest.is_empty())?;
        // A run of NULs marks a crash: what follows it is a new line, though it has the same number.
        let length = match self.newlines {
            Some(newlines) => newlines.get(number as usize).map(|&end| end as usize - start),
            None if self.dirty => memchr::memchr2(b'\n', 0, rest),
            None => memchr::memchr(b'\n', rest),
        };
        let mut end = start + length.unwrap_or(rest.len());
        let nuls = if self.dirty { self.block[end..].iter().take_while(|&&byte| byte == 0).count() } else { 0 };
        let terminated = self.block.get(end + nuls) == Some(&b'\n');
        self.at = end + nuls + usize::from(terminated);
        self.number += u32::from(terminated);
        while end > start && self.block[end - 1] == b'\r' {
            end -= 1;
        }
        Some((start..end, number))
    }
}

pub struct Lines<'a> {
    splitter: Splitter<'a>,
    parser: Parser<'a>,
    /// The starts of lines ahead that were taken as fragments of an earlier line, in descending order.
    taken: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(block: &'a [u8], newlines: Option<&'a [u32]>, parser: Parser<'a>) -> Self {
        let dirty = newlines.is_none() && memchr::memchr3(0, ESCAPE, NO_BREAK_SPACE, block).is_some();
        Self { splitter: Splitter { block, at: 0, number: 0, dirty, newlines }, parser, taken: Vec::new() }
    }

    /// For reading a few lines of a long stretch, without a first pass over all of it.
    pub fn cautious(block: &'a [u8], parser: Parser<'a>) -> Self {
        Self { splitter: Splitter { block, at: 0, number: 0, dirty: true, newlines: None }, parser, taken: Vec::new() }
    }

    /// The newlines passed so far.
    pub fn newlines(&self) -> u32 {
        self.splitter.number
    }

    /// The next physical line, whose header may say that it is `partial`.
    #[inline(always)]
    pub fn next_physical(&mut self, head: &mut Head<'a>) -> Option<(Range<usize>, u32)> {
        let (mut place, mut number) = self.splitter.next()?;
        while self.taken.pop_if(|start| *start == place.start).is_some() {
            (place, number) = self.splitter.next()?;
        }
        self.parse(place.clone(), head);
        Some((place, number))
    }

    #[inline(always)]
    pub fn next(&mut self, head: &mut Head<'a>) -> Option<Written<'a>> {
        let (place, number) = self.next_physical(head)?;
        let text = &self.splitter.block[place.clone()];
        Some(match head.partial {
            true => Written { text: self.join_fragments(text, head), number, place: None },
            false => Written { text, number, place: Some(place) },
        })
    }

    /// The next line and what follows `header` in it, if it starts so and needs no parsing beyond that.
    #[inline(always)]
    pub fn next_repeating(&mut self, header: &[u8]) -> Option<(Written<'a>, &'a [u8])> {
        let rest = self.splitter.block[self.splitter.at..].strip_prefix(header)?;
        (!self.splitter.dirty && self.taken.is_empty() && !rest.starts_with(b"[")).then_some(())?;
        let (place, number) = self.splitter.next()?;
        let text = &self.splitter.block[place.clone()];
        Some((Written { text, number, place: Some(place) }, text.get(header.len()..).unwrap_or_default()))
    }

    #[inline]
    fn parse(&self, place: Range<usize>, head: &mut Head<'a>) {
        let line = &self.splitter.block[place];
        self.parser.parse(if self.splitter.dirty { self.parser.cleaned(line) } else { line }, head);
    }

    #[cold]
    fn join_fragments(&mut self, first: &'a [u8], head: &mut Head<'a>) -> &'a [u8] {
        let mut text = ArenaVec::from_iter_in(first.iter().copied(), self.parser.arena);
        let mut message = ArenaVec::from_iter_in(head.message.iter().copied(), self.parser.arena);
        let (mut ahead, mut gap) = (self.splitter.clone(), 0);
        while gap <= FRAGMENT_GAP
            && let Some((place, _)) = ahead.next()
        {
            let line = &ahead.block[place.clone()];
            let fragment = super::syntax::container::fragment(self.parser.cleaned(line), self.parser.arena);
            let Some(fragment) = fragment else { break };
            if fragment.writer != head.writer {
                gap += 1;
                continue;
            }
            gap = 0;
            self.taken.push(place.start);
            text.push(b'\n');
            text.extend_from_slice_copy(line);
            message.extend_from_slice_copy(fragment.message);
            if !fragment.partial {
                break;
            }
        }
        self.taken.sort_unstable_by(|a, b| b.cmp(a));
        (head.message, head.partial) = (message.into_bump_slice(), false);
        self.parser.peel(head);
        text.into_bump_slice()
    }
}
