//! Changes a typed JSON array in place, so that comments, layout and unknown fields stay.

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;
use similar::{Algorithm, DiffTag};

use super::listing::syntax;
use crate::model::fields::{Fields, same_key};

/// Positions are those of the entries as they were read, whatever has been done since.
pub struct Editor {
    pub(super) root: CstRootNode,
    pub(super) array: CstArray,
    pub(super) entries: Vec<CstNode>,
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

    pub fn append(&self, entry: Fields) {
        self.array.ensure_multiline();
        self.array.append(input(entry.into()));
    }

    /// Rewrites only what differs between `old`, which is how the entry reads now, and `new`.
    pub fn update(&self, position: usize, old: &Fields, new: &Fields) {
        if let Some(entry) = self.entries[position].as_object() {
            update_object(&entry, old, new);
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

/// Each field is set under the key as it was typed.
fn update_object(object: &CstObject, old: &Fields, new: &Fields) {
    let keys = new.keys().chain(old.keys().filter(|key| !new.contains_key(*key)));
    for key in keys.filter(|key| old.get(*key) != new.get(*key)) {
        let is_key = |typed: String| same_key(&typed, key);
        let typed = object.properties().into_iter().find(|typed| typed.decoded_name().is_some_and(is_key));
        match (typed, new.get(key)) {
            (Some(typed), None) => typed.remove(),
            (Some(typed), Some(value)) => {
                let inside = typed.value().zip(old.get(key));
                if !inside.is_some_and(|(node, old)| update_inside(&node, old, value)) {
                    typed.set_value(input(value.clone()));
                }
            }
            (None, Some(value)) => _ = object.append(key, input(value.clone())),
            (None, None) => {}
        }
    }
}

/// Says whether the node is an object or a list that could be changed in place.
fn update_inside(node: &CstNode, old: &Value, new: &Value) -> bool {
    match (node.as_object(), node.as_array(), old, new) {
        (Some(object), _, Value::Object(old), Value::Object(new)) => update_object(&object, old, new),
        (_, Some(array), Value::Array(old), Value::Array(new)) if array.elements().len() == old.len() => {
            update_array(&array, old, new);
        }
        _ => return false,
    }
    true
}

/// An item is known by its name, or else by its value.
fn update_array(array: &CstArray, old: &[Value], new: &[Value]) {
    let names = |items: &[Value]| -> Vec<_> {
        items.iter().map(|item| item.get("name").unwrap_or(item).to_string()).collect()
    };
    let nodes = array.elements();
    for step in similar::capture_diff_slices(Algorithm::Myers, &names(old), &names(new)) {
        let (tag, mut gone, come) = step.as_tag_tuple();
        for to in come {
            let from = gone.next();
            let is_same = |from: usize| tag == DiffTag::Equal && old[from] == new[to];
            if !from.is_some_and(|from| is_same(from) || update_inside(&nodes[from], &old[from], &new[to])) {
                array.insert(to, input(new[to].clone()));
                from.into_iter().for_each(|from| nodes[from].clone().remove());
            }
        }
        gone.for_each(|from| nodes[from].clone().remove());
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
