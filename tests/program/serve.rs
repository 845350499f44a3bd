use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use crate::support::*;

pub struct Serving {
    child: Child,
    pub address: String,
}

impl Serving {
    pub fn start(desk: &Desk, bundle: &str) -> Self {
        let mut serving =
            Self { child: desk.command(PROGRAM).args(["serve", bundle]).spawn().unwrap(), address: String::new() };
        serving.address = BufReader::new(serving.child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        serving
    }

    /// The body of the reply to `target`, which ends in its parameters or in `?`.
    pub fn get(&self, target: &str) -> String {
        let (host, token) = self.address.trim_start_matches("http://").split_once("/?").unwrap();
        let (mut stream, mut reply) = (TcpStream::connect(host).unwrap(), String::new());
        write!(stream, "GET {target}&{token} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        reply.split_once("\r\n\r\n").unwrap().1.to_owned()
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn it_checks_token_and_host_and_bounds_each_reply() {
    let desk = Desk::new();
    let serving = Serving::start(
        desk.file("a.log", oslo("09:00:00.000", "INFO", "password=hunter2") + &numbered_log(3_000)),
        "a.log",
    );
    let (host, token) = serving.address.trim_start_matches("http://").split_once("/?").unwrap();
    assert!(host.starts_with("127.0.0.1:"));
    let get = |target: &str, host_header: &str| {
        let (mut stream, mut reply) = (TcpStream::connect(host).unwrap(), String::new());
        write!(stream, "GET {target} HTTP/1.1\r\nHost: {host_header}\r\nConnection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut reply).map(|_| reply).unwrap()
    };
    for (target, host_header) in
        [("/".to_owned(), host), ("/api/records?token=0".to_owned(), host), (format!("/?{token}"), "elsewhere.example")]
    {
        assert!(get(&target, host_header).starts_with("HTTP/1.1 403"), "{target}");
    }
    let reply = get(&format!("/api/records?{token}"), host);
    let body: serde_json::Value = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap();
    assert_eq!((body["records"].as_array().unwrap().len(), &body["more"]), (1_000, &true.into()));
    assert!(reply.contains("password=[redacted]") && !reply.contains("hunter2"));
}
