//! The scanners that a server keeps open, of every protocol, each for as long as its lease is renewed.
//!
//! Between requests a scanner is *parked*: it lets go of what it can read again, and the rest counts against one
//! budget. Beyond that, the scanners that have waited longest are freed.
//!
//! The server remembers how the latest scanners ended, so that a late request hears the true cause. That
//! also covers a close that overtakes its open: the cancelled open then leaves nothing behind.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::Mutex as AsyncMutex;
use tokio::time::{Instant, sleep_until};

use super::budget::{Budget, Charge, Footprint};
use crate::error::{Error, Result, error};
use crate::node::{Counted, EventKind, Node, Recent, Watched};
use crate::schema::{Extent, Instance, NodeId, NodeKind, limits};

/// What open scanners may hold, beyond as much again as the server's memtables may.
const SPARE_BYTES: usize = 128 << 20;

/// A protocol's scanner.
pub(crate) trait OpenScanner: Any + Send {
    /// Lets go of what it can read again, and says what it still holds.
    fn shrink(&mut self) -> Footprint;

    /// What its client relies on to reopen it. If the scanner is evicted, this is kept until its lease ends.
    fn read_point(&self) -> Option<Box<dyn Send>> {
        None
    }
}

pub(crate) struct Scanners {
    pub(super) node: Node,
    lease: Duration,
    budget: Budget,
    state: Watched<State>,
}

#[derive(Default)]
struct State {
    open: BTreeMap<u64, Lease>,
    ended: Recent<u64, Ending, { 1 << 20 }>,
}

struct Lease {
    /// A mutex around the protocol's scanner. A request that is using it holds a clone.
    scanner: Arc<dyn Any + Send + Sync>,
    /// A gateway's scanners are not about one tablet.
    tablet: Option<Extent>,
    expires: Instant,
    charge: Charge,
    read_point: Option<Box<dyn Send>>,
    _counted: Counted,
}

impl Lease {
    fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.scanner) > 1
    }
}

/// Why a scanner is not open.
#[derive(Clone)]
pub(crate) enum Ending {
    /// Its client has closed it.
    Closed,
    /// It has given its last batch. The next call would have had this number.
    Finished {
        next_call: u64,
    },
    Failed {
        cause: String,
    },
    LeaseRanOut,
    /// The open scanners were over their budget.
    Evicted,
    /// A hook has ended its lease.
    Expired,
    /// Another server opened it.
    Elsewhere(NodeId),
    /// An earlier incarnation of this server opened it.
    Restarted,
    /// The server has never had it, or has forgotten it.
    Unknown,
}

impl Scanners {
    pub(crate) fn start(node: &Node) -> Arc<Self> {
        Self::with_lease(node, node.config().scanner_lease)
    }

    pub(crate) fn with_lease(node: &Node, lease: Duration) -> Arc<Self> {
        let budget = Budget::new(node.config().memtable_budget().saturating_add(SPARE_BYTES));
        let scanners =
            Arc::new(Self { node: node.clone(), lease, budget, state: Watched::default() });
        node.spawn(scanners.clone().expire_leases());
        let weak = Arc::downgrade(&scanners);
        node.set_scanners(move || weak.upgrade().map_or(0, |scanners| scanners.expire_all()));
        scanners
    }

    fn new_expiry(&self) -> Instant {
        Instant::now() + self.lease
    }

    /// An id, for a protocol in which the tablet server chooses it. From the top it has a clear bit, 15 bits
    /// of the server's index, 16 of its incarnation and 32 of a serial number, so that a server which is
    /// shown a stranger's id can say [whose it is](Self::origin_of).
    pub(crate) fn new_id(&self) -> u64 {
        self.id_prefix() << 32 | self.node.serial() & 0xffff_ffff
    }

    fn id_prefix(&self) -> u64 {
        let Instance { node, incarnation } = self.node.instance();
        u64::from(node.index & 0x7fff) << 16 | u64::from(incarnation & 0xffff)
    }

    /// Why this server does not know a scanner whose id comes from [`new_id`](Self::new_id).
    pub(crate) fn origin_of(&self, id: u64) -> Ending {
        let (opener, me) = (id >> 32, self.id_prefix());
        match (opener >> 16, opener & 0xffff) {
            (0x8000.., _) | (_, 0) => Ending::Unknown,
            (index, _) if index != me >> 16 => {
                Ending::Elsewhere(NodeId { kind: NodeKind::TabletServer, index: index as u32 })
            }
            _ if opener < me => Ending::Restarted,
            _ => Ending::Unknown,
        }
    }

