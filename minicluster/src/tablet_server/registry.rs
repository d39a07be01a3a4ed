//! Which tablets the server has, and which are coming or going.

use std::collections::BTreeSet;
use std::sync::Arc;

use tokio::time::timeout_at;

use super::tablet::Tablet;
use crate::error::error;
use crate::node::Watched;
use crate::rpc::Caller;
use crate::rpc::proto::{StatusReply, status_reply};
use crate::schema::{Extent, ExtentMap, TableId};
use crate::{Error, ErrorKind, Result};

#[derive(Default)]
pub(super) struct Registry(Watched<State>);

#[derive(Default)]
struct State {
    hosted: ExtentMap<Arc<Tablet>>,
    /// The tablets that are being loaded or unloaded.
    claimed: BTreeSet<Extent>,
    /// Why a tablet's last load failed.
    failed: ExtentMap<(Extent, Error)>,
}

impl Registry {
    /// The tablet that holds `row`. One that is being loaded is worth a wait.
    pub(super) async fn find(
        &self,
        table: TableId,
        row: &[u8],
        caller: &Caller,
    ) -> Result<Arc<Tablet>> {
        let hosted = |state: &State| state.hosted.find(table, row).cloned();
        if let Some(tablet) = self.0.read(hosted) {
            return Ok(tablet);
        }
        let settled =
            self.0.wait_for(|state| match (hosted(state), state.failed.find(table, row)) {
                (Some(tablet), _) => Some(Ok(tablet)),
                _ if state.claimed.iter().any(|extent| extent.contains(table, row)) => None,
                (None, Some((_, error))) => Some(Err(explain(error))),
                (None, None) => Some(Err(error!(NotServing, "it does not host the tablet"))),
            });
        let outcome = timeout_at(caller.patience(), settled).await;
        outcome.unwrap_or_else(|_| Err(error!(NotServing, "it is still loading the tablet")))
    }

    pub(super) fn all(&self) -> Vec<Arc<Tablet>> {
        self.0.read(|state| state.hosted.values().cloned().collect())
    }

    /// Waits until no other task is loading or unloading `extent`.
    pub(super) async fn claim(&self, extent: Extent, caller: &Caller) -> Result<Claim<'_>> {
        let turn = self.0.wait_for(|state| state.claimed.insert(extent.clone()).then_some(()));
        match timeout_at(caller.patience(), turn).await {
            Ok(()) => Ok(Claim { registry: self, extent }),
            Err(_) => Err(error!(Unavailable, "it is still loading or unloading {extent}")),
        }
    }

    pub(super) fn status(&self) -> StatusReply {
        let failed = |(extent, error): &(Extent, Error)| status_reply::Failed {
            tablet: Some(extent.into()),
            failure: Some(error.clone().into()),
        };
        self.0.read(|state| {
            let steady = state.hosted.values().filter(|t| !state.claimed.contains(&t.extent));
            StatusReply {
                envelope: None,
                serving: steady.map(|tablet| (&tablet.extent).into()).collect(),
                failed: state.failed.values().map(failed).collect(),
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
        self.registry.0.read(|state| state.hosted.get(&self.extent).cloned())
    }

    pub(super) fn loaded(self, tablet: Arc<Tablet>) {
        self.registry.0.update(|state| {
            state.failed.remove(&self.extent);
            state.hosted.insert(self.extent.clone(), tablet);
        });
    }

    pub(super) fn failed(self, error: Error) {
        let extent = &self.extent;
        self.registry
            .0
            .update(|state| state.failed.insert(extent.clone(), (extent.clone(), error)));
    }

    pub(super) fn unloaded(self) {
        self.registry.0.update(|state| {
            state.failed.remove(&self.extent);
            state.hosted.remove(&self.extent);
        });
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.registry.0.update(|state| state.claimed.remove(&self.extent));
    }
}
