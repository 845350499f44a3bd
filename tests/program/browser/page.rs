//! A page in a browser, as a reader handles it.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::chromium::Chromium;
use crate::support::*;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub trait Driver: Sized {
    /// `None` if the browser is not installed.
    fn open(desk: &Desk, address: &str) -> Option<Self>;
    fn evaluate(&self, script: &str) -> Value;
    fn press(&self, key: &str);
    fn troubles(&self) -> Vec<String>;
}

pub struct Page<D = Chromium>(pub D);

pub fn wait_for<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let found = attempt();
        if found.is_some() || start.elapsed() > PATIENCE {
            return found;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

impl<D: Driver> Page<D> {
    pub fn open(desk: &Desk, address: &str) -> Option<Self> {
        let page = Self(D::open(desk, address)?);
        page.until("document.body?.dataset.ready === 'true'");
        Some(page)
    }

    pub fn of_report(desk: &Desk, arguments: &[&str], fragment: &str) -> Option<Self> {
        assert_eq!(desk.run(&[&["report"], arguments].concat()).status, 0);
        Self::open(desk, &format!("file://{}{fragment}", desk.path("timeline.html").display()))
    }

    /// `$` selects an element, `$$` selects all, and `view` holds the fragment.
    pub fn value(&self, script: &str) -> Value {
        let helpers = "(one) => document.querySelector(one), (all) => [...document.querySelectorAll(all)], \
            new URLSearchParams(location.hash.slice(1))";
        self.0.evaluate(&format!("(($, $$, view) => {script})({helpers})"))
    }

    pub fn text(&self, selector: &str) -> String {
        text(&self.value(&format!("$({selector:?})?.textContent")))
    }

    #[track_caller]
    pub fn until(&self, condition: &str) {
        let held = wait_for(|| (self.value(condition) == true).then_some(()));
        assert!(held.is_some(), "never true: {condition}\n{}\n{:?}", self.text("#listing"), self.0.troubles());
    }

    #[track_caller]
    pub fn until_shown(&self, selector: &str, wanted: &str) {
        self.until(&format!("$$({selector:?}).some((element) => element.textContent.includes({wanted:?}))"));
    }

    #[track_caller]
    pub fn until_counted(&self, amount: &str) {
        self.until(&format!("$('#summary b').textContent === {amount:?}"));
    }

    /// Clicks the first such element that holds the words.
    #[track_caller]
    pub fn click(&self, selector: &str, words: &str) {
        self.until(&format!(
            "$$({selector:?}).some((element) => element.textContent.includes({words:?}) && (element.click(), true))"
        ));
    }

    pub fn fill(&self, selector: &str, typed: &str) {
        self.value(&format!(
            "($({selector:?}).value = {typed:?}, ['input', 'change'].map((name) => $({selector:?}).dispatchEvent(new Event(name))))"
        ));
    }

    pub fn press(&self, key: &str) {
        self.0.press(key);
    }

    pub fn close(self) {
        assert_eq!(self.0.troubles(), Vec::<String>::new());
    }
}
