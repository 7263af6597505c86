//! Finds a firm's registered secrets without knowing them, and recognises its allowed values.
//!
//! A secret is kept as keyed prints: one of the whole value and, if it is long and random, one of
//! each 16 characters in a row. A print's hint, a short hash of its first bytes, rules out nearly
//! every position of a text before anything is hashed in earnest.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::scan::finding::{Class, Fingerprint, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::randomness::noise;
use crate::scan::text::{byte_at, byte_before};

pub const REGISTERED: Kind = Kind {
    id: "registered_secret",
    class: Class::Secret,
    evidence: Evidence::Registered,
    description: "One of the firm's own secrets",
};

/// The length of a hint's text, and so of the shortest secret.
pub const SHORTEST: usize = 6;
pub const WINDOW: usize = 16;
/// A shorter value counts only as a whole word.
const DISTINCTIVE: usize = 8;
const LONGEST_WHOLE: usize = 256;
const LONGEST_DISGUISED: usize = 64;
const HINT_BITS: u32 = 20;
/// A hint, a length and a fingerprint.
const PRINT_BYTES: usize = 4 + 2 + 16;

#[derive(Clone)]
pub struct Fingerprinter {
    key: [u8; 32],
    multiplier: u64,
}

impl Fingerprinter {
    pub fn new(key: [u8; 32]) -> Self {
        let [a, b, c, d, e, f, g, h, ..] = blake3::derive_key("pubgate hints", &key);
        Self {
            key,
            multiplier: u64::from_le_bytes([a, b, c, d, e, f, g, h]) | 1,
        }
    }

    pub fn fingerprint(&self, value: impl AsRef<[u8]>) -> Fingerprint {
        let hash = blake3::keyed_hash(&self.key, value.as_ref());
        Fingerprint(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
    }

    /// All that needs to be stored to find `secret` again.
    pub fn prints(&self, secret: &str) -> Vec<u8> {
        let spellings = spellings(secret);
        // A key file starts as every other does.
        let wholes = spellings
            .iter()
            .filter(|_| !secret.starts_with("-----"))
            .cloned()
            .chain(disguises(secret))
            .collect::<Vec<_>>();
        let wholes = wholes
            .iter()
            .map(|whole| &whole.as_bytes()[..whole.len().min(LONGEST_WHOLE)]);
        let stretches = spellings
            .iter()
            .flat_map(|spelling| random_stretches(spelling));
        let mut texts: Vec<_> = wholes
            .chain(stretches.flat_map(|stretch| stretch.as_bytes().windows(WINDOW)))
            .collect();
        texts.sort_unstable();
        texts.dedup();
        let print = |text: &[u8]| {
            let length = u16::try_from(text.len()).ok()?;
            Some(
                [
                    &self.hint(text.first_chunk()?).to_le_bytes()[..],
                    &length.to_le_bytes(),
                    &self.fingerprint(text).0,
                ]
                .concat(),
            )
        };
        // Sorted again, so that their order says nothing about the secret.
        let mut prints: Vec<_> = texts.into_iter().filter_map(print).collect();
        prints.sort_unstable();
        prints.concat()
    }

    fn hint(&self, &[a, b, c, d, e, f]: &[u8; SHORTEST]) -> u32 {
        (u64::from_le_bytes([a, b, c, d, e, f, 0, 0]).wrapping_mul(self.multiplier)
            >> (64 - HINT_BITS)) as u32
    }
}

/// Ways to write the same value: WordPress takes its passwords with or without their spaces, and
/// hex is the same in either case and with or without dashes.
fn spellings(secret: &str) -> Vec<String> {
    let mut spellings = vec![secret.to_owned(), secret.replace(' ', "")];
    if secret.len() >= WINDOW
        && secret
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
    {
        let cases = [secret.to_ascii_lowercase(), secret.to_ascii_uppercase()];
        spellings.extend(
            cases
                .into_iter()
                .flat_map(|case| [case.replace('-', ""), case]),
        );
    }
    spellings
}

/// Forms that no view undoes, because the value is too short or too much like prose to call for one.
fn disguises(secret: &str) -> Vec<String> {
    if secret.len() > LONGEST_DISGUISED {
        return Vec::new();
    }
    let wrapped = secret.match_indices(' ').flat_map(|(at, _)| {
        ["\n", "\r\n", " \n"].map(|gap| format!("{}{gap}{}", &secret[..at], &secret[at + 1..]))
    });
    // Whatever comes before it, a value has one of three forms in base64, up to its mixed edges.
    let in_base64 = (0..3).map(|lead: usize| {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..lead], secret.as_bytes()].concat());
        encoded[(lead * 8).div_ceil(6)..(lead + secret.len()) * 8 / 6].to_owned()
    });
    wrapped
        .chain(in_base64)
        .chain([
            secret.replace(' ', "+"),
            hex::encode(secret),
            hex::encode_upper(secret),
        ])
        .collect()
}

