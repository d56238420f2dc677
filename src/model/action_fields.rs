//! The flat form of an action, and the one validator that the file, REST and the editor share.

use serde_json::Value;

use super::{
    action::{Action, Command, Kind, Mode, Prompt},
    error::{Code, Result},
    fields::{self, Fields, Reader},
    ids::{ActionId, ProjectId},
    input, limits, shortcut, wording,
};

/// Every field of an action. `tests/server/fields.rs` fails if this, the structs, REST or the docs
/// lack one.
pub const KEYS: &[&str] = &[
    "id",
    "name",
    "enabled",
    "command",
    "timeoutMs",
    "noTimeout",
    "longRunning",
    "terminal",
    "interactive",
    "shareWithAgent",
    "agentCanRun",
    "verify",
    "onFailure",
    "text",
    "mode",
    "inputs",
    "confirm",
    "shortcut",
    "projects",
];

/// Those of commands and prompts alike.
pub const SHARED_KEYS: &[&str] = &[
    "id", "name", "enabled", "inputs", "confirm", "shortcut", "projects",
];

impl Action {
    /// Fields of the other kind, and fields that are not known, are passed over.
    pub fn from_fields(id: ActionId, fields: &Fields) -> Result<Self> {
        let fields = Reader::new(fields, Code::InvalidAction);
        Ok(Self {
            id,
            name: fields.name()?,
            enabled: flag(fields, "enabled")?,
            kind: kind(fields)?,
            inputs: input::declared(fields)?,
            confirm: flag(fields, "confirm")?,
            shortcut: fields.text("shortcut")?.map(shortcut::parse).transpose()?,
            projects: fields
                .labels("projects")?
                .into_iter()
                .map(ProjectId::from)
                .collect(),
        })
    }

    /// An action that has not been saved, and so has no id of its own.
    pub fn draft(fields: &Fields) -> Result<Self> {
        Self::from_fields("(draft)".into(), fields)
    }

    pub fn to_fields(&self) -> Fields {
        match serde_json::to_value(self) {
            Ok(Value::Object(fields)) => fields,
            _ => unreachable!("an action is a JSON object"),
        }
    }

    /// A field left out of `patch` keeps its value, and `null` clears it.
    pub fn patched(&self, patch: &Fields) -> Result<Self> {
        let patch = Reader::new(patch, Code::InvalidAction);
        let mut fields = self.to_fields();
        if patch.get("command").is_some() || patch.get("text").is_some() {
            fields.retain(|key, _| key != "command" && key != "text");
        }
        fields.extend(
            KEYS.iter()
                .filter_map(|&key| Some((key.to_owned(), patch.raw(key)?.clone()))),
        );
        Self::from_fields(self.id.clone(), &fields)
    }

    /// Its fields, to compare with those of `next` when the file is edited.
    pub fn fields_before(&self, next: &Self) -> Fields {
        let mut fields = self.to_fields();
        // The file may hold a field of the other kind, which was ignored. A change of kind removes
        // it.
        if self.command().is_some() != next.command().is_some() {
            KEYS.iter()
                .for_each(|&key| _ = fields.entry(key).or_insert(Value::Null));
        }
        fields
    }

    /// Its fields, and the unknown fields of its entry in the file.
    pub fn fields_with(&self, typed: &Value) -> Fields {
        let mut fields = self.to_fields();
        // An import drops the projects that are not here.
        let is_read = |key: &str| {
            fields
                .keys()
                .map(String::as_str)
                .chain(["projects"])
                .any(|own| fields::same_key(own, key))
        };
        let mut others = typed.as_object().cloned().unwrap_or_default();
        others.retain(|key, _| !is_read(key));
        fields.extend(others);
        fields
    }
}

/// What a flag is when it is not set.
pub fn default_of_flag(key: &str) -> bool {
    ["enabled", "shareWithAgent"].contains(&key)
}

fn flag(fields: Reader, key: &str) -> Result<bool> {
    fields.flag(key, default_of_flag(key))
}

