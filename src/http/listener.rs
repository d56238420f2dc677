//! Accepts connections, within a limit, and drops those that say nothing or have no key.

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use axum::{Router, extract::Request, serve::Listener};
use hyper::{
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use parking_lot::Mutex;
use tokio::{net::TcpListener, sync::Semaphore, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::model::limits;

/// Also how long a connection may stay idle between requests.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
/// How long a connection has to show a key, before it must make room for one that waits. With longer,
/// strangers that connect again at once would fill the kernel's queue.
const TIME_TO_SHOW_KEY: Duration = Duration::from_millis(50);
const QUEUED_CONNECTIONS: i32 = 4096;

/// One connection's place. Each of its requests carries it.
pub struct Seat {
    keyless_since: Mutex<Option<Instant>>,
    given_up: CancellationToken,
}

impl Seat {
    pub fn note_request(&self, has_key: bool) {
        let mut since = self.keyless_since.lock();
        *since = (!has_key).then(|| since.unwrap_or_else(Instant::now));
    }
}

/// Past the limit, new connections wait in the kernel's queue, and running commands keep their descriptors.
pub async fn serve(mut listener: TcpListener, router: Router) {
    let _ = rustix::net::listen(&listener, QUEUED_CONNECTIONS);
    let (room, mut seats) = (Arc::new(Semaphore::new(limits::CONNECTIONS)), Vec::<Weak<Seat>>::new());
    loop {
        let (stream, _) = Listener::accept(&mut listener).await;
        seats.retain(|seat| seat.strong_count() > 0);
        let permit = loop {
            if room.available_permits() == 0 {
                make_room(&seats);
            }
            if let Ok(permit) = timeout(TIME_TO_SHOW_KEY / 10, Arc::clone(&room).acquire_owned()).await {
                break permit;
            }
        };
        let seat =
            Arc::new(Seat { keyless_since: Some(Instant::now()).into(), given_up: CancellationToken::new() });
        seats.push(Arc::downgrade(&seat));
        let _ = stream.set_nodelay(true);
        let router = TowerToHyperService::new(router.clone());
        tokio::spawn(async move {
            let service = service_fn(|mut request: Request<Incoming>| {
                request.extensions_mut().insert(Arc::clone(&seat));
                router.call(request)
            });
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
            let connection = http.serve_connection(TokioIo::new(stream), service).with_upgrades();
            seat.given_up.run_until_cancelled(connection).await;
            drop(permit);
        });
    }
}

/// Closes the connection that has gone longest without a key.
fn make_room(seats: &[Weak<Seat>]) {
    let open = seats.iter().filter_map(Weak::upgrade).filter(|seat| !seat.given_up.is_cancelled());
    let keyless = open.filter_map(|seat| {
        let since = (*seat.keyless_since.lock())?;
        (since.elapsed() > TIME_TO_SHOW_KEY).then_some((since, seat))
    });
    if let Some((_, seat)) = keyless.min_by_key(|(since, _)| *since) {
        seat.given_up.cancel();
    }
}
