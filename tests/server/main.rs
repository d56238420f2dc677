//! Tests of the real binary, from outside. Each starts its own server in a scratch folder.
//!
//! `QUICK_ACTIONS_BIN` names another binary to test. They need Linux, bash, git, tmux, zsh, fish,
//! direnv, mise, systemd-analyze, Node and Python.

#![cfg(test)]
#![cfg(target_os = "linux")]
#![expect(
    clippy::manual_assert_eq,
    reason = "a failure should not print megabytes"
)]

mod actions;
mod actions_file;
mod agent;
mod as_in_tmux;
mod causes;
mod command_line;
mod daemons;
mod deleting;
mod door;
mod durability;
mod environment;
mod fields;
mod files;
mod folders;
mod full_disk;
mod harness;
mod hung_mount;
mod input;
mod inputs;
mod limits;
mod lock_outs;
mod log_lines;
mod logging;
mod minimal_ui;
mod older_data;
mod output;
mod processes;
mod projects;
mod run_modes;
mod runs;
mod sessions;
mod setup;
mod shell;
mod sign_in;
mod stale;
mod start_up;
mod toolbox;
mod uncommitted;
mod verify;
