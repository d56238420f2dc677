//! Taking a lock whose holder may be waiting for the disk.

use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

pub trait Acquire<T> {
    /// As `lock`, but a long wait does not keep one of the runtime's few workers.
    fn acquire(&self) -> MutexGuard<'_, T>;
}

impl<T> Acquire<T> for Mutex<T> {
    fn acquire(&self) -> MutexGuard<'_, T> {
        let soon = self.try_lock_for(Duration::from_millis(2));
        soon.unwrap_or_else(|| tokio::task::block_in_place(|| self.lock()))
    }
}
