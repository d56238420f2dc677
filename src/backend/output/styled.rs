//! Text with its colours: a line as a terminal would have left it, or a block of such lines.

use std::ops::Range;

use super::style::{GAP, Style};

#[derive(Clone, Default)]
pub struct Styled {
    pub text: String,
    /// Each style, with the offset where it begins. Ahead of the first, the text is plain.
    pub changes: Vec<(usize, Style)>,
}

impl Styled {
    /// The app's own words.
    pub fn notice(text: &str) -> Self {
        Self {
            text: text.into(),
            changes: vec![(0, Style::default().with(GAP))],
        }
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.changes.clear();
    }

    /// For the text that is added next.
    pub fn set_style(&mut self, style: Style) {
        if style != self.style_before(self.changes.len()) {
            self.changes.push((self.text.len(), style));
        }
    }

    fn style_before(&self, change: usize) -> Style {
        let last = self.changes[..change].last();
        last.map_or_default(|(_, style)| *style)
    }

    pub fn append(&mut self, other: &Self, range: Range<usize>) {
        for (text, style) in other.spans(range) {
            self.set_style(style);
            self.text.push_str(text);
        }
    }

    /// This range, in pieces of one style each.
    pub fn spans(&self, mut range: Range<usize>) -> impl Iterator<Item = (&str, Style)> {
        let mut next = self.changes.partition_point(|(at, _)| *at <= range.start);
        std::iter::from_fn(move || {
            if range.is_empty() {
                return None;
            }
            let change = self.changes.get(next).map_or(range.end, |(at, _)| *at);
            let span = range.start..change.min(range.end);
            let style = self.style_before(next);
            (range.start, next) = (span.end, next + 1);
            Some((&self.text[span], style))
        })
    }
}
