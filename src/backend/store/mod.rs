//! Everything in the data folder: two JSON files that people edit, a database, the logs and the snapshots.

mod columns;
mod database;
mod erase;
mod folder;
mod images;
mod list_edit;
mod list_file;
mod list_undo;
mod listed;
pub mod listing;
mod message_record;
mod messages;
#[cfg(test)]
mod properties;
mod room;
mod run_record;
mod runs;
mod sessions;
mod snapshots;

pub use database::Database;
pub use erase::Erased;
pub use folder::{Contact, DataFolder};
pub use list_file::ListFile;
pub use list_undo::{cut_out, put_back};
pub use room::{NotedEnding, RESERVE_BYTES};
pub use runs::{Attachments, StoredRun};
pub use sessions::{AgentMemory, FixProgress, NameSource, StoredSession};
pub use snapshots::Snapshots;
