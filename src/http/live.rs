//! The WebSocket that keeps an open page current.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    extract::{
        State, WebSocketUpgrade,
        ws::{Message, WebSocket},
    },
    response::Response,
};

use super::assets;
use crate::{
    backend::service::{Feed, Service},
    model::{error::Result, live::Event},
};

/// A page that takes nothing for this long is dropped. It catches up when it connects again.
const STALLED: Duration = Duration::from_secs(30);

pub async fn connect(
    State(service): State<Arc<Service>>,
    upgrade: WebSocketUpgrade,
) -> Result<Response> {
    let feed = service.feed()?;
    let upgrade = upgrade
        .read_buffer_size(1024)
        .max_message_size(4096)
        .max_frame_size(4096);
    Ok(upgrade.on_upgrade(async |socket| {
        if let Err(error) = supply(socket, feed).await {
            tracing::debug!(%error, "a page's socket was lost");
        }
    }))
}

async fn supply(mut socket: WebSocket, mut feed: Feed) -> anyhow::Result<()> {
    socket
        .send(Message::text(serde_json::to_string(&[Event::Hello {
            build: assets::BUILD.into(),
        }])?))
        .await?;
    loop {
        tokio::select! {
            message = socket.recv() => match message.transpose()? {
                Some(Message::Text(watch)) => feed.watch(serde_json::from_str(&watch)?),
                Some(Message::Close(_)) | None => return Ok(()),
                Some(_) => continue,
            },
            () = feed.wait() => {}
        }
        let started = Instant::now();
        let events = serde_json::to_string(&feed.take()?)?;
        // The more an update costs the server or the browser, the longer changes gather for the
        // next.
        let pause = started.elapsed() * 4 + Duration::from_micros(events.len().min(500_000) as u64);
        tokio::time::timeout(STALLED, socket.send(Message::text(events))).await??;
        if pause > Duration::from_millis(4) {
            tokio::time::sleep(pause.min(Duration::from_millis(500))).await;
        }
    }
}
