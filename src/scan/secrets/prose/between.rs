//! The grammar of the words between a name and a value, as far as word lists can tell it.

use crate::scan::text::{byte_at, segments};
use crate::scan::vocabulary::VOCABULARY;

/// The text from a name to a value.
#[derive(Clone, Copy)]
pub struct Between<'t> {
    pub lead: &'t str,
    /// The white space and brackets after the lead.
    pub gap: &'t str,
    /// The last clause of the lead.
    pub clause: &'t str,
}

impl<'t> Between<'t> {
    pub fn new(text: &'t str) -> Self {
        // A quote's `>` belongs to the line break before it.
        let lead = text
            .strip_suffix("\n>")
            .or_else(|| text.strip_suffix("\n> "))
            .unwrap_or(text)
            .trim_end_matches(|c: char| c.is_whitespace() || "`*([".contains(c));
        Self {
            lead,
            gap: &text[lead.len()..],
            clause: last_clause(lead),
        }
    }

    /// Whether the name is the first half of a compound, as in "password policy" or "key id".
    pub fn is_about_topic(self) -> bool {
        match self.lead.trim_start_matches('"').as_bytes() {
            // "The token's audience", `passwords.txt`.
            [b'\'', b's', b' ', ..] => {
                !segments(self.lead).all(|word| VOCABULARY.is_little_word(word))
            }
            [b'.', b'a'..=b'z', ..] => true,
            [b' ', next, ..] if next.is_ascii_alphabetic() => {
                let next = segments(self.lead).next().unwrap_or_default();
                let is_topic =
                    VOCABULARY.descriptive_suffixes.has(next) || VOCABULARY.topics.has(next);
                is_topic && !VOCABULARY.containers.has(next) && !self.lead.starts_with(" reset to")
            }
            _ => false,
        }
    }

    /// Whether the clause speaks of something else that has an id or a name.
    pub fn names_other(self) -> bool {
        segments(self.clause).any(|word| VOCABULARY.id_nouns.has(word))
    }

    /// Whether the clause adds to the name, as in "the token, valid for a year: X".
    pub fn is_aside(self) -> bool {
        let before = &self.lead[..self.lead.len() - self.clause.len()];
        let is_worded = self.clause.trim().split(' ').count() > 1 && self.clause.ends_with(':');
        is_worded
            && before.ends_with(',')
            && !before.contains(['\n', ':', '='])
            && !self.names_other()
    }

    /// Whether the clause ends as "for widget" does, so that the value says which widget.
    pub fn ends_in_noun(self) -> bool {
        self.clause
            .split(' ')
            .nth_back(1)
            .is_some_and(|word| VOCABULARY.prepositions.has(word))
    }

    pub fn is_one_clause(self) -> bool {
        self.clause.len() == self.lead.len()
    }

    pub fn has_line_break(self) -> bool {
        self.lead.contains('\n') || self.gap.contains('\n')
    }

    /// Whether the name is the subject of the clause: a phrase such as "for the shop" may follow
    /// it, but no other noun and no second statement.
    pub fn has_name_as_subject(self) -> bool {
        let first = self.words().find(|word| !word.is_empty());
        first.is_none_or(|word| {
            let is_conjunction = matches!(word, "and" | "und" | "but" | "aber");
            !word.starts_with(char::is_alphabetic)
                || !is_conjunction && VOCABULARY.is_little_word(bare(word))
        })
    }

    /// Whether the clause goes on after its verb, as "is stored in the vault:" does.
    pub fn says_more(self) -> bool {
        let is_verb =
            |word: &str| word.ends_with(':') || word != "-" && VOCABULARY.connectors.has(word);
        let mut rest = self.words().skip_while(|word| !is_verb(word)).skip(1);
        rest.any(|word| !VOCABULARY.fillers.has(bare(word)) && !VOCABULARY.connectors.has(word))
    }

    /// Whether one value has been given and another follows, as in ": guest and".
    pub fn ends_in_enumeration(self) -> bool {
        let mut words = self.clause.rsplit(' ');
        matches!(words.next(), Some("and" | "und"))
            && words
                .nth(1)
                .is_some_and(|word| word.ends_with(':') || VOCABULARY.connectors.has(word))
    }

    fn words(self) -> impl Iterator<Item = &'t str> {
        self.clause
            .split_ascii_whitespace()
            .map(|word| word.trim_start_matches(['"', '\'', '’', '`']))
    }
}

/// A word without the signs around it.
pub fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

/// What follows the last full stop, comma or line break.
fn last_clause(lead: &str) -> &str {
    let bytes = lead.as_bytes();
    let mut depth = 0;
    let is_break = |&at: &usize| {
        depth += i32::from(bytes[at] == b')') - i32::from(bytes[at] == b'(');
        let ends_clause = matches!(bytes[at], b'.' | b',' | b';' | b'!' | b'?' | b'|')
            && byte_at(lead, at + 1) == b' ';
        matches!(bytes[at], b'\n' | b'{')
            || depth <= 0 && (ends_clause || bytes[at] == b',' && byte_at(lead, at + 1) == b'"')
    };
    (0..bytes.len())
        .rev()
        .find(is_break)
        .map_or(lead, |at| &lead[at + 1..])
}
