//! The HTTP proxy that lets a sandbox reach its listed hosts. It looks at a connection's first request, and then only copies bytes.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UnixListener, UnixStream};
use tokio::sync::{Semaphore, mpsc};
use url::Url;

use crate::config::Host;

const MOST_CONNECTIONS: usize = 200;
const MOST_HEAD_BYTES: usize = 64 << 10;
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) async fn each_connection<Work: Future<Output = io::Result<()>> + Send + 'static>(
    listener: UnixListener,
    handle: impl Fn(UnixStream) -> Work,
) {
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        if let Ok((stream, _)) = listener.accept().await {
            let work = handle(stream);
            tokio::spawn(async move { (work.await, place).0 });
        }
    }
}

pub(super) async fn join(one: &mut UnixStream, mut other: TcpStream) -> io::Result<()> {
    other.set_nodelay(true)?;
    tokio::io::copy_bidirectional(one, &mut other)
        .await
        .map(drop)
}

pub(super) async fn serve(listener: UnixListener, hosts: Vec<Host>, refusals: mpsc::Sender<Host>) {
    each_connection(listener, |mut inner| {
        let (hosts, refusals) = (hosts.clone(), refusals.clone());
        async move {
            let Some((host, is_tunnel, first_bytes)) =
                tokio::time::timeout(PATIENCE, first_request(&mut inner)).await??
            else {
                return refuse(inner, "400 Bad Request", "This is an HTTP proxy.").await;
            };
            if !hosts.contains(&host) {
                let _ = refusals.send(host).await;
                return refuse(
                    inner,
                    "403 Forbidden",
                    "This host is not listed for this run. Publish through pubgate.",
                )
                .await;
            }
            let connect = TcpStream::connect((host.name.trim_matches(['[', ']']), host.port));
            let Ok(Ok(mut outer)) = tokio::time::timeout(PATIENCE, connect).await else {
                return refuse(inner, "502 Bad Gateway", "The host cannot be reached.").await;
            };
            if is_tunnel {
                inner.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
            }
            outer.write_all(&first_bytes).await?;
            join(&mut inner, outer).await
        }
    })
    .await;
}

/// Its host, whether it asks for a tunnel, and what to send on.
async fn first_request(inner: &mut UnixStream) -> io::Result<Option<(Host, bool, Vec<u8>)>> {
    let mut bytes = Vec::with_capacity(4096);
    while bytes.len() < MOST_HEAD_BYTES && inner.read_buf(&mut bytes).await? > 0 {
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(&bytes) {
            Ok(httparse::Status::Complete(length)) => {
                return Ok(onward(&request, &bytes[length..]));
            }
            Ok(httparse::Status::Partial) => {}
            Err(_) => break,
        }
    }
    Ok(None)
}

fn onward(request: &httparse::Request<'_, '_>, rest: &[u8]) -> Option<(Host, bool, Vec<u8>)> {
    let (method, target) = (request.method?, request.path?);
    if method == "CONNECT" {
        return Some((target.to_owned().try_into().ok()?, true, rest.to_vec()));
    }
    let url = Url::parse(target)
        .ok()
        .filter(|url| url.scheme() == "http")?;
    let (path, host) = (
        &url[url::Position::BeforePath..url::Position::AfterQuery],
        &url[url::Position::BeforeHost..url::Position::AfterPort],
    );
    // The client would otherwise send its next request here, whatever its host.
    let mut head =
        format!("{method} {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n").into_bytes();
    for header in request.headers.iter().filter(|header| {
        !["host", "connection", "proxy-connection"].contains(&header.name.to_lowercase().as_str())
    }) {
        head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
    }
    Some((Host::of(&url)?, false, [&head[..], b"\r\n", rest].concat()))
}

async fn refuse(mut inner: UnixStream, status: &str, text: &str) -> io::Result<()> {
    inner
        .write_all(
            format!(
                "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{text}\n",
                text.len() + 1
            )
            .as_bytes(),
        )
        .await
}
