//! The training texts: the public sets, and the project's own sentences with their gaps filled.

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;

use crate::lexicon::{Entry, Field, LISTED_GIVEN, LISTED_SURNAME};
use crate::random::Random;

const SENTENCES: &str = "models/names/sentences.txt";
/// How often each sentence is filled.
const FILLINGS: usize = 16;

#[derive(Default)]
pub struct Text {
    pub text: String,
    pub names: Vec<Range<usize>>,
}

#[derive(Deserialize)]
struct Row {
    text: String,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Span {
    start: usize,
    end: usize,
    r#type: String,
}

pub fn read(path: &Path) -> Result<Vec<Text>, Box<dyn Error>> {
    let lines = fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let parse = |line| {
        let Row { text, spans } = serde_json::from_str(line)?;
        let names = spans.iter().filter(|span| span.r#type == "person");
        Ok(Text {
            text,
            names: names.map(|span| span.start..span.end).collect(),
        })
    };
    lines.lines().map(parse).collect()
}

pub fn written(words: &[(&str, Entry)]) -> Result<Vec<Text>, Box<dyn Error>> {
    let file = fs::read_to_string(SENTENCES).map_err(|error| format!("{SENTENCES}: {error}"))?;
    let mut filler = Filler::new(words);
    let mut texts = Vec::new();
    for line in file
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        if let Some((gap, list)) = line.split_once(" = ") {
            filler
                .lists
                .entry(gap)
                .or_default()
                .extend(list.split(", "));
            continue;
        }
        let fillings = if line.contains('{') { FILLINGS } else { 3 };
        for _ in 0..fillings {
            texts.push(filler.fill(&line.replace("\\n", "\n"))?);
        }
    }
    Ok(texts)
}

struct Filler<'w> {
    lists: HashMap<&'w str, Vec<&'w str>>,
    random: Random,
}

impl<'w> Filler<'w> {
    fn new(words: &[(&'w str, Entry)]) -> Self {
        let list = |wanted: &dyn Fn(Entry) -> bool| {
            let words = words.iter().filter(|(word, entry)| {
                word.starts_with(char::is_uppercase) && word.len() > 2 && wanted(*entry)
            });
            words.map(|(word, _)| *word).collect()
        };
        let is_common = |entry: Entry| entry.get(Field::Rarity) <= 4;
        let is_unlisted = |entry: Entry| entry.get(Field::Listed) == 0;
        let is_thing =
            |entry: Entry| is_unlisted(entry) && (1..=5).contains(&entry.get(Field::Person));
        let lists = [
            (
                "common given",
                list(&|e| e.is_listed(LISTED_GIVEN) && is_common(e) && e.get(Field::Given) >= 10),
            ),
            (
                "any given",
                list(&|e| e.is_listed(LISTED_GIVEN) && matches!(e.get(Field::Given), 0 | 8..)),
            ),
            (
                "common surname",
                list(&|e| {
                    e.is_listed(LISTED_SURNAME) && is_common(e) && e.get(Field::Surname) >= 8
                }),
            ),
            ("any surname", list(&|e| e.is_listed(LISTED_SURNAME))),
            (
                "unlisted surname",
                list(&|e| is_unlisted(e) && e.get(Field::Surname) >= 11),
            ),
            (
                "doubtful surname",
                list(&|e| {
                    e.get(Field::Person) >= 8
                        && (7..=10).contains(&e.get(Field::Surname))
                        && e.get(Field::Rarity) >= 4
                }),
            ),
            (
                "rare word",
                list(&|e| is_thing(e) && e.get(Field::Rarity) >= 5),
            ),
            (
                "word",
                list(&|e| is_thing(e) && is_common(e) && e.get(Field::LowerCaseUse) <= 3),
            ),
            (
                "place",
                list(&|e| is_unlisted(e) && is_common(e) && e.get(Field::Place) >= 12),
            ),
        ];
        Self {
            lists: lists.into(),
            random: Random::default(),
        }
    }

    fn fill(&mut self, sentence: &str) -> Result<Text, String> {
        let mut text = Text::default();
        let mut rest = sentence;
        while let Some((before, after)) = rest.split_once('{') {
            let (gap, after) = after
                .split_once('}')
                .ok_or_else(|| format!("an open gap: {sentence}"))?;
            text.text += before;
            let start = text.text.len();
            text.text += &match gap {
                "full" => self.full_name(),
                "given" | "Given" => self.given(),
                "surname" | "Surname" => self.surname(),
                "compound" => self.pick("word") + &self.pick("word").to_lowercase(),
                _ if self.lists.contains_key(gap) => self.pick(gap),
                _ => return Err(format!("no list for the gap {gap}")),
            };
            if matches!(gap, "full" | "given" | "surname" | "noble") {
                text.names.push(start..text.text.len());
            }
            rest = after;
        }
        text.text += rest;
        Ok(text)
    }

    fn full_name(&mut self) -> String {
        let (given, surname) = (self.given(), self.surname());
        match self.random.below(30) {
            0 | 1 => format!("{given} {} {surname}", self.given()),
            2 => format!("{given}-{} {surname}", self.given()),
            3 | 4 => format!("{given} {surname}-{}", self.surname()),
            5 => format!("{given} {} {surname}", self.pick("infix")),
            6 => format!("{given} {}", surname.to_uppercase()),
            7 => format!("{surname} {given}"),
            11 => format!("{}. {surname}", given.chars().next().unwrap_or('A')),
            12 => format!("{given} {}", self.pick("doubtful surname")),
            13 | 14 => format!(
                "{} {}",
                self.pick("plain given"),
                self.pick("common surname")
            ),
            8..=10 => format!("{given} {}", self.pick("plain surname")),
            _ => format!("{given} {surname}"),
        }
    }

    fn given(&mut self) -> String {
        let list = self
            .random
            .pick(&["common given", "common given", "any given"]);
        self.pick(list)
    }

    fn surname(&mut self) -> String {
        match self.random.pick(&[
            "common surname",
            "common surname",
            "any surname",
            "unlisted surname",
            "new",
        ]) {
            // Many real surnames are in no lexicon.
            "new" => self
                .pick("common surname")
                .chars()
                .take(4)
                .chain(self.pick("any surname").to_lowercase().chars().skip(2))
                .collect(),
            list => self.pick(list),
        }
    }

    fn pick(&mut self, list: &str) -> String {
        self.random.pick(&self.lists[list]).to_owned()
    }
}
