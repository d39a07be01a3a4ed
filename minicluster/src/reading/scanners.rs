//! The scanners that a server keeps open, each for as long as its lease is renewed.
//!
//! A scanner remembers its last batch, so a request that is sent again skips nothing. Callers choose
//! the ids, and a close that overtakes its open is remembered, so a cancelled open leaves nothing behind.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use tokio::sync::Mutex as AsyncMutex;
use tokio::time::{Instant, sleep_until};

use super::cursor::Cursor;
use crate::Result;
use crate::error::error;
use crate::node::{Counted, EventKind, Node, Watched};
use crate::rpc::proto::ScanReply;
use crate::schema::{Extent, limits};

pub(super) struct Scanners {
    node: Node,
    state: Watched<State>,
}

#[derive(Default)]
struct State {
    open: BTreeMap<u64, Lease>,
    /// Scanners that were closed without being open, and until when an open could still arrive.
    forestalled: VecDeque<(u64, Instant)>,
}

struct Lease {
    /// A request that is using the scanner holds a clone.
    scanner: Arc<AsyncMutex<Scanner>>,
    tablet: Extent,
    expires: Instant,
    _counted: Counted,
}

pub(super) struct Scanner {
    pub(super) cursor: Cursor,
    /// The number of the last batch, and what came of it.
    pub(super) sequence: u64,
    pub(super) last: Result<ScanReply>,
}

impl Scanners {
    pub(super) fn start(node: Node) -> Arc<Self> {
        let scanners = Arc::new(Self { node, state: Watched::default() });
        scanners.node.spawn(scanners.clone().expire_leases());
        scanners
    }

    fn new_expiry(&self) -> Instant {
        Instant::now() + self.node.config().scanner_lease
    }

    pub(super) fn open(&self, id: u64, scanner: Scanner) -> Result<()> {
        self.state.update(|state| {
            if state.forestalled.iter().any(|(closed, _)| *closed == id) {
                return Err(error!(Unavailable, "the scanner has been closed"));
            } else if state.open.len() >= limits::MAX_OPEN_SCANNERS {
                return Err(error!(Busy, "it has {} scanners open", state.open.len()));
            }
            let lease = Lease {
                tablet: scanner.cursor.extent.clone(),
                scanner: Arc::new(scanner.into()),
                expires: self.new_expiry(),
                _counted: self.node.counters().open_scanners.count_one(),
            };
            state.open.insert(id, lease);
            Ok(())
        })
    }

    /// Renews a scanner's lease, and returns the scanner.
    pub(super) fn renew(&self, id: u64) -> Result<Arc<AsyncMutex<Scanner>>> {
        let renewed = self.state.update(|state| {
            let lease = state.open.get_mut(&id)?;
            lease.expires = self.new_expiry();
            Some(lease.scanner.clone())
        });
        let (server, lease) = (self.node.id(), self.node.config().scanner_lease);
        renewed.ok_or_else(|| {
            error!(ScannerExpired, "{server} freed the scanner after {lease:?} without a request")
        })
    }

    pub(super) fn close(&self, id: u64) {
        let now = Instant::now();
        self.state.update(|State { open, forestalled }| {
            forestalled.drain(..forestalled.partition_point(|(_, until)| *until <= now));
            if open.remove(&id).is_none() {
                forestalled.push_back((id, now + self.node.config().rpc_timeout));
            }
        });
    }

    /// All leases are equally long, so none that begins during a sleep ends before it does.
    async fn expire_leases(self: Arc<Self>) {
        loop {
            let earliest = |state: &mut State| state.open.values().map(|lease| lease.expires).min();
            sleep_until(self.state.wait_for(earliest).await).await;
            let now = Instant::now();
            self.state.update(|state| {
                state.open.retain(|_, lease| {
                    if Arc::strong_count(&lease.scanner) > 1 {
                        lease.expires = self.new_expiry();
                    } else if lease.expires <= now {
                        self.node.emit(EventKind::ScannerExpired { tablet: lease.tablet.clone() });
                    }
                    lease.expires > now
                });
            });
        }
    }
}
