//! The product's data and its rules. Pure, and compiled for both the server and the browser.

pub mod action;
pub mod action_fields;
pub mod agent;
#[cfg(feature = "ssr")]
pub mod arguments;
pub mod error;
pub mod fields;
pub mod ids;
pub mod input;
pub mod limits;
pub mod link;
pub mod live;
pub mod log;
pub mod merge;
pub mod message;
pub mod outcome;
pub mod page;
pub mod project;
pub mod run;
pub mod session;
pub mod shell_block;
pub mod shortcut;
pub mod suggestion;
pub mod toolbox;
pub mod wording;
