//! The words around a name that settle what it is: titles, particles, legal forms.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::lexicon::{hash, mix};
use super::token::{Shape, Token};

#[derive(Clone, Copy, PartialEq)]
pub enum Title {
    /// Whatever follows is a surname, even `Vogel` or `Baker`.
    Address,
    /// It may also be a plain noun, so the tagger decides what follows.
    Role,
}

pub fn title(word: &str) -> Option<Title> {
    match word {
        "Herr" | "Herrn" | "Frau" | "Hr" | "Hrn" | "Dr" | "DDr" | "Prof" | "Mr" | "Mrs" | "Ms"
        | "Mx" | "Mme" | "Monsieur" | "Signor" | "Signora" | "HERR" | "HERRN" | "FRAU" => {
            Some(Title::Address)
        }
        "Fr"
        | "Mag"
        | "Ing"
        | "Dipl"
        | "Dkfm"
        | "DI"
        | "Miss"
        | "Sir"
        | "Madame"
        | "Familie"
        | "Fam"
        | "Eheleute"
        | "Doktor"
        | "Doctor"
        | "Professor"
        | "Professorin"
        | "Kollege"
        | "Kollegin"
        | "Kollegen"
        | "Kundin"
        | "Patient"
        | "Patientin"
        | "Rechtsanwalt"
        | "Rechtsanwältin"
        | "Notar"
        | "Notarin"
        | "Mitarbeiter"
        | "Mitarbeiterin"
        | "Geschäftsführer"
        | "Geschäftsführerin"
        | "Direktor"
        | "Direktorin"
        | "Hofrat"
        | "Präsident"
        | "Präsidentin"
        | "President"
        | "Minister"
        | "Ministerin"
        | "Senator"
        | "Judge"
        | "herr"
        | "herrn"
        | "frau"
        | "mr"
        | "mrs"
        | "dr"
        | "med"
        | "dent"
        | "jur"
        | "nat"
        | "phil" => Some(Title::Role),
        _ => None,
    }
}

/// Whether a full stop after this title is part of it, and not the end of a sentence.
pub fn is_abbreviation(title: &str) -> bool {
    (title.len() <= 3 && title != "Sir")
        || matches!(title, "Prof" | "Dipl" | "Dkfm" | "dent" | "phil")
}

/// Whether `Frau` or `Herr` after this word is likely to be a plain noun.
pub fn is_determiner(word: &str) -> bool {
    [
        "eine", "einer", "ein", "die", "jede", "jeder", "keine", "seine", "seiner", "meine",
        "meiner", "deine", "ihre", "als", "junge", "ältere", "älterer",
    ]
    .iter()
    .any(|known| word.eq_ignore_ascii_case(known))
}

pub fn is_particle(word: &str) -> bool {
    matches!(
        word,
        "von"
            | "van"
            | "de"
            | "der"
            | "den"
            | "zu"
            | "ter"
            | "ten"
            | "da"
            | "di"
            | "del"
            | "della"
            | "dos"
            | "du"
            | "la"
            | "le"
            | "bin"
            | "ibn"
            | "al"
            | "el"
    )
}

/// Whether the words before this one name a firm, a building or a street.
pub fn is_institution(word: &str) -> bool {
    matches!(
        word.rsplit('-').next().unwrap_or(word),
        "GmbH"
            | "gGmbH"
            | "GesmbH"
            | "AG"
            | "KG"
            | "KGaA"
            | "OHG"
            | "GbR"
            | "UG"
            | "SE"
            | "Ltd"
            | "Inc"
            | "LLC"
            | "LLP"
            | "plc"
            | "Corp"
            | "Corporation"
            | "Holding"
            | "Group"
            | "Stiftung"
            | "Foundation"
            | "Institut"
            | "Institute"
            | "Universität"
            | "University"
            | "College"
            | "School"
            | "Schule"
            | "Gymnasium"
            | "Klinikum"
            | "Hospital"
            | "Museum"
            | "Airport"
            | "Saal"
            | "Stadion"
            | "Stadium"
            | "Center"
            | "Centre"
            | "Zentrum"
            | "Award"
            | "Prize"
            | "Straße"
            | "Strasse"
            | "Str"
            | "Allee"
            | "Gasse"
            | "Street"
            | "Road"
            | "Avenue"
            | "Boulevard"
            | "Square"
    )
}

/// Whether the name after this word is that of a venue or a saint.
pub fn is_venue(word: &str) -> bool {
    matches!(
        word,
        "Hotel" | "Raum" | "Konferenzraum" | "Saal" | "Schloss" | "Flughafen" | "Sankt" | "San"
    )
}

/// Whether this word makes a street of the name before it, if a house number follows.
pub fn is_street(word: &str) -> bool {
    matches!(word, "Platz" | "Weg" | "Ring" | "Damm" | "Ufer")
}

/// Whether this word stands where a form or a template leaves room for a surname.
pub fn is_placeholder(word: &str) -> bool {
    matches!(
        word,
        "Name"
            | "Nachname"
            | "Vorname"
            | "Lastname"
            | "Surname"
            | "Divers"
            | "XY"
            | "XYZ"
            | "Muster"
    )
}

pub const NAMESAKE_LIST: &str = include_str!("namesakes.txt");

/// The lines of `namesakes.txt`, each as one hash.
static NAMESAKES: LazyLock<FxHashSet<u64>> = LazyLock::new(|| {
    let lines = NAMESAKE_LIST.lines();
    lines
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split(' ').map(hash).fold(0, mix))
        .collect()
});

/// Whether these words are a known brand or figure that only looks like a person.
pub fn is_namesake(words: &[Token]) -> bool {
    let words = words.iter().filter(|word| word.shape != Shape::Sign);
    NAMESAKES.contains(&words.map(|word| word.hash).fold(0, mix))
}
