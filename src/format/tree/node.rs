//! One value of a document, with all that stands below it.

use std::borrow::Cow;

use crate::base::stamp::Micros;
use crate::format::timestamp;

/// The bulk of a manifest, which says nothing about health.
pub(super) const UNREAD_KEYS: [&str; 3] = ["managedFields", "openAPIV3Schema", "images"];

/// Real resources nest a dozen deep, and schemas some forty.
pub(super) const DEEPEST_NESTING: usize = 128;

#[derive(Default)]
pub struct Tree<'a> {
    /// Counted from 1.
    pub line: u64,
    /// Empty in a list.
    pub key: Cow<'a, str>,
    pub(super) scalar: Option<Cow<'a, str>>,
    /// False where the text breaks off inside it.
    pub(super) is_whole: bool,
    pub children: Vec<Tree<'a>>,
}

static ABSENT: Tree<'static> =
    Tree { line: 0, key: Cow::Borrowed(""), scalar: None, is_whole: true, children: Vec::new() };

impl<'a> Tree<'a> {
    /// What stands below these keys, joined by dots. Where one is missing, an empty tree.
    pub fn at(&self, path: &str) -> &Tree<'a> {
        path.as_bytes().split(|&byte| byte == b'.').fold(self, Self::child_by_bytes)
    }

    /// The same for one key, which may hold dots. Go takes keys in any case, and some versions of kubectl write capitals.
    pub fn child(&self, key: &str) -> &Tree<'a> {
        self.child_by_bytes(key.as_bytes())
    }

    fn child_by_bytes(&self, key: &[u8]) -> &Tree<'a> {
        let is_it = |own: &[u8]| own.len() == key.len() && (own == key || own.eq_ignore_ascii_case(key));
        self.children.iter().find(|child| is_it(child.key.as_bytes())).unwrap_or(&ABSENT)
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

/// Where and why reading stopped.
pub struct Fault {
    pub line: u64,
    pub cause: String,
}
