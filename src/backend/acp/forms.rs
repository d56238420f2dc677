//! Elicitation: a question with a form, described by a JSON Schema of one level.
//!
//! It is read as JSON, since the crate's types sort the fields by name.

use serde_json::{Value, json};

use super::wording::{clip, excerpt};
use crate::model::{
    agent::{Answer, Permission, ToolCall},
    form::{self, Field, FieldChoice, FieldKind},
};

pub const METHOD: &str = "elicitation/create";
const ACCEPT: &str = "accept";
const MAX_BYTES: usize = 256 << 10;

/// `None` for what we did not offer to show, such as an address to visit.
pub fn question(request: &Value) -> Option<Permission> {
    let schema = request
        .get("requestedSchema")
        .filter(|schema| schema.to_string().len() <= MAX_BYTES)?;
    let required = form::texts(&schema["required"]);
    let fields = schema["properties"].as_object().into_iter().flatten();
    let fields = fields.map(|(name, property)| field(name, property, required.contains(name)));
    let message = text(&request["message"]);
    let title = excerpt(&message);
    let call = ToolCall {
        id: "question".into(),
        input: if title == message {
            String::new()
        } else {
            clip(message, MAX_BYTES)
        },
        title,
        ..ToolCall::default()
    };
    Some(Permission {
        fields: fields.collect::<Option<_>>()?,
        ..Permission::between(call, (ACCEPT, "Answer"), ("decline", "Skip"))
    })
}

pub fn response(answer: Option<Answer>) -> Value {
    match answer {
        Some(answer) if answer.option_id == ACCEPT => {
            json!({"action": ACCEPT, "content": answer.values})
        }
        Some(_) => json!({"action": "decline"}),
        None => json!({"action": "cancel"}),
    }
}

fn field(name: &str, property: &Value, required: bool) -> Option<Field> {
    let kind = match property["type"].as_str()? {
        "string" => FieldKind::Text,
        "number" => FieldKind::Number,
        "integer" => FieldKind::Integer,
        "boolean" => FieldKind::Boolean,
        "array" => FieldKind::List,
        _ => return None,
    };
    let holder = property.get("items").unwrap_or(property);
    let choices = ["oneOf", "anyOf", "enum"]
        .into_iter()
        .find_map(|key| holder[key].as_array());
    Some(Field {
        name: name.into(),
        title: property["title"].as_str().unwrap_or(name).into(),
        description: text(&property["description"]),
        kind,
        required,
        choices: choices.into_iter().flatten().filter_map(choice).collect(),
        values: form::texts(&property["default"]),
    })
}

fn choice(option: &Value) -> Option<FieldChoice> {
    let value = option.get("const").unwrap_or(option).as_str()?;
    Some(FieldChoice {
        value: value.into(),
        name: option["title"].as_str().unwrap_or(value).into(),
        description: text(&option["description"]),
    })
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().trim().into()
}
