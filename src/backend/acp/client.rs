//! Our side of the conversation: orders become requests, and what the agent sends becomes events.

use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::v1::schema::{
    CancelNotification, ContentBlock, ImageContent, PromptRequest, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, SelectedPermissionOutcome, SessionId,
    SessionNotification, StopReason,
};
use agent_client_protocol::v1::{Dispatch, Responder};
use agent_client_protocol::{
    Channel, Client, Error, Handled, Result, on_receive_dispatch, on_receive_notification,
    on_receive_request,
};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::TaskTracker;

use super::handshake::{self, Connection};
use super::updates::Updates;
use super::{Block, Ending, Event, Fault, Order, Setup, forms, signals, wording};
use crate::model::agent::{Answer, Permission};

const TIME_TO_CANCEL: Duration = Duration::from_millis(500);

/// Returns `Ok` once the [`super::Agent`] is closed.
pub async fn run(
    channel: Channel,
    setup: Setup,
    orders: mpsc::UnboundedReceiver<Order>,
    events: mpsc::Sender<Event>,
) -> Result<(), Fault> {
    let reporter = Reporter {
        updates: Arc::new(Updates::in_folder(&setup.folder).into()),
        events,
    };
    let for_updates = reporter.clone();
    let for_permissions = reporter.clone();
    let for_others = reporter.clone();
    Client
        .v1()
        .on_receive_notification(
            async move |notification: SessionNotification, _| {
                let events = for_updates.updates.lock().apply(notification.update);
                for event in events {
                    for_updates.send(event).await;
                }
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: RequestPermissionRequest, responder, connection| {
                for_permissions
                    .ask_permission(request, responder, connection)
                    .await
            },
            on_receive_request!(),
        )
        .on_receive_dispatch(
            async move |message: Dispatch, connection| {
                for_others.take_other(message, connection).await
            },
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
    let session = Session {
        connection,
        reporter,
        id: SessionId::new(opened.ready.session_id.as_str()),
        how_to_sign_in: opened.how_to_sign_in,
    };
    let ready = session
        .reporter
        .updates
        .lock()
        .open(opened.ready, opened.settings);
    session.reporter.send(Some(ready)).await;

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
    async fn send(&self, event: Option<Event>) {
        if let Some(event) = event {
            _ = self.events.send(event).await;
        }
    }

    /// The caller waits for the answer in a task of its own, or it would hold up every later
    /// message.
    async fn ask(&self, question: Permission) -> oneshot::Receiver<Answer> {
        let (reply, answer) = oneshot::channel();
        self.send(Some(Event::Question(question, reply))).await;
        answer
    }

    async fn ask_permission(
        &self,
        request: RequestPermissionRequest,
        responder: Responder<RequestPermissionResponse>,
        connection: Connection,
    ) -> Result<()> {
        let (number, permission) = self.updates.lock().permission(request);
        let options = permission.options.clone();
        self.send(Some(Event::Tool(number, permission.call.clone())))
            .await;
        let answer = self.ask(permission).await;
        let reporter = self.clone();
        connection.spawn(async move {
            let answer = answer.await.ok();
            let chosen = answer.and_then(|answer| {
                options
                    .into_iter()
                    .find(|option| option.id == answer.option_id)
            });
            let Some(chosen) = chosen else {
                return responder.respond(RequestPermissionResponse::new(
                    RequestPermissionOutcome::Cancelled,
                ));
            };
            let answered = reporter.updates.lock().calls.answered(number, chosen.name);
            reporter
                .send(answered.map(|call| Event::Tool(number, call)))
                .await;
            let selected = SelectedPermissionOutcome::new(chosen.id);
            responder.respond(RequestPermissionResponse::new(
                RequestPermissionOutcome::Selected(selected),
            ))
        })
    }

    /// Left to itself, the crate would store the messages that we do not know, in case a handler
    /// comes later.
    async fn take_other(
        &self,
        message: Dispatch,
        connection: Connection,
    ) -> Result<Handled<Dispatch>> {
        match message {
            Dispatch::Request(request, responder) if request.method == forms::METHOD => {
                match forms::question(&request.params) {
                    Some(question) => {
                        let call = self.updates.lock().calls.note_form();
                        self.send(call.map(|(number, call)| Event::Tool(number, call)))
                            .await;
                        let answer = self.ask(question).await;
                        connection
                            .spawn(async { responder.respond(forms::response(answer.await.ok())) })
                    }
                    None => responder.respond_with_error(Error::invalid_params()),
                }?;
            }
            Dispatch::Request(_, responder) => {
                responder.respond_with_error(Error::method_not_found())?
            }
            Dispatch::Notification(notification) => {
                self.send(signals::in_notification(&notification)).await
            }
            response @ Dispatch::Response(..) => {
                return Ok(Handled::No {
                    message: response,
                    retry: false,
                });
            }
        }
        Ok(Handled::Yes)
    }
}

#[derive(Clone)]
struct Session {
    connection: Connection,
    reporter: Reporter,
    id: SessionId,
    how_to_sign_in: String,
}

impl Session {
    async fn prompt(self, blocks: Vec<Block>) -> Result<()> {
        self.reporter.updates.lock().begin_turn();
        let request = PromptRequest::new(self.id, blocks.into_iter().map(content).collect());
        let ended = match self.connection.send_request(request).block_task().await {
            Ok(response) => ending(response.stop_reason),
            Err(error) => Ending::Refused {
                cause: wording::refusal("The agent could not answer", &error, &self.how_to_sign_in),
                is_signed_out: wording::is_signed_out(&error),
            },
        };
        self.reporter.send(Some(Event::TurnEnded(ended))).await;
        Ok(())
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
                    cause: wording::refusal(&lead, &error, &self.how_to_sign_in),
                }
            }
        };
        self.reporter.send(Some(event)).await;
        Ok(())
    }

    fn cancel(&self) -> Result<()> {
        self.connection
            .send_notification(CancelNotification::new(self.id.clone()))
    }
}

fn content(block: Block) -> ContentBlock {
    match block {
        Block::Text(text) => text.into(),
        Block::Image { media_type, bytes } => {
            ContentBlock::Image(ImageContent::new(BASE64_STANDARD.encode(bytes), media_type))
        }
    }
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
        "",
    ))
}
