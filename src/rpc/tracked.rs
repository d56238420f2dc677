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

async fn send_with_key(request: BrowserRequest) -> Result<BrowserResponse> {
    let key = Math::random().to_string();
    let sent_at = Date::now();
    request.headers().set(KEY_HEADER, &key);
    let mut outcome = <BrowserClient as Client<Error>>::send(request).await;
    for pause in PAUSES_BEFORE_ASKING {
        if outcome.is_ok() {
            break;
        }
        sleep(pause).await;
        let path = format!("{OUTCOMES}/{key}/{:.0}", (Date::now() - sent_at).abs());
        let question =
            <BrowserRequest as ClientReq<Error>>::try_new_post(&path, "", "", String::new())?;
        outcome = <BrowserClient as Client<Error>>::send(question).await;
    }
    outcome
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
        let reply = pin!(send_with_key(request));
        if IS_BARRIER {
            let outcome = reply.await;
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
