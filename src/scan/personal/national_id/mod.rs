//! Numbers that a state gives to a person.
//!
//! A check digit passes one random number in ten. So an id needs a word that names it, unless it
//! is also written in a way that little else is.

mod check;
mod code;

use self::code::Code;
use super::context::{Context, Phrases};
use super::lists::{CueLists, LISTS};
use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::text::{byte_at, byte_before, run_start};

const fn kind(id: &'static str, description: &'static str) -> Kind {
    Kind {
        id,
        class: Class::Personal,
        evidence: Evidence::Shape,
        description,
    }
}

pub const STEUER_ID: Kind = kind("national_id.steuer_id", "German tax id (Steuer-ID)");
pub const RENTENVERSICHERUNG: Kind = kind(
    "national_id.rentenversicherung",
    "German pension insurance number",
);
pub const KVNR: Kind = kind("national_id.kvnr", "German health insurance number (KVNR)");
pub const PERSONALAUSWEIS: Kind = kind("national_id.personalausweis", "Identity card number");
pub const REISEPASS: Kind = kind("national_id.reisepass", "Passport number");
pub const SVNR: Kind = kind("national_id.svnr", "Austrian social insurance number");
pub const AHV: Kind = kind("national_id.ahv", "Swiss social insurance number (AHV)");
pub const SSN: Kind = kind("national_id.ssn", "US Social Security number");
pub const NINO: Kind = kind("national_id.nino", "UK National Insurance number");

/// How many words may part a number from its name, where nothing else vouches for it.
const NEAR: usize = 4;
/// How many bytes of letters and spaces may lead up to the first digit.
const LEADING: usize = 12;
const ANYWHERE: usize = usize::MAX;

struct Form {
    kind: Kind,
    templates: &'static [&'static str],
    is_valid: fn(&[u8]) -> bool,
    cues: fn(&CueLists) -> &Phrases,
    reach: usize,
    /// Whether it needs no cue when written so, with groups of these sizes.
    is_evident: fn(&str, &[usize]) -> bool,
}

/// Printed without a check digit: German, Austrian, Swiss, British and American documents.
const UNCHECKED: &[&str] = &[
    "AXXXXXXXX",
    "A9XXXXX9",
    "AA9999999",
    "999999999",
    "99999999",
];

const FORMS: &[Form] = &[
    Form {
        kind: AHV,
        templates: &["9999999999999"],
        is_valid: check::ahv,
        cues: |cues| &cues.social_insurance,
        reach: ANYWHERE,
        is_evident: |_, groups| matches!(groups, [3, 4, 4, 2] | [13]),
    },
    Form {
        kind: RENTENVERSICHERUNG,
        templates: &["99999999A999"],
        is_valid: check::rentenversicherung,
        cues: |cues| &cues.social_insurance,
        reach: ANYWHERE,
        is_evident: |written, groups| match groups {
            // The last part of a UUID has this form too.
            [12] => is_upper_case(written) || !written.bytes().all(|byte| byte.is_ascii_hexdigit()),
            _ => matches!(groups, [2, 6, ..] | [8, 1, ..] | [2, 2, 2, 2, 1, ..]),
        },
    },
    Form {
        kind: STEUER_ID,
        templates: &["99999999999"],
        is_valid: check::steuer_id,
        cues: |cues| &cues.steuer_id,
        reach: ANYWHERE,
        is_evident: |written, groups| groups == [2, 3, 3, 3] && !written.contains('.'),
    },
    Form {
        kind: SVNR,
        templates: &["9999999999"],
        is_valid: check::svnr,
        cues: |cues| &cues.social_insurance,
        reach: ANYWHERE,
        is_evident: |written, groups| groups == [4, 6] && written.contains(' '),
    },
    Form {
        kind: REISEPASS,
        templates: &["AXXXXXXXX9"],
        is_valid: |id| check::is_passport_series(id) && check::document(id),
        cues: |cues| &cues.reisepass,
        reach: ANYWHERE,
        // Slack's channel ids are of this series.
        is_evident: |written, groups| is_mixed_serial(written, groups) && &written[1..2] != "0",
    },
    Form {
        kind: PERSONALAUSWEIS,
        templates: &["AXXXXXXXX9"],
        is_valid: |id| !check::is_passport_series(id) && check::document(id),
        cues: |cues| &cues.personalausweis,
        reach: ANYWHERE,
        is_evident: is_mixed_serial,
    },
    Form {
        kind: KVNR,
        templates: &["A999999999"],
        is_valid: check::kvnr,
        cues: |cues| &cues.kvnr,
        reach: ANYWHERE,
        is_evident: |_, _| false,
    },
    Form {
        kind: NINO,
        templates: &["AA999999A", "AA999999"],
        is_valid: check::nino,
        cues: |cues| &cues.nino,
        reach: ANYWHERE,
        is_evident: |written, groups| {
            is_upper_case(written) && matches!(groups, [9] | [2, 2, 2, 2, 1] | [2, 6, 1])
        },
    },
    Form {
        kind: SSN,
        templates: &["999999999"],
        is_valid: check::ssn,
        cues: |cues| &cues.ssn,
        reach: 2 * NEAR,
        is_evident: |written, groups| groups == [3, 2, 4] && written.matches('-').count() == 2,
    },
    Form {
        kind: REISEPASS,
        templates: UNCHECKED,
        is_valid: check::is_no_date,
        cues: |cues| &cues.reisepass,
        reach: NEAR,
        is_evident: |_, _| false,
    },
    Form {
        kind: PERSONALAUSWEIS,
        templates: UNCHECKED,
        is_valid: check::is_no_date,
        cues: |cues| &cues.personalausweis,
        reach: NEAR,
        is_evident: |_, _| false,
    },
];

