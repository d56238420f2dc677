//! The fields of a question that an agent asks, and the rules for their answers.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    error::{Code, Result},
    fields::{self, Fields},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Field {
    pub name: String,
    pub title: String,
    pub description: String,
    pub kind: FieldKind,
    pub required: bool,
    /// If there are any, no other value is taken.
    pub choices: Vec<FieldChoice>,
    /// What it shows at first: one value, or several for a list.
    pub defaults: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum FieldKind {
    Text,
    Number,
    Integer,
    Boolean,
    List,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct FieldChoice {
    pub value: String,
    pub name: String,
    pub description: String,
}

/// One value or a list of them, as text. A blank one counts as none.
pub fn texts(value: &Value) -> Vec<String> {
    let items = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    let texts = items.iter().filter_map(fields::scalar);
    texts.filter(|text| !text.trim().is_empty()).collect()
}

/// The values in the types that were asked for, and in words for the transcript.
pub fn read(form: &[Field], given: &Fields) -> Result<(Fields, String)> {
    let mut values = Fields::new();
    let mut words = Vec::new();
    for field in form {
        let texts = given.get(&field.name).map(texts).unwrap_or_default();
        if let Some(value) = field.read(&texts)? {
            words.push(field.in_words(&value));
            values.insert(field.name.clone(), value);
        }
    }
    Ok((values, words.join("; ")))
}

impl Field {
    fn choice(&self, value: &str) -> Option<&FieldChoice> {
        self.choices.iter().find(|choice| choice.value == value)
    }

    fn read(&self, texts: &[String]) -> Result<Option<Value>> {
        let needs =
            |what: &str| Code::InvalidInput.because(format!("\"{}\" needs {what}.", self.title));
        if !self.choices.is_empty() && texts.iter().any(|text| self.choice(text).is_none()) {
            return Err(needs("one of its choices"));
        }
        let value = match (self.kind, texts) {
            // A box that is not ticked sends nothing.
            (FieldKind::Boolean, []) => false.into(),
            (_, []) if self.required => return Err(needs("an answer")),
            (_, []) => return Ok(None),
            (FieldKind::List, _) => texts.into(),
            (FieldKind::Text, [text]) => text.as_str().into(),
            (FieldKind::Boolean, [text]) => fields::parse_boolean(text)
                .ok_or_else(|| needs("true or false"))?
                .into(),
            (FieldKind::Integer, [text]) => text
                .trim()
                .parse::<i64>()
                .map_err(|_| needs("a whole number"))?
                .into(),
            (FieldKind::Number, [text]) => {
                let number = text
                    .trim()
                    .parse()
                    .ok()
                    .and_then(serde_json::Number::from_f64);
                number.ok_or_else(|| needs("a number"))?.into()
            }
            _ => return Err(needs("one value")),
        };
        Ok(Some(value))
    }

    fn in_words(&self, value: &Value) -> String {
        if let Some(is_ticked) = value.as_bool() {
            return format!("{}: {}", self.title, if is_ticked { "yes" } else { "no" });
        }
        let name = |text: String| {
            self.choice(&text)
                .map_or(text, |choice| choice.name.clone())
        };
        texts(value)
            .into_iter()
            .map(name)
            .collect::<Vec<_>>()
            .join(", ")
    }
}
