//! The addresses in a message, a setting or a command line.

use crate::base::text::regex;
use crate::model::wire::Endpoint;

/// Each endpoint that a text may be calling. The near end of a connection and a server's client are left out.
pub fn called(text: &str) -> impl Iterator<Item = Endpoint> {
    let address = regex!(
        r#"(?x-u)
          (?:[a-z]+://)?unix:(?://)?(?<socket>/[\w./-]+)
        | (?:lookup\ |resolve\ '|host\ name\ "|server\ (?:on|at)\ ['"]|host=['"]?)(?<host>[a-z0-9][\w.-]*\w)
            (?:(?::|',\ port=|"(?:\ \([\d.]+\))?,\ port\ |\ port=)(?<its_port>\d{2,5}))?
        | (?<scheme>[a-z][a-z0-9+]*)://(?:[!-.0-?A-~]*@)?(?<in_url>[a-z0-9][\w.-]*\w|\[[0-9a-f:]+\])(?::(?<url_port>\d{2,5}))?
        | (?<ip>\b\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7}\])(?::(?<port>\d{2,5}))?
        | \b(?<name>[a-z][a-z0-9.-]*[a-z0-9]):(?<name_port>\d{2,5})\b"#
    );
    address.captures_iter(text).filter_map(|found| {
        let first = |names: &[&str]| names.iter().find_map(|name| found.name(name));
        let (host, whole) = (first(&["socket", "host", "in_url", "ip", "name"])?, found.get_match());
        let (before, after) = (&text[..whole.start()], &text[whole.end()..]);
        let is_callers =
            after.trim_start().starts_with("->") || regex!(r"(?i-u)(?:client:?|from|SRC=) ?$").is_match(end_of(before));
        let is_manual = found.name("url_port").is_none()
            && regex!(r"(?i-u)(?:at:|see|visit|try|refer to|information:?) $").is_match(end_of(before));
        let is_device = host.as_str().bytes().all(|byte| byte.is_ascii_digit());
        // Go writes `lookup NAME on SERVER` or `lookup NAME: ERROR`.
        let is_prose = whole.as_str().starts_with("lookup ")
            && after.starts_with(' ')
            && !after.starts_with(" on ")
            && !host.as_str().contains('.');
        let is_no_address = is_manual
            || is_prose
            || is_device
            || found.name("name").is_some() && is_look_alike(host.as_str(), before, after);
        let port = first(&["its_port", "url_port", "port", "name_port"]).and_then(|port| port.as_str().parse().ok());
        let is_unreached = before.ends_with("reply from ");
        (!is_no_address && (!is_callers || is_unreached))
            .then(|| Endpoint::new(host.as_str(), port.or_else(|| default_port(found.name("scheme")?.as_str()))))
    })
}

fn end_of(text: &str) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(16))..]
}

/// `server.go:210`, `size:512`, the kernel's `task NAME:PID` and oslo's `PROGRAM:PID:UUID` have the shape of an address too.
fn is_look_alike(host: &str, before: &str, after: &str) -> bool {
    let is_source_line = before.ends_with('/')
        || regex!(r"\.(?:go|py|cc?|cpp|java|js|rs|sh|conf|cfg|ini|ya?ml|json|toml)$").is_match(host);
    let is_introduced =
        ["tcp ", "tcp(", "=", "\"", "'", "@", "to ", "on ", ","].iter().any(|mark| before.ends_with(mark));
    let is_connection_name = matches!(after.as_bytes(), [b':', next, ..] if next.is_ascii_hexdigit());
    is_source_line
        || is_connection_name
        || before.ends_with("task ")
        || !host.contains(['.', '-']) && !is_introduced && !before.is_empty()
}

fn default_port(scheme: &str) -> Option<u16> {
    Some(match scheme.split('+').next()? {
        "http" => 80,
        "https" => 443,
        "mysql" => 3306,
        "postgresql" | "postgres" => 5432,
        "rabbit" | "amqp" => 5672,
        "redis" => 6379,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_far_end_of_a_call_counts() {
        for (text, expected) in [
            ("server.go:210 dial tcp 10.0.0.7:5672: refused", &["10.0.0.7:5672"][..]),
            ("read udp 10.244.2.14:38249->10.96.0.10:53: i/o timeout", &["10.96.0.10:53"]),
            ("dial tcp [fd00:0::7]:2379: refused", &["[fd00::7]:2379"]),
            ("HTTPConnectionPool(host='api.shop', port=8080): gave up", &["api.shop:8080"]),
            ("mysql+pymysql://ann:hunter2@db.example/shop", &["db.example:3306"]),
            ("timed out, client: 10.0.0.9, upstream: \"http://unix:/run/a.sock\"", &["/run/a.sock"]),
            ("-device vfio-pci,host=0000:3b:00.0", &[]),
            ("INFO: task mkfs.xfs:4410 blocked", &[]),
            ("closing (web-worker:309:79a125fe) size:512", &[]),
        ] {
            assert_eq!(super::called(text).map(|found| found.to_string()).collect::<Vec<_>>(), expected, "{text}");
        }
    }
}
