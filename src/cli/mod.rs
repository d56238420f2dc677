//! The command line: serving, and the subcommands that talk to a running server.

mod check;
mod client;
mod follow;
mod input;
mod list;
mod log;
mod run;
mod serve;
mod stdio;
mod verify;

use std::{path::PathBuf, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::backend::{config::Config, store::DataFolder};

/// One-click commands and prompts above the chat with your coding agent.
///
/// With no command, it serves the app. Each option is also an environment variable; the option
/// wins.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    config: Config,
}

#[derive(Subcommand)]
enum Command {
    /// List the actions of the running server
    List {
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// Run an action in the project, or its git worktree, that holds the current folder, and exit
    /// with its code
    Run(run::Options),
    /// Run the `verify` actions of the project that holds the current folder, and fail if any does
    Verify(verify::Options),
    /// Check the actions file, without a server
    Check {
        /// The file to check [default: quick-actions.json in the data folder]
        file: Option<PathBuf>,
    },
    /// Serve the actions that agents may run as MCP tools, on stdio
    Mcp,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    // An empty variable counts as not set.
    let is_empty =
        |name: &std::ffi::OsStr| std::env::var_os(name).is_some_and(|value| value.is_empty());
    let command = Arguments::command().mut_args(|arg| {
        if arg.get_env().is_some_and(is_empty) {
            arg.env(None)
        } else {
            arg
        }
    });
    let arguments =
        Arguments::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit());
    let outcome = runtime().map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(dispatch(arguments));
        // A thread that waits on standard input would otherwise keep the program open.
        runtime.shutdown_timeout(std::time::Duration::from_millis(200));
        outcome
    });
    outcome.unwrap_or_else(|error| {
        eprintln!("quick-actions: {}", format!("{error:#}").trim_end());
        ExitCode::FAILURE
    })
}

/// The same few threads on any machine. The work is waiting for others, and each thread costs
/// memory.
#[allow(unsafe_code)]
fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    // glibc would give each thread a heap of its own, and each heap would keep the most that it
    // ever held. SAFETY: mallopt only sets a number, and no other thread exists yet.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 3);
    }
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(3)
        .enable_all()
        .build()
}

async fn dispatch(Arguments { command, config }: Arguments) -> anyhow::Result<ExitCode> {
    let folder = DataFolder(config.data_dir()?);
    match command {
        None => serve::serve(config.without_blanks()).await?,
        Some(Command::List { json }) => list::list(&client::Client::find(&folder)?, json).await?,
        Some(Command::Run(options)) => {
            return run::run(&client::Client::find(&folder)?, options).await;
        }
        Some(Command::Verify(options)) => {
            return Ok(verify::verify(&folder, options).await);
        }
        Some(Command::Check { file }) => return check::check(file, &folder),
        Some(Command::Mcp) => stdio::serve(folder).await?,
        Some(Command::Completions { shell }) => {
            clap_complete::aot::Generator::try_generate(&shell, &built(), &mut std::io::stdout())?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn built() -> clap::Command {
    let mut command = Arguments::command().bin_name(env!("CARGO_PKG_NAME"));
    command.build();
    command
}
