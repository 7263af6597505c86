//! The calls and the strings of a program.

use std::collections::HashSet;

use tree_sitter::Node;

use super::sql::{self, HOLE};
use super::{ENV_WRITE, SHELL_CALL, Sink, children, is_env_file, nodes, parse, shell, webhooks};

/// Of a call, what is read. Calls nest, so all of each would take quadratic time.
const CALL_BYTES: usize = 2000;

pub(super) fn in_python(text: &str) -> Vec<Sink> {
    let mut runners = HashSet::from(["eval", "exec"]);
    runners.extend(
        pattern!(r"(?m)^\s*from\s+(?:os|subprocess)\s+import\s+(.+)")
            .captures_iter(text)
            .flat_map(|import| {
                pattern!(r"\b(?:system|popen|getoutput|getstatusoutput)\b(?:\s+as\s+(\w+))?")
                    .captures_iter(import.get(1).map_or("", |names| names.as_str()))
                    .filter_map(|name| Some(name.get(1).or(name.get(0))?.as_str()))
            }),
    );
    in_tree(
        parse(tree_sitter_python::LANGUAGE, text).root_node(),
        text,
        |function| {
            runners.contains(function) || pattern!(r"^(os\.(system|popen)|(subprocess|commands)\.get(status)?output|(asyncio\.)?create_subprocess_shell)$").is_match(function)
        },
    )
}

