//! Reads a JSON object as its author meant it: keys in any letter case, numbers and booleans in
//! quotes, and `null` or an empty string for a field that is not set.

use serde_json::Value;

use super::{
    error::{Code, Error, Result},
    limits, wording,
};

pub type Fields = serde_json::Map<String, Value>;

/// Those of what is stored as an object.
pub fn of(object: impl serde::Serialize) -> Fields {
    match serde_json::json!(object) {
        Value::Object(fields) => fields,
        _ => Fields::new(),
    }
}

/// Whether two keys differ only in case and separators, as `timeoutMs` and `Timeout_MS` do.
pub fn same_key(a: &str, b: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = u8> {
        key.bytes()
            .filter(|byte| !b"_- ".contains(byte))
            .map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

pub fn parse_boolean(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Some(true),
        "false" | "0" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// A string, number or boolean as the text that was typed for it.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The rule for the name of an action, a project or a session.
pub fn name(text: &str) -> Result<String> {
    let name = text.trim();
    if name.is_empty() || name.chars().count() > limits::NAME_CHARS {
        let message = format!(
            "The name must be 1 to {} characters long.",
            limits::NAME_CHARS
        );
        return Err(Code::InvalidName.because(message).at("name"));
    }
    Ok(name.to_owned())
}

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    fields: &'a Fields,
    code: Code,
}

impl<'a> Reader<'a> {
    /// `code` is what a field of the wrong type is refused with.
    pub fn new(fields: &'a Fields, code: Code) -> Self {
        Self { fields, code }
    }

    pub fn refusing_with(self, code: Code) -> Self {
        Self { code, ..self }
    }

    /// The value as it was given, `null` included.
    pub fn raw(self, key: &str) -> Option<&'a Value> {
        self.fields
            .iter()
            .find(|(typed, _)| same_key(typed, key))
            .map(|(_, value)| value)
    }

    pub fn get(self, key: &str) -> Option<&'a Value> {
        self.raw(key)
            .filter(|value| !value.is_null() && value.as_str() != Some(""))
    }

    /// Converts the field if it is set. `expected` ends the sentence "… must be".
    pub fn read<T>(
        self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        self.get(key)
            .map(|value| convert(value).ok_or_else(|| self.refuse(key, expected, value)))
            .transpose()
    }

    fn refuse(self, key: &str, expected: &str, value: &Value) -> Error {
        let found = wording::shorten(&value.to_string(), 60);
        self.code
            .because(format!("\"{key}\" must be {expected}, not {found}."))
            .at(key)
    }

    pub fn text(self, key: &str) -> Result<Option<&'a str>> {
        self.read(key, "a string", Value::as_str)
    }

    /// Text that may have been typed without quotes, such as the id `7`.
    pub fn label(self, key: &str) -> Result<Option<String>> {
        self.read(key, "a string", |value| {
            scalar(value).filter(|_| !value.is_boolean())
        })
    }

    pub fn name(self) -> Result<String> {
        name(
            &self
                .refusing_with(Code::InvalidName)
                .label("name")?
                .unwrap_or_default(),
        )
    }

    pub fn id(self) -> Result<String> {
        self.label("id")?.ok_or_else(|| {
            self.code
                .because("It has no \"id\". Any text will do, such as \"build\".")
        })
    }

    pub fn flag(self, key: &str, default: bool) -> Result<bool> {
        Ok(self
            .read(key, "true or false", |value| parse_boolean(&scalar(value)?))?
            .unwrap_or(default))
    }

    /// A list of strings. A lone string is a list of one.
    pub fn labels(self, key: &str) -> Result<Vec<String>> {
        let labels = self.read(key, "a list of strings", |value| match value {
            Value::Array(items) => items.iter().map(scalar).collect(),
            lone => Some(vec![lone.as_str()?.to_owned()]),
        })?;
        Ok(labels.unwrap_or_default())
    }

    pub fn one_of<T: Copy>(self, key: &str, options: &[(&str, T)]) -> Result<Option<T>> {
        let words: Vec<_> = options.iter().map(|(word, _)| *word).collect();
        self.read(key, &words.join(" or "), |value| {
            let typed = value.as_str()?.trim();
            options
                .iter()
                .find(|(word, _)| word.eq_ignore_ascii_case(typed))
                .map(|(_, option)| *option)
        })
    }
}
