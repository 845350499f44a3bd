//! What settings and command output say of who listens where and who calls whom. It holds no credentials.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::fact::Place;

/// A name, an IP address or the path of a socket, with a port where one is given.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Endpoint {
    pub host: String,
    pub port: Option<u16>,
}

impl Endpoint {
    pub fn new(host: &str, port: Option<u16>) -> Self {
        let host = host.trim_matches(['[', ']']);
        let host = host.strip_prefix("::ffff:").filter(|rest| rest.contains('.')).unwrap_or(host);
        let canonical = host.parse::<std::net::IpAddr>().map_or_else(|_| host.to_owned(), |ip| ip.to_string());
        Self { host: canonical, port }
    }

    /// From `HOST:PORT`, `HOST` or a socket's path. `ss` puts an interface after `%`.
    pub fn parse(text: &str) -> Self {
        let text = text.strip_prefix("unix:").unwrap_or(text);
        let split = text.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
        let (host, port) = split.map_or((text, None), |(host, port)| (host, Some(port)));
        Self::new(host.split('%').next().unwrap_or(host), port)
    }

    /// It means the machine that names it.
    pub fn is_local(&self) -> bool {
        matches!(&*self.host, "" | "*" | "localhost" | "0.0.0.0" | "::" | "::1")
            || self.host.starts_with("127.")
            || self.host.starts_with('/')
    }

    pub fn is_ip(&self) -> bool {
        self.host.parse::<std::net::IpAddr>().is_ok()
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.port {
            Some(port) if self.host.contains(':') => write!(formatter, "[{}]:{port}", self.host),
            Some(port) => write!(formatter, "{}:{port}", self.host),
            None => formatter.write_str(&self.host),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wiring {
    Listens {
        program: String,
        at: Endpoint,
    },
    Calls {
        program: String,
        at: Endpoint,
    },
    /// An application server runs with the settings under another name's folder.
    Runs {
        program: String,
        application: String,
    },
    /// A row of `ps`.
    Process {
        program: String,
    },
    /// A line of /etc/hosts.
    Names {
        name: String,
        address: String,
    },
    /// A proxy takes calls at an address for one of its pools.
    Fronts {
        pool: String,
        at: Endpoint,
    },
    /// A server of such a pool.
    Serves {
        pool: String,
        server: String,
        at: Endpoint,
    },
    /// Two juju applications.
    Relates {
        application: String,
        other: String,
    },
    /// An etcd member, with its ID in hex.
    Member {
        id: String,
        name: String,
        at: Endpoint,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wire {
    pub wiring: Wiring,
    pub at: Place,
}
