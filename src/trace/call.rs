//! Do two log lines tell of the same HTTP request? Each gives only bounds for when it began and ended.

use crate::base::stamp::{Micros, SECOND, Span};
use crate::base::text::{self, regex};
use crate::format::Record;

/// How far apart two programs' stamps of one moment may lie.
pub const JITTER: Micros = SECOND / 5;
/// Where a log gives only one end of a request, the other lies within this.
pub const LONGEST: Micros = 130 * SECOND;
/// The token is usually checked this quickly, before a service logs anything under the request's ID.
pub const UNLOGGED_START: Micros = 3 * SECOND;

/// An HTTP request, with the bounds that are known for when it began and ended.
#[derive(Clone)]
pub struct Call {
    pub method: String,
    pub path: String,
    pub status: Option<u16>,
    pub start: Span,
    pub end: Span,
    /// When a service first logged something about it.
    pub first_logged: Option<Micros>,
    /// A web server or proxy logged it.
    pub is_front_end: bool,
}

fn narrowed(a: Span, b: Span) -> Span {
    if a.overlaps(b) { Span { first: a.first.max(b.first), last: a.last.min(b.last) } } else { a }
}

impl Call {
    pub fn served(record: &Record, time: Micros) -> Option<Self> {
        let request = record.head.http?;
        let stamped = Span::at(time).widened(JITTER, if time % SECOND == 0 { SECOND + JITTER } else { JITTER });
        let (shortest, longest) = request
            .seconds
            .map(|seconds| (seconds.min(1e7) * 1e6) as Micros)
            .map_or((0, LONGEST), |length| (length, length));
        let (start, end) = match request.stamped_at_start {
            true => (stamped, stamped.widened(-shortest, longest)),
            false => (stamped.widened(longest, -shortest), stamped),
        };
        let (method, path) = (text::decode(request.method).into_owned(), text::decode(request.path).into_owned());
        Some(Self {
            method,
            path,
            status: request.status,
            start,
            end,
            first_logged: None,
            is_front_end: record.is_access_line(),
        })
    }

    /// From keystoneauth's `GET call to SERVICE for URL used request id ID`, written when the answer came.
    pub fn made(record: &Record, time: Micros) -> Option<Self> {
        let line = text::decode(record.lines[0]);
        let found = regex!(r"^([A-Z]+) call to (?:[!-~]+ for )?https?://[!-.0-~]+([!-~]*) ").captures(&line)?;
        let end = Span::at(time).widened(JITTER, JITTER);
        Some(Self {
            method: found[1].to_owned(),
            path: found[2].to_owned(),
            status: None,
            start: end.widened(LONGEST, 0),
            end,
            first_logged: None,
            is_front_end: false,
        })
    }

    pub fn known_start(&self) -> Option<Micros> {
        (self.start.length() <= SECOND + 2 * JITTER).then_some(self.start.first + JITTER)
    }

    /// With the knowledge that a service first logged something about it at `first`.
    pub fn begun_by(&self, first: Micros) -> Self {
        Self {
            start: narrowed(self.start, Span::at(first).widened(LONGEST, JITTER)),
            first_logged: Some(first),
            ..self.clone()
        }
    }

    /// Where no line says how long the request took, one that lies close to what is known of it is far likelier.
    pub fn is_near(&self, time: Micros) -> bool {
        (time - self.first_logged.unwrap_or(self.end.first)).abs() <= UNLOGGED_START
    }

    pub fn narrowed_by(self, other: &Self) -> Self {
        Self {
            start: narrowed(self.start, other.start),
            end: narrowed(self.end, other.end),
            status: self.status.or(other.status),
            ..self
        }
    }

    /// A proxy may strip a prefix such as `/identity`, and not every log keeps the query.
    pub fn is_same_request(&self, other: &Self) -> bool {
        let both_have_queries = self.path.contains('?') && other.path.contains('?');
        let path = |call: &'_ Self| {
            call.path
                .split(|mark| mark == '?' && !both_have_queries)
                .next()
                .unwrap_or_default()
                .trim_end_matches('/')
                .to_owned()
        };
        let (a, b) = (path(self), path(other));
        let same_path = a == b || a.len().min(b.len()) > 4 && (a.ends_with(&b) || b.ends_with(&a));
        same_path && self.method == other.method && self.status.zip(other.status).is_none_or(|(a, b)| a == b)
    }

    /// Every line of the same request holds this, whatever prefix or query it has.
    pub fn last_segment(&self) -> &str {
        let path = self.path.split('?').next().unwrap_or_default();
        path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
    }

    pub fn fits(&self, other: &Self) -> bool {
        self.start.overlaps(other.start) && self.end.overlaps(other.end) && self.is_same_request(other)
    }

    pub fn extent(&self, time: Micros) -> Span {
        let end = (self.end.length() <= SECOND + 2 * JITTER).then_some(self.end.first + JITTER);
        Span { first: self.known_start().unwrap_or(time), last: end.unwrap_or(time) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::{Reading, for_each_record};

    fn call(line: &str) -> Call {
        let mut call = None;
        for_each_record(line.as_bytes(), Reading::default(), |record| {
            call = Call::served(record, record.stamp.unwrap().micros);
        });
        call.unwrap()
    }

    #[test]
    fn an_access_line_fits_a_request_by_time_method_path_and_status() {
        // It took two seconds, and so began at 10:00:03.500.
        let served = call(
            "2024-06-08 10:00:05.500 7 INFO nova.wsgi.server [-] 10.0.0.9 \"GET /v2.1/servers?a=1 HTTP/1.1\" status: 500 len: 9 time: 2.0",
        );
        for (time, request, status, fits) in [
            ("10:00:03", "GET /v2.1/servers?a=1", 500, true),
            ("10:00:03", "GET /compute/v2.1/servers?a=1", 500, true),
            ("10:00:03", "GET /v2.1/servers/", 500, true),
            ("10:00:03", "GET /v2.1/servers?a=2", 500, false),
            ("10:00:03", "PUT /v2.1/servers?a=1", 500, false),
            ("10:00:03", "GET /v2.1/servers?a=1", 200, false),
            ("10:00:05", "GET /v2.1/servers?a=1", 500, false),
            ("10:00:01", "GET /v2.1/servers?a=1", 500, false),
        ] {
            let line = format!("10.0.0.9 - - [08/Jun/2024:{time} +0000] \"{request} HTTP/1.1\" {status} 9");
            assert_eq!(served.fits(&call(&line)), fits, "{line}");
        }
    }
}
