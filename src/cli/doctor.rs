//! `pubgate doctor`.

use std::process::ExitCode;

use super::{Site, runtime};
use crate::destinations::{Check, Destination};

/// Needs no database. One destination that does not answer delays the others' lines, but not their checks.
pub fn run(site: &Site) -> anyhow::Result<ExitCode> {
    let destinations = Destination::all_in(&site.config_or_trial()?)?;
    let runtime = runtime()?;
    let checks: Vec<_> = destinations
        .into_iter()
        .map(|(name, destination)| (name, runtime.spawn(check(destination))))
        .collect();
    let mut failed = false;
    for (name, checks) in checks {
        println!("{name}");
        for check in runtime.block_on(checks)? {
            failed |= matches!(check, Check::Bad(_));
            let (mark, text) = match check {
                Check::Good(text) => ("ok", text),
                Check::Doubt(text) => ("note", text),
                Check::Bad(text) => ("FAILED", text),
            };
            println!("  {mark:7} {}", text.replace(char::is_control, " "));
        }
    }
    Ok(ExitCode::from(u8::from(failed)))
}

async fn check(destination: Destination) -> Vec<Check> {
    let adapter = match destination.connect() {
        Ok(adapter) => adapter,
        Err(error) => return vec![Check::Bad(format!("{error:#}"))],
    };
    let mut checks = adapter.check().await;
    // An error page may repeat the credential that it was sent.
    for (Check::Good(text) | Check::Doubt(text) | Check::Bad(text), credential) in checks
        .iter_mut()
        .zip(adapter.credential().into_iter().cycle())
    {
        *text = text.replace(credential, "[REDACTED]");
    }
    checks
}
