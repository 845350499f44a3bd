//! The hot loop of YAML: what programs print is nearly all `key: word` in indented blocks, which needs no scanner.
//! Any other value goes to the full parser, as does a text whose very shape is unusual.

use std::borrow::Cow;

use super::node::{DEEPEST_NESTING, Tree, UNREAD_KEYS};
use super::yaml;

const DOCUMENT_START: &str = "---";

struct Reader<'a> {
    text: &'a str,
    /// Where the unread part of the current line starts, and where that line ends.
    start: usize,
    end: usize,
    line: u64,
    /// That of `start`. `None` between documents and after the last.
    column: Option<usize>,
}

/// `None` if the full parser must read all of it, which also finds any fault.
pub fn read(text: &str) -> Option<Vec<Tree<'_>>> {
    memchr::memchr2(b'\r', 0, text.as_bytes()).is_none().then_some(())?;
    let (mut reader, mut documents) = (Reader { text, start: 0, end: 0, line: 0, column: None }, Vec::new());
    reader.read_line_from(0);
    while reader.start < text.len() {
        if reader.column.is_none() {
            reader.advance();
        }
        documents.push(reader.collection(0)?);
        reader.column.is_none().then_some(())?;
    }
    Some(documents)
}

impl<'a> Reader<'a> {
    fn content(&self) -> &'a str {
        self.text[self.start..self.end].trim_ascii_end()
    }

    fn advance(&mut self) {
        self.read_line_from(self.end + 1);
    }

    fn read_line_from(&mut self, mut from: usize) {
        let bytes = self.text.as_bytes();
        while from < bytes.len() {
            let spaces = bytes[from..].iter().take_while(|&&byte| byte == b' ').count();
            (self.start, self.line) = (from + spaces, self.line + 1);
            self.end = memchr::memchr(b'\n', &bytes[self.start..]).map_or(bytes.len(), |length| self.start + length);
            if self.start < self.end {
                self.column = (spaces > 0 || self.content() != DOCUMENT_START).then_some(spaces);
                return;
            }
            from = self.end + 1;
        }
        (self.start, self.end, self.column) = (bytes.len(), bytes.len(), None);
    }

    fn is_at_item(&self) -> bool {
        self.text[self.start..self.end].starts_with("- ")
    }

    fn collection(&mut self, depth: usize) -> Option<Tree<'a>> {
        let (column, is_list) = (self.column.filter(|_| depth < DEEPEST_NESTING / 2)?, self.is_at_item());
        let mut tree = Tree { line: self.line, is_whole: true, ..Tree::default() };
        while self.column == Some(column) && self.is_at_item() == is_list {
            let child = if is_list { self.item(column, depth)? } else { self.entry(column, depth)? };
            if !UNREAD_KEYS.contains(&&*child.key) {
                tree.children.push(child);
            }
        }
        (self.column <= Some(column)).then_some(tree)
    }

    fn item(&mut self, column: usize, depth: usize) -> Option<Tree<'a>> {
        let value = self.content().get(2..)?;
        if key_and_value(value).is_none() {
            return self.value(value, column);
        }
        (self.start, self.column) = (self.start + 2, Some(column + 2));
        self.collection(depth + 1)
    }

    fn entry(&mut self, column: usize, depth: usize) -> Option<Tree<'a>> {
        let ((key, value), line) = (key_and_value(self.content())?, self.line);
        let is_below =
            |reader: &Self| reader.column > Some(column) || reader.column == Some(column) && reader.is_at_item();
        if !value.is_empty() {
            return Some(Tree { key: key.into(), ..self.value(value, column)? });
        }
        self.advance();
        while UNREAD_KEYS.contains(&key) && is_below(self) {
            self.advance();
        }
        let below =
            if is_below(self) { self.collection(depth + 1)? } else { Tree { is_whole: true, ..Tree::default() } };
        Some(Tree { key: key.into(), line, ..below })
    }

    /// The value of the item or entry that the current line starts at `column`.
    fn value(&mut self, value: &'a str, column: usize) -> Option<Tree<'a>> {
        let (start, line) = (self.start, self.line);
        self.advance();
        let simple = if matches!(value, "{}" | "[]") { Some(None) } else { simple_scalar(value).map(Some) };
        if let Some(scalar) = simple.filter(|_| self.column <= Some(column)) {
            return Some(Tree { line, scalar: scalar.map(Cow::Borrowed), is_whole: true, ..Tree::default() });
        }
        // An alias needs the rest of the text, and a block's stated indentation counts from its column.
        let needs_context =
            value.starts_with(['&', '*']) || value.starts_with(['|', '>']) && value.contains(char::is_numeric);
        (!needs_context).then_some(())?;
        let mut rows = vec![value];
        while self.column > Some(column) {
            rows.push(self.content());
            self.advance();
        }
        let has_no_blank = self.line - line == rows.len() as u64;
        if let Some(scalar) = has_no_blank.then(|| folded(&rows)).flatten() {
            return Some(Tree { line, scalar: Some(scalar.into()), is_whole: true, ..Tree::default() });
        }
        let mut documents = Vec::new();
        yaml::read(&self.text[start..self.start - self.column.unwrap_or(0)], &mut documents).ok()?;
        let [mut only] = <[Tree; 1]>::try_from(documents.pop()?.children).ok()?;
        move_down(&mut only, line - 1);
        Some(only)
    }
}

