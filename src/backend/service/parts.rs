//! Puts the parts together.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{
    access::Access,
    agents::{self, AgentChoice, Agents, Queue},
    briefings::Briefings,
    changes::Changes,
    deletion::Deletion,
    environments::Environments,
    files::Files,
    fix_loops::FixLoops,
    follow_ups::FollowUps,
    listeners::Listeners,
    one_offs::OneOffs,
    presses::Presses,
    projects::{Folders, Projects},
    prompts::Prompts,
    runs::{Masks, Runs},
    runs_in_turns::RunsInTurns,
    sources::Sources,
    storage::Storage,
    tasks::Tasks,
    toolbox::Toolbox,
    tools::Tools,
    transcript::{Questions, Sessions, Transcript},
    turns::Turns,
    uncommitted::UncommittedFiles,
    verifier::Verifier,
    views::Views,
    worktrees::Worktrees,
};
use crate::backend::{
    config::Config,
    logging::OrLog,
    runner::{Policy, Shells},
    store::DataFolder,
};

/// A door gets these only from `Service::unlocked`.
pub struct Parts {
    pub views: Arc<Views>,
    pub tools: Tools,
    pub deletion: Deletion,
    pub one_offs: OneOffs,
    pub sources: Sources,
    pub environments: Environments,
    pub presses: Arc<Presses>,
    pub follow_ups: Arc<FollowUps>,
    pub verifier: Arc<Verifier>,
    pub turns: Arc<Turns>,
    pub uncommitted: UncommittedFiles,
    pub prompts: Arc<Prompts>,
    pub briefings: Arc<Briefings>,
    pub agents: Arc<Agents>,
    pub runs: Arc<Runs>,
    pub questions: Arc<Questions>,
    pub sessions: Arc<Sessions>,
    pub toolbox: Arc<Toolbox>,
    pub files: Arc<Files>,
    pub projects: Arc<Projects>,
    pub(super) fix_loops: Arc<FixLoops>,
    pub(super) masks: Arc<Masks>,
    pub(super) storage: Arc<Storage>,
    pub(super) changes: Changes,
    pub(super) tasks: Tasks,
}

