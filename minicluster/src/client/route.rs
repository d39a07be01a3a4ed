//! Where a client believes tablets to be.
//!
//! Every assignment raises a tablet's epoch, and splits and merges hand it down. So of two locations
//! for one row the newer has the greater epoch, in whatever order news of them arrives.

use crate::rpc::proto;
use crate::schema::{Extent, ExtentMap, Instance, NodeId, Spot, TableId, TabletRow};

/// A client never hears that a table has been deleted, so with routes for more tables it starts afresh.
const MAX_TABLES: usize = 1024;

/// Where to send requests for a tablet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Route {
    pub(super) extent: Extent,
    pub(super) server: Instance,
    /// Absent if the client is pinned to the server.
    epoch: Option<u64>,
}

impl Route {
    /// Takes every row of `table` to `server`, whatever the metadata says.
    pub(super) fn pinned(table: TableId, server: NodeId) -> Self {
        let server = Instance { node: server, incarnation: 0 };
        Self { extent: Extent::whole(table), server, epoch: None }
    }

    pub(super) fn is_pinned(&self) -> bool {
        self.epoch.is_none()
    }

    /// A future location counts: that server holds requests while it loads, or says why it cannot.
    pub(super) fn of(row: &TabletRow) -> Option<Self> {
        let server = row.server()?.instance;
        Some(Self { extent: row.extent.clone(), server, epoch: Some(row.epoch) })
    }

    fn hinted(hint: proto::Location) -> Option<Self> {
        let server = Instance { node: hint.server.parse().ok()?, incarnation: hint.incarnation };
        let extent = Extent::from(hint.tablet?);
        (!extent.rows.is_empty()).then_some(Self { extent, server, epoch: Some(hint.epoch) })
    }

    /// What a request that takes this route says in its envelope.
    pub(super) fn assumption(&self) -> Option<proto::Location> {
        let tablet = Some((&self.extent).into());
        Some(proto::Location { tablet, epoch: self.epoch?, ..Default::default() })
    }
}

#[derive(Default)]
pub(super) struct RouteCache(ExtentMap<Route>);

impl RouteCache {
    pub(super) fn find(&self, table: TableId, spot: Spot<'_>) -> Option<Route> {
        self.0.find(table, spot).cloned()
    }

    /// Takes a route from the metadata, unless a newer one is known for any of its rows.
    pub(super) fn remember(&mut self, route: Route) {
        if self.0.tables() > MAX_TABLES {
            *self = Self::default();
        }
        if self.newest(&route.extent) <= route.epoch {
            self.0.insert(route.extent.clone(), route);
        }
    }

    /// Takes a route from a reply if it is newer than all that are known for its rows, and says so.
    /// An equal epoch is not enough: a server can only guess where a tablet that it gave up will land.
    pub(super) fn follow(&mut self, hint: proto::Location) -> bool {
        let route = Route::hinted(hint).filter(|route| self.newest(&route.extent) < route.epoch);
        route.map(|route| self.0.insert(route.extent.clone(), route)).is_some()
    }

    /// Drops a route that did not work, unless another has taken its place.
    pub(super) fn forget(&mut self, route: &Route) {
        if self.0.get(&route.extent) == Some(route) {
            self.0.remove(&route.extent);
        }
    }

    fn newest(&self, extent: &Extent) -> Option<u64> {
        self.0.overlapping(extent).filter_map(|(_, known)| known.epoch).max()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn routes_to_tables_that_come_and_go_do_not_pile_up() {
        let (mut cache, server) = (RouteCache::default(), "tserver-0".parse().unwrap());
        for table in (1..=3 * MAX_TABLES as u64).map(TableId) {
            let route = Route { epoch: Some(1), ..Route::pinned(table, server) };
            cache.remember(route.clone());
            assert_eq!(cache.find(table, Spot::At(b"")), Some(route));
            assert!(cache.0.tables() <= MAX_TABLES + 1);
        }
    }
}
