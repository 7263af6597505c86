//! HTTP on bare sockets, since the load shares its cores with what it measures.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use memchr::memmem::find;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

pub struct Line {
    stream: TcpStream,
    buffer: Vec<u8>,
    taken: usize,
}

impl Line {
    pub async fn to(url: &str) -> Self {
        Self::on(
            TcpStream::connect(url.trim_start_matches("http://"))
                .await
                .unwrap(),
        )
    }

    fn on(stream: TcpStream) -> Self {
        stream.set_nodelay(true).unwrap();
        Self {
            stream,
            buffer: Vec::with_capacity(16 << 10),
            taken: 0,
        }
    }

    /// `headers` each end in CRLF. Panics unless the answer is a success.
    pub async fn post(&mut self, path: &str, headers: &str, body: &str) -> &[u8] {
        let request = format!(
            "POST {path} HTTP/1.1\r\nhost: 127.0.0.1\r\n{headers}content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        self.stream.write_all(request.as_bytes()).await.unwrap();
        let answer = self.next_message().await.expect("the gateway answers");
        assert!(
            answer.starts_with(b"HTTP/1.1 20"),
            "{}",
            String::from_utf8_lossy(answer)
        );
        answer
    }

    async fn next_message(&mut self) -> Option<&[u8]> {
        self.buffer.drain(..self.taken);
        loop {
            if let Some(head) = find(&self.buffer, b"\r\n\r\n") {
                self.taken =
                    head + 4 + number_after(&self.buffer[..head], b"content-length: ").unwrap_or(0);
                if self.buffer.len() >= self.taken {
                    return Some(&self.buffer[..self.taken]);
                }
            }
            self.stream
                .read_buf(&mut self.buffer)
                .await
                .ok()
                .filter(|&length| length > 0)?;
        }
    }
}

fn number_after(bytes: &[u8], label: &[u8]) -> Option<usize> {
    let digits = bytes[find(bytes, label)? + label.len()..]
        .iter()
        .take_while(|byte| byte.is_ascii_digit());
    Some(digits.fold(0, |number, digit| number * 10 + usize::from(digit - b'0')))
}

/// A webhook that notes when each draft arrives, by the `n` in its content.
#[derive(Clone)]
pub struct Receiver {
    pub url: String,
    pub arrivals: Arc<Mutex<Vec<(usize, Instant)>>>,
}

impl Receiver {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let receiver = Self {
            url: format!("http://{}/", listener.local_addr().unwrap()),
            arrivals: Arc::default(),
        };
        let arrivals = Arc::clone(&receiver.arrivals);
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (mut line, arrivals) = (Line::on(stream), Arc::clone(&arrivals));
                tokio::spawn(async move {
                    while let Some(request) = line.next_message().await {
                        arrivals.lock().unwrap().extend(
                            number_after(request, br#""n":"#)
                                .map(|number| (number, Instant::now())),
                        );
                        let _ = line
                            .stream
                            .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")
                            .await;
                    }
                });
            }
        });
        receiver
    }
}
