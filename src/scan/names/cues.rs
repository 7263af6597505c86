//! The words in and around a name that settle what it is: titles, offices, particles.

use super::lexicon::{Field, hash};
use super::token::{Shape, Token};
use super::words::{Words, words};

/// What someone is addressed as, in place of a surname: `Herr Bürgermeister`. Common surnames such
/// as `Richter` and `Meister` do not belong here.
static OFFICES: Words = words!(
    "Bürgermeister Bürgermeisterin Landrat Landrätin Stadtrat Stadträtin Gemeinderat Gemeinderätin
    Bundesrat Bundesrätin Nationalrat Nationalrätin Ständerat Ständerätin Regierungsrat
    Regierungsrätin Kantonsrat Kantonsrätin Landesrat Landesrätin Kommerzialrat Hofrätin Studienrat
    Landeshauptmann Landeshauptfrau Landammann Kanzlerin Vorsitzende Vorsitzender Vorsitzenden
    Abgeordnete Abgeordneter Abgeordneten Botschafter Botschafterin Konsul Senatorin Dekan Dekanin
    Rektor Rektorin Pfarrer Pfarrerin Pastorin Richterin Kommissar Kommissarin Inspektor Lehrer
    Lehrerin Nachbar Nachbarin Vorstand Chef Chefin Leiter Leiterin Leitung Magister Magistra
    Ingenieur Architekt Architektin Apothekerin Doktorin Oberst General Kapitän Wachtmeister Anwalt
    Anwältin Präsidenten Primar Mayor Speaker Chairman Chair Secretary Ambassador Governor
    -bürgermeister -bürgermeisterin -minister -ministerin -präsident -präsidentin -präsidenten
    -kanzler -kanzlerin -direktor -direktorin -sekretär -sekretärin -vorsitzende -vorsitzender
    -abgeordnete -abgeordneter -anwalt -anwältin -kommissar -kommissarin -leiterin -rätin -arzt
    -ärztin -vorsteher -vorsteherin -berater -beraterin -beauftragte -beauftragter Abteilungsleiter
    Schulleiter Amtsleiter Teamleiter Projektleiter Filialleiter"
);
static FEMININE: Words = words!("-erin -istin -entin -antin -orin -eurin -ärin -login");
/// A name follows these, at most after a colon.
pub static INTRODUCERS: Words = words!(
    "Name Kontakt Ansprechpartner Ansprechpartnerin Ansprechperson Kunde Kundin Kollege Kollegin
    Mitarbeiter Mitarbeiterin Bewerber Bewerberin Patient Patientin Absender Empfänger Bearbeiter
    Autor Autorin Inhaber Inhaberin heißt heisst namens Liebe Lieber contact customer colleague
    candidate employee author assignee dear cc Lead Interessent Interessentin Anrufer Anruferin"
);
/// These are told apart by letters, which are no initials: `Halle D.`
pub static LETTERED: Words = words!(
    "Variante Option Plan Halle Haus Gebäude Block Bau Trakt Tor Gate Terminal Raum Saal Eingang
    Aufgang Anlage Anhang Teil Abschnitt Punkt Typ Klasse Kategorie Gruppe Team Schicht Stufe Phase
    Serie Reihe Modell Version Spalte Zone Vitamin Laufwerk Szenario Paket Tarif Lager Regal Linie
    Größe variant hall building room appendix annex exhibit part section type class category group
    series model column drive scenario tier size grade -halle -gruppe -klasse -gebäude"
);
/// What stands after a name and a comma to say who that is.
pub static ROLES: Words = words!(
    "CEO CFO CTO COO CIO CISO VP Head Director Manager Lead Owner Founder Partner Engineer Buyer
    Senior Inhaber Gründer Geschäftsführer Prokurist Einkäufer Referent Assistenz Einkauf Vertrieb
    Buchhaltung Controlling Marketing Personal Purchasing Procurement Sales Finance Sachbearbeiter
    -leitung -leiter -führung -manager -chef -chefin -abteilung"
);
/// First names whose word vectors say nothing of that.
pub static EVERYDAY_GIVEN: Words = words!(
    "Beat Bill Can Ernst Grace Grant Heide Hope Mark Pat Rob Rose Sue Summer Urban Will Wolf Dawn
    Faith Joy Chase Hunter Drew Penny Sky Rich Art Amber Holly Ivy Till Kai Lutz"
);
/// With these, a compound is still about its person: `Merkel-Vertraute`, unlike `Gauß-Filter`.
pub static CIRCLES: Words = words!(
    "Regierung Administration Ära Anhänger Anhängern Gegner Gegnern Kritiker Vertraute Vertrauter
    Vertrauten Berater Beraterin Sprecher Sprecherin Nachfolger Nachfolgerin Lager Kampagne Familie
    Clan Wähler Unterstützer Biograf Biografie Rede Besuch Interview Sohn Tochter Witwe Regime"
);
static PREFIXES: Words = words!("Mc Mac De Di Da Du Del Des La Le Lo Van Von Fitz Al El St");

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

/// Whether a word says what someone does, and is not their name.
pub fn is_office(token: &Token) -> bool {
    let is_noun = (1..=6).contains(&token.entry.get(Field::Person));
    OFFICES.has(token) || is_noun && FEMININE.has(token)
}

/// `PagerDuty`, `AccountKey`, but not `McKay`, `MUeller` or `Hans-Peter`.
pub fn is_identifier(token: &Token) -> bool {
    let inner_capital = || {
        token
            .text
            .char_indices()
            .skip(2)
            .find(|(_, c)| c.is_uppercase())
    };
    token.shape == Shape::Mixed
        && !token.text.contains(['-', '\'', '’'])
        && inner_capital().is_some_and(|(at, _)| !PREFIXES.has_hash(hash(&token.text[..at])))
}

/// The number of a ruler or a pope.
pub fn is_numeral(word: &str) -> bool {
    (2..=5).contains(&word.len()) && word.bytes().all(|letter| b"IVX".contains(&letter))
}