/// A long message is broken at its spaces, and is put in single quotes if it has a colon.
fn folded(rows: &[&str]) -> Option<String> {
    let joined = Some(rows.join(" ")).filter(|joined| !joined.contains('\t'))?;
    match joined.strip_prefix('\'') {
        Some(rest) => {
            let parts = rest.strip_suffix('\'')?.split("''");
            parts.clone().all(|part| !part.contains('\'')).then(|| parts.collect::<Vec<_>>().join("'"))
        }
        None => simple_scalar(&joined).map(str::to_owned),
    }
}

fn move_down(tree: &mut Tree, lines: u64) {
    tree.line += lines;
    tree.children.iter_mut().for_each(|child| move_down(child, lines));
}

fn key_and_value(content: &str) -> Option<(&str, &str)> {
    let is_in_key = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'/' | b'-' | b'_');
    let (key, rest) = content.split_at(content.bytes().take_while(is_in_key).count());
    let value = if rest == ":" { "" } else { rest.strip_prefix(": ")? };
    (!key.is_empty()).then_some((key, value))
}

/// One that stands for itself, or for what is between its quotes.
fn simple_scalar(value: &str) -> Option<&str> {
    match value.as_bytes() {
        [quote @ (b'"' | b'\''), inside @ .., last] if last == quote => {
            memchr::memchr2(*quote, b'\\', inside).is_none().then(|| &value[1..=inside.len()])
        }
        bytes @ [first, ..]
            if first.is_ascii_alphanumeric() || matches!(first, b'/' | b'$' | b'(') || value.starts_with("--") =>
        {
            let has_meaning = |at: usize| bytes[at] != b':' || bytes.get(at + 1).is_none_or(|&next| next == b' ');
            (!memchr::memchr3_iter(b':', b'#', b'\t', bytes).any(has_meaning)).then_some(value)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flattened(tree: &Tree, out: &mut Vec<String>) {
        out.push(format!("{} {} {:?} {}", tree.line, tree.key, tree.text(), tree.children.len()));
        tree.children.iter().for_each(|child| flattened(child, out));
    }

    /// Whether this reader took the text.
    fn agrees_with_the_full_parser(text: &str) -> bool {
        let Some(quick) = read(text) else { return false };
        let mut full = Vec::new();
        assert!(yaml::read(text, &mut full).is_ok(), "{text}");
        let [quick, full] = [quick, full].map(|trees| {
            let mut out = Vec::new();
            trees.iter().for_each(|tree| flattened(tree, &mut out));
            out
        });
        assert_eq!(quick, full, "{text}");
        true
    }

    const PRINTED: &str = "---\napiVersion: v1\nitems:\n- kind: Pod\n  message: 'it''s a long: text\n    that is folded'\n  \
        args:\n  - --port=80\n  - \"a\\tb\"\n  - - x\n  note: goes\n    on\n\n  script: |\n    # no comment\n\n    b: c\n  \
        empty:\n  set: {}\n  flow: {a: [1,\n    2]}\n  url: http://a:80/x # why\n  labels:\n    a.b/c: \"1\"\nkind: List\n---\nb: 2\n";

    #[test]
    fn what_kubectl_prints_is_read_as_the_full_parser_reads_it_wherever_it_is_cut() {
        assert!(agrees_with_the_full_parser(PRINTED));
        (0..PRINTED.len()).for_each(|end| _ = agrees_with_the_full_parser(&PRINTED[..end]));
    }

    #[test]
    fn any_changed_byte_is_read_alike_or_left_to_the_full_parser() {
        for at in 0..PRINTED.len() {
            for other in ["", " ", "\n", "\t", ":", "-", "#", "\"", "'", "&", "[", "|", "a"] {
                agrees_with_the_full_parser(&[&PRINTED[..at], other, &PRINTED[at + 1..]].concat());
            }
        }
    }
}
