//! How a part tells those above it that something has happened.

use std::sync::Arc;

use parking_lot::Mutex;

pub struct Listeners<T: ?Sized>(Mutex<Vec<Arc<T>>>);

impl<T: ?Sized> Default for Listeners<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: ?Sized> Listeners<T> {
    pub fn add(&self, listener: Arc<T>) {
        self.0.lock().push(listener);
    }

    /// A copy, so that no lock is held while they run.
    pub fn all(&self) -> Vec<Arc<T>> {
        self.0.lock().clone()
    }
}
