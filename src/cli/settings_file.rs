//! Names and values from a `.env` file or a flat JSON object. No error quotes the file.
//!
//! The `.env` libraries replace `$NAME` inside a value, which would register a password with a
//! dollar sign as something else. Here a value is what is written.

use anyhow::{Context, bail};
use regex::{Captures, Regex};
use serde_json::Value;

/// A comment or an empty line, or else a setting with a quoted or bare value.
const LINE: &str = r#"(?x) \A [\ \t]* (?:
    (?: \#.* )?
  | (?: export [\ \t]+ )? (?<name> [A-Za-z_][\w.-]* ) [\ \t]* (?: = | :[\ \t] )
    (?: [\ \t]*
    (?: " (?<escaped> (?: \\(?s:.) | [^"\\] )* ) " | ' (?<literal> [^']* ) ' | ` (?<ticked> [^`]* ) ` | (?<bare> [^"'`=\s] .*? ) ) )??
    (?: [\ \t]+ \#.* )?
  ) [\ \t]* (?: \n | \z )"#;

pub fn parse(text: &str) -> anyhow::Result<Vec<(String, String)>> {
    if text.trim_start().starts_with('{') {
        json(text)
    } else {
        env(&text.replace("\r\n", "\n"))
    }
}

fn json(text: &str) -> anyhow::Result<Vec<(String, String)>> {
    let settings: serde_json::Map<_, _> =
        serde_json::from_str(text).context("it is not valid JSON")?;
    let setting = |(name, value)| match value {
        Value::String(text) => Ok((name, text)),
        Value::Null | Value::Bool(_) | Value::Number(_) => Ok((name, value.to_string())),
        Value::Array(_) | Value::Object(_) => {
            bail!("`{name}` is nested; give one flat object of names and values")
        }
    };
    settings.into_iter().map(setting).collect()
}

fn env(text: &str) -> anyhow::Result<Vec<(String, String)>> {
    let (line, escape) = (Regex::new(LINE)?, Regex::new(r#"\\([n"\\$])"#)?);
    let unescape = |found: &Captures| {
        if &found[1] == "n" {
            "\n".to_owned()
        } else {
            found[1].to_owned()
        }
    };
    let (mut settings, mut done) = (Vec::new(), 0);
    while done < text.len() {
        let names_a_setting = |found: &Captures| {
            !found
                .name("name")
                .is_some_and(|name| could_be_a_value(name.as_str()))
        };
        let Some(found) = line.captures(&text[done..]).filter(names_a_setting) else {
            bail!(
                "line {} is not NAME=value, or a quote in it is not closed; for a lone value, use --name",
                1 + text[..done].matches('\n').count()
            );
        };
        done += found[0].len();
        let value = match found.name("escaped") {
            Some(escaped) => escape.replace_all(escaped.as_str(), unescape).into_owned(),
            None => found
                .name("literal")
                .or(found.name("ticked"))
                .or(found.name("bare"))
                .map_or("", |value| value.as_str())
                .to_owned(),
        };
        settings.extend(
            found
                .name("name")
                .map(|name| (name.as_str().to_owned(), value)),
        );
    }
    Ok(settings)
}

/// Names are printed, and base64 with its padding reads as `NAME=`.
fn could_be_a_value(name: &str) -> bool {
    let kinds = [char::is_lowercase, char::is_uppercase, char::is_numeric];
    name.split(['_', '.', '-']).any(|word| {
        word.len() > 40 || word.len() >= 16 && kinds.iter().all(|kind| word.contains(kind))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_what_is_written() {
        let text = "# note\r\n\r\nA=x$y#z # why\r\nexport B = \"one\\n\\\"two\\\"\"\r\nC='a\r\n\\n'\r\nD=\r\nE: two words\r\nF=#1\nG= # later\nH=`x`";
        let values: Vec<_> = parse(text)
            .unwrap()
            .into_iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        assert_eq!(
            values,
            [
                "A=x$y#z",
                "B=one\n\"two\"",
                "C=a\n\\n",
                "D=",
                "E=two words",
                "F=#1",
                "G=",
                "H=x"
            ]
        );
    }

    #[test]
    fn a_bad_line_is_named_and_not_quoted() {
        assert_eq!(
            parse("A=1\nB=\"open").unwrap_err().to_string(),
            "line 2 is not NAME=value, or a quote in it is not closed; for a lone value, use --name"
        );
        let value = format!("aB3{}", crate::crypto::random_text(21));
        for lone_value in [
            format!("{value}="),
            format!("{}==", &value[..6]),
            format!("client:{value}"),
        ] {
            assert!(parse(&lone_value).is_err());
        }
    }
}
