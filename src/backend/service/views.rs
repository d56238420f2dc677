//! The state that pages show, put together from the stores.

use super::Service;
use crate::{
    backend::{
        markdown,
        output::{self, Cursor, Reader},
    },
    model::{
        error::Result,
        limits,
        live::{Chat, ChipState, Entry, EntryPage, Snapshot, Workspace},
        log::Chunk,
        message::{Body, Message, MessageId},
        run::Run,
        session::Session,
    },
};

const SIDEBAR_SESSIONS: usize = 100;
/// A page of the transcript ends at either size, so opening a session costs the same however long it is.
const PAGE_ENTRIES: u32 = 40;
const PAGE_BYTES: usize = 150_000;

impl Service {
    pub fn snapshot(&self, session_id: Option<&str>) -> Result<Snapshot> {
        Ok(Snapshot {
            workspace: self.workspace()?,
            toolbox: self.toolbox(),
            chat: session_id.map(|id| self.chat(id, None)).transpose()?,
        })
    }

    pub(super) fn workspace(&self) -> Result<Workspace> {
        Ok(Workspace {
            minimal_ui: self.minimal_ui,
            can_add_projects: self.can_add_projects(),
            agent_attached: self.agent_command().is_some(),
            projects: self.projects(),
            asking: self.asking_sessions(),
            problems: self.project_problems(),
            storage_fault: self.storage_fault(),
            sessions: self.recent_sessions(None, SIDEBAR_SESSIONS)?,
        })
    }

    /// The transcript reaches back at least to `from`, and to any prompt that is still queued.
    pub(super) fn chat(&self, session_id: &str, from: Option<MessageId>) -> Result<Chat> {
        let session = self.session(session_id)?;
        if let Ok(project) = self.project(&session.project_id) {
            self.warm_shell(&project);
        }
        let waiting = self.database.waiting_messages(session_id)?;
        let queued = waiting.iter().find(|message| message.queued_prompt().is_some());
        let from = from.into_iter().chain(queued.map(|message| message.id)).min();
        Ok(Chat {
            page: self.entry_page(session_id, None, from)?,
            agent: self.agent_state(session_id)?,
            chips: self.chips(&session)?,
            session,
        })
    }

    pub fn earlier_entries(&self, session_id: &str, before: MessageId) -> Result<EntryPage> {
        self.entry_page(session_id, Some(before), None)
    }

    fn entry_page(
        &self,
        session_id: &str,
        before: Option<MessageId>,
        from: Option<MessageId>,
    ) -> Result<EntryPage> {
        let stored = self.messages(
            session_id,
            before,
            Some(if from.is_some() { limits::PAGE_ITEMS } else { PAGE_ENTRIES }),
        )?;
        let (mut page, mut bytes) =
            (EntryPage { entries: Vec::new(), has_earlier: stored.next.is_some() }, 0);
        for message in stored.messages.into_iter().rev() {
            let is_full = page.entries.len() >= PAGE_ENTRIES as usize
                || (bytes > PAGE_BYTES && page.entries.len() >= 5);
            if is_full && from.is_none_or(|from| message.id < from) {
                page.has_earlier = true;
                break;
            }
            let entry = self.entry(message)?;
            bytes += serde_json::to_vec(&entry).map_or(0, |json| json.len());
            page.entries.push(entry);
        }
        page.entries.reverse();
        Ok(page)
    }

    pub(super) fn entry(&self, message: Message) -> Result<Entry> {
        let (html, has_more) = match &message.body {
            Body::Assistant { content } | Body::Thought { content } => {
                (markdown::to_html(content.text()), false)
            }
            Body::QuickActionRun(run) => output::preview(self.card_output(run)?),
            _ => (String::new(), false),
        };
        Ok(Entry { message, html, has_more })
    }

    /// A card for a run that may have none in a transcript.
    pub fn run_entry(&self, run_id: &str) -> Result<Entry> {
        let run = self.run(run_id)?;
        self.entry(Message { id: 0, timestamp: run.started_at, body: Body::QuickActionRun(run.into()) })
    }

    pub(super) fn card_output(&self, run: &Run) -> Result<Vec<Chunk>> {
        match self.live_run(&run.run_id) {
            Some(live) => Ok(live.log.lock().card()),
            None => Ok(Reader::of_frames(&self.database.card(&run.run_id)?, Cursor::default()).collect()),
        }
    }

    /// A long-running command shows on its chip in every session of the project, others in their own.
    pub(super) fn chips(&self, session: &Session) -> Result<Vec<ChipState>> {
        if self.minimal_ui {
            return Ok(Vec::new());
        }
        let shows = |run: &Run| {
            run.session_id.as_ref() == Some(&session.session_id)
                || (run.long_running && run.project_id == session.project_id)
        };
        let mut running = self.runs_under_way();
        running.retain(|live| shows(&live.began) && !live.began.in_worktree);
        running.sort_by_key(|live| live.began.session_id.as_ref() != Some(&session.session_id));
        let (listing, mut chips) = (self.actions.get(), Vec::new());
        for (place, action) in
            listing.items.iter().filter(|action| action.is_offered_in(&session.project_id)).enumerate()
        {
            let running = running
                .iter()
                .find(|live| live.began.action_id == action.id)
                .map(|live| live.began.run_id.clone());
            if action.command().is_some() && (place < limits::TOOLBAR_CHIPS || running.is_some()) {
                let last = self
                    .database
                    .outcomes(&action.id, &session.project_id, 1)?
                    .pop()
                    .map(|(status, _)| status);
                let url = running.as_ref().and_then(|id| self.run(id).ok()?.url);
                chips.push(ChipState { action_id: action.id.clone(), running, url, last });
            }
        }
        Ok(chips)
    }
}
