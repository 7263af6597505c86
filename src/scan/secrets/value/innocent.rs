//! What mixes letters, digits and signs as a secret does, and is something else.

use super::LONGEST;
use super::shape::Mix;
use crate::scan::randomness::{is_symbol_soup, is_wordy, surprise};
use crate::scan::secrets::jwt;
use crate::scan::secrets::placeholder::is_stand_in;
use crate::scan::text::{decode_base64, is_plain_word, is_word, run_end, segments};
use crate::scan::vocabulary::VOCABULARY;

/// Whether this is a sort of word that sentences are full of: an address, a ticket, a time, a
/// version, a measure or a compound.
pub fn is_ordinary(word: &str) -> bool {
    let is_ticket = word
        .split_once(['-', '#'])
        .is_some_and(|(project, number)| {
            let is_short_code = project.len() >= 3
                && word.len() <= 20
                && number.contains('-')
                && !number.contains(char::is_uppercase);
            let is_numbered = number.split('-').all(is_number);
            project.chars().all(char::is_uppercase) && (is_numbered || is_short_code)
                || is_numbered && VOCABULARY.id_nouns.has(project)
        });
    let is_measure = word.starts_with(char::is_numeric)
        && is_plain_word(word.trim_start_matches(|c: char| c.is_numeric() || "%.,".contains(c)));
    let is_mention = word.strip_prefix(['@', '#', '-']).is_some_and(|name| {
        name.bytes()
            .all(|byte| is_word(byte) || b".-/".contains(&byte))
            && (name.contains('.') || !Mix::of(name).both_cases)
    });
    let is_host = word
        .rsplit_once(':')
        .is_some_and(|(host, port)| is_number(port) && host.contains('.'));
    let is_markup =
        word.ends_with("'s") || word.starts_with(['(', '[']) || word.contains(['<', '>']);
    is_ticket
        || is_measure
        || is_mention
        || is_host
        || is_address(word)
        || is_figure(word)
        || is_compound(word.trim_end_matches(['!', '?']))
        || (is_markup || is_setting(word)) && !is_jumble(word) && !is_symbol_soup(word)
}

fn is_number(part: &str) -> bool {
    !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit())
}

/// `256-Bit-Schlüssel` and `TPM2-Gerät`: terms that lead up to a noun.
fn is_compound(word: &str) -> bool {
    let Some((terms, noun)) = word.rsplit_once('-') else {
        return false;
    };
    let is_term = |part: &str| {
        is_plain_word(part)
            || part.len() <= 3
            || !part.contains(char::is_lowercase)
            || is_jargon(part)
    };
    // `Linde-2027-Hafen` is made up.
    let is_made_up = || {
        terms.split('-').skip(1).any(is_number)
            && !segments(word).any(|word| word.len() < 4 || VOCABULARY.is_everyday_word(word))
    };
    is_plain_word(noun) && terms.split('-').all(is_term) && !is_made_up() && !is_passphrase(word)
}

/// `name=value`.
fn is_setting(word: &str) -> bool {
    word.trim_end_matches('=')
        .split_once('=')
        .is_some_and(|(name, _)| {
            let is_plain = || !Mix::of(name).both_cases && !name.contains(char::is_numeric);
            name.len() > 1
                && name
                    .bytes()
                    .all(|byte| is_word(byte) || b".-".contains(&byte))
                && (is_plain() || is_wordy(name))
        })
}

