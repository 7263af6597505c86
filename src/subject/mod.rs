//! Recognising one person in drafts, by a name, an e-mail address, a phone number or an IBAN in any ordinary spelling. No I/O.

mod index;
mod mentions;

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::draft::Invalid;
use crate::draft::spelling;
pub use index::{Entry, Index, Key};

const MOST_TERMS: usize = 10;
const MOST_CHARS: usize = 200;
const LABELS: [&str; 6] = ["tel", "telefon", "phone", "mobil", "mail", "iban"];
/// They stand with a name, and do not tell people apart.
const TITLES: &str = "frau herr herrn hr fr dr prof mag dipl ing med mr mrs ms miss von van de der den zu mba msc bsc phd llm \
    professor professorin doktor rechtsanwalt rechtsanwältin steuerberater steuerberaterin notar notarin";

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::FromRepr,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum Kind {
    Person,
    Email,
    Phone,
    Iban,
}

impl Kind {
    /// What all spellings of one value have in common. An e-mail address is itself, and then the names in it.
    fn parts(self, value: &str) -> Vec<String> {
        static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)\s*[(\[]\s*(at|dot|punkt)\s*[)\]]\s*|%40").expect("a valid pattern")
        });
        let value = if value.contains('&') {
            htmlize::unescape(value)
        } else {
            value.into()
        };
        match self {
            Self::Person => name_words(&value).map(fold).collect(),
            Self::Email => {
                let plain = SIGNS.replace_all(&value, |sign: &regex::Captures<'_>| {
                    if sign[0].to_lowercase().contains(['a', '%']) {
                        "@"
                    } else {
                        "."
                    }
                });
                let (mailbox, host) = mailbox_and_host(&plain);
                [format!("@{}@{}", fold(mailbox), fold(host))]
                    .into_iter()
                    .chain(name_words(mailbox).map(fold))
                    .collect()
            }
            Self::Phone => vec![national_number(&value)],
            Self::Iban => vec![alphanumeric(&value).to_lowercase()],
        }
    }
}

/// What the person is known by.
pub struct Subject {
    terms: Vec<Term>,
    /// Matches wherever any term could, also inside JSON.
    rough: Regex,
    key: Key,
}

struct Term {
    typed: String,
    entry: Entry,
    /// Each word of a name, or else the whole value.
    words: Vec<Regex>,
    /// A name's first and last word side by side, in either order.
    together: Option<Regex>,
    /// As in "P. Müller".
    abbreviated: Option<Regex>,
}

impl Subject {
    pub fn new<'a>(typed: impl IntoIterator<Item = &'a str>, key: Key) -> Result<Self, Invalid> {
        let typed: Vec<_> = typed
            .into_iter()
            .flat_map(separate)
            .map(|text| text.trim_matches(|c: char| c.is_whitespace() || ",;<>".contains(c)))
            .filter(|text| !text.is_empty())
            .collect();
        let unusable = || {
            Invalid::new(
                "no_subject",
                format!(
                    "give 1 to {MOST_TERMS} names, e-mail addresses, phone numbers or IBANs; a title or an initial alone is no name"
                ),
            )
        };
        if !(1..=MOST_TERMS).contains(&typed.len()) {
            return Err(unusable());
        }
        let terms: Vec<_> = typed
            .into_iter()
            .map(|text| Term::new(text, &key))
            .collect::<Option<_>>()
            .ok_or_else(unusable)?;
        let rarest = terms
            .iter()
            .filter_map(|term| term.words.last())
            .map(Regex::as_str);
        Ok(Self {
            rough: Regex::new(&rarest.collect::<Vec<_>>().join("|")).map_err(|_| unusable())?,
            terms,
            key,
        })
    }

    pub fn could_be_in(&self, text: &str) -> bool {
        self.rough.is_match(text)
    }

    /// Whether an entry that was found is less, or more, than a full name that was asked for.
    pub fn could_be_a_namesake(&self, entry: &Entry) -> bool {
        let is_a_full_name = |term: &Term| term.entry.kind == Kind::Person && term.words.len() > 1;
        match entry.kind {
            Kind::Person => !self
                .terms
                .iter()
                .any(|term| is_a_full_name(term) && term.entry.len() == entry.len()),
            Kind::Email | Kind::Phone | Kind::Iban => !self.terms.iter().any(|term| {
                is_a_full_name(term)
                    || entry.answers_to(&term.entry) && term.entry.kind == entry.kind
            }),
        }
    }

    /// The entries that are this person's, or a namesake's.
    pub fn in_index(&self, index: &Index) -> Vec<Entry> {
        let mut found = Vec::new();
        for Term { entry: wanted, .. } in &self.terms {
            found.extend(index.entries().filter(|entry| entry.answers_to(wanted)));
            if wanted.kind == Kind::Person && index.has_in_pieces(wanted) {
                found.push(wanted.clone());
            }
        }
        found
    }
}

