//! Two versions of an action: how they differ, and how edits to both are joined.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    action::Action,
    action_fields::{KEYS, SHARED_KEYS},
    fields::Fields,
};

/// A field with two values. `null` is a field that is not set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Difference {
    pub field: String,
    pub saved: Value,
    pub new: Value,
}

pub struct Merge {
    /// Every field, with both sets of edits. In a conflict the new value is taken.
    pub fields: Fields,
    pub conflicts: Vec<Difference>,
}

fn value(fields: &Fields, key: &str) -> Value {
    fields.get(key).cloned().unwrap_or_default()
}

pub fn differences(saved: &Action, new: &Action) -> Vec<Difference> {
    let [saved, new] = [saved, new].map(Action::to_fields);
    let differing = KEYS.iter().filter(|&&key| saved.get(key) != new.get(key));
    differing
        .map(|&key| Difference {
            field: key.into(),
            saved: value(&saved, key),
            new: value(&new, key),
        })
        .collect()
}

/// `saved` and `new` were each made from `base`.
pub fn merge(base: &Action, saved: &Action, new: &Action) -> Merge {
    let edited = |version| {
        differences(base, version)
            .into_iter()
            .map(|edit| edit.field)
            .collect::<Vec<_>>()
    };
    let theirs = edited(saved);
    let mine = edited(new);
    // When one side changed the kind and the other edited a field of the old kind, all such fields
    // conflict.
    let kinds_differ = saved.command().is_some() != new.command().is_some();
    let is_of_kind = |field: &String| !SHARED_KEYS.contains(&field.as_str());
    let kinds_clash = kinds_differ && theirs.iter().any(is_of_kind) && mine.iter().any(is_of_kind);
    let mut merged = Merge {
        fields: Fields::new(),
        conflicts: Vec::new(),
    };
    let unchanged = saved.to_fields();
    merged.fields.extend(
        KEYS.iter()
            .map(|&key| (key.to_owned(), value(&unchanged, key))),
    );
    for difference in differences(saved, new) {
        let clashes = kinds_clash && is_of_kind(&difference.field);
        if clashes || mine.contains(&difference.field) {
            merged
                .fields
                .insert(difference.field.clone(), difference.new.clone());
            if clashes || theirs.contains(&difference.field) {
                merged.conflicts.push(difference);
            }
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn merged(theirs: &Value, mine: &Value) -> (Value, Vec<String>) {
        let base = json!({"name": "A", "command": "make"});
        let base = Action::from_fields("a".into(), base.as_object().unwrap()).unwrap();
        let [saved, new] =
            [theirs, mine].map(|patch| base.patched(patch.as_object().unwrap()).unwrap());
        let Merge { fields, conflicts } = merge(&base, &saved, &new);
        let action = json!(saved.patched(&fields).unwrap());
        (
            action,
            conflicts
                .into_iter()
                .map(|conflict| conflict.field)
                .collect(),
        )
    }

    #[test]
    fn edits_to_different_fields_are_both_kept_and_the_same_edit_is_no_conflict() {
        let (action, conflicts) = merged(
            &json!({"confirm": true, "command": "x"}),
            &json!({"name": "B", "command": "x"}),
        );
        assert_eq!(
            action,
            json!({"id": "a", "name": "B", "enabled": true, "command": "x", "confirm": true})
        );
        assert_eq!(conflicts, [""; 0]);
    }

    #[test]
    fn a_conflict_is_only_the_field_that_both_edited() {
        let (action, conflicts) = merged(
            &json!({"confirm": true, "name": "C"}),
            &json!({"name": "B"}),
        );
        assert_eq!(
            (&action["name"], &action["confirm"]),
            (&json!("B"), &json!(true))
        );
        assert_eq!(conflicts, ["name"]);
    }

    #[test]
    fn a_field_that_both_kinds_have_merges_with_a_change_of_kind() {
        let (action, conflicts) = merged(&json!({"confirm": true}), &json!({"text": "Hi"}));
        assert_eq!(
            (&action["text"], &action["confirm"]),
            (&json!("Hi"), &json!(true))
        );
        assert_eq!(conflicts, [""; 0]);
    }

    #[test]
    fn an_edit_is_not_lost_to_a_change_of_kind() {
        let (action, conflicts) = merged(&json!({"text": "Hi"}), &json!({"timeoutMs": 5}));
        assert_eq!(
            (&action["command"], &action["timeoutMs"]),
            (&json!("make"), &json!(5))
        );
        assert_eq!(conflicts, ["command", "timeoutMs", "text", "mode"]);
    }
}