/// A mail address, a package with its version, or a Java object.
pub fn is_address(word: &str) -> bool {
    word.split_once('@').is_some_and(|(_, host)| {
        let is_host = host.rsplit_once('.').is_some_and(|(_, ending)| {
            ending.len() > 1 && ending.bytes().all(|byte| byte.is_ascii_lowercase())
        });
        is_host
            || is_figure(host)
            || host.len() >= 7 && host.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// Whether small and capital letters are mixed so wildly that any signs among them are chance.
pub fn is_jumble(value: &str) -> bool {
    let count = |test: fn(&u8) -> bool| value.bytes().filter(test).count();
    let (capitals, small) = (count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase));
    // The less even the mix, the more evidence it takes.
    let needed = if 8 * capitals.min(small) >= capitals + small {
        6.0
    } else {
        18.0
    };
    capitals.min(small) > 0
        && capitals + small >= 4
        && surprise(value) >= needed
        && !is_wordy(value)
        && !is_pattern(value)
}

/// A regular expression, a format string, a row of validation rules or markup.
pub fn is_pattern(value: &str) -> bool {
    const SIGNS: &str =
        r"[a-z [A-Z a-z] A-Z] 0-9] (?= (?: \d \w+ \s* \S{ \x \[ required| %s: %Y- &. </ ]( '+";
    let could_have_sign = value.contains(['[', ']', '(', '\\', '|', '%', '&', '<', '\'']);
    let is_anchored = value.starts_with('^') && value.ends_with('$');
    could_have_sign && (is_anchored || SIGNS.split(' ').any(|sign| value.contains(sign)))
}

/// Three or more unrelated words with one sign between them, and maybe a number. Messages and
/// the names of things have little words and words of the trade in them.
pub fn is_passphrase(value: &str) -> bool {
    let Some(separator) = value.chars().find(|c| " -._".contains(*c)) else {
        return false;
    };
    let is_capitalised = value.starts_with(char::is_uppercase);
    let mut words = 0;
    for part in value.trim_end_matches('!').split(separator) {
        let word = part.trim_end_matches(char::is_numeric);
        let is_unrelated = word.len() >= 3
            && is_plain_word(word)
            && word.starts_with(char::is_uppercase) == is_capitalised
            && word.ends_with(char::is_lowercase)
            && !VOCABULARY.is_everyday_word(word);
        if !is_unrelated && (part.is_empty() || !word.is_empty()) {
            return false;
        }
        words += usize::from(is_unrelated);
    }
    // A list of words has them as a dictionary does, and a sentence inflects them.
    let is_inflected = |word: &&str| {
        ["s", "ing", "ed", "ly"]
            .iter()
            .any(|ending| word.ends_with(ending))
    };
    if separator == ' ' && 2 * value.split(' ').filter(is_inflected).count() >= words {
        return false;
    }
    let has_number = value.contains(char::is_numeric);
    words + usize::from(has_number) >= 4 && words >= 3 && (has_number || !"._".contains(separator))
}

/// The name of a method, a product, a constant, a variable or a stored secret: `Argon2id`,
/// `MODE_V2`, `newPassword2`, `db-secret-2027`.
pub fn is_jargon(value: &str) -> bool {
    let mix = Mix::of(value);
    let is_slug = value.contains(['-', '_', '.', '/', ':']) && !mix.both_cases;
    let is_variable = value.bytes().filter(u8::is_ascii_digit).count() < 2;
    let (stem, rest) = value.split_at(run_end(value, 0, 24, |byte| byte.is_ascii_alphabetic()));
    // A year makes a password of any word, and a shorter number a version of a term.
    if (1..4).contains(&run_end(rest, 0, 4, |byte| byte.is_ascii_digit()))
        && VOCABULARY.technical_words.has(stem)
    {
        return true;
    }
    let (mut letters, mut technical) = (0, 0);
    for word in segments(value) {
        let is_term = VOCABULARY.technical_words.has(word);
        if is_slug && (is_term || VOCABULARY.generic_words.has(word))
            || is_variable && VOCABULARY.names_credential(word)
        {
            return true;
        }
        // An acronym is as much a term as any in the list.
        let is_acronym = mix.both_cases
            && word.len() > 1
            && !word.contains(char::is_lowercase)
            && value.contains(['-', '_', '/'])
            && !is_jumble(value);
        letters += word.len();
        technical += if is_term || is_acronym { word.len() } else { 0 };
    }
    5 * technical >= 3 * letters && letters > 0
        || value.contains('_') && !value.contains(char::is_lowercase)
}

/// A time, a date or a version, bare or behind a product's name, or a number in hex.
pub fn is_figure(value: &str) -> bool {
    let figure = value
        .trim_start_matches(char::is_alphabetic)
        .trim_end_matches(['!', '?', '+']);
    let is_hex_number = value.strip_prefix("0x").is_some_and(|digits| {
        matches!(
            run_end(digits, 0, 17, |byte| byte.is_ascii_hexdigit()),
            4..=16
        ) && digits.len() <= 20
    });
    let is_numeric = figure
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b".:-+TZ".contains(&byte));
    is_numeric && figure.starts_with(char::is_numeric) && figure.contains(['.', ':'])
        || is_hex_number
}

/// Whether this is an expression, such as `form.get(`, `env[0]` or `self.password2`.
pub fn is_code(value: &str) -> bool {
    let is_path = |byte| is_word(byte) || b".:->$&*@!?+=".contains(&byte);
    let (head, rest) = value.split_at(run_end(value, 0, LONGEST, is_path));
    // `Sommer(2027)!` is a password.
    let is_numbered = rest.starts_with('(')
        && run_end(rest, 1, 4, |byte| byte.is_ascii_digit()) > 2
        && is_plain_word(head)
        && head.starts_with(char::is_uppercase);
    let is_call = rest.starts_with(['(', '[', '<', '{']) && !is_numbered;
    let is_member =
        rest.is_ascii() && (head.contains("->") || head.contains("::") || is_dotted(head));
    let has_operator = ["&&", "||", "==", "){", ");"]
        .iter()
        .any(|sign| value.trim_end_matches('=').contains(sign));
    (is_call || is_member || has_operator) && !is_jumble(value)
}

fn is_dotted(value: &str) -> bool {
    let is_identifier = |part: &str| {
        let stem = part.trim_end_matches(['!', '?']);
        let stem = stem
            .strip_suffix(|c: char| c.is_ascii_digit())
            .unwrap_or(stem);
        !stem.is_empty() && !stem.contains(|c: char| c.is_ascii_digit())
    };
    let is_rooted = |(root, _): (&str, &str)| VOCABULARY.code_roots.has(root);
    value.split_once('.').is_some_and(is_rooted)
        || value.contains('.') && value.split('.').all(is_identifier)
        || value.contains('.')
            && value.starts_with(char::is_lowercase)
            && value.split('.').all(|part| {
                part.starts_with(char::is_alphabetic)
                    && part.bytes().all(is_word)
                    && surprise(part) < 14.0
            })
            && !value.ends_with(char::is_numeric)
}

/// An OpenPGP key's id or fingerprint, a wallet address or a password hash.
pub fn is_digest(value: &str) -> bool {
    const HASH_MARKS: [&str; 15] = [
        "$2a$", "$2b$", "$2y$", "$apr1$", "$argon2", "$5$", "$6$", "$y$", "$P$", "$1$", "$pbkdf2",
        "$scrypt", "_sha256$", "SHA}", "SHA-256$",
    ];
    let is_hex = |digits: &str| {
        matches!(digits.len(), 16 | 32 | 40) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    value.len() != 32 && is_hex(value) && !value.contains(char::is_lowercase)
        || ["0x", "md5", "*"]
            .iter()
            .filter_map(|mark| value.strip_prefix(mark))
            .any(is_hex)
        || HASH_MARKS
            .iter()
            .any(|mark| value.starts_with(mark) || value.len() >= 28 && value.contains(mark))
}

/// Whether this was encrypted so that it can be stored in the open: by Ansible, Spring, Vault,
/// AWS KMS, Jenkins or Sealed Secrets.
pub fn is_ciphertext(value: &str) -> bool {
    [
        "$ANSIBLE_VAULT",
        "{cipher}",
        "{AES",
        "vault:v",
        "AQICAH",
        "{AQAAAB",
    ]
    .iter()
    .any(|mark| value.starts_with(mark))
        || value.len() >= 100 && value.starts_with("Ag")
}

pub fn is_public(value: &str) -> bool {
    let mut prefixes = (3..16).filter_map(|length| value.get(..length));
    let is_lower = |prefix: &str| !prefix.contains(char::is_uppercase) || prefix.ends_with(':');
    prefixes.any(|prefix| is_lower(prefix) && VOCABULARY.public_prefixes.has(prefix))
        || jwt::is_harmless(value)
}

/// Whether this is the base64 of a placeholder, as in the Basic header of a manual.
pub fn encodes_stand_in(value: &str) -> bool {
    let Ok(decoded) = String::from_utf8(decode_base64(value)) else {
        return false;
    };
    let password = decoded
        .trim_end()
        .split_once(':')
        .map_or(decoded.trim_end(), |(_, password)| password);
    // An API key may be sent as the user, with an empty password.
    password.len() >= 4
        && !password.contains(char::is_control)
        && decoded.len() * 2 >= value.len()
        && is_stand_in(password)
}
