//! SQL that does too much. Only its top level is read, so any dialect will do.

use std::ops::Range;

use super::{BUILT_SQL, DESTRUCTIVE_SQL, NO_WHERE, Sink};

/// Stands for whatever a program puts into a string.
pub(super) const HOLE: char = '\u{fffc}';

pub(super) fn in_script(text: &str) -> Vec<Sink> {
    let tokens = pattern!(r#"--[^\r\n]*|/\*(?s:.*?)\*/|'[^']*'|"[^"]*"|`[^`]*`|\w+|[();\u{fffc}]"#);
    // Each comment that never ends would be searched to the end of the text.
    let (closed, rest) = text.split_at(text.rfind("*/").map_or(0, |at| at + 2));
    let text = &format!("{closed}{}", rest.replace("/*", "  "));
    // For each open bracket, a change that still lacks its WHERE.
    let (mut sinks, mut open, mut before) = (Vec::new(), vec![None::<usize>], ";".to_owned());
    let mut end = 0;
    for token in tokens
        .find_iter(text)
        .filter(|token| !token.as_str().starts_with(['-', '/']))
    {
        let word = token.as_str().to_ascii_lowercase();
        let begins =
            [";", "(", ")", "begin", "then", "else", "loop", "go"].contains(&before.as_str());
        let level = open.len() - 1;
        match word.as_str() {
            // In MERGE, the condition comes first.
            "update" | "delete"
                if begins && !(before == "then" && is_merge_action(&text[token.end()..])) =>
            {
                open[level] = Some(token.start())
            }
            "where" | "\u{fffc}"
                if word == "where" || !["update", "from"].contains(&before.as_str()) =>
            {
                open[level] = None
            }
            "truncate" | "grant" if begins => sinks.push((&DESTRUCTIVE_SQL, token.range())),
            "drop" if !is_harmless_drop(&text[token.end()..]) => {
                sinks.push((&DESTRUCTIVE_SQL, token.range()))
            }
            "(" => open.push(None),
            ")" if level > 0 => {
                sinks.extend(open.pop().flatten().map(|start| (&NO_WHERE, start..end)))
            }
            ";" => sinks.extend(open[level].take().map(|start| (&NO_WHERE, start..end))),
            _ => {}
        }
        (before, end) = (word, token.end());
    }
    sinks.extend(
        open.into_iter()
            .flatten()
            .map(|start| (&NO_WHERE, start..end)),
    );
    sinks
}

/// `content` is that of a program's string at `span`, with a [`HOLE`] for each value that is put in.
pub(super) fn in_string(content: &str, span: &Range<usize>) -> Vec<Sink> {
    let statement = pattern!(concat!(
        r"(?is)^[\s(]*(select\s+(distinct\s+)?(\S+(\s+as\s+\w+)?\s*,\s*)*\S+(\s+as\s+\w+)?\s+from\s+\S+(\s*;?\s*$|\s+(\w+\s+){0,2}(where|join|order|group|limit)\b)|(?-i:SELECT\s.+\sFROM\s)|",
        r"insert\s+into\s+\S+\s*(\(|values|select)|update\s+\S+\s+(\w+\s+)?set\s|delete\s+from\s+\S+(\s*;?\s*$|\s+(\w+\s+)?(where|using|returning)\b)|",
        r"with\s+\w+\s+as\s*\(|(drop|alter|create)\s+(table|database|schema|index|view|user|role)\s|(?-i:TRUNCATE)\s|truncate\s+table\s|grant\s+(all|select|insert|update|delete|usage)\b)"
    ));
    let content = content.replace("\\n", "\n");
    let clause = pattern!(
        r"^\s*((AND|OR|WHERE|HAVING)\s+\S+\s*([=<>!]|I?LIKE\b|IN\b)|ORDER BY\s)|^[\w.]+ (=|LIKE) '%?\u{fffc}%?'"
    );
    // "Delete from the list?" is a sentence.
    let mut letters = content.trim_start().chars();
    let is_sentence = letters.next().is_some_and(char::is_uppercase)
        && letters.next().is_some_and(char::is_lowercase)
        && !content.contains(['=', '*', ';']);
    if is_sentence || !statement.is_match(&content) {
        return Vec::from_iter(
            (content.contains(HOLE) && clause.is_match(&content))
                .then(|| (&BUILT_SQL, span.clone())),
        );
    }
    let kinds = in_script(&content).into_iter().map(|(kind, _)| kind);
    kinds
        .chain(content.contains(HOLE).then_some(&BUILT_SQL))
        .map(|kind| (kind, span.clone()))
        .collect()
}

fn next_word(rest: &str) -> String {
    rest.trim_start()
        .chars()
        .take_while(char::is_ascii_alphabetic)
        .collect::<String>()
        .to_ascii_lowercase()
}

fn is_merge_action(rest: &str) -> bool {
    ["set", "when", ""].contains(&next_word(rest).as_str())
}

/// `DROP NOT NULL`, `DROP DEFAULT` and `ON COMMIT DROP` lose no data.
fn is_harmless_drop(rest: &str) -> bool {
    ["not", "default", "as"].contains(&next_word(rest).as_str())
        || rest.trim_start().starts_with(';')
}
