//! Reads what a person typed: a text file, or a path.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use crate::model::wording;

pub fn read(path: &Path, limit_bytes: u64) -> io::Result<String> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit_bytes {
        return Err(io::Error::other(format!(
            "it is larger than {} bytes",
            wording::number(limit_bytes)
        )));
    }
    let mut bytes = Vec::new();
    File::open(path)?
        .take(limit_bytes)
        .read_to_end(&mut bytes)?;
    decode(&bytes)
}

/// UTF-8, or what a byte order mark names. Anything else would be a guess.
pub fn decode(bytes: &[u8]) -> io::Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    match text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
        Some(at) => {
            let line = text[..at].matches('\n').count() + 1;
            Err(io::Error::other(format!(
                "line {line} is not UTF-8 text; save the file as UTF-8"
            )))
        }
        None => Ok(text.into_owned()),
    }
}

pub fn expand_home(path: &str) -> PathBuf {
    let path = Path::new(path.trim());
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest).components().collect(),
        _ => path.to_owned(),
    }
}
