//! The limit on how many agents run at once.

use std::{pin::pin, time::Duration};

use tokio::{
    sync::{Notify, Semaphore, SemaphorePermit},
    time::timeout,
};

use crate::model::limits;

const ASK_AGAIN_AFTER: Duration = Duration::from_secs(4);

pub(super) struct Slots {
    free: Semaphore,
    wanted: Notify,
}

impl Slots {
    pub fn new() -> Self {
        Self {
            free: Semaphore::new(limits::AGENTS_AT_ONCE),
            wanted: Notify::new(),
        }
    }

    pub fn has_free(&self) -> bool {
        self.free.available_permits() > 0
    }

    /// Waits for room for one more agent, and asks idle ones to make it.
    pub async fn take(&self) -> SemaphorePermit<'_> {
        let mut acquired = pin!(self.free.acquire());
        loop {
            if !self.has_free() {
                self.wanted.notify_one();
            }
            if let Ok(Ok(slot)) = timeout(ASK_AGAIN_AFTER, &mut acquired).await {
                return slot;
            }
        }
    }

    /// Resolves when an idle agent should give up its slot.
    pub async fn wanted(&self) {
        self.wanted.notified().await;
    }
}
