//! Full names that the tagger cannot see: those in lower case, and those made of everyday words.
//! Their place in the sentence has to say that they are someone's.

use super::cues::{self, INTRODUCERS};
use super::features::REACH;
use super::lexicon::{Entry, Field, LISTED_GIVEN, LISTED_SURNAME, PERSON, hash};
use super::namesake::{HEADS, is_institution, is_product};
use super::reader::{Name, Reader, is_surname};
use super::token::{Shape, Token};
use super::words::{Words, words};

/// A name follows these, at most after a comma and a line break.
static SIGN_OFFS: Words =
    words!("Gruß Gruss Grüße Grüsse Grüßen Grüssen LG VG MfG regards sincerely cheers thanks best");
/// Someone often follows these.
static LEADS: Words = words!(
    "mit von an bei für laut durch und oder bitte frag danke hallo ist war to with from by for and
    or ask ping call email met tell told thanks hi hello welcome is was"
);
/// What people do, in the forms that follow a subject.
pub static VERBS: Words = words!(
    "hat hatte ist war wird kann will soll muss möchte wollte kommt kam übernimmt sagt sagte meint
    meinte fragt fragte schreibt schrieb meldet wartet braucht bittet leitet macht geht fängt ruft
    rief arbeitet sucht weiß steht bekommt schickt prüft kümmert startet beginnt verlässt vertritt
    bleibt fehlt has had is was would says said asked asks wants wrote called joins joined left
    needs sent signed starts leads reported confirmed approved resigned owns works"
);
/// First names that start many phrases of other kinds: `Max Dateigröße`, `August Umsatz`.
pub static MODIFIERS: Words = words!("Max Min Jan April Mai May June Juni Juli August");
static VERB_ENDINGS: Words = words!("-t -te -en -eln -ern -ed -ing -ly -s -ung -ig -lich -isch");

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Support {
    None,
    /// A name would fit here, and so would a first name and a noun: `mit Eva Kaffee trinken`.
    Some,
    /// The two words are one phrase.
    Strong,
}

