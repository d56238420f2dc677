//! The two live connections: a run's server-sent events, and a page's WebSocket.

use std::{
    io::{BufRead, BufReader},
    net::TcpStream,
    time::Instant,
};

use serde_json::{Value, json};
use tungstenite::{HandshakeError, WebSocket, client::IntoClientRequest, http::HeaderName};

use super::{Client, Json, PATIENCE};

#[derive(Debug, Default)]
pub struct Event {
    pub name: String,
    pub id: String,
    pub data: Value,
}

pub struct Socket {
    socket: WebSocket<TcpStream>,
    /// All that has arrived so far.
    pub heard: String,
}

impl Client {
    pub fn follow(&self, run: &str) -> impl Iterator<Item = Event> + use<> {
        let response = self
            .open("GET", &format!("runs/{run}/stream"), b"")
            .unwrap();
        assert_eq!(response.status(), 200);
        let mut lines = BufReader::new(response.into_body().into_reader())
            .lines()
            .map_while(Result::ok);
        std::iter::from_fn(move || {
            let mut event = Event::default();
            loop {
                let line = lines.next()?;
                match line.split_once(": ") {
                    Some(("event", name)) => event.name = name.into(),
                    Some(("id", id)) => event.id = id.into(),
                    Some(("data", data)) => event.data = serde_json::from_str(data).unwrap(),
                    None if !event.name.is_empty() => return Some(event),
                    _ => {}
                }
            }
        })
    }

    /// The error is the status that refused the upgrade.
    pub fn socket(&self) -> Result<Socket, u16> {
        let mut request = format!("ws://{}/live", self.address)
            .into_client_request()
            .unwrap();
        for (name, value) in &self.headers {
            request
                .headers_mut()
                .insert(name.parse::<HeaderName>().unwrap(), value.parse().unwrap());
        }
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        match tungstenite::client(request, stream) {
            Ok((socket, _)) => Ok(Socket {
                socket,
                heard: String::new(),
            }),
            Err(HandshakeError::Failure(tungstenite::Error::Http(reply))) => {
                Err(reply.status().as_u16())
            }
            Err(error) => panic!("the upgrade failed: {error}"),
        }
    }

    /// An open page that shows this session, and has been sent it.
    pub fn watch(&self, session: &str) -> Socket {
        let mut page = self.socket().unwrap();
        page.socket
            .send(json!({"session_id": session}).to_string().into())
            .unwrap();
        page.until("\"Chat\"");
        page
    }
}

impl Socket {
    /// Reads on to the first event that holds this text.
    #[track_caller]
    pub fn until(&mut self, text: &str) -> Value {
        let started = Instant::now();
        loop {
            assert!(started.elapsed() < PATIENCE, "no event held {text:?}");
            let events = self.socket.read().unwrap().into_text().unwrap();
            self.heard.push_str(&events);
            let events: Value = serde_json::from_str(&events).unwrap();
            if let Some(event) = events
                .items()
                .iter()
                .find(|event| format!("{event}").contains(text))
            {
                return event.clone();
            }
        }
    }
}
