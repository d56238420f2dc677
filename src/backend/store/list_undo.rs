//! Takes an entry out of a typed JSON array, and puts it back as it was typed.

use jsonc_parser::cst::{CstNode, CstToken};

use super::list_edit::Editor;
use crate::model::toolbox::Cutting;

fn text_of<'a>(nodes: impl IntoIterator<Item = &'a CstNode>) -> String {
    nodes.into_iter().map(ToString::to_string).collect()
}

/// The lines on either side of the place where `before` ends and `after` begins.
fn neighbours<'a>(before: &'a str, after: &'a str) -> [&'a str; 2] {
    [before.lines().next_back(), after.lines().next()].map(|line| line.unwrap_or_default().trim())
}

impl Editor {
    /// The comments above the entry stay, since one may be about more than this entry.
    pub fn cut(&self, position: usize) -> Cutting {
        let (entry, nodes) = (&self.entries[position], self.array.children());
        let own = entry.child_index();
        let on_its_line = |node: &&CstNode| (node.is_trivia() || node.is_comma()) && !node.is_newline();
        let start = own - nodes[..own].iter().rev().take_while(on_its_line).count();
        let start = if nodes[start - 1].is_newline() { start } else { own };
        let end = own + 1 + nodes[own + 1..].iter().take_while(on_its_line).count();
        let (before, after) = (text_of(&nodes[..start]), text_of(nodes.iter().skip(end + 1)));
        let [above, below] = neighbours(&before, &after).map(String::from);
        let is_comma = |node: &&CstNode| node.is_comma();
        let cutting = Cutting {
            above,
            entry: text_of(nodes[start..=own].iter().filter(|node| !is_comma(node))),
            beside: text_of(nodes[own + 1..end].iter().filter(|node| !is_comma(node))),
            below,
        };
        self.remove(position);
        cutting
    }
}

/// The text with the entry at this position, between the lines that it stood between if they are there.
pub fn put_back(text: &str, position: usize, cutting: &Cutting) -> Option<String> {
    let editor = Editor::new(text)?;
    editor.array.ensure_multiline();
    let (nodes, entries) = (editor.array.children(), editor.array.elements());
    let (previous, next) = (entries[..position.min(entries.len())].last(), entries.get(position));
    let comma = previous.and_then(CstNode::trailing_comma);
    let previous = previous.map(CstNode::child_index);
    let gap_start = comma.as_ref().map(CstToken::child_index).or(previous).unwrap_or(0);
    let gap_end = next.map_or(nodes.len() - 1, CstNode::child_index);

    let likeness = |place: &usize| {
        let (before, after) = (text_of(&nodes[..*place]), text_of(&nodes[*place..]));
        let [above, below] = neighbours(&before, &after);
        (above == cutting.above, below == cutting.below)
    };
    let line_starts = (gap_start + 1..=gap_end).filter(|&place| nodes[place - 1].is_newline());
    // Of equally good places, the first.
    let place = line_starts.rev().max_by_key(likeness).unwrap_or(gap_end);

    let mut pieces: Vec<_> = nodes.iter().map(ToString::to_string).collect();
    let own_comma = if next.is_some() || comma.is_some() { "," } else { "" };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    pieces.insert(place, [&cutting.entry, own_comma, &cutting.beside, line_end].concat());
    if let Some(previous) = previous.filter(|_| comma.is_none()) {
        pieces[previous].push(',');
    }
    let (outside, own) = (editor.root.children(), editor.array.child_index());
    Some([text_of(&outside[..own]), pieces.concat(), text_of(&outside[own + 1..])].concat())
}