/// The parts of a secret that no other value shares: not a token's prefix, a JWT's claims or the
/// first half of a key file, where its header and public key are.
fn random_stretches(secret: &str) -> Vec<&str> {
    if secret.starts_with("-----") {
        let lines: Vec<_> = secret
            .lines()
            .flat_map(|line| line.split("\\n"))
            .filter(|line| !line.contains("-----"))
            .collect();
        return lines[lines.len() / 2..].to_vec();
    }
    if let Some((_, signature)) = secret
        .rsplit_once('.')
        .filter(|_| secret.starts_with("eyJ"))
    {
        return vec![signature];
    }
    let is_label = |piece: &&str| {
        let word = piece
            .trim_end_matches(['-', '_', '.'])
            .trim_end_matches(|c: char| c.is_ascii_digit());
        piece.len() <= 12 && !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase())
    };
    let prefix: usize = secret
        .split_inclusive(['-', '_', '.'])
        .take_while(is_label)
        .map(str::len)
        .sum();
    // Four fixed characters still leave twelve random ones in a window.
    let is_random =
        noise(&secret[prefix..]) >= 0.25 || secret.bytes().all(|byte| byte.is_ascii_digit());
    Vec::from_iter(is_random.then(|| &secret[prefix.saturating_sub(4)..]))
}

pub struct Registry {
    fingerprinter: Fingerprinter,
    /// One bit for each hint.
    hinted: Vec<u64>,
    lengths: FxHashMap<u32, Vec<u16>>,
    secrets: FxHashSet<Fingerprint>,
    allowed: FxHashSet<Fingerprint>,
}

impl Registry {
    /// `prints` is the output of [`Fingerprinter::prints`] for any number of secrets, run together.
    pub fn new(
        fingerprinter: Fingerprinter,
        prints: &[u8],
        allowed: impl IntoIterator<Item = Fingerprint>,
    ) -> Self {
        let mut registry = Self {
            fingerprinter,
            hinted: vec![0; (1 << HINT_BITS) / 64],
            lengths: FxHashMap::default(),
            secrets: FxHashSet::default(),
            allowed: allowed.into_iter().collect(),
        };
        for &[a, b, c, d, low, high, ref fingerprint @ ..] in prints.as_chunks::<PRINT_BYTES>().0 {
            let (hint, length) = (
                u32::from_le_bytes([a, b, c, d]) % (1 << HINT_BITS),
                u16::from_le_bytes([low, high]),
            );
            registry.hinted[hint as usize / 64] |= 1 << (hint % 64);
            let lengths = registry.lengths.entry(hint).or_default();
            if !lengths.contains(&length) {
                lengths.push(length);
            }
            registry.secrets.insert(Fingerprint(*fingerprint));
        }
        registry
    }

    /// Whether this is the fingerprint of a registered secret.
    pub fn knows(&self, fingerprint: Fingerprint) -> bool {
        self.secrets.contains(&fingerprint)
    }

    pub(in crate::scan) fn has_secrets(&self) -> bool {
        !self.secrets.is_empty()
    }

    /// The value's fingerprint, and whether an admin has allowed it.
    pub(in crate::scan) fn identify(&self, value: &str) -> (Fingerprint, bool) {
        let fingerprint = self.fingerprinter.fingerprint(value);
        (fingerprint, self.allowed.contains(&fingerprint))
    }

    pub(in crate::scan) fn detect(&self, text: &str, hits: &mut Vec<Hit>) {
        if !self.has_secrets() {
            return;
        }
        for (start, head) in text.as_bytes().array_windows().enumerate() {
            let hint = self.fingerprinter.hint(head);
            if self.hinted[hint as usize / 64] >> (hint % 64) & 1 == 1 {
                self.confirm(text, start, hint, hits);
            }
        }
    }

    fn confirm(&self, text: &str, start: usize, hint: u32, hits: &mut Vec<Hit>) {
        for end in self.lengths[&hint]
            .iter()
            .map(|&length| start + usize::from(length))
        {
            let is_secret = |candidate| self.knows(self.fingerprinter.fingerprint(candidate));
            let is_glued = byte_before(text, start).is_ascii_alphanumeric()
                || byte_at(text, end).is_ascii_alphanumeric();
            if (end - start >= DISTINCTIVE || !is_glued)
                && text.as_bytes().get(start..end).is_some_and(is_secret)
            {
                let span = text.floor_char_boundary(start)..text.ceil_char_boundary(end);
                match hits.last_mut() {
                    Some(last)
                        if last.evidence == Evidence::Registered && span.start < last.span.end =>
                    {
                        last.span.end = last.span.end.max(span.end)
                    }
                    _ => hits.push(REGISTERED.at(span, Level::Certain)),
                }
            }
        }
    }
}
