//! Ports that belong to a node, and close when it dies.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::net::{TcpListener, TcpStream};

use crate::error::{Error, Result, error};
use crate::node::Node;

impl Node {
    /// Opens a port, for what errors call `name`. Returns it with the address that it got.
    pub(crate) fn bind(
        &self,
        name: &str,
        address: SocketAddr,
    ) -> Result<(TcpListener, SocketAddr)> {
        self.ensure_alive()?;
        let _runtime = self.world().runtime.enter();
        let bind = || {
            let listener = std::net::TcpListener::bind(address)?;
            listener.set_nonblocking(true)?;
            let address = listener.local_addr()?;
            Ok((TcpListener::from_std(listener)?, address))
        };
        bind().map_err(|error| cannot_listen(name, address, &error))
    }

    /// Hands each connection to `accepted`, until the node dies.
    pub(crate) fn accept(
        &self,
        listener: TcpListener,
        accepted: impl Fn(TcpStream) + Send + 'static,
    ) {
        self.spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        _ = stream.set_nodelay(true);
                        accepted(stream);
                    }
                    // Most likely the process is out of file descriptors, until a connection closes.
                    Err(error) => {
                        tracing::warn!("cannot accept a connection: {error}");
                        tokio::time::sleep(Duration::from_millis(50)).await;
                    }
                }
            }
        });
    }
}

fn cannot_listen(name: &str, address: SocketAddr, error: &io::Error) -> Error {
    let is_busy = error.kind() == io::ErrorKind::AddrInUse;
    let advice = if is_busy { "; choose another port, or 0 for any free one" } else { "" };
    error!(Unavailable, "{name} cannot listen on {address}: {error}{advice}")
}

/// Takes memory only for the bytes that arrive, whatever `len` the peer has claimed.
pub(super) async fn read_bytes(
    input: &mut (impl AsyncRead + Unpin),
    len: usize,
) -> io::Result<Bytes> {
    let mut bytes = Vec::with_capacity(len.min(64 << 10));
    let count = input.take(len as u64).read_to_end(&mut bytes).await?;
    if count < len { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(bytes.into()) }
}
