//! Dangerous sinks in source code. Python, JavaScript, TypeScript and shell are parsed; other languages are searched by pattern.

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("a valid pattern"));
        &PATTERN
    }};
}

mod program;
pub mod shell;
mod sql;
#[cfg(test)]
mod tests;

use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

use super::finding::{Class, Finding, Level};
use super::hit::{Evidence, Kind};

macro_rules! kinds {
    ($($name:ident = $id:literal: $description:literal,)*) => {
        $(const $name: Kind = Kind { id: $id, class: Class::Code, evidence: Evidence::Syntax, description: $description };)*
        pub(super) const KINDS: &[&Kind] = &[$(&$name),*];
    };
}

kinds! {
    SHELL_CALL = "shell_call": "A command that runs through a shell, or text that runs as code",
    BUILT_SQL = "sql_interpolation": "SQL built by interpolation",
    NO_WHERE = "sql_without_where": "UPDATE or DELETE without WHERE",
    DESTRUCTIVE_SQL = "sql_destructive": "DROP, TRUNCATE or GRANT",
    ENV_WRITE = "env_write": "A write to a .env file",
    WEBHOOK = "direct_webhook": "A direct call to a webhook, Slack or WordPress",
    N8N_NODE = "n8n_direct_node": "An n8n node that reaches Slack or WordPress directly",
    UNREAD = "code_too_large": "Code that is too large to be checked",
    CHECKER = "checker_failed": "A checker from the config has failed on the changed files",
}

const MOST_BYTES: usize = 4 << 20;

type Sink = (&'static Kind, Range<usize>);

/// By position. The file's name, or else its first line, gives the language. Prose has no sinks.
pub fn sinks(name: &str, text: &str) -> Vec<Finding> {
    let name = name.to_lowercase();
    let ending = name.rsplit(['/', '.']).next().unwrap_or_default();
    let interpreter = text
        .strip_prefix("#!")
        .and_then(|rest| rest.lines().next())
        .unwrap_or_default();
    let search: fn(&str) -> Vec<Sink> = match ending {
        _ if is_env_file(&name) => |text| vec![(&ENV_WRITE, 0..text.len())],
        "py" | "pyw" | "pyi" => program::in_python,
        "js" | "mjs" | "cjs" | "jsx" | "tsx" => {
            |text| program::in_javascript(text, tree_sitter_typescript::LANGUAGE_TSX.into())
        }
        "ts" | "mts" | "cts" => {
            |text| program::in_javascript(text, tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into())
        }
        "sh" | "bash" | "zsh" => program::in_shell,
        "sql" | "psql" | "ddl" => sql::in_script,
        "json" => in_workflow,
        "php" | "rb" | "go" | "rs" | "java" | "kt" | "cs" | "c" | "cpp" | "pl" | "ps1" => {
            program::in_other
        }
        "yml" | "yaml" | "dockerfile" | "containerfile" | "makefile" => in_build_file,
        _ if interpreter.contains("python") => program::in_python,
        _ if interpreter.contains("node") => return sinks("script.js", text),
        _ if interpreter.contains("sh") => program::in_shell,
        _ => return Vec::new(),
    };
    let mut sinks = if text.len() > MOST_BYTES && ending != "json" {
        vec![(&UNREAD, 0..text.len())]
    } else {
        search(text)
    };
    sinks.sort_by_key(|(kind, span)| (span.start, kind.id));
    sinks.dedup_by_key(|(kind, span)| (span.start, kind.id));
    sinks.into_iter().map(finding).collect()
}

pub fn checker_failed() -> Finding {
    finding((&CHECKER, 0..0))
}

pub fn describe(kind: &str) -> &'static str {
    KINDS
        .iter()
        .find(|known| known.id == kind)
        .map_or("", |known| known.description)
}

fn finding((kind, span): Sink) -> Finding {
    Finding {
        class: Class::Code,
        kind: kind.id.to_owned(),
        subkind: None,
        level: Level::Certain,
        start: span.start,
        end: span.end,
    }
}

/// `.env`, `.env.local` or `prod.env`, and no template for one.
pub fn is_env_file(path: &str) -> bool {
    let name = path
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(path)
        .to_lowercase();
    let is_template = name
        .split('.')
        .any(|part| ["example", "sample", "template", "dist"].contains(&part));
    (name.starts_with(".env.") || name.ends_with(".env") || name == ".envrc")
        && !is_template
        && name != "process.env"
}

fn webhooks(text: &str, span: Range<usize>) -> impl Iterator<Item = Sink> {
    let address = pattern!(
        r#"(?i)hooks\.slack\.com|\bslack\.com/api\b|/wp-json/wp/v2|discord(app)?\.com/api/webhooks|webhook\.office\.com|hooks\.zapier\.com|https://[\w.-]+/([^\s"'`]*/)?(web)?hooks?\b"#
    );
    // A client that is pointed at the gateway has such a path too.
    let is_through_gateway =
        text[span.clone()].contains("/wordpress/") || text[span.clone()].contains("/slack/");
    address
        .find_iter(&text[span.clone()])
        .filter(move |found| !is_through_gateway || found.as_str().contains(".com"))
        .map(move |found| {
            (
                &WEBHOOK,
                span.start + found.start()..span.start + found.end(),
            )
        })
}

fn in_build_file(text: &str) -> Vec<Sink> {
    let pipes = pattern!(r"\b(curl|wget)\b[^\n|]*\|\s*(sudo\s+)?(ba|z)?sh\b");
    pipes
        .find_iter(text)
        .map(|pipe| (&SHELL_CALL, pipe.range()))
        .chain(webhooks(text, 0..text.len()))
        .collect()
}

/// By pattern, since a diff shows only part of the JSON.
fn in_workflow(text: &str) -> Vec<Sink> {
    let n8n_node =
        pattern!(r#"(?i)"type"\s*:\s*"(@n8n/)?n8n-nodes-[\w-]+\.(slack|wordpress)(tool)?""#);
    let urls = pattern!(r#""url"\s*:\s*"[^"]*""#);
    let is_n8n = text.contains("n8n-nodes-");
    let calls = urls
        .find_iter(text)
        .filter(|_| is_n8n)
        .flat_map(|url| webhooks(text, url.range()));
    n8n_node
        .find_iter(text)
        .map(|node| (&N8N_NODE, node.range()))
        .chain(calls)
        .collect()
}

fn parse(language: impl Into<tree_sitter::Language>, text: &str) -> Tree {
    let mut parser = Parser::new();
    parser
        .set_language(&language.into())
        .expect("the grammar fits the library");
    parser
        .parse(text, None)
        .expect("nothing cancels the parser")
}

/// In the text's order, and without recursion, however deeply it nests.
fn nodes(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let (mut cursor, mut is_done) = (root.walk(), false);
    std::iter::from_fn(move || {
        let node = (!is_done).then(|| cursor.node())?;
        if !cursor.goto_first_child() {
            while !is_done && !cursor.goto_next_sibling() {
                is_done = !cursor.goto_parent();
            }
        }
        Some(node)
    })
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk())
        .filter(|child| child.kind() != "comment")
        .collect()
}
