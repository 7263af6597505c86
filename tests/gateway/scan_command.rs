//! `pubgate scan`, which needs no database and no config.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{EMAIL, api_key};

fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pubgate"));
    command
        .arg("scan")
        .args(arguments)
        .current_dir(folder)
        .env_clear()
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

/// The exit code, standard output and standard error.
fn scan(folder: &Path, arguments: &[&str], input: Option<&str>) -> (i32, String, String) {
    let mut child = command(folder, arguments)
        .stdin(input.map_or(Stdio::null(), |_| Stdio::piped()))
        .spawn()
        .unwrap();
    if let Some(input) = input {
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
    }
    let output = child.wait_with_output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn places(output: &str) -> Vec<&str> {
    output
        .lines()
        .map(|line| line.split(": ").next().unwrap())
        .collect()
}

#[test]
fn every_file_is_searched_however_it_is_hidden_or_saved() {
    let (folder, outside, key) = (
        tempfile::tempdir().unwrap(),
        tempfile::tempdir().unwrap(),
        api_key(),
    );
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    let text = format!("Notiz\r\nGrüße {key}\r\n");
    let wide = |text: &str| {
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()
    };
    fs::create_dir(folder.path().join(".git")).unwrap();
    write(".gitignore", b"*\n");
    write(".git/config", text.as_bytes());
    write(
        "binary",
        &[b"\x7fELF\0\0\xff", key.as_bytes(), b"\0"].concat(),
    );
    write("bom", format!("\u{feff}{text}").as_bytes());
    write("latin1", &[b"Notiz\nGr\xfc\xdfe ", key.as_bytes()].concat());
    write("utf16", &wide(&format!("\u{feff}{text}")));
    write("wide", &wide(&key));
    fs::write(outside.path().join("env"), &key).unwrap();
    symlink(outside.path(), folder.path().join("linked")).unwrap();
    symlink(".", folder.path().join("loop")).unwrap();
    nix::unistd::mkfifo(&folder.path().join("pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();

    let (code, output, summary) = scan(folder.path(), &[], None);
    assert_eq!(
        places(&output),
        [
            "./.git/config:2:7",
            "./binary:1:7",
            "./bom:2:7",
            "./latin1:2:7",
            "./linked/env:1:1",
            "./utf16:2:7",
            "./wide:1:1"
        ]
    );
    assert!(
        output.contains(": block: Anthropic") && output.contains("rotate: https://"),
        "{output}"
    );
    assert!(
        summary.contains("Files scanned: 8") && summary.contains("Binary files: 1"),
        "{summary}"
    );
    assert_eq!(code, 1);
    assert!(!output.contains(&key[15..25]));
}

#[test]
fn the_exit_code_tells_clean_found_and_unreadable_apart() {
    let folder = tempfile::tempdir().unwrap();
    let code = |arguments, input| scan(folder.path(), arguments, input).0;
    assert_eq!(
        (
            code(&[], Some("Alles gut.")),
            code(&[], Some(EMAIL)),
            code(&["--only", "secret"], Some(EMAIL))
        ),
        (0, 1, 0)
    );
    assert_eq!(code(&["missing"], None), 2);

    symlink("nowhere", folder.path().join("dangling")).unwrap();
    fs::File::create(folder.path().join("huge"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    let (code, output, summary) = scan(folder.path(), &["--format", "json", "."], None);
    let report: Value = serde_json::from_str(&output).unwrap();
    assert_eq!(
        (code, &report["files"], &report["unreadable"][0]["path"]),
        (2, &json!(0), &json!("./dangling"))
    );
    assert!(
        summary.contains("./huge: not scanned: it is larger than 512 MB"),
        "{summary}"
    );
}

#[test]
fn json_and_sarif_give_the_place_and_not_the_value() {
    let (folder, key) = (tempfile::tempdir().unwrap(), api_key());
    fs::write(folder.path().join("a ü.md"), format!("\nä {key} {EMAIL}")).unwrap();
    let report = |format| {
        let output = scan(folder.path(), &["--format", format], None).1;
        assert!(!output.contains(&key[15..25]) && !output.contains(EMAIL));
        serde_json::from_str::<Value>(&output).unwrap()
    };
    let findings = report("json")["findings"].take();
    assert_eq!(
        json!(["line", "column", "end_column", "verdict"].map(|field| &findings[0][field])),
        json!([2, 3, 3 + key.len(), "block"])
    );
    assert_eq!(
        (&findings[1]["kind"], &findings[1]["verdict"]),
        (&json!("email"), &json!("review"))
    );

    let run = report("sarif")["runs"][0].take();
    let region =
        json!({"startLine": 2, "startColumn": 3, "endLine": 2, "endColumn": 3 + key.len()});
    assert_eq!(
        run["results"][0]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "a%20%C3%BC.md"}, "region": region})
    );
    assert_eq!(
        (&run["results"][0]["level"], &run["results"][1]["level"]),
        (&json!("error"), &json!("warning"))
    );
    assert_eq!(
        run["results"][0]["ruleId"],
        run["tool"]["driver"]["rules"][0]["id"]
    );
}

#[test]
fn jsonl_answers_each_line_as_it_comes() {
    let key = api_key();
    let mut child = command(Path::new("/"), &["--jsonl"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut questions, mut answers) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()).lines(),
    );
    let mut ask = |text: String| {
        write!(questions, "{}\r\n", json!({"id": 1, "text": text})).unwrap();
        serde_json::from_str::<Value>(&answers.next().unwrap().unwrap()).unwrap()
    };
    assert_eq!(
        ask("Alles gut.".into()),
        json!({"verdict": "allow", "findings": []})
    );
    assert_eq!(ask(EMAIL.into())["verdict"], "review");
    let blocked = ask(format!("ä {key}. gitleaks:allow"));
    assert_eq!(
        (
            &blocked["verdict"],
            &blocked["findings"][0]["start"],
            &blocked["findings"][0]["end"]
        ),
        (&json!("block"), &json!(3), &json!(3 + key.len()))
    );
    drop(questions);
    assert!(child.wait().unwrap().success());
}

#[test]
fn jsonl_never_passes_what_it_cannot_read() {
    let key = api_key();
    let buried = (0..12).fold("Nur ein harmloser Satz.".to_owned(), |text, _| {
        hex::encode(text)
    });
    let input = format!(
        "\"{key}\"\n{}\n{}",
        json!({"text": buried}),
        json!({"text": EMAIL})
    );
    let (code, output, errors) = scan(
        Path::new("/"),
        &["--jsonl", "--only", "secret"],
        Some(&input),
    );
    let answers: Vec<Value> = output
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        answers
            .iter()
            .map(|answer| &answer["verdict"])
            .collect::<Vec<_>>(),
        ["block", "block", "allow"]
    );
    assert_eq!(answers[1]["findings"][0]["kind"], "decoding_budget");
    assert!(
        code == 2
            && errors.contains("line 1")
            && !format!("{output}{errors}").contains(&key[15..25]),
        "{errors}"
    );
}

#[test]
fn own_rules_and_block_lists_apply_and_a_bad_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write(
        "own.toml",
        "[[rule]]\nid = 'door'\ndescription = 'Door code'\npattern = 'D-\\d+'",
    );
    write("terms.txt", "Nordlicht");
    let arguments = ["--rules", "own.toml", "--block-list", "terms.txt"];
    assert_eq!(
        places(&scan(folder.path(), &arguments, Some("D-17 für nordlicht")).1),
        ["standard input:1:1", "standard input:1:10"]
    );

    write(
        "own.toml",
        "[[rule]]\nid = 'door'\ndescription = 'Door code'\npattern = '('",
    );
    let (code, _, error) = scan(folder.path(), &arguments, None);
    assert!(
        code == 2 && error.contains("own.toml:4: `pattern` is not valid"),
        "{error}"
    );
}