impl Parts {
    #[expect(
        clippy::too_many_lines,
        reason = "one statement for each part, from the bottom up"
    )]
    pub(super) fn open(config: &Config, access: Access) -> anyhow::Result<Self> {
        let folder = DataFolder(config.data_dir()?);
        let shells = Shells::new(
            Policy {
                passthrough: config.passthrough(),
            },
            folder.shell_scripts(),
        )?;
        let folders = Folders::new(config.workspace_path.as_deref(), access)?;
        let changes = Changes::new();
        let tasks = Tasks::default();
        let storage = Storage::open(folder, changes.clone())?;

        let projects = Projects::new(folders, storage.clone(), changes.clone());
        let toolbox = Toolbox::new(&storage.folder, projects.clone(), changes.clone());
        let sessions = Sessions::new(access, storage.clone(), projects.clone(), changes.clone());
        let transcript = Transcript::new(access, storage.clone(), changes.clone());
        let questions = Questions::new(transcript.clone(), changes.clone());

        let files = Files::new(projects.clone());

        let worktrees = Worktrees::new(storage.clone(), changes.clone(), tasks.clone());
        let uncommitted = UncommittedFiles {
            worktrees: worktrees.clone(),
            projects: projects.clone(),
        };
        let turns = Arc::new(Turns {
            listeners: Listeners::default(),
            under_way: Mutex::default(),
            access,
            worktrees: worktrees.clone(),
            transcript: transcript.clone(),
            sessions: sessions.clone(),
            projects: projects.clone(),
            storage: storage.clone(),
        });

        let masks = Masks::new(shells.clone(), projects.clone(), storage.clone());
        let environments = Environments {
            shells: shells.clone(),
            projects: projects.clone(),
        };
        let runs = Runs::new(
            shells.clone(),
            masks.clone(),
            toolbox.clone(),
            worktrees.clone(),
            storage.clone(),
            changes.clone(),
            tasks.clone(),
        )?;
        let briefings = Briefings::new(runs.clone(), projects.clone(), storage.clone());

        let queue = Queue::new(transcript.clone());
        let agents = Agents::new(
            AgentChoice::new(config.agent_command.clone(), &storage.database)?,
            agents::Dependencies {
                access,
                listener: Arc::new(RunsInTurns {
                    access,
                    briefings: briefings.clone(),
                    runs: runs.clone(),
                }),
                queue: queue.clone(),
                turns: turns.clone(),
                questions: questions.clone(),
                transcript: transcript.clone(),
                sessions: sessions.clone(),
                toolbox: toolbox.clone(),
                projects: projects.clone(),
                shells,
                storage: storage.clone(),
                changes: changes.clone(),
                tasks: tasks.clone(),
            },
        );
        let prompts = Arc::new(Prompts {
            agents: agents.clone(),
            queue,
            turns: turns.clone(),
            transcript: transcript.clone(),
            sessions: sessions.clone(),
            storage: storage.clone(),
        });
        let presses = Arc::new(Presses {
            prompts: prompts.clone(),
            runs: runs.clone(),
            sessions: sessions.clone(),
            toolbox: toolbox.clone(),
            projects: projects.clone(),
        });
        let verifier = Arc::new(Verifier {
            pressed_in: Mutex::default(),
            presses: presses.clone(),
            runs: runs.clone(),
            toolbox: toolbox.clone(),
            transcript: transcript.clone(),
            tasks: tasks.clone(),
        });
        let fix_loops = Arc::new(FixLoops {
            loops: Mutex::default(),
            due: Mutex::default(),
            verifier: verifier.clone(),
            prompts: prompts.clone(),
            turns: turns.clone(),
            runs: runs.clone(),
            transcript: transcript.clone(),
            sessions: sessions.clone(),
            storage: storage.clone(),
            changes: changes.clone(),
            tasks: tasks.clone(),
        });
        let follow_ups = Arc::new(FollowUps {
            fix_loops: fix_loops.clone(),
            prompts: prompts.clone(),
            runs: runs.clone(),
            toolbox: toolbox.clone(),
            projects: projects.clone(),
        });
        let one_offs = OneOffs {
            presses: presses.clone(),
            runs: runs.clone(),
            toolbox: toolbox.clone(),
            storage: storage.clone(),
        };
        let sources = Sources {
            runs: runs.clone(),
            files: files.clone(),
            projects: projects.clone(),
        };
        let deletion = Deletion {
            agents: agents.clone(),
            runs: runs.clone(),
            questions: questions.clone(),
            sessions: sessions.clone(),
            projects: projects.clone(),
            storage: storage.clone(),
        };
        let tools = Tools {
            presses: presses.clone(),
            briefings: briefings.clone(),
            runs: runs.clone(),
            masks: masks.clone(),
            questions: questions.clone(),
            sessions: sessions.clone(),
            toolbox: toolbox.clone(),
            projects: projects.clone(),
        };
        let views = Arc::new(Views {
            access,
            agents: agents.clone(),
            runs: runs.clone(),
            questions: questions.clone(),
            transcript,
            files: files.clone(),
            worktrees,
            fix_loops: fix_loops.clone(),
            turns: turns.clone(),
            sessions: sessions.clone(),
            toolbox: toolbox.clone(),
            projects: projects.clone(),
            storage: storage.clone(),
        });

        turns.listeners.add(fix_loops.clone());
        runs.listeners.add(briefings.clone());
        runs.listeners.add(follow_ups.clone());
        toolbox.on_edit.add(Arc::new({
            let runs = runs.clone();
            move || {
                _ = runs
                    .hold_private_runs()
                    .or_log("runs of a private action were not held back yet")
            }
        }));
        Ok(Self {
            views,
            tools,
            deletion,
            one_offs,
            sources,
            environments,
            presses,
            follow_ups,
            verifier,
            turns,
            uncommitted,
            prompts,
            briefings,
            agents,
            runs,
            questions,
            sessions,
            toolbox,
            files,
            projects,
            fix_loops,
            masks,
            storage,
            changes,
            tasks,
        })
    }
}
