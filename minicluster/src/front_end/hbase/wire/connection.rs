//! A node's HBase port, and its connections.
//!
//! Each call is a task of the node, which outlives its connection, and crosses the cluster's links and
//! traps like any other. A call holds its share of the connection's window until its reply is written, so
//! a client that stops reading is soon not read from either.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use minicluster_hbase_client::wire::frames::{MAX_REQUEST_BYTES, NO_CALL, malformed, read_bytes};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, BufWriter};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::{Instant, timeout};

use super::dialect::{self, Dialect, Request};
use super::{Call, Reply};
use crate::front_end::calls::Link;
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::master::Master;
use crate::front_end::hbase::region_server::RegionServer;
use crate::front_end::hbase::registry::Registry;
use crate::node::{self, InjectedFault, Node, Subject};
use crate::rpc::Caller;
use crate::schema::NodeId;

const MAGIC: &[u8] = b"HBas";
/// A connection that starts like this only asks for the cluster's id.
const REGISTRY_PREAMBLE: &[u8] = b"Regist";
const SIMPLE_AUTHENTICATION: u8 = 0x50;
const MAX_HEADER_BYTES: usize = 1 << 20;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// How many of a connection's calls are served at once, unless they are large.
const MAX_CALLS: usize = 64;

pub(in crate::front_end::hbase) struct Port {
    pub(in crate::front_end::hbase) node: Node,
    pub(in crate::front_end::hbase) registry: Registry,
    /// Set once the node holds its lock.
    pub(in crate::front_end::hbase) service: OnceLock<Service>,
}

pub(in crate::front_end::hbase) enum Service {
    Master(Arc<Master>),
    Region(Box<RegionServer>),
}

/// A reply's frame, or the end of the connection.
type Outgoing = (io::Result<[Vec<u8>; 2]>, OwnedSemaphorePermit);

impl Port {
    /// Serves a connection from `client`, as a task of the node. If the node is dead, that drops the socket.
    pub(in crate::front_end::hbase) fn serve(
        self: &Arc<Self>,
        client: NodeId,
        socket: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    ) {
        let link = Link { node: self.node.clone(), client };
        let connection = Arc::new(Connection { port: self.clone(), link });
        self.node.spawn(async move {
            if let Err(error) = connection.converse(socket).await {
                tracing::debug!(node = %connection.link.node.id(), %error, "an HBase connection has ended");
            }
        });
    }

    async fn answer(&self, service: &str, call: &mut Call) -> Answer<Reply> {
        let reply = match (self.service.get(), service) {
            (_, "ClientMetaService") => Box::pin(self.registry.call(&call.method)).await?,
            (None, _) => {
                let cause = format!("{} is waiting for its lock", self.node.id());
                return Err(Class::ServerNotRunningYet.because(cause));
            }
            (Some(Service::Region(server)), "ClientService") => server.client_call(call).await?,
            (Some(Service::Region(server)), "AdminService") => {
                Box::pin(server.admin_call(call)).await?
            }
            (Some(Service::Master(master)), "MasterService") => {
                Box::pin(master.call(call)).await.map_err(Exception::said_by_master)?
            }
            _ => None,
        };
        reply.ok_or_else(|| Exception::unknown_call(service, &call.method))
    }
}

struct Connection {
    port: Arc<Port>,
    link: Link,
}

impl Connection {
    async fn converse(
        self: &Arc<Self>,
        mut stream: impl AsyncRead + AsyncWrite + Unpin,
    ) -> io::Result<()> {
        let dialect = Arc::new(timeout(HANDSHAKE_TIMEOUT, self.handshake(&mut stream)).await??);
        let ((reader, writer), (sender, mut replies)) =
            (tokio::io::split(stream), mpsc::channel(MAX_CALLS));
        let write = async {
            let mut writer = BufWriter::new(writer);
            while let Some((frame, _share)) = replies.recv().await as Option<Outgoing> {
                for part in frame? {
                    writer.write_all(&part).await?;
                }
                if replies.is_empty() {
                    writer.flush().await?;
                }
            }
            Ok(())
        };
        tokio::select! {
            biased;
            ended = write => ended,
            ended = self.take_calls(BufReader::new(reader), dialect, sender) => ended,
        }
    }

    async fn handshake(
        &self,
        stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
    ) -> io::Result<Dialect> {
        let mut preamble = [0; 6];
        stream.read_exact(&mut preamble).await?;
        let last_words = match preamble.strip_prefix(MAGIC) {
            Some([0, SIMPLE_AUTHENTICATION]) => {
                let len = check_header_len(stream.read_u32().await? as usize)?;
                return Dialect::decode(read_bytes(stream, len).await?);
            }
            Some([0, _]) => {
                dialect::sasl_refusal(&Exception::unsupported("Kerberos or other SASL logins"))
            }
            _ if preamble == REGISTRY_PREAMBLE => {
                match self
                    .link
                    .carry(node::Call::Admin, Subject::default(), self.port.registry.cluster_id())
                    .await
                {
                    Ok(Ok(id)) => dialect::reply(NO_CALL, id.into()),
                    Ok(Err(exception)) => dialect::refusal(NO_CALL, &exception),
                    Err(_) => Vec::new(),
                }
            }
            _ => {
                let what = format!("a connection that starts with '{}'", preamble.escape_ascii());
                dialect::refusal(NO_CALL, &Exception::unsupported(what))
            }
        };
        stream.write_all(&last_words).await?;
        // Closing with input unread would reset the connection, and the client might never see why.
        stream.shutdown().await?;
        tokio::io::copy(stream, &mut tokio::io::sink()).await?;
        Err(malformed("its preamble starts no calls"))
    }

