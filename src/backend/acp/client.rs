//! Our side of the conversation: orders become requests, and what the agent sends becomes events.

use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::v1::schema::{
    AuthMethod, CancelNotification, PromptRequest, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, SelectedPermissionOutcome, SessionId,
    SessionNotification, StopReason,
};
use agent_client_protocol::v1::{Dispatch, Responder};
use agent_client_protocol::{
    Channel, Client, Error, Handled, Result, on_receive_dispatch, on_receive_notification,
    on_receive_request,
};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::TaskTracker;

use super::handshake::{self, Connection, Setup};
use super::updates::Updates;
use super::{Ending, Event, Fault, Order, wording};

const TIME_TO_CANCEL: Duration = Duration::from_millis(500);

/// Returns `Ok` once the [`super::Agent`] is closed.
pub async fn run(
    channel: Channel,
    setup: Setup,
    orders: mpsc::UnboundedReceiver<Order>,
    events: mpsc::Sender<Event>,
) -> Result<(), Fault> {
    let reporter = Reporter {
        updates: Arc::default(),
        events,
    };
    let for_updates = reporter.clone();
    let for_permissions = reporter.clone();
    Client
        .v1()
        .on_receive_notification(
            async move |notification: SessionNotification, _| {
                let event = for_updates.updates.lock().apply(notification.update);
                match event {
                    Some(event) => for_updates.send(event).await,
                    None => Ok(()),
                }
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: RequestPermissionRequest, responder, connection| {
                for_permissions.ask(request, responder, connection).await
            },
            on_receive_request!(),
        )
        .on_receive_dispatch(
            async |message: Dispatch, _| turn_away(message),
            on_receive_dispatch!(),
        )
        .connect_with(channel, async |connection: Connection| {
            Ok(serve(connection, setup, orders, reporter).await)
        })
        .await
        .unwrap_or_else(|error| Err(broken(&error)))
}

async fn serve(
    connection: Connection,
    setup: Setup,
    mut orders: mpsc::UnboundedReceiver<Order>,
    reporter: Reporter,
) -> Result<(), Fault> {
    let opened = tokio::select! {
        opened = handshake::open(&connection, setup) => opened?,
        () = reporter.events.closed() => return Ok(()),
    };
    let ready = Event::Ready {
        agent: opened.agent,
        session_id: opened.id.to_string(),
        forgot: opened.forgot,
    };
    _ = reporter.send(ready).await;
    let offer = reporter.updates.lock().open(opened.settings);
    _ = reporter.send(offer).await;

    let session = Session {
        connection,
        reporter,
        id: opened.id,
        sign_ins: opened.sign_ins,
    };
    let turns = TaskTracker::new();
    while let Some(order) = orders.recv().await {
        match order {
            Order::Prompt(blocks) => session
                .connection
                .spawn(turns.track_future(session.clone().prompt(blocks))),
            Order::Pick { picker_id, value } => session
                .connection
                .spawn(session.clone().pick(picker_id, value)),
            Order::Cancel => session.cancel(),
        }
        .map_err(|error| broken(&error))?;
    }
    // OpenCode leaves its tool running if its input closes before it has finished cancelling.
    _ = session.cancel();
    turns.close();
    _ = tokio::time::timeout(TIME_TO_CANCEL, turns.wait()).await;
    Ok(())
}

#[derive(Clone)]
struct Reporter {
    updates: Arc<Mutex<Updates>>,
    events: mpsc::Sender<Event>,
}

impl Reporter {
    /// Never fails: with nobody listening, the conversation is about to end in good order.
    async fn send(&self, event: Event) -> Result<()> {
        _ = self.events.send(event).await;
        Ok(())
    }

    async fn ask(
        &self,
        request: RequestPermissionRequest,
        responder: Responder<RequestPermissionResponse>,
        connection: Connection,
    ) -> Result<()> {
        let permission = self.updates.lock().permission(request);
        let (answer_tx, answer) = oneshot::channel::<String>();
        self.send(Event::Permission(permission, answer_tx)).await?;
        // Waiting here would hold up every later message.
        connection.spawn(async move {
            responder.respond(RequestPermissionResponse::new(match answer.await {
                Ok(option) => {
                    RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option))
                }
                Err(_) => RequestPermissionOutcome::Cancelled,
            }))
        })
    }
}

#[derive(Clone)]
struct Session {
    connection: Connection,
    reporter: Reporter,
    id: SessionId,
    sign_ins: Vec<AuthMethod>,
}

impl Session {
    async fn prompt(self, blocks: Vec<String>) -> Result<()> {
        self.reporter.updates.lock().begin_turn();
        let request = PromptRequest::new(self.id, blocks.into_iter().map(Into::into).collect());
        let ended = match self.connection.send_request(request).block_task().await {
            Ok(response) => Ok(ending(response.stop_reason)),
            Err(error) => Err(wording::refusal(
                "The agent could not answer",
                &error,
                &self.sign_ins,
            )),
        };
        self.reporter.send(Event::TurnEnded(ended)).await
    }

    async fn pick(self, picker_id: String, value: String) -> Result<()> {
        let request = self
            .reporter
            .updates
            .lock()
            .settings
            .request(&self.id, &picker_id, &value);
        let event = match self.connection.send_request(request?).block_task().await {
            Ok(response) => self
                .reporter
                .updates
                .lock()
                .picked(&picker_id, value, response),
            Err(error) => {
                let lead = format!("The agent did not switch to \"{value}\"");
                Event::Refused {
                    picker_id,
                    cause: wording::refusal(&lead, &error, &self.sign_ins),
                }
            }
        };
        self.reporter.send(event).await
    }

    fn cancel(&self) -> Result<()> {
        self.connection
            .send_notification(CancelNotification::new(self.id.clone()))
    }
}

/// Left to itself, the crate would store the messages that we do not know, in case a handler comes
/// later.
fn turn_away(message: Dispatch) -> Result<Handled<Dispatch>> {
    match message {
        Dispatch::Request(_, responder) => {
            responder.respond_with_error(Error::method_not_found())?
        }
        Dispatch::Notification(_) => {}
        response @ Dispatch::Response(..) => {
            return Ok(Handled::No {
                message: response,
                retry: false,
            });
        }
    }
    Ok(Handled::Yes)
}

fn ending(reason: StopReason) -> Ending {
    let stopped = |cause: &str| Ending::Stopped(cause.to_owned());
    match reason {
        StopReason::Cancelled => Ending::Cancelled,
        StopReason::MaxTokens => stopped("The reply was cut short at the model's token limit."),
        StopReason::MaxTurnRequests => {
            stopped("The agent reached its limit of steps for one turn.")
        }
        StopReason::Refusal => stopped("The model refused to continue."),
        _ => Ending::Finished,
    }
}

fn broken(error: &Error) -> Fault {
    Fault::Explained(wording::refusal(
        "The connection to the agent broke",
        error,
        &[],
    ))
}