impl Term {
    fn new(typed: &str, key: &Key) -> Option<Self> {
        let compact = alphanumeric(typed);
        let digits = compact.bytes().filter(u8::is_ascii_digit).count();
        let spaced =
            |text: &str, gap: &str| text.chars().map(String::from).collect::<Vec<_>>().join(gap);
        let (kind, patterns) = match typed.split_once('@') {
            _ if typed.chars().count() > MOST_CHARS => return None,
            Some(_) => {
                let [mailbox, host] =
                    <[_; 2]>::from(mailbox_and_host(typed)).map(spelling::pattern);
                (
                    Kind::Email,
                    vec![format!(
                        r"{mailbox}(?:\+[\w.-]*)?(?:@|%40|\s*[(\[](?i:at)[)\]]\s*){host}"
                    )],
                )
            }
            None if digits >= 6 && digits == compact.len() => {
                let (gap, number) = (
                    r"[\s()./\p{Pd}]{0,3}",
                    Some(national_number(typed)).filter(|number| number.len() >= 4)?,
                );
                (
                    Kind::Phone,
                    vec![format!(
                        r"(?:(?:\+|00)[0-9]{{1,3}}{gap}|4[139])?(?:\(?0{gap})?{}",
                        spaced(&number, gap)
                    )],
                )
            }
            None if digits >= 8 && compact.len() >= 15 && compact.is_ascii() => (
                Kind::Iban,
                vec![format!("(?i:{})", spaced(&compact, r"[\s.-]?"))],
            ),
            None => (
                Kind::Person,
                name_words(typed).map(spelling::pattern).collect(),
            ),
        };
        let (together, abbreviated) = match patterns.as_slice() {
            [] => return None,
            [first, .., last] => {
                let gap = r#"(?:[\s,;._|"+-]|%20|&nbsp;){0,4}(?:\p{L}+\.? ){0,2}?"#;
                let initial: String = name_words(typed).next()?.chars().take(1).collect();
                (
                    Some(Regex::new(&format!("{first}{gap}{last}|{last}{gap}{first}")).ok()?),
                    Some(
                        Regex::new(&format!(
                            r"\b{}\.(?:\s|&nbsp;)?{last}\b",
                            spelling::pattern(&initial)
                        ))
                        .ok()?,
                    ),
                )
            }
            [_] => (None, None),
        };
        let words = patterns
            .iter()
            .map(|pattern| Regex::new(pattern).ok())
            .collect::<Option<_>>()?;
        Some(Self {
            typed: typed.to_owned(),
            entry: key.entry(kind, typed),
            words,
            together,
            abbreviated,
        })
    }
}

/// A name with an address or a number beside it, as from a mail's header or a signature, is several terms.
fn separate(typed: &str) -> Vec<&str> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[^\s,;<>()]+@[^\s,;<>()]+|(?:\b[a-zA-Z]{2}[0-9]{2}(?: ?[0-9a-zA-Z]){11,30}|\(?\+?[0-9][0-9\s()./\p{Pd}]{4,}[0-9])\s*(?:[,;]|$)").expect("a valid pattern")
    });
    let values: Vec<_> = VALUE.find_iter(typed).map(|value| value.as_str()).collect();
    let names = VALUE.split(typed).filter(|rest| {
        values.is_empty()
            || name_words(rest).any(|word| !LABELS.contains(&word.to_lowercase().as_str()))
    });
    names.chain(values.iter().copied()).collect()
}

/// `a+shop@…` is `a@…`.
fn mailbox_and_host(address: &str) -> (&str, &str) {
    let (mailbox, host) = address.split_once('@').unwrap_or((address, ""));
    (
        mailbox
            .split_once('+')
            .map_or(mailbox, |(own, _)| own)
            .trim(),
        host.trim(),
    )
}

fn alphanumeric(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

fn name_words(name: &str) -> impl Iterator<Item = &str> {
    let words = name.split(|c: char| {
        !c.is_alphanumeric() && c != '\u{ad}' && !unicode_normalization::char::is_combining_mark(c)
    });
    words.filter(|word| {
        word.chars().nth(1).is_some()
            && !TITLES
                .split(' ')
                .any(|title| word.eq_ignore_ascii_case(title))
    })
}

/// Müller, Mueller and MÜLLER come to the same. Baur and Bauer do not.
fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for letter in text.nfd().flat_map(char::to_lowercase) {
        match letter {
            '\u{308}' if folded.ends_with(['a', 'o', 'u']) => folded.push('e'),
            _ if letter == '\u{ad}' || unicode_normalization::char::is_combining_mark(letter) => {}
            'æ' => folded.push_str("ae"),
            'ß' => folded.push_str("ss"),
            'ı' => folded.push('i'),
            'ø' => folded.push_str("oe"),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            _ => folded.push(letter),
        }
    }
    folded
}

/// The digits after the country's code and the leading zero.
fn national_number(written: &str) -> String {
    let digits: String = written.chars().filter(char::is_ascii_digit).collect();
    let is_international = written.contains('+') || digits.starts_with("00");
    let digits = digits.trim_start_matches('0');
    let code_length = match digits.as_bytes() {
        _ if !is_international => 0,
        [b'1' | b'7', ..] => 1,
        [b'3', b'5' | b'7' | b'8', ..] | [b'4', b'2', ..] => 3,
        _ => 2,
    };
    digits
        .get(code_length..)
        .unwrap_or_default()
        .trim_start_matches('0')
        .to_owned()
}

#[cfg(test)]
mod tests;
