//! The values that an action asks for on each click.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    error::{Code, Error, Result},
    fields::{self, Fields, Reader},
    limits, wording,
};

/// A checked value for every declared input, by name.
pub type Values = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Input {
    /// Letters, digits and `_`. A command gets the value as `INPUT_<NAME>`, a prompt in place of
    /// `{{name}}`.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(rename = "type")]
    pub kind: InputKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    /// Other fields that were typed. A save writes the list of inputs whole, and must not lose
    /// them.
    #[serde(flatten)]
    #[cfg_attr(feature = "ssr", schema(value_type = Object))]
    pub unknown: Fields,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    #[default]
    Text,
    Number,
    Boolean,
    Choice,
}

impl InputKind {
    pub const ALL: [(&str, Self); 4] = [
        ("text", Self::Text),
        ("number", Self::Number),
        ("boolean", Self::Boolean),
        ("choice", Self::Choice),
    ];
}

impl Input {
    pub fn title(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.name)
    }

    pub fn variable(name: &str) -> String {
        format!("INPUT_{}", name.to_ascii_uppercase())
    }

    fn from_fields(typed: &Fields) -> Result<Self> {
        const KEYS: [&str; 6] = ["name", "label", "type", "default", "choices", "required"];
        let fields = Reader::new(typed, Code::InvalidAction);
        let mut unknown = typed.clone();
        unknown.retain(|typed, _| KEYS.iter().all(|key| !fields::same_key(key, typed)));
        let input = Self {
            name: fields.text("name")?.unwrap_or_default().trim().to_owned(),
            label: fields.label("label")?,
            kind: fields.one_of("type", &InputKind::ALL)?.unwrap_or_default(),
            default: fields.get("default").cloned(),
            choices: fields.labels("choices")?,
            required: fields.flag("required", false)?,
            unknown,
        };
        let is_word = input
            .name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_word || !(1..=64).contains(&input.name.len()) {
            return Err(input.refuse("needs a name of 1 to 64 letters, digits and _"));
        }
        if input.kind == InputKind::Choice && input.choices.is_empty() {
            return Err(input.refuse("is a choice, so it needs choices"));
        }
        input
            .default
            .as_ref()
            .map(|value| input.accept(value))
            .transpose()?;
        Ok(input)
    }

    /// The value as the text that a command or prompt gets.
    fn accept(&self, value: &Value) -> Result<String> {
        let typed = fields::scalar(value);
        let (accepted, expected) = match self.kind {
            InputKind::Text => (
                typed.filter(|text| {
                    !value.is_boolean() && text.len() <= limits::INPUT_BYTES && !text.contains('\0')
                }),
                format!(
                    "text of at most {} bytes, without NUL",
                    wording::number(limits::INPUT_BYTES)
                ),
            ),
            InputKind::Number => (
                typed
                    .map(|text| text.trim().to_owned())
                    .filter(|text| text.parse::<serde_json::Number>().is_ok()),
                "a number".to_owned(),
            ),
            InputKind::Boolean => (
                typed
                    .and_then(|text| text.parse::<bool>().ok())
                    .map(|flag| flag.to_string()),
                "true or false".into(),
            ),
            InputKind::Choice => (
                typed.filter(|text| self.choices.contains(text)),
                format!("one of {}", self.choices.join(", ")),
            ),
        };
        accepted.ok_or_else(|| self.refuse(&format!("must be {expected}")))
    }

    fn resolve(&self, given: Option<&Value>) -> Result<String> {
        match given
            .filter(|value| !value.is_null())
            .or(self.default.as_ref())
        {
            Some(value) if value.as_str() != Some("") => self.accept(value),
            _ if self.required => Err(self.refuse("is required")),
            _ if self.kind == InputKind::Boolean => Ok(false.to_string()),
            _ => Ok(String::new()),
        }
    }

    fn refuse(&self, reason: &str) -> Error {
        let name = wording::shorten(&self.name, 64);
        Code::InvalidInput
            .because(format!("The input \"{name}\" {reason}."))
            .at(&self.name)
    }
}

/// The `inputs` field of an action.
pub fn declared(action: Reader) -> Result<Vec<Input>> {
    let expected = format!("a list of at most {} objects", limits::INPUTS);
    let objects = action.read("inputs", &expected, |value| {
        let items = value
            .as_array()
            .filter(|items| items.len() <= limits::INPUTS)?;
        items
            .iter()
            .map(Value::as_object)
            .collect::<Option<Vec<_>>>()
    })?;
    let in_action = |error: Error| Code::InvalidAction.because(error.message).at("inputs");
    let mut inputs = Vec::<Input>::new();
    for object in objects.unwrap_or_default() {
        let input = Input::from_fields(object).map_err(in_action)?;
        if inputs
            .iter()
            .any(|other| other.name.eq_ignore_ascii_case(&input.name))
        {
            return Err(in_action(input.refuse("is declared twice")));
        }
        inputs.push(input);
    }
    Ok(inputs)
}

/// Checks what a caller gave against what the action declares, and fills in the defaults.
pub fn resolve(inputs: &[Input], given: &Fields) -> Result<Values> {
    if let Some(name) = given
        .keys()
        .find(|name| inputs.iter().all(|input| input.name != **name))
    {
        return Err(Input {
            name: name.clone(),
            ..Input::default()
        }
        .refuse("is not declared by this action"));
    }
    inputs
        .iter()
        .map(|input| Ok((input.name.clone(), input.resolve(given.get(&input.name))?)))
        .collect()
}

/// Replaces each `{{name}}` that has a value. One pass, so a value is never read as a placeholder.
pub fn fill(template: &str, values: &Values) -> String {
    let mut filled = String::new();
    for piece in template.split_inclusive("}}") {
        let placeholder = piece
            .strip_suffix("}}")
            .and_then(|rest| rest.rsplit_once("{{"));
        match placeholder.and_then(|(before, name)| Some([before, values.get(name.trim())?])) {
            Some(parts) => filled.extend(parts),
            None => filled.push_str(piece),
        }
    }
    filled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_declared_names_are_filled_and_only_once() {
        let values = Values::from([("a".into(), "{{b}}".into()), ("b".into(), "B".into())]);
        assert_eq!(
            fill("{{a}} {{ b }} {{{b}}} {{.ID}} {{b", &values),
            "{{b}} B {B} {{.ID}} {{b"
        );
    }
}
