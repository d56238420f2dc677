//! How a page sends what changes something: in the order made, and under a key. If a reply is lost,
//! the page asks by that key what became of the request.

use std::{cell::Cell, pin::pin, time::Duration};

use futures::{
    Sink, Stream,
    channel::oneshot,
    future::{Either, select},
};
use leptos::server_fn::{
    Bytes,
    client::{Client, browser::BrowserClient},
    request::{ClientReq, browser::BrowserRequest},
    response::{ClientRes, browser::BrowserResponse},
};
use web_sys::js_sys::{Date, Math};

use crate::{
    model::error::{Code, Error, Result},
    timer::sleep,
};

pub const KEY_HEADER: &str = "request-key";
pub const OUTCOMES: &str = "/rpc/outcome";

const PAUSES_BEFORE_ASKING: [Duration; 2] = [Duration::ZERO, Duration::from_secs(1)];

/// A request that hangs holds up the next for no longer.
const LONGEST_TURN: Duration = Duration::from_secs(5);

thread_local! {
    /// Resolves when the latest request no longer holds up the next.
    static LAST_TURN: Cell<Option<oneshot::Receiver<()>>> = const { Cell::new(None) };
    static FAILED_BARRIERS: Cell<usize> = const { Cell::new(0) };
}

pub type Tracked = InOrder<false>;
/// Nothing overtakes it, and what waits behind it fails with it: a prompt must not outrun a Hold
/// back.
pub type Barrier = InOrder<true>;

pub struct InOrder<const IS_BARRIER: bool>;

/// Waits for the requests made before. The next waits until the result is dropped.
async fn take_turn() -> oneshot::Sender<()> {
    let (turn, over) = oneshot::channel();
    if let Some(earlier) = LAST_TURN.replace(Some(over)) {
        _ = earlier.await;
    }
    turn
}

/// What the server knows a request by.
struct Ticket {
    key: String,
    sent_at: f64,
}

impl Ticket {
    async fn send(&self, request: BrowserRequest) -> Result<BrowserResponse> {
        request.headers().set(KEY_HEADER, &self.key);
        let mut outcome = <BrowserClient as Client<Error>>::send(request).await;
        for pause in PAUSES_BEFORE_ASKING {
            if outcome.is_ok() {
                break;
            }
            sleep(pause).await;
            outcome = self.ask_outcome().await;
        }
        outcome
    }

    /// Gets the request's reply. If the request has not arrived, it is refused from now on.
    async fn ask_outcome(&self) -> Result<BrowserResponse> {
        let path = format!(
            "{OUTCOMES}/{}/{:.0}",
            self.key,
            (Date::now() - self.sent_at).abs()
        );
        let question =
            <BrowserRequest as ClientReq<Error>>::try_new_post(&path, "", "", String::new())?;
        <BrowserClient as Client<Error>>::send(question).await
    }
}

impl<const IS_BARRIER: bool> Client<Error> for InOrder<IS_BARRIER> {
    type Request = BrowserRequest;
    type Response = BrowserResponse;

    async fn send(request: BrowserRequest) -> Result<BrowserResponse> {
        let failures = FAILED_BARRIERS.get();
        let turn = take_turn().await;
        if !IS_BARRIER && FAILED_BARRIERS.get() != failures {
            return Err(Code::NotDelivered
                .because("Hold back or Share failed, so what you did next was not sent."));
        }
        let ticket = Ticket {
            key: Math::random().to_string(),
            sent_at: Date::now(),
        };
        let outcome = match select(pin!(ticket.send(request)), pin!(sleep(LONGEST_TURN))).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(_) if IS_BARRIER => ticket.ask_outcome().await,
            Either::Right(((), reply)) => {
                drop(turn);
                return reply.await;
            }
        };
        if IS_BARRIER
            && !outcome
                .as_ref()
                .is_ok_and(|reply| ClientRes::<Error>::status(reply) < 400)
        {
            FAILED_BARRIERS.set(FAILED_BARRIERS.get() + 1);
        }
        outcome
    }

    fn open_websocket(
        path: &str,
    ) -> impl Future<
        Output = Result<(
            impl Stream<Item = Result<Bytes, Bytes>> + Send + 'static,
            impl Sink<Bytes> + Send + 'static,
        )>,
    > + Send {
        <BrowserClient as Client<Error>>::open_websocket(path)
    }

    fn spawn(future: impl Future<Output = ()> + Send + 'static) {
        <BrowserClient as Client<Error>>::spawn(future);
    }
}
