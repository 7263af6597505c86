//! What reaches beyond a text's readers: mentions that notify everyone, and links.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::finding::{Class, Level};
use super::hit::{Evidence, Hit, Kind};

pub const MASS_MENTION: Kind = Kind {
    id: "mass_mention",
    class: Class::Other,
    evidence: Evidence::Shape,
    description: "Mention that notifies a whole channel or group",
};

/// Covers the address up to the end of its host.
pub const LINK: Kind = Kind {
    id: "link",
    class: Class::Other,
    evidence: Evidence::Shape,
    description: "Link to a host that is not listed",
};

const MENTIONS: [&str; 8] = [
    "<!channel",
    "<!here",
    "<!everyone",
    "<!group",
    "<!subteam^",
    "@channel",
    "@here",
    "@everyone",
];

/// With a scheme, without one in an attribute, or bare as Slack links it by itself.
static LINKS: LazyLock<Regex> = LazyLock::new(|| {
    // A browser reads all before an `@` as a login, and drops a line break inside an address.
    let (login, host) = (
        r#"(?:[^\s/\\?\#"<>|]{0,256}@)?"#,
        r#"[^\s/\\?\#"'<>|()\[\]`*]+"#,
    );
    let authority = format!(r"{login}{host}(?:[\t\r\n]+[.@]{host})?");
    let bare = r"(?-u:\b)(?:[a-z0-9-]{1,63}\.){1,8}(?:com|net|org|info|io|ai|app|dev|co|me|eu|de|at|ch|uk|xyz|ly|ru|cn)";
    let pattern = format!(
        r#"(?i)((?:https?:|ftp:)[/\\]*{authority})|["'(=]([/\\]{{2}}{authority})|(?-u:\b)(www\.{authority})|(?:^|[^@\w.-])({bare})(?:$|[^\w@.-]|\.(?:\s|$))"#
    );
    Regex::new(&pattern).expect("a valid pattern")
});

pub fn detect_mentions(text: &str, hits: &mut Vec<Hit>) {
    let bytes = text.as_bytes();
    for at in memchr::memchr2_iter(b'!', b'@', bytes) {
        let start = at.saturating_sub(usize::from(bytes[at] == b'!'));
        let is_word = |index: usize| {
            bytes
                .get(index)
                .is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        };
        let matches = |mention: &&&str| {
            bytes
                .get(start..start + mention.len())
                .is_some_and(|found| found.eq_ignore_ascii_case(mention.as_bytes()))
        };
        if let Some(mention) = MENTIONS.iter().find(matches) {
            let end = start + mention.len();
            let is_in_word = bytes[at] == b'@' && is_word(at.wrapping_sub(1))
                || is_word(end - 1) && is_word(end);
            if !is_in_word {
                let rest = bytes[end..]
                    .iter()
                    .take(96)
                    .position(|&byte| byte == b'>')
                    .filter(|_| bytes[at] == b'!');
                hits.push(MASS_MENTION.at(
                    start..end + rest.map_or(0, |length| length + 1),
                    Level::Noted,
                ));
            }
        }
    }
}

/// Slack's rich text has elements for the same.
pub fn mention_element(key: &str, value: &str) -> Option<Hit<'static>> {
    (key == "type" && matches!(value, "broadcast" | "usergroup"))
        .then(|| MASS_MENTION.at(0..value.len(), Level::Noted))
}

pub fn detect_links(text: &str, hits: &mut Vec<Hit>) {
    let spans = LINKS
        .captures_iter(text)
        .filter_map(|found| found.iter().skip(1).flatten().next());
    hits.extend(spans.map(|span| LINK.at(span.range(), Level::Noted)));
}
