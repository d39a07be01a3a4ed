//! The scanners that a server keeps open, each for as long as its lease is renewed.
//!
//! Callers may choose the ids, so a close that overtakes its open is remembered. A cancelled open then
//! leaves nothing behind.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use tokio::sync::Mutex as AsyncMutex;
use tokio::time::{Instant, sleep_until};

use crate::error::{Result, error};
use crate::node::{Counted, EventKind, Node, Watched};
use crate::schema::{Extent, limits};

pub(crate) struct Scanners<S> {
    node: Node,
    state: Watched<State<S>>,
}

struct State<S> {
    open: BTreeMap<u64, Lease<S>>,
    /// Scanners that were closed without being open, and until when an open could still arrive.
    forestalled: VecDeque<(u64, Instant)>,
}

impl<S> Default for State<S> {
    fn default() -> Self {
        Self { open: BTreeMap::new(), forestalled: VecDeque::new() }
    }
}

struct Lease<S> {
    /// A request that is using the scanner holds a clone.
    scanner: Arc<AsyncMutex<S>>,
    tablet: Extent,
    expires: Instant,
    _counted: Counted,
}

impl<S: Send + 'static> Scanners<S> {
    pub(crate) fn start(node: Node) -> Arc<Self> {
        let scanners = Arc::new(Self { node, state: Watched::default() });
        scanners.node.spawn(scanners.clone().expire_leases());
        scanners
    }

    fn new_expiry(&self) -> Instant {
        Instant::now() + self.node.config().scanner_lease
    }

    pub(crate) fn open(&self, id: u64, tablet: Extent, scanner: S) -> Result<()> {
        self.state.update(|state| {
            if state.forestalled.iter().any(|(closed, _)| *closed == id) {
                return Err(error!(Unavailable, "the scanner has been closed"));
            } else if state.open.len() >= limits::MAX_OPEN_SCANNERS {
                return Err(error!(Busy, "it has {} scanners open", state.open.len()));
            }
            let lease = Lease {
                tablet,
                scanner: Arc::new(scanner.into()),
                expires: self.new_expiry(),
                _counted: self.node.counters().open_scanners.count_one(),
            };
            state.open.insert(id, lease);
            Ok(())
        })
    }

    /// Renews a scanner's lease, and returns the scanner.
    pub(crate) fn renew(&self, id: u64) -> Result<Arc<AsyncMutex<S>>> {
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

    pub(crate) fn close(&self, id: u64) {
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
            let earliest =
                |state: &mut State<S>| state.open.values().map(|lease| lease.expires).min();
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
