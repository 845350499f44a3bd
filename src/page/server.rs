//! Serves the page on loopback, and its records from the index.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::Router;
use axum::extract::{Query as Parameters, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{data, selection};
use crate::error::{Error, Result};
use crate::extract::signature;
use crate::level::Level;
use crate::limits::MIB;
use crate::query::pattern::Pattern;
use crate::query::{Event, Filter, Globs, Query, Span, glob};
use crate::stamp::Micros;
use crate::view::View;

const RECORDS_PER_REPLY: usize = 1_000;
const REPLY_BYTES: usize = 4 * MIB;

pub struct Server {
    listener: TcpListener,
    port: u16,
    token: String,
}

struct Served {
    html: String,
    view: View<'static>,
    filter: Filter,
    port: u16,
    token: String,
}

#[derive(Deserialize)]
struct RecordsWanted {
    from: Option<Micros>,
    to: Option<Micros>,
    level: Option<usize>,
    host: Option<String>,
    service: Option<String>,
    text: Option<String>,
    signature: Option<String>,
    /// How many records at exactly `from` the page has already.
    #[serde(default)]
    skip: usize,
}

#[derive(Deserialize)]
struct TraceWanted {
    id: String,
}

impl Server {
    pub fn bind(port: u16) -> Result<Self> {
        let failed = |error| Error::message(format!("cannot listen on port {port}: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failed)?;
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| Error::message(format!("cannot make a token: {error}")))?;
        Ok(Self {
            port: listener.local_addr().map_err(failed)?.port(),
            listener,
            token: format!("{:032x}", u128::from_le_bytes(random)),
        })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    pub fn run(self, html: String, view: View<'static>, filter: Filter) -> Result<()> {
        let served = Arc::new(Served { html, view, filter, port: self.port, token: self.token });
        let routes = Router::new()
            .route("/", get(|State(served): State<Arc<Served>>| async move { Html(served.html.clone()) }))
            .route(
                "/api/records",
                get(|State(served), Parameters(wanted)| answer(served, move |served| served.records(&wanted))),
            )
            .route(
                "/api/trace",
                get(|State(served), Parameters(wanted): Parameters<TraceWanted>| {
                    answer(served, move |served| served.trace(&wanted.id))
                }),
            )
            .layer(middleware::from_fn_with_state(served.clone(), guard))
            .with_state(served);
        let serve = async {
            self.listener.set_nonblocking(true)?;
            axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes).await
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(4).build();
        runtime
            .and_then(|runtime| runtime.block_on(serve))
            .map_err(|error| Error::message(format!("the server stopped: {error}")))
    }
}

/// The token keeps out other users of this machine. The Host check keeps out a web site whose name was made to
/// resolve to 127.0.0.1.
async fn guard(State(served): State<Arc<Served>>, request: Request, next: Next) -> Response {
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let is_local = ["127.0.0.1", "localhost"].iter().any(|name| host == format!("{name}:{}", served.port));
    let token = request.uri().query().unwrap_or_default().split('&').find_map(|pair| pair.strip_prefix("token="));
    // Comparing hashes takes a time that says nothing about the token.
    let has_token = token.is_some_and(|token| Sha256::digest(token) == Sha256::digest(&served.token));
    let mut response = if is_local && has_token {
        next.run(request).await
    } else {
        (StatusCode::FORBIDDEN, "Open the address that logbraid printed.\n").into_response()
    };
    for (name, value) in [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn answer(served: Arc<Served>, work: impl FnOnce(&Served) -> Result<Value> + Send + 'static) -> Response {
    match tokio::task::spawn_blocking(move || work(&served)).await {
        Ok(Ok(value)) => ([(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response(),
        Ok(Err(error)) => (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

impl Served {
    fn records(&self, wanted: &RecordsWanted) -> Result<Value> {
        let span = Span { first: wanted.from.unwrap_or(Micros::MIN / 2), last: wanted.to.unwrap_or(Micros::MAX / 2) };
        let mut filter = self.filter.within(span);
        filter.level =
            filter.level.max(wanted.level.filter(|&level| level > 0).and_then(|level| Level::ALL.get(level).copied()));
        filter.level = filter.level.max(wanted.signature.as_ref().map(|_| Level::Warn));
        for (globs, name) in [(&mut filter.hosts, &wanted.host), (&mut filter.services, &wanted.service)] {
            if let Some(name) = name {
                *globs = Globs(vec![glob(&globset::escape(name)).map_err(Error::message)?]);
            }
        }
        let pattern = wanted.text.as_deref().map(Pattern::literal).transpose()?;
        let query =
            Query { matcher: pattern.as_ref().map(|pattern| pattern as _), ..Query::new(self.view.catalog, &filter) };
        let has_signature = |event: &Event, id: &str| {
            format!("{:016x}", event.with_record(|record| signature::of(record, &mut Vec::new()))) == id
        };
        let is_wanted = |event: &Event| {
            let source = self.view.catalog.source(event.source);
            self.filter.admits_event(source, event)
                && wanted.signature.as_ref().is_none_or(|id| has_signature(event, id))
        };
        let events = query.events()?.filter(|event| event.as_ref().map_or(true, is_wanted)).skip(wanted.skip);
        self.reply(events)
    }

    fn trace(&self, id: &str) -> Result<Value> {
        let (traced, events) = selection::traced(&self.view, &self.filter, id, RECORDS_PER_REPLY + 1)?;
        let mut reply = self.reply(events.into_iter().map(Ok))?;
        reply["trace"] = data::trace(&self.view, &traced);
        Ok(reply)
    }

    fn reply(&self, events: impl Iterator<Item = Result<Event>>) -> Result<Value> {
        let (mut events, mut taken, mut bytes) = (events.peekable(), Vec::new(), 0);
        while let Some(event) =
            events.next_if(|_| taken.len() < RECORDS_PER_REPLY && bytes < REPLY_BYTES).transpose()?
        {
            bytes += event.text.len().min(data::RECORD_CHARACTERS);
            taken.push(event);
        }
        let records: Vec<_> = taken.iter().map(|event| data::record(&self.view, event)).collect();
        Ok(
            json!({"records": records, "sources": data::source_names(&self.view, taken.iter()), "more": events.peek().is_some()}),
        )
    }
}