fn kind(fields: Reader) -> Result<Kind> {
    let is_set = |text: &&str| !text.trim().is_empty();
    match (
        fields.text("command")?.filter(is_set),
        fields.text("text")?.filter(is_set),
    ) {
        (Some(line), None) => command(line, fields).map(Kind::Command),
        (None, Some(text)) => prompt(text, fields).map(Kind::Prompt),
        (Some(_), Some(_)) => {
            Err(Code::InvalidAction.because("An action has a \"command\" or a \"text\", not both."))
        }
        (None, None) => Err(Code::InvalidAction
            .because("An action needs a command or a prompt text.")
            .at("command")),
    }
}

fn command(line: &str, fields: Reader) -> Result<Command> {
    let command = shell_text("command", line)?;
    Ok(Command {
        command,
        timeout_ms: typed_timeout(fields)?.map(|ms| {
            u32::try_from(ms)
                .unwrap_or(u32::MAX)
                .min(limits::TIMEOUT_MS)
        }),
        no_timeout: flag(fields, "noTimeout")?,
        interactive: flag(fields, "interactive")?,
        long_running: flag(fields, "longRunning")?,
        terminal: flag(fields, "terminal")?,
        share_with_agent: flag(fields, "shareWithAgent")?,
        agent_can_run: flag(fields, "agentCanRun")?,
        verify: verify(fields)?,
        on_failure: fields.label("onFailure")?.map(ActionId::from),
    })
}

fn verify(fields: Reader) -> Result<bool> {
    let verify = flag(fields, "verify")?;
    for other in ["confirm", "interactive", "longRunning"] {
        if verify && flag(fields, other)? {
            let cause = format!(
                "\"verify\" cannot be combined with \"{other}\": it must run and end with nobody there."
            );
            return Err(Code::InvalidAction.because(cause).at("verify"));
        }
    }
    Ok(verify)
}

/// The rule for text that bash is given.
pub fn shell_text(field: &str, typed: &str) -> Result<String> {
    let text = typed.replace("\r\n", "\n");
    within(field, &text, limits::COMMAND_BYTES, Code::CommandTooLarge)?;
    if text.contains('\0') {
        return Err(Code::InvalidAction
            .because(format!("A {field} cannot hold a NUL character."))
            .at(field));
    }
    Ok(text)
}

/// Says so if the timeout that was typed is more than the limit.
pub fn timeout_remark(fields: &Fields) -> Option<String> {
    let typed = typed_timeout(Reader::new(fields, Code::InvalidAction)).ok()??;
    (typed > limits::TIMEOUT_MS.into()).then(|| {
        format!(
            "Its timeout is lowered to {} ms.",
            wording::number(limits::TIMEOUT_MS)
        )
    })
}

/// The timeout before it is lowered to the limit.
#[allow(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "whole, positive, and may saturate"
)]
fn typed_timeout(fields: Reader) -> Result<Option<u64>> {
    fields.refusing_with(Code::InvalidTimeout).read(
        "timeoutMs",
        "a whole number of milliseconds above 0",
        |value| {
            match value {
                Value::Number(number) => number
                    .as_f64()
                    .filter(|ms| ms.fract() == 0.0)
                    .map(|ms| ms as u64),
                // Digits only: "60.000" is a minute to some and 60 ms to others.
                other => fields::scalar(other)?.trim().parse().ok(),
            }
            .filter(|&ms| ms > 0)
        },
    )
}

fn prompt(text: &str, fields: Reader) -> Result<Prompt> {
    within("text", text, limits::PROMPT_BYTES, Code::PromptTooLarge)?;
    let mode = fields.one_of("mode", &[("send", Mode::Send), ("insert", Mode::Insert)])?;
    Ok(Prompt {
        text: text.to_owned(),
        mode: mode.unwrap_or_default(),
    })
}

pub fn within(field: &str, text: &str, limit: usize, code: Code) -> Result<()> {
    if text.len() <= limit {
        return Ok(());
    }
    let size = wording::number(text.len());
    let limit = wording::number(limit);
    Err(code
        .because(format!(
            "The {field} is {size} bytes long. The limit is {limit}."
        ))
        .at(field))
}
