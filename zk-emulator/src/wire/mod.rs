//! ZooKeeper's client protocol over TCP, in front of the same state machine as the in-process client.
//!
//! [`port`] accepts, [`socket`] moves bytes, and [`conversation`] speaks the protocol through [`decode`]
//! and [`encode`]. Whatever a client sends, the worst that follows is the end of its own connection.

mod conversation;
mod decode;
mod encode;
#[cfg(test)]
mod fuzz;
mod jute;
mod opcode;
mod peer;
mod port;
mod service;
mod socket;
mod traffic;
mod words;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, mpsc as blocking};
use std::thread::{self, JoinHandle};

use tokio::sync::mpsc;

use self::port::Order;
use self::service::Service;
use crate::link::Direct;
use crate::{Config, Emulator, Route};

/// An [`Emulator`] on a port, for any ZooKeeper client. Dropping it closes the port.
///
/// It has a thread of its own, so it serves synchronous and asynchronous tests alike.
///
/// ```
/// use std::io::Write;
/// use zk_emulator::{Config, Server};
///
/// let server = Server::start(Config::default(), 0)?;
/// let mut socket = std::net::TcpStream::connect(server.address())?;
/// socket.write_all(b"ruok")?;
/// assert_eq!(std::io::read_to_string(socket)?, "imok");
/// # std::io::Result::Ok(())
/// ```
#[derive(Debug)]
#[must_use = "the port closes when the server is dropped"]
pub struct Server {
    emulator: Emulator,
    address: SocketAddr,
    /// Dropped before the thread is joined, which is what ends it.
    orders: mpsc::UnboundedSender<Order>,
    _thread: Joined,
}

impl Server {
    /// Starts a new emulator on this port of 127.0.0.1, or on a free one for 0.
    pub fn start(config: Config, port: u16) -> io::Result<Self> {
        Self::start_on(config, (Ipv4Addr::LOCALHOST, port))
    }

    /// Like [`start`](Self::start), on any address of this machine.
    pub fn start_on(config: Config, address: impl Into<SocketAddr>) -> io::Result<Self> {
        Self::spawn(address.into(), Direct, || Emulator::start(config))
    }

    /// Opens a port to an emulator that is running, such as a cluster's. Its runtime needs a real clock,
    /// since a paused one would run ahead of the clients' heartbeats.
    pub fn expose(emulator: &Emulator, address: impl Into<SocketAddr>) -> io::Result<Self> {
        Self::expose_over(Direct, emulator, address.into())
    }

    /// Like [`expose`](Self::expose), for clients whose bytes pass over `route`.
    #[doc(hidden)]
    pub fn expose_over(
        route: impl Route,
        emulator: &Emulator,
        address: SocketAddr,
    ) -> io::Result<Self> {
        let emulator = emulator.clone();
        Self::spawn(address, route, || emulator)
    }

    fn spawn(
        address: SocketAddr,
        route: impl Route,
        emulator: impl FnOnce() -> Emulator + Send + 'static,
    ) -> io::Result<Self> {
        let (orders, received) = mpsc::unbounded_channel();
        let (started, outcome) = blocking::channel();
        let thread = thread::Builder::new().name("zk-emulator".into()).spawn(move || {
            let start = || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                let _context = runtime.enter();
                let listener = port::listen(address)?;
                let service = Arc::new(Service::new(emulator(), listener.local_addr()?));
                Ok((runtime, listener, service))
            };
            match start() {
                Ok((runtime, listener, service)) => {
                    _ = started.send(Ok(service.clone()));
                    runtime.block_on(port::run(listener, service, Arc::new(route), received));
                }
                Err(error) => _ = started.send(Err(error)),
            }
        })?;
        let service = outcome.recv().unwrap_or_else(|_| Err(ended()))?;
        let (emulator, address) = (service.emulator.clone(), service.address);
        Ok(Self { emulator, address, orders, _thread: Joined(Some(thread)) })
    }

    /// Where it listens. Formatted, this is the connection string.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The emulator behind the port, which has the other hooks.
    pub fn emulator(&self) -> &Emulator {
        &self.emulator
    }

    /// Closes every connection and refuses new ones, as a server that is down does. In-process clients
    /// lose their requests. The tree and the sessions are kept, and no session ages.
    pub fn stop(&self) {
        // It fails only after a shutdown, which has closed the port for good.
        _ = self.order(false);
    }

    /// Serves again on the same port, after a [stop](Self::stop) or with one first. Each session has its
    /// whole timeout to reconnect in.
    pub fn restart(&self) -> io::Result<()> {
        self.order(false)?;
        self.order(true)
    }

    fn order(&self, open: bool) -> io::Result<()> {
        let (done, outcome) = blocking::channel();
        self.orders.send(Order { open, done }).map_err(|_| ended())?;
        outcome.recv().unwrap_or_else(|_| Err(ended()))
    }
}

fn ended() -> io::Error {
    io::Error::other("the ZooKeeper emulator has been shut down")
}

/// A thread that is waited for when this is dropped.
#[derive(Debug)]
struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        self.0.take().map(JoinHandle::join);
    }
}
