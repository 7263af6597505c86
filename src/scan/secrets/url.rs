//! The password in `scheme://user:password@host`.

use super::value::{Setting, judge};
use crate::scan::finding::Class;
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::rules::Expect;
use crate::scan::text::{byte_at, is_visible, run_end};

pub const CONNECTION_STRING: Kind = Kind {
    id: "connection_string",
    class: Class::Secret,
    evidence: Evidence::Syntax,
    description: "Password in a URL or connection string",
};

const LONGEST_PART: usize = 256;

/// The password of the URL whose `://` is at `at`.
pub fn password(text: &str, at: usize) -> Option<Hit<'static>> {
    let user_start = at + "://".len();
    let is_inside = |byte| is_visible(byte) && !matches!(byte, b'"' | b'`');
    // The user may be a mail address, so only a colon or the path ends it.
    let user_end = run_end(text, user_start, LONGEST_PART, |byte| {
        is_inside(byte) && !matches!(byte, b':' | b'/')
    });
    let user = &text[user_start..user_end];
    let start = user_end + 1;
    let rest = (byte_at(text, user_end) == b':')
        .then(|| &text[start..run_end(text, start, LONGEST_PART, is_inside)]);

    let Some(password) = rest.and_then(before_host) else {
        let (token, _) = user.split_once('@')?;
        let level = judge(token, Expect::TokenOrId, Setting::Literal)?;
        return Some(CONNECTION_STRING.at(user_start..user_start + token.len(), level));
    };
    let level = judge(password, Expect::Password, Setting::Literal).filter(|_| password != user)?;
    Some(CONNECTION_STRING.at(start..start + password.len(), level))
}

/// What stands before the `@` of the host. People forget to escape `@` and `/` in passwords.
fn before_host(rest: &str) -> Option<&str> {
    let after_digits = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_digits.len() < rest.len() && after_digits.starts_with(['/', '?', ',', ';']);
    let first = rest.find('@').filter(|_| !is_port)?;
    let mut authority_end = rest[first..]
        .find(['/', '?', ','])
        .map_or(rest.len(), |end| first + end);
    // With no dot or port after it, the first `@` is not the host's if another follows.
    if !rest[first..authority_end].contains(['.', ':']) {
        authority_end = rest[first..]
            .find(['?', ','])
            .map_or(rest.len(), |end| first + end);
    }
    rest[..authority_end].rfind('@').map(|last| &rest[..last])
}