fn is_upper_case(written: &str) -> bool {
    !written.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// One letter and nine digits could be any order number.
fn is_mixed_serial(written: &str, groups: &[usize]) -> bool {
    let letters = written.bytes().filter(u8::is_ascii_uppercase).count();
    groups == [10] && letters >= 3 && is_upper_case(written)
}

/// The id whose first digit is at `at`.
pub fn at(text: &str, at: usize) -> Option<Hit<'static>> {
    let letters_before = |to, limit| run_start(text, to, limit, |byte| byte.is_ascii_alphabetic());
    let starting_at = |start| {
        let code = Code::at(text, start)?;
        FORMS.iter().find_map(|form| form.find(text, &code))
    };
    let start = letters_before(at, 8);
    // The letters of `AB 12 34 56 C` or `LMX TK4 71R 5`. Longer groups with a vowel are words.
    let earlier = |&first: &usize| {
        if at - first >= LEADING || !matches!(byte_before(text, first), b' ' | b'-' | b'.') {
            return None;
        }
        let apart = letters_before(first - 1, LEADING);
        let letters = &text.as_bytes()[apart..first - 1];
        let is_prefix = first == at && letters.len() <= 2;
        let has_vowel = letters.iter().any(|byte| b"aeiou".contains(&(byte | 0x20)));
        (!letters.is_empty() && (is_prefix || !has_vowel)).then_some(apart)
    };
    // Of several readings, the last and longest leaves no part of the id out.
    std::iter::successors(Some(start), earlier)
        .filter_map(starting_at)
        .max_by_key(|hit| (hit.span.end, hit.span.len()))
}

impl Form {
    fn find(&self, text: &str, code: &Code) -> Option<Hit<'static>> {
        let id = self
            .templates
            .iter()
            .find_map(|template| code.fitting(template))?;
        if !(self.is_valid)(id) {
            return None;
        }
        let (span, groups) = (code.span(id.len()), code.groups(id.len()));
        // A template with free places would also fit a number and the word after it. A check
        // digit or the German alphabet, which has no vowels, tells that from an id in groups.
        let is_unchecked = self.templates == UNCHECKED;
        let is_whole = matches!(
            groups[..],
            [_] | [9, 1] | [1, 7 | 8] | [4, 4 | 5, ..] | [3, 3, 3]
        );
        let is_plain = is_whole && (groups.len() == 1 || is_upper_case(&text[span.clone()]));
        if is_unchecked && !is_plain && !check::is_german_serial(id) {
            return None;
        }
        let (context, cues) = (Context::around(text, &span), &LISTS.cues);
        let own = (self.cues)(cues);
        let reach_after = match (context.after(&cues.copulas) == Some(0), is_unchecked) {
            (true, false) => 2 * NEAR,
            (true, true) | (false, false) => NEAR,
            (false, true) => 0,
        };
        let is_named = context.follows(own, self.reach)
            || context.after(own).is_some_and(|words| words <= reach_after)
            || context.is_explained_by(own);
        let is_among_figures = byte_at(text, span.start.wrapping_sub(2)).is_ascii_digit()
            && byte_before(text, span.start) == b' '
            || byte_at(text, span.end) == b' ' && byte_at(text, span.end + 1).is_ascii_digit();
        let is_attached = b"-/#+".contains(&byte_before(text, span.start));
        let is_evident =
            (self.is_evident)(&text[span.clone()], &groups) && !is_among_figures && !is_attached;
        let is_other = || {
            let is_amount =
                context.after(&cues.units) == Some(0) || text[span.end..].starts_with(" €");
            context.is_claimed_by(&cues.other_ids, if is_named { 1 } else { 2 }, own)
                || is_amount && !is_named
        };
        ((is_named || is_evident) && !is_other()).then(|| self.kind.at(span, Level::Certain))
    }
}
