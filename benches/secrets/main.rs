//! Prints the scanner's speed on a folder, in MB per CPU second on one core (best of three), as JSON.
//! Files are read and rules compiled before the clock starts. `compare.py` runs this beside a peer.

use std::hint::black_box;

use nix::time::{ClockId, clock_gettime};
use pubgate::scan::{Finding, Scanner};

fn main() -> anyhow::Result<()> {
    let Some(folder) = std::env::args()
        .skip(1)
        .find(|argument| argument != "--bench")
    else {
        anyhow::bail!("usage: cargo bench --bench secrets -- FOLDER");
    };
    let files = std::fs::read_dir(folder)?
        .map(|entry| std::fs::read(entry?.path()))
        .collect::<Result<Vec<_>, _>>()?;
    let megabytes = files.iter().map(Vec::len).sum::<usize>() as f64 / 1e6;
    let scanner = Scanner::built_in();
    let speed = |scan: fn(&Scanner, &str) -> Vec<Finding>| {
        let pass = |_| {
            let start = cpu_seconds();
            // The peer takes bytes, so turning them into text is on the clock.
            files.iter().for_each(|bytes| {
                drop(black_box(scan(
                    &scanner,
                    &encoding_rs::UTF_8.decode(bytes).0,
                )))
            });
            megabytes / (cpu_seconds() - start)
        };
        (0..3).map(pass).fold(0.0, f64::max).round()
    };
    println!(
        "{}",
        serde_json::json!({"secrets": speed(Scanner::scan_secrets), "everything": speed(Scanner::scan)})
    );
    Ok(())
}

fn cpu_seconds() -> f64 {
    let now = clock_gettime(ClockId::CLOCK_PROCESS_CPUTIME_ID).expect("the system has a CPU clock");
    std::time::Duration::from(now).as_secs_f64()
}
