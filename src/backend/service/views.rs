//! The state that pages and clients are shown, put together from the other parts.

use std::sync::Arc;

use super::{
    access::Access,
    agents::Agents,
    files::Files,
    fix_loops::FixLoops,
    projects::Projects,
    runs::Runs,
    storage::Storage,
    toolbox::{Toolbox, review},
    transcript::{Questions, Sessions, Transcript},
    turns::Turns,
    worktrees::Worktrees,
};
use crate::{
    backend::markup::{self, reports},
    model::{
        self,
        action::Action,
        agent::ToolCall,
        error::Result,
        ids::{ProjectId, RunId, SessionId},
        limits,
        live::{Chat, Checkout, ChipState, Entry, EntryPage, Snapshot, Workspace},
        message::{Body, Message, MessageId, MessagePage},
        project::Project,
        run::Run,
        session::{AgentState, Session},
    },
};

const SIDEBAR_SESSIONS: usize = 100;
/// A page of the transcript ends at either size, so opening a session costs the same however long
/// it is.
const PAGE_ROWS: u32 = 40;
const PAGE_BYTES: usize = 150_000;
const FEWEST_ROWS: u32 = 5;

pub struct Views {
    pub(super) access: Access,
    pub(super) agents: Arc<Agents>,
    pub(super) runs: Arc<Runs>,
    pub(super) questions: Arc<Questions>,
    pub(super) transcript: Arc<Transcript>,
    pub(super) sessions: Arc<Sessions>,
    pub(super) files: Arc<Files>,
    pub(super) worktrees: Arc<Worktrees>,
    pub(super) fix_loops: Arc<FixLoops>,
    pub(super) turns: Arc<Turns>,
    pub(super) toolbox: Arc<Toolbox>,
    pub(super) projects: Arc<Projects>,
    pub(super) storage: Arc<Storage>,
}

impl Views {
    /// It has no chat if there is no such session.
    pub(super) fn snapshot(&self, session_id: Option<&SessionId>) -> Result<Snapshot> {
        let session = session_id
            .map(|id| self.sessions.find(id))
            .transpose()?
            .flatten();
        Ok(Snapshot {
            workspace: self.workspace()?,
            toolbox: self.toolbox(),
            chat: session
                .map(|session| self.chat(session, None))
                .transpose()?,
        })
    }

    pub(super) fn workspace(&self) -> Result<Workspace> {
        Ok(Workspace {
            minimal_ui: !self.access.allows_commands(),
            can_add_projects: self.projects.folders.can_be_chosen(),
            agent_attached: self.agents.is_attached(),
            projects: self.projects(),
            asking: self.questions.asking_sessions(),
            problems: self.project_problems(),
            storage_fault: self.storage.fault(),
            sessions: self.sessions.recent(None, SIDEBAR_SESSIONS)?,
        })
    }

    pub(super) fn projects(&self) -> Vec<Project> {
        let all = self.projects.all().into_iter();
        all.map(|project| self.access.project_as_shown(project))
            .collect()
    }

    pub(super) fn project_problems(&self) -> Vec<String> {
        if self.access.shows_problems() {
            self.projects.problems()
        } else {
            Vec::new()
        }
    }

    pub(super) fn toolbox(&self) -> model::toolbox::Toolbox {
        let listing = self.toolbox.listing();
        let actions = listing
            .items
            .iter()
            .filter(|action| self.access.shows_action(action))
            .cloned()
            .collect();
        let findings = self.access.shows_problems().then(|| review(&listing));
        model::toolbox::Toolbox {
            actions,
            ..findings.unwrap_or_default()
        }
    }

    /// The transcript reaches back at least to `from`, and to any prompt that is still queued.
    pub(super) fn chat(&self, session: Session, from: Option<MessageId>) -> Result<Chat> {
        self.prepare_for_runs(&session.project_id);
        if let Some(project) = self.unlocked_project(&session.project_id) {
            self.files.prepare(project.path.into());
        }
        let id = &session.session_id;
        let waiting = self.transcript.waiting(id)?;
        let queued = waiting
            .iter()
            .find(|message| message.queued_prompt().is_some());
        let from = from
            .into_iter()
            .chain(queued.map(|message| message.id))
            .min();
        Ok(Chat {
            page: self.entry_page(id, None, from)?,
            agent: self.agent_state(id)?,
            checkout: self.checkout(&session.project_id),
            chips: self.chips(&session)?,
            session,
        })
    }

