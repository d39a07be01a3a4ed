//! Balancing: evens out how many tablets the servers have, and spreads each table as it goes.
//!
//! It only records destinations; [assignment](super::plan) moves the tablets. A tablet that is on its
//! way counts where it is going, so a second round does not undo or repeat the first.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Manager;
use crate::coordination::Switch;
use crate::error::Result;
use crate::node::EventKind;
use crate::schema::{NodeId, TableId, TabletRow};

#[derive(Default)]
struct Share<'a> {
    total: usize,
    by_table: BTreeMap<TableId, usize>,
    movable: BTreeMap<TableId, Vec<&'a TabletRow>>,
}

impl Share<'_> {
    fn count(&self, table: TableId) -> isize {
        self.by_table.get(&table).map_or(0, |count| count.cast_signed())
    }

    fn add(&mut self, table: TableId, change: isize) {
        self.total = self.total.saturating_add_signed(change);
        self.by_table.insert(table, (self.count(table) + change).cast_unsigned());
    }
}

/// The moves after which none of `servers` has two more tablets than another, as far as tablets can
/// move. The metadata tablet counts, but stays: everything waits while it moves.
pub(crate) fn moves(rows: &[TabletRow], servers: Vec<NodeId>) -> Vec<(&TabletRow, NodeId)> {
    let mut shares: BTreeMap<_, _> = servers.into_iter().map(|id| (id, Share::default())).collect();
    for row in rows {
        let place = row.destination.or(row.server().map(|server| server.instance.node));
        let Some(share) = place.and_then(|place| shares.get_mut(&place)) else { continue };
        share.add(row.extent.table, 1);
        if is_movable(row) {
            share.movable.entry(row.extent.table).or_default().push(row);
        }
    }
    std::iter::from_fn(|| next_move(&mut shares)).collect()
}

fn is_movable(row: &TabletRow) -> bool {
    let is_at_rest = row.host().is_some() && row.destination.is_none() && row.operation.is_none();
    is_at_rest && row.extent.table != TableId::METADATA
}

/// From the fullest server to the emptiest, of the table in which the two differ most.
fn next_move<'a>(shares: &mut BTreeMap<NodeId, Share<'a>>) -> Option<(&'a TabletRow, NodeId)> {
    let (&to, least) = shares.iter().min_by_key(|(_, share)| share.total)?;
    let donors = shares.iter().filter(|(_, s)| !s.movable.is_empty() && s.total >= least.total + 2);
    let (&from, most) = donors.max_by_key(|(_, share)| share.total)?;
    let &table =
        most.movable.keys().max_by_key(|table| most.count(**table) - least.count(**table))?;

    let donor = shares.get_mut(&from)?;
    let row = donor.movable.get_mut(&table)?.pop()?;
    donor.movable.retain(|_, rows| !rows.is_empty());
    donor.add(table, -1);
    shares.get_mut(&to)?.add(table, 1);
    Some((row, to))
}

impl Manager {
    pub(super) async fn balance_unless_switched_off(self: Arc<Self>) -> Result<()> {
        if self.zookeeper.is_on(Switch::Balancing).await? { self.balance().await } else { Ok(()) }
    }

    pub(super) async fn balance(self: Arc<Self>) -> Result<()> {
        _ = self.servers.refresh().await;
        let rows = self.metadata.all_tablets().await?;
        let servers = self.servers.read(|all| all.accepting().map(|s| s.instance.node).collect());
        for (seen, to) in moves(&rows, servers) {
            let send = |row: &mut TabletRow| {
                if is_movable(row) && row.location == seen.location {
                    row.destination = Some(to);
                }
            };
            let row = self.metadata.update(&seen.extent, send).await?;
            if row.is_some_and(|row| row.destination == Some(to)) {
                self.node
                    .emit(EventKind::TabletRebalanced { tablet: seen.extent.clone(), server: to });
            }
            self.tend(seen.extent.clone());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::{Extent, Instance, Location, LockId, Server};

    fn id(index: u32) -> NodeId {
        format!("tserver-{index}").parse().unwrap()
    }

    fn tablet(table: u64, on: u32) -> TabletRow {
        let instance = Instance { node: id(on), incarnation: 1 };
        let server = Server { instance, lock: LockId("lock".into()) };
        let location = Some(Location::Current { server, stream: 1 });
        TabletRow { location, ..TabletRow::empty(Extent::whole(TableId(table))) }
    }

    fn planned(rows: &[TabletRow], servers: u32) -> Vec<(u64, NodeId)> {
        let moves = moves(rows, (0..servers).map(id).collect());
        moves.into_iter().map(|(row, to)| (row.extent.table.0, to)).collect()
    }

    #[test]
    fn a_new_server_gets_its_share_of_each_table() {
        let rows = [1, 1, 2, 2].map(|table| tablet(table, 0));
        assert_eq!(planned(&rows, 2), [(2, id(1)), (1, id(1))]);
    }

    #[test]
    fn a_difference_of_one_and_the_metadata_tablet_are_left_alone() {
        assert_eq!(planned(&[tablet(1, 0), tablet(1, 0), tablet(1, 1)], 2), []);
        assert_eq!(planned(&[tablet(0, 0), tablet(1, 0)], 3), [(1, id(1))]);
    }

    #[test]
    fn a_tablet_on_its_way_counts_where_it_is_going() {
        let moving = TabletRow { destination: Some(id(1)), ..tablet(1, 0) };
        assert_eq!(planned(&[tablet(1, 0), moving], 2), []);
    }
}
