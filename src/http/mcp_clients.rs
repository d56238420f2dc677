//! Keeps count of the MCP sessions over HTTP, and notices when a client has gone without a word.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    body::Body,
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use futures::StreamExt;
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::{
    SessionId, SessionManager, session::local::LocalSessionManager,
};
use tokio_util::sync::CancellationToken;

use super::extract::header_text;
use crate::{
    backend::{logging::OrLog, service::Caller},
    model::{
        error::{Code, Result},
        limits,
    },
};

const SESSION_HEADER: &str = "mcp-session-id";
/// At the limit, a session with no request or stream for this long makes room for a new one.
const QUIET: Duration = Duration::from_mins(1);

pub struct Clients {
    sessions: Arc<LocalSessionManager>,
    uses: Mutex<HashMap<SessionId, Use>>,
}

struct Use {
    is_attached: bool,
    latest: Instant,
    /// Shared with each request and stream that is open.
    open: Arc<()>,
}

/// Cancelled when the connection that a request came on has closed.
#[derive(Clone)]
pub struct Gone(pub CancellationToken);

impl Clients {
    pub fn new(sessions: Arc<LocalSessionManager>) -> Arc<Self> {
        Arc::new(Self {
            sessions,
            uses: Mutex::default(),
        })
    }

    fn touch(&self, id: &str) -> Option<Arc<()>> {
        let mut uses = self.uses.lock();
        let session = uses.get_mut(id)?;
        session.latest = Instant::now();
        Some(Arc::clone(&session.open))
    }

    /// Attached agents are counted apart and never refused, so no other client can lock them out.
    async fn make_room(&self, is_attached: bool) -> Result<()> {
        let quietest = {
            let sessions = self.sessions.sessions.read().await;
            let mut uses = self.uses.lock();
            uses.retain(|id, _| sessions.contains_key(id));
            let peers = uses
                .iter()
                .filter(|(_, used)| used.is_attached == is_attached);
            if peers.clone().count() < limits::MCP_SESSIONS {
                return Ok(());
            }
            let is_quiet =
                |used: &Use| Arc::strong_count(&used.open) == 1 && used.latest.elapsed() > QUIET;
            let closable = peers.filter(|(_, used)| is_attached || is_quiet(used));
            closable
                .min_by_key(|(_, used)| (!is_quiet(used), used.latest))
                .map(|(id, _)| id.clone())
        };
        let id = quietest.ok_or_else(|| {
            Code::TooManyClients.because(format!(
                "{} MCP sessions are already open.",
                limits::MCP_SESSIONS
            ))
        })?;
        self.sessions
            .close_session(&id)
            .await
            .or_log("an MCP session was not closed");
        Ok(())
    }
}

pub async fn track(
    State(clients): State<Arc<Clients>>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let is_attached = request.extensions().get::<Caller>().is_some();
    let known = header_text(request.headers(), SESSION_HEADER).map(|id| clients.touch(id));
    if known.is_none() {
        clients.make_room(is_attached).await?;
    }
    let gone = CancellationToken::new();
    request.extensions_mut().insert(Gone(gone.clone()));
    let while_open = (gone.drop_guard(), known);

    let response = next.run(request).await;
    if let Some(id) = header_text(response.headers(), SESSION_HEADER) {
        let used = Use {
            is_attached,
            latest: Instant::now(),
            open: Arc::default(),
        };
        clients.uses.lock().entry(id.into()).or_insert(used);
    }
    if header_text(response.headers(), "content-type") != Some("text/event-stream") {
        return Ok(response);
    }
    // The stream owns them, and is dropped when its connection closes.
    Ok(response.map(|body| {
        Body::from_stream(body.into_data_stream().inspect(move |_| {
            let _kept = &while_open;
        }))
    }))
}