impl Reader<'_> {
    /// `Will Turner`, `Susanne Haus`: whether the two capitalised words from `at` are a full name.
    pub fn is_everyday_name(&self, at: usize) -> bool {
        let (first, second) = (&self.tokens[at], &self.tokens[at + 1]);
        if !first.entry.is_listed(LISTED_GIVEN)
            || first.shape != Shape::Capitalised
            || self.tokens[at + 2].has_capital()
            || first.entry.get(Field::Given) < 7 && !cues::EVERYDAY_GIVEN.has(first)
            || second.entry.get(Field::Referent) > PERSON && !second.entry.is_listed(LISTED_SURNAME)
            || cues::title(first.text)
                .or(cues::title(second.text))
                .is_some()
            || cues::is_placeholder(second.text)
            || is_institution(second)
            || HEADS.has(second) && !second.entry.is_listed(LISTED_SURNAME)
            || is_product(first)
            || is_product(second)
        {
            return false;
        }
        let is_plain = is_plain_given(first.entry) && !MODIFIERS.has(first);
        let is_listed = second.entry.is_listed(LISTED_SURNAME) && !self.is_given_name(at + 1);
        match self.support(at) {
            Support::Strong => is_plain || is_listed || is_surname(second.entry),
            Support::Some => {
                is_listed
                    && second.entry.get(Field::Person) >= 4
                    && (is_plain || !self.is_first_in_sentence(at))
            }
            Support::None => false,
        }
    }

    /// Chat is often all in lower case.
    #[inline]
    pub fn in_lower_case(&self, at: usize) -> Option<Name> {
        let before = &self.tokens[at - 1];
        let (tokens, is_name) = if matches!(before.text, "herr" | "herrn" | "frau" | "mr" | "mrs") {
            let is_noun = cues::is_determiner(self.tokens[at - 2].text);
            let support = if is_noun {
                Support::None
            } else {
                Support::Some
            };
            (at..at + 1, self.is_lower_surname(at, support))
        } else {
            (at..at + 2, self.starts_lower_name(at))
        };
        is_name.then_some(Name {
            tokens,
            identifies: true,
        })
    }

    /// Whether a first name of any case has a surname in lower case after it.
    #[inline]
    pub fn starts_lower_name(&self, at: usize) -> bool {
        let entry = self.tokens[at].entry;
        let may_be_given = match entry.get(Field::Given) {
            // The lexicon has few foreign first names in lower case.
            0 => !matches!(self.tokens[at + 1].entry.get(Field::Rarity), 1..=3),
            odds => odds >= 9 && (odds >= 12 || entry.is_listed(LISTED_GIVEN)),
        };
        may_be_given && self.is_lower_name(at)
    }

    #[inline(never)]
    fn is_lower_name(&self, at: usize) -> bool {
        let (first, second) = (&self.tokens[at], &self.tokens[at + 1]);
        if first.text.len() < 3 || second.shape != Shape::Lower || self.is_in_code(at) {
            return false;
        }
        // Most first names are followed by a common word.
        if second.entry.get(Field::Rarity) == 1 && !second.entry.is_listed(LISTED_SURNAME) {
            return false;
        }
        let given = self.capital(first).entry;
        let is_plain = is_plain_given(given) || is_foreign_given(given);
        if !is_plain && !given.is_listed(LISTED_GIVEN) {
            return false;
        }
        let surname = self.capital(second).entry;
        if first.shape != Shape::Lower {
            // Whoever writes capitals means the next word to be a plain one.
            return is_plain && is_plain_surname(surname);
        }
        if is_plain && !MODIFIERS.has(first) && !is_product(first) {
            return self.is_lower_surname(at + 1, self.support(at));
        }
        is_plain_surname(surname)
            && !self.is_in_code(at + 1)
            && (self.is_given_name(at) || self.support(at) > Support::None)
    }

    fn is_lower_surname(&self, at: usize, support: Support) -> bool {
        let token = &self.tokens[at];
        if token.text.len() < 3 || self.is_in_code(at) || VERBS.has(token) {
            return false;
        }
        let entry = self.capital(token).entry;
        let is_word = is_everyday_word(entry);
        if is_plain_surname(entry) {
            true
        } else if entry.is_listed(LISTED_SURNAME) {
            let is_likely = entry.get(Field::Person) >= 6 && entry.get(Field::Surname) >= 7;
            match support {
                Support::Strong => !is_word || is_likely,
                Support::Some => is_likely && (!is_word || is_surname(entry)),
                Support::None => is_surname(entry) && !is_word,
            }
        } else if is_word || matches!(token.entry.get(Field::Rarity), 1..=4) || token.text.len() < 5
        {
            false
        } else if entry.get(Field::Person) > 0 {
            let least = match support {
                Support::Strong => 6,
                Support::Some => 8,
                Support::None => 10,
            };
            let is_given = is_plain_given(entry) && entry.get(Field::Given) >= 13;
            entry.get(Field::Person) >= least && !is_given
        } else {
            // It is in no lexicon, like most typos and `deployt`.
            let is_shaped = self.ends_like_surname(token.text);
            let is_verb = VERB_ENDINGS.has(token);
            let is_participle = token.text.contains("ge") || token.text.ends_with("iert");
            let fits = match support {
                Support::Strong => true,
                Support::Some => !is_verb || is_shaped && !is_participle,
                Support::None => is_shaped && !is_verb,
            };
            fits && self.odds_with_capitals(at) > 0.0
        }
    }

    /// `obern|huber`.
    fn ends_like_surname(&self, word: &str) -> bool {
        let ends = word.char_indices().skip(3).map(|(at, _)| &word[at..]);
        ends.take_while(|end| end.len() >= 4).any(|end| {
            let entry = self.tagger.lexicon.get(hash(end), true);
            entry.is_listed(LISTED_SURNAME) && entry.get(Field::Surname) >= 8
        })
    }

    /// What the tagger would say of a word if it and the one before had capitals.
    fn odds_with_capitals(&self, at: usize) -> f32 {
        let mut window: [_; 2 * REACH + 1] = std::array::from_fn(|i| self.tokens[at - REACH + i]);
        for token in &mut window[REACH - 1..=REACH] {
            *token = self.capital(token);
        }
        self.tagger.odds(&window, REACH)
    }

    pub fn capital<'t>(&self, token: &Token<'t>) -> Token<'t> {
        let mut entry = self.tagger.lexicon.get(token.hash, true);
        if let (false, Some((_, last))) = (entry.is_known(), token.text.rsplit_once('-')) {
            entry = self.tagger.lexicon.get(hash(last), true);
        }
        Token {
            shape: Shape::Capitalised,
            entry,
            ..*token
        }
    }

    /// How well a name fits in place of the two words from `at`.
    fn support(&self, at: usize) -> Support {
        let [third, second, before, next] =
            [at - 3, at - 2, at - 1, at + 2].map(|i| &self.tokens[i]);
        let ends_line = next.shape == Shape::Break;
        let is_introduced = INTRODUCERS.has(before)
            || cues::is_office(before)
            || matches!(before.text, ":" | "ist" | "is") && INTRODUCERS.has(second)
            || matches!(before.text, "laut" | "Laut") && VERBS.has(next)
            || before.text == ":" && matches!(second.text, "Von" | "An" | "From" | "To");
        let is_signature = ends_line
            && (SIGN_OFFS.has(before)
                || !before.is_word() && SIGN_OFFS.has(second)
                || !before.is_word() && !second.is_word() && SIGN_OFFS.has(third));
        let has_verb = VERBS.has(next);
        // German has one phrase before the verb, and English one subject.
        let is_subject =
            (has_verb || matches!(next.text, "from" | "vom")) && self.is_first_in_sentence(at);
        let is_cell = before.text == "|" && next.text == "|";
        if is_introduced || is_signature || is_subject || self.has_role(at + 2) {
            Support::Strong
        } else if has_verb
            || is_cell
            || next.text == ","
            || LEADS.has(before)
            || LEADS.has(second) && before.text == "mal"
        {
            Support::Some
        } else {
            Support::None
        }
    }

    /// Whether a role follows the name that stops before `end`: `, Einkaufsleitung bei`, `(CFO)`.
    fn has_role(&self, end: usize) -> bool {
        let [last, sign, role, next] = [end - 1, end, end + 1, end + 2].map(|at| &self.tokens[at]);
        // With a verb, the role is the subject of the next clause.
        let is_apposition = next.shape != Shape::Lower
            || matches!(
                next.text,
                "bei" | "der" | "des" | "von" | "im" | "in" | "für" | "at" | "of" | "for"
            );
        matches!(sign.text, "," | "(")
            && is_apposition
            && last.text != "Bescheid"
            && (cues::ROLES.has(role) || cues::is_office(role))
    }

    pub fn is_first_in_sentence(&self, at: usize) -> bool {
        let before = &self.tokens[at - 1];
        before.shape == Shape::Break || matches!(before.text, "." | "!" | "?" | ":" | "-" | "•")
    }
}

/// A rare name is often in lower case too, in handles and addresses.
pub fn is_everyday_word(entry: Entry) -> bool {
    let is_rare_name = entry.get(Field::Rarity) >= 4 && entry.get(Field::Person) >= 12;
    entry.get(Field::LowerCaseUse) > 3 && !is_rare_name
}

/// A first name that is nothing else.
fn is_plain_given(entry: Entry) -> bool {
    entry.get(Field::Given) >= 10 && !is_everyday_word(entry)
}

/// The scores hardly tell a foreign first name from a surname.
fn is_foreign_given(entry: Entry) -> bool {
    entry.get(Field::Person) >= 12 && entry.get(Field::Given) >= 9 && !is_everyday_word(entry)
}

/// A surname that is nothing else.
fn is_plain_surname(entry: Entry) -> bool {
    let is_likely = entry.get(Field::Person) >= 11 && entry.get(Field::Surname) >= 9;
    (is_surname(entry) || is_likely && entry.get(Field::Surname) > entry.get(Field::Given))
        && !is_everyday_word(entry)
        && entry.get(Field::Referent) <= PERSON
}
