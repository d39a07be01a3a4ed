//! Telling that a trap can never fire, so that nobody waits for it.
//!
//! A node that does not exist is no flaw, since it may yet be added.

use zk_emulator::OpKind;

use super::Machines;
use crate::node::{Breakpoint, Call, Point, Rule};
use crate::schema::NodeKind::{
    self, App, Client, Manager, ScanServer, TabletServer, ThriftGateway,
};
use crate::schema::{NodeId, layout};

/// Returns the reason, given after `=>`, unless the condition holds.
macro_rules! require {
    ($condition:expr => $($reason:tt)+) => {
        if !$condition {
            return Err(format!($($reason)+));
        }
    };
}

impl Machines {
    /// Why no pass of `point` can match `rule`, if none can.
    pub(super) fn find_flaw(&self, point: Point, rule: &Rule) -> Option<String> {
        let checked = match point {
            _ if rule.times == 0 => Err("it is to take no passes".into()),
            Point::Breakpoint(breakpoint) => check_breakpoint(breakpoint, rule),
            Point::Request(call) | Point::Reply(call) => self.check_call(call, rule),
            Point::Disk => check_disk(rule),
            Point::WatchEvent => Ok(()),
        };
        checked.err()
    }

    fn check_call(&self, call: Call, rule: &Rule) -> Result<(), String> {
        use Call::*;
        require!(Call::all().any(|made| made == call) => "no node or client calls {call}");
        let outside = self.outside_clients();
        if let Some(gateway) = rule.peer.filter(|peer| peer.kind() == ThriftGateway) {
            require!(matches!(call, Get | Scan | Write | Admin) => "{gateway} never serves {call}");
            require!(rule.node.is_none_or(|node| Some(node) == outside) => "only outside clients call {gateway}");
            let is_narrowed =
                rule.table.is_some() || rule.row.is_some() || rule.path_prefix.is_some();
            require!(!is_narrowed => "a trap on {gateway} takes no table, row or path");
            return Ok(());
        }
        let is_made_outside = self.front_ends.all().values().any(|it| it.calls().contains(&call));
        if let Some(outside) = outside.filter(|outside| rule.node == Some(*outside)) {
            require!(is_made_outside => "{outside} stands for outside clients, and no request of \
                theirs counts as {call}");
        }
        // What HBase's clients ask of a region server about a region counts as `Admin` too.
        let may_be_from_outside = is_made_outside
            && rule.node.is_none_or(|node| matches!(node.kind(), Client | App | ThriftGateway));
        let callees: &[_] = match call {
            ZooKeeper(_) => &[],
            Admin if may_be_from_outside => &[Manager, TabletServer],
            Admin | Collect => &[Manager],
            Scan | NextBatch | RenewScanner | CloseScanner | Pins => &[TabletServer, ScanServer],
            _ => &[TabletServer],
        };
        let has_table = match call {
            Admin => may_be_from_outside && rule.peer.is_none_or(|peer| peer.kind() != Manager),
            _ => !matches!(call, Status | Ping | Pins | Stop | Collect | ZooKeeper(_)),
        };
        check_kind(rule.node, call.callers(), format_args!("calls {call}"))?;
        check_kind(rule.peer, callees, format_args!("serves {call}"))?;
        require!(has_table || rule.table.is_none() => "{call} is not about a table");
        let has_rows = matches!(call, Get | Write | ConditionalWrite | Update);
        require!(has_rows || rule.row.is_none() => "{call} is not about a row");
        if let Some(prefix) = &rule.path_prefix {
            let has_path =
                matches!(call, ZooKeeper(op) if ![OpKind::Ping, OpKind::Close].contains(&op));
            require!(has_path => "{call} names no path in ZooKeeper");
            require!(prefix.is_empty() || prefix.starts_with('/') => "every path starts with /");
        }
        Ok(())
    }
}

fn check_breakpoint(at: Breakpoint, rule: &Rule) -> Result<(), String> {
    if let Breakpoint::BeforeUndo(step) = at {
        require!(step.can_be_undone() => "{step:?} never comes before a commit, so it is never undone");
    }
    require!(at.has_table() || rule.table.is_none() => "{at} is not about a table");
    require!(at.has_rows() || rule.row.is_none() => "{at} is not about a row");
    check_kind(rule.node, at.passed_by(), format_args!("passes {at}"))
}

fn check_disk(rule: &Rule) -> Result<(), String> {
    require!(rule.row.is_none() => "a call to the disk is not about a row");
    let has_ops = rule.disk_ops.as_ref().is_none_or(|ops| !ops.is_empty());
    require!(has_ops => "it applies to none of the chosen calls to the disk");
    if rule.path_prefix.as_deref() == Some(layout::LOGS) {
        require!(rule.table.is_none() => "a log is not about a table, since all tablets share it");
        return check_kind(rule.node, &[Manager, TabletServer, App], "uses a log");
    }
    check_kind(rule.node, &[Manager, TabletServer, ScanServer, App], "uses the disk")
}

fn check_kind(
    node: Option<NodeId>,
    kinds: &[NodeKind],
    deed: impl std::fmt::Display,
) -> Result<(), String> {
    let stranger = node.filter(|node| !kinds.contains(&node.kind()));
    stranger.map_or(Ok(()), |node| Err(format!("{node} never {deed}")))
}
