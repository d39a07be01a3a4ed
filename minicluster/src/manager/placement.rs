//! Where to put a tablet. The counts are the manager's own tally: they steer, and decide nothing.

use std::collections::BTreeMap;

use super::live_servers::Servers;
use crate::schema::{Extent, Instance, NodeId, Server, TabletRow};

#[derive(Default)]
pub(super) struct Placement {
    servers: BTreeMap<Extent, Instance>,
    counts: BTreeMap<Instance, usize>,
}

impl Placement {
    /// Notes what the metadata says of `extent`.
    pub(super) fn observe(&mut self, extent: &Extent, row: Option<&TabletRow>) {
        self.set(extent, row.and_then(TabletRow::server).map(|server| server.instance));
    }

    /// Picks `destination` if it is live, or else the first server with the fewest tablets. One that
    /// is being stopped is the last resort.
    pub(super) fn choose(
        &mut self,
        extent: &Extent,
        destination: Option<NodeId>,
        servers: &Servers,
    ) -> Option<Server> {
        let is_other = |server: &Server| Some(server.instance.node) != destination;
        let rank =
            |s: &&Server| (servers.draining.contains(s), is_other(s), self.counts.get(&s.instance));
        let chosen = servers.live.iter().min_by_key(rank)?;
        self.set(extent, Some(chosen.instance));
        Some(chosen.clone())
    }

    fn set(&mut self, extent: &Extent, server: Option<Instance>) {
        if let Some(old) = self.servers.remove(extent) {
            let left = self.counts.remove(&old).filter(|count| *count > 1);
            self.counts.extend(left.map(|count| (old, count - 1)));
        }
        if let Some(new) = server {
            self.servers.insert(extent.clone(), new);
            *self.counts.entry(new).or_default() += 1;
        }
    }
}
