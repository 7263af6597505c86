//! JSON Web Tokens whose header decodes.

use serde_json::Value;

use super::placeholder::is_made_up;
use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::randomness::noise;
use crate::scan::text::{byte_at, byte_before, decode_base64, is_token, run_end};

pub const JWT: Kind = Kind {
    id: "jwt",
    class: Class::Secret,
    evidence: Evidence::Shape,
    description: "Signed or encrypted JSON Web Token",
};

/// The base64 of `{"`, of `{ "` and of a brace before a line break.
pub const ANCHORS: &[&str] = &["eyJ", "eyAi", "ewog"];

const USUAL_HEADER: usize = 128;
const LONGEST_HEADER: usize = 8192;
const SHORTEST_SIGNATURE: usize = 16;

/// The token that starts at `start`.
pub fn at(text: &str, start: usize) -> Option<Hit<'static>> {
    // A token may be glued to a word. Asking for a short header there keeps a long run linear.
    let has_short_header = || byte_at(text, run_end(text, start, USUAL_HEADER, is_token)) == b'.';
    let may_start = !is_token(byte_before(text, start)) || has_short_header();
    let (length, level) = may_start.then(|| read(&text[start..]))??;
    let hit = JWT.at(start..start + length, level?);
    Some(match hit.level {
        Level::Certain => hit,
        Level::Doubtful | Level::Noted => Hit {
            evidence: Evidence::Rating,
            ..hit
        },
    })
}

/// Whether this is a token that opens nothing.
pub fn is_harmless(value: &str) -> bool {
    value.starts_with("eyJ") && read(value).is_some_and(|(_, level)| level.is_none())
}

/// The length of the token at the start of a text, and its level unless it is harmless.
fn read(text: &str) -> Option<(usize, Option<Level>)> {
    let header_end = run_end(text, 0, LONGEST_HEADER, is_token);
    let header = object(&text[..header_end]).filter(|header| header.get("alg").is_some())?;
    let is_encrypted = header.get("enc").is_some();

    let mut parts = Vec::new();
    let mut end = header_end;
    while parts.len() < if is_encrypted { 4 } else { 2 } && byte_at(text, end) == b'.' {
        let part_end = run_end(text, end + 1, usize::MAX, is_token);
        parts.push(&text[end + 1..part_end]);
        end = run_end(text, part_end, 2, |byte| byte == b'=');
    }
    let is_signed =
        |last: &&&str| last.len() >= SHORTEST_SIGNATURE && noise(last) >= 0.2 && !is_made_up(last);
    if parts.len() < 2 || parts.last().filter(is_signed).is_none() {
        return Some((end, None));
    }
    let claims = object(parts[0]).unwrap_or_default();
    let level = if claims["sub"] == "1234567890" && claims["name"] == "John Doe" {
        // The specimen that most articles on the format reprint.
        None
    } else if claims["role"] == "anon" {
        // Supabase's key for browsers is as safe as the row-level security behind it.
        Some(Level::Doubtful)
    } else {
        Some(Level::Certain)
    };
    Some((end, level))
}

fn object(encoded: &str) -> Option<Value> {
    serde_json::from_slice(&decode_base64(encoded))
        .ok()
        .filter(Value::is_object)
}
