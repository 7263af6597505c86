//! The HTTP server: connections, their time limits, and a shutdown that finishes open requests.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// Also how long an idle connection is kept, so it is longer than proxies keep theirs.
const HEADER_TIMEOUT: Duration = Duration::from_secs(125);
const LINGER: Duration = Duration::from_secs(2);

pub async fn serve(
    listener: TcpListener,
    router: watch::Receiver<Router>,
    shutdown: CancellationToken,
    tasks: TaskTracker,
) {
    while let Some(accepted) = shutdown.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok((stream, _)) => {
                drop(tasks.spawn(connection(stream, router.clone(), shutdown.child_token())))
            }
            Err(error) => {
                tracing::error!(%error, "Cannot accept a connection.");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// Each request goes to the router of the config that is in force then.
async fn connection(
    mut stream: TcpStream,
    router: watch::Receiver<Router>,
    shutdown: CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    {
        let mut requests = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(HEADER_TIMEOUT)
                .serve_connection(
                    TokioIo::new(&mut stream),
                    service_fn(
                        |request| TowerToHyperService::new(router.borrow().clone()).call(request)
                    )
                )
        );
        if shutdown
            .run_until_cancelled(requests.as_mut())
            .await
            .is_none()
        {
            requests.as_mut().graceful_shutdown();
            return drop(requests.await);
        }
    }
    // Closing on a client that is still sending resets the connection, and it would never read
    // why its request was refused.
    let _ = stream.shutdown().await;
    let _ =
        tokio::time::timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}
