//! Drives Firefox through Marionette, whose messages are JSON behind their length and a colon.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::page::{Driver, wait_for};
use crate::support::*;

const WEBDRIVER_ESCAPE: &str = "\u{e00c}";
/// Any free port, and a proxy that lets only loopback through, so that Firefox does not call home.
const PREFERENCES: &str = r#"user_pref("marionette.port", 0);
user_pref("network.proxy.type", 1);
user_pref("network.proxy.socks", "file:///nonexistent");
user_pref("network.proxy.failover_direct", false);
user_pref("network.dns.disabled", true);
"#;

pub struct Firefox {
    child: Child,
    stream: TcpStream,
}

impl Firefox {
    fn receive(&self) -> Value {
        let (mut reader, mut length) = (BufReader::new(&self.stream), Vec::new());
        reader.read_until(b':', &mut length).unwrap();
        let mut message = vec![0; String::from_utf8(length).unwrap().trim_end_matches(':').parse().unwrap()];
        reader.read_exact(&mut message).unwrap();
        serde_json::from_slice(&message).unwrap()
    }

    fn call(&self, command: &str, parameters: Value) -> Value {
        let message = json!([0, 1, command, parameters]).to_string();
        write!(&self.stream, "{}:{message}", message.len()).unwrap();
        self.receive()[3]["value"].take()
    }
}

impl Driver for Firefox {
    fn open(desk: &Desk, address: &str) -> Option<Self> {
        has("firefox-esr").then_some(())?;
        let mut command = desk.file("profile/user.js", PREFERENCES).command("firefox-esr");
        command.args(["--headless", "--marionette", "--no-remote", "--profile", "profile"]).env("HOME", desk.path(""));
        let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let port = || std::fs::read_to_string(desk.path("profile/MarionetteActivePort")).ok()?.trim().parse().ok();
        let stream = wait_for(|| TcpStream::connect(("127.0.0.1", port()?)).ok()).expect("Firefox starts");
        let firefox = Self { child, stream };
        firefox.receive();
        firefox.call("WebDriver:NewSession", json!({}));
        firefox.call("WebDriver:Navigate", json!({ "url": address }));
        firefox.evaluate("(window.troubles = [], addEventListener('error', (event) => troubles.push(event.message)))");
        Some(firefox)
    }

    fn evaluate(&self, script: &str) -> Value {
        self.call("WebDriver:ExecuteScript", json!({ "script": format!("return {script}"), "args": [] }))
    }

    fn press(&self, key: &str) {
        let key = if key == "Escape" { WEBDRIVER_ESCAPE } else { key };
        let strokes = json!([{ "type": "keyDown", "value": key }, { "type": "keyUp", "value": key }]);
        self.call(
            "WebDriver:PerformActions",
            json!({ "actions": [{ "type": "key", "id": "keys", "actions": strokes }] }),
        );
    }

    fn troubles(&self) -> Vec<String> {
        serde_json::from_value(self.evaluate("window.troubles")).unwrap()
    }
}

impl Drop for Firefox {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
