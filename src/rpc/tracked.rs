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

/// A request that is on its way.
struct Sent {
    key: String,
    at: f64,
}

impl Sent {
    fn mark(request: &BrowserRequest) -> Self {
        let key = Math::random().to_string();
        request.headers().set(KEY_HEADER, &key);
        Self {
            key,
            at: Date::now(),
        }
    }

    /// If the server has not had the request, it refuses it from now on.
    async fn ask(&self) -> Result<BrowserResponse> {
        let path = format!(
            "{OUTCOMES}/{}/{:.0}",
            self.key,
            (Date::now() - self.at).abs()
        );
        let question =
            <BrowserRequest as ClientReq<Error>>::try_new_post(&path, "", "", String::new())?;
        <BrowserClient as Client<Error>>::send(question).await
    }

    async fn reply_to(&self, request: BrowserRequest) -> Result<BrowserResponse> {
        let mut outcome = <BrowserClient as Client<Error>>::send(request).await;
        for pause in PAUSES_BEFORE_ASKING {
            if outcome.is_ok() {
                break;
            }
            sleep(pause).await;
            outcome = self.ask().await;
        }
        outcome
    }

    /// Takes a reply that hangs for lost, so that nobody waits without a word.
    async fn give_up(&self) -> Result<BrowserResponse> {
        sleep(LONGEST_TURN).await;
        match select(pin!(self.ask()), pin!(sleep(LONGEST_TURN))).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(_) => Err(Code::Unavailable.because("The server does not answer.")),
        }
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
                .because("The run may not be held back or shared as you asked, so what you did next was not sent."));
        }
        let sent = Sent::mark(&request);
        let reply = pin!(sent.reply_to(request));
        if IS_BARRIER {
            let outcome = select(reply, pin!(sent.give_up())).await.factor_first().0;
            if !outcome
                .as_ref()
                .is_ok_and(|reply| ClientRes::<Error>::status(reply) < 400)
            {
                FAILED_BARRIERS.set(FAILED_BARRIERS.get() + 1);
            }
            return outcome;
        }
        match select(reply, pin!(sleep(LONGEST_TURN))).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(((), reply)) => {
                drop(turn);
                reply.await
            }
        }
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
