//! Generated code, in diffs and in drafts, with the real Semgrep and Bandit.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::fed;
use crate::support::gateway::FOLDERS;
use crate::support::{Site, clients};

fn git(site: &Site, arguments: &str) -> String {
    let mut command = Command::new("git");
    clients::output_of(
        command
            .current_dir(site.path(""))
            .args(["-c", "user.name=a", "-c", "user.email=a@b.example"])
            .args(arguments.split(' ')),
    )
}

#[test]
fn only_added_lines_count_from_git_and_from_standard_input() {
    let site = Site::trial();
    let scan = |arguments: &[&str], input: &str| {
        fed(
            site.command(&[&["scan", "--diff"], arguments].concat())
                .current_dir(site.path("")),
            input,
        )
    };
    let write = |name: &str, text: &str| fs::write(site.path(name), text).unwrap();
    write("für alle.py", "os.system(old)\n");
    write("1.sql", "-- note\nDELETE FROM t\nWHERE a\n;\n");
    git(&site, "init");
    git(&site, "add .");
    git(&site, "commit -m one");
    write("für alle.py", "os.system(old)\nprint(1)\n");
    assert_eq!((scan(&["HEAD"], "").0, scan(&[], "").0), (0, 0));

    write(
        "für alle.py",
        "os.system(old)\nrun(\r\n  cmd, shell=True)\r\n",
    );
    write("1.sql", "DELETE FROM t\n;\n");
    let diff = git(&site, "diff -U0") + "\n";
    for (status, printed) in [
        scan(&["HEAD"], ""),
        scan(&[], &diff),
        scan(
            &["-"],
            &format!(
                "\u{feff}{}",
                diff.replace("\r\n", "\n").replace('\n', "\r\n")
            ),
        ),
    ] {
        let places: Vec<_> = printed
            .lines()
            .filter_map(|line| Some(line.split_once(": review")?.0))
            .collect();
        assert_eq!(
            (status, places),
            (1, vec!["1.sql:1:1", "für alle.py:3:8"]),
            "{printed}"
        );
    }
    assert_eq!(
        [
            scan(&["nowhere..HEAD"], "").0,
            scan(&[], "os.system(x)\n").0
        ],
        [2, 2]
    );
}

#[test]
fn a_checker_that_fails_or_is_missing_means_review() {
    let site = Site::trial();
    let rules = site.path("rules.yml");
    fs::write(&rules, "rules: [{id: no-pickle, languages: [python], severity: ERROR, message: Unsafe, pattern: pickle.loads(...)}]").unwrap();
    let programs = format!("{}/target/clients/checkers/bin", env!("CARGO_MANIFEST_DIR"));
    let semgrep = json!([
        format!("{programs}/semgrep"),
        "scan",
        "--quiet",
        "--error",
        "--metrics=off",
        "--disable-version-check",
        "--config",
        rules
    ]);
    for (command, complaint) in [
        (json!([format!("{programs}/bandit"), "--quiet"]), "B301"),
        (semgrep, "no-pickle"),
    ] {
        let site = site
            .clone()
            .with_config(&format!(
                "[[checkers]]\ncommand = {command}\nfiles = ['*.py']"
            ))
            .with("HOME", site.path("").to_str().unwrap());
        let scan = |code: &str| {
            fed(
                &mut site.command(&["scan", "--diff"]),
                &format!(
                    "--- /dev/null\n+++ b/src/a.py\n@@ -0,0 +1,2 @@\n+{}\n",
                    code.replace('\n', "\n+")
                ),
            )
        };
        let ((clean, said), (status, printed)) = (
            scan("import json\njson.loads(data)"),
            scan("import pickle\npickle.loads(data)"),
        );
        assert!(
            (clean, status) == (0, 1) && printed.contains(complaint),
            "{said}\n{printed}"
        );
    }
    let site = site.with_config("checkers = [{ command = ['/nowhere'] }]");
    assert_eq!(
        fed(
            &mut site.command(&["scan", "--diff"]),
            "--- a/a\n+++ b/a\n@@ -0,0 +1 @@\n+a\n"
        )
        .0,
        1
    );
}

#[tokio::test]
async fn attached_code_with_a_sink_waits_for_a_person() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let attach = async |text: &str| {
        agent.ask(json!({"destination": "notes", "content": {"text": "Anbei."}, "files": [{"name": "1.sql", "text": text}]})).await.json
    };
    let (risky, harmless) = (
        attach("DROP TABLE orders;").await,
        attach("SELECT 1;").await,
    );
    assert_eq!(
        (
            &risky["reasons"],
            &risky["findings"][0]["kind"],
            &harmless["reasons"]
        ),
        (
            &json!(["risky_code"]),
            &json!("sql_destructive"),
            &json!([])
        )
    );
    gateway.person("rita", "reviewer");
    let page =
        gateway.pages_of("rita").await(&format!("/drafts/{}", risky["id"].as_str().unwrap())).await;
    assert!(
        page.text.contains("DROP, TRUNCATE or GRANT"),
        "{}",
        page.text
    );
}
