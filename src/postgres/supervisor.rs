//! Runs the private server on a thread of its own, because the signal that ends the server with
//! pubgate follows the thread that spawned it.

use std::process::Child;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::cluster::Cluster;

const CHECK_INTERVAL: Duration = Duration::from_millis(250);
/// How long the processes of an earlier server may take to leave.
const HANDOVER: Duration = Duration::from_secs(15);

pub struct Supervisor {
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Supervisor {
    pub fn start(cluster: Cluster) -> anyhow::Result<Self> {
        let (stop, stopped) = mpsc::channel();
        let (report, started) = mpsc::channel();
        let thread = std::thread::spawn(move || match start_server(&cluster) {
            Ok(server) => {
                let _ = report.send(Ok(()));
                supervise(&cluster, server, &stopped);
            }
            Err(error) => drop(report.send(Err(error))),
        });
        started.recv()??;
        Ok(Self {
            stop,
            thread: Some(thread),
        })
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn supervise(cluster: &Cluster, mut server: Child, stopped: &mpsc::Receiver<()>) {
    while stopped.recv_timeout(CHECK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        if has_exited(&mut server) {
            tracing::error!("The private database stopped. Starting it again.");
            match start_server(cluster) {
                Ok(restarted) => server = restarted,
                Err(error) => tracing::error!("{error:#}"),
            }
        }
    }
    cluster.shut_down();
    let _ = server.wait();
}

fn start_server(cluster: &Cluster) -> anyhow::Result<Child> {
    let deadline = Instant::now() + HANDOVER;
    cluster.shut_down();
    while cluster.is_listening() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(20));
    }
    loop {
        let mut server = cluster.spawn_server()?;
        match cluster.await_ready(|| has_exited(&mut server)) {
            Ok(()) => return Ok(server),
            // Postgres refuses to start while any process of an earlier server is left.
            Err(_) if cluster.has_pid_file() && Instant::now() < deadline => {
                std::thread::sleep(CHECK_INTERVAL)
            }
            Err(error) => return Err(error),
        }
    }
}

fn has_exited(server: &mut Child) -> bool {
    !matches!(server.try_wait(), Ok(None))
}
