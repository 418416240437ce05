//! GraphQL over a WebSocket, by the `graphql-transport-ws` protocol.

use std::{collections::HashMap, pin::pin, sync::Arc, time::Duration};

use async_graphql::{Request, ServerError, Value};
use axum::{
    extract::{
        WebSocketUpgrade,
        ws::{CloseFrame, Message, WebSocket, close_code},
    },
    response::Response,
};
use futures_util::{
    StreamExt,
    stream::{self, AbortHandle, BoxStream, SelectAll},
};
use query::Problem;
use serde::{Deserialize, Serialize};
use tokio::time::{self, Instant};

use super::{Reply, http::Parameters};
use crate::{
    Api, ClientIp, MAX_REQUEST_BYTES,
    access::{Session, bearer},
};

const PROTOCOL: &str = "graphql-transport-ws";
const MAX_OPERATIONS: usize = 200;
const MAX_ID_BYTES: usize = 200;
/// The default buffers would cost ten times as much for each socket.
const READ_BUFFER_BYTES: usize = 4 << 10;
const SIGN_IN_WITHIN: Duration = Duration::from_secs(5);
/// A client that takes no message for this long is cut off.
const SEND_WITHIN: Duration = Duration::from_secs(10);
const PING_EVERY: Duration = Duration::from_secs(20);
/// For a peer that answers no ping, and for a socket with nothing to do.
const IDLE_LIMIT: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Incoming {
    ConnectionInit { payload: Option<Credentials> },
    Subscribe { id: String, payload: Parameters },
    Complete { id: String },
    Ping {},
    Pong {},
}

#[derive(Deserialize)]
struct Credentials {
    #[serde(alias = "Authorization")]
    authorization: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Outgoing<'a> {
    ConnectionAck,
    Next { id: &'a str, payload: &'a Reply },
    Error { id: &'a str, payload: &'a [ServerError] },
    Complete { id: &'a str },
    Pong,
}

/// Why a socket ends. With no frame, the client has gone.
struct Close(Option<CloseFrame>);

impl Close {
    fn with(code: u16, reason: &str) -> Close {
        // A close frame holds 123 bytes.
        Close(Some(CloseFrame { code, reason: reason[..reason.floor_char_boundary(123)].into() }))
    }
}

/// `graphql-ws` reconnects after both of these, and asks its app for a token again.
impl From<Problem> for Close {
    fn from(problem: Problem) -> Close {
        let code = if problem.retry_after.is_some() { close_code::AGAIN } else { 4403 };
        Close::with(code, &problem.message)
    }
}

pub(super) fn accept(api: Arc<Api>, upgrade: WebSocketUpgrade, from: ClientIp) -> Response {
    let upgrade =
        upgrade.protocols([PROTOCOL]).read_buffer_size(READ_BUFFER_BYTES).write_buffer_size(0);
    upgrade.max_message_size(MAX_REQUEST_BYTES).max_frame_size(MAX_REQUEST_BYTES).on_upgrade(move |socket| {
        api.sockets.clone().track_future(async move {
            let mut client = Client { socket, from, operations: HashMap::new(), replies: SelectAll::new() };
            let Err(Close(frame)) = tokio::select! {
                ended = client.converse(&api) => ended,
                () = api.stopping.cancelled() => Err(Close::with(close_code::RESTART, "the server is restarting")),
            };
            drop(std::mem::take(&mut client.replies));
            // There is nothing more to do for a client that does not take this.
            _ = client.write(Message::Close(frame)).await;
        })
    })
}

struct Client {
    socket: WebSocket,
    from: ClientIp,
    operations: HashMap<Arc<str>, AbortHandle>,
    /// Each operation's replies, and then `None`.
    replies: SelectAll<BoxStream<'static, (Arc<str>, Option<Reply>)>>,
}

impl Client {
    async fn converse(&mut self, api: &Api) -> Result<std::convert::Infallible, Close> {
        if self.socket.protocol().is_none() {
            return Err(Close::with(4406, "Subprotocol not acceptable"));
        }
        let signed_in = time::timeout(SIGN_IN_WITHIN, self.sign_in(api)).await;
        let session =
            signed_in.map_err(|_| Close::with(4408, "Connection initialisation timeout"))??;
        self.send(Outgoing::ConnectionAck).await?;

        let mut lapse = pin!(api.gate.lapse(&session));
        let mut pings = time::interval_at(Instant::now() + PING_EVERY, PING_EVERY);
        let (mut heard_at, mut used_at) = (Instant::now(), Instant::now());
        loop {
            tokio::select! {
                message = self.socket.recv() => {
                    heard_at = Instant::now();
                    if let Some(message) = read(message)? {
                        self.obey(api, &session, message).await?;
                    }
                }
                Some((id, reply)) = self.replies.next() => {
                    api.gate.confirm(&session).await?;
                    self.deliver(&id, reply).await?;
                    used_at = Instant::now();
                }
                _ = pings.tick() => {
                    if !self.operations.is_empty() {
                        used_at = Instant::now();
                    }
                    if heard_at.min(used_at).elapsed() > IDLE_LIMIT {
                        return Err(Close::with(close_code::AWAY, "idle for too long"));
                    }
                    self.write(Message::Ping(Default::default())).await?;
                }
                problem = &mut lapse => return Err(problem.into()),
            }
        }
    }