    pub(super) fn agent_state(&self, session_id: &SessionId) -> Result<AgentState> {
        Ok(AgentState {
            fixing: self.fix_loops.doing(session_id),
            ..self.agents.state(session_id)?
        })
    }

    /// Asking keeps its folder watched.
    pub(super) fn checkout(&self, project_id: &ProjectId) -> Checkout {
        let project = self.unlocked_project(project_id);
        project.map_or_default(|project| self.worktrees.get(&project.path).summary())
    }

    /// For a project that is on a page, so that a click does not wait for the
    /// profile.
    pub(super) fn prepare_for_runs(&self, project_id: &ProjectId) {
        if let Some(project) = self.unlocked_project(project_id) {
            self.runs.warm_shell(&project);
        }
    }

    /// For a message that is being typed, so that neither `@` nor Send has to wait.
    pub(super) fn prepare_for_prompt(&self, session_id: &SessionId) -> Result<()> {
        if let Some(project) = self.unlocked_project(&self.sessions.get(session_id)?.project_id) {
            self.files.refresh(project.path.into());
        }
        self.agents.expect_prompt(session_id);
        Ok(())
    }

    fn unlocked_project(&self, id: &ProjectId) -> Option<Project> {
        self.access
            .allows_commands()
            .then(|| self.projects.find_listed(id))?
    }

    /// The latest messages, or those before an earlier page.
    pub(super) fn messages(
        &self,
        session_id: &SessionId,
        before: Option<MessageId>,
        limit: Option<u32>,
    ) -> Result<MessagePage> {
        self.sessions.get(session_id)?;
        let mut page = self.transcript.page(session_id, before, limit)?;
        page.messages
            .iter_mut()
            .for_each(|message| self.bring_up_to_date(message));
        Ok(page)
    }

    pub(super) fn find_message(
        &self,
        session_id: &SessionId,
        id: MessageId,
    ) -> Result<Option<Message>> {
        let mut message = self.transcript.find(session_id, id)?;
        message
            .iter_mut()
            .for_each(|message| self.bring_up_to_date(message));
        Ok(message)
    }

    fn bring_up_to_date(&self, message: &mut Message) {
        if let Body::QuickActionRun(run) = &mut message.body {
            self.runs.bring_up_to_date(run);
        }
    }

