//! Keeps a running server's links up to date.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::{LiveRun, Runs};
use crate::{
    backend::{
        logging::OrLog,
        output::{Address, AddressFinder},
        runner::sockets::{self, Port},
    },
    model::link::Link,
};

const PAUSE: Duration = Duration::from_millis(100);
/// A server may print its address before it listens there. Its ports are looked at after twice the
/// wait each time, up to this.
const LONGEST_WAIT: Duration = Duration::from_mins(1);

impl Runs {
    pub(super) async fn keep_links(&self, live: &LiveRun) -> ! {
        let id = &live.began.run_id;
        let mut progress = live.progress.subscribe();
        let mut finder = AddressFinder::default();
        let mut addresses = Vec::new();
        let mut shown = Vec::new();
        let mut found_at = Instant::now();
        let mut look_after = None;
        while live.began.may_never_end() && (!finder.is_done() || look_after.is_some()) {
            sleep(PAUSE).await;
            progress.mark_unchanged();
            let log = (!finder.is_done()).then(|| live.read(finder.cursor));
            let log = log.and_then(|log| log.or_log_for(id, "a run's address was not looked for"));
            let found = log.map(|log| log.scan_with(|log| finder.read(log)));
            if let Some(found) = found.filter(|found| *found != addresses) {
                addresses = found;
                found_at = Instant::now();
                look_after = Some(Duration::ZERO);
            }
            if let Some(waited) = look_after.filter(|&wait| found_at.elapsed() >= wait) {
                let ports = sockets::ports(&id.into()).await;
                let is_found = addresses
                    .iter()
                    .any(|address| port_has(&ports, address, |port| port.is_own));
                look_after = Some((2 * waited).max(2 * PAUSE))
                    .filter(|&wait| !is_found && wait <= LONGEST_WAIT);
                let links = links_of(&addresses, &ports);
                if links != std::mem::replace(&mut shown, links.clone()) {
                    self.show_links(live, links);
                }
            }
            let patience = look_after.map_or(Duration::MAX, |wait| {
                wait.saturating_sub(found_at.elapsed())
            });
            _ = timeout(patience, progress.changed()).await;
        }
        std::future::pending().await
    }

    fn show_links(&self, live: &LiveRun, links: Vec<Link>) {
        let id = &live.began.run_id;
        let saved = self.update(id, |stored| {
            stored.run.url = links.first().map(|link| link.url.clone());
            stored.run.links = links;
        });
        saved.or_log_for(id, "a run's address was not saved");
        self.announce_run(live);
    }
}

fn port_has(ports: &[Port], address: &Address, quality: fn(&Port) -> bool) -> bool {
    ports
        .iter()
        .any(|port| port.number == address.port && quality(port))
}

/// Those that the run itself serves come first.
fn links_of(addresses: &[Address], ports: &[Port]) -> Vec<Link> {
    let mut addresses: Vec<_> = addresses.iter().collect();
    addresses.sort_by_key(|address| !port_has(ports, address, |port| port.is_own));
    let link = |address: &Address| Link {
        url: address.url.clone(),
        is_open_to_all: port_has(ports, address, |port| port.is_open_to_all),
    };
    addresses.into_iter().map(link).collect()
}
