//! Dates that the words around them call someone's date of birth.

use super::context::Context;
use super::date::{self, Date};
use super::lists::LISTS;
use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::text::{byte_at, line_around};

pub const BIRTH_DATE: Kind = Kind {
    id: "birth_date",
    class: Class::Personal,
    evidence: Evidence::Shape,
    description: "Date of birth",
};

/// Business dates are rarely older, so up to this year a cue may stand further off. The scanner
/// has no clock, because a verdict must not depend on the day.
const LONG_PAST: u32 = 2019;

/// The date of birth whose first digit is at `at`.
pub fn at(text: &str, at: usize) -> Option<Hit<'static>> {
    let date = date::at(text, at)?;
    is_of_birth(text, &date).then(|| BIRTH_DATE.at(date.span, Level::Certain))
}

fn is_of_birth(text: &str, date: &Date) -> bool {
    // Saves reading the context of every line of a log.
    let end = date.span.end;
    let is_old = date.year.is_some_and(|year| year <= LONG_PAST);
    if !is_old && byte_at(text, end + 3) == b':' && byte_at(text, end + 6) == b':' {
        return false;
    }
    let (context, cues) = (Context::around(text, &date.span), &LISTS.cues);
    // The view that joins lines runs a table's titles into its first row.
    if !context.has_title && fills_cell(text, date) {
        return context.follows(&cues.birth_keys, 0)
            && !text[..date.span.start].ends_with(char::is_alphabetic);
    }
    if context.follows(&cues.birth_labels, 0) {
        return true;
    }
    let own = [&cues.birth_labels, &cues.birth_verbs, &cues.birth_hints];
    if date.is_bare
        || own
            .iter()
            .all(|own| context.is_claimed_by(&cues.other_dates, 1, own))
    {
        return false;
    }
    if is_old {
        let is_named_after = |own| context.after(own).is_some_and(|words| words <= 4);
        return own
            .into_iter()
            .zip([12, 12, 4])
            .any(|(own, reach)| context.follows(own, reach) || is_named_after(own))
            || has_birth_sign(text, date);
    }
    context.follows(&cues.birth_verbs, 1)
        || context
            .after(&cues.birth_verbs)
            .is_some_and(|words| words <= 2)
        || context.follows(&cues.birth_labels, 1) && date.year.is_none()
}

/// Whether the date is a field of a CSV row, or the first field of one joined to the row above.
fn fills_cell(text: &str, date: &Date) -> bool {
    let is_delimiter = |c| matches!(c, ';' | ',' | '\t');
    let lead = text[..date.span.start]
        .strip_suffix('"')
        .unwrap_or(&text[..date.span.start]);
    let rest = text[date.span.end..]
        .strip_prefix('"')
        .unwrap_or(&text[date.span.end..]);
    let is_joined = lead.ends_with(|c: char| c.is_alphabetic() || c == '"');
    lead.ends_with(is_delimiter)
        || is_joined
            && rest
                .strip_prefix(is_delimiter)
                .is_some_and(|next| !next.starts_with(' '))
}

/// `Anna Roth (* 7.11.1968)`, but neither a bullet nor bold type.
fn has_birth_sign(text: &str, date: &Date) -> bool {
    let line = line_around(text, date.span.start, 80);
    let lead = text[line.start..date.span.start].trim_end();
    let rest = text.get(date.span.end..line.end).unwrap_or("");
    lead.strip_suffix('*').is_some_and(|lead| {
        lead.ends_with([' ', '(']) && !lead.trim().is_empty() && !rest.contains('*')
    })
}
