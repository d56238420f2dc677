//! Two versions of an action, field by field.

use leptos::prelude::*;
use serde_json::Value;

use crate::model::merge::Difference;

#[component]
pub fn DifferenceTable(
    differences: Vec<Difference>,
    saved_heading: &'static str,
    new_heading: &'static str,
) -> impl IntoView {
    let row = |Difference { field, saved, new }| {
        view! {
            <tr>
                <th scope="row">{field}</th>
                <ValueCell value=saved />
                <ValueCell value=new />
            </tr>
        }
    };
    let table = (!differences.is_empty()).then(|| {
        view! {
            <table class="differences">
                <thead>
                    <tr>
                        <th scope="col">"Field"</th>
                        <th scope="col">{saved_heading}</th>
                        <th scope="col">{new_heading}</th>
                    </tr>
                </thead>
                <tbody>{differences.into_iter().map(row).collect_view()}</tbody>
            </table>
        }
    });
    table.into_any()
}

#[component]
fn ValueCell(value: Value) -> impl IntoView {
    let (class, text) = match value {
        Value::Null => ("muted", "not set".to_owned()),
        Value::String(text) => ("mono", text),
        other => ("mono", other.to_string()),
    };
    view! { <td class=class>{text}</td> }
}
