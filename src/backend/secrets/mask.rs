//! The secrets that one run could have printed, in a form that can be stored.

use std::{cmp::Reverse, ops::Range, sync::LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Secret, shapes};

/// This is the stored form, so add to it and never rename.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Mask {
    salt: String,
    known: Vec<Known>,
    /// For a run that began when the profile could not tell its secrets: the last mask from when it
    /// could.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    earlier: Option<Box<Mask>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Known {
    /// Says at little cost where the value may begin, so that few places need hashing.
    hint: u16,
    name: String,
    bytes: usize,
    hash: String,
}

/// A secret in a text, and what stands in for it.
pub(super) type Find<'a> = (Range<usize>, &'a str);

impl Mask {
    pub fn new<'a>(salt: &str, secrets: impl IntoIterator<Item = &'a Secret>) -> Self {
        let hinter = hinter(salt);
        let known = secrets.into_iter().filter_map(|Secret { name, value }| {
            let hint = hinter(value.as_bytes().first_chunk()?);
            Some(Known {
                hint,
                name: name.clone(),
                bytes: value.len(),
                hash: hash(salt, value.as_bytes()),
            })
        });
        let mut known: Vec<_> = known.collect();
        known.sort();
        known.dedup();
        Self {
            salt: salt.to_owned(),
            known,
            earlier: None,
        }
    }

    pub fn after(self, last: Option<Self>) -> Self {
        Self {
            earlier: last.map(|mut last| last.earlier.take().unwrap_or_else(|| last.into())),
            ..self
        }
    }

    pub fn apply(&self, text: &str) -> String {
        hide(text, self.find(text))
    }

    /// For lines rendered from a masked log, in which a redraw may have put a secret together. They
    /// stay as many.
    pub fn apply_to_rendered(&self, lines: &str) -> String {
        let stand_ins: Vec<_> = STAND_IN
            .find_iter(lines)
            .map(|found| found.range())
            .collect();
        let mut found = self.find(lines);
        found.retain(|(range, _)| {
            let next = stand_ins.partition_point(|stand_in| stand_in.end <= range.start);
            stand_ins
                .get(next)
                .is_none_or(|stand_in| stand_in.start >= range.end)
        });
        let mut by_line = Vec::new();
        for (Range { mut start, end }, label) in found {
            for part in lines[start..end].split('\n') {
                by_line.push((start..start + part.len(), label));
                start += part.len() + 1;
            }
        }
        hide(lines, by_line)
    }

    /// In order, with those that overlap joined.
    pub(super) fn find(&self, text: &str) -> Vec<Find<'_>> {
        let mut found = self.find_known(text.as_bytes());
        found.extend(
            self.earlier
                .iter()
                .flat_map(|earlier| earlier.find_known(text.as_bytes())),
        );
        found.extend(shapes::find(text));
        join(&mut found);
        found
    }

    fn find_known(&self, text: &[u8]) -> Vec<Find<'_>> {
        let hinter = hinter(&self.salt);
        let mut found = Vec::new();
        let mut table = [0_u64; 1024];
        let bit = |hint: u16| (usize::from(hint / 64), 1 << (hint % 64));
        self.known
            .iter()
            .map(|known| bit(known.hint))
            .for_each(|(word, bit)| table[word] |= bit);
        for (at, start) in text.array_windows().enumerate() {
            let hint = hinter(start);
            let (word, bit) = bit(hint);
            if table[word] & bit != 0 {
                let is_here = |known: &&Known| {
                    let candidate = text
                        .get(at..at + known.bytes)
                        .filter(|_| known.hint == hint);
                    candidate.is_some_and(|candidate| hash(&self.salt, candidate) == known.hash)
                };
                let here = self.known.iter().filter(is_here);
                found.extend(here.map(|known| (at..at + known.bytes, known.name.as_str())));
            }
        }
        found
    }
}

fn hide(text: &str, found: Vec<Find>) -> String {
    let mut masked = String::new();
    let mut copied = 0;
    for (range, label) in found {
        masked.extend([&text[copied..range.start], &stand_in(label)]);
        copied = range.end;
    }
    masked + &text[copied..]
}

static STAND_IN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[masked [^\]\n]+\]").expect("the pattern is valid"));

pub(super) fn stand_in(label: &str) -> String {
    format!("[masked {label}]")
}

/// Sorts, and joins what overlaps under the label of the first and longest.
pub(super) fn join<Place: Ord + Copy, Label>(found: &mut Vec<(Range<Place>, Label)>) {
    found.sort_by_key(|(range, _)| (range.start, Reverse(range.end)));
    found.dedup_by(|(later, _), (earlier, _)| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
}

fn hash(salt: &str, value: &[u8]) -> String {
    hex::encode(&Sha256::new_with_prefix(salt).chain_update(value).finalize()[..16])
}

fn hinter(salt: &str) -> impl Fn(&[u8; Secret::SHORTEST]) -> u16 {
    let seed = Sha256::digest(salt);
    let factor = u32::from_le_bytes([seed[0] | 1, seed[1], seed[2], seed[3]]);
    move |start| (u32::from_le_bytes(*start).wrapping_mul(factor) >> 16) as u16
}