    pub(super) fn entry_page(
        &self,
        session_id: &SessionId,
        before: Option<MessageId>,
        from: Option<MessageId>,
    ) -> Result<EntryPage> {
        let mut page = EntryPage::default();
        let (mut rows, mut bytes) = (0, 0);
        let mut next = before;
        'reading: loop {
            let stored = self.messages(session_id, next, Some(PAGE_ROWS + 1))?;
            for message in stored.messages.into_iter().rev() {
                let is_row = !(message.is_lookup()
                    && page
                        .entries
                        .last()
                        .is_some_and(|later| later.message.is_lookup()));
                let is_full =
                    (is_row && rows >= PAGE_ROWS) || (bytes > PAGE_BYTES && rows >= FEWEST_ROWS);
                if (is_full && from.is_none_or(|from| message.id < from))
                    || page.entries.len() == limits::PAGE_ITEMS as usize
                {
                    page.has_earlier = true;
                    break 'reading;
                }
                let entry = self.entry(session_id, message)?;
                rows += u32::from(is_row);
                bytes += serde_json::to_vec(&entry).map_or(0, |json| json.len());
                page.entries.push(entry);
            }
            next = stored.next;
            if next.is_none() {
                break;
            }
        }
        page.entries.reverse();
        Ok(page)
    }

    pub(super) fn entry(&self, session_id: &SessionId, mut message: Message) -> Result<Entry> {
        let mut changed_lines = None;
        let html = match &mut message.body {
            Body::QuickActionRun(run) => return self.card(&run.run_id.clone(), message),
            Body::User(prompt) => {
                let text = prompt.content.text();
                markup::prompt(
                    text,
                    session_id,
                    &self.transcript.images_in(session_id, text)?,
                )
            }
            Body::Assistant { content } | Body::Thought { content } => {
                markup::markdown(content.text(), self.access.allows_commands())
            }
            Body::ToolCall { call } => {
                changed_lines = markup::changed_lines(call);
                markup::take_details(call)
            }
            Body::Permission {
                request,
                answer: None,
            } => markup::take_details(&mut request.call) + &markup::form(&request.fields),
            Body::Permission { request, .. } if request.folds => {
                request.call = ToolCall::default();
                String::new()
            }
            Body::Permission { request, .. } => {
                markup::take_details(&mut request.call) + &markup::asked(&request.fields)
            }
            Body::Changes(changed) => reports::changes(changed),
            Body::Verdict(verdict) => reports::verdict(verdict),
            Body::Verification(verification) => reports::verification(verification),
            Body::Plan { .. } | Body::Notice { .. } => String::new(),
        };
        // The page needs them only as HTML.
        message
            .body
            .changed_mut()
            .into_iter()
            .for_each(|changed| changed.files.clear());
        Ok(Entry {
            message,
            html,
            has_more: false,
            changed_lines,
        })
    }

    fn card(&self, run_id: &RunId, message: Message) -> Result<Entry> {
        let (html, has_more) = self.runs.preview(run_id)?;
        Ok(Entry {
            message,
            html,
            has_more,
            changed_lines: None,
        })
    }

    /// A card for a run that may have none in a transcript.
    pub fn run_entry(&self, run_id: &RunId) -> Result<Entry> {
        let run = self.runs.get(run_id)?;
        self.card(
            run_id,
            Message {
                id: 0,
                timestamp: run.started_at,
                body: Body::QuickActionRun(run.into()),
            },
        )
    }

    /// A long-running command shows on its chip in every session of the project, others in their
    /// own.
    pub(super) fn chips(&self, session: &Session) -> Result<Vec<ChipState>> {
        let Session {
            session_id,
            project_id,
            ..
        } = session;
        let Some(project) = self.unlocked_project(project_id) else {
            return Ok(Vec::new());
        };
        let is_project_server = |run: &Run| run.long_running && run.project_id == *project_id;
        let mut under_way = self.runs.under_way();
        under_way.retain(|live| {
            (live.is_in(session_id) || is_project_server(&live.began)) && !live.began.in_worktree
        });
        under_way.sort_by_key(|live| !live.is_in(session_id));

        let listing = self.toolbox.listing();
        let mut chips = Vec::new();
        for (index, action) in listing
            .items
            .iter()
            .filter(|action| action.is_offered_in(project_id))
            .enumerate()
        {
            let running = under_way
                .iter()
                .find(|live| live.began.action_id.as_ref() == Some(&action.id));
            let error = running.and_then(|live| Some(live.errors.lock().first()?.message.clone()));
            let running = running.map(|live| live.began.run_id.clone());
            if action.command().is_some() && (index < limits::TOOLBAR_CHIPS || running.is_some()) {
                let last = self.runs.last(&action.id, &project)?;
                chips.push(ChipState {
                    action_id: action.id.clone(),
                    link: running
                        .as_ref()
                        .and_then(|id| self.runs.get(id).ok()?.links.into_iter().next()),
                    running,
                    error,
                    last: last.as_ref().map(Run::status),
                    stale: last.and_then(|run| why_stale(action, run)),
                });
            }
        }
        Ok(chips)
    }
}

fn why_stale(action: &Action, last: Run) -> Option<String> {
    match action.verifies() {
        true if !last.verify => Some("It ran before it had Verify.".into()),
        true if last.command != action.body() => {
            Some("Its command has changed since it ran.".into())
        }
        true => last.stale_because,
        false => None,
    }
}
