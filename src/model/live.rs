//! What an open page shows, and the events that keep it current.
//!
//! Every event carries the present state of one thing, never a difference. A page that missed
//! some, or gets one twice, is right again after the next.

use serde::{Deserialize, Serialize};

use super::{
    ids::{ActionId, ProjectId, RunId, SessionId},
    link::Link,
    message::{Message, MessageId},
    outcome::Status,
    project::Project,
    session::{AgentState, Session},
    toolbox::Toolbox,
};

/// What the server renders a page from, and the browser hydrates it with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub workspace: Workspace,
    pub toolbox: Toolbox,
    pub chat: Option<Chat>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workspace {
    pub minimal_ui: bool,
    pub can_add_projects: bool,
    pub agent_attached: bool,
    pub projects: Vec<Project>,
    /// What is wrong in the projects file.
    pub problems: Vec<String>,
    /// Why nothing can be saved in the data folder.
    pub storage_fault: Option<String>,
    /// The most recently used.
    pub sessions: Vec<Session>,
    /// The ids of the sessions where a question waits for the person.
    pub asking: Vec<SessionId>,
}

impl Workspace {
    pub fn project(&self, id: &ProjectId) -> Option<&Project> {
        self.projects.iter().find(|project| project.id == *id)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chat {
    pub session: Session,
    pub page: EntryPage,
    pub agent: AgentState,
    pub chips: Vec<ChipState>,
    /// The branch and the number of uncommitted files, or why they are not known.
    pub checkout: Checkout,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EntryPage {
    pub entries: Vec<Entry>,
    pub has_earlier: bool,
}

/// Follows each top-level block of rendered Markdown, so that a page redraws only the block that
/// grew.
pub const BLOCK_END: &str = "<!--end-->";

/// A message, ready to show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub message: Message,
    /// Its text, a call's details or the end of a run's output, as safe HTML.
    pub html: String,
    /// The run printed more than `html` holds.
    pub has_more: bool,
    /// How many lines a call's diffs add and remove.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_lines: Option<(usize, usize)>,
}

/// How an action has fared in the session's project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChipState {
    pub action_id: ActionId,
    /// The run that the chip stands for while it lasts.
    pub running: Option<RunId>,
    /// The address that this run serves.
    pub link: Option<Link>,
    /// What its latest build has failed of.
    pub error: Option<String>,
    pub last: Option<Status>,
    /// Why that result may no longer hold.
    pub stale: Option<String>,
}

/// From the page: the session that it shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub session_id: Option<SessionId>,
    /// The earliest message that it holds, so that catching up leaves its place alone.
    pub from: Option<MessageId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// First on each connection. A page from another build reloads.
    Hello {
        build: String,
    },
    Workspace(Workspace),
    Toolbox(Toolbox),
    /// Starts a session's events. Those below belong to the latest of these.
    Chat(Box<Chat>),
    ChatGone(SessionId),
    Entry(Box<Entry>),
    EntryGone(MessageId),
    Agent(AgentState),
    Chips(Vec<ChipState>),
    Checkout(Checkout),
    /// A fix loop has ended, in any session. The text is its verdict.
    Verdict(SessionId, String),
    /// Some run began or ended, in any project.
    RunsChanged,
    /// Lets the page tell a quiet server from a dead connection.
    Heartbeat,
}

/// What a session's header says of its folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkout {
    /// The branch, or why there is none.
    pub name: String,
    pub uncommitted: usize,
}
