//! What happens around every handler: guards, reading the body, logging and sending the reply.

use std::io::{self, Read, Write};
use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, HttpBody};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Response, StatusCode};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use futures_util::{StreamExt, stream};
use tokio::task::spawn_blocking;
use widerow_core::limits::MAX_REQUEST;
use widerow_core::{Call, Cancel, Error, ErrorKind};
use widerow_thrift::gateway::browser_refusal;

use crate::failure::{Answer, Failure};
use crate::reply::{Pages, Payload, Reply};
use crate::request::{Request, header_text, weighted};
use crate::server::{Ends, Shared};

pub type Handler = fn(&Request) -> Answer<Reply>;

/// Smaller replies are not worth compressing.
const GZIP_FROM: usize = 1 << 10;
/// A browser that is shown a stored value must neither run it nor hand it to another site.
const DEFAULT_HEADERS: [(&str, &str); 5] = [
    ("cache-control", "no-cache"),
    ("content-security-policy", "default-src 'none'; sandbox"),
    ("cross-origin-resource-policy", "same-origin"),
    ("vary", "Accept, Accept-Encoding"),
    ("x-content-type-options", "nosniff"),
];

/// Stops a request's calls once its client has left or its reply has been sent.
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

pub async fn exchange(
    shared: Arc<Shared>,
    request: axum::http::Request<Body>,
    handler: Handler,
) -> Response<Body> {
    let (head, body) = request.into_parts();
    let (started, method, slow) = (Instant::now(), head.method.clone(), shared.options.slow_call);
    let ends = head.extensions.get::<Ends>().copied();
    let alive = CancelOnDrop(Cancel::default());
    let answered = async {
        let ends = ends.ok_or_else(|| internal("the request came on no connection"))?;
        refuse_other_sites(&head, ends)?;
        let call = call_for(&shared, &head, alive.0.clone())?;
        let body = read_body(body, shared.options.request_timeout).await?;
        let work = move || {
            let body = inflate(&head, body)?;
            let request = Request::new(shared, head, ends.local, call, body);
            deflate(&request, handler(&request)?)
        };
        spawn_blocking(work).await.map_err(|_| internal("the request's handler failed"))?
    };
    let mut reply = answered.await.unwrap_or_else(Failure::into_reply);
    for (name, value) in DEFAULT_HEADERS {
        reply.0.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    // Paths, queries and the messages of bad requests may hold stored data, so none is logged.
    let (status, took) = (reply.0.status().as_u16(), started.elapsed());
    match ends.map(|ends| ends.peer) {
        Some(peer) if took >= slow => {
            tracing::info!("{method} from {peer}: {status} in {took:.1?}")
        }
        Some(peer) => tracing::debug!("{method} from {peer}: {status} in {took:.1?}"),
        None => {}
    }
    reply.0.map(|payload| match payload {
        Payload::Whole(bytes) => Body::from(bytes),
        Payload::Paged(pages) => stream_pages(pages, alive),
    })
}

/// The one place that decides on whose behalf a request runs.
fn call_for(shared: &Shared, _head: &Parts, cancel: Cancel) -> Answer<Call> {
    Ok(Call { caller: None, durability: shared.options.durability, cancel: Some(cancel) })
}

fn refuse_other_sites(head: &Parts, ends: Ends) -> Answer<()> {
    let header = |name| header_text(head, name);
    let refusal = browser_refusal(ends.local.ip(), header("host"), header("origin").is_some());
    // An image or a frame sends no Origin. A link from elsewhere may open only the status page.
    let from_elsewhere = matches!(header("sec-fetch-site"), Some("cross-site" | "same-site"));
    let link_to_page = matches!(head.uri.path(), "/" | "/ui" | "/ui/")
        && header("sec-fetch-dest") == Some("document");
    let embedded = (from_elsewhere && !link_to_page).then_some("another site sent this request");
    refusal.or(embedded).map_or(Ok(()), |why| {
        tracing::warn!("refused an HTTP request from {}: {why}", ends.peer);
        Err(Failure::new(StatusCode::FORBIDDEN, why))
    })
}

async fn read_body(body: Body, patience: Duration) -> Answer<Vec<u8>> {
    if body.size_hint().lower() > MAX_REQUEST as u64 {
        return Err(too_large());
    }
    let (mut chunks, mut whole) = (body.into_data_stream(), Vec::new());
    let silent = |_| Failure::new(StatusCode::REQUEST_TIMEOUT, "the body stopped arriving");
    while let Some(chunk) = tokio::time::timeout(patience, chunks.next()).await.map_err(silent)? {
        let chunk =
            chunk.map_err(|error| Failure::bad(format!("cannot read the body: {error}")))?;
        if whole.len() + chunk.len() > MAX_REQUEST {
            return Err(too_large());
        }
        whole.extend_from_slice(&chunk);
    }
    Ok(whole)
}

fn inflate(head: &Parts, body: Vec<u8>) -> Answer<Vec<u8>> {
    match header_text(head, "content-encoding").map(str::to_ascii_lowercase).as_deref() {
        _ if body.is_empty() => Ok(body),
        None | Some("identity") => Ok(body),
        Some("gzip" | "x-gzip") => {
            let mut whole = Vec::new();
            let mut bounded = MultiGzDecoder::new(&body[..]).take(MAX_REQUEST as u64 + 1);
            match bounded.read_to_end(&mut whole) {
                Ok(size) if size > MAX_REQUEST => Err(too_large()),
                Ok(_) => Ok(whole),
                Err(error) => Err(Failure::bad(format!("the body is not gzip: {error}"))),
            }
        }
        Some(_) => Err(Failure::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "the only Content-Encoding understood is gzip",
        )),
    }
}

fn deflate(request: &Request, mut reply: Reply) -> Answer<Reply> {
    let codings = weighted(request.header("accept-encoding").unwrap_or_default());
    let small = matches!(reply.0.body(), Payload::Whole(bytes) if bytes.len() < GZIP_FROM);
    if small || !codings.iter().any(|coding| coding == "gzip") {
        return Ok(reply);
    }
    let failed = |error| Error::io("compress the reply", error);
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    *reply.0.body_mut() = match mem::take(reply.0.body_mut()) {
        Payload::Whole(bytes) => {
            Payload::Whole(gzip.write_all(&bytes).and_then(|()| gzip.finish()).map_err(failed)?)
        }
        Payload::Paged(pages) => {
            let then_the_end = pages.map(Some).chain([None]);
            Payload::Paged(Box::new(then_the_end.map(move |page| {
                let written = match page {
                    Some(page) => gzip.write_all(&page?).and_then(|()| gzip.flush()),
                    None => gzip.try_finish(),
                };
                written.map(|()| mem::take(gzip.get_mut())).map_err(failed)
            })))
        }
    };
    Ok(reply.header("content-encoding", "gzip"))
}

/// Makes each page only when the client has taken the last. An error breaks the connection, so
/// that a reply cut short never looks complete.
fn stream_pages(pages: Pages, alive: CancelOnDrop) -> Body {
    Body::from_stream(stream::try_unfold((pages, alive), |(mut pages, alive)| async {
        let (page, pages) = spawn_blocking(|| (pages.next(), pages)).await?;
        let page = page.transpose().map_err(|error| {
            tracing::warn!("broke off a reply: {}", error.kind().name());
            io::Error::other(error)
        })?;
        io::Result::Ok(page.map(|page| (page, (pages, alive))))
    }))
}

fn too_large() -> Failure {
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is past the limit of 256 MiB; split it")
}

fn internal(message: &str) -> Failure {
    Error::new(ErrorKind::Internal, message).into()
}
