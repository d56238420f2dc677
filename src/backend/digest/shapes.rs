//! How often each kind of line comes in a log. That needs no knowledge of its format: a cause is
//! rare, and noise repeats.

use rustc_hash::FxHashMap;

use super::{Lines, line::start_of, words};

/// Later ones count as if each came once.
const MOST_SHAPES: usize = 100_000;
const LEAD_WORDS: usize = 4;

#[derive(Default)]
pub struct Shapes(FxHashMap<u32, Count>);

#[derive(Clone, Copy, Default)]
struct Count {
    all: u16,
    met: u16,
}

/// How one line stands among the others.
#[derive(Clone, Copy)]
pub struct Novelty {
    /// How many lines have its shape, and how many begin as it does.
    pub alike: u16,
    pub begin_alike: u16,
    /// How many of its shape came before it.
    pub earlier: u16,
    /// How many of its shape the last passing run printed.
    pub when_passing: u16,
}

impl Novelty {
    /// 1 for a line like no other, and less the more there are.
    pub fn rarity(self) -> f32 {
        let count = f32::from(self.alike) * f32::from(self.begin_alike.max(self.alike));
        count.powf(-0.15)
    }

    /// A passing run prints it as often.
    pub fn is_known(self) -> bool {
        self.when_passing >= self.alike
    }

    pub fn surprise(self) -> f32 {
        match self.when_passing {
            0 => 1.0,
            _ if self.is_known() => 0.1,
            _ => 0.5,
        }
    }
}

impl Shapes {
    /// Of a passing run, whose "0 errors" has the shape of "7 errors" and does not excuse it.
    pub fn of(lines: Lines) -> Self {
        let mut shapes = Self::default();
        lines(&mut |line| {
            if !words::counts_none(line) {
                shapes.count(line);
            }
        });
        shapes
    }

    pub(super) fn count(&mut self, line: &str) {
        for shape in shapes_of(line) {
            if let Some(count) = self.0.get_mut(&shape) {
                count.all = count.all.saturating_add(1);
            } else if self.0.len() < MOST_SHAPES {
                self.0.insert(shape, Count { all: 1, met: 0 });
            }
        }
    }

    fn all(&self, shape: u32) -> u16 {
        self.0.get(&shape).map_or(0, |count| count.all)
    }

    /// For each line in turn, once all have been counted.
    pub(super) fn meet(&mut self, line: &str, passing: Option<&Self>) -> Novelty {
        let [shape, lead] = shapes_of(line);
        let count = self.0.get_mut(&shape).map_or_else(Count::default, |count| {
            let before = *count;
            count.met = count.met.saturating_add(1);
            before
        });
        Novelty {
            alike: count.all.max(1),
            begin_alike: self.all(lead).max(1),
            earlier: count.met,
            when_passing: passing.map_or(0, |passing| passing.all(shape)),
        }
    }

    pub(super) fn rarity(&self, line: &str) -> f32 {
        let [alike, begin_alike] = shapes_of(line).map(|shape| self.all(shape).max(1));
        let novelty = Novelty {
            alike,
            begin_alike,
            earlier: 0,
            when_passing: 0,
        };
        novelty.rarity()
    }
}

/// Hashes of a line's words, and of its first few. A word with a digit in it is a number, a time or
/// an id, and is left out.
fn shapes_of(line: &str) -> [u32; 2] {
    let mix = |hash: u32, part: u32| (hash.rotate_left(5) ^ part).wrapping_mul(0x9e37_79b1);
    let (mut shape, mut lead, mut words) = (1, 1, 0);
    let (mut word, mut has_digit) = (0, false);
    for &byte in start_of(line).as_bytes().iter().chain(b" ") {
        if byte.is_ascii_alphabetic() || !byte.is_ascii() {
            word = mix(word, byte.into());
        } else if byte.is_ascii_digit() {
            has_digit = true;
        } else {
            if word != 0 && !has_digit {
                shape = mix(shape, word);
                words += 1;
                if words <= LEAD_WORDS {
                    lead = shape;
                }
            }
            (word, has_digit) = (0, false);
        }
    }
    [shape, !lead]
}