    async fn take_calls(
        self: &Arc<Self>,
        mut reader: impl AsyncRead + Unpin,
        dialect: Arc<Dialect>,
        replies: mpsc::Sender<Outgoing>,
    ) -> io::Result<()> {
        let window = Arc::new(Semaphore::new(MAX_REQUEST_BYTES));
        loop {
            let len = reader.read_u32().await? as usize;
            if len > MAX_REQUEST_BYTES {
                let (start, rest) = read_call_header(&mut reader, len).await?;
                let share = window.clone().acquire_owned().await.map_err(io::Error::other)?;
                _ = replies.send((Ok([dialect.too_big(&start, len)?, Vec::new()]), share)).await;
                tokio::io::copy(&mut (&mut reader).take(rest as u64), &mut tokio::io::sink())
                    .await?;
                continue;
            }
            let share = len.max(MAX_REQUEST_BYTES / MAX_CALLS) as u32;
            let request = Request::decode(read_bytes(&mut reader, len).await?)?;
            let share = window.clone().acquire_many_owned(share).await.map_err(io::Error::other)?;
            let (connection, dialect, replies) = (self.clone(), dialect.clone(), replies.clone());
            self.link.node.spawn(async move {
                let frame = match connection.carry(&dialect, request).await {
                    Ok(frame) => Ok(frame),
                    Err(InjectedFault::Drop) => return,
                    Err(_) => Err(io::Error::other("a trap has failed a call")),
                };
                _ = replies.send((frame, share)).await;
            });
        }
    }

    /// Serves a call, and returns the frame of its reply.
    async fn carry(
        &self,
        dialect: &Dialect,
        request: Request,
    ) -> Result<[Vec<u8>; 2], InjectedFault> {
        let (id, kind) = (request.header.call_id, kind_of(&request.header.method));
        let timeout = match request.header.timeout {
            0 => self.link.node.config().rpc_timeout,
            millis => Duration::from_millis(millis.into()),
        };
        let caller = || Caller::new(Instant::now() + timeout, None);
        let call = dialect.open(request, caller());
        // Finding the subject means decoding the request a second time.
        let is_watched = !self.link.node.world().traps.is_empty();
        let subject = call.as_ref().ok().filter(|_| is_watched).and_then(RegionServer::subject_of);
        let (subject, only_gets) = subject.unwrap_or_default();
        // gohbase sends even a single get in a batch, which a trap for writes must not take.
        let kind = if only_gets { node::Call::Get } else { kind };
        let serve = async {
            // HBase's timeout counts from a call's arrival. So one that was held up on its way can still apply,
            // long after its client has given it up.
            let mut call = Call { caller: caller(), ..call? };
            self.port.answer(dialect.service(), &mut call).await.map(|reply| (call, reply))
        };
        Ok(dialect.close(id, self.link.carry(kind, subject, serve).await?))
    }
}

/// All that [`kind_of`] returns.
pub(in crate::front_end::hbase) const CALLS: [node::Call; 6] = {
    use node::Call::*;
    [Get, Scan, Write, Flush, Compact, Admin]
};

/// What traps take a call for.
fn kind_of(method: &str) -> node::Call {
    match method {
        "Get" => node::Call::Get,
        "Scan" => node::Call::Scan,
        "Mutate" | "Multi" | "ExecService" | "BulkLoadHFile" => node::Call::Write,
        "FlushRegion" => node::Call::Flush,
        "CompactRegion" => node::Call::Compact,
        _ => node::Call::Admin,
    }
}

fn check_header_len(len: usize) -> io::Result<usize> {
    let cause =
        || malformed(format_args!("a header is {len} bytes long; the limit is {MAX_HEADER_BYTES}"));
    Some(len).filter(|len| *len <= MAX_HEADER_BYTES).ok_or_else(cause)
}

/// Reads a call of `len` bytes up to the end of its header. Returns that, and how many bytes are left.
async fn read_call_header(
    reader: &mut (impl AsyncRead + Unpin),
    len: usize,
) -> io::Result<(Vec<u8>, usize)> {
    let mut start = vec![reader.read_u8().await?];
    while start.len() < 5 && start.last() >= Some(&0x80) {
        start.push(reader.read_u8().await?);
    }
    let header_len =
        check_header_len(prost::decode_length_delimiter(&start[..]).map_err(malformed)?)?;
    start.extend(read_bytes(reader, header_len).await?);
    let rest = len - start.len();
    Ok((start, rest))
}
