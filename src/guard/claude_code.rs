//! Adding pubgate to a project's Claude Code settings, beside all that is there.

use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::{Value, json};

/// Claude Code lets a call through on any other status, as when the program is missing or was killed.
const HOOK: &str = "pubgate hook || exit 2";
const EVENTS: [&str; 4] = [
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "UserPromptSubmit",
];

/// Returns the files that it has changed. It changes none unless it can read both.
pub fn install(project: &Path) -> anyhow::Result<Vec<PathBuf>> {
    anyhow::ensure!(project.is_dir(), "{} is no folder", project.display());
    let changes = [
        merged(project.join(".claude/settings.json"), add_hooks)?,
        merged(project.join(".mcp.json"), |file| {
            member(file, "mcpServers", json!({}))
                .and_then(|servers| {
                    member(
                        servers,
                        "pubgate",
                        json!({"command": "pubgate", "args": ["mcp"]}),
                    )
                })
                .map(drop)
        })?,
    ];
    let write = |(path, value): (PathBuf, Value)| {
        std::fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| std::fs::write(&path, format!("{value:#}\n")))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    };
    changes.into_iter().flatten().map(write).collect()
}

fn add_hooks(settings: &mut Value) -> Option<()> {
    for event in EVENTS {
        let groups =
            member(member(settings, "hooks", json!({}))?, event, json!([]))?.as_array_mut()?;
        let is_ours = |group: &Value| {
            group["hooks"]
                .as_array()
                .is_some_and(|hooks| hooks.iter().any(|hook| hook["command"] == HOOK))
        };
        if !groups.iter().any(is_ours) {
            groups.push(json!({"hooks": [{"type": "command", "command": HOOK, "timeout": 60}]}));
        }
    }
    Some(())
}

fn member<'a>(object: &'a mut Value, name: &str, default: Value) -> Option<&'a mut Value> {
    Some(object.as_object_mut()?.entry(name).or_insert(default))
}

/// `None` if nothing changes.
fn merged(
    path: PathBuf,
    merge: impl Fn(&mut Value) -> Option<()>,
) -> anyhow::Result<Option<(PathBuf, Value)>> {
    let unreadable = || {
        format!(
            "{} is not the JSON that Claude Code reads, in UTF-8; nothing was changed",
            path.display()
        )
    };
    let text = if path.exists() {
        std::fs::read_to_string(&path).with_context(unreadable)?
    } else {
        String::new()
    };
    let before: Value = match text.trim_start_matches('\u{feff}').trim() {
        "" => json!({}),
        text => serde_json::from_str(text).with_context(unreadable)?,
    };
    let mut after = before.clone();
    merge(&mut after).with_context(unreadable)?;
    Ok((after != before).then_some((path, after)))
}
