//! Listens on a port, and keeps hold of it while the server is stopped.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, mpsc as blocking};
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::conversation::Conversation;
use super::service::Service;
use super::socket;
use crate::Route;
use crate::state::Status;

/// Asks the port to open or to close, and to say when it has.
pub(super) struct Order {
    pub(super) open: bool,
    pub(super) done: blocking::Sender<io::Result<()>>,
}

enum Port {
    Open(TcpListener),
    /// Bound but not listening: clients are refused, and no other test is handed the port meanwhile.
    Closed {
        _reservation: Option<TcpSocket>,
    },
}

fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // Lets it have the port while old connections linger. On Windows it would let it take a busy one.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok(socket)
}

pub(super) fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    bind(address).and_then(|socket| socket.listen(1024)).map_err(|error| {
        let is_busy = error.kind() == io::ErrorKind::AddrInUse;
        let advice = if is_busy { "; choose another port, or 0 for any free one" } else { "" };
        io::Error::new(
            error.kind(),
            format!("ZooKeeper cannot listen on {address}: {error}{advice}"),
        )
    })
}

/// Serves connections until the orders end or the emulator is shut down.
pub(super) async fn run(
    listener: TcpListener,
    service: Arc<Service>,
    route: Arc<dyn Route>,
    mut orders: mpsc::UnboundedReceiver<Order>,
) {
    let (mut port, mut connections) = (Port::Open(listener), JoinSet::new());
    loop {
        tokio::select! {
            biased;
            () = service.emulator.ended() => break,
            order = orders.recv() => {
                let Some(Order { open, done }) = order else { break };
                if !open {
                    port.close(&service, &mut connections).await;
                }
                _ = done.send(if open { port.open(&service) } else { Ok(()) });
            }
            Some(_) = connections.join_next() => {}
            (stream, client) = port.accept() => {
                let conversation = Conversation::new(service.clone(), client);
                connections.spawn(socket::serve(stream, conversation, route.clone()));
            }
        }
    }
    port.release();
    // An emulator that outlives its port goes on serving in process.
    service.emulator.change_status(Status::Stopped, Status::Running);
}

impl Port {
    async fn accept(&self) -> (TcpStream, SocketAddr) {
        let Self::Open(listener) = self else { return std::future::pending().await };
        loop {
            match listener.accept().await {
                Ok(accepted) => return accepted,
                // Most likely the process is out of file descriptors, until a connection closes.
                Err(error) => tracing::warn!("cannot accept a connection: {error}"),
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    async fn close(&mut self, service: &Service, connections: &mut JoinSet<()>) {
        service.emulator.stop();
        self.release();
        *self = Self::Closed { _reservation: bind(service.address).ok() };
        connections.shutdown().await;
    }

    /// Closing the listener is not enough: a child that another thread is spawning has a copy, which
    /// would keep the port busy. Shutting it down stops every copy.
    fn release(&mut self) {
        match std::mem::replace(self, Self::Closed { _reservation: None }) {
            #[cfg(unix)]
            Self::Open(listener) => {
                let socket = listener.into_std().map(std::os::fd::OwnedFd::from);
                let socket = socket.map(std::net::TcpStream::from);
                _ = socket.and_then(|socket| socket.shutdown(std::net::Shutdown::Both));
            }
            _ => {}
        }
    }

    fn open(&mut self, service: &Service) -> io::Result<()> {
        if let Self::Closed { _reservation: reservation } = self {
            *reservation = None;
            *self = Self::Open(listen(service.address)?);
            service.emulator.change_status(Status::Stopped, Status::Running);
        }
        Ok(())
    }
}
