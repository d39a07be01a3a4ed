//! Runs the state machine on a tokio runtime: its clock, its timers and its hooks.

use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};
use std::{fmt, io};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio::time::{Instant, Interval, MissedTickBehavior};

use crate::link::Direct;
use crate::lost_reply::LostReplies;
use crate::state::{State, Status};
use crate::{
    Client, Config, Heartbeat, Journal, Link, LostReply, RequestFilter, SessionId, SessionInfo,
    Znode,
};

/// An in-memory ZooKeeper server. Clones share it, and it runs until it is
/// [shut down](Self::shutdown) or the last clone and client are dropped.
///
/// Its hooks act on in-process clients and on those that connect to a port alike. None of them is
/// `async`, and each has taken effect when it returns.
#[derive(Clone)]
pub struct Emulator(Arc<Shared>);

struct Shared {
    /// None once it is shut down.
    state: Mutex<Option<State>>,
    status_changed: Notify,
    config: Config,
    started: Instant,
    start_time: Duration,
    timers: AbortHandle,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.timers.abort();
    }
}

impl Emulator {
    /// Starts a server on the current runtime, and opens no port. Its tree has only `/zookeeper`.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn start(config: Config) -> Self {
        Self::start_from(State::default(), config)
    }

    /// Like [`start`](Self::start), with the nodes that `journal` holds, and writes each change to it
    /// before anyone sees that.
    ///
    /// Sessions and their ephemeral nodes do not come back. No session id, transaction id or sequence
    /// number is given out again. Fails if the journal does, or is damaged or in a newer format.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    #[doc(hidden)]
    pub fn recover(config: Config, journal: impl Journal) -> io::Result<Self> {
        Ok(Self::start_from(State::recover(Box::new(journal))?, config))
    }

    fn start_from(mut state: State, config: Config) -> Self {
        #[expect(clippy::disallowed_methods, reason = "read once, as the clock's origin")]
        let start_time = config.start_time.unwrap_or_else(SystemTime::now);
        if config.has_session_ids_from_time {
            // A client that is left from an earlier emulator on this port resumes its old id. Were that a new
            // client's id, the attempt alone would disconnect the new client.
            let since_epoch = start_time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            state.skip_session_ids(since_epoch.as_micros().min(1 << 62) as i64);
        }
        Self(Arc::new_cyclic(|shared| Shared {
            state: Mutex::new(Some(state)),
            status_changed: Notify::new(),
            started: Instant::now(),
            start_time: start_time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default(),
            timers: tokio::spawn(run_timers(shared.clone(), config.clone())).abort_handle(),
            config,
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
    #[doc(hidden)]
    pub fn connect_over(&self, link: impl Link, timeout: Duration) -> (Client, Heartbeat) {
        Client::open(self.clone(), Arc::new(link), self.config().negotiate(timeout))
    }

    /// The open sessions, oldest first.
    pub fn sessions(&self) -> Vec<SessionInfo> {
        self.with_state(|state, _| state.sessions()).unwrap_or_default()
    }

    /// Every node, whatever its access control list. Each is followed by its descendants.
    pub fn dump(&self) -> Vec<Znode> {
        self.with_state(|state, _| state.dump()).unwrap_or_default()
    }

    /// Expires a session now, as if it had timed out. Returns whether it was open.
    pub fn expire_session(&self, session: impl Into<SessionId>) -> bool {
        let session = session.into();
        self.with_state(|state, now| state.expire(session, now)).unwrap_or(false)
    }

    /// Closes a session's socket, and leaves the session open for its client to come back to.
    /// Returns whether it had a socket.
    pub fn disconnect(&self, session: impl Into<SessionId>) -> bool {
        let session = session.into();
        self.with_state(|state, _| state.disconnect(session)).unwrap_or(false)
    }

    /// Keeps a session's watch events from it, even across connections, until they are
    /// [released](Self::release_watch_events). Returns whether it is open.
    ///
    /// Its replies still arrive, so it can read a change before it hears of it, as a program can whose
    /// event thread lags. A session that has 32 MiB of events withheld expires.
    pub fn withhold_watch_events(&self, session: impl Into<SessionId>) -> bool {
        let session = session.into();
        self.with_state(|state, _| state.hold_events(session, true)).unwrap_or(false)
    }

    /// Delivers a session's [withheld](Self::withhold_watch_events) events in order, and withholds no more. Returns
    /// whether it is open.
    pub fn release_watch_events(&self, session: impl Into<SessionId>) -> bool {
        let session = session.into();
        self.with_state(|state, _| state.hold_events(session, false)).unwrap_or(false)
    }

    /// Applies the next request that `filter` matches, and then closes its connection in place of the
    /// reply. Its client sees a [`ConnectionLoss`](crate::ErrorKind::ConnectionLoss), and keeps its
    /// session.
    pub fn lose_reply(&self, filter: impl Into<RequestFilter>) -> LostReply {
        let filter = filter.into();
        match &mut *self.0.state.lock() {
            Some(state) => state.lost_replies.add(filter),
            None => LostReplies::default().add(filter),
        }
    }

    /// Deletes the containers whose last child has gone and the TTL nodes that have run out, without
    /// waiting for the [period](Config::sweep_period) to end.
    pub fn sweep(&self) {
        self.with_state(State::sweep);
    }

    /// Stops answering, and keeps connections open. Requests wait, and no session ages.
    pub fn pause(&self) {
        self.change_status(Status::Running, Status::Paused);
    }

    /// Ends a [pause](Self::pause).
    pub fn resume(&self) {
        self.change_status(Status::Paused, Status::Running);
    }

    /// Whether it is [paused](Self::pause).
    #[doc(hidden)]
    pub fn is_paused(&self) -> bool {
        self.with_state(|state, _| state.status == Status::Paused).unwrap_or(false)
    }

    /// The data of the node at `path`, even during a pause.
    #[doc(hidden)]
    pub fn peek(&self, path: &str) -> Option<Bytes> {
        self.with_state(|state, _| state.data(path))?
    }

    /// The longest that a session stays open if its client sends nothing more. It goes down a tick at a time.
    #[doc(hidden)]
    pub fn time_left(&self, session: SessionId) -> Option<Duration> {
        self.with_state(|state, _| state.time_left(session, self.config().tick))?
    }

    /// How many calls of [`lose_reply`](Self::lose_reply) still wait for their request.
    #[doc(hidden)]
    pub fn replies_to_lose(&self) -> usize {
        self.with_state(|state, _| state.lost_replies.len()).unwrap_or(0)
    }

    /// Ends a pause, releases all watch events, and forgets the replies that were still to be lost.
    #[doc(hidden)]
    pub fn heal(&self) {
        self.with_state(|state, _| {
            state.lost_replies = LostReplies::default();
            state.session_ids().into_iter().for_each(|id| _ = state.hold_events(id, false));
        });
        self.resume();
    }

    /// Ends every session and discards the tree. Sessions opened later are born expired.
    pub fn shutdown(&self) {
        self.0.timers.abort();
        let mut slot = self.0.state.lock();
        if let Some(mut state) = slot.take() {
            state.journal = None;
            state.session_ids().into_iter().for_each(|session| _ = state.expire(session, 0));
        }
        self.0.status_changed.notify_waiters();
    }

    pub(crate) fn config(&self) -> &Config {
        &self.0.config
    }

    pub(crate) fn change_status(&self, from: Status, to: Status) {
        self.with_state(|state, _| {
            state.status = if state.status == from { to } else { state.status }
        });
        self.0.status_changed.notify_waiters();
    }

    /// Closes every socket, and fails in-process requests until the status is changed back.
    pub(crate) fn stop(&self) {
        self.with_state(|state, _| state.stop());
        self.0.status_changed.notify_waiters();
    }

    /// The wall time in milliseconds.
    pub(crate) fn now(&self) -> i64 {
        (self.0.start_time + self.0.started.elapsed()).as_millis() as i64
    }

    /// Calls `f` with the locked state and the [time](Self::now), unless shut down.
    pub(crate) fn with_state<T>(&self, f: impl FnOnce(&mut State, i64) -> T) -> Option<T> {
        self.0.state.lock().as_mut().map(|state| f(state, self.now()))
    }

    /// Like [`with_state`](Self::with_state), and waits out a pause first.
    pub(crate) async fn when_unpaused<T>(&self, f: impl FnOnce(&mut State, i64) -> T) -> Option<T> {
        loop {
            let changed = self.0.status_changed.notified();
            match &mut *self.0.state.lock() {
                Some(state) if state.status == Status::Paused => {}
                state => return state.as_mut().map(|state| f(state, self.now())),
            }
            changed.await;
        }
    }

    /// Waits until the emulator is shut down.
    pub(crate) async fn ended(&self) {
        loop {
            let changed = self.0.status_changed.notified();
            if self.0.state.lock().is_none() {
                return;
            }
            changed.await;
        }
    }
}

impl fmt::Debug for Emulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Emulator").field("config", self.config()).finish_non_exhaustive()
    }
}

async fn run_timers(shared: Weak<Shared>, config: Config) {
    let (mut ticks, mut sweeps) = (every(config.tick), every(config.sweep_period));
    loop {
        let is_tick = tokio::select! {
            biased;
            _ = ticks.tick() => true,
            _ = sweeps.tick() => false,
        };
        let Some(shared) = shared.upgrade() else { return };
        Emulator(shared).with_state(|state, now| match state.status {
            Status::Running if is_tick => state.tick(config.tick, now),
            Status::Running => state.sweep(now),
            Status::Paused | Status::Stopped => {}
        });
    }
}

fn every(period: Duration) -> Interval {
    let mut interval = tokio::time::interval_at(Instant::now() + period, period);
    interval.set_missed_tick_behavior(MissedTickBehavior::Delay);
    interval
}
