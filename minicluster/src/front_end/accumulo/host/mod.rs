//! Iterator hosts: Java processes that run iterators and constraints for the cluster's servers.
//!
//! A host dials the cluster, and stays attached for as long as that first connection is open. The cluster asks on
//! it for further connections, each of which runs one [`job`] at a time. There is always one to be had, so an
//! iterator may itself call the cluster. A host stores nothing, so its death can fail a job and do no other harm.
//!
//! A host stands for code inside a server's process. No fault of the network or trap comes between the two.

mod job;
mod message;

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

pub(super) use self::job::Job;
use crate::error::{Result, error};
use crate::node::Node;

const NAME: &str = "the port for iterator hosts";
/// What each of a host's connections starts with. The number is the version of the protocol.
const GREETING: &[u8; 16] = b"iterator host 1\n";
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_IDLE_CONNECTIONS: usize = 16;
/// The order to open another connection.
const DIAL: u64 = 0;

/// The hosts that are attached, oldest first. The newest gets all jobs.
#[derive(Default)]
pub(super) struct Hosts(Mutex<Vec<Arc<Host>>>);

struct Host {
    id: u64,
    /// A debugger can stop it for any length of time, so its silence means nothing.
    is_debugged: bool,
    /// Each is [`DIAL`], or the number of a connection whose job it is to interrupt.
    orders: mpsc::UnboundedSender<u64>,
    pool: Mutex<Pool>,
}

struct Connection {
    number: u64,
    stream: TcpStream,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Connection>,
    waiting: VecDeque<oneshot::Sender<Connection>>,
}

impl Hosts {
    /// Accepts hosts for as long as the cluster runs.
    pub(super) fn listen(
        self: &Arc<Self>,
        observer: &Node,
        address: SocketAddr,
    ) -> Result<SocketAddr> {
        let ((listener, address), hosts, node) =
            (observer.bind(NAME, address)?, self.clone(), observer.clone());
        observer.accept(listener, move |stream| {
            let (hosts, new_id) = (hosts.clone(), node.serial());
            node.spawn(async move {
                if let Err(error) = hosts.admit(stream, new_id).await {
                    tracing::warn!("{NAME} has closed a connection: {error}");
                }
            });
        });
        Ok(address)
    }

    /// After the greeting come the host's id and the connection's number. On its first connection the id is zero, and
    /// the number says whether it is debugged.
    async fn admit(&self, mut stream: TcpStream, new_id: u64) -> io::Result<()> {
        let greeted = async {
            let mut greeting = [0; GREETING.len()];
            stream.read_exact(&mut greeting).await?;
            if greeting != *GREETING {
                return Err(io::Error::other("it is not from an iterator host of this version"));
            }
            Ok((stream.read_u64().await?, stream.read_u64().await?))
        };
        let (id, number) = timeout(GREETING_TIMEOUT, greeted).await??;
        if id == 0 {
            self.attach(stream, new_id, number != 0).await;
        } else if let Some(host) = self.0.lock().iter().find(|host| host.id == id) {
            host.offer(Connection { number, stream });
        }
        Ok(())
    }

    /// Returns the greeting, tells the host its id, and then sends it orders.
    async fn attach(&self, mut stream: TcpStream, id: u64, is_debugged: bool) {
        let ((orders, mut wanted), (mut input, mut output)) =
            (mpsc::unbounded_channel(), stream.split());
        let host = Arc::new(Host { id, is_debugged, orders, pool: Mutex::default() });
        self.0.lock().push(host.clone());
        let ask = async {
            output.write_all(GREETING).await?;
            output.write_u64(id).await?;
            while let Some(order) = wanted.recv().await {
                output.write_u64(order).await?;
            }
            io::Result::Ok(())
        };
        tokio::select! {
            biased;
            _ = input.read_u8() => {}
            _ = ask => {}
        }
        self.0.lock().retain(|other| other.id != id);
        // No job can begin to wait once this is closed.
        wanted.close();
        *host.pool.lock() = Pool::default();
    }

    /// Fails unless a host is attached to run `work`, such as a class.
    pub(super) fn require(&self, work: &str) -> Result<()> {
        self.newest(work).map(drop)
    }

    /// The log has the error too, because Accumulo's client and shell often leave its text out.
    fn newest(&self, work: &str) -> Result<Arc<Host>> {
        let lack = || {
            error!(
                IteratorFailed,
                "{work} needs Java, and no iterator host is attached to the cluster"
            )
        };
        let newest = self.0.lock().last().cloned();
        newest
            .ok_or_else(lack)
            .inspect_err(|error| tracing::warn!("{}", error.to_string().escape_debug()))
    }
}

impl Host {
    /// Returns nothing if the host has gone.
    async fn connection(&self) -> Option<Connection> {
        let (sender, connection) = oneshot::channel();
        {
            let mut pool = self.pool.lock();
            if !pool.idle.is_empty() || self.orders.send(DIAL).is_err() {
                return pool.idle.pop();
            }
            pool.waiting.push_back(sender);
        }
        connection.await.ok()
    }

    /// Takes a connection that is new, or whose job has ended.
    fn offer(&self, mut connection: Connection) {
        let mut pool = self.pool.lock();
        while let Some(job) = pool.waiting.pop_front() {
            let Err(unwanted) = job.send(connection) else { return };
            connection = unwanted;
        }
        if pool.idle.len() < MAX_IDLE_CONNECTIONS {
            pool.idle.push(connection);
        }
    }
}
