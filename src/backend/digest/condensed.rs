//! What is left of a log, and how it is fitted into a budget.

use std::collections::BTreeMap;

use super::line::Line;

pub const MAX_BUDGET: usize = crate::model::limits::DIGEST_BYTES;
/// In a budget too small for the log, a line may take a quarter of it, or else this many bytes.
const MIN_LINE_BYTES: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Condensed {
    line_count: usize,
    /// How many lines the log has ahead of those that were read.
    lines_before: usize,
    pub has_errors: bool,
    /// The most important first, so that any budget takes from the front.
    lines: Vec<Line>,
}

impl Condensed {
    pub(super) fn new(line_count: usize, has_errors: bool, lines: Vec<Line>) -> Self {
        Self {
            line_count,
            lines_before: 0,
            has_errors,
            lines,
        }
    }

    /// Numbers the lines so that the last has this number.
    pub fn ending_at(self, last_line: usize) -> Self {
        Self {
            lines_before: last_line.saturating_sub(self.line_count),
            ..self
        }
    }

    /// The same lines, as another view of the log has them.
    pub fn retold<E>(
        &self,
        mut text_of: impl FnMut(usize) -> Result<String, E>,
    ) -> Result<Self, E> {
        let mut retold = self.clone();
        let mut in_order: Vec<_> = retold.lines.iter_mut().collect();
        in_order.sort_by_key(|line| line.first);
        for line in in_order {
            *line = Line::new(line.first, line.last, &text_of(line.first)?);
        }
        Ok(retold)
    }

    pub fn first_line(&self) -> usize {
        self.lines_before + 1
    }

    /// The log in at most `budget_bytes`, with a note of the line numbers left out at each gap.
    pub fn text(&self, budget_bytes: usize) -> String {
        let everything = self.render(
            &self.lines.iter().map(|line| (line.first, line)).collect(),
            usize::MAX,
        );
        if everything.len() <= budget_bytes {
            return everything;
        }
        // The most important line must fit between two gaps.
        let longest_gap = self
            .gap(self.line_count.saturating_sub(2), self.line_count + 1)
            .len();
        let line_bytes = MIN_LINE_BYTES
            .max(budget_bytes / 4)
            .min(budget_bytes.saturating_sub(2 * longest_gap + 1));
        let text = self.render(&self.choose(budget_bytes, line_bytes), line_bytes);
        if text.len() <= budget_bytes {
            text
        } else {
            String::new()
        }
    }

    fn choose(&self, budget_bytes: usize, line_bytes: usize) -> BTreeMap<usize, &Line> {
        let mut chosen = BTreeMap::<usize, &Line>::new();
        let mut bytes = self.gap(0, self.line_count + 1).len();
        for line in &self.lines {
            let above = chosen
                .range(..line.first)
                .next_back()
                .map_or(0, |(_, above)| above.last);
            let below = chosen
                .range(line.first..)
                .next()
                .map_or(self.line_count + 1, |(first, _)| *first);
            bytes += self.gap(above, line.first).len()
                + line.within(line_bytes).len()
                + 1
                + self.gap(line.last, below).len();
            bytes -= self.gap(above, below).len();
            if bytes > budget_bytes {
                break;
            }
            chosen.insert(line.first, line);
        }
        chosen
    }

    fn render(&self, chosen: &BTreeMap<usize, &Line>, line_bytes: usize) -> String {
        let mut text = String::new();
        let mut above = 0;
        for line in chosen.values() {
            text.extend([
                &self.gap(above, line.first),
                &*line.within(line_bytes),
                "\n",
            ]);
            above = line.last;
        }
        text += &self.gap(above, self.line_count + 1);
        text.pop();
        text
    }

    /// The note for what lies between two lines, with its line break.
    fn gap(&self, above: usize, below: usize) -> String {
        let (above, below) = (above + self.lines_before, below + self.lines_before);
        match below - above {
            1 => String::new(),
            2 => format!("[line {} left out]\n", above + 1),
            _ => format!("[lines {}-{} left out]\n", above + 1, below - 1),
        }
    }
}
