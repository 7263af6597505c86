//! Times the built gateway through each of its interfaces, on a private database with fsync on. Linux only.
//!
//! `cargo bench --bench gateway -- PART…` runs some parts, and without any runs all but `soak`.

mod doors;
mod hook;
mod load;
mod rig;
mod stored;
#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/gateway/support/mod.rs"]
mod support;
mod texts;
mod wire;

use std::time::Duration;

const PARTS: [&str; 6] = ["load", "roles", "doors", "hook", "stored", "soak"];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut chosen: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    if chosen.is_empty() {
        chosen = PARTS[..5].iter().map(ToString::to_string).collect();
    }
    for part in chosen {
        println!("\n## {part}\n");
        match part.as_str() {
            "load" => load::on_one_node().await,
            "roles" => load::across_nodes().await,
            "doors" => doors::run().await,
            "hook" => hook::run().await,
            "stored" => stored::run().await,
            "soak" => load::soak().await,
            _ => panic!("the parts are {PARTS:?}"),
        }
    }
}

fn report(what: &str, figures: impl std::fmt::Display) {
    println!("{what:58} {figures}");
}

/// The median, and the 99th percentile or the slowest of a few.
fn spread(mut times: Vec<Duration>) -> String {
    times.sort();
    let tail = if times.len() < 100 { "slowest" } else { "p99" };
    format!(
        "median {:>8.2?}   {tail} {:>8.2?}",
        times[times.len() / 2],
        times[times.len() * 99 / 100]
    )
}
