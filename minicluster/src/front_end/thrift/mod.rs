//! HBase's Thrift 1 interface, which happybase speaks.
//!
//! As in HBase, the gateway is a node of its own and an ordinary client of the cluster. It translates each call for the
//! [Rust client](crate::hbase), which finds the regions and retries. All that it keeps is its open scanners.
//!
//! The service is that of `Hbase.thrift`, and its fields go by the numbers that they have there. Where HBase's own
//! gateway does something surprising, this one does the same, and a comment says so.

mod arguments;
mod budget;
mod connection;
mod exception;
mod reads;
mod scans;
mod service;
mod tables;
#[cfg(test)]
mod tests;
mod writes;

use std::future;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use self::connection::Port;
use self::service::Gateway;
use crate::cluster::MiniCluster;
use crate::error::{Result, error};
use crate::front_end::calls::Link;
use crate::front_end::thrift_codec::{Codec, Protocol, Transport};
use crate::schema::NodeKind;

const NAME: &str = "the Thrift gateway";

/// How a [Thrift gateway](MiniCluster::serve_thrift) talks. The defaults are those of HBase's: the binary protocol,
/// and the buffered transport.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct ThriftOptions {
    codec: Codec,
    idle_timeout: Duration,
}

impl Default for ThriftOptions {
    fn default() -> Self {
        let codec = Codec { protocol: Protocol::Binary, transport: Transport::Buffered };
        Self { codec, idle_timeout: Duration::from_secs(60) }
    }
}

impl ThriftOptions {
    /// Speaks the compact protocol.
    pub fn compact(mut self) -> Self {
        self.codec.protocol = Protocol::Compact;
        self
    }

    /// Uses the framed transport, and takes frames of up to `max_bytes`. HBase's default for that is 2 MiB.
    pub fn framed(mut self, max_bytes: usize) -> Self {
        self.codec.transport = Transport::Framed { max_bytes };
        self
    }

    /// Closes a connection that has brought no call for this long. It is 60 s by default, as in HBase.
    pub fn idle_timeout(self, idle_timeout: Duration) -> Self {
        Self { idle_timeout, ..self }
    }
}

impl MiniCluster {
    /// Starts a node, `thrift-N`, that serves HBase's Thrift 1 interface, and returns its address. Port 0 picks a free
    /// one, which the node keeps when it is restarted. It needs a real clock.
    ///
    /// ```
    /// use minicluster::{MiniCluster, ThriftOptions};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// let cluster = MiniCluster::builder().start().await?;
    /// let address = cluster.serve_thrift(([127, 0, 0, 1], 0), ThriftOptions::default()).await?;
    /// println!("happybase.Connection('{}', {})", address.ip(), address.port());
    ///
    /// cluster.node("thrift-0")?.kill();
    /// assert!(std::net::TcpStream::connect(address).is_err());
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub async fn serve_thrift(
        &self,
        address: impl Into<SocketAddr>,
        options: ThriftOptions,
    ) -> Result<SocketAddr> {
        if options.idle_timeout.is_zero() {
            return Err(error!(InvalidInput, "the idle timeout of {NAME} cannot be zero"));
        }
        let (listener, address) = self.observer().bind(NAME, address.into())?;
        let (first_listener, client) = (Mutex::new(Some(listener)), self.name_outside_clients());
        let gateway = self.spawn(NodeKind::ThriftGateway, move |context| {
            let listener = first_listener.lock().take();
            async move {
                let node = context.node().clone();
                let reopen = || node.bind(NAME, address).map(|(listener, _)| listener);
                let listener = match listener.map_or_else(reopen, Ok) {
                    Ok(listener) => listener,
                    Err(error) => {
                        node.fail_to_start(error);
                        return Ok(());
                    }
                };
                let (gateway, link) = (Gateway::new(&context), Link { node: node.clone(), client });
                let port = Arc::new(Port { gateway, link, options });
                node.accept(listener, move |stream| port.serve(stream));
                node.opened_port();
                future::pending().await
            }
        });
        gateway.await_ready().await.map(|()| address)
    }
}
