//! What to do about a tablet: a pure function of its row, its table's state and the live servers.

use super::live_servers::Servers;
use crate::schema::{Location, NodeId, Server, TableState, TabletRow};

/// The next move towards a tablet's goal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// Its server is dead: clear the location, and attach that server's logs.
    Reclaim(Location),
    /// Choose a server, and record it as the future location.
    Assign,
    Load(Server),
    Unload {
        server: Server,
        discard: bool,
    },
    /// The tablet is at its destination, or that server is gone.
    EndMove(NodeId),
}

pub(super) fn plan(
    row: &TabletRow,
    table: Option<TableState>,
    servers: &Servers,
) -> Option<Action> {
    let is_wanted = row.wants_host(table);
    let Some(location) = &row.location else { return is_wanted.then_some(Action::Assign) };
    let server = location.server().clone();
    let is_moving =
        row.destination.is_some_and(|to| to != server.instance.node && servers.accepts(to));
    let is_evicted = servers.draining.contains(&server) && servers.accepting().next().is_some();
    match location {
        _ if !servers.contains(&server) => Some(Action::Reclaim(location.clone())),
        _ if !is_wanted || is_moving || is_evicted => {
            Some(Action::Unload { server, discard: !table.is_some_and(TableState::is_visible) })
        }
        Location::Future(_) => Some(Action::Load(server)),
        Location::Current { .. } => row.destination.map(Action::EndMove),
    }
}

#[cfg(test)]
mod tests {
    use super::Action::*;
    use super::*;
    use crate::schema::{Extent, Instance, LockId, Recovery, TransactionId};

    fn server(name: &str) -> Server {
        Server { instance: Instance::parse(name).unwrap(), lock: LockId(name.into()) }
    }

    fn plan_for(location: Option<Location>, to: Option<&str>, table: TableState) -> Option<Action> {
        let destination = to.map(|name| name.parse().unwrap());
        let row = TabletRow { location, destination, ..TabletRow::empty(Extent::metadata()) };
        plan(&row, Some(table), &servers(&[]))
    }

    fn servers(draining: &[&str]) -> Servers {
        let live = ["tserver-0.2", "tserver-1.1"].map(server).into();
        Servers { live, draining: draining.iter().copied().map(server).collect() }
    }

    fn on(name: &str) -> Option<Location> {
        Some(Location::Current { server: server(name), stream: 1 })
    }

    #[test]
    fn an_online_tablet_is_assigned_loaded_and_left_alone() {
        let host = server("tserver-1.1");
        let future = Some(Location::Future(host.clone()));
        assert_eq!(plan_for(None, None, TableState::Online), Some(Assign));
        assert_eq!(plan_for(future, None, TableState::Online), Some(Load(host)));
        assert_eq!(plan_for(on("tserver-1.1"), None, TableState::Online), None);
    }

    #[test]
    fn a_restarted_server_does_not_inherit_its_earlier_tablets() {
        let planned = plan_for(on("tserver-0.1"), None, TableState::Online);
        assert_eq!(planned, on("tserver-0.1").map(Reclaim));
    }

    #[test]
    fn a_move_unloads_only_for_a_live_destination() {
        let moving = |to| plan_for(on("tserver-1.1"), Some(to), TableState::Online);
        let unload = Unload { server: server("tserver-1.1"), discard: false };
        assert_eq!(moving("tserver-0"), Some(unload));
        assert_eq!(moving("tserver-1"), Some(EndMove("tserver-1".parse().unwrap())));
        assert_eq!(moving("tserver-7"), Some(EndMove("tserver-7".parse().unwrap())));
    }

    #[test]
    fn a_reserved_or_disabled_tablet_is_hosted_only_to_replay_its_logs() {
        let unload = Some(Unload { server: server("tserver-1.1"), discard: false });
        for (operation, table) in
            [(Some(TransactionId(1)), TableState::Online), (None, TableState::Disabled)]
        {
            let plan = |location, recovery| {
                let row = TabletRow {
                    location,
                    operation,
                    recovery,
                    ..TabletRow::empty(Extent::metadata())
                };
                plan(&row, Some(table), &servers(&[]))
            };
            assert_eq!(plan(None, Some(Recovery { logs: Vec::new(), stream: 1 })), Some(Assign));
            assert_eq!(plan(on("tserver-1.1"), None), unload);
            assert_eq!(plan(None, None), None);
        }
    }

    #[test]
    fn a_draining_server_sheds_tablets_only_if_another_takes_them() {
        let row = TabletRow { location: on("tserver-1.1"), ..TabletRow::empty(Extent::metadata()) };
        let plan = |draining| plan(&row, Some(TableState::Online), &servers(draining));
        assert_eq!(
            plan(&["tserver-1.1"]),
            Some(Unload { server: server("tserver-1.1"), discard: false })
        );
        assert_eq!(plan(&["tserver-1.1", "tserver-0.2"]), None);
    }

    #[test]
    fn a_table_that_is_coming_or_going_is_not_hosted() {
        let deleting = TableState::Deleting;
        let discard = Unload { server: server("tserver-1.1"), discard: true };
        assert_eq!(plan_for(None, None, TableState::Creating), None);
        assert_eq!(plan_for(None, None, deleting), None);
        assert_eq!(plan_for(on("tserver-1.1"), None, deleting), Some(discard));
    }
}
