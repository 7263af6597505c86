//! The rules for a shell command.

use super::paths::{Place, Use};
use super::tools::check_addresses;
use super::{Check, deny};
use crate::draft::step::Rules;
use crate::scan::code::shell::{self, Command};

/// Their operands are no files that they read.
const PRINTERS: [&str; 2] = ["echo", "printf"];
const LOOKERS: [&str; 9] = [
    "ls", "stat", "test", "[", "cd", "pushd", "du", "mkdir", "find",
];
const READERS: [&str; 11] = [
    "cat", "head", "tail", "less", "more", "wc", "diff", "file", "grep", "rg", "jq",
];
/// The first operand is a pattern or a program.
const SEARCHERS: [&str; 7] = ["grep", "egrep", "rg", "jq", "yq", "sed", "awk"];
const INTERPRETERS: [&str; 7] = ["python", "node", "perl", "ruby", "php", "deno", "bun"];
const FOR_AGENTS: [&str; 5] = ["submit", "status", "mcp", "scan", "help"];
const MOST_FOLDERS: usize = 32;

pub fn check(text: &str, rules: &Rules, place: &Place) -> Check {
    let script = shell::read(text);
    if script.is_unclear {
        return deny("This command cannot be parsed. Write it more simply.");
    } else if script.sets_search_path && rules.allow.commands.is_some() {
        return deny("This agent may not change PATH.");
    }
    // A `cd` can fail or be in a subshell, so each folder on the way counts.
    let mut places = vec![place.clone()];
    for command in &script.commands {
        check_program(command, rules)?;
        for (index, place) in places.iter().enumerate() {
            check_files(command, rules, place, index == places.len() - 1)?;
        }
        if ["cd", "pushd"].contains(&command.program()) {
            let last = &places[places.len() - 1];
            let cwd = last.absolute(command.operands().next().unwrap_or("~"));
            last.check(&cwd, Use::Look, &rules.allow)?;
            places.push(Place {
                cwd,
                ..place.clone()
            });
        }
        if places.len() > MOST_FOLDERS {
            return deny("This command changes its folder too often. Split it.");
        }
    }
    Ok(())
}

fn check_program(command: &Command, rules: &Rules) -> Check {
    let (program, words) = (command.program(), || {
        command.words.iter().map(|word| word.text.as_str())
    });
    let is_listed = |listed: &String| {
        listed
            .split_whitespace()
            .eq(words().take(listed.split_whitespace().count().max(1)))
    };
    if rules
        .allow
        .commands
        .as_ref()
        .is_some_and(|commands| !program.is_empty() && !commands.iter().any(is_listed))
    {
        return deny(format!(
            "This use of `{program}` is not allowed. Each command must start with one of: {}.",
            rules
                .allow
                .commands
                .as_deref()
                .unwrap_or_default()
                .join(", ")
        ));
    }
    if program == "pubgate" {
        let is_value = |index: usize| {
            ["--config", "--data-dir"].contains(&command.words[index - 1].text.as_str())
        };
        let name = words()
            .enumerate()
            .skip(1)
            .find(|(index, word)| !word.starts_with('-') && !is_value(*index));
        if name.is_some_and(|(_, name)| !FOR_AGENTS.contains(&name)) {
            return deny(
                "That pubgate command is for admins. An agent has submit, status and scan.",
            );
        }
    }
    if [&PRINTERS[..], &READERS, &SEARCHERS, &["git", "pubgate"]]
        .concat()
        .contains(&program)
    {
        return Ok(());
    }
    words()
        .chain(command.input.iter().map(String::as_str))
        .try_for_each(|text| check_addresses(text, rules))
}

/// In a folder that the command has probably left, only files that are there count.
fn check_files(command: &Command, rules: &Rules, place: &Place, is_current: bool) -> Check {
    let program = command.program();
    let git = command
        .operands()
        .next()
        .filter(|_| program == "git")
        .unwrap_or_default();
    let usage = match program {
        _ if LOOKERS.contains(&program)
            && !command
                .words
                .iter()
                .any(|word| word.text == "-delete" || word.text.starts_with("-exec"))
            || ["check-ignore", "status", "ls-files"].contains(&git) =>
        {
            Use::Look
        }
        _ if READERS.contains(&program) || ["diff", "show", "log", "add"].contains(&git) => {
            Use::Read
        }
        _ => Use::Any,
    };
    let written: Vec<_> = command.written().collect();
    let mut files: Vec<_> = written.iter().map(|file| (*file, Use::Write)).collect();
    files.extend(
        command
            .reads
            .iter()
            .map(|word| (word.text.as_str(), Use::Read)),
    );
    let has_pattern =
        SEARCHERS.contains(&program) && !command.words.iter().any(|word| word.text == "-f");
    let pattern = command.operands().next().filter(|_| has_pattern);
    for [before, word] in command
        .words
        .array_windows()
        .filter(|_| !PRINTERS.contains(&program))
    {
        let text = word.text.as_str();
        if pattern
            .into_iter()
            .chain(written.iter().copied())
            .any(|other| std::ptr::eq(other, text))
            || text.starts_with("--exclude")
            || ["--exclude", "venv", "virtualenv"].contains(&before.text.as_str())
        {
            continue;
        } else if word.is_open()
            && text.contains('/')
            && !text.contains(char::is_whitespace)
            && !text.contains("://")
            && rules.allow.paths.is_some()
        {
            return deny("A path in this command is known only once it runs. Write it out.");
        }
        // As in `--file=PATH`, `if=PATH`, `@PATH` and `HEAD:PATH`.
        let inner = text
            .rsplit(['=', '@', ':'])
            .next()
            .filter(|_| !text.contains("://") || text.starts_with("file:"));
        let names = [
            Some(text).filter(|text| !text.starts_with('-') && !text.contains("://")),
            inner.filter(|inner| *inner != text),
        ];
        let is_a_name =
            |name: &&str| !name.contains(char::is_whitespace) || place.absolute(name).exists();
        files.extend(
            names
                .into_iter()
                .flatten()
                .filter(is_a_name)
                .map(|name| (name, usage)),
        );
    }
    if INTERPRETERS.iter().any(|name| program.starts_with(name)) {
        let code = command
            .operands()
            .chain(command.input.iter().map(String::as_str));
        files.extend(
            code.flat_map(|code| code.split(['"', '\'']).skip(1))
                .filter(|name| !name.is_empty() && place.absolute(name).is_file())
                .map(|name| (name, Use::Any)),
        );
    }
    for (name, usage) in files {
        let path = place.absolute(name);
        // A word that only looks like a key file's name, such as `.key` for a field, is none.
        let could_be_meant =
            usage == Use::Write || name.contains('/') || crate::scan::code::is_env_file(name);
        let named =
            (path.symlink_metadata().is_ok() || is_current && could_be_meant).then_some(path);
        named
            .into_iter()
            .chain(place.expand(name).into_iter().filter(|path| path.exists()))
            .try_for_each(|path| place.check(&path, usage, &rules.allow))?;
    }
    Ok(())
}
