//! The one error type. Every door sends it as it is: a code for programs and a sentence for people.

use serde::{Deserialize, Serialize};

use super::wording;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    #[serde(rename = "error")]
    pub code: Code,
    pub message: String,
    /// The field that a form should show the message beside.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidBody,
    InvalidQuery,
    InvalidName,
    InvalidAction,
    CommandTooLarge,
    PromptTooLarge,
    InvalidTimeout,
    InvalidInput,
    InvalidShortcut,
    InvalidAgent,
    NotACommandAction,
    NotADirectory,
    Unauthorized,
    MinimalUiDisabled,
    PathNotAllowed,
    OriginNotAllowed,
    HostNotAllowed,
    NotFound,
    ActionNotFound,
    ProjectNotFound,
    SessionNotFound,
    MessageNotFound,
    RunNotFound,
    MethodNotAllowed,
    ActionChanged,
    ActionDisabled,
    ActionOutOfScope,
    ActionsFileInvalid,
    ProjectsFileInvalid,
    AlreadyRunning,
    DuplicatePath,
    EditConflict,
    ShortcutTaken,
    LimitReached,
    NoAgent,
    NoInput,
    AgentLocked,
    Declined,
    RunHeld,
    RunNotFailed,
    NothingToVerify,
    ChangesUnknown,
    ChangedSince,
    HeadMoved,
    NotKept,
    TurnRunning,
    LogExpired,
    BodyTooLarge,
    TooManyRuns,
    TooManyClients,
    Internal,
    Unavailable,
    NotDelivered,
    StorageFailed,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error {
            code: self,
            message: message.into(),
            field: None,
        }
    }

    /// `noun` is what was looked for, such as "run".
    pub fn no_such(self, noun: &str, id: &impl AsRef<str>) -> Error {
        self.because(format!(
            "There is no {noun} with the id \"{}\".",
            wording::shorten(id.as_ref(), 80)
        ))
    }

    pub fn http_status(self) -> u16 {
        #[allow(clippy::enum_glob_use)]
        use Code::*;
        match self {
            InvalidBody | InvalidQuery | InvalidName | InvalidAction | CommandTooLarge
            | PromptTooLarge | InvalidTimeout | InvalidInput | InvalidShortcut | InvalidAgent
            | NotACommandAction | NotADirectory => 400,
            Unauthorized => 401,
            MinimalUiDisabled | PathNotAllowed | OriginNotAllowed | HostNotAllowed => 403,
            NotFound | ActionNotFound | ProjectNotFound | SessionNotFound | MessageNotFound
            | RunNotFound => 404,
            MethodNotAllowed => 405,
            ActionDisabled | ActionOutOfScope | ActionsFileInvalid | ProjectsFileInvalid
            | AlreadyRunning | DuplicatePath | EditConflict | ShortcutTaken | LimitReached
            | NoAgent | NoInput | AgentLocked | Declined | RunNotFailed | RunHeld
            | ActionChanged | NothingToVerify | ChangesUnknown | ChangedSince | HeadMoved
            | NotKept | TurnRunning => 409,
            LogExpired => 410,
            BodyTooLarge => 413,
            TooManyRuns | TooManyClients => 429,
            Internal => 500,
            Unavailable | NotDelivered => 503,
            StorageFailed => 507,
        }
    }
}

impl Error {
    pub fn at(self, field: &str) -> Self {
        Self {
            field: Some(field.to_owned()),
            ..self
        }
    }
}
