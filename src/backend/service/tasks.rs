//! The tasks of runs and agents, which the server waits for when it stops.

use std::time::Duration;

use tokio::task::JoinHandle;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    backend::logging::OrLog,
    model::error::{Code, Error},
};

const TIME_TO_CLOSE: Duration = Duration::from_secs(4);

#[derive(Clone, Default)]
pub struct Tasks {
    tracker: TaskTracker,
    /// Cancelled when the server stops. Each task then ends its work, and records that.
    pub closing: CancellationToken,
}

impl Tasks {
    pub fn spawn<T: Send + 'static>(
        &self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<T> {
        self.tracker.spawn(task)
    }

    pub async fn close(&self) {
        self.closing.cancel();
        self.tracker.close();
        tokio::time::timeout(TIME_TO_CLOSE, self.tracker.wait())
            .await
            .or_log("a run or an agent did not end in time");
    }
}

pub fn shutting_down() -> Error {
    Code::Unavailable.because("The server is shutting down.")
}
