//! The part of a log that a page shows at one time: small enough to lay out within a frame or two.

use std::io;

use super::{
    chunk::Chunk,
    html::{self, Marks},
    index::Index,
    indexer::Indexer,
    search::Search,
};
use crate::model::log::{LogPage, LogQuery, Target, Window};

/// At most so many lines, and about so much HTML.
#[derive(Clone, Copy)]
struct Room {
    lines: usize,
    bytes: usize,
}

const PREVIEW: Room = Room {
    lines: 100,
    bytes: 20_000,
};
/// From the line that is asked for on, and for the whole page.
const AHEAD: Room = Room {
    lines: 250,
    bytes: 80_000,
};
const PAGE: Room = Room {
    lines: 400,
    bytes: 120_000,
};

/// The last lines of a card's output as HTML, and whether there is more than that.
pub fn preview(card: Vec<Chunk>) -> io::Result<(String, bool)> {
    let was_cut = card.iter().any(|chunk| chunk.omitted > 0);
    let index = Indexer::default().finish(card);
    let mut line = index.styled_lines();
    let from_end = (1..=index.line_count()).rev();
    let mut lines = fill(PREVIEW, from_end, |number| {
        Ok(html::line(&line(number)?, Marks::default()))
    })?;
    lines.reverse();
    Ok((lines.concat(), was_cut || lines.len() < index.line_count()))
}

pub fn page(index: &Index, query: &LogQuery, search: Option<&Search>) -> io::Result<LogPage> {
    let line_count = index.line_count();
    let (target, current) = match (query.target, search) {
        (Some(Target::Line(line)), _) => (Some(line.min(line_count)), None),
        (Some(Target::Match(before)), Some(search)) => index.locate(search, before)?.unzip(),
        _ => (None, None),
    };
    let went_to = target.filter(|_| query.goes_to_target);
    let anchor = match went_to.map_or(query.window, Window::Around) {
        Window::End => line_count,
        Window::Around(line) => line.min(line_count),
    };
    let anchor = anchor.max(1);

    let mut line = index.styled_lines();
    let mut draw = |number| {
        let is_target = target == Some(number);
        let marks = Marks {
            number: Some(number),
            search,
            is_target,
            current: current.filter(|_| is_target),
        };
        Ok(html::line(&line(number)?, marks))
    };
    let ahead = fill(AHEAD, anchor..=line_count, &mut draw)?;
    let rest = Room {
        lines: PAGE.lines - ahead.len(),
        bytes: PAGE.bytes
            - ahead
                .iter()
                .map(String::len)
                .sum::<usize>()
                .min(AHEAD.bytes),
    };
    let mut lines = fill(rest, (1..anchor).rev(), &mut draw)?;
    let first = anchor - lines.len();
    lines.reverse();
    lines.extend(ahead);
    Ok(LogPage {
        lines,
        first,
        line_count,
        match_count: search.map_or(Ok(0), |search| index.count(search))?,
        went_to,
    })
}

/// Draws lines in this order, until the room is used up.
fn fill(
    room: Room,
    numbers: impl Iterator<Item = usize>,
    mut draw: impl FnMut(usize) -> io::Result<String>,
) -> io::Result<Vec<String>> {
    let (mut lines, mut bytes) = (Vec::new(), 0);
    for number in numbers.take(room.lines) {
        let line = draw(number)?;
        bytes += line.len();
        if bytes > room.bytes && !lines.is_empty() {
            break;
        }
        lines.push(line);
    }
    Ok(lines)
}
