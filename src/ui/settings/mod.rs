//! The settings: the toolbox and the agent.

mod actions;
mod agent;
mod conflict;
mod deletions;
mod differences;
mod edit;
mod editor;
mod form;
mod header;
mod import;
mod inputs;
mod options;
mod project;
mod row;
mod trial;
mod unsaved;

pub use actions::ActionsPage;
pub use agent::AgentPage;
pub use deletions::Deletions;
pub use project::ProjectPage;
