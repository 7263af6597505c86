//! The files that an operator writes.

use std::io;
use std::path::Path;

/// UTF-8, or UTF-16 with a byte-order mark, which is what `>` writes in Windows PowerShell.
pub fn read_text(path: &Path) -> io::Result<String> {
    match encoding_rs::UTF_8.decode(&std::fs::read(path)?) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "it is in another encoding, such as Windows-1252",
        )),
    }
}
