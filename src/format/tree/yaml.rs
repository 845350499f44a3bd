//! Builds the tree from YAML. An alias stays unexpanded, so no input can multiply.

use std::borrow::Cow;

use saphyr_parser::{Event, Parser};

use super::node::{DEEPEST_NESTING, Fault, Tree, UNREAD_KEYS};

struct Open<'a> {
    tree: Tree<'a>,
    is_map: bool,
    /// The key whose value comes next, and its line.
    key: Option<(Cow<'a, str>, u64)>,
}

pub fn read<'a>(text: &'a str, documents: &mut Vec<Tree<'a>>) -> Result<(), Fault> {
    let mut open = vec![Open { tree: Tree::default(), is_map: false, key: None }];
    let outcome = build(text, &mut open);
    while let Some(Open { tree, .. }) = open.pop() {
        match open.last_mut() {
            Some(parent) => parent.add(tree),
            None => *documents = tree.children,
        }
    }
    outcome
}

fn build<'a>(text: &'a str, open: &mut Vec<Open<'a>>) -> Result<(), Fault> {
    for step in Parser::new_from_str(text) {
        let (event, span) =
            step.map_err(|error| Fault { line: error.marker().line() as u64, cause: error.info().to_string() })?;
        let empty = Tree { line: span.start.line() as u64, ..Tree::default() };
        let complete = match event {
            Event::MappingStart(..) | Event::SequenceStart(..) if open.len() > DEEPEST_NESTING => {
                return Err(Fault { line: empty.line, cause: format!("it nests over {DEEPEST_NESTING} deep") });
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
            parent.add(Tree { is_whole: true, ..tree });
        }
    }
    Ok(())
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
