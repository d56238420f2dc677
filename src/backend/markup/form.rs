//! The fields of an agent's question, as controls that a form can submit.

use std::fmt::Write;

use html_escape::{encode_double_quoted_attribute as quoted, encode_text};

use crate::model::form::{Field, FieldKind};

pub fn form(fields: &[Field]) -> String {
    let has_radios = fields
        .iter()
        .any(|field| !field.required && field.kind != FieldKind::List && !field.choices.is_empty());
    // A radio button cannot be unticked.
    let clear = has_radios
        .then(|| r#"<button type="reset" class="button quiet">Clear</button>"#.to_owned());
    fields.iter().map(control).chain(clear).collect()
}

/// Each question that was answered, beside its answer.
pub fn asked(fields: &[Field]) -> String {
    fields.iter().fold(String::new(), |mut html, field| {
        if let Some(answer) = field.in_words() {
            let question = if field.choices.is_empty() {
                ""
            } else {
                &field.description
            };
            _ = write!(
                html,
                "<p>{} <strong>{}</strong></p>",
                label(&field.title, question),
                encode_text(&answer)
            );
        }
        html
    })
}

fn control(field: &Field) -> String {
    let name = quoted(&field.name);
    let title = label(&field.title, &field.description);
    let required = if field.required && field.kind != FieldKind::List {
        " required"
    } else {
        ""
    };
    let tick = |kind: &str, value: &str, required: &str, title: &str| {
        let checked = if field.values.iter().any(|default| default == value) {
            " checked"
        } else {
            ""
        };
        let value = quoted(value);
        format!(
            r#"<label class="check"><input type="{kind}" name="{name}" value="{value}"{required}{checked}>{title}</label>"#
        )
    };
    if !field.choices.is_empty() {
        let kind = if field.kind == FieldKind::List {
            "checkbox"
        } else {
            "radio"
        };
        let choices = field.choices.iter();
        let choices: String = choices
            .map(|choice| {
                tick(
                    kind,
                    &choice.value,
                    required,
                    &label(&choice.name, &choice.description),
                )
            })
            .collect();
        return format!(r#"<fieldset class="checks"><legend>{title}</legend>{choices}</fieldset>"#);
    }
    let kind = match field.kind {
        FieldKind::Boolean => return tick("checkbox", "true", "", &title),
        FieldKind::Integer => r#"type="number""#,
        FieldKind::Number => r#"type="number" step="any""#,
        FieldKind::Text | FieldKind::List => r#"autocomplete="off""#,
    };
    let value = field.values.join(", ");
    format!(
        r#"<label class="field">{title}<input {kind} name="{name}" value="{}"{required}></label>"#,
        quoted(&value)
    )
}

fn label(title: &str, description: &str) -> String {
    format!(
        r#"<span>{} <span class="hint">{}</span></span>"#,
        encode_text(title),
        encode_text(description)
    )
}
