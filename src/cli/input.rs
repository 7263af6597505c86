//! Reading a file or standard input as text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub const STANDARD_INPUT: &str = "-";
const MAX_BYTES: u64 = 512 << 20;

/// For messages. A file's name can hold a line break or a terminal's control codes.
pub fn name(path: &Path) -> String {
    if path == STANDARD_INPUT {
        "standard input".to_owned()
    } else {
        path.display()
            .to_string()
            .replace(char::is_control, "\u{fffd}")
    }
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than {} MB", MAX_BYTES >> 20));
    let (source, size): (Box<dyn Read>, _) = if path == STANDARD_INPUT {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        (Box::new(file), size)
    };
    if size > MAX_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    match source.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        ..=MAX_BYTES => Ok(bytes),
        _ => Err(too_large()),
    }
}

/// UTF-8, or UTF-16 with a byte-order mark. Also says whether some bytes were neither.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    (text, is_damaged)
}
