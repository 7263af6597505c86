//! A shell script as the commands that it would run, also those inside substitutions, `sh -c` and wrappers such as `sudo`.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Node;

use super::sql::HOLE;
use super::{children, nodes, parse};

pub const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "ksh"];
/// Each runs the command that follows, with the letters of its own options that take a value.
const WRAPPERS: [(&str, &str); 13] = [
    ("sudo", "ugCDh"),
    ("doas", "u"),
    ("env", "uC"),
    ("xargs", "InPdLa"),
    ("timeout", "sk"),
    ("nohup", ""),
    ("command", ""),
    ("builtin", ""),
    ("exec", "a"),
    ("time", "fo"),
    ("nice", "n"),
    ("setsid", ""),
    ("stdbuf", "ioe"),
];
const MOST_LEVELS: usize = 8;
/// Of variables' values, all together. Two bytes of a script can stand for thousands.
const MOST_EXPANDED_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Script {
    pub commands: Vec<Command>,
    /// Whether some of it could not be read.
    pub is_unclear: bool,
    /// Then a program's name says little.
    pub sets_search_path: bool,
    expanded_bytes: usize,
}

#[derive(Clone, Default)]
pub struct Command {
    /// Empty for a redirection of something other than a simple command.
    pub words: Vec<Word>,
    pub reads: Vec<Word>,
    pub writes: Vec<Word>,
    /// Here-documents and here-strings.
    pub input: Vec<String>,
    pub is_piped_into: bool,
    pub span: Range<usize>,
}

/// Without its quotes, and with the variables that the script itself has set.
#[derive(Clone, Default)]
pub struct Word {
    pub text: String,
}

impl Word {
    /// Whether part of it is known only once the script runs.
    pub fn is_open(&self) -> bool {
        self.text.contains(HOLE)
    }
}

impl Command {
    /// Without its folder.
    pub fn program(&self) -> &str {
        self.words
            .first()
            .and_then(|word| word.text.rsplit('/').next())
            .unwrap_or_default()
    }

    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.words
            .iter()
            .skip(1)
            .map(|word| word.text.as_str())
            .filter(|word| !word.starts_with('-'))
    }

    /// The files that it plainly writes.
    pub fn written(&self) -> impl Iterator<Item = &str> {
        let is_in_place = self
            .words
            .iter()
            .any(|word| word.text.starts_with("-i") || word.text == "--in-place");
        let count = match self.program() {
            "tee" => usize::MAX,
            "cp" | "mv" | "install" => 1,
            "sed" => usize::from(is_in_place),
            _ => 0,
        };
        self.operands()
            .rev()
            .take(count)
            .chain(self.writes.iter().map(|word| word.text.as_str()))
    }

    /// The command that this one is told to run.
    fn wrapped(&self) -> Option<Self> {
        let mut rest = self.words.get(1..)?;
        if self.program() == "find" {
            rest = &rest[rest
                .iter()
                .position(|word| ["-exec", "-execdir", "-ok"].contains(&word.text.as_str()))?
                + 1..];
        } else {
            let (_, with_value) = WRAPPERS.iter().find(|(name, _)| *name == self.program())?;
            while let Some(Word { text }) = rest.first().filter(|word| {
                word.text
                    .starts_with(|c: char| c == '-' || c.is_ascii_digit())
                    || word.text.contains('=')
            }) {
                if self.program() == "command" && text.eq_ignore_ascii_case("-v") {
                    return None;
                }
                let takes_value =
                    text.len() == 2 && text.starts_with('-') && with_value.contains(&text[1..]);
                rest = rest.get(1 + usize::from(takes_value)..)?;
            }
        }
        (!rest.is_empty()).then(|| Self {
            words: rest.to_vec(),
            ..self.clone()
        })
    }

    /// The scripts that this one is told to run.
    fn scripts(&self) -> Vec<String> {
        let has_script = self.words.iter().any(|word| {
            word.text.starts_with('-') && !word.text.starts_with("--") && word.text.contains('c')
        });
        match self.program() {
            "eval" | "watch" => vec![self.operands().collect::<Vec<_>>().join(" ")],
            shell if SHELLS.contains(&shell) && has_script => {
                self.operands().take(1).map(str::to_owned).collect()
            }
            shell if SHELLS.contains(&shell) => self.input.clone(),
            _ => Vec::new(),
        }
    }
}

pub fn read(text: &str) -> Script {
    let mut script = Script::default();
    let mut rest: Vec<_> = commands_in(text, &mut script)
        .into_iter()
        .rev()
        .map(|command| (command, 0))
        .collect();
    while let Some((command, level)) = rest.pop() {
        let scripts = command.scripts();
        let inner = scripts
            .iter()
            .flat_map(|text| commands_in(text, &mut script))
            .chain(command.wrapped());
        let inner: Vec<_> = inner
            .map(|inner| {
                (
                    Command {
                        span: command.span.clone(),
                        ..inner
                    },
                    level + 1,
                )
            })
            .collect();
        if level < MOST_LEVELS {
            rest.extend(inner.into_iter().rev());
        } else {
            script.is_unclear |= !inner.is_empty();
        }
        script.commands.push(command);
    }
    script
}

