//! How does the page reach every record? Through a server on loopback that reads them from the index.

mod listing;
mod question;
mod window;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::extract::{Query as Parameters, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use listing::{Listing, Traces};
use question::Question;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::contents::Contents;
use crate::base::error::{Error, Result};

/// A page asks for at most three things at once, and each of them uses all cores.
const ANSWERING_THREADS: usize = 4;
const REFUSAL: &str = "Open the address that logbraid printed.\n\
    To get back to a view, add the part of this address from # on to the new one.\n";

pub struct Server {
    listener: TcpListener,
    port: u16,
    token: String,
}

struct Served {
    html: String,
    contents: &'static Contents<'static>,
    traces: Traces,
    port: u16,
    token: String,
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

    pub(super) fn address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    pub(super) fn run(self, html: String, contents: &'static Contents<'static>) -> Result<()> {
        let served = Arc::new(Served { html, contents, traces: Traces::default(), port: self.port, token: self.token });
        let routes = Router::new()
            .route("/", get(|State(served): State<Arc<Served>>| async move { Html(served.html.clone()) }))
            .route("/api/records", answering(|listing| listing.records()))
            .route("/api/count", answering(|listing| listing.count()))
            .route("/api/trace", answering(|listing| listing.trace()))
            .layer(middleware::from_fn_with_state(served.clone(), guard))
            .with_state(served);
        let serve = async {
            self.listener.set_nonblocking(true)?;
            axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes).await
        };
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(ANSWERING_THREADS).build();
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
    let mut response =
        if is_local && has_token { next.run(request).await } else { (StatusCode::FORBIDDEN, REFUSAL).into_response() };
    for (name, value) in [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// A handler is dropped when its client hangs up, and this then stops the scan that it started.
struct AbandonOnDrop(Arc<AtomicBool>);

impl Drop for AbandonOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn answering(work: fn(&Listing) -> Result<Value>) -> MethodRouter<Arc<Served>> {
    get(move |State(served): State<Arc<Served>>, Parameters(question): Parameters<Question>| async move {
        let is_abandoned = Arc::new(AtomicBool::new(false));
        let _while_awaited = AbandonOnDrop(is_abandoned.clone());
        let answer = move || work(&Listing::new(served.contents, &served.traces, &question, &is_abandoned)?);
        match tokio::task::spawn_blocking(answer).await {
            Ok(Ok(value)) => ([(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response(),
            Ok(Err(error)) => (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()).into_response(),
            Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        }
    })
}
