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
    /// Its default, and later its answer: one value, or several for a list.
    pub values: Vec<String>,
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

/// Puts the answer in the form, and gives its values in the types that were asked for.
pub fn fill_in(form: &mut [Field], given: &Fields) -> Result<Fields> {
    let mut values = Fields::new();
    for field in form.iter_mut() {
        let value = field.read(&given.get(&field.name).map_or_default(texts))?;
        field.values = value.as_ref().map_or_default(texts);
        values.extend(value.map(|value| (field.name.clone(), value)));
    }
    if values.is_empty() && !form.is_empty() {
        return Err(Code::InvalidInput.because("Give an answer, or skip the question."));
    }
    Ok(values)
}

/// For a question that gets no answer.
pub fn clear(form: &mut [Field]) {
    form.iter_mut().for_each(|field| field.values.clear());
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

    /// `None` if it has no value.
    pub fn in_words(&self) -> Option<String> {
        if self.kind == FieldKind::Boolean && !self.values.is_empty() {
            return Some(format!(
                "{}: {}",
                self.title,
                if self.values == ["true"] { "yes" } else { "no" }
            ));
        }
        let names = self.values.iter().map(|value| {
            self.choice(value)
                .map_or(value.as_str(), |choice| &choice.name)
        });
        (!self.values.is_empty()).then(|| names.collect::<Vec<_>>().join(", "))
    }
}
