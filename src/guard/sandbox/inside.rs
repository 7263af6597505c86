//! The first process in a sandbox. Clients want ports, so it puts one in front of each socket.

use std::ffi::OsString;
use std::net::Ipv4Addr;
use std::path::Path;

use anyhow::Context;
use tokio::net::{TcpListener, UnixStream};

use super::{GATEWAY, OWN, PROXY, proxy, status_code};

pub async fn run(command: &[OsString]) -> anyhow::Result<u8> {
    anyhow::ensure!(super::is_around_us(), "only `pubgate run` starts this");
    for (name, port) in [GATEWAY, PROXY] {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        tokio::spawn(async move {
            loop {
                if let Ok((client, _)) = listener.accept().await {
                    tokio::spawn(async move {
                        proxy::join(
                            &mut UnixStream::connect(Path::new(OWN).join(name)).await?,
                            client,
                        )
                        .await
                    });
                }
            }
        });
    }
    let (program, arguments) = command.split_first().context("there is no command")?;
    let status = tokio::process::Command::new(program)
        .args(arguments)
        .status()
        .await;
    Ok(status_code(status.with_context(|| format!("cannot start {} in the sandbox; if it lies outside /usr and the workspace, grant its folder in `run.read`", program.display()))?))
}