pub(super) fn in_javascript(text: &str, dialect: tree_sitter::Language) -> Vec<Sink> {
    // A regular expression and a database have an `exec` too.
    let aliases = pattern!(r#"(\w+)\s*(?:=\s*require\(|from)\s*['"](?:node:)?child_process"#)
        .captures_iter(text);
    let promised = pattern!(r"(\w+)\s*=\s*(?:\w+\.)?promisify\([^;\n]*\bexec\)")
        .captures_iter(text)
        .map(|alias| alias[1].to_owned());
    let runners: HashSet<_> = aliases
        .map(|alias| format!("{}.exec", &alias[1]))
        .chain(promised)
        .collect();
    in_tree(parse(dialect, text).root_node(), text, |function| {
        runners.contains(function) || pattern!(r#"^(eval|exec|execAsync|Function)$|(^|\.)execSync$|(child_process['"]?\)?|childProcess|\bcp|\bshell)\.exec$"#).is_match(function)
    })
}

fn in_tree(root: Node<'_>, text: &str, runs_text: impl Fn(&str) -> bool) -> Vec<Sink> {
    let source = |node: Node<'_>| {
        &text[node.start_byte()
            ..text.floor_char_boundary(node.end_byte().min(node.start_byte() + CALL_BYTES))]
    };
    let field = |node: Node<'_>, names: [&str; 2]| {
        names
            .iter()
            .find_map(|name| node.child_by_field_name(name))
            .map_or("", source)
    };
    let (mut sinks, mut read, mut env_names) = (Vec::new(), HashSet::new(), HashSet::new());
    for node in nodes(root) {
        match node.kind() {
            "call" | "call_expression" | "new_expression" => {
                let (function, arguments) = (
                    field(node, ["function", "constructor"]),
                    field(node, ["arguments"; 2]),
                );
                // A tag such as sql`…` binds its values.
                if arguments.starts_with('`') && pattern!(r"(?i)(sql|raw)$").is_match(function) {
                    read.extend(
                        node.child_by_field_name("arguments")
                            .map(|template| template.id()),
                    );
                }
                let starts_a_shell = pattern!(
                    r#"^\(\s*[\[(]?\s*['"](/usr)?(/bin/)?(ba|z|da)?sh['"]\s*,\s*\[?\s*['"]-l?c['"]"#
                )
                .is_match(arguments);
                if runs_text(function) || starts_a_shell {
                    sinks.push((&SHELL_CALL, node.byte_range()));
                }
                if pattern!(r"(?i)\.(drop_?(table|column|schema|database|all)(IfExists)?|DeleteModel|RemoveField)$").is_match(function) { sinks.push((&super::DESTRUCTIVE_SQL, node.byte_range())); }
                let names_env = || {
                    mentions_env_file(source(node))
                        || source(node)
                            .split(|c: char| !c.is_alphanumeric() && c != '_')
                            .any(|word| env_names.contains(word))
                };
                let opens_to_write = pattern!(r"(?i)open(sync)?$").is_match(function)
                    && pattern!(r#"['"]([wax][bt+]*|r[bt]?\+)['"]"#).is_match(arguments);
                let writes = pattern!(r"(^|\.)(write_text|write_bytes|set_key|(write|append|output)File(Sync)?|createWriteStream)$").is_match(function);
                if (opens_to_write || writes) && names_env() {
                    sinks.push((&ENV_WRITE, node.byte_range()));
                }
                if pattern!(r"(?i)(^|\.)(post|put|fetch|urlopen|request|\w*webhook(client)?)$")
                    .is_match(function)
                    && pattern!(r#"(?i)^\([^,"']*(\[['"]|\(['"])?\w*webhook"#).is_match(arguments)
                {
                    sinks.push((&super::WEBHOOK, node.byte_range()));
                }
            }
            "keyword_argument" | "pair"
                if field(node, ["name", "key"]).trim_matches(['"', '\'']) == "shell" =>
            {
                let value = field(node, ["value"; 2]);
                if if node.kind() == "pair" {
                    ["true", "True"].contains(&value) || value.contains("/bin/")
                } else {
                    !["False", "None", "0"].contains(&value)
                } {
                    sinks.push((&SHELL_CALL, node.byte_range()));
                }
            }
            "assignment" | "variable_declarator"
                if mentions_env_file(field(node, ["right", "value"]))
                    && !field(node, ["right", "value"]).contains("read") =>
            {
                env_names.insert(field(node, ["left", "name"]));
            }
            // With type arguments, the grammar takes a tag for two comparisons.
            "template_string"
                if pattern!(r"(?i)(sql|raw)<[^`]*>$").is_match(
                    &text[text.ceil_char_boundary(node.start_byte().saturating_sub(200))
                        ..node.start_byte()],
                ) =>
            {
                read.insert(node.id());
            }
            // A string that is a statement is a comment.
            "expression_statement" => read.extend(
                children(node)
                    .iter()
                    .filter(|child| child.kind() == "string")
                    .map(Node::id),
            ),
            _ => {}
        }
        if !read.contains(&node.id())
            && let Some(content) = built_string(node, text, &mut read)
        {
            sinks.extend(sql::in_string(&content, &node.byte_range()));
            sinks.extend(
                webhooks(&content, 0..content.len()).map(|(kind, _)| (kind, node.byte_range())),
            );
        }
    }
    sinks
}

/// The string that an expression makes, if any. Its pieces go into `read`.
fn built_string(root: Node<'_>, text: &str, read: &mut HashSet<usize>) -> Option<String> {
    let (mut content, mut rest, mut has_text, mut placeholders) =
        (String::new(), vec![root], false, None);
    while let Some(node) = rest.pop() {
        let field = |name| node.child_by_field_name(name);
        let operator = field("operator").map(|operator| operator.kind());
        let formatted = field("function")
            .filter(|function| text[function.byte_range()].ends_with(".format"))
            .and_then(|function| function.child_by_field_name("object"));
        match (node.kind(), operator, formatted) {
            ("string" | "template_string" | "concatenated_string", ..)
            | ("binary_operator" | "binary_expression", Some("+"), _) => {
                rest.extend(children(node).into_iter().rev())
            }
            ("parenthesized_expression", ..) if node != root => rest.extend(children(node)),
            ("binary_operator", Some("%"), _) => {
                placeholders = Some(pattern!(r"%(\(\w+\))?[sdrf]"));
                rest.extend(field("left"));
            }
            ("call", _, Some(template)) => {
                placeholders = Some(pattern!(r"\{[^{}]*\}"));
                rest.push(template);
            }
            ("string_content" | "string_fragment" | "escape_sequence", ..) if node != root => {
                content += &text[node.byte_range()];
                has_text = true;
            }
            ("string_start" | "string_end", ..) => {}
            _ if node == root => return None,
            _ => {
                content.push(HOLE);
                continue;
            }
        }
        read.insert(node.id());
    }
    has_text.then(|| {
        placeholders.map_or(content.clone(), |placeholder| {
            placeholder
                .replace_all(&content, HOLE.to_string())
                .into_owned()
        })
    })
}

fn mentions_env_file(source: &str) -> bool {
    source
        .split(['"', '\'', '`'])
        .skip(1)
        .step_by(2)
        .any(|string| is_env_file(string) && !string.contains(' '))
}

pub(super) fn in_shell(text: &str) -> Vec<Sink> {
    let mut sinks = Vec::new();
    for command in shell::read(text).commands {
        let (program, span) = (command.program(), command.span.clone());
        let runs_a_download = pattern!(r"[<$]\(\s*(curl|wget)\b").is_match(
            &text[span.start..text.floor_char_boundary(span.end.min(span.start + CALL_BYTES))],
        ) && [&shell::SHELLS[..], &["source", "."]]
            .concat()
            .contains(&program);
        let runs_its_input = runs_a_download
            || command.is_piped_into
                && shell::SHELLS.contains(&program)
                && command
                    .words
                    .iter()
                    .skip(1)
                    .all(|word| word.text.starts_with('-'));
        sinks.extend((program == "eval" || runs_its_input).then_some((&SHELL_CALL, span.clone())));
        sinks.extend(
            command
                .written()
                .any(is_env_file)
                .then_some((&ENV_WRITE, span.clone())),
        );
        for content in command
            .words
            .iter()
            .map(|word| &word.text)
            .chain(&command.input)
            .filter(|_| !["echo", "printf", "grep", "rg", "git"].contains(&program))
        {
            sinks.extend(sql::in_string(content, &span));
            sinks.extend(webhooks(content, 0..content.len()).map(|(kind, _)| (kind, span.clone())));
        }
    }
    sinks
}

pub(super) fn in_other(text: &str) -> Vec<Sink> {
    let pieces = pattern!(concat!(
        r#"(?m)(?<comment>^\s*(?://|#[^\[]|\*).*)|"#,
        r#"(?<shell>(?:^|[^\w.>:])(?:shell_exec|passthru|proc_open|popen|system|exec|eval|Invoke-Expression)\s*\(|getRuntime\(\)\.exec\(|(?:Command(?:::new)?|ProcessBuilder)\(\s*"(?:/bin/)?(?:ba)?sh")|"#,
        r#"(?<drop>\b(?:drop_table|remove_column|Schema::drop\w*|dropColumn|DropTable|DropColumn)\b)|"#,
        r#"(?<env>(?:file_put_contents|WriteFile|File\.write|fs::write|WriteAllText|os\.Create)\([^;\n]*\.env["'])|"#,
        r#"(?<formats>(?:Sprintf|sprintf|format!|[fF]ormat)\(\s*|\$)?(?<string>"(?:[^"\\]|\\(?s:.)|"\s*[+.]\s*")*"|`[^`]*`|'(?:[^'\\\n]|\\.)*')(?<joins>\s*(?:\+\s*&?\w|\.\s*\$))?"#
    ));
    let mut sinks = Vec::new();
    for piece in pieces.captures_iter(text) {
        sinks.extend(piece.name("shell").map(|call| (&SHELL_CALL, call.range())));
        sinks.extend(piece.name("env").map(|call| (&ENV_WRITE, call.range())));
        sinks.extend(
            piece
                .name("drop")
                .map(|call| (&super::DESTRUCTIVE_SQL, call.range())),
        );
        let Some(string) = piece.name("string") else {
            continue;
        };
        // Ruby runs what stands in backticks.
        sinks.extend(
            (string.as_str().starts_with('`') && string.as_str().contains("#{"))
                .then(|| (&SHELL_CALL, string.range())),
        );
        let placeholder = match piece.name("formats") {
            Some(_) => pattern!(r"%[sdv]|\{[^{}]*\}"),
            None => pattern!(r"\$\{?[a-zA-Z_]\w*\}?|#\{[^{}]*\}"),
        };
        let mut content = placeholder
            .replace_all(
                &text[string.start() + 1..string.end() - 1],
                HOLE.to_string(),
            )
            .into_owned();
        content = pattern!(r#""\s*[+.]\s*""#)
            .replace_all(&content, "")
            .into_owned();
        content.extend(piece.name("joins").map(|_| HOLE));
        sinks.extend(sql::in_string(&content, &string.range()));
        sinks.extend(webhooks(text, string.range()));
    }
    sinks
}
