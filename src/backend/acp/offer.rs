//! The settings that an agent lets the person pick, in either of the protocol's two ways to offer
//! them.

use agent_client_protocol::v1::schema::{
    LoadSessionResponse, SessionConfigKind, SessionConfigOption,
    SessionConfigOptionCategory as Category, SessionConfigSelectOptions, SessionId,
    SessionModeState, SetSessionConfigOptionResponse,
};
use agent_client_protocol::{Result, UntypedMessage};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::agent::{Choice, Picker};

const MODE: &str = "mode";
const MODEL: &str = "model";

#[derive(Default)]
pub struct Settings {
    pub pickers: Vec<Picker>,
    /// The agent predates config options: it has one method for its mode and one for its model.
    legacy: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LegacyModels {
    current_model_id: String,
    available_models: Vec<LegacyModel>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LegacyModel {
    model_id: String,
    name: String,
}

impl Settings {
    /// Reads the answer to a request that starts, loads or resumes a session.
    pub fn from_response(response: &Value) -> Self {
        let session = LoadSessionResponse::deserialize(response).unwrap_or_default();
        if let Some(options) = session.config_options.filter(|options| !options.is_empty()) {
            return Self::from_options(options);
        }
        let model = LegacyModels::deserialize(&response["models"])
            .ok()
            .map(model_picker);
        Self {
            pickers: model
                .into_iter()
                .chain(session.modes.map(mode_picker))
                .collect(),
            legacy: true,
        }
    }

    pub fn from_options(options: Vec<SessionConfigOption>) -> Self {
        Self {
            pickers: options.into_iter().filter_map(option_picker).collect(),
            legacy: false,
        }
    }

    /// The request that asks the agent for a pick.
    pub fn request(
        &self,
        session: &SessionId,
        picker_id: &str,
        value: &str,
    ) -> Result<UntypedMessage> {
        let (method, params) = match picker_id {
            MODE if self.legacy => (
                "session/set_mode",
                json!({ "sessionId": session, "modeId": value }),
            ),
            MODEL if self.legacy => (
                "session/set_model",
                json!({ "sessionId": session, "modelId": value }),
            ),
            _ => (
                "session/set_config_option",
                json!({ "sessionId": session, "configId": picker_id, "value": value }),
            ),
        };
        UntypedMessage::new(method, params)
    }

    /// Records a pick that the agent accepted. Its answer may list every setting, as one can change
    /// others.
    pub fn picked(&mut self, picker_id: &str, value: String, response: Value) {
        match serde_json::from_value::<SetSessionConfigOptionResponse>(response) {
            Ok(response) if !response.config_options.is_empty() => {
                *self = Self::from_options(response.config_options);
            }
            _ => self.set(picker_id, value),
        }
    }

    pub fn has_mode(&self, mode: &str) -> bool {
        let modes = self.pickers.iter().filter(|picker| picker.id == MODE);
        modes
            .flat_map(|picker| &picker.choices)
            .any(|choice| choice.value == mode)
    }

    pub fn set_mode(&mut self, mode: String) {
        self.set(MODE, mode);
    }

    fn set(&mut self, picker_id: &str, value: String) {
        if let Some(picker) = self
            .pickers
            .iter_mut()
            .find(|picker| picker.id == picker_id)
        {
            picker.current = value;
        }
    }
}

fn option_picker(option: SessionConfigOption) -> Option<Picker> {
    let SessionConfigKind::Select(select) = option.kind else {
        return None;
    };
    let choices = match select.options {
        SessionConfigSelectOptions::Ungrouped(choices) => choices,
        SessionConfigSelectOptions::Grouped(groups) => {
            groups.into_iter().flat_map(|group| group.options).collect()
        }
        _ => return None,
    };
    Some(Picker {
        id: option.id.to_string(),
        name: option.name,
        is_model: matches!(
            option.category,
            Some(Category::Model | Category::ThoughtLevel)
        ),
        current: select.current_value.to_string(),
        choices: choices
            .into_iter()
            .map(|choice| Choice {
                value: choice.value.to_string(),
                name: choice.name,
            })
            .collect(),
    })
}

fn model_picker(models: LegacyModels) -> Picker {
    let choices = models.available_models.into_iter();
    Picker {
        id: MODEL.to_owned(),
        name: "Model".to_owned(),
        is_model: true,
        current: models.current_model_id,
        choices: choices
            .map(|model| Choice {
                value: model.model_id,
                name: model.name,
            })
            .collect(),
    }
}

fn mode_picker(modes: SessionModeState) -> Picker {
    let choices = modes.available_modes.into_iter();
    Picker {
        id: MODE.to_owned(),
        name: "Mode".to_owned(),
        is_model: false,
        current: modes.current_mode_id.to_string(),
        choices: choices
            .map(|mode| Choice {
                value: mode.id.to_string(),
                name: mode.name,
            })
            .collect(),
    }
}
