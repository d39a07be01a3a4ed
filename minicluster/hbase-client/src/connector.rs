//! The client's only way to the outside: how it opens connections, and where its tasks run.

use std::io;
use std::pin::Pin;

use async_trait::async_trait;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

/// Work that the client does in the background: serving a connection, or reading a scan.
pub type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

/// A stream of bytes to a server and back.
pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

/// Opens a client's connections. The default one uses TCP.
///
/// Implement it with [`async_trait`](macro@async_trait) to go through a proxy, or to rewrite the addresses that
/// servers advertise.
#[async_trait]
pub trait Connector: Send + Sync + 'static {
    /// Connects to a master or a region server. The client drops the future when it has waited long enough.
    async fn connect(&self, host: &str, port: u16) -> io::Result<Box<dyn Socket>>;

    /// Runs `task` to its end. By default that is on the current tokio runtime.
    fn spawn(&self, task: Task) {
        tokio::spawn(task);
    }
}

pub(crate) struct Tcp;

#[async_trait]
impl Connector for Tcp {
    async fn connect(&self, host: &str, port: u16) -> io::Result<Box<dyn Socket>> {
        let stream = TcpStream::connect((host, port)).await?;
        stream.set_nodelay(true)?;
        Ok(Box::new(stream))
    }
}
