//! Drives Chromium, and notes whatever it complains of.

use std::ffi::OsStr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use headless_chrome::browser::tab::point::Point;
use headless_chrome::protocol::cdp::Network;
use headless_chrome::protocol::cdp::types::Event;
use headless_chrome::{Browser, LaunchOptions, Tab};
use serde_json::Value;

use super::page::Driver;
use crate::support::*;

pub struct Chromium {
    pub tab: Arc<Tab>,
    /// Console messages, exceptions, and requests for anything but the page's own address.
    troubles: Arc<Mutex<Vec<String>>>,
    _browser: Browser,
}

impl Chromium {
    pub fn click_at(&self, x: f64, y: f64) {
        self.tab.click_point(Point { x, y }).unwrap();
    }
}

impl Driver for Chromium {
    fn open(desk: &Desk, address: &str) -> Option<Self> {
        has("chromium").then_some(())?;
        let quiet = [
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-dev-shm-usage",
        ];
        let mut options = LaunchOptions::default_builder();
        options
            .path(Some(desk.shell("command -v chromium").out.trim().into()))
            .sandbox(desk.shell("id -u").out != "0\n")
            .window_size(Some((1280, 860)))
            .idle_browser_timeout(Duration::from_secs(300))
            .args(quiet.map(OsStr::new).into());
        let browser = Browser::new(options.build().unwrap()).unwrap();
        let (tab, troubles) = (browser.new_tab().unwrap(), Arc::new(Mutex::new(Vec::new())));
        let (noted, own) = (troubles.clone(), address.split(['?', '#']).next().unwrap().to_owned());
        let listen = move |event: &Event| match event {
            Event::NetworkRequestWillBeSent(sent)
                if sent.params.request.url.starts_with(&own) || sent.params.request.url.starts_with("data:") => {}
            Event::NetworkRequestWillBeSent(_)
            | Event::LogEntryAdded(_)
            | Event::RuntimeExceptionThrown(_)
            | Event::RuntimeConsoleAPICalled(_) => {
                noted.lock().unwrap().push(format!("{event:?}"));
            }
            _ => {}
        };
        tab.enable_log().unwrap().enable_runtime().unwrap().add_event_listener(Arc::new(listen)).unwrap();
        tab.call_method(serde_json::from_str::<Network::Enable>("{}").unwrap()).unwrap();
        tab.navigate_to(address).unwrap();
        Some(Self { tab, troubles, _browser: browser })
    }

    fn evaluate(&self, script: &str) -> Value {
        self.tab.evaluate(script, false).ok().and_then(|result| result.value).unwrap_or_default()
    }

    fn press(&self, key: &str) {
        self.tab.press_key(key).unwrap();
    }

    fn troubles(&self) -> Vec<String> {
        self.troubles.lock().unwrap().clone()
    }
}
