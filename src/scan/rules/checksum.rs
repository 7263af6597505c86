//! The checksums that token formats carry in their last characters.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde::Deserialize;

const BASE62: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const BECH32: &str = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";

/// How a token's last characters follow from the others.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checksum {
    /// Six base62 digits: the CRC-32 of what follows the first underscore (GitHub, npm).
    Crc32Base62,
    /// Six base62 digits: the CRC-32 of all before the last underscore (Synapse).
    Crc32Base62Whole,
    /// Six base64 digits, low byte first: the CRC-32 of what follows a prefix of four (Confluent).
    Crc32Base64,
    /// Eight hex digits, low byte first: the CRC-32 of all before the last underscore (Grafana).
    Crc32Hex,
    /// The six check characters of BIP 173 (age).
    Bech32,
}

impl Checksum {
    pub fn holds(self, token: &str) -> bool {
        self.seal(token).is_some_and(|sealed| sealed == token)
    }

    /// The token with its last characters replaced by the right checksum.
    pub fn seal(self, token: &str) -> Option<String> {
        let length = if matches!(self, Self::Crc32Hex) { 8 } else { 6 };
        let head = token.get(..token.len().checked_sub(length)?)?;
        let crc = |covered: &str| crc32fast::hash(covered.as_bytes());
        let check = match self {
            Self::Crc32Base62 => base62(crc(head.split_once('_')?.1)),
            Self::Crc32Base62Whole => base62(crc(head.strip_suffix('_')?)),
            Self::Crc32Base64 => STANDARD_NO_PAD.encode(crc(head.get(4..)?).to_le_bytes()),
            Self::Crc32Hex => hex::encode(crc(head.strip_suffix('_')?).to_le_bytes()),
            Self::Bech32 => bech32(head)?,
        };
        Some(format!("{head}{check}"))
    }
}

fn base62(number: u32) -> String {
    let digit = |place| char::from(BASE62[(number / 62u32.pow(place) % 62) as usize]);
    (0..6).rev().map(digit).collect()
}

/// The check characters for a prefix, a `1` and the data, in the case that those are written in.
fn bech32(head: &str) -> Option<String> {
    const GENERATOR: [u32; 5] = [
        0x3b6a_57b2,
        0x2650_8e6d,
        0x1ea1_19fa,
        0x3d42_33dd,
        0x2a14_62b3,
    ];
    let lower = head.to_ascii_lowercase();
    let (prefix, data) = lower.rsplit_once('1')?;
    let data: Option<Vec<u8>> = data.chars().map(|c| Some(BECH32.find(c)? as u8)).collect();
    let values = (prefix.bytes().map(|byte| byte >> 5))
        .chain([0])
        .chain(prefix.bytes().map(|byte| byte & 31))
        .chain(data?)
        .chain([0, 0, 0, 0, 0, 1]);
    let remainder = values.fold(1u32, |state, value| {
        let shifted = (state & 0x01ff_ffff) << 5 ^ u32::from(value);
        (0..5)
            .filter(|bit| state >> (25 + bit) & 1 == 1)
            .fold(shifted, |sum, bit| sum ^ GENERATOR[bit])
    });
    let digit =
        |place: u32| char::from(BECH32.as_bytes()[(remainder >> (5 * place) & 31) as usize]);
    let check: String = (0..6).rev().map(digit).collect();
    Some(if lower == head {
        check
    } else {
        check.to_ascii_uppercase()
    })
}
