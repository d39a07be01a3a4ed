//! Runs the server on a tokio runtime: its clock, its ticker and its hooks.

use std::fmt;
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::task::AbortHandle;
use tokio::time::{Instant, MissedTickBehavior};

use crate::link::Direct;
use crate::server::Server;
use crate::{Client, Heartbeat, Link, SessionId};

/// How an [`Emulator`] keeps time.
#[derive(Clone, Debug)]
pub struct Config {
    tick: Duration,
    start_time: Option<SystemTime>,
}

impl Default for Config {
    fn default() -> Self {
        Self { tick: Duration::from_secs(2), start_time: None }
    }
}

impl Config {
    /// ZooKeeper's `tickTime`: sessions expire on a tick, and their timeouts are brought to
    /// between 2 and 20 ticks. Two seconds by default; kept between a millisecond and a day.
    pub fn tick(self, tick: Duration) -> Self {
        Self { tick: tick.clamp(Duration::from_millis(1), Duration::from_secs(86_400)), ..self }
    }

    /// The wall time at which the emulator starts, for the times in a [`Stat`](crate::Stat).
    /// The system's by default.
    pub fn start_time(self, time: SystemTime) -> Self {
        Self { start_time: Some(time), ..self }
    }
}

/// An in-memory ZooKeeper server. Clones share it, and it runs until it is
/// [shut down](Self::shutdown) or the last clone and client are dropped.
#[derive(Clone)]
pub struct Emulator(Arc<Shared>);

struct Shared {
    server: Mutex<Option<Server>>,
    tick: Duration,
    started: Instant,
    start_time: Duration,
    ticker: AbortHandle,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.ticker.abort();
    }
}

impl Emulator {
    /// Starts a server with an empty tree.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn start(config: Config) -> Self {
        #[expect(clippy::disallowed_methods, reason = "read once, as the clock's origin")]
        let start_time = config.start_time.unwrap_or_else(SystemTime::now);
        Self(Arc::new_cyclic(|shared| Shared {
            server: Mutex::new(Some(Server::default())),
            tick: config.tick,
            started: Instant::now(),
            start_time: start_time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default(),
            ticker: tokio::spawn(tick_forever(shared.clone(), config.tick)).abort_handle(),
        }))
    }

    /// Opens a session, and spawns the task that keeps it alive while the client exists.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn connect(&self, timeout: Duration) -> Client {
        let (client, heartbeat) = self.connect_over(Direct, timeout);
        tokio::spawn(heartbeat);
        client
    }

    /// Opens a session whose messages pass through `link`. The caller runs the [`Heartbeat`].
    pub fn connect_over(&self, link: impl Link, timeout: Duration) -> (Client, Heartbeat) {
        let tick = self.0.tick;
        let timeout = timeout.clamp(2 * tick, 20 * tick);
        let ticks = timeout.as_nanos().div_ceil(tick.as_nanos()) as u64;
        Client::open(self.clone(), Arc::new(link), timeout, ticks)
    }

    /// The open sessions, oldest first.
    pub fn sessions(&self) -> Vec<SessionId> {
        self.with_server(|server, _| server.sessions()).unwrap_or_default()
    }

    /// Expires a session now, as if it had timed out. Returns whether it was open.
    pub fn expire(&self, session: SessionId) -> bool {
        self.with_server(|server, now| server.end_session(session, now)).unwrap_or(false)
    }

    /// Ends every session and discards the tree. Sessions opened later are born expired.
    pub fn shutdown(&self) {
        self.0.ticker.abort();
        let Some(mut server) = self.0.server.lock().take() else { return };
        for session in server.sessions() {
            server.end_session(session, 0);
        }
    }

    /// Calls `f` with the locked server and the wall time in milliseconds, unless shut down.
    pub(crate) fn with_server<T>(&self, f: impl FnOnce(&mut Server, i64) -> T) -> Option<T> {
        let now = self.0.start_time + self.0.started.elapsed();
        self.0.server.lock().as_mut().map(|server| f(server, now.as_millis() as i64))
    }
}

impl fmt::Debug for Emulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Emulator").field("tick", &self.0.tick).finish_non_exhaustive()
    }
}

async fn tick_forever(shared: Weak<Shared>, tick: Duration) {
    let mut ticks = tokio::time::interval_at(Instant::now() + tick, tick);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        let Some(shared) = shared.upgrade() else { return };
        Emulator(shared).with_server(Server::tick);
    }
}
