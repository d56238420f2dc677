//! Two versions of an action, field by field.

use leptos::prelude::*;
use serde_json::Value;

use crate::{model::merge::Difference, ui::kit::Erase};

/// `headings` say whose the saved values and the new ones are.
pub fn differences_table(differences: Vec<Difference>, headings: [&'static str; 2]) -> AnyView {
    let cell = |value: Value| {
        let class = if value.is_null() { "muted" } else { "mono" };
        let text = match value {
            Value::Null => "not set".to_owned(),
            Value::String(text) => text,
            other => other.to_string(),
        };
        view! { <td class=class>{text}</td> }
    };
    let row = |Difference { field, saved, new }| view! { <tr><th scope="row">{field}</th> {cell(saved)} {cell(new)}</tr> };
    let table = (!differences.is_empty()).then(|| {
        view! {
            <table class="differences">
                <thead><tr><th scope="col">"Field"</th> <th scope="col">{headings[0]}</th> <th scope="col">{headings[1]}</th></tr></thead>
                <tbody>{differences.into_iter().map(row).collect_view()}</tbody>
            </table>
        }
    });
    table.erase()
}
