//! Starts a session's agent: for a prompt, or ahead of one.

use std::path::Path;

use tokio::task::block_in_place;

use super::{
    known::{Quirks, READ_AT_START},
    launch::{LoginPath, Words, home, variables_from},
    process::Process,
    session_agent::SessionAgent,
};
use crate::{
    backend::{
        acp::{Setup, ToolServer},
        logging::OrLog,
        runner::Variables,
        stamp::Stamp,
    },
    model::{action::Action, error::Result, message::Body, project::Project},
};

const WITHOUT_SETUP: &str = "The project's set-up fails, so the agent runs without it.";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    Prompt,
    /// Nobody has asked for it, so it runs none of the project's files, and reports no failure.
    Ahead,
}

/// All that is needed to start the agent without a wait.
pub(super) struct Plan {
    occasion: Occasion,
    words: Words,
    project: Project,
    path: LoginPath,
    variables: ProjectVariables,
}

#[derive(Default, PartialEq)]
struct ProjectVariables {
    passed: Variables,
    is_set_up_failing: bool,
}

/// What an agent was started with.
pub(super) struct Given {
    pub occasion: Occasion,
    pub quirks: Quirks,
    pub chips: Vec<Action>,
    variables: ProjectVariables,
    instructions: Vec<Stamp>,
}

impl SessionAgent<'_> {
    /// An agent loads a repository's hooks as it starts, so the person must have chosen to use one
    /// there. After a failure they may be signing in, which a running agent would not notice.
    pub fn may_start_ahead(self) -> Result<bool> {
        let uses = &self.agents.uses;
        // Other notices, and cards, may follow the one that offers Retry.
        let latest = uses.transcript.page(self.id, None, Some(5))?.messages;
        let mut notices = latest.iter().rev().map_while(|message| match message.body {
            Body::Notice { retry, .. } => Some(retry),
            Body::Changes(_) | Body::Verdict(_) => Some(None),
            _ => None,
        });
        let has_failed = notices.any(|retry| retry.is_some());
        Ok(!has_failed
            && uses
                .storage
                .database
                .has_conversation(&self.project_id()?)?)
    }

    /// `None` if it must not start on this occasion.
    pub async fn plan_start(self, command: &str, occasion: Occasion) -> Result<Option<Plan>> {
        let words = Words::of(command)?;
        let project = self.project()?;
        let (path, variables) = tokio::join!(
            LoginPath::read(&self.agents.uses.shells),
            self.variables(&project, occasion)
        );
        Ok(variables?.map(|variables| Plan {
            occasion,
            words,
            project,
            path,
            variables,
        }))
    }

    /// Whether an agent that started now would get more than the one that was started ahead.
    pub async fn has_news_for(self, given: &Given) -> Result<bool> {
        let project = self.project()?;
        Ok(instructions(&project) != given.instructions
            || self.memory_of_attached()?.offer != self.memory()?.offer
            || self.variables(&project, Occasion::Prompt).await?.as_ref() != Some(&given.variables))
    }

    async fn variables(
        self,
        project: &Project,
        occasion: Occasion,
    ) -> Result<Option<ProjectVariables>> {
        let shells = &self.agents.uses.shells;
        let (folder, line) = (Path::new(&project.path), project.setup.as_deref());
        // A set-up is a command.
        if !self.agents.uses.access.allows_commands() {
            return Ok(Some(ProjectVariables::default()));
        }
        if occasion == Occasion::Ahead {
            return Ok(shells
                .without_running(folder, line)
                .await
                .map(|shell| ProjectVariables {
                    passed: variables_from(&shell),
                    is_set_up_failing: false,
                }));
        }
        let Some(login) = shells.login_if_there(folder).await else {
            return Ok(Some(ProjectVariables::default()));
        };
        let set_up = shells.set_up_over(&login, folder, line, None).await;
        Ok(Some(ProjectVariables {
            is_set_up_failing: set_up.is_err(),
            passed: variables_from(&set_up.unwrap_or(login)),
        }))
    }

    pub fn start(self, plan: Plan, token: &str) -> Result<(Process, Given)> {
        let Plan {
            occasion,
            words,
            project,
            path,
            variables,
        } = plan;
        let command = block_in_place(|| words.command(&path, &variables.passed))?;
        if variables.is_set_up_failing {
            self.notice(WITHOUT_SETUP, None)?;
        }
        let (quirks, chips) = (words.quirks(), self.chips()?);
        let instructions = instructions(&project);
        self.adopt(self.memory_of_attached()?)?;
        let setup = Setup {
            folder: project.path.into(),
            resume: self.memory()?.conversation,
            tools: self
                .tool_server(token)
                .filter(|_| !(chips.is_empty() && quirks.drops_extensions)),
            sign_in: words.known().map(|known| known.sign_in),
            checks_sign_in: false,
        };
        let process = Process::start(command, setup)?;
        self.remember(|memory| {
            memory.job = Some(process.job.clone());
            memory.origin = process.origin.clone();
        })?;
        Ok((
            process,
            Given {
                occasion,
                quirks,
                chips,
                variables,
                instructions,
            },
        ))
    }

    pub fn chips(self) -> Result<Vec<Action>> {
        let uses = &self.agents.uses;
        let chips = uses.toolbox.for_agents(&self.project_id()?);
        Ok(if uses.access.allows_commands() {
            chips
        } else {
            Vec::new()
        })
    }

    fn tool_server(self, token: &str) -> Option<ToolServer> {
        let uses = &self.agents.uses;
        let url = &uses
            .storage
            .contact()
            .filter(|_| uses.access.allows_commands())?
            .url;
        let variables = vec![
            ("QUICK_ACTIONS_URL".into(), url.clone()),
            ("QUICK_ACTIONS_TOKEN".into(), token.into()),
        ];
        let program = std::env::current_exe().or_log_for(self.id, "an agent gets no tools")?;
        Some(ToolServer {
            url: format!("{url}/mcp"),
            token: token.into(),
            stdio: (program, vec!["mcp".into()], variables),
        })
    }

    /// Says once that an agent has not asked for its tools, with the remedy.
    pub fn check_tools(self, remedy: &str) -> Result<()> {
        let has_asked = self
            .agents
            .workers
            .lock()
            .get(self.id)
            .is_some_and(|worker| worker.has_used_token);
        if !has_asked
            && !self.remember(|memory| std::mem::replace(&mut memory.lacks_tools, true))?
        {
            self.notice(
                format!("The agent cannot run your chips. {remedy}\nThen restart the agent."),
                None,
            )?;
        }
        Ok(())
    }
}

fn instructions(project: &Project) -> Vec<Stamp> {
    let home = home();
    let folders = Path::new(&project.path).ancestors().chain([home.as_path()]);
    let stamps = folders.flat_map(|folder| READ_AT_START.map(|name| Stamp::of(&folder.join(name))));
    block_in_place(|| stamps.collect())
}
