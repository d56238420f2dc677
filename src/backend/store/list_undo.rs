//! Takes an entry out of a typed JSON array, and puts it back as it was typed.

use jsonc_parser::cst::{CstNode, CstToken};

use super::list_edit::Editor;
use crate::model::toolbox::Cutting;

fn text_of<'a>(nodes: impl IntoIterator<Item = &'a CstNode>) -> String {
    nodes.into_iter().map(ToString::to_string).collect()
}

fn pieces_of(nodes: &[CstNode]) -> Vec<String> {
    nodes.iter().map(ToString::to_string).collect()
}

/// The whole file, with these pieces in place of its array.
fn with_array(editor: &Editor, pieces: &[String]) -> String {
    let outside = editor.root.children();
    let own = editor.array.child_index();
    [
        text_of(&outside[..own]),
        pieces.concat(),
        text_of(&outside[own + 1..]),
    ]
    .concat()
}

/// The lines on either side of the place where `before` ends and `after` begins.
fn neighbours<'a>(before: &'a str, after: &'a str) -> [&'a str; 2] {
    [before.lines().next_back(), after.lines().next()].map(|line| line.unwrap_or_default().trim())
}

/// The text without the entry at this position and the comments on its own line. Those above it
/// stay, since one may be about more than this entry, and so do those on a line that it shares.
pub fn cut_out(text: &str, position: usize) -> Option<(String, Cutting)> {
    let editor = Editor::new(text)?;
    let nodes = editor.array.children();
    let own = editor.entries.get(position)?.child_index();
    let is_gap = |node: &&CstNode| node.is_trivia() || node.is_comma();
    let on_its_line = |node: &&CstNode| is_gap(node) && !node.is_newline();
    let start = own - nodes[..own].iter().rev().take_while(on_its_line).count();
    let end = own + 1 + nodes[own + 1..].iter().take_while(on_its_line).count();
    let starts_line = nodes[start - 1].is_newline();
    let ends_line = nodes[end].is_newline();
    let has_line = starts_line && ends_line;
    let line = if has_line { start } else { own }..if ends_line { end } else { own + 1 };

    let before = nodes[..own]
        .iter()
        .rev()
        .take_while(is_gap)
        .find(|node| node.is_comma());
    let after = nodes[own + 1..]
        .iter()
        .take_while(is_gap)
        .find(|node| node.is_comma());
    let commas = [after, before]
        .into_iter()
        .flatten()
        .map(CstNode::child_index);
    let comma = commas.min_by_key(|comma| !line.contains(comma));
    let mut pieces = pieces_of(&nodes);
    let gone = line.clone().filter(|&index| !nodes[index].is_comma());
    gone.chain(comma)
        .chain(has_line.then_some(end))
        .for_each(|index| pieces[index].clear());

    let before = text_of(&nodes[..line.start]);
    let after = text_of(&nodes[line.end + usize::from(ends_line)..]);
    let [above, below] = neighbours(&before, &after).map(String::from);
    let without_commas = |nodes: &[CstNode]| text_of(nodes.iter().filter(|node| !node.is_comma()));
    let entry = without_commas(&nodes[line.start..=own]);
    let beside = without_commas(&nodes[own + 1..line.end]);
    Some((
        with_array(&editor, &pieces),
        Cutting {
            above,
            entry,
            beside,
            below,
        },
    ))
}

/// The text with the entry at this position, between the lines that it stood between if they are
/// there.
pub fn put_back(text: &str, position: usize, cutting: &Cutting) -> Option<String> {
    let editor = Editor::new(text)?;
    editor.array.ensure_multiline();
    let nodes = editor.array.children();
    let entries = editor.array.elements();
    let previous = entries[..position.min(entries.len())].last();
    let next = entries.get(position);
    let comma = previous.and_then(CstNode::trailing_comma);
    let previous = previous.map(CstNode::child_index);
    let gap_start = comma
        .as_ref()
        .map(CstToken::child_index)
        .or(previous)
        .unwrap_or(0);
    let gap_end = next.map_or(nodes.len() - 1, CstNode::child_index);

    let likeness = |place: &usize| {
        let before = text_of(&nodes[..*place]);
        let after = text_of(&nodes[*place..]);
        let [above, below] = neighbours(&before, &after);
        (above == cutting.above, below == cutting.below)
    };
    let line_starts = (gap_start + 1..=gap_end).filter(|&place| nodes[place - 1].is_newline());
    // Of equally good places, the first.
    let place = line_starts.rev().max_by_key(likeness).unwrap_or(gap_end);

    let mut pieces = pieces_of(&nodes);
    let own_comma = if next.is_some() || comma.is_some() {
        ","
    } else {
        ""
    };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    pieces.insert(
        place,
        [&cutting.entry, own_comma, &cutting.beside, line_end].concat(),
    );
    if let Some(previous) = previous.filter(|_| comma.is_none()) {
        pieces[previous].push(',');
    }
    Some(with_array(&editor, &pieces))
}
