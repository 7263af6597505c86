//! Whom a draft is about, as keyed hashes. It outlasts the draft's text.

use std::collections::{BTreeSet, HashSet};

use super::Kind;

const MOST_PARTS: usize = 6;

#[derive(Clone)]
pub struct Key(pub [u8; 32]);

/// One value, as the hashes of its parts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entry {
    pub kind: Kind,
    parts: Vec<[u8; 8]>,
}

/// Each entry as its kind, the number of its parts, and those.
#[derive(Default)]
pub struct Index(pub Vec<u8>);

impl Key {
    pub fn entry(&self, kind: Kind, value: &str) -> Entry {
        let hash = |part: &String| short(blake3::keyed_hash(&self.0, part.as_bytes()));
        let mut parts: Vec<_> = kind
            .parts(value)
            .iter()
            .take(MOST_PARTS)
            .map(hash)
            .collect();
        if kind == Kind::Person {
            parts.sort_unstable();
            parts.dedup();
        }
        Entry { kind, parts }
    }
}

impl Entry {
    /// The same for every spelling of the value.
    pub fn tag(&self) -> String {
        hex::encode(&blake3::hash(self.parts.as_flattened()).as_bytes()[..4])
    }

    pub(super) fn len(&self) -> usize {
        self.parts.len()
    }

    /// A name also answers to a part of it, and an e-mail address to the name in it.
    pub(super) fn answers_to(&self, wanted: &Self) -> bool {
        match wanted.kind {
            Kind::Person => wanted.is_within(self),
            Kind::Email | Kind::Phone | Kind::Iban => {
                (self.kind, self.parts.first()) == (wanted.kind, wanted.parts.first())
            }
        }
    }

    pub(super) fn is_within(&self, other: &Self) -> bool {
        self.parts.iter().all(|part| other.parts.contains(part))
    }

    /// Whether it is an e-mail address with all of this full name in it.
    pub(super) fn is_mailbox_named(&self, name: &Self) -> bool {
        (self.kind, name.kind) == (Kind::Email, Kind::Person)
            && name.parts.len() > 1
            && name.is_within(self)
    }
}

impl FromIterator<Entry> for Index {
    fn from_iter<T: IntoIterator<Item = Entry>>(entries: T) -> Self {
        let (mut bytes, mut known) = (Vec::new(), HashSet::new());
        for Entry { kind, parts } in entries.into_iter().filter(|entry| !entry.parts.is_empty()) {
            if known.insert(short(blake3::hash(parts.as_flattened()))) {
                bytes.extend([kind as u8, parts.len() as u8]);
                bytes.extend(parts.as_flattened());
            }
        }
        Self(bytes)
    }
}

impl Index {
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let mut rest = self.0.as_slice();
        std::iter::from_fn(move || {
            let (&[kind, count], after) = rest.split_first_chunk()?;
            let parts;
            (parts, rest) = after.split_at_checked(8 * usize::from(count))?;
            Some(Entry {
                kind: Kind::from_repr(kind)?,
                parts: parts.as_chunks().0.to_vec(),
            })
        })
    }

    /// As when a record has a field for the first name and another for the surname.
    pub(super) fn has_in_pieces(&self, name: &Entry) -> bool {
        let pieces: BTreeSet<_> = self
            .entries()
            .filter(|entry| entry.kind == Kind::Person && entry.is_within(name))
            .flat_map(|entry| entry.parts)
            .collect();
        pieces.len() == name.parts.len()
    }

    /// What is left for other people, once the person with these entries is erased.
    pub fn without(&self, erased: &[Entry]) -> Self {
        let is_erased = |entry: &Entry| {
            erased.iter().any(|own| {
                entry == own
                    || entry.kind == Kind::Person && entry.is_within(own)
                    || entry.is_mailbox_named(own)
            })
        };
        if self.entries().any(|entry| is_erased(&entry)) && self.is_about_one_person() {
            return Self::default();
        }
        self.entries().filter(|entry| !is_erased(entry)).collect()
    }

    /// One name at most, one e-mail address that has no other full name in it, and one number of each kind.
    fn is_about_one_person(&self) -> bool {
        let of_kind = |kind| self.entries().filter(move |entry| entry.kind == kind);
        let name = of_kind(Kind::Person).max_by_key(|entry| entry.parts.len());
        let fits = |entry: Entry| match (&name, entry.kind) {
            (Some(name), Kind::Person) => entry.is_within(name),
            (Some(name), Kind::Email) => {
                entry.len() <= 2 || entry.parts.iter().any(|part| name.parts.contains(part))
            }
            _ => true,
        };
        [Kind::Email, Kind::Phone, Kind::Iban]
            .into_iter()
            .all(|kind| of_kind(kind).nth(1).is_none())
            && self.entries().all(fits)
    }
}

fn short(hash: blake3::Hash) -> [u8; 8] {
    *hash.as_bytes().first_chunk().expect("a hash has 32 bytes")
}
