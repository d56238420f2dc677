//! How a page sends what changes something: in the order made, and under a key. If a reply is lost, the
//! page asks by that key what became of the request.

use std::{pin::pin, sync::LazyLock, time::Duration};

use futures::{
    Sink, Stream,
    future::{Either, select},
    lock::Mutex,
};
use leptos::server_fn::{
    Bytes,
    client::{Client, browser::BrowserClient},
    request::{ClientReq, browser::BrowserRequest},
    response::browser::BrowserResponse,
};
use web_sys::js_sys::{Date, Math};

use crate::{
    model::error::{Error, Result},
    timer::sleep,
};

pub const KEY_HEADER: &str = "request-key";
pub const OUTCOMES: &str = "/rpc/outcome";

const PAUSES_BEFORE_ASKING: [Duration; 2] = [Duration::ZERO, Duration::from_secs(1)];

/// A request that hangs holds up the next for no longer.
const LONGEST_TURN: Duration = Duration::from_secs(5);

/// So that a prompt cannot overtake the Hold back that came before it.
static TURN: LazyLock<Mutex<()>> = LazyLock::new(Mutex::default);

pub struct Tracked;

impl Client<Error> for Tracked {
    type Request = BrowserRequest;
    type Response = BrowserResponse;

    async fn send(request: BrowserRequest) -> Result<BrowserResponse> {
        let turn = TURN.lock().await;
        let (key, sent_at) = (Math::random().to_string(), Date::now());
        request.headers().set(KEY_HEADER, &key);
        let reply = pin!(<BrowserClient as Client<Error>>::send(request));
        let mut outcome = match select(reply, pin!(sleep(LONGEST_TURN))).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(((), reply)) => {
                drop(turn);
                reply.await
            }
        };
        for pause in PAUSES_BEFORE_ASKING {
            if outcome.is_ok() {
                break;
            }
            sleep(pause).await;
            let path = format!("{OUTCOMES}/{key}/{:.0}", (Date::now() - sent_at).abs());
            let question = <BrowserRequest as ClientReq<Error>>::try_new_post(&path, "", "", String::new())?;
            outcome = <BrowserClient as Client<Error>>::send(question).await;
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
