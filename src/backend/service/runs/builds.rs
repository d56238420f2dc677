//! Keeps the errors of a watcher or a dev server at those of its latest build.

use std::{sync::Arc, time::Duration};

use tokio::{
    task::block_in_place,
    time::{Instant, sleep},
};

use super::{
    LiveRun, Runs,
    findings::{ERRORS_ON_CARD, setting_of, with_lines},
};
use crate::{
    backend::{
        digest,
        logging::OrLog,
        output::{Cursor, Indexer},
    },
    model::log::Diagnostic,
};

const PAUSE: Duration = Duration::from_millis(200);
/// However much it prints, following it takes no more than a part of the time.
const REST_FACTOR: u32 = 10;

impl Runs {
    pub(super) async fn follow_builds(self: Arc<Self>, live: Arc<LiveRun>) {
        let follow = async {
            let mut progress = live.progress.subscribe();
            progress.mark_changed();
            let (mut indexer, mut cursor) = (Indexer::default(), Cursor::default());
            let mut pause = PAUSE;
            while progress.changed().await.is_ok() {
                sleep(pause).await;
                progress.mark_unchanged();
                let began = Instant::now();
                let errors = block_in_place(|| look(&live, &mut indexer, &mut cursor));
                pause = PAUSE.max(began.elapsed() * REST_FACTOR);
                if let Some(errors) = errors.filter(|errors| *errors != *live.errors.lock()) {
                    *live.errors.lock() = errors;
                    self.announce_run(&live);
                }
            }
        };
        tokio::select! {
            biased;
            _ = live.ended() => {}
            () = follow => {}
        }
    }
}

/// `None` if the latest lines tell of no build.
fn look(live: &LiveRun, indexer: &mut Indexer, cursor: &mut Cursor) -> Option<Vec<Diagnostic>> {
    let id = &live.began.run_id;
    let mut log = live
        .read(*cursor)
        .or_log_for(id, "a run's builds were not followed")?;
    for chunk in log.by_ref() {
        indexer.read([chunk]);
        indexer.keep_end();
    }
    *cursor = log.cursor;
    let index = indexer.fork().finish([]);
    let errors = with_lines(&index, |lines| {
        digest::latest_build(lines, setting_of(&live.began))
    });
    let mut errors = errors.ok()??;
    errors.truncate(ERRORS_ON_CARD);
    errors
        .iter_mut()
        .for_each(|error| error.line += index.lines_before());
    Some(errors)
}
