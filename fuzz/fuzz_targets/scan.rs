//! No text makes a scan panic, and every finding covers whole characters of it.
//!
//! Run with `cargo fuzz run -s none scan -- -dict=fuzz/scan.dict -max_len=1024`.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use pubgate::scan::{Scanner, redact_text};

static SCANNER: LazyLock<Scanner> = LazyLock::new(Scanner::built_in);

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    for findings in [SCANNER.scan(&text), SCANNER.scan_secrets(&text)] {
        assert!(findings.is_sorted_by_key(|finding| finding.start));
        for finding in &findings {
            let covered = text.get(finding.span());
            assert!(covered.is_some_and(|covered| !covered.is_empty()));
        }
        redact_text(&text, &findings);
    }
});
