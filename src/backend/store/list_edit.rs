//! Changes a typed JSON array in place, so that comments, layout and unknown fields stay.

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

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
        let root = CstRootNode::parse(
            if text.trim().is_empty() { "[]\n" } else { text },
            &syntax(),
        )
        .ok()?;
        let array = root.array_value_or_create()?;
        Some(Self {
            entries: array.elements(),
            root,
            array,
        })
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
        positions
            .iter()
            .zip(places)
            .for_each(|(&position, place)| rank[position] = place);
        self.array
            .sort_elements()
            .by_key(|entry| entry.element_index().map(|position| rank[position]));
    }
}

/// Each field is set under the key as it was typed.
fn update_object(object: &CstObject, old: &Fields, new: &Fields) {
    let keys = new
        .keys()
        .chain(old.keys().filter(|key| !new.contains_key(*key)));
    for key in keys.filter(|key| old.get(*key) != new.get(*key)) {
        let is_key = |typed: String| same_key(&typed, key);
        let typed = object
            .properties()
            .into_iter()
            .find(|typed| typed.decoded_name().is_some_and(is_key));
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

/// Says whether the node could be changed in place.
fn update_inside(node: &CstNode, old: &Value, new: &Value) -> bool {
    match (node.as_object(), node.as_array(), old, new) {
        (Some(object), _, Value::Object(old), Value::Object(new)) => {
            update_object(&object, old, new)
        }
        (_, Some(array), Value::Array(old), Value::Array(new))
            if array.elements().len() == old.len() =>
        {
            update_array(&array, old, new);
        }
        (.., Value::String(_)) => {
            return node
                .as_string_lit()
                .and_then(|text| text.replace_with(input(new.clone())))
                .is_some();
        }
        _ => return false,
    }
    true
}

/// Each item keeps its comments, wherever it moves.
fn update_array(array: &CstArray, old: &[Value], new: &[Value]) {
    let nodes = array.elements();
    let sources = sources(old, new);
    let mut kept = vec![None; old.len()];
    let mut added = Vec::new();
    for (to, item) in new.iter().enumerate() {
        match sources[to]
            .filter(|&from| old[from] == *item || update_inside(&nodes[from], &old[from], item))
        {
            Some(from) => kept[from] = Some(to),
            None => added.push(to),
        }
    }
    nodes
        .into_iter()
        .zip(&kept)
        .filter(|(_, to)| to.is_none())
        .for_each(|(node, _)| node.remove());
    for &to in &added {
        array.append(input(new[to].clone()));
    }
    let places: Vec<_> = kept.into_iter().flatten().chain(added).collect();
    array
        .sort_elements()
        .by_key(|item| item.element_index().map(|index| places[index]));
}

/// The old item that each new one was made from: the one with its name or value, or else the most
/// alike.
fn sources(old: &[Value], new: &[Value]) -> Vec<Option<usize>> {
    fn name(item: &Value) -> &Value {
        item.get("name").unwrap_or(item)
    }
    let mut free: Vec<_> = (0..old.len()).collect();
    let named = |item| {
        Some(
            free.remove(
                free.iter()
                    .position(|&from| name(&old[from]) == name(item))?,
            ),
        )
    };
    let mut sources: Vec<_> = new.iter().map(named).collect();
    for (source, item) in sources
        .iter_mut()
        .zip(new)
        .filter(|(source, _)| source.is_none())
    {
        let fields = || item.as_object().into_iter().flatten();
        let shared = |from: usize| {
            fields()
                .filter(|(key, value)| old[from].get(key) == Some(value))
                .count()
        };
        *source = (0..free.len())
            .rev()
            .max_by_key(|&at| shared(free[at]))
            .map(|at| free.remove(at));
    }
    sources
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .into_iter()
                .map(|(key, value)| (key, input(value)))
                .collect(),
        ),
    }
}
