//! Tells people from what is named after them: firms, rooms, prizes, days, ships, products.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::Level;
use super::cues::{self, Title};
use super::lexicon::{Field, hash, mix};
use super::reader::{Name, Reader};
use super::token::{Shape, Token};
use super::words::{Words, words};

/// Everything on the lists, for the scanner's fingerprint.
pub const NAMESAKE_LIST: &str = concat!(
    include_str!("namesakes.txt"),
    include_str!("products.txt"),
    include_str!("honoured.txt")
);

static BRANDS: Lines = LazyLock::new(|| lines(include_str!("namesakes.txt")));
static PRODUCTS: Lines = LazyLock::new(|| lines(include_str!("products.txt")));
static HONOURED: Lines = LazyLock::new(|| lines(include_str!("honoured.txt")));

/// After a name, these leave no doubt.
static INSTITUTIONS: Words = words!(
    "GmbH gGmbH GesmbH AG KG KGaA OHG GbR UG SE Ltd Inc LLC LLP plc Corp Corporation Holding Group
    Stiftung Foundation Institut Institute Universität University College School Schule Gymnasium
    Realschule Grundschule Gesamtschule Oberschule Hochschule Berufskolleg Academy Akademie Klinikum
    Hospital Museum Airport Saal Stadion Stadium Arena Center Centre Zentrum Award Awards Prize
    Medal Medaille Trophy Straße Strasse Str Allee Gasse Street Road Avenue Boulevard Square
    Gymnasiums Instituts Museums Zentrums Klinikums Associates Verlag Library Memorial Building
    Auditorium"
);
/// After a name, these may also be a surname or the next part of the sentence.
pub static HEADS: Words = words!(
    "Day Night Week Act Law Rule Room Hall House Bridge Park Tower Theatre Theater Lecture Cup
    Conference Celebration Festival Scholarship Fellowship Fund Society Company Band Method Model
    Principle Theorem Test Index Scale Effect Framework Algorithm Formula Matrix Technique Suite
    Elementary High Line Station Terminal Campus Trust Program Programme Tag Preis Raum Halle Haus
    Heim Brücke Turm Bad Kirche Klinik Kita Gesetz Methode Modell Prinzip Verfahren Effekt Regel
    Formel Stipendium Gesellschaft Verein Forum Pokal Lauf Platz Weg Ring -schule -halle -preis
    -gesetz -methode -kolleg -krankenhaus -kindergarten -bibliothek -gymnasium -zentrum -saal"
);
static STREETS: Words = words!("Platz Weg Ring Damm Ufer");
static PARTNERS: Words = words!("Co Söhne Sohn Sons Partner Cie");
pub static ARTICLES: Words = words!("der die das dem den des am im zum zur vom beim ins the");
/// What follows these is their name, even after a colon.
static ROOMS: Words =
    words!("Raum Room Saal Besprechungszimmer Sitzungszimmer Boardroom Schiff Vessel -raum -saal");
/// What follows these is their name.
static VENUES: Words = words!(
    "Hotel Schloss Flughafen Flughafens Sankt San Santa Mount Fort Lake Hurrikan Hurricane Orkan
    Sturmtief Fähre Frachter Dampfer Yacht Ferry USS HMS RMS MV -schiff"
);
/// What follows these is their name, unless it is the object: `dass die Firma Eva Roth einstellt`.
static BUSINESSES: Words = words!(
    "Firma Fa Spedition Autohaus Kanzlei Agentur Elektro Sanitär Fliesen Weingut Gasthof Gasthaus
    Café Cafe Restaurant Apotheke Galerie Verlag Stiftung Institut Akademie Gymnasium Marke Optik
    Konditorei Ingenieurbüro Architekturbüro Planungsbüro Steuerbüro Reisebüro Modehaus Möbelhaus
    Sanitätshaus Weinhaus Gästehaus Kaufhaus Bankhaus Kirche Pfarrei Unternehmen Fotostudio Holzbau
    Metallbau Gartenbau Stahlbau -erei -betrieb -handel -handlung -schule -kanzlei -agentur
    -werkstatt -firma"
);
/// No product does or has these, and a sensitive fact needs its person: `Claude ist krank`.
static HUMAN: Words = words!(
    "krank krankgeschrieben krankgemeldet erkrankt schwanger Urlaub Elternzeit Reha Krankenhaus
    Diagnose Gehalt verdient Abmahnung abgemahnt entlassen Geburtstag geboren starb heiratete sick
    ill pregnant leave vacation diagnosed salary earns fired born died married"
);

