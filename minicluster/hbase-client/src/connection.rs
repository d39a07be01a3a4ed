//! One connection to one service of a server, which any number of calls share.
//!
//! A task connects, writes the calls in the order in which they were made, and hands each reply to the call with
//! its id. A call that is given up before the task has begun to write it is never sent. So the connection knows of
//! each failed call whether the server can have seen it.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use prost::Message;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, BufWriter};
use tokio::sync::{Notify, oneshot};
use tokio::time::Instant;

use crate::connector::Connector;
use crate::error::{Error, Result, error};
use crate::transport::Address;
use crate::wire::frames::{self, Frame, MAX_REPLY_BYTES, NO_CALL, PREAMBLE, malformed};
use crate::wire::pb::{ConnectionHeader, ResponseHeader};

const BUFFER_BYTES: usize = 32 << 10;

type Reply = Frame<ResponseHeader>;

/// Dropping it closes the socket.
pub(crate) struct Connection {
    shared: Arc<Shared>,
    _is_open: oneshot::Sender<()>,
}

struct Shared {
    state: Mutex<State>,
    has_unsent: Notify,
}

#[derive(Default)]
struct State {
    last_id: u32,
    /// The frames of the calls that the task has not begun to write.
    unsent: BTreeMap<u32, Vec<u8>>,
    waiting: BTreeMap<u32, oneshot::Sender<Result<Reply>>>,
    /// When the first call after the server's last reply was made.
    silent_since: Option<Instant>,
    /// Why the connection has ended, if it has.
    failure: Option<Error>,
}

impl Connection {
    /// Returns at once. Calls wait until the task has connected.
    pub(crate) fn open(
        connector: &Arc<dyn Connector>,
        to: Address,
        header: ConnectionHeader,
    ) -> Self {
        let shared = Arc::new(Shared { state: Mutex::default(), has_unsent: Notify::new() });
        let (_is_open, closed) = oneshot::channel();
        let (driver, dialer) = (Driver { shared: shared.clone(), to }, connector.clone());
        connector.spawn(Box::pin(async move {
            tokio::select! {
                biased;
                _ = closed => {}
                Err(failure) = driver.run(dialer, header) => driver.shared.fail(failure),
            }
        }));
        Self { shared, _is_open }
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.shared.state.lock().failure.is_some()
    }

    /// Whether calls have waited for this long, or have been given up, and the server has answered none at all.
    pub(crate) fn is_silent_for(&self, period: Duration) -> bool {
        self.shared.state.lock().silent_since.is_some_and(|since| since.elapsed() >= period)
    }

    /// Queues the frame that `encode` makes for the call's id.
    pub(crate) fn start(&self, encode: impl FnOnce(u32) -> Vec<u8>) -> Result<Call<'_>> {
        let id = {
            let mut state = self.shared.state.lock();
            // Java takes the id for a signed number.
            state.last_id = (state.last_id + 1) % (1 << 31);
            state.last_id
        };
        let (frame, (sender, reply)) = (encode(id), oneshot::channel());
        let mut state = self.shared.state.lock();
        if let Some(failure) = &state.failure {
            return Err(failure.clone().without_effect());
        }
        state.unsent.insert(id, frame);
        state.waiting.insert(id, sender);
        state.silent_since.get_or_insert_with(Instant::now);
        self.shared.has_unsent.notify_one();
        Ok(Call { shared: &self.shared, id, reply })
    }
}

/// A call that has been queued. Dropping it gives it up.
pub(crate) struct Call<'a> {
    shared: &'a Shared,
    id: u32,
    reply: oneshot::Receiver<Result<Reply>>,
}

impl Call<'_> {
    pub(crate) async fn reply(&mut self) -> Result<Reply> {
        (&mut self.reply).await.expect("only the call itself drops its sender unused")
    }

    /// Keeps the call from being sent. Returns false if it is too late for that.
    pub(crate) fn withdraw(&self) -> bool {
        self.shared.state.lock().unsent.remove(&self.id).is_some()
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        let mut state = self.shared.state.lock();
        state.unsent.remove(&self.id);
        state.waiting.remove(&self.id);
    }
}

