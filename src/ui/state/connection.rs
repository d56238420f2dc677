use leptos::prelude::*;
use leptos_use_interval_fn::use_interval_fn;

const TICK_MS: u64 = 500;

/// When to ask the server again.
#[derive(Clone, Copy)]
pub struct Connection {
    pub is_online: RwSignal<bool>,
    /// Some run has begun or ended.
    pub runs_changed: Trigger,
    /// Twice a second.
    pub tick: Trigger,
}

impl Connection {
    pub(super) fn new() -> Self {
        let tick = Trigger::new();
        use_interval_fn(move || tick.notify(), TICK_MS);
        Self {
            is_online: RwSignal::new(true),
            runs_changed: Trigger::new(),
            tick,
        }
    }

    /// Loads a resource again at each tick, and when a run ends, for as long as `is_live` holds.
    ///
    /// Its own fetcher cannot do this: a resource never lets go of a signal that it has once read.
    pub fn poll_while<T: 'static>(self, is_live: Memo<bool>, resource: LocalResource<T>) {
        Effect::new(move |was_live: Option<bool>| {
            if is_live.get() {
                self.tick.track();
                self.runs_changed.track();
                if was_live == Some(true) {
                    resource.refetch();
                }
            }
            is_live.get()
        });
    }
}
