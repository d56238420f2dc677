//! One open page's supply of events.
//!
//! The other parts only announce what has changed. A feed reads the present state when its page is
//! ready for more, so a slow page skips states, costs no memory, and never holds up a run.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::sync::{
    OwnedSemaphorePermit,
    broadcast::{Receiver, error::TryRecvError},
};

use super::{
    changes::{Change, Changes},
    views::Views,
};
use crate::model::{
    error::Result,
    live::{Event, Watch},
    message::Body,
    session::Session,
};

const HEARTBEAT: Duration = Duration::from_secs(10);
const EVERYTHING: [Change; 3] = [Change::Workspace, Change::Toolbox, Change::Runs];

pub struct Feed {
    views: Arc<Views>,
    changes: Receiver<Change>,
    watch: Watch,
    session: Option<Session>,
    due: Vec<Change>,
    /// The page needs the whole session: it has just asked for it, or has missed changes.
    is_behind: bool,
    /// When it last had the shell of its project made ready.
    prepared: Instant,
    _permit: OwnedSemaphorePermit,
}

impl Feed {
    pub(super) fn new(views: Arc<Views>, changes: &Changes) -> Result<Self> {
        Ok(Self {
            _permit: changes.admit_client()?,
            views,
            changes: changes.subscribe(),
            watch: Watch::default(),
            session: None,
            due: EVERYTHING.into(),
            is_behind: false,
            prepared: Instant::now(),
        })
    }

    pub fn watch(&mut self, watch: Watch) {
        self.watch = watch;
        self.session = None;
        self.is_behind = true;
    }

    /// Waits until there is something to send, or it is time for a heartbeat. Cancel-safe.
    pub async fn wait(&mut self) {
        let news = async {
            while self.due.is_empty() && !self.is_behind {
                let change = self.changes.recv().await;
                self.note(change.ok());
            }
        };
        _ = tokio::time::timeout(HEARTBEAT, news).await;
    }

    /// `None` stands for changes that were missed.
    fn note(&mut self, change: Option<Change>) {
        match change {
            Some(Change::Message(id, _) | Change::Agent(id))
                if self.watch.session_id.as_ref() != Some(&id) => {}
            Some(Change::Models) => self
                .due
                .extend(self.watch.session_id.clone().map(Change::Agent)),
            Some(Change::Folder(folder)) if !self.shows_folder(&folder) => {}
            Some(change) if self.due.contains(&change) => {}
            Some(change) => self.due.push(change),
            None => {
                self.due = EVERYTHING.into();
                self.is_behind = true;
            }
        }
    }

    fn shows_folder(&self, folder: &str) -> bool {
        let project = self
            .session
            .as_ref()
            .and_then(|session| self.views.projects.find_listed(&session.project_id));
        project.is_some_and(|project| project.path == folder)
    }

    pub fn take(&mut self) -> Result<Vec<Event>> {
        loop {
            match self.changes.try_recv() {
                Err(TryRecvError::Empty | TryRecvError::Closed) => break,
                change => self.note(change.ok()),
            }
        }
        let views = &self.views;
        let due = std::mem::take(&mut self.due);
        let is_behind = std::mem::take(&mut self.is_behind);
        let mut events = Vec::new();
        if let Some(id) = self
            .watch
            .session_id
            .as_ref()
            .filter(|_| is_behind || due.contains(&Change::Workspace))
        {
            self.session = views.sessions.find(id)?;
            match &self.session {
                None => events.push(Event::ChatGone(id.clone())),
                Some(session) if is_behind => events.push(Event::Chat(
                    views.chat(session.clone(), self.watch.from)?.into(),
                )),
                Some(_) => {}
            }
        }
        for change in &due {
            match change {
                Change::Workspace => events.push(Event::Workspace(views.workspace()?)),
                Change::Toolbox => events.push(Event::Toolbox(views.toolbox())),
                Change::Runs => {
                    events.extend(views.access.allows_commands().then_some(Event::RunsChanged))
                }
                Change::Verdict(session_id, id) => {
                    if let Some(Body::Verdict(verdict)) = views
                        .find_message(session_id, *id)?
                        .map(|message| message.body)
                    {
                        events.push(Event::Verdict(session_id.clone(), verdict.headline()));
                    }
                }
                Change::Models | Change::Folder(_) => {}
                Change::Message(..) | Change::Agent(_) if is_behind || self.session.is_none() => {}
                Change::Agent(session_id) => {
                    events.extend(views.agent_state(session_id).map(Event::Agent))
                }
                Change::Message(session_id, id) => {
                    events.push(match views.find_message(session_id, *id)? {
                        Some(message) => Event::Entry(views.entry(session_id, message)?.into()),
                        None => Event::EntryGone(*id),
                    })
                }
            }
        }
        if let Some(session) = &self.session {
            let is_folder_due = due.iter().any(|change| matches!(change, Change::Folder(_)));
            if is_folder_due || due.contains(&Change::Runs) || due.contains(&Change::Toolbox) {
                events.push(Event::Chips(views.chips(session)?));
            }
            let is_time = self.prepared.elapsed() >= HEARTBEAT;
            if is_time {
                views.prepare_for_runs(&session.project_id);
                self.prepared = Instant::now();
            }
            if is_time || is_folder_due {
                events.push(Event::Checkout(views.checkout(&session.project_id)));
            }
        }
        events.extend(events.is_empty().then_some(Event::Heartbeat));
        Ok(events)
    }
}
