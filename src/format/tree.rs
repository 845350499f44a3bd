//! YAML and JSON as a tree that remembers its lines.

use std::borrow::Cow;

use saphyr_parser::{Event, Parser};

use super::timestamp;
use crate::base::stamp::Micros;

/// Real resources nest a dozen deep, and schemas some forty.
const DEEPEST_NESTING: usize = 128;
/// The bulk of a manifest, which says nothing about health.
const UNREAD_KEYS: [&str; 5] = ["managedFields", "annotations", "openAPIV3Schema", "images", "data"];

#[derive(Default)]
pub struct Tree<'a> {
    /// Counted from 1.
    pub line: u64,
    /// Empty in a list.
    pub key: Cow<'a, str>,
    scalar: Option<Cow<'a, str>>,
    pub children: Vec<Tree<'a>>,
}

static ABSENT: Tree<'static> = Tree { line: 0, key: Cow::Borrowed(""), scalar: None, children: Vec::new() };

impl<'a> Tree<'a> {
    /// What stands below these keys, joined by dots. Where one is missing, an empty tree.
    pub fn at(&self, path: &str) -> &Tree<'a> {
        path.split('.').fold(self, |tree, key| tree.children.iter().find(|child| child.key == key).unwrap_or(&ABSENT))
    }

    pub fn exists(&self) -> bool {
        self.line > 0
    }

    pub fn text(&self) -> Option<&str> {
        self.scalar.as_deref().filter(|text| !matches!(*text, "" | "null" | "~"))
    }

    pub fn string(&self, path: &str) -> String {
        self.at(path).text().unwrap_or_default().to_owned()
    }

    pub fn first_text(&self, paths: &[&str]) -> Option<&str> {
        paths.iter().find_map(|path| self.at(path).text())
    }

    pub fn number(&self, path: &str) -> Option<u32> {
        self.at(path).text()?.parse().ok()
    }

    pub fn time(&self, path: &str) -> Option<Micros> {
        timestamp::leading(self.at(path).text()?.as_bytes()).map(|(stamp, _)| stamp.micros)
    }
}

struct Open<'a> {
    tree: Tree<'a>,
    is_map: bool,
    /// The key whose value comes next, and its line.
    key: Option<(Cow<'a, str>, u64)>,
}

/// The documents of a text. An alias stays unexpanded, so no input can multiply.
pub fn documents(text: &str) -> Result<Vec<Tree<'_>>, String> {
    let mut open = vec![Open { tree: Tree::default(), is_map: false, key: None }];
    for step in Parser::new_from_str(text) {
        let (event, span) = step.map_err(|error| format!("line {}: {}", error.marker().line(), error.info()))?;
        let empty = Tree { line: span.start.line() as u64, ..Tree::default() };
        let complete = match event {
            Event::MappingStart(..) | Event::SequenceStart(..) if open.len() > DEEPEST_NESTING => {
                return Err(format!("line {}: it nests over {DEEPEST_NESTING} deep", empty.line));
            }
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                open.push(Open { tree: empty, is_map: matches!(event, Event::MappingStart(..)), key: None });
                None
            }
            Event::MappingEnd | Event::SequenceEnd => open.pop().map(|closed| closed.tree),
            Event::Scalar(text, ..) => Some(Tree { scalar: Some(text), ..empty }),
            Event::Alias(_) => Some(empty),
            _ => None,
        };
        if let Some((tree, parent)) = complete.zip(open.last_mut()) {
            parent.add(tree);
        }
    }
    Ok(open.pop().map(|top| top.tree.children).unwrap_or_default())
}

impl<'a> Open<'a> {
    fn add(&mut self, tree: Tree<'a>) {
        match self.key.take() {
            Some((key, _)) if UNREAD_KEYS.contains(&&*key) => {}
            Some((key, line)) => self.tree.children.push(Tree { key, line, ..tree }),
            None if self.is_map => self.key = Some((tree.scalar.unwrap_or_default(), tree.line)),
            None => self.tree.children.push(tree),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::documents;

    #[test]
    fn yaml_and_json_give_the_same_values_with_their_lines() {
        for text in ["a:\n  b: 7\n", "{\"a\": {\n\t\"b\": 7}}"] {
            let tree = &documents(text).unwrap()[0];
            assert_eq!((tree.number("a.b"), tree.at("a.b").line, tree.at("a.c").exists()), (Some(7), 2, false));
        }
    }

    #[test]
    fn deep_nesting_is_refused_and_aliases_do_not_multiply() {
        assert!(documents(&"[".repeat(100_000)).is_err());
        assert!(documents(&"- ".repeat(100_000)).is_err());
        let bomb: String = (1..60).map(|level| format!("k{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
        let text = format!("k0: &a0 [x]\n{bomb}");
        assert!(documents(&text).unwrap()[0].at("k59").children.iter().all(|alias| alias.children.is_empty()));
    }
}
