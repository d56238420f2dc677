//! Changes a typed JSON array in place, so that comments, layout and unknown fields stay.

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::listing::syntax;
use crate::model::fields::{Fields, same_key};

/// Positions are those of the entries as they were read, whatever has been done since.
pub struct Editor {
    root: CstRootNode,
    array: CstArray,
    entries: Vec<CstNode>,
}

impl Editor {
    pub(super) fn new(text: &str) -> Option<Self> {
        let root = CstRootNode::parse(if text.trim().is_empty() { "[]\n" } else { text }, &syntax()).ok()?;
        let array = root.array_value_or_create()?;
        Some(Self { entries: array.elements(), root, array })
    }

    pub(super) fn text(&self) -> String {
        self.root.to_string()
    }

    pub fn entry(&self, position: usize) -> Fields {
        match self.entries[position].to_serde_value() {
            Some(Value::Object(fields)) => fields,
            _ => Fields::new(),
        }
    }

    pub fn append(&self, entry: Fields) {
        self.array.ensure_multiline();
        self.array.append(input(entry.into()));
    }

    pub fn insert(&self, position: usize, entry: Fields) {
        self.array.ensure_multiline();
        self.array.insert(position.min(self.entries.len()), input(entry.into()));
    }

    /// Sets each field under the key as it was typed. `null` removes it.
    pub fn update(&self, position: usize, changes: Fields) {
        let Some(entry) = self.entries[position].as_object() else { return };
        for (key, value) in changes {
            let is_key = |typed: String| same_key(&typed, &key);
            match (
                entry.properties().into_iter().find(|typed| typed.decoded_name().is_some_and(is_key)),
                value,
            ) {
                (Some(typed), Value::Null) => typed.remove(),
                (Some(typed), value) => typed.set_value(input(value)),
                (None, Value::Null) => {}
                (None, value) => _ = CstObject::append(&entry, &key, input(value)),
            }
        }
    }

    pub fn remove(&self, position: usize) {
        self.entries[position].clone().remove();
    }

    /// Puts these entries in this order, in the places that they hold among the others.
    pub fn reorder(&self, positions: &[usize]) {
        let mut places = positions.to_vec();
        places.sort_unstable();
        let mut rank: Vec<_> = (0..self.entries.len()).collect();
        positions.iter().zip(places).for_each(|(&position, place)| rank[position] = place);
        self.array.sort_elements().by_key(|entry| entry.element_index().map(|position| rank[position]));
    }
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.into_iter().map(|(key, value)| (key, input(value))).collect())
        }
    }
}
