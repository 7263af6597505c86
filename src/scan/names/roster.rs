//! Lists of people: `Teilnehmer: Huber, Maier`. In one, a surname alone identifies someone.

use super::cues;
use super::lexicon::{Field, PERSON};
use super::namesake::is_product;
use super::reader::{Reader, is_given, is_surname};
use super::token::Shape;
use super::words::{Words, words};

/// People follow these and a colon, or the like.
static HEADINGS: Words = words!(
    "Teilnehmer Teilnehmende Teilnehmerinnen Teilnehmerin TN Anwesend Anwesende Abwesend Abwesende
    Entschuldigt Unentschuldigt Verteiler Gäste Eingeladen Angemeldet Zusagen Absagen Zugesagt
    Abgesagt Dabei fehlen fehlend Wer who Protokoll Protokollführung Vorsitz Leitung Moderation
    Mitglieder Mitarbeiter Mitarbeitende Kollegen Bewerber Bewerbende Kandidaten Referenten
    Ansprechpartner Zuständig Verantwortlich Vertretung Bereitschaft Besetzung Krank Urlaub
    Patienten Nachname Nachnamen Namen Personen Team cc attendees attending attended participants
    present absent apologies excused guests invited invitees members staff candidates applicants
    speakers reviewers approvers interviewers chair minutes surname surnames names on-call -schicht
    -dienst -teilnehmer -teilnehmerliste Teilnehmerliste Gästeliste Anwesenheit"
);
static JOINERS: Words = words!("und and sowie oder or");

/// How many entries decide what a list is of.
const SAMPLE: usize = 4;
/// The most tokens from one entry to the next.
const MAX_STEP: usize = 10;
/// How far from its first entry a list is sampled. With a step, it stays within the margin.
const MAX_SAMPLE: usize = 16;

enum Entry {
    Surname,
    /// It may be a surname, but is a first name or a word too, or is in no lexicon.
    Doubtful,
    Firm,
    Noun,
    Other,
}

impl Reader<'_> {
    /// The first entry of the list of people that the token at `at` announces.
    #[inline]
    pub fn roster_after(&self, at: usize) -> Option<usize> {
        let token = &self.tokens[at];
        let is_cue = match token.shape {
            Shape::Sign if token.text == ":" => self.is_heading(at),
            Shape::Sign | Shape::Break => {
                matches!(token.text, "|" | "-" | "–" | "=" | "\n" | "\t")
                    && HEADINGS.has(&self.tokens[at - 1])
            }
            Shape::Lower => {
                matches!(token.text, "sind" | "waren" | "are" | "were")
                    && HEADINGS.has(&self.tokens[at - 1])
            }
            _ => matches!(
                token.text,
                "Herren" | "Damen" | "Kollegen" | "Kolleginnen" | "Familien" | "Messrs"
            ),
        };
        if is_cue { self.first_entry(at) } else { None }
    }

    /// The entry after the one that starts at `at`.
    pub fn next_entry(&self, at: usize) -> Option<usize> {
        let (mut is_apart, mut in_brackets, mut is_new_line) = (false, false, false);
        for next in at + 1..at + MAX_STEP {
            let token = &self.tokens[next];
            match token.text {
                "(" | ")" => in_brackets = token.text == "(",
                _ if in_brackets => {}
                "," | ";" | "/" | "&" | "+" | "|" | "-" | "•" | "*" => is_apart = true,
                "." if self.tokens[next - 1].text.len() <= 4 && !is_apart => {}
                _ if token.shape == Shape::Break && !is_new_line => {
                    // A line may only go on with the list if it has a bullet or holds one word.
                    let [first, second] = [1, 2].map(|i| &self.tokens[next + i]);
                    if first.shape != Shape::Sign && second.shape != Shape::Break {
                        return None;
                    }
                    (is_apart, is_new_line) = (true, true);
                }
                _ if JOINERS.has(token) => is_apart = true,
                _ if !token.is_word() => return None,
                _ if is_apart => return Some(next),
                _ if token.shape == Shape::Lower && self.tokens[at].shape != Shape::Lower => {
                    return None;
                }
                _ => {}
            }
        }
        None
    }

    /// Whether an entry of a list of people is a surname alone.
    pub fn is_listed_surname(&self, at: usize) -> bool {
        matches!(self.entry(at), Entry::Surname | Entry::Doubtful)
    }

    /// `Teilnehmer:`, `**Anwesend**:`, `Bereitschaft KW 12:`, `Teilnehmer (intern):`.
    fn is_heading(&self, colon: usize) -> bool {
        let line = self.tokens[colon - 5..colon].iter().rev();
        let mut line = line.take_while(|token| token.shape != Shape::Break && token.text != ":");
        line.any(|token| HEADINGS.has(token))
    }

    fn first_entry(&self, cue: usize) -> Option<usize> {
        let first = (cue + 1..cue + 6).find(|&at| self.tokens[at].is_word())?;
        let entries = std::iter::successors(Some(first), |&at| {
            (at < cue + MAX_SAMPLE).then(|| self.next_entry(at))?
        });
        let (mut people, mut firms, mut nouns, mut count) = (0, 0, 0, 0);
        for at in entries.take(SAMPLE) {
            count += 1;
            match self.entry(at) {
                Entry::Surname => people += 1,
                Entry::Firm => firms += 1,
                Entry::Noun => nouns += 1,
                _ => {}
            }
        }
        // Only a colon says that one word is the whole list.
        let is_list = count > 1 || self.tokens[cue].text == ":";
        (is_list && people > firms && people >= nouns).then_some(first)
    }

    fn entry(&self, at: usize) -> Entry {
        let (token, next) = (&self.tokens[at], &self.tokens[at + 1]);
        let entry = self.capital(token).entry;
        let is_last = JOINERS.has(&self.tokens[at - 1]) && next.shape == Shape::Lower;
        let is_alone = !next.is_word() && next.text != ":" || JOINERS.has(next) || is_last;
        let is_listed = entry.get(Field::Listed) != 0;
        if entry.get(Field::Referent) > PERSON || is_product(token) {
            Entry::Firm
        } else if !is_alone || token.text.len() < 2 || cues::title(token.text).is_some() {
            Entry::Other
        } else if is_surname(entry) && entry.get(Field::LowerCaseUse) <= 4 && !is_given(entry) {
            Entry::Surname
        } else if matches!(token.shape, Shape::Lower | Shape::Upper) {
            Entry::Other
        } else if is_listed || matches!(entry.get(Field::Person), 0 | 9..) {
            Entry::Doubtful
        } else {
            Entry::Noun
        }
    }
}
