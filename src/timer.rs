//! Waiting, in the browser.

use std::time::Duration;

use futures::channel::oneshot;
use leptos::prelude::set_timeout;

pub async fn sleep(duration: Duration) {
    let (wake, woken) = oneshot::channel();
    set_timeout(move || _ = wake.send(()), duration);
    let _ = woken.await;
}
