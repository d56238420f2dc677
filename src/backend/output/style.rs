//! How a character looks. Every terminal colour becomes one of a few hues, which the stylesheet
//! makes readable in both themes.

use serde::{Deserialize, Serialize};
use vte::Params;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Style {
    ink: Hue,
    paper: Hue,
    flags: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Hue {
    #[default]
    Plain,
    Red,
    Green,
    Yellow,
    Blue,
    Magenta,
    Cyan,
    Gray,
}

impl Hue {
    fn name(self) -> Option<&'static str> {
        match self {
            Self::Plain => None,
            Self::Red => Some("red"),
            Self::Green => Some("green"),
            Self::Yellow => Some("yellow"),
            Self::Blue => Some("blue"),
            Self::Magenta => Some("magenta"),
            Self::Cyan => Some("cyan"),
            Self::Gray => Some("gray"),
        }
    }
}

const FLAG_NAMES: [&str; 7] = [
    "bold",
    "dim",
    "italic",
    "underline",
    "inverse",
    "stderr",
    "gap",
];
const BOLD: u8 = 1;
const DIM: u8 = 1 << 1;
const ITALIC: u8 = 1 << 2;
const UNDERLINE: u8 = 1 << 3;
const INVERSE: u8 = 1 << 4;
pub const STDERR: u8 = 1 << 5;
/// The app's own note that something was left out.
pub const GAP: u8 = 1 << 6;

impl Style {
    pub fn with(self, flag: u8) -> Self {
        Self {
            flags: self.flags | flag,
            ..self
        }
    }

    pub fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn classes(self) -> String {
        let hues = [("ink-", self.ink), ("paper-", self.paper)].into_iter();
        let flags = FLAG_NAMES
            .iter()
            .enumerate()
            .filter(|(bit, _)| self.has(1 << bit));
        hues.filter_map(|(part, hue)| Some(format!("{part}{}", hue.name()?)))
            .chain(flags.map(|(_, name)| (*name).to_owned()))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Applies a "select graphic rendition" sequence.
    pub fn apply(&mut self, params: &Params) {
        let mut params = params.iter();
        while let Some(param) = params.next() {
            match param[0] {
                0 => *self = Self::default().with(self.flags & STDERR),
                1 => self.flags |= BOLD,
                2 => self.flags |= DIM,
                3 => self.flags |= ITALIC,
                4 if param.get(1) != Some(&0) => self.flags |= UNDERLINE,
                7 => self.flags |= INVERSE,
                22 => self.flags &= !(BOLD | DIM),
                23 => self.flags &= !ITALIC,
                4 | 24 => self.flags &= !UNDERLINE,
                27 => self.flags &= !INVERSE,
                code @ 30..=37 => self.ink = Hue::indexed(code - 30),
                code @ 90..=97 => self.ink = Hue::indexed(code - 82),
                code @ 40..=47 => self.paper = Hue::indexed(code - 40),
                code @ 100..=107 => self.paper = Hue::indexed(code - 92),
                39 => self.ink = Hue::Plain,
                49 => self.paper = Hue::Plain,
                code @ (38 | 48 | 58) => {
                    let hue = match *param {
                        [_] => Hue::extended(params.by_ref().map(|next| next[0])),
                        // The form with colons may name a colour space first.
                        [_, 2, _, red, green, blue] => Hue::nearest([red, green, blue]),
                        _ => Hue::extended(param[1..].iter().copied()),
                    };
                    match code {
                        38 => self.ink = hue,
                        48 => self.paper = hue,
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }
}

impl Hue {
    fn extended(mut values: impl Iterator<Item = u16>) -> Self {
        let mut next = || values.next().unwrap_or_default();
        match next() {
            5 => Self::indexed(next()),
            2 => Self::nearest([next(), next(), next()]),
            _ => Self::Plain,
        }
    }

    fn indexed(index: u16) -> Self {
        const BASIC: [Hue; 8] = [
            Hue::Plain,
            Hue::Red,
            Hue::Green,
            Hue::Yellow,
            Hue::Blue,
            Hue::Magenta,
            Hue::Cyan,
            Hue::Plain,
        ];
        match index {
            8 | 236..=250 => Self::Gray,
            0..16 => BASIC[usize::from(index % 8)],
            16..232 => Self::nearest([36, 6, 1].map(|step| (index - 16) / step % 6 * 51)),
            _ => Self::Plain,
        }
    }

    fn nearest(rgb: [u16; 3]) -> Self {
        let [red, green, blue] = rgb.map(|channel| channel.min(255));
        let low = red.min(green).min(blue);
        let high = red.max(green).max(blue);
        if high - low < 32 {
            return if (48..192).contains(&high) {
                Self::Gray
            } else {
                Self::Plain
            };
        }
        let lit = |channel: u16| u16::from(2 * channel > low + high);
        Self::indexed(lit(red) + 2 * lit(green) + 4 * lit(blue))
    }
}
