//! The checksums that token formats carry in their last characters.

use serde::Deserialize;

const BASE62: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// How a token's last characters follow from the others.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checksum {
    /// Six base62 digits: the CRC-32 of what follows the first underscore (GitHub, npm).
    Crc32Base62,
    /// Eight hex digits, low byte first: the CRC-32 of all before the last underscore (Grafana).
    Crc32Hex,
}

impl Checksum {
    pub fn holds(self, token: &str) -> bool {
        self.seal(token).is_some_and(|sealed| sealed == token)
    }

    /// The token with its last characters replaced by the right checksum.
    pub fn seal(self, token: &str) -> Option<String> {
        match self {
            Self::Crc32Base62 => {
                let head = token.get(..token.len().checked_sub(6)?)?;
                let crc = crc32fast::hash(head.split_once('_')?.1.as_bytes());
                let digit = |place| char::from(BASE62[(crc / 62u32.pow(place) % 62) as usize]);
                Some(head.chars().chain((0..6).rev().map(digit)).collect())
            }
            Self::Crc32Hex => {
                let (head, _) = token.rsplit_once('_')?;
                let crc = crc32fast::hash(head.as_bytes());
                Some(format!("{head}_{}", hex::encode(crc.to_le_bytes())))
            }
        }
    }
}
