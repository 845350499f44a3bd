//! The page in real Chromium.

use std::ffi::OsStr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use headless_chrome::protocol::cdp::Network;
use headless_chrome::protocol::cdp::types::Event;
use headless_chrome::{Browser, LaunchOptions, Tab};

use crate::serve::Serving;
use crate::support::*;

struct Page {
    tab: Arc<Tab>,
    /// Console messages, exceptions, and requests for anything but the page's own address.
    troubles: Arc<Mutex<Vec<String>>>,
    _browser: Browser,
}

impl Page {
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
            .sandbox(desk.shell("id -u").out != "0\n");
        options
            .window_size(Some((1366, 900)))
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
        let page = Self { tab, troubles, _browser: browser };
        page.until("document.body?.dataset.ready === 'true'");
        Some(page)
    }

    fn of_report(desk: &Desk, bundle: &str, fragment: &str) -> Option<Self> {
        assert_eq!(desk.run(&["report", bundle]).status, 0);
        Self::open(desk, &format!("file://{}{fragment}", desk.path("timeline.html").display()))
    }

    /// `$` selects an element, and `view` holds the fragment.
    fn value(&self, script: &str) -> serde_json::Value {
        let script = format!(
            "(($, view) => {script})((selector) => document.querySelector(selector), new URLSearchParams(location.hash.slice(1)))"
        );
        self.tab.evaluate(&script, false).ok().and_then(|result| result.value).unwrap_or_default()
    }

    #[track_caller]
    fn until(&self, condition: &str) {
        let start = Instant::now();
        while self.value(condition) != true {
            assert!(
                start.elapsed() < Duration::from_secs(60),
                "never true: {condition}\n{:?}",
                self.troubles.lock().unwrap()
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn close(self) {
        assert_eq!(*self.troubles.lock().unwrap(), Vec::<String>::new());
    }
}

fn explore(page: Page) {
    page.tab.press_key("0").unwrap();
    page.until("view.get('to') - view.get('from') > 200e6");
    page.tab.press_key("w").unwrap();
    page.until("view.get('to') - view.get('from') < 150e6");
    page.tab.press_key("0").unwrap();
    page.value("($('#search').value = 'Signature did not match', $('#search').dispatchEvent(new Event('input')))");
    // Barbican logged eleven such tracebacks.
    page.until("$('#summary b').textContent === '11 records'");
    page.value(
        "[...document.querySelectorAll('.record')].find((row) => row.textContent.includes('09:47:48.392')).click()",
    );
    page.until("$('#detail').textContent.includes('barbican-api.log:')");
    page.value("document.querySelectorAll('[data-trace]')[2].click()");
    page.until("!$('#waterfall').hidden && $('#waterfall').textContent.includes('inferred: ') && view.has('trace')");
    page.tab.press_key("Escape").unwrap();
    page.until("$('#waterfall').hidden");
    page.close();
}

#[test]
fn a_report_loads_zooms_filters_and_traces_without_the_network() {
    let desk = Desk::new();
    Page::of_report(&desk, MAGNUM, "").into_iter().for_each(explore);
}

#[test]
fn the_served_page_does_the_same() {
    let desk = Desk::new();
    let serving = Serving::start(&desk, MAGNUM);
    Page::open(&desk, &serving.address).into_iter().for_each(explore);
}

#[test]
fn the_fragment_restores_the_view_and_an_id_opens_its_trace() {
    let desk = Desk::new();
    let Some(page) =
        Page::of_report(&desk, MAGNUM, "#from=1798192068392000&to=1798192068393000&level=4&zone=UTC%2B05%3A30")
    else {
        return;
    };
    page.until(
        "$('.record .time').textContent === '15:17:48.392' && $('[data-incident] time').textContent.endsWith('+05:30')",
    );
    page.tab.press_key("j").unwrap();
    page.until("$('#detail .id') !== null");
    page.value("$('#detail .id').click()");
    page.until("$('#waterfall').textContent.includes('Trace of req-f01b966e')");
    page.close();
}

#[test]
fn a_saved_view_of_version_1_opens_with_its_filters_and_its_trace() {
    let desk = Desk::new();
    let range = "#from=1798192040000000&to=1798192290000000";
    let filtered =
        format!("{range}&level=4&host=juju-3f2a1c-4-lxd-2&service=barbican-api&text=Signature+did+not+match");
    let Some(page) = Page::of_report(&desk, MAGNUM, &filtered) else { return };
    page.until("$('#summary b').textContent === '11 records' && $('#search').value === 'Signature did not match'");
    page.close();
    let traced = format!("{range}&trace=req-f01b966e-c52c-4144-8862-c644099341d2");
    let Some(page) = Page::of_report(&desk, MAGNUM, &traced) else { return };
    page.until("$('#waterfall').textContent.includes('req-f01b966e') && $('.record') !== null");
    page.close();
}

#[test]
fn markup_in_logs_and_names_stays_text() {
    let hostile = "</script></title><img src=x onerror=\"document.title='owned'\"><!-- No space left on device";
    let desk = Desk::new();
    desk.file(
        "<b>/<img src=x>.log",
        oslo("10:00:00.000", "ERROR", hostile) + &oslo("10:00:01.000", "INFO", "harmless"),
    );
    desk.file("<b>/j.log", r#"{"__REALTIME_TIMESTAMP":"1717840800000000","_HOSTNAME":"<svg onload=a()>","SYSLOG_IDENTIFIER":"<img>","MESSAGE":"failed"}"#);
    let Some(page) = Page::of_report(&desk, "<b>", "#from=0&to=9e15") else { return };
    page.until("$('#rows').textContent.includes('</script></title><img')");
    page.until(
        "$('#findings').textContent.includes('<img src=x') && $('#lanes').textContent.includes('<svg onload=a()>')",
    );
    assert_eq!(page.value("document.querySelectorAll('img, [onload]').length + document.title"), "0<b> - logbraid");
    page.close();
}
