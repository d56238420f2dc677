//! Reads a JSON array that a person typed. One bad entry costs only itself.

use std::collections::HashMap;

use jsonc_parser::{CollectOptions, ParseOptions, Scanner, ScannerOptions, ast, common::Ranged};
use serde_json::Value;

use crate::model::{
    error::{Code, Result},
    fields::{Fields, Reader, same_key},
    limits,
    toolbox::Problem,
    wording,
};

/// What a list file holds.
pub trait Listed: Clone + PartialEq {
    type Id: AsRef<str>;
    /// What a write is refused with while the file cannot be read.
    const FILE_INVALID: Code;
    const KEYS: &[&str];

    fn read(fields: &Fields) -> Result<Self>;
    fn id(&self) -> &Self::Id;

    /// How the entry was read, where that may surprise its author.
    fn remarks(&self, _fields: &Fields) -> Vec<String> {
        Vec::new()
    }
}

#[derive(Clone, PartialEq)]
pub struct Listing<T> {
    pub items: Vec<T>,
    locations: HashMap<String, Location>,
    pub problems: Vec<Problem>,
    pub remarks: Vec<Problem>,
    /// Why the file cannot be read now. The rest is then from when it last could.
    pub broken: Option<Problem>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Location {
    item: usize,
    /// Among all the entries of the array, the bad ones too.
    pub position: usize,
    pub line: usize,
}

pub struct Typed {
    pub value: Value,
    /// `value` has only the last of this key's values.
    pub repeated_key: Option<&'static str>,
}

impl<T> Default for Listing<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            locations: HashMap::new(),
            problems: Vec::new(),
            remarks: Vec::new(),
            broken: None,
        }
    }
}

/// Comments, trailing commas and loose quoting have one meaning. A missing comma may be a missing
/// line.
pub(super) fn syntax() -> ParseOptions {
    ParseOptions {
        allow_missing_commas: false,
        ..ParseOptions::default()
    }
}

impl<T: Listed> Listing<T> {
    pub fn get(&self, id: &T::Id) -> Option<&T> {
        self.locations
            .get(id.as_ref())
            .map(|location| &self.items[location.item])
    }

    pub fn location(&self, id: &T::Id) -> Option<Location> {
        self.locations.get(id.as_ref()).copied()
    }

    pub fn locate(&self, id: &T::Id) -> Option<(&T, Location)> {
        self.get(id).zip(self.location(id))
    }

    pub fn parse(text: &str) -> Result<Self, Problem> {
        if has_too_many_tokens(text) {
            let message = format!(
                "The file has more than {} values and marks.",
                wording::number(limits::LIST_TOKENS)
            );
            return Err(Problem {
                line: 1,
                column: None,
                id: None,
                message,
            });
        }
        let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &syntax())
            .map_err(|error| {
                let message = format!("{}.", error.kind());
                Problem {
                    line: error.line_display(),
                    column: Some(error.column_display()),
                    id: None,
                    message,
                }
            })?;
        let whole = |at: usize, message: String| {
            let start = text[..at].rsplit('\n').next().unwrap_or_default();
            Problem {
                line: text[..at].matches('\n').count() + 1,
                column: Some(start.chars().count() + 1),
                id: None,
                message,
            }
        };
        let entries = match parsed.value {
            None => Vec::new(),
            Some(ast::Value::Array(array)) => array.elements,
            Some(other) => {
                return Err(whole(
                    other.start(),
                    "The file must hold one array, [ … ], of entries.".into(),
                ));
            }
        };
        if let Some(extra) = entries.get(limits::LIST_ENTRIES) {
            let limit = wording::number(limits::LIST_ENTRIES);
            return Err(whole(
                extra.start(),
                format!("The file has more than {limit} entries."),
            ));
        }
        let mut listing = Self::default();
        let mut line = 1;
        let mut counted = 0;
        for (position, entry) in entries.into_iter().enumerate() {
            line += text[counted..entry.start()].matches('\n').count();
            counted = entry.start();
            listing.add(
                entry,
                Location {
                    item: listing.items.len(),
                    position,
                    line,
                },
            );
        }
        Ok(listing)
    }

    /// Every entry of a text that parses, the bad ones too, with all its fields.
    pub fn typed_entries(text: &str) -> Vec<Typed> {
        let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &syntax());
        let Some(ast::Value::Array(array)) = parsed.ok().and_then(|parsed| parsed.value) else {
            return Vec::new();
        };
        array
            .elements
            .into_iter()
            .map(|entry| Typed {
                repeated_key: repeated_key::<T>(&entry),
                value: entry.into(),
            })
            .collect()
    }

    fn add(&mut self, entry: ast::Value, location: Location) {
        let repeated = repeated_key::<T>(&entry);
        let Value::Object(fields) = entry.into() else {
            let message = "An entry must be an object, { … }.".into();
            return self.problems.push(Problem {
                line: location.line,
                column: None,
                id: None,
                message,
            });
        };
        let id = Reader::new(&fields, T::FILE_INVALID).id().ok();
        let problem = |message| Problem {
            line: location.line,
            column: None,
            id: id.clone(),
            message,
        };
        let earlier = id.as_ref().and_then(|id| self.locations.get(id).copied());
        match (T::read(&fields), repeated, earlier) {
            (_, Some(key), _) => self
                .problems
                .push(problem(format!("\"{key}\" is given twice."))),
            (Err(error), ..) => self.problems.push(problem(error.message)),
            (_, _, Some(first)) => self.problems.push(problem(format!(
                "Its id is already used on line {}.",
                first.line
            ))),
            (Ok(item), ..) => {
                let unknown = fields
                    .keys()
                    .filter(|typed| T::KEYS.iter().all(|key| !same_key(key, typed)));
                self.remarks.extend(
                    unknown
                        .map(|key| unknown_field(key))
                        .chain(item.remarks(&fields))
                        .take(10)
                        .map(problem),
                );
                self.locations
                    .insert(item.id().as_ref().to_owned(), location);
                self.items.push(item);
            }
        }
    }
}

pub(super) fn unknown_field(key: &str) -> String {
    format!(
        "The field \"{}\" is not known. It is kept.",
        wording::shorten(key, 60)
    )
}

/// Counted before parsing, which takes about a hundred bytes for each.
fn has_too_many_tokens(text: &str) -> bool {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    text.len() > limits::LIST_TOKENS
        && std::iter::from_fn(|| scanner.scan().ok()?)
            .nth(limits::LIST_TOKENS)
            .is_some()
}

fn repeated_key<T: Listed>(entry: &ast::Value) -> Option<&'static str> {
    let properties = &entry.as_object()?.properties;
    T::KEYS.iter().copied().find(|key| {
        properties
            .iter()
            .filter(|typed| same_key(key, typed.name.as_str()))
            .count()
            > 1
    })
}