impl Reader<'_> {
    /// How sure it is that a name is someone's, or nothing if it is a thing's.
    pub fn level(&self, name: &Name) -> Option<Level> {
        let (start, end) = (name.tokens.start, name.tokens.end);
        let words = &self.tokens[start..end];
        if let Some((at, Title::Address)) = self.title_before(start) {
            let is_doctor = self.tokens[at].text == "Dr" && self.title_before(at).is_none();
            let is_firm = is_among(&BRANDS, &self.tokens[at..end])
                || is_doctor && is_institution(&self.tokens[end]);
            return (!is_firm).then_some(Level::Certain);
        }
        if self.is_surely_a_thing(start, end) || is_brand(words) {
            return None;
        }
        let is_thing = self.follows_its_kind(start, end) || self.precedes_its_kind(start, end);
        if name.identifies {
            // A wrong guess must not hide someone from the log or from the sensitive facts.
            let holds = !is_thing && !is_among(&HONOURED, words);
            return Some(if holds { Level::Certain } else { Level::Noted });
        }
        let is_thing = is_thing || words.iter().all(is_product);
        (!is_thing || self.is_human(end)).then_some(Level::Noted)
    }

    /// Whether a first name is followed by something that is only said of people.
    pub fn is_human_subject(&self, at: usize) -> bool {
        self.is_given_name(at)
            && self.tokens[at].entry.get(Field::Person) >= 9
            && self.is_human(at + 1)
    }

    fn is_human(&self, end: usize) -> bool {
        self.tokens[end..end + 6].iter().any(|word| HUMAN.has(word))
    }

    fn is_surely_a_thing(&self, start: usize, end: usize) -> bool {
        let [last, next, after, third] =
            [end - 1, end, end + 1, end + 2].map(|at| &self.tokens[at]);
        next.text == "&" && (PARTNERS.has(after) || is_institution(third))
            || STREETS.has(next) && after.shape == Shape::Code
            || is_institution(next)
            || is_institution(last)
            || is_institution(after) && next.has_capital() && end - start == 1
    }

    /// `Raum „Marie Curie“`, `Bäckerei Anton Maier`.
    fn follows_its_kind(&self, start: usize, end: usize) -> bool {
        let mut at = start - 1;
        while start - at < 4 && matches!(self.tokens[at].text, "\"" | "„" | "“" | "«" | "»" | "*")
        {
            at -= 1;
        }
        let (word, before) = (&self.tokens[at], &self.tokens[at - 1]);
        let has_article = ARTICLES.has(before);
        match word.text {
            ":" => ROOMS.has(before),
            "." => matches!(before.text, "Fa" | "St"),
            "MS" | "ICE" => true,
            "ship" => has_article,
            _ if ROOMS.has(word) => true,
            // In lower case some are other words: `mount`, `fort`.
            _ if !word.has_capital() && !has_article && self.tokens[start].has_capital() => false,
            _ if VENUES.has(word) => true,
            // The head of a department is a person: `Leiterin Druckerei Eva Roth`.
            _ if cues::is_office(before) || cues::INTRODUCERS.has(before) => false,
            _ => BUSINESSES.has(word) && (end - start > 1 || !self.is_given_name(start)),
        }
    }

    /// `Martin Luther King Day`, `der Ludwig Erhard Preis`, but not `hat Eva Roth Raum 3`.
    fn precedes_its_kind(&self, start: usize, end: usize) -> bool {
        let (last, next) = (&self.tokens[end - 1], &self.tokens[end]);
        // After an article, the tagger often passes over the first name.
        let start = start
            - usize::from(self.tokens[start - 1].has_capital() && self.is_given_name(start - 1));
        let has_article = ARTICLES.has(&self.tokens[start - 1]);
        if end - start > 2 && HEADS.has(last) && self.tokens[end - 2].has_capital() {
            return has_article || last.text == "Day";
        }
        let is_possessive = matches!(next.text, "'" | "’") && self.tokens[end + 1].text == "s";
        let head = &self.tokens[end + 2 * usize::from(is_possessive)];
        matches!(
            head.text,
            "Day" | "Night" | "Act" | "Law" | "Theorem" | "Elementary"
        ) || has_article && !is_possessive && HEADS.has(head)
    }
}

pub fn is_institution(token: &Token) -> bool {
    // In lower case these are plain words: `Eva Roth building the index`.
    token.has_capital() && INSTITUTIONS.has_hash(hash(token.text.rsplit('-').next().unwrap_or("")))
        || matches!(token.text, "gGmbH" | "plc" | "gmbh")
}

pub fn is_brand(words: &[Token]) -> bool {
    words.len() > 1 && is_among(&BRANDS, words)
}

pub fn is_product(token: &Token) -> bool {
    is_among(&PRODUCTS, std::slice::from_ref(token))
}

/// The lines of a list, each as one hash.
type Lines = LazyLock<FxHashSet<u64>>;

fn lines(list: &str) -> FxHashSet<u64> {
    let lines = list.lines().filter(|line| !line.starts_with('#'));
    lines
        .map(|line| line.split(' ').map(hash).fold(0, mix))
        .collect()
}

fn is_among(lines: &Lines, words: &[Token]) -> bool {
    let words = words.iter().filter(|word| word.shape != Shape::Sign);
    lines.contains(&words.map(|word| word.hash).fold(0, mix))
}
