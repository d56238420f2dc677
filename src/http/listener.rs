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

use crate::{backend::logging::OrLog, model::limits};

/// Also how long a connection may stay idle between requests.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
/// How long a connection has to show a key, before it must make room for one that waits. With
/// longer, strangers that connect again at once would fill the kernel's queue.
const TIME_TO_SHOW_KEY: Duration = Duration::from_millis(50);
const QUEUED_CONNECTIONS: i32 = 4096;

/// What is known of one connection. Each of its requests carries it.
pub struct Client {
    keyless_since: Mutex<Option<Instant>>,
    given_up: CancellationToken,
}

impl Client {
    pub fn note_request(&self, has_key: bool) {
        let mut since = self.keyless_since.lock();
        *since = (!has_key).then(|| since.unwrap_or_else(Instant::now));
    }
}

/// Past the limit, new connections wait in the kernel's queue, and running commands keep their
/// descriptors.
pub async fn serve(mut listener: TcpListener, router: Router) {
    rustix::net::listen(&listener, QUEUED_CONNECTIONS)
        .or_log("the queue of connections was not made longer");
    let room = Arc::new(Semaphore::new(limits::CONNECTIONS));
    let mut clients = Vec::<Weak<Client>>::new();
    loop {
        let (stream, _) = Listener::accept(&mut listener).await;
        clients.retain(|client| client.strong_count() > 0);
        let permit = loop {
            if room.available_permits() == 0 {
                make_room(&clients);
            }
            if let Ok(permit) =
                timeout(TIME_TO_SHOW_KEY / 10, Arc::clone(&room).acquire_owned()).await
            {
                break permit;
            }
        };
        let client = Arc::new(Client {
            keyless_since: Some(Instant::now()).into(),
            given_up: CancellationToken::new(),
        });
        clients.push(Arc::downgrade(&client));
        stream
            .set_nodelay(true)
            .or_log("a connection keeps its delay");
        let router = TowerToHyperService::new(router.clone());
        tokio::spawn(async move {
            let service = service_fn(|mut request: Request<Incoming>| {
                request.extensions_mut().insert(Arc::clone(&client));
                router.call(request)
            });
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new())
                .header_read_timeout(HEADER_TIMEOUT);
            let connection = http
                .serve_connection(TokioIo::new(stream), service)
                .with_upgrades();
            if let Some(Err(error)) = client.given_up.run_until_cancelled(connection).await {
                tracing::debug!(%error, "a connection was lost");
            }
            drop(permit);
        });
    }
}

/// Closes the connection that has gone longest without a key.
fn make_room(clients: &[Weak<Client>]) {
    let open = clients
        .iter()
        .filter_map(Weak::upgrade)
        .filter(|client| !client.given_up.is_cancelled());
    let keyless = open.filter_map(|client| {
        let since = (*client.keyless_since.lock())?;
        (since.elapsed() > TIME_TO_SHOW_KEY).then_some((since, client))
    });
    if let Some((_, client)) = keyless.min_by_key(|(since, _)| *since) {
        client.given_up.cancel();
    }
}
