//! A line on standard error that shows a long scan moving.

use std::io::{IsTerminal, stderr};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

pub struct Progress {
    began: Instant,
    in_terminal: bool,
    shown: AtomicU32,
}

impl Progress {
    pub fn start() -> Self {
        Self {
            began: Instant::now(),
            in_terminal: stderr().is_terminal(),
            shown: AtomicU32::new(0),
        }
    }

    /// A terminal's line is rewritten often; a log gets a new one now and then.
    pub fn show(&self, files: usize, bytes: usize, findings: usize) {
        let interval = if self.in_terminal {
            Duration::from_millis(250)
        } else {
            Duration::from_secs(5)
        };
        let due = self.began.elapsed().div_duration_f32(interval) as u32;
        if self.shown.fetch_max(due, Ordering::Relaxed) < due {
            let end = if self.in_terminal { '\r' } else { '\n' };
            eprint!(
                "Scanning: {files} files, {} MB, {findings} found so far{end}",
                bytes / 1_000_000
            );
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.in_terminal && *self.shown.get_mut() > 0 {
            eprint!("\x1b[2K");
        }
    }
}