impl Shared {
    /// Fails all calls, now and from now on.
    fn fail(&self, failure: Error) {
        let mut state = self.state.lock();
        for (id, call) in std::mem::take(&mut state.waiting) {
            let is_unsent = state.unsent.contains_key(&id);
            _ = call.send(Err(if is_unsent {
                failure.clone().without_effect()
            } else {
                failure.clone()
            }));
        }
        state.failure.get_or_insert(failure);
    }
}

/// What the connection's task owns.
struct Driver {
    shared: Arc<Shared>,
    to: Address,
}

impl Driver {
    /// Returns only when the connection has failed.
    async fn run(&self, connector: Arc<dyn Connector>, header: ConnectionHeader) -> Result<()> {
        let to = &self.to;
        let socket = connector.connect(&to.host, to.port).await;
        let socket =
            socket.map_err(|cause| error!(Unavailable, "cannot connect to {to}: {cause}"))?;
        drop(connector);
        let (reader, writer) = tokio::io::split(socket);
        tokio::select! {
            biased;
            ended = self.read(BufReader::with_capacity(BUFFER_BYTES, reader)) => ended,
            ended = self.write(BufWriter::with_capacity(BUFFER_BYTES, writer), header) => {
                ended.map_err(|cause| self.broken(&cause))
            }
        }
    }

    async fn write(
        &self,
        mut writer: impl AsyncWrite + Unpin,
        header: ConnectionHeader,
    ) -> io::Result<()> {
        let header = header.encode_to_vec();
        writer
            .write_all(&[&PREAMBLE[..], &(header.len() as u32).to_be_bytes(), &header].concat())
            .await?;
        loop {
            let next = self.shared.state.lock().unsent.pop_first();
            match next {
                Some((_, frame)) => writer.write_all(&frame).await?,
                None => {
                    writer.flush().await?;
                    self.shared.has_unsent.notified().await;
                }
            }
        }
    }

    async fn read(&self, mut reader: impl AsyncRead + Unpin) -> Result<()> {
        loop {
            let reply = read_reply(&mut reader).await.map_err(|cause| self.broken(&cause))?;
            if let (NO_CALL, Some(exception)) = (reply.header.call_id, &reply.header.exception) {
                let refusal = format!("{} has refused the connection", self.to);
                return Err(Error::of_call(exception).introduced(refusal));
            }
            let mut state = self.shared.state.lock();
            state.silent_since = None;
            // Nobody waits for the reply to a call that has been given up.
            if let Some(call) = state.waiting.remove(&reply.header.call_id) {
                _ = call.send(Ok(reply));
            }
        }
    }

    fn broken(&self, cause: &io::Error) -> Error {
        let to = &self.to;
        match cause.kind() {
            io::ErrorKind::InvalidData => {
                error!(MalformedReply, "a reply from {to} is malformed: {cause}")
            }
            io::ErrorKind::UnexpectedEof => {
                error!(UnknownOutcome, "{to} has closed the connection")
            }
            _ => error!(UnknownOutcome, "the connection to {to} has failed: {cause}"),
        }
    }
}

/// The task may be dropped with its runtime, while a caller on another one still waits.
impl Drop for Driver {
    fn drop(&mut self) {
        self.shared.fail(error!(
            UnknownOutcome,
            "the task that served the connection to {} has ended", self.to
        ));
    }
}

async fn read_reply(reader: &mut (impl AsyncRead + Unpin)) -> io::Result<Reply> {
    let len = reader.read_u32().await? as usize;
    if len > MAX_REPLY_BYTES {
        return Err(malformed(format_args!("it claims {len} bytes; is this HBase's RPC port?")));
    }
    Frame::decode(frames::read_bytes(reader, len).await?)
}
