//! The training texts: the public sets, and the project's own sentences with their gaps filled.

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;

use crate::lexicon::{Entry, Field, LISTED_GIVEN, LISTED_SURNAME, PERSON};
use crate::random::Random;

/// The files of sentences, and how often each of their lines is filled.
const SENTENCES: [(&str, usize); 2] = [
    ("models/names/sentences.txt", 12),
    ("models/names/prose.txt", 20),
];
const PLACE: u64 = 2;
const THING: u64 = 3;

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
    let mut files = Vec::new();
    for (path, fillings) in SENTENCES {
        let file = fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
        files.push((file, fillings));
    }
    let lines = files
        .iter()
        .flat_map(|(file, fillings)| file.lines().zip(std::iter::repeat(*fillings)));
    let mut filler = Filler::new(words);
    let mut texts = Vec::new();
    for (line, fillings) in lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')) {
        if let Some((gap, list)) = line.split_once(" = ") {
            filler
                .lists
                .entry(gap)
                .or_default()
                .extend(list.split(", "));
            continue;
        }
        let fillings = if line.contains('{') { fillings } else { 3 };
        for _ in 0..fillings {
            texts.push(filler.fill(&line.replace("\\n", "\n"))?);
        }
    }
    Ok(texts)
}

fn genitive(name: String) -> String {
    let ending = if name.ends_with(['s', 'x', 'z']) {
        "'"
    } else {
        "s"
    };
    name + ending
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
        let refers_to = |entry: Entry, what| entry.get(Field::Referent) == what;
        let lists = [
            ("famous", list(&|e| refers_to(e, PERSON))),
            (
                "known place",
                list(&|e| refers_to(e, PLACE) && e.get(Field::Rarity) <= 5),
            ),
            ("known thing", list(&|e| refers_to(e, THING))),
            (
                "likely person",
                list(&|e| is_unlisted(e) && refers_to(e, 0) && e.get(Field::Person) >= 11),
            ),
            (
                "likely place",
                list(&|e| {
                    is_unlisted(e)
                        && refers_to(e, 0)
                        && e.get(Field::Place) >= 10
                        && e.get(Field::Person) <= 10
                }),
            ),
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
                "person" => self.person(),
                "person's" => genitive(self.person()),
                "land" | "city" => self.pick_among(&["known place", "likely place", "place"]),
                "land's" => genitive(self.pick_among(&["known place", "place"])),
                "brand" => self.pick_among(&["known thing", "known thing", "firm", "rare word"]),
                "compound" => self.pick("word") + &self.pick("word").to_lowercase(),
                _ if self.lists.contains_key(gap) => self.pick(gap),
                _ => return Err(format!("no list for the gap {gap}")),
            };
            if matches!(
                gap,
                "full" | "given" | "surname" | "noble" | "person" | "person's"
            ) {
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
            15..=17 => format!("{} {surname}", self.invented("any given")),
            18 => format!("{} {surname}", self.pick("likely person")),
            19 => format!("{} {}", self.pick("any given"), self.pick("likely person")),
            8..=10 => format!("{given} {}", self.pick("plain surname")),
            _ => format!("{given} {surname}"),
        }
    }

    fn given(&mut self) -> String {
        self.pick_among(&["common given", "common given", "any given"])
    }

    fn person(&mut self) -> String {
        match self.random.below(10) {
            0 | 1 => self.pick("famous"),
            2..=4 => self.pick("likely person"),
            5 => self.given(),
            _ => self.surname(),
        }
    }

    fn pick_among(&mut self, lists: &[&str]) -> String {
        let list = self.random.pick(lists);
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
            "new" => self.invented("any surname"),
            list => self.pick(list),
        }
    }

    /// Many real names are in no lexicon.
    fn invented(&mut self, list: &str) -> String {
        let (start, end) = (self.pick(list), self.pick(list).to_lowercase());
        start.chars().take(4).chain(end.chars().skip(2)).collect()
    }

    fn pick(&mut self, list: &str) -> String {
        self.random.pick(&self.lists[list]).to_owned()
    }
}
