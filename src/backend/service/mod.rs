//! The one service behind every door. Each rule of the product is enforced here or in the model.
//!
//! It is made of parts that own their state. Each uses only those below it:
//!
//! ```text
//! gate, parts
//! views, feed, export, tools, deletion, upkeep
//! follow_ups, fix_loops, verifier
//! presses, runs_in_turns
//! prompts, briefings
//! runs, agents
//! turns, uncommitted
//! toolbox, transcript, files, worktrees
//! projects
//! storage
//! access, changes, tasks
//! ```
//!
//! Runs and agents do not know each other. They tell listeners of a run's or a turn's end.

mod access;
mod actor;
mod agents;
mod briefings;
mod changes;
mod deletion;
mod environments;
mod export;
mod feed;
mod files;
mod fix_loops;
mod follow_ups;
mod gate;
mod listeners;
mod one_offs;
mod parts;
mod presses;
mod projects;
mod prompts;
mod random;
mod runs;
mod runs_in_turns;
mod sources;
mod storage;
mod tasks;
#[cfg(test)]
mod testing;
mod toolbox;
mod tools;
mod transcript;
mod turns;
mod uncommitted;
mod upkeep;
mod verifier;
mod views;
mod worktrees;

pub use feed::Feed;
pub use gate::Service;
pub use parts::Parts;
pub use presses::{Attempt, Press};
pub use prompts::NewPrompt;
pub use random::new_secret;
pub use runs::{Answerer, Begun, Relay};
pub use toolbox::review;
pub use tools::{Caller, Tool, ToolReply};
pub use transcript::Image;
pub use turns::Direction;
