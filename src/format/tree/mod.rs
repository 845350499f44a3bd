//! YAML and JSON as a tree that remembers its lines.

mod json;
mod node;
mod printed;
mod yaml;

pub use node::{Fault, Tree};

/// The documents of a text, as far as it can be read.
pub struct Documents<'a> {
    /// Where the text breaks off inside an item of a list, that item is left out.
    pub trees: Vec<Tree<'a>>,
    pub fault: Option<Fault>,
}

pub fn documents(text: &str) -> Documents<'_> {
    if let Some(trees) = printed::read(text) {
        return Documents { trees, fault: None };
    }
    let mut trees = Vec::new();
    let is_json = crate::base::text::regex!(r#"\A\s*(?:\[\s*)?\{\s*""#).is_match(text);
    let outcome = if is_json { json::read(text, &mut trees) } else { yaml::read(text, &mut trees) };
    if outcome.is_err() && !trees.last_mut().is_some_and(drop_open_item) {
        trees.pop_if(|last| !last.is_whole);
    }
    Documents { trees, fault: outcome.err() }
}

/// Returns whether the document is a list.
fn drop_open_item(document: &mut Tree) -> bool {
    let is_bare_list = document.children.first().is_some_and(|first| first.key.is_empty());
    let items =
        if is_bare_list { Some(document) } else { document.children.iter_mut().find(|child| child.key == "items") };
    items.map(|items| items.children.pop_if(|item| !item.is_whole)).is_some()
}

#[cfg(test)]
mod tests {
    use super::documents;

    #[test]
    fn yaml_and_json_give_the_same_values_with_their_lines() {
        for text in ["a:\n  b: 7\n", "{\"a\": {\n\t\"b\": 7}}"] {
            let tree = &documents(text).trees[0];
            assert_eq!((tree.number("a.b"), tree.at("a.b").line, tree.at("a.c").exists()), (Some(7), 2, false));
        }
    }

    #[test]
    fn json_may_hold_surrogate_pairs_and_follow_other_json() {
        let trees = documents("{\"a\": \"\\ud83d\\ude80\"}\n{\"a\": true}").trees;
        assert_eq!(
            (trees[0].at("a").text(), trees[1].at("a").text(), trees[1].at("a").line),
            (Some("🚀"), Some("true"), 2)
        );
    }

    #[test]
    fn a_list_that_is_cut_short_gives_its_whole_items() {
        for text in ["items:\n- a: 1\n- a: 2\n- a: 3\n  b: \"x", r#"{"items": [{"a": 1}, {"a": 2}, {"a": 3, "b": "x"#] {
            let read = documents(text);
            let items: Vec<_> = read.trees[0].at("items").children.iter().map(|item| item.number("a")).collect();
            assert_eq!((items, read.fault.is_some()), (vec![Some(1), Some(2)], true), "{text}");
        }
    }

    #[test]
    fn deep_nesting_is_refused_and_aliases_do_not_multiply() {
        for text in ["[".repeat(100_000), "- ".repeat(100_000), "{\"a\":".repeat(100_000)] {
            assert!(documents(&text).fault.is_some());
        }
        let bomb: String = (1..60).map(|level| format!("k{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
        let text = format!("k0: &a0 [x]\n{bomb}");
        assert!(documents(&text).trees[0].at("k59").children.iter().all(|alias| alias.children.is_empty()));
    }
}