    async fn sign_in(&mut self, api: &Api) -> Result<Arc<Session>, Close> {
        loop {
            match read(self.socket.recv().await)? {
                Some(Incoming::ConnectionInit { payload }) => {
                    let authorization = payload.and_then(|credentials| credentials.authorization);
                    return Ok(api.gate.admit(bearer(&authorization.unwrap_or_default())?).await?);
                }
                Some(Incoming::Subscribe { .. }) => return Err(Close::with(4401, "Unauthorized")),
                Some(Incoming::Ping {}) => self.send(Outgoing::Pong).await?,
                _ => {}
            }
        }
    }

    async fn obey(&mut self, api: &Api, session: &Session, message: Incoming) -> Result<(), Close> {
        match message {
            Incoming::ConnectionInit { .. } => {
                Err(Close::with(4429, "Too many initialisation requests"))
            }
            Incoming::Subscribe { id, .. } if id.len() > MAX_ID_BYTES => {
                Err(Close::with(4400, "the id is too long"))
            }
            Incoming::Subscribe { id, .. } if self.operations.contains_key(id.as_str()) => {
                Err(Close::with(4409, &format!("Subscriber for {id} already exists")))
            }
            Incoming::Subscribe { id, payload } => {
                api.gate.confirm(session).await?;
                match self.start(api, session, id.as_str().into(), payload) {
                    Ok(()) => Ok(()),
                    Err(problem) => {
                        self.send(Outgoing::Error {
                            id: &id,
                            payload: &Reply::from(problem).errors,
                        })
                        .await
                    }
                }
            }
            Incoming::Complete { id } => {
                self.end(&id);
                Ok(())
            }
            Incoming::Ping {} => self.send(Outgoing::Pong).await,
            Incoming::Pong {} => Ok(()),
        }
    }

    fn start(
        &mut self,
        api: &Api,
        session: &Session,
        id: Arc<str>,
        parameters: Parameters,
    ) -> Result<(), Problem> {
        if self.operations.len() >= MAX_OPERATIONS {
            return Err(domain::Rejection::LimitReached {
                what: "operations on one socket",
                most: MAX_OPERATIONS,
            }
            .into());
        }
        api.gate.count(session)?;
        let operation =
            api.engine.prepare(Request::from(parameters).data(self.from), Some(session))?;
        let replies = api.engine.stream(operation).map(Some).chain(stream::iter([None]));
        let (replies, handle) = stream::abortable(replies);
        self.operations.insert(id.clone(), handle);
        self.replies.push(replies.map(move |reply| (id.clone(), reply)).boxed());
        Ok(())
    }

    async fn deliver(&mut self, id: &str, reply: Option<Reply>) -> Result<(), Close> {
        let Some(reply) = reply else {
            self.end(id);
            return self.send(Outgoing::Complete { id }).await;
        };
        if reply.data.as_ref().is_some_and(|data| *data != Value::Null) {
            return self.send(Outgoing::Next { id, payload: &reply }).await;
        }
        // It may have missed something, and only a new start from the current state makes up for it.
        if reply.detail("code") == Some(&Problem::UNAVAILABLE.into()) {
            return Err(Close::with(close_code::AGAIN, "try again"));
        }
        self.end(id);
        self.send(Outgoing::Error { id, payload: &reply.errors }).await
    }

    fn end(&mut self, id: &str) {
        self.operations.remove(id).iter().for_each(AbortHandle::abort);
    }

    async fn send(&mut self, message: Outgoing<'_>) -> Result<(), Close> {
        let json = serde_json::to_string(&message).map_err(Problem::unavailable)?;
        self.write(Message::text(json)).await
    }

    async fn write(&mut self, message: Message) -> Result<(), Close> {
        match time::timeout(SEND_WITHIN, self.socket.send(message)).await {
            Ok(sent) => sent.map_err(|_| Close(None)),
            Err(_) => Err(Close::with(close_code::AGAIN, "the client is too slow")),
        }
    }
}

/// `None` for a frame that the WebSocket itself deals with.
fn read(received: Option<Result<Message, axum::Error>>) -> Result<Option<Incoming>, Close> {
    match received {
        Some(Ok(Message::Ping(_) | Message::Pong(_))) => Ok(None),
        Some(Ok(Message::Close(_))) | None => Err(Close(None)),
        Some(Ok(message)) => serde_json::from_slice(&message.into_data())
            .map_err(|error| Close::with(4400, &error.to_string())),
        Some(Err(error)) => Err(Close::with(4400, &error.to_string())),
    }
}
