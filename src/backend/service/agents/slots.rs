//! The limit on how many agents run at once.

use std::{pin::pin, time::Duration};

use parking_lot::{Mutex, MutexGuard};
use tokio::{
    sync::{Notify, Semaphore, SemaphorePermit, oneshot},
    time::{sleep, timeout},
};

use crate::model::limits;

const ASK_AGAIN_AFTER: Duration = Duration::from_secs(4);

/// What is lost if an idle agent gives up its slot, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Loss {
    /// It was started ahead, and has had no prompt.
    Nothing,
    TimeToStart,
    BackgroundWork,
}

pub(super) struct Slots {
    free: Semaphore,
    /// The longest idle first. One whose receiver is gone is at work again.
    idle: Mutex<Vec<(Loss, oneshot::Sender<()>)>>,
    newly_idle: Notify,
}

impl Slots {
    pub fn new() -> Self {
        Self {
            free: Semaphore::new(limits::AGENTS_AT_ONCE),
            idle: Mutex::default(),
            newly_idle: Notify::new(),
        }
    }

    pub fn has_free(&self) -> bool {
        self.free.available_permits() > 0
    }

    /// Waits for room for one more agent, and asks idle ones to make it.
    pub async fn take(&self) -> SemaphorePermit<'_> {
        let mut acquired = pin!(self.free.acquire());
        loop {
            let is_coming = self.make_room(Loss::BackgroundWork);
            tokio::select! {
                Ok(slot) = &mut acquired => return slot,
                () = self.newly_idle.notified(), if !is_coming => {}
                () = sleep(ASK_AGAIN_AFTER) => {}
            }
        }
    }

    /// As `take`, if that costs nobody anything.
    pub async fn take_spare(&self) -> Option<SemaphorePermit<'_>> {
        self.make_room(Loss::Nothing).then_some(())?;
        timeout(ASK_AGAIN_AFTER, self.free.acquire())
            .await
            .ok()?
            .ok()
    }

    fn still_idle(&self) -> MutexGuard<'_, Vec<(Loss, oneshot::Sender<()>)>> {
        let mut idle = self.idle.lock();
        idle.retain(|(_, asked)| !asked.is_closed());
        idle
    }

    /// Says whether there is room, or soon will be.
    fn make_room(&self, at_most: Loss) -> bool {
        let mut idle = self.still_idle();
        let least = idle
            .iter()
            .map(|(loss, _)| *loss)
            .min()
            .filter(|least| *least <= at_most);
        let first = idle.iter().position(|(loss, _)| Some(*loss) == least);
        self.has_free() || first.is_some_and(|index| idle.remove(index).1.send(()).is_ok())
    }

    /// Resolves when this idle agent should give up its slot.
    pub async fn wanted(&self, loss: Loss) {
        let (ask, asked) = oneshot::channel();
        self.still_idle().push((loss, ask));
        self.newly_idle.notify_one();
        _ = asked.await;
    }
}
