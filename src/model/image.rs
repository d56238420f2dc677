//! Images in prompts. A prompt's text names each as `[image 3]`, so a draft, Withdraw and Retry
//! keep them as they keep the text.

use std::ops::Range;

pub type ImageNumber = u32;

const OPENING: &str = "[image ";

pub fn mention(number: ImageNumber) -> String {
    format!("{OPENING}{number}]")
}

/// Each mention in the text, with its place.
pub fn mentions(text: &str) -> impl Iterator<Item = (Range<usize>, ImageNumber)> {
    text.match_indices(OPENING).filter_map(|(start, _)| {
        let rest = &text[start + OPENING.len()..];
        let digits = rest.find(|c: char| !c.is_ascii_digit())?;
        let number = rest[..digits]
            .parse()
            .ok()
            .filter(|_| rest[digits..].starts_with(']'))?;
        Some((start..start + OPENING.len() + digits + 1, number))
    })
}

/// For the four formats that models take.
pub fn media_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [
            b'R',
            b'I',
            b'F',
            b'F',
            _,
            _,
            _,
            _,
            b'W',
            b'E',
            b'B',
            b'P',
            ..,
        ] => Some("image/webp"),
        _ => None,
    }
}
