//! `--jsonl`: one answer for each line, in order, so that it can run as a co-process.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::Search;
use crate::cli::input;
use crate::draft::Verdict;
use crate::policy::Ruling;
use crate::scan::Finding;

#[derive(Deserialize)]
struct Question<'a> {
    #[serde(borrow)]
    text: Cow<'a, str>,
}

#[derive(Serialize)]
struct Answer {
    verdict: Verdict,
    findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// Returns how many lines could not be judged. Those are answered with `block`.
pub fn judge(search: &Search, path: &Path, output: &mut impl Write) -> anyhow::Result<usize> {
    let cannot_read = || format!("cannot read {}", input::name(path));
    let source: Box<dyn Read> = if path == input::STANDARD_INPUT {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(cannot_read)?)
    };
    let mut source = BufReader::with_capacity(256 << 10, source);
    let (mut line, mut bad_lines) = (Vec::new(), 0);
    for number in 1.. {
        // Before waiting for more, since the other side may be waiting for these answers.
        if !source.buffer().contains(&b'\n') {
            output.flush()?;
        }
        line.clear();
        if source
            .read_until(b'\n', &mut line)
            .with_context(cannot_read)?
            == 0
        {
            break;
        }
        let json = line
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&line)
            .trim_ascii();
        if json.is_empty() {
            continue;
        }
        // serde would also fill a struct from an array.
        let json = if json.starts_with(b"[") { &[] } else { json };
        let answer = match serde_json::from_slice::<Question<'_>>(json) {
            Ok(Question { text }) => {
                let findings = search.findings(&text, false);
                Answer {
                    verdict: Ruling::on_findings(&findings).tier().verdict(),
                    findings,
                    error: None,
                }
            }
            // serde's own message can quote the line.
            Err(cause) => {
                bad_lines += 1;
                let error = format!(
                    "line {number} is not a JSON object in UTF-8 with a string `text` (column {})",
                    cause.column()
                );
                eprintln!("{}: {error}", input::name(path));
                Answer {
                    verdict: Verdict::Block,
                    findings: Vec::new(),
                    error: Some(error),
                }
            }
        };
        serde_json::to_writer(&mut *output, &answer)?;
        output.write_all(b"\n")?;
    }
    Ok(bad_lines)
}
