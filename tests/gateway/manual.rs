//! The manual's examples work, and its links lead somewhere.

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::support::{Site, free_port};

#[derive(Default)]
struct Page {
    path: PathBuf,
    /// Each with its language.
    blocks: Vec<(String, String)>,
    links: Vec<String>,
    anchors: Vec<String>,
}

impl Page {
    fn read(path: &Path) -> Self {
        let (mut page, mut text) = (
            Self {
                path: path.to_owned(),
                ..Self::default()
            },
            String::new(),
        );
        for event in Parser::new_ext(
            &std::fs::read_to_string(path).unwrap(),
            Options::ENABLE_TABLES,
        ) {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    let language = if let CodeBlockKind::Fenced(language) = kind {
                        language.to_string()
                    } else {
                        String::new()
                    };
                    page.blocks.push((language, String::new()));
                    text.clear();
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string())
                }
                Event::Text(more) | Event::Code(more) => text.push_str(&more),
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.last_mut().unwrap().1.clone_from(&text)
                }
                Event::End(TagEnd::Heading(_)) => {
                    page.anchors.push(
                        text.to_lowercase()
                            .replace(' ', "-")
                            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), ""),
                    );
                }
                _ => {}
            }
        }
        page
    }

    fn all() -> Vec<Self> {
        let files = walkdir::WalkDir::new(root().join("docs"))
            .into_iter()
            .map(|entry| entry.unwrap().into_path());
        let pages = files
            .chain([root().join("README.md")])
            .filter(|path| path.extension().is_some_and(|ending| ending == "md"));
        pages.map(|path| Self::read(&path)).collect()
    }

    fn blocks_in(&self, language: &str) -> impl Iterator<Item = &str> {
        self.blocks
            .iter()
            .filter(move |(own, _)| own == language)
            .map(|(_, text)| text.as_str())
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn getting_started_runs_and_prints_what_it_shows() {
    let page = Page::read(&root().join("docs/getting-started.md"));
    let folder = Path::new(env!("CARGO_BIN_EXE_pubgate")).parent().unwrap();
    let site = Site::trial()
        .with(
            "PATH",
            &format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()),
        )
        .with("PUBGATE_LISTEN", &format!("127.0.0.1:{}", free_port()));
    let script = format!(
        "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n{}",
        String::from_iter(page.blocks_in("sh"))
    );
    let output = site
        .program(&["bash", "-eu", "-o", "pipefail", "-c", &script])
        .current_dir(site.path(""))
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success(),
        "{printed}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let shown = Vec::from_iter(page.blocks_in("text").flat_map(str::lines));
    assert!(shown.len() > 3);
    for line in shown {
        assert!(
            printed.lines().any(|real| real == line),
            "{line} not in {printed}"
        );
    }
}

#[test]
fn each_config_rule_file_and_json_example_loads_also_as_windows_saves_it() {
    let site = Site::trial().with_config("");
    std::fs::write(site.path("cases.toml"), "").unwrap();
    let mut configs = 0;
    for page in Page::all() {
        page.blocks_in("json").for_each(|text| {
            drop(
                serde_json::from_str::<serde_json::Value>(text)
                    .unwrap_or_else(|error| panic!("{error}: {text}")),
            )
        });
        for text in page.blocks_in("toml") {
            // Notepad's UTF-8 and PowerShell's UTF-16 take turns.
            let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            let saved = if configs % 2 == 0 {
                saved.into_bytes()
            } else {
                saved.encode_utf16().flat_map(u16::to_le_bytes).collect()
            };
            std::fs::write(site.path("rules.toml"), &saved).unwrap();
            let config = if text.starts_with("# rules") {
                &b"scan.rules = ['rules.toml']"[..]
            } else {
                &saved
            };
            std::fs::write(site.path("pubgate.toml"), config).unwrap();
            site.try_run(&["scan", site.path("cases.toml").to_str().unwrap()])
                .unwrap_or_else(|error| panic!("{}: {error}", page.path.display()));
            configs += 1;
        }
    }
    assert!(configs > 10);
}

#[test]
fn each_link_leads_to_a_page_and_a_heading() {
    for page in Page::all() {
        for link in page.links.iter().filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.path.clone()
            } else {
                page.path.with_file_name(file)
            };
            let is_there = target.exists()
                && (anchor.is_empty()
                    || Page::read(&target).anchors.iter().any(|own| own == anchor));
            assert!(is_there, "{link} in {}", page.path.display());
        }
    }
}

#[test]
fn the_reference_and_the_completions_name_each_command() {
    let site = Site::trial();
    let (help, completions) = (site.run(&["--help"]), site.run(&["completions", "bash"]));
    let commands = help
        .split_once("Commands:\n")
        .unwrap()
        .1
        .lines()
        .map_while(|line| line.split_whitespace().next());
    for command in commands.filter(|command| *command != "help") {
        assert!(
            include_str!("../../docs/reference/commands.md").contains(&format!("`{command}")),
            "{command}"
        );
        assert!(completions.contains(command), "{command}");
    }
}

#[tokio::test]
async fn init_writes_a_config_that_serves_and_overwrites_none() {
    let site = Site::trial();
    let site = site.clone().with(
        "PUBGATE_CONFIG",
        site.path("new/pubgate.toml").to_str().unwrap(),
    );
    site.run(&["init"]);
    assert!(
        site.try_run(&["init"])
            .unwrap_err()
            .contains("was left as it is")
    );
    let gateway = site.start().await;
    assert_eq!(
        gateway
            .agent("release-bot")
            .publish("archive", serde_json::json!({"text": "Hallo"}))
            .await["state"],
        "verified"
    );
    assert_eq!(site.files_in("new/outbox"), 1);
}
