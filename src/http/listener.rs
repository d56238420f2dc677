//! Accepts connections, within a limit, and drops those that say nothing.

use std::{sync::Arc, time::Duration};

use axum::{Router, serve::Listener};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{net::TcpListener, sync::Semaphore};

use crate::model::limits;

/// Also how long a connection may stay idle between requests.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);

/// Past the limit, new connections wait in the kernel's queue, and running commands keep their descriptors.
pub async fn serve(mut listener: TcpListener, router: Router) {
    let room = Arc::new(Semaphore::new(limits::CONNECTIONS));
    while let Ok(seat) = Arc::clone(&room).acquire_owned().await {
        let (stream, _) = Listener::accept(&mut listener).await;
        let _ = stream.set_nodelay(true);
        let service = TowerToHyperService::new(router.clone());
        tokio::spawn(async move {
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
            let _ = http.serve_connection(TokioIo::new(stream), service).with_upgrades().await;
            drop(seat);
        });
    }
}