    pub(crate) fn open(
        &self,
        id: u64,
        tablet: Option<Extent>,
        mut scanner: impl OpenScanner,
    ) -> Result<()> {
        self.state.update(|state| {
            if let Some(Ending::Closed) = state.ended.get(id) {
                return Err(error!(Unavailable, "the scanner has been closed"));
            } else if state.open.len() >= limits::MAX_OPEN_SCANNERS {
                return Err(error!(Busy, "it has {} scanners open", state.open.len()));
            }
            let lease = Lease {
                tablet,
                charge: self.budget.charge(scanner.shrink()),
                read_point: scanner.read_point(),
                scanner: Arc::new(AsyncMutex::new(scanner)),
                expires: self.new_expiry(),
                _counted: self.node.counters().open_scanners.count_one(),
            };
            self.make_room(state);
            state.open.insert(id, lease);
            Ok(())
        })
    }

    /// Starts a scanner's lease afresh at the end of a request, and counts what it holds now.
    pub(crate) fn park(&self, id: u64, scanner: &mut impl OpenScanner) {
        let charge = self.budget.charge(scanner.shrink());
        self.state.update(|state| {
            let Some(lease) = state.open.get_mut(&id) else { return };
            (lease.charge, lease.expires) = (charge, self.new_expiry());
            self.make_room(state);
        });
    }

    fn make_room(&self, State { open, ended }: &mut State) {
        if !self.budget.is_exceeded() {
            return;
        }
        let parked = open.iter().filter(|(_, lease)| !lease.is_in_use());
        let mut parked: Vec<_> = parked.map(|(id, lease)| (lease.expires, *id)).collect();
        parked.sort_unstable();
        for (_, id) in parked.into_iter().take_while(|_| self.budget.is_exceeded()) {
            let Some(lease) = open.remove(&id) else { continue };
            self.report_expiry(&lease);
            ended.insert(id, Ending::Evicted, 0);
            if let Lease { read_point: Some(held), expires, .. } = lease {
                self.node.spawn(sleep_until(expires).map(|()| drop(held)));
            }
        }
    }

    /// Renews a scanner's lease, and returns the scanner.
    pub(crate) fn renew<S: OpenScanner>(&self, id: u64) -> Result<Arc<AsyncMutex<S>>, Ending> {
        self.state.update(|State { open, ended }| {
            let ending = || ended.get(id).cloned().unwrap_or(Ending::Unknown);
            let lease = open.get_mut(&id).ok_or_else(ending)?;
            lease.expires = self.new_expiry();
            lease.scanner.clone().downcast().map_err(|_| Ending::Unknown)
        })
    }

    pub(crate) fn close(&self, id: u64, ending: Ending) {
        self.state.update(|State { open, ended }| {
            open.remove(&id);
            ended.insert(id, ending, 0);
        });
    }

    /// The error for a request that needs a scanner which has met this `ending`.
    pub(crate) fn explain(&self, ending: Ending) -> Error {
        let lease = self.lease;
        let cause = match ending {
            Ending::Closed => "closed the scanner at its client's request".into(),
            Ending::Finished { .. } => "closed the scanner after its last batch".into(),
            Ending::Failed { cause } => format!("closed the scanner when a read failed: {cause}"),
            Ending::LeaseRanOut => format!("freed the scanner after {lease:?} without a request"),
            Ending::Evicted => format!(
                "freed the scanner, which had waited longest when all held over {} MiB",
                self.budget.limit() >> 20
            ),
            Ending::Expired => "freed the scanner when a hook expired its lease".into(),
            Ending::Elsewhere(server) => {
                format!(
                    "does not have the scanner: {server} opened it, and its tablet has moved since"
                )
            }
            Ending::Restarted => "has been restarted since it opened the scanner".into(),
            Ending::Unknown => "has no such scanner".into(),
        };
        error!(ScannerExpired, "{} {cause}", self.node.id())
    }

    fn report_expiry(&self, lease: &Lease) {
        if let Some(tablet) = lease.tablet.clone() {
            self.node.emit(EventKind::ScannerExpired { tablet });
        }
    }

    fn expire_all(&self) -> usize {
        self.state.update(|State { open, ended }| {
            let count = open.len();
            for (id, lease) in std::mem::take(open) {
                self.report_expiry(&lease);
                ended.insert(id, Ending::Expired, 0);
            }
            count
        })
    }

    /// All leases are equally long, so none that begins during a sleep ends before it does.
    async fn expire_leases(self: Arc<Self>) {
        loop {
            let earliest = |state: &mut State| state.open.values().map(|lease| lease.expires).min();
            sleep_until(self.state.wait_for(earliest).await).await;
            let now = Instant::now();
            self.state.update(|State { open, ended }| {
                open.retain(|id, lease| {
                    if lease.is_in_use() {
                        lease.expires = self.new_expiry();
                    } else if lease.expires <= now {
                        self.report_expiry(lease);
                        ended.insert(*id, Ending::LeaseRanOut, 0);
                    }
                    lease.expires > now
                });
            });
        }
    }
}
