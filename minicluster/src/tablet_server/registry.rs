//! Which tablets the server has, which are coming or going, and where those that left have gone.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::tablet::Tablet;
use crate::error::{Error, ErrorKind, Result, error};
use crate::node::{Node, Watched};
use crate::rpc::Caller;
use crate::rpc::proto::{Location, StatusReply, status_reply};
use crate::schema::{Extent, ExtentMap, Instance, NodeId, Spot, TableId};

/// For how long the server can say where a tablet went.
const DEPARTURE_LIFETIME: Duration = Duration::from_secs(3600);
/// The most locations that a reply gives for one tablet that was assumed. Others take a lookup.
const MAX_CORRECTIONS: usize = 256;

pub(super) struct Registry {
    node: Node,
    state: Watched<State>,
}

#[derive(Default)]
struct State {
    hosted: ExtentMap<Arc<Tablet>>,
    /// The tablets that are being loaded or unloaded.
    claimed: BTreeSet<Extent>,
    /// Why a tablet's last load failed.
    failed: ExtentMap<(Extent, Error)>,
    departed: ExtentMap<Departure>,
}

struct Departure {
    to: NodeId,
    /// The epoch that the tablet will have there.
    epoch: u64,
    at: Instant,
}

impl Registry {
    pub(super) fn new(node: Node) -> Self {
        Self { node, state: Watched::default() }
    }

    /// The tablet that holds `spot`. One that is being loaded is worth a wait.
    pub(super) async fn find(
        &self,
        table: TableId,
        spot: Spot<'_>,
        caller: &Caller,
    ) -> Result<Arc<Tablet>> {
        let hosted = |state: &State| state.hosted.find(table, spot).cloned();
        if let Some(tablet) = self.state.read(hosted) {
            return Ok(tablet);
        }
        let settled =
            self.state.wait_for(|state| match (hosted(state), state.failed.find(table, spot)) {
                (Some(tablet), _) => Some(Ok(tablet)),
                _ if state.claimed.iter().any(|extent| extent.contains(table, spot)) => None,
                (None, Some((_, error))) => Some(Err(explain(error))),
                (None, None) => Some(Err(error!(NotServing, "it does not host the tablet"))),
            });
        let outcome = timeout_at(caller.soft_deadline(), settled).await;
        outcome.unwrap_or_else(|_| Err(error!(NotServing, "it is still loading the tablet")))
    }

    pub(super) fn all(&self) -> Vec<Arc<Tablet>> {
        self.state.read(|state| state.hosted.values().cloned().collect())
    }

    /// Whether no tablet is here, coming or going.
    pub(super) fn is_empty(&self) -> bool {
        self.state.read(|state| state.claimed.is_empty() && state.hosted.values().next().is_none())
    }

    /// Waits until no other task is loading or unloading `extent`.
    pub(super) async fn claim(&self, extent: Extent, caller: &Caller) -> Result<Claim<'_>> {
        let turn = self.state.wait_for(|state| state.claimed.insert(extent.clone()).then_some(()));
        match timeout_at(caller.soft_deadline(), turn).await {
            Ok(()) => Ok(Claim { registry: self, extent }),
            Err(_) => Err(error!(Unavailable, "it is still loading or unloading {extent}")),
        }
    }

    /// The locations that are newer than those that a caller has `assumed` for the same rows.
    pub(super) fn corrections(&self, assumed: Vec<Location>) -> Vec<Location> {
        let (me, mut corrections) = (self.node.instance(), Vec::new());
        for Location { tablet, epoch: known, .. } in assumed {
            let extent = Extent::from(tablet.unwrap_or_default());
            self.state.read(|state| {
                let here = state.hosted.overlapping(&extent).map(|(e, t)| (e, me, t.epoch));
                let gone = state.departed.overlapping(&extent).map(|(extent, departure)| {
                    (extent, Instance { node: departure.to, incarnation: 0 }, departure.epoch)
                });
                let newer = here.chain(gone).filter(|(.., epoch)| *epoch > known);
                corrections.extend(newer.take(MAX_CORRECTIONS).map(|(extent, at, epoch)| {
                    let (server, incarnation) = (at.node.to_string(), at.incarnation);
                    Location { tablet: Some(extent.into()), epoch, server, incarnation }
                }));
            });
        }
        corrections
    }

    pub(super) fn forget_old_departures(&self) {
        let is_recent = |departure: &Departure| departure.at.elapsed() < DEPARTURE_LIFETIME;
        self.state.update(|state| state.departed.retain(is_recent));
    }

    pub(super) fn status(&self) -> StatusReply {
        let failed = |(extent, error): &(Extent, Error)| status_reply::Failed {
            tablet: Some(extent.into()),
            failure: Some(error.clone().into()),
        };
        self.state.read(|state| {
            let those = |are: &dyn Fn(&Tablet) -> bool| {
                let tablets = state.hosted.values().filter(|tablet| are(tablet));
                tablets.map(|tablet| (&tablet.extent).into()).collect()
            };
            StatusReply {
                serving: those(&|tablet| !state.claimed.contains(&tablet.extent)),
                busy: those(&Tablet::is_busy),
                failed: state.failed.values().map(failed).collect(),
                ..StatusReply::default()
            }
        })
    }
}

/// Damage is worth reporting at once. Any other failure may be gone by the next load.
fn explain(error: &Error) -> Error {
    match error.kind() {
        ErrorKind::Corrupt | ErrorKind::Unsupported => error.clone(),
        _ => error!(NotServing, "it could not load the tablet: {error}"),
    }
}

/// The sole right to load or unload a tablet.
pub(super) struct Claim<'a> {
    registry: &'a Registry,
    pub(super) extent: Extent,
}

impl Claim<'_> {
    pub(super) fn tablet(&self) -> Option<Arc<Tablet>> {
        self.registry.state.read(|state| state.hosted.get(&self.extent).cloned())
    }

    pub(super) fn loaded(&self, tablet: Arc<Tablet>) {
        self.registry.state.update(|state| {
            state.failed.clear(&self.extent);
            state.departed.clear(&self.extent);
            state.hosted.insert(self.extent.clone(), tablet);
        });
    }

    pub(super) fn failed(&self, error: Error) {
        let failure = (self.extent.clone(), error);
        self.registry.state.update(|state| state.failed.insert(self.extent.clone(), failure));
    }

    pub(super) fn unloaded(&self) {
        self.registry.state.update(|state| {
            state.failed.remove(&self.extent);
            state.hosted.remove(&self.extent);
        });
    }

    /// Notes that the tablet is meant for the server `to`, where it will have this epoch.
    pub(super) fn departed(&self, to: NodeId, epoch: u64) {
        let departure = Departure { to, epoch, at: Instant::now() };
        self.registry.state.update(|state| state.departed.insert(self.extent.clone(), departure));
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.registry.state.update(|state| state.claimed.remove(&self.extent));
        self.registry.node.world().events.nudge();
    }
}
