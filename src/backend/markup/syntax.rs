//! Syntax colours, in the inks that output has. The grammars are loaded when the first is needed.

use std::{
    collections::HashMap,
    fmt::Write,
    hash::{BuildHasher, RandomState},
    sync::{Arc, LazyLock},
};

use html_escape::encode_text;
use parking_lot::Mutex;
use syntect::{
    easy::ScopeRegionIterator,
    parsing::{ParseState, Scope, ScopeStack, SyntaxSet},
};
use tokio::task::block_in_place;

/// Longer code, or a line that is minified, would take long enough to feel.
pub const MAX_BYTES: usize = 24_000;
const MAX_LINE_BYTES: usize = 500;
const KEPT_BYTES: usize = 4 << 20;

/// The first that fits the innermost scope counts. An empty class is the text's own colour.
const INKS: [(&str, &str); 18] = [
    ("comment", "ink-gray"),
    ("string", "ink-green"),
    ("constant", "ink-yellow"),
    ("keyword.operator", ""),
    ("keyword", "ink-magenta"),
    ("storage", "ink-magenta"),
    ("entity.name.function", "ink-blue"),
    ("support.function", "ink-blue"),
    ("variable.function", "ink-blue"),
    ("entity.name.tag", "ink-red"),
    ("entity", "ink-cyan"),
    ("support.type", "ink-cyan"),
    ("support.class", "ink-cyan"),
    ("markup.inserted", "ink-green"),
    ("markup.deleted", "ink-red"),
    ("markup.heading", "ink-blue"),
    ("meta.interpolation", ""),
    ("meta.template.expression", ""),
];

struct Grammars {
    set: SyntaxSet,
    inks: Vec<(Scope, &'static str)>,
}

static GRAMMARS: LazyLock<Grammars> = LazyLock::new(|| Grammars {
    set: two_face::syntax::extra_newlines(),
    inks: INKS
        .iter()
        .filter_map(|(scope, class)| Some((Scope::new(scope).ok()?, *class)))
        .collect(),
});

/// A reply is rendered again each time it grows, and for each open page.
#[derive(Default)]
struct Kept {
    hasher: RandomState,
    html: HashMap<u64, Arc<str>>,
    bytes: usize,
}

static KEPT: LazyLock<Mutex<Kept>> = LazyLock::new(Mutex::default);

/// The code as HTML, line for line. `language` is a name or a file's extension.
pub fn coloured(code: &str, language: &str) -> Arc<str> {
    colour_once(code, language, false)
}

/// As `coloured`, for lines from the middle of a file. If they leave a string open with a quote
/// that may as well close one, they get no colours.
pub fn excerpt(code: &str, language: &str) -> Arc<str> {
    colour_once(code, language, true)
}

fn colour_once(code: &str, language: &str, is_excerpt: bool) -> Arc<str> {
    if language.is_empty() || code.len() > MAX_BYTES {
        return encode_text(code).into();
    }
    let key = KEPT.lock().hasher.hash_one((code, language, is_excerpt));
    if let Some(html) = KEPT.lock().html.get(&key) {
        return Arc::clone(html);
    }
    let html = block_in_place(|| GRAMMARS.colour(code, language, is_excerpt));
    let html: Arc<str> = html.map_or_else(|| encode_text(code).into(), Into::into);
    let mut kept = KEPT.lock();
    kept.bytes += html.len();
    if kept.bytes > KEPT_BYTES {
        kept.html.clear();
        kept.bytes = html.len();
    }
    kept.html.insert(key, Arc::clone(&html));
    html
}

impl Grammars {
    fn colour(&self, code: &str, language: &str, is_excerpt: bool) -> Option<String> {
        let language = match language {
            "shell" => "bash",
            "csharp" => "cs",
            "golang" => "go",
            "objc" => "Objective-C",
            "php" if !code.contains("<?") => "PHP Source",
            "jsx" | "mjs" | "cjs" => "tsx",
            "jsonc" => "json",
            other => other,
        };
        let mut parser = ParseState::new(self.set.find_syntax_by_token(language)?);
        let mut scopes = ScopeStack::new();
        let mut html = String::new();
        // The line that has left a string open. A docstring counts as a comment.
        let mut opening = None;
        for line in code.split_inclusive('\n') {
            if line.len() > MAX_LINE_BYTES {
                html += &encode_text(line);
                continue;
            }
            let changes = parser.parse_line(line, &self.set).ok()?;
            let mut pieces: Vec<(&str, String)> = Vec::new();
            for (text, change) in ScopeRegionIterator::new(&changes, line) {
                scopes.apply(change).ok()?;
                let (class, text) = (self.ink(&scopes), text.trim_end_matches('\n'));
                match pieces.last_mut() {
                    Some((last, piece)) if *last == class || text.trim().is_empty() => {
                        *piece += text
                    }
                    _ => pieces.push((class, text.into())),
                }
            }
            for (class, text) in pieces {
                _ = match encode_text(&text) {
                    text if class.is_empty() || text.is_empty() => write!(html, "{text}"),
                    text => write!(html, r#"<span class="{class}">{text}</span>"#),
                };
            }
            html.extend(line.ends_with('\n').then_some('\n'));
            opening = opening
                .or(Some(line))
                .filter(|_| matches!(self.ink(&scopes), "ink-green" | "ink-gray"));
        }
        let may_close = |line: &str| line.trim_end().ends_with(['"', '\'', '`', ';', ')', ',']);
        (!(is_excerpt && opening.is_some_and(may_close))).then_some(html)
    }

    fn ink(&self, scopes: &ScopeStack) -> &'static str {
        let of = |scope: &Scope| {
            self.inks
                .iter()
                .find(|(known, _)| known.is_prefix_of(*scope))
        };
        scopes
            .as_slice()
            .iter()
            .rev()
            .find_map(of)
            .map_or("", |(_, class)| class)
    }
}
