//! Everything in the data folder: two JSON files that people edit, a database and the logs.

mod database;
mod folder;
mod list_edit;
mod list_file;
mod listed;
pub mod listing;
mod messages;
#[cfg(test)]
mod properties;
mod runs;
mod sessions;

pub use database::Database;
pub use folder::{Contact, DataFolder};
pub use list_file::ListFile;

pub use runs::StoredRun;
pub use sessions::{AgentMemory, Namer};
