//! The HTTP server: connections, their limits, and a shutdown that finishes open requests.

mod body;
mod crowd;
mod exchange;

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio_util::task::TaskTracker;

use crate::operations::Node;
use crowd::{Crowd, Presence};

/// Also how long an idle connection is kept, so it is longer than proxies keep theirs.
const HEADER_TIMEOUT: Duration = Duration::from_secs(125);
const MOST_HEADER_BYTES: usize = 128 << 10;
const LINGER: Duration = Duration::from_secs(2);
const TOO_MANY: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

struct Server {
    node: Arc<Node>,
    /// Each request goes to the router of the config that is in force then.
    router: watch::Receiver<Router>,
    /// In bytes.
    room_for_bodies: Arc<Semaphore>,
}

pub async fn serve(
    listener: TcpListener,
    node: Arc<Node>,
    router: watch::Receiver<Router>,
    tasks: TaskTracker,
) {
    let crowd = Crowd::new();
    let server = Arc::new(Server {
        node,
        router,
        room_for_bodies: Arc::new(Semaphore::new(body::ROOM)),
    });
    while let Some(accepted) = server
        .node
        .shutdown
        .run_until_cancelled(listener.accept())
        .await
    {
        match accepted {
            Ok((stream, _)) => match crowd.admit().await {
                Some(presence) => {
                    drop(tasks.spawn(connection(stream, presence, Arc::clone(&server))))
                }
                None => {
                    server.node.metrics.answered("none", "503", Duration::ZERO);
                    turn_away(stream);
                }
            },
            Err(error) => {
                tracing::error!(%error, "Cannot accept a connection.");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// Without a wait. What has arrived is read first, or closing would reset the connection before the answer is seen.
fn turn_away(stream: TcpStream) {
    use std::io::{Read, Write};
    if let Ok(mut stream) = stream.into_std() {
        let _ = stream.read(&mut [0; 16 << 10]);
        let _ = stream.write(TOO_MANY);
    }
}

async fn connection(mut stream: TcpStream, presence: Presence, server: Arc<Server>) {
    let _ = stream.set_nodelay(true);
    let shutdown = server.node.shutdown.child_token();
    let converse = async {
        let service = service_fn(|request| {
            exchange::answer(&server, &presence.idleness, request).map(Ok::<_, Infallible>)
        });
        {
            let mut requests = pin!(
                http1::Builder::new()
                    .timer(TokioTimer::new())
                    .header_read_timeout(HEADER_TIMEOUT)
                    .max_buf_size(MOST_HEADER_BYTES)
                    .serve_connection(TokioIo::new(&mut stream), service)
            );
            if shutdown
                .run_until_cancelled(requests.as_mut())
                .await
                .is_none()
            {
                requests.as_mut().graceful_shutdown();
                tokio::select! { _ = requests => return, () = presence.idleness.lasts(LINGER) => return }
            }
        }
        // Closing on a client that is still sending resets the connection, and it would never read
        // why its request was refused.
        let _ = stream.shutdown().await;
        let _ = tokio::time::timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink()))
            .await;
    };
    server.node.metrics.connections.inc();
    presence.dismissal.run_until_cancelled(converse).await;
    server.node.metrics.connections.dec();
}
