//! One open page's supply of events.
//!
//! The service only announces what has changed. A feed reads the present state when its page is ready
//! for more, so a slow page skips states, costs no memory, and never holds up a run.

use std::{sync::Arc, time::Duration};

use tokio::sync::{
    OwnedSemaphorePermit,
    broadcast::{Receiver, error::TryRecvError},
};

use super::{Change, Service};
use crate::model::{
    error::{Code, Result},
    live::{Event, Watch},
    session::Session,
};

const HEARTBEAT: Duration = Duration::from_secs(10);

pub struct Feed {
    service: Arc<Service>,
    changes: Receiver<Change>,
    watch: Watch,
    session: Option<Session>,
    due: Vec<Change>,
    /// The page needs the whole session: it has just asked for it, or has missed changes.
    is_behind: bool,
    _seat: OwnedSemaphorePermit,
}

impl Service {
    pub fn feed(self: &Arc<Self>) -> Result<Feed> {
        Ok(Feed {
            _seat: self.live_client()?,
            service: Arc::clone(self),
            changes: self.changes.subscribe(),
            watch: Watch::default(),
            session: None,
            due: vec![Change::Workspace, Change::Toolbox, Change::Runs],
            is_behind: false,
        })
    }

    /// Resolves at the next change to the actions.
    pub async fn toolbox_changed(&self) {
        let mut changes = self.changes.subscribe();
        while changes.recv().await.is_ok_and(|change| change != Change::Toolbox) {}
    }
}

impl Feed {
    pub fn watch(&mut self, watch: Watch) {
        (self.watch, self.session, self.is_behind) = (watch, None, true);
    }

    /// Waits until there is something to send, or it is time for a heartbeat. Cancel-safe.
    pub async fn wait(&mut self) {
        let news = async {
            while self.due.is_empty() && !self.is_behind {
                let change = self.changes.recv().await;
                self.note(change.ok());
            }
        };
        let _ = tokio::time::timeout(HEARTBEAT, news).await;
    }

    /// `None` stands for changes that were missed.
    fn note(&mut self, change: Option<Change>) {
        match change {
            Some(Change::Message(id, _) | Change::Agent(id))
                if self.watch.session_id.as_deref() != Some(&*id) => {}
            Some(change) if self.due.contains(&change) => {}
            Some(change) => self.due.push(change),
            None => {
                (self.due, self.is_behind) = (vec![Change::Workspace, Change::Toolbox, Change::Runs], true)
            }
        }
    }

    pub fn take(&mut self) -> Result<Vec<Event>> {
        loop {
            match self.changes.try_recv() {
                Err(TryRecvError::Empty | TryRecvError::Closed) => break,
                change => self.note(change.ok()),
            }
        }
        let (service, mut events) = (Arc::clone(&self.service), Vec::new());
        let due = std::mem::take(&mut self.due);
        let is_behind = std::mem::take(&mut self.is_behind);
        if let Some(id) =
            self.watch.session_id.clone().filter(|_| is_behind || due.contains(&Change::Workspace))
        {
            self.session = service.find_session(&id)?;
            match &self.session {
                None => events.push(Event::ChatGone(id)),
                Some(_) if is_behind => events.push(Event::Chat(service.chat(&id, self.watch.from)?.into())),
                Some(_) => {}
            }
        }
        for change in &due {
            match change {
                Change::Workspace => events.push(Event::Workspace(service.workspace()?)),
                Change::Toolbox => events.push(Event::Toolbox(service.toolbox())),
                Change::Runs => events.extend((!service.minimal_ui).then_some(Event::RunsChanged)),
                Change::Message(..) | Change::Agent(_) if is_behind || self.session.is_none() => {}
                Change::Agent(session_id) => events.extend(service.agent_state(session_id).map(Event::Agent)),
                Change::Message(session_id, id) => events.push(match service.message(session_id, *id) {
                    Err(error) if error.code == Code::MessageNotFound => Event::EntryGone(*id),
                    message => Event::Entry(service.entry(message?)?.into()),
                }),
            }
        }
        if let Some(session) =
            self.session.as_ref().filter(|_| due.contains(&Change::Runs) || due.contains(&Change::Toolbox))
        {
            events.push(Event::Chips(service.chips(session)?));
        }
        events.extend(events.is_empty().then_some(Event::Heartbeat));
        Ok(events)
    }
}
