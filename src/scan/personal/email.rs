//! Mail addresses of people, also when written to get past address harvesters.

use std::ops::Range;
use std::sync::LazyLock;

use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::prefilter::Prefilter;
use crate::scan::text::{byte_at, byte_before, is_blank, is_visible, run_end, run_start};
use crate::scan::vocabulary::VOCABULARY;

pub const EMAIL: Kind = Kind {
    id: "email",
    class: Class::Personal,
    evidence: Evidence::Shape,
    description: "Mail address of a person",
};

const AT_SIGNS: [&str; 13] = [
    "(at)", "[at]", "{at}", "<at>", "(ät)", "[ät]", "(a)", "(@)", "[@]", "_at_", " ät ", " at ",
    " @ ",
];
const DOTS: [&str; 9] = [
    "(dot)", "[dot]", "{dot}", "(punkt)", "[punkt]", "(.)", "[.]", "dot ", "punkt ",
];
const LONGEST_PART: usize = 64;

static SPELT_OUT: LazyLock<Prefilter<&str>> =
    LazyLock::new(|| Prefilter::new(AT_SIGNS.map(|sign| (sign.as_bytes(), sign))));

pub fn detect(text: &str, hits: &mut Vec<Hit>) {
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        hits.extend(address(text, at..at + 1));
    }
    SPELT_OUT.find(text, |at, sign| {
        let padded = run_start(text, at, 1, is_blank)..run_end(text, at + sign.len(), 1, is_blank);
        hits.extend(address(text, padded));
    });
}

/// The address around something that stands for `@`.
fn address(text: &str, sign: Range<usize>) -> Option<Hit<'static>> {
    let (labels, end) = domain(text, sign.end);
    let [.., name, ending] = labels[..] else {
        return None;
    };
    let start = mailbox_start(text, sign.start);
    let mailbox = &text[start..sign.start];

    let is_domain = ending.len() >= 2
        && ending.chars().all(char::is_alphabetic)
        && !VOCABULARY.not_mail_domains.has(ending);
    // `.example` hosts count: only the three domains that manuals use are known to be nobody's.
    let is_specimen =
        name.eq_ignore_ascii_case("example") && matches!(ending, "com" | "org" | "net");
    let is_machine = matches!(name, "gserviceaccount" | "openssh") || is_generated(mailbox);
    if mailbox.is_empty()
        || !is_domain
        || is_specimen
        || is_machine
        || is_role(mailbox)
        || is_login(text, start..end)
    {
        return None;
    }
    // "Meet us at firma.de" is no address, but "jan.roth at firma.de" and "jan at firma dot de" are.
    let is_a_word = text[sign.clone()].trim().eq_ignore_ascii_case("at");
    let has_spelt_dot = text[sign.end..end].contains([' ', '(', '[', '{']);
    let is_full_name = mailbox.split_once('.').is_some_and(|(_, last)| {
        last.len() > 3
            && last.chars().all(char::is_alphabetic)
            && !VOCABULARY.not_mail_domains.has(last)
    });
    let is_web_address = byte_at(text, end) == b'/' || labels.len() > 3 || labels[0] == "www";
    if is_a_word && !has_spelt_dot && (!is_full_name || is_web_address) {
        return None;
    }
    Some(EMAIL.at(
        start..end,
        if is_a_word {
            Level::Doubtful
        } else {
            Level::Certain
        },
    ))
}

/// The labels of the domain at `from`, and its end.
fn domain(text: &str, from: usize) -> (Vec<&str>, usize) {
    let (mut labels, mut end, mut start) = (Vec::new(), from, from);
    while labels.len() < 8 {
        let length: usize = text[start..]
            .chars()
            .take(LONGEST_PART)
            .take_while(|&c| is_latin(c) || c == '-')
            .map(char::len_utf8)
            .sum();
        let label = text[start..start + length].trim_end_matches('-');
        if label.is_empty() {
            break;
        }
        labels.push(label);
        end = start + label.len();
        let Some(next) = after_dot(text, end) else {
            break;
        };
        start = next;
    }
    (labels, end)
}

fn after_dot(text: &str, at: usize) -> Option<usize> {
    if byte_at(text, at) == b'.' {
        return Some(at + 1);
    }
    let start = run_end(text, at, 1, is_blank);
    let is_here = |dot: &&str| {
        text.get(start..start + dot.len())
            .is_some_and(|found| found.eq_ignore_ascii_case(dot))
    };
    DOTS.into_iter()
        .find(is_here)
        .map(|dot| run_end(text, start + dot.len(), 1, is_blank))
}

fn mailbox_start(text: &str, end: usize) -> usize {
    let word_before = |end: usize| {
        let inside = text[..end]
            .chars()
            .rev()
            .take(LONGEST_PART)
            .take_while(|&c| is_latin(c) || "._+-'".contains(c));
        let word = &text[end - inside.map(char::len_utf8).sum::<usize>()..end];
        end - word.trim_start_matches(|c| !is_latin(c)).len()
    };
    let start = word_before(end);
    // The first name of "jan (dot) roth (at) …".
    let lead = text[..start].strip_suffix(' ').unwrap_or(&text[..start]);
    let before_dot = DOTS
        .iter()
        .find_map(|dot| lead.strip_suffix(dot.trim_end()));
    before_dot.map_or(start, |lead| {
        word_before(lead.strip_suffix(' ').unwrap_or(lead).len())
    })
}

fn is_latin(character: char) -> bool {
    character.is_alphanumeric() && character < '\u{250}'
}

/// `info`, `support+42`, `it-support` and `sales.de`, but not `hr.meier`.
fn is_role(mailbox: &str) -> bool {
    let mailbox = mailbox.split('+').next().unwrap_or(mailbox);
    let is_role_word = |word: &str| {
        VOCABULARY
            .role_mailboxes
            .has(word.trim_end_matches(char::is_numeric))
    };
    let words = || mailbox.split(['.', '_', '-']);
    // A dot usually parts a first name from a surname, and then every word must be innocent.
    let may_hold_name =
        mailbox.contains('.') && !words().all(|word| is_role_word(word) || word.len() == 2);
    words().any(is_role_word) && !may_hold_name
}

/// A message id or the key in a DSN.
fn is_generated(mailbox: &str) -> bool {
    mailbox.len() >= 20 && mailbox.bytes().filter(u8::is_ascii_digit).count() >= 8
}

/// Whether this is `user@host` in a URL or in an `ssh` or `scp` command.
fn is_login(text: &str, span: Range<usize>) -> bool {
    let word_start = run_start(text, span.start, 256, is_visible);
    let in_authority = text[word_start..span.start]
        .rsplit_once("://")
        .is_some_and(|(_, rest)| !rest.contains(['/', '?', '|']));
    let has_path =
        byte_at(text, span.end) == b':' && matches!(byte_at(text, span.end + 1), b'/' | b'~');
    let lead = &text[run_start(text, word_start, 40, |byte| byte != b'\n')..word_start];
    let is_argument = byte_before(text, span.start) == b' '
        && lead
            .split([' ', '`'])
            .rev()
            .filter(|word| !word.is_empty())
            .enumerate()
            .take(4)
            .any(|(distance, word)| {
                matches!(word, "ssh" | "sftp" | "ssh-copy-id")
                    && (distance == 0 || lead.contains(" -"))
            });
    in_authority || has_path || is_argument
}
