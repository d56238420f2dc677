//! What `MINIMAL_UI` hides in the operations that it leaves open. `gate` locks all the others.

use crate::model::{
    action::Action,
    agent::Picker,
    error::{Code, Result},
    message::Message,
    project::Project,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Full,
    /// People may chat. Nothing starts, defines or shows a command.
    ChatOnly,
}

impl Access {
    pub fn allows_commands(self) -> bool {
        self == Self::Full
    }

    pub fn require_full(self) -> Result<()> {
        match self {
            Self::Full => Ok(()),
            Self::ChatOnly => Err(Code::MinimalUiDisabled
                .because("MINIMAL_UI is on, so commands and settings are locked.")),
        }
    }

    /// A command can hold secrets.
    pub fn shows_action(self, action: &Action) -> bool {
        self.allows_commands() || action.prompt().is_some()
    }

    /// A set-up is a command.
    pub fn project_as_shown(self, mut project: Project) -> Project {
        project.setup.take_if(|_| !self.allows_commands());
        project
    }

    pub fn shows_message(self, message: &Message) -> bool {
        self.allows_commands() || !message.shows_command()
    }

    /// What is wrong in the operator's files quotes from them.
    pub fn shows_problems(self) -> bool {
        self == Self::Full
    }

    /// A mode can turn off the agent's permission requests.
    pub fn offers_picker(self, picker: &Picker) -> bool {
        self == Self::Full || picker.is_model
    }

    /// Otherwise folders can be chosen only inside `WORKSPACE_PATH`.
    pub fn allows_any_folder(self) -> bool {
        self == Self::Full
    }
}
