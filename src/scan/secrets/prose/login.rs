//! A password that no word calls one, given away by a user name or by talk of logging in.

use super::link::is_label;
use super::passage::{self, Candidate};
use crate::scan::finding::Level;
use crate::scan::hit::Hit;
use crate::scan::rules::Expect;
use crate::scan::secrets::name::PASSWORD;
use crate::scan::secrets::value::{Shape, Value};
use crate::scan::text::{byte_before, is_token, line_around, run_end, run_start, segments};
use crate::scan::vocabulary::VOCABULARY;

/// What comes with a password.
pub const LOGIN_ANCHORS: &[&str] = &[
    // Talk of logging in and unlocking.
    "login",
    "log in",
    "logged in",
    "sign in",
    "zugang",
    "zugänge",
    "credentials",
    "creds",
    "anmeld",
    "einlogg",
    "basic auth",
    "basic-auth",
    "htaccess:",
    "authenticates",
    "authenticate with",
    "encrypted with",
    "locked with",
    "protected with",
    "geschützt mit",
    "schlüsselt mit",
    "wlan",
    "wifi",
    "wi-fi",
    // User names, and the endings of mail addresses.
    "username:",
    "benutzer:",
    "benutzername",
    "admin / ",
    "root / ",
    " / `",
    "\"admin\":",
    ".de / ",
    ".at / ",
    ".ch / ",
    ".com / ",
    "\"admin\",",
    "'admin',",
    "\"root\",",
    "'root',",
    // Calls and options that take a password or a key without naming it.
    "basicauth(",
    "basic_auth(",
    "_encrypt(",
    "_decrypt(",
    "plainauth(",
    "ftp(",
    "hmac.new(",
    "createhmac(",
    "connect(",
    "connection(",
    "new pdo(",
    "new mysqli(",
    "bind(\"cn=",
    "bind('cn=",
    "ldap_bind(",
    "_bind_s(",
    "jwt.sign(",
    "jwt.encode(",
    "jwt.decode(",
    "jwt.verify(",
    "btoa(",
    "'mysql:host",
    " -p ",
];

/// "Zugangsdaten für den Shop: redaktion / X", "log in as admin with X", `connect("admin", "X")`.
pub fn login_pair<'k>(text: &str, at: usize) -> impl Iterator<Item = Hit<'k>> {
    let end = run_end(text, at, 24, |byte| byte.is_ascii_alphabetic());
    // German puts the verb last.
    let is_verb = text[at..].starts_with("einlogg") || text[at..].starts_with("anmeld");
    let before = is_verb
        .then(|| passage::before(text, at))
        .into_iter()
        .flatten();
    before
        .chain(passage::after(text, end))
        .filter_map(move |candidate| {
            let between = text.get(at..candidate.at).unwrap_or_default();
            let value = password(text, candidate, between)?;
            let level = value.judge(text, Expect::Password)?;
            (level == Level::Certain).then(|| PASSWORD.at(value.span, level))
        })
}

/// The password in a candidate, given the text from the anchor up to it.
fn password(text: &str, candidate: Candidate, between: &str) -> Option<Value> {
    let word = &text[candidate.value.span.clone()];
    if between.contains("\n\n") || word.contains("://") {
        return None;
    }
    let lead = text[line_around(text, candidate.at, 120).start..candidate.at].trim_end();
    let label = segments(lead).last().unwrap_or_default();
    let is_same_line = !between.contains('\n');
    let is_offered = VOCABULARY.handing_words.has(label) || label.eq_ignore_ascii_case("login");
    let (is_quoted, mut value) = (candidate.is_quoted(), candidate.value);
    let pair = word
        .split_once(['/', ':'])
        .filter(|(user, _)| is_user(user) && !is_label(user));
    value.span.start += pair.map_or(0, |(user, _)| user.len() + 1);
    let shape = value.shape(text)?;

    let is_in_place = match pair {
        Some((_, password)) => {
            let is_presented = lead.ends_with([':', '(']) || VOCABULARY.connectors.has(label);
            is_same_line && (is_offered || is_presented) && !password.contains(['/', '.'])
        }
        None if follows_user(lead) || is_option(lead) => true,
        None if is_quoted && is_argument(lead, between, shape) => is_same_line,
        None => {
            let is_glued =
                !is_quoted && byte_before(text, value.span.start) == b':' && !is_label(label);
            is_same_line && (is_glued || is_offered && lead.ends_with(char::is_alphabetic))
        }
    };
    // "Guest WiFi: X", "Office / X".
    let is_set_apart =
        lead.ends_with(" /") || lead.ends_with(':') && between.len() <= 32 && !is_label(label);
    let is_password = match shape {
        Shape::Password => is_in_place || !is_label(label),
        Shape::Token => is_in_place || is_same_line && is_set_apart,
        Shape::Numbered | Shape::Passphrase => is_in_place && value.span.len() >= 9,
        Shape::Id => false,
    };
    is_password.then_some(value)
}

/// Whether a literal is an argument of the anchor's call. The first is a host or a user, unless
/// it is random.
fn is_argument(lead: &str, between: &str, shape: Shape) -> bool {
    let is_in_call = between.contains('(') && !between.contains(");");
    is_in_call
        && (between.contains(',') || shape == Shape::Token)
        && lead.trim_end_matches('b').ends_with([',', '('])
}

/// Whether a line so far ends in `admin /`, in `"admin",` or in a mail address.
fn follows_user(lead: &str) -> bool {
    let joined = [" /", ",", " and", " und"]
        .iter()
        .find_map(|joint| lead.strip_suffix(joint));
    let quoted = joined.unwrap_or(lead);
    let user = quoted.trim_end_matches(['"', '\'', '`', '*']);
    let is_marked = lead.ends_with(" /")
        || joined.is_some()
            && user.len() < quoted.len()
            && (user.contains('(') || !lead.ends_with(','));
    let user = &user[run_start(user, user.len(), 64, is_in_user)..];
    let is_site = user
        .rsplit_once('.')
        .is_some_and(|(_, ending)| ending.len() <= 3);
    let is_account = if is_site {
        user.contains('@')
    } else {
        is_marked
    };
    is_account && is_user(user)
}

/// Whether a command so far has a user and ends in `-p`. After MySQL's comes the database.
fn is_option(lead: &str) -> bool {
    lead.ends_with(" -p")
        && (lead.contains(" -u") || lead.contains(" --user"))
        && !lead.ends_with(" -u -p")
        && !lead.contains("mysql")
        && !lead.contains("mariadb")
}

fn is_user(word: &str) -> bool {
    word.len() >= 2
        && word.bytes().all(is_in_user)
        && (word.starts_with(char::is_lowercase)
            || word
                .get(..5)
                .is_some_and(|head| head.eq_ignore_ascii_case("admin"))
            || word.contains('@'))
}

fn is_in_user(byte: u8) -> bool {
    is_token(byte) || b".@+=".contains(&byte)
}