fn commands_in(text: &str, script: &mut Script) -> Vec<Command> {
    let tree = parse(tree_sitter_bash::LANGUAGE, text);
    script.is_unclear |= tree.root_node().has_error();
    let mut reader = Reader {
        text,
        variables: HashMap::from([("HOME", "~".to_owned()), ("PWD", ".".to_owned())]),
        expanded_bytes: Cell::new(script.expanded_bytes),
    };
    let (mut commands, mut redirects, mut piped) = (Vec::new(), HashMap::new(), HashSet::new());
    for node in nodes(tree.root_node()) {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "variable_assignment" | "for_statement" => {
                if let Some((name, value)) = field("name").or(field("variable")).zip(field("value"))
                {
                    reader
                        .variables
                        .insert(&text[name.byte_range()], reader.word(value).text);
                    script.sets_search_path |= &text[name.byte_range()] == "PATH";
                }
            }
            "pipeline" => piped.extend(children(node).iter().skip(1).map(Node::start_byte)),
            "redirected_statement" => {
                let (own, mut body) = (
                    node.children_by_field_name("redirect", &mut node.walk())
                        .collect::<Vec<_>>(),
                    field("body"),
                );
                // The grammar gives a list or a pipeline what belongs to its last command.
                while let Some(outer) =
                    body.filter(|body| ["list", "pipeline"].contains(&body.kind()))
                {
                    body = children(outer).pop();
                }
                match body.filter(|body| body.kind() == "command") {
                    Some(body) => redirects
                        .entry(body.id())
                        .or_insert_with(Vec::new)
                        .extend(own),
                    None => commands.push(reader.command(node, own)),
                }
            }
            "command_substitution" => {
                let own: Vec<_> = children(node)
                    .into_iter()
                    .filter(|child| child.kind() == "file_redirect")
                    .collect();
                commands.extend((!own.is_empty()).then(|| reader.command(node, own)));
            }
            "command" => {
                let parts = children(node)
                    .into_iter()
                    .chain(redirects.remove(&node.id()).unwrap_or_default());
                commands.push(Command {
                    is_piped_into: piped.remove(&node.start_byte()),
                    ..reader.command(node, parts.collect())
                });
            }
            _ => {}
        }
    }
    script.expanded_bytes = reader.expanded_bytes.get();
    script.is_unclear |= script.expanded_bytes > MOST_EXPANDED_BYTES;
    commands
}

struct Reader<'t> {
    text: &'t str,
    variables: HashMap<&'t str, String>,
    expanded_bytes: Cell<usize>,
}

impl Reader<'_> {
    fn command(&self, node: Node<'_>, mut parts: Vec<Node<'_>>) -> Command {
        let mut command = Command {
            span: node.byte_range(),
            ..Command::default()
        };
        parts.reverse();
        while let Some(part) = parts.pop() {
            command.span.end = command.span.end.max(part.end_byte());
            match part.kind() {
                "variable_assignment" | "subshell" => {}
                "file_redirect" => {
                    let mut words = part
                        .children_by_field_name("destination", &mut part.walk())
                        .map(|word| self.word(word))
                        .collect::<Vec<_>>()
                        .into_iter();
                    let operator = self.text[part.byte_range()]
                        .trim_start_matches(|c: char| c.is_ascii_digit());
                    let list = if operator.starts_with('<') {
                        &mut command.reads
                    } else {
                        &mut command.writes
                    };
                    list.extend(words.next().filter(|file| {
                        !operator.starts_with(">&") || file.text.parse::<u8>().is_err()
                    }));
                    command.words.extend(words);
                }
                "heredoc_redirect" => parts.extend(
                    children(part)
                        .into_iter()
                        .filter(|child| ["heredoc_body", "file_redirect"].contains(&child.kind())),
                ),
                "heredoc_body" => command.input.push(self.text[part.byte_range()].to_owned()),
                "herestring_redirect" => command
                    .input
                    .extend(children(part).pop().map(|word| self.word(word).text)),
                _ => command.words.push(self.word(part)),
            }
        }
        command
    }

    fn word(&self, root: Node<'_>) -> Word {
        let (mut text, mut rest) = (String::new(), vec![root]);
        while let Some(node) = rest.pop() {
            let source = &self.text[node.byte_range()];
            match node.kind() {
                "command_name" | "concatenation" | "string" => {
                    rest.extend(children(node).into_iter().rev())
                }
                "word" | "number" => text.extend(source.chars().filter(|&c| c != '\\')),
                "string_content" => {
                    // The grammar leaves line breaks out of the pieces.
                    text.extend(
                        self.text[..node.start_byte()]
                            .ends_with('\n')
                            .then_some('\n'),
                    );
                    text += &source.replace("\\\"", "\"");
                }
                "raw_string" | "ansi_c_string" => {
                    text += source.trim_start_matches('$').trim_matches('\'')
                }
                "simple_expansion" | "expansion"
                    if let Some(value) = self
                        .variables
                        .get(source.trim_matches(['$', '{', '}', ' ']))
                        .filter(|value| {
                            value.len() < 4096 && self.expanded_bytes.get() <= MOST_EXPANDED_BYTES
                        }) =>
                {
                    self.expanded_bytes.update(|bytes| bytes + value.len());
                    text += value
                }
                _ => text.push(HOLE),
            }
        }
        Word { text }
    }
}
