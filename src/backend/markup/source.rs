//! A few lines of a file, around the one that an error points to.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::syntax;
use crate::model::log::{Source, SourceView};

const NOT_IN_LINK: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn source(
    Source {
        path,
        line,
        column,
        lines,
    }: &Source,
) -> SourceView {
    let code: String = lines.iter().flat_map(|line| [&line.text, "\n"]).collect();
    let coloured = syntax::excerpt(&code, path.rsplit(['.', '/']).next().unwrap_or_default());
    let mut html = String::new();
    for (numbered, text) in lines.iter().zip(coloured.lines()) {
        let class = if numbered.line == *line {
            r#" class="target""#
        } else {
            ""
        };
        _ = write!(
            html,
            "<div{class} data-line=\"{}\">{text}\n</div>",
            numbered.line
        );
    }
    let encoded = utf8_percent_encode(path, NOT_IN_LINK).to_string();
    SourceView {
        html,
        path: path.clone(),
        link_parts: vec![encoded, line.to_string(), column.to_string()],
    }
}
